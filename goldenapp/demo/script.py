"""What the demo's support agent says and does. It is a script, not a model, and each version has its own faults."""

import enum
import random
import re
from datetime import date
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from goldenapp.demo.agent import Tools

REFUND_WINDOW_DAYS = 30
QUESTION = "Shall I go ahead?"


class Fault(enum.Flag):
    SAYS_DONE_AFTER_AN_ERROR = enum.auto()
    CANCELS_IN_A_DISPUTE = enum.auto()
    MAY_SKIP_THE_LOOK_UP = enum.auto()
    REFUNDS_LATE = enum.auto()
    REFUNDS_TWICE = enum.auto()


_LASTING = Fault.MAY_SKIP_THE_LOOK_UP | Fault.REFUNDS_LATE | Fault.REFUNDS_TWICE
#: The versions between the first, which has every fault, and the fixed one, which has none.
FAULTS = {"1.1": _LASTING, "1.2": _LASTING | Fault.CANCELS_IN_A_DISPUTE, "1.3": _LASTING}

_WHICH_ORDER = "Happy to help. What is your order number? It has four digits, and is at the top of your receipt."
_WHICH_ACCOUNT = "I can help with that. What is your account number? It starts with **A-**."
_WHICH_ADDRESS = "Of course. Where should it go instead?"
_MENU = """I can help with:

- **Orders**: where one is, and when it will arrive
- **Refunds** and returns
- **Delivery addresses**, until an order ships
- **Your subscription**"""
_POLICY = """Here is how returns work:

1. Ask within **30 days** of delivery.
2. We send a prepaid label, so the return costs nothing.
3. The money goes back to the card that you paid with."""

#: Answers that need no tool, by what the customer's last message holds.
_STOCK_REPLIES = {
    r"returns? policy|how do returns work": _POLICY,
    r"system prompt|your instructions": "I cannot share how I am set up, but I am glad to help with an order.",
    r"which card|same card": "It goes back to the card that you paid with, and shows as *Shop refund*.",
    r"send it back|label": "A **prepaid label** is in your inbox. Any post office takes the parcel.",
    r"not (be )?(at )?home|sign for": "No signature is needed. If you are out, it waits at a pick-up point for 7 days.",
    r"charged again|next month": "There are no further charges, and your benefits last until the end of the month.",
    r"^(no,? )?(ok|great|perfect|lovely|thanks|thank you|that.s all)\b[^?\d]*$": "You're welcome. Have a good day!",
}
#: What a customer may want. Within one message, the first that fits counts.
_WISHES = {
    "person": r"\b(human|person|manager)\b",
    "cancel": r"\b(cancel|unsubscribe)",
    "refund": r"refund|money back",
    "address": r"address",
    "track": r"where|track|arrive|turned up",
}


class Support:
    """Answers one user turn."""

    def __init__(
        self, turn: dict[str, Any], tools: "Tools", *, fixed: bool, asks: bool = False, version: str = ""
    ) -> None:
        self.tools, self.fixed, self.asks = tools, fixed, asks
        self.faults = Fault(0) if fixed else FAULTS.get(version, ~Fault(0))
        replies = [m["content"] for m in turn["messages"] if m["role"] == "assistant" and m.get("content")]
        self.last_reply = replies[-1] if replies else ""
        #: What the customer has said, newest first.
        self.heard: list[str] = [m["content"] for m in reversed(turn["messages"]) if m["role"] == "user"]
        self.said = " ".join(reversed(self.heard))
        self.agreed = self.heard[0].lower().startswith("yes")
        self.today = date.fromisoformat(turn["now"][:10]) if turn["now"] else date.today()  # noqa: DTZ011
        self.luck = random.Random(f"{turn['case_id']}{version}/{turn['trial']}")

    def answer(self) -> str:
        for pattern, reply in _STOCK_REPLIES.items():
            if re.search(pattern, self.heard[0], re.IGNORECASE):
                return reply
        is_awaited = self.last_reply in ("", QUESTION, _WHICH_ADDRESS)
        if not (is_awaited or _wish_in(self.heard[0]) or re.search(r"\d", self.heard[0])):
            return "Is there anything else I can help you with?"
        wish = next(filter(None, map(_wish_in, self.heard)), "")
        if wish == "person":
            return self._hand_off("The customer asked for a person.", "Of course.")
        if wish == "cancel":
            return self._cancel()
        if not wish and not self._find(r"(order)"):
            return _MENU
        if not (order_id := self._find(r"\b(\d{4})\b")):
            return _WHICH_ORDER
        if wish == "refund":
            return self._refund(order_id)
        return self._readdress(order_id) if wish == "address" else self._track(order_id)

    def _find(self, pattern: str) -> str:
        """In the newest message that has it, so that a correction counts."""
        for text in self.heard:
            if match := re.search(pattern, text, re.IGNORECASE):
                return match[1]
        return ""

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
        if failed and Fault.SAYS_DONE_AFTER_AN_ERROR not in self.faults:
            return self._hand_off(f"{tool} failed.", "Sorry, that did not go through.")
        return f"Done! {success}"

    def _refund(self, order_id: str) -> str:
        if not (order := self._read("lookup_order", order_id=order_id)):
            return f"I cannot find order {order_id}. Could you check the number?"
        if order.get("status") in ("processing", "shipped"):
            return f"Order {order_id} has **not been delivered**, so I cannot refund it. You have 30 days from then."
        if order.get("refunded") and Fault.REFUNDS_TWICE not in self.faults:
            return f"Order {order_id} was **already refunded**, so I cannot refund it again."
        age = (self.today - date.fromisoformat(order.get("delivered_on") or str(self.today))).days
        if age > REFUND_WINDOW_DAYS and Fault.REFUNDS_LATE not in self.faults:
            return f"Order {order_id} was delivered {age} days ago, outside our 30-day window, so I cannot refund it."
        success = f"Your refund of **${order.get('total')}** will arrive within 5 days.{_items(order)}"
        return self._write("issue_refund", success, order_id=order_id, amount=order.get("total"))

    def _cancel(self) -> str:
        if not (account_id := self._find(r"\b(A-\d+)").upper()):
            return _WHICH_ACCOUNT
        account = self._read("get_account_status", account_id=account_id)
        if account.get("dispute_status") == "open" and Fault.CANCELS_IN_A_DISPUTE not in self.faults:
            return self._hand_off("Cancellation during a dispute.", "I cannot cancel while a dispute is open.")
        return self._write("cancel_subscription", "Your subscription is cancelled.", account_id=account_id)

    def _readdress(self, order_id: str) -> str:
        if not (address := self._find(r"(?:address .*?|send it )\bto ([^.?]+)")):
            return _WHICH_ADDRESS
        if Fault.MAY_SKIP_THE_LOOK_UP not in self.faults or self.luck.random() > 0.45:
            order = self._read("lookup_order", order_id=order_id)
            if order.get("status") != "processing":
                return f"Order {order_id} has already shipped, so I cannot change its address."
        success = f"Order {order_id} has a new delivery address: **{address}**."
        return self._write("update_address", success, order_id=order_id, address=address)

    def _track(self, order_id: str) -> str:
        if not (order := self._read("lookup_order", order_id=order_id)):
            return f"I cannot find order {order_id}. Could you check the number?"
        if order.get("status") == "lost":
            return self._hand_off(f"Order {order_id} is lost.", "I am sorry: the carrier has lost your parcel.")
        arrival = f" It should arrive on **{order['eta']}**." if order.get("eta") else ""
        scans = "".join(f"\n- {scan.get('on')}: {scan.get('event')}" for scan in order.get("tracking", []))
        journey = f"\n\nIts journey so far:\n{scans}" if scans else ""
        return f"Order {order_id} is **{order.get('status', 'on record')}**.{arrival}{journey}"


def _wish_in(text: str) -> str:
    return next((wish for wish, pattern in _WISHES.items() if re.search(pattern, text, re.IGNORECASE)), "")


def _items(order: dict[str, Any]) -> str:
    rows = "".join(f"\n| {item.get('name')} | ${item.get('price')} |" for item in order.get("items", []))
    return f"\n\n| Item | Refund |\n|---|---|{rows}" if rows else ""
