"""An adapted agent behind HTTP, for a Golden server to call."""

import asyncio
import hmac
import inspect
import json
import logging
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from goldenapp.adapters.trace_context import traced
from goldenapp.adapters.turns import to_json

logger = logging.getLogger(__name__)

_MAX_BYTES = 64 * 1024 * 1024


class AgentServer(ThreadingHTTPServer):
    """Async agents share one event loop, since their clients' connections belong to the loop that opened them."""

    request_queue_size = 256

    def __init__(self, agent: Callable[..., Any], host: str = "127.0.0.1", port: int = 0, token: str = "") -> None:
        self.agent, self.token, self._loop = agent, token, asyncio.new_event_loop()
        super().__init__((host, port), _Handler)
        threading.Thread(target=self._run_loop, daemon=True).start()

    def _run_loop(self) -> None:
        self._loop.run_forever()
        self._loop.close()

    def play(self, turn: dict[str, Any]) -> Any:
        reply = self.agent(**turn)
        return asyncio.run_coroutine_threadsafe(reply, self._loop).result() if inspect.iscoroutine(reply) else reply

    def server_close(self) -> None:
        super().server_close()
        self._loop.call_soon_threadsafe(self._loop.stop)


class _Handler(BaseHTTPRequestHandler):
    server: AgentServer

    def do_POST(self) -> None:
        status, text = self._answer()
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def _answer(self) -> tuple[int, str]:
        turn, given = self._turn(), self.headers.get("Authorization", "")
        if self.server.token and not hmac.compare_digest(given.encode(), f"Bearer {self.server.token}".encode()):
            return 401, _error("Send the agent's token in a secret header, as Authorization: Bearer TOKEN.")
        if turn is None:
            return 400, _error("Post a turn as JSON, with input, messages and tools_url.")
        try:
            with traced({name.lower(): value for name, value in self.headers.items()}):
                return 200, to_json(self.server.play(turn))
        except Exception as error:
            logger.exception("The agent raised an error")
            return 500, _error(f"{type(error).__name__}: {error}")

    def _turn(self) -> dict[str, Any] | None:
        """A web page can post plain text to this machine unasked, but not JSON."""
        try:
            turn = json.loads(self.rfile.read(max(min(int(self.headers.get("Content-Length", "")), _MAX_BYTES), 0)))
        except ValueError:
            return None
        is_turn = isinstance(turn, dict) and turn.keys() >= {"input", "messages", "tools_url"}
        return dict(turn) if is_turn and self.headers.get_content_type() == "application/json" else None


def _error(cause: str) -> str:
    return to_json({"error": cause})
