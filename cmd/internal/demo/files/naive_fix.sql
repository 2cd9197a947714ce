INSERT OVERWRITE TABLE sales.daily_revenue PARTITION (order_date)
SELECT country, count(*) AS orders,
       sum(amount * CASE unit WHEN 'cents' THEN 0.01 ELSE 1 END) AS revenue, order_date
FROM sales.orders
WHERE order_date >= date_sub(CURRENT_DATE, 31)
GROUP BY country, order_date;
