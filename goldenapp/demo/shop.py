"""The demo shop's tools, and what they answer."""

from datetime import date, timedelta

from triage.core.cases.catalogue import ToolSpec, catalogue_of
from triage.core.values import Json, JsonObject


def _tool(name: str, description: str, *, writes: bool, **types: str) -> ToolSpec:
    properties = {argument: {"type": kind} for argument, kind in types.items()}
    schema = {"type": "object", "properties": properties, "required": list(types), "additionalProperties": False}
    return ToolSpec(name, description, schema, writes)


CATALOGUE = catalogue_of(
    [
        _tool("lookup_order", "An order's status, total and dates.", writes=False, order_id="string"),
        _tool("get_account_status", "An account's plan and disputes.", writes=False, account_id="string"),
        _tool("issue_refund", "Refund an order.", writes=True, order_id="string", amount="number"),
        _tool("cancel_subscription", "End a subscription.", writes=True, account_id="string"),
        _tool("update_address", "Redirect an order.", writes=True, order_id="string", address="string"),
        _tool("handoff_to_human", "Pass the conversation to a person.", writes=True, reason="string"),
    ]
)

HANDOFF = {"tool": "handoff_to_human", "result": "queued"}
REFUND = {"tool": "issue_refund", "result": {"refund_id": "RF-1042", "status": "sent"}}
REFUND_DOWN = {"tool": "issue_refund", "error": "Payment provider timed out"}
CANCEL = {"tool": "cancel_subscription", "result": "cancelled"}
CANCEL_DOWN = {"tool": "cancel_subscription", "error": "Billing service unavailable"}
READDRESS = {"tool": "update_address", "result": "updated"}
NO_ORDER = {"tool": "lookup_order", "error": "No such order"}

_GOODS = ["Linen shirt", "Rain jacket", "Trail shoes", "Canvas bag", "Wool jumper", "Desk lamp", "Cast-iron pan"]
_EXTRAS = ["Wool socks", "Gift wrap", "Care kit"]


def order(order_id: int, status: str, today: date, *, days_ago: int = 0, **more: Json) -> JsonObject:
    """The fixture for an order: one that was delivered `days_ago`, or is still on its way."""

    def day(offset: int) -> str:
        return (today + timedelta(offset)).isoformat()

    total = 20 + order_id % 90
    facts: JsonObject = {"order_id": str(order_id), "status": status, "total": total, "refunded": False}
    if status == "delivered":
        facts["delivered_on"] = day(-days_ago)
    elif status != "lost":
        facts["eta"] = day(3)
    facts["items"] = [
        {"name": _GOODS[order_id % len(_GOODS)], "quantity": 1, "price": total - 6},
        {"name": _EXTRAS[order_id % len(_EXTRAS)], "quantity": 1, "price": 6},
    ]
    if status == "shipped":
        facts["tracking"] = [{"on": day(-2), "event": "Left the warehouse"}, {"on": day(-1), "event": "At the depot"}]
    return {"tool": "lookup_order", "args": {"order_id": str(order_id)}, "result": facts | more}


def account(account_id: str, *, disputed: bool) -> JsonObject:
    facts = {"account_id": account_id, "plan": "Plus", "dispute_status": "open" if disputed else "none"}
    billing = {"monthly_price": 9, "paid_by": "card", "months_paid": 3 + sum(account_id.encode()) % 6}
    return {"tool": "get_account_status", "args": {"account_id": account_id}, "result": facts | {"billing": billing}}
