"""What differs between classic sessions and those of Spark Connect.

PySpark has no public way to do some of this. Each function does without, where the session does not let it.
"""

from __future__ import annotations

import contextlib
import copy
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession
    from pyspark.sql.connect.client import SparkConnectClient

# A copy on a Spark Connect server notes here the id of the session that it was made from.
ORIGINAL_SETTING = "lakefill.copyOf"


def is_connect(session: SparkSession) -> bool:
    return hasattr(type(session), "client") and not hasattr(session, "_jsparkSession")


def is_databricks(session: SparkSession) -> bool:
    if "DATABRICKS_RUNTIME_VERSION" in os.environ:
        return True
    return is_connect(session) and "databricks" in str(session.client.host)


def remote_of(session: SparkSession) -> str:
    """Gives a Spark Connect server's host and port, or "" if the next kernel may have another."""
    if not is_connect(session) or is_databricks(session) or "SPARK_LOCAL_REMOTE" in os.environ:
        return ""
    with contextlib.suppress(AttributeError):
        return str(session.client._builder.endpoint)
    return ""


def frame_of(session: SparkSession, statement: str) -> DataFrame:
    """Gives a statement's result, which must be fetched for it to be sure to run.

    On Spark Connect, sql() would have the server analyse it once for nothing, which is much of a short query's time.
    """
    if is_connect(session):
        with contextlib.suppress(ImportError, TypeError):
            from pyspark.sql.connect import dataframe, plan

            if not hasattr(dataframe.DataFrame, "withPlan"):  # by which PySpark 3 makes one
                return dataframe.DataFrame(plan.SQL(statement), session)
    return session.sql(statement)


def checkpoint_of(frame: DataFrame) -> DataFrame:
    """Computes a DataFrame's rows now, and keeps them on the executors.

    On Spark Connect, PySpark gives the result to the active session, though only the frame's own can read it.
    """
    rows = frame.localCheckpoint(eager=True)
    if is_connect(frame.sparkSession):
        rows._session = frame.sparkSession
        rows._plan._spark_session = frame.sparkSession
    return rows


def free_checkpoint(rows: DataFrame) -> None:
    """Removes the rows from the executors now. On Spark Connect they stay until its driver next collects garbage."""
    with contextlib.suppress(Exception):
        if not is_connect(rows.sparkSession):
            rows._jdf.queryExecution().analyzed().rdd().unpersist(False)


def copy_of(session: SparkSession, session_id: str) -> SparkSession | None:
    """Gives a session that starts with the same settings, views and functions, or None if there can be none."""
    try:
        twin = session.cloneSession(session_id) if is_connect(session) else _clone_classic(session)
    except Exception:  # Spark Connect before 4.1, or a platform that forbids it
        return None
    with contextlib.suppress(Exception):
        _follow_schema(session, twin)
        if is_connect(twin):
            twin.conf.set(ORIGINAL_SETTING, session.client._session_id)
        return twin
    release(twin)
    return None


def _clone_classic(session: SparkSession) -> SparkSession:
    # SparkSession's constructor would make the copy that of every later rdd.toDF().
    twin = object.__new__(type(session))
    twin._jsparkSession = session._jsparkSession.cloneSession()
    twin._sc = session._sc
    twin._jsc = session._jsc
    twin._jvm = session._jvm
    return twin


def _follow_schema(session: SparkSession, twin: SparkSession) -> None:
    """Spark does not copy the current catalog, so a short name could mean another table."""
    catalog, schema = _schema_of(session)
    if _schema_of(twin) == (catalog, schema):
        return
    twin.sql(f"SET CATALOG `{catalog.replace('`', '``')}`")
    if schema:
        twin.sql(f"USE NAMESPACE {schema}")  # Spark has quoted it
    if _schema_of(twin) != (catalog, schema):
        raise LookupError(f"the copy is not in {catalog}.{schema}")


def _schema_of(session: SparkSession) -> tuple[str, str]:
    """Asks in SQL. On a new thread, a classic session's catalog methods do not see its settings."""
    catalog, schema = frame_of(session, "SELECT current_catalog(), current_database()").collect()[0]
    return catalog, schema


def release(twin: SparkSession) -> None:
    """Frees a copy. Its stop() would end the caller's own session too."""
    with contextlib.suppress(Exception):  # the server expires it
        if is_connect(twin):
            twin.client.release_session()


def stop_abandoned(session: SparkSession, copy_id: str) -> None:
    """Ends the statements that a dead kernel left on this Spark Connect server, in a copy and in its own session."""
    if not remote_of(session):
        return
    original_id = None
    with _client_of(session, copy_id) as client:
        original_id = type(session.conf)(client).get(ORIGINAL_SETTING, None)
        client.interrupt_all()
        # PySpark 3 lacks this, and Spark raises if an interrupted statement has not yet ended. The server expires it.
        with contextlib.suppress(Exception):
            client.release_session()
    if original_id:
        with _client_of(session, original_id) as client:
            client.interrupt_tag(tag_of(copy_id))


@contextlib.contextmanager
def _client_of(session: SparkSession, other_id: str) -> Iterator[SparkConnectClient]:
    """Reaches another session of the same user. The block ends early if that session has gone."""
    builder = copy.deepcopy(session.client._builder)
    builder.set("session_id", other_id)
    client = type(session.client)(connection=builder, user_id=session.client._user_id)
    try:
        yield client
    except Exception as error:
        if "INVALID_HANDLE" not in str(error):
            raise
    finally:
        client.close()


def tag_of(owner_id: str) -> str:
    return f"lakefill-{owner_id}"


@contextlib.contextmanager
def tagged(session: SparkSession, tag: str) -> Iterator[None]:
    """Marks the Spark jobs that this thread starts in a block, so that they can be interrupted.

    A classic session's own tags are known only to the thread that added them, so its jobs are tagged directly.
    """
    with contextlib.suppress(Exception):  # the statement then runs to its end
        if is_connect(session):
            session.addTag(tag)
        else:
            session._jsc.addJobTag(tag)
    try:
        yield
    finally:
        with contextlib.suppress(Exception):  # it must not hide how the statement ended
            if is_connect(session):
                session.removeTag(tag)
            else:
                session._jsc.removeJobTag(tag)


def interrupt(session: SparkSession, tag: str) -> None:
    with contextlib.suppress(Exception):  # the statement itself reports any trouble
        if is_connect(session):
            session.interruptTag(tag)
        else:
            session._jsc.cancelJobsWithTag(tag)
