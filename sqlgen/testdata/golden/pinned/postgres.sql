-- lakefill: for PostgreSQL. Each step is one transaction, which any failure rolls back.
-- Run it with psql -v ON_ERROR_STOP=1 to stop at the first. Without that, ON_ERROR_ROLLBACK would get past the guards.
-- Columns match by position: the query must list them in the table's order.

-- 2025-03-01
BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL TIME ZONE 'UTC';
SET LOCAL DateStyle TO ISO;
SELECT pg_advisory_xact_lock(hashtext('visits'));
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01: the table spells its dates otherwise than the job (see partition_format and grain), as in: ' || min(coalesce(lakefill_clash, lakefill_other)) END AS INTEGER) AS lakefill_guard
FROM (SELECT lakefill_clash, lakefill_other, (SELECT CAST("day" AS VARCHAR) FROM "sales"."visits" WHERE left(pg_typeof((SELECT "day" FROM "sales"."visits" LIMIT 0))::text, 4) NOT IN ('date', 'time')
  AND ((CAST("day" AS VARCHAR)) ~ '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') AND ((CAST("day" AS VARCHAR)) ~ '(19|20)[0-9]{2}|^[1-8][0-9]{4}|^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{1,2}$') LIMIT 1) AS lakefill_own
FROM (SELECT min(CASE WHEN ((CAST("day" AS VARCHAR)) ~ '(^|[^0-9])(2025[^0-9]?03[^0-9]?01|2025[^0-9]0?3[^0-9]0?1([^0-9]|$)|(0?1[^0-9]0?3|0?3[^0-9]0?1)[^0-9]2025|(0103|0301)2025$)') THEN CAST("day" AS VARCHAR) END) AS lakefill_clash,
  min(CAST("day" AS VARCHAR)) AS lakefill_other FROM (SELECT DISTINCT "day" FROM "sales"."visits" WHERE left(pg_typeof((SELECT "day" FROM "sales"."visits" LIMIT 0))::text, 4) NOT IN ('date', 'time') OFFSET 0) AS lakefill_keys WHERE TRUE
  AND NOT ((CAST("day" AS VARCHAR)) ~ '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') AND ((CAST("day" AS VARCHAR)) ~ '(19|20)[0-9]{2}|^[1-8][0-9]{4}|^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{1,2}$')) AS lakefill_others) AS lakefill_survey
WHERE lakefill_clash IS NOT NULL OR (lakefill_other IS NOT NULL AND lakefill_own IS NULL) HAVING count(*) > 0;
CREATE TEMPORARY TABLE lakefill_seen ON COMMIT DROP AS SELECT (SELECT count(*) || ' ' || coalesce(sum(hashtextextended(lakefill_row::text, 0)), 0) FROM "sales"."visits" AS lakefill_row WHERE "day" >= '2025-03-01' AND "day" < '2025-03-02') AS tally,
  (SELECT
  coalesce(sum(pg_stat_get_xact_tuples_deleted(conrelid) + pg_stat_get_xact_tuples_updated(conrelid)), 0)
  FROM (SELECT DISTINCT conrelid FROM pg_constraint WHERE contype = 'f' AND confdeltype IN ('c', 'n', 'd')
    AND '"sales"."visits"'::regclass IN (confrelid, pg_partition_root(confrelid))
    AND '"sales"."visits"'::regclass <> coalesce(pg_partition_root(conrelid), conrelid)) AS lakefill_keys) AS changes;
CREATE TEMPORARY TABLE lakefill_rows ON COMMIT DROP AS SELECT * FROM (
WITH kept AS (
  SELECT code AS country, upper(site) AS brand, id, browser, concat(code, site) AS label
  FROM raw.visits
  WHERE day = '2025-03-01' AND code IN ('US', 'CA') AND lower(site) = 'shop' AND id % 10 = 3
    AND browser LIKE 'fire%' AND tier = ANY ('{1,2}') AND NOT robot = 1 AND seconds > 3
)
SELECT *, 'shop' AS source, 'v2' AS version, current_timestamp AS loaded_at, DATE '2025-03-01' AS day FROM kept
) AS lakefill_query;
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01: the query called a function that writes to the table: ' || min(relname) END AS INTEGER) AS lakefill_guard
FROM pg_locks JOIN pg_class ON pg_class.oid = relation
WHERE pid = pg_backend_pid() AND mode NOT IN ('AccessShareLock', 'RowShareLock') AND relkind IN ('r', 'p', 'f')
  AND relpersistence <> 't' AND relnamespace <> 'pg_catalog'::regnamespace HAVING count(*) > 0;
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01: the query returned rows outside the slice: ' || CAST(count(*) AS VARCHAR) END AS INTEGER) AS lakefill_guard
FROM lakefill_rows WHERE CASE WHEN "day" >= '2025-03-01' AND "day" < '2025-03-02' THEN 0 ELSE 1 END = 1 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) = 0 THEN 'lakefill: 2025-03-01: the query returned no rows for a slice (empty-slice); rows in all: ' || CAST(count(*) AS VARCHAR) END AS INTEGER) AS lakefill_guard
FROM lakefill_rows HAVING count(*) = 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01: the table spells its dates otherwise than the job (see partition_format and grain), as in: ' || min(CAST("day" AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM "sales"."visits" WHERE left(pg_typeof((SELECT "day" FROM "sales"."visits" LIMIT 0))::text, 4) NOT IN ('date', 'time') AND NOT ((CAST("day" AS VARCHAR)) ~ '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])')
  AND ("day" >= '2025-03-01' AND "day" < '2025-03-02') HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01: the query returned a row outside the slice, as the job spells it (see partition_format and grain): ' || min(CAST("day" AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM lakefill_rows WHERE left(pg_typeof((SELECT "day" FROM lakefill_rows LIMIT 0))::text, 4) NOT IN ('date', 'time') AND NOT ((CAST("day" AS VARCHAR)) ~ '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01: the query and the table spell a day differently, with and without a time: ' || min(CAST("day" AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM lakefill_rows WHERE substr(CAST("day" AS VARCHAR), 11, 1) <> (SELECT max(substr(CAST("day" AS VARCHAR), 11, 1)) FROM "sales"."visits" WHERE "day" >= '2025-03-01' AND "day" < '2025-03-02' AND left(pg_typeof((SELECT "day" FROM "sales"."visits" LIMIT 0))::text, 4) NOT IN ('date', 'time')) HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01: a slice would lose more than max_shrink of its rows (shrink), going from: ' || min(CAST(lakefill_old AS VARCHAR) || ' to ' || CAST(lakefill_new AS VARCHAR)) END AS INTEGER) AS lakefill_guard
FROM (SELECT lakefill_slice, sum(lakefill_is_new) AS lakefill_new, sum(1 - lakefill_is_new) AS lakefill_old
  FROM (SELECT 0 AS lakefill_slice, 1 AS lakefill_is_new FROM lakefill_rows
  UNION ALL SELECT 0, 0 FROM "sales"."visits" WHERE "day" >= '2025-03-01' AND "day" < '2025-03-02') AS lakefill_both GROUP BY lakefill_slice) AS lakefill_counts
WHERE lakefill_slice IN (0) AND lakefill_new < lakefill_old * 0.00000000 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01: line 12 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as: ' || min(lakefill_lost) END AS INTEGER) AS lakefill_guard
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST((to_jsonb(lakefill_row) ->> 'code') AS VARCHAR), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row WHERE NOT coalesce(CAST((to_jsonb(lakefill_row) ->> 'code') AS VARCHAR) IN (CAST('US' AS VARCHAR), CAST('CA' AS VARCHAR)), FALSE) AND (to_jsonb(lakefill_row) ->> 'code') IS NOT NULL
  UNION ALL SELECT coalesce(CAST((to_jsonb(lakefill_row) ->> 'code') AS VARCHAR), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM "sales"."visits" WHERE "day" >= '2025-03-01' AND "day" < '2025-03-02'
  AND EXISTS (SELECT FROM pg_attribute
  WHERE attrelid IN (SELECT relid FROM pg_partition_tree('"sales"."visits"') UNION SELECT '"sales"."visits"'::regclass) AND attname = 'code'
  AND (EXISTS (SELECT FROM pg_partitioned_table WHERE partrelid = attrelid AND attnum = ANY (partattrs))
    OR EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid AND indisclustered AND attnum = ANY (indkey))))) AS lakefill_row WHERE NOT coalesce(CAST((to_jsonb(lakefill_row) ->> 'code') AS VARCHAR) IN (CAST('US' AS VARCHAR), CAST('CA' AS VARCHAR)), FALSE) AND (to_jsonb(lakefill_row) ->> 'code') IS NOT NULL) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 0 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01: line 12 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as: ' || min(lakefill_lost) END AS INTEGER) AS lakefill_guard
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST((to_jsonb(lakefill_row) ->> 'site') AS VARCHAR), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row WHERE NOT coalesce(lower(CAST((to_jsonb(lakefill_row) ->> 'site') AS VARCHAR)) IN (CAST('shop' AS VARCHAR)), FALSE) AND (to_jsonb(lakefill_row) ->> 'site') IS NOT NULL
  UNION ALL SELECT coalesce(CAST((to_jsonb(lakefill_row) ->> 'site') AS VARCHAR), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM "sales"."visits" WHERE "day" >= '2025-03-01' AND "day" < '2025-03-02') AS lakefill_row WHERE NOT coalesce(lower(CAST((to_jsonb(lakefill_row) ->> 'site') AS VARCHAR)) IN (CAST('shop' AS VARCHAR)), FALSE) AND (to_jsonb(lakefill_row) ->> 'site') IS NOT NULL) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 1 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01: line 12 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as: ' || min(lakefill_lost) END AS INTEGER) AS lakefill_guard
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST((to_jsonb(lakefill_row) ->> 'id') AS VARCHAR), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row WHERE TRUE AND (to_jsonb(lakefill_row) ->> 'id') IS NOT NULL
  UNION ALL SELECT coalesce(CAST((to_jsonb(lakefill_row) ->> 'id') AS VARCHAR), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM "sales"."visits" WHERE "day" >= '2025-03-01' AND "day" < '2025-03-02') AS lakefill_row WHERE TRUE AND (to_jsonb(lakefill_row) ->> 'id') IS NOT NULL) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 1 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01: line 13 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as: ' || min(lakefill_lost) END AS INTEGER) AS lakefill_guard
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST((to_jsonb(lakefill_row) ->> 'browser') AS VARCHAR), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row WHERE NOT coalesce(CAST((to_jsonb(lakefill_row) ->> 'browser') AS VARCHAR) LIKE 'fire%', FALSE) AND (to_jsonb(lakefill_row) ->> 'browser') IS NOT NULL
  UNION ALL SELECT coalesce(CAST((to_jsonb(lakefill_row) ->> 'browser') AS VARCHAR), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM "sales"."visits" WHERE "day" >= '2025-03-01' AND "day" < '2025-03-02'
  AND EXISTS (SELECT FROM pg_attribute
  WHERE attrelid IN (SELECT relid FROM pg_partition_tree('"sales"."visits"') UNION SELECT '"sales"."visits"'::regclass) AND attname = 'browser'
  AND (EXISTS (SELECT FROM pg_partitioned_table WHERE partrelid = attrelid AND attnum = ANY (partattrs))
    OR EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid AND indisclustered AND attnum = ANY (indkey))))) AS lakefill_row WHERE NOT coalesce(CAST((to_jsonb(lakefill_row) ->> 'browser') AS VARCHAR) LIKE 'fire%', FALSE) AND (to_jsonb(lakefill_row) ->> 'browser') IS NOT NULL) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 0 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01: line 13 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as: ' || min(lakefill_lost) END AS INTEGER) AS lakefill_guard
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST((to_jsonb(lakefill_row) ->> 'tier') AS VARCHAR), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row WHERE TRUE AND (to_jsonb(lakefill_row) ->> 'tier') IS NOT NULL
  UNION ALL SELECT coalesce(CAST((to_jsonb(lakefill_row) ->> 'tier') AS VARCHAR), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM "sales"."visits" WHERE "day" >= '2025-03-01' AND "day" < '2025-03-02') AS lakefill_row WHERE TRUE AND (to_jsonb(lakefill_row) ->> 'tier') IS NOT NULL) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 1 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01: line 12 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as: ' || min(lakefill_lost) END AS INTEGER) AS lakefill_guard
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST((to_jsonb(lakefill_row) ->> 'country') AS VARCHAR), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row WHERE NOT coalesce(CAST((to_jsonb(lakefill_row) ->> 'country') AS VARCHAR) IN (CAST('US' AS VARCHAR), CAST('CA' AS VARCHAR)), FALSE) AND (to_jsonb(lakefill_row) ->> 'country') IS NOT NULL
  UNION ALL SELECT coalesce(CAST((to_jsonb(lakefill_row) ->> 'country') AS VARCHAR), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM "sales"."visits" WHERE "day" >= '2025-03-01' AND "day" < '2025-03-02'
  AND EXISTS (SELECT FROM pg_attribute
  WHERE attrelid IN (SELECT relid FROM pg_partition_tree('"sales"."visits"') UNION SELECT '"sales"."visits"'::regclass) AND attname = 'country'
  AND (EXISTS (SELECT FROM pg_partitioned_table WHERE partrelid = attrelid AND attnum = ANY (partattrs))
    OR EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid AND indisclustered AND attnum = ANY (indkey))))) AS lakefill_row WHERE NOT coalesce(CAST((to_jsonb(lakefill_row) ->> 'country') AS VARCHAR) IN (CAST('US' AS VARCHAR), CAST('CA' AS VARCHAR)), FALSE) AND (to_jsonb(lakefill_row) ->> 'country') IS NOT NULL) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 0 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01: line 12 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as: ' || min(lakefill_lost) END AS INTEGER) AS lakefill_guard
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST((to_jsonb(lakefill_row) ->> 'brand') AS VARCHAR), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row WHERE NOT coalesce(lower(CAST((to_jsonb(lakefill_row) ->> 'brand') AS VARCHAR)) IN (CAST('shop' AS VARCHAR)), FALSE) AND (to_jsonb(lakefill_row) ->> 'brand') IS NOT NULL
  UNION ALL SELECT coalesce(CAST((to_jsonb(lakefill_row) ->> 'brand') AS VARCHAR), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM "sales"."visits" WHERE "day" >= '2025-03-01' AND "day" < '2025-03-02') AS lakefill_row WHERE NOT coalesce(lower(CAST((to_jsonb(lakefill_row) ->> 'brand') AS VARCHAR)) IN (CAST('shop' AS VARCHAR)), FALSE) AND (to_jsonb(lakefill_row) ->> 'brand') IS NOT NULL) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 1 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01: line 15 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as: ' || min(lakefill_lost) END AS INTEGER) AS lakefill_guard
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST((to_jsonb(lakefill_row) ->> 'source') AS VARCHAR), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row WHERE NOT coalesce(CAST((to_jsonb(lakefill_row) ->> 'source') AS VARCHAR) = CAST('shop' AS VARCHAR), FALSE) AND (to_jsonb(lakefill_row) ->> 'source') IS NOT NULL
  UNION ALL SELECT coalesce(CAST((to_jsonb(lakefill_row) ->> 'source') AS VARCHAR), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM "sales"."visits" WHERE "day" >= '2025-03-01' AND "day" < '2025-03-02') AS lakefill_row WHERE NOT coalesce(CAST((to_jsonb(lakefill_row) ->> 'source') AS VARCHAR) = CAST('shop' AS VARCHAR), FALSE) AND (to_jsonb(lakefill_row) ->> 'source') IS NOT NULL) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 1 HAVING count(*) > 0
UNION ALL
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01: line 15 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as: ' || min(lakefill_lost) END AS INTEGER) AS lakefill_guard
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST((to_jsonb(lakefill_row) ->> 'version') AS VARCHAR), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row WHERE NOT coalesce(CAST((to_jsonb(lakefill_row) ->> 'version') AS VARCHAR) = CAST('v2' AS VARCHAR), FALSE) AND (to_jsonb(lakefill_row) ->> 'version') IS NOT NULL
  UNION ALL SELECT coalesce(CAST((to_jsonb(lakefill_row) ->> 'version') AS VARCHAR), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM "sales"."visits" WHERE "day" >= '2025-03-01' AND "day" < '2025-03-02'
  AND EXISTS (SELECT FROM pg_attribute
  WHERE attrelid IN (SELECT relid FROM pg_partition_tree('"sales"."visits"') UNION SELECT '"sales"."visits"'::regclass) AND attname = 'version'
  AND (EXISTS (SELECT FROM pg_partitioned_table WHERE partrelid = attrelid AND attnum = ANY (partattrs))
    OR EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid AND indisclustered AND attnum = ANY (indkey))))) AS lakefill_row WHERE NOT coalesce(CAST((to_jsonb(lakefill_row) ->> 'version') AS VARCHAR) = CAST('v2' AS VARCHAR), FALSE) AND (to_jsonb(lakefill_row) ->> 'version') IS NOT NULL) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 0 HAVING count(*) > 0;
DO $lakefill$
DECLARE
  pair record;
  changed text;
BEGIN
  FOR pair IN
    SELECT given.attname AS given_name, format_type(given.atttypid, given.atttypmod) AS given_type,
      wanted.attname AS wanted_name, format_type(wanted.atttypid, wanted.atttypmod) AS wanted_type
    FROM pg_attribute AS given JOIN (SELECT *, row_number() OVER (ORDER BY attnum) AS place FROM pg_attribute
      WHERE attrelid = '"sales"."visits"'::regclass AND attnum > 0 AND NOT attisdropped) AS wanted ON wanted.place = given.attnum AND wanted.attname::text NOT IN ('loaded_at')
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
      RAISE 'lakefill: 2025-03-01: a cast would be lossy: column % is %, which cannot exactly hold %',
        pair.wanted_name, pair.wanted_type, changed;
    END IF;
  END LOOP;
END
$lakefill$;
LOCK TABLE "sales"."visits" IN SHARE ROW EXCLUSIVE MODE;
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01: another writer changed this slice while the query ran, so run the step again. Rows before: ' || min(split_part(tally, ' ', 1)) END AS INTEGER) AS lakefill_guard
FROM lakefill_seen WHERE tally <> (SELECT count(*) || ' ' || coalesce(sum(hashtextextended(lakefill_row::text, 0)), 0) FROM "sales"."visits" AS lakefill_row WHERE "day" >= '2025-03-01' AND "day" < '2025-03-02') HAVING count(*) > 0;
DELETE FROM "sales"."visits" WHERE "day" >= '2025-03-01' AND "day" < '2025-03-02' AND EXISTS (SELECT FROM lakefill_seen);
SELECT CAST(CASE WHEN count(*) > 0 THEN 'lakefill: 2025-03-01: a foreign key would carry the delete into another table. Rows changed there: ' || min(changed::text) END AS INTEGER) AS lakefill_guard
FROM (SELECT (SELECT
  coalesce(sum(pg_stat_get_xact_tuples_deleted(conrelid) + pg_stat_get_xact_tuples_updated(conrelid)), 0)
  FROM (SELECT DISTINCT conrelid FROM pg_constraint WHERE contype = 'f' AND confdeltype IN ('c', 'n', 'd')
    AND '"sales"."visits"'::regclass IN (confrelid, pg_partition_root(confrelid))
    AND '"sales"."visits"'::regclass <> coalesce(pg_partition_root(conrelid), conrelid)) AS lakefill_keys) - changes AS changed FROM lakefill_seen) AS referrers WHERE changed > 0 HAVING count(*) > 0;
INSERT INTO "sales"."visits" SELECT * FROM lakefill_rows;
SET CONSTRAINTS ALL IMMEDIATE;
SELECT CAST(CASE WHEN count(*) <> (SELECT count(*) FROM lakefill_rows) THEN 'lakefill: 2025-03-01: after the write the slice does not hold the rows that were checked; it holds: ' || CAST(count(*) AS VARCHAR) END AS INTEGER) AS lakefill_guard
FROM "sales"."visits" WHERE "day" >= '2025-03-01' AND "day" < '2025-03-02' HAVING count(*) <> (SELECT count(*) FROM lakefill_rows);
COMMIT;
