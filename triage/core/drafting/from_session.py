"""Drafting a case from a production session."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from triage.core.cases.case import Bucket, CaseSpec, Provenance
from triage.core.cases.catalogue import Catalogue
from triage.core.cases.expect import AnyOrder, Expect, Similarity, Step
from triage.core.cases.patterns import Matcher, Pattern
from triage.core.drafting.mistakes import Mistake, MistakeKind, check_on_call, check_on_words
from triage.core.drafting.recorded_fixtures import UNSEEN_RESULT, names_a_thing, recorded_fixtures
from triage.core.errors import InvalidInput
from triage.core.results.grading import Grade, grade
from triage.core.session import SessionData
from triage.core.transcript import Call, Message, Transcript, calls_in
from triage.core.values import Json, digest, is_number

__all__ = ["Mistake", "MistakeKind", "PromotedCase", "cuts_before", "draft_case", "draft_happy_path"]


@dataclass(frozen=True)
class PromotedCase:
    case: CaseSpec
    #: How many of the session's messages are the case's input.
    cut: int
    #: What the agent did in the turns that the case replays.
    replayed: Transcript

    @property
    def grade(self) -> Grade:
        return grade(self.case, self.replayed)


def cuts_before(messages: Sequence[Message], step: int) -> list[int]:
    """Where a case's input can end: after any message of the user's that comes before a step."""
    if not 0 <= step < len(messages) or messages[step].role != "assistant":
        raise InvalidInput("The session has no such step of the agent's.")
    cuts = [at for at, message in enumerate(messages[:step], 1) if message.role == "user" and message.text]
    if not cuts:
        raise InvalidInput("The user had said nothing before this step. Point at a later one.")
    return cuts


def draft_case(
    session: SessionData, mistake: Mistake, defaults: Mapping[str, Json], cut: int | None = None
) -> PromotedCase:
    """`defaults` are results for tools that the session never called, but that a correct agent might.

    After an earlier cut, the user's later messages are follow-ups: without them no agent would reach the step.
    """
    messages = session.transcript.messages
    cuts = cuts_before(messages, mistake.message)
    if (cut := cuts[-1] if cut is None else cut) not in cuts:
        raise InvalidInput("The cut must come after a message of the user's, and before the step that went wrong.")
    end = next((at for at in range(mistake.message, len(messages)) if messages[at].role == "user"), len(messages))
    return _draft(session, cut, end, _check(messages, mistake, cut), defaults, "regression")


def draft_happy_path(session: SessionData, catalogue: Catalogue, defaults: Mapping[str, Json]) -> PromotedCase:
    """The whole conversation, with the calls that went through as its steps."""
    messages = session.transcript.messages
    last = max((at for at, m in enumerate(messages) if m.role == "assistant" and (m.text or m.calls)), default=None)
    if last is None:
        raise InvalidInput("The agent said and did nothing in this session, so there is no path to keep.")
    cut = cuts_before(messages, last)[0]
    done = Transcript(messages[cut : last + 1])
    draft = _draft(session, cut, last + 1, _same_steps(done, catalogue), defaults, "happy_path")
    return PromotedCase(draft.case.replace(reference_response=done.final_text), cut, draft.replayed)


def _draft(
    session: SessionData, cut: int, end: int, expect: Expect, defaults: Mapping[str, Json], bucket: Bucket
) -> PromotedCase:
    messages = session.transcript.messages
    given = [message for message in messages[:cut] if message.role != "system"]
    defaults = dict.fromkeys(expect.tools, UNSEEN_RESULT) | dict(defaults)
    case = CaseSpec(
        bucket=bucket,
        provenance=Provenance(kind="production", ref=session.id),
        input=given[0].text if len(given) == 1 else given,
        follow_ups=[message.text for message in messages[cut:end] if message.role == "user" and message.text],
        now=session.started_at.isoformat() if session.started_at else None,
        fixtures=recorded_fixtures(calls_in(messages[cut:]), calls_in(given), defaults),
        expect=expect,
    )
    return PromotedCase(case, cut, Transcript(messages[cut:end], calls_reported=session.transcript.calls_reported))


def _check(messages: Sequence[Message], mistake: Mistake, cut: int) -> Expect:
    if mistake.kind in ("said", "not_said"):
        return check_on_words(mistake)
    if mistake.call is None or not 0 <= mistake.call < len(messages[mistake.message].calls):
        raise InvalidInput("That kind of mistake is about a tool call. Point at one.")
    calls, at = calls_in(messages[cut:]), len(calls_in(messages[cut : mistake.message])) + mistake.call
    return check_on_call(mistake, calls[at], calls[:at], calls[at + 1 :])


def _same_steps(done: Transcript, catalogue: Catalogue) -> Expect:
    """Writes keep their order and no other write may happen. Look-ups between them may come in any order.

    A call that neither changed nor returned anything, such as a model's note to itself, is not required.
    """
    writers = sorted(name for name, tool in catalogue.items() if tool.writes)
    useful = [call for call in done.calls if not call.failed and (call.tool in writers or call.result != "")]
    steps: list[Step] = []
    for writes, calls in groupby(useful, lambda call: call.tool in writers):
        patterns = [_like(call, writes=writes) for call in calls]
        if not writes:
            patterns = list({digest(pattern.to_json()): pattern for pattern in patterns}.values())
        steps += patterns if writes or len(patterns) == 1 else [AnyOrder(any_order=patterns)]
    tried = {call.tool for call in done.calls if call.failed}
    banned = [Pattern(tool=tool, succeeds=True if tool in tried else None) for tool in writers]
    reply = Similarity(text=done.final_text) if done.final_text and not steps else None
    return Expect(tool_calls=steps, no_other_calls=banned, similar_to=reply)


def _like(call: Call, *, writes: bool) -> Pattern:
    """Which thing it was about, and for a write its figures. Free text would never be the same twice."""
    arguments = call.args if isinstance(call.args, dict) else {}
    fixed = {k: v for k, v in arguments.items() if k.strip() and (names_a_thing(k) or (writes and is_number(v)))}
    matchers = {key: Matcher(equals=value) for key, value in fixed.items()}
    return Pattern(tool=call.tool, args_match=matchers, succeeds=True if call.failed is False else None)
