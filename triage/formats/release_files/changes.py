"""What differs between two releases."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from triage.core.cases.case import CaseSpec
from triage.core.edits.describe import Change, describe_changes
from triage.core.text import counted
from triage.core.values import JsonObject
from triage.formats.release_files.contents import manifest_name


@dataclass(frozen=True)
class Moved:
    """A case that came, went or changed."""

    case: JsonObject
    #: The manifest's record of who approved it, and why.
    record: JsonObject
    old_version: int | None = None
    changes: list[Change] = field(default_factory=list)

    @property
    def loosens(self) -> bool:
        return any(change.loosens for change in self.changes)

    def to_json(self) -> JsonObject:
        data = {"title": self.case.get("title", "")} | self.record
        if self.old_version is None:
            return data
        changes = [change.to_json() for change in self.changes]
        return data | {"old_version": self.old_version, "loosens": self.loosens, "changes": changes}


@dataclass(frozen=True)
class ReleaseDiff:
    since: str
    name: str
    added: list[Moved]
    #: Those that were loosened come first.
    changed: list[Moved]
    retired: list[Moved]
    #: Gone without being retired: purged, or not yet written when a later release is compared with an earlier.
    removed: list[Moved]
    #: Sentences on the variants and the tool catalogue.
    others: list[str]
    #: In a summary, how many more were added, retired and removed than it lists.
    unlisted: Mapping[str, int] = field(default_factory=dict)

    @property
    def loosened(self) -> list[Moved]:
        return [moved for moved in self.changed if moved.loosens]

    @property
    def is_empty(self) -> bool:
        return not (self.added or self.changed or self.retired or self.removed or self.others)

    def to_json(self) -> JsonObject:
        lists = {"added": self.added, "changed": self.changed, "retired": self.retired, "removed": self.removed}
        moves = {name: [moved.to_json() for moved in items] for name, items in lists.items()}
        return {"since": self.since or None, "name": self.name, **moves, "others": self.others}


class ComparedRelease(Protocol):
    """What a comparison needs to know of a release. It asks for a case's text only if it lists that case."""

    @property
    def name(self) -> str: ...

    @property
    def manifest(self) -> JsonObject: ...

    @property
    def fingerprints(self) -> Mapping[str, object]:
        """For each case in force, in order of id, a value that changes when the case does.

        Each kind of release has its own kind of value, so the two that are compared must be of one kind.
        """

    @property
    def retired_ids(self) -> Collection[str]:
        """In order of id."""

    def read(self, keys: Collection[str]) -> dict[str, Moved]:
        """The cases with these ids, in force or retired. One that can no longer be read is left out."""


@dataclass(frozen=True)
class ReleaseFiles:
    """A release's files. With none, it is what stood before the first release."""

    name: str = ""
    files: Mapping[str, str] = field(default_factory=dict)

    def text(self, ending: str) -> str:
        return self.files.get(self.name + ending, "")

    def cases(self, ending: str) -> dict[str, JsonObject]:
        """The cases of one file by id, each as its `case` and its `line`."""
        found = {}
        for line in self.text(ending).split("\n"):
            if line:
                case = json.loads(line)
                found[case["id"]] = {"case": case, "line": line}
        return found

    @cached_property
    def manifest(self) -> JsonObject:
        return dict(json.loads(self.files.get(manifest_name(self.name), "{}")))

    @cached_property
    def records(self) -> dict[str, JsonObject]:
        return records_by_id(self.manifest)

    @cached_property
    def _in_force(self) -> dict[str, JsonObject]:
        return self.cases(".jsonl")

    @cached_property
    def _retired(self) -> dict[str, JsonObject]:
        return self.cases("_deprecated.jsonl")

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        """Each case's line. The parsed case would not do, since 1 equals true in Python."""
        return {key: row["line"] for key, row in self._in_force.items()}

    @property
    def retired_ids(self) -> Collection[str]:
        return self._retired.keys()

    def read(self, keys: Collection[str]) -> dict[str, Moved]:
        rows = self._retired | self._in_force
        return {key: Moved(rows[key]["case"], self.records[key]) for key in keys}


def records_by_id(manifest: JsonObject) -> dict[str, JsonObject]:
    """A manifest's records of who approved or retired each case."""
    records = [*manifest.get("cases", ()), *manifest.get("retired", ())]
    return {record["id"]: record for record in records}


def compare_releases(old: ComparedRelease, new: ComparedRelease, *, most: int | None = None) -> ReleaseDiff:
    """What came, went and changed.

    With `most`, only so many of the added, the retired and the removed are listed, and the rest are counted. Every
    changed case is listed all the same, since any of them may have been loosened.
    """
    added = [key for key in new.fingerprints if key not in old.fingerprints]
    retired = [key for key in new.retired_ids if key not in old.retired_ids]
    removed = [key for key in old.fingerprints if key not in new.fingerprints and key not in new.retired_ids]
    kept = [key for key in new.fingerprints if key in old.fingerprints]
    edited = [key for key in kept if old.fingerprints[key] != new.fingerprints[key]]

    unlisted = {}
    if most is not None:
        unlisted = {"added": len(added[most:]), "retired": len(retired[most:]), "removed": len(removed[most:])}
        added, retired, removed = added[:most], retired[:most], removed[:most]

    was = old.read([*edited, *removed])
    now = new.read([*edited, *added, *retired])
    changed = []
    for key in edited:
        if key in was and key in now:
            changed.append(changed_case(was[key].case, now[key].case, now[key].record))
    return ReleaseDiff(
        old.name,
        new.name,
        added=[now[key] for key in added if key in now],
        changed=sorted(changed, key=lambda moved: not moved.loosens),
        retired=[now[key] for key in retired if key in now],
        removed=[was[key] for key in removed if key in was],
        others=other_changes(old.manifest, new.manifest),
        unlisted=unlisted,
    )


def changed_case(old: JsonObject, new: JsonObject, record: JsonObject) -> Moved:
    changes = describe_changes(CaseSpec.from_json(old), CaseSpec.from_json(new))
    return Moved(new, record, old.get("version", 1), changes)


def other_changes(old: JsonObject, new: JsonObject) -> list[str]:
    """Sentences on the variants and the tool catalogue, from two manifests of which the first may be empty."""

    def differs(ending: str) -> bool:
        return bool(old) and old["files"][old["name"] + ending] != new["files"][new["name"] + ending]

    before = old.get("variants", 0)
    after = new.get("variants")
    notes = []
    if after is not None and before != after:
        if old:
            notes.append(f"It has {counted(after, 'variant')}, where {old['name']} had {before:,}.")
        else:
            notes.append(f"It has {counted(after, 'variant')}.")
    elif after and differs("_synth.jsonl"):
        notes.append("Variants changed with their cases.")
    if differs(".tools.json"):
        notes.append("The tool catalogue changed, and with it what counts as a valid call.")
    return notes
