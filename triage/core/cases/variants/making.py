"""From a case's rules to its variants. The same case always gives the same variants, with the same ids."""

from dataclasses import dataclass

from triage.core.cases.case import CaseSpec
from triage.core.cases.variants.rules import VariantRule
from triage.core.errors import InvalidInput
from triage.core.values import JsonObject


@dataclass(frozen=True)
class Attempt:
    """What one rule makes of a case. With neither a variant nor a fault, it would change nothing."""

    rule: VariantRule
    variant: CaseSpec | None = None
    fault: str | None = None


def with_variants(case: CaseSpec) -> list[CaseSpec]:
    """The case itself, then its variants.

    A rule that cannot be applied makes none. It is among the case's `gaps`, so that case is neither run nor submitted.
    """
    return [case, *(attempt.variant for attempt in attempts(case) if attempt.variant)]


def attempts(case: CaseSpec) -> list[Attempt]:
    if not (rules := case.variants.rules):
        return []
    data, fingerprint = case.to_json(), case.fingerprint
    return [_attempt(case, data, fingerprint, rule) for rule in rules]


def _attempt(case: CaseSpec, data: JsonObject, fingerprint: str, rule: VariantRule) -> Attempt:
    if fault := rule.fault(data):
        return Attempt(rule, fault=fault)
    # It carries no known-failure mark: it blocks as its parent does, and so blocks again when that mark is lifted.
    own = {"title": f"{case.title or case.id} · {rule.label}", "variants": None, "known_failing": None}
    origin = {"parent": case.id, "provenance": {"kind": "synthetic", "ref": case.id}}
    try:
        variant = CaseSpec.from_json(
            rule.apply(data) | own | origin | {"id": rule.id_under(case.id) if case.id else ""}
        )
    except InvalidInput as error:
        raise error.at(f"{case.id}: {rule.label}") from None
    return Attempt(rule, variant if variant.fingerprint != fingerprint else None)
