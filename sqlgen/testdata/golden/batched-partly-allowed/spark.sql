-- lakefill: for Parquet, ORC and Hive tables on Spark 4.0 or later.
-- The table must be partitioned by the slice. Only partitions that receive rows are replaced.

-- 2025-03-01..2025-03-03
SET TIME ZONE 'UTC';
SELECT CAST(raise_error('lakefill: the table spells its dates otherwise than the job (see partition_format and grain), as in ' || coalesce(lakefill_clash, lakefill_other)) AS STRING) AS lakefill_guard
FROM (SELECT lakefill_clash, lakefill_other, (SELECT CAST(`order_date` AS STRING) FROM `main`.`sales`.`orders` WITH (partitionOverwriteMode='dynamic') WHERE left(typeof(`order_date`), 4) NOT IN ('date', 'time')
  AND ((CAST(`order_date` AS STRING)) RLIKE '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') AND ((CAST(`order_date` AS STRING)) RLIKE '(19|20)[0-9]{2}|^[1-8][0-9]{4}|^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{1,2}$') LIMIT 1) AS lakefill_own
FROM (SELECT min(CASE WHEN ((CAST(`order_date` AS STRING)) RLIKE '(^|[^0-9])(2025[^0-9]?03[^0-9]?0[1-4]|2025[^0-9]0?3[^0-9]0?[1-4]([^0-9]|$)|(0?[1-4][^0-9]0?3|0?3[^0-9]0?[1-4])[^0-9]2025|(0[1-4]03|030[1-4])2025$)') THEN CAST(`order_date` AS STRING) END) AS lakefill_clash,
  min(CAST(`order_date` AS STRING)) AS lakefill_other FROM `main`.`sales`.`orders` WITH (partitionOverwriteMode='dynamic') WHERE left(typeof(`order_date`), 4) NOT IN ('date', 'time')
  AND NOT ((CAST(`order_date` AS STRING)) RLIKE '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') AND ((CAST(`order_date` AS STRING)) RLIKE '(19|20)[0-9]{2}|^[1-8][0-9]{4}|^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{1,2}$')) AS lakefill_others) AS lakefill_survey
WHERE lakefill_clash IS NOT NULL OR (lakefill_other IS NOT NULL AND lakefill_own IS NULL);
SET hive.exec.dynamic.partition.mode=nonstrict;
SET spark.sql.defaultColumn.useNullsForMissingDefaultValues=false;
SET spark.sql.sources.partitionOverwriteMode=dynamic;
INSERT OVERWRITE TABLE `main`.`sales`.`orders` WITH (partitionOverwriteMode='dynamic')
PARTITION (`order_date`) (`id`, `Country`, `shop`, `amount`, `loaded_at`, `order_date`)
WITH lakefill_rows AS (
SELECT id, country, shop, amount, current_timestamp AS loaded_at, order_date
FROM raw.orders
WHERE order_date >= DATE '2025-03-01' AND order_date < DATE '2025-03-04'
  AND country = 'US'
  AND (CASE WHEN typeof(shop) LIKE 'string%' THEN CAST(shop AS STRING) IN ('12', '7') ELSE shop IN (12, 7) END)
  AND channel = 'web'
)
SELECT `id`, `Country`, `shop`, `amount`, `loaded_at`, CASE
  WHEN left(typeof(`order_date`), 4) NOT IN ('date', 'time') AND NOT ((CAST(`order_date` AS STRING)) RLIKE '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])')
    THEN raise_error('lakefill: 2025-03-01..2025-03-03: the query returned a row outside the slice, as the job spells it (see partition_format and grain): ' || CAST(`order_date` AS STRING))
  WHEN substr(CAST(`order_date` AS STRING), 11, 1) <> (SELECT max(substr(CAST(`order_date` AS STRING), 11, 1)) FROM `main`.`sales`.`orders` WITH (partitionOverwriteMode='dynamic') WHERE `order_date` >= '2025-03-01' AND `order_date` < '2025-03-04' AND left(typeof(`order_date`), 4) NOT IN ('date', 'time'))
    THEN raise_error('lakefill: 2025-03-01..2025-03-03: the query and the table spell a day differently, with and without a time: ' || CAST(`order_date` AS STRING))
  WHEN `order_date` >= '2025-03-01' AND `order_date` < '2025-03-04' THEN `order_date`
  ELSE raise_error('lakefill: 2025-03-01..2025-03-03: the query returned a row outside the slice') END AS `order_date`
FROM lakefill_rows
UNION ALL
SELECT raise_error('lakefill: 2025-03-01..2025-03-03: the query returned no rows for at least one slice (empty-slice)'), NULL, NULL, NULL, NULL, NULL
WHERE (SELECT count(DISTINCT slice) FROM (SELECT CASE WHEN `order_date` >= '2025-03-01' AND `order_date` < '2025-03-04' THEN CASE WHEN `order_date` >= '2025-03-01' AND `order_date` < '2025-03-02' THEN 0 ELSE CASE WHEN `order_date` >= '2025-03-02' AND `order_date` < '2025-03-03' THEN 1 ELSE 2 END END END AS slice FROM lakefill_rows) WHERE slice IN (1, 2)) < 2
UNION ALL
SELECT raise_error('lakefill: 2025-03-01..2025-03-03: the query returned too few rows for a slice, and min_rows is ' || CAST(100 AS STRING)), NULL, NULL, NULL, NULL, NULL
FROM (SELECT count(lakefill_slice) AS lakefill_count FROM (SELECT lakefill_slice FROM (SELECT CASE WHEN `order_date` >= '2025-03-01' AND `order_date` < '2025-03-04' THEN CASE WHEN `order_date` >= '2025-03-01' AND `order_date` < '2025-03-02' THEN 0 ELSE CASE WHEN `order_date` >= '2025-03-02' AND `order_date` < '2025-03-03' THEN 1 ELSE 2 END END END AS lakefill_slice FROM lakefill_rows) AS lakefill_slices
  GROUP BY lakefill_slice HAVING count(*) >= 100) AS lakefill_full) AS lakefill_counted WHERE lakefill_count < 3
UNION ALL
SELECT raise_error('lakefill: 2025-03-01..2025-03-03: a slice would lose more than max_shrink of its rows (shrink), going from ' || CAST(lakefill_old AS STRING) || ' to ' || CAST(lakefill_new AS STRING)), NULL, NULL, NULL, NULL, NULL
FROM (SELECT lakefill_slice, sum(lakefill_is_new) AS lakefill_new, sum(1 - lakefill_is_new) AS lakefill_old
  FROM (SELECT CASE WHEN `order_date` >= '2025-03-01' AND `order_date` < '2025-03-04' THEN CASE WHEN `order_date` >= '2025-03-01' AND `order_date` < '2025-03-02' THEN 0 ELSE CASE WHEN `order_date` >= '2025-03-02' AND `order_date` < '2025-03-03' THEN 1 ELSE 2 END END END AS lakefill_slice, 1 AS lakefill_is_new FROM lakefill_rows
  UNION ALL SELECT CASE WHEN `order_date` >= '2025-03-01' AND `order_date` < '2025-03-04' THEN CASE WHEN `order_date` >= '2025-03-01' AND `order_date` < '2025-03-02' THEN 0 ELSE CASE WHEN `order_date` >= '2025-03-02' AND `order_date` < '2025-03-03' THEN 1 ELSE 2 END END END, 0 FROM `main`.`sales`.`orders` WITH (partitionOverwriteMode='dynamic') WHERE `order_date` >= '2025-03-01' AND `order_date` < '2025-03-04') AS lakefill_both GROUP BY lakefill_slice) AS lakefill_counts
WHERE lakefill_slice IN (2) AND lakefill_new < lakefill_old * 0.80000000
UNION ALL
SELECT raise_error('lakefill: 2025-03-01..2025-03-03: line 24 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as ' || lakefill_lost), NULL, NULL, NULL, NULL, NULL
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST(`Country` AS STRING), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row WHERE NOT coalesce(CAST(`Country` AS STRING) IN (CAST('US' AS STRING)), FALSE)
  UNION ALL SELECT coalesce(CAST(`Country` AS STRING), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM `main`.`sales`.`orders` WITH (partitionOverwriteMode='dynamic') WHERE ((`order_date` >= '2025-03-01' AND `order_date` < '2025-03-02') OR (`order_date` >= '2025-03-03' AND `order_date` < '2025-03-04'))
  AND instr(lower(input_file_name()), '/country=') = 0) AS lakefill_row WHERE NOT coalesce(CAST(`Country` AS STRING) IN (CAST('US' AS STRING)), FALSE)) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 1
UNION ALL
SELECT raise_error('lakefill: 2025-03-01..2025-03-03: line 25 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as ' || lakefill_lost), NULL, NULL, NULL, NULL, NULL
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST(`shop` AS STRING), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row WHERE NOT coalesce(CAST(`shop` AS STRING) IN (CAST(12 AS STRING), CAST(7 AS STRING)), FALSE)
  UNION ALL SELECT coalesce(CAST(`shop` AS STRING), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM `main`.`sales`.`orders` WITH (partitionOverwriteMode='dynamic') WHERE ((`order_date` >= '2025-03-01' AND `order_date` < '2025-03-02') OR (`order_date` >= '2025-03-03' AND `order_date` < '2025-03-04'))
  AND instr(lower(input_file_name()), '/shop=') = 0) AS lakefill_row WHERE NOT coalesce(CAST(`shop` AS STRING) IN (CAST(12 AS STRING), CAST(7 AS STRING)), FALSE)) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 2
UNION ALL
SELECT raise_error('lakefill: 2025-03-01..2025-03-03: the table spells its dates otherwise than the job (see partition_format and grain), as in ' || CAST(`order_date` AS STRING)), NULL, NULL, NULL, NULL, NULL
FROM `main`.`sales`.`orders` WITH (partitionOverwriteMode='dynamic') WHERE left(typeof(`order_date`), 4) NOT IN ('date', 'time') AND NOT ((CAST(`order_date` AS STRING)) RLIKE '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])')
  AND (`order_date` >= '2025-03-01' AND `order_date` < '2025-03-04'
  OR ((CAST(`order_date` AS STRING)) RLIKE '(^|[^0-9])(2025[^0-9]?03[^0-9]?0[1-4]|2025[^0-9]0?3[^0-9]0?[1-4]([^0-9]|$)|(0?[1-4][^0-9]0?3|0?3[^0-9]0?[1-4])[^0-9]2025|(0[1-4]03|030[1-4])2025$)'))
UNION ALL
SELECT raise_error('lakefill: 2025-03-01..2025-03-03: a cast would be lossy: column ' || name || ' is ' || wanted || ', which cannot exactly hold ' || value), NULL, NULL, NULL, NULL, NULL
FROM (SELECT stack(5,
    'id', CAST(new.`id` AS STRING), typeof(new.`id`), typeof(old.`id`),
    'Country', CAST(new.`Country` AS STRING), typeof(new.`Country`), typeof(old.`Country`),
    'shop', CAST(new.`shop` AS STRING), typeof(new.`shop`), typeof(old.`shop`),
    'amount', CAST(new.`amount` AS STRING), typeof(new.`amount`), typeof(old.`amount`),
    'order_date', CAST(new.`order_date` AS STRING), typeof(new.`order_date`), typeof(old.`order_date`)) AS (name, value, given, wanted)
  FROM lakefill_rows AS new LEFT JOIN (SELECT * FROM `main`.`sales`.`orders` WITH (partitionOverwriteMode='dynamic') WHERE FALSE) AS old ON TRUE
  WHERE typeof(new.`id`) <> typeof(old.`id`) AND typeof(new.`id`) || typeof(old.`id`) NOT RLIKE 'int.*int$'
    OR typeof(new.`Country`) <> typeof(old.`Country`) AND typeof(new.`Country`) || typeof(old.`Country`) NOT RLIKE 'int.*int$'
    OR typeof(new.`shop`) <> typeof(old.`shop`) AND typeof(new.`shop`) || typeof(old.`shop`) NOT RLIKE 'int.*int$'
    OR typeof(new.`amount`) <> typeof(old.`amount`) AND typeof(new.`amount`) || typeof(old.`amount`) NOT RLIKE 'int.*int$'
    OR typeof(new.`order_date`) <> typeof(old.`order_date`) AND typeof(new.`order_date`) || typeof(old.`order_date`) NOT RLIKE 'int.*int$')
WHERE CASE WHEN given = wanted THEN FALSE
  WHEN wanted = 'date' THEN given RLIKE '^timestamp' AND value NOT RLIKE ' 00:00:00$'
  WHEN given NOT RLIKE '^(decimal|double|float|bigint|int$)' OR try_cast(value AS DOUBLE) = 0 THEN FALSE
  WHEN wanted = 'float' THEN try_cast(CAST(try_cast(value AS FLOAT) AS STRING) AS DOUBLE) <> try_cast(value AS DOUBLE)
  WHEN wanted = 'double' THEN try_cast(CAST(try_cast(value AS DOUBLE) AS STRING) AS DECIMAL(38, 18)) <> try_cast(value AS DECIMAL(38, 18))
  WHEN wanted RLIKE '^decimal|int$' THEN length(regexp_extract(value, '[.]([0-9]*[1-9])'))
    > coalesce(try_cast(regexp_extract(value, 'E(.*)') AS INT), 0) + coalesce(try_cast(regexp_extract(wanted, ',([0-9]+)') AS INT), 0) END
UNION ALL
SELECT raise_error('lakefill: 2025-03-01..2025-03-03: a partition of the slice gets no rows and would keep its old ones, which only lakefill run can clear: ' || CAST(`order_date` AS STRING)), NULL, NULL, NULL, NULL, NULL
FROM (SELECT DISTINCT `order_date` FROM `main`.`sales`.`orders` WITH (partitionOverwriteMode='dynamic') WHERE `order_date` >= '2025-03-01' AND `order_date` < '2025-03-04') AS old
  LEFT ANTI JOIN (SELECT DISTINCT `order_date` FROM lakefill_rows) AS new
  ON CASE typeof(old.`order_date`) WHEN 'string' THEN CAST(old.`order_date` AS STRING) = CAST(new.`order_date` AS STRING)
    WHEN 'date' THEN CAST(old.`order_date` AS STRING) = left(CAST(new.`order_date` AS STRING), 10) ELSE old.`order_date` = new.`order_date` END;

-- 2025-03-04
SET TIME ZONE 'UTC';
SELECT CAST(raise_error('lakefill: the table spells its dates otherwise than the job (see partition_format and grain), as in ' || coalesce(lakefill_clash, lakefill_other)) AS STRING) AS lakefill_guard
FROM (SELECT lakefill_clash, lakefill_other, (SELECT CAST(`order_date` AS STRING) FROM `main`.`sales`.`orders` WITH (partitionOverwriteMode='dynamic') WHERE left(typeof(`order_date`), 4) NOT IN ('date', 'time')
  AND ((CAST(`order_date` AS STRING)) RLIKE '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') AND ((CAST(`order_date` AS STRING)) RLIKE '(19|20)[0-9]{2}|^[1-8][0-9]{4}|^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{1,2}$') LIMIT 1) AS lakefill_own
FROM (SELECT min(CASE WHEN ((CAST(`order_date` AS STRING)) RLIKE '(^|[^0-9])(2025[^0-9]?03[^0-9]?0[1-4]|2025[^0-9]0?3[^0-9]0?[1-4]([^0-9]|$)|(0?[1-4][^0-9]0?3|0?3[^0-9]0?[1-4])[^0-9]2025|(0[1-4]03|030[1-4])2025$)') THEN CAST(`order_date` AS STRING) END) AS lakefill_clash,
  min(CAST(`order_date` AS STRING)) AS lakefill_other FROM `main`.`sales`.`orders` WITH (partitionOverwriteMode='dynamic') WHERE left(typeof(`order_date`), 4) NOT IN ('date', 'time')
  AND NOT ((CAST(`order_date` AS STRING)) RLIKE '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') AND ((CAST(`order_date` AS STRING)) RLIKE '(19|20)[0-9]{2}|^[1-8][0-9]{4}|^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{1,2}$')) AS lakefill_others) AS lakefill_survey
WHERE lakefill_clash IS NOT NULL OR (lakefill_other IS NOT NULL AND lakefill_own IS NULL);
SET hive.exec.dynamic.partition.mode=nonstrict;
SET spark.sql.defaultColumn.useNullsForMissingDefaultValues=false;
SET spark.sql.sources.partitionOverwriteMode=dynamic;
INSERT OVERWRITE TABLE `main`.`sales`.`orders` WITH (partitionOverwriteMode='dynamic')
PARTITION (`order_date`) (`id`, `Country`, `shop`, `amount`, `loaded_at`, `order_date`)
WITH lakefill_rows AS (
SELECT id, country, shop, amount, current_timestamp AS loaded_at, order_date
FROM raw.orders
WHERE order_date >= DATE '2025-03-04' AND order_date < DATE '2025-03-05'
  AND country = 'US'
  AND (CASE WHEN typeof(shop) LIKE 'string%' THEN CAST(shop AS STRING) IN ('12', '7') ELSE shop IN (12, 7) END)
  AND channel = 'web'
)
SELECT `id`, `Country`, `shop`, `amount`, `loaded_at`, CASE
  WHEN left(typeof(`order_date`), 4) NOT IN ('date', 'time') AND NOT ((CAST(`order_date` AS STRING)) RLIKE '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])')
    THEN raise_error('lakefill: 2025-03-04: the query returned a row outside the slice, as the job spells it (see partition_format and grain): ' || CAST(`order_date` AS STRING))
  WHEN substr(CAST(`order_date` AS STRING), 11, 1) <> (SELECT max(substr(CAST(`order_date` AS STRING), 11, 1)) FROM `main`.`sales`.`orders` WITH (partitionOverwriteMode='dynamic') WHERE `order_date` >= '2025-03-04' AND `order_date` < '2025-03-05' AND left(typeof(`order_date`), 4) NOT IN ('date', 'time'))
    THEN raise_error('lakefill: 2025-03-04: the query and the table spell a day differently, with and without a time: ' || CAST(`order_date` AS STRING))
  WHEN `order_date` >= '2025-03-04' AND `order_date` < '2025-03-05' THEN `order_date`
  ELSE raise_error('lakefill: 2025-03-04: the query returned a row outside the slice') END AS `order_date`
FROM lakefill_rows
UNION ALL
SELECT raise_error('lakefill: 2025-03-04: the query returned too few rows for a slice, and min_rows is ' || CAST(100 AS STRING)), NULL, NULL, NULL, NULL, NULL
FROM (SELECT count(lakefill_slice) AS lakefill_count FROM (SELECT lakefill_slice FROM (SELECT 0 AS lakefill_slice FROM lakefill_rows) AS lakefill_slices
  GROUP BY lakefill_slice HAVING count(*) >= 100) AS lakefill_full) AS lakefill_counted WHERE lakefill_count < 1
UNION ALL
SELECT raise_error('lakefill: 2025-03-04: line 24 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as ' || lakefill_lost), NULL, NULL, NULL, NULL, NULL
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST(`Country` AS STRING), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row WHERE NOT coalesce(CAST(`Country` AS STRING) IN (CAST('US' AS STRING)), FALSE)
  UNION ALL SELECT coalesce(CAST(`Country` AS STRING), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM `main`.`sales`.`orders` WITH (partitionOverwriteMode='dynamic') WHERE `order_date` >= '2025-03-04' AND `order_date` < '2025-03-05'
  AND instr(lower(input_file_name()), '/country=') = 0) AS lakefill_row WHERE NOT coalesce(CAST(`Country` AS STRING) IN (CAST('US' AS STRING)), FALSE)) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 1
UNION ALL
SELECT raise_error('lakefill: 2025-03-04: line 25 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as ' || lakefill_lost), NULL, NULL, NULL, NULL, NULL
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST(`shop` AS STRING), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row WHERE NOT coalesce(CAST(`shop` AS STRING) IN (CAST(12 AS STRING), CAST(7 AS STRING)), FALSE)
  UNION ALL SELECT coalesce(CAST(`shop` AS STRING), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM `main`.`sales`.`orders` WITH (partitionOverwriteMode='dynamic') WHERE `order_date` >= '2025-03-04' AND `order_date` < '2025-03-05'
  AND instr(lower(input_file_name()), '/shop=') = 0) AS lakefill_row WHERE NOT coalesce(CAST(`shop` AS STRING) IN (CAST(12 AS STRING), CAST(7 AS STRING)), FALSE)) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 2
UNION ALL
SELECT raise_error('lakefill: 2025-03-04: the table spells its dates otherwise than the job (see partition_format and grain), as in ' || CAST(`order_date` AS STRING)), NULL, NULL, NULL, NULL, NULL
FROM `main`.`sales`.`orders` WITH (partitionOverwriteMode='dynamic') WHERE left(typeof(`order_date`), 4) NOT IN ('date', 'time') AND NOT ((CAST(`order_date` AS STRING)) RLIKE '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])')
  AND (`order_date` >= '2025-03-04' AND `order_date` < '2025-03-05'
  OR ((CAST(`order_date` AS STRING)) RLIKE '(^|[^0-9])(2025[^0-9]?03[^0-9]?0[1-4]|2025[^0-9]0?3[^0-9]0?[1-4]([^0-9]|$)|(0?[1-4][^0-9]0?3|0?3[^0-9]0?[1-4])[^0-9]2025|(0[1-4]03|030[1-4])2025$)'))
UNION ALL
SELECT raise_error('lakefill: 2025-03-04: a cast would be lossy: column ' || name || ' is ' || wanted || ', which cannot exactly hold ' || value), NULL, NULL, NULL, NULL, NULL
FROM (SELECT stack(5,
    'id', CAST(new.`id` AS STRING), typeof(new.`id`), typeof(old.`id`),
    'Country', CAST(new.`Country` AS STRING), typeof(new.`Country`), typeof(old.`Country`),
    'shop', CAST(new.`shop` AS STRING), typeof(new.`shop`), typeof(old.`shop`),
    'amount', CAST(new.`amount` AS STRING), typeof(new.`amount`), typeof(old.`amount`),
    'order_date', CAST(new.`order_date` AS STRING), typeof(new.`order_date`), typeof(old.`order_date`)) AS (name, value, given, wanted)
  FROM lakefill_rows AS new LEFT JOIN (SELECT * FROM `main`.`sales`.`orders` WITH (partitionOverwriteMode='dynamic') WHERE FALSE) AS old ON TRUE
  WHERE typeof(new.`id`) <> typeof(old.`id`) AND typeof(new.`id`) || typeof(old.`id`) NOT RLIKE 'int.*int$'
    OR typeof(new.`Country`) <> typeof(old.`Country`) AND typeof(new.`Country`) || typeof(old.`Country`) NOT RLIKE 'int.*int$'
    OR typeof(new.`shop`) <> typeof(old.`shop`) AND typeof(new.`shop`) || typeof(old.`shop`) NOT RLIKE 'int.*int$'
    OR typeof(new.`amount`) <> typeof(old.`amount`) AND typeof(new.`amount`) || typeof(old.`amount`) NOT RLIKE 'int.*int$'
    OR typeof(new.`order_date`) <> typeof(old.`order_date`) AND typeof(new.`order_date`) || typeof(old.`order_date`) NOT RLIKE 'int.*int$')
WHERE CASE WHEN given = wanted THEN FALSE
  WHEN wanted = 'date' THEN given RLIKE '^timestamp' AND value NOT RLIKE ' 00:00:00$'
  WHEN given NOT RLIKE '^(decimal|double|float|bigint|int$)' OR try_cast(value AS DOUBLE) = 0 THEN FALSE
  WHEN wanted = 'float' THEN try_cast(CAST(try_cast(value AS FLOAT) AS STRING) AS DOUBLE) <> try_cast(value AS DOUBLE)
  WHEN wanted = 'double' THEN try_cast(CAST(try_cast(value AS DOUBLE) AS STRING) AS DECIMAL(38, 18)) <> try_cast(value AS DECIMAL(38, 18))
  WHEN wanted RLIKE '^decimal|int$' THEN length(regexp_extract(value, '[.]([0-9]*[1-9])'))
    > coalesce(try_cast(regexp_extract(value, 'E(.*)') AS INT), 0) + coalesce(try_cast(regexp_extract(wanted, ',([0-9]+)') AS INT), 0) END
UNION ALL
SELECT raise_error('lakefill: 2025-03-04: a partition of the slice gets no rows and would keep its old ones, which only lakefill run can clear: ' || CAST(`order_date` AS STRING)), NULL, NULL, NULL, NULL, NULL
FROM (SELECT DISTINCT `order_date` FROM `main`.`sales`.`orders` WITH (partitionOverwriteMode='dynamic') WHERE `order_date` >= '2025-03-04' AND `order_date` < '2025-03-05') AS old
  LEFT ANTI JOIN (SELECT DISTINCT `order_date` FROM lakefill_rows) AS new
  ON CASE typeof(old.`order_date`) WHEN 'string' THEN CAST(old.`order_date` AS STRING) = CAST(new.`order_date` AS STRING)
    WHEN 'date' THEN CAST(old.`order_date` AS STRING) = left(CAST(new.`order_date` AS STRING), 10) ELSE old.`order_date` = new.`order_date` END;
