"""The base of every part of a case: strict, frozen, and with errors that a person can act on."""

import difflib
from collections.abc import Iterable
from functools import cache
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from triage.core.errors import InvalidInput
from triage.core.text import shorten
from triage.core.values import Json, JsonObject

_SHOULD_BE = {
    "string_type": "text",
    "int_type": "a whole number",
    "float_type": "a number",
    "finite_number": "a finite number",
    "bool_type": "true or false",
    "list_type": "a list",
    "dict_type": "an object",
    "model_type": "an object",
}


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.0) -> str | None:
    """The choice most like `word`, if one is at least `cutoff` alike."""
    word, choices = word.casefold(), list(choices)
    swapped = [choice for choice in choices if sorted(choice) == sorted(word)]
    return next(iter(swapped or difflib.get_close_matches(word, choices, n=1, cutoff=cutoff)), None)


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return text


def without_point(value: Json) -> Json:
    """6.0 as 6. A table's tools write every number so once its column has an empty cell."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return value


WholeNumber = Annotated[int, BeforeValidator(without_point)]
Phrase = Annotated[str, AfterValidator(_not_blank)]
#: For a name that is compared exactly, where a stray space would leave a check with nothing to catch.
Trimmed = Annotated[Phrase, AfterValidator(str.strip)]


class Part(BaseModel):
    """Unknown keys are errors, since a misspelt check would silently check nothing."""

    model_config = ConfigDict(frozen=True, strict=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    #: Keys for which null is a value. For any other, null is the same as leaving the key out.
    nullable: ClassVar[frozenset[str]] = frozenset()

    @classmethod
    def key_names(cls) -> list[str]:
        return [info.alias or name for name, info in cls.model_fields.items()]

    @classmethod
    def expand(cls, data: Json) -> Json:
        """Rewrite this part's short forms and other spellings, before it is checked."""
        return data

    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, data: Json) -> Json:
        data = cls.expand(data)
        if not isinstance(data, dict):
            return data
        valid = _key_names(cls)
        if unknown := [str(key) for key in data if key not in valid]:
            raise ValueError(
                "; ".join(f'unknown key "{key}" (did you mean "{nearest(key, valid)}"?)' for key in unknown)
            )
        return {key: value for key, value in data.items() if value is not None or key in cls.nullable}

    @classmethod
    def from_json(cls, data: Json) -> Self:
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise InvalidInput(*map(_explain, error.errors())) from None

    def to_json(self) -> JsonObject:
        return self.model_dump(by_alias=True, exclude_defaults=True)

    def replace(self, **changes: Any) -> Self:
        """A copy with fields changed. They are not checked: pass parts, not raw input."""
        return self.model_copy(update=changes)


@cache
def _key_names(part: type[Part]) -> tuple[str, ...]:
    return tuple(part.key_names())


def _explain(error: ErrorDetails) -> str:
    # Union branches are tagged "<name>", which is no part of a place in the user's file.
    place = ".".join(str(part) for part in error["loc"] if not str(part).startswith("<"))
    got = shorten(repr(error["input"]).replace("'", '"'), 60)
    if error["type"] == "missing":
        cause = "is required"
    elif error["type"] == "value_error":
        cause = str(error["ctx"]["error"])
    elif error["type"] == "too_short":
        cause = "must not be empty"
    elif error["type"] in _SHOULD_BE:
        cause = f"should be {_SHOULD_BE[error['type']]}, not {got}"
    else:
        cause = f"{error['msg'].removeprefix('Input ')}, not {got}"
    return f"{place}: {cause}" if place else cause
