"""What the rest of the product calls."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from triage.core.redaction.hits import Replaced
from triage.core.redaction.names import WORD
from triage.core.redaction.reading import RedactionPass
from triage.core.redaction.rules import Rules
from triage.core.redaction.stand_ins import StandIns
from triage.core.session import FlagData, SessionData
from triage.core.transcript import Call, Message
from triage.core.values import Json


@dataclass(frozen=True, slots=True)
class RedactedSession:
    """The only kind of session that actions store. Only a `Redactor` makes one."""

    session: SessionData
    #: A fingerprint of the id that it came with, which may itself have been redacted.
    origin: str = ""
    id_was_redacted: bool = False
    replaced: tuple[Replaced, ...] = ()


class Redactor:
    """A value always gets the same stand-in under one key, so a redacted session still works as a fixture."""

    def __init__(self, key: bytes, rules: Rules | None = None) -> None:
        self.stand_ins, self._rules = StandIns(key), rules or Rules()

    def origin(self, session_id: str) -> str:
        return self.stand_ins.fingerprint(session_id)

    def session(self, session: SessionData) -> RedactedSession:
        """Roles and tool names are never touched."""
        reading, transcript = RedactionPass(self.stand_ins, self._rules), session.transcript
        payloads = [reading.add([call.args, call.result], call.tool) for call in transcript.calls]
        contents = reading.add([message.content for message in transcript.messages])
        notes = reading.add([flag.note for flag in session.flags])
        rest = reading.add([session.metadata, session.agent_version, session.status, transcript.stop_reason])
        key = reading.add_id(session.id)
        reading.finish()
        metadata, agent_version, status, stop_reason = rest[0]
        messages = _messages(transcript.messages, contents[0], (payload[0] for payload in payloads))
        redacted = replace(
            session,
            id=next(iter(key)),
            transcript=replace(transcript, messages=messages, stop_reason=stop_reason),
            agent_version=agent_version,
            status=status,
            metadata=metadata,
            flags=tuple(FlagData(flag.reason, note) for flag, note in zip(session.flags, notes[0], strict=True)),
        ).with_id()
        came_as = session.id or redacted.id
        return RedactedSession(redacted, self.origin(came_as), came_as != redacted.id, reading.replaced)

    def value(self, value: Json) -> Json:
        """Any JSON value, as one whole: a name in one of its fields is replaced throughout it."""
        reading = RedactionPass(self.stand_ins, self._rules)
        box = reading.add(value)
        reading.finish()
        return box[0]

    def text(self, text: str, beside: Iterable[Replaced] = ()) -> str:
        """`beside` is what was replaced in the session that the text is about, whose names it may use too."""
        reading = RedactionPass(self.stand_ins, self._rules)
        if made := {one.stand_in for one in beside if one.kind == "name"}:
            for word in WORD.findall(text):
                if self.stand_ins.name(word).title() in made:
                    reading.names.learn(word, sure=word[0].isupper())
        box = reading.add(text)
        reading.finish()
        return str(box[0])


def _messages(messages: Iterable[Message], contents: list[Json], payloads: Iterable[Json]) -> tuple[Message, ...]:
    supply = iter(payloads)

    def rebuilt(call: Call) -> Call:
        args, result = next(supply)
        return replace(call, args=args, result=result)

    pairs = zip(messages, contents, strict=True)
    return tuple(Message(message.role, content, tuple(map(rebuilt, message.calls))) for message, content in pairs)
