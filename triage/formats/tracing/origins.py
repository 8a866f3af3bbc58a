"""Where a span comes from: one of Golden's own trials, or some environment."""

from collections.abc import Collection

from triage.core.connections.trial_ids import holds_a_trial_id
from triage.core.values import as_text
from triage.formats.files.fields import first_of
from triage.formats.tracing.spans import ENVIRONMENT_KEYS, Span

#: How the keys end under which frameworks report a conversation's id, alone or among an agent's metadata.
_ID_KEYS = ("id", "Id", "ID", "session", "thread", "conversation", "metadata")


def is_from_a_trial(span: Span) -> bool:
    """What was said is not searched: a real user who pastes a trial's id is still a real user."""
    if holds_a_trial_id(span.trace_id):
        return True
    for key, value in span.attributes.items():
        if key.endswith(_ID_KEYS) and isinstance(value, str) and holds_a_trial_id(value):
            return True
    return False


def is_from_elsewhere(span: Span, environments: Collection[str]) -> bool:
    """A span that names no environment is taken, so that a setting left out loses no production session."""
    named = first_of(span.attributes, *ENVIRONMENT_KEYS)
    if not environments or not named:
        return False
    return as_text(named).strip().casefold() not in map(str.casefold, environments)
