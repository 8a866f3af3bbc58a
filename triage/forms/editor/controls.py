"""Controls. Each shows one JSON value under a name, and reads it back from what was posted under that name."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from django.http import QueryDict
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from triage.core.cases.catalogue import Catalogue
from triage.core.cases.sentences import show
from triage.core.errors import InvalidInput
from triage.core.text import shorten
from triage.core.values import MISSING, Json, as_number, dumps, storable_text
from triage.formats.files.decoding import loads

_LINE_END = re.compile(r"\r\n?")


class FieldsRefused(InvalidInput):
    """Slips in a form, with what to say beside each control, by its name."""

    def __init__(self, *problems: str, faults: Mapping[str, str]) -> None:
        super().__init__(*problems)
        self.faults = faults


@dataclass
class Posted:
    data: QueryDict
    #: How many controls read so far held something, which tells a row that was left blank.
    filled: int = 0
    catalogue: Catalogue = field(default_factory=dict)
    #: What is wrong with each control that could not be read, by its name.
    faults: dict[str, str] = field(default_factory=dict)
    #: By each list's name, the number and `kind:token` of the rows that were read. Blank ones are no part of the JSON.
    rows: dict[str, list[tuple[int, str]]] = field(default_factory=dict)

    @contextmanager
    def blaming(self, name: str) -> Iterator[None]:
        """Note a slip against this control, unless one inside it has been blamed."""
        known = len(self.faults)
        try:
            yield
        except InvalidInput as error:
            if len(self.faults) == known:
                self.faults[name] = str(error)
            raise

    def text(self, name: str) -> str:
        return storable_text(_LINE_END.sub("\n", self.data.get(name, "")))

    def typed(self, name: str) -> str:
        text = self.text(name)
        self.filled += bool(text.strip())
        return text


@dataclass(frozen=True)
class Control:
    label: str
    hint: str = field(default="", kw_only=True)

    @property
    def template(self) -> str:
        return f"editor/controls.html#{type(self).__name__.lower()}"

    def context(self, name: str, value: Json) -> dict[str, Json]:
        """For the template. A value that is not there is MISSING."""
        return {"value": value}

    def read(self, posted: Posted, name: str) -> Json:
        raise NotImplementedError


@dataclass(frozen=True)
class Shown:
    """A control with its value. A template prints it, or lays out its parts by name."""

    control: Control
    name: str
    value: Json = MISSING

    @cached_property
    def context(self) -> dict[str, Json]:
        return self.control.context(self.name, self.value)

    def __getitem__(self, key: str) -> Json:
        return self.context[key]

    def __str__(self) -> str:
        context = {"control": self.control, "name": self.name} | self.context
        return SafeString(render_to_string(self.control.template, context))

    @property
    def used(self) -> bool:
        return self.value is not MISSING and self.value not in (None, "", [], {})

    @property
    def field(self) -> str:
        """With its label and hint in view."""
        return render_to_string("editor/controls.html#field", {"shown": self, "control": self.control})


@dataclass(frozen=True)
class Text(Control):
    """Browsers rewrite line ends, so a value that would not come back as it is goes along in a hidden copy."""

    lines: bool = False
    #: The id of a list of suggestions.
    suggest: str = ""
    placeholder: str = ""
    #: What it reads as when nothing is typed.
    empty: Json = ""

    def _as_typed(self, value: Json) -> str:
        return _LINE_END.sub("\n", value).replace("\n", "\n" if self.lines else " ") if isinstance(value, str) else ""

    def context(self, name: str, value: Json) -> dict[str, Json]:
        text = self._as_typed(value)
        return {"text": text, "was": "" if value is MISSING or value == (text or self.empty) else json.dumps(value)}

    def read(self, posted: Posted, name: str) -> Json:
        text = posted.typed(name)
        if (was := posted.text(f"{name}~was")) and self._as_typed(original := loads(was)) == text:
            return original
        return text or self.empty


def read_number(text: str) -> Json:
    """Exactly as written: 100 does not become 100.0, and a long id keeps every digit."""
    number = re.sub(r"^(-?)\.", r"\g<1>0.", text.strip())
    if as_number(number) is None or isinstance(value := loads(number), str):
        raise InvalidInput(f"{show(shorten(text, 40))} is not a number such as 12 or 0.5")
    return value


@dataclass(frozen=True)
class Number(Control):
    placeholder: str = ""

    def context(self, name: str, value: Json) -> dict[str, Json]:
        return {"text": "" if value is MISSING else dumps(value)}

    def read(self, posted: Posted, name: str) -> Json:
        text = posted.typed(name)
        return read_number(text) if text.strip() else MISSING


@dataclass(frozen=True)
class Choice(Control):
    """The first option stands for a value that is not there."""

    options: Mapping[Json, str]
    #: Listed only where they are in use already.
    rare: tuple[Json, ...] = ()

    def context(self, name: str, value: Json) -> dict[str, Json]:
        offered = (one for one in self.options if one not in self.rare or one == value)
        return {"options": [(str(one), self.options[one], one == value) for one in offered]}

    def read(self, posted: Posted, name: str) -> Json:
        chosen = posted.text(name) or str(next(iter(self.options)))
        if (value := {str(one): one for one in self.options}.get(chosen, MISSING)) is MISSING:
            raise InvalidInput(f"{show(shorten(chosen, 40))} is not one of the choices")
        return value


@dataclass(frozen=True)
class Tick(Control):
    def context(self, name: str, value: Json) -> dict[str, Json]:
        return {"on": value is True}

    def read(self, posted: Posted, name: str) -> Json:
        return bool(posted.text(name))


@dataclass(frozen=True)
class SpellingMark(Tick):
    """Unseen. Remembers which of two spellings with one meaning a value had."""


@dataclass(frozen=True)
class Carried(Control):
    """Unseen. Comes back as it was given."""

    def context(self, name: str, value: Json) -> dict[str, Json]:
        return {"copy": "" if value is MISSING else json.dumps(value)}

    def read(self, posted: Posted, name: str) -> Json:
        copy = posted.text(name)
        return loads(copy) if copy else MISSING
