"""Which changes to a notebook make its function another job."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

from lakefill._fingerprint import fingerprint


def digest_after(*cells: str) -> object:
    """Runs cells that have no source file, and sums up their build."""
    scope: dict[str, Any] = {"__name__": "__main__"}
    for number, cell in enumerate(cells):
        exec(compile(cell, f"<cell {number}>", "exec"), scope)
    return fingerprint(scope["build"])["digest"]


# In each of these, N stands for a number that decides the rows.
DECIDING = {
    "a constant": "def build(s, d): return N",
    "a default": "def build(s, d, rate=N): return rate",
    "a keyword's default": "def build(s, d, *, rate=N): return rate",
    "a keyword's name": "def build(s, d): return s.f(kN=1)",
    "a global": "RATE = N\ndef build(s, d): return RATE",
    "a global in a lambda": "RATE = N\ndef build(s, d): return s.map(lambda x: [y * RATE for y in x])",
    "a dict's value": "RATES = {'EUR': [N]}\ndef build(s, d): return RATES['EUR']",
    "a value that is stored": "RATE = N\ndef build(s, d):\n x = {}\n x[d] = RATE\n return x",
    "a helper's helper": "def g(): return N\ndef f(): return g() or f()\ndef build(s, d): return f()",
    "a closure": "def make(rate): return lambda s, d: rate\nbuild = make(N)",
    "a partial": "import functools\nbuild = functools.partial(lambda s, d, rate: rate, rate=N)",
    "a cached helper": "import functools\n@functools.cache\ndef f(): return N\ndef build(s, d): return f()",
    "a decorated function": "import contextlib\n@contextlib.contextmanager\ndef f(): yield N\nbuild = lambda s, d: f()",
    "an object's field": "class Job:\n def __call__(self, s, d): return self.rate\nbuild = Job()\nbuild.rate = N",
    "another method": "class Job:\n def f(self): return N\n def go(self, s, d): return self.f()\nbuild = Job().go",
    "a base class": "class A:\n rate = N\nclass B(A): pass\ndef build(s, d): return B.rate",
    "a dataclass": "import dataclasses\n@dataclasses.dataclass\nclass C:\n n: int\nc = C(N)\nbuild = lambda s, d: c.n",
    "an enum": "import enum\nE = enum.Enum('E', {'A': N})\nbuild = lambda s, d: E.A",
    "a date": "import datetime\nCUT = datetime.date(2025, 3, N)\nbuild = lambda s, d: CUT",
}


class FingerprintTest(unittest.TestCase):
    def test_it_covers_what_decides_the_rows(self) -> None:
        for name, cell in DECIDING.items():
            with self.subTest(name):
                one, two = (cell.replace("N", number) for number in "12")
                self.assertEqual(digest_after(one), digest_after(one))
                self.assertNotEqual(digest_after(one), digest_after(two))

    def test_it_covers_which_statements_a_condition_governs(self) -> None:
        cell = "def build(s, d):\n if d:\n  s.f()\n{}s.g()\n return s"
        self.assertNotEqual(digest_after(cell.format(" ")), digest_after(cell.format("  ")))

    def test_comments_layout_and_cells_make_no_difference(self) -> None:
        self.assertEqual(
            digest_after("import math\nUNUSED = 1\ndef build(s, d): return math.floor(s.f(1, 2))"),
            digest_after("import math", "\n\ndef build(s, d):\n  # why\n  return math.floor(\n    s.f(1,\n  2))"),
        )

    def test_what_the_function_changes_is_no_part_of_it(self) -> None:
        cell = (
            "calls, cache, counts, total = [], {}, {'n': 0}, 0\n"
            "def build(s, d):\n global total\n calls.append(d)\n cache[d] = s\n counts['n'] += 1\n total += 1"
        )
        self.assertEqual(digest_after(cell), digest_after(cell, "build(1, 2)"))

    def test_another_process_agrees_and_a_module_of_the_users_is_covered(self) -> None:
        def digests(rate: int, seed: str) -> list[str]:
            Path(folder, "rates.py").write_text(f"KINDS = {{'a', 'b', 'c'}}\ndef rate(): return {rate}, KINDS")
            program = (
                "import json, rates\nfrom lakefill._fingerprint import fingerprint\n"
                "def early(s, d): return rates.rate(), object\n"
                "def late(s, d):\n from rates import rate\n return rate()\n"
                "print(json.dumps([fingerprint(job)['digest'] for job in (early, late)]))"
            )
            environment = {**os.environ, "PYTHONHASHSEED": seed}
            return list(
                json.loads(subprocess.check_output([sys.executable, "-Bc", program], cwd=folder, env=environment))
            )

        folder = self.enterContext(tempfile.TemporaryDirectory())
        first = digests(1, "1")
        self.assertEqual(digests(1, "2"), first)
        self.assertFalse(set(digests(2, "1")) & set(first))
