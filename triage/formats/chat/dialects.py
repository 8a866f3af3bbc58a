"""Frameworks' own records of a run, translated into the messages that `messages` reads.

Each dialect is a test that knows its items, and a function that adds one to a `Log`. A kind of item that a dialect
does not know is noted, so a framework's next release loses nothing in silence.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from triage.core.values import Json, JsonObject, as_text
from triage.formats.chat.blocks import CALL_ENDINGS, RESULT_ENDINGS, blocks_of, kind_of, text_of
from triage.formats.chat.messages import NOT_READ
from triage.formats.chat.usage import read_usage
from triage.formats.files.decoding import python_literal
from triage.formats.files.fields import first_of, object_of, objects, present


def unknown_item(what: str, kind: Json) -> JsonObject:
    """Stands among the messages for something that was not understood, and becomes a note on the session."""
    return {"type": NOT_READ, "what": f"{what} of type “{as_text(kind)[:60]}”"}


@dataclass
class Log:
    messages: list[Json] = field(default_factory=list)
    #: What the items say of the whole run, under the names that a session's record has.
    facts: JsonObject = field(default_factory=dict)
    #: The ids of the lines and calls so far, for the frameworks that give one twice.
    seen: set[str] = field(default_factory=set)

    def say(self, role: str, content: Json, **more: Json) -> None:
        if content:
            self.messages.append({"role": role, "content": content, **more})

    def answer(self, call_id: Json, tool: Json, result: Json, *, failed: bool) -> None:
        labels = {"role": "tool", "tool_call_id": call_id, "name": tool}
        self.messages.append(labels | {"result": result, "is_error": failed})

    def not_read(self, what: str, kind: Json) -> None:
        self.messages.append(unknown_item(what, kind))

    def note(self, **facts: Json) -> None:
        self.facts |= present(facts)

    def is_repeat(self, given_id: Json) -> bool:
        known = bool(given_id) and as_text(given_id) in self.seen
        self.seen.add(as_text(given_id))
        return known


# Claude Code's session files, and the Claude Agent SDK's messages.

#: Lines that keep the program's own books, and hold nothing that was said or done.
_CLAUDE_BOOKKEEPING = (
    "summary", "file-history-snapshot", "queue-operation", "progress", "attachment", "custom-title", "ai-title", "tag",
    "last-prompt", "agent-name", "agent-color", "agent-setting", "permission-mode", "mode", "pr-link", "stream_event",
    "rate_limit_event", "tool_progress", "tool_use_summary", "auth_status", "prompt_suggestion", "conversation_reset",
)  # fmt: skip
_CLAUDE_IDS = ("sessionId", "session_id", "leafUuid", "messageId")
#: The Python SDK's blocks are dataclasses with no type. Each has one key that no other has.
_CLAUDE_BLOCKS = {"thinking": "thinking", "tool_use_id": "tool_result", "input": "tool_use"}


def is_bookkeeping(item: JsonObject) -> bool:
    return kind_of(item) in _CLAUDE_BOOKKEEPING and not _queued_prompt(item)


def _queued_prompt(item: JsonObject) -> Json:
    """What the user types while the agent is at work is kept as an attachment."""
    attachment = object_of(item.get("attachment"))
    is_typed = kind_of(attachment) == "queued_command" and attachment.get("commandMode") in (None, "prompt")
    return attachment.get("prompt") if is_typed and not attachment.get("isMeta") else None


def _is_claude(item: JsonObject) -> bool:
    if kind_of(item) in ("user", "assistant") and isinstance(item.get("message"), dict):
        return True
    if kind_of(item) in _CLAUDE_BOOKKEEPING and first_of(item, *_CLAUDE_IDS):
        return item.keys().isdisjoint(("messages", "input"))
    if "subtype" in item:
        return kind_of(item) in ("system", "result") or "num_turns" in item or item.keys() == {"subtype", "data"}
    return "parent_tool_use_id" in item or "parentUuid" in item


def _claude(item: JsonObject, log: Log) -> None:
    kind = kind_of(item) or _claude_class(item)
    if is_bookkeeping(item | {"type": kind}) or log.is_repeat(item.get("uuid")):
        return
    log.note(session_id=first_of(item, "sessionId", "session_id"))
    if kind == "attachment":
        log.say("user", _queued_prompt(item))
    elif kind == "result":
        _claude_result(item, log)
    elif kind in ("user", "assistant"):
        _claude_message(item, kind, log)
    elif kind != "system":
        log.not_read("a line", kind)


def _claude_class(item: JsonObject) -> str:
    if "subtype" in item:
        return "result" if "num_turns" in item else "system"
    if "content" not in item:
        return "stream_event"
    return "assistant" if "model" in item else "user"


def _claude_message(item: JsonObject, role: str, log: Log) -> None:
    message = object_of(item.get("message")) or item
    if item.get("isMeta") or item.get("isCompactSummary"):
        return
    blocks = [_claude_block(block) for block in blocks_of(message.get("content"))]
    blocks = [block for block in blocks if not kind_of(block).endswith("thinking")]
    if item.get("isSidechain") or item.get("parent_tool_use_id"):
        # What a subagent is told and says is no part of the conversation, but its calls are.
        blocks = [block for block in blocks if kind_of(block).endswith(CALL_ENDINGS + RESULT_ENDINGS)]
    elif role == "assistant":
        log.note(model=message.get("model"), stop_reason=message.get("stop_reason"))
        log.facts.pop("error", None)
        log.note(error=item.get("error") or item.get("isApiErrorMessage") or None)

    # One reply is written as a line for each of its blocks.
    reply_id = first_of(message, "id", "message_id")
    last = objects(log.messages[-1:])
    if reply_id and last and last[0].get("id") == reply_id:
        last[0]["content"] = [*blocks_of(last[0].get("content")), *blocks]
    else:
        log.say(role, blocks, id=reply_id)


def _claude_block(block: JsonObject) -> JsonObject:
    for key, kind in _CLAUDE_BLOCKS.items():
        if key in block:
            return {"type": kind} | block
    return block


def _claude_result(item: JsonObject, log: Log) -> None:
    subtype = as_text(item.get("subtype"))
    # Each result has the tokens of its own turn, and the cost of all the turns so far.
    usage = read_usage(object_of(item.get("usage")) | {"turns": item.get("num_turns")})
    if "usage" in log.facts:
        usage = read_usage(log.facts["usage"]) + usage
    log.note(usage=usage.to_json() | {"cost_usd": item.get("total_cost_usd")})
    log.note(stop_reason=item.get("stop_reason") if subtype == "success" else subtype)
    if item.get("is_error") or subtype.startswith("error"):
        log.note(error=item.get("errors") or item.get("result") or subtype)
        return
    last = objects(log.messages[-1:])
    has_answered = last and last[0].get("role") == "assistant" and any(map(text_of, blocks_of(last[0].get("content"))))
    if not has_answered:
        log.say("assistant", item.get("result"))


# Google ADK's events.


def _is_adk(item: JsonObject) -> bool:
    if "author" not in item:
        return False
    has_parts = isinstance(item.get("content"), dict) and "parts" in item["content"]
    return has_parts or "invocation_id" in item or "invocationId" in item or isinstance(item.get("actions"), dict)


def _adk(item: JsonObject, log: Log) -> None:
    if item.get("partial"):
        return
    for role, *keys in (
        ("user", "input_transcription", "inputTranscription"),
        ("assistant", "output_transcription", "outputTranscription"),
    ):
        log.say(role, object_of(first_of(item, *keys)).get("text"))
    parts = object_of(item.get("content")).get("parts")
    if parts:
        log.facts.pop("error", None)
    log.say("user" if item["author"] == "user" else "assistant", parts or item.get("output"))
    log.note(
        stop_reason=first_of(item, "finish_reason", "finishReason"),
        error=first_of(item, "error_message", "errorMessage", "error_code", "errorCode"),
    )


# Pydantic AI's requests and responses.

_PYDANTIC_SETTINGS = (
    "thinking", "compaction", "instruction-delta", "instruction-baseline", "tool-availability-delta",
    "capability-load-delta", "model-settings-delta",
)  # fmt: skip


def _is_pydantic_ai(item: JsonObject) -> bool:
    return item.get("kind") in ("request", "response") and isinstance(item.get("parts"), list)


def _pydantic_ai(item: JsonObject, log: Log) -> None:
    if not log.messages:
        log.say("system", item.get("instructions"))
    log.note(model=item.get("model_name"), stop_reason=item.get("finish_reason"))
    log.note(conversation_id=item.get("conversation_id"))
    reply: list[JsonObject] = []
    for part in objects(item["parts"]):
        kind, content = as_text(part.get("part_kind")).removeprefix("builtin-"), part.get("content")
        if kind == "text":
            reply.append({"type": "text", "text": content})
        elif kind in ("tool-call", "file"):
            reply.append(part | {"type": kind})
        elif kind not in _PYDANTIC_SETTINGS:
            log.say("assistant", reply)
            reply = []
            _pydantic_part(kind, part, log)
    log.say("assistant", reply)


def _pydantic_part(kind: str, part: JsonObject, log: Log) -> None:
    content = part.get("content")
    if kind in ("system-prompt", "instruction"):
        log.say("system", content)
    elif kind == "user-prompt":
        log.say("user", [_pydantic_content(one) for one in blocks_of(content)])
    elif kind == "speech":
        log.say(as_text(part.get("speaker")), part.get("transcript") or [{"type": "audio"}])
    elif kind == "tool-return" or (kind == "retry-prompt" and part.get("tool_name")):
        failed = kind == "retry-prompt" or part.get("outcome") not in (None, "success")
        log.answer(part.get("tool_call_id"), part.get("tool_name"), content, failed=failed)
    elif kind in ("retry-prompt", "retry-feedback"):
        # The framework, and not the user, asks for another answer.
        log.say("system", as_text(content))
    else:
        log.not_read("a part", kind)


def _pydantic_content(block: JsonObject) -> JsonObject:
    kind = as_text(block.get("kind") or "")
    if kind.endswith("-content"):
        return {"type": "text", "text": block.get("content")}
    if kind == "cache-point":
        return {"type": kind}
    return {"type": "file"} if kind else block


# AutoGen's messages and events, of AgentChat and of a model's context.

_AUTOGEN_WORDS = (
    "TextMessage", "MultiModalMessage", "StopMessage", "HandoffMessage", "StructuredMessage", "CodeGenerationEvent",
    "UserMessage", "AssistantMessage", "ToolCallSummaryMessage",
)  # fmt: skip
_AUTOGEN_USERS = ("user", "userproxy", "userproxyagent", "human", "customer")
_AUTOGEN_RESULTS = ("ToolCallExecutionEvent", "FunctionExecutionResultMessage", "ToolCallResultMessage")
_AUTOGEN_UNSPOKEN = (
    "ThoughtEvent", "ModelClientStreamingChunkEvent", "UserInputRequestedEvent", "MemoryQueryEvent",
    "SelectSpeakerEvent", "SelectorEvent",
)  # fmt: skip


def _is_autogen(item: JsonObject) -> bool:
    kind = kind_of(item).partition("[")[0]
    return kind in _AUTOGEN_RESULTS or ("source" in item and kind.endswith(("Message", "Event")))


def _autogen(item: JsonObject, log: Log) -> None:
    kind, content = kind_of(item).partition("[")[0], item.get("content")
    is_user = kind == "UserMessage" or as_text(item.get("source")).lower().replace("_", "") in _AUTOGEN_USERS
    if kind in _AUTOGEN_RESULTS:
        _autogen_results(content, log)
    elif kind in ("ToolCallRequestEvent", "ToolCallMessage", "AssistantMessage") and objects(content):
        _autogen_calls(objects(content), log)
    elif kind == "CodeExecutionEvent":
        result = object_of(item.get("result"))
        call = {"tool": "code_execution", "result": result.get("output"), "is_error": bool(result.get("exit_code"))}
        log.messages.append({"role": "assistant", "calls": [call]})
    elif kind in _AUTOGEN_WORDS:
        # A summary repeats calls that the events before it hold, if those were kept.
        calls = objects(item.get("tool_calls"))
        if calls and as_text(calls[0].get("id")) not in log.seen:
            _autogen_calls(calls, log)
            _autogen_results(item.get("results"), log)
        if isinstance(content, list):
            content = [one if isinstance(one, str) else {"type": "image"} for one in content]
        log.say("user" if is_user else "assistant", as_text(content) if isinstance(content, dict) else content)
    elif kind not in _AUTOGEN_UNSPOKEN:
        log.not_read("a message", kind)


def _autogen_calls(calls: list[JsonObject], log: Log) -> None:
    log.seen.update(as_text(call.get("id")) for call in calls)
    log.messages.append({"role": "assistant", "tool_calls": calls})


def _autogen_results(results: Json, log: Log) -> None:
    for result in objects(results):
        content = result.get("content")
        # AutoGen keeps what a tool returned as Python prints it.
        printed = python_literal(content) if isinstance(content, str) and content.startswith(("{'", "[{'")) else None
        content = printed if isinstance(printed, dict | list) else content
        log.answer(result.get("call_id"), result.get("name"), content, failed=bool(result.get("is_error")))


# OpenAI's Agents SDKs: the items that Responses does not have, or spells as no call.

_AGENTS_TYPES = {
    "program": "program_call",
    "program_output": "program_call_output",
    "tool_search_output": "tool_search_call_output",
}


def _is_agents_item(item: JsonObject) -> bool:
    return isinstance(item.get("rawItem"), dict) or kind_of(item) in _AGENTS_TYPES


def _agents_item(item: JsonObject, log: Log) -> None:
    if kind_of(item) == "tool_approval_item":
        # It holds the call that waits, which is listed already.
        return
    item = object_of(item.get("rawItem")) or item
    if kind := _AGENTS_TYPES.get(kind_of(item)):
        item = {"output": item.get("tools")} | item | {"type": kind}
    log.messages.append(item)


class Dialect(NamedTuple):
    name: str
    knows: Callable[[JsonObject], bool]
    add: Callable[[JsonObject, Log], None]


DIALECTS = (
    Dialect("Claude Code or Agent SDK messages", _is_claude, _claude),
    Dialect("Google ADK events", _is_adk, _adk),
    Dialect("Pydantic AI messages", _is_pydantic_ai, _pydantic_ai),
    Dialect("AutoGen messages", _is_autogen, _autogen),
    Dialect("OpenAI Agents items", _is_agents_item, _agents_item),
)


def dialect_of(item: Json) -> Dialect | None:
    """None for a message that needs no translating, as every one with a role."""
    if not isinstance(item, dict) or "role" in item:
        return None
    for dialect in DIALECTS:
        if dialect.knows(item):
            return dialect
    return None


def translated(items: list[Json]) -> Log:
    """Items of no dialect stay as they are."""
    log = Log()
    for item in items:
        if dialect := dialect_of(item):
            log.facts.setdefault("timestamp", first_of(item, "timestamp", "created_at"))
            dialect.add(item, log)
        else:
            log.messages.append(item)
    log.facts = present(log.facts)
    return log


def is_ai_sdk_result(data: JsonObject) -> bool:
    """What the AI SDK's `generateText` gives, or one of its steps."""
    if "role" in data:
        return False
    if "finishReason" in data:
        return "text" in data or "toolCalls" in data or isinstance(data.get("content"), list)
    return any("finishReason" in step for step in objects(data.get("steps")))


def ai_sdk_messages(result: JsonObject) -> list[JsonObject]:
    """A result's own fields tell only of its last step, so they are the last resort."""
    steps = objects(result.get("steps"))
    listed = objects(object_of(result.get("response")).get("messages") or result.get("responseMessages"))
    if listed and not steps:
        return listed
    messages = []
    for step in steps or [result]:
        parts = [_with_its_error(part, step) for part in objects(step.get("content"))]
        if not parts:
            parts = blocks_of(step.get("text") or None)
            parts += [{"type": "tool-call"} | call for call in objects(step.get("toolCalls"))]
            parts += [{"type": "tool-result"} | outcome for outcome in objects(step.get("toolResults"))]
        if parts:
            messages.append({"role": "assistant", "content": parts})
    return messages


def _with_its_error(part: JsonObject, step: JsonObject) -> JsonObject:
    """JavaScript writes an Error as `{}`. Its text is in the result that went back to the model."""
    if kind_of(part) != "tool-error" or part.get("error"):
        return part
    for message in objects(object_of(step.get("response")).get("messages")):
        for sent in objects(message.get("content")):
            if kind_of(sent) == "tool-result" and sent.get("toolCallId") == part.get("toolCallId"):
                return sent
    return part
