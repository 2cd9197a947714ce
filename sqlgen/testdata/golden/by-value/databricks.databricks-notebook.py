# Databricks notebook source
# MAGIC %md
# MAGIC # Backfill of `sales.customers`
# MAGIC
# MAGIC Running this **replaces the rows of 7, "it\u0027s \u0024\u007bx\u007d"**, in that order.
# MAGIC Slices: 2, of one value each, by `tenant` in the time zone `UTC`.
# MAGIC
# MAGIC A write fails, and leaves its slice as it was, if the query returns a row outside the slice or no rows at all.
# MAGIC Running it twice is the same as running it once. To resume after a failure, set `first` to the slice that failed.
# MAGIC
# MAGIC lakefill: for Delta tables on Databricks: SQL warehouses, serverless, or runtime 12.2 or later.

# COMMAND ----------

from collections.abc import Iterator
from contextlib import contextmanager

# COMMAND ----------

dbutils.widgets.text("first", "7", "First slice")
dbutils.widgets.text("last", "it's ${x}", "Last slice")
dbutils.widgets.dropdown("dry_run", "false", ["false", "true"], "Only count")
first, last, dry_run = (dbutils.widgets.get(name) for name in ("first", "last", "dry_run"))

# COMMAND ----------

TABLE = "`sales`.`customers`"
SETTINGS = {
    "spark.sql.session.timeZone": "UTC",
}
WRITE = """\
MERGE INTO `sales`.`customers` USING (
SELECT * FROM (SELECT -1 - pmod(xxhash64(CAST(struct(`id`, `name`, `tenant`) AS STRING)), 1024), * FROM (WITH lakefill_rows AS (
SELECT id, name, tenant FROM raw.customers WHERE tenant = {value}
)
SELECT `id`, `name`, CASE
  WHEN {where} THEN `tenant`
  ELSE raise_error('lakefill: {label}: the query returned a row outside the slice') END AS `tenant`
FROM lakefill_rows{guards}
UNION ALL
SELECT raise_error('lakefill: {label}: a cast would be lossy: column ' || name || ' is ' || wanted || ', which cannot exactly hold ' || value), NULL, NULL
FROM (SELECT stack(3,
    'id', CAST(new.`id` AS STRING), typeof(new.`id`), typeof(old.`id`),
    'name', CAST(new.`name` AS STRING), typeof(new.`name`), typeof(old.`name`),
    'tenant', CAST(new.`tenant` AS STRING), typeof(new.`tenant`), typeof(old.`tenant`)) AS (name, value, given, wanted)
  FROM lakefill_rows AS new LEFT JOIN (SELECT * FROM `sales`.`customers` WHERE FALSE) AS old ON TRUE
  WHERE typeof(new.`id`) <> typeof(old.`id`) AND typeof(new.`id`) || typeof(old.`id`) NOT RLIKE 'int.*int$'
    OR typeof(new.`name`) <> typeof(old.`name`) AND typeof(new.`name`) || typeof(old.`name`) NOT RLIKE 'int.*int$'
    OR typeof(new.`tenant`) <> typeof(old.`tenant`) AND typeof(new.`tenant`) || typeof(old.`tenant`) NOT RLIKE 'int.*int$')
WHERE CASE WHEN given = wanted THEN FALSE
  WHEN wanted = 'date' THEN given RLIKE '^timestamp' AND value NOT RLIKE ' 00:00:00$'
  WHEN given NOT RLIKE '^(decimal|double|float|bigint|int$)' OR try_cast(value AS DOUBLE) = 0 THEN FALSE
  WHEN wanted = 'float' THEN try_cast(CAST(try_cast(value AS FLOAT) AS STRING) AS DOUBLE) <> try_cast(value AS DOUBLE)
  WHEN wanted = 'double' THEN try_cast(CAST(try_cast(value AS DOUBLE) AS STRING) AS DECIMAL(38, 18)) <> try_cast(value AS DECIMAL(38, 18))
  WHEN wanted RLIKE '^decimal|int$' THEN length(regexp_extract(value, '[.]([0-9]*[1-9])'))
    > coalesce(try_cast(regexp_extract(value, 'E(.*)') AS INT), 0) + coalesce(try_cast(regexp_extract(wanted, ',([0-9]+)') AS INT), 0) END) UNION ALL SELECT id, NULL, NULL, NULL FROM range(1024)) AS lakefill_new(lakefill_marker, `lakefill_c0`, `lakefill_c1`, `lakefill_c2`)
) AS lakefill_source ON lakefill_marker = pmod(xxhash64(CAST(struct(`id`, `name`, `tenant`) AS STRING)), 1024) AND {where}
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND lakefill_marker < 0 THEN INSERT (`id`, `name`, `tenant`) VALUES (lakefill_c0, lakefill_c1, lakefill_c2)"""


def write(step: dict[str, str]) -> None:
    """Replace one step's rows. The guards are in the statement, so they fail the write itself."""
    spark.sql(WRITE.format(**step))

# COMMAND ----------

# What each write puts in the place of the names in braces.
STEPS = [
    {"name": "7", "label": "7", "where": "CASE WHEN typeof(`tenant`) LIKE 'string%' THEN `tenant` = '7' ELSE `tenant` = 7 END", "value": "'7'", "guards": "\nUNION ALL\nSELECT raise_error('lakefill: 7: the query returned no rows (empty-slice)'), NULL, NULL\nWHERE NOT EXISTS (SELECT 1 FROM lakefill_rows)\nUNION ALL\nSELECT raise_error('lakefill: 7: the query and the table give a selected column different types, so cast it in the query. It gave ' || CAST(new.`tenant` AS STRING)), NULL, NULL\nFROM lakefill_rows AS new LEFT JOIN (SELECT `tenant` FROM `sales`.`customers` WHERE FALSE) AS old ON TRUE\nWHERE typeof(old.`tenant`) LIKE 'string%' AND NOT typeof(new.`tenant`) LIKE 'string%' AND CAST(new.`tenant` AS STRING) NOT IN ('7')\nUNION ALL\nSELECT raise_error('lakefill: 7: a selected column is a CHAR that pads its values, so give each with its blanks, as in ' || '\"' || concat(CAST(`tenant` AS STRING), '') || '\"'), NULL, NULL\nFROM `sales`.`customers` WHERE CASE WHEN typeof(`tenant`) LIKE 'string%' THEN `tenant` = '7' ELSE `tenant` = 7 END\n  AND typeof(`tenant`) LIKE 'string%' AND concat(CAST(`tenant` AS STRING), '') NOT IN ('7')"},
    {"name": "it's ${x}", "label": "' || concat('\"it', chr(39), 's $', chr(123), 'x}\"') || '", "where": "`tenant` = concat('it', chr(39), 's $', chr(123), 'x}')", "value": "concat('it', chr(39), 's $', chr(123), 'x}')", "guards": "\nUNION ALL\nSELECT raise_error('lakefill: ' || concat('\"it', chr(39), 's $', chr(123), 'x}\"') || ': the query returned no rows (empty-slice)'), NULL, NULL\nWHERE NOT EXISTS (SELECT 1 FROM lakefill_rows)\nUNION ALL\nSELECT raise_error('lakefill: ' || concat('\"it', chr(39), 's $', chr(123), 'x}\"') || ': the query and the table give a selected column different types, so cast it in the query. It gave ' || CAST(new.`tenant` AS STRING)), NULL, NULL\nFROM lakefill_rows AS new LEFT JOIN (SELECT `tenant` FROM `sales`.`customers` WHERE FALSE) AS old ON TRUE\nWHERE typeof(old.`tenant`) LIKE 'string%' AND NOT typeof(new.`tenant`) LIKE 'string%' AND CAST(new.`tenant` AS STRING) NOT IN (concat('it', chr(39), 's $', chr(123), 'x}'))\nUNION ALL\nSELECT raise_error('lakefill: ' || concat('\"it', chr(39), 's $', chr(123), 'x}\"') || ': a selected column is a CHAR that pads its values, so give each with its blanks, as in ' || '\"' || concat(CAST(`tenant` AS STRING), '') || '\"'), NULL, NULL\nFROM `sales`.`customers` WHERE `tenant` = concat('it', chr(39), 's $', chr(123), 'x}')\n  AND typeof(`tenant`) LIKE 'string%' AND concat(CAST(`tenant` AS STRING), '') NOT IN (concat('it', chr(39), 's $', chr(123), 'x}'))"},
]

# COMMAND ----------

def check_table() -> None:
    """Refuse a table on which this form of write is not safe."""
    described = spark.sql(f"DESCRIBE TABLE EXTENDED {TABLE}").collect()
    details = {row[0]: str(row[1]).lower() for row in described}
    if details.get("Provider") not in ["delta"]:
        raise ValueError(f"{TABLE} has the format {details.get('Provider')}: generate this again with another --target")
    columns = spark.table(TABLE).columns
    if [name.lower() for name in columns] != [name.lower() for name in ["id", "name", "tenant"]]:
        raise ValueError(f"{TABLE} has the columns {columns}: correct columns in the job, and generate this again")


def chosen_steps() -> list[dict[str, str]]:
    """The steps from first to last. They can narrow the range, and never widen it."""
    starts = ends = [step["name"] for step in STEPS]
    if str(first) not in starts or str(last) not in ends[starts.index(str(first)) :]:
        raise ValueError(f"first must start a step and last must end one, within {starts[0]}..{ends[-1]}")
    if str(dry_run).lower() not in ("true", "false"):
        raise ValueError("dry_run must be true or false")
    return STEPS[starts.index(str(first)) : ends.index(str(last)) + 1]


@contextmanager
def pinned_settings() -> Iterator[None]:
    """Apply SETTINGS, and leave the session as it was."""
    earlier = {key: spark.conf.get(key, None) for key in SETTINGS}
    try:
        for key, value in SETTINGS.items():
            spark.conf.set(key, value)
        yield
    finally:
        for key, old in earlier.items():
            if old is None:
                spark.conf.unset(key)
            else:
                spark.conf.set(key, old)

# COMMAND ----------

check_table()
writes = str(dry_run).lower() == "false"
counts: list[tuple[str, int, int]] = []
for step in chosen_steps():
    with pinned_settings():
        before = after = spark.table(TABLE).where(step["where"]).count()
        if writes:
            write(step)
            after = spark.table(TABLE).where(step["where"]).count()
    counts.append((step["name"], before, after))
    print(f"{step['name']}: {before:,} rows before, {after:,} after")

# COMMAND ----------

rows_before, rows_after = (sum(count[column] for count in counts) for column in (1, 2))
if writes:
    print(f"Replaced {rows_before:,} rows with {rows_after:,}.")
else:
    print(f"This dry run wrote nothing. A real one would replace {rows_before:,} rows.")
