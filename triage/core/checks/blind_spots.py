"""Whether a call that Golden could not see would overturn a check's verdict."""

from collections.abc import Iterable

from triage.core.cases.expect import Expect
from triage.core.cases.mcp_names import known_name
from triage.core.checks.evidence import CheckVerdict, Evidence
from triage.core.transcript import Routing

#: In a list of tools, stands for every tool that the agent may have.
_ANY = "*"


def blind_spot(check: str, verdict: CheckVerdict, evidence: Evidence) -> str:
    """Why this verdict cannot be trusted, or "" if it can."""
    if verdict == "indeterminate":
        return ""
    overturning = _could_break if verdict == "pass" else _could_mend
    tools = overturning(evidence.expect).get(check, []) + _looked_up(evidence, check)
    if not tools:
        return ""
    transcript = evidence.transcript
    if not transcript.calls_reported:
        return "The agent gave only its final text, so what it called is unknown."
    return _unread(tools, evidence) or _unrouted(tools, transcript.routing, evidence.catalogue)


def _could_break(expect: Expect) -> dict[str, list[str]]:
    """For each check, the tools of which one more call could turn a pass into a failure."""
    restricted = expect.no_other_calls
    return {
        "tools_not_called": [pattern.tool for pattern in expect.tools_not_called],
        "no_other_calls": [pattern.tool for pattern in restricted] if isinstance(restricted, list) else [_ANY],
        "before": [rule.then.tool for rule in expect.before],
        "confirmed": [rule.call.tool for rule in expect.confirmed],
        "args_from": [rule.tool for rule in expect.args_from],
        "valid_tool_args": [_ANY],
        "max_tool_calls": [_ANY],
    }


def _could_mend(expect: Expect) -> dict[str, list[str]]:
    """For each check, the tools of which one more call could turn a failure into a pass."""
    return {
        "tool_calls": [pattern.tool for pattern in expect.required],
        "before": [rule.first.tool for rule in expect.before],
        "args_from": [rule.source for rule in expect.args_from],
        "final_cites": [citation.tool for citation in expect.final_cites],
    }


def _looked_up(evidence: Evidence, check: str) -> list[str]:
    """The tools that the check's `when`s ask about. One more answer from those could turn a verdict either way."""
    expect = evidence.expect
    if not expect.conditions:
        return []
    called = {call.tool for call in evidence.calls}
    patterns = expect.only(check).patterns
    return [pattern.when.tool for pattern in patterns if pattern.when and pattern.tool in called]


def _unread(tools: list[str], evidence: Evidence) -> str:
    if _ANY in tools:
        tools = [*evidence.catalogue, *evidence.expect.tools, *(fixture.tool for fixture in evidence.case.fixtures)]
    for part in evidence.transcript.unread:
        if not part.tool or known_name(part.tool, tools) in tools:
            return (
                f"A part of the reply could hold a call and was not understood: {part.place}. "
                'Report calls in "steps", or as the tool calls of a message.'
            )
    return ""


def _unrouted(tools: list[str], routing: Routing, catalogue: Iterable[str]) -> str:
    hidden = [tool for tool in dict.fromkeys(tools) if not routing.shows(tool)]
    if not hidden:
        return ""
    if _ANY in hidden:
        examples = ", ".join([tool for tool in catalogue if not routing.shows(tool)][:5])
        others = f"other tools, such as {examples}," if examples else "other tools"
        return (
            f"The adapter sees only the tools that it routes, so a call to {others} would go unseen. "
            "Mark every tool with @tool, then give the adapter no_other_tools=True."
        )
    return (
        f"The adapter does not route {', '.join(hidden)}, so a call would go unseen and really run. "
        "Mark it with @tool or, if the agent has no such tool, name it in the adapter's absent_tools."
    )
