"""Checks on structured output: a reply that is JSON, and the state that the agent reports."""

import json
from typing import NoReturn

from triage.core.cases.json_schemas import UnusableSchema, applied
from triage.core.cases.patterns import unmet_paths
from triage.core.cases.sentences import describe_matcher, show
from triage.core.checks.evidence import CheckOutcome, Evidence, failed, passed, unknown
from triage.core.text import shorten
from triage.core.values import MISSING, at_path


def final_schema(evidence: Evidence) -> CheckOutcome:
    schema, text = applied(evidence.expect.final_schema or {}), evidence.transcript.final_text
    if schema.flaw:
        return unknown(f"The case needs correcting: {schema.flaw}.")
    try:
        value = json.loads(text, parse_constant=_refuse_constant)
    except (ValueError, RecursionError):
        if text.lstrip().startswith("```"):
            return failed(["The last reply is not JSON as it stands: it is inside a code fence."])
        return failed([f"The last reply is not JSON: {show(shorten(text))}."])
    try:
        fault = schema.fault_in(value)
    except UnusableSchema as cause:
        return unknown(f"The case's schema cannot be used ({cause}).")
    if fault:
        return failed([f"The last reply does not suit the schema ({fault})."])
    return passed("The last reply is JSON that suits the schema.")


def _refuse_constant(name: str) -> NoReturn:
    """Python reads NaN and Infinity, which JSON lacks."""
    raise ValueError(name)


def state_match(evidence: Evidence) -> CheckOutcome:
    state, matchers = evidence.transcript.state, evidence.expect.state_match or {}
    if state is None:
        return unknown("The agent's last reply reported no state.")
    if not isinstance(state, dict | list):
        return unknown(f"The state that the agent reported has no fields: {shorten(show(state))}.")
    reasons = []
    for path in unmet_paths(state, matchers):
        value = at_path(state, path)
        was = "missing" if value is MISSING else shorten(show(value), 120)
        reasons.append(f"Afterwards {path} was {was}, but should be {describe_matcher(matchers[path])}.")
    return failed(reasons) if reasons else passed("The state afterwards is as it should be.")
