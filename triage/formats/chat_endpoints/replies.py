"""An agent's streamed reply, of either kind, put together."""

from triage.core.errors import InvalidInput
from triage.core.values import Json, JsonObject
from triage.formats.chat_endpoints.assembly import Assembly, BrokenStream, ended_in_error
from triage.formats.chat_endpoints.chat_completions import ChunkReader
from triage.formats.chat_endpoints.events import Event, read_events
from triage.formats.chat_endpoints.ui_messages import UiStreamReader
from triage.formats.files.decoding import loads

_DONE = "[DONE]"
_KEEP_ALIVE = ("ping", "keepalive", "keep-alive", "heartbeat")


def read_stream(text: str) -> Assembly:
    """Raises `InvalidInput` unless the stream came to a good end."""
    events = [(event, _value(event)) for event in read_events(text)]
    chunks = [value for _, value in events if isinstance(value, dict)]
    reader = ChunkReader() if any("choices" in chunk for chunk in chunks) else UiStreamReader()
    understood = False
    for event, value in events:
        chunk = value if isinstance(value, dict) else {}
        if event.name == "error" or (chunk.get("error") and chunk.get("type") in (None, "error")):
            raise ended_in_error(chunk.get("error") or value)
        if value == _DONE or _keeps_alive(event, chunk):
            continue
        if chunk and reader.add(chunk):
            understood = True
        else:
            reader.reply.unknown.append(event.name or str(chunk.get("type") or chunk.get("object") or "message"))
    if reader.reply.unknown and not understood:
        raise InvalidInput("it is a stream, but of neither OpenAI chat completion chunks nor the AI SDK's UI messages")
    return reader.finish(saw_done=any(value == _DONE for _, value in events[-1:]))


def _value(event: Event) -> Json:
    """Half a chunk is refused: it may have held the very words that a case forbids."""
    data = event.data.strip()
    try:
        return loads(data)
    except InvalidInput:
        if data.startswith("{"):
            raise BrokenStream("the stream broke off inside an event") from None
        return data


def _keeps_alive(event: Event, chunk: JsonObject) -> bool:
    if not event.name and event.data.strip() in ("", "{}", *_KEEP_ALIVE):
        return True
    holds_more = any(isinstance(value, dict | list) for value in chunk.values())
    return (event.name or chunk.get("type")) in _KEEP_ALIVE and not holds_more
