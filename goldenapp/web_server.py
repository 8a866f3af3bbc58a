"""Waitress, with three changes.

A large request body waits on disk only encrypted, idle clients make room for new ones, and reads
have threads of their own.
"""

import json
import socket
from typing import Any, BinaryIO

from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import create_server
from waitress.task import ThreadedTaskDispatcher
from waitress.utilities import Error

from triage.actions.session_imports import MAX_UPLOAD
from triage.formats.files.encrypted_temp import ScratchFile
from triage.queries.outages import outage_behind

#: For requests that may write, and for those that only read.
THREADS, READING_THREADS = 12, 8
#: Past this many, the connection that has been quiet longest is closed. It is well within the usual 1,024 open files.
CONNECTIONS = 500
_SMALL_BODY = 2**16
#: Room for a form around the largest file, so that it is the app that refuses one a little too large.
_MARGIN = 2**26


class _SealedBody(ScratchFile):
    def __len__(self) -> int:
        return self.size

    def getfile(self) -> BinaryIO:
        return self.reader()


class _NoRoom(Error):
    code, reason = 503, "Service Unavailable"

    def to_response(self, ident: str | None = None) -> Any:
        body = json.dumps({"detail": self.body}).encode()
        return f"{self.code} {self.reason}", [("Content-Type", "application/json")], body


class _Parser(HTTPRequestParser):
    def received(self, data: bytes) -> int:
        """Waitress would drop the connection, with no answer, if the body cannot be written."""
        try:
            return super().received(data)
        except OSError as error:
            if (outage := outage_behind(error)) is None:
                raise
            self.error, self.completed = _NoRoom(outage.value), True
            return len(data)

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        receiver: Any = self.body_rcv
        if receiver is not None and (self.chunked or self.content_length > _SMALL_BODY):
            receiver.buf = _SealedBody()


class _Channel(HTTPChannel):
    parser_class = _Parser

    def __init__(self, server: Any, *arguments: Any, **options: Any) -> None:
        _make_room(server)
        super().__init__(server, *arguments, **options)


def _make_room(server: Any) -> None:
    """A connection with a request being served, or an answer being sent, is never closed."""
    staying = [channel for channel in server.active_channels.values() if not channel.will_close]
    if len(staying) < CONNECTIONS:
        return
    if idle := [channel for channel in staying if not channel.requests and not channel.total_outbufs_len]:
        min(idle, key=lambda channel: channel.last_activity).will_close = True


class _TwoPools:
    """Writes that wait for a lock can take every thread of theirs, and pages and health must still answer."""

    def __init__(self, writing: ThreadedTaskDispatcher) -> None:
        self._writing, self._reading = writing, ThreadedTaskDispatcher()
        self._reading.set_thread_count(READING_THREADS)

    def add_task(self, channel: Any) -> None:
        request = channel.requests[0]
        only_reads = request.error or request.command in ("GET", "HEAD")
        pool = self._reading if only_reads else self._writing
        pool.add_task(channel)

    def shutdown(self) -> None:
        self._writing.shutdown()
        self._reading.shutdown()


def web_server(application: Any, listener: socket.socket) -> Any:
    server: Any = create_server(
        application,
        sockets=[listener],
        threads=THREADS,
        connection_limit=CONNECTIONS + 50,
        asyncore_use_poll=True,
        max_request_body_size=MAX_UPLOAD + _MARGIN,
        recv_bytes=2**18,
    )
    server.channel_class = _Channel
    server.task_dispatcher = _TwoPools(server.task_dispatcher)
    return server
