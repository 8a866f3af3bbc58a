"""The plumbing of a stand-in for another product's JSON API."""

import json
from http.server import BaseHTTPRequestHandler
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit


class Asked(NamedTuple):
    method: str
    path: str
    query: dict
    body: Any
    headers: Any


def json_handler(answer, otherwise=BaseHTTPRequestHandler):
    """`answer` takes what was `Asked` under /api/, and gives (status, body) or (status, body, headers)."""

    class Handler(otherwise):
        def do_GET(self):
            url = urlsplit(self.path)
            if not url.path.startswith("/api/"):
                return super().do_GET()
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
            assert body is None or self.headers["Content-Type"] == "application/json"
            status, reply, *more = answer(Asked(self.command, url.path, dict(parse_qsl(url.query)), body, self.headers))
            data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
            self.send_response(status)
            for name, value in {"Content-Length": str(len(data)), **dict(*more)}.items():
                self.send_header(name, value)
            self.end_headers()
            return self.wfile.write(data)

        do_POST = do_PUT = do_PATCH = do_GET

    return Handler
