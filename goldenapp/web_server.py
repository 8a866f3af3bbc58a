"""Waitress, changed so that a large request body waits on disk only encrypted."""

import socket
from typing import Any, BinaryIO

from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import create_server

from triage.actions.session_imports import MAX_UPLOAD
from triage.formats.files.encrypted_temp import ScratchFile

THREADS = 12
_SMALL_BODY = 2**16
#: Room for a form around the largest file, so that it is the app that refuses one a little too large.
_MARGIN = 2**26


class _SealedBody(ScratchFile):
    def __len__(self) -> int:
        return self.size

    def getfile(self) -> BinaryIO:
        return self.reader()


class _Parser(HTTPRequestParser):
    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        receiver: Any = self.body_rcv
        if receiver is not None and (self.chunked or self.content_length > _SMALL_BODY):
            receiver.buf = _SealedBody()


class _Channel(HTTPChannel):
    parser_class = _Parser


def web_server(application: Any, listener: socket.socket) -> Any:
    server: Any = create_server(
        application,
        sockets=[listener],
        threads=THREADS,
        max_request_body_size=MAX_UPLOAD + _MARGIN,
        recv_bytes=2**18,
    )
    server.channel_class = _Channel
    return server
