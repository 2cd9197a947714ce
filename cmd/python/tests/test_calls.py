"""The package's functions with no SparkSession, on the embedded lake."""

import contextlib
import io
import os
import shutil
import subprocess
import tempfile
import unittest
from datetime import date, timedelta
from pathlib import Path
from typing import Any
from unittest import mock

import lakefill
from lakefill._program import find

JOB = "SELECT :day AS day, country, {} AS amount FROM (VALUES ('DE'), ('U,S')) AS t(country)"
MARCH: dict[str, Any] = {"table": "sales.orders", "partition": "day", "first": date(2025, 3, 1), "last": "2025-03-02"}


def amounts(*flags: str) -> str:
    query = "SELECT string_agg(amount, ' ' ORDER BY day, country) FROM sales.orders"
    return subprocess.check_output([find(), "query", query, "--format", "csv", *flags], text=True).splitlines()[1]


class CallTest(unittest.TestCase):
    def setUp(self) -> None:
        self.enterContext(contextlib.chdir(self.enterContext(tempfile.TemporaryDirectory())))
        self.enterContext(contextlib.redirect_stderr(io.StringIO()))

    def test_a_scoped_fix_is_planned_run_compared_and_undone(self) -> None:
        lakefill.run(JOB.format(1), **MARCH, keep=timedelta(days=2))
        fix = MARCH | {"first": None, "last": None, "dates": [date(2025, 3, 2)], "where": {"country": ["U,S"]}}

        plan = lakefill.plan(JOB.format(":amount"), **fix, var={"amount": 2})
        run = lakefill.run(JOB.format(":amount"), **fix, var={"amount": 2})

        self.assertEqual([(each["status"], each.rows_before) for each in plan.slices], [("pending", 1)])
        self.assertEqual((run.status, amounts()), ("done", "1 1 1 2"))
        self.assertEqual(lakefill.diff(run.id).total.columns[-1].total_after, 2)
        lakefill.undo(run)
        self.assertEqual(amounts(), "1 1 1 1")

    def test_a_staged_run_is_compared_and_then_published_or_discarded(self) -> None:
        lakefill.run(JOB.format(1), **MARCH)
        staged = lakefill.run(JOB.format(2), **MARCH, stage=True)
        discarded = lakefill.run(JOB.format(3), **MARCH, stage=True)

        self.assertEqual((staged.status, amounts()), ("staged", "1 1 1 1"))
        self.assertEqual(lakefill.diff(staged).total.columns[-1].total_after, 8)
        removed = [each.run for each in lakefill.clean(discarded).leftovers if each.removed]
        self.assertEqual(removed, [discarded.id])
        with self.assertRaisesRegex(lakefill.Error, "are gone"):
            lakefill.publish(discarded)

        published = lakefill.publish(staged.id, atomic=True, state="elsewhere")
        self.assertEqual((published.id, published.status, amounts()), (staged.id, "done", "2 2 2 2"))

    def test_an_error_carries_the_plan_or_the_run(self) -> None:
        with self.assertRaisesRegex(lakefill.Error, r'(?s)retention.*allow="') as refused:
            lakefill.run(JOB.format(1), **MARCH, retention="1d")
        assert refused.exception.plan is not None
        self.assertEqual((refused.exception.plan.hazards[0].name, refused.exception.run), ("retention", None))

        with self.assertRaisesRegex(lakefill.Error, "offending rows for amount > 1") as failed:
            lakefill.run(JOB.format(1), **MARCH, checks={"sql": ["amount > 1 /* 😀 */"]})
        assert failed.exception.run is not None
        self.assertEqual([each.status for each in failed.exception.run.slices], ["refused", "pending"])

    def test_a_path_uses_its_folders_connection_and_arguments_beat_its_header(self) -> None:
        Path("jobs").mkdir()
        catalog = f"{{type: sql, uri: 'sqlite:///{os.getcwd()}/catalog.db', warehouse: 'file://{os.getcwd()}/own'}}"
        Path("jobs/lakefill.yaml").write_text(f"default: own\nconnections:\n  own: {{catalog: {catalog}}}")
        Path("jobs/job.sql").write_text("/* lakefill\ngrain: month\nretention: 1d\n*/\n" + JOB.format(3))

        run = lakefill.run(Path("jobs/job.sql"), **MARCH, grain="day", retention="5000w", create=True)

        self.assertEqual((run.connection, amounts("--config", "jobs/lakefill.yaml")), ("own", "3 3 3 3"))

    def test_statements_are_those_of_gen(self) -> None:
        statements = lakefill.statements(JOB.format(1), **MARCH, target="delta", columns=["day", "country", "amount"])

        self.assertEqual([step.start for step in statements.slices], ["2025-03-01", "2025-03-02"])
        self.assertEqual(sum("REPLACE WHERE" in statement for statement in statements), 2)

    def test_a_mistake_names_its_cause_and_writes_nothing(self) -> None:
        mistakes: list[tuple[lakefill.Job, dict[str, Any], str]] = [
            (JOB.format(1), {"concurency": 2}, 'Did you mean "concurrency"'),
            (JOB.format(1), {"where": {"country": []}}, "the list for country is empty"),
            (JOB.format(1), {"grain": "fortnight"}, "fortnight"),
            ("SELECT :day AS day,\n:nothing", {"batch": 1}, "<SQL text>:2: unknown marker"),
            ("my jobs/missing.sql", {}, "no such file"),
            (lambda spark, slice: spark.range(1), {}, "Pass spark=spark"),
        ]
        for job, options, message in mistakes:
            with self.subTest(message), self.assertRaisesRegex(lakefill.Error, message) as raised:
                lakefill.run(job, **MARCH, **options)
            self.assertEqual(raised.exception.exit_status, 2)
        self.assertFalse(Path("lake/sales").exists())

    def test_a_program_that_dies_is_an_error(self) -> None:
        with mock.patch.dict(os.environ, LAKEFILL_PROGRAM=str(shutil.which("false"))):
            with self.assertRaisesRegex(lakefill.Error, "ended with status 1"):
                lakefill.plan(JOB.format(1), **MARCH)
