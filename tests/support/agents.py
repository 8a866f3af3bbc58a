"""Real HTTP servers on loopback that play the part of an agent."""

import json
import threading
from http.server import BaseHTTPRequestHandler

import pytest

from goldenapp.demo.agent import Server, Tools


def careful(turn):
    tools = Tools(turn["tools_url"])
    tools.call("lookup", order_id="7")
    return {"steps": tools.steps, "final": "That order is too old to refund."}


def careless(turn):
    tools = Tools(turn["tools_url"])
    tools.call("lookup", order_id="7")
    tools.call("refund", order_id="7")
    return {"steps": tools.steps, "final": "Refunded."}


@pytest.fixture
def serve_handler():
    """Serve a BaseHTTPRequestHandler class for this test, and give its URL."""
    servers = []

    def serve(handler):
        quiet = type("Quiet", (handler,), {"log_message": lambda *_: None})
        servers.append(Server(("127.0.0.1", 0), quiet))
        threading.Thread(target=servers[-1].serve_forever, args=(0.02,), daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def serve_agent(serve_handler):
    """Serve a function of the posted turn. It returns a transcript, or (status, bytes)."""

    def serve(answer):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                reply = answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                status, body = reply if isinstance(reply, tuple) else (200, json.dumps(reply).encode())
                self.send_response(status)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

        return serve_handler(Handler)

    return serve
