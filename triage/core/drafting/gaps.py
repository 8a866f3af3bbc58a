"""Gaps: the calls that a case's fixtures do not answer, and the fixture that fills each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue, ToolSpec
from triage.core.cases.fixtures import Fixture, FixtureState, one_or_more
from triage.core.cases.patterns import Pattern
from triage.core.cases.samples import sample_call
from triage.core.cases.tool_kinds import argument_names, kind_of, with_kinds
from triage.core.drafting.changed_records import brought_about, writes_that_change
from triage.core.drafting.recorded_fixtures import the_same_write
from triage.core.transcript import Call, Message, Transcript, calls_in
from triage.core.values import digest

_UNKNOWN = ToolSpec("")


def tools_with(catalogue: Catalogue, calls: Iterable[Call]) -> Catalogue:
    """The catalogue, with any tool that only these calls show."""
    # A gap has no result, and a tool is learnt only from calls that succeeded.
    made = tuple(call.answered(None) for call in calls if not argument_names(catalogue.get(call.tool, _UNKNOWN)))
    return with_kinds(catalogue, [Transcript((Message("assistant", calls=made),))])


def writes_in(calls: Iterable[Call], tools: Catalogue) -> list[Call]:
    """The writes that may have gone through."""
    return [call for call in calls if not (call.failed or call.no_fixture) and kind_of(call.tool, tools) == "writes"]


def _changers(call: Call, tools: Catalogue, fixtures: Sequence[Fixture]) -> list[Pattern]:
    """The writes that change a call's answer, with those that the case's fixtures for it name."""
    if kind_of(call.tool, tools) == "free_text":
        return []
    patterns = writes_that_change(call, tools)
    for fixture in fixtures:
        if fixture.fits(call):
            patterns += [pattern for pattern in fixture.until_calls if pattern not in patterns]
    return patterns


def writes_before(call: Call, writes: Sequence[Call], tools: Catalogue, fixtures: Sequence[Fixture]) -> list[Call]:
    """Those of these earlier writes that the call's answer depends on."""
    changers = _changers(call, tools, fixtures)
    return [one for one in writes if any(pattern.bans(one) for pattern in changers) or brought_about(one, call)]


@dataclass(frozen=True)
class Gap:
    case: CaseSpec
    tools: Catalogue
    #: With the answer that a tools backend gave, or else the cause of there being none.
    call: Call
    #: The writes that the trial had made by then.
    written: Sequence[Call] = ()
    times: int = 1

    @property
    def writes(self) -> bool:
        return kind_of(self.call.tool, self.tools) == "writes"

    @property
    def pattern(self) -> Pattern:
        """This call and no other. A write may word its notes differently."""
        if self.writes:
            return the_same_write(self.call, self.tools)
        return Pattern(tool=self.call.tool, args=self.call.args)

    @property
    def after(self) -> list[Pattern]:
        return self._after(Call(self.call.tool, self.call.args))

    @property
    def id(self) -> str:
        return digest([pattern.to_json() for pattern in (self.pattern, *self.after)])[:16]

    def _after(self, answered: Call) -> list[Pattern]:
        return [the_same_write(write, self.tools) for write in self._that_matter(answered, self.written)]

    def _that_matter(self, answered: Call, writes: Sequence[Call]) -> list[Call]:
        return writes_before(answered, writes, self.tools, self.case.fixtures)

    def borrowed_from(self, session: Transcript, key: str) -> Fixture | None:
        """The session's answer to this very call, if the same writes had changed it there as here."""
        # The session may have made writes that neither the catalogue nor any trial shows.
        informed = replace(self, tools=tools_with(self.tools, session.calls))
        answered = informed._answer_in(session)
        return informed.fixture(answered, f"session {key}") if answered else None

    def _answer_in(self, session: Transcript) -> Call | None:
        ours = [*writes_in(calls_in(self.case.messages), self.tools), *self.written]
        calls, pattern = session.calls, self.pattern
        for at, call in enumerate(calls):
            if call.failed is not False or not pattern.fits(call):
                continue
            wanted = [the_same_write(write, self.tools) for write in self._that_matter(call, ours)]
            theirs = self._that_matter(call, writes_in(calls[:at], self.tools))
            if len(wanted) == len(theirs) and all(map(Pattern.fits, wanted, theirs)):
                return call
        return None

    def fixture(self, answered: Call, origin: str = "") -> Fixture:
        """Gives that answer to this call alone, from the writes that it followed until the next that changes it."""
        fields = {
            "after": one_or_more(self._after(answered)),
            "until": one_or_more(_changers(answered, self.tools, self.case.fixtures)),
            "error" if answered.failed else "result": answered.result,
        }
        pattern = self.pattern
        return Fixture(tool=pattern.tool, args=pattern.args, args_match=pattern.args_match, origin=origin, **fields)


def find_gaps(case: CaseSpec, trials: Sequence[Transcript], catalogue: Catalogue) -> list[Gap]:
    """The distinct gaps of these trials that the case's fixtures still leave, the most frequent first."""
    calls = [*calls_in(case.messages), *(call for trial in trials for call in trial.calls)]
    if not any(call.no_fixture or call.from_backend for call in calls):
        return []
    tools = tools_with(catalogue, [*calls, *(sample_call(fixture) for fixture in case.fixtures)])
    found: dict[str, Gap] = {}
    for trial in trials:
        for gap in _gaps_in(trial, case, tools):
            known = found.get(gap.id)
            if known is None:
                found[gap.id] = gap
            else:
                has_more = gap.call.from_backend and not known.call.from_backend
                found[gap.id] = replace(gap if has_more else known, times=known.times + 1)
    return sorted(found.values(), key=lambda gap: -gap.times)


def _gaps_in(trial: Transcript, case: CaseSpec, tools: Catalogue) -> Iterator[Gap]:
    """Plays the trial's calls against the present fixtures."""
    state = FixtureState(case.fixtures)
    for call in trial.calls:
        if state.take(call) is not None:
            continue
        if (call.no_fixture or call.from_backend) and isinstance(call.args, dict):
            yield Gap(case, tools, call, writes_in(state.succeeded, tools))
        if call.failed is False:
            state.succeeded.append(call)


def with_fixture(case: CaseSpec, fixture: Fixture) -> CaseSpec:
    """The case with one more fixture, ahead of every default."""
    fixtures = list(case.fixtures)
    place = next((at for at, one in enumerate(fixtures) if not one.limits_args), len(fixtures))
    fixtures.insert(place if fixture.limits_args else len(fixtures), fixture)
    return case.replace(fixtures=fixtures)
