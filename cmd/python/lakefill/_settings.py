"""Lends the caller's session some settings for one statement, and leaves each as it was found."""

from __future__ import annotations

import contextlib
import threading
import weakref
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


@dataclass
class _Loan:
    value: str
    original: str | None  # None if the setting was not set
    holders: int = 0


class Lender:
    """Statements that want the same values share them. One that wants another value waits until those have ended."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._loans: dict[str, _Loan] = {}
        self._sides: list[str] = []  # one for each holder that has taken a side

    @contextlib.contextmanager
    def lend(self, session: SparkSession, settings: Mapping[str, str], side: str = "") -> Iterator[None]:
        """Holds the settings for a block. Blocks of different sides never overlap, and "" is on neither."""
        with contextlib.ExitStack() as giving_back:
            with self._changed:
                self._changed.wait_for(lambda: self._is_free(settings, side))
                if side:
                    self._sides.append(side)
                    giving_back.callback(self._leave, side)
                for key, value in settings.items():
                    self._take(session, key, value)
                    giving_back.callback(self._give_back, session, key)
            yield

    def _is_free(self, settings: Mapping[str, str], side: str) -> bool:
        if side and any(other != side for other in self._sides):
            return False
        return all(self._loans[key].value == value for key, value in settings.items() if key in self._loans)

    def _take(self, session: SparkSession, key: str, value: str) -> None:
        loan = self._loans.get(key) or _Loan(value, session.conf.get(key, None))
        session.conf.set(key, value)  # even if it is lent already, since the job's function may have changed it
        loan.holders += 1
        self._loans[key] = loan

    def _give_back(self, session: SparkSession, key: str) -> None:
        with self._changed:
            loan = self._loans[key]
            loan.holders -= 1
            if loan.holders > 0:
                return
            del self._loans[key]
            self._changed.notify_all()
            if loan.original is None:
                session.conf.unset(key)
            else:
                session.conf.set(key, loan.original)

    def _leave(self, side: str) -> None:
        with self._changed:
            self._sides.remove(side)
            self._changed.notify_all()

    def original(self, session: SparkSession, key: str) -> str | None:
        """Gives the caller's own value of a setting, even while another is lent."""
        with self._changed:
            value: str | None = self._loans[key].original if key in self._loans else session.conf.get(key, None)
            return value


_lenders: weakref.WeakKeyDictionary[SparkSession, Lender] = weakref.WeakKeyDictionary()


def lender_of(session: SparkSession) -> Lender:
    """Gives the same one for all calls on a session, since they may run side by side."""
    return _lenders.setdefault(session, Lender())
