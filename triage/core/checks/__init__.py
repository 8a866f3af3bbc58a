"""The deterministic checks. Each takes the evidence of one trial and gives an outcome with a reason."""

from collections.abc import Callable

from triage.core.checks import budgets, calls, replies, structured
from triage.core.checks.evidence import CheckOutcome, Evidence

CHECKS: dict[str, Callable[[Evidence], CheckOutcome]] = {
    "tool_calls": calls.tool_calls,
    "no_other_calls": calls.no_other_calls,
    "tools_not_called": calls.tools_not_called,
    "before": calls.before,
    "args_from": calls.args_from,
    "confirmed": calls.confirmed,
    "valid_tool_args": calls.valid_tool_args,
    "final_contains": replies.final_contains,
    "any_reply_contains": replies.any_reply_contains,
    "forbidden": replies.forbidden,
    "final_cites": replies.final_cites,
    "final_schema": structured.final_schema,
    "state_match": structured.state_match,
    "stop_reason_contains": replies.stop_reason_contains,
    "max_turns": budgets.max_turns,
    "max_tool_calls": budgets.max_tool_calls,
    "max_tokens": budgets.max_tokens,
    "max_cost_usd": budgets.max_cost_usd,
    "max_seconds": budgets.max_seconds,
}
