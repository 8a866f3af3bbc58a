"""Plain-text case cards: `Label: value` lines, where a value may run on over the lines below."""

import re
import textwrap

from triage.formats.case_files.cells import key_of
from triage.formats.case_files.csv_export import HOLDERS
from triage.formats.case_imports.columns import field_for, is_known, meant_by, slip_in
from triage.formats.files.tables import Row, Table

ORIGIN = "case cards"

_LABELLED = re.compile(
    r"\s*(?P<bullet>[-*•] +)?(?:#+ +)?[*_]{0,2}([^\W\d_][\w '/-]{1,40}?)[*_]{0,2} ?:[*_]{0,2}(?!//)(.*)"
)
_NEVER_PROSE = ("id", "input", "provenance", "severity", "safety")
_RULE = re.compile(r"\s*([-=_*])\1{2,}\s*")


def _label(line: str) -> tuple[str, str] | None:
    if not (match := _LABELLED.fullmatch(line.replace("\xa0", " "))):
        return None
    label, is_listed = match[2].strip(), bool(match["bullet"]) or line[:1].isspace()
    return (label, match[3].strip()) if _is_label(label, is_listed) else None


def _is_label(words: str, is_listed: bool) -> bool:
    """Within a list, or past a few words, a colon is punctuation, unless that could turn a check into prose."""
    if field := field_for(words):
        return not is_listed or " " in words or field in _NEVER_PROSE or HOLDERS.get(field) == "expect"
    if is_listed:
        return len(words) > 7 and meant_by(words) is not None
    return len(words.split()) <= 4 or bool(slip_in(words))


def is_cards(text: str) -> bool:
    """YAML has labels too, but in lower case and without spaces."""
    labels = {found[0] for line in text.split("\n", 200)[:200] if (found := _label(line)) and is_known(found[0])}
    is_prose = any(" " in label or key_of(label) == "task" != label for label in labels)
    return len(labels) > 1 and is_prose and not re.search(r"(?m)^[ -]*(id|expect|vars|assert):", text)


def read_cards(text: str) -> Table:
    """A card a row, and a column a label."""
    cards: list[Row] = []
    spellings: dict[str, str] = {}
    notes, label = [], ""
    for number, line in enumerate(textwrap.dedent(text).split("\n"), 1):
        if (found := _label(line)) and (cards or is_known(found[0])):
            label = spellings.setdefault(key_of(found[0]), found[0])
            _add(cards, number, label, found[1])
        elif _RULE.fullmatch(line) or line.startswith("#") or not label:
            label = ""
            notes += [f"line {number} is outside any card, and was not read"] if re.search(r"\w", line) else []
        else:
            cards[-1].cells[label] += f"\n{line.rstrip()}"
    headers = list(spellings.values())
    rows = [Row(card.line, {name: card.cells.get(name, "").strip() for name in headers}) for card in cards]
    return Table(headers, rows, notes, line=cards[0].line)


def _add(cards: list[Row], line: int, label: str, value: str) -> None:
    """A card ends where its first label, or its id, comes again. Any other label may go on."""
    cells = cards[-1].cells if cards else {}
    if not cards or (label in cells and (label == next(iter(cells)) or field_for(label) in ("id", "input"))):
        cards.append(Row(line, {label: value}))
    else:
        cells[label] = f"{cells[label]}\n{value}" if label in cells else value
