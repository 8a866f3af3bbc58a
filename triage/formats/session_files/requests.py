"""A gateway's log: one request to a model a line, each holding the conversation so far."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from operator import add

from triage.core.session import MAX_ID_LENGTH, FlagData, SessionData
from triage.core.traffic.history import without_repeats
from triage.core.transcript import Transcript
from triage.core.values import JsonObject, as_text, digest, dumps
from triage.formats.files.fields import first_of, object_of
from triage.formats.files.times import read_time
from triage.formats.session_files.whole_records import is_a_request

_CONVERSATION_KEYS = (
    "conversation_id", "conversationId", "session_id", "sessionId", "thread_id", "threadId", "chat_id", "chatId",
    "litellm_session_id", "Helicone-Session-Id",
)  # fmt: skip
_RESPONSE_ID = re.compile(r"chatcmpl|gen-|msg_|resp_|req[-_]")


def conversation_id(record: JsonObject) -> str:
    for place in (record, record.get("metadata"), record.get("properties"), record.get("request_properties")):
        fields = object_of(place)
        for key in _CONVERSATION_KEYS:
            if fields.get(key):
                return as_text(fields[key]).strip()
    return ""


class Threads:
    """Tells which requests of a file are one conversation: by its id, or else by the history that they repeat."""

    def __init__(self) -> None:
        #: For the fingerprint of each conversation that nothing has continued yet, its keys.
        self._open: dict[bytes, list[str]] = {}
        self._count = 0

    def place(self, record: JsonObject, session: SessionData) -> tuple[str, JsonObject] | None:
        """The key to gather a record under and what to keep of it, or None if it is a session by itself."""
        is_request = is_a_request(record)
        if not is_request and (session.id or record.keys().isdisjoint(_CONVERSATION_KEYS)):
            return None
        named = conversation_id(session.metadata | record)
        trace = as_text(first_of(record, "trace_id", "traceId") or "")
        has_own_id = bool(session.id) and not _RESPONSE_ID.match(session.id) and "call_type" not in record
        if not named and (not is_request or (has_own_id and not trace)):
            return None
        key = f"conversation {named}" if named else self._by_history(session, trace)
        lone_id = session.id if has_own_id else named or session.id
        return key, {"conversation": named or trace, "lone_id": lone_id, "session": session.to_json()}

    def _by_history(self, session: SessionData, trace: str) -> str:
        """Each request is continued once, so two conversations that open alike stay two."""
        self._count += 1
        key = f"trace {trace}" if trace else f"request {self._count}"
        prints = list(_fingerprints(session.transcript))
        for earlier in reversed(prints[:-1]):
            if keys := self._open.get(earlier):
                key = keys.pop()
                if not keys:
                    del self._open[earlier]
                break
        if prints:
            self._open.setdefault(prints[-1], []).append(key)
        return key


def _fingerprints(transcript: Transcript) -> Iterator[bytes]:
    """Of the conversation up to each of the agent's messages. Results are left out, as a response has none yet."""
    so_far = hashlib.blake2b(digest_size=16)
    for message in transcript.messages:
        if message.role == "system":
            continue
        calls = [[call.tool, call.args] for call in message.calls]
        so_far.update(dumps([message.role, message.text.strip(), calls]).encode())
        if message.role == "assistant":
            yield so_far.digest()


def joined_requests(pieces: list[JsonObject]) -> SessionData:
    """The last request says how the conversation ended: an error that a retry got over does not count."""
    requests = [_session(piece["session"]) for piece in pieces]
    if len(requests) == 1:
        return replace(requests[0], id=_fitting(pieces[0]["lone_id"]))
    if all(request.started_at for request in requests):
        requests.sort(key=lambda request: request.started_at or 0)
    first, last = requests[0], requests[-1]
    metadata: JsonObject = {}
    flags: list[FlagData] = []
    notes: list[str] = []
    for request in requests:
        metadata |= request.metadata
        notes += request.not_read
        flags += [flag for flag in request.flags if flag.reason != "incident" or request is last]
    transcript = Transcript(
        without_repeats(request.transcript.messages for request in requests),
        last.transcript.stop_reason,
        reduce(add, (request.transcript.usage for request in requests)),
    )
    session = replace(
        last,
        id=_fitting(pieces[0]["conversation"] or first.id),
        transcript=transcript,
        started_at=first.started_at,
        metadata=metadata,
        flags=tuple(dict.fromkeys(flags)),
    )
    return session.noting(notes)


def _fitting(key: str) -> str:
    return key if len(key) <= MAX_ID_LENGTH else digest(key)


def _session(data: JsonObject) -> SessionData:
    return SessionData(
        id=data["id"],
        transcript=Transcript.from_json(data),
        started_at=read_time(data.get("started_at")),
        agent_version=data.get("agent_version", ""),
        status=data.get("status", ""),
        metadata=data.get("metadata", {}),
        flags=tuple(FlagData(**flag) for flag in data.get("flags", ())),
    )
