"""A gate's reasons, with each case named by its title."""

from collections.abc import Sequence
from typing import Any

from django import template

from triage.core.results.reasons import read_reason
from triage.models.runs import Run
from triage.queries.runs import results_by_key

register = template.Library()


@register.inclusion_tag("runs/_reasons.html")
def gate_reasons(run: Run, sentences: Sequence[str], with_why: bool = False) -> dict[str, Any]:
    """A case of which the run has no result, as after a purge, keeps its id."""
    reasons = [read_reason(sentence) for sentence in sentences]
    results = results_by_key(run, [key for reason in reasons for key, _ in reason.cases])
    rows = []
    for sentence, reason in zip(sentences, reasons, strict=True):
        cases = [(key, note, results.get(key)) for key, note in reason.cases]
        rows.append((sentence, reason, cases))
    return {"run": run, "project": run.project, "reasons": rows, "with_why": with_why}
