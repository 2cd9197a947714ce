"""What the functions return and raise. The program has made the JSON, the text and the HTML."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


class Record(dict[str, Any]):
    """An object of the program's JSON, whose keys are also its attributes."""

    def __getattr__(self, name: str) -> Any:  # noqa: ANN401 - JSON may hold anything
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"no {name} among {', '.join(self)}") from None


@dataclass(frozen=True)
class Report:
    """A command's result, in each of its forms."""

    document: Record
    text: str
    html: str


class _Shown(Record):
    """A command's JSON, which prints as text and shows as HTML in a notebook."""

    def __init__(self, report: Report) -> None:
        super().__init__(report.document)
        self._report = report

    def __repr__(self) -> str:
        return self._report.text.rstrip()

    def _repr_html_(self) -> str:
        return self._report.html


class Plan(_Shown):
    """What a run would do: the JSON of `lakefill plan`."""

    slices: list[Record]
    hazards: list[Record]
    warnings: list[Record]
    refusals: list[str]
    fingerprint: str


class Run(_Shown):
    """A backfill, a publishing or an undo: the JSON of `lakefill run`."""

    status: str
    slices: list[Record]
    warnings: list[Record]

    @property
    def id(self) -> str:
        """Names the run to diff, publish and undo, and stays the same when it is resumed."""
        return str(self["run"])


class Diff(_Shown):
    """What a run changed, or has staged: the JSON of `lakefill diff`."""

    slices: list[Record]
    total: Record


class Cleaning(_Shown):
    """What runs had left, and whether each was removed: the JSON of `lakefill clean`."""

    leftovers: list[Record]


class Statements(list[str]):
    """A backfill's statements, in order. Fetch each one's result, since a guard may be a SELECT."""

    slices: list[Record]
    """The same statements, slice by slice."""
    notice: list[str]
    """What to know before running them."""

    def __init__(self, report: Report) -> None:
        self.slices = report.document["slices"]
        self.notice = report.document["notice"] or []
        super().__init__(statement for step in self.slices for statement in step["statements"])


class Error(Exception):
    """A mistake, a refusal or a failed slice. If the job's function raised an exception, that is its cause."""

    plan: Plan | None
    """The plan that was refused, if nothing was written."""
    run: Run | None
    """The run, if it started."""
    exit_status: int
    """The program's: 1 for a refusal or a failure, and 2 for a mistake in the job or the options."""

    def __init__(self, message: str, exit_status: int = 1, report: Report | None = None) -> None:
        super().__init__(message)
        self.exit_status = exit_status
        self.plan = None
        self.run = None
        if report is not None and report.document.get("run"):
            self.run = Run(report)
        elif report is not None:
            self.plan = Plan(report)
