"""Stopping what a dead kernel has left on a Spark Connect server."""

import contextlib
import unittest
from unittest import mock

from lakefill import _sessions


class AbandonedSessionTest(unittest.TestCase):
    def test_a_copy_that_cannot_be_released_yet_does_not_spare_the_original(self) -> None:
        class Settings:
            def __init__(self, _client: object = None) -> None:
                pass

            def get(self, _key: str, _default: object) -> str:
                return "original"

        clients = {"copy": mock.Mock(), "original": mock.Mock()}
        clients["copy"].release_session.side_effect = RuntimeError("status Started is not within statuses")

        def client_of(_session: object, session_id: str) -> contextlib.nullcontext[mock.Mock]:
            return contextlib.nullcontext(clients[session_id])

        with mock.patch.multiple(_sessions, remote_of=lambda _session: "spark:15002", _client_of=client_of):
            _sessions.stop_abandoned(mock.Mock(conf=Settings()), "copy")

        clients["copy"].interrupt_all.assert_called_once_with()
        clients["original"].interrupt_tag.assert_called_once_with(_sessions.tag_of("copy"))
