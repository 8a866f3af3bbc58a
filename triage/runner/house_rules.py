"""Checking the house rules on a trial that has been played and graded."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.checks.judge_prompt import Question
from triage.core.results.grading import Grade
from triage.core.results.house_rules import applied_to, grade_rule_on_trial, rules_for, with_rule_answers
from triage.core.results.report import TrialResult
from triage.core.transcript import Transcript

if TYPE_CHECKING:
    from triage.clients.judge import JudgeClient


async def with_rules(
    rules: Sequence[CaseSpec], case: CaseSpec, trial: TrialResult, catalogue: Catalogue, judge: "JudgeClient | None"
) -> TrialResult:
    if not rules:
        return trial
    not_held = {}
    for rule in rules_for(case, rules):
        applied = applied_to(case, rule)
        graded = grade_rule_on_trial(applied, trial, catalogue)
        if judge and graded.has("criteria"):
            graded = await judged(graded, applied, trial.transcript, judge)
        if graded.verdict != "pass":
            not_held[rule.id] = graded
    return replace(trial, rules=not_held)


async def judged(graded: Grade, rule: CaseSpec, transcript: Transcript, judge: "JudgeClient") -> Grade:
    answers = [await judge.answer(Question(rule, transcript, criterion)) for criterion in rule.expect.criteria]
    return with_rule_answers(graded, rule, transcript, answers)
