"""Reviewers' findings: beside the judge's in a trial, and what they would make of a run."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import cast

from django.db.models import QuerySet

from triage.core.cases import expect
from triage.core.cases.case import CaseSpec, Severity
from triage.core.checks.criteria import Answer
from triage.core.results.gate import GateDecision, Policy, Standing, case_verdict, decide
from triage.core.results.grading import Verdict, with_answers
from triage.models.reviewer_findings import Finding
from triage.models.runs import Result, Run, Trial
from triage.queries.lookup import one
from triage.queries.runs import get_result, results_of


@dataclass(frozen=True)
class CriterionRow:
    criterion: expect.Criterion
    judged: Answer | None
    findings: Sequence[Finding]


def get_trial(run: Run, key: str, number: int) -> Trial:
    return one(get_result(run, key).trials.all(), f'trial {number} of "{key}"', number=number)


def findings_in(run: Run) -> QuerySet[Finding]:
    bodies = ("trial__grade_json", "trial__transcript_json", "trial__raw_replies", "trial__result__body")
    findings = Finding.objects.filter(project=run.project_id, trial__result__run=run)
    return findings.select_related("by", "trial__result").defer(*bodies).order_by("id")


def criterion_rows(case: CaseSpec, trial: Trial) -> list[CriterionRow]:
    findings = list(trial.findings.select_related("by").order_by("id"))
    judged = {answer.id: answer for answer in trial.grade.findings}
    return [
        CriterionRow(criterion, judged.get(criterion.id), [f for f in findings if f.criterion == criterion.id])
        for criterion in case.expect.criteria
    ]


def reviewed_verdict(case: CaseSpec, trial: Trial, findings: Iterable[Finding]) -> Verdict:
    """With people's findings in place of the judge's. Where people differ, the criterion cannot be told."""
    said: dict[str, set[expect.Finding]] = defaultdict(set)
    for finding in findings:
        if not finding.superseded:
            said[finding.criterion].add(cast(expect.Finding, finding.finding))
    answers = {answer.id: answer for answer in trial.grade.findings}
    answers |= {key: Answer(key, min(found) if len(found) == 1 else None) for key, found in said.items()}
    return with_answers(trial.grade, case, trial.transcript, list(answers.values())).verdict


def reviewed_decision(run: Run) -> GateDecision | None:
    """What a finished run's gate would be with the reviewers' findings. None if there are none, or more decided it."""
    answered = findings_in(run)
    if not run.gate or not run.finished_at or run.rerun_of_id or run.jumped or not answered.exists():
        return None
    trials: dict[int, list[Trial]] = defaultdict(list)
    for trial in (
        Trial.objects.filter(pk__in=answered.values("trial")).defer("raw_replies").prefetch_related("findings")
    ):
        trials[trial.result_id].append(trial)
    standings = [_standing(run, result, trials[result.pk]) for result in results_of(run)]
    return decide(standings, Policy(run.finished_at.date(), cast(Severity, run.block_at), run.min_score))


def _standing(run: Run, result: Result, reviewed: Sequence[Trial]) -> Standing:
    changed = {str(trial.number): reviewed_verdict(result.spec, trial, trial.findings.all()) for trial in reviewed}
    verdicts: list[Verdict] = list((result.trial_verdicts | changed).values())
    verdicts += ["indeterminate"] * (result.trials_planned - len(verdicts))
    verdict = case_verdict(result.spec, verdicts, need_all=run.stops_at_failure) if changed else result.verdict
    return Standing(result.spec, cast(Verdict, verdict or "error"), verdicts.count("pass"), verdicts.count("fail"))
