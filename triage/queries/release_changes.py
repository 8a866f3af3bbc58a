"""What a release changed, and what the next one would."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet

from triage.core.values import JsonObject
from triage.formats.release_files.changes import ReleaseDiff, ReleaseFiles, compare_releases
from triage.formats.release_files.contents import release_files
from triage.models.cases import State
from triage.models.people import Member
from triage.models.releases import Release
from triage.models.reviews import Ending, Review
from triage.queries.releases import (
    get_release,
    is_held_by,
    list_releases,
    next_contents,
    release_texts,
    standing,
    standing_releases,
)
from triage.queries.reviews import open_proposals, unseen_by


def earlier_releases(release: Release) -> QuerySet[Release]:
    """Newest first, without the withdrawn."""
    return standing_releases(release.project).filter(number__lt=release.number)


def release_to_compare(release: Release, name: str) -> Release | None:
    """The one named, or else the one before."""
    return get_release(release.project, name) if name else earlier_releases(release).first()


def _files_of(release: Release | None) -> ReleaseFiles:
    return ReleaseFiles(release.name, release_texts(standing(release))) if release else ReleaseFiles()


def changes_between(old: Release | None, new: Release) -> ReleaseDiff:
    return compare_releases(_files_of(old), _files_of(new))


@dataclass(frozen=True)
class ReleasePreview:
    changes: ReleaseDiff
    #: Whether asking for a release now would make one.
    is_new: bool
    cases: int
    #: The changes that wait for review or are disputed, each with `id`, `title`, `version`, `change` and `state`.
    held_back: list[JsonObject]
    #: The ids of cases that would be released although the version in force is disputed.
    disputed: list[str]
    drafts: int
    #: In a summary, how many more are held back than it lists.
    more_held_back: int = 0

    def to_json(self) -> JsonObject:
        waiting = {"held_back": self.held_back, "disputed": self.disputed, "drafts": self.drafts}
        name = self.changes.name if self.is_new else None
        return self.changes.to_json() | {"name": name, "is_new": self.is_new, "cases": self.cases} | waiting


def preview_release(member: Member) -> ReleasePreview:
    project = member.project
    contents, last = next_contents(project), list_releases(project).first()
    name = f"v{last.number + 1 if last else 1}"
    new = ReleaseFiles(name, release_files(name, contents))
    old = _files_of(standing_releases(project).first())
    return ReleasePreview(
        compare_releases(old, new),
        is_new=bool(contents.cases) and not (last and is_held_by(last, name, new.files)),
        cases=len(contents.cases),
        held_back=held_back(member),
        disputed=sorted(entry.case.id for entry in contents.cases if entry.record.get("disputed")),
        drafts=project.cases.filter(state=State.DRAFT).count(),
    )


def held_back(member: Member, most: int | None = None) -> list[JsonObject]:
    """A reviewer is not told of a dispute before giving their own verdict."""
    blocks = Q(verdict=Review.DISPUTE, ending=Ending.STANDING) | Q(ending=Ending.UPHELD)
    proposals = open_proposals(member.project)
    rows = list(proposals.values_list("pk", "case__key", "case__title", "version__number", "kind")[:most])
    blocking = Review.objects.filter(blocks, proposal__in=proposals if most is None else [row[0] for row in rows])
    if disputed := set(blocking.values_list("proposal", flat=True)):
        disputed -= set(unseen_by(member).filter(pk__in=disputed).values_list("pk", flat=True))
    return [
        {
            "id": key,
            "title": title,
            "version": number,
            "change": kind,
            "state": "disputed" if pk in disputed else "in_review",
        }
        for pk, key, title, number, kind in rows
    ]
