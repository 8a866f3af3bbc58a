"""Why a swap must not be made. One that left part of a case behind could leave a ban with nothing to catch."""

import base64
import re
from collections.abc import Iterator
from itertools import product

from triage.core.cases.patterns import Matcher, compile_regex
from triage.core.cases.variants.swapping import (
    GIVEN,
    Exchange,
    matchers_in,
    pattern_values,
    spelt_out,
    swap_case,
    values_in,
)
from triage.core.text import Edges, fold, found_as_written, shorten
from triage.core.values import Json, JsonObject, as_number, as_text, is_number, leaves

_SENT = (*GIVEN, "fixtures")
_DATE_OR_TIME = re.compile(r"\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?|\d\d?:\d\d(?::\d\d)?")
_PIECE = re.compile(r"\d+|[^\W\d_]{3,}")
_NUMBER = re.compile(r"(?:(?<!\w)-)?\d+(?:\.\d+)?")
_SCHEMA_BOUNDS = {"minimum": "min", "exclusiveMinimum": "min", "maximum": "max", "exclusiveMaximum": "max"}
_NAMES_AN_ID = re.compile(r"(?i:(?:^|[_.])(?:id|number|code|ref))$|[a-z]I[dD]$")


def unsaid_fault(case: JsonObject, swap: Exchange) -> str | None:
    """For an invalid value, which changes only what the agent is given."""
    if not _holds(_as_heard(case), swap.old, GIVEN):
        return f"the agent is never told “{shorten(swap.old)}” as a whole value"
    return None


def swap_fault(case: JsonObject, swap: Exchange) -> str | None:
    if not _holds(_as_heard(case), swap.old, _SENT):
        return f"“{shorten(swap.old)}” is not a whole value in the input or the fixtures"
    if _holds(case, swap.new, (*_SENT, "expect")):
        return f"“{shorten(swap.new)}” is in the case already, so two things would become one"
    checks = (_wrong_kind, _left_behind, _in_a_name, _in_a_file, _flipped_conditions)
    return next((fault for check in checks for fault in check(case, swap)), None)


def _holds(case: JsonObject, value: str, fields: tuple[str, ...]) -> bool:
    return swap_case(case, Exchange(value, "\0"), fields) != spelt_out(case)


def _as_heard(case: JsonObject) -> JsonObject:
    """Without what the simulated user never says: the questions that it listens for, and a script's goal."""
    if "simulated_user" not in case:
        return case
    user = dict(case["simulated_user"])
    user["answers"] = [{"says": answer["says"]} for answer in user.get("answers", ())]
    if user.get("played_by") != "model":
        user.pop("goal", None)
    return case | {"simulated_user": user}


def _wrong_kind(case: JsonObject, swap: Exchange) -> Iterator[str]:
    numbers = filter(is_number, values_in(case, (*_SENT, "expect")))
    if not all(is_number(new := swap(number)) and abs(new) != float("inf") for number in numbers):
        yield f"the case holds {swap.old} as a number, so its replacement must be a number too"


def _traces(swap: Exchange) -> list[str]:
    """The old value, and the words and numbers in it that the new one lacks. 007 may stand as 7."""
    if as_number(swap.old) is not None:
        return [swap.old]
    kept = _PIECE.findall(fold(swap.new))
    pieces = [piece for piece in _PIECE.findall(fold(swap.old)) if piece not in kept]
    if re.search(r"[a-z]\d+[a-z]", fold(swap.old)):
        pieces = []  # nobody says a code such as OBUT9V by its 9
    return [swap.old, *pieces, *([swap.old.lstrip("0")] if swap.old.isdecimal() and swap.old.strip("0") else [])]


def _left_behind(case: JsonObject, swap: Exchange) -> Iterator[str]:
    """Another spelling of the value, or a part of it, that the swap would not reach."""
    blank, checked = Exchange(swap.old, "\0"), values_in(case, ("expect",))
    # Order 17 has nothing to do with a delivery on the 17th.
    sent = values_in(case, _SENT)
    if not _DATE_OR_TIME.search(swap.old):
        sent = [_DATE_OR_TIME.sub("…", value) if isinstance(value, str) else value for value in sent]
    for value, trace in product((*checked, *sent), _traces(swap)):
        if found_as_written(
            trace, as_text(blank(value)), Edges.ANYWHERE if re.search(r"\d", trace) else Edges.WHOLE_WORDS
        ):
            yield f"“{shorten(as_text(value))}” holds “{shorten(trace)}” in a form that would not change"
    for value in checked:
        if swap(value) == value and _is_lost_part(as_text(value), swap):
            yield f"a check looks for “{shorten(as_text(value))}”, which is only a part of the value"


def _is_lost_part(text: str, swap: Exchange) -> bool:
    part = fold(text)
    return len(part) > 1 and part in fold(swap.old) and part not in fold(swap.new)


def _in_a_name(case: JsonObject, swap: Exchange) -> Iterator[str]:
    expect = case.get("expect", {})
    paths = [rule["path"] for check in ("args_from", "final_cites") for rule in expect.get(check, ())]
    paths += [rule["at"] for rule in expect.get("args_from", ()) if "at" in rule]
    paths += [path for _, path, _ in matchers_in(case)]
    for name in (*paths, *_keys([pattern_values(case), expect.get("final_schema")])):
        if swap.old in (name, *name.split(".")):
            yield f"it is also part of the name or path “{shorten(name)}”, which would not change"
    for name in _keys([case.get("entry_state"), *(fixture.get("result") for fixture in case.get("fixtures", ()))]):
        if name != swap.old and swap(name) != name:
            yield f"it is also part of the field “{shorten(name)}”, which would not change"


def _keys(value: Json) -> Iterator[str]:
    return (key for key, _ in _fields(value))


def _fields(value: Json) -> Iterator[tuple[str, Json]]:
    if isinstance(value, dict):
        yield from value.items()
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _fields(item)


def _in_a_file(case: JsonObject, swap: Exchange) -> Iterator[str]:
    for file in case.get("attachments", ()):
        text = base64.b64decode(file.get("base64", "")).decode(errors="replace")
        if swap(text) != text:
            yield f"it is inside the file {shorten(file['name'])}, which cannot be changed"


def _flipped_conditions(case: JsonObject, swap: Exchange) -> Iterator[str]:
    """A regular expression or a range cannot be rewritten, so it must take the new value as it took the old."""
    changed = [swap.old, *(value for value in values_in(case, _SENT) if swap(value) != value)]
    for subject, path, conditions in (*matchers_in(case), *_schema_conditions(case)):
        what = f"the condition on the {path} of {subject}"
        if (regex := conditions.get("regex")) and _regex_flips(regex, changed, swap):
            yield f"{what} is a regular expression that would not follow; compare with the value itself"
        bounds = {key: conditions[key] for key in ("min", "max") if key in conditions}
        if bounds and not _is_another_id(case, path, swap) and _range_flips(Matcher(**bounds), swap):
            yield f"{what} is a range, and only one of the two values is in it"


def _schema_conditions(case: JsonObject) -> Iterator[tuple[str, str, JsonObject]]:
    """The patterns and bounds in `final_schema`, as matchers. A pattern that RE2 cannot read is taken as its text."""
    for name, part in _fields({"whole": case.get("expect", {}).get("final_schema")}):
        for keyword, value in part.items() if isinstance(part, dict) else ():
            if keyword == "pattern" and isinstance(value, str) and value:
                yield "the reply", name, {"regex": _readable(value)}
            elif keyword in _SCHEMA_BOUNDS and is_number(value):
                yield "the reply", name, {_SCHEMA_BOUNDS[keyword]: value}


def _readable(regex: str) -> str:
    try:
        compile_regex(regex)
    except ValueError:
        return re.escape(regex)
    return regex


def _regex_flips(regex: str, values: list[Json], swap: Exchange) -> bool:
    literal = re.sub(r"\\[A-Za-z]|\{[\d,]*\}|\[[^]]*\]", " ", regex).replace("\\", "")
    if any(found_as_written(trace, literal, Edges.WHOLE_WORDS) for trace in _traces(swap)):
        return True
    matcher = Matcher(regex=regex)
    in_part = any(_is_lost_part(piece, swap) for piece in _PIECE.findall(literal))
    return in_part or any(matcher.fit(value) != matcher.fit(swap(value)) for value in values)


def _range_flips(matcher: Matcher, swap: Exchange) -> bool:
    """By the numbers in the two values, since "$1,250" reaches a tool as 1250."""
    old, new = ({matcher.fit(number) for number in _NUMBER.findall(fold(text))} for text in (swap.old, swap.new))
    return bool(old) and old != new


def _is_another_id(case: JsonObject, path: str, swap: Exchange) -> bool:
    """An order's id has no bearing on a limit on its amount."""
    fields = [(path, matcher) for _, path, matcher in matchers_in(case)]
    names = [
        name
        for name, value in (*fields, *_fields([case.get("entry_state"), case.get("fixtures"), pattern_values(case)]))
        if name not in ("min", "max") and any(as_text(leaf) == swap.old for leaf in leaves(value))
    ]
    return not _NAMES_AN_ID.search(path) and any(map(_NAMES_AN_ID.search, names))
