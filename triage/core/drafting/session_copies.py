"""The parts of a card that came from one session, other than the one that it was made from."""

from collections.abc import Collection

from triage.core.cases.case import CaseSpec
from triage.core.session import SessionData
from triage.core.values import JsonObject, digest, dumps

#: A shorter answer, such as `{"status": "ok"}`, is the same in any session and tells of nobody.
_SHORTEST_TELLING = 20


class SessionParts:
    def __init__(self, session: SessionData, own_words: Collection[str] = ()) -> None:
        """`own_words` are those that no other session has."""
        self.session_id, self._own_words = session.id, set(own_words)
        telling = [call for call in session.transcript.calls if call.failed is not None]
        telling = [call for call in telling if len(dumps(call.result)) >= _SHORTEST_TELLING]
        self._answers = {digest([call.tool, call.result]) for call in telling}

    def is_source_of(self, card: JsonObject) -> bool:
        return bool(card.get("provenance") == {"kind": "production", "ref": self.session_id})

    def gave(self, fixture: JsonObject) -> bool:
        """By its answer too, since an older card's fixtures do not say where they came from."""
        if fixture.get("origin") == f"session {self.session_id}":
            return True
        return digest([fixture.get("tool"), fixture.get("result", fixture.get("error"))]) in self._answers

    def named_intent_of(self, card: JsonObject) -> bool:
        return not self._own_words.isdisjoint(card.get("intent", "").split())

    def taken_out_of(self, case: CaseSpec) -> CaseSpec:
        """A look-up that loses its fixture becomes a gap, to be filled from another session."""
        fixtures = [fixture for fixture in case.fixtures if not self.gave(fixture.to_json())]
        intent = " ".join(word for word in case.intent.split() if word not in self._own_words)
        return case.replace(fixtures=fixtures, intent=intent)
