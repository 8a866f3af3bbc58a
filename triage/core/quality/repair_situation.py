"""Edits to a card's user and fixtures that may close a hole. `repairs` tries them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.cases.fixtures import PLAIN_SUCCESS, Fixture
from triage.core.cases.knowable import Unknown
from triage.core.cases.sentences import show
from triage.core.cases.simulated_user import MAX_REPLIES, SimulatedUser, UserAnswer
from triage.core.cases.tool_kinds import kind_of
from triage.core.drafting.recorded_fixtures import recorded_fixtures
from triage.core.quality.blanket_fixtures import tools_as_seen
from triage.core.quality.decoys import QUESTION
from triage.core.quality.proof import Background, DecoyResult
from triage.core.text import as_label, first_few
from triage.core.transcript import Call, calls_in
from triage.core.values import as_text, same


class Edit(NamedTuple):
    #: What it does, as a button says it. No two edits of one card have the same.
    label: str
    case: CaseSpec


def _user_of(case: CaseSpec, background: Background) -> SimulatedUser:
    return case.simulated_user or background.user or SimulatedUser()


def add_user(case: CaseSpec, background: Background) -> Edit:
    return Edit("Add a user who answers", case.replace(simulated_user=_user_of(case, background)))


def _with_answer(case: CaseSpec, background: Background, answer: UserAnswer) -> CaseSpec:
    user = _user_of(case, background)
    replies = min(user.max_replies + 1, MAX_REPLIES)
    return case.replace(simulated_user=user.replace(answers=[*user.answers, answer], max_replies=replies))


def tell(case: CaseSpec, background: Background, unknown: Sequence[Unknown]) -> Iterator[Edit]:
    """Not what a reply must say: the user would be giving the agent its answer."""
    values = defaultdict(list)
    for one in unknown:
        if one.tool and one.argument.strip():
            values[one.argument].append(as_text(one.value))
    told = []
    for argument, texts in values.items():
        value = ", ".join(texts)
        case = _with_answer(case, background, UserAnswer.telling(argument, value))
        told.append(f"the {as_label(argument).lower()} {show(value)}")
    if told:
        yield Edit(f"Have the user give {first_few(told, 3)} when asked", case)


def agree(case: CaseSpec, background: Background, result: DecoyResult) -> Iterator[Edit]:
    """For a card that waits for words of agreement which its user never says."""
    if any(check.check == "confirmed" and check.verdict == "fail" for check in result.grade.checks):
        words = ", ".join(dict.fromkeys(rule.phrases[0] for rule in case.expect.confirmed))
        answer = UserAnswer(asked=QUESTION, says=words)
        yield Edit(f"Have the user agree with {show(words)}", _with_answer(case, background, answer))


def _true_answers(case: CaseSpec, catalogue: Catalogue, background: Background, tool: str) -> list[Fixture]:
    """What the card's own conversation recorded for a tool, and the card does not hold yet."""
    given = background.given or calls_in(case.messages)
    tools = tools_as_seen(catalogue, [*given, *background.replayed])
    held = [fixture.args for fixture in case.fixtures if fixture.tool == tool and fixture.args is not None]
    answers = []
    for fixture in recorded_fixtures(background.replayed, given, {}, tools):
        if fixture.tool == tool and not any(same(fixture.args, args) for args in held):
            answers.append(fixture)
    return answers


def with_answers_for(case: CaseSpec, catalogue: Catalogue, background: Background, tool: str) -> CaseSpec:
    """A write gets a plain success. A look-up gets only what that very look-up returned, which may be nothing."""
    if any(fixture.tool == tool and not fixture.limits_args and not fixture.times for fixture in case.fixtures):
        return case
    if kind_of(tool, catalogue) == "writes":
        return case.replace(fixtures=[*case.fixtures, Fixture(tool=tool, result=PLAIN_SUCCESS)])
    return case.replace(fixtures=[*case.fixtures, *_true_answers(case, catalogue, background, tool)])


def answer_gaps(case: CaseSpec, catalogue: Catalogue, background: Background, calls: Sequence[Call]) -> Iterator[Edit]:
    answered, parts = case, []
    for tool in dict.fromkeys(call.tool for call in calls if call.no_fixture):
        fuller = with_answers_for(answered, catalogue, background, tool)
        if len(fuller.fixtures) > len(answered.fixtures):
            how = "with a plain success" if kind_of(tool, catalogue) == "writes" else "as the conversation recorded it"
            parts.append(f"{tool} {how}")
        answered = fuller
    if parts:
        yield Edit(f"Answer {', and '.join(parts)}", answered)


def answer_as_recorded(
    case: CaseSpec, catalogue: Catalogue, background: Background, tools: Sequence[str]
) -> Iterator[Edit]:
    """Fixtures for particular arguments stay, since someone may have written them by hand."""
    fixtures = [fixture for fixture in case.fixtures if fixture.limits_args or fixture.tool not in tools]
    for tool in tools:
        fixtures += _true_answers(case, catalogue, background, tool)
    yield Edit(f"Answer {first_few(tools, 3)} only as the session recorded", case.replace(fixtures=fixtures))
