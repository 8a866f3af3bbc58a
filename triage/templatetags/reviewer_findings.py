from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from triage.core.cases.expect import Criterion
from triage.core.checks.criteria import WORDS, Answer
from triage.models.releases import Release
from triage.models.reviewer_findings import Finding
from triage.models.runs import Result, Run, Trial
from triage.queries.judge import judge_of, release_judge_note
from triage.queries.reviewer_findings import criterion_rows, reviewed_decision, reviewed_verdict
from triage.templatetags.common import ago

register = template.Library()


@register.filter
def finding(name: str) -> str:
    return WORDS.get(name, "no usable verdict").capitalize()


@register.filter
def criterion_heading(criterion: Criterion) -> str:
    """A criterion's text, and the finding that it expects unless that is the usual one."""
    if criterion.expected == "satisfied":
        return criterion.text
    return format_html("{} <small>Expected: {}</small>", criterion.text, finding(criterion.expected).lower())


@register.filter
def judge_byline(answer: Answer) -> str:
    if answer.judge:
        return f"the judge, {answer.judge}"
    return "the judge"


@register.filter
def reviewer_byline(answer: Finding) -> SafeString:
    byline = format_html("{}, {}", answer.by, ago(answer.created_at))
    if answer.superseded:
        return format_html("{}, since changed", byline)
    return byline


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
