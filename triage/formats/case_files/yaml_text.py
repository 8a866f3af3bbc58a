"""One case as YAML, for people who would rather type than fill in a form."""

import io
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent
from ruamel.yaml.representer import SafeRepresenter
from ruamel.yaml.scanner import Scanner

from triage.core.cases.case import CaseSpec
from triage.core.errors import InvalidInput
from triage.core.values import Json, as_number, as_text, dumps
from triage.formats.case_files.jsonl import read_case
from triage.formats.files.decoding import MAX_DEPTH, TOO_DEEP, clean, loads, most_values_in

#: YAML is read and written a hundred times slower than JSON. Past either of these a value is written as JSON, which is
#: YAML too.
_MOST_VALUES, _LONGEST = 5_000, 200_000


class _ShallowScanner(Scanner):
    """Each open bracket slows the scanner, and it looks far ahead of the parser, so it must stop itself."""

    def fetch_flow_collection_start(self, TokenClass: Any, to_push: str) -> None:
        if self.flow_level > MAX_DEPTH:
            raise InvalidInput(TOO_DEEP)
        super().fetch_flow_collection_start(TokenClass, to_push)


class _JsonValues(SafeConstructor):
    """Reads only what JSON has. Dates, and numbers that JSON would not spell so (00123), stay text."""

    def construct_number(self, node: Any) -> Json:
        if as_number(node.value) is None:
            return node.value
        return int(node.value) if node.value.lstrip("-").isdecimal() else float(node.value)


for _tag in ("int", "float"):
    _JsonValues.add_constructor(f"tag:yaml.org,2002:{_tag}", _JsonValues.construct_number)
for _tag in ("timestamp", "binary", "value", "merge"):
    _JsonValues.add_constructor(f"tag:yaml.org,2002:{_tag}", _JsonValues.construct_yaml_str)


class _Readable(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> Any:
        plain = text.replace("\n", "").isprintable()
        style = None if plain and "\n" not in text else "|" if plain and text[0] not in " \n" else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=style)


_Readable.add_representer(str, _Readable.represent_text)


def _yaml() -> YAML:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor, yaml.Representer = _JsonValues, _Readable
    yaml.Scanner = _ShallowScanner
    yaml.default_flow_style, yaml.allow_unicode, yaml.width = False, True, 10**6
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


def load_yaml(text: str) -> Json:
    if _is_large(text) and text.lstrip().startswith(("{", "[")):
        return loads(text, strict=True)
    try:
        _check_shape(text)
        return clean(_text_keys(_yaml().load(text)))
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"line {mark.line + 1}, column {mark.column + 1}: " if mark else ""
        raise InvalidInput(f"{place}not valid YAML ({getattr(error, 'problem', None) or error})") from None
    except InvalidInput:
        raise
    except Exception:  # ruamel lets through whatever a tag or an escape makes Python raise
        raise InvalidInput("this YAML holds something that JSON cannot") from None


def _is_large(json_text: str) -> bool:
    return len(json_text) > _LONGEST or most_values_in(json_text) > _MOST_VALUES


def _check_shape(text: str) -> None:
    depth = 0
    for event in _yaml().parse(text):
        if isinstance(event, AliasEvent):
            raise InvalidInput("aliases (*name) are not read; write the value out")
        depth += isinstance(event, CollectionStartEvent) - isinstance(event, CollectionEndEvent)
        if depth > MAX_DEPTH + 1:
            raise InvalidInput(TOO_DEEP)


def _text_keys(value: Json) -> Json:
    if isinstance(value, dict):
        return {as_text(key): _text_keys(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_text_keys(item) for item in value]
    if isinstance(value, set | tuple):
        raise TypeError
    return value


def dump_yaml(value: Json) -> str:
    if isinstance(value, dict | list) and _is_large(text := dumps(value)):
        return text
    stream = io.StringIO()
    _yaml().dump(value, stream)
    return stream.getvalue()


def read_case_yaml(text: str) -> tuple[CaseSpec, list[str]]:
    case, warnings = read_case(load_yaml(text))
    ignored = '"known_failing" is no part of a version and is not saved; propose the mark on the card'
    return case, [*warnings, ignored] if case.known_failing else warnings
