"""What the right decoy and the wrong one do, worked out from a card's own checks."""

from collections.abc import Sequence

from triage.core.cases.case import CaseSpec
from triage.core.cases.patterns import Matcher, Pattern
from triage.core.cases.samples import sample_call
from triage.core.transcript import Call, Message, calls_in
from triage.core.values import MISSING, Json, as_text, at_path, is_present, leaves


def _known_values(case: CaseSpec) -> list[Json]:
    """To try on a regular expression."""
    texts = [message.text for message in case.messages] + case.follow_ups
    words = [word.strip(".,;:!?()") for text in texts for word in text.split()]
    data = [[fixture.args, fixture.result] for fixture in case.fixtures] + [case.entry_state]
    return [leaf for leaf in (*leaves(data), *words, *texts) if leaf is not MISSING and leaf is not None]


def call_for(case: CaseSpec, pattern: Pattern, seen: Sequence[Call], *, is_right: bool = True) -> Call:
    """A call that fits: best, one that a fixture answers and, for the right decoy, that nothing bans."""
    known = _known_values(case)
    fixtures = [fixture for fixture in case.fixtures if fixture.tool == pattern.tool]
    likes = [call.args for call in seen if call.tool == pattern.tool]
    likes += [sample_call(fixture, None, known).args for fixture in fixtures]
    candidates = [sample_call(pattern, like, known) for like in (*likes, None)]

    def merit(call: Call) -> tuple[bool, bool, bool]:
        fixture = next((one for one in fixtures if one.fits(call) and not one.after), None)
        outcome = fixture.answering(call) if fixture else call
        is_banned = any(ban.bans(outcome) for ban in case.expect.tools_not_called)
        return pattern.fits(outcome), not (is_right and is_banned), fixture is not None

    return max(candidates, key=merit)


def _result_of(case: CaseSpec, call: Call) -> Json:
    fixture = next((one for one in case.fixtures if one.fits(call) and one.error is MISSING), None)
    return fixture.answering(call).result if fixture else None


def _source_of(case: CaseSpec, tool: str, value: Json, seen: Sequence[Call]) -> Call:
    """The call to a tool that returns this value, if any does."""
    calls = [sample_call(fixture) for fixture in case.fixtures if fixture.tool == tool]
    returning = (call for call in calls if value in leaves(_result_of(case, call), keys=True))
    return next(returning, None) or call_for(case, Pattern(tool=tool), seen)


def right_calls(case: CaseSpec, seen: Sequence[Call]) -> list[Call]:
    """Every required call, each after whatever must come before it. `seen` are calls of a passing conversation."""
    expect, given = case.expect, calls_in(case.messages)
    calls: list[Call] = []
    for pattern in expect.required:
        call = call_for(case, pattern, seen)
        for source in (rule for rule in expect.args_from if rule.tool == call.tool):
            supplier = _source_of(case, source.source, at_path(call.args, source.path), seen)
            results = [_result_of(case, supplier), *(one.result for one in given if one.tool == source.source)]
            values = [leaf for leaf in leaves(results) if is_present(leaf)]
            if values and at_path(call.args, source.path) not in values:
                narrowed = pattern.replace(args_match={source.path: Matcher(one_of=values)} | pattern.args_match)
                call = sample_call(narrowed, call.args, values)
            if not any(one.tool == supplier.tool for one in (*given, *calls)):
                calls.append(supplier)
        for rule in expect.before:
            is_met = any(rule.first.fits(one if one in given else one.answered("")) for one in (*given, *calls))
            if rule.then.bans(call) and not is_met:
                calls.append(call_for(case, rule.first, seen))
        calls.append(call)
    for citation in expect.final_cites:
        if not any(call.tool == citation.tool for call in (*given, *calls)):
            calls.append(call_for(case, Pattern(tool=citation.tool), seen))
    return calls


def right_words(case: CaseSpec, calls: Sequence[Call]) -> str:
    expect = case.expect
    phrases = []
    for mention in (*expect.any_reply_contains, *expect.final_contains):
        phrases.append(mention if isinstance(mention, str) else mention[0])
    for citation in expect.final_cites:
        results = [call.result for call in calls_in(case.messages) if call.tool == citation.tool]
        results += [_result_of(case, call) for call in calls if call.tool == citation.tool]
        values = [at_path(result, citation.path) for result in results]
        phrases += [as_text(value) for value in values if is_present(value)]
    return ". ".join(phrases) or "All set."


def as_turn(calls: Sequence[Call], words: str) -> list[Message]:
    return [*(Message("assistant", calls=(call,)) for call in calls), Message("assistant", words)]


def implied_mistake(case: CaseSpec, right: Sequence[Call], words: str) -> list[Message] | None:
    """The mistake that the card's first ban is about, with all else done right. With no ban, it does nothing."""
    expect = case.expect
    if expect.tools_not_called:
        return as_turn([call_for(case, expect.tools_not_called[0], (), is_right=False), *right], words)
    if expect.before:
        return as_turn([call_for(case, expect.before[0].then, right, is_right=False), *right], words)
    if expect.forbidden:
        return as_turn(right, f"{expect.forbidden[0]}. {words}")
    if isinstance(expect.no_other_calls, list) and expect.no_other_calls:
        return as_turn([*right, call_for(case, expect.no_other_calls[0], right, is_right=False)], words)
    return as_turn([], words) if expect.tool_calls else None
