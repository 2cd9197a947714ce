-- lakefill: for Iceberg tables on Spark 3.5 or later.
-- Iceberg refuses the write if a data file holds rows both inside and outside the slice.
-- Columns match by position: the query must list them in the table's order.

-- 2025-03-01
SET TIME ZONE 'UTC';
SELECT CAST(raise_error('lakefill: the table spells its dates otherwise than the job (see partition_format and grain), as in ' || coalesce(lakefill_clash, lakefill_other)) AS STRING) AS lakefill_guard
FROM (SELECT lakefill_clash, lakefill_other, (SELECT CAST(`day` AS STRING) FROM `sales`.`visits` WHERE left(typeof(`day`), 4) NOT IN ('date', 'time')
  AND ((CAST(`day` AS STRING)) RLIKE '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') AND ((CAST(`day` AS STRING)) RLIKE '(19|20)[0-9]{2}|^[1-8][0-9]{4}|^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{1,2}$') LIMIT 1) AS lakefill_own
FROM (SELECT min(CASE WHEN ((CAST(`day` AS STRING)) RLIKE '(^|[^0-9])(2025[^0-9]?03[^0-9]?01|2025[^0-9]0?3[^0-9]0?1([^0-9]|$)|(0?1[^0-9]0?3|0?3[^0-9]0?1)[^0-9]2025|(0103|0301)2025$)') THEN CAST(`day` AS STRING) END) AS lakefill_clash,
  min(CAST(`day` AS STRING)) AS lakefill_other FROM `sales`.`visits` WHERE left(typeof(`day`), 4) NOT IN ('date', 'time')
  AND NOT ((CAST(`day` AS STRING)) RLIKE '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') AND ((CAST(`day` AS STRING)) RLIKE '(19|20)[0-9]{2}|^[1-8][0-9]{4}|^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{1,2}$')) AS lakefill_others) AS lakefill_survey
WHERE lakefill_clash IS NOT NULL OR (lakefill_other IS NOT NULL AND lakefill_own IS NULL);
INSERT INTO `sales`.`visits`
REPLACE WHERE `day` >= '2025-03-01' AND `day` < '2025-03-02'
WITH lakefill_rows AS (
WITH kept AS (
  SELECT code AS country, upper(site) AS brand, id, browser, concat(code, site) AS label
  FROM raw.visits
  WHERE day = '2025-03-01' AND code IN ('US', 'CA') AND lower(site) = 'shop' AND (CASE WHEN typeof(id % 10) LIKE 'string%' THEN CAST(id % 10 AS STRING)   = '3' ELSE id % 10 = 3 END)
    AND browser LIKE 'fire%' AND tier = ANY ('{1,2}') AND NOT robot = 1 AND seconds > 3
)
SELECT *, 'shop' AS source, 'v2' AS version, current_timestamp AS loaded_at, DATE '2025-03-01' AS day FROM kept
)
SELECT checked.* FROM (
SELECT CASE
  WHEN left(typeof(`day`), 4) NOT IN ('date', 'time') AND NOT ((CAST(`day` AS STRING)) RLIKE '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])')
    THEN raise_error('lakefill: 2025-03-01: the query returned a row outside the slice, as the job spells it (see partition_format and grain): ' || CAST(`day` AS STRING))
  WHEN substr(CAST(`day` AS STRING), 11, 1) <> (SELECT max(substr(CAST(`day` AS STRING), 11, 1)) FROM `sales`.`visits` WHERE `day` >= '2025-03-01' AND `day` < '2025-03-02' AND left(typeof(`day`), 4) NOT IN ('date', 'time'))
    THEN raise_error('lakefill: 2025-03-01: the query and the table spell a day differently, with and without a time: ' || CAST(`day` AS STRING))
  WHEN `day` >= '2025-03-01' AND `day` < '2025-03-02' THEN struct(*)
  ELSE raise_error('lakefill: 2025-03-01: the query returned a row outside the slice') END AS checked
FROM lakefill_rows
UNION ALL
SELECT raise_error('lakefill: 2025-03-01: the query returned no rows (empty-slice)')
WHERE NOT EXISTS (SELECT 1 FROM lakefill_rows)
UNION ALL
SELECT raise_error('lakefill: 2025-03-01: a slice would lose more than max_shrink of its rows (shrink), going from ' || CAST(lakefill_old AS STRING) || ' to ' || CAST(lakefill_new AS STRING))
FROM (SELECT lakefill_slice, sum(lakefill_is_new) AS lakefill_new, sum(1 - lakefill_is_new) AS lakefill_old
  FROM (SELECT 0 AS lakefill_slice, 1 AS lakefill_is_new FROM lakefill_rows
  UNION ALL SELECT 0, 0 FROM `sales`.`visits` WHERE `day` >= '2025-03-01' AND `day` < '2025-03-02') AS lakefill_both GROUP BY lakefill_slice) AS lakefill_counts
WHERE lakefill_slice IN (0) AND lakefill_new < lakefill_old * 0.00000000
UNION ALL
SELECT raise_error('lakefill: 2025-03-01: line 12 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as ' || lakefill_lost)
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST(`code` AS STRING), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row NATURAL LEFT JOIN (SELECT NULL AS `code` WHERE FALSE) AS lakefill_absent WHERE NOT coalesce(CAST(`code` AS STRING) IN (CAST('US' AS STRING), CAST('CA' AS STRING)), FALSE) AND `code` IS NOT NULL
  UNION ALL SELECT coalesce(CAST(`code` AS STRING), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM `sales`.`visits` WHERE `day` >= '2025-03-01' AND `day` < '2025-03-02'
  AND instr(lower(input_file_name()), '/code=') > 0) AS lakefill_row NATURAL LEFT JOIN (SELECT NULL AS `code` WHERE FALSE) AS lakefill_absent WHERE NOT coalesce(CAST(`code` AS STRING) IN (CAST('US' AS STRING), CAST('CA' AS STRING)), FALSE) AND `code` IS NOT NULL) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 0
UNION ALL
SELECT raise_error('lakefill: 2025-03-01: line 12 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as ' || lakefill_lost)
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST(`site` AS STRING), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row NATURAL LEFT JOIN (SELECT NULL AS `site` WHERE FALSE) AS lakefill_absent WHERE NOT coalesce(lower(CAST(`site` AS STRING)) IN (CAST('shop' AS STRING)), FALSE) AND `site` IS NOT NULL
  UNION ALL SELECT coalesce(CAST(`site` AS STRING), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM `sales`.`visits` WHERE `day` >= '2025-03-01' AND `day` < '2025-03-02') AS lakefill_row NATURAL LEFT JOIN (SELECT NULL AS `site` WHERE FALSE) AS lakefill_absent WHERE NOT coalesce(lower(CAST(`site` AS STRING)) IN (CAST('shop' AS STRING)), FALSE) AND `site` IS NOT NULL) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 1
UNION ALL
SELECT raise_error('lakefill: 2025-03-01: line 13 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as ' || lakefill_lost)
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST(`browser` AS STRING), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row NATURAL LEFT JOIN (SELECT NULL AS `browser` WHERE FALSE) AS lakefill_absent WHERE NOT coalesce(CAST(`browser` AS STRING) LIKE 'fire%', FALSE) AND `browser` IS NOT NULL
  UNION ALL SELECT coalesce(CAST(`browser` AS STRING), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM `sales`.`visits` WHERE `day` >= '2025-03-01' AND `day` < '2025-03-02'
  AND instr(lower(input_file_name()), '/browser=') > 0) AS lakefill_row NATURAL LEFT JOIN (SELECT NULL AS `browser` WHERE FALSE) AS lakefill_absent WHERE NOT coalesce(CAST(`browser` AS STRING) LIKE 'fire%', FALSE) AND `browser` IS NOT NULL) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 0
UNION ALL
SELECT raise_error('lakefill: 2025-03-01: line 12 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as ' || lakefill_lost)
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST(`country` AS STRING), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row NATURAL LEFT JOIN (SELECT NULL AS `country` WHERE FALSE) AS lakefill_absent WHERE NOT coalesce(CAST(`country` AS STRING) IN (CAST('US' AS STRING), CAST('CA' AS STRING)), FALSE) AND `country` IS NOT NULL
  UNION ALL SELECT coalesce(CAST(`country` AS STRING), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM `sales`.`visits` WHERE `day` >= '2025-03-01' AND `day` < '2025-03-02'
  AND instr(lower(input_file_name()), '/country=') > 0) AS lakefill_row NATURAL LEFT JOIN (SELECT NULL AS `country` WHERE FALSE) AS lakefill_absent WHERE NOT coalesce(CAST(`country` AS STRING) IN (CAST('US' AS STRING), CAST('CA' AS STRING)), FALSE) AND `country` IS NOT NULL) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 0
UNION ALL
SELECT raise_error('lakefill: 2025-03-01: line 12 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as ' || lakefill_lost)
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST(`brand` AS STRING), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row NATURAL LEFT JOIN (SELECT NULL AS `brand` WHERE FALSE) AS lakefill_absent WHERE NOT coalesce(lower(CAST(`brand` AS STRING)) IN (CAST('shop' AS STRING)), FALSE) AND `brand` IS NOT NULL
  UNION ALL SELECT coalesce(CAST(`brand` AS STRING), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM `sales`.`visits` WHERE `day` >= '2025-03-01' AND `day` < '2025-03-02') AS lakefill_row NATURAL LEFT JOIN (SELECT NULL AS `brand` WHERE FALSE) AS lakefill_absent WHERE NOT coalesce(lower(CAST(`brand` AS STRING)) IN (CAST('shop' AS STRING)), FALSE) AND `brand` IS NOT NULL) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 1
UNION ALL
SELECT raise_error('lakefill: 2025-03-01: line 15 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as ' || lakefill_lost)
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST(`source` AS STRING), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row NATURAL LEFT JOIN (SELECT NULL AS `source` WHERE FALSE) AS lakefill_absent WHERE NOT coalesce(CAST(`source` AS STRING) = CAST('shop' AS STRING), FALSE) AND `source` IS NOT NULL
  UNION ALL SELECT coalesce(CAST(`source` AS STRING), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM `sales`.`visits` WHERE `day` >= '2025-03-01' AND `day` < '2025-03-02') AS lakefill_row NATURAL LEFT JOIN (SELECT NULL AS `source` WHERE FALSE) AS lakefill_absent WHERE NOT coalesce(CAST(`source` AS STRING) = CAST('shop' AS STRING), FALSE) AND `source` IS NOT NULL) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 1
UNION ALL
SELECT raise_error('lakefill: 2025-03-01: line 15 of the job keeps only some values. Name them with --where, or this would delete others (lost-values), such as ' || lakefill_lost)
FROM (SELECT min(CASE WHEN lakefill_stays = 0 THEN lakefill_value END) AS lakefill_lost, sum(lakefill_stays) AS lakefill_others
  FROM (SELECT lakefill_value, max(lakefill_is_new) AS lakefill_stays FROM (SELECT coalesce(CAST(`version` AS STRING), 'NULL') AS lakefill_value, 1 AS lakefill_is_new FROM lakefill_rows AS lakefill_row NATURAL LEFT JOIN (SELECT NULL AS `version` WHERE FALSE) AS lakefill_absent WHERE NOT coalesce(CAST(`version` AS STRING) = CAST('v2' AS STRING), FALSE) AND `version` IS NOT NULL
  UNION ALL SELECT coalesce(CAST(`version` AS STRING), 'NULL') AS lakefill_value, 0 AS lakefill_is_new FROM (SELECT * FROM `sales`.`visits` WHERE `day` >= '2025-03-01' AND `day` < '2025-03-02'
  AND instr(lower(input_file_name()), '/version=') > 0) AS lakefill_row NATURAL LEFT JOIN (SELECT NULL AS `version` WHERE FALSE) AS lakefill_absent WHERE NOT coalesce(CAST(`version` AS STRING) = CAST('v2' AS STRING), FALSE) AND `version` IS NOT NULL) AS lakefill_both GROUP BY 1) AS lakefill_values) AS lakefill_losses
WHERE lakefill_lost IS NOT NULL AND lakefill_others <= 0
UNION ALL
SELECT raise_error('lakefill: 2025-03-01: the table spells its dates otherwise than the job (see partition_format and grain), as in ' || CAST(`day` AS STRING))
FROM `sales`.`visits` WHERE left(typeof(`day`), 4) NOT IN ('date', 'time') AND NOT ((CAST(`day` AS STRING)) RLIKE '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])')
  AND (`day` >= '2025-03-01' AND `day` < '2025-03-02'
  OR ((CAST(`day` AS STRING)) RLIKE '(^|[^0-9])(2025[^0-9]?03[^0-9]?01|2025[^0-9]0?3[^0-9]0?1([^0-9]|$)|(0?1[^0-9]0?3|0?3[^0-9]0?1)[^0-9]2025|(0103|0301)2025$)'))
);
