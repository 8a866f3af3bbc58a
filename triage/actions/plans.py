"""What a run will play."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from triage.core.cases.case import CaseSpec
from triage.core.cases.selection import LIVE_SAFE
from triage.core.cases.variants.making import with_variants
from triage.core.errors import Conflict
from triage.core.text import counted
from triage.models.cases import Case, Version
from triage.models.projects import Project
from triage.models.releases import Release
from triage.models.runs import Purpose, Run
from triage.models.suites import Suite
from triage.queries.cases import cases_in_force, get_case
from triage.queries.house_rules import rule_cases_in_force
from triage.queries.releases import get_release, released_cases
from triage.queries.runs import results_of
from triage.queries.suites import fault_of, live_safe_cases


class Planned(NamedTuple):
    version: Version
    #: What is played: the version's case with any known-failure mark, or one of its variants.
    spec: CaseSpec


@dataclass(frozen=True)
class RunPlan:
    title: str
    cases: Sequence[Planned]
    release: Release | None = None
    whole_set: bool = False
    suite: Suite | None = None
    live: bool = False
    rerun_of: Run | None = None


def _family(case: Case, version: Version) -> list[Planned]:
    version.case = case
    mark = case.known_failing if version.pk == case.in_force_id else None
    return [Planned(version, spec) for spec in with_variants(version.spec.replace(known_failing=mark))]


def plan_in_force(project: Project) -> RunPlan:
    cases = [one for case in cases_in_force(project) if case.in_force for one in _family(case, case.in_force)]
    return RunPlan("Cases in force", cases, whole_set=True)


def plan_newest(cases: Sequence[Case]) -> RunPlan:
    """These cases at their newest versions, drafts too, and the house rules in force."""
    distinct = list(dict.fromkeys(cases))
    title = distinct[0].key if len(distinct) == 1 else counted(len(distinct), "case")
    planned = [one for case in distinct for one in _family(case, case.latest)]
    for rule in rule_cases_in_force(distinct[0].project) if distinct else ():
        if rule.in_force and rule not in distinct:
            planned += _family(rule, rule.in_force)
    return RunPlan(title, planned)


def plan_release(release: Release) -> RunPlan:
    versions = {version.case.key: version for version in release.versions.select_related("case")}
    cases = [Planned(versions.get(spec.id) or versions[spec.parent], spec) for spec in released_cases(release)]
    return RunPlan(f"Release {release.name}", cases, release, whole_set=True)


def plan_named(project: Project, what: str) -> RunPlan:
    """`what` is `in_force`, `release:NAME` or `case:ID`."""
    kind, _, name = what.partition(":")
    if kind == "release":
        return plan_release(get_release(project, name))
    return plan_newest([get_case(project, name)]) if kind == "case" else plan_in_force(project)


def plan_suite(suite: Suite) -> RunPlan:
    if fault := fault_of(suite):
        raise Conflict(fault)
    whole = plan_release(get_release(suite.project, suite.release)) if suite.release else plan_in_force(suite.project)
    picked = {spec.id for spec in suite.selection.pick_families([spec for _, spec in whole.cases])}
    cases = [one for one in whole.cases if one.spec.id in picked or one.spec.house_rule]
    return replace(
        whole,
        title=f"{suite.name}, release {whole.release.name}" if whole.release else suite.name,
        cases=_safe_live(suite.project, cases) if suite.live else cases,
        whole_set=not suite.live and len(cases) == len(whole.cases),
        suite=suite,
        live=suite.live,
    )


def _safe_live(project: Project, cases: Sequence[Planned]) -> list[Planned]:
    """An old version's tag is not enough: reviewers may have taken it off since."""
    safe = live_safe_cases(project)
    return [one for one in cases if one.spec.house_rule or (LIVE_SAFE in one.spec.tags and one.version.case_id in safe)]


def plan_rerun(run: Run) -> RunPlan:
    """Every case that did not pass, just as it was played. A variant brings its parent, which says if it blocks.

    A house rule that did not hold brings the cases in which it did not.
    """
    if run.is_active or run.purpose != Purpose.REGULAR:
        raise Conflict("This run is still going." if run.is_active else "Only an ordinary run can be run again.")
    if run.agent.stands_for_ci:
        raise Conflict("This run was made in CI, so that is where to run it again.")
    again = {key for pair in run.results.exclude(verdict="pass").values_list("key", "parent") for key in pair}
    results = list(results_of(run))
    for result in results:
        again.update(key for key, _, _ in result.faults)
    again |= {result.parent for result in results if result.key in again}
    cases = [Planned(result.version, result.spec) for result in results if result.key in again or result.house_rule]
    if not again:
        raise Conflict("Every case in this run passed, so there is nothing to run again.")
    cases = _safe_live(run.project, cases) if run.live else cases
    return RunPlan(f"Rerun of what failed in run {run.pk}", cases, run.release, live=run.live, rerun_of=run)
