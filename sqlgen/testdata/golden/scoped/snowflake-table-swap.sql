-- lakefill: for Snowflake. It clones the table, replaces the range in the clone, and swaps the two.
-- The old table stays as _LAKEFILL_STAGE until the next run.
-- A write since the clone stays with it, so stop other writers first.
-- So do its streams and its time travel. If it has streams, use the default strategy.
-- Have the client stop at the first error, as snowsql -o exit_on_error=true does.
-- Only the rows with Tenant = 007 or "o\u0027brien" are replaced.

-- 2025-03-01, 2025-03-09
ALTER SESSION SET TIMEZONE = 'UTC';
ALTER SESSION SET TRANSACTION_ABORT_ON_ERROR = TRUE;
DROP TABLE IF EXISTS lakefill_ready;
DROP TABLE IF EXISTS lakefill_filled;
DROP TABLE IF EXISTS "SALES"."ORDERS_LAKEFILL_STAGE";
EXECUTE IMMEDIATE $$
BEGIN
  BEGIN
    CREATE TABLE "SALES"."ORDERS_LAKEFILL_STAGE" CLONE "SALES"."ORDERS" COPY GRANTS;
  EXCEPTION WHEN STATEMENT_ERROR THEN
    IF (SQLERRM NOT ILIKE '%transient object%') THEN RAISE; END IF;
    CREATE TRANSIENT TABLE "SALES"."ORDERS_LAKEFILL_STAGE" CLONE "SALES"."ORDERS" COPY GRANTS;
  END;
  DELETE FROM "SALES"."ORDERS_LAKEFILL_STAGE" WHERE ("ORDER_DATE" >= '2025-03-01' AND "ORDER_DATE" < '2025-03-02' OR "ORDER_DATE" >= '2025-03-09' AND "ORDER_DATE" < '2025-03-10') AND ("TENANT" = '007' OR "TENANT" = concat('o', chr(39), 'brien'));
  CREATE TEMPORARY TABLE lakefill_filled (lakefill_batch VARCHAR);
END;
$$;
DROP TABLE IF EXISTS lakefill_checked;
DROP TABLE IF EXISTS lakefill_rows;
CREATE TEMPORARY TABLE lakefill_rows AS SELECT * FROM (
SELECT id, amount, tenant, order_date FROM raw.orders WHERE order_date = DATE '2025-03-01'
) AS lakefill_query WHERE (("TENANT" = '007' OR "TENANT" = concat('o', chr(39), 'brien')) OR (REGEXP_INSTR(lower(trim(CAST("TENANT" AS VARCHAR))), '^([+]?0*(7[.][0-9]*|7(e[+]?0+)?|6[.][5-9][0-9]*))$') > 0)
  AND regexp_replace(CAST("TENANT" AS VARCHAR), '[.]?0*$', '') NOT IN (SELECT regexp_replace(CAST("TENANT" AS VARCHAR), '[.]?0*$', '') FROM "SALES"."ORDERS" WHERE "ORDER_DATE" IS NOT NULL AND NOT (("TENANT" = '007' OR "TENANT" = concat('o', chr(39), 'brien')))
    AND (REGEXP_INSTR(lower(trim(CAST("TENANT" AS VARCHAR))), '^([+]?0*(7[.][0-9]*|7(e[+]?0+)?|6[.][5-9][0-9]*))$') > 0)));
CREATE TEMPORARY TABLE lakefill_checked AS
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01: the query and the table give a selected column different types, so cast it in the query. It gave: ' || min('"' || CAST("TENANT" AS VARCHAR) || '"') END AS INTEGER) AS lakefill_guard
FROM lakefill_rows WHERE NOT (("TENANT" = '007' OR "TENANT" = concat('o', chr(39), 'brien'))) HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01: the table ignores letter case in a selected column, so give it the same collation in the query. The table has: ' || min('"' || CAST("TENANT" AS VARCHAR) || '"') END AS INTEGER) AS lakefill_guard
FROM "SALES"."ORDERS" WHERE "ORDER_DATE" >= '2025-03-01' AND "ORDER_DATE" < '2025-03-02' AND ("TENANT" = '007' OR "TENANT" = concat('o', chr(39), 'brien')) AND "TENANT" = concat('O', chr(39), 'BRIEN')
  AND NOT EXISTS (SELECT 1 FROM lakefill_rows WHERE "TENANT" = concat('O', chr(39), 'BRIEN')) HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01: the query returned rows outside the slice: ' || CAST(count(*) AS VARCHAR) END AS INTEGER) AS lakefill_guard
FROM lakefill_rows WHERE CASE WHEN "ORDER_DATE" >= '2025-03-01' AND "ORDER_DATE" < '2025-03-02' AND ("TENANT" = '007' OR "TENANT" = concat('o', chr(39), 'brien')) THEN 0 ELSE 1 END = 1 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) = 0 THEN 'lakefill: 2025-03-01: the query returned no rows with ' || concat('Tenant = 007 or "o', chr(39), 'brien"') || ' for a slice (empty-slice); rows in all: ' || CAST(count(*) AS VARCHAR)
  || (SELECT coalesce(CASE WHEN min(CASE WHEN lakefill_text = '007' THEN lakefill_text END) IS NULL THEN '; the nearest value to 007 is '
    || coalesce(min(CASE WHEN lower(trim(lakefill_text)) = '007' THEN lakefill_text END),
    min(CASE WHEN (REGEXP_INSTR(lower(lakefill_text), '^(007.|.007|.?07|0.07|0.?7|007|00.7|00.?|070)$') > 0) THEN lakefill_text END)) END,
    CASE WHEN min(CASE WHEN lakefill_text = concat('o', chr(39), 'brien') THEN lakefill_text END) IS NULL THEN concat('; the nearest value to "o', chr(39), 'brien" is ')
    || coalesce(min(CASE WHEN lower(trim(lakefill_text)) = concat('o', chr(39), 'brien') THEN lakefill_text END),
    min(CASE WHEN (REGEXP_INSTR(lower(lakefill_text), '^(o.brien.|.o.brien|.?.brien|o..brien|o.?brien|.obrien|o..brien|o..?rien|ob.rien|o.b.rien|o.b.?ien|o.rbien|o.br.ien|o.br.?en|o.biren|o.bri.en|o.bri.?n|o.brein|o.brie.n|o.brie.?|o.brine)$') > 0) THEN lakefill_text END)) END, '')
  FROM (SELECT DISTINCT CAST("TENANT" AS VARCHAR) AS lakefill_text FROM "SALES"."ORDERS" WHERE "ORDER_DATE" >= '2025-03-01' AND "ORDER_DATE" < '2025-03-02') AS lakefill_texts) END AS INTEGER) AS lakefill_guard
FROM lakefill_rows HAVING count(*) = 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01: the table spells its dates otherwise than the job (see partition_format and grain), as in: ' || min(coalesce(lakefill_clash, lakefill_other)) END AS INTEGER) AS lakefill_guard
FROM (SELECT lakefill_clash, lakefill_other, (SELECT CAST("ORDER_DATE" AS VARCHAR) FROM (SELECT * FROM "SALES"."ORDERS" WHERE ("TENANT" = '007' OR "TENANT" = concat('o', chr(39), 'brien'))) AS lakefill_scope WHERE "ORDER_DATE" IS NOT NULL
  AND (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') > 0) AND (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '(19|20)[0-9]{2}|^[1-8][0-9]{4}|^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{1,2}$') > 0) LIMIT 1) AS lakefill_own
FROM (SELECT min(CASE WHEN (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '(^|[^0-9])(2025[^0-9]?03[^0-9]?0[1-9]|2025[^0-9]0?3[^0-9]0?[1-9]([^0-9]|$)|(0?[1-9][^0-9]0?3|0?3[^0-9]0?[1-9])[^0-9]2025|(0[1-9]03|030[1-9])2025$)') > 0) THEN CAST("ORDER_DATE" AS VARCHAR) END) AS lakefill_clash,
  min(CAST("ORDER_DATE" AS VARCHAR)) AS lakefill_other FROM (SELECT * FROM "SALES"."ORDERS" WHERE ("TENANT" = '007' OR "TENANT" = concat('o', chr(39), 'brien'))) AS lakefill_scope WHERE "ORDER_DATE" IS NOT NULL
  AND NOT (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') > 0) AND (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '(19|20)[0-9]{2}|^[1-8][0-9]{4}|^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{1,2}$') > 0)) AS lakefill_others) AS lakefill_survey
WHERE lakefill_clash IS NOT NULL OR (lakefill_other IS NOT NULL AND lakefill_own IS NULL) HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01: the table spells its dates otherwise than the job (see partition_format and grain), as in: ' || min(CAST("ORDER_DATE" AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM "SALES"."ORDERS" WHERE "ORDER_DATE" IS NOT NULL AND NOT (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') > 0)
  AND ("ORDER_DATE" >= '2025-03-01' AND "ORDER_DATE" < '2025-03-02' AND ("TENANT" = '007' OR "TENANT" = concat('o', chr(39), 'brien'))) HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01: the query returned a row outside the slice, as the job spells it (see partition_format and grain): ' || min(CAST("ORDER_DATE" AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM lakefill_rows WHERE "ORDER_DATE" IS NOT NULL AND NOT (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') > 0) HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01: the scope probably has a typo, since no row of the table or of this result has: ' || min(lakefill_unknown
  || (SELECT coalesce(CASE WHEN min(CASE WHEN lakefill_text = '007' THEN lakefill_text END) IS NULL THEN '; the nearest value to 007 is '
    || coalesce(min(CASE WHEN lower(trim(lakefill_text)) = '007' THEN lakefill_text END),
    min(CASE WHEN (REGEXP_INSTR(lower(lakefill_text), '^(007.|.007|.?07|0.07|0.?7|007|00.7|00.?|070)$') > 0) THEN lakefill_text END)) END,
    CASE WHEN min(CASE WHEN lakefill_text = concat('o', chr(39), 'brien') THEN lakefill_text END) IS NULL THEN concat('; the nearest value to "o', chr(39), 'brien" is ')
    || coalesce(min(CASE WHEN lower(trim(lakefill_text)) = concat('o', chr(39), 'brien') THEN lakefill_text END),
    min(CASE WHEN (REGEXP_INSTR(lower(lakefill_text), '^(o.brien.|.o.brien|.?.brien|o..brien|o.?brien|.obrien|o..brien|o..?rien|ob.rien|o.b.rien|o.b.?ien|o.rbien|o.br.ien|o.br.?en|o.biren|o.bri.en|o.bri.?n|o.brein|o.brie.n|o.brie.?|o.brine)$') > 0) THEN lakefill_text END)) END, '')
  FROM (SELECT DISTINCT CAST("TENANT" AS VARCHAR) AS lakefill_text FROM "SALES"."ORDERS" WHERE "ORDER_DATE" >= '2025-03-01' AND "ORDER_DATE" < '2025-03-02') AS lakefill_texts)) END AS INTEGER) AS lakefill_guard
FROM (SELECT CASE WHEN sum(lakefill_count_1) = 0 THEN 'TENANT = 007'
    WHEN sum(lakefill_count_2) = 0 THEN concat('TENANT = o', chr(39), 'brien') END AS lakefill_unknown
  FROM (SELECT count(CASE WHEN "TENANT" = '007' THEN 1 END) AS lakefill_count_1,
    count(CASE WHEN "TENANT" = concat('o', chr(39), 'brien') THEN 1 END) AS lakefill_count_2 FROM lakefill_rows
  UNION ALL SELECT count(CASE WHEN "TENANT" = '007' THEN 1 END) AS lakefill_count_1,
    count(CASE WHEN "TENANT" = concat('o', chr(39), 'brien') THEN 1 END) AS lakefill_count_2 FROM "SALES"."ORDERS" WHERE "ORDER_DATE" IS NOT NULL AND ("TENANT" = '007' OR "TENANT" = concat('o', chr(39), 'brien'))) AS lakefill_both) AS lakefill_values WHERE lakefill_unknown IS NOT NULL HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01: the query and the table give a selected column different types, so cast it in the query. It gave: ' || min(CAST("TENANT" AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM lakefill_rows WHERE CAST("TENANT" AS VARCHAR) NOT IN ('007', concat('o', chr(39), 'brien'))
  AND CAST("TENANT" AS VARCHAR) NOT IN (SELECT CAST("TENANT" AS VARCHAR) FROM "SALES"."ORDERS" WHERE ("TENANT" = '007' OR "TENANT" = concat('o', chr(39), 'brien'))) HAVING count(*) > 0;
INSERT INTO "SALES"."ORDERS_LAKEFILL_STAGE" ("ID", "AMOUNT", "TENANT", "ORDER_DATE") SELECT "ID", "AMOUNT", "TENANT", "ORDER_DATE" FROM lakefill_rows WHERE NOT EXISTS (SELECT 1 FROM lakefill_checked);
INSERT INTO lakefill_filled SELECT '2025-03-01' FROM (SELECT count(*) AS lakefill_count FROM "SALES"."ORDERS_LAKEFILL_STAGE" WHERE "ORDER_DATE" >= '2025-03-01' AND "ORDER_DATE" < '2025-03-02' AND ("TENANT" = '007' OR "TENANT" = concat('o', chr(39), 'brien'))) AS lakefill_copy
WHERE lakefill_count = (SELECT count(*) FROM lakefill_rows) AND NOT EXISTS (SELECT 1 FROM lakefill_checked);
DROP TABLE IF EXISTS lakefill_checked;
DROP TABLE IF EXISTS lakefill_rows;
CREATE TEMPORARY TABLE lakefill_rows AS SELECT * FROM (
SELECT id, amount, tenant, order_date FROM raw.orders WHERE order_date = DATE '2025-03-09'
) AS lakefill_query WHERE (("TENANT" = '007' OR "TENANT" = concat('o', chr(39), 'brien')) OR (REGEXP_INSTR(lower(trim(CAST("TENANT" AS VARCHAR))), '^([+]?0*(7[.][0-9]*|7(e[+]?0+)?|6[.][5-9][0-9]*))$') > 0)
  AND regexp_replace(CAST("TENANT" AS VARCHAR), '[.]?0*$', '') NOT IN (SELECT regexp_replace(CAST("TENANT" AS VARCHAR), '[.]?0*$', '') FROM "SALES"."ORDERS" WHERE "ORDER_DATE" IS NOT NULL AND NOT (("TENANT" = '007' OR "TENANT" = concat('o', chr(39), 'brien')))
    AND (REGEXP_INSTR(lower(trim(CAST("TENANT" AS VARCHAR))), '^([+]?0*(7[.][0-9]*|7(e[+]?0+)?|6[.][5-9][0-9]*))$') > 0)));
CREATE TEMPORARY TABLE lakefill_checked AS
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-09: the query and the table give a selected column different types, so cast it in the query. It gave: ' || min('"' || CAST("TENANT" AS VARCHAR) || '"') END AS INTEGER) AS lakefill_guard
FROM lakefill_rows WHERE NOT (("TENANT" = '007' OR "TENANT" = concat('o', chr(39), 'brien'))) HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-09: the table ignores letter case in a selected column, so give it the same collation in the query. The table has: ' || min('"' || CAST("TENANT" AS VARCHAR) || '"') END AS INTEGER) AS lakefill_guard
FROM "SALES"."ORDERS" WHERE "ORDER_DATE" >= '2025-03-09' AND "ORDER_DATE" < '2025-03-10' AND ("TENANT" = '007' OR "TENANT" = concat('o', chr(39), 'brien')) AND "TENANT" = concat('O', chr(39), 'BRIEN')
  AND NOT EXISTS (SELECT 1 FROM lakefill_rows WHERE "TENANT" = concat('O', chr(39), 'BRIEN')) HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-09: the query returned rows outside the slice: ' || CAST(count(*) AS VARCHAR) END AS INTEGER) AS lakefill_guard
FROM lakefill_rows WHERE CASE WHEN "ORDER_DATE" >= '2025-03-09' AND "ORDER_DATE" < '2025-03-10' AND ("TENANT" = '007' OR "TENANT" = concat('o', chr(39), 'brien')) THEN 0 ELSE 1 END = 1 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) = 0 THEN 'lakefill: 2025-03-09: the query returned no rows with ' || concat('Tenant = 007 or "o', chr(39), 'brien"') || ' for a slice (empty-slice); rows in all: ' || CAST(count(*) AS VARCHAR) END AS INTEGER) AS lakefill_guard
FROM lakefill_rows HAVING count(*) = 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-09: the table spells its dates otherwise than the job (see partition_format and grain), as in: ' || min(coalesce(lakefill_clash, lakefill_other)) END AS INTEGER) AS lakefill_guard
FROM (SELECT lakefill_clash, lakefill_other, (SELECT CAST("ORDER_DATE" AS VARCHAR) FROM (SELECT * FROM "SALES"."ORDERS" WHERE ("TENANT" = '007' OR "TENANT" = concat('o', chr(39), 'brien'))) AS lakefill_scope WHERE "ORDER_DATE" IS NOT NULL
  AND (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') > 0) AND (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '(19|20)[0-9]{2}|^[1-8][0-9]{4}|^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{1,2}$') > 0) LIMIT 1) AS lakefill_own
FROM (SELECT min(CASE WHEN (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '(^|[^0-9])(2025[^0-9]?03[^0-9]?0[1-9]|2025[^0-9]0?3[^0-9]0?[1-9]([^0-9]|$)|(0?[1-9][^0-9]0?3|0?3[^0-9]0?[1-9])[^0-9]2025|(0[1-9]03|030[1-9])2025$)') > 0) THEN CAST("ORDER_DATE" AS VARCHAR) END) AS lakefill_clash,
  min(CAST("ORDER_DATE" AS VARCHAR)) AS lakefill_other FROM (SELECT * FROM "SALES"."ORDERS" WHERE ("TENANT" = '007' OR "TENANT" = concat('o', chr(39), 'brien'))) AS lakefill_scope WHERE "ORDER_DATE" IS NOT NULL
  AND NOT (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') > 0) AND (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '(19|20)[0-9]{2}|^[1-8][0-9]{4}|^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{1,2}$') > 0)) AS lakefill_others) AS lakefill_survey
WHERE lakefill_clash IS NOT NULL OR (lakefill_other IS NOT NULL AND lakefill_own IS NULL) HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-09: the table spells its dates otherwise than the job (see partition_format and grain), as in: ' || min(CAST("ORDER_DATE" AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM "SALES"."ORDERS" WHERE "ORDER_DATE" IS NOT NULL AND NOT (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') > 0)
  AND ("ORDER_DATE" >= '2025-03-09' AND "ORDER_DATE" < '2025-03-10' AND ("TENANT" = '007' OR "TENANT" = concat('o', chr(39), 'brien'))) HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-09: the query returned a row outside the slice, as the job spells it (see partition_format and grain): ' || min(CAST("ORDER_DATE" AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM lakefill_rows WHERE "ORDER_DATE" IS NOT NULL AND NOT (REGEXP_INSTR(CAST("ORDER_DATE" AS VARCHAR), '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') > 0) HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-09: the query and the table give a selected column different types, so cast it in the query. It gave: ' || min(CAST("TENANT" AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM lakefill_rows WHERE CAST("TENANT" AS VARCHAR) NOT IN ('007', concat('o', chr(39), 'brien'))
  AND CAST("TENANT" AS VARCHAR) NOT IN (SELECT CAST("TENANT" AS VARCHAR) FROM "SALES"."ORDERS" WHERE ("TENANT" = '007' OR "TENANT" = concat('o', chr(39), 'brien'))) HAVING count(*) > 0;
INSERT INTO "SALES"."ORDERS_LAKEFILL_STAGE" ("ID", "AMOUNT", "TENANT", "ORDER_DATE") SELECT "ID", "AMOUNT", "TENANT", "ORDER_DATE" FROM lakefill_rows WHERE NOT EXISTS (SELECT 1 FROM lakefill_checked);
INSERT INTO lakefill_filled SELECT '2025-03-09' FROM (SELECT count(*) AS lakefill_count FROM "SALES"."ORDERS_LAKEFILL_STAGE" WHERE "ORDER_DATE" >= '2025-03-09' AND "ORDER_DATE" < '2025-03-10' AND ("TENANT" = '007' OR "TENANT" = concat('o', chr(39), 'brien'))) AS lakefill_copy
WHERE lakefill_count = (SELECT count(*) FROM lakefill_rows) AND NOT EXISTS (SELECT 1 FROM lakefill_checked);
CREATE TEMPORARY TABLE lakefill_ready AS
SELECT CAST(CASE WHEN count(*) < 2 THEN 'lakefill: 2025-03-01, 2025-03-09: a part of the range failed, so the table is unchanged. Parts that succeeded, of 2: ' || CAST(count(*) AS VARCHAR) END AS INTEGER) AS lakefill_guard
FROM (SELECT DISTINCT lakefill_batch FROM lakefill_filled) AS lakefill_marks HAVING count(*) < 2
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01, 2025-03-09: another writer changed the table after it was copied, so run the script again. The rows outside the range went from: ' || min(CAST(lakefill_then AS VARCHAR) || ' to ' || CAST(lakefill_now AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM (SELECT count(*) AS lakefill_then FROM "SALES"."ORDERS_LAKEFILL_STAGE" WHERE CASE WHEN ("ORDER_DATE" >= '2025-03-01' AND "ORDER_DATE" < '2025-03-02' OR "ORDER_DATE" >= '2025-03-09' AND "ORDER_DATE" < '2025-03-10') AND ("TENANT" = '007' OR "TENANT" = concat('o', chr(39), 'brien')) THEN 0 ELSE 1 END = 1) AS lakefill_copy,
  (SELECT count(*) AS lakefill_now FROM "SALES"."ORDERS" WHERE CASE WHEN ("ORDER_DATE" >= '2025-03-01' AND "ORDER_DATE" < '2025-03-02' OR "ORDER_DATE" >= '2025-03-09' AND "ORDER_DATE" < '2025-03-10') AND ("TENANT" = '007' OR "TENANT" = concat('o', chr(39), 'brien')) THEN 0 ELSE 1 END = 1) AS lakefill_original
WHERE lakefill_then <> lakefill_now HAVING count(*) > 0;
EXECUTE IMMEDIATE $$
BEGIN
  IF (NOT EXISTS (SELECT 1 FROM lakefill_ready)) THEN ALTER TABLE "SALES"."ORDERS" SWAP WITH "SALES"."ORDERS_LAKEFILL_STAGE"; END IF;
END;
$$;
DROP TABLE IF EXISTS lakefill_ready;
DROP TABLE IF EXISTS lakefill_filled;
