"""A case that is imported again: which fields come from the file, and which stay as they are in Golden."""

from collections.abc import Mapping
from typing import NamedTuple

from triage.core.cases.case import CaseSpec
from triage.core.values import Json, JsonObject, digest
from triage.formats.case_files.csv_export import HOLDERS
from triage.formats.case_imports.reading import ImportedCase

_GROUPS = ("expect", "notes", "metadata")
_NO_VALUE = digest(None)


class Update(NamedTuple):
    #: The case as it would be.
    data: JsonObject
    #: The fields that differ from the file's, and stay as they are in Golden.
    kept: list[str]
    #: The fields that were edited in Golden, and that the file changes.
    overwritten: list[str]
    #: The fields that the case has in Golden, and would lose.
    removed: list[str]


def field_digests(spec: CaseSpec) -> dict[str, str]:
    return {name: digest(value) for name, value in _fields(spec).items()}


def update_from(
    draft: ImportedCase, theirs: CaseSpec, ours: CaseSpec, last: Mapping[str, str] | None, *, overwrite: bool
) -> Update:
    """`last` has the `field_digests` of what earlier imports gave, if that is known."""
    given, current = _fields(theirs), _fields(ours)
    merged = dict(current)
    kept, overwritten, removed = [], [], []
    for name in given | current:
        new, old = digest(given.get(name)), digest(current.get(name))
        if new == old:
            continue
        before = (last or {}).get(name, _NO_VALUE)
        is_edited = old != before
        if name in draft.made_up:
            is_taken = name in current and not is_edited
        else:
            is_news = last is None or new != before or overwrite
            is_taken = is_news and (name in given or _speaks_for(draft, name, last or {}))
        if not is_taken:
            if name in current and name not in draft.made_up:
                kept.append(name)
            continue
        if is_edited:
            overwritten.append(name)
        if name in given:
            merged[name] = given[name]
        else:
            removed.append(name)
            del merged[name]
    return Update(_nested(merged), kept, overwritten, removed)


def _speaks_for(draft: ImportedCase, name: str, last: Mapping[str, str]) -> bool:
    """Whether a field that the file lacks was taken out of it, rather than never having had a place there."""
    group, _, key = name.partition(".")
    if draft.columns is None:
        return name in last or not draft.origin
    if group == "metadata":
        return name in last or group in draft.columns
    if key == "tool_calls" and "tools_called" in draft.columns:
        return True
    return group in draft.columns or (key in HOLDERS and key in draft.columns)


def _fields(spec: CaseSpec) -> JsonObject:
    """Each check, note and key of the metadata is a field of its own, as it is a column of its own."""
    data = spec.replace(version=None, known_failing=None).to_json()
    if spec.severity == CaseSpec.model_fields["severity"].default:
        del data["severity"]
    for group in _GROUPS:
        data |= {f"{group}.{key}": value for key, value in data.pop(group, {}).items()}
    return data


def _nested(fields: JsonObject) -> JsonObject:
    data: dict[str, Json] = {}
    for name, value in fields.items():
        group, dot, key = name.partition(".")
        if dot:
            data.setdefault(group, {})[key] = value
        else:
            data[name] = value
    return data
