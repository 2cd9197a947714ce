-- lakefill: for Iceberg tables on Spark 3.5 or later.
-- Only the rows with Tenant = 007 or "o\u0027brien" are replaced.

-- 2025-03-01
SET TIME ZONE 'UTC';
SELECT CAST(raise_error('lakefill: the table spells its dates otherwise than the job (see partition_format and grain), as in ' || coalesce(lakefill_clash, lakefill_other)) AS STRING) AS lakefill_guard
FROM (SELECT lakefill_clash, lakefill_other, (SELECT CAST(`order_date` AS STRING) FROM (SELECT * FROM `sales`.`orders` WHERE `Tenant` IS NOT NULL AND CASE WHEN typeof(`Tenant`) LIKE 'string%' THEN (`Tenant` = '007' OR `Tenant` = concat('o', chr(39), 'brien')) ELSE (`Tenant` = 007 OR `Tenant` = concat('o', chr(39), 'brien')) END) AS lakefill_scope WHERE left(typeof(`order_date`), 4) NOT IN ('date', 'time')
  AND ((CAST(`order_date` AS STRING)) RLIKE '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') AND ((CAST(`order_date` AS STRING)) RLIKE '(19|20)[0-9]{2}|^[1-8][0-9]{4}|^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{1,2}$') LIMIT 1) AS lakefill_own
FROM (SELECT min(CASE WHEN ((CAST(`order_date` AS STRING)) RLIKE '(^|[^0-9])(2025[^0-9]?03[^0-9]?0[1-9]|2025[^0-9]0?3[^0-9]0?[1-9]([^0-9]|$)|(0?[1-9][^0-9]0?3|0?3[^0-9]0?[1-9])[^0-9]2025|(0[1-9]03|030[1-9])2025$)') THEN CAST(`order_date` AS STRING) END) AS lakefill_clash,
  min(CAST(`order_date` AS STRING)) AS lakefill_other FROM (SELECT * FROM `sales`.`orders` WHERE `Tenant` IS NOT NULL AND CASE WHEN typeof(`Tenant`) LIKE 'string%' THEN (`Tenant` = '007' OR `Tenant` = concat('o', chr(39), 'brien')) ELSE (`Tenant` = 007 OR `Tenant` = concat('o', chr(39), 'brien')) END) AS lakefill_scope WHERE left(typeof(`order_date`), 4) NOT IN ('date', 'time')
  AND NOT ((CAST(`order_date` AS STRING)) RLIKE '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') AND ((CAST(`order_date` AS STRING)) RLIKE '(19|20)[0-9]{2}|^[1-8][0-9]{4}|^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{1,2}$')) AS lakefill_others) AS lakefill_survey
WHERE lakefill_clash IS NOT NULL OR (lakefill_other IS NOT NULL AND lakefill_own IS NULL);
MERGE INTO `sales`.`orders` USING (
SELECT * FROM (SELECT -1 - pmod(xxhash64(CAST(struct(`id`, `amount`, `Tenant`, `order_date`) AS STRING)), 1024), * FROM (WITH lakefill_query AS (
SELECT id, amount, tenant, order_date FROM raw.orders WHERE order_date = DATE '2025-03-01'
), lakefill_rows AS (SELECT * FROM lakefill_query WHERE `Tenant` IS NOT NULL AND CASE WHEN typeof(`Tenant`) LIKE 'string%' THEN (`Tenant` = '007' OR `Tenant` = concat('o', chr(39), 'brien')) ELSE (`Tenant` = 007 OR `Tenant` = concat('o', chr(39), 'brien')) END)
SELECT `id`, `amount`, `Tenant`, CASE
  WHEN left(typeof(`order_date`), 4) NOT IN ('date', 'time') AND NOT ((CAST(`order_date` AS STRING)) RLIKE '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])')
    THEN raise_error('lakefill: 2025-03-01: the query returned a row outside the slice, as the job spells it (see partition_format and grain): ' || CAST(`order_date` AS STRING))
  WHEN substr(CAST(`order_date` AS STRING), 11, 1) <> (SELECT max(substr(CAST(`order_date` AS STRING), 11, 1)) FROM `sales`.`orders` WHERE `order_date` >= '2025-03-01' AND `order_date` < '2025-03-02' AND `Tenant` IS NOT NULL AND CASE WHEN typeof(`Tenant`) LIKE 'string%' THEN (`Tenant` = '007' OR `Tenant` = concat('o', chr(39), 'brien')) ELSE (`Tenant` = 007 OR `Tenant` = concat('o', chr(39), 'brien')) END AND left(typeof(`order_date`), 4) NOT IN ('date', 'time'))
    THEN raise_error('lakefill: 2025-03-01: the query and the table spell a day differently, with and without a time: ' || CAST(`order_date` AS STRING))
  WHEN `order_date` >= '2025-03-01' AND `order_date` < '2025-03-02' AND `Tenant` IS NOT NULL AND CASE WHEN typeof(`Tenant`) LIKE 'string%' THEN (`Tenant` = '007' OR `Tenant` = concat('o', chr(39), 'brien')) ELSE (`Tenant` = 007 OR `Tenant` = concat('o', chr(39), 'brien')) END THEN `order_date`
  ELSE raise_error('lakefill: 2025-03-01: the query returned a row outside the slice') END AS `order_date`
FROM lakefill_rows
UNION ALL
SELECT raise_error('lakefill: 2025-03-01: the query and the table give a selected column different types, so cast it in the query. It gave ' || '"' || CAST(`Tenant` AS STRING) || '"'), NULL, NULL, NULL
FROM lakefill_query LEFT JOIN (SELECT `Tenant` AS lakefill_stored FROM `sales`.`orders` WHERE FALSE) AS old ON TRUE
WHERE typeof(lakefill_stored) NOT IN ('string', typeof(`Tenant`))
  AND NOT (`Tenant` IS NOT NULL AND CASE WHEN typeof(`Tenant`) LIKE 'string%' THEN (`Tenant` = '007' OR `Tenant` = concat('o', chr(39), 'brien')) ELSE (`Tenant` = 007 OR `Tenant` = concat('o', chr(39), 'brien')) END)
  AND (`Tenant` IS NOT NULL AND CASE WHEN typeof(`Tenant`) LIKE 'string%' THEN (`Tenant` = '007' OR `Tenant` = concat('o', chr(39), 'brien')) ELSE (`Tenant` = 007 OR `Tenant` = concat('o', chr(39), 'brien')) END OR (((lower(trim(CAST(`Tenant` AS STRING)))) RLIKE '^([+]?0*(7[.][0-9]*|7(e[+]?0+)?|6[.][5-9][0-9]*))$') OR lower(trim(CAST(`Tenant` AS STRING))) IN (concat('o', chr(39), 'brien'))))
UNION ALL
SELECT raise_error('lakefill: 2025-03-01: the query returned no rows with ' || concat('Tenant = 007 or "o', chr(39), 'brien"') || ' (empty-slice)'
  || (SELECT coalesce(CASE WHEN min(CASE WHEN lakefill_text = '007' THEN lakefill_text END) IS NULL THEN '; the nearest value to 007 is '
    || coalesce(min(CASE WHEN lower(trim(lakefill_text)) = '007' THEN lakefill_text END),
    min(CASE WHEN ((lower(lakefill_text)) RLIKE '^(007.|.007|.?07|0.07|0.?7|007|00.7|00.?|070)$') THEN lakefill_text END)) END,
    CASE WHEN min(CASE WHEN lakefill_text = concat('o', chr(39), 'brien') THEN lakefill_text END) IS NULL THEN concat('; the nearest value to "o', chr(39), 'brien" is ')
    || coalesce(min(CASE WHEN lower(trim(lakefill_text)) = concat('o', chr(39), 'brien') THEN lakefill_text END),
    min(CASE WHEN ((lower(lakefill_text)) RLIKE '^(o.brien.|.o.brien|.?.brien|o..brien|o.?brien|.obrien|o..brien|o..?rien|ob.rien|o.b.rien|o.b.?ien|o.rbien|o.br.ien|o.br.?en|o.biren|o.bri.en|o.bri.?n|o.brein|o.brie.n|o.brie.?|o.brine)$') THEN lakefill_text END)) END, '')
  FROM (SELECT DISTINCT CAST(`Tenant` AS STRING) AS lakefill_text FROM lakefill_query) AS lakefill_texts)), NULL, NULL, NULL
WHERE NOT EXISTS (SELECT 1 FROM lakefill_rows)
UNION ALL
SELECT raise_error('lakefill: 2025-03-01: the scope probably has a typo, since no row of the table or of this result has ' || lakefill_unknown
  || (SELECT coalesce(CASE WHEN min(CASE WHEN lakefill_text = '007' THEN lakefill_text END) IS NULL THEN '; the nearest value to 007 is '
    || coalesce(min(CASE WHEN lower(trim(lakefill_text)) = '007' THEN lakefill_text END),
    min(CASE WHEN ((lower(lakefill_text)) RLIKE '^(007.|.007|.?07|0.07|0.?7|007|00.7|00.?|070)$') THEN lakefill_text END)) END,
    CASE WHEN min(CASE WHEN lakefill_text = concat('o', chr(39), 'brien') THEN lakefill_text END) IS NULL THEN concat('; the nearest value to "o', chr(39), 'brien" is ')
    || coalesce(min(CASE WHEN lower(trim(lakefill_text)) = concat('o', chr(39), 'brien') THEN lakefill_text END),
    min(CASE WHEN ((lower(lakefill_text)) RLIKE '^(o.brien.|.o.brien|.?.brien|o..brien|o.?brien|.obrien|o..brien|o..?rien|ob.rien|o.b.rien|o.b.?ien|o.rbien|o.br.ien|o.br.?en|o.biren|o.bri.en|o.bri.?n|o.brein|o.brie.n|o.brie.?|o.brine)$') THEN lakefill_text END)) END, '')
  FROM (SELECT DISTINCT CAST(`Tenant` AS STRING) AS lakefill_text FROM lakefill_query) AS lakefill_texts)), NULL, NULL, NULL
FROM (SELECT CASE WHEN sum(lakefill_count_1) = 0 THEN 'Tenant = 007'
    WHEN sum(lakefill_count_2) = 0 THEN concat('Tenant = o', chr(39), 'brien') END AS lakefill_unknown
  FROM (SELECT count(CASE WHEN `Tenant` IS NOT NULL AND CASE WHEN typeof(`Tenant`) LIKE 'string%' THEN `Tenant` = '007' ELSE `Tenant` = 007 END THEN 1 END) AS lakefill_count_1,
    count(CASE WHEN `Tenant` IS NOT NULL AND `Tenant` = concat('o', chr(39), 'brien') THEN 1 END) AS lakefill_count_2 FROM lakefill_rows
  UNION ALL SELECT count(CASE WHEN `Tenant` IS NOT NULL AND CASE WHEN typeof(`Tenant`) LIKE 'string%' THEN `Tenant` = '007' ELSE `Tenant` = 007 END THEN 1 END) AS lakefill_count_1,
    count(CASE WHEN `Tenant` IS NOT NULL AND `Tenant` = concat('o', chr(39), 'brien') THEN 1 END) AS lakefill_count_2 FROM `sales`.`orders` WHERE `order_date` IS NOT NULL AND `Tenant` IS NOT NULL AND CASE WHEN typeof(`Tenant`) LIKE 'string%' THEN (`Tenant` = '007' OR `Tenant` = concat('o', chr(39), 'brien')) ELSE (`Tenant` = 007 OR `Tenant` = concat('o', chr(39), 'brien')) END) AS lakefill_both) AS lakefill_values WHERE lakefill_unknown IS NOT NULL
UNION ALL
SELECT raise_error('lakefill: 2025-03-01: the query and the table give a selected column different types, so cast it in the query. It gave ' || CAST(new.`Tenant` AS STRING)), NULL, NULL, NULL
FROM lakefill_rows AS new LEFT JOIN (SELECT `Tenant` FROM `sales`.`orders` WHERE FALSE) AS old ON TRUE
WHERE typeof(old.`Tenant`) LIKE 'string%' AND NOT typeof(new.`Tenant`) LIKE 'string%' AND CAST(new.`Tenant` AS STRING) NOT IN ('007', concat('o', chr(39), 'brien'))
UNION ALL
SELECT raise_error('lakefill: 2025-03-01: the table spells its dates otherwise than the job (see partition_format and grain), as in ' || CAST(`order_date` AS STRING)), NULL, NULL, NULL
FROM `sales`.`orders` WHERE left(typeof(`order_date`), 4) NOT IN ('date', 'time') AND NOT ((CAST(`order_date` AS STRING)) RLIKE '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])')
  AND (`order_date` >= '2025-03-01' AND `order_date` < '2025-03-02' AND `Tenant` IS NOT NULL AND CASE WHEN typeof(`Tenant`) LIKE 'string%' THEN (`Tenant` = '007' OR `Tenant` = concat('o', chr(39), 'brien')) ELSE (`Tenant` = 007 OR `Tenant` = concat('o', chr(39), 'brien')) END
  OR ((CAST(`order_date` AS STRING)) RLIKE '(^|[^0-9])(2025[^0-9]?03[^0-9]?0[1-9]|2025[^0-9]0?3[^0-9]0?[1-9]([^0-9]|$)|(0?[1-9][^0-9]0?3|0?3[^0-9]0?[1-9])[^0-9]2025|(0[1-9]03|030[1-9])2025$)') AND `Tenant` IS NOT NULL AND CASE WHEN typeof(`Tenant`) LIKE 'string%' THEN (`Tenant` = '007' OR `Tenant` = concat('o', chr(39), 'brien')) ELSE (`Tenant` = 007 OR `Tenant` = concat('o', chr(39), 'brien')) END)
UNION ALL
SELECT raise_error('lakefill: 2025-03-01: a cast would be lossy: column ' || name || ' is ' || wanted || ', which cannot exactly hold ' || value), NULL, NULL, NULL
FROM (SELECT stack(4,
    'id', CAST(new.`id` AS STRING), typeof(new.`id`), typeof(old.`id`),
    'amount', CAST(new.`amount` AS STRING), typeof(new.`amount`), typeof(old.`amount`),
    'Tenant', CAST(new.`Tenant` AS STRING), typeof(new.`Tenant`), typeof(old.`Tenant`),
    'order_date', CAST(new.`order_date` AS STRING), typeof(new.`order_date`), typeof(old.`order_date`)) AS (name, value, given, wanted)
  FROM lakefill_rows AS new LEFT JOIN (SELECT * FROM `sales`.`orders` WHERE FALSE) AS old ON TRUE
  WHERE typeof(new.`id`) <> typeof(old.`id`) AND typeof(new.`id`) || typeof(old.`id`) NOT RLIKE 'int.*int$'
    OR typeof(new.`amount`) <> typeof(old.`amount`) AND typeof(new.`amount`) || typeof(old.`amount`) NOT RLIKE 'int.*int$'
    OR typeof(new.`Tenant`) <> typeof(old.`Tenant`) AND typeof(new.`Tenant`) || typeof(old.`Tenant`) NOT RLIKE 'int.*int$'
    OR typeof(new.`order_date`) <> typeof(old.`order_date`) AND typeof(new.`order_date`) || typeof(old.`order_date`) NOT RLIKE 'int.*int$')
WHERE CASE WHEN given = wanted THEN FALSE
  WHEN wanted = 'date' THEN given RLIKE '^timestamp' AND value NOT RLIKE ' 00:00:00$'
  WHEN given NOT RLIKE '^(decimal|double|float|bigint|int$)' OR try_cast(value AS DOUBLE) = 0 THEN FALSE
  WHEN wanted = 'float' THEN try_cast(CAST(try_cast(value AS FLOAT) AS STRING) AS DOUBLE) <> try_cast(value AS DOUBLE)
  WHEN wanted = 'double' THEN try_cast(CAST(try_cast(value AS DOUBLE) AS STRING) AS DECIMAL(38, 18)) <> try_cast(value AS DECIMAL(38, 18))
  WHEN wanted RLIKE '^decimal|int$' THEN length(regexp_extract(value, '[.]([0-9]*[1-9])'))
    > coalesce(try_cast(regexp_extract(value, 'E(.*)') AS INT), 0) + coalesce(try_cast(regexp_extract(wanted, ',([0-9]+)') AS INT), 0) END) UNION ALL SELECT id, NULL, NULL, NULL, NULL FROM range(1024)) AS lakefill_new(lakefill_marker, `lakefill_c0`, `lakefill_c1`, `lakefill_c2`, `lakefill_c3`)
) AS lakefill_source ON lakefill_marker = pmod(xxhash64(CAST(struct(`id`, `amount`, `Tenant`, `order_date`) AS STRING)), 1024) AND `order_date` >= '2025-03-01' AND `order_date` < '2025-03-02' AND `Tenant` IS NOT NULL AND CASE WHEN typeof(`Tenant`) LIKE 'string%' THEN (`Tenant` = '007' OR `Tenant` = concat('o', chr(39), 'brien')) ELSE (`Tenant` = 007 OR `Tenant` = concat('o', chr(39), 'brien')) END
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND lakefill_marker < 0 THEN INSERT (`id`, `amount`, `Tenant`, `order_date`) VALUES (lakefill_c0, lakefill_c1, lakefill_c2, lakefill_c3);

-- 2025-03-09
SET TIME ZONE 'UTC';
SELECT CAST(raise_error('lakefill: the table spells its dates otherwise than the job (see partition_format and grain), as in ' || coalesce(lakefill_clash, lakefill_other)) AS STRING) AS lakefill_guard
FROM (SELECT lakefill_clash, lakefill_other, (SELECT CAST(`order_date` AS STRING) FROM (SELECT * FROM `sales`.`orders` WHERE `Tenant` IS NOT NULL AND CASE WHEN typeof(`Tenant`) LIKE 'string%' THEN (`Tenant` = '007' OR `Tenant` = concat('o', chr(39), 'brien')) ELSE (`Tenant` = 007 OR `Tenant` = concat('o', chr(39), 'brien')) END) AS lakefill_scope WHERE left(typeof(`order_date`), 4) NOT IN ('date', 'time')
  AND ((CAST(`order_date` AS STRING)) RLIKE '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') AND ((CAST(`order_date` AS STRING)) RLIKE '(19|20)[0-9]{2}|^[1-8][0-9]{4}|^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{1,2}$') LIMIT 1) AS lakefill_own
FROM (SELECT min(CASE WHEN ((CAST(`order_date` AS STRING)) RLIKE '(^|[^0-9])(2025[^0-9]?03[^0-9]?0[1-9]|2025[^0-9]0?3[^0-9]0?[1-9]([^0-9]|$)|(0?[1-9][^0-9]0?3|0?3[^0-9]0?[1-9])[^0-9]2025|(0[1-9]03|030[1-9])2025$)') THEN CAST(`order_date` AS STRING) END) AS lakefill_clash,
  min(CAST(`order_date` AS STRING)) AS lakefill_other FROM (SELECT * FROM `sales`.`orders` WHERE `Tenant` IS NOT NULL AND CASE WHEN typeof(`Tenant`) LIKE 'string%' THEN (`Tenant` = '007' OR `Tenant` = concat('o', chr(39), 'brien')) ELSE (`Tenant` = 007 OR `Tenant` = concat('o', chr(39), 'brien')) END) AS lakefill_scope WHERE left(typeof(`order_date`), 4) NOT IN ('date', 'time')
  AND NOT ((CAST(`order_date` AS STRING)) RLIKE '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])') AND ((CAST(`order_date` AS STRING)) RLIKE '(19|20)[0-9]{2}|^[1-8][0-9]{4}|^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{1,2}$')) AS lakefill_others) AS lakefill_survey
WHERE lakefill_clash IS NOT NULL OR (lakefill_other IS NOT NULL AND lakefill_own IS NULL);
MERGE INTO `sales`.`orders` USING (
SELECT * FROM (SELECT -1 - pmod(xxhash64(CAST(struct(`id`, `amount`, `Tenant`, `order_date`) AS STRING)), 1024), * FROM (WITH lakefill_query AS (
SELECT id, amount, tenant, order_date FROM raw.orders WHERE order_date = DATE '2025-03-09'
), lakefill_rows AS (SELECT * FROM lakefill_query WHERE `Tenant` IS NOT NULL AND CASE WHEN typeof(`Tenant`) LIKE 'string%' THEN (`Tenant` = '007' OR `Tenant` = concat('o', chr(39), 'brien')) ELSE (`Tenant` = 007 OR `Tenant` = concat('o', chr(39), 'brien')) END)
SELECT `id`, `amount`, `Tenant`, CASE
  WHEN left(typeof(`order_date`), 4) NOT IN ('date', 'time') AND NOT ((CAST(`order_date` AS STRING)) RLIKE '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])')
    THEN raise_error('lakefill: 2025-03-09: the query returned a row outside the slice, as the job spells it (see partition_format and grain): ' || CAST(`order_date` AS STRING))
  WHEN substr(CAST(`order_date` AS STRING), 11, 1) <> (SELECT max(substr(CAST(`order_date` AS STRING), 11, 1)) FROM `sales`.`orders` WHERE `order_date` >= '2025-03-09' AND `order_date` < '2025-03-10' AND `Tenant` IS NOT NULL AND CASE WHEN typeof(`Tenant`) LIKE 'string%' THEN (`Tenant` = '007' OR `Tenant` = concat('o', chr(39), 'brien')) ELSE (`Tenant` = 007 OR `Tenant` = concat('o', chr(39), 'brien')) END AND left(typeof(`order_date`), 4) NOT IN ('date', 'time'))
    THEN raise_error('lakefill: 2025-03-09: the query and the table spell a day differently, with and without a time: ' || CAST(`order_date` AS STRING))
  WHEN `order_date` >= '2025-03-09' AND `order_date` < '2025-03-10' AND `Tenant` IS NOT NULL AND CASE WHEN typeof(`Tenant`) LIKE 'string%' THEN (`Tenant` = '007' OR `Tenant` = concat('o', chr(39), 'brien')) ELSE (`Tenant` = 007 OR `Tenant` = concat('o', chr(39), 'brien')) END THEN `order_date`
  ELSE raise_error('lakefill: 2025-03-09: the query returned a row outside the slice') END AS `order_date`
FROM lakefill_rows
UNION ALL
SELECT raise_error('lakefill: 2025-03-09: the query and the table give a selected column different types, so cast it in the query. It gave ' || '"' || CAST(`Tenant` AS STRING) || '"'), NULL, NULL, NULL
FROM lakefill_query LEFT JOIN (SELECT `Tenant` AS lakefill_stored FROM `sales`.`orders` WHERE FALSE) AS old ON TRUE
WHERE typeof(lakefill_stored) NOT IN ('string', typeof(`Tenant`))
  AND NOT (`Tenant` IS NOT NULL AND CASE WHEN typeof(`Tenant`) LIKE 'string%' THEN (`Tenant` = '007' OR `Tenant` = concat('o', chr(39), 'brien')) ELSE (`Tenant` = 007 OR `Tenant` = concat('o', chr(39), 'brien')) END)
  AND (`Tenant` IS NOT NULL AND CASE WHEN typeof(`Tenant`) LIKE 'string%' THEN (`Tenant` = '007' OR `Tenant` = concat('o', chr(39), 'brien')) ELSE (`Tenant` = 007 OR `Tenant` = concat('o', chr(39), 'brien')) END OR (((lower(trim(CAST(`Tenant` AS STRING)))) RLIKE '^([+]?0*(7[.][0-9]*|7(e[+]?0+)?|6[.][5-9][0-9]*))$') OR lower(trim(CAST(`Tenant` AS STRING))) IN (concat('o', chr(39), 'brien'))))
UNION ALL
SELECT raise_error('lakefill: 2025-03-09: the query returned no rows with ' || concat('Tenant = 007 or "o', chr(39), 'brien"') || ' (empty-slice)'), NULL, NULL, NULL
WHERE NOT EXISTS (SELECT 1 FROM lakefill_rows)
UNION ALL
SELECT raise_error('lakefill: 2025-03-09: the query and the table give a selected column different types, so cast it in the query. It gave ' || CAST(new.`Tenant` AS STRING)), NULL, NULL, NULL
FROM lakefill_rows AS new LEFT JOIN (SELECT `Tenant` FROM `sales`.`orders` WHERE FALSE) AS old ON TRUE
WHERE typeof(old.`Tenant`) LIKE 'string%' AND NOT typeof(new.`Tenant`) LIKE 'string%' AND CAST(new.`Tenant` AS STRING) NOT IN ('007', concat('o', chr(39), 'brien'))
UNION ALL
SELECT raise_error('lakefill: 2025-03-09: the table spells its dates otherwise than the job (see partition_format and grain), as in ' || CAST(`order_date` AS STRING)), NULL, NULL, NULL
FROM `sales`.`orders` WHERE left(typeof(`order_date`), 4) NOT IN ('date', 'time') AND NOT ((CAST(`order_date` AS STRING)) RLIKE '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])($|[ T/_-][0-9])')
  AND (`order_date` >= '2025-03-09' AND `order_date` < '2025-03-10' AND `Tenant` IS NOT NULL AND CASE WHEN typeof(`Tenant`) LIKE 'string%' THEN (`Tenant` = '007' OR `Tenant` = concat('o', chr(39), 'brien')) ELSE (`Tenant` = 007 OR `Tenant` = concat('o', chr(39), 'brien')) END
  OR ((CAST(`order_date` AS STRING)) RLIKE '(^|[^0-9])(2025[^0-9]?03[^0-9]?0[1-9]|2025[^0-9]0?3[^0-9]0?[1-9]([^0-9]|$)|(0?[1-9][^0-9]0?3|0?3[^0-9]0?[1-9])[^0-9]2025|(0[1-9]03|030[1-9])2025$)') AND `Tenant` IS NOT NULL AND CASE WHEN typeof(`Tenant`) LIKE 'string%' THEN (`Tenant` = '007' OR `Tenant` = concat('o', chr(39), 'brien')) ELSE (`Tenant` = 007 OR `Tenant` = concat('o', chr(39), 'brien')) END)
UNION ALL
SELECT raise_error('lakefill: 2025-03-09: a cast would be lossy: column ' || name || ' is ' || wanted || ', which cannot exactly hold ' || value), NULL, NULL, NULL
FROM (SELECT stack(4,
    'id', CAST(new.`id` AS STRING), typeof(new.`id`), typeof(old.`id`),
    'amount', CAST(new.`amount` AS STRING), typeof(new.`amount`), typeof(old.`amount`),
    'Tenant', CAST(new.`Tenant` AS STRING), typeof(new.`Tenant`), typeof(old.`Tenant`),
    'order_date', CAST(new.`order_date` AS STRING), typeof(new.`order_date`), typeof(old.`order_date`)) AS (name, value, given, wanted)
  FROM lakefill_rows AS new LEFT JOIN (SELECT * FROM `sales`.`orders` WHERE FALSE) AS old ON TRUE
  WHERE typeof(new.`id`) <> typeof(old.`id`) AND typeof(new.`id`) || typeof(old.`id`) NOT RLIKE 'int.*int$'
    OR typeof(new.`amount`) <> typeof(old.`amount`) AND typeof(new.`amount`) || typeof(old.`amount`) NOT RLIKE 'int.*int$'
    OR typeof(new.`Tenant`) <> typeof(old.`Tenant`) AND typeof(new.`Tenant`) || typeof(old.`Tenant`) NOT RLIKE 'int.*int$'
    OR typeof(new.`order_date`) <> typeof(old.`order_date`) AND typeof(new.`order_date`) || typeof(old.`order_date`) NOT RLIKE 'int.*int$')
WHERE CASE WHEN given = wanted THEN FALSE
  WHEN wanted = 'date' THEN given RLIKE '^timestamp' AND value NOT RLIKE ' 00:00:00$'
  WHEN given NOT RLIKE '^(decimal|double|float|bigint|int$)' OR try_cast(value AS DOUBLE) = 0 THEN FALSE
  WHEN wanted = 'float' THEN try_cast(CAST(try_cast(value AS FLOAT) AS STRING) AS DOUBLE) <> try_cast(value AS DOUBLE)
  WHEN wanted = 'double' THEN try_cast(CAST(try_cast(value AS DOUBLE) AS STRING) AS DECIMAL(38, 18)) <> try_cast(value AS DECIMAL(38, 18))
  WHEN wanted RLIKE '^decimal|int$' THEN length(regexp_extract(value, '[.]([0-9]*[1-9])'))
    > coalesce(try_cast(regexp_extract(value, 'E(.*)') AS INT), 0) + coalesce(try_cast(regexp_extract(wanted, ',([0-9]+)') AS INT), 0) END) UNION ALL SELECT id, NULL, NULL, NULL, NULL FROM range(1024)) AS lakefill_new(lakefill_marker, `lakefill_c0`, `lakefill_c1`, `lakefill_c2`, `lakefill_c3`)
) AS lakefill_source ON lakefill_marker = pmod(xxhash64(CAST(struct(`id`, `amount`, `Tenant`, `order_date`) AS STRING)), 1024) AND `order_date` >= '2025-03-09' AND `order_date` < '2025-03-10' AND `Tenant` IS NOT NULL AND CASE WHEN typeof(`Tenant`) LIKE 'string%' THEN (`Tenant` = '007' OR `Tenant` = concat('o', chr(39), 'brien')) ELSE (`Tenant` = 007 OR `Tenant` = concat('o', chr(39), 'brien')) END
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND lakefill_marker < 0 THEN INSERT (`id`, `amount`, `Tenant`, `order_date`) VALUES (lakefill_c0, lakefill_c1, lakefill_c2, lakefill_c3);
