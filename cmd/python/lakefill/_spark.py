"""Does what the program asks of the caller's SparkSession."""

from __future__ import annotations

import base64
import contextlib
import inspect
import json
import logging
import threading
import traceback
import uuid
from collections.abc import Iterator
from datetime import datetime, timezone
from decimal import Decimal
from typing import TYPE_CHECKING

from lakefill import _sessions
from lakefill._checkpoints import Checkpoints
from lakefill._fingerprint import is_library_file
from lakefill._jobs import Function, Slice
from lakefill._results import Record
from lakefill._settings import lender_of

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

THREAD_NAME = "lakefill"
TIME_ZONE = "spark.sql.session.timeZone"

# The sides that take turns in the caller's session.
FUNCTION = "function"
PRIVATE = "private"


class Cancelled(Exception):
    """The request was cancelled before it reached Spark."""


class FunctionError(Exception):
    """Wraps, as its cause, what went wrong in the job's function."""

    def __init__(self, file: str, line: int) -> None:
        super().__init__(file, line)
        self.file = file
        self.line = line


class Task:
    """One request of the program's, which another thread may cancel."""

    def __init__(self, runs_to_end: bool) -> None:
        self.has_started = False
        self._runs_to_end = runs_to_end  # as a write must that would lose rows if it were stopped
        self._tag = _sessions.tag_of(str(uuid.uuid4()))
        self._session: SparkSession | None = None
        self._is_cancelled = False
        self._ended = threading.Event()

    @contextlib.contextmanager
    def running_in(self, session: SparkSession) -> Iterator[None]:
        self._session = session
        if self._is_cancelled:
            raise Cancelled
        with _sessions.tagged(session, self._tag):
            yield

    def cancel(self) -> None:
        if not self._is_cancelled and not self._runs_to_end:
            self._is_cancelled = True
            threading.Thread(target=self._keep_interrupting, name=THREAD_NAME, daemon=True).start()

    def _keep_interrupting(self) -> None:
        """Asks again and again, because the first request may overtake the statement."""
        while self._session is not None:
            _sessions.interrupt(self._session, self._tag)
            if self._ended.wait(timeout=0.5):
                return

    def end(self) -> None:
        self._ended.set()

    def wait(self) -> None:
        self._ended.wait()


class Spark:
    """The caller's session, and the copies and views that one call has made of it and in it."""

    def __init__(self, session: SparkSession, function: Function | None) -> None:
        if not hasattr(session, "sql") or not hasattr(session, "conf"):
            raise TypeError(f"spark must be a SparkSession, and this is {type(session).__name__}")
        self.function_error: BaseException | None = None  # the first
        self.is_in_function = False
        self._session = session
        self._function = function
        self._lender = lender_of(session)
        self._copies: dict[str, SparkSession] = {}
        self._released: list[SparkSession] = []
        self._views: set[str] = set()
        self._checkpoints = Checkpoints()
        _keep_errors_out_of_the_log()

    def do(self, kind: str, request: Record, task: Task) -> object:
        task.has_started = True
        if kind == "sql":
            return self._run(request, task)
        if kind == "build":
            self._build(request, task)
            return None
        quick = {
            "server": self._describe,
            "copy": self._copy,
            "close": self._close,
            "stop": self._stop,
            "setting": self._get,
            "set": self._set,
            "try": self._try,
            "drop": self._drop,
            "release": self._release,
        }
        return quick[kind](request)

    def tidy(self) -> None:
        self._checkpoints.release_all()
        for view in list(self._views):
            with contextlib.suppress(Exception):  # the session has gone, and its views with it
                self._drop(Record(view=view))
        for session_id in list(self._copies):
            self._close(Record(session=session_id))
        self._released.clear()

    def _chosen(self, request: Record) -> SparkSession:
        return self._copies[request.session] if request.session else self._session

    def _describe(self, _request: Record) -> object:
        def setting(key: str) -> str:
            with contextlib.suppress(Exception):  # a platform may hide it
                return str(self._lender.original(self._session, key) or self._session.conf.get(key))
            return ""

        return {
            "version": self._session.version,
            "zone": setting(TIME_ZONE),
            "warehouse": setting("spark.sql.warehouse.dir"),
            "default_format": setting("spark.sql.sources.default"),
            "remote": _sessions.remote_of(self._session),
            "is_databricks": _sessions.is_databricks(self._session),
        }

    def _copy(self, request: Record) -> object:
        with self._lender.lend(self._session, {}, FUNCTION):  # or it could inherit another call's stamp
            twin = _sessions.copy_of(self._session, request.session)
        if twin is not None:
            self._copies[request.session] = twin
        return {"copied": twin is not None}

    def _close(self, request: Record) -> None:
        twin = self._copies.pop(request.session)
        _sessions.release(twin)
        # Collecting a Spark Connect session stops threads that all share, so it is kept until the call's end.
        self._released.append(twin)

    def _stop(self, request: Record) -> None:
        _sessions.stop_abandoned(self._session, request.session)

    def _get(self, request: Record) -> object:
        if request.session:
            return {"value": self._chosen(request).conf.get(request.key, None)}
        return {"value": self._lender.original(self._session, request.key)}

    def _set(self, request: Record) -> None:
        for key, value in request.settings.items():
            self._copies[request.session].conf.set(key, value)

    def _try(self, request: Record) -> None:
        session = self._chosen(request)
        with lender_of(session).lend(session, request.settings, PRIVATE):
            pass

    def _run(self, request: Record, task: Task) -> object:
        session = self._chosen(request)
        side = PRIVATE if request.is_private else ""
        with (
            lender_of(session).lend(session, request.borrows or {}, side),
            task.running_in(session),
            _sessions.tagged(session, _sessions.tag_of(request.owner)),
        ):
            if request.wants == "nothing":
                session.sql(request.statement)
                return {}
            frame = _sessions.frame_of(session, request.statement)
            if request.wants == "checkpoint":
                place = request.checkpoint
                self._checkpoints.keep(frame, place.view, self._chosen(place), place.is_handed_over)
                return {}
            if request.wants == "columns":
                return {"schema": frame.schema.jsonValue()}
            return {"rows": [[_as_text(value) for value in row] for row in frame.collect()]}

    def _build(self, request: Record, task: Task) -> None:
        assert self._function is not None
        self._views.add(request.view)
        with self._lender.lend(self._session, request.borrows, FUNCTION), task.running_in(self._session):
            try:
                self.is_in_function = True
                self._make_view(self._function(self._session, Slice(request.slice)), request.view)
            except Exception as error:
                self.function_error = self.function_error or error
                raise FunctionError(*_place_of(error, self._function)) from error
            finally:
                self.is_in_function = False

    def _make_view(self, frame: DataFrame, view: str) -> None:
        if not hasattr(type(frame), "createOrReplaceTempView"):
            raise TypeError(f"it returned {type(frame).__module__}.{type(frame).__name__}, and no Spark DataFrame")
        frame.createOrReplaceTempView(view)
        # One session may have several objects in Python.
        if frame.sparkSession is not self._session and not self._session.catalog.tableExists(view):
            frame.sparkSession.catalog.dropTempView(view)
            raise ValueError("it returned a DataFrame of another SparkSession")

    def _drop(self, request: Record) -> None:
        self._session.catalog.dropTempView(request.view)
        self._views.discard(request.view)

    def _release(self, request: Record) -> None:
        self._checkpoints.release(request.view)


def _place_of(error: BaseException, function: Function) -> tuple[str, int]:
    """Gives the last line of the user's own code that an exception passed through, or else the function's first."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if frame.filename != __file__ and not is_library_file(frame.filename) and "lakefill/_" not in frame.filename:
            return frame.filename, frame.lineno or 0
    code = getattr(inspect.unwrap(getattr(function, "func", function)), "__code__", None)
    return (code.co_filename, code.co_firstlineno) if code else (type(function).__name__, 0)


def describe_exception(error: BaseException) -> dict[str, object]:
    """Gives an exception as the program takes it."""
    if isinstance(error, FunctionError) and error.__cause__ is not None:
        return {**describe_exception(error.__cause__), "file": error.file, "line": error.line}
    if isinstance(error, KeyboardInterrupt):
        error = Cancelled()
    described: dict[str, object] = {"classes": [kind.__name__ for kind in type(error).__mro__]}
    with contextlib.suppress(Exception):  # classic PySpark asks the JVM, which may have gone
        described["message"] = str(error)
        # PySpark has spelled this field in three ways.
        stacks = (getattr(error, name, None) for name in ("_stacktrace", "_stackTrace", "stackTrace"))
        described["stack"] = next((stack for stack in stacks if isinstance(stack, str)), "")
    return described


def _as_text(value: object) -> str | None:
    """Spells a value as the program expects it of every session: an instant as in RFC 3339, and a map as JSON."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, datetime):  # PySpark gives it in this process's zone
        return value.astimezone(timezone.utc).isoformat()
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, bytes | bytearray):
        return base64.b64encode(value).decode()
    if isinstance(value, bool | dict | list | tuple):
        return json.dumps(value, default=_as_text)
    return str(value)


def _is_not_ours(record: logging.LogRecord) -> bool:
    return record.threadName != THREAD_NAME


def _keep_errors_out_of_the_log() -> None:
    """PySpark 4 prints each failed statement with its stack. The program expects some, and reports the others."""
    with contextlib.suppress(ImportError):
        from pyspark.logger import PySparkLogger

        for name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
            PySparkLogger.getLogger(name).addFilter(_is_not_ours)
