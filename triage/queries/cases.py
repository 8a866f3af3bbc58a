import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet

from triage.core.batches import batched
from triage.core.cases.case import CaseSpec
from triage.core.cases.search import search_terms
from triage.core.naming import first_free
from triage.models.cases import Case, State, Version
from triage.models.people import Member, User
from triage.models.projects import Project
from triage.queries.blind_review import is_disputed_unseen
from triage.queries.lookup import one

#: As a filter's value: cases that have no such thing. No username can be spelt so.
NONE = "(none)"
_WITH_A_CASE = ("latest", "in_force", "owner", "mark__owner")


@dataclass(frozen=True)
class CaseFilter:
    """A case must meet every filter that is not empty."""

    q: str = ""
    severity: str = ""
    bucket: str = ""
    provenance: str = ""
    tag: str = ""
    owner: str = ""
    result: str = ""

    @property
    def condition(self) -> Q:
        columns = {"severity": self.severity, "bucket": self.bucket, "provenance": self.provenance}
        wanted = columns | {"last_verdict": self.result, "owner__username": self.owner}
        empty = {"owner__username": None}
        exact = {name: empty.get(name, "") if value == NONE else value for name, value in wanted.items() if value}
        return Q(*(Q(search_text__contains=term) for term in search_terms(self.q, self.tag)), **exact)


def list_cases(
    project: Project, *, state: str = "", matching: CaseFilter | None = None, seen_by: Member | None = None
) -> QuerySet[Case]:
    """A screen says whom it is `seen_by`, and `state` is then the one that this person is shown."""
    cases = project.cases.select_related("latest", "in_force", "owner", "mark__owner").defer("search_text")
    cases = cases.filter(matching.condition if matching else Q()).order_by("-updated_at", "-id")
    if seen_by and state == State.IN_REVIEW:
        return cases.filter(Q(state=state) | is_disputed_unseen(seen_by))
    if seen_by and state == State.DISPUTED:
        cases = cases.exclude(is_disputed_unseen(seen_by))
    return cases.filter(state=state) if state else cases.exclude(state=State.WITHDRAWN)


def newest_specs(cases: QuerySet[Case]) -> list[CaseSpec]:
    return [CaseSpec.from_json(json.loads(body)) for body in cases.values_list("latest__body", flat=True).iterator()]


def count_by_state(project: Project, matching: CaseFilter, seen_by: Member | None = None) -> list[tuple[str, int]]:
    """A screen says whom it is `seen_by`, and a dispute that is hidden from them then counts as in review."""
    cases = project.cases.filter(matching.condition)
    counts = Counter(dict(cases.values_list("state").annotate(Count("id"))))
    if seen_by and counts[State.DISPUTED]:
        hidden = cases.filter(is_disputed_unseen(seen_by)).count()
        counts[State.DISPUTED] -= hidden
        counts[State.IN_REVIEW] += hidden
    return [(state, counts[state]) for state in State.values if counts[state] > 0]


def tags_in(project: Project) -> list[str]:
    lists = project.cases.exclude(state=State.WITHDRAWN).values_list("tags", flat=True).distinct()
    return sorted({tag for tags in lists for tag in tags}, key=str.casefold)


def get_case(project: Project, key: str) -> Case:
    return one(project.cases.select_related(*_WITH_A_CASE), f'case "{key}"', key=key)


def get_cases(project: Project, keys: Sequence[str]) -> list[Case]:
    """In the order asked for, or a 404 for the first that is missing."""
    cases = project.cases.select_related(*_WITH_A_CASE)
    found = {case.key: case for some in batched(keys, 500) for case in cases.filter(key__in=some)}
    return [found.get(key) or get_case(project, key) for key in keys]


def names_of(project: Project, keys: Sequence[str]) -> dict[str, str]:
    """Each case's title, by its id. The id stands for a case that has none, or that is gone."""
    names = {key: key for key in keys}
    for some in batched(keys, 500):
        names.update(project.cases.filter(key__in=some).exclude(title="").values_list("key", "title"))
    return names


def get_version(case: Case, number: int) -> Version:
    return one(case.versions.all(), f"version {number} of {case.key}", number=number)


def cases_in_force(project: Project) -> QuerySet[Case]:
    cases = project.cases.filter(in_force__isnull=False, retirement=None)
    return cases.select_related("in_force", "mark__owner").order_by("id")


def free_key(project: Project, wanted: str) -> str:
    return first_free(wanted, set(project.cases.filter(key__startswith=wanted[:90]).values_list("key", flat=True)))


def revision_known_to(user: User, version: Version) -> int | None:
    """The save of a draft that a caller who names none is working from. None if nothing says that it is an old one."""
    if version.state != State.DRAFT:
        return None
    if version.last_editor_id == user.pk:
        return version.revision
    reads = dict(version.reads.values_list("user", "revision"))
    if user.pk in reads:
        return reads[user.pk]
    # They may have read it with another token. That does not excuse writing over another PUT, or their own co-writer.
    was_put = reads.get(version.last_editor_id) == version.revision
    return 1 if was_put or version.editors.filter(pk=user.pk).exists() else None
