"""What changed between two versions of a case, in sentences, and whether it lets more through.

It errs towards telling: a change to what is sent or checked counts as loosening unless it surely is not.
"""

from collections.abc import Iterator

from triage.core.cases.case import WEIGHTS, Attachment, CaseSpec, KnownFailing
from triage.core.cases.sentences import describe_message, describe_trials, show
from triage.core.edits.change import Change, Effect, loosens_if
from triage.core.edits.checks import check_changes
from triage.core.edits.fixtures import fixture_changes
from triage.core.edits.simulated_user import user_changes
from triage.core.edits.variants import variant_changes
from triage.core.results.gate import passes_needed, trials_to_run
from triage.core.values import Json, digest

__all__ = ["Change", "Effect", "describe_changes"]

_SITUATION = {
    "input": "The input",
    "follow_ups": "What the user says next",
    "entry_state": "What the agent knows at the start",
    "profile_facts": "What is known about the user",
    "now": "The time",
    "attachments": "What is attached",
}
_PROSE = {
    "title": "The title",
    "intent": "The intent",
    "provenance": "The provenance",
    "notes": "The text of the notes",
    "reference_response": "The example of a good reply",
    "metadata": "The metadata",
}


def describe_changes(old: CaseSpec, new: CaseSpec) -> list[Change]:
    """Those that loosen the case come first, then those that may. The id and version number are not compared."""
    changes = [
        *check_changes(old.expect, new.expect),
        *variant_changes(old.variants, new.variants),
        *_weight_changes(old, new),
        *_trial_changes(old, new),
        *_mark_changes(old.known_failing, new.known_failing),
        *_field_changes(old, new, _SITUATION, Effect.MAY_LOOSEN),
        *user_changes(old, new),
        *fixture_changes(old.fixtures, new.fixtures),
        *_label_changes(old, new),
        *_field_changes(old, new, _PROSE, Effect.HARMLESS),
    ]
    return sorted(changes, key=lambda change: (not change.loosens, change.effect is Effect.MAY_LOOSEN))


def _weight_changes(old: CaseSpec, new: CaseSpec) -> Iterator[Change]:
    if old.severity != new.severity:
        lowered = WEIGHTS[new.severity] < WEIGHTS[old.severity]
        headline = f"Severity was {'lowered' if lowered else 'raised'} from {old.severity} to {new.severity}"
        yield Change("severity", headline, loosens_if(lowered))
    yield from _tag_changes("safety", "A safety tag", old.safety, new.safety, Effect.LOOSENS)
    for rule_id in new.exempt_from:
        if rule_id not in old.exempt_from:
            yield Change("exempt_from", f"The house rule {rule_id} no longer holds in it", Effect.LOOSENS)
    for rule_id in old.exempt_from:
        if rule_id not in new.exempt_from:
            yield Change("exempt_from", f"The house rule {rule_id} now holds in it")
    if new.parent and new.parent != old.parent:
        headline = f"It became a variant of {new.parent}, so it leaves the score and blocks only as that case does"
        yield Change("parent", headline, Effect.LOOSENS)
    elif old.parent != new.parent:
        yield Change("parent", f"It is no longer a variant of {old.parent}, and blocks by itself", Effect.MAY_LOOSEN)


def _tag_changes(field: str, what: str, old: list[str], new: list[str], removal: Effect) -> Iterator[Change]:
    yield from (Change(field, f"{what} was removed", removal, before=tag) for tag in old if tag not in new)
    yield from (Change(field, f"{what} was added", after=tag) for tag in new if tag not in old)


def _label_changes(old: CaseSpec, new: CaseSpec) -> Iterator[Change]:
    """Suites pick cases by tag and bucket, so losing either can take a case out of a run."""
    yield from _tag_changes("tags", "A tag", old.tags, new.tags, Effect.MAY_LOOSEN)
    yield from _field_changes(old, new, {"bucket": "The bucket"}, loosens_if(bool(old.bucket), Effect.MAY_LOOSEN))


def _bar(case: CaseSpec) -> tuple[int, int]:
    """Passes needed, and failures allowed."""
    need, run = passes_needed(case, trials_to_run(case))
    return need, run - need


def _trial_changes(old: CaseSpec, new: CaseSpec) -> Iterator[Change]:
    if old.trials == new.trials:
        return
    (needed, allowed), (needs, allows) = _bar(old), _bar(new)
    if trials_to_run(new) < trials_to_run(old) or needs < needed or allows > allowed:
        headline, effect = "It needs fewer trials or passes, or allows more failures", Effect.LOOSENS
    else:
        # A case with no count of its own takes the run's, which may be higher or lower than this one.
        headline, effect = "The trials were changed", loosens_if(not (old.trials and new.trials), Effect.MAY_LOOSEN)
    yield Change("trials", headline, effect, describe_trials(old), describe_trials(new))


def _mark_changes(old: KnownFailing | None, new: KnownFailing | None) -> Iterator[Change]:
    if new and new != old:
        headline = f"It is a known failure, and does not block until {new.until}"
        yield Change("known_failing", headline, loosens_if(not old or new.until > old.until))
    elif old and not new:
        yield Change("known_failing", "It is no longer a known failure")


def _field_changes(old: CaseSpec, new: CaseSpec, names: dict[str, str], effect: Effect) -> Iterator[Change]:
    was, now = old.to_json(), new.to_json()
    for field, name in names.items():
        if (field in was or field in now) and digest(was.get(field)) != digest(now.get(field)):
            verb = "added" if field not in was else "removed" if field not in now else "changed"
            yield Change(field, f"{name} was {verb}", effect, _in_words(old, field), _in_words(new, field))


def _in_words(case: CaseSpec, field: str) -> str:
    if field == "attachments":
        return "\n".join(map(_describe_attachment, case.attachments))
    if field == "input" and not isinstance(case.input, str):
        return "\n".join(map(describe_message, case.input))
    return _lines(case.to_json().get(field, ""))


def _lines(value: Json) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{key} {show(item)}" for key, item in value.items())
    return "\n".join(map(show, value)) if isinstance(value, list) else str(value)


def _describe_attachment(file: Attachment) -> str:
    content = show(file.text) if file.text is not None else f"a file with the checksum {digest(file.base64)[:8]}"
    return f"{file.name} ({file.media_type}): {content}"
