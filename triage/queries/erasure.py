"""What goes with a row that is erased, found by following the models' relations, whatever features have added."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import CASCADE, Count, ForeignObjectRel, Model, Q, QuerySet, prefetch_related_objects

from triage.core.batches import batched
from triage.models.cases import Case, Version
from triage.models.erasure import ErasedSession
from triage.models.projects import Project
from triage.models.releases import Release
from triage.models.runs import Result
from triage.models.sessions import Session
from triage.queries.releases import releases_holding, standing_releases

#: Ids in one statement.
_CHUNK = 5000


def erased_among(project: Project, origins: Collection[str]) -> set[str]:
    """Those of these fingerprints whose sessions an admin erased."""
    erased = ErasedSession.objects.filter(project=project, origin__in=origins)
    return set(erased.values_list("origin", flat=True))


def rows_where(model: type[Model], name: str, ids: Collection[int]) -> Iterator[QuerySet[Any]]:
    for some in batched(sorted(ids), _CHUNK):
        yield model._base_manager.filter(**{f"{name}__in": some}).order_by()


def _pointing_at(model: type[Model]) -> Iterator[ForeignObjectRel]:
    """Hidden relations too, and so the tables behind many-to-many fields."""
    relations = model._meta.get_fields(include_hidden=True)
    return (one for one in relations if isinstance(one, ForeignObjectRel) and not one.many_to_many)


@dataclass
class Reach:
    #: The rows that cannot stand without the first ones, by model.
    rows: dict[type[Model], set[int]] = field(default_factory=lambda: defaultdict(set))
    #: Optional references to them, which are to be cleared: a model, its field, and the ids that it may hold.
    references: list[tuple[type[Model], str, set[int]]] = field(default_factory=list)

    def follow(self, model: type[Model], ids: Collection[int]) -> "Reach":
        if new := set(ids) - self.rows[model]:
            self.rows[model] |= new
            for relation in _pointing_at(model):
                other, name = relation.field.model, relation.field.name
                if relation.field.null and relation.on_delete is not CASCADE:
                    self.references.append((other, name, new))
                    continue
                for rows in rows_where(other, name, new):
                    self.follow(other, list(rows.values_list("pk", flat=True)))
        return self


@dataclass(frozen=True)
class Purge:
    """What purging a case would take."""

    #: The case, then its variants.
    cases: list[Case]
    releases: list[Release]
    versions: int
    results: int
    source: Session | None


def plan_purge(case: Case) -> Purge:
    return plan_purges(case.project, [case])[0]


def plan_purges(project: Project, cases: Sequence[Case]) -> list[Purge]:
    """One for each case, in the same few queries for up to some hundreds of them."""
    variants: dict[str, set[Case]] = defaultdict(set)
    names_one = Q(*(Q(body__contains=f'"parent": "{case.key}"') for case in cases), _connector=Q.OR)
    for version in Version.objects.filter(names_one, case__project=project).select_related("case"):
        variants[version.spec.parent].add(version.case)
    families = [[case, *sorted(variants[case.key] - {case}, key=lambda variant: variant.key)] for case in cases]
    members = [one for family in families for one in family]

    held_by: dict[int, set[int]] = defaultdict(set)
    links = Release.versions.through.objects.filter(version__case__in=members)
    for case_id, release_id in links.values_list("version__case", "release"):
        held_by[case_id].add(release_id)
    for one in members:
        if one.retirement_id:  # later releases list it too, though they hold no version of it
            held_by[one.pk].update(releases_holding(project, [one.key]).values_list("pk", flat=True))
    standing = list(standing_releases(project))
    versions = dict(Version.objects.filter(case__in=members).order_by().values_list("case").annotate(Count("id")))
    results = dict(Result.objects.filter(case__in=members).order_by().values_list("case").annotate(Count("id")))
    prefetch_related_objects(list(cases), "source")
    return [
        Purge(
            cases=family,
            releases=[release for release in standing if any(release.pk in held_by[one.pk] for one in family)],
            versions=sum(versions.get(one.pk, 0) for one in family),
            results=sum(results.get(one.pk, 0) for one in family),
            source=family[0].source,
        )
        for family in families
    ]
