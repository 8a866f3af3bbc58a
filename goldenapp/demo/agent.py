"""A shop's support agent behind HTTP. It is a script, not a model, and it needs only the standard library.

To connect your own agent, copy `Tools` and `Handler`, and put your agent in the place of `Support`.

    python -m goldenapp.demo.agent [PORT]

/v1 has every fault that `script` lists. /v1-asks has them too, but asks before it acts. /v1.1, /v1.2 and /v1.3 have
some, and /v2 is fixed.
"""

import json
import sys
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from goldenapp.demo.script import FAULTS, QUESTION, REFUND_WINDOW_DAYS, Support

__all__ = ["PATHS", "PORT", "QUESTION", "REFUND_WINDOW_DAYS", "Handler", "Server", "Support", "Tools"]

PORT = 8765
PATHS = ("/v1", "/v1-asks", *(f"/v{version}" for version in FAULTS), "/v2")

#: Past any proxy, which could not reach fixtures that are served on this machine.
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Tools:
    """Calls tools at `tools_url`, where Golden answers from the case's fixtures, and keeps the steps."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.steps: list[dict[str, Any]] = []

    def call(self, tool: str, **args: Any) -> dict[str, Any]:
        """Gives {"result": ...} or {"error": ...}."""
        request = urllib.request.Request(f"{self.url}/{tool}", json.dumps(args).encode())
        request.add_header("Content-Type", "application/json")
        try:
            response = _DIRECT.open(request, timeout=30)
        except urllib.error.HTTPError as error:  # 404: no fixture fits the call
            response = error
        with response:
            answer: dict[str, Any] = json.load(response)
        self.steps.append({"tool": tool, "args": args, **answer})
        return answer


class Handler(BaseHTTPRequestHandler):
    """Golden posts each user turn, and expects a transcript back."""

    def do_POST(self) -> None:
        turn = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        tools = Tools(turn["tools_url"])
        path = self.path.rstrip("/")
        version = path[2:] if path[2:] in FAULTS else ""
        final = Support(turn, tools, fixed=path == "/v2", asks=path == "/v1-asks", version=version).answer()
        body = json.dumps({"steps": tools.steps, "final": final}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet."""


class Server(ThreadingHTTPServer):
    request_queue_size = 128


if __name__ == "__main__":
    server = Server(("127.0.0.1", int(sys.argv[1]) if len(sys.argv) > 1 else PORT), Handler)
    url = f"http://127.0.0.1:{server.server_port}"
    print(f"Faulty: {url}/v1  Faulty, and asks first: {url}/v1-asks  Fixed: {url}/v2")
    server.serve_forever()
