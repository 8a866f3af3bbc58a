"""Combining two people's edits of one case, field by field."""

from typing import NamedTuple

from triage.core.cases.case import CaseSpec
from triage.core.values import MISSING, Json, JsonObject, differing_keys, same

_NESTED = ("expect", "notes")


class Merge(NamedTuple):
    #: The case as JSON. Two valid edits may not make a valid whole.
    combined: JsonObject
    #: The dotted names of the fields that only the other person changed.
    taken: list[str]
    #: Their value for each field that both changed, where `combined` holds mine.
    clashes: JsonObject


def _flat(case: CaseSpec, nested: tuple[str, ...]) -> JsonObject:
    data = case.replace(id="", version=None).to_json()
    inner = {f"{outer}.{key}": value for outer in nested for key, value in data.pop(outer, {}).items()}
    return data | inner


def _nested(flat: JsonObject, nested: tuple[str, ...]) -> JsonObject:
    data: JsonObject = {outer: {} for outer in nested}
    for name, value in flat.items():
        outer, _, key = name.rpartition(".")
        if value is not MISSING:
            (data[outer] if outer else data)[key] = value
    return data


def _changes(old: JsonObject, new: JsonObject) -> dict[str, Json]:
    return {name: new.get(name, MISSING) for name in differing_keys(old, new)}


def merge_edits(base: CaseSpec, mine: CaseSpec, theirs: CaseSpec) -> Merge:
    nested: tuple[str, ...] = _NESTED
    # Where someone turned the user on or off it is one field, so that an edit to it clashes with that.
    if base.simulated_user and mine.simulated_user and theirs.simulated_user:
        nested += ("simulated_user",)
    start = _flat(base, nested)
    my_changes, their_changes = _changes(start, _flat(mine, nested)), _changes(start, _flat(theirs, nested))
    both = {name: value for name, value in their_changes.items() if not same(value, my_changes.get(name, value))}
    return Merge(
        combined=_nested(start | their_changes | my_changes, nested),
        taken=[name for name in their_changes if name not in my_changes],
        clashes={name: None if value is MISSING else value for name, value in both.items()},
    )
