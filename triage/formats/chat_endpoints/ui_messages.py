"""The AI SDK's UI messages: the stream that a chat route answers with, and the list that it expects."""

from collections.abc import Sequence

from triage.core.errors import InvalidInput
from triage.core.transcript import Call, Message
from triage.core.values import JsonObject
from triage.formats.chat.calls import without
from triage.formats.chat.openai_chat import result_text
from triage.formats.chat_endpoints.assembly import Assembly, BrokenStream, ended_in_error, text_in
from triage.formats.files.fields import first_of, object_of

_NO_CALL = (
    "reasoning-start", "reasoning-delta", "reasoning-end", "reasoning-file", "source-url", "source-document", "file",
    "tool-approval-request", "tool-approval-response",
)  # fmt: skip
_CALL_INPUT = ("tool-input-start", "tool-input-available", "tool-input-error")
_CALL_OUTCOME = ("tool-input-delta", "tool-output-available", "tool-output-error", "tool-output-denied")
#: What the SDK says when the model's own stream stopped with no reason given.
_NO_REASON = ("other", "unknown", "interrupted")
#: The loop ended though the model had more to say. The stream does not tell which of the two ended it.
_STOPPED = "tool-calls: a step limit or a stop condition"


class UiStreamReader:
    def __init__(self) -> None:
        self.reply = Assembly()
        self._message: JsonObject | None = None
        self._calls: dict[str, JsonObject] = {}
        #: The parts that have begun and not ended.
        self._open: set[str] = set()

    def add(self, chunk: JsonObject) -> bool:
        """False if its type is not known."""
        kind = text_in(chunk, "type")
        if kind in ("error", "abort"):
            raise ended_in_error(first_of(chunk, "errorText", "error", "reason") or kind)
        if kind in ("start", "finish", "message-metadata"):
            self._frame(kind, chunk)
        elif kind == "start-step":
            self._open.add("step")
            self._message = None
        elif kind == "finish-step":
            self._open.discard("step")
        elif kind == "reset-step":
            # The step is tried again. What it had said and called was still said and called.
            self.reply.refused_calls += sum(part.startswith("call ") for part in self._open)
            self._open &= {"message", "step"}
            self._message = None
        elif kind in ("text-start", "text-delta", "text-end"):
            self._text(kind, chunk)
        elif kind in _CALL_INPUT:
            self._call(kind, chunk)
        elif kind in _CALL_OUTCOME and text_in(chunk, "toolCallId") in self._calls:
            self._outcome(kind, chunk)
        elif kind.startswith("data-"):
            self.reply.extras.append({"type": kind.removeprefix("data-"), "data": chunk.get("data")})
        else:
            return kind in _NO_CALL
        return True

    def _frame(self, kind: str, chunk: JsonObject) -> None:
        if metadata := chunk.get("messageMetadata"):
            self.reply.extras.append(metadata)
            self.reply.usage = first_of(object_of(metadata), "totalUsage", "usage") or self.reply.usage
        if rest := without(chunk, ["type", "messageId", "messageMetadata", "finishReason"]):
            self.reply.extras.append(rest)
        if kind == "start":
            self._open.add("message")
        elif kind == "finish":
            self._open.discard("message")
            self.reply.ending = text_in(chunk, "finishReason") or "stop"
            if self.reply.ending == "error":
                raise ended_in_error("the model failed")
            if self.reply.ending in _NO_REASON:
                raise InvalidInput(f'the model\'s reply broke off (its finishReason is "{self.reply.ending}")')

    def _current(self) -> JsonObject:
        if self._message is None:
            self._message = {"role": "assistant", "content": "", "calls": []}
            self.reply.messages.append(self._message)
        return self._message

    def _text(self, kind: str, chunk: JsonObject) -> None:
        part = f"text {chunk.get('id')}"
        if kind == "text-end":
            self._open.discard(part)
            return
        self._open.add(part)
        if kind == "text-delta":
            if not isinstance(chunk.get("delta"), str):
                raise InvalidInput('a text-delta should have its text in "delta"')
            self._current()["content"] += chunk["delta"]
        elif self._message and self._message["content"]:
            self._message["content"] += "\n"

    def _call(self, kind: str, chunk: JsonObject) -> None:
        """An id may be used again, so only a call whose input is still coming is added to."""
        call_id, tool = text_in(chunk, "toolCallId"), text_in(chunk, "toolName")
        part = f"call {call_id}"
        call = self._calls.get(call_id)
        if call is None or part not in self._open or call["tool"] != tool:
            call = self._calls[call_id] = {"id": call_id, "tool": tool}
            self._current()["calls"].append(call)
        if kind == "tool-input-start":
            self._open.add(part)
            return
        self._open.discard(part)
        call["args"] = chunk.get("input")
        if kind == "tool-input-error":
            call["error"] = chunk.get("errorText") or "The arguments were refused."
            self.reply.refused_calls += 1

    def _outcome(self, kind: str, chunk: JsonObject) -> None:
        call = self._calls[chunk["toolCallId"]]
        if kind == "tool-output-available":
            call["result"] = chunk.get("output")
        elif kind != "tool-input-delta":
            call.pop("result", None)
            call["error"] = chunk.get("errorText") or "The call was denied."

    def finish(self, *, saw_done: bool) -> Assembly:
        """A route that writes its own parts may send neither `start` nor `finish`. Then `[DONE]` ends it."""
        reply = self.reply
        is_cut_short = reply.ending in ("length", "content-filter")
        if not (reply.ending or saw_done) or (self._open and not is_cut_short):
            raise BrokenStream("the stream broke off before its end")
        last_calls = reply.messages[-1]["calls"] if reply.messages else []
        unanswered = [call for call in last_calls if not call.keys() & {"result", "error"}]
        reply.waits = bool(unanswered) and not is_cut_short
        if reply.ending == "tool-calls" and not reply.waits:
            reply.ending = _STOPPED
        return reply


def to_ui_messages(messages: Sequence[Message]) -> list[JsonObject]:
    """As `useChat` sends them: all that the assistant did between two user messages is one message, in steps."""
    listed: list[JsonObject] = []
    for number, message in enumerate(messages):
        parts: list[JsonObject] = []
        if message.text or message.role != "assistant":
            parts.append({"type": "text", "text": message.content or ""})
        for place, call in enumerate(message.calls):
            parts.append(_tool_part(call, f"call_{number}_{place}"))
        if message.role == "assistant":
            parts.insert(0, {"type": "step-start"})
        if message.role == "assistant" and listed and listed[-1]["role"] == "assistant":
            listed[-1]["parts"] += parts
        else:
            listed.append({"id": f"message_{number}", "role": message.role, "parts": parts})
    return listed


def _tool_part(call: Call, call_id: str) -> JsonObject:
    args = call.args if isinstance(call.args, dict) else {}
    part = {"type": f"tool-{call.tool}", "toolCallId": call_id, "input": args}
    if call.failed or call.no_fixture:
        return part | {"state": "output-error", "errorText": result_text(call)}
    return part | {"state": "output-available", "output": call.result}
