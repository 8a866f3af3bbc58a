"""Loopback servers that speak for OpenAI and Anthropic, and refuse what the real ones refuse."""

import json
import re
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple

#: As an answer: close the connection without a word.
HANG_UP = ("hang up",)


class Request(NamedTuple):
    path: str
    headers: dict
    body: dict


def said(text=None, *calls, ending=None, model="m-1"):
    """A model's reply, for any provider. A call is (tool, arguments)."""
    return {"text": text, "calls": calls, "ending": ending, "model": model}


def in_order(*replies):
    """Gives these replies one after another, and then the last again."""
    waiting = list(replies)
    return lambda request: waiting.pop(0) if len(waiting) > 1 else waiting[0]


def recording_server(serve_handler, answer):
    """`answer` takes a Request, and gives JSON or (status, body, headers). Returns the URL and the requests."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
            requests.append(request)
            if (found := answer(request)) is HANG_UP:
                return
            status, reply, headers = found if isinstance(found, tuple) else (200, found, {})
            data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    return serve_handler(Handler), requests


def model_server(serve_handler, answer):
    """As `recording_server`, but `answer` may give `said(...)`, which is written in the route's own form."""

    def provider(request):
        check, write = {
            "/v1/chat/completions": (_check_openai, _openai),
            "/v1/responses": (_check_responses, _responses),
            "/v1/messages": (_check_claude, _claude),
        }[request.path]
        try:
            check(request)
        except (AssertionError, LookupError) as fault:
            return 400, {"error": {"type": "invalid_request_error", "message": repr(fault)}}, {}
        reply = answer(request)
        sent = request.body.get("messages") or request.body["input"]
        return reply if isinstance(reply, tuple) else write(f"id{len(sent)}", **reply)

    return recording_server(serve_handler, provider)


def _check_schema(schema):
    assert schema["type"] == "object" and not schema.keys() & {"oneOf", "anyOf", "allOf"}, "alternatives at the top"


def _check_responses(request):
    assert request.body.get("tools") != [], "tools may not be empty"
    for tool in request.body.get("tools", ()):
        assert re.fullmatch(r"[\w-]{1,64}", tool["name"])
        _check_schema(tool["parameters"])
    items, waiting = request.body["input"], set()
    for item, following in zip(items, [*items[1:], {}], strict=True):
        if item.get("type") == "function_call":
            waiting.add(item["call_id"])
        elif item.get("type") == "function_call_output":
            waiting.remove(item["call_id"])
        elif item.get("type") == "reasoning":
            assert item["encrypted_content"] and None not in item.values() and following.get("id"), "lone reasoning"
    assert not waiting, "a call has no answer"


def _responses(prefix, text, calls, ending, model):
    output = [{"type": "reasoning", "id": f"rs_{prefix}", "summary": [], "encrypted_content": "Hmm.", "status": None}]
    if text:
        content = [{"type": "output_text", "text": text, "annotations": []}]
        message = {"type": "message", "id": f"msg_{prefix}", "role": "assistant", "status": "completed"}
        output.append(message | {"content": content})
    for number, (tool, args) in enumerate(calls):
        ids = {"id": f"fc_{prefix}_{number}", "call_id": f"{prefix}_{number}"}
        arguments = args if isinstance(args, str) else json.dumps(args)
        output.append({"type": "function_call", "name": tool, "arguments": arguments, "status": "completed"} | ids)
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    usage["input_tokens_details"] = {"cached_tokens": 40, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 4}
    return {
        "id": prefix,
        "object": "response",
        "created_at": 1,
        "model": model,
        "status": "incomplete" if ending else "completed",
        "incomplete_details": {"reason": ending} if ending else None,
        "error": None,
        "output": output,
        "usage": usage,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
    }


def _check_openai(request):
    for tool in request.body.get("tools", ()):
        _check_schema(tool["function"].get("parameters", {"type": "object"}))
    assert request.body.get("tools") != [], "tools may not be empty"
    assert all(re.fullmatch(r"[\w-]{1,64}", tool["function"]["name"]) for tool in request.body.get("tools", ()))
    waiting = set()
    for message in request.body["messages"]:
        if message["role"] == "tool":
            waiting.remove(message["tool_call_id"])
        else:
            assert not waiting, "a call has no answer"
            waiting = {call["id"] for call in message.get("tool_calls") or ()}
    assert not waiting, "a call has no answer"


def _openai(prefix, text, calls, ending, model):
    message = {"role": "assistant", "content": text}
    for number, (tool, args) in enumerate(calls):
        function = {"name": tool, "arguments": args if isinstance(args, str) else json.dumps(args)}
        call = {"id": f"{prefix}_{number}", "type": "function", "function": function}
        message.setdefault("tool_calls", []).append(call)
    choice = {"index": 0, "message": message, "finish_reason": ending or ("tool_calls" if calls else "stop")}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    usage["prompt_tokens_details"] = {"cached_tokens": 40}
    return {
        "id": prefix,
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [choice],
        "usage": usage,
    }


def _check_claude(request):
    assert request.headers["anthropic-version"] == "2026-10-21" and request.body["max_tokens"]
    assert not request.body.keys() & {"temperature", "top_p", "top_k"}
    for tool in request.body.get("tools", ()):
        assert re.fullmatch(r"[\w-]{1,64}", tool["name"])
        _check_schema(tool["input_schema"])
    waiting = []
    for message in request.body["messages"]:
        blocks = message["content"]
        assert message["role"] in ("user", "assistant") and blocks and all(b.get("text") != "" for b in blocks)
        assert [b.get("tool_use_id") for b in blocks[: len(waiting)]] == waiting, "results come first, together"
        assert blocks[-1]["type"] != "thinking" or message is request.body["messages"][-1], "lone thinking"
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
    assert not waiting, "a call has no answer"


def _claude(prefix, text, calls, ending, model):
    blocks = [{"type": "thinking", "thinking": "Hmm.", "signature": "signed"}]
    blocks += [{"type": "text", "text": text}] if text else []
    blocks += [{"type": "tool_use", "id": f"{prefix}_{n}", "name": t, "input": a} for n, (t, a) in enumerate(calls)]
    usage = {"input_tokens": 50, "cache_creation_input_tokens": 10, "cache_read_input_tokens": 40, "output_tokens": 10}
    ending = ending or ("tool_use" if calls else "end_turn")
    message = {"type": "message", "id": prefix, "role": "assistant", "model": model}
    return message | {"content": blocks, "stop_reason": ending, "usage": usage}


def code_in(request):
    """The code that the judge was told to repeat."""
    instructions = request.body.get("system") or request.body.get("instructions")
    return re.search(r'"code": exactly "(\w+)"', instructions or request.body["messages"][0]["content"])[1]


def finds(finding, evidence, model="m-1"):
    """A judge that gives this finding."""

    def judge(request):
        verdict = {"code": code_in(request), "evidence": evidence, "reason": "So it reads.", "finding": finding}
        return said(f"```json\n{json.dumps(verdict)}\n```", model=model)

    return judge
