"""Fixtures: the canned answers that stand in for an agent's tools."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Self, TypeAlias

from pydantic import Discriminator, Field, Tag, model_validator

from triage.core.cases.patterns import Pattern
from triage.core.schema import WholeNumber
from triage.core.transcript import Call
from triage.core.values import MISSING, Json

#: What a write answers when nothing was recorded for it.
PLAIN_SUCCESS = "ok"


def _list_or_one(value: Json) -> str:
    return "<list>" if isinstance(value, list) else "<one>"


OneOrMore: TypeAlias = Annotated[
    Annotated[Pattern, Tag("<one>")] | Annotated[list[Pattern], Field(min_length=1), Tag("<list>")],
    Discriminator(_list_or_one),
]


def one_or_more(patterns: Sequence[Pattern]) -> Pattern | list[Pattern] | None:
    """As `after` and `until` are written: a lone pattern needs no list."""
    if not patterns:
        return None
    return patterns[0] if len(patterns) == 1 else list(patterns)


def _as_list(patterns: Pattern | list[Pattern] | None) -> list[Pattern]:
    if patterns is None:
        return []
    return patterns if isinstance(patterns, list) else [patterns]


class Fixture(Pattern):
    nullable = frozenset({"result"})

    result: Json = MISSING
    error: Json = MISSING
    times: Annotated[WholeNumber, Field(ge=1)] | None = None
    #: It answers only once each of these calls has succeeded in the trial.
    after: OneOrMore | None = None
    #: It answers only until one of these has, other than the calls that `after` waited for.
    until: OneOrMore | None = None
    #: Where a borrowed answer came from.
    origin: str = ""

    @model_validator(mode="after")
    def _has_one_answer(self) -> Self:
        if (self.result is MISSING) == (self.error is MISSING):
            raise ValueError('needs either "result" or "error"')
        if self.succeeds is not None:
            raise ValueError('"succeeds" means nothing in a fixture: give "result" or "error"')
        if any(pattern.succeeds is False for pattern in self.after_calls + self.until_calls):
            raise ValueError('"after" and "until" wait for a call to succeed, so they cannot say "succeeds": false')
        if self.when or any(pattern.when for pattern in self.after_calls + self.until_calls):
            raise ValueError('"when" is only for checks: a fixture waits for another call with "after" or "until"')
        return self

    @property
    def after_calls(self) -> list[Pattern]:
        return _as_list(self.after)

    @property
    def until_calls(self) -> list[Pattern]:
        return _as_list(self.until)

    def answering(self, call: Call) -> Call:
        """The call with this fixture's outcome."""
        if self.error is not MISSING:
            return call.answered(self.error, marked_failed=True)
        result = self.result
        if isinstance(result, str) and result.lstrip().startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                result = json.loads(result)
        return call.answered(result)

    def holds_after(self, succeeded: Sequence[Call]) -> bool:
        """Whether `after` and `until` let it answer, once these calls have succeeded."""
        others = list(succeeded)
        for pattern in self.after_calls:
            met = next((call for call in others if pattern.fits(call)), None)
            if met is None:
                return False
            others.remove(met)
        # A call that may have changed the record counts as having changed it.
        return not any(pattern.bans(call) for pattern in self.until_calls for call in others)


class FixtureState:
    """One trial's use of a case's fixtures."""

    def __init__(self, fixtures: Sequence[Fixture]) -> None:
        self._fixtures = fixtures
        self._used: Counter[int] = Counter()
        self.succeeded: list[Call] = []

    def take(self, call: Call) -> Fixture | None:
        """The first fixture that fits, holds at this point of the trial and is not used up."""
        for index, fixture in enumerate(self._fixtures):
            if fixture.times is not None and self._used[index] >= fixture.times:
                continue
            if fixture.fits(call) and fixture.holds_after(self.succeeded):
                self._used[index] += 1
                answered = fixture.answering(call)
                if not answered.failed:
                    self.succeeded.append(answered)
                return fixture
        return None
