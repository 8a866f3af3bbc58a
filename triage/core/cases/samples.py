"""Making up a call that fits a pattern, for trying a case without an agent."""

import copy
from collections.abc import Sequence

from triage.core.cases.patterns import Fit, Matcher, Pattern
from triage.core.transcript import Call
from triage.core.values import MISSING, Json, JsonObject, at_path


def _value_for(matcher: Matcher, known: Sequence[Json]) -> Json:
    candidates = [matcher.equals, *(matcher.one_of or ()), matcher.contains, matcher.min, matcher.max, *known]
    for candidate in (*candidates, "something", 1):
        if (candidate is not None or matcher.equals is None) and matcher.fit(candidate) is Fit.YES:
            return copy.deepcopy(candidate)
    return MISSING


def _put(arguments: JsonObject, path: str, value: Json) -> None:
    """Set a dotted path, or with MISSING clear it. An object stands in for a list, since a path reads both alike."""
    parts = [path] if path in arguments else path.split(".")
    holder = arguments
    for part in parts[:-1]:
        inner = holder.get(part)
        if isinstance(inner, list):
            inner = {str(at): item for at, item in enumerate(inner)}
        holder[part] = inner if isinstance(inner, dict) else {}
        holder = holder[part]
    if value is MISSING:
        holder.pop(parts[-1], None)
    else:
        holder[parts[-1]] = value


def sample_call(pattern: Pattern, like: Json = None, known: Sequence[Json] = ()) -> Call:
    """Arguments that the pattern leaves free are as in `like`. A regular expression is tried on `known` values."""
    if pattern.args is not None:
        return Call(pattern.tool, pattern.args)
    arguments = copy.deepcopy((like if isinstance(like, dict) else {}) | pattern.args_contain)
    for path, matcher in pattern.args_match.items():
        if matcher.fit(at_path(arguments, path)) is not Fit.YES:
            _put(arguments, path, _value_for(matcher, known))
    return Call(pattern.tool, arguments)
