"""Sessions as JSON and JSONL."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from triage.core.errors import InvalidInput
from triage.core.session import FLAG_REASONS, MAX_ID_LENGTH, Flag, Session
from triage.core.values import Json, as_text, is_number
from triage.formats.decoding import records
from triage.formats.transcripts import read_transcript

_FIELDS = {"id", "started_at", "agent_version", "status", "metadata", "flags"}
_TRANSCRIPT_FIELDS = {"messages", "final", "steps", "stop_reason", "usage", "calls_reported"}


class Rejected(NamedTuple):
    line: int
    reason: str


def read_sessions(data: bytes) -> Iterator[Session | Rejected]:
    for record in records(data):
        try:
            yield Rejected(record.line, record.error) if record.error else read_session(record.value)
        except InvalidInput as error:
            yield Rejected(record.line, str(error))


def read_session(data: Json) -> Session:
    """Keys that a session does not have are kept in its metadata. With no id, its id is ""."""
    transcript = read_transcript(data)
    if not transcript.messages:
        raise InvalidInput("the session has no messages")
    metadata = data.get("metadata") or {}
    if not isinstance(metadata, dict):
        raise InvalidInput('"metadata" should be an object')
    flags = data.get("flags") or []
    return Session(
        id=_label(data, "id"),
        transcript=transcript,
        started_at=read_time(data.get("started_at")),
        agent_version=_label(data, "agent_version"),
        status=_label(data, "status"),
        metadata={key: value for key, value in data.items() if key not in _FIELDS | _TRANSCRIPT_FIELDS} | metadata,
        flags=tuple(map(_flag, flags if isinstance(flags, list) else [flags])),
    )


def _label(data: Json, key: str) -> str:
    text = "" if data.get(key) is None else as_text(data[key]).strip()
    if len(text) > MAX_ID_LENGTH:
        raise InvalidInput(f'"{key}" is longer than {MAX_ID_LENGTH} characters')
    return text


def read_time(value: Json) -> datetime | None:
    """An ISO time (UTC unless it says otherwise), or seconds or milliseconds since 1970."""
    if value is None or value == "":
        return None
    try:
        if is_number(value):
            return datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
        time = datetime.fromisoformat(value.strip())
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, AttributeError, OverflowError, OSError):
        raise InvalidInput('"started_at" should be an ISO time such as 2026-03-01T09:30:00Z') from None


def _flag(data: Json) -> Flag:
    """A reason that we do not know is still a reason to look: it becomes "other", and opens the note."""
    given = data if isinstance(data, dict) else {"reason": data}
    said, note = as_text(given.get("reason") or "other"), as_text(given.get("note") or "")
    reason = said.strip().lower().replace(" ", "_").replace("-", "_")
    if reason in FLAG_REASONS:
        return Flag(reason, note)
    return Flag("other", f"{said}: {note}" if note else said)
