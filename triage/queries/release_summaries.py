"""What a release changed, or the next would, cut to what one screen shows.

`release_changes` compares whole files, and so reads every case. This compares manifests, and reads only the cases
that it lists: every one that changed, and the first few that came or went.
"""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone

from triage.core.values import JsonObject
from triage.formats.chat.tools import write_tools
from triage.formats.release_files.changes import Moved, ReleaseDiff, changed_case, other_changes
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


@dataclass(frozen=True)
class _Outline:
    """What a release holds, without the cases' text."""

    project: Project
    at: datetime
    #: For one that is not made yet, only the name and the catalogue's hash.
    manifest: JsonObject
    #: Version numbers, by id.
    cases: dict[str, int]
    retired: dict[str, int]
    marked: set[str]
    #: The manifest's records of who approved what.
    records: dict[str, JsonObject]
    disputed: Sequence[str] = ()

    def read(self, keys: Collection[str]) -> dict[str, Moved]:
        """These cases as they stand in its files."""
        marks = self._marks(marked) if (marked := self.marked.intersection(keys)) else {}
        versions = Version.objects.filter(case__project=self.project, case__key__in=keys)
        rows = versions.values_list("case__key", "number", "body", "reason", "case__retirement__reason")
        found = {}
        for key, number, body, why_changed, why_retired in rows:
            if number == (self.cases.get(key) or self.retired[key]):
                record = {"id": key, "version": number, "reason": why_changed if key in self.cases else why_retired}
                found[key] = Moved(json.loads(body) | marks.get(key, {}), self.records.get(key, record))
        return found

    def _marks(self, keys: Collection[str]) -> dict[str, JsonObject]:
        """Each case's last mark to be approved by then."""
        marks = _accepted_marks(self.project).filter(accepted_at__lte=self.at, case__key__in=keys)
        rows = marks.order_by("accepted_at").values_list("case__key", "owner__username", "until", "reason")
        return {
            key: {"known_failing": {"owner": owner, "until": str(until), "reason": reason}}
            for key, owner, until, reason in rows
        }


def _accepted_marks(project: Project) -> QuerySet[Proposal]:
    return Proposal.objects.filter(case__project=project, kind=Kind.KNOWN_FAILURE, status=Status.ACCEPTED)


def _released(project: Project, release: Release | None) -> _Outline:
    if release is None:
        return _Outline(project, project.created_at, {}, {}, {}, set(), {})
    manifest = manifest_of(standing(release))
    cases, retired = ({one["id"]: one["version"] for one in manifest[part]} for part in ("cases", "retired"))
    records = {one["id"]: one for one in (*manifest["cases"], *manifest["retired"])}
    marked = {key for key in cases if "known_failing" in records[key]}
    return _Outline(project, release.created_at, manifest, cases, retired, marked, records)


def _unreleased(project: Project, name: str) -> _Outline:
    now, tools = timezone.now(), sha256(write_tools(project_catalogue(project)).encode())
    approved = project.cases.filter(in_force__isnull=False)
    rows = list(approved.values_list("key", "in_force__number", "retirement", "in_force__state"))
    return _Outline(
        project,
        now,
        manifest={"name": name, "files": {f"{name}.tools.json": tools}},
        cases={key: number for key, number, retirement, _ in rows if not retirement},
        retired={key: number for key, number, retirement, _ in rows if retirement},
        marked=set(project.cases.filter(mark__until__gte=now.date()).values_list("key", flat=True)),
        records={},
        disputed=sorted(key for key, _, retirement, state in rows if state == "disputed" and not retirement),
    )


def _edited(old: _Outline, new: _Outline) -> list[str]:
    """Cases with another version, or with a known-failure mark that came, went or was renewed."""
    between = _accepted_marks(new.project).filter(accepted_at__range=sorted((old.at, new.at)))
    renewed = new.marked.intersection(between.values_list("case__key", flat=True))
    moved = (
        {key for key, number in old.cases.items() if new.cases.get(key) != number} | (old.marked ^ new.marked) | renewed
    )
    return sorted(key for key in moved if key in old.cases and key in new.cases)


def _compare(old: _Outline, new: _Outline) -> ReleaseDiff:
    moves = {
        "added": sorted(new.cases.keys() - old.cases.keys()),
        "retired": sorted(new.retired.keys() - old.retired.keys()),
        "removed": sorted(old.cases.keys() - new.cases.keys() - new.retired.keys()),
    }
    edited, (added, retired, removed) = _edited(old, new), (keys[:SHOWN] for keys in moves.values())
    was, now = old.read([*edited, *removed]), new.read([*edited, *added, *retired])
    changed = [
        changed_case(was[key].case, now[key].case, now[key].record) for key in edited if key in was and key in now
    ]
    return ReleaseDiff(
        old.manifest.get("name", ""),
        new.manifest["name"],
        added=[now[key] for key in added if key in now],
        changed=sorted(changed, key=lambda moved: not moved.loosens),
        retired=[now[key] for key in retired if key in now],
        removed=[was[key] for key in removed if key in was],
        others=other_changes(old.manifest, new.manifest),
        unlisted={name: len(keys[SHOWN:]) for name, keys in moves.items()},
    )


def summary_between(old: Release | None, new: Release) -> ReleaseDiff:
    return _compare(_released(new.project, old), _released(new.project, new))


def preview_summary(member: Member) -> ReleasePreview:
    project, last = member.project, list_releases(member.project).first()
    old = _released(project, standing_releases(project).first() if last and last.withdrawn_at else last)
    new = _unreleased(project, f"v{last.number + 1 if last else 1}")
    changes, waiting = _compare(old, new), held_back(member, SHOWN)
    return ReleasePreview(
        changes,
        is_new=bool(new.cases) and not (changes.is_empty and last and not last.withdrawn_at),
        cases=len(new.cases),
        held_back=waiting,
        disputed=list(new.disputed),
        drafts=project.cases.filter(state=State.DRAFT).count(),
        more_held_back=open_proposals(project).count() - len(waiting),
    )
