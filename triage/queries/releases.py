import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import lru_cache

from django.db.models import QuerySet, Value
from django.db.models.functions import StrIndex
from django.http import Http404

from triage.core.cases.case import CaseSpec
from triage.core.errors import Conflict
from triage.core.values import JsonObject
from triage.formats.case_files.jsonl import read_cases
from triage.formats.release_files.contents import DATA_ENDINGS, Contents, ReleasedCase, manifest_name
from triage.models.cases import Case
from triage.models.projects import Project, TeamSize
from triage.models.releases import Release, ReleaseFile
from triage.models.reviews import Kind, Proposal, Status
from triage.queries.lookup import one
from triage.queries.reviews import tally, with_reviews
from triage.queries.tools import project_catalogue

#: Their reviews are asked for by id, and SQLite limits how much one statement may name.
_PROPOSALS_AT_ONCE = 500


def list_releases(project: Project) -> QuerySet[Release]:
    return project.releases.select_related("created_by").order_by("-number")


def standing_releases(project: Project) -> QuerySet[Release]:
    return list_releases(project).filter(withdrawn_at=None)


def get_release(project: Project, name: str) -> Release:
    """By its name, or `latest`: the newest even if withdrawn, since an older one would be a weaker gate."""
    if name == "latest" and (newest := list_releases(project).first()):
        return newest
    if not re.fullmatch(r"v[1-9][0-9]{0,8}", name):
        raise Http404("There is no release yet." if name == "latest" else f'There is no release "{name}".')
    return one(list_releases(project), f'release "{name}"', number=int(name[1:]))


def standing(release: Release) -> Release:
    """The release, or a refusal if it was withdrawn."""
    if release.withdrawn_at:
        raise Conflict(
            f"{release.name} was withdrawn, because it held personal data. Use a newer release, or make one."
        )
    return release


def releases_holding(project: Project, keys: Iterable[str]) -> QuerySet[Release]:
    """Those with any of these cases in their files, in force or retired."""
    cases = project.cases.filter(key__in=keys)
    holding = set(Release.versions.through.objects.filter(version__case__in=cases).values_list("release", flat=True))
    manifests = ReleaseFile.objects.filter(release__project=project, name__endswith=".manifest.json")
    for key in cases.exclude(retirement=None).values_list("key", flat=True):  # only a manifest lists the retired
        listing = manifests.alias(at=StrIndex("text", Value(f'"id": "{key}"'))).filter(at__gt=0)
        holding |= set(listing.values_list("release", flat=True))
    return standing_releases(project).filter(pk__in=holding)


def manifest_of(release: Release) -> JsonObject:
    """Empty if it was withdrawn. It is shared, so do not change it."""
    return {} if release.withdrawn_at else _manifest(release, release.created_at)


@lru_cache(maxsize=4)
def _manifest(release: Release, made_at: datetime) -> JsonObject:
    """A release never changes, and the same one or two are read again and again."""
    return dict(json.loads(release_text(release, manifest_name(release.name))))


def release_texts(release: Release) -> dict[str, str]:
    return dict(release.files.values_list("name", "text"))


def is_held_by(release: Release, name: str, files: Mapping[str, str]) -> bool:
    """Whether the files of a release called `name` would run just as this one does."""
    texts = release_texts(release)
    return all(texts.get(release.name + ending) == files[name + ending] for ending in DATA_ENDINGS)


def release_text(release: Release, name: str) -> str:
    if name != f"{release.name}.tools.json":
        standing(release)
    return one(release.files.all(), f'file "{name}" in {release.name}', name=name).text


def released_cases(release: Release) -> list[CaseSpec]:
    """Read back from the release's own bytes, so that a run here is the run that CI would make."""
    names = (f"{release.name}.jsonl", f"{release.name}_synth.jsonl")
    return [case for name in names for case in read_cases(release_text(release, name).encode(), stored=True).cases]


def next_contents(project: Project) -> Contents:
    """What a release made now would hold."""
    return contents_of(project, approved_cases(project))


def approved_cases(project: Project) -> list[Case]:
    """Those in force and those retired, in one statement, so that they are the set as it was at one moment."""
    cases = project.cases.filter(in_force__isnull=False).defer("search_text").order_by("id")
    return list(cases.select_related("in_force", "mark__owner", "retirement__successor"))


def contents_of(project: Project, cases: Iterable[Case]) -> Contents:
    """The cases must be read already: what was accepted stays so, and is then found here without a lock."""
    accepted = with_reviews(Proposal.objects.filter(case__project=project, status=Status.ACCEPTED))
    by_case: dict[int, list[Proposal]] = defaultdict(list)
    for proposal in accepted.defer("version__body").iterator(_PROPOSALS_AT_ONCE):
        by_case[proposal.case_id].append(proposal)
    in_force: list[ReleasedCase] = []
    retired: list[ReleasedCase] = []
    for case in cases:
        if case.pk in by_case:  # unless it has just been purged
            (retired if case.retirement_id else in_force).append(_entry(case, by_case[case.pk]))
    return Contents(
        project=project.slug,
        policy={"team_size": project.team_size, "rule": TeamSize(project.team_size).label},
        cases=in_force,
        retired=retired,
        catalogue=project_catalogue(project),
    )


def _entry(case: Case, accepted: list[Proposal]) -> ReleasedCase:
    version, by_id = case.in_force, {proposal.pk: proposal for proposal in accepted}
    assert version is not None
    if case.retirement:
        successor = {"successor": case.retirement.successor.key} if case.retirement.successor else {}
        return ReleasedCase(version.spec, _signed(by_id[case.retirement.pk]) | successor)
    approval = next(p for p in accepted if p.kind == Kind.VERSION and p.version_id == version.pk)
    record = _signed(approval) | ({"admission_waiver": version.waiver} if version.waiver else {})
    if (mark := case.known_failing) and case.mark_id:
        record["known_failing"] = _signed(by_id[case.mark_id])
    return ReleasedCase(version.spec.replace(known_failing=mark), record)


def _signed(proposal: Proposal) -> JsonObject:
    votes = tally(proposal, proposal.accepted_under)
    record = {
        "approvers": sorted(user.username for user in votes.signers),
        "team_size": proposal.accepted_under,
        "reason": proposal.reason,
    }
    return record | ({"disputed": True} if votes.disputes else {})
