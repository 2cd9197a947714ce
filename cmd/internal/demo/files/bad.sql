/* lakefill
table: sales.daily_revenue
partition: order_date
checks:
  unique: [order_date, country]
  totals: {revenue: 5%}
*/
SELECT daily.*
FROM (
  SELECT order_date, country, count(*) AS orders,
         sum(amount::DECIMAL(12, 2) * CASE unit WHEN 'cents' THEN 0.01 ELSE 1 END) AS revenue
  FROM 'orders.csv'
  WHERE order_date >= :start AND order_date < :end
  GROUP BY ALL
) AS daily
JOIN (VALUES ('DE'), ('FR'), ('NL'), ('NL')) AS markets(country) USING (country)
