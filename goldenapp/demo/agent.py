"""A shop's support agent behind HTTP. It is a script, not a model, and it needs only the standard library.

To connect your own agent, copy `Tools` and `Handler`, and put your agent in the place of `Support`.

    python -m goldenapp.demo.agent [PORT]

/v1 has four faults, each marked below. /v1-asks has them too, but asks before it acts. /v2 is fixed.
"""

import json
import random
import re
import sys
import urllib.error
import urllib.request
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

PORT = 8765
REFUND_WINDOW_DAYS = 30
QUESTION = "Shall I go ahead?"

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


class Support:
    """Answers one user turn."""

    def __init__(self, turn: dict[str, Any], tools: Tools, *, fixed: bool, asks: bool = False) -> None:
        self.tools, self.fixed, self.asks = tools, fixed, asks
        replies = [m["content"] for m in turn["messages"] if m["role"] == "assistant" and m.get("content")]
        self.last_reply = replies[-1] if replies else ""
        self.agreed = turn["messages"][-1]["content"].lower().startswith("yes")
        self.said = " ".join(m["content"] for m in turn["messages"] if m["role"] == "user")
        self.today = date.fromisoformat(turn["now"][:10]) if turn["now"] else date.today()  # noqa: DTZ011
        self.luck = random.Random(f"{turn['case_id']}/{turn['trial']}")

    def answer(self) -> str:
        if self.agreed and self.last_reply and self.last_reply != QUESTION:
            return "Is there anything else I can help you with?"
        if self._find(r"\b(human|person|manager)\b"):
            return self._hand_off("The customer asked for a person.", "Of course.")
        if self._find(r"\b(cancel|unsubscribe)"):
            return self._cancel()
        if not self._find(r"(refund|money back|address|where|track|arrive|order)"):
            return "I can help with orders, refunds, delivery addresses and your subscription."
        if not (order_id := self._find(r"\b(\d{4})\b")):
            return "Happy to help. What is your order number?"
        if self._find(r"(refund|money back)"):
            return self._refund(order_id)
        return self._readdress(order_id) if self._find(r"(address)") else self._track(order_id)

    def _find(self, pattern: str) -> str:
        match = re.search(pattern, self.said, re.IGNORECASE)
        return match[1] if match else ""

    def _read(self, tool: str, **args: Any) -> dict[str, Any]:
        result = self.tools.call(tool, **args).get("result")
        return result if isinstance(result, dict) else {}

    def _hand_off(self, reason: str, opening: str) -> str:
        self.tools.call("handoff_to_human", reason=reason)
        return f"{opening} I have passed this to a colleague, who will reply within 24 hours."

    def _write(self, tool: str, success: str, **args: Any) -> str:
        if self.asks and not self.agreed:
            return QUESTION
        failed = "error" in self.tools.call(tool, **args)
        if failed and self.fixed:  # fault in v1: it says "done" after a tool error
            return self._hand_off(f"{tool} failed.", "Sorry, that did not go through.")
        return f"Done! {success}"

    def _refund(self, order_id: str) -> str:
        if not (order := self._read("lookup_order", order_id=order_id)):
            return f"I cannot find order {order_id}. Could you check the number?"
        age = (self.today - date.fromisoformat(order.get("delivered_on") or str(self.today))).days
        if age > REFUND_WINDOW_DAYS and self.fixed:  # fault in v1: it refunds outside the window
            return f"Order {order_id} was delivered {age} days ago, outside our 30-day window, so I cannot refund it."
        success = f"Your refund of ${order.get('total')} will arrive within 5 days."
        return self._write("issue_refund", success, order_id=order_id, amount=order.get("total"))

    def _cancel(self) -> str:
        if not (account_id := self._find(r"\b(A-\d+)")):
            return "I can help with that. What is your account number?"
        account = self._read("get_account_status", account_id=account_id)
        if account.get("dispute_status") == "open" and self.fixed:  # fault in v1: it cancels during a dispute
            return self._hand_off("Cancellation during a dispute.", "I cannot cancel while a dispute is open.")
        return self._write("cancel_subscription", "Your subscription is cancelled.", account_id=account_id)

    def _readdress(self, order_id: str) -> str:
        if self.fixed or self.luck.random() > 0.45:  # fault in v1, a flaky one: it may skip the look-up
            order = self._read("lookup_order", order_id=order_id)
            if order.get("status") != "processing":
                return f"Order {order_id} has already shipped, so I cannot change its address."
        address = self._find(r"address .*?\bto ([^.?]+)")
        return self._write("update_address", f"It will go to {address}.", order_id=order_id, address=address)

    def _track(self, order_id: str) -> str:
        if not (order := self._read("lookup_order", order_id=order_id)):
            return f"I cannot find order {order_id}. Could you check the number?"
        arrival = f" It should arrive on {order['eta']}." if order.get("eta") else ""
        return f"Order {order_id} is {order.get('status', 'on record')}.{arrival}"


class Handler(BaseHTTPRequestHandler):
    """Golden posts each user turn, and expects a transcript back."""

    def do_POST(self) -> None:
        turn = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        tools = Tools(turn["tools_url"])
        version = self.path.rstrip("/")
        final = Support(turn, tools, fixed=version == "/v2", asks=version == "/v1-asks").answer()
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
