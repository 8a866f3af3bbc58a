"""A call's arguments as fields of their type. A blank field allows any value."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.http import QueryDict

from triage.core.cases.patterns import Matcher
from triage.core.cases.sentences import show
from triage.core.cases.tool_kinds import names_a_thing
from triage.core.drafting.happy_path import required_write
from triage.core.errors import InvalidInput
from triage.core.quality.argument_shapes import Shape
from triage.core.text import as_label, shorten
from triage.core.traffic.session_values import SessionValues
from triage.core.transcript import Call
from triage.core.values import Json, as_text, storable_text
from triage.forms.editor.controls import read_number

#: "HAT110, HAT172" or ["HAT110"], but not "12 Mill Lane, Leeds".
_SEVERAL = re.compile(r"[^\s,;]+(?:\s*[,;]\s*[^\s,;]+)+|\[\s*[\"'{].*|\{.*", re.DOTALL)


def typed_text(data: QueryDict, name: str) -> str:
    return storable_text(str(data.get(name, ""))).strip()


def _choice_label(choice: Json) -> str:
    if isinstance(choice, bool):
        return "Yes" if choice else "No"
    return as_text(choice)


@dataclass
class ArgumentField:
    #: The control's name in the form.
    name: str
    #: The argument's own name. A list's rows have the list's.
    argument: str
    label: str
    shape: Shape
    text: str = ""
    #: A group's fields, or a list's rows.
    parts: list["ArgumentField"] = field(default_factory=list)
    suggestions: Sequence[str] = ()
    #: A note in the agent's own words, which can only be asked to hold some.
    is_wording: bool = False

    @property
    def row_key(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def options(self) -> list[tuple[str, str]]:
        return [(as_text(choice), _choice_label(choice)) for choice in self.shape.choices]

    @property
    def placeholder(self) -> str:
        if self.is_wording:
            return "Any wording, or words it must hold"
        return "Any" if self.shape.kind == "text" else "Any number"

    @property
    def is_blank(self) -> bool:
        return not self.text and all(part.is_blank for part in self.parts)

    @property
    def _filled(self) -> list["ArgumentField"]:
        return [part for part in self.parts if not part.is_blank]

    @property
    def _is_whole(self) -> bool:
        """Whether nothing in it is left open. A blank row is no row."""
        parts = self._filled if self.shape.kind == "list" else self.parts
        return not self.is_blank and all(part._is_whole for part in parts)

    def matchers(self, path: str, *, in_a_list: bool = False) -> dict[str, Matcher]:
        """What a call's arguments must meet, by dotted path."""
        if self.is_blank:
            return {}
        if self.is_wording:
            return {path: Matcher(contains=self.text)}
        if self.text or (self.shape.kind == "list" and self._is_whole):
            value = self._value(in_a_list=in_a_list)
            if isinstance(value, list):
                return required_write(Call("tool", {path: value}), {}).args_match
            return {path: Matcher(equals=value)}
        found: dict[str, Matcher] = {}
        if self.shape.kind == "group":
            for part in self.parts:
                found |= part.matchers(f"{path}.{part.argument}" if path else part.argument, in_a_list=in_a_list)
            return found
        for at, row in enumerate(self._filled):
            found |= row.matchers(f"{path}.{at}", in_a_list=True)
        return found | {f"{path}.{len(self._filled)}": Matcher(present=False)}

    def _value(self, *, in_a_list: bool) -> Json:
        kind = self.shape.kind
        if kind in ("list", "group") and self.text:
            raise self._fault("is one value, but this takes several. Give each a field of its own")
        if kind == "list":
            return [row._value(in_a_list=True) for row in self._filled]
        if kind == "group":
            return {part.argument: part._value(in_a_list=in_a_list) for part in self.parts}
        if kind == "choice":
            return self._choice()
        if kind != "text":
            return self._number()
        if _SEVERAL.fullmatch(self.text) and self.text not in self.suggestions:
            if in_a_list:
                raise self._fault("looks like several values. Give each a row of its own")
            if names_a_thing(self.argument):
                raise self._fault("looks like several values. Give one, and add another call for the next")
        return self.text

    def _choice(self) -> Json:
        for choice in self.shape.choices:
            if as_text(choice) == self.text:
                return choice
        raise self._fault("is not one of its choices. Pick one from the list")

    def _number(self) -> Json:
        try:
            number = read_number(self.text)
        except InvalidInput:
            raise self._fault("is not a number. Write it in digits with no unit, such as 50") from None
        if self.shape.kind == "integer" and number != int(number):
            raise self._fault("is not a whole number")
        return number

    def _fault(self, cause: str) -> InvalidInput:
        return InvalidInput(f"{self.label}: {show(shorten(self.text, 40))} {cause}.")


def posted_field(data: QueryDict, name: str, argument: str, shape: Shape, values: SessionValues) -> ArgumentField:
    """The field as it was left. The browser lists a list's rows under NAME.rows."""
    made = ArgumentField(name, argument, as_label(argument), shape, typed_text(data, name), [], values.named(argument))
    if shape.kind == "group":
        for at, (key, part) in enumerate(shape.parts.items()):
            made.parts.append(posted_field(data, f"{name}.{at}", key, part, values))
    elif shape.kind == "list":
        for key in dict.fromkeys(data.getlist(f"{name}.rows")):
            made.parts.append(posted_field(data, f"{name}.{key}", argument, shape.parts["0"], values))
    return made


def filled_field(value: Json, name: str, argument: str, shape: Shape, values: SessionValues) -> ArgumentField:
    """A new field that holds a value, or as much of it as suits the shape."""
    made = ArgumentField(name, argument, as_label(argument), shape, suggestions=values.named(argument))
    if shape.kind == "group":
        given = value if isinstance(value, dict) else {}
        for at, (key, part) in enumerate(shape.parts.items()):
            made.parts.append(filled_field(given.get(key), f"{name}.{at}", key, part, values))
    elif shape.kind == "list":
        items = value if isinstance(value, list) and value else [None]
        for at, item in enumerate(items):
            made.parts.append(filled_field(item, f"{name}.{at}", argument, shape.parts["0"], values))
    elif value is not None and not isinstance(value, dict | list):
        made.text = as_text(value)
    if shape.kind == "choice" and made.text not in dict(made.options):
        made.text = ""
    return made
