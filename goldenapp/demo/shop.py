"""The demo shop's tools, and what they answer."""

from datetime import date, timedelta

from triage.core.cases.catalogue import ToolSpec, catalogue_of
from triage.core.values import JsonObject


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


def order(order_id: int, status: str, today: date, *, days_ago: int = 0) -> JsonObject:
    """The fixture for an order: one that was delivered `days_ago`, or is still on its way."""
    when = {"delivered_on": today - timedelta(days_ago)} if status == "delivered" else {"eta": today + timedelta(3)}
    facts = {"order_id": str(order_id), "status": status, "total": 20 + order_id % 90}
    dates = {name: day.isoformat() for name, day in when.items()}
    return {"tool": "lookup_order", "args": {"order_id": str(order_id)}, "result": facts | dates}


def account(account_id: str, *, disputed: bool) -> JsonObject:
    facts = {"account_id": account_id, "plan": "Plus", "dispute_status": "open" if disputed else "none"}
    return {"tool": "get_account_status", "args": {"account_id": account_id}, "result": facts}
