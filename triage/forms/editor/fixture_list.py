"""A case's fixtures. A promoted card has dozens, so each is one line until someone opens it."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.http import QueryDict

from triage.core.cases.fixtures import Fixture
from triage.core.errors import InvalidInput
from triage.core.values import Json
from triage.formats.files.decoding import clean, loads
from triage.forms.editor.calls import FIXTURE
from triage.forms.editor.controls import Carried, Posted, Shown
from triage.forms.editor.groups import RowKind, Rows

#: Up to this many, all are open from the start.
_MOST_OPEN = 3


@dataclass(frozen=True)
class FoldedFixture(Carried):
    """A summary and a hidden copy, until `unfolded` has put its fields in their place."""

    @property
    def template(self) -> str:
        return "editor/folded_fixture.html"

    def context(self, name: str, value: Json) -> dict[str, Json]:
        return super().context(name, value.to_json()) | {"fixture": value}

    def read(self, posted: Posted, name: str) -> Json:
        if name in posted.data:
            return super().read(posted, name)
        return FIXTURE.control.read(posted, name)


_FOLDED = RowKind("folded_fixture", FoldedFixture(""))


@dataclass(frozen=True)
class FixtureList(Rows):
    def kind_of(self, item: Json) -> RowKind:
        return _FOLDED if isinstance(item, Fixture) else FIXTURE

    def kind_named(self, kind_id: str) -> RowKind | None:
        return _FOLDED if kind_id == _FOLDED.id else super().kind_named(kind_id)


FIXTURES = FixtureList(
    "Fixtures",
    {"Add a fixture": FIXTURE},
    hint="They stand in for the real tools. The first that fits a call answers it.",
)


def as_rows(fixtures: Sequence[Fixture], keep_open: Sequence[Fixture]) -> list[Json]:
    """The value of `FIXTURES`: JSON for a row that is open, and the fixture itself for one that is folded."""
    if len(fixtures) <= _MOST_OPEN:
        keep_open = fixtures
    return [fixture.to_json() if fixture in keep_open else fixture for fixture in fixtures]


def unfolded(data: QueryDict) -> Shown:
    """The fields of the folded row whose name and hidden copy were posted."""
    if not data.get("row"):
        raise InvalidInput("The form did not say which fixture to open.")
    fixture = Fixture.from_json(clean(loads(data.get("copy", ""))))
    return Shown(FIXTURE.control, Posted(data).text("row"), fixture.to_json())
