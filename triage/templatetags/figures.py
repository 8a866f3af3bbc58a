"""Runs' figures and results, as pages show them."""

from collections.abc import Sequence
from html import escape

from django import template
from django.template import RequestContext
from django.utils.safestring import SafeString

from triage.queries.recent_results import Recent
from triage.queries.suites import Cell
from triage.templatetags.common import sign

register = template.Library()


@register.filter
def duration(seconds: float | None) -> str:
    if not isinstance(seconds, int | float):
        return "–"
    if seconds < 120:
        return f"{seconds:.{2 if seconds < 1 else 1}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


@register.filter
def dollars(amount: float) -> str:
    return f"${amount:,.{4 if 0 < amount < 1 else 2}f}"


# A page has hundreds of these links, which are too slow in a template.


@register.simple_tag(takes_context=True)
def grid_cells(context: RequestContext, key: str, cells: Sequence[Cell]) -> SafeString:
    """One agent's cells in a row of a suite's grid."""
    written: list[str] = []
    for one in cells:
        classes = "" if written else "first"
        if not one.verdict:
            written.append(f'<td class="{classes} muted" title="Not in run {one.run}">·</td>')
            continue
        # By its id, htmx gives the link its focus back when the grid is redrawn.
        link = f'<a id="in-{one.run}-{escape(key)}" href="{_result_url(context, one.run, key)}">{sign(one.verdict)}</a>'
        if one.changed:
            written.append(f'<td class="moved" title="The case changed before this run">{link}</td>')
        else:
            written.append(f'<td class="{classes}">{link}</td>')
    return SafeString("".join(written))


@register.simple_tag(takes_context=True)
def recent_dots(context: RequestContext, results: Sequence[Recent]) -> SafeString:
    def dot(one: Recent) -> str:
        where = f'<span class="unseen">in run {one.run_id}, on {escape(one.agent_label)}</span>'
        return f'<a class="plain" href="{_result_url(context, one.run_id, one.key)}">{sign(one.verdict)}{where}</a>'

    return SafeString("".join(map(dot, reversed(results))))


def _result_url(context: RequestContext, run: int, key: str) -> str:
    return escape(context["project"].url("result", run, key))
