"""Finding the versions that a report from elsewhere is about."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from triage.core.batches import batched
from triage.core.cases.case import CaseSpec
from triage.core.cases.variants.making import with_variants
from triage.core.results.summary import digests_of
from triage.formats.reports.upload import SentCase
from triage.models.cases import Version
from triage.models.projects import Project

_KEYS_A_QUERY = 500


@dataclass(frozen=True)
class Match:
    sent: SentCase
    version: Version
    #: The version's case, or one of its variants.
    spec: CaseSpec


def match_cases(project: Project, cases: Sequence[SentCase]) -> tuple[list[Match], dict[str, str]]:
    """The matches, and why each other case has none. A result belongs only to a version that is what was run."""
    versions = _versions(project, sorted({key for case in cases for key in (case.id, case.parent) if key}))
    family = cache(lambda version: {spec.id: spec for spec in with_variants(version.spec)})

    def candidates(sent: SentCase) -> Iterator[Match]:
        for version in sorted(versions[sent.id] or versions[sent.parent], key=lambda one: one.number != sent.version):
            spec = family(version).get(sent.id)
            if spec and _is_what_was_run(spec, version, sent):
                yield Match(sent, version, spec)

    found = {case.id: match for case in cases if (match := next(candidates(case), None))}
    unknown = {
        case.id: "no version in Golden sends and expects the same"
        if versions[case.id] or versions[case.parent]
        else "Golden has no such case; send a draft with `goldenapp send-drafts`"
        for case in cases
        if case.id not in found
    }
    return list(found.values()), unknown


def _is_what_was_run(spec: CaseSpec, version: Version, sent: SentCase) -> bool:
    if spec.house_rule != sent.house_rule:
        return False
    if not sent.digests:
        return version.number == sent.version
    if spec.house_rule:
        return digests_of(spec)["case"] == sent.digests.get("case")
    return digests_of(spec) == sent.digests


def _versions(project: Project, keys: Sequence[str]) -> dict[str, list[Version]]:
    """By the case's id, newest first."""
    found: dict[str, list[Version]] = defaultdict(list)
    for batch in batched(keys, _KEYS_A_QUERY):
        some = Version.objects.filter(case__project=project, case__key__in=batch)
        for version in some.select_related("case").defer("case__search_text").order_by("-number"):
            found[version.case.key].append(version)
    return found
