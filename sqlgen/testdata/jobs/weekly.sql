/* lakefill
table: sales.weeks
partition: week
grain: week
week_start: sunday
columns: [week, amount]
*/
SELECT :start AS week, sum(amount) AS amount FROM sales.orders WHERE order_date >= :start AND order_date < :end
