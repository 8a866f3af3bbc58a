"""Whether a reply was cut short, as each provider and framework says so."""

import re

from triage.core.cases.tool_kinds import name_words
from triage.core.values import Json, JsonObject
from triage.formats.chat.calls import without
from triage.formats.chat.messages import plain_item, speaker_of
from triage.formats.files.fields import objects

_ENDING_KEYS = ("stop_reason", "stopReason", "finish_reason", "finishReason", "done_reason")
#: Where a reply or a message keeps what the provider said of it.
_WRAPPERS = ("response_metadata", "metadata", "additional_kwargs", "response", "choices", "candidates")
_CUT_SHORT = {
    # OpenAI, and the servers that copy it
    "length", "content_filter", "incomplete", "max_output_tokens", "max_completion_tokens", "model_length",
    "insufficient_system_resource", "truncated",
    # Anthropic and Bedrock
    "max_tokens", "refusal", "pause_turn", "model_context_window_exceeded", "schema_enforcement_failed",
    "content_filtered", "guardrail_intervened", "malformed_model_output", "malformed_tool_use",
    # Gemini
    "safety", "recitation", "blocklist", "prohibited_content", "spii", "malformed_function_call",
    # The adapters, for a framework's own limit on requests, calls, tokens or time
    "usage_limit",
}  # fmt: skip
_ENUM_NAME = re.compile(r"^[\w.]*reason\.", re.IGNORECASE)


def cut_short(reply: JsonObject) -> str:
    """The ending that shows it, or "". A message that the agent went on from does not count."""
    items = [plain_item(item) for item in objects(reply.get("messages"))]
    closing, last = [reply], None
    for item in items:
        if speaker_of(item) == "assistant":
            last = item
        elif speaker_of(item) == "user" and last:
            closing.append(last)
    closing += [last] if last else []
    return next(filter(None, map(_ending, closing)), "")


def _ending(data: JsonObject) -> str:
    for key in _ENDING_KEYS:
        if _spelt_alike(data.get(key)) in _CUT_SHORT:
            return _spelt_alike(data[key])
    if data.get("status") == "incomplete" or data.get("incomplete_details"):
        return "incomplete"
    if any(part.get("state") == "streaming" for part in objects(data.get("parts"))[-1:]):
        return "streaming"
    for key in _WRAPPERS:
        inner = data.get(key)
        for wrapper in objects(inner if isinstance(inner, list) else [inner])[:1]:
            # A status in `metadata` is the application's own: that of a form or an order, say.
            if found := _ending(without(wrapper, ["status"]) if key == "metadata" else wrapper):
                return found
    return ""


def _spelt_alike(ending: Json) -> str:
    """`FinishReason.MAX_TOKENS`, `maxTokens`, `content-filter` and `content_filter: hate` among them."""
    if isinstance(ending, dict):
        ending = ending.get("unified") or ending.get("reason")
    name = _ENUM_NAME.sub("", str(ending).partition(":")[0][:100])
    return "_".join(name_words(name.replace(".", " ")))
