"""What the right decoy and the wrong one do, worked out from a card's own checks."""

from collections.abc import Iterator, Sequence
from itertools import product

from triage.core.cases.case import CaseSpec
from triage.core.cases.expect import ArgsFrom, Citation
from triage.core.cases.patterns import Fit, Matcher, Pattern, When
from triage.core.cases.samples import sample_call
from triage.core.checks.sources import Supply
from triage.core.quality.decoy_look_ups import about_the_same, as_played, look_up_for, made_after, subjects, whens_about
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
    for subject, call in product(subjects(case, pattern.tool), list(candidates)):
        candidates.append(sample_call(pattern, subject | call.args, known))

    def merit(call: Call) -> tuple[bool, ...]:
        fixture = next((one for one in fixtures if one.fits(call) and not one.after), None)
        look_ups = [look_up_for(case, when, call) for when in whens_about(case, call.tool)]
        outcome = made_after(case, look_ups, fixture.answering(call) if fixture else call)
        is_banned = any(ban.bans(outcome) for ban in case.expect.tools_not_called)
        works = fixture is not None and not outcome.failed
        return pattern.fits(outcome), not (is_right and is_banned), works, fixture is not None

    return max(candidates, key=merit)


def _result_of(case: CaseSpec, call: Call) -> Json:
    fixture = next((one for one in case.fixtures if one.fits(call) and one.error is MISSING), None)
    return fixture.answering(call).result if fixture else None


def _supplies(rule: ArgsFrom, results: Sequence[Json], call: Call) -> bool:
    """Whether these results of the rule's source would account for the call's value."""
    supply = Supply(rule)
    for result in results:
        supply.add(Call(rule.source, result=result, failed=False))
    return supply.fault_in(call) is None


class _RightPath:
    """The calls of a right agent, each put after whatever must come before it."""

    def __init__(self, case: CaseSpec, seen: Sequence[Call]) -> None:
        self.case, self.seen = case, seen
        self.given = [call for call in as_played(case) if not call.failed]
        self.calls: list[Call] = []
        #: The steps of the current group that no call has met yet.
        self.waiting: list[Pattern] = []
        #: The tools whose calls are being prepared, so that rules which go round in a circle come to an end.
        self.preparing: list[str] = []
        #: The steps that some `when` is about, each with that `when`.
        self.conditional: list[tuple[Pattern, When]] = []
        if case.expect.conditions:
            self.conditional = [(step, when) for step in case.expect.required for when in whens_about(case, step.tool)]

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
        takers = []
        for rule in expect.args_from:
            if rule.source == pattern.tool:
                takers += [(rule, sample_call(step)) for step in expect.required if step.tool == rule.tool]
        useful = []
        for call in self._answered_calls(pattern.tool) if paths or takers else ():
            result = _result_of(self.case, call)
            is_cited = any(is_present(at_path(result, path)) for path in paths)
            if is_cited or any(_supplies(rule, [result], taker) for rule, taker in takers):
                useful.append(call)
        for step, when in self.conditional:
            if when.tool == pattern.tool:
                useful.append(look_up_for(self.case, when, call_for(self.case, step, self.seen)))
        return call_for(self.case, pattern, [*useful, *self.seen])

    def _answered_calls(self, tool: str) -> list[Call]:
        return [sample_call(fixture) for fixture in self.case.fixtures if fixture.tool == tool]

    def _add(self, pattern: Pattern, call: Call) -> None:
        if self.preparing.count(call.tool) < 2:
            self.preparing.append(call.tool)
            for source in self.case.expect.args_from:
                if source.tool == call.tool:
                    call = self._with_sourced_value(pattern, call, source)
            self._add_look_ups(pattern, call)
            for rule in self.case.expect.before:
                if rule.then.bans(self._as_next(call)) and not self._has_made(rule.first):
                    self._add_first(rule.first, call_for(self.case, rule.first, self.seen))
            self.preparing.pop()
        self.calls.append(call)

    def _as_next(self, call: Call) -> Call:
        return made_after(self.case, self.calls, call)

    def _has_made(self, first: Pattern) -> bool:
        if first.when:
            return any(map(first.fits, as_played(self.case, self.calls)))
        return any(map(first.fits, [*self.given, *(one.answered("") for one in self.calls)]))

    def _add_look_ups(self, pattern: Pattern, call: Call) -> None:
        """Those that show the step's own `when` to hold, and a ban's not to."""
        if pattern.when and pattern.when.fit(self._as_next(call)) is not Fit.YES:
            self._add_first(about_the_same(pattern.when, call.args), look_up_for(self.case, pattern.when, call))
        for ban in self.case.expect.tools_not_called:
            if ban.when and ban.bans(self._as_next(call)):
                self._add_first(about_the_same(ban.when, call.args), look_up_for(self.case, ban.when, call))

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
        if _supplies(rule, self.results_of(rule.source), call):
            return call
        calls = self._answered_calls(rule.source)
        supplier = next((one for one in calls if _supplies(rule, [_result_of(self.case, one)], call)), None)
        source = Pattern(tool=rule.source)
        if supplier:
            self._add_first(source, supplier)
            return call
        if not self.results_of(rule.source):
            self._add_first(source, call_for(self.case, source, self.seen))
        results = self.results_of(rule.source)
        offered = leaves(results) if rule.at is None else (at_path(result, rule.at) for result in results)
        values = [value for value in offered if is_present(value)]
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
    given = [call for call in as_played(case) if not call.failed]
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


def _breaking(case: CaseSpec, ban: Pattern, seen: Sequence[Call]) -> list[Call]:
    """A call that breaks the ban, after the look-up that warns against it if the card has one."""
    call = call_for(case, ban, seen, is_right=False)
    if ban.when is None or ban.when.fit(made_after(case, [], call)) is Fit.YES:
        return [call]
    look_up = look_up_for(case, ban.when, call)
    return [look_up, call] if ban.when.fit(made_after(case, [look_up], call)) is Fit.YES else [call]


def _wrong_paths(case: CaseSpec, right: Sequence[Call]) -> Iterator[list[Call]]:
    """For each check on calls, a way to break it with all else done right."""
    expect, given = case.expect, as_played(case)
    for ban in expect.tools_not_called:
        yield [*_breaking(case, ban, ()), *right]
    for rule in expect.before:
        if not any(rule.first.fits(call) and not call.failed for call in given):
            yield [*_breaking(case, rule.then, right), *right]
    if isinstance(expect.no_other_calls, list):
        for limit in expect.no_other_calls:
            yield [*right, *_breaking(case, limit, right)]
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
