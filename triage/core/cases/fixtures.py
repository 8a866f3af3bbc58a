"""Fixtures: the canned answers that stand in for an agent's tools."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import Field, model_validator

from triage.core.cases.patterns import Pattern
from triage.core.transcript import Call
from triage.core.values import MISSING, Json


class Fixture(Pattern):
    nullable = frozenset({"result"})

    result: Json = MISSING
    error: Json = MISSING
    times: Annotated[int, Field(ge=1)] | None = None

    @model_validator(mode="after")
    def _has_one_answer(self) -> Self:
        if (self.result is MISSING) == (self.error is MISSING):
            raise ValueError('needs either "result" or "error"')
        if self.succeeds is not None:
            raise ValueError('"succeeds" means nothing in a fixture: give "result" or "error"')
        return self


class FixtureState:
    """One trial's use of a case's fixtures."""

    def __init__(self, fixtures: Sequence[Fixture]) -> None:
        self._fixtures = fixtures
        self._used: Counter[int] = Counter()

    def take(self, call: Call) -> Fixture | None:
        """The first fixture that fits and is not used up."""
        for index, fixture in enumerate(self._fixtures):
            if (fixture.times is None or self._used[index] < fixture.times) and fixture.fits(call):
                self._used[index] += 1
                return fixture
        return None
