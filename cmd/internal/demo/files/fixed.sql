/* lakefill
table: sales.daily_revenue
partition: order_date
columns: [order_date, country, orders, revenue]
*/
SELECT order_date, country, count(*) AS orders,
       sum(amount::DECIMAL(12, 2) * CASE unit WHEN 'cents' THEN 0.01 ELSE 1 END) AS revenue
FROM 'orders.csv'
WHERE order_date >= :start AND order_date < :end
GROUP BY ALL
