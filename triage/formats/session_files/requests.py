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
from triage.formats.chat.calls import without
from triage.formats.files.fields import first_of, object_of
from triage.formats.files.times import read_time
from triage.formats.session_files.whole_records import is_a_request, names_its_model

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
        if not is_a_request(record):
            # What a record keeps under "metadata" is only about it. An id among its own fields or lines names it.
            own_fields = without(session.metadata, object_of(record.get("metadata"))) | without(record, ["metadata"])
            named = "" if session.id else conversation_id(own_fields)
            return (f"conversation {named}", _piece(session, named, named)) if named else None
        named = conversation_id(session.metadata | record)
        trace = as_text(first_of(record, "trace_id", "traceId") or "")
        has_own_id = bool(session.id) and not _RESPONSE_ID.match(session.id) and "call_type" not in record
        if has_own_id and not (named or trace or names_its_model(record)):
            return None
        key = f"conversation {named}" if named else self._by_history(session, trace)
        return key, _piece(session, named or trace, session.id if has_own_id else named or session.id)

    def place_row(self, session: SessionData) -> tuple[str, JsonObject]:
        """The same for a table's row that is one request. Its id may be the request's or the conversation's."""
        return self._by_history(session, session.id), _piece(session, session.id, session.id)

    def _by_history(self, session: SessionData, trace: str) -> str:
        """Each request is continued once, so two conversations that open alike stay two."""
        self._count += 1
        key = f"trace {trace}" if trace else f"request {self._count}"
        prints = list(_fingerprints(session.transcript))
        history = prints[:-1] if _was_answered(session.transcript) else prints
        for earlier in reversed(history):
            if keys := self._open.get(earlier):
                key = keys.pop()
                if not keys:
                    del self._open[earlier]
                break
        if prints:
            self._open.setdefault(prints[-1], []).append(key)
        return key


def _piece(session: SessionData, conversation: str, lone_id: str) -> JsonObject:
    """`lone_id` is the session's id if no other request joins it."""
    return {"conversation": conversation, "lone_id": lone_id, "session": session.to_json()}


def _was_answered(request: Transcript) -> bool:
    """One that failed ends with the user's words or with a tool's result."""
    last = request.messages[-1]
    return last.role == "assistant" and all(call.failed is None for call in last.calls)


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
