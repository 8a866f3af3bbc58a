"""The parts of a message's content, as each provider spells them."""

from itertools import groupby

from triage.core.values import Json, JsonObject, as_text
from triage.formats.chat.calls import without
from triage.formats.files.decoding import parsed
from triage.formats.files.fields import first_of

CALL_ENDINGS = ("tool_use", "_call", "-call")
RESULT_ENDINGS = ("tool_result", "tool-result", "_call_output", "_call_response", "function_result", "_call_result")

#: Gemini and Bedrock give a block no type: its one key says what it is.
_TYPE_BY_KEY = {
    "function_call": "tool_call",
    "functionCall": "tool_call",
    "toolUse": "tool_call",
    "function_response": "tool_result",
    "functionResponse": "tool_result",
    "toolResult": "tool_result",
}
#: Gemini's parts for the tools that it runs itself.
_HOSTED_BY_KEY = {
    "executable_code": "tool_call",
    "executableCode": "tool_call",
    "code_execution_result": "tool_result",
    "codeExecutionResult": "tool_result",
    "tool_call": "tool_call",
    "toolCall": "tool_call",
    "tool_response": "tool_result",
    "toolResponse": "tool_result",
}
_TEXT_BLOCK = {"type", "text"}
_MEDIA_KEYS = ("inline_data", "inlineData", "file_data", "fileData", "image", "document", "video", "audio")
#: A block that has only these is a mark for the provider.
_MARK_KEYS = {"thought_signature", "thoughtSignature", "cachePoint"}
_MEDIA = (
    "image", "audio", "video", "file", "document", "input_image", "input_audio", "input_file", "output_image",
    "output_audio", "blob", "uri",
)  # fmt: skip
#: The Vercel AI SDK's wrappers of a result.
_VALUE_TYPES = ("text", "json", "content", "error-text", "error-json")
#: Its parts that begin with "tool-" and go on with something other than a tool's name.
_NOT_NAMES = ("call", "result", "error", "invocation", "approval-request", "approval-response")
#: How the types of block begin that are words, thought, media or sources, and so no call.
_NO_CALL = (
    "text", "input_", "output_text", "output_audio", "output_image", "refusal", "thinking", "redacted_thinking",
    "reasoning", "summary_text", "image", "audio", "video", "file", "document", "source", "citation", "search_result",
    "step-", "data-", "compaction", "container_upload", "usage",
)  # fmt: skip


def kind_of(block: JsonObject) -> str:
    return str(block.get("type") or "")


def blocks_of(content: Json) -> list[JsonObject]:
    if type(content) is str:
        return [{"type": "text", "text": content}]
    if isinstance(content, list):
        return [block for item in content for block in blocks_of(item)]
    if isinstance(content, dict):
        return [_typed(content)]
    return [] if content is None else [{"type": "text", "text": as_text(content)}]


def is_understood(block: JsonObject) -> bool:
    """Whether a block that is no call or result is of a known type, or has nothing in it."""
    return kind_of(block).startswith(_NO_CALL) or block.keys() <= {"type", "id", "index"}


def has_unread_words(block: JsonObject) -> bool:
    """Whether its type only begins as a text's does, so that `text_of` passes over what it says."""
    is_like_text = kind_of(block).startswith(("text", "input_", "output_text"))
    return is_like_text and text_of(block) is None and not block.keys() <= {"type", "id", "index"}


def is_media(block: JsonObject) -> bool:
    return kind_of(block).startswith(_MEDIA)


def _typed(block: JsonObject) -> JsonObject:
    if "type" in block:
        return _from_ai_sdk(block)
    if "block_type" in block:
        return without(block, ["block_type"]) | {"type": block["block_type"]}
    for key, kind in _TYPE_BY_KEY.items():
        if isinstance(inner := block.get(key), dict):
            content = {"content": bedrock_result(inner.get("content"))} if key == "toolResult" else {}
            return {**without(block, [key]), "id": inner.get("toolUseId"), **inner, **content, "type": kind}
    for key, kind in _HOSTED_BY_KEY.items():
        if isinstance(inner := block.get(key), dict):
            return {**without(block, [key]), **_hosted(inner, kind), "type": kind}
    if block.get("thought") is True or "reasoningContent" in block:
        return block | {"type": "reasoning"}
    filled = {key for key, value in block.items() if value is not None}
    if filled and filled <= _MARK_KEYS:
        return block | {"type": "reasoning"}
    if "text" not in filled and any(isinstance(block.get(key), dict) for key in _MEDIA_KEYS):
        return block | {"type": "file"}
    return block


def _hosted(part: JsonObject, kind: str) -> JsonObject:
    if "code" in part:
        return {"id": part.get("id"), "name": "code_execution", "args": without(part, ["id"])}
    if kind == "tool_result":
        failed = part.get("outcome") not in (None, "OUTCOME_OK")
        return part | {"is_error": True} if failed else part
    name = first_of(part, "name", "tool_name", "toolName", "tool_type", "toolType")
    return part | {"name": name}


def _from_ai_sdk(block: JsonObject) -> JsonObject:
    """Its parts for the screen hold a call together with its outcome."""
    kind = kind_of(block)
    if kind == "tool-result":
        return _unboxed(block)
    if kind == "tool-error":
        return block | {"type": "tool-result", "is_error": True}
    if kind == "tool-invocation" and isinstance(block.get("toolInvocation"), dict):
        return {**without(block, ["toolInvocation"]), **block["toolInvocation"], "type": "tool-call"}
    if kind == "dynamic-tool":
        return block | {"type": "tool-call"}
    name = kind.removeprefix("tool-")
    if name != kind and name not in _NOT_NAMES:
        return block | {"type": "tool-call", "tool": name}
    return block


def bedrock_result(content: Json) -> Json:
    """What is in a list of one block of text or JSON."""
    block = content[0] if isinstance(content, list) and len(content) == 1 else None
    return first_of(block, "text", "json") if isinstance(block, dict) and [*block] in (["text"], ["json"]) else content


def _unboxed(block: JsonObject) -> JsonObject:
    box = block.get("output")
    if isinstance(box, dict) and box.keys() == {"type", "value"} and box["type"] in _VALUE_TYPES:
        return block | {"output": box["value"], "is_error": box["type"].startswith("error")}
    if isinstance(box, dict) and box.get("type") == "execution-denied":
        return block | {"is_error": True}
    return block


def text_of(block: JsonObject) -> str | None:
    kind = kind_of(block)
    if kind in ("text", "input_text", "output_text", "refusal") or (not kind and "text" in block):
        return as_text(first_of(block, "text", "content", "refusal") or "")
    return None


def result_of(content: Json) -> Json:
    """A tool's answer, which providers often wrap in text blocks."""
    if isinstance(content, dict) and content.get("type") == "text" and content.keys() - {"providerData"} == _TEXT_BLOCK:
        content = [content]
    if isinstance(content, list) and content and all(isinstance(b, dict) and "type" in b for b in content):
        texts = [text for block in content if (text := text_of(block)) is not None]
        content = "\n".join(texts) if len(texts) == len(content) else content
    return parsed(content)


def _texts(blocks: list[JsonObject]) -> list[str]:
    texts = [text for block in blocks if (text := text_of(block)) is not None]
    return texts + [as_text(block) for block in blocks if not kind_of(block) and "text" not in block]


def with_steps(blocks: list[JsonObject]) -> list[tuple[int, JsonObject]]:
    """Each block with the number of its step. The AI SDK puts all the steps of a turn in one message."""
    numbered, step = [], 0
    for at, block in enumerate(blocks):
        if at and kind_of(block) == "step-start":
            step += 1
        numbered.append((step, block))
    return numbered


def texts_by_step(bodies: list[list[JsonObject]]) -> dict[int, list[str]]:
    """A message may give its text twice, as `content` and as `parts`. The form with more blocks goes first."""
    texts: dict[int, list[str]] = {}
    worded = [body for body in bodies if any(_texts(body))]
    for body in sorted(worded or bodies[:1], key=len, reverse=True):
        known = "".join("".join(text.split()) for step in texts.values() for text in step)
        for step, numbered in groupby(with_steps(body), key=lambda pair: pair[0]):
            for text in _texts([block for _, block in numbered]):
                if not known or "".join(text.split()) not in known:
                    texts.setdefault(step, []).append(text)
    return texts
