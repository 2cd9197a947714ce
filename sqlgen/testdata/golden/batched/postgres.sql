-- lakefill: for PostgreSQL. Each step is one transaction, which any failure rolls back.
-- Run it with psql -v ON_ERROR_STOP=1 to stop at the first. Without that, ON_ERROR_ROLLBACK would get past the guards.

-- 2025-03-01..2025-03-03
BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL TIME ZONE 'UTC';
SET LOCAL DateStyle TO ISO;
SELECT pg_advisory_xact_lock(hashtext('orders'));
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01..2025-03-03: the table spells its dates otherwise than the job (see partition_format and grain), as in: ' || min(coalesce(lakefill_clash, lakefill_other)) END AS INTEGER) AS lakefill_guard
FROM (SELECT lakefill_clash, lakefill_other, (SELECT CAST("order_date" AS VARCHAR) FROM "main"."sales"."orders" WHERE left(pg_typeof((SELECT "order_date" FROM "main"."sales"."orders" LIMIT 0))::text, 4) NOT IN ('date', 'time')
  AND ((CAST("order_date" AS VARCHAR)) ~ '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') AND ((CAST("order_date" AS VARCHAR)) ~ '(19|20)[0-9]{2}|^[1-8][0-9]{4}|^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{1,2}$') LIMIT 1) AS lakefill_own
FROM (SELECT min(CASE WHEN ((CAST("order_date" AS VARCHAR)) ~ '(^|[^0-9])(2025[^0-9]?03[^0-9]?0[1-4]|2025[^0-9]0?3[^0-9]0?[1-4]([^0-9]|$)|(0?[1-4][^0-9]0?3|0?3[^0-9]0?[1-4])[^0-9]2025|(0[1-4]03|030[1-4])2025$)') THEN CAST("order_date" AS VARCHAR) END) AS lakefill_clash,
  min(CAST("order_date" AS VARCHAR)) AS lakefill_other FROM (SELECT DISTINCT "order_date" FROM "main"."sales"."orders" WHERE left(pg_typeof((SELECT "order_date" FROM "main"."sales"."orders" LIMIT 0))::text, 4) NOT IN ('date', 'time') OFFSET 0) AS lakefill_keys WHERE TRUE
  AND NOT ((CAST("order_date" AS VARCHAR)) ~ '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') AND ((CAST("order_date" AS VARCHAR)) ~ '(19|20)[0-9]{2}|^[1-8][0-9]{4}|^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{1,2}$')) AS lakefill_others) AS lakefill_survey
WHERE lakefill_clash IS NOT NULL OR (lakefill_other IS NOT NULL AND lakefill_own IS NULL) HAVING count(*) > 0;
CREATE TEMPORARY TABLE lakefill_seen ON COMMIT DROP AS SELECT (SELECT count(*) || ' ' || coalesce(sum(hashtextextended(lakefill_row::text, 0)), 0) FROM "main"."sales"."orders" AS lakefill_row WHERE "order_date" >= '2025-03-01' AND "order_date" < '2025-03-04') AS tally,
  (SELECT
  coalesce(sum(pg_stat_get_xact_tuples_deleted(conrelid) + pg_stat_get_xact_tuples_updated(conrelid)), 0)
  FROM (SELECT DISTINCT conrelid FROM pg_constraint WHERE contype = 'f' AND confdeltype IN ('c', 'n', 'd')
    AND '"main"."sales"."orders"'::regclass IN (confrelid, pg_partition_root(confrelid))
    AND '"main"."sales"."orders"'::regclass <> coalesce(pg_partition_root(conrelid), conrelid)) AS lakefill_keys) AS changes;
CREATE TEMPORARY TABLE lakefill_rows ON COMMIT DROP AS SELECT * FROM (
SELECT id, country, shop, amount, current_timestamp AS loaded_at, order_date
FROM raw.orders
WHERE order_date >= DATE '2025-03-01' AND order_date < DATE '2025-03-04'
  AND country = 'US'
  AND shop IN (12, 7)
  AND channel = 'web'
) AS lakefill_query;
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01..2025-03-03: the query called a function that writes to the table: ' || min(relname) END AS INTEGER) AS lakefill_guard
FROM pg_locks JOIN pg_class ON pg_class.oid = relation
WHERE pid = pg_backend_pid() AND mode NOT IN ('AccessShareLock', 'RowShareLock') AND relkind IN ('r', 'p', 'f')
  AND relpersistence <> 't' AND relnamespace <> 'pg_catalog'::regnamespace HAVING count(*) > 0;
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01..2025-03-03: the query returned rows outside the slice: ' || CAST(count(*) AS VARCHAR) END AS INTEGER) AS lakefill_guard
FROM lakefill_rows WHERE CASE WHEN "order_date" >= '2025-03-01' AND "order_date" < '2025-03-04' THEN 0 ELSE 1 END = 1 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(DISTINCT lakefill_slice) < 3 THEN 'lakefill: 2025-03-01..2025-03-03: the query returned no rows for a slice (empty-slice); rows in all: ' || CAST(count(*) AS VARCHAR) END AS INTEGER) AS lakefill_guard
FROM (SELECT CASE WHEN "order_date" >= '2025-03-01' AND "order_date" < '2025-03-04' THEN CASE WHEN "order_date" >= '2025-03-01' AND "order_date" < '2025-03-02' THEN 0 ELSE CASE WHEN "order_date" >= '2025-03-02' AND "order_date" < '2025-03-03' THEN 1 ELSE 2 END END END AS lakefill_slice FROM lakefill_rows) AS lakefill_slices WHERE lakefill_slice IN (0, 1, 2) HAVING count(DISTINCT lakefill_slice) < 3
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01..2025-03-03: the table spells its dates otherwise than the job (see partition_format and grain), as in: ' || min(CAST("order_date" AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM "main"."sales"."orders" WHERE left(pg_typeof((SELECT "order_date" FROM "main"."sales"."orders" LIMIT 0))::text, 4) NOT IN ('date', 'time') AND NOT ((CAST("order_date" AS VARCHAR)) ~ '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])')
  AND ("order_date" >= '2025-03-01' AND "order_date" < '2025-03-04') HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01..2025-03-03: the query returned a row outside the slice, as the job spells it (see partition_format and grain): ' || min(CAST("order_date" AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM lakefill_rows WHERE left(pg_typeof((SELECT "order_date" FROM lakefill_rows LIMIT 0))::text, 4) NOT IN ('date', 'time') AND NOT ((CAST("order_date" AS VARCHAR)) ~ '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01..2025-03-03: the query and the table spell a day differently, with and without a time: ' || min(CAST("order_date" AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM lakefill_rows WHERE substr(CAST("order_date" AS VARCHAR), 11, 1) <> (SELECT max(substr(CAST("order_date" AS VARCHAR), 11, 1)) FROM "main"."sales"."orders" WHERE "order_date" >= '2025-03-01' AND "order_date" < '2025-03-04' AND left(pg_typeof((SELECT "order_date" FROM "main"."sales"."orders" LIMIT 0))::text, 4) NOT IN ('date', 'time')) HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01..2025-03-03: the query returned too few rows for a slice, and min_rows is: ' || min(CAST(100 AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM (SELECT count(lakefill_slice) AS lakefill_count FROM (SELECT lakefill_slice FROM (SELECT CASE WHEN "order_date" >= '2025-03-01' AND "order_date" < '2025-03-04' THEN CASE WHEN "order_date" >= '2025-03-01' AND "order_date" < '2025-03-02' THEN 0 ELSE CASE WHEN "order_date" >= '2025-03-02' AND "order_date" < '2025-03-03' THEN 1 ELSE 2 END END END AS lakefill_slice FROM lakefill_rows) AS lakefill_slices
  GROUP BY lakefill_slice HAVING count(*) >= 100) AS lakefill_full) AS lakefill_counted WHERE lakefill_count < 3 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01..2025-03-03: a slice would lose more than max_shrink of its rows (shrink), going from: ' || min(CAST(lakefill_old AS VARCHAR) || ' to ' || CAST(lakefill_new AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM (SELECT lakefill_slice, sum(lakefill_is_new) AS lakefill_new, sum(1 - lakefill_is_new) AS lakefill_old
  FROM (SELECT CASE WHEN "order_date" >= '2025-03-01' AND "order_date" < '2025-03-04' THEN CASE WHEN "order_date" >= '2025-03-01' AND "order_date" < '2025-03-02' THEN 0 ELSE CASE WHEN "order_date" >= '2025-03-02' AND "order_date" < '2025-03-03' THEN 1 ELSE 2 END END END AS lakefill_slice, 1 AS lakefill_is_new FROM lakefill_rows
  UNION ALL SELECT CASE WHEN "order_date" >= '2025-03-01' AND "order_date" < '2025-03-04' THEN CASE WHEN "order_date" >= '2025-03-01' AND "order_date" < '2025-03-02' THEN 0 ELSE CASE WHEN "order_date" >= '2025-03-02' AND "order_date" < '2025-03-03' THEN 1 ELSE 2 END END END, 0 FROM "main"."sales"."orders" WHERE "order_date" >= '2025-03-01' AND "order_date" < '2025-03-04') AS lakefill_both GROUP BY lakefill_slice) AS lakefill_counts
WHERE lakefill_slice IN (0, 1, 2) AND lakefill_new < lakefill_old * 0.80000000 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01..2025-03-03: line 24 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as: ' || min(lakefill_lost) END AS INTEGER) AS lakefill_guard
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST("country" AS VARCHAR), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row WHERE NOT coalesce(CAST("country" AS VARCHAR) IN (CAST('US' AS VARCHAR)), FALSE)
  UNION ALL SELECT coalesce(CAST("country" AS VARCHAR), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM "main"."sales"."orders" WHERE "order_date" >= '2025-03-01' AND "order_date" < '2025-03-04') AS lakefill_row WHERE NOT coalesce(CAST("country" AS VARCHAR) IN (CAST('US' AS VARCHAR)), FALSE)) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 1 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01..2025-03-03: line 25 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as: ' || min(lakefill_lost) END AS INTEGER) AS lakefill_guard
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST("shop" AS VARCHAR), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row WHERE NOT coalesce(CAST("shop" AS VARCHAR) IN (CAST(12 AS VARCHAR), CAST(7 AS VARCHAR)), FALSE)
  UNION ALL SELECT coalesce(CAST("shop" AS VARCHAR), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM "main"."sales"."orders" WHERE "order_date" >= '2025-03-01' AND "order_date" < '2025-03-04') AS lakefill_row WHERE NOT coalesce(CAST("shop" AS VARCHAR) IN (CAST(12 AS VARCHAR), CAST(7 AS VARCHAR)), FALSE)) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 2 HAVING count(*) > 0;
DO $lakefill$
DECLARE
  pair record;
  changed text;
BEGIN
  FOR pair IN
    SELECT given.attname AS given_name, format_type(given.atttypid, given.atttypmod) AS given_type,
      wanted.attname AS wanted_name, format_type(wanted.atttypid, wanted.atttypmod) AS wanted_type
    FROM pg_attribute AS given JOIN (SELECT *, row_number() OVER (ORDER BY attnum) AS place FROM pg_attribute
      WHERE attrelid = '"main"."sales"."orders"'::regclass AND attnum > 0 AND NOT attisdropped) AS wanted ON wanted.attname = given.attname AND given.attname::text IN ('id', 'country', 'shop', 'amount', 'order_date')
    WHERE given.attrelid = 'lakefill_rows'::regclass AND given.attnum > 0
  LOOP
    CONTINUE WHEN pair.given_type = pair.wanted_type OR pair.given_type LIKE 'json%' OR pair.wanted_type LIKE 'json%';
    BEGIN
      EXECUTE format('SELECT %1$I::text FROM lakefill_rows WHERE %1$I::%2$s::%3$s <> %1$I LIMIT 1',
        pair.given_name, pair.wanted_type, pair.given_type) INTO changed;
    EXCEPTION WHEN cannot_coerce OR undefined_function THEN
      CONTINUE;
    END;
    IF changed IS NOT NULL THEN
      RAISE 'lakefill: 2025-03-01..2025-03-03: a cast would be lossy: column % is %, which cannot exactly hold %',
        pair.wanted_name, pair.wanted_type, changed;
    END IF;
  END LOOP;
END
$lakefill$;
LOCK TABLE "main"."sales"."orders" IN SHARE ROW EXCLUSIVE MODE;
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01..2025-03-03: another writer changed this slice while the query ran, so run the step again. Rows before: ' || min(split_part(tally, ' ', 1)) END AS INTEGER) AS lakefill_guard
FROM lakefill_seen WHERE tally <> (SELECT count(*) || ' ' || coalesce(sum(hashtextextended(lakefill_row::text, 0)), 0) FROM "main"."sales"."orders" AS lakefill_row WHERE "order_date" >= '2025-03-01' AND "order_date" < '2025-03-04') HAVING count(*) > 0;
DELETE FROM "main"."sales"."orders" WHERE "order_date" >= '2025-03-01' AND "order_date" < '2025-03-04' AND EXISTS (SELECT FROM lakefill_seen);
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01..2025-03-03: a foreign key would carry the delete into another table. Rows changed there: ' || min(changed::text) END AS INTEGER) AS lakefill_guard
FROM (SELECT (SELECT
  coalesce(sum(pg_stat_get_xact_tuples_deleted(conrelid) + pg_stat_get_xact_tuples_updated(conrelid)), 0)
  FROM (SELECT DISTINCT conrelid FROM pg_constraint WHERE contype = 'f' AND confdeltype IN ('c', 'n', 'd')
    AND '"main"."sales"."orders"'::regclass IN (confrelid, pg_partition_root(confrelid))
    AND '"main"."sales"."orders"'::regclass <> coalesce(pg_partition_root(conrelid), conrelid)) AS lakefill_keys) - changes AS changed FROM lakefill_seen) AS referrers WHERE changed > 0 HAVING count(*) > 0;
INSERT INTO "main"."sales"."orders" ("id", "country", "shop", "amount", "loaded_at", "order_date") SELECT "id", "country", "shop", "amount", "loaded_at", "order_date" FROM lakefill_rows;
SET CONSTRAINTS ALL IMMEDIATE;
SELECT CAST(CASE WHEN count(*) <> (SELECT count(*) FROM lakefill_rows) THEN 'lakefill: 2025-03-01..2025-03-03: after the write the slice does not hold the rows that were checked; it holds: ' || CAST(count(*) AS VARCHAR) END AS INTEGER) AS lakefill_guard
FROM "main"."sales"."orders" WHERE "order_date" >= '2025-03-01' AND "order_date" < '2025-03-04' HAVING count(*) <> (SELECT count(*) FROM lakefill_rows);
COMMIT;

-- 2025-03-04
BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL TIME ZONE 'UTC';
SET LOCAL DateStyle TO ISO;
SELECT pg_advisory_xact_lock(hashtext('orders'));
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-04: the table spells its dates otherwise than the job (see partition_format and grain), as in: ' || min(coalesce(lakefill_clash, lakefill_other)) END AS INTEGER) AS lakefill_guard
FROM (SELECT lakefill_clash, lakefill_other, (SELECT CAST("order_date" AS VARCHAR) FROM "main"."sales"."orders" WHERE left(pg_typeof((SELECT "order_date" FROM "main"."sales"."orders" LIMIT 0))::text, 4) NOT IN ('date', 'time')
  AND ((CAST("order_date" AS VARCHAR)) ~ '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') AND ((CAST("order_date" AS VARCHAR)) ~ '(19|20)[0-9]{2}|^[1-8][0-9]{4}|^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{1,2}$') LIMIT 1) AS lakefill_own
FROM (SELECT min(CASE WHEN ((CAST("order_date" AS VARCHAR)) ~ '(^|[^0-9])(2025[^0-9]?03[^0-9]?0[1-4]|2025[^0-9]0?3[^0-9]0?[1-4]([^0-9]|$)|(0?[1-4][^0-9]0?3|0?3[^0-9]0?[1-4])[^0-9]2025|(0[1-4]03|030[1-4])2025$)') THEN CAST("order_date" AS VARCHAR) END) AS lakefill_clash,
  min(CAST("order_date" AS VARCHAR)) AS lakefill_other FROM (SELECT DISTINCT "order_date" FROM "main"."sales"."orders" WHERE left(pg_typeof((SELECT "order_date" FROM "main"."sales"."orders" LIMIT 0))::text, 4) NOT IN ('date', 'time') OFFSET 0) AS lakefill_keys WHERE TRUE
  AND NOT ((CAST("order_date" AS VARCHAR)) ~ '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') AND ((CAST("order_date" AS VARCHAR)) ~ '(19|20)[0-9]{2}|^[1-8][0-9]{4}|^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{1,2}$')) AS lakefill_others) AS lakefill_survey
WHERE lakefill_clash IS NOT NULL OR (lakefill_other IS NOT NULL AND lakefill_own IS NULL) HAVING count(*) > 0;
CREATE TEMPORARY TABLE lakefill_seen ON COMMIT DROP AS SELECT (SELECT count(*) || ' ' || coalesce(sum(hashtextextended(lakefill_row::text, 0)), 0) FROM "main"."sales"."orders" AS lakefill_row WHERE "order_date" >= '2025-03-04' AND "order_date" < '2025-03-05') AS tally,
  (SELECT
  coalesce(sum(pg_stat_get_xact_tuples_deleted(conrelid) + pg_stat_get_xact_tuples_updated(conrelid)), 0)
  FROM (SELECT DISTINCT conrelid FROM pg_constraint WHERE contype = 'f' AND confdeltype IN ('c', 'n', 'd')
    AND '"main"."sales"."orders"'::regclass IN (confrelid, pg_partition_root(confrelid))
    AND '"main"."sales"."orders"'::regclass <> coalesce(pg_partition_root(conrelid), conrelid)) AS lakefill_keys) AS changes;
CREATE TEMPORARY TABLE lakefill_rows ON COMMIT DROP AS SELECT * FROM (
SELECT id, country, shop, amount, current_timestamp AS loaded_at, order_date
FROM raw.orders
WHERE order_date >= DATE '2025-03-04' AND order_date < DATE '2025-03-05'
  AND country = 'US'
  AND shop IN (12, 7)
  AND channel = 'web'
) AS lakefill_query;
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-04: the query called a function that writes to the table: ' || min(relname) END AS INTEGER) AS lakefill_guard
FROM pg_locks JOIN pg_class ON pg_class.oid = relation
WHERE pid = pg_backend_pid() AND mode NOT IN ('AccessShareLock', 'RowShareLock') AND relkind IN ('r', 'p', 'f')
  AND relpersistence <> 't' AND relnamespace <> 'pg_catalog'::regnamespace HAVING count(*) > 0;
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-04: the query returned rows outside the slice: ' || CAST(count(*) AS VARCHAR) END AS INTEGER) AS lakefill_guard
FROM lakefill_rows WHERE CASE WHEN "order_date" >= '2025-03-04' AND "order_date" < '2025-03-05' THEN 0 ELSE 1 END = 1 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) = 0 THEN 'lakefill: 2025-03-04: the query returned no rows for a slice (empty-slice); rows in all: ' || CAST(count(*) AS VARCHAR) END AS INTEGER) AS lakefill_guard
FROM lakefill_rows HAVING count(*) = 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-04: the table spells its dates otherwise than the job (see partition_format and grain), as in: ' || min(CAST("order_date" AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM "main"."sales"."orders" WHERE left(pg_typeof((SELECT "order_date" FROM "main"."sales"."orders" LIMIT 0))::text, 4) NOT IN ('date', 'time') AND NOT ((CAST("order_date" AS VARCHAR)) ~ '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])')
  AND ("order_date" >= '2025-03-04' AND "order_date" < '2025-03-05') HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-04: the query returned a row outside the slice, as the job spells it (see partition_format and grain): ' || min(CAST("order_date" AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM lakefill_rows WHERE left(pg_typeof((SELECT "order_date" FROM lakefill_rows LIMIT 0))::text, 4) NOT IN ('date', 'time') AND NOT ((CAST("order_date" AS VARCHAR)) ~ '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-04: the query and the table spell a day differently, with and without a time: ' || min(CAST("order_date" AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM lakefill_rows WHERE substr(CAST("order_date" AS VARCHAR), 11, 1) <> (SELECT max(substr(CAST("order_date" AS VARCHAR), 11, 1)) FROM "main"."sales"."orders" WHERE "order_date" >= '2025-03-04' AND "order_date" < '2025-03-05' AND left(pg_typeof((SELECT "order_date" FROM "main"."sales"."orders" LIMIT 0))::text, 4) NOT IN ('date', 'time')) HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-04: the query returned too few rows for a slice, and min_rows is: ' || min(CAST(100 AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM (SELECT count(lakefill_slice) AS lakefill_count FROM (SELECT lakefill_slice FROM (SELECT 0 AS lakefill_slice FROM lakefill_rows) AS lakefill_slices
  GROUP BY lakefill_slice HAVING count(*) >= 100) AS lakefill_full) AS lakefill_counted WHERE lakefill_count < 1 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-04: a slice would lose more than max_shrink of its rows (shrink), going from: ' || min(CAST(lakefill_old AS VARCHAR) || ' to ' || CAST(lakefill_new AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM (SELECT lakefill_slice, sum(lakefill_is_new) AS lakefill_new, sum(1 - lakefill_is_new) AS lakefill_old
  FROM (SELECT 0 AS lakefill_slice, 1 AS lakefill_is_new FROM lakefill_rows
  UNION ALL SELECT 0, 0 FROM "main"."sales"."orders" WHERE "order_date" >= '2025-03-04' AND "order_date" < '2025-03-05') AS lakefill_both GROUP BY lakefill_slice) AS lakefill_counts
WHERE lakefill_slice IN (0) AND lakefill_new < lakefill_old * 0.80000000 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-04: line 24 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as: ' || min(lakefill_lost) END AS INTEGER) AS lakefill_guard
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST("country" AS VARCHAR), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row WHERE NOT coalesce(CAST("country" AS VARCHAR) IN (CAST('US' AS VARCHAR)), FALSE)
  UNION ALL SELECT coalesce(CAST("country" AS VARCHAR), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM "main"."sales"."orders" WHERE "order_date" >= '2025-03-04' AND "order_date" < '2025-03-05') AS lakefill_row WHERE NOT coalesce(CAST("country" AS VARCHAR) IN (CAST('US' AS VARCHAR)), FALSE)) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 1 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-04: line 25 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as: ' || min(lakefill_lost) END AS INTEGER) AS lakefill_guard
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST("shop" AS VARCHAR), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row WHERE NOT coalesce(CAST("shop" AS VARCHAR) IN (CAST(12 AS VARCHAR), CAST(7 AS VARCHAR)), FALSE)
  UNION ALL SELECT coalesce(CAST("shop" AS VARCHAR), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM "main"."sales"."orders" WHERE "order_date" >= '2025-03-04' AND "order_date" < '2025-03-05') AS lakefill_row WHERE NOT coalesce(CAST("shop" AS VARCHAR) IN (CAST(12 AS VARCHAR), CAST(7 AS VARCHAR)), FALSE)) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 2 HAVING count(*) > 0;
DO $lakefill$
DECLARE
  pair record;
  changed text;
BEGIN
  FOR pair IN
    SELECT given.attname AS given_name, format_type(given.atttypid, given.atttypmod) AS given_type,
      wanted.attname AS wanted_name, format_type(wanted.atttypid, wanted.atttypmod) AS wanted_type
    FROM pg_attribute AS given JOIN (SELECT *, row_number() OVER (ORDER BY attnum) AS place FROM pg_attribute
      WHERE attrelid = '"main"."sales"."orders"'::regclass AND attnum > 0 AND NOT attisdropped) AS wanted ON wanted.attname = given.attname AND given.attname::text IN ('id', 'country', 'shop', 'amount', 'order_date')
    WHERE given.attrelid = 'lakefill_rows'::regclass AND given.attnum > 0
  LOOP
    CONTINUE WHEN pair.given_type = pair.wanted_type OR pair.given_type LIKE 'json%' OR pair.wanted_type LIKE 'json%';
    BEGIN
      EXECUTE format('SELECT %1$I::text FROM lakefill_rows WHERE %1$I::%2$s::%3$s <> %1$I LIMIT 1',
        pair.given_name, pair.wanted_type, pair.given_type) INTO changed;
    EXCEPTION WHEN cannot_coerce OR undefined_function THEN
      CONTINUE;
    END;
    IF changed IS NOT NULL THEN
      RAISE 'lakefill: 2025-03-04: a cast would be lossy: column % is %, which cannot exactly hold %',
        pair.wanted_name, pair.wanted_type, changed;
    END IF;
  END LOOP;
END
$lakefill$;
LOCK TABLE "main"."sales"."orders" IN SHARE ROW EXCLUSIVE MODE;
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-04: another writer changed this slice while the query ran, so run the step again. Rows before: ' || min(split_part(tally, ' ', 1)) END AS INTEGER) AS lakefill_guard
FROM lakefill_seen WHERE tally <> (SELECT count(*) || ' ' || coalesce(sum(hashtextextended(lakefill_row::text, 0)), 0) FROM "main"."sales"."orders" AS lakefill_row WHERE "order_date" >= '2025-03-04' AND "order_date" < '2025-03-05') HAVING count(*) > 0;
DELETE FROM "main"."sales"."orders" WHERE "order_date" >= '2025-03-04' AND "order_date" < '2025-03-05' AND EXISTS (SELECT FROM lakefill_seen);
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-04: a foreign key would carry the delete into another table. Rows changed there: ' || min(changed::text) END AS INTEGER) AS lakefill_guard
FROM (SELECT (SELECT
  coalesce(sum(pg_stat_get_xact_tuples_deleted(conrelid) + pg_stat_get_xact_tuples_updated(conrelid)), 0)
  FROM (SELECT DISTINCT conrelid FROM pg_constraint WHERE contype = 'f' AND confdeltype IN ('c', 'n', 'd')
    AND '"main"."sales"."orders"'::regclass IN (confrelid, pg_partition_root(confrelid))
    AND '"main"."sales"."orders"'::regclass <> coalesce(pg_partition_root(conrelid), conrelid)) AS lakefill_keys) - changes AS changed FROM lakefill_seen) AS referrers WHERE changed > 0 HAVING count(*) > 0;
INSERT INTO "main"."sales"."orders" ("id", "country", "shop", "amount", "loaded_at", "order_date") SELECT "id", "country", "shop", "amount", "loaded_at", "order_date" FROM lakefill_rows;
SET CONSTRAINTS ALL IMMEDIATE;
SELECT CAST(CASE WHEN count(*) <> (SELECT count(*) FROM lakefill_rows) THEN 'lakefill: 2025-03-04: after the write the slice does not hold the rows that were checked; it holds: ' || CAST(count(*) AS VARCHAR) END AS INTEGER) AS lakefill_guard
FROM "main"."sales"."orders" WHERE "order_date" >= '2025-03-04' AND "order_date" < '2025-03-05' HAVING count(*) <> (SELECT count(*) FROM lakefill_rows);
COMMIT;
