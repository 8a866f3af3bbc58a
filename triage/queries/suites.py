"""Suites: what each selects now, how it stands, and its cases across its runs."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.http import Http404

from triage.core.cases.selection import LIVE_SAFE
from triage.core.values import digest, dumps
from triage.models.agents import Agent
from triage.models.cases import Case, Version
from triage.models.projects import Project
from triage.models.runs import ACTIVE, OVERALL, Result, Run, RunStatus
from triage.models.suites import Suite
from triage.queries.cases import cases_in_force
from triage.queries.lookup import one
from triage.queries.releases import get_release

GRID_RUNS = 10


def list_suites(project: Project) -> QuerySet[Suite]:
    return project.suites.prefetch_related("agents").order_by("name")


def get_suite(project: Project, name_or_id: str | int) -> Suite:
    is_id = str(name_or_id).isdecimal() and len(str(name_or_id)) < 19
    filters = {"pk": int(name_or_id)} if is_id else {"name": str(name_or_id)}
    return one(project.suites.all(), f'suite "{name_or_id}"', **filters)


def agents_of(suite: Suite) -> list[Agent]:
    """An archived agent keeps its place in the suite, and takes it up again when it is brought back."""
    in_use = [agent for agent in suite.agents.all() if not agent.is_archived]
    return sorted(in_use, key=lambda agent: (not agent.is_current, agent.name))


def live_safe_cases(project: Project) -> set[int]:
    """The cases whose version in force has the tag."""
    mentions = cases_in_force(project).filter(in_force__body__contains=dumps(LIVE_SAFE))
    bodies = mentions.values_list("pk", "in_force__body")
    return {pk for pk, body in bodies if LIVE_SAFE in json.loads(body).get("tags", ())}


def fault_of(suite: Suite) -> str:
    """Why it has no case to run, if it has none."""
    versions = Version.objects.filter(pk__in=cases_in_force(suite.project).values("in_force"))
    if suite.release:
        try:
            release = get_release(suite.project, suite.release)
        except Http404 as missing:
            return str(missing)
        if release.withdrawn_at:
            return f"Release {release.name} was withdrawn. Make a new release, and run that."
        versions = release.versions.all()
    versions = versions.filter(case__house_rule=False)
    if _selects_any(suite, versions):
        return ""
    advice = (
        f"A live suite takes only approved cases with the tag {LIVE_SAFE}." if suite.live else "Change its filters."
    )
    return f"This suite selects no case. {advice if versions.exists() else 'Approve a case first.'}"


def _selects_any(suite: Suite, versions: QuerySet[Version]) -> bool:
    """The database narrows by text, so that few bodies are read."""
    for words in filter(None, (suite.tags, suite.buckets, suite.severities, [LIVE_SAFE] * suite.live)):
        versions = versions.filter(Q(*(Q(body__contains=dumps(word)) for word in words), _connector=Q.OR))
    safe = live_safe_cases(suite.project) if suite.live else None
    versions = versions.only("body", "case_id")
    return any(
        suite.selection.pick([version.spec]) and (safe is None or version.case_id in safe)
        for version in chain(versions[:5], versions.iterator(50))  # nearly always the first will do
    )


def not_by_itself(suite: Suite, agent: Agent) -> str:
    """Why the clock may not start it on this agent. A live suite's cases were reviewed as safe with real tools."""
    if suite.live or not agent.warning:
        return ""
    advice = "Test its connection or run the suite once. If it has no tools, an admin can say so under Settings, Agents"
    if agent.is_live:
        advice = "Fix that and give it a new version"
    return f"{agent.warning} So the schedule does not start it. {advice}."


@dataclass(frozen=True)
class Side:
    """How a suite stands on one of its agents."""

    agent: Agent
    #: Its last finished run as it is now defined. None while it selects nothing, whatever it once did.
    last: Run | None
    going: Run | None


@dataclass(frozen=True)
class SuiteState:
    suite: Suite
    fault: str
    sides: list[Side]

    @property
    def warning(self) -> str:
        """For whoever starts it by hand."""
        if self.suite.live:
            return "This suite is live: its agents will call their real tools."
        return " ".join(filter(None, (side.agent.warning for side in self.sides)))

    @property
    def unscheduled(self) -> list[str]:
        reasons = (not_by_itself(self.suite, side.agent) for side in self.sides if self.suite.cron)
        return [reason for reason in reasons if reason]


def state_of(suite: Suite) -> SuiteState:
    fault, runs = fault_of(suite), suite.runs.select_related("project").order_by("-id")
    current = runs.none() if fault else runs.filter(status=RunStatus.FINISHED, created_at__gte=suite.defined_at)
    going = {run.agent_id: run for run in runs.filter(project=suite.project_id, status__in=ACTIVE)}
    sides = [Side(agent, current.filter(agent=agent).first(), going.get(agent.pk)) for agent in agents_of(suite)]
    return SuiteState(suite, fault, sides)


def progress_stamp(suite: Suite) -> str:
    """Changes when the suite's schedule fires, and when one of its runs starts, moves on or ends. Quick to ask."""
    newest = suite.runs.order_by("-id").values_list("pk", flat=True).first()
    going = suite.runs.filter(project=suite.project_id, status__in=ACTIVE).order_by("id")
    times = [str(time) for time in (suite.defined_at, suite.next_run_at, suite.ticked_at)]
    return digest([newest, times, [list(row) for row in going.values_list("pk", "status", "trials_done")]])[:16]


class Cell(NamedTuple):
    run: int
    #: Blank if the case was not in that run.
    verdict: str
    #: What the case sends or expects is not what it was in the cell before.
    changed: bool


def grid_runs(suite: Suite, agent: Agent | None = None) -> list[Run]:
    """The last few, oldest first."""
    runs = suite.runs.filter(status=RunStatus.FINISHED, **({"agent": agent} if agent else {}))
    return list(runs.select_related("project", "agent").order_by("-id")[:GRID_RUNS])[::-1]


def runs_by_agent(runs: Sequence[Run]) -> list[list[Run]]:
    """Each agent's runs together, so that a row reads as a story. The newest run of all is still the last."""
    groups: dict[int, list[Run]] = {}
    for run in runs:
        groups.setdefault(run.agent_id, []).append(run)
    return sorted(groups.values(), key=lambda group: group[-1].pk)


def grid_cases(runs: Sequence[Run]) -> QuerySet[Case]:
    results = Result.objects.filter(run__in=runs, case=OuterRef("pk"), key=OuterRef("key"), parent="")
    return Case.objects.filter(Exists(results), project__in={run.project_id for run in runs})


def grid_keys(runs: Sequence[Run], most: int | None = None) -> list[str]:
    """The cases in those runs, most troubled first. Those that always passed are read only if there is room."""
    # Two queries, since each has an index of its own.
    results = Result.objects.filter(run__in=runs)
    own = results.filter(parent="").exclude(verdict="pass").values_list("key", flat=True)
    variants = results.exclude(parent="").exclude(verdict="pass")
    by_variant = results.filter(key__in=variants.values("parent"), verdict="pass").exclude(variants_verdict="")
    counts = Counter(dict(own.values_list("key").annotate(count=Count("*"))))
    counts.update(by_variant.values_list("key", flat=True))
    keys = sorted(counts, key=lambda key: (-counts[key], key))[:most]
    if len(keys) == most:
        return keys
    calm = grid_cases(runs).order_by("key").values_list("key", flat=True)[:most]
    return [*keys, *(key for key in calm if key not in counts)][:most]


def grid_rows(runs: Sequence[Run], keys: Sequence[str]) -> dict[str, list[Cell]]:
    results = Result.objects.filter(run__in=runs, key__in=keys).values_list("key", "run", OVERALL, "fingerprint")
    found = {(key, run): (verdict, fingerprint) for key, run, verdict, fingerprint in results}
    rows: dict[str, list[Cell]] = {key: [] for key in keys}
    for key, cells in rows.items():
        before = ""
        for run in runs:
            verdict, fingerprint = found.get((key, run.pk), ("", before))
            cells.append(Cell(run.pk, verdict, bool(before) and fingerprint != before))
            before = fingerprint
    return rows
