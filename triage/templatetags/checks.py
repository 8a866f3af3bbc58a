"""A check's sentence on a card, with the arguments of a long call laid out as fields."""

import re

from django import template
from django.template.defaultfilters import linebreaksbr
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from triage.core.cases.expect import Expect
from triage.core.cases.patterns import Pattern
from triage.core.cases.sentences import describe_pattern, in_rows, show
from triage.core.values import Json

register = template.Library()

#: In characters. A shorter call reads well enough as part of its sentence.
_LONG_CALL = 100


@register.filter
def laid_out(sentence: str, expect: Expect) -> SafeString:
    """Values keep their quotation marks, since the text “3” does not equal the number 3."""
    calls = {in_rows(describe_pattern(pattern), expect): pattern for pattern in expect.patterns}
    rest, parts = in_rows(sentence, expect), []
    while found := [words for words in calls if len(words) > _LONG_CALL and words in rest]:
        # One call's words may be part of another's, so the earliest and longest is the one that is meant.
        words = min(found, key=lambda one: (rest.index(one), -len(one)))
        before, _, rest = rest.partition(words)
        pattern = calls[words]
        if pattern.args and not (pattern.args_contain or pattern.args_match or pattern.when):
            parts += [linebreaksbr(before), _as_fields(pattern)]
            rest = re.sub(r"^,?\s+", "", rest)
        else:
            parts.append(linebreaksbr(before + words))
    return SafeString("".join([*parts, linebreaksbr(rest)]))


def _as_fields(pattern: Pattern) -> SafeString:
    call = describe_pattern(pattern.replace(args=None))
    fields = [(name, _value(value)) for name, value in (pattern.args or {}).items()]
    rows = format_html_join("", "<dt>{}</dt><dd>{}</dd>", fields)
    return format_html('{}, with exactly:<dl class="tree">{}</dl>', call, rows)


def _value(value: Json) -> str:
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        lines = [f"{number}. {show(item)[1:-1]}" for number, item in enumerate(value, 1)]
        return linebreaksbr("\n".join(lines))
    return show(value)
