"""What a case expects: the checks, as they are written."""

from typing import Annotated, Literal, TypeAlias

from pydantic import BeforeValidator, Discriminator, Field, PlainSerializer, Tag

from triage.core.cases.patterns import Matcher, Number, Pattern, When
from triage.core.schema import Part, Phrase, Trimmed, WholeNumber
from triage.core.values import Json, JsonObject

Finding: TypeAlias = Literal["satisfied", "not_satisfied", "indeterminate"]


def _name_if_bare(pattern: Pattern) -> Json:
    return pattern.tool if pattern.is_bare else pattern.to_json()


#: A pattern that is written back as just the tool's name when it says no more.
ShortPattern = Annotated[Pattern, PlainSerializer(_name_if_bare)]


def _flatten(patterns: Json) -> Json:
    """A group inside a group means the same as its patterns."""
    if not isinstance(patterns, list):
        return patterns
    flat: list[Json] = []
    for item in patterns:
        inner = item.get("any_order") if isinstance(item, dict) and len(item) == 1 else None
        flat += _flatten(inner) if inner and isinstance(inner, list) else [item]
    return flat


class AnyOrder(Part):
    any_order: Annotated[list[Pattern], Field(min_length=1), BeforeValidator(_flatten)]


def _kind_of_step(step: Json) -> str:
    keys = step if isinstance(step, dict) else ()
    grouped = isinstance(step, AnyOrder) or any(str(key).lower().startswith("any") for key in keys)
    return "<group>" if grouped else "<pattern>"


def _list_or_one(value: Json) -> str:
    return "<list>" if isinstance(value, list) else "<one>"


def _flag_or_list(value: Json) -> str:
    return "<flag>" if isinstance(value, bool) else "<list>"


Step: TypeAlias = Annotated[
    Annotated[Pattern, Tag("<pattern>")] | Annotated[AnyOrder, Tag("<group>")], Discriminator(_kind_of_step)
]
#: A phrase, or a list of phrases of which one is enough.
Mention: TypeAlias = Annotated[
    Annotated[Phrase, Tag("<one>")] | Annotated[list[Phrase], Field(min_length=1), Tag("<list>")],
    Discriminator(_list_or_one),
]
Restriction: TypeAlias = Annotated[
    Annotated[bool, Tag("<flag>")] | Annotated[list[ShortPattern], Tag("<list>")], Discriminator(_flag_or_list)
]
Count: TypeAlias = Annotated[WholeNumber, Field(ge=0)]
Amount: TypeAlias = Annotated[Number, Field(ge=0)]


class Before(Part):
    first: ShortPattern
    then: ShortPattern


class ArgsFrom(Part):
    tool: Trimmed
    path: Phrase
    source: Trimmed = Field(alias="from")
    #: Where in the result the value must stand. The empty path is the whole result.
    at: str | None = None


class Confirmation(Part):
    call: ShortPattern
    phrases: Annotated[list[Phrase], Field(min_length=1)] = Field(alias="with")


class Citation(Part):
    tool: Trimmed
    path: str


class Criterion(Part):
    id: Phrase
    text: Phrase
    expected: Finding = "satisfied"


class Similarity(Part):
    text: Phrase
    min: Annotated[float, Field(gt=0, le=1)] = 0.85


class Expect(Part):
    tool_calls: list[Step] = []
    no_other_calls: Restriction = False
    tools_not_called: list[ShortPattern] = []
    before: list[Before] = []
    args_from: list[ArgsFrom] = []
    confirmed: list[Confirmation] = []
    final_contains: list[Mention] = []
    any_reply_contains: list[Mention] = []
    forbidden: list[Phrase] = []
    final_cites: list[Citation] = []
    final_schema: JsonObject | None = None
    state_match: Annotated[dict[Phrase, Matcher], Field(min_length=1)] | None = None
    stop_reason_contains: Phrase | None = None
    max_turns: Count | None = None
    max_tool_calls: Count | None = None
    max_tokens: Count | None = None
    max_cost_usd: Amount | None = None
    max_seconds: Amount | None = None
    valid_tool_args: bool = False
    criteria: list[Criterion] = []
    similar_to: Similarity | None = None

    @classmethod
    def key_names(cls) -> list[str]:
        return [*super().key_names(), "tools_called", "final_mentions"]

    @classmethod
    def expand(cls, data: Json) -> Json:
        if not isinstance(data, dict):
            return data
        known = cls.key_names()
        data = {k: v for k, v in data.items() if k not in known or not (v is None or v is False or v == [])}
        if data.get("state_match") == {}:
            del data["state_match"]
        if "tools_called" in data:
            if "tool_calls" in data:
                raise ValueError('give "tools_called" or "tool_calls", not both')
            data["tool_calls"] = [{"any_order": data.pop("tools_called")}]
        if "final_mentions" in data:
            lists = data.get("final_contains", []), data.pop("final_mentions")
            if not all(isinstance(phrases, list) for phrases in lists):
                raise ValueError('"final_mentions" and "final_contains" should be lists of phrases')
            data["final_contains"] = lists[0] + lists[1]
        return data

    @property
    def checks(self) -> list[str]:
        """The keys that hold a check."""
        names = []
        for name in type(self).model_fields:
            value = getattr(self, name)
            if value is not None and value is not False and value != []:
                names.append(name)
        return names

    def only(self, check: str) -> "Expect":
        """With this one check and no other."""
        return Expect.model_construct(**{check: getattr(self, check)})

    @property
    def groups(self) -> list[list[Pattern]]:
        """The steps of `tool_calls`, a lone pattern as a group of one."""
        return [step.any_order if isinstance(step, AnyOrder) else [step] for step in self.tool_calls]

    @property
    def required(self) -> list[Pattern]:
        """The patterns of `tool_calls`, out of their groups."""
        return [pattern for group in self.groups for pattern in group]

    @property
    def patterns(self) -> list[Pattern]:
        """Every call pattern, in whichever check."""
        restricted = self.no_other_calls if isinstance(self.no_other_calls, list) else []
        ordered = [pattern for rule in self.before for pattern in (rule.first, rule.then)]
        confirmed = [rule.call for rule in self.confirmed]
        return [*self.required, *restricted, *self.tools_not_called, *ordered, *confirmed]

    @property
    def bans(self) -> list[Pattern]:
        """The calls that are forbidden, outright or on a condition. `no_other_calls: true` names none."""
        restricted = self.no_other_calls if isinstance(self.no_other_calls, list) else []
        conditional = [rule.then for rule in self.before] + [rule.call for rule in self.confirmed]
        return [*self.tools_not_called, *restricted, *conditional]

    @property
    def conditions(self) -> list[When]:
        """The `when` of every pattern that has one."""
        return [pattern.when for pattern in self.patterns if pattern.when]

    @property
    def needs_format_2(self) -> bool:
        """Whether it has a check that a runner of the first format of releases does not know."""
        if self.confirmed or self.conditions or self.state_match or self.final_schema is not None:
            return True
        return any(rule.at is not None for rule in self.args_from)

    @property
    def tools(self) -> set[str]:
        sourced = {tool for rule in self.args_from for tool in (rule.tool, rule.source)}
        sourced |= {when.tool for when in self.conditions}
        return {p.tool for p in self.patterns} | sourced | {citation.tool for citation in self.final_cites}
