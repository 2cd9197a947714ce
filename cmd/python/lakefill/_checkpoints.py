"""Keeps computed rows on Spark's executors, under temporary views."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING

from lakefill import _sessions

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


class Checkpoints:
    """The checkpoints of one call."""

    def __init__(self) -> None:
        self._live: dict[str, tuple[SparkSession, DataFrame]] = {}

    def keep(self, frame: DataFrame, view: str, reader: SparkSession, is_handed_over: bool) -> None:
        """Computes a DataFrame now, for a reader that is the frame's own session unless the rows are handed over."""
        rows = _sessions.checkpoint_of(frame)
        self._live[view] = (reader, rows)
        if is_handed_over:
            _hand_over(rows, view, reader)
        else:
            rows.createTempView(view)

    def release(self, view: str) -> None:
        if view in self._live:
            reader, rows = self._live[view]
            reader.catalog.dropTempView(view)
            _sessions.free_checkpoint(rows)
            del self._live[view]

    def release_all(self) -> None:
        for view in list(self._live):
            with contextlib.suppress(Exception):  # the session has gone, and its views with it
                self.release(view)


def _hand_over(rows: DataFrame, view: str, reader: SparkSession) -> None:
    """Only a global view leads from one session to another. It is dropped at once, since all can read it."""
    rows.createGlobalTempView(view)
    try:
        reader.table(f"global_temp.{view}").createTempView(view)
    finally:
        reader.catalog.dropGlobalTempView(view)
