import re
from collections.abc import Collection

from django.db.models import Prefetch, QuerySet

from triage.core.cases.catalogue import Catalogue
from triage.core.results.grading import Grade
from triage.core.results.report import report_of, rule_entry, trial_entry
from triage.core.values import JsonObject
from triage.formats.chat.tools import read_tools
from triage.models.cases import Case
from triage.models.projects import Project
from triage.models.runs import Result, Run, Trial
from triage.queries.lookup import one
from triage.queries.releases import release_text
from triage.queries.tools import project_catalogue

_VERSION_IN_LABEL = re.compile(r" \(([^()]+)\)$")
_RUN_FIGURES = ("run__decision", "run__totals", "run__warnings", "run__judge_versions", "run__model_versions")


def list_runs(project: Project) -> QuerySet[Run]:
    return project.runs.select_related("started_by").order_by("-id")


def get_run(project: Project, pk: int) -> Run:
    return one(list_runs(project).select_related("agent", "release", "suite"), f"run {pk}", pk=pk)


def agent_version(run: Run) -> str:
    """The version that its agent had then, which only the label records. Blank if it had none."""
    found = _VERSION_IN_LABEL.search(run.agent_label)
    return found[1] if found else ""


def results_of(run: Run) -> QuerySet[Result]:
    return run.results.select_related("version", "case").order_by("id")


def get_result(run: Run, key: str) -> Result:
    return one(results_of(run), f'case "{key}" in run {run.pk}', key=key)


def results_by_key(run: Run, keys: Collection[str]) -> dict[str, Result]:
    """Those of these cases that the run has."""
    return {result.key: result for result in run.results.filter(key__in=keys).select_related("version")}


def telling_trial(result: Result, asked: str = "") -> Trial | None:
    """The trial with the number asked for, or else the first that explains the case's verdict."""
    wanted = {"number": asked} if asked in result.trial_verdicts else {"verdict": result.verdict}
    return result.trials.filter(**wanted).first() or result.trials.first()


def trial_at_fault(rule: Result, asked: int | None) -> tuple[int, Trial | None]:
    """For a house rule: the place in its `faults` that was asked for, or that explains its verdict, and that trial."""
    verdicts = [verdict for _, _, verdict in rule.faults]
    if not verdicts:
        return 0, None
    place = asked if asked is not None and asked < len(verdicts) else verdicts.index(rule.verdict)
    key, number, _ = rule.faults[place]
    trials = Trial.objects.filter(result__run=rule.run_id, result__key=key, number=number)
    return place, trials.select_related("result__version").first()


def case_history(case: Case) -> QuerySet[Result]:
    """Newest first."""
    results = case.results.filter(key=case.key).exclude(verdict="").defer("body", "version__body", *_RUN_FIGURES)
    return results.select_related("run__project", "version").order_by("-id")


def run_catalogue(run: Run) -> Catalogue:
    if run.release:
        return read_tools(release_text(run.release, f"{run.release.name}.tools.json").encode())
    return project_catalogue(run.project)


def run_report(run: Run) -> JsonObject:
    """The same report as `goldenapp run --report` writes."""
    trials = Prefetch("trials", Trial.objects.only("result", "number", "grade_json", "rules_json", "cached"))
    results = list(results_of(run).prefetch_related(trials))
    played = {(result.key, trial.number): trial for result in results for trial in result.trials.all()}
    cases, rules = [], []
    for result in results:
        if result.house_rule:
            faults = []
            for key, number, verdict in result.faults:
                trial = played.get((key, number))  # a purge may have taken it
                faults.append((key, number, trial.rule_grade(result.key) if trial else Grade(verdict)))
            rules.append(rule_entry(result.summarised(), result.trials_checked, faults))
        else:
            entries = [trial_entry(trial.grade_json, trial.cached) for trial in result.trials.all()]
            cases.append(result.summarised().to_json() | {"trials": entries})
    return report_of(run.decision, cases + rules, run.judge_label)
