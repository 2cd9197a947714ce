/* lakefill
table: sales.daily_revenue
partition: order_date
*/
SELECT order_date, country, count(*) AS orders, sum(amount::DECIMAL(12, 2)) AS revenue
FROM 'orders.csv'
WHERE order_date >= :start AND order_date < :end
GROUP BY ALL
