"""The rules by which a case makes its variants. They are part of the case, and are reviewed with it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field, model_validator

from triage.core.cases.expect import Expect
from triage.core.cases.fixtures import Fixture
from triage.core.cases.variants.rewording import REWORDINGS, Noise, add_prefix, in_other_words, reword
from triage.core.cases.variants.swap_faults import swap_fault, unsaid_fault
from triage.core.cases.variants.swapping import GIVEN, Exchange, swap_case
from triage.core.schema import Part, Trimmed
from triage.core.text import fold, shorten
from triage.core.values import Json, JsonObject, as_text, digest, is_number

RuleKind: TypeAlias = Literal["wording", "prefix", "noise", "swap", "invalid"]

MAX_VARIANTS = 50
#: How a variant's id ends. No other case's may, so the two never collide.
VARIANT_ID = re.compile(r".+--(wording|prefix|noise|swap|invalid)-[0-9a-f]{12}")

_Value = Annotated[Trimmed, BeforeValidator(lambda value: as_text(value) if is_number(value) else value)]


class Swap(Part):
    old: _Value = Field(alias="from")
    new: _Value = Field(alias="to")

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if fold(self.old) == fold(self.new):
            raise ValueError("the two values are the same")
        return self

    @property
    def exchange(self) -> Exchange:
        return Exchange(self.old, self.new)


class InvalidSwap(Swap):
    """The user names something that does not exist, so the tools answer otherwise and the agent must too."""

    fixtures: list[Fixture] = []
    expect: Expect

    @model_validator(mode="after")
    def _has_a_check(self) -> Self:
        if not self.expect.checks:
            raise ValueError("it needs a check of its own, or any agent would pass")
        return self


@dataclass(frozen=True)
class VariantRule:
    """One rule, which makes one variant. It works on a case as JSON."""

    kind: RuleKind
    value: str | Swap

    @property
    def key(self) -> str:
        """The same for as long as the rule sends the same thing."""
        value = self.value
        return digest([self.kind, value if isinstance(value, str) else [value.old, value.new]])

    @property
    def label(self) -> str:
        if isinstance(self.value, str) and self.kind == "wording":
            return f"Says “{shorten(self.value, 60)}”"
        if isinstance(self.value, str):
            return REWORDINGS[self.value] if self.kind == "noise" else f"Begins with “{shorten(self.value, 60)}”"
        invalid = "the invalid " if self.kind == "invalid" else ""
        return f"“{shorten(self.value.old, 60)}” becomes {invalid}“{shorten(self.value.new, 60)}”"

    def id_under(self, parent: str) -> str:
        return f"{parent[:78]}--{self.kind}-{digest([parent, self.key])[:12]}"

    def fault(self, case: JsonObject) -> str | None:
        """Why it cannot be applied to this case."""
        if isinstance(self.value, str):
            return None
        return (unsaid_fault if self.kind == "invalid" else swap_fault)(case, self.value.exchange)

    def apply(self, case: JsonObject) -> JsonObject:
        if isinstance(self.value, str):
            change = {"wording": in_other_words, "prefix": add_prefix, "noise": reword}[self.kind]
            return change(case, self.value)
        if not isinstance(self.value, InvalidSwap):
            return swap_case(case, self.value.exchange)
        own: Json = self.value.to_json()
        fixtures = [*own.get("fixtures", ()), *case.get("fixtures", ())]
        # The notes and the example of a good reply tell of the parent's outcome, which is not this one's.
        changes = {"fixtures": fixtures, "expect": own["expect"], "notes": None, "reference_response": None}
        return swap_case(case, self.value.exchange, GIVEN) | changes


class VariantRules(Part):
    prefixes: list[Trimmed] = []
    noise: list[Noise] = []
    swaps: list[Swap] = []
    invalid: list[InvalidSwap] = []
    #: Each is sent in place of the user's last message.
    wordings: list[Trimmed] = []

    @model_validator(mode="after")
    def _are_few_and_distinct(self) -> Self:
        if len(rules := self.rules) > MAX_VARIANTS:
            raise ValueError(f"{len(rules)} rules are too many: a case has at most {MAX_VARIANTS} variants")
        keys = [rule.key for rule in rules]
        if repeated := next((rule for rule in rules if keys.count(rule.key) > 1), None):
            raise ValueError(f"one rule is given twice: {repeated.label}")
        return self

    @property
    def rules(self) -> list[VariantRule]:
        return [
            *(VariantRule("wording", words) for words in self.wordings),
            *(VariantRule("prefix", prefix) for prefix in self.prefixes),
            *(VariantRule("noise", noise) for noise in self.noise),
            *(VariantRule("swap", swap) for swap in self.swaps),
            *(VariantRule("invalid", swap) for swap in self.invalid),
        ]

    def faults(self, case: JsonObject) -> Iterator[str]:
        for rule in self.rules:
            if fault := rule.fault(case):
                yield f"its variant in which {rule.label} cannot be made: {fault}"
