"""A run's figures, as people write them."""

from collections.abc import Sequence

from django import template
from django.template import RequestContext
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from triage.queries.suites import Cell
from triage.views.tags import sign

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


@register.simple_tag(takes_context=True)
def grid_cells(context: RequestContext, key: str, cells: Sequence[Cell]) -> SafeString:
    """In Python, with one URL reversed for the row: a page has hundreds of cells."""
    runs = context["project"].url("runs")

    def cell(one: Cell) -> SafeString:
        if not one.verdict:
            return format_html('<td class="muted" title="Not in run {}">·</td>', one.run)
        moved = SafeString(' class="moved" title="The case changed before this run"' if one.changed else "")
        return format_html('<td{}><a href="{}{}/case/{}/">{}</a></td>', moved, runs, one.run, key, sign(one.verdict))

    return format_html_join("", "{}", ([cell(one)] for one in cells))
