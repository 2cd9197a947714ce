-- lakefill: for Snowflake. It clones the table, replaces the range in the clone, and swaps the two.
-- The old table stays as _LAKEFILL_STAGE until the next run.
-- A write since the clone stays with it, so stop other writers first.
-- So do its streams and its time travel. If it has streams, use the default strategy.
-- Have the client stop at the first error, as snowsql -o exit_on_error=true does.

-- 2025-03-01..2025-03-04
ALTER SESSION SET TIMEZONE = 'UTC';
ALTER SESSION SET TRANSACTION_ABORT_ON_ERROR = TRUE;
DROP TABLE IF EXISTS lakefill_ready;
DROP TABLE IF EXISTS lakefill_filled;
DROP TABLE IF EXISTS "MAIN"."SALES"."ORDERS_LAKEFILL_STAGE";
EXECUTE IMMEDIATE $$
BEGIN
  BEGIN
    CREATE TABLE "MAIN"."SALES"."ORDERS_LAKEFILL_STAGE" CLONE "MAIN"."SALES"."ORDERS" COPY GRANTS;
  EXCEPTION WHEN STATEMENT_ERROR THEN
    IF (SQLERRM NOT ILIKE '%transient object%') THEN RAISE; END IF;
    CREATE TRANSIENT TABLE "MAIN"."SALES"."ORDERS_LAKEFILL_STAGE" CLONE "MAIN"."SALES"."ORDERS" COPY GRANTS;
  END;
  DELETE FROM "MAIN"."SALES"."ORDERS_LAKEFILL_STAGE" WHERE "ORDER_DATE" >= '2025-03-01' AND "ORDER_DATE" < '2025-03-05';
  CREATE TEMPORARY TABLE lakefill_filled (lakefill_batch VARCHAR);
END;
$$;
DROP TABLE IF EXISTS lakefill_checked;
DROP TABLE IF EXISTS lakefill_rows;
CREATE TEMPORARY TABLE lakefill_rows AS SELECT * FROM (
SELECT id, country, shop, amount, current_timestamp AS loaded_at, order_date
FROM raw.orders
WHERE order_date >= DATE '2025-03-01' AND order_date < DATE '2025-03-04'
  AND country = 'US'
  AND shop IN (12, 7)
  AND channel = 'web'
) AS lakefill_query;
CREATE TEMPORARY TABLE lakefill_checked AS
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01..2025-03-03: the query returned rows outside the slice: ' || CAST(count(*) AS VARCHAR) END AS INTEGER) AS lakefill_guard
FROM lakefill_rows WHERE CASE WHEN "ORDER_DATE" >= '2025-03-01' AND "ORDER_DATE" < '2025-03-04' THEN 0 ELSE 1 END = 1 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(DISTINCT lakefill_slice) < 3 THEN 'lakefill: 2025-03-01..2025-03-03: the query returned no rows for a slice (empty-slice); rows in all: ' || CAST(count(*) AS VARCHAR) END AS INTEGER) AS lakefill_guard
FROM (SELECT CASE WHEN "ORDER_DATE" >= '2025-03-01' AND "ORDER_DATE" < '2025-03-04' THEN CASE WHEN "ORDER_DATE" >= '2025-03-01' AND "ORDER_DATE" < '2025-03-02' THEN 0 ELSE CASE WHEN "ORDER_DATE" >= '2025-03-02' AND "ORDER_DATE" < '2025-03-03' THEN 1 ELSE 2 END END END AS lakefill_slice FROM lakefill_rows) AS lakefill_slices WHERE lakefill_slice IN (0, 1, 2) HAVING count(DISTINCT lakefill_slice) < 3
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01..2025-03-03: the table spells its dates otherwise than the job (see partition_format and grain), as in: ' || min(coalesce(lakefill_clash, lakefill_other)) END AS INTEGER) AS lakefill_guard
FROM (SELECT lakefill_clash, lakefill_other, (SELECT CAST("ORDER_DATE" AS VARCHAR) FROM "MAIN"."SALES"."ORDERS" WHERE "ORDER_DATE" IS NOT NULL
  AND (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') > 0) AND (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '(19|20)[0-9]{2}|^[1-8][0-9]{4}|^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{1,2}$') > 0) LIMIT 1) AS lakefill_own
FROM (SELECT min(CASE WHEN (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '(^|[^0-9])(2025[^0-9]?03[^0-9]?0[1-4]|2025[^0-9]0?3[^0-9]0?[1-4]([^0-9]|$)|(0?[1-4][^0-9]0?3|0?3[^0-9]0?[1-4])[^0-9]2025|(0[1-4]03|030[1-4])2025$)') > 0) THEN CAST("ORDER_DATE" AS VARCHAR) END) AS lakefill_clash,
  min(CAST("ORDER_DATE" AS VARCHAR)) AS lakefill_other FROM "MAIN"."SALES"."ORDERS" WHERE "ORDER_DATE" IS NOT NULL
  AND NOT (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') > 0) AND (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '(19|20)[0-9]{2}|^[1-8][0-9]{4}|^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{1,2}$') > 0)) AS lakefill_others) AS lakefill_survey
WHERE lakefill_clash IS NOT NULL OR (lakefill_other IS NOT NULL AND lakefill_own IS NULL) HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01..2025-03-03: the table spells its dates otherwise than the job (see partition_format and grain), as in: ' || min(CAST("ORDER_DATE" AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM "MAIN"."SALES"."ORDERS" WHERE "ORDER_DATE" IS NOT NULL AND NOT (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') > 0)
  AND ("ORDER_DATE" >= '2025-03-01' AND "ORDER_DATE" < '2025-03-04') HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01..2025-03-03: the query returned a row outside the slice, as the job spells it (see partition_format and grain): ' || min(CAST("ORDER_DATE" AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM lakefill_rows WHERE "ORDER_DATE" IS NOT NULL AND NOT (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') > 0) HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01..2025-03-03: the query returned too few rows for a slice, and min_rows is: ' || min(CAST(100 AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM (SELECT count(lakefill_slice) AS lakefill_count FROM (SELECT lakefill_slice FROM (SELECT CASE WHEN "ORDER_DATE" >= '2025-03-01' AND "ORDER_DATE" < '2025-03-04' THEN CASE WHEN "ORDER_DATE" >= '2025-03-01' AND "ORDER_DATE" < '2025-03-02' THEN 0 ELSE CASE WHEN "ORDER_DATE" >= '2025-03-02' AND "ORDER_DATE" < '2025-03-03' THEN 1 ELSE 2 END END END AS lakefill_slice FROM lakefill_rows) AS lakefill_slices
  GROUP BY lakefill_slice HAVING count(*) >= 100) AS lakefill_full) AS lakefill_counted WHERE lakefill_count < 3 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01..2025-03-03: a slice would lose more than max_shrink of its rows (shrink), going from: ' || min(CAST(lakefill_old AS VARCHAR) || ' to ' || CAST(lakefill_new AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM (SELECT lakefill_slice, sum(lakefill_is_new) AS lakefill_new, sum(1 - lakefill_is_new) AS lakefill_old
  FROM (SELECT CASE WHEN "ORDER_DATE" >= '2025-03-01' AND "ORDER_DATE" < '2025-03-04' THEN CASE WHEN "ORDER_DATE" >= '2025-03-01' AND "ORDER_DATE" < '2025-03-02' THEN 0 ELSE CASE WHEN "ORDER_DATE" >= '2025-03-02' AND "ORDER_DATE" < '2025-03-03' THEN 1 ELSE 2 END END END AS lakefill_slice, 1 AS lakefill_is_new FROM lakefill_rows
  UNION ALL SELECT CASE WHEN "ORDER_DATE" >= '2025-03-01' AND "ORDER_DATE" < '2025-03-04' THEN CASE WHEN "ORDER_DATE" >= '2025-03-01' AND "ORDER_DATE" < '2025-03-02' THEN 0 ELSE CASE WHEN "ORDER_DATE" >= '2025-03-02' AND "ORDER_DATE" < '2025-03-03' THEN 1 ELSE 2 END END END, 0 FROM "MAIN"."SALES"."ORDERS" WHERE "ORDER_DATE" >= '2025-03-01' AND "ORDER_DATE" < '2025-03-04') AS lakefill_both GROUP BY lakefill_slice) AS lakefill_counts
WHERE lakefill_slice IN (0, 1, 2) AND lakefill_new < lakefill_old * 0.80000000 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01..2025-03-03: line 24 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as: ' || min(lakefill_lost) END AS INTEGER) AS lakefill_guard
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST("COUNTRY" AS VARCHAR), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row WHERE NOT coalesce(CAST("COUNTRY" AS VARCHAR) IN (CAST('US' AS VARCHAR)), FALSE)
  UNION ALL SELECT coalesce(CAST("COUNTRY" AS VARCHAR), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM "MAIN"."SALES"."ORDERS" WHERE "ORDER_DATE" >= '2025-03-01' AND "ORDER_DATE" < '2025-03-04') AS lakefill_row WHERE NOT coalesce(CAST("COUNTRY" AS VARCHAR) IN (CAST('US' AS VARCHAR)), FALSE)) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 1 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01..2025-03-03: line 25 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as: ' || min(lakefill_lost) END AS INTEGER) AS lakefill_guard
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST("SHOP" AS VARCHAR), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row WHERE NOT coalesce(CAST("SHOP" AS VARCHAR) IN (CAST(12 AS VARCHAR), CAST(7 AS VARCHAR)), FALSE)
  UNION ALL SELECT coalesce(CAST("SHOP" AS VARCHAR), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM "MAIN"."SALES"."ORDERS" WHERE "ORDER_DATE" >= '2025-03-01' AND "ORDER_DATE" < '2025-03-04') AS lakefill_row WHERE NOT coalesce(CAST("SHOP" AS VARCHAR) IN (CAST(12 AS VARCHAR), CAST(7 AS VARCHAR)), FALSE)) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 2 HAVING count(*) > 0;
INSERT INTO "MAIN"."SALES"."ORDERS_LAKEFILL_STAGE" ("ID", "COUNTRY", "SHOP", "AMOUNT", "LOADED_AT", "ORDER_DATE") SELECT "ID", "COUNTRY", "SHOP", "AMOUNT", "LOADED_AT", "ORDER_DATE" FROM lakefill_rows WHERE NOT EXISTS (SELECT 1 FROM lakefill_checked);
INSERT INTO lakefill_filled SELECT '2025-03-01..2025-03-03' FROM (SELECT count(*) AS lakefill_count FROM "MAIN"."SALES"."ORDERS_LAKEFILL_STAGE" WHERE "ORDER_DATE" >= '2025-03-01' AND "ORDER_DATE" < '2025-03-04') AS lakefill_copy
WHERE lakefill_count = (SELECT count(*) FROM lakefill_rows) AND NOT EXISTS (SELECT 1 FROM lakefill_checked);
DROP TABLE IF EXISTS lakefill_checked;
DROP TABLE IF EXISTS lakefill_rows;
CREATE TEMPORARY TABLE lakefill_rows AS SELECT * FROM (
SELECT id, country, shop, amount, current_timestamp AS loaded_at, order_date
FROM raw.orders
WHERE order_date >= DATE '2025-03-04' AND order_date < DATE '2025-03-05'
  AND country = 'US'
  AND shop IN (12, 7)
  AND channel = 'web'
) AS lakefill_query;
CREATE TEMPORARY TABLE lakefill_checked AS
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-04: the query returned rows outside the slice: ' || CAST(count(*) AS VARCHAR) END AS INTEGER) AS lakefill_guard
FROM lakefill_rows WHERE CASE WHEN "ORDER_DATE" >= '2025-03-04' AND "ORDER_DATE" < '2025-03-05' THEN 0 ELSE 1 END = 1 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) = 0 THEN 'lakefill: 2025-03-04: the query returned no rows for a slice (empty-slice); rows in all: ' || CAST(count(*) AS VARCHAR) END AS INTEGER) AS lakefill_guard
FROM lakefill_rows HAVING count(*) = 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-04: the table spells its dates otherwise than the job (see partition_format and grain), as in: ' || min(coalesce(lakefill_clash, lakefill_other)) END AS INTEGER) AS lakefill_guard
FROM (SELECT lakefill_clash, lakefill_other, (SELECT CAST("ORDER_DATE" AS VARCHAR) FROM "MAIN"."SALES"."ORDERS" WHERE "ORDER_DATE" IS NOT NULL
  AND (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') > 0) AND (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '(19|20)[0-9]{2}|^[1-8][0-9]{4}|^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{1,2}$') > 0) LIMIT 1) AS lakefill_own
FROM (SELECT min(CASE WHEN (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '(^|[^0-9])(2025[^0-9]?03[^0-9]?0[1-4]|2025[^0-9]0?3[^0-9]0?[1-4]([^0-9]|$)|(0?[1-4][^0-9]0?3|0?3[^0-9]0?[1-4])[^0-9]2025|(0[1-4]03|030[1-4])2025$)') > 0) THEN CAST("ORDER_DATE" AS VARCHAR) END) AS lakefill_clash,
  min(CAST("ORDER_DATE" AS VARCHAR)) AS lakefill_other FROM "MAIN"."SALES"."ORDERS" WHERE "ORDER_DATE" IS NOT NULL
  AND NOT (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') > 0) AND (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '(19|20)[0-9]{2}|^[1-8][0-9]{4}|^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{1,2}$') > 0)) AS lakefill_others) AS lakefill_survey
WHERE lakefill_clash IS NOT NULL OR (lakefill_other IS NOT NULL AND lakefill_own IS NULL) HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-04: the table spells its dates otherwise than the job (see partition_format and grain), as in: ' || min(CAST("ORDER_DATE" AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM "MAIN"."SALES"."ORDERS" WHERE "ORDER_DATE" IS NOT NULL AND NOT (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') > 0)
  AND ("ORDER_DATE" >= '2025-03-04' AND "ORDER_DATE" < '2025-03-05') HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-04: the query returned a row outside the slice, as the job spells it (see partition_format and grain): ' || min(CAST("ORDER_DATE" AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM lakefill_rows WHERE "ORDER_DATE" IS NOT NULL AND NOT (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') > 0) HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-04: the query returned too few rows for a slice, and min_rows is: ' || min(CAST(100 AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM (SELECT count(lakefill_slice) AS lakefill_count FROM (SELECT lakefill_slice FROM (SELECT 0 AS lakefill_slice FROM lakefill_rows) AS lakefill_slices
  GROUP BY lakefill_slice HAVING count(*) >= 100) AS lakefill_full) AS lakefill_counted WHERE lakefill_count < 1 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-04: a slice would lose more than max_shrink of its rows (shrink), going from: ' || min(CAST(lakefill_old AS VARCHAR) || ' to ' || CAST(lakefill_new AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM (SELECT lakefill_slice, sum(lakefill_is_new) AS lakefill_new, sum(1 - lakefill_is_new) AS lakefill_old
  FROM (SELECT 0 AS lakefill_slice, 1 AS lakefill_is_new FROM lakefill_rows
  UNION ALL SELECT 0, 0 FROM "MAIN"."SALES"."ORDERS" WHERE "ORDER_DATE" >= '2025-03-04' AND "ORDER_DATE" < '2025-03-05') AS lakefill_both GROUP BY lakefill_slice) AS lakefill_counts
WHERE lakefill_slice IN (0) AND lakefill_new < lakefill_old * 0.80000000 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-04: line 24 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as: ' || min(lakefill_lost) END AS INTEGER) AS lakefill_guard
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST("COUNTRY" AS VARCHAR), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row WHERE NOT coalesce(CAST("COUNTRY" AS VARCHAR) IN (CAST('US' AS VARCHAR)), FALSE)
  UNION ALL SELECT coalesce(CAST("COUNTRY" AS VARCHAR), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM "MAIN"."SALES"."ORDERS" WHERE "ORDER_DATE" >= '2025-03-04' AND "ORDER_DATE" < '2025-03-05') AS lakefill_row WHERE NOT coalesce(CAST("COUNTRY" AS VARCHAR) IN (CAST('US' AS VARCHAR)), FALSE)) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 1 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-04: line 25 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as: ' || min(lakefill_lost) END AS INTEGER) AS lakefill_guard
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST("SHOP" AS VARCHAR), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row WHERE NOT coalesce(CAST("SHOP" AS VARCHAR) IN (CAST(12 AS VARCHAR), CAST(7 AS VARCHAR)), FALSE)
  UNION ALL SELECT coalesce(CAST("SHOP" AS VARCHAR), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM "MAIN"."SALES"."ORDERS" WHERE "ORDER_DATE" >= '2025-03-04' AND "ORDER_DATE" < '2025-03-05') AS lakefill_row WHERE NOT coalesce(CAST("SHOP" AS VARCHAR) IN (CAST(12 AS VARCHAR), CAST(7 AS VARCHAR)), FALSE)) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 2 HAVING count(*) > 0;
INSERT INTO "MAIN"."SALES"."ORDERS_LAKEFILL_STAGE" ("ID", "COUNTRY", "SHOP", "AMOUNT", "LOADED_AT", "ORDER_DATE") SELECT "ID", "COUNTRY", "SHOP", "AMOUNT", "LOADED_AT", "ORDER_DATE" FROM lakefill_rows WHERE NOT EXISTS (SELECT 1 FROM lakefill_checked);
INSERT INTO lakefill_filled SELECT '2025-03-04' FROM (SELECT count(*) AS lakefill_count FROM "MAIN"."SALES"."ORDERS_LAKEFILL_STAGE" WHERE "ORDER_DATE" >= '2025-03-04' AND "ORDER_DATE" < '2025-03-05') AS lakefill_copy
WHERE lakefill_count = (SELECT count(*) FROM lakefill_rows) AND NOT EXISTS (SELECT 1 FROM lakefill_checked);
CREATE TEMPORARY TABLE lakefill_ready AS
SELECT CAST(CASE WHEN count(*) < 2 THEN 'lakefill: 2025-03-01..2025-03-04: a part of the range failed, so the table is unchanged. Parts that succeeded, of 2: ' || CAST(count(*) AS VARCHAR) END AS INTEGER) AS lakefill_guard
FROM (SELECT DISTINCT lakefill_batch FROM lakefill_filled) AS lakefill_marks HAVING count(*) < 2
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01..2025-03-04: another writer changed the table after it was copied, so run the script again. The rows outside the range went from: ' || min(CAST(lakefill_then AS VARCHAR) || ' to ' || CAST(lakefill_now AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM (SELECT count(*) AS lakefill_then FROM "MAIN"."SALES"."ORDERS_LAKEFILL_STAGE" WHERE CASE WHEN "ORDER_DATE" >= '2025-03-01' AND "ORDER_DATE" < '2025-03-05' THEN 0 ELSE 1 END = 1) AS lakefill_copy,
  (SELECT count(*) AS lakefill_now FROM "MAIN"."SALES"."ORDERS" WHERE CASE WHEN "ORDER_DATE" >= '2025-03-01' AND "ORDER_DATE" < '2025-03-05' THEN 0 ELSE 1 END = 1) AS lakefill_original
WHERE lakefill_then <> lakefill_now HAVING count(*) > 0;
EXECUTE IMMEDIATE $$
BEGIN
  IF (NOT EXISTS (SELECT 1 FROM lakefill_ready)) THEN ALTER TABLE "MAIN"."SALES"."ORDERS" SWAP WITH "MAIN"."SALES"."ORDERS_LAKEFILL_STAGE"; END IF;
END;
$$;
DROP TABLE IF EXISTS lakefill_ready;
DROP TABLE IF EXISTS lakefill_filled;
