/* lakefill
table: sales.customers
partition: tenant
grain: value
columns: [id, name, tenant]
*/
SELECT id, name, tenant FROM raw.customers WHERE tenant = :value
