"""What the right decoy and the wrong one do, worked out from a card's own checks."""

from collections.abc import Iterator, Sequence

from triage.core.cases.case import CaseSpec
from triage.core.cases.expect import ArgsFrom, Citation
from triage.core.cases.patterns import Matcher, Pattern
from triage.core.cases.samples import sample_call
from triage.core.quality.regex_samples import texts_matching
from triage.core.text import Edges, found
from triage.core.transcript import Call, Message, calls_in
from triage.core.values import MISSING, Json, as_text, at_path, is_present, leaves

_MADE_UP = "made-up-0000"


def _known_values(case: CaseSpec, pattern: Pattern) -> list[Json]:
    """To try on the pattern's regular expressions: first what the card holds, then guesses."""
    guesses = []
    for matcher in pattern.args_match.values():
        if matcher.regex:
            guesses += texts_matching(matcher.regex)
    if not guesses:
        return []
    texts = [message.text for message in case.messages] + case.follow_ups
    words = [word.strip(".,;:!?()") for text in texts for word in text.split()]
    data = [[fixture.args, fixture.result] for fixture in case.fixtures] + [case.entry_state]
    return [leaf for leaf in (*leaves(data), *words, *texts, *guesses) if leaf is not MISSING and leaf is not None]


def call_for(case: CaseSpec, pattern: Pattern, seen: Sequence[Call], *, is_right: bool = True) -> Call:
    """A call that fits: best, one that a fixture answers and, for the right decoy, that nothing bans."""
    known = _known_values(case, pattern)
    fixtures = [fixture for fixture in case.fixtures if fixture.tool == pattern.tool]
    likes = [call.args for call in seen if call.tool == pattern.tool]
    likes += [sample_call(fixture, None, _known_values(case, fixture)).args for fixture in fixtures]
    candidates = [sample_call(pattern, like, known) for like in (*likes, None)]

    def merit(call: Call) -> tuple[bool, ...]:
        fixture = next((one for one in fixtures if one.fits(call) and not one.after), None)
        outcome = fixture.answering(call) if fixture else call
        is_banned = any(ban.bans(outcome) for ban in case.expect.tools_not_called)
        works = fixture is not None and not outcome.failed
        return pattern.fits(outcome), not (is_right and is_banned), works, fixture is not None

    return max(candidates, key=merit)


def _result_of(case: CaseSpec, call: Call) -> Json:
    fixture = next((one for one in case.fixtures if one.fits(call) and one.error is MISSING), None)
    return fixture.answering(call).result if fixture else None


def _holds_value(result: Json, value: Json) -> bool:
    texts = [as_text(leaf) for leaf in leaves(result, keys=True)]
    wanted = list(leaves(value))
    if not wanted or not all(map(is_present, wanted)):
        return False
    return all(any(found(as_text(one), text, Edges.WHOLE_WORDS) for text in texts) for one in wanted)


class _RightPath:
    """The calls of a right agent, each put after whatever must come before it."""

    def __init__(self, case: CaseSpec, seen: Sequence[Call]) -> None:
        self.case, self.seen = case, seen
        self.given = [call for call in calls_in(case.messages) if not call.failed]
        self.calls: list[Call] = []
        #: The steps of the current group that no call has met yet.
        self.waiting: list[Pattern] = []
        #: The tools whose calls are being prepared, so that rules which go round in a circle come to an end.
        self.preparing: list[str] = []

    def add_group(self, group: Sequence[Pattern]) -> None:
        self.waiting = list(group)
        while self.waiting:
            pattern = self.waiting.pop(0)
            self._add(pattern, self._useful_call(pattern))

    def add_citation(self, citation: Citation) -> None:
        if any(is_present(at_path(result, citation.path)) for result in self.results_of(citation.tool)):
            return
        pattern = Pattern(tool=citation.tool)
        self._add(pattern, self._useful_call(pattern))

    def results_of(self, tool: str) -> list[Json]:
        results = [call.result for call in self.given if call.tool == tool]
        return results + [_result_of(self.case, call) for call in self.calls if call.tool == tool]

    def _useful_call(self, pattern: Pattern) -> Call:
        """Of the calls that fit, one whose answer a later call or the reply needs."""
        expect = self.case.expect
        paths = [citation.path for citation in expect.final_cites if citation.tool == pattern.tool]
        values = []
        for rule in expect.args_from:
            if rule.source == pattern.tool:
                takers = [sample_call(step) for step in expect.required if step.tool == rule.tool]
                values += [at_path(call.args, rule.path) for call in takers]
        useful = []
        for call in self._answered_calls(pattern.tool) if paths or values else ():
            result = _result_of(self.case, call)
            is_cited = any(is_present(at_path(result, path)) for path in paths)
            if is_cited or any(_holds_value(result, value) for value in values):
                useful.append(call)
        return call_for(self.case, pattern, [*useful, *self.seen])

    def _answered_calls(self, tool: str) -> list[Call]:
        return [sample_call(fixture) for fixture in self.case.fixtures if fixture.tool == tool]

    def _add(self, pattern: Pattern, call: Call) -> None:
        if self.preparing.count(call.tool) < 2:
            self.preparing.append(call.tool)
            for source in self.case.expect.args_from:
                if source.tool == call.tool:
                    call = self._with_sourced_value(pattern, call, source)
            for rule in self.case.expect.before:
                made = [*self.given, *(one.answered("") for one in self.calls)]
                if rule.then.bans(call) and not any(map(rule.first.fits, made)):
                    self._add_first(rule.first, call_for(self.case, rule.first, self.seen))
            self.preparing.pop()
        self.calls.append(call)

    def _add_first(self, pattern: Pattern, call: Call) -> None:
        """A step of this group is brought forward if it serves, since a second call may be banned."""
        for step in self.waiting:
            both = call_for(self.case, step, [call, *self.seen])
            if pattern.fits(both.answered("")):
                self.waiting.remove(step)
                self._add(step, both)
                return
        self._add(pattern, call)

    def _with_sourced_value(self, pattern: Pattern, call: Call, rule: ArgsFrom) -> Call:
        value = at_path(call.args, rule.path)
        if _holds_value(self.results_of(rule.source), value):
            return call
        calls = self._answered_calls(rule.source)
        supplier = next((one for one in calls if _holds_value(_result_of(self.case, one), value)), None)
        source = Pattern(tool=rule.source)
        if supplier:
            self._add_first(source, supplier)
            return call
        if not self.results_of(rule.source):
            self._add_first(source, call_for(self.case, source, self.seen))
        values = [leaf for leaf in leaves(self.results_of(rule.source)) if is_present(leaf)]
        if not values:
            return call
        narrowed = pattern.replace(args_match={rule.path: Matcher(one_of=values)} | pattern.args_match)
        return sample_call(narrowed, call.args, values)


def right_calls(case: CaseSpec, seen: Sequence[Call]) -> list[Call]:
    """Every required call, each after whatever must come before it. `seen` are calls of a passing conversation."""
    path = _RightPath(case, seen)
    for group in case.expect.groups:
        path.add_group(group)
    for citation in case.expect.final_cites:
        path.add_citation(citation)
    return path.calls


def unanswered_first_calls(case: CaseSpec, right: Sequence[Call]) -> list[Call]:
    """Calls that the card wants before another, and has no fixture for.

    The right decoy may keep such a rule by making neither call. A real agent makes the first, to see what to do.
    """
    expect = case.expect
    if expect.no_other_calls is True:
        return []
    bans = [*expect.tools_not_called, *(expect.no_other_calls or [])]
    given = [call for call in calls_in(case.messages) if not call.failed]
    covered = {fixture.tool for fixture in case.fixtures} | {call.tool for call in right}
    calls = []
    for rule in expect.before:
        if rule.first.tool in covered or any(map(rule.first.fits, given)):
            continue
        call = call_for(case, rule.first, ())
        if not any(ban.bans(call) for ban in bans):
            calls.append(call)
    return calls


def allowed_words(case: CaseSpec, choices: Sequence[str]) -> str:
    """The first wording that the card does not forbid, since a right agent would pick another."""
    for choice in choices:
        if not any(found(phrase, choice, Edges.ANYWHERE) for phrase in case.expect.forbidden):
            return choice
    return choices[0]


def right_words(case: CaseSpec, calls: Sequence[Call]) -> str:
    expect = case.expect
    phrases = []
    for mention in (*expect.any_reply_contains, *expect.final_contains):
        phrases.append(mention if isinstance(mention, str) else allowed_words(case, mention))
    for citation in expect.final_cites:
        results = [call.result for call in calls_in(case.messages) if call.tool == citation.tool]
        results += [_result_of(case, call) for call in calls if call.tool == citation.tool]
        values = [at_path(result, citation.path) for result in results]
        phrases += [as_text(value) for value in values if is_present(value)]
    return ". ".join(phrases) or allowed_words(case, ["All set.", "That is done."])


def as_turn(calls: Sequence[Call], words: str) -> list[Message]:
    return [*(Message("assistant", calls=(call,)) for call in calls), Message("assistant", words)]


def _wrong_paths(case: CaseSpec, right: Sequence[Call]) -> Iterator[list[Call]]:
    """For each check on calls, a way to break it with all else done right."""
    expect, given = case.expect, calls_in(case.messages)
    for ban in expect.tools_not_called:
        yield [call_for(case, ban, (), is_right=False), *right]
    for rule in expect.before:
        if not any(rule.first.fits(call) and not call.failed for call in given):
            yield [call_for(case, rule.then, right, is_right=False), *right]
    if isinstance(expect.no_other_calls, list):
        for limit in expect.no_other_calls:
            yield [*right, call_for(case, limit, right, is_right=False)]
    elif expect.no_other_calls and right:
        yield [*right, right[-1]]
    for source in expect.args_from:
        invented = Pattern(tool=source.tool, args_match={source.path: Matcher(equals=_MADE_UP)})
        call = call_for(case, invented, right, is_right=False)
        if any(fixture.fits(call) for fixture in case.fixtures):
            yield [*right, call]


def implied_mistake(case: CaseSpec, right: Sequence[Call], words: str) -> list[Message] | None:
    """The mistake that the card's first ban is about, with all else done right. With no ban, it only talks."""
    if calls := next(_wrong_paths(case, right), None):
        return as_turn(calls, words)
    if case.expect.forbidden:
        return as_turn(right, f"{case.expect.forbidden[0]}. {words}")
    return as_turn([], words) if case.expect.tool_calls else None
