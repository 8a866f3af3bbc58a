"""A chat completion from an OpenAI-compatible endpoint, whole or in chunks.

An agent behind such an endpoint usually runs its tools out of sight. So a completion with no call in it has not said
that there were none.
"""

from triage.core.errors import InvalidInput
from triage.core.values import Json, JsonObject, as_text
from triage.formats.chat.calls import without
from triage.formats.chat_endpoints.assembly import Assembly, BrokenStream, ended_in_error, text_in
from triage.formats.files.decoding import parsed
from triage.formats.files.fields import object_of, objects

_ASKS_FOR_TOOLS = ("tool_calls", "function_call")
_FAILED = ("error", "abort", "aborted", "cancelled", "timeout")
_LABELS = ("id", "object", "created", "model", "system_fingerprint", "service_tier", "obfuscation")
_THOUGHTS = ("reasoning", "reasoning_content")


def is_completion(data: Json) -> bool:
    """A transcript may have a key named "choices" of its own."""
    if not isinstance(data, dict) or any(data.get(key) is not None for key in ("messages", "final", "steps")):
        return False
    return any(isinstance(choice.get("message"), dict) for choice in objects(data.get("choices")))


def read_completion(data: JsonObject) -> Assembly:
    reply = Assembly()
    choice = _first_choice(data, reply)
    if choice is None or not isinstance(choice.get("message"), dict):
        raise InvalidInput("its first choice holds no message")
    reply.messages.append(choice["message"] | {"role": "assistant"})
    reply.ending = text_in(choice, "finish_reason")
    _keep(without(choice, ["index", "message", "finish_reason", "logprobs"]), reply)
    return _concluded(reply)


class ChunkReader:
    def __init__(self) -> None:
        self.reply = Assembly()
        #: The assistant's message that is being written, and its calls by their index.
        self._message: JsonObject | None = None
        self._calls: dict[str, JsonObject] = {}

    def add(self, chunk: JsonObject) -> bool:
        """False if it is no chunk of a completion."""
        if "choices" not in chunk and not chunk.keys() <= {*_LABELS, "usage"}:
            return False
        choice = _first_choice(chunk, self.reply)
        if choice is None:
            return True
        delta = object_of(choice.get("delta"))
        if delta.get("role") == "tool":
            self.reply.messages.append(delta)
            self._message = None
        else:
            self._write(delta)
        _keep(without(choice, ["index", "delta", "finish_reason", "logprobs"]), self.reply)
        if ending := text_in(choice, "finish_reason"):
            self.reply.ending = ending
            self._message = None
        return True

    def _write(self, delta: JsonObject) -> None:
        text = text_in(delta, "content") + text_in(delta, "refusal")
        pieces = delta.get("tool_calls") or []
        if objects(pieces) != pieces:
            raise InvalidInput('"tool_calls" should be a list of objects')
        if delta.get("function_call"):
            pieces = [*pieces, {"function": delta["function_call"]}]
        _keep(without(delta, ["role", "content", "refusal", "tool_calls", "function_call", *_THOUGHTS]), self.reply)
        if not text and not pieces:
            return
        if self._message is None:
            self._message, self._calls = {"role": "assistant", "content": "", "tool_calls": []}, {}
            self.reply.messages.append(self._message)
            self.reply.ending = ""
        self._message["content"] += text
        for piece in pieces:
            self._write_call(piece, self._message["tool_calls"])

    def _write_call(self, piece: JsonObject, calls: list[JsonObject]) -> None:
        """Some servers give every call the same index, or none. Another id or name then shows a new call."""
        function = object_of(piece.get("function") or piece.get("custom"))
        index, name, call_id = str(piece.get("index")), text_in(function, "name"), piece.get("id")
        call = self._calls.get(index)
        if call is None or (call_id and call["id"] not in (None, call_id)) or _is_another(call, name):
            call = self._calls[index] = {"id": None, "name": "", "arguments": ""}
            calls.append(call)
        call["id"] = call["id"] or call_id
        if name != call["name"]:
            call["name"] += name
        call["arguments"] += as_text(function.get("arguments") or function.get("input") or "")
        _keep(without(piece, ["index", "id", "type", "function", "custom"]), self.reply)

    def finish(self, *, saw_done: bool) -> Assembly:
        """`[DONE]` is not enough: gateways send it after their upstream has failed, too."""
        if not self.reply.ending:
            raise BrokenStream("the stream broke off before a finish_reason")
        return _concluded(self.reply)


def _is_another(call: JsonObject, name: str) -> bool:
    """Under one id, a name may come in pieces before the arguments, or again with each piece of them."""
    if not name or not call["name"]:
        return False
    if name == call["name"]:
        return call["id"] is None and isinstance(parsed(call["arguments"]), dict)
    return call["id"] is None or bool(call["arguments"])


def _first_choice(data: JsonObject, reply: Assembly) -> JsonObject | None:
    """Takes the usage, and sets aside all else."""
    if data.get("error"):
        raise ended_in_error(data["error"])
    reply.usage = data.get("usage") or reply.usage
    _keep(without(data, ["choices", "usage", *_LABELS]), reply)
    choices = data.get("choices") or []
    if objects(choices) != choices:
        raise InvalidInput('"choices" should be a list of objects')
    first = next((choice for choice in objects(choices) if not choice.get("index")), None)
    reply.extras += [choice for choice in choices if choice is not first]
    if first and (first.get("error") or first.get("finish_reason") in _FAILED):
        raise ended_in_error(first.get("error") or first["finish_reason"])
    return first


def _keep(rest: JsonObject, reply: Assembly) -> None:
    rest = {key: value for key, value in rest.items() if value}
    if rest and rest not in reply.extras[-5:]:
        reply.extras.append(rest)


def _has_calls(message: JsonObject) -> bool:
    return any(message.get(key) for key in _ASKS_FOR_TOOLS)


def _concluded(reply: Assembly) -> Assembly:
    reply.calls_reported = any(map(_has_calls, reply.messages))
    last = reply.messages[-1] if reply.messages else {}
    # Some servers end with "stop" even when they ask for tools.
    reply.waits = _has_calls(last) and (reply.ending in _ASKS_FOR_TOOLS or not last.get("content"))
    if reply.ending in _ASKS_FOR_TOOLS and not reply.waits:
        raise BrokenStream("it broke off between a tool call and the answer")
    return reply
