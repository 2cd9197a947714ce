-- lakefill: for BigQuery. Each step replaces its slice with one MERGE, whose literal bounds prune partitions.
-- Submit it as one script, which stops at its first error, and never two for one slice at once.

-- 7
SET @@time_zone = 'UTC';
CREATE OR REPLACE TEMPORARY TABLE lakefill_rows AS SELECT * FROM (
SELECT id, name, tenant FROM raw.customers WHERE tenant = '7'
) AS lakefill_query;
CREATE OR REPLACE TEMPORARY TABLE lakefill_checked AS
SELECT CASE WHEN count(*) > 0 THEN ERROR('lakefill: 7: the query returned rows outside the slice: ' || CAST(count(*) AS STRING)) END AS lakefill_guard
FROM lakefill_rows WHERE CASE WHEN CAST(`tenant` AS STRING) = '7' THEN 0 ELSE 1 END = 1 HAVING count(*) > 0
UNION ALL
SELECT CASE WHEN count(*) = 0 THEN ERROR('lakefill: 7: the query returned no rows for a slice (empty-slice); rows in all: ' || CAST(count(*) AS STRING)
  || (SELECT coalesce(CASE WHEN min(CASE WHEN lakefill_text = '7' THEN lakefill_text END) IS NULL THEN '; the nearest value to 7 is '
    || coalesce(min(CASE WHEN lower(trim(lakefill_text)) = '7' THEN lakefill_text END),
    min(CASE WHEN REGEXP_CONTAINS(lower(lakefill_text), '^(7.|.7|.?)$') THEN lakefill_text END)) END, '')
  FROM (SELECT DISTINCT CAST(`tenant` AS STRING) AS lakefill_text FROM `sales`.`customers` WHERE `tenant` IS NOT NULL) AS lakefill_texts)) END AS lakefill_guard
FROM lakefill_rows HAVING count(*) = 0;
MERGE INTO `sales`.`customers`
USING (SELECT * FROM lakefill_rows WHERE NOT EXISTS (SELECT 1 FROM lakefill_checked)) AS lakefill_new ON FALSE
WHEN NOT MATCHED BY SOURCE AND CAST(`tenant` AS STRING) = '7' THEN DELETE
WHEN NOT MATCHED THEN INSERT (`id`, `name`, `tenant`) VALUES (`id`, `name`, `tenant`);
SELECT CASE WHEN count(*) <> (SELECT count(*) FROM lakefill_rows) THEN ERROR('lakefill: 7: after the write the slice does not hold the rows that were checked; it holds: ' || CAST(count(*) AS STRING)) END AS lakefill_guard
FROM `sales`.`customers` WHERE CAST(`tenant` AS STRING) = '7' HAVING count(*) <> (SELECT count(*) FROM lakefill_rows);
DROP TABLE lakefill_checked;
DROP TABLE lakefill_rows;

-- "it\u0027s \u0024\u007bx\u007d"
SET @@time_zone = 'UTC';
CREATE OR REPLACE TEMPORARY TABLE lakefill_rows AS SELECT * FROM (
SELECT id, name, tenant FROM raw.customers WHERE tenant = concat('it', chr(39), 's ${x}')
) AS lakefill_query;
CREATE OR REPLACE TEMPORARY TABLE lakefill_checked AS
SELECT CASE WHEN count(*) > 0 THEN ERROR('lakefill: ' || concat('"it', chr(39), 's ${x}"') || ': the query returned rows outside the slice: ' || CAST(count(*) AS STRING)) END AS lakefill_guard
FROM lakefill_rows WHERE CASE WHEN `tenant` = concat('it', chr(39), 's ${x}') THEN 0 ELSE 1 END = 1 HAVING count(*) > 0
UNION ALL
SELECT CASE WHEN count(*) = 0 THEN ERROR('lakefill: ' || concat('"it', chr(39), 's ${x}"') || ': the query returned no rows for a slice (empty-slice); rows in all: ' || CAST(count(*) AS STRING)) END AS lakefill_guard
FROM lakefill_rows HAVING count(*) = 0;
MERGE INTO `sales`.`customers`
USING (SELECT * FROM lakefill_rows WHERE NOT EXISTS (SELECT 1 FROM lakefill_checked)) AS lakefill_new ON FALSE
WHEN NOT MATCHED BY SOURCE AND `tenant` = concat('it', chr(39), 's ${x}') THEN DELETE
WHEN NOT MATCHED THEN INSERT (`id`, `name`, `tenant`) VALUES (`id`, `name`, `tenant`);
SELECT CASE WHEN count(*) <> (SELECT count(*) FROM lakefill_rows) THEN ERROR('lakefill: ' || concat('"it', chr(39), 's ${x}"') || ': after the write the slice does not hold the rows that were checked; it holds: ' || CAST(count(*) AS STRING)) END AS lakefill_guard
FROM `sales`.`customers` WHERE `tenant` = concat('it', chr(39), 's ${x}') HAVING count(*) <> (SELECT count(*) FROM lakefill_rows);
DROP TABLE lakefill_checked;
DROP TABLE lakefill_rows;
