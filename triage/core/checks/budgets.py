"""Checks on how much the agent used."""

from triage.core.checks.evidence import CheckOutcome, Evidence, failed, passed, unknown
from triage.core.values import as_text


def _within(what: str, used: float | None, limit: float | None) -> CheckOutcome:
    if used is None or limit is None:
        return unknown(f"The agent did not report its {what}.")
    figures = f"{what.capitalize()}: {as_text(used)}"
    if used <= limit:
        return passed(f"{figures}, within the limit of {as_text(limit)}.")
    return failed([f"{figures}, over the limit of {as_text(limit)}."])


def max_turns(evidence: Evidence) -> CheckOutcome:
    return _within("turns", evidence.transcript.turns, evidence.expect.max_turns)


def max_tool_calls(evidence: Evidence) -> CheckOutcome:
    return _within("tool calls", len(evidence.calls), evidence.expect.max_tool_calls)


def max_tokens(evidence: Evidence) -> CheckOutcome:
    return _within("tokens", evidence.transcript.usage.tokens, evidence.expect.max_tokens)


def max_cost_usd(evidence: Evidence) -> CheckOutcome:
    return _within("cost in dollars", evidence.transcript.usage.cost_usd, evidence.expect.max_cost_usd)


def max_seconds(evidence: Evidence) -> CheckOutcome:
    return _within("time in seconds", evidence.transcript.usage.seconds, evidence.expect.max_seconds)
