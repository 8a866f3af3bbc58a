"""Keeping a run that CI made. It is the sender's word: it joins each case's history, and decides nothing here."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from django.db import transaction
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.locks import lock
from triage.actions.runs import Planned, planned_result
from triage.actions.trials import note_verdict, store_columns
from triage.core.naming import first_free
from triage.core.results.backend_trials import redacted_trial
from triage.core.results.gate import Policy
from triage.core.results.grading import Grade
from triage.core.results.report import BACKEND_ANSWERED
from triage.core.text import counted, first_few, shorten
from triage.core.values import JsonObject
from triage.formats.reports.upload import SentReport
from triage.models.agents import Agent, AgentKind
from triage.models.people import Member, Role
from triage.models.projects import Project
from triage.models.runs import Result, Run, RunStatus, Trial
from triage.queries.run_reports import Match, match_cases
from triage.queries.sessions import redactor_for

#: Every run has an agent. These have a recording with no line in it, which calls nothing and cannot be made current.
CI_AGENT = "Reports from CI"

_SENDERS_WORD = "Sent from CI, which also decided the gate. It admits no case and ends no known failure."


@transaction.atomic
def take_report(*, by: Member, report: SentReport) -> tuple[Run | None, dict[str, str]]:
    """The run, unless no case is known here; and why each case that was left out was."""
    by.require(Role.AUTHOR)
    matches, unknown = match_cases(lock(by.project), report.cases)
    if not matches:
        return None, unknown
    run = _run(by, report, matches, unknown)
    results = [_result(run, match) for match in matches]
    redactor = redactor_for(by.project)
    rule_grades = _rule_grades(matches)
    trials = []
    for result, match in zip(results, matches, strict=True):
        for number, sent in enumerate(() if result.house_rule else match.sent.trials, 1):
            trial = replace(sent.result(number), rules=rule_grades.get((result.key, number)))
            trials.append(result.take(redacted_trial(trial, match.spec, redactor)))
    if any(BACKEND_ANSWERED in trial.grade_json.get("warnings", ()) for trial in trials):
        run.warnings.append(BACKEND_ANSWERED)
    _store(run, results, trials)
    record(by, "run.reported", run.pk, gate=run.gate, cases=len(results), unknown=len(unknown))
    return run, unknown


def _rule_grades(matches: Sequence[Match]) -> dict[tuple[str, int], dict[str, Grade]]:
    """By case and trial number, the house rules that did not hold there."""
    grades: dict[tuple[str, int], dict[str, Grade]] = defaultdict(dict)
    played = {(match.sent.id, n): trial for match in matches for n, trial in enumerate(match.sent.trials, 1)}
    for match in matches:
        for sent in match.sent.trials if match.spec.house_rule else ():
            if source := played.get((sent.case, sent.trial)):
                # With that trial's transcript, so that the grade can point at its calls.
                in_place = sent.model_copy(update={"transcript": source.transcript})
                grades[sent.case, sent.trial][match.spec.id] = in_place.result(sent.trial).grade
    return grades


def _ci_agent(project: Project) -> Agent:
    name = first_free(CI_AGENT, set(project.agents.values_list("name", flat=True)))
    return project.agents.get_or_create(stands_for_ci=True, defaults={"name": name, "kind": AgentKind.RECORDED})[0]


def _run(by: Member, report: SentReport, matches: Sequence[Match], unknown: Mapping[str, str]) -> Run:
    origin = " at ".join(filter(None, (report.branch, report.commit[:10])))
    return Run(
        project=by.project,
        agent=_ci_agent(by.project),
        agent_label=f"CI ({version})" if (version := origin or report.agent_version) else "CI",
        on_current_agent=False,
        whole_set=False,
        title=f"From CI: {origin}" if origin else "From CI",
        judge_label=report.judge,
        warnings=[_SENDERS_WORD, *_what_is_missing(matches, unknown)],
        status=RunStatus.FINISHED,
        gate=report.gate,
        decision=_decision(report),
        started_by=by.user,
        finished_at=timezone.now(),
    )


def _decision(report: SentReport) -> JsonObject:
    origin = report.model_dump(include={"commit", "branch", "agent_version"})
    return report.model_dump(include={"gate", "reasons", "score", "pass_hat_k"}) | {"ci": origin}


def _what_is_missing(matches: Sequence[Match], unknown: Mapping[str, str]) -> list[str]:
    names = first_few(list(unknown), 10)
    bare = sum(trial.transcript is None for one in matches if not one.spec.house_rule for trial in one.sent.trials)
    notes = {
        f"The gate also counts {counted(len(unknown), 'case')} that Golden did not have as run: {names}.": unknown,
        f"{counted(bare, 'trial')} came with no transcript.": bare,
    }
    return [note for note, holds in notes.items() if holds]


def _result(run: Run, match: Match) -> Result:
    result = planned_result(Planned(match.version, match.spec), len(match.sent.trials))
    result.run = run
    if result.house_rule:
        result.trials_planned = 0
        result.digests |= {
            "fixtures": shorten(match.sent.digests.get("fixtures", "").replace(" ", ""), 30) or "unknown"
        }
        result.settle_rule([(one.case, one.trial, one.verdict) for one in match.sent.trials], match.sent.trials_checked)
    else:
        result.settle(match.sent.verdict)
    said = match.sent.blocks
    result.blocks = Policy(timezone.now().date()).blocks(match.spec) if said is None else said
    return result


def _store(run: Run, results: Sequence[Result], trials: Sequence[Trial]) -> None:
    run.add_up(results)
    run.trials_planned = run.trials_done = len(trials)
    run.trials_cached = sum(trial.cached for trial in trials)
    run.save()
    Result.objects.bulk_create(results, batch_size=500)
    store_columns(run, results)
    for trial in trials:
        trial.has_criteria = False  # another's judge must not be measured as ours
    Trial.objects.bulk_create(trials, batch_size=200)
    for result in results:
        note_verdict(result)
