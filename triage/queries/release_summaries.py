"""What a release changed, or the next would, cut to what one screen shows.

`release_changes` compares whole files, and so reads every case. This compares manifests, and reads only the cases
that it lists: every one that changed, and the first few that came or went.
"""

import json
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.db.models import QuerySet
from django.utils import timezone

from triage.core.values import JsonObject
from triage.formats.release_changes import Comparison, Moved, changed_case, other_changes
from triage.formats.releases import sha256
from triage.formats.tools import write_tools
from triage.models.cases import State, Version
from triage.models.people import Member
from triage.models.projects import Project
from triage.models.releases import Release
from triage.models.reviews import Kind, Proposal, Status
from triage.queries.release_changes import Preview, held_back
from triage.queries.releases import list_releases, standing, standing_releases
from triage.queries.reviews import open_proposals
from triage.queries.tools import project_catalogue

SHOWN = 10


@dataclass
class _Outline:
    """A release, made or not, known by its manifest."""

    project: Project
    manifest: JsonObject
    at: datetime

    @cached_property
    def cases(self) -> dict[str, JsonObject]:
        return {record["id"]: record for record in self.manifest.get("cases", ())}

    @cached_property
    def retired(self) -> dict[str, JsonObject]:
        return {record["id"]: record for record in self.manifest.get("retired", ())}

    def read(self, keys: Collection[str]) -> dict[str, Moved]:
        """These cases as they stand in its files."""
        records = {key: self.cases.get(key) or self.retired[key] for key in keys}
        marks = _accepted_marks(self.project).filter(accepted_at__lte=self.at).order_by("accepted_at")
        marked = marks.filter(case__key__in=[key for key in keys if "known_failing" in records[key]])
        extras = {
            key: {"known_failing": {"owner": owner, "until": until.isoformat(), "reason": reason}}
            for key, owner, until, reason in marked.values_list("case__key", "owner__username", "until", "reason")
            if until
        }
        versions = Version.objects.filter(case__project=self.project, case__key__in=keys)
        rows = versions.values_list("case__key", "number", "body", "reason", "case__retirement__reason")
        found = {}
        for key, number, body, why_changed, why_retired in rows:
            if number == records[key]["version"]:
                reason = {"reason": why_changed if key in self.cases else why_retired}
                found[key] = Moved(json.loads(body) | extras.get(key, {}), reason | records[key])
        return found


def _accepted_marks(project: Project) -> QuerySet[Proposal]:
    return Proposal.objects.filter(case__project=project, kind=Kind.KNOWN_FAILURE, status=Status.ACCEPTED)


def _released(project: Project, release: Release | None) -> _Outline:
    if release is None:
        return _Outline(project, {}, project.created_at)
    return _Outline(project, standing(release).manifest, release.created_at)


def _unreleased(project: Project, name: str) -> _Outline:
    """With as much of a manifest as it takes to tell what moved. It names no approvers."""
    today, tools = timezone.now().date(), write_tools(project_catalogue(project))
    manifest: JsonObject = {
        "name": name,
        "cases": [],
        "retired": [],
        "files": {f"{name}.tools.json": sha256(tools.encode())},
    }
    columns = ("key", "in_force__number", "in_force__state", "mark__until", "retirement")
    for key, number, state, until, retirement in project.cases.filter(in_force__isnull=False).values_list(*columns):
        record = {"id": key, "version": number, "disputed": state == "disputed"}
        if until and until >= today:
            record["known_failing"] = True
        manifest["retired" if retirement else "cases"].append(record)
    return _Outline(project, manifest, timezone.now())


def _edited(old: _Outline, new: _Outline) -> list[str]:
    """Cases with another version, or with a known-failure mark that came, went or was renewed."""
    between = _accepted_marks(new.project).filter(accepted_at__range=sorted((old.at, new.at)))
    renewed = set(between.values_list("case__key", flat=True))
    return sorted(
        key
        for key, now in new.cases.items()
        if (was := old.cases.get(key))
        and (
            was["version"] != now["version"]
            or ("known_failing" in was) != ("known_failing" in now)
            or (key in renewed and "known_failing" in now)
        )
    )


def _compare(old: _Outline, new: _Outline) -> Comparison:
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
    return Comparison(
        old.manifest.get("name", ""),
        new.manifest["name"],
        added=[now[key] for key in added if key in now],
        changed=sorted(changed, key=lambda moved: not moved.loosens),
        retired=[now[key] for key in retired if key in now],
        removed=[was[key] for key in removed if key in was],
        others=other_changes(old.manifest, new.manifest),
        unlisted={name: len(keys[SHOWN:]) for name, keys in moves.items()},
    )


def summary_between(old: Release | None, new: Release) -> Comparison:
    return _compare(_released(new.project, old), _released(new.project, new))


def preview_summary(member: Member) -> Preview:
    project, last = member.project, list_releases(member.project).first()
    old = _released(project, standing_releases(project).first() if last and last.withdrawn_at else last)
    new = _unreleased(project, f"v{last.number + 1 if last else 1}")
    changes, waiting = _compare(old, new), held_back(member, SHOWN)
    return Preview(
        changes,
        is_new=bool(new.cases) and not (changes.is_empty and last and not last.withdrawn_at),
        cases=len(new.cases),
        held_back=waiting,
        disputed=sorted(key for key, record in new.cases.items() if record["disputed"]),
        drafts=project.cases.filter(state=State.DRAFT).count(),
        more_held_back=open_proposals(project).count() - len(waiting),
    )
