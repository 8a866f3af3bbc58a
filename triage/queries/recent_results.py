"""A case's recent results and its last one: on the current agent, and of the version in force if it has one.

Reruns and live runs are left out, as they are of the gate. With no current agent, every agent's results count.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from django.db import connection
from django.db.models import F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from triage.core.results.families import worst
from triage.models.cases import Case, Version
from triage.models.projects import Project
from triage.models.runs import OVERALL, Result
from triage.queries.agents import current_agent
from triage.queries.gate import latest_gate

RECENT = 6

# This is `_results_that_count` in SQL. The ORM's way, a window function, would read each case's whole history.
_NEWEST = f"""SELECT n.id FROM triage_result n JOIN triage_run u ON u.id = n.run_id
    WHERE n.case_id = c.id AND n.key = c.key AND n.verdict <> '' AND u.rerun_of_id IS NULL AND NOT u.live
    AND %s IN (0, u.agent_id) AND (v.id IS NULL OR n.fingerprint = v.fingerprint)
    ORDER BY n.id DESC LIMIT {RECENT}"""
_AMONG_NEWEST = {"sqlite": f"IN ({_NEWEST})", "postgresql": f"= ANY(ARRAY({_NEWEST}))"}
_QUERY = """SELECT c.key, r.verdict, r.variants_verdict, r.run_id,
    (SELECT agent_label FROM triage_run WHERE id = r.run_id)
    FROM triage_case c LEFT JOIN triage_version v ON v.id = c.in_force_id JOIN triage_result r ON r.id {among}
    WHERE c.project_id = %s AND c.key IN ({keys}) ORDER BY r.id DESC"""


class Recent(NamedTuple):
    key: str
    verdict: str
    run_id: int
    agent_label: str


def recent_results(project: Project, keys: Collection[str]) -> dict[str, list[Recent]]:
    """By the case's id, newest first."""
    found: dict[str, list[Recent]] = {key: [] for key in keys}
    if keys:
        agent = current_agent(project)
        query = _QUERY.format(among=_AMONG_NEWEST[connection.vendor], keys=", ".join(["%s"] * len(keys)))
        with connection.cursor() as cursor:
            cursor.execute(query, [agent.pk if agent else 0, project.pk, *keys])
            for key, verdict, of_variants, run_id, agent_label in cursor.fetchall():
                found[key].append(Recent(key, worst((verdict, of_variants or "pass")), run_id, agent_label))
    return found


def _results_that_count(project: Project) -> QuerySet[Result]:
    """Newest first."""
    results = Result.objects.filter(run__rerun_of=None, run__live=False).exclude(verdict="").order_by("-id")
    agent = current_agent(project)
    return results.filter(run__agent=agent) if agent else results


@dataclass(frozen=True)
class LastResult:
    result: Result
    #: A later pass in a run of only some cases. The gate still rests on `result`, so that stands.
    passed_since: Result | None = None


def last_result(version: Version) -> LastResult | None:
    """Of just what this version sends and expects."""
    case = version.case
    results = _results_that_count(case.project).filter(case=case, key=case.key, fingerprint=version.fingerprint)
    results = results.select_related("run__project")
    if (newest := results.first()) is None:
        return None
    if newest.overall == "pass" and (run := latest_gate(case.project)) and run.pk != newest.run_id:
        in_gate = results.filter(run=run).first()
        if in_gate and in_gate.overall != "pass":
            return LastResult(in_gate, passed_since=newest)
    return LastResult(newest)


def last_verdicts(project: Project, cases: QuerySet[Case]) -> dict[int, str]:
    """The verdict of `last_result` for many cases at once, by row. Blank for a case that has none."""
    own = _results_that_count(project).filter(case=OuterRef("pk"), key=OuterRef("key"), fingerprint=OuterRef("counted"))
    cases = cases.annotate(counted=Coalesce("in_force__fingerprint", "latest__fingerprint"))
    newest = Subquery(own.annotate(ended=OVERALL).values("ended")[:1])
    verdicts = {pk: verdict or "" for pk, verdict in cases.values_list("pk", newest)}
    if run := latest_gate(project):
        in_gate = run.results.filter(key=F("case__key"), fingerprint=F("case__in_force__fingerprint"))
        for pk, verdict in in_gate.exclude(verdict="pass", variants_verdict="").values_list("case", OVERALL):
            if verdicts.get(pk) == "pass":
                verdicts[pk] = verdict
    return verdicts
