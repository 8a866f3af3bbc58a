from typing import Any

from django import template

from triage.core.checks.criteria import WORDS
from triage.models.releases import Release
from triage.models.runs import Result, Run, Trial
from triage.queries.judge import judge_of, release_judge_note
from triage.queries.reviewer_findings import criterion_rows, reviewed_decision, reviewed_verdict

register = template.Library()


@register.filter
def finding(name: str) -> str:
    return WORDS.get(name, "no usable verdict").capitalize()


@register.simple_tag
def criteria_of(result: Result, trial: Trial) -> dict[str, Any]:
    rows = criterion_rows(result.spec, trial)
    findings = [one for row in rows for one in row.findings]
    return {
        "rows": rows,
        "verdict": reviewed_verdict(result.spec, trial, findings) if findings else "",
        "choices": WORDS,
    }


@register.inclusion_tag("reviewer_findings/_gate.html")
def reviewed_gate(run: Run) -> dict[str, Any]:
    return {"run": run, "decision": reviewed_decision(run)}


@register.inclusion_tag("reviewer_findings/_release.html")
def judge_notice(release: Release) -> dict[str, Any]:
    project = release.project
    return {"note": release_judge_note(release), "judge": judge_of(project), "project": project}
