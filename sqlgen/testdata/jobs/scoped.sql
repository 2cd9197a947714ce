/* lakefill
table: sales.orders
partition: order_date
columns: [id, amount, Tenant, order_date]
where: {Tenant: [007, o'brien]}
*/
SELECT id, amount, tenant, order_date FROM raw.orders WHERE order_date = :day
