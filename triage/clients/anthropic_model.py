"""Anthropic's Messages API."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from triage.clients.api_model import ApiModel
from triage.clients.chat import RETRIED, Completion, Prompt, api_url, attached_text, count_in, parameters_of, wire_name
from triage.clients.endpoint import Endpoint
from triage.core.cases.case import Attachment
from triage.core.connections.settings import ModelSettings
from triage.core.errors import InvalidInput
from triage.core.text import shorten
from triage.core.transcript import Call, Message, Usage
from triage.core.values import Json, JsonObject, dumps
from triage.formats.chat.openai_chat import result_text

API_VERSION = "2026-10-21"

#: New endings may come at any time, and one that is not known here is not taken for a whole reply.
_WHOLE = ("end_turn", "stop_sequence", "tool_use", "pause_turn")


class AnthropicModel(ApiModel):
    def __init__(self, who: str, url: str, settings: ModelSettings, key: str = "") -> None:
        endpoint = Endpoint(
            who,
            api_url(url, "/messages"),
            headers={"anthropic-version": API_VERSION},
            secret_headers={"x-api-key": key} if key else {},
            retried=RETRIED,
            harmless=True,
        )
        super().__init__(endpoint, settings)

    def request(self, prompt: Prompt) -> JsonObject:
        system = [prompt.system, *(message.text for message in prompt.messages if message.role == "system")]
        by_role = groupby((turn for turn in _turns(prompt) if turn[1]), key=lambda turn: turn[0])
        body = {
            "model": self._settings.model,
            "max_tokens": self._settings.max_output_tokens,
            "system": "\n\n".join(filter(None, system)),
            "messages": [{"role": role, "content": [b for _, part in run for b in part]} for role, run in by_role],
            "tools": [
                {"name": wire_name(tool.name), "description": tool.description, "input_schema": parameters_of(tool)}
                for tool in prompt.tools.values()
            ],
            "output_config": {"effort": effort} if (effort := self._settings.reasoning_effort) else None,
        }
        return {key: value for key, value in body.items() if value}

    def _read(self, data: Json, prompt: Prompt) -> Completion:
        blocks = data.get("content") if isinstance(data, dict) else None
        if not isinstance(blocks, list) or not all(isinstance(block, dict) for block in blocks):
            raise InvalidInput(f"it holds no message: {shorten(dumps(data), 200)}")
        ending, uses = str(data.get("stop_reason")), [block for block in blocks if block.get("type") == "tool_use"]
        bare = Completion(Message("assistant"), ending, self._usage(data.get("usage")), str(data.get("model") or ""))
        if ending not in _WHOLE:
            return self._cut_short(bare)
        if not all(isinstance(use.get(key), str) for use in uses for key in ("id", "name")):
            raise InvalidInput("a tool call has no id or no name")
        text = "".join(str(block.get("text") or "") for block in blocks if block.get("type") == "text")
        calls = tuple(Call(prompt.real_name(use["name"]), use.get("input")) for use in uses)
        message, ids = Message("assistant", text or None, calls), [use["id"] for use in uses]
        return replace(bare, message=message, paused=ending == "pause_turn", native=blocks, call_ids=ids)

    def _usage(self, usage: Json) -> Usage:
        fresh, received = count_in(usage, "input_tokens"), count_in(usage, "output_tokens")
        if fresh is None or received is None:
            return Usage()
        cached = count_in(usage, "cache_read_input_tokens") or 0
        sent = fresh + cached + (count_in(usage, "cache_creation_input_tokens") or 0)
        return Usage(tokens=sent + received, cost_usd=self._settings.cost(sent, cached, received))


def _turns(prompt: Prompt) -> Iterator[tuple[str, list[JsonObject]]]:
    """Each (role, blocks). Neighbours of one role are joined afterwards, which puts results before any text."""
    for number, (message, completion) in enumerate(prompt.history()):
        if completion:
            yield "assistant", _sent_back(completion)
            yield "user", _results(completion.call_ids, message.calls)
        elif message.role != "system":
            ids = [f"call_{number}_{place}" for place in range(len(message.calls))]
            files = [_file(one) for one in prompt.attachments if number == prompt.input_end]
            text = [{"type": "text", "text": message.text}] if message.text else []
            yield message.role, [*files, *text, *map(_use, ids, message.calls)]
            yield "user", _results(ids, message.calls)


def _sent_back(completion: Completion) -> list[JsonObject]:
    """The model's own blocks. The API refuses an empty text, and thinking that nothing follows."""
    blocks = [block for block in completion.native if block.get("text") != ""]
    while blocks and not completion.paused and blocks[-1].get("type") in ("thinking", "redacted_thinking"):
        blocks.pop()
    return blocks


def _use(call_id: str, call: Call) -> JsonObject:
    arguments = call.args if isinstance(call.args, dict) else {}
    return {"type": "tool_use", "id": call_id, "name": wire_name(call.tool), "input": arguments}


def _results(ids: Sequence[str], calls: Sequence[Call]) -> list[JsonObject]:
    return [
        {"type": "tool_result", "tool_use_id": one, "content": result_text(call)}
        | ({"is_error": True} if call.failed or call.no_fixture else {})
        for one, call in zip(ids, calls, strict=True)
    ]


def _file(attachment: Attachment) -> JsonObject:
    if attachment.base64 is None:
        return {"type": "text", "text": attached_text(attachment)}
    source = {"type": "base64", "media_type": attachment.media_type, "data": "".join(attachment.base64.split())}
    return {"type": "image" if attachment.media_type.startswith("image/") else "document", "source": source}
