"""What changed in a case's variant rules."""

from collections.abc import Iterator
from dataclasses import replace

from triage.core.cases.sentences import describe_expect
from triage.core.cases.stand_in_words import describe_fixture_and_origin
from triage.core.cases.variants.rules import InvalidSwap, VariantRule, VariantRules
from triage.core.edits.change import Change, Effect
from triage.core.edits.checks import check_changes
from triage.core.values import digest


def variant_changes(old: VariantRules, new: VariantRules) -> Iterator[Change]:
    """Every variant can block, so to remove a rule is to loosen the case."""
    was, now = ({rule.key: rule for rule in rules.rules} for rules in (old, new))
    for key, rule in (was | now).items():
        if key not in now:
            yield Change("variants", "A variant was removed", Effect.LOOSENS, before=_in_words(rule))
        elif key not in was:
            yield Change("variants", "A variant was added", after=_in_words(rule))
        elif isinstance(before := was[key].value, InvalidSwap) and isinstance(rule.value, InvalidSwap):
            for change in _own_changes(before, rule.value):
                yield replace(change, field="variants", headline=f"Where {rule.label}: {change.headline}")


def _in_words(rule: VariantRule) -> str:
    if not isinstance(rule.value, InvalidSwap):
        return rule.label
    checks = (sentence.text for sentence in describe_expect(rule.value.expect))
    return "\n".join([rule.label, *map(describe_fixture_and_origin, rule.value.fixtures), *checks])


def _own_changes(old: InvalidSwap, new: InvalidSwap) -> Iterator[Change]:
    yield from check_changes(old.expect, new.expect)
    if digest(old.to_json().get("fixtures")) != digest(new.to_json().get("fixtures")):
        before, after = ("\n".join(map(describe_fixture_and_origin, swap.fixtures)) for swap in (old, new))
        yield Change("variants", "The fixtures were changed", Effect.MAY_LOOSEN, before, after)
