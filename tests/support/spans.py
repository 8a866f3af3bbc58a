"""Spans for tests, and the requests that carry them."""

import json

from django.test import Client

from triage.formats.tracing.spans import Span

SECOND = 10**9
START = 1_790_000_000 * SECOND


def text(role, content):
    return {"role": role, "parts": [{"type": "text", "content": content}]}


def asks(name, arguments, call_id=None):
    return {"role": "assistant", "parts": [{"type": "tool_call", "id": call_id, "name": name, "arguments": arguments}]}


def answers(response, call_id=None):
    return {"role": "tool", "parts": [{"type": "tool_call_response", "id": call_id, "response": response}]}


def span(number, attributes, *, trace=1, parent=99, at=None, lasts=0.5, **more):
    """Unless told otherwise, it starts at its number in seconds, and is a child of `root`."""
    start = START + trace * 100 * SECOND + int((number if at is None else at) * SECOND)
    ids = f"{trace:032x}", f"{number:016x}", f"{parent:016x}" if parent else ""
    return Span(*ids, more.pop("name", "span"), start, start + int(lasts * SECOND), attributes, **more)


def root(conversation=None, **more):
    named = {"gen_ai.conversation.id": conversation} if conversation else {}
    return span(99, {"gen_ai.operation.name": "invoke_agent", **named}, parent=None, at=0, lasts=50, **more)


def chat(number, sent, received, **more):
    messages = {"gen_ai.input.messages": json.dumps(sent), "gen_ai.output.messages": json.dumps([received])}
    usage = {"gen_ai.usage.input_tokens": 9, "gen_ai.usage.output_tokens": 1}
    return span(number, {"gen_ai.operation.name": "chat", **messages, **usage}, **more)


def tool(number, name, arguments, result, call_id=None, **more):
    given = {"name": name, "call.id": call_id, "call.arguments": json.dumps(arguments), "call.result": result}
    named = {f"gen_ai.tool.{key}": value for key, value in given.items() if value is not None}
    return span(number, {"gen_ai.operation.name": "execute_tool", **named}, **more)


def a_turn(question, reply, *, trace=1, history=(), conversation="chat-1", result='{"eta": "Friday"}'):
    """A question that takes one call of `lookup` to answer."""
    call_id = f"call-{trace}"
    asked, call = [*history, text("user", question)], asks("lookup", {"order": trace}, call_id)
    return [
        chat(1, asked, call, trace=trace),
        tool(2, "lookup", {"order": trace}, result, call_id, trace=trace),
        chat(3, [*asked, call, answers(result, call_id)], text("assistant", reply), trace=trace),
        root(conversation, trace=trace),
    ]


def otlp_json(spans):
    def value(item):
        return {"intValue": str(item)} if isinstance(item, int) else {"stringValue": item}

    listed = [
        {
            "traceId": one.trace_id.upper(),
            "spanId": one.id,
            "parentSpanId": one.parent_id,
            "name": one.name,
            "startTimeUnixNano": str(one.start),
            "endTimeUnixNano": one.end,
            "attributes": [{"key": key, "value": value(item)} for key, item in one.attributes.items()],
            "status": {} if one.error is None else {"code": 2, "message": one.error},
            "aFieldOfTheFuture": True,
        }
        for one in spans
    ]
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": listed}]}]}).encode()


def post_spans(person, body, content_type="application/json", path="/v1/traces", **headers):
    body = body if isinstance(body, bytes) else otlp_json(body)
    headers = {"Authorization": f"Bearer {person.token}"} | {k.replace("_", "-"): v for k, v in headers.items()}
    return Client().generic("POST", path, body, headers=headers, CONTENT_TYPE=content_type)


def outline(messages):
    """A session's messages, as JSON, in few words: what was said, and each call's name."""
    return [part for m in messages for part in [m["content"], *(c["tool"] + "()" for c in m.get("calls", ()))] if part]
