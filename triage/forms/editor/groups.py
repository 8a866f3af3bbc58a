"""Controls that hold others: a group of named parts, and rows that can be added, removed and reordered."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from triage.core.cases.sentences import show
from triage.core.errors import InvalidInput
from triage.core.values import MISSING, Json, JsonObject
from triage.formats.files.decoding import clean
from triage.forms.editor.controls import Choice, Control, FieldsRefused, Posted, Shown

#: Stands for a row's name in the blank rows that the browser copies.
NEW_ROW = "@row@"


@dataclass(frozen=True)
class ControlGroup(Control):
    """An object. One whose parts are not its keys overrides `split` and `join`."""

    parts: Mapping[str, Control]
    layout: str = "controls.html#line"
    #: Whether it is left out when nothing is typed in it.
    optional: bool = False

    @property
    def template(self) -> str:
        return f"editor/{self.layout}"

    def split(self, value: Json) -> JsonObject:
        return dict(value)

    def join(self, parts: JsonObject) -> Json:
        return parts

    def among_parts(self, path: list[str]) -> list[str]:
        """A place in its JSON as a place in its parts."""
        return path

    def context(self, name: str, value: Json) -> dict[str, Json]:
        values = {} if value is MISSING else self.split(value)
        shown = {key: Shown(part, f"{name}.{key}", values.get(key, MISSING)) for key, part in self.parts.items()}
        return shown | {"parts": list(shown.values())}

    def wanted(self, key: str, read: JsonObject) -> bool:
        """Whether a part is in view, given those before it. A hidden one is not read."""
        return True

    def read(self, posted: Posted, name: str) -> Json:
        filled, parts = posted.filled, dict[str, Json]()
        problems: list[str] = []
        for key, part in self.parts.items():
            try:
                with posted.blaming(f"{name}.{key}"):
                    if self.wanted(key, parts) and (value := part.read(posted, f"{name}.{key}")) is not MISSING:
                        parts[key] = value
            except InvalidInput as error:
                problems += (error.at(part.label) if part.label else error).problems
                if isinstance(part, Choice):
                    break  # it decides which of the other parts are in view
        if problems:
            raise InvalidInput(*problems)
        return MISSING if self.optional and posted.filled == filled else self.join(parts)


@dataclass(frozen=True)
class RowKind:
    """A kind of row."""

    id: str
    control: Control
    #: What a new one holds.
    start: Json = MISSING

    @property
    def blank(self) -> Shown:
        return Shown(self.control, NEW_ROW, self.start)


@dataclass(frozen=True)
class Rows(Control):
    """A list. Each row posts `kind:token` under the list's name, in order; a new row's token starts with "n"."""

    #: Each button's text, and the kind of row that it adds.
    kinds: Mapping[str, RowKind]

    @property
    def template(self) -> str:
        return "editor/controls.html#rows"

    def kind_of(self, item: Json) -> RowKind:
        return next(iter(self.kinds.values()))

    def kind_named(self, kind_id: str) -> RowKind | None:
        return next((kind for kind in self.kinds.values() if kind.id == kind_id), None)

    def context(self, name: str, value: Json) -> dict[str, Json]:
        kinds = [(at, self.kind_of(item), item) for at, item in enumerate([] if value is MISSING else value)]
        return {"rows": [(f"{kind.id}:{at}", Shown(kind.control, f"{name}.{at}", item)) for at, kind, item in kinds]}

    def read(self, posted: Posted, name: str) -> Json:
        items, problems = [], list[str]()
        posted.rows[name] = []
        for number, entry in enumerate(dict.fromkeys(posted.data.getlist(name)), 1):
            try:
                if (item := self._read_row(posted, name, entry)) is not MISSING:
                    items.append(item)
                    posted.rows[name].append((number, entry))
            except InvalidInput as error:
                problems += error.at(f"row {number}").problems
        if problems:
            raise InvalidInput(*problems)
        return items

    def _read_row(self, posted: Posted, name: str, entry: str) -> Json:
        kind_id, _, token = entry.partition(":")
        kind, filled = self.kind_named(kind_id), posted.filled
        if kind is None:
            raise InvalidInput("this kind of row does not belong here")
        posted.filled += not token.startswith("n")
        faults = dict(posted.faults)
        try:
            with posted.blaming(f"{name}.{token}"):
                item = kind.control.read(posted, f"{name}.{token}")
        except InvalidInput:
            if posted.filled > filled:
                raise
            # Nothing in a new row is a slip until something is typed there.
            posted.faults = faults
            return MISSING
        return item if posted.filled > filled else MISSING


@dataclass(frozen=True)
class OptionalRow(Rows):
    """A value that is there or not, added and removed as a row is."""

    def context(self, name: str, value: Json) -> dict[str, Json]:
        return super().context(name, [] if value is MISSING else [value])

    def read(self, posted: Posted, name: str) -> Json:
        items = super().read(posted, name)
        if len(items) > 1:
            raise InvalidInput("only one of these can count, so remove the others")
        return items[0] if items else MISSING


def read_form(control: Control, posted: Posted, name: str) -> Json:
    """All that was typed, or every slip in it."""
    try:
        return clean(control.read(posted, name))
    except RecursionError:
        raise InvalidInput("A value is nested too deeply.") from None
    except InvalidInput as error:
        raise FieldsRefused(*error.problems, faults=posted.faults) from None


def every_row(control: Control, found: dict[str, RowKind]) -> dict[str, RowKind]:
    """The kinds of row anywhere under a control."""
    for part in control.parts.values() if isinstance(control, ControlGroup) else ():
        every_row(part, found)
    for kind in control.kinds.values() if isinstance(control, Rows) else ():
        if kind.id not in found:
            every_row(found.setdefault(kind.id, kind).control, found)
    return found


class Place(NamedTuple):
    #: The labels that lead to it.
    words: list[str]
    #: What it is posted under.
    name: str


def locate(control: Control, path: list[str], name: str = "", posted: Posted | None = None) -> Place:
    """The innermost control that holds a place in the JSON. Keys that the form does not show are left unsaid."""
    words: list[str] = []
    if isinstance(control, ControlGroup):
        key, *path = control.among_parts(path) or [""]
        if key not in control.parts:
            return Place([], name)
        inner = control.parts[key]
        words = [inner.label] if inner.label else []
    elif isinstance(control, Rows) and (row := _row_at(control, path, name, posted)):
        words, key, inner, path = row
    else:
        return Place([], name)
    rest = locate(inner, path, f"{name}.{key}", posted)
    return Place(words + rest.words, rest.name)


def _row_at(
    rows: Rows, path: list[str], name: str, posted: Posted | None
) -> tuple[list[str], str, Control, list[str]] | None:
    """The words, token and control of the row that a path leads into, and the rest of the path."""
    read = posted.rows.get(name, []) if posted else []
    control = rows.kind_of(dict.fromkeys(path[1:2])).control
    if isinstance(rows, OptionalRow):
        token = read[0][1].partition(":")[2] if read else "0"
        return [control.label], token, control, path
    if posted and isinstance(control, ControlGroup) and "test" in control.parts:
        # Conditions are kept by what they are about, and not by their order.
        tokens = [entry.partition(":")[2] for _, entry in read]
        tokens.sort(key=lambda token: [posted.text(f"{name}.{token}.test")] != path[-1:])
        for token in tokens:
            about = posted.text(f"{name}.{token}.path")
            if about in (".".join(path), ".".join(path[:-1])):
                return [show(about)], token, control, []
        return None
    if not path or not path[0].isdecimal():
        return None
    at = int(path[0])
    number, entry = read[at] if at < len(read) else (at + 1, f":{at}")
    return [f"row {number}"], entry.partition(":")[2], control, path[1:]


def in_words(control: Control, path: list[str]) -> list[str]:
    """A place in the JSON, such as `expect.forbidden.0`, by the labels that the form gives it."""
    return locate(control, path).words
