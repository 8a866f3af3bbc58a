"""Drafting a case from a production session."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from triage.core.cases.case import Bucket, CaseSpec, Provenance
from triage.core.cases.catalogue import Catalogue, ToolSpec
from triage.core.cases.expect import Expect
from triage.core.cases.fixtures import Fixture
from triage.core.cases.knowable import unknown_values
from triage.core.cases.simulated_user import SimulatedUser, UserAnswer
from triage.core.cases.tool_kinds import constant_answers, with_kinds
from triage.core.drafting.borrowing import Mentions, borrowed_fixtures, ids_never_asked_for
from triage.core.drafting.happy_path import happy_checks, required_write
from triage.core.drafting.mistakes import (
    ABOUT_A_CALL,
    Mistake,
    MistakeKind,
    check_on_call,
    check_on_words,
    check_tool_name,
)
from triage.core.drafting.outcomes import asking_first, with_outcomes
from triage.core.drafting.recorded_fixtures import recorded_fixtures
from triage.core.drafting.user_script import cut_before_the_offer, cuts_before, is_volunteered, user_part
from triage.core.errors import InvalidInput
from triage.core.results.grading import Grade, grade
from triage.core.session import SessionData
from triage.core.transcript import Call, Message, Transcript, calls_in
from triage.core.values import Json

__all__ = ["Mistake", "MistakeKind", "PromotedCase", "cuts_before", "draft_case", "draft_happy_path"]

#: A user who agreed to every offer would lead a right agent into the writes that a happy path bans.
_ONLY_AS_ASKED = "Yes, please go ahead, but only with what I asked for."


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

    @property
    def catches_the_mistake(self) -> bool:
        """Where only a judge could tell, the admission run has to show it."""
        graded = self.grade
        return graded.verdict == "fail" or (graded.verdict == "indeterminate" and graded.has("criteria"))


def draft_case(
    session: SessionData,
    mistake: Mistake,
    defaults: Mapping[str, Json],
    cut: int | None = None,
    *,
    catalogue: Catalogue | None = None,
    others: Sequence[SessionData] = (),
) -> PromotedCase:
    """`defaults` are what tools that write or take free text answer. `others` are sessions to borrow from."""
    messages = session.transcript.messages
    cuts = cuts_before(messages, mistake.message)
    for pattern in mistake.right_calls:
        check_tool_name(pattern.tool)
    others = [other for other in others if other.id != session.id]
    named = {pattern.tool: ToolSpec(pattern.tool) for pattern in mistake.right_calls}
    tools = with_kinds({**named, **(catalogue or {})}, [one.transcript for one in (session, *others)])
    if cut is None:
        cut = default_cut(messages, mistake, tools)
    if cut not in cuts:
        raise InvalidInput("The cut must come after a message of the user's, and before the step that went wrong.")
    end = turn_end(messages, mistake.message)
    expect = _checks(messages, mistake, cut, tools)
    told = [UserAnswer.telling(*one) for one in ids_never_asked_for(session, mistake.right_calls, others)]
    fixtures = _fixtures(session, cut, defaults, tools, others, told)
    case = _case(session, cut, end, "regression").replace(fixtures=fixtures, expect=expect)
    case = _with_later_requests(case, messages, mistake, cut, tools)
    user = case.simulated_user or SimulatedUser()
    case = case.replace(simulated_user=user.replace(answers=user.answers + told))
    return PromotedCase(case, cut, Transcript(messages[cut:end], calls_reported=session.transcript.calls_reported))


def draft_happy_path(
    session: SessionData, catalogue: Catalogue, defaults: Mapping[str, Json], *, others: Sequence[SessionData] = ()
) -> PromotedCase:
    """The whole conversation, with its writes and its key facts as the checks."""
    messages = session.transcript.messages
    last = max((at for at, m in enumerate(messages) if m.role == "assistant" and (m.text or m.calls)), default=None)
    if last is None:
        raise InvalidInput("The agent said and did nothing in this session, so there is no path to keep.")
    cut = cuts_before(messages, last)[0]
    others = [other for other in others if other.id != session.id]
    tools = with_kinds(catalogue, [one.transcript for one in (session, *others)])
    done = Transcript(messages[cut : last + 1], calls_reported=session.transcript.calls_reported)
    expect = happy_checks(messages[:cut], done, tools)
    fixtures = _fixtures(session, cut, defaults, tools, others)
    case = _case(session, cut, last + 1, "happy_path").replace(fixtures=fixtures, expect=expect)
    user = (case.simulated_user or SimulatedUser()).replace(otherwise=_ONLY_AS_ASKED)
    return PromotedCase(case.replace(simulated_user=user, reference_response=done.final_text), cut, done)


def default_cut(messages: Sequence[Message], mistake: Mistake, tools: Catalogue) -> int:
    asks_first = any(outcome.ask_first for outcome in mistake.instead)
    if mistake.kind in ABOUT_A_CALL and not asks_first:
        return cut_before_the_offer(messages, mistake.message, tools)
    return cuts_before(messages, mistake.message)[-1]


def turn_end(messages: Sequence[Message], step: int) -> int:
    """The place of the user's next message after a step, or else the session's end."""
    return next((at for at in range(step, len(messages)) if messages[at].role == "user"), len(messages))


def pointed_call(messages: Sequence[Message], mistake: Mistake) -> Call:
    calls = messages[mistake.message].calls
    if mistake.call is None or not 0 <= mistake.call < len(calls):
        raise InvalidInput("That kind of mistake is about a tool call. Point at one.")
    return calls[mistake.call]


def _checks(messages: Sequence[Message], mistake: Mistake, cut: int, tools: Catalogue) -> Expect:
    if any(outcome.ask_first for outcome in mistake.instead):
        if mistake.kind != "not_called":
            raise InvalidInput("Asking first mends only a call that it should not have made unasked.")
        last_said = messages[cuts_before(messages, mistake.message)[-1] - 1].text
        expect = asking_first(required_write(pointed_call(messages, mistake), tools), last_said)
    elif mistake.kind == "omitted":
        if not mistake.instead:
            raise InvalidInput("Say what it should have done here.")
        expect = Expect()
    elif mistake.kind in ABOUT_A_CALL:
        call, calls = pointed_call(messages, mistake), calls_in(messages[cut:])
        at = len(calls_in(messages[cut : mistake.message])) + (mistake.call or 0)
        expect = check_on_call(mistake, call, calls[:at], calls[at + 1 :])
    else:
        expect = check_on_words(mistake)
    return with_outcomes(expect, mistake.instead)


def _case(session: SessionData, cut: int, end: int, bucket: Bucket) -> CaseSpec:
    """The situation and the user's part, with no fixtures or checks yet."""
    messages = session.transcript.messages
    given = [message for message in messages[:cut] if message.role != "system"]
    follow_ups, user = user_part(messages, cut, end)
    return CaseSpec(
        bucket=bucket,
        provenance=Provenance(kind="production", ref=session.id),
        input=given[0].text if len(given) == 1 else given,
        follow_ups=follow_ups,
        simulated_user=user,
        now=session.started_at.isoformat() if session.started_at else None,
    )


def _fixtures(
    session: SessionData,
    cut: int,
    defaults: Mapping[str, Json],
    tools: Catalogue,
    others: Sequence[SessionData],
    told: Sequence[UserAnswer] = (),
) -> list[Fixture]:
    """The session's own answers, then borrowed ones, and last those for any call."""
    messages = session.transcript.messages
    given = calls_in(messages[:cut])
    constants = constant_answers(tools, [one.transcript for one in (session, *others)])
    own = recorded_fixtures(calls_in(messages[cut:]), given, {**constants, **defaults}, tools)
    mentions = Mentions(Transcript((*messages, *(Message("user", answer.says) for answer in told))))
    borrowed = borrowed_fixtures(mentions, given, own, others, tools)
    return sorted(own + borrowed, key=lambda fixture: not fixture.limits_args)


def _with_later_requests(
    case: CaseSpec, messages: Sequence[Message], mistake: Mistake, cut: int, tools: Catalogue
) -> CaseSpec:
    """The card goes on past the mistake only as far as its right outcome needs the user to.

    Any further, and the user's complaint would tell the agent the answer.
    """
    start = turn_end(messages, mistake.message)
    later = [at for at in range(start, len(messages)) if messages[at].role == "user"]
    end = start

    # A call that the user asked for only later.
    so_far = {call.tool for call in calls_in(messages[cut:start])}
    for pattern in mistake.right_calls if mistake.kind != "omitted" else ():
        made = next((at for at in later if pattern.tool in _tools_answering(messages, at)), None)
        if made and pattern.tool not in so_far and any(is_volunteered(messages, at) for at in later if at <= made):
            end = max(end, made + 1)

    def played_to(end: int) -> CaseSpec:
        follow_ups, user = user_part(messages, cut, end)
        return case.replace(follow_ups=follow_ups, simulated_user=user)

    # A value that the user gave only later.
    case = played_to(end)
    lacking = len(unknown_values(case, tools))
    for at in later:
        if lacking and at >= end and (fewer := len(unknown_values(played_to(at + 1), tools))) < lacking:
            case, lacking = played_to(at + 1), fewer
    return case


def _tools_answering(messages: Sequence[Message], at: int) -> set[str]:
    """The tools that the agent called in answer to one message of the user's."""
    return {call.tool for call in calls_in(messages[at + 1 : turn_end(messages, at + 1)])}
