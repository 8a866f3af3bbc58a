"""How a case's fixtures changed."""

from collections.abc import Iterator, Sequence

from triage.core.cases.fixtures import Fixture
from triage.core.cases.origins import recording_of
from triage.core.cases.sentences import describe_fixture_limits, describe_pattern
from triage.core.cases.stand_in_words import describe_fixture_and_origin
from triage.core.edits.change import Change, Effect
from triage.core.edits.pairs import changed_pairs, what_happened


def fixture_changes(old: Sequence[Fixture], new: Sequence[Fixture]) -> Iterator[Change]:
    """The first fixture that fits answers, so a tool's fixtures are compared in their order."""
    for tool in dict.fromkeys(fixture.tool for fixture in (*old, *new)):
        olds, news = ([fixture for fixture in fixtures if fixture.tool == tool] for fixtures in (old, new))
        for was, now in changed_pairs(olds, news):
            if was and now and recording_of(was.to_json()) == recording_of(now.to_json()):
                yield from _changes_around_the_answer(was, now)
                continue
            before, after = (describe_fixture_and_origin(fixture) if fixture else "" for fixture in (was, now))
            headline = f"A fixture of {tool} was {what_happened(was, now)}"
            yield Change("fixtures", headline, Effect.MAY_LOOSEN, before, after)


def _changes_around_the_answer(old: Fixture, new: Fixture) -> Iterator[Change]:
    """Told without the answer, which may be long enough to bury them."""
    call = describe_pattern(new)
    before, after = (", ".join(describe_fixture_limits(fixture)) or "always" for fixture in (old, new))
    if before != after:
        yield Change("fixtures", f"The fixture of {call} answers at other times", Effect.MAY_LOOSEN, before, after)
    if old.origin != new.origin:
        headline = f"The origin of the fixture of {call} was {what_happened(old.origin, new.origin)}"
        yield Change("fixtures", headline, before=old.origin, after=new.origin)
