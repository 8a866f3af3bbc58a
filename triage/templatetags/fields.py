"""Any JSON value as fields, lists and tables, for people who do not read JSON."""

import html
import json
from collections.abc import Sequence

from django.utils.html import format_html
from django.utils.safestring import SafeString

from triage.core.text import counted
from triage.core.values import Json, JsonObject, as_text

#: In characters. A larger value is shown as its text, and a still larger one is cut.
_LONGEST_TREE, _LONGEST_TEXT = 100_000, 500_000
#: Longer text scrolls in a box, and shorter values may share a line.
_LONG, _SHORT = 2_000, 30
#: Further rows are folded.
_ROWS_SHOWN = 20
#: With more columns than the first, a few records stand side by side. With more than the second, they are a list.
_WIDE, _MOST_COLUMNS = 6, 12
#: What lies deeper is folded, and deeper still is shown as its text.
_FOLDED_DEPTH, _DEEPEST = 5, 12


def tree(value: Json) -> SafeString:
    text = as_text(value)
    if len(text) <= _LONGEST_TREE:
        return SafeString(_value(value, 0))
    shown = SafeString(_text(text[:_LONGEST_TEXT]))
    if len(text) <= _LONGEST_TEXT:
        return shown
    cut = f"These are the first {_LONGEST_TEXT:,} of {len(text):,} characters. The API gives all of them."
    return format_html('<p class="muted">{}</p>{}', cut, shown)


def _value(value: Json, depth: int) -> str:
    if value in (None, "", [], {}):
        return '<span class="muted">nothing</span>'
    if depth < _DEEPEST and (held := _held_in_text(value)):
        # A check tells text from fields, so the reader is told which this is.
        return f'<div>{_value(held, depth + 1)}<small class="sub">Sent as text</small></div>'
    if depth >= _DEEPEST or not isinstance(value, dict | list):
        return _text(as_text(value))
    shown = _fields(value, depth + 1) if isinstance(value, dict) else _items(value, depth + 1)
    if depth == _FOLDED_DEPTH:
        return _folded(counted(len(value), "field" if isinstance(value, dict) else "item"), shown)
    return shown


def _held_in_text(value: Json) -> Json:
    """The object or list that a text spells out, with its numbers as written; else None."""
    if not isinstance(value, str) or not value.lstrip().startswith(("{", "[")):
        return None
    try:
        held = json.loads(value, parse_float=str, parse_int=str, object_pairs_hook=_each_key_once)
        as_text(held).encode()  # A lone surrogate, or NaN, could not be shown.
    except (ValueError, RecursionError):
        return None
    return held


def _each_key_once(pairs: list[tuple[str, Json]]) -> JsonObject:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("a repeated key would hide a value")
    return fields


def _text(text: str) -> str:
    if len(text) > _LONG:
        return f'<div class="text long" tabindex="0">{html.escape(text)}</div>'
    return f'<span class="text">{html.escape(text)}</span>'


def _folded(summary: str, content: str) -> str:
    return f"<details><summary>{summary}</summary>{content}</details>"


def _fields(fields: JsonObject, depth: int) -> str:
    if len(fields) > 1 and (columns := _columns(list(fields.values()))):
        return _table(list(fields.values()), columns, depth, names=list(fields))
    rows = [f"<dt>{html.escape(str(key))}</dt><dd>{_value(item, depth)}</dd>" for key, item in fields.items()]
    return _bounded('<dl class="tree">{rows}</dl>', rows, "more field")


def _items(items: list[Json], depth: int) -> str:
    if columns := _columns(items):
        return _table(items, columns, depth)
    is_brief = all(not isinstance(item, dict | list) and len(as_text(item)) <= _SHORT for item in items)
    rows = [f"<li>{_value(item, depth)}</li>" for item in items]
    style = "tree brief" if is_brief else "tree"
    return _bounded(f'<ol class="{style}" start="{{start}}">{{rows}}</ol>', rows, "more item")


def _columns(items: list[Json]) -> list[str]:
    """Those of a list of like records. Empty if a table would be too wide, or half empty."""
    if not all(isinstance(item, dict) for item in items):
        return []
    columns = list(dict.fromkeys(key for item in items for key in item))
    is_filled = 2 * sum(map(len, items)) > len(items) * len(columns)
    return columns if is_filled and len(columns) <= _MOST_COLUMNS else []


def _table(records: list[JsonObject], columns: list[str], depth: int, names: Sequence[str] = ()) -> str:
    """`names` are the keys under which the records were held, if they were."""
    grid = [[_heading(column) for column in columns]]
    for record in records:
        grid.append([f"<td>{_value(record[column], depth) if column in record else ''}</td>" for column in columns])
    if names:
        for cells, first in zip(grid, ["<td></td>", *map(_heading, names)], strict=True):
            cells.insert(0, first)
    if len(records) <= _WIDE < len(columns):
        grid = [list(cells) for cells in zip(*grid, strict=True)]
    head, *rows = [f"<tr>{''.join(cells)}</tr>" for cells in grid]
    return _bounded('<div class="records" tabindex="0"><table>{head}{rows}</table></div>', rows, "more row", head)


def _heading(name: str) -> str:
    return f"<th>{html.escape(str(name))}</th>"


def _bounded(frame: str, rows: list[str], noun: str, head: str = "") -> str:
    """The first rows in their frame, and the others in another that is folded."""
    shown = frame.format(rows="".join(rows[:_ROWS_SHOWN]), start=1, head=head)
    if rest := rows[_ROWS_SHOWN:]:
        shown += _folded(counted(len(rest), noun), frame.format(rows="".join(rest), start=_ROWS_SHOWN + 1, head=head))
    return shown
