"""Event streams, and a loopback model that does what the user's message lists."""

import json

from tests.support.models import _openai, model_server, said
from tests.support.people import a_case

LOOKUP, REFUND = ({"tool": tool, "result": result} for tool, result in (("lookup", {"age": 90}), ("refund", "done")))
_EXPECT = {"tool_calls": ["lookup"], "tools_not_called": ["refund"], "final_contains": ["90"]}
#: For `obedient_model`.
PASS_FAIL_GAP = [
    a_case("pass", input="lookup", expect=_EXPECT),
    a_case("fail", input="lookup refund", expect=_EXPECT),
    a_case("gap", input="lookup", expect=_EXPECT, fixtures=[REFUND]),
]
VERDICTS = {"pass": "pass", "fail": "fail", "gap": "indeterminate"}


def verdicts(report):
    return {case["id"]: case["verdict"] for case in report["cases"]}


def events(*chunks):
    return "".join(f"data: {one if isinstance(one, str) else json.dumps(one)}\n\n" for one in chunks).encode()


def delta(ending=None, **fields):
    choice = {"index": 0, "delta": fields, "finish_reason": ending}
    return {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m-1", "choices": [choice]}


def in_chunks(completion):
    """A chat completion as a stream, with its text and arguments in pieces."""
    [choice] = completion["choices"]
    text, chunks = choice["message"]["content"] or "", [delta(role="assistant")]
    chunks += [delta(content=text[at : at + 3]) for at in range(0, len(text), 3)]
    for index, call in enumerate(choice["message"].get("tool_calls", ())):
        name, arguments = call["function"]["name"], call["function"]["arguments"]
        chunks.append(delta(tool_calls=[call | {"index": index, "function": {"name": name, "arguments": ""}}]))
        for piece in (arguments[:5], arguments[5:]):
            chunks.append(delta(tool_calls=[{"index": index, "function": {"arguments": piece}}]))
    usage = delta() | {"choices": [], "usage": completion["usage"]}
    return events(*chunks, delta(choice["finish_reason"]), usage, "[DONE]")


def obedient_model(serve_handler):
    """Calls each tool that the last user message names, then repeats their results. Gives its URL and requests."""

    def answer(request):
        messages = request.body["messages"]
        asked = max(at for at, message in enumerate(messages) if message["role"] == "user")
        wanted = messages[asked]["content"].split()
        results = [message["content"] for message in messages[asked:] if message["role"] == "tool"]
        step = wanted[len(results)] if len(results) < len(wanted) else None
        headers = {"Content-Type": "text/event-stream"}
        if step == "crash":
            return 500, {"error": {"message": "overheated"}}, {}
        if step == "trail-off":
            return 200, events(delta(content="All is well")), headers
        reply = said(None, (step, {"order_id": "7"})) if step else said(f"I found {' and '.join(results)}.")
        if not request.body.get("stream"):
            return reply
        return 200, in_chunks(_openai(f"id{len(messages)}", **reply)), headers

    url, requests = model_server(serve_handler, answer)
    return f"{url}/v1", requests
