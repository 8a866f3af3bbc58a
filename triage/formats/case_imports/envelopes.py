"""An input or an expected output that is an object, such as `{"question": ...}`, opened into a column for each key."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from triage.core.errors import InvalidInput
from triage.core.values import Json, JsonObject, dumps
from triage.formats.case_files.cells import key_of, structure
from triage.formats.case_files.csv_export import HOLDERS
from triage.formats.case_imports.columns import KEEP, field_for, slip_in
from triage.formats.chat.messages import read_messages
from triage.formats.chat.payloads import is_message
from triage.formats.files.tables import MAX_COLUMNS, Row, Table

INPUT, REPLY = "input", "reference_response"

_PLURALS = {"inputs": INPUT, "outputs": REPLY, "reference_outputs": REPLY}
#: A column that the exporter opened already: "input_question", "outputs.answer".
_OPENED = re.compile(r"(?i)(?:(inputs?)|(?:reference_)?outputs?|expected(?:_?output)?(?=\.))[._ ](.+)")
#: Inside an object, these mean the field too. The earlier is taken where an object has several.
_KEYS = {
    INPUT: ("messages", "question", "input", "user_input", "user_message", "message", "query", "text", "content"),
    REPLY: ("answer", "output", "response", "text", "content", "result", "completion", "message", "messages"),
}
_HISTORY = ("chat_history", "history")


def is_header(header: str) -> bool:
    return key_of(header) in _PLURALS or bool(_OPENED.fullmatch(header) and _rank(key_in(header), _side(header)) >= 0)


def holds_input(header: str) -> bool:
    return _whole(header) == INPUT or (is_header(header) and _side(header) == INPUT)


def key_in(header: str) -> str:
    """The key that an opened column had in its object."""
    if match := _OPENED.fullmatch(header):
        return match[2]
    return header.partition(".")[2] or header


def user_words_key(keys: list[str]) -> str | None:
    """Of an object's keys, the one most likely to hold what the user says."""
    if len(keys) == 1:
        return keys[0]
    return min((key for key in keys if _rank(key, INPUT) >= 0), key=lambda key: _rank(key, INPUT), default=None)


def cell_of(value: Json) -> str:
    if value is None:
        return ""
    return value.strip() if isinstance(value, str) else dumps(value)


def opened(table: Table, chosen: Mapping[str, str]) -> tuple[Table, dict[str, str]]:
    """The table with its objects opened, and what each inner column would fill: "" if the person must say."""
    wholes = {header: _whole(header) for header in table.headers if _whole(header)}
    sides = _opened_already(table.headers, wholes)
    rows = [replace(row, cells=dict(row.cells), values=dict(row.values)) for row in table.rows]
    notes = list(table.notes)
    for header, side in wholes.items():
        if chosen.get(header, side) != side:
            continue
        for row in rows:
            for name in _open(row, header, side, chosen, notes):
                sides[name] = side
            if len(sides) > MAX_COLUMNS:
                raise InvalidInput(f'the objects under "{header}" have more than {MAX_COLUMNS} different keys')
    headers = list(dict.fromkeys([*table.headers, *sides]))
    for row in rows:
        row.cells.update({name: "" for name in sides if name not in row.cells})
    table = replace(table, headers=headers, rows=rows, notes=list(dict.fromkeys(notes)))
    targets = {header: side for header, side in wholes.items() if key_of(header) in _PLURALS}
    for side in (INPUT, REPLY):
        targets |= _targets(table, [name for name in sides if sides[name] == side], side, chosen)
    return table, targets


def _whole(header: str) -> str:
    """The field that a column fills, if it is one whose cells may be objects."""
    name = _PLURALS.get(key_of(header)) or field_for(header)
    return name if name in (INPUT, REPLY) else ""


def _side(header: str) -> str:
    match = _OPENED.fullmatch(header)
    return INPUT if match and match[1] else REPLY


def _opened_already(headers: list[str], wholes: dict[str, str]) -> dict[str, str]:
    """Beside a column for the whole input, "input_tokens" and "output_format" are a team's own."""
    if INPUT in wholes.values():
        headers = [header for header in headers if "." in header]
    return {header: _side(header) for header in headers if _OPENED.fullmatch(header) and not field_for(header)}


def _rank(key: str, side: str) -> int:
    """How well a key names the field: 0 is best, and -1 not at all."""
    if key_of(key) in _KEYS[side]:
        return _KEYS[side].index(key_of(key))
    return len(_KEYS[side]) if field_for(key) == side else -1


def _value(row: Row, header: str) -> Json:
    if not isinstance(row.values.get(header, ""), str):
        return row.values[header]
    cell = row.cells[header]
    if cell.startswith(("{", "[")):
        with suppress(InvalidInput):
            return structure(cell)
    return cell


def _is_conversation(value: Json) -> bool:
    if not isinstance(value, list) or not value:
        return False
    return all(isinstance(item, dict) and (is_message(item) or "lc" in item) for item in value)


def _set(row: Row, header: str, value: Json) -> None:
    row.cells[header], row.values[header] = cell_of(value), value


def _open(row: Row, header: str, side: str, chosen: Mapping[str, str], notes: list[str]) -> list[str]:
    """Move the keys of one cell's object into columns of their own, and name those."""
    value = _value(row, header)
    if isinstance(value, dict) and _is_conversation([value]):
        value = [value]
    if _is_conversation(value):
        if side == INPUT:
            _set(row, header, value)
            return []
        value = {"messages": value}
    if not isinstance(value, dict):
        if isinstance(value, str) and re.match(r"""\{\s*["']""", value):
            notes.append(f'a cell under "{header}" starts like JSON but cannot be read as that, so it is taken as text')
        return []
    value = _with_history(value) if side == INPUT else _with_last_reply(value)
    names = [f"{header}.{key}" for key in value]
    for name, item in zip(names, value.values(), strict=True):
        _set(row, name, item)
    if side == INPUT and value and not user_words_key(list(value)) and INPUT not in map(chosen.get, names):
        notes.append(f'no key of "{header}" is known to hold the user\'s words, so its JSON is sent; map one to input')
    else:
        _set(row, header, None)
    return names


def _with_history(value: JsonObject) -> JsonObject:
    """A history beside the question is the conversation so far."""
    history = next((key for key in value if key_of(key) in _HISTORY and _is_conversation(value[key])), None)
    rest = {key: item for key, item in value.items() if key != history}
    said = user_words_key(list(rest))
    if history and said and isinstance(rest[said], str):
        return rest | {said: [*value[history], {"role": "user", "content": rest[said]}]}
    return value


def _with_last_reply(value: JsonObject) -> JsonObject:
    """Of expected messages, the last reply is the example. Their calls stay, to be kept and said."""
    found = {}
    for key, item in value.items():
        found[key] = item
        listed = [item] if isinstance(item, dict) else item
        if _is_conversation(listed):
            with suppress(InvalidInput):
                messages = read_messages(listed)
                found[key] = next((one.text for one in reversed(messages) if one.role == "assistant" and one.text), "")
                if calls := [{"tool": call.tool, "args": call.args} for one in messages for call in one.calls]:
                    found["calls_made"] = calls
    return found


def _targets(table: Table, names: list[str], side: str, chosen: Mapping[str, str]) -> dict[str, str]:
    """In each row, one key fills the field. Rows may differ in which."""
    targets = {name: _otherwise(name, side) for name in names}
    taken = {place for place, row in enumerate(table.rows) if any(row.cells[n] for n in names if chosen.get(n) == side)}
    ranks = {name: _rank(key_in(name), side) for name in names if not chosen.get(name)}
    for name in sorted(ranks, key=lambda name: (ranks[name] < 0, ranks[name])):
        filled = {place for place, row in enumerate(table.rows) if row.cells[name]}
        has_no_meaning = targets[name] in ("entry_state", KEEP)
        is_alone = bool(filled) and all(_keys_given(table.rows[place], names) == 1 for place in filled)
        if not filled & taken and (ranks[name] >= 0 or (has_no_meaning and is_alone)):
            targets[name] = side
            taken |= filled
    return targets


def _keys_given(row: Row, names: list[str]) -> int:
    return sum(name in row.values or bool(row.cells[name]) for name in names)


def _otherwise(name: str, side: str) -> str:
    """What a key fills when it is not the user's words or the reply."""
    if side == INPUT:
        return "entry_state"
    key = key_in(name)
    field = field_for(key)
    if field in HOLDERS or field == "expect":
        return field
    return "" if not field and slip_in(key) else KEEP
