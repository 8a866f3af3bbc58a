"""The look-ups that a decoy makes, so that a pattern's `when` can be told of its calls."""

from collections.abc import Sequence

from triage.core.cases.case import CaseSpec
from triage.core.cases.fixtures import FixtureState
from triage.core.cases.history import History, placed_after
from triage.core.cases.patterns import Matcher, Pattern, When
from triage.core.cases.samples import sample_call
from triage.core.transcript import Call, Message, calls_in
from triage.core.values import MISSING, Json, JsonObject, at_path


def answered(call: Call, fixtures: FixtureState) -> Call:
    fixture = fixtures.take(Call(call.tool, call.args))
    return fixture.answering(call) if fixture else Call(call.tool, call.args, no_fixture=True)


def as_played(case: CaseSpec, calls: Sequence[Call] = ()) -> list[Call]:
    """The calls of the input, then these with their fixtures' answers, each knowing what came before it."""
    fixtures = FixtureState(case.fixtures)
    added = [Message("assistant", calls=(answered(call, fixtures),)) for call in calls]
    return History([*case.messages, *added]).calls


def made_after(case: CaseSpec, earlier: Sequence[Call], call: Call) -> Call:
    """The call as a check would see it, once a decoy has made those."""
    return placed_after(as_played(case, earlier), call) if case.expect.conditions else call


def whens_about(case: CaseSpec, tool: str) -> list[When]:
    return [pattern.when for pattern in case.expect.patterns if pattern.when and pattern.tool == tool]


def about_the_same(when: When, args: Json) -> Pattern:
    """A look-up of whatever these arguments name. Where they name nothing, any value will do."""
    matchers = {}
    for path in when.same:
        value = at_path(args, path)
        matchers[path] = Matcher(present=True) if value is MISSING else Matcher(equals=value)
    return Pattern(tool=when.tool, args_match=matchers)


def subjects(case: CaseSpec, tool: str) -> list[JsonObject]:
    """Arguments with which a call to this tool would be about something that the card can look up."""
    found = []
    for when in whens_about(case, tool):
        for look_up in _known_look_ups(case, when):
            found.append(sample_call(about_the_same(when, look_up.args)).args)
    return found


def look_up_for(case: CaseSpec, when: When, call: Call) -> Call:
    """A look-up of the same thing as the call: best, one that a fixture answers."""
    pattern = about_the_same(when, call.args)
    candidates = [sample_call(pattern, known.args) for known in _known_look_ups(case, when)]
    return max(candidates, key=lambda one: as_played(case, [one])[-1].failed is False)


def _known_look_ups(case: CaseSpec, when: When) -> list[Call]:
    known = [call for call in calls_in(case.messages) if call.tool == when.tool]
    known += [sample_call(fixture) for fixture in case.fixtures if fixture.tool == when.tool]
    return known or [Call(when.tool, {})]
