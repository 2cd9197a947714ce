-- lakefill: for BigQuery. Each step replaces its slice with one MERGE, whose literal bounds prune partitions.
-- Submit it as one script, which stops at its first error, and never two for one slice at once.

-- 2025-03-01..2025-03-03
SET @@time_zone = 'UTC';
CREATE OR REPLACE TEMPORARY TABLE lakefill_unsurveyed AS SELECT 1 AS lakefill_guard;
CREATE OR REPLACE TEMPORARY TABLE lakefill_unsurveyed AS
SELECT CASE WHEN count(*) > 0 THEN ERROR('lakefill: 2025-03-01..2025-03-03: the table spells its dates otherwise than the job (see partition_format and grain), as in: ' || min(coalesce(lakefill_clash, lakefill_other))) END AS lakefill_guard
FROM (SELECT lakefill_clash, lakefill_other, (SELECT CAST(`order_date` AS STRING) FROM `main`.`sales`.`orders` WHERE `order_date` IS NOT NULL
  AND REGEXP_CONTAINS(CAST(`order_date` AS STRING), '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') AND REGEXP_CONTAINS(CAST(`order_date` AS STRING), '(19|20)[0-9]{2}|^[1-8][0-9]{4}|^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{1,2}$') LIMIT 1) AS lakefill_own
FROM (SELECT min(CASE WHEN REGEXP_CONTAINS(CAST(`order_date` AS STRING), '(^|[^0-9])(2025[^0-9]?03[^0-9]?0[1-4]|2025[^0-9]0?3[^0-9]0?[1-4]([^0-9]|$)|(0?[1-4][^0-9]0?3|0?3[^0-9]0?[1-4])[^0-9]2025|(0[1-4]03|030[1-4])2025$)') THEN CAST(`order_date` AS STRING) END) AS lakefill_clash,
  min(CAST(`order_date` AS STRING)) AS lakefill_other FROM `main`.`sales`.`orders` WHERE `order_date` IS NOT NULL
  AND NOT REGEXP_CONTAINS(CAST(`order_date` AS STRING), '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') AND REGEXP_CONTAINS(CAST(`order_date` AS STRING), '(19|20)[0-9]{2}|^[1-8][0-9]{4}|^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{1,2}$')) AS lakefill_others) AS lakefill_survey
WHERE lakefill_clash IS NOT NULL OR (lakefill_other IS NOT NULL AND lakefill_own IS NULL) HAVING count(*) > 0;
CREATE OR REPLACE TEMPORARY TABLE lakefill_rows AS SELECT * FROM (
SELECT id, country, shop, amount, current_timestamp AS loaded_at, order_date
FROM raw.orders
WHERE order_date >= DATE '2025-03-01' AND order_date < DATE '2025-03-04'
  AND country = 'US'
  AND shop IN (12, 7)
  AND channel = 'web'
) AS lakefill_query;
CREATE OR REPLACE TEMPORARY TABLE lakefill_checked AS
SELECT CASE WHEN count(*) > 0 THEN ERROR('lakefill: 2025-03-01..2025-03-03: the query returned rows outside the slice: ' || CAST(count(*) AS STRING)) END AS lakefill_guard
FROM lakefill_rows WHERE CASE WHEN `order_date` >= '2025-03-01' AND `order_date` < '2025-03-04' THEN 0 ELSE 1 END = 1 HAVING count(*) > 0
UNION ALL
SELECT CASE WHEN count(DISTINCT lakefill_slice) < 2 THEN ERROR('lakefill: 2025-03-01..2025-03-03: the query returned no rows for a slice (empty-slice); rows in all: ' || CAST(count(*) AS STRING)) END AS lakefill_guard
FROM (SELECT CASE WHEN `order_date` >= '2025-03-01' AND `order_date` < '2025-03-04' THEN CASE WHEN `order_date` >= '2025-03-01' AND `order_date` < '2025-03-02' THEN 0 ELSE CASE WHEN `order_date` >= '2025-03-02' AND `order_date` < '2025-03-03' THEN 1 ELSE 2 END END END AS lakefill_slice FROM lakefill_rows) AS lakefill_slices WHERE lakefill_slice IN (1, 2) HAVING count(DISTINCT lakefill_slice) < 2
UNION ALL
SELECT CASE WHEN count(*) > 0 THEN ERROR('lakefill: 2025-03-01..2025-03-03: an earlier guard failed: ' || min('the one on how the table spells its dates')) END AS lakefill_guard
FROM lakefill_unsurveyed HAVING count(*) > 0
UNION ALL
SELECT CASE WHEN count(*) > 0 THEN ERROR('lakefill: 2025-03-01..2025-03-03: the table spells its dates otherwise than the job (see partition_format and grain), as in: ' || min(CAST(`order_date` AS STRING))) END AS lakefill_guard
FROM `main`.`sales`.`orders` WHERE `order_date` IS NOT NULL AND NOT REGEXP_CONTAINS(CAST(`order_date` AS STRING), '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])')
  AND (`order_date` >= '2025-03-01' AND `order_date` < '2025-03-04') HAVING count(*) > 0
UNION ALL
SELECT CASE WHEN count(*) > 0 THEN ERROR('lakefill: 2025-03-01..2025-03-03: the query returned a row outside the slice, as the job spells it (see partition_format and grain): ' || min(CAST(`order_date` AS STRING))) END AS lakefill_guard
FROM lakefill_rows WHERE `order_date` IS NOT NULL AND NOT REGEXP_CONTAINS(CAST(`order_date` AS STRING), '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') HAVING count(*) > 0
UNION ALL
SELECT CASE WHEN count(*) > 0 THEN ERROR('lakefill: 2025-03-01..2025-03-03: the query returned too few rows for a slice, and min_rows is: ' || min(CAST(100 AS STRING))) END AS lakefill_guard
FROM (SELECT count(lakefill_slice) AS lakefill_count FROM (SELECT lakefill_slice FROM (SELECT CASE WHEN `order_date` >= '2025-03-01' AND `order_date` < '2025-03-04' THEN CASE WHEN `order_date` >= '2025-03-01' AND `order_date` < '2025-03-02' THEN 0 ELSE CASE WHEN `order_date` >= '2025-03-02' AND `order_date` < '2025-03-03' THEN 1 ELSE 2 END END END AS lakefill_slice FROM lakefill_rows) AS lakefill_slices
  GROUP BY lakefill_slice HAVING count(*) >= 100) AS lakefill_full) AS lakefill_counted WHERE lakefill_count < 3 HAVING count(*) > 0
UNION ALL
SELECT CASE WHEN count(*) > 0 THEN ERROR('lakefill: 2025-03-01..2025-03-03: a slice would lose more than max_shrink of its rows (shrink), going from: ' || min(CAST(lakefill_old AS STRING) || ' to ' || CAST(lakefill_new AS STRING))) END AS lakefill_guard
FROM (SELECT lakefill_slice, sum(lakefill_is_new) AS lakefill_new, sum(1 - lakefill_is_new) AS lakefill_old
  FROM (SELECT CASE WHEN `order_date` >= '2025-03-01' AND `order_date` < '2025-03-04' THEN CASE WHEN `order_date` >= '2025-03-01' AND `order_date` < '2025-03-02' THEN 0 ELSE CASE WHEN `order_date` >= '2025-03-02' AND `order_date` < '2025-03-03' THEN 1 ELSE 2 END END END AS lakefill_slice, 1 AS lakefill_is_new FROM lakefill_rows
  UNION ALL SELECT CASE WHEN `order_date` >= '2025-03-01' AND `order_date` < '2025-03-04' THEN CASE WHEN `order_date` >= '2025-03-01' AND `order_date` < '2025-03-02' THEN 0 ELSE CASE WHEN `order_date` >= '2025-03-02' AND `order_date` < '2025-03-03' THEN 1 ELSE 2 END END END, 0 FROM `main`.`sales`.`orders` WHERE `order_date` >= '2025-03-01' AND `order_date` < '2025-03-04') AS lakefill_both GROUP BY lakefill_slice) AS lakefill_counts
WHERE lakefill_slice IN (2) AND lakefill_new < lakefill_old * 0.80000000 HAVING count(*) > 0
UNION ALL
SELECT CASE WHEN count(*) > 0 THEN ERROR('lakefill: 2025-03-01..2025-03-03: line 24 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as: ' || min(lakefill_lost)) END AS lakefill_guard
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST(`Country` AS STRING), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row WHERE NOT coalesce(CAST(`Country` AS STRING) IN (CAST('US' AS STRING)), FALSE)
  UNION ALL SELECT coalesce(CAST(`Country` AS STRING), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM `main`.`sales`.`orders` WHERE ((`order_date` >= '2025-03-01' AND `order_date` < '2025-03-02') OR (`order_date` >= '2025-03-03' AND `order_date` < '2025-03-04'))) AS lakefill_row WHERE NOT coalesce(CAST(`Country` AS STRING) IN (CAST('US' AS STRING)), FALSE)) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 1 HAVING count(*) > 0
UNION ALL
SELECT CASE WHEN count(*) > 0 THEN ERROR('lakefill: 2025-03-01..2025-03-03: line 25 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as: ' || min(lakefill_lost)) END AS lakefill_guard
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST(`shop` AS STRING), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row WHERE NOT coalesce(CAST(`shop` AS STRING) IN (CAST(12 AS STRING), CAST(7 AS STRING)), FALSE)
  UNION ALL SELECT coalesce(CAST(`shop` AS STRING), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM `main`.`sales`.`orders` WHERE ((`order_date` >= '2025-03-01' AND `order_date` < '2025-03-02') OR (`order_date` >= '2025-03-03' AND `order_date` < '2025-03-04'))) AS lakefill_row WHERE NOT coalesce(CAST(`shop` AS STRING) IN (CAST(12 AS STRING), CAST(7 AS STRING)), FALSE)) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 2 HAVING count(*) > 0;
MERGE INTO `main`.`sales`.`orders`
USING (SELECT * FROM lakefill_rows WHERE NOT EXISTS (SELECT 1 FROM lakefill_checked)) AS lakefill_new ON FALSE
WHEN NOT MATCHED BY SOURCE AND `order_date` >= '2025-03-01' AND `order_date` < '2025-03-04' THEN DELETE
WHEN NOT MATCHED THEN INSERT (`id`, `Country`, `shop`, `amount`, `loaded_at`, `order_date`) VALUES (`id`, `Country`, `shop`, `amount`, `loaded_at`, `order_date`);
SELECT CASE WHEN count(*) <> (SELECT count(*) FROM lakefill_rows) THEN ERROR('lakefill: 2025-03-01..2025-03-03: after the write the slice does not hold the rows that were checked; it holds: ' || CAST(count(*) AS STRING)) END AS lakefill_guard
FROM `main`.`sales`.`orders` WHERE `order_date` >= '2025-03-01' AND `order_date` < '2025-03-04' HAVING count(*) <> (SELECT count(*) FROM lakefill_rows);
DROP TABLE lakefill_checked;
DROP TABLE lakefill_rows;

-- 2025-03-04
SET @@time_zone = 'UTC';
CREATE TEMPORARY TABLE IF NOT EXISTS lakefill_unsurveyed (lakefill_guard INT64);
CREATE OR REPLACE TEMPORARY TABLE lakefill_rows AS SELECT * FROM (
SELECT id, country, shop, amount, current_timestamp AS loaded_at, order_date
FROM raw.orders
WHERE order_date >= DATE '2025-03-04' AND order_date < DATE '2025-03-05'
  AND country = 'US'
  AND shop IN (12, 7)
  AND channel = 'web'
) AS lakefill_query;
CREATE OR REPLACE TEMPORARY TABLE lakefill_checked AS
SELECT CASE WHEN count(*) > 0 THEN ERROR('lakefill: 2025-03-04: the query returned rows outside the slice: ' || CAST(count(*) AS STRING)) END AS lakefill_guard
FROM lakefill_rows WHERE CASE WHEN `order_date` >= '2025-03-04' AND `order_date` < '2025-03-05' THEN 0 ELSE 1 END = 1 HAVING count(*) > 0
UNION ALL
SELECT CASE WHEN count(*) > 0 THEN ERROR('lakefill: 2025-03-04: an earlier guard failed: ' || min('the one on how the table spells its dates')) END AS lakefill_guard
FROM lakefill_unsurveyed HAVING count(*) > 0
UNION ALL
SELECT CASE WHEN count(*) > 0 THEN ERROR('lakefill: 2025-03-04: the table spells its dates otherwise than the job (see partition_format and grain), as in: ' || min(CAST(`order_date` AS STRING))) END AS lakefill_guard
FROM `main`.`sales`.`orders` WHERE `order_date` IS NOT NULL AND NOT REGEXP_CONTAINS(CAST(`order_date` AS STRING), '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])')
  AND (`order_date` >= '2025-03-04' AND `order_date` < '2025-03-05') HAVING count(*) > 0
UNION ALL
SELECT CASE WHEN count(*) > 0 THEN ERROR('lakefill: 2025-03-04: the query returned a row outside the slice, as the job spells it (see partition_format and grain): ' || min(CAST(`order_date` AS STRING))) END AS lakefill_guard
FROM lakefill_rows WHERE `order_date` IS NOT NULL AND NOT REGEXP_CONTAINS(CAST(`order_date` AS STRING), '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') HAVING count(*) > 0
UNION ALL
SELECT CASE WHEN count(*) > 0 THEN ERROR('lakefill: 2025-03-04: the query returned too few rows for a slice, and min_rows is: ' || min(CAST(100 AS STRING))) END AS lakefill_guard
FROM (SELECT count(lakefill_slice) AS lakefill_count FROM (SELECT lakefill_slice FROM (SELECT 0 AS lakefill_slice FROM lakefill_rows) AS lakefill_slices
  GROUP BY lakefill_slice HAVING count(*) >= 100) AS lakefill_full) AS lakefill_counted WHERE lakefill_count < 1 HAVING count(*) > 0
UNION ALL
SELECT CASE WHEN count(*) > 0 THEN ERROR('lakefill: 2025-03-04: line 24 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as: ' || min(lakefill_lost)) END AS lakefill_guard
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST(`Country` AS STRING), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row WHERE NOT coalesce(CAST(`Country` AS STRING) IN (CAST('US' AS STRING)), FALSE)
  UNION ALL SELECT coalesce(CAST(`Country` AS STRING), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM `main`.`sales`.`orders` WHERE `order_date` >= '2025-03-04' AND `order_date` < '2025-03-05') AS lakefill_row WHERE NOT coalesce(CAST(`Country` AS STRING) IN (CAST('US' AS STRING)), FALSE)) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 1 HAVING count(*) > 0
UNION ALL
SELECT CASE WHEN count(*) > 0 THEN ERROR('lakefill: 2025-03-04: line 25 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as: ' || min(lakefill_lost)) END AS lakefill_guard
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST(`shop` AS STRING), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row WHERE NOT coalesce(CAST(`shop` AS STRING) IN (CAST(12 AS STRING), CAST(7 AS STRING)), FALSE)
  UNION ALL SELECT coalesce(CAST(`shop` AS STRING), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM `main`.`sales`.`orders` WHERE `order_date` >= '2025-03-04' AND `order_date` < '2025-03-05') AS lakefill_row WHERE NOT coalesce(CAST(`shop` AS STRING) IN (CAST(12 AS STRING), CAST(7 AS STRING)), FALSE)) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 2 HAVING count(*) > 0;
MERGE INTO `main`.`sales`.`orders`
USING (SELECT * FROM lakefill_rows WHERE NOT EXISTS (SELECT 1 FROM lakefill_checked)) AS lakefill_new ON FALSE
WHEN NOT MATCHED BY SOURCE AND `order_date` >= '2025-03-04' AND `order_date` < '2025-03-05' THEN DELETE
WHEN NOT MATCHED THEN INSERT (`id`, `Country`, `shop`, `amount`, `loaded_at`, `order_date`) VALUES (`id`, `Country`, `shop`, `amount`, `loaded_at`, `order_date`);
SELECT CASE WHEN count(*) <> (SELECT count(*) FROM lakefill_rows) THEN ERROR('lakefill: 2025-03-04: after the write the slice does not hold the rows that were checked; it holds: ' || CAST(count(*) AS STRING)) END AS lakefill_guard
FROM `main`.`sales`.`orders` WHERE `order_date` >= '2025-03-04' AND `order_date` < '2025-03-05' HAVING count(*) <> (SELECT count(*) FROM lakefill_rows);
DROP TABLE lakefill_checked;
DROP TABLE lakefill_rows;
