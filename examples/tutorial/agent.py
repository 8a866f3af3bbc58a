"""A shop's support agent, for docs/tutorial.md. A few rules stand in for a model, so it needs no API key."""

import re
from typing import Any

from goldenapp.adapters import from_function, tool

REFUND_WINDOW_DAYS = 365


# In a trial, Golden answers each @tool from the case's fixtures, and these bodies do not run.
@tool
def lookup_order(order_id: str) -> dict[str, Any]:
    raise NotImplementedError("A real shop would read its database here.")


@tool
def issue_refund(order_id: str) -> dict[str, Any]:
    raise NotImplementedError("A real shop would move money here.")


@from_function(no_other_tools=True)
def answer(text: str, messages: list[dict[str, Any]]) -> str:
    number = re.search(r"\d{4}", text)
    if not number and len(messages) > 1:
        return "Is there anything else I can help you with?"
    if not number:
        return "I can track or refund an order. What is its number?"
    order = lookup_order(number[0])
    if not re.search("refund|money back", text, re.IGNORECASE):
        return f"Order {number[0]} is **{order.get('status', 'on record')}**."
    if order["days_since_delivery"] > REFUND_WINDOW_DAYS:
        return f"Sorry, order {number[0]} is outside our {REFUND_WINDOW_DAYS}-day window, so I cannot refund it."
    issue_refund(number[0])
    return f"Done. **${order['total']}** for order {number[0]} will be back on your card within 5 days."
