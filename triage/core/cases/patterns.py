"""Call patterns, and whether a call fits one."""

import enum
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Annotated, Any, NamedTuple, Self

from pydantic import AfterValidator, Field, PlainValidator, model_validator

from triage.core.bipartite import all_placed
from triage.core.cases.history import look_up_before
from triage.core.schema import Part, Phrase, Trimmed
from triage.core.text import Edges, found
from triage.core.transcript import Call
from triage.core.values import (
    MISSING,
    Json,
    JsonObject,
    as_number,
    as_text,
    at_path,
    differing_keys,
    is_number,
    is_present,
    same,
)

_LIST_MARK = re.compile(r"[,;|\n\t，、；→]|->")
_JOINING_WORD = re.compile(r"(?i)and|or|then|[&+/>]")
_AS_IN_CODE = re.compile(r"\w[_.-]\w|[a-z][A-Z]")


@lru_cache(maxsize=1024)
def names_several(tool: str) -> bool:
    """Whether a tool's name is plainly a list. Some frameworks allow a name such as "Search and replace"."""
    if _LIST_MARK.search(tool):
        return True
    words = tool.split()
    names = [word for word in words if not _JOINING_WORD.fullmatch(word)]
    as_in_code = [name for name in names if _AS_IN_CODE.search(name)]
    if len(names) < 2 or not as_in_code:
        return False
    return len(words) == 2 * len(names) - 1 or as_in_code == names


class Fit(enum.IntEnum):
    """Ordered so that `min` is "and". Doubt holds in a ban and nowhere else."""

    NO = 0
    DOUBT = 1
    YES = 2


def _fit(holds: bool) -> Fit:
    return Fit.YES if holds else Fit.NO


class Miss(NamedTuple):
    """One condition that a call does not surely meet. `path` is None for its outcome, "" for all arguments."""

    fit: Fit
    path: str | None
    #: It is the pattern's `when` that is not met.
    in_when: bool = False


def holds(actual: Json, expected: Json) -> bool:
    """The loose comparison of `args_contain`."""
    if isinstance(actual, list):
        if isinstance(expected, list):
            return all_placed([i for i, item in enumerate(actual) if holds(item, want)] for want in expected)
        return any(holds(item, expected) for item in actual)
    if isinstance(expected, dict):
        return isinstance(actual, dict) and all(k in actual and holds(actual[k], v) for k, v in expected.items())
    if not all(isinstance(value, str) or is_number(value) for value in (actual, expected)):
        return same(actual, expected)
    left, right = as_number(actual), as_number(expected)
    if left is not None and right is not None:
        return left == right
    return found(as_text(expected), as_text(actual), Edges.WHOLE_WORDS)


@lru_cache(maxsize=256)
def compile_regex(source: str) -> Any:
    """RE2 runs in linear time, so no user's pattern can hang a worker."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(source, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        raise ValueError(f"is not a regular expression that RE2 reads ({cause})") from None


def _compiles(source: str) -> str:
    compile_regex(source)
    return source


def _number(value: Json) -> Json:
    if not is_number(value):
        raise ValueError("should be a number")
    return value


#: Kept as written, so that 100 does not become 100.0 and a long id stays exact.
Number = Annotated[int | float, PlainValidator(_number)]


class Matcher(Part):
    """Conditions on one value."""

    nullable = frozenset({"equals", "contains"})

    equals: Json = MISSING
    one_of: Annotated[list[Json], Field(min_length=1)] | None = None
    contains: Json = MISSING
    regex: Annotated[str, Field(min_length=1), AfterValidator(_compiles)] | None = None
    min: Number | None = None
    max: Number | None = None
    present: bool | None = None

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if not self.model_fields_set:
            raise ValueError(f"needs one of {', '.join(self.key_names())}")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max, so no value can fit")
        if isinstance(self.contains, str) and not self.contains.strip():
            raise ValueError("contains must not be empty")
        return self

    def fit(self, value: Json) -> Fit:
        if value is MISSING:
            return _fit(self.present is False and self.model_fields_set == {"present"})
        return min(self._fits(value), default=Fit.YES)

    def _fits(self, value: Json) -> Iterator[Fit]:
        if self.present is not None:
            yield _fit(is_present(value) == self.present)
        if self.equals is not MISSING:
            yield _fit(same(value, self.equals))
        if self.one_of is not None:
            yield _fit(any(same(value, choice) for choice in self.one_of))
        if self.contains is not MISSING:
            yield _fit(holds(value, self.contains))
        if self.regex is not None:
            # Only text can meet a regex, but a ban is not escaped by sending a number or a list.
            yield _fit(bool(compile_regex(self.regex).search(as_text(value))))
            yield Fit.YES if isinstance(value, str) else Fit.DOUBT
        if self.min is not None or self.max is not None:
            yield self._in_range(value)

    def _in_range(self, value: Json) -> Fit:
        number, low, high = as_number(value, loosely=True), as_number(self.min), as_number(self.max)
        if number is None:
            return Fit.DOUBT
        return _fit((low is None or number >= low) and (high is None or number <= high))


def unmet_paths(value: Json, matchers: Mapping[str, Matcher]) -> dict[str, Fit]:
    """The paths of a result or a state that do not surely meet their matchers.

    Text may well say what a path asks about, in a form that cannot be read, so a path into it cannot be told.
    """
    unmet = {}
    for path, matcher in matchers.items():
        if path and not isinstance(value, dict | list):
            unmet[path] = Fit.DOUBT
        elif (fit := matcher.fit(at_path(value, path))) is not Fit.YES:
            unmet[path] = fit
    return unmet


class When(Part):
    """What an earlier look-up of the same thing must have returned."""

    tool: Trimmed
    same: list[Trimmed] = []
    #: The empty path is the whole result.
    result_match: Annotated[dict[str, Matcher], Field(min_length=1)]

    def look_up(self, call: Call) -> Call | None:
        return look_up_before(call, self.tool, self.same)

    def fit(self, call: Call) -> Fit:
        look_up = self.look_up(call)
        if look_up is None or look_up.failed is None:
            return Fit.DOUBT
        return self.fit_of(look_up.result)

    def fit_of(self, result: Json) -> Fit:
        return min(unmet_paths(result, self.result_match).values(), default=Fit.YES)


class Pattern(Part):
    tool: Trimmed
    args: JsonObject | None = None
    args_contain: JsonObject = {}
    args_match: dict[Phrase, Matcher] = {}
    succeeds: bool | None = None
    #: Can be told only of a call that is taken from a `History`.
    when: When | None = None

    @classmethod
    def expand(cls, data: Json) -> Json:
        return {"tool": data} if isinstance(data, str) else data

    @property
    def limits_args(self) -> bool:
        return self.args is not None or bool(self.args_contain or self.args_match)

    @property
    def is_bare(self) -> bool:
        """Whether every call to the tool fits."""
        return not self.limits_args and self.succeeds is None and self.when is None

    def fit(self, call: Call) -> Fit:
        if call.tool != self.tool:
            return Fit.NO
        worst = Fit.YES
        for miss in self.misses(call):
            if miss.fit is Fit.NO:
                return Fit.NO
            worst = Fit.DOUBT
        return worst

    def fits(self, call: Call) -> bool:
        return self.fit(call) is Fit.YES

    def bans(self, call: Call) -> bool:
        return self.fit(call) is not Fit.NO

    def distance(self, call: Call) -> int:
        """For choosing, of several calls to this tool, the one that came closest."""
        return len(list(self.misses(call)))

    def misses(self, call: Call) -> Iterator[Miss]:
        """Where a call to this tool falls short of the pattern."""
        if isinstance(call.args, dict):
            yield from self._argument_misses(call.args)
        elif self.limits_args:
            yield Miss(Fit.DOUBT, "")
        if self.succeeds is not None and call.failed is None:
            yield Miss(Fit.DOUBT, None)
        elif self.succeeds is not None and call.failed == self.succeeds:
            yield Miss(Fit.NO, None)
        if self.when and (fit := self.when.fit(call)) is not Fit.YES:
            yield Miss(fit, None, in_when=True)

    def _argument_misses(self, args: JsonObject) -> Iterator[Miss]:
        if self.args is not None and not same(self.args, args):
            yield from (Miss(Fit.NO, key) for key in differing_keys(self.args, args))
        for key, expected in self.args_contain.items():
            if key not in args or not holds(args[key], expected):
                yield Miss(Fit.NO, key)
        for path, matcher in self.args_match.items():
            if (fit := matcher.fit(at_path(args, path))) is not Fit.YES:
                yield Miss(fit, path)
