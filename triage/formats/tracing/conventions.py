"""What a span's attributes mean: OpenTelemetry GenAI old and new, OpenInference, and frameworks' own names."""

import re
from typing import Literal, TypeAlias

from triage.core.transcript import Call, Role
from triage.core.values import Json, JsonObject, as_text
from triage.formats.chat.blocks import bedrock_result
from triage.formats.chat.payloads import messages_in, system_messages, tool_arguments, tool_outcome
from triage.formats.chat.printed import flattened_prompt
from triage.formats.files.decoding import parsed
from triage.formats.files.fields import figure_of, first_of
from triage.formats.tracing.span_messages import event_attributes, flattened, received_in_events, sent_in_events
from triage.formats.tracing.spans import Span

Kind: TypeAlias = Literal["model", "tool", "handoff", "scorer", "other"]

_KIND_KEYS = (
    *("openinference.span.kind", "gen_ai.operation.name", "langfuse.observation.type", "langsmith.span.kind"),
    *("traceloop.span.kind", "mlflow.spanType", "ai.operationId", "llm.request.type", "gen_ai.span.kind"),
)
_MODEL_KINDS = re.compile(
    r"llm|chat(_model)?|(text_)?completion|generate_content|call_llm|generation|responses?|ai\.\w+\.do(generate|stream)"
)
_TOOL_KINDS = {"tool", "execute_tool", "ai.toolcall"}
_TOOL_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name")
_TOOL_PREFIX = re.compile(r"^(execute_tool |running tool: |tools/call |tool[.:] ?)|\.tool$")
_ARGUMENTS = (
    *("gen_ai.tool.call.arguments", "gen_ai.tool.args", "gen_ai.tool.arguments", "gen_ai.tool.input"),
    *("tool_arguments", "ai.toolCall.args", "ai.toolCall.input", "gcp.vertex.agent.tool_call_args"),
)
_RESULTS = (
    *("gen_ai.tool.call.result", "gen_ai.tool.result", "gen_ai.tool.output", "tool_response"),
    *("ai.toolCall.result", "ai.toolCall.output", "gcp.vertex.agent.tool_response"),
)
_SENT = ("gen_ai.input.messages", "ai.prompt.messages", "gcp.vertex.agent.llm_request")
_RECEIVED = ("gen_ai.output.messages", "gcp.vertex.agent.llm_response", "pydantic_ai.all_messages")
_LISTS = frozenset((*_SENT, *_RECEIVED))
_INPUTS = (
    *("input.value", "gen_ai.prompt", "gen_ai.input", "ai.prompt", "traceloop.entity.input", "mlflow.spanInputs"),
    *("langfuse.observation.input", "langfuse.trace.input", "request_data", "gen_ai.request.messages"),
)
_OUTPUTS = (
    *("output.value", "gen_ai.completion", "gen_ai.output", "traceloop.entity.output", "mlflow.spanOutputs"),
    *("langfuse.observation.output", "langfuse.trace.output", "response_data", "gen_ai.response.text", "final_result"),
)


def kind_of_span(span: Span) -> Kind:
    attributes = span.attributes
    kinds = [str(attributes[key]).strip('"').lower() for key in attributes.keys() & _KIND_KEYS if attributes[key]]
    if not _TOOL_KINDS.isdisjoint(kinds) or (not kinds and first_of(attributes, *_TOOL_NAMES)):
        if span.name.startswith(("handoff to ", "handoff: ")):
            return "handoff"
        # Google's ADK adds a span that only sums up calls made in parallel.
        return "other" if _tool_name(span).startswith("(merged") else "tool"
    if "scorer" in kinds:
        return "scorer"
    if kinds:
        return "model" if any(map(_MODEL_KINDS.fullmatch, kinds)) else "other"
    signs = ("gen_ai.request.model", "llm.model_name", "gen_ai.prompt.0.role", "llm.input_messages.0.message.role")
    talks = first_of(attributes, *signs, *_SENT) or any(name == "gen_ai.choice" for name, _ in span.events)
    return "model" if talks else "other"


def has_content(span: Span) -> bool:
    """Whether any span but a model's or a tool's may say what was asked and answered."""
    keys = (*_SENT, *_RECEIVED, *_INPUTS, *_OUTPUTS, "ai.response.text", "llm.input_messages.0.message.role")
    return first_of(span.attributes, *keys) is not None or any(name.startswith("gen_ai.") for name, _ in span.events)


def sent(span: Span) -> list[JsonObject]:
    attributes = span.attributes
    messages = (
        _first_read(attributes, _SENT, "user")
        or _numbered_prompt(attributes)
        or sent_in_events(span)
        or _prompt_as_lines(span)
        or _first_read(attributes, _INPUTS, "user")
        or _first_read(event_attributes(span), (*_SENT, "gen_ai.prompt"), "user")
    )
    return system_messages(attributes.get("gen_ai.system_instructions")) + messages


def _prompt_as_lines(span: Span) -> list[JsonObject]:
    """Only a model is sent such a prompt. Anywhere else, the lines are what the user typed."""
    prompt = first_of(span.attributes, *_INPUTS)
    messages = flattened_prompt(prompt) if isinstance(prompt, str) else []
    return messages if messages and kind_of_span(span) == "model" else []


def _numbered_prompt(attributes: JsonObject) -> list[JsonObject]:
    """Nothing if the SDK dropped some of the numbered attributes, and the request is also there whole."""
    if attributes.get("otel.dropped_attributes_count") and isinstance(parsed(attributes.get("input.value")), dict):
        return []
    return flattened(attributes, "llm.input_messages", "user") or flattened(attributes, "gen_ai.prompt", "user")


def received(span: Span) -> list[JsonObject]:
    attributes = span.attributes
    return (
        _first_read(attributes, _RECEIVED, "assistant")
        or flattened(attributes, "llm.output_messages", "assistant")
        or flattened(attributes, "gen_ai.completion", "assistant")
        or _vercel_reply(attributes)
        or received_in_events(span)
        or _first_read(attributes, _OUTPUTS, "assistant")
        or _first_read(event_attributes(span), (*_RECEIVED, "gen_ai.completion"), "assistant")
    )


def executed(span: Span) -> tuple[Json, Call]:
    """The id of a tool span's call, and the call."""
    attributes, events = span.attributes, dict(span.events)
    arguments = first_of(attributes, *_ARGUMENTS, *_INPUTS)
    arguments = events.get("gen_ai.tool.message", {}).get("content") if arguments is None else arguments
    answer = first_of(attributes, *_RESULTS, *_OUTPUTS)
    answer = bedrock_result(parsed(events.get("gen_ai.choice", {}).get("message"))) if answer is None else answer
    result, failed, answered_id = tool_outcome(answer)
    call = Call(_tool_name(span), tool_arguments(arguments))
    if (error := error_of(span)) is not None or attributes.get("gen_ai.tool.status") == "error":
        result, failed = error if result is None else result, True
    call_id = first_of(attributes, "gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id") or answered_id
    return call_id, call.answered(result, marked_failed=failed) if failed or result is not None else call


def error_of(span: Span) -> str | None:
    """None unless the span failed."""
    if span.error is None and not span.attributes.get("error.type"):
        return None
    raised = dict(span.events).get("exception", {}).get("exception.message")
    return as_text(span.error or raised or span.attributes.get("error.type") or "It failed, with no message.")


def tokens_of(span: Span) -> float | None:
    total = figure(span, "gen_ai.usage.total_tokens", "llm.token_count.total", "llm.usage.total_tokens")
    if total is not None:
        return total
    asked = figure(span, "gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt")
    said = figure(span, "gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion")
    return None if asked is None or said is None else asked + said


def figure(span: Span, *keys: str) -> float | None:
    return figure_of(span.attributes, *keys)


def _tool_name(span: Span) -> str:
    name = first_of(span.attributes, *_TOOL_NAMES, "traceloop.entity.name")
    return as_text(name or _TOOL_PREFIX.sub("", span.name) or "unnamed tool")


def _first_read(attributes: JsonObject, keys: tuple[str, ...], role: Role) -> list[JsonObject]:
    for key in keys:
        if key in attributes:
            value = parsed(attributes[key]) if key in _LISTS else attributes[key]
            if not is_cut(value, key) and (found := messages_in(value, role)):
                return found
    return []


def is_cut(value: Json, key: str) -> bool:
    """Whether a list of messages was cut off by a limit on an attribute's length."""
    structured = isinstance(value, str) and key in _LISTS and value.startswith(("[{", '{"'))
    return structured and (not value.rstrip().endswith(("]", "}")) or isinstance(parsed(value), str))


def _vercel_reply(attributes: JsonObject) -> list[JsonObject]:
    text = first_of(attributes, "ai.response.text", "ai.response.object", "ai.result.text")
    calls = parsed(first_of(attributes, "ai.response.toolCalls", "ai.result.toolCalls"))
    return [{"role": "assistant", "content": text, "tool_calls": calls}] if text or calls else []
