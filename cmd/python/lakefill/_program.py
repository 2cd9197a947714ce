"""Finds and starts the lakefill program, and exchanges lines of JSON with it."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping, Set
from datetime import date, timedelta
from decimal import Decimal
from importlib import metadata
from pathlib import Path

from lakefill._results import Error, Record

HOUR = timedelta(hours=1)
FILE_NAME = "lakefill.exe" if os.name == "nt" else "lakefill"


def find() -> str:
    """Gives the program that LAKEFILL_PROGRAM names, or else the one that was installed with the package."""
    if named := os.environ.get("LAKEFILL_PROGRAM"):
        return named
    candidates = [Path(__file__).parent.parent / "bin" / FILE_NAME]  # where pip install --target puts it
    with contextlib.suppress(metadata.PackageNotFoundError):
        candidates += [Path(file.locate()) for file in metadata.files("lakefill") or [] if file.name == FILE_NAME]
    for candidate in candidates:
        if candidate.is_file():
            return str(candidate)
    if on_path := shutil.which("lakefill"):
        return on_path
    raise Error("the lakefill program is missing\n  Install the package's wheel, or set LAKEFILL_PROGRAM to its path.")


def spell(value: object) -> object:
    """Gives an option's value that JSON has no type for, as the command line would have it."""
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, timedelta):
        return f"{value.total_seconds():f}s" if value % HOUR else f"{value // HOUR}h"
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        return sorted(value, key=str)
    if isinstance(value, range | Iterator):
        return list(value)
    if hasattr(value, "tolist"):  # NumPy's and pandas' arrays and numbers
        return value.tolist()
    raise TypeError(f"an option cannot be {type(value).__name__}: give text, a number, a date, a list or a dict")


def encode(message: Mapping[str, object]) -> bytes:
    return json.dumps(message, default=spell, allow_nan=False).encode() + b"\n"


class Program:
    """The program, started for one call. Any thread may send."""

    def __init__(self) -> None:
        self._sending = threading.Lock()
        self._last_words = tempfile.TemporaryFile()
        path = find()
        try:
            # In a session of its own, an interrupt reaches it only through the call, and so only once.
            self._process = subprocess.Popen(
                [path, "python"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._last_words,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same for Windows
            )
        except OSError as error:
            self._last_words.close()
            raise Error(f"the program {path} cannot be started: {error.strerror}") from error
        assert self._process.stdin and self._process.stdout
        self._input = self._process.stdin
        self._output = self._process.stdout

    def send(self, line: bytes) -> None:
        """Does nothing if the program has gone, which the reader learns for itself."""
        with self._sending, contextlib.suppress(OSError, ValueError):
            self._input.write(line)
            self._input.flush()

    def messages(self) -> Iterator[Record]:
        """Gives what the program says, until it ends."""
        with self._output:
            for line in self._output:
                if line.startswith(b'{"kind"') and line.endswith(b"\n"):  # an engine's library may print too
                    yield json.loads(line, object_hook=Record)

    def last_words(self) -> str:
        """Says why a program ended before its result."""
        status = self._process.wait()
        self._last_words.seek(0)
        said = self._last_words.read().decode(errors="replace").strip()
        return f"the lakefill program ended with status {status}, and no result\n{said}".strip()

    def close(self) -> None:
        """Hangs up. A program that is still at work takes that for an interrupt, and ends by itself."""
        with self._sending, contextlib.suppress(OSError):
            self._input.close()
        self._last_words.close()

    def wait(self) -> None:
        self._process.wait()
