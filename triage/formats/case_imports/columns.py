"""Which field each column of a table, or label of a card, fills."""

import re
from collections.abc import Mapping

from triage.core.errors import InvalidInput
from triage.core.schema import nearest
from triage.formats.case_files.cells import key_of
from triage.formats.case_files.csv_export import FIELDS, HOLDERS
from triage.formats.case_imports import deepeval
from triage.formats.case_imports.reading import Column

KEEP, SKIP = "keep", "skip"
#: Fields that may be spread over several columns.
LISTS = frozenset(
    [
        "tags",
        "safety",
        "exempt_from",
        "follow_ups",
        "profile_facts",
        "tool_calls",
        "tools_called",
        "tools_not_called",
        "final_contains",
        "any_reply_contains",
        "forbidden",
        "criteria",
    ]
)

_NAMES = {
    spelling: name
    for name, field in FIELDS.items()
    for spelling in (name, key_of(field.label), f"{HOLDERS.get(name, '')}_{name}".lstrip("_"), *field.aliases.split())
}
_SQUASHED = {spelling.replace("_", ""): name for spelling, name in _NAMES.items()}
_SOUNDS_LIKE_A_CHECK = re.compile(r"(^|_)(must|should|never|max|forbid|banned|assert|expect|required|not_c|contains)")


def field_for(header: str) -> str:
    key = key_of(header)
    return _SQUASHED.get(key.replace("_", "")) or _SQUASHED.get(key_of(header.casefold()).replace("_", ""), "")


def is_known(header: str) -> bool:
    return bool(field_for(header))


def meant_by(header: str) -> str | None:
    return nearest(key_of(header), _NAMES, 0.8)


def slip_in(header: str) -> str:
    """Why an unknown header cannot simply be kept as metadata."""
    key = key_of(header)
    if meant := meant_by(header):
        return f'is not a field of a case (did you mean "{meant}"?)'
    if _SOUNDS_LIKE_A_CHECK.search(key):
        return f'reads like a check, but is not one (did you mean "{nearest(key, _NAMES)}"?)'
    return ""


def map_columns(samples: Mapping[str, str], chosen: Mapping[str, str]) -> list[Column]:
    """`samples` has each header, and one of its values."""
    targets = {header: _valid(chosen[header]) for header in samples if chosen.get(header)}
    if deepeval.is_sheet(keys := [key_of(header) for header in samples]):
        ours = (*deepeval.KEPT, "scenario", "turns", "expected_outcome")
        targets = {header: KEEP for header, key in zip(samples, keys, strict=True) if key in ours} | targets
    for header, sample in samples.items():
        # "Confirmed" is more often a team's own tick than the check, whose rules are written out.
        if meant_by(header) == "confirmed" and "call" not in sample:
            targets.setdefault(header, KEEP)
    # A column that has a field's own name takes it first, and "Task" last: beside an input, it is the title.
    for header in sorted(samples, key=lambda one: (key_of(one) not in FIELDS, key_of(one) == "task")):
        targets.setdefault(header, _proposal(header, list(targets.values())))
    return [_column(header, targets, sample) for header, sample in samples.items()]


def _valid(target: str) -> str:
    if target not in (KEEP, SKIP) and not is_known(target):
        raise InvalidInput(f'"{target}" is not a field of a case (did you mean "{nearest(target, FIELDS)}"?)')
    return field_for(target) or target


def _proposal(header: str, taken: list[str]) -> str:
    name = "title" if key_of(header) == "task" and "input" in taken else field_for(header)
    if not name and (numbered := field_for(re.sub(r"[\W_]*\d+\W*$", "", header))) in LISTS:
        return numbered
    if not name:
        return "" if slip_in(header) else KEEP
    if name in taken and name not in LISTS:
        return "" if HOLDERS.get(name) == "expect" or name in ("severity", "input") else KEEP
    return name


def _column(header: str, targets: dict[str, str], sample: str) -> Column:
    target = targets[header]
    name = target or field_for(header)
    rival = next((one for one in targets if targets[one] == name), header) if name in FIELDS.keys() - LISTS else header
    if rival != header:
        return Column(header, target, sample, f'fills the same field as "{rival}"')
    return Column(header, target, sample, "" if target else slip_in(header))
