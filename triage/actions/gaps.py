"""Filling a gap, which is an edit like any other."""

from triage.actions.cases import edit_case
from triage.core.cases.fixtures import Fixture
from triage.core.drafting.gaps import with_fixture
from triage.models.cases import Case, State, Version
from triage.models.people import Member


def fill_gap(
    *, by: Member, case: Case, fixture: Fixture, base_version: int, base_revision: int | None, reason: str = ""
) -> Version:
    """A draft takes the fixture in place. A submitted version gets a successor, which needs the reason."""
    seen = case.latest
    if base_revision is None:
        base_revision = seen.revision  # the fixture joins what was read here, so a save since then must refuse it
    return edit_case(
        by=by,
        case=case,
        spec=with_fixture(seen.spec, fixture),
        base_version=base_version,
        base_revision=base_revision,
        reason="" if seen.state == State.DRAFT else reason,
    )
