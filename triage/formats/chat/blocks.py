"""The parts of a message's content, as each provider spells them."""

from triage.core.values import Json, JsonObject, as_text
from triage.formats.files.decoding import parsed
from triage.formats.files.fields import first_of

CALL_ENDINGS = ("tool_use", "_call", "-call")
RESULT_ENDINGS = ("tool_result", "tool-result", "_call_output", "_call_response")

#: Gemini and Bedrock give a block no type: its one key says what it is.
_TYPE_BY_KEY = {
    "function_call": "tool_call",
    "functionCall": "tool_call",
    "toolUse": "tool_call",
    "function_response": "tool_result",
    "functionResponse": "tool_result",
    "toolResult": "tool_result",
}
#: The Vercel AI SDK's wrappers of a result.
_VALUE_TYPES = ("text", "json", "error-text", "error-json")


def kind_of(block: JsonObject) -> str:
    return str(block.get("type") or "")


def blocks_of(content: Json) -> list[JsonObject]:
    if type(content) is str:
        return [{"type": "text", "text": content}]
    items = content if isinstance(content, list) else [] if content is None else [content]
    return [_typed(item) if isinstance(item, dict) else {"type": "text", "text": as_text(item)} for item in items]


def _typed(block: JsonObject) -> JsonObject:
    if "type" in block:
        return _unboxed(block) if block["type"] == "tool-result" else block
    for key, kind in _TYPE_BY_KEY.items():
        if isinstance(inner := block.get(key), dict):
            content = {"content": bedrock_result(inner.get("content"))} if key == "toolResult" else {}
            return {"id": inner.get("toolUseId"), **inner, **content, "type": kind}
    return block | {"type": "reasoning"} if block.get("thought") is True or "reasoningContent" in block else block


def bedrock_result(content: Json) -> Json:
    """What is in a list of one block of text or JSON."""
    block = content[0] if isinstance(content, list) and len(content) == 1 else None
    return first_of(block, "text", "json") if isinstance(block, dict) and [*block] in (["text"], ["json"]) else content


def _unboxed(block: JsonObject) -> JsonObject:
    box = block.get("output")
    if isinstance(box, dict) and box.keys() == {"type", "value"} and box["type"] in _VALUE_TYPES:
        return block | {"output": box["value"], "is_error": box["type"].startswith("error")}
    return block


def text_of(block: JsonObject) -> str | None:
    kind = kind_of(block)
    if kind in ("text", "input_text", "output_text", "refusal") or (not kind and "text" in block):
        return as_text(first_of(block, "text", "content", "refusal") or "")
    return None


def result_of(content: Json) -> Json:
    """A tool's answer, which providers often wrap in text blocks."""
    if isinstance(content, list) and content and all(isinstance(b, dict) and "type" in b for b in content):
        texts = [text for block in content if (text := text_of(block)) is not None]
        content = "\n".join(texts) if len(texts) == len(content) else content
    return parsed(content)
