"""What differs between two releases, read from their files."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from triage.core.cases.case import CaseSpec
from triage.core.edits.describe import Change, describe_changes
from triage.core.text import counted
from triage.core.values import JsonObject
from triage.formats.release_files.contents import manifest_name


@dataclass(frozen=True)
class ReleaseFiles:
    """A release's files. With none, it is what stood before the first release."""

    name: str = ""
    files: Mapping[str, str] = field(default_factory=dict)

    def text(self, ending: str) -> str:
        return self.files.get(self.name + ending, "")

    def cases(self, ending: str) -> dict[str, JsonObject]:
        """Each with its line, by which two are told apart: as values, 1 would equal true."""
        rows = ((json.loads(line), line) for line in self.text(ending).split("\n") if line)
        return {case["id"]: {"case": case, "line": line} for case, line in rows}

    @cached_property
    def manifest(self) -> JsonObject:
        return dict(json.loads(self.files.get(manifest_name(self.name), "{}")))

    @cached_property
    def records(self) -> dict[str, JsonObject]:
        manifest = self.manifest
        return {record["id"]: record for record in (*manifest.get("cases", ()), *manifest.get("retired", ()))}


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


def compare_releases(old: ReleaseFiles, new: ReleaseFiles) -> ReleaseDiff:
    was, now = old.cases(".jsonl"), new.cases(".jsonl")
    retired, long_retired = new.cases("_deprecated.jsonl"), old.cases("_deprecated.jsonl")
    edited = [key for key in now if key in was and was[key]["line"] != now[key]["line"]]
    changed = [changed_case(was[key]["case"], now[key]["case"], new.records[key]) for key in edited]
    return ReleaseDiff(
        old.name,
        new.name,
        added=[Moved(row["case"], new.records[key]) for key, row in now.items() if key not in was],
        changed=sorted(changed, key=lambda moved: not moved.loosens),
        retired=[Moved(row["case"], new.records[key]) for key, row in retired.items() if key not in long_retired],
        removed=[Moved(row["case"], old.records[key]) for key, row in was.items() if key not in new.records],
        others=other_changes(old.manifest, new.manifest),
    )


def changed_case(old: JsonObject, new: JsonObject, record: JsonObject) -> Moved:
    return Moved(new, record, old.get("version", 1), describe_changes(CaseSpec.from_json(old), CaseSpec.from_json(new)))


def other_changes(old: JsonObject, new: JsonObject) -> list[str]:
    """From two manifests, of which the first may be empty."""

    def differs(ending: str) -> bool:
        return bool(old) and old["files"][old["name"] + ending] != new["files"][new["name"] + ending]

    before, after, notes = old.get("variants", 0), new.get("variants"), []
    if after is not None and before != after:
        notes.append(f"It has {counted(after, 'variant')}" + (f", where {old['name']} had {before:,}." if old else "."))
    elif after and differs("_synth.jsonl"):
        notes.append("Variants changed with their cases.")
    if differs(".tools.json"):
        notes.append("The tool catalogue changed, and with it what counts as a valid call.")
    return notes
