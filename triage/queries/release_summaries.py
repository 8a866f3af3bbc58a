"""What a release changed, or the next would, cut to what one screen shows.

The comparison is the one that `release_changes` makes. It is given outlines in place of files, so that only the cases
that it lists are read.
"""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from django.utils import timezone

from triage.core.values import JsonObject
from triage.formats.chat.tools import write_tools
from triage.formats.release_files.changes import Moved, ReleaseDiff, compare_releases, records_by_id
from triage.formats.release_files.contents import sha256
from triage.models.cases import State, Version
from triage.models.people import Member
from triage.models.projects import Project
from triage.models.releases import Release
from triage.models.reviews import Kind, Proposal, Status
from triage.queries.release_changes import ReleasePreview, held_back
from triage.queries.releases import list_releases, manifest_of, standing, standing_releases
from triage.queries.reviews import open_proposals
from triage.queries.tools import project_catalogue

SHOWN = 10


class _Mark(NamedTuple):
    proposal_id: int
    known_failing: JsonObject


@dataclass(frozen=True)
class _Outline:
    """What a release holds, without the cases' text. It is a `ComparedRelease`."""

    project: Project
    at: datetime
    #: For one that is not made yet, only the name and the catalogue's hash.
    manifest: JsonObject
    #: Version numbers, by id.
    cases: dict[str, int]
    retired: dict[str, int]
    #: The ids of the known failures.
    marked: set[str]
    #: The manifest's records of who approved what.
    records: dict[str, JsonObject]
    disputed: Sequence[str] = ()

    @property
    def name(self) -> str:
        return str(self.manifest.get("name", ""))

    @cached_property
    def fingerprints(self) -> dict[str, object]:
        """A case changes with its version, and with a known-failure mark that comes, goes or is renewed."""
        return {key: (number, self._marks.get(key)) for key, number in self.cases.items()}

    @property
    def retired_ids(self) -> Collection[str]:
        return self.retired.keys()

    def read(self, keys: Collection[str]) -> dict[str, Moved]:
        """These cases as they stand in its files."""
        versions = Version.objects.filter(case__project=self.project, case__key__in=keys)
        rows = versions.values_list("case__key", "number", "body", "reason", "case__retirement__reason")
        found = {}
        for key, number, body, why_changed, why_retired in rows:
            if number != (self.cases.get(key) or self.retired[key]):
                continue
            case = json.loads(body)
            if key in self._marks:
                case["known_failing"] = self._marks[key].known_failing
            reason = why_changed if key in self.cases else why_retired
            unsigned = {"id": key, "version": number, "reason": reason}
            found[key] = Moved(case, self.records.get(key, unsigned))
        return found

    @cached_property
    def _marks(self) -> dict[str, _Mark]:
        """For each known failure, the last mark to be approved by then."""
        if not self.marked:
            return {}
        accepted = Proposal.objects.filter(
            case__project=self.project, kind=Kind.KNOWN_FAILURE, status=Status.ACCEPTED, accepted_at__lte=self.at
        )
        rows = accepted.order_by("accepted_at").values_list("pk", "case__key", "owner__username", "until", "reason")
        marks = {}
        for pk, key, owner, until, reason in rows:
            if key in self.marked:
                marks[key] = _Mark(pk, {"owner": owner, "until": str(until), "reason": reason})
        return marks


def _released(project: Project, release: Release | None) -> _Outline:
    if release is None:
        return _Outline(project, project.created_at, manifest={}, cases={}, retired={}, marked=set(), records={})
    manifest = manifest_of(standing(release))
    return _Outline(
        project,
        release.created_at,
        manifest,
        cases={record["id"]: record["version"] for record in manifest["cases"]},
        retired={record["id"]: record["version"] for record in manifest["retired"]},
        marked={record["id"] for record in manifest["cases"] if "known_failing" in record},
        records=records_by_id(manifest),
    )


def _unreleased(project: Project, name: str) -> _Outline:
    now = timezone.now()
    approved = project.cases.filter(in_force__isnull=False)
    rows = approved.values_list("key", "in_force__number", "retirement", "in_force__state")
    cases, retired, disputed = {}, {}, []
    # Sorted here, as a release's files are: the two databases order text differently.
    for key, number, retirement, state in sorted(rows):
        if retirement:
            retired[key] = number
            continue
        cases[key] = number
        if state == "disputed":
            disputed.append(key)
    tools_hash = sha256(write_tools(project_catalogue(project)).encode())
    return _Outline(
        project,
        now,
        manifest={"name": name, "files": {f"{name}.tools.json": tools_hash}},
        cases=cases,
        retired=retired,
        marked=set(project.cases.filter(mark__until__gte=now.date()).values_list("key", flat=True)),
        records={},
        disputed=disputed,
    )


def summary_between(old: Release | None, new: Release) -> ReleaseDiff:
    return compare_releases(_released(new.project, old), _released(new.project, new), most=SHOWN)


def preview_summary(member: Member) -> ReleasePreview:
    project = member.project
    last = list_releases(project).first()
    last_standing = last
    if last and last.withdrawn_at:
        last_standing = standing_releases(project).first()
    old = _released(project, last_standing)
    new = _unreleased(project, f"v{last.number + 1 if last else 1}")
    changes = compare_releases(old, new, most=SHOWN)
    waiting = held_back(member, SHOWN)
    return ReleasePreview(
        changes,
        is_new=bool(new.cases) and not (changes.is_empty and last and not last.withdrawn_at),
        cases=len(new.cases),
        held_back=waiting,
        disputed=list(new.disputed),
        drafts=project.cases.filter(state=State.DRAFT).count(),
        more_held_back=open_proposals(project).count() - len(waiting),
    )
