"""Variants in words, for those who write and review their rules."""

from collections.abc import Sequence
from dataclasses import dataclass

from triage.core.cases.case import CaseSpec
from triage.core.cases.sentences import describe_expect, describe_fixture, describe_message, show
from triage.core.cases.stand_in_words import describe_user
from triage.core.cases.variants.making import attempts
from triage.core.cases.variants.rewording import left_unsaid
from triage.core.cases.variants.rules import VariantRule
from triage.core.values import JsonObject


@dataclass(frozen=True)
class VariantPreview:
    rule: VariantRule
    variant: CaseSpec | None
    fault: str | None
    #: Under each heading, the lines of the variant that its parent lacks.
    differences: dict[str, list[str]]
    #: Values that the case turns on, and that the rule's other words leave out.
    unsaid: Sequence[str] = ()

    def to_json(self) -> JsonObject:
        made = self.variant.to_json() if self.variant else None
        return {"kind": self.rule.kind, "rule": self.rule.label, "case": made, "fault": self.fault}


def previews(case: CaseSpec) -> list[VariantPreview]:
    found = []
    for one in attempts(case):
        differences = _differences(case, one.variant, one.rule) if one.variant else {}
        unsaid = left_unsaid(case.to_json(), str(one.rule.value)) if one.rule.kind == "wording" else []
        found.append(VariantPreview(one.rule, one.variant, one.fault, differences, unsaid))
    return found


def _differences(parent: CaseSpec, variant: CaseSpec, rule: VariantRule) -> dict[str, list[str]]:
    """An invalid value's checks take the place of the parent's, so all of them are shown."""
    before = _lines(parent)
    if rule.kind == "invalid":
        before["Must hold"] = []
    new = {name: [line for line in lines if line not in before[name]] for name, lines in _lines(variant).items()}
    return {name: lines for name, lines in new.items() if lines}


def _lines(case: CaseSpec) -> dict[str, list[str]]:
    return {
        "Earlier": [describe_message(message) for message in case.messages[:-1]],
        "User says": [case.messages[-1].text, *case.follow_ups],
        "User replies": describe_user(case.simulated_user) if case.simulated_user else [],
        "Agent knows": [*(f"{name} {show(value)}" for name, value in case.entry_state.items()), *case.profile_facts],
        "Files": [f"{file.name}: {file.text}" for file in case.attachments if file.text],
        "Tools answer": [describe_fixture(fixture) for fixture in case.fixtures],
        "Must hold": [sentence.text for sentence in describe_expect(case.expect)],
    }
