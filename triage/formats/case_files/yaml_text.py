"""One case as YAML, for people who would rather type than fill in a form."""

import io
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.events import AliasEvent
from ruamel.yaml.representer import SafeRepresenter

from triage.core.cases.case import CaseSpec
from triage.core.errors import InvalidInput
from triage.core.values import Json, as_number, as_text
from triage.formats.case_files.jsonl import read_case
from triage.formats.files.decoding import clean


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
    yaml.default_flow_style, yaml.allow_unicode, yaml.width = False, True, 10**6
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


def load_yaml(text: str) -> Json:
    try:
        if any(isinstance(event, AliasEvent) for event in _yaml().parse(text)):
            raise InvalidInput("aliases (*name) are not read; write the value out")
        return clean(_text_keys(_yaml().load(text)))
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"line {mark.line + 1}, column {mark.column + 1}: " if mark else ""
        raise InvalidInput(f"{place}not valid YAML ({getattr(error, 'problem', None) or error})") from None
    except InvalidInput:
        raise
    except Exception:  # ruamel lets through whatever a tag or an escape makes Python raise
        raise InvalidInput("this YAML holds something that JSON cannot") from None


def _text_keys(value: Json) -> Json:
    if isinstance(value, dict):
        return {as_text(key): _text_keys(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_text_keys(item) for item in value]
    if isinstance(value, set | tuple):
        raise TypeError
    return value


def dump_yaml(value: Json) -> str:
    stream = io.StringIO()
    _yaml().dump(value, stream)
    return stream.getvalue()


def read_case_yaml(text: str) -> tuple[CaseSpec, list[str]]:
    case, warnings = read_case(load_yaml(text))
    ignored = '"known_failing" is no part of a version and is not saved; propose the mark on the card'
    return case, [*warnings, ignored] if case.known_failing else warnings
