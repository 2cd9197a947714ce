"""One call of the program, from its start to its result."""

from __future__ import annotations

import contextlib
import queue
import signal
import sys
import threading
from collections.abc import Iterator, Mapping
from types import FrameType
from typing import TYPE_CHECKING, TextIO

from lakefill._program import Program, encode
from lakefill._results import Error, Record, Report, Run
from lakefill._spark import THREAD_NAME, Spark, Task, describe_exception

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

    from lakefill._jobs import Job

PROTOCOL = 1


def call(
    command: str,
    subject: Mapping[str, object],
    options: Mapping[str, object],
    session: SparkSession | None,
    job: Job | None = None,
) -> Report:
    """Has the program do a command on a job or a run, and serves it meanwhile."""
    opening = encode(
        {"protocol": PROTOCOL, "command": command, "options": options, "has_session": session is not None, **subject}
    )
    spark = None if session is None else Spark(session, job if callable(job) else None)
    return _Call(Program(), spark).serve(opening)


def _progress_stream() -> TextIO:
    """A notebook shows standard error as an alarm, and a script's standard output is its own."""
    ipython = sys.modules.get("IPython")
    is_notebook = ipython is not None and hasattr(ipython.get_ipython(), "kernel")
    return sys.stdout if is_notebook else sys.stderr


def _report_in(end: Record | None) -> Report | None:
    return Report(end.document, end.text, end.html) if end and end.document else None


def _interrupt_with(end: Record | None) -> KeyboardInterrupt:
    """Gives a plain KeyboardInterrupt, which notebooks know. Its run is None unless one had started."""
    report = _report_in(end)
    interrupt = KeyboardInterrupt()
    vars(interrupt)["run"] = Run(report) if report and report.document.get("run") else None
    return interrupt


class _Call:
    """Statements run on threads of their own. The job's function, and all printing, run on the caller's thread."""

    def __init__(self, program: Program, spark: Spark | None) -> None:
        self._program = program
        self._spark = spark
        self._for_caller: queue.SimpleQueue[Record] = queue.SimpleQueue()
        self._tasks: dict[int, Task] = {}  # the requests that have not been answered
        self._was_interrupted = False

    def serve(self, opening: bytes) -> Report:
        reader = threading.Thread(target=self._read, name=THREAD_NAME, daemon=True)
        try:
            with self._taking_interrupts():
                reader.start()
                self._program.send(opening)
                end = self._serve_until_end()
                crash = self._program.last_words() if end is None else ""
                self._program.wait()
                self._tidy()
        except BaseException:
            # After a second interrupt nothing is waited for. Each statement still gives back its settings as it ends.
            threading.Thread(target=self._tidy, name=THREAD_NAME).start()
            raise
        finally:
            self._program.close()
        if self._was_interrupted:
            raise _interrupt_with(end)
        if end is None:
            raise Error(crash)
        return self._result(end)

    def _result(self, end: Record) -> Report:
        report = _report_in(end)
        if end.exit_status == 0 and report is not None:
            return report
        cause = self._spark.function_error if self._spark else None
        raise Error(end.error, end.exit_status, report) from cause

    def _read(self) -> None:
        try:
            for message in self._program.messages():
                self._dispatch(message)
        finally:
            self._for_caller.put(Record(kind="gone"))

    def _dispatch(self, message: Record) -> None:
        if message.kind == "cancel":
            if task := self._tasks.get(message.id):
                task.cancel()
            return
        if "id" in message:
            self._tasks[message.id] = Task(runs_to_end=message.get("runs_to_end", False))
        if "id" in message and message.kind != "build":
            threading.Thread(target=self._answer, args=(message,), name=THREAD_NAME).start()
        else:
            self._for_caller.put(message)

    def _serve_until_end(self) -> Record | None:
        """Gives the result, or None if the program has gone without one."""
        while True:
            message = self._for_caller.get()
            if message.kind == "gone":
                return None
            if message.kind == "end":
                return Record(message.body)
            if message.kind == "say":
                print(message.body, end="", file=_progress_stream(), flush=True)
            elif message.kind == "build":
                self._answer(message)

    def _answer(self, request: Record) -> None:
        assert self._spark is not None
        task = self._tasks[request.id]
        try:
            answer = {"result": self._spark.do(request.kind, request.body, task)}
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt):
                self._interrupt()
            answer = {"raised": describe_exception(error)}
        finally:
            task.end()
            del self._tasks[request.id]
        self._program.send(encode({"id": request.id, "body": answer}))

    def _interrupt(self) -> None:
        """Asks the program to stop. It cancels its statements, learns how they ended, and writes its journal."""
        self._was_interrupted = True
        self._program.send(encode({"interrupt": True}))

    @contextlib.contextmanager
    def _taking_interrupts(self) -> Iterator[None]:
        """Turns the first interrupt into a request to stop.

        An exception could strike while a setting is borrowed, and classic PySpark's handler would cancel every job,
        even a write that must run to its end. Only the job's function gets the exception at once.
        """
        previous = signal.getsignal(signal.SIGINT)
        if threading.current_thread() is not threading.main_thread() or not callable(previous):
            yield
            return

        def take(_number: int, _frame: FrameType | None) -> None:
            if self._was_interrupted:
                raise KeyboardInterrupt
            self._was_interrupted = True
            # This thread may be in the middle of a send.
            threading.Thread(target=self._interrupt, name=THREAD_NAME).start()
            if self._spark is not None and self._spark.is_in_function:
                raise KeyboardInterrupt

        signal.signal(signal.SIGINT, take)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, previous)

    def _tidy(self) -> None:
        """Ends the statements that a program which has gone left running, and then frees its views and sessions."""
        running = [task for task in list(self._tasks.values()) if task.has_started]
        for task in list(self._tasks.values()):
            task.cancel()
        for task in running:
            task.wait()
        if self._spark is not None:
            self._spark.tidy()
