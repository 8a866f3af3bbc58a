"""A fixture's `origin` vouches for one answer to one call, and is dropped once either is changed."""

from collections.abc import Iterable, Mapping, Sequence

from triage.core.cases.fixtures import Fixture
from triage.core.values import JsonObject, digest

_RECORDED = ("tool", "args", "args_contain", "args_match", "result", "error")


def recording_of(fixture: JsonObject) -> str:
    """A digest of the call and its answer. When and how often it is given are no part of that."""
    return digest({key: fixture[key] for key in _RECORDED if key in fixture})[:16]


def recordings_by_origin(fixtures: Iterable[Fixture]) -> dict[str, list[str]]:
    recordings: dict[str, list[str]] = {}
    for fixture in fixtures:
        if fixture.origin:
            recordings.setdefault(fixture.origin, []).append(recording_of(fixture.to_json()))
    return recordings


def without_stale_origins(fixtures: Iterable[Fixture], before: Mapping[str, Sequence[str]]) -> list[Fixture]:
    """`before` is `recordings_by_origin` from before an edit. An origin that the edit brought in is kept."""
    kept = []
    for fixture in fixtures:
        is_stale = fixture.origin in before and recording_of(fixture.to_json()) not in before[fixture.origin]
        kept.append(fixture.replace(origin="") if is_stale else fixture)
    return kept
