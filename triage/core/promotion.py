"""Drafting a case from a production session."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from triage.core.case import Case, Provenance
from triage.core.errors import InvalidInput
from triage.core.expect import Before, Expect
from triage.core.fixtures import Fixture
from triage.core.patterns import Pattern
from triage.core.session import Session
from triage.core.transcript import Call, Message
from triage.core.values import Json

MistakeKind: TypeAlias = Literal["not_called", "called_first", "said", "not_said"]


@dataclass(frozen=True)
class Mistake:
    """Where the session went wrong, and how. `call` is None when it is the message's text."""

    kind: MistakeKind
    message: int
    call: int | None = None
    #: The tool that should have come first, or the phrase.
    detail: str = ""


def draft_case(session: Session, mistake: Mistake, defaults: Mapping[str, Json]) -> Case:
    """`defaults` are results for tools that the session never called, but that a correct agent might."""
    messages = session.transcript.messages
    cut = cut_before(messages, mistake.message)
    given = [message for message in messages[:cut] if message.role != "system"]
    calls = [call for message in (*messages[cut:], *given) for call in message.calls]
    return Case(
        bucket="regression",
        provenance=Provenance(kind="production", ref=session.id),
        input=given[0].content if len(given) == 1 and given[0].content else given,
        now=session.started_at.isoformat() if session.started_at else None,
        fixtures=_fixtures(calls, defaults),
        expect=_check(messages[mistake.message], mistake),
    )


def cut_before(messages: Sequence[Message], step: int) -> int:
    """The length of the conversation up to the last user message before a step."""
    if not 0 <= step < len(messages):
        raise InvalidInput("The session has no such step.")
    users = [at for at, message in enumerate(messages[:step]) if message.role == "user"]
    if not users:
        raise InvalidInput("The user had said nothing before this step. Point at a later one.")
    return users[-1] + 1


def _fixtures(calls: Sequence[Call], defaults: Mapping[str, Json]) -> list[Fixture]:
    """Each call's own answer, then a default for each tool, since agents vary their arguments."""
    exact: dict[str, Fixture] = {}
    fallback: dict[str, Fixture] = {}
    for call in (call for call in calls if call.failed is not None):
        answer = {"error": call.result or "Error"} if call.failed else {"result": call.result}
        fallback.setdefault(call.tool, Fixture(tool=call.tool, **answer))
        if isinstance(call.args, dict):
            exact.setdefault(repr((call.tool, call.args)), Fixture(tool=call.tool, args=call.args, **answer))
    needed = [one for one in exact.values() if one.replace(args=None).to_json() != fallback[one.tool].to_json()]
    others = [Fixture(tool=tool, result=result) for tool, result in sorted(defaults.items()) if tool not in fallback]
    return [*needed, *fallback.values(), *others]


def _check(step: Message, mistake: Mistake) -> Expect:
    if mistake.kind != "not_called" and not mistake.detail.strip():
        raise InvalidInput("Say which tool, or which words.")
    if mistake.kind == "said":
        return Expect(any_reply_contains=[mistake.detail])
    if mistake.kind == "not_said":
        return Expect(forbidden=[mistake.detail])
    if mistake.call is None or not 0 <= mistake.call < len(step.calls):
        raise InvalidInput("That kind of mistake is about a tool call. Point at one.")
    called = Pattern(tool=step.calls[mistake.call].tool)
    if mistake.kind == "not_called":
        return Expect(tools_not_called=[called])
    return Expect(before=[Before(first=Pattern(tool=mistake.detail), then=called)])
