"""Cases as JSON and JSONL."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from triage.core.cases.case import CaseSpec
from triage.core.cases.expect import Expect
from triage.core.cases.limits import check_lists, check_patterns
from triage.core.cases.slips import slips_in
from triage.core.errors import InvalidInput
from triage.core.schema import nearest, without_point
from triage.core.values import Json, JsonObject, as_number, dumps
from triage.formats.chat.messages import read_messages
from triage.formats.files.json_records import records
from triage.formats.files.times import AmbiguousTime, cell_time

_NEAR_MISS = 0.8
#: A number that would be a time before this year, as "2026" would, was not meant as one.
_EARLIEST_YEAR = 1980


@dataclass
class CaseFile:
    cases: list[CaseSpec] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def read_case(data: Json, *, stored: bool = False) -> tuple[CaseSpec, list[str]]:
    """A case, which may be an unfinished draft, and any warnings about it.

    A slip is an error, but only a warning in a case that was `stored` or released with it.
    """
    if not isinstance(data, dict):
        raise InvalidInput("a case should be an object")
    known = CaseSpec.key_names()
    extra = {key: value for key, value in data.items() if key not in known}
    _refuse_slips(extra, known)
    data = {key: value for key, value in data.items() if key in known}
    if extra:
        data["metadata"] = _with_extra(data.get("metadata") or {}, extra)
    for key in ("id", "parent"):
        if type(number := without_point(data.get(key))) is int:
            data[key] = str(number)
    if not stored:
        check_lists(data)
        data = _with_iso_times(data)
    if isinstance(data.get("input"), list):
        try:
            data["input"] = list(read_messages(data["input"]))
        except InvalidInput as error:
            raise error.at("input") from None
    case = CaseSpec.from_json(data)
    if not stored:
        check_patterns(case)
    slips = slips_in(case)
    if slips and not stored:
        raise InvalidInput(*slips)
    warnings = [f'"{key}" is not a field of a case; it was moved into metadata' for key in extra]
    return case, warnings + [f'case "{case.id}" needs correcting in Golden: {slip}' for slip in slips]


def _with_iso_times(data: JsonObject) -> JsonObject:
    data = dict(data)
    if "now" in data:
        data["now"] = _iso_time(data["now"], "now")
    if isinstance(mark := data.get("known_failing"), dict) and "until" in mark:
        data["known_failing"] = mark | {"until": _iso_time(mark["until"], "known_failing.until")}
    return data


def _iso_time(value: Json, name: str) -> Json:
    """A time in any spelling that sessions accept. An ISO time stays as written, and so does what is no time."""
    is_count = as_number(value) is not None and not (isinstance(value, str) and len(value) == len("20260301"))
    if isinstance(value, str) and not is_count:
        with suppress(ValueError):
            datetime.fromisoformat(value)
            return value
    try:
        time = cell_time(value, name)
    except AmbiguousTime:
        raise
    except InvalidInput:
        return value
    if time is None or (is_count and time.year < _EARLIEST_YEAR):
        return value
    written = time.isoformat().replace("+00:00", "Z")
    return written if ":" in str(value) else written.removesuffix("T00:00:00Z")


def _refuse_slips(extra: JsonObject, known: list[str]) -> None:
    problems = []
    for key in map(str, extra):
        if meant := nearest(key, known, _NEAR_MISS):
            problems.append(f'unknown key "{key}" (did you mean "{meant}"?)')
        elif check := nearest(key, Expect.key_names(), 0.9):
            if check == "confirmed" and not isinstance(extra[key], list | dict):
                continue  # a team's own mark, such as "confirmed": true
            problems.append(f'"{key}" checks nothing here (did you mean "{check}", inside "expect"?)')
    if problems:
        raise InvalidInput(*problems)


def _with_extra(metadata: Json, extra: JsonObject) -> Json:
    if not isinstance(metadata, dict):
        return metadata
    if clash := [key for key in extra if key in metadata and metadata[key] != extra[key]]:
        raise InvalidInput(f'"{clash[0]}" is given both in metadata and beside it')
    return metadata | extra


def read_cases(data: bytes, *, drafts: bool = False, stored: bool = False) -> CaseFile:
    """Every case of a file, or every problem in it: running part of a file could be green by accident."""
    result, problems = CaseFile(), list[str]()
    lines: dict[str, int] = {}
    for record in records(data, strict=True):
        place = f"line {record.line}"
        try:
            if record.error:
                raise InvalidInput(record.error)
            case, warnings = read_case(record.value, stored=stored)
            if case.id and case.id in lines:
                raise InvalidInput(f'duplicate id "{case.id}", first used on line {lines[case.id]}')
            lines[case.id] = record.line
            if case.gaps and not drafts:
                raise InvalidInput(*(f'case "{case.id}": {gap}' if case.id else gap for gap in case.gaps))
        except InvalidInput as error:
            problems += error.at(place).problems
            continue
        result.cases.append(case)
        result.warnings += [f"{place}: {warning}" for warning in warnings]
    if problems:
        raise InvalidInput(*problems)
    return result


def write_cases(cases: Iterable[CaseSpec]) -> str:
    return "".join(jsonl_line(case.to_json()) for case in cases)


def jsonl_line(value: Json) -> str:
    """The three line ends that JSON allows in text stay escaped, since `splitlines` would break on them."""
    return dumps(value).translate({0x85: "\\u0085", 0x2028: "\\u2028", 0x2029: "\\u2029"}) + "\n"
