"""OpenAI's Responses API. The provider is asked to store nothing, so every request holds the whole conversation."""

from collections.abc import Sequence
from dataclasses import replace

from triage.clients.agents import AgentError
from triage.clients.api_model import ApiModel
from triage.clients.chat import (
    RETRIED,
    Completion,
    Prompt,
    api_url,
    attached_text,
    count_in,
    data_url,
    parameters_of,
    wire_name,
)
from triage.clients.endpoint import Endpoint
from triage.core.cases.case import Attachment
from triage.core.connections.settings import ModelSettings
from triage.core.errors import InvalidInput
from triage.core.text import shorten
from triage.core.transcript import Call, Message, Usage
from triage.core.values import Json, JsonObject, at_path, dumps
from triage.formats.chat.blocks import blocks_of, text_of
from triage.formats.chat.openai_chat import arguments_text, result_text
from triage.formats.files.decoding import parsed


class ResponsesModel(ApiModel):
    def __init__(self, who: str, url: str, settings: ModelSettings, key: str = "") -> None:
        secret = {"Authorization": f"Bearer {key}"} if key else {}
        endpoint = Endpoint(who, api_url(url, "/responses"), secret_headers=secret, retried=RETRIED, harmless=True)
        super().__init__(endpoint, settings)

    def request(self, prompt: Prompt) -> JsonObject:
        settings = self._settings
        body: JsonObject = {
            "model": settings.model,
            "input": _items(prompt),
            "max_output_tokens": settings.max_output_tokens,
            "store": False,
        }
        if prompt.system:
            body["instructions"] = prompt.system
        for tool in prompt.tools.values():
            # Strict mode, this API's default, would make every optional argument a required one.
            function = {"type": "function", "name": wire_name(tool.name), "strict": False}
            described = {"description": tool.description, "parameters": parameters_of(tool)}
            body.setdefault("tools", []).append(function | described)
        if settings.temperature is not None:
            body["temperature"] = settings.temperature
        if settings.reasoning_effort:
            body["reasoning"] = {"effort": settings.reasoning_effort}
            # OpenAI sends this unasked. Other servers want asking, and a model that does not reason refuses it.
            body["include"] = ["reasoning.encrypted_content"]
        return body

    def _read(self, data: Json, prompt: Prompt) -> Completion:
        items = data.get("output") if isinstance(data, dict) else None
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise InvalidInput(f"it holds no output: {shorten(dumps(data), 200)}")
        if data.get("error"):
            raise AgentError(f"{self._endpoint.who} failed: {shorten(dumps(data['error']), 300)}", dumps(data))
        ending = _ending(data, items)
        bare = Completion(Message("assistant"), ending, self._usage(data.get("usage")), str(data.get("model") or ""))
        if ending != "completed":
            return self._cut_short(bare)
        texts, calls, ids = [], [], []
        for item in items:
            if item.get("type") == "message":
                texts.append("".join(text_of(block) or "" for block in blocks_of(item.get("content"))))
            elif item.get("type") == "function_call":
                if not isinstance(item.get("call_id"), str) or not isinstance(item.get("name"), str):
                    raise InvalidInput("a tool call has no id or no name")
                calls.append(Call(prompt.real_name(item["name"]), parsed(item.get("arguments") or "{}")))
                ids.append(item["call_id"])
            elif item.get("type") != "reasoning":
                raise InvalidInput(f"it holds an item of an unknown type: {shorten(dumps(item), 200)}")
        message = Message("assistant", "\n".join(texts) or None, tuple(calls))
        return replace(bare, message=message, native=items, call_ids=ids)

    def _usage(self, usage: Json) -> Usage:
        sent, received = count_in(usage, "input_tokens"), count_in(usage, "output_tokens")
        if sent is None or received is None:
            return Usage()
        received = max(received, (count_in(usage, "total_tokens") or 0) - sent)
        cached = min(count_in(usage.get("input_tokens_details"), "cached_tokens") or 0, sent)
        return Usage(tokens=sent + received, cost_usd=self._settings.cost(sent, cached, received))


def _ending(response: JsonObject, items: list[JsonObject]) -> str:
    """Only "completed" is whole, and only if no item says otherwise."""
    if isinstance(reason := at_path(response, "incomplete_details.reason"), str):
        return f"incomplete: {reason}"
    for item in items:
        if item.get("status") not in (None, "completed"):
            return str(item["status"])
    return str(response.get("status") or "no status")


def _items(prompt: Prompt) -> list[JsonObject]:
    items: list[JsonObject] = []
    for place, (message, completion) in enumerate(prompt.history()):
        if completion:
            ids = completion.call_ids
            items += _sent_back(completion)
        else:
            ids = [f"call_{place}_{number}" for number in range(len(message.calls))]
            attachments = prompt.attachments if place == prompt.input_end else ()
            items += _written(message, ids, attachments)
        for call_id, call in zip(ids, message.calls, strict=True):
            items.append({"type": "function_call_output", "call_id": call_id, "output": result_text(call)})
    return items


def _sent_back(completion: Completion) -> list[JsonObject]:
    """The model's own items, in their order. The API refuses a null, and reasoning that nothing follows."""
    items = [{key: value for key, value in item.items() if value is not None} for item in completion.native]
    while items and items[-1]["type"] == "reasoning":
        items.pop()
    return items


def _written(message: Message, ids: Sequence[str], attachments: Sequence[Attachment]) -> list[JsonObject]:
    """A message that the model did not write itself."""
    items: list[JsonObject] = []
    if attachments:
        parts = [{"type": "input_text", "text": message.text}, *map(_file, attachments)]
        items.append({"role": message.role, "content": parts})
    elif message.text:
        items.append({"role": message.role, "content": message.text})
    for call_id, call in zip(ids, message.calls, strict=True):
        function = {"name": wire_name(call.tool), "arguments": arguments_text(call)}
        items.append({"type": "function_call", "call_id": call_id} | function)
    return items


def _file(attachment: Attachment) -> JsonObject:
    if attachment.base64 is None:
        return {"type": "input_text", "text": attached_text(attachment)}
    if attachment.media_type.startswith("image/"):
        return {"type": "input_image", "image_url": data_url(attachment), "detail": "auto"}
    return {"type": "input_file", "filename": attachment.name, "file_data": data_url(attachment)}
