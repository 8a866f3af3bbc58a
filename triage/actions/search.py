"""Keeping the word index true to sessions and to their flags' notes."""

from collections import defaultdict
from collections.abc import Mapping

from triage.core.session import SessionData
from triage.core.traffic.search_words import session_words
from triage.models.search import index_words
from triage.models.sessions import Flag


def index_sessions(sessions: Mapping[int, SessionData]) -> None:
    """By row id. Call it once their flags are saved, since the notes are read as they were stored: redacted.

    A house rule's note is left out. It is the rule's id, which must go when the rule is purged.
    """
    notes = defaultdict(list)
    for pk, note in Flag.objects.filter(session__in=list(sessions), house_rule=None).values_list("session", "note"):
        notes[pk].append(note)
    index_words({pk: session_words(session, notes[pk]) for pk, session in sessions.items()})
