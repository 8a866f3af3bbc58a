"""promptfoo's tests: in its configuration, in a file of their own, or as the rows of its CSV."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod

from triage.core.errors import InvalidInput, TooLarge
from triage.core.text import shorten
from triage.core.values import MISSING, Json, JsonObject, as_text, at_path, dumps, leaves, map_leaves
from triage.formats.case_imports.columns import KEEP, SKIP
from triage.formats.case_imports.data_files import content_of, ending_of
from triage.formats.case_imports.envelopes import user_words_key
from triage.formats.case_imports.promptfoo_assertions import (
    Checks,
    NoSuchCheck,
    assertion_in,
    has_reader,
    in_reading_order,
)
from triage.formats.case_imports.reading import Column, ImportedCase, Source
from triage.formats.case_imports.shapes import list_of, without
from triage.formats.files.decoding import parsed
from triage.formats.files.tables import Row, Table, read_table

ORIGIN = "promptfoo"
#: Lists of values multiply a test, and scenarios multiply them all.
MOST_CASES, MOST_CHARACTERS = 10_000, 32_000_000

_FILE = "file://"
_DATA_FILES = ("txt", "md", "j2", "json", "jsonl", "yaml", "yml")
_OWN_COLUMN = re.compile(r"(?i)__(expected|description|prefix|suffix|metadata|metric|threshold|config|providerOutput)")
_VARIABLE = re.compile(r"\{\{-?\s*([\w.]+)\s*(?:\|\s*(dump|trim|safe)\s*)?-?\}\}")
_TEST_KEYS = ("description", "vars", "assert", "metadata", "options", "threshold")
_OPTIONS = ("prefix", "suffix", "disableVarExpansion", "disableDefaultAsserts")
_CONFIG_KEYS = ("tests", "scenarios", "defaultTest", "prompts", "assertionTemplates", "description")


@dataclass
class _Suite:
    """What the tests of one file share."""

    source: Source
    config: JsonObject = field(default_factory=dict)
    #: The one prompt that the tests fill in, if there is one.
    prompt: Json = None
    cases: int = 0
    characters: int = 0

    def count(self, *, cases: int = 0, characters: int = 0) -> None:
        """Before they are made, since a few lines can multiply to gigabytes."""
        self.cases += cases
        self.characters += characters
        if self.cases > MOST_CASES or self.characters > MOST_CHARACTERS:
            limits = f"{MOST_CASES:,} cases or {MOST_CHARACTERS:,} characters"
            raise TooLarge(f"These tests multiply to more than {limits}. Import them in parts.")


def is_test(value: JsonObject) -> bool:
    return bool(value.keys() & {"vars", "assert"}) and not value.keys() & {"input", "expect"}


def is_config(value: JsonObject) -> bool:
    tests = value.get("tests", value.get("scenarios"))
    if tests is None or value.keys() & {"input", "expect"}:
        return False
    if value.keys() & {"prompts", "providers", "targets", "defaultTest"}:
        return True
    listed = tests if isinstance(tests, list) else [tests]
    return any(is_test(item) if isinstance(item, dict) else as_text(item).startswith(_FILE) for item in listed)


def is_own_column(header: str) -> bool:
    return _OWN_COLUMN.match(header.strip(' "')) is not None


def read_test(line: int, test: JsonObject, source: Source) -> list[ImportedCase]:
    return _cases(ImportedCase(line), [test], _Suite(source))


def read_sheet(table: Table, source: Source) -> list[ImportedCase]:
    source.reading.notes += table.notes
    suite = _Suite(source)
    return [draft for place, test in _rows(table) for draft in _cases(place, [test], suite)]


def read_config(line: int, config: JsonObject, source: Source) -> list[ImportedCase]:
    suite = _Suite(source, config)
    suite.prompt = _only_prompt(config.get("prompts"), source)
    source.reading.notes += [f'"{key}", beside "tests", was not read' for key in without(config, _CONFIG_KEYS)]
    default = _loaded(config.get("defaultTest") or {}, source)
    drafts = []
    for place, test in _tests(config.get("tests"), line, "test", source):
        drafts += _cases(place, [default, test], suite)
    for number, item in enumerate(_listed(_loaded(config.get("scenarios"), source)), 1):
        scenario = _object(_loaded(item, source), "a scenario")
        tests = list(_tests(scenario.get("tests") or [{}], line, f"scenario {number}, test", source))
        settings: list[Json] = _listed(_loaded(scenario.get("config"), source)) or [{}]
        for setting, (place, test) in product(settings, tests):
            drafts += _cases(place, [default, setting, test], suite)
    return drafts


def _listed(value: Json) -> list[Json]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _object(value: Json, name: str) -> JsonObject:
    if not isinstance(value, dict | None):
        raise InvalidInput(f"{name} should be an object")
    return value or {}


def _file(name: str, source: Source) -> bytes:
    path = name.removeprefix(_FILE)
    if (data := source.beside(path)) is None:
        raise InvalidInput(f"{path} is not among the files; add it, and name each file in full")
    return data


def _is_file(value: Json) -> bool:
    return isinstance(value, str) and value.startswith(_FILE)


def _loaded(value: Json, source: Source) -> Json:
    """A value, or the content of the file that it names."""
    if not _is_file(value):
        return value
    if ending_of(value) not in _DATA_FILES:
        raise InvalidInput(f"{value} is not text, JSON or YAML, and Golden runs no code; write its value out")
    content = content_of(value.removeprefix(_FILE), _file(value, source))
    return content.strip() if isinstance(content, str) else content


def _only_prompt(prompts: Json, source: Source) -> Json:
    """The prompt that makes each test's input. Several are being compared, and then none is the user's own."""
    listed = _listed(prompts)
    if not listed:
        return None
    prompt = listed[0].get("raw") or listed[0].get("id") if isinstance(listed[0], dict) else listed[0]
    try:
        if listed[1:] or not isinstance(prompt, str):
            raise InvalidInput("there is not exactly one")
        if re.fullmatch(r"[\w./-]+\.\w+(:\w+)?", prompt):
            prompt = _FILE + prompt
        prompt = _loaded(prompt, source)
        if isinstance(prompt, str) and prompt.lstrip().startswith("["):
            prompt = parsed(prompt)
        if any(_has_logic(text) or "\n---\n" in text for text in leaves(prompt) if isinstance(text, str)):
            raise InvalidInput("it has more than variables in it")
    except InvalidInput as error:
        source.reading.notes.append(f'"prompts" was not used ({error}), so each test\'s own variable is sent')
        return None
    return prompt


def _tests(value: Json, line: int, name: str, source: Source) -> Iterator[tuple[ImportedCase, Json]]:
    """Each test with its place, those in other files too."""
    for number, item in enumerate(_listed(value), 1):
        if not isinstance(item, str):
            yield ImportedCase(line, within=f"{name} {number}"), item
            continue
        path = item.removeprefix(_FILE)
        if ending_of(path) in ("csv", "xlsx"):
            for place, test in _rows(read_table(_file(path, source), known=is_own_column)):
                yield replace(place, within=f"in {path}"), test
        else:
            for inner, test in enumerate(_listed(_loaded(_FILE + path, source)), 1):
                yield ImportedCase(line, within=f"{name} {inner} of {path}"), test


def _rows(table: Table) -> Iterator[tuple[ImportedCase, JsonObject]]:
    for row in table.rows:
        yield ImportedCase(row.line, row=row.number, problems=[row.error] if row.error else []), _test_in(row)


def _test_in(row: Row) -> JsonObject:
    test: JsonObject = {"vars": {}, "assert": [], "options": {}, "metadata": {}}
    for header, cell in row.cells.items():
        name = header.removeprefix("__").casefold()
        if not is_own_column(header):
            test["vars"][header] = cell
        elif not cell:
            continue
        elif name.startswith("expected"):
            test["assert"].append(assertion_in(cell))
        elif name in ("prefix", "suffix"):
            # A table's cells are trimmed, so the space that parted it from the prompt is gone.
            test["options"][name] = f"{cell} " if name == "prefix" else f" {cell}"
        elif name.startswith("metadata:"):
            test["metadata"][header.partition(":")[2]] = cell
        else:
            test[name] = cell
    return test


def _cases(place: ImportedCase, layers: list[Json], suite: _Suite) -> list[ImportedCase]:
    """The cases of one test. `layers` are the defaults, and last the test itself."""
    failed = replace(place, problems=list(place.problems))
    drafts = []
    suite.count(cases=1)
    with failed.collecting():
        test = _merged([_object(layer, "a test") for layer in layers], suite.source)
        for variables in _combinations(test, suite):
            draft = ImportedCase(place.line, origin=ORIGIN, row=place.row, within=place.within)
            with draft.collecting():
                _fill(draft, test, variables, suite)
            drafts.append(draft)
    return [failed] if failed.problems else drafts


def _merged(layers: list[JsonObject], source: Source) -> JsonObject:
    test: JsonObject = {"vars": {}, "options": {}, "metadata": {}, "assert": []}
    for layer in layers:
        test |= without(layer, ("vars", "options", "metadata", "assert"))
        for key in ("vars", "options", "metadata"):
            test[key] = test[key] | _object(_loaded(layer.get(key), source), f'"{key}"')
        if _object(layer.get("options"), '"options"').get("disableDefaultAsserts"):
            test["assert"] = []
        test["assert"] = test["assert"] + list_of(layer.get("assert"), "assert")
    if slip := next((key for key in test if key != "assert" and re.match("(?i)ass?er|expect", key)), None):
        raise InvalidInput(f'unknown key "{slip}" in a test (did you mean "assert"?)')
    return test


def _combinations(test: JsonObject, suite: _Suite) -> Iterator[JsonObject]:
    """A variable that is a list of texts makes a test for each."""
    options = []
    for value in test["vars"].values():
        is_texts = isinstance(value, list) and value and isinstance(value[0], str)
        options.append(value if is_texts and not test["options"].get("disableVarExpansion") else [value])
    count = prod(map(len, options))
    suite.count(cases=count - 1, characters=count * len(dumps([test, suite.prompt])))
    for values in product(*options):
        yield {name: _loaded(value, suite.source) for name, value in zip(test["vars"], values, strict=True)}


def _has_logic(template: str) -> bool:
    return re.search(r"\{[{%]", _VARIABLE.sub("", template)) is not None


def _names_in(template: Json) -> set[str]:
    return {match[1].partition(".")[0] for text in leaves(template) for match in _VARIABLE.finditer(as_text(text))}


def _rendered(template: Json, variables: JsonObject, suite: _Suite) -> Json:
    def value_of(match: re.Match[str]) -> str:
        if (value := at_path(variables, match[1])) is MISSING:
            raise InvalidInput(f'it has no variable "{match[1]}"')
        text = dumps(value) if match[2] == "dump" else as_text(value)
        suite.count(characters=len(text))
        return text

    def render(text: Json) -> Json:
        if not isinstance(text, str):
            return text
        if _has_logic(text):
            raise InvalidInput(f'only plain variables can be filled in; write "{shorten(text, 60)}" out')
        return _VARIABLE.sub(value_of, text)

    return map_leaves(template, render)


def _fill(draft: ImportedCase, test: JsonObject, variables: JsonObject, suite: _Suite) -> None:
    draft.data["title"] = as_text(test.get("description") or "")
    draft.keep(test["metadata"])
    assertions = list(_flattened(test["assert"], draft, suite))
    _add_input(draft, test, variables, _names_in(assertions), suite)
    if test["options"].get("transform") or test["options"].get("postprocess"):
        # Its assertions are about what that code makes of the reply.
        assertions = [assertion | {"transform": True} for assertion in assertions]
    _add_checks(draft, assertions, variables, suite)
    if test.get("threshold") is not None or any("weight" in assertion for assertion in assertions):
        draft.notes.append("weights and thresholds are not used: every assertion must hold")
    draft.keep_unused(without(test, _TEST_KEYS) | without(test["options"], _OPTIONS))


def _flattened(assertions: list[Json], draft: ImportedCase, suite: _Suite) -> Iterator[JsonObject]:
    for item in assertions:
        assertion = _object(item, "an assertion")
        if "$ref" in assertion:
            found = at_path(suite.config, as_text(assertion["$ref"]).removeprefix("#/").replace("/", "."))
            if not isinstance(found, dict) or "$ref" in dumps(found):
                raise InvalidInput(f'"{assertion["$ref"]}" is not an assertion in this file; write it out')
            suite.count(characters=len(dumps(found)))
            assertion = found
        assertion = assertion | {"type": as_text(assertion.get("type")).strip().lower()}
        if assertion["type"] != "assert-set":
            yield assertion
            continue
        draft.notes.append('every assertion of an "assert-set" must hold, whatever its threshold')
        yield from _flattened(list_of(assertion.get("assert"), "assert"), draft, suite)


def _add_input(
    draft: ImportedCase, test: JsonObject, variables: JsonObject, in_checks: set[str], suite: _Suite
) -> None:
    """A variable that only a check uses may be the answer, so the agent is not given it."""
    if suite.prompt is None:
        said = _from_variables(draft, variables, in_checks, suite.source)
    else:
        said = _rendered(suite.prompt, variables, suite)
        draft.keep_unused(without(variables, _names_in(suite.prompt) | in_checks))
    before, after = (as_text(test["options"].get(key) or "") for key in ("prefix", "suffix"))
    if isinstance(said, list) and (before or after):
        raise InvalidInput("a prefix or suffix cannot be added to a list of messages")
    draft.data["input"] = said if isinstance(said, list) else before + as_text(said) + after


def _from_variables(draft: ImportedCase, variables: JsonObject, in_checks: set[str], source: Source) -> Json:
    chosen = source.choices.columns
    said = next((name for name in variables if chosen.get(name) == "input"), None)
    free = [name for name in variables if not chosen.get(name)]
    said = said or user_words_key([name for name in free if name not in in_checks]) or user_words_key(free)
    for name, value in variables.items():
        target = chosen.get(name) or ("input" if name == said else KEEP if name in in_checks else "entry_state")
        source.reading.columns.setdefault(name, Column(name, target, shorten(as_text(value))))
        if name == said or value == "":
            continue
        if target == "entry_state":
            draft.data.setdefault("entry_state", {})[name] = value
            draft.notes.append(f'"{name}" is given to the agent as entry state, and not as the user\'s words')
        elif target == KEEP:
            draft.keep({name: value})
        elif target == SKIP:
            draft.notes.append(f'"{name}" is left out')
        else:
            raise InvalidInput(f'map "{name}" to "entry_state", "keep" or "skip"; only one variable can be the input')
    if said is None:
        found = shorten(", ".join(variables), 120) or "none"
        raise InvalidInput(f'no variable holds what the user says; map one to "input" (found: {found})')
    if variables[said] in ("", None):
        raise InvalidInput(f"{said} is empty, so this is not a case; fill it in or take it out")
    return variables[said]


def _add_checks(draft: ImportedCase, assertions: list[JsonObject], variables: JsonObject, suite: _Suite) -> None:
    checks = Checks()
    for assertion in in_reading_order(assertions):
        kind, value = as_text(assertion.get("type")), assertion.get("value")
        with draft.collecting(f'assertion "{kind}"'):
            try:
                if not has_reader(assertion) or (_is_file(value) and ending_of(str(value)) not in _DATA_FILES):
                    raise NoSuchCheck
                checks.add(assertion | {"value": _rendered(_loaded(value, suite.source), variables, suite)})
            except NoSuchCheck:
                _set_aside(draft, assertion, suite.source)
    draft.data["expect"] = checks.finished()
    draft.notes += checks.notes


def _set_aside(draft: ImportedCase, assertion: JsonObject, source: Source) -> None:
    """Without this assertion the case is weaker than the test was, so it takes the person's word."""
    kind = as_text(assertion.get("type"))
    header = f"assert.{kind}"
    sample = shorten(as_text(assertion.get("value", "")))
    target = source.choices.columns.get(header)
    if target not in (KEEP, SKIP):
        source.reading.columns[header] = Column(header, "", sample, "has no check here; keep it or leave it out")
        raise InvalidInput(f'Golden has no such check; to import the case without it, map {header} to "keep"')
    source.reading.columns[header] = Column(header, target, sample)
    draft.notes.append(f'the assertion "{kind}" is not checked, so the case is weaker than it was in promptfoo')
    if target == KEEP:
        earlier = _listed(draft.data.get("metadata", {}).get("unchecked_assertions"))
        draft.keep({"unchecked_assertions": [*earlier, assertion]})
