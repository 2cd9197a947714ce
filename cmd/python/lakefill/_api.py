"""The package's functions. Each is one command of the program."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lakefill._call import call
from lakefill._jobs import Job, describe
from lakefill._results import Cleaning, Diff, Plan, Run, Statements

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def run(job: Job, *, spark: SparkSession | None = None, **options: object) -> Run:
    """Backfills a table, without asking first. After an error or an interrupt, the same call resumes.

    The job is a function that takes the session and a Slice and returns a DataFrame, or SQL text, or a path.
    Without spark, the connections of lakefill.yaml are used.

    The options are the keys of a job's header and the flags of `lakefill run`, with _ in the place of -.
    first and last are the first and last slice, and latest is the flag --last.
    With stage=True the rows are checked and kept for publish, and the run's status is "staged".

    Raises Error for a mistake, a refusal or a failed slice.
    """
    return Run(call("run", describe(job), options, spark, job))


def plan(job: Job, *, spark: SparkSession | None = None, **options: object) -> Plan:
    """Says what run would do with the same arguments, and writes nothing. Raises Error if run would refuse to start."""
    return Plan(call("plan", describe(job), options, spark, job))


def statements(job: Job, *, spark: SparkSession | None = None, **options: object) -> Statements:
    """Gives a SQL job's statements, as `lakefill gen` does. With spark, the table tells which target they are for."""
    return Statements(call("statements", describe(job), options, spark))


def diff(run: Run | str, *, spark: SparkSession | None = None, **options: object) -> Diff:
    """Compares the rows that a run replaced with those that it wrote, or the table with those that it has staged.

    It takes the run or its id.
    """
    return Diff(call("diff", _name(run), options, spark))


def publish(run: Run | str, *, spark: SparkSession | None = None, **options: object) -> Run:
    """Publishes the very rows that a run has staged, without asking first. It needs neither the job nor its sources.

    The options are the flags of `lakefill publish`.
    Raises Error if the staged rows are not intact, or if one of their slices has been written since.
    """
    return Run(call("publish", _name(run), options, spark))


def undo(run: Run | str, *, spark: SparkSession | None = None, **options: object) -> Run:
    """Puts back the slices that a run replaced, without asking first. An undo is a run too, so it can be undone."""
    return Run(call("undo", _name(run), options, spark))


def clean(run: Run | str, *, spark: SparkSession | None = None, **options: object) -> Cleaning:
    """Discards the rows that a run has staged, or releases those that it keeps for an undo, without asking first.

    Like `lakefill clean RUN`, it also removes what failed runs have left, and what has been kept for long enough.
    """
    return Cleaning(call("clean", _name(run), options, spark))


def _name(run: Run | str) -> dict[str, object]:
    run_id = run.id if isinstance(run, Run) else run
    if not isinstance(run_id, str):
        raise TypeError(f"expected a run or its id, and got {type(run).__name__}")
    return {"run": run_id}
