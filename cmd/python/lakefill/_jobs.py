"""What a job may be, and what its function is given."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from datetime import date, datetime
from typing import TYPE_CHECKING, TypeAlias

from lakefill._fingerprint import fingerprint

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


class Slice:
    """The slice, or the batch of slices, whose rows a function is to give. Its fields are a query's markers."""

    start: date
    """The first day. For grain="hour" it is a datetime with its offset."""
    end: date
    """The day or hour after the last, which is excluded."""
    start_ts: datetime
    """The start as an instant, in the job's time zone."""
    end_ts: datetime
    day: date
    """The day on which the slice starts. A job with a batch has none."""
    value: str
    """The partition's value, for grain="value", which has no other field."""

    def __init__(self, markers: Mapping[str, str]) -> None:
        for name in ("start", "end", "start_ts", "end_ts", "day"):
            if text := markers.get(name):
                is_date = len(text) == len("2025-03-01")
                setattr(self, name, date.fromisoformat(text) if is_date else datetime.fromisoformat(text))
        if "value" in markers:
            self.value = markers["value"]

    if not TYPE_CHECKING:  # or a type checker would accept any field

        def __getattr__(self, name: str) -> object:
            raise AttributeError(f"this job's slices have no {name}, only {', '.join(vars(self))}")

    def __repr__(self) -> str:
        return "Slice(" + ", ".join(f"{name}={value}" for name, value in vars(self).items()) + ")"


Function: TypeAlias = Callable[["SparkSession", Slice], "DataFrame"]
Job: TypeAlias = Function | str | os.PathLike[str]


def describe(job: Job) -> dict[str, object]:
    """Gives a job as the program takes it. The program tells SQL text from a path."""
    if isinstance(job, str):
        return {"text": job}
    if isinstance(job, os.PathLike):
        return {"path": os.fspath(job)}
    if hasattr(type(job), "createOrReplaceTempView"):
        raise TypeError("a DataFrame has no slices: pass a function that takes (spark, slice) and returns one")
    if not callable(job):
        raise TypeError(f"a job is a function, SQL text or a path, and this is {type(job).__name__}")
    named = getattr(job, "func", job)
    return {"function": {"name": getattr(named, "__name__", type(named).__name__), **fingerprint(job)}}
