"""One call or one result, as each provider and framework spells it."""

from collections.abc import Collection
from dataclasses import replace

from triage.core.errors import InvalidInput
from triage.core.failures import marks_failure
from triage.core.transcript import Call
from triage.core.values import Json, JsonObject
from triage.formats.files.decoding import parsed
from triage.formats.files.fields import first_of

#: The keys under which a message, or a whole reply, lists its calls.
CALL_LISTS = ("calls", "tool_calls", "toolCalls", "toolInvocations", "invalid_tool_calls")
NAME_KEYS = ("tool", "name", "tool_name", "toolName")
ARGS_KEYS = ("args", "arguments", "input", "parameters", "tool_kwargs", "tool_input", "rawInput")
RESULT_KEYS = ("result", "output")
_ID_KEYS = ("tool_call_id", "tool_use_id", "toolUseId", "toolCallId", "call_id", "callId", "id")
_ERROR_KEYS = ("error", "errorText", "exception")
_INNER_KEYS = ("function", "custom")
_HOSTED_ARGS = ("code", "queries", "actions", "revised_prompt")
_FAILED_STATES = ("failed", "failure", "output-error", "output-denied")


def read_call(data: Json) -> Call:
    """A call, with its outcome if that is recorded on the call itself."""
    if not isinstance(data, dict):
        raise InvalidInput("a tool call should be an object")
    data = flattened(data)
    # Inspect gives the name as "function".
    name = first_of(data, *NAME_KEYS, "function")
    if not isinstance(name, str) or not name:
        raise InvalidInput("a tool call has no tool name")
    args = first_of(data, *ARGS_KEYS)
    call = Call(name, {} if args == "" else parsed(args), no_fixture=data.get("no_fixture") is True)
    result = first_of(data, *RESULT_KEYS)
    if result is None:
        result = first_of(data, *_ERROR_KEYS) or None
    failed = marked_failed(data)
    if failed or result is not None or "result" in data or data.get("failed") is False:
        call = call.answered(parsed(result), marked_failed=failed)
        return replace(call, from_backend=data.get("from_backend") is True)
    return call


def hosted_call(item: JsonObject) -> JsonObject:
    """An item of OpenAI's Responses as a call. Each hosted tool has its own names for what went in and out."""
    call: JsonObject = {"name": str(item.get("type")).removesuffix("_call")}
    if first_of(item, *ARGS_KEYS) is None:
        whole = first_key(item, ("action", "operation"))
        given = {key: item[key] for key in _HOSTED_ARGS if item.get(key) is not None}
        call["input"] = item[whole] if whole else given or None
        item = without(item, [whole] if whole else given)
    outcome = first_key(item, ("outputs", "results"))
    if outcome and first_of(item, *RESULT_KEYS) is None:
        return call | without(item, [outcome]) | {"output": item[outcome]}
    return call | item


def flattened(data: JsonObject) -> JsonObject:
    """OpenAI keeps a call's name and arguments one level down."""
    inner = first_of(data, *_INNER_KEYS)
    return data | inner if isinstance(inner, dict) else data


def beside_the_call(data: JsonObject) -> JsonObject:
    """What an object holds besides the call that is read from it."""
    inner_key = first_key(data, _INNER_KEYS)
    inner = data.get(inner_key)
    if isinstance(inner, dict) and first_of(inner, *NAME_KEYS) == first_of(flattened(data), *NAME_KEYS):
        overridden = {f"outer {key}": data[key] for key in inner if isinstance(data.get(key), dict | list)}
        data = without(data, [inner_key]) | inner | overridden
    labels = [key for key in ("type", "role", *NAME_KEYS, *_ID_KEYS) if not isinstance(data.get(key), dict | list)]
    return without(data, [*labels, first_key(data, ARGS_KEYS), first_key(data, RESULT_KEYS)])


def first_key(data: JsonObject, keys: Collection[str]) -> str:
    return next((key for key in keys if data.get(key) is not None), "")


def call_id(data: JsonObject) -> Json:
    return first_of(data, *_ID_KEYS)


def marked_failed(data: JsonObject) -> bool:
    """Said of the call itself, "failed" is a failure. In a result it may be the state of an order."""
    if marks_failure(data) or any(map(data.get, ("failed", *_ERROR_KEYS))):
        return True
    if isinstance(content := data.get("content"), dict) and str(content.get("type")).endswith("_tool_result_error"):
        # A tool that Anthropic runs itself.
        return True
    return any(str(data.get(key)).lower() in _FAILED_STATES for key in ("status", "state"))


def combined(call: Call, other: Call) -> Call:
    """One call from two accounts of it: the fuller arguments, and a failure if either says so."""
    fuller = isinstance(call.args, dict) and isinstance(other.args, dict) and len(other.args) > len(call.args)
    args = other.args if call.args is None or fuller else call.args
    tells_more = call.failed is None or (other.failed and not call.failed)
    return replace(other if tells_more and other.failed is not None else call, args=args)


def without(data: JsonObject, keys: Collection[str]) -> JsonObject:
    return {key: value for key, value in data.items() if key not in keys}
