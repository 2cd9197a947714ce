"""Lending settings to statements that run side by side."""

import random
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from typing import Any

from lakefill._settings import Lender


class Settings(dict[str, str]):
    def set(self, key: str, value: str) -> None:
        if key == "forbidden":
            raise PermissionError(key)
        self[key] = value

    def unset(self, key: str) -> None:
        del self[key]


class LenderTest(unittest.TestCase):
    def test_each_holder_sees_its_own_values_and_the_function_no_stamp(self) -> None:
        session: Any = SimpleNamespace(conf=Settings(zone="own"))
        lender = Lender()

        def hold(seed: int) -> None:
            chance = random.Random(seed)
            wanted = {"zone": chance.choice(["UTC", "Europe/Berlin"])}
            side = chance.choice(["", "function", "private"])
            if side == "private":
                wanted["stamp"] = str(seed)
            with lender.lend(session, wanted, side):
                time.sleep(0.001)
                self.assertLessEqual(wanted.items(), session.conf.copy().items())
                self.assertFalse(side == "function" and "stamp" in session.conf)

        with ThreadPoolExecutor(8) as threads:
            list(threads.map(hold, range(200)))
        self.assertEqual(session.conf, {"zone": "own"})

    def test_a_setting_that_is_refused_takes_back_the_others(self) -> None:
        session: Any = SimpleNamespace(conf=Settings(zone="own"))
        lender = Lender()
        with self.assertRaises(PermissionError):
            with lender.lend(session, {"zone": "UTC", "mode": "dynamic", "forbidden": "x"}, "private"):
                self.fail("the statement ran without its settings")
        with lender.lend(session, {}, "function"):
            self.assertEqual(session.conf, {"zone": "own"})
