"""The slow reads behind set health: production's results, the runs' history, and traffic. For a job, not a page."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import timedelta

from django.db.models import F, Min, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from triage.core.set_health.assessments import INCIDENT_DAYS
from triage.core.set_health.figures import IntentFigures, Score
from triage.core.set_health.history import History
from triage.core.set_health.shapes import ENOUGH_RESULTS, Shape, learn_from
from triage.core.text import normalise
from triage.models.agents import AgentKind
from triage.models.cases import Case
from triage.models.first_set import Intent
from triage.models.projects import Project
from triage.models.runs import Purpose, Result, Run, RunStatus

SESSIONS_READ, SESSION_DAYS = 1000, 30
RUNS_READ, TRIALS_READ = 1000, 300_000
SCORES_SHOWN = 20


def production_shapes(project: Project) -> tuple[dict[str, Shape], dict[str, list[int]]]:
    """By tool: the shape of its recent results, and the few sessions that together show all of that shape."""
    shapes: dict[str, Shape] = {}
    witnesses: dict[str, list[int]] = defaultdict(list)
    sessions = project.sessions.annotate(at=Coalesce("started_at", "received_at"))
    recent = sessions.filter(call_count__gt=0, at__gte=timezone.now() - timedelta(SESSION_DAYS))
    for session in recent.only("project", "body").order_by("-id")[:SESSIONS_READ].iterator(50):
        for tool in learn_from(session.transcript.calls, shapes):
            witnesses[tool].append(session.pk)
    return {tool: shape for tool, shape in shapes.items() if shape.results >= ENOUGH_RESULTS}, witnesses


def _finished(project: Project) -> QuerySet[Run]:
    """A scripted replay says nothing about an agent."""
    return project.runs.filter(status=RunStatus.FINISHED).exclude(agent__kind=AgentKind.REPLAY).order_by("-id")


def _own_results(run: int) -> QuerySet[Result]:
    return Result.objects.filter(run=run, parent="", key=F("case__key"))


def _recent_runs(project: Project) -> Iterator[Run]:
    trials = 0
    for run in _finished(project).only("project", "agent_label", "on_current_agent", "trials_done")[:RUNS_READ]:
        yield run
        if (trials := trials + run.trials_done) >= TRIALS_READ:
            return


def histories(project: Project, fingerprints: Mapping[int, str]) -> dict[int, History]:
    """By case, from fresh trials of just what it sends and expects now."""
    runs = list(_recent_runs(project))
    current = next((run.agent_label for run in [*(run for run in runs if run.on_current_agent), *runs]), "")
    found: dict[int, History] = defaultdict(History)
    for run in runs:
        results = _own_results(run.pk).filter(trials_cached=0).values_list("case", "fingerprint", "trial_verdicts")
        for case, fingerprint, verdicts in results:
            if fingerprints.get(case) == fingerprint:
                found[case].take(run.agent_label, [*verdicts.values()], is_current=run.agent_label == current)
    return found


def scores(project: Project) -> list[Score]:
    """Of the whole set on whichever agent stood for production, oldest first, with the cases that each rests on."""
    runs = _finished(project).filter(purpose=Purpose.REGULAR, whole_set=True, on_current_agent=True)
    runs = runs.filter(behind_the_set=False)
    return [
        Score(run=run.pk, at=run.finished_at or run.created_at, score=score, cases=_scored(run.pk).count())
        for run in reversed(runs[:SCORES_SHOWN])
        if (score := run.decision.get("score")) is not None
    ]


def _scored(run: int) -> QuerySet[Result]:
    return _own_results(run).filter(verdict__in=("pass", "fail"))


def rest_on_the_same(one: Score, other: Score) -> bool:
    bases = [set(_scored(score.run).values_list("version", "run__judge_label")) for score in (one, other)]
    return bases[0] == bases[1]


def intent_figures(project: Project, named: Mapping[int, str]) -> list[IntentFigures]:
    """`named` is the intent on each counted case's card. If it is none of the survey's, the case's session decides."""
    intents = list(Intent.objects.filter(survey__project=project).order_by("-size", "id"))
    by_name = {normalise(intent.name): intent.pk for intent in reversed(intents) if intent.name}
    by_source = dict(project.cases.values_list("pk", "source__placement__intent"))
    cases = Counter(by_name.get(normalise(name)) or by_source.get(case) for case, name in named.items())
    return [IntentFigures(id=one.pk, sessions=one.size, share=one.share, cases=cases[one.pk]) for one in intents]


def days_to_case(project: Project) -> dict[int, float]:
    """For each case first approved lately, the days since the session that it came from."""
    cases: QuerySet[Case] = project.cases.filter(source__isnull=False)
    times = cases.values_list("pk", Coalesce("source__started_at", "source__received_at"))
    since = timezone.now() - timedelta(INCIDENT_DAYS)
    rows = times.annotate(approved=Min("versions__approved_at")).filter(approved__gte=since)
    return {pk: max((approved - happened) / timedelta(1), 0) for pk, happened, approved in rows}
