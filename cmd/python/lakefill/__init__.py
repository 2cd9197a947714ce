"""Safe backfills for lakehouse tables, from Python and on your own SparkSession.

    def build(spark, slice):
        return spark.table("raw.orders").where(col("day") == slice.day)

    run = lakefill.run(build, spark=spark, table="sales.orders", partition="day", first="2025-03-01", last="2025-03-31")

The lakefill program decides everything, and asks the package only to run SQL and to call the function.
"""

from lakefill._api import clean, diff, plan, publish, run, statements, undo
from lakefill._jobs import Function, Job, Slice
from lakefill._results import Cleaning, Diff, Error, Plan, Record, Run, Statements

__all__ = [
    "Cleaning",
    "Diff",
    "Error",
    "Function",
    "Job",
    "Plan",
    "Record",
    "Run",
    "Slice",
    "Statements",
    "clean",
    "diff",
    "plan",
    "publish",
    "run",
    "statements",
    "undo",
]
