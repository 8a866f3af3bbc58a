"""YAML tasks. Each data file that one names under `fixtures` becomes the fixture of a tool."""

import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from itertools import count

from triage.core.cases.expect import Expect
from triage.core.errors import InvalidInput
from triage.core.values import Json
from triage.formats.case_files.cells import key_of
from triage.formats.case_files.yaml_text import load_yaml
from triage.formats.case_imports.columns import field_for
from triage.formats.case_imports.data_files import content_of
from triage.formats.case_imports.documents import read_documents
from triage.formats.case_imports.reading import Beside, Choices, DataFile, ImportedCase, ImportReading, Source
from triage.formats.files.decoding import Record

_KEY = r"[A-Za-z_][\w-]*:(?:\s|$|\d)"
_STARTS = re.compile(rf"(?:\s*(?:#.*|---.*|%YAML.*)?\n)*+\s*(?:- +)?(?:1 *)?{_KEY}")
_ANY_KEY = re.compile(r"^[ \d-]*([a-z_]+):", re.MULTILINE)
_TELLING_KEYS = ("id", "inputs", "expect", "case_id", "eval_cases", "scenario", "tests", "vars", "assert", "prompts")
_PATH = re.compile(r'[^\n"{}]+\.(?:json|jsonl|ya?ml|txt|csv|tsv|md|xml|html)', re.IGNORECASE)
_WEB_SPACES = re.compile(r"(?m)^[ \xa0-]+|(?<=:)\xa0")


def is_yaml(text: str) -> bool:
    if not _STARTS.match(text):
        return False
    return any(key[1] in _TELLING_KEYS or field_for(key[1]) == "input" for key in _ANY_KEY.finditer(text))


def read_tasks(text: str, beside: Beside, choices: Choices, reading: ImportReading) -> list[ImportedCase]:
    if re.match(rf"\s*1 *{_KEY}", text):
        text = _without_line_numbers(text.strip())
        reading.notes.append("line numbers were copied with the YAML and have been taken out; check its figures")
    text = _WEB_SPACES.sub(lambda spaces: spaces[0].replace("\xa0", " "), textwrap.dedent(text))
    drafts = read_documents(_documents(text), reading.notes, Source(choices, reading, beside))
    for draft in drafts:
        if isinstance(named := draft.data.get("fixtures"), dict) and "tool" not in named:
            draft.data["fixtures"] = []
            for name, source in named.items():
                with draft.collecting(f"fixtures.{name}"):
                    _add_fixture(draft, _data_file(draft, name, source, choices, reading), source, beside)
    return drafts


def _without_line_numbers(text: str) -> str:
    """A listing copied from a web page brings its line numbers, and often loses its line ends."""
    if "\n" in text:
        gap = len(text) - 1 - len(text[1:].lstrip(" "))
        return "\n".join(re.sub(rf"^ *{n} {{0,{gap}}}", "", line) for n, line in enumerate(text.split("\n"), 1))
    lines, rest = [], text[1:]
    for number in count(2):
        if not (match := re.search(rf"{number}(?=(?:{number + 1})?(?:  +)?(?:{_KEY}|- ))", rest)):
            break
        lines.append(rest[: match.start()])
        rest = rest[match.end() :]
    return "\n".join([*lines, rest])


def _documents(text: str) -> Iterator[Record]:
    """Each document, and each item of one that is a list, alone: a slip then costs one case and has a line."""
    is_list = re.match(r"(?:\s*(?:#.*|---.*)?\n)*+- ", text)
    line = 1
    for part in re.split(r"(?m)^(?=---(?:\s|$)|- )" if is_list else r"(?m)^(?=---(?:\s|$))", text):
        start = line + len(re.findall("\n", re.split(r"(?m)^(?!---|\s*#|\s*$)", part)[0]))
        try:
            if (value := load_yaml(re.sub(r"(?m)^%YAML.*", "", part))) is not None:
                yield Record(start, value)
        except InvalidInput as error:
            yield _unreadable(str(error), line, start)
        line += part.count("\n")


def _unreadable(error: str, first_line: int, start: int) -> Record:
    place = re.match(r"line (\d+), ", error)
    return Record(first_line + int(place[1]) - 1, error=error[place.end() :]) if place else Record(start, error=error)


def _data_file(draft: ImportedCase, name: str, source: Json, choices: Choices, reading: ImportReading) -> DataFile:
    called, named = _tools_of(draft)
    known = reading.data_files.get(name)
    if name in choices.fixtures:
        tool = choices.fixtures[name]
    elif name in (*called, *named, *choices.catalogue):
        tool = name
    else:
        taken = {fixture["tool"] for fixture in draft.data["fixtures"]}
        free = [tool for tool in (*called, *choices.catalogue, *named) if tool not in taken]
        tool = draft.unconfirmed[name] = known.tool if known else _proposal(name, free, called, choices)
    reading.data_files[name] = found = DataFile(name, source if _is_path(source) else "", tool)
    return found


def _tools_of(draft: ImportedCase) -> tuple[list[str], list[str]]:
    """The tools that the task must call, and all that it names."""
    with suppress(InvalidInput):
        expect = Expect.from_json(draft.data.get("expect") or {})
        return [pattern.tool for group in expect.groups for pattern in group], sorted(expect.tools)
    return [], []


def _proposal(name: str, free: list[str], called: list[str], choices: Choices) -> str:
    """The tool that shares most words with the name, and of those one that the task calls, or one that reads."""

    def words(text: str) -> set[str]:
        return {word.removesuffix("s") for word in key_of(text).split("_")}

    def merit(tool: str) -> tuple[int, bool, bool]:
        writes = tool in choices.catalogue and choices.catalogue[tool].writes
        return len(words(tool) & words(name)), tool in called, not writes

    best = max(free, key=merit, default=name)
    return best if words(best) & words(name) or called == [best] else name


def _is_path(source: Json) -> bool:
    return isinstance(source, str) and len(source) < 500 and _PATH.fullmatch(source) is not None


def _add_fixture(draft: ImportedCase, file: DataFile, source: Json, beside: Beside) -> None:
    data = beside(file.path) if file.path else None
    if file.path and data is None:
        draft.unconfirmed.pop(file.name, None)
        draft.notes.append(f"{file.path} is not among the files, so {file.tool} has no fixture; add that file")
        draft.keep({f"fixtures.{file.name}": file.path})
    elif not file.tool:
        raise InvalidInput("choose the tool that this data answers for")
    elif any(fixture["tool"] == file.tool for fixture in draft.data["fixtures"]):
        raise InvalidInput(f"{file.tool} has other data already, so this would never be used; choose another tool")
    else:
        draft.data["fixtures"].append(
            {"tool": file.tool, "result": source if data is None else content_of(file.path, data)}
        )
