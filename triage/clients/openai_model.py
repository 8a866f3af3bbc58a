"""OpenAI's Chat Completions, and the many servers that copy it."""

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
from triage.core.values import MISSING, Json, JsonObject, at_path, dumps
from triage.formats.chat.messages import read_messages
from triage.formats.chat.openai_chat import arguments_text, result_text
from triage.formats.chat.usage import output_tokens

_WHOLE = ("stop", "tool_calls", "function_call", "eos", "eos_token", "end_turn", "stop_sequence", "")


class OpenAIModel(ApiModel):
    def __init__(self, who: str, url: str, settings: ModelSettings, key: str = "") -> None:
        secret = {"Authorization": f"Bearer {key}"} if key else {}
        endpoint = Endpoint(
            who, api_url(url, "/chat/completions"), secret_headers=secret, retried=RETRIED, harmless=True
        )
        super().__init__(endpoint, settings)

    def request(self, prompt: Prompt) -> JsonObject:
        settings = self._settings
        functions = [
            {"name": wire_name(tool.name), "description": tool.description, "parameters": parameters_of(tool)}
            for tool in prompt.tools.values()
        ]
        body = {
            "model": settings.model,
            "messages": _messages(prompt),
            settings.token_limit_name: settings.max_output_tokens,
            "tools": [{"type": "function", "function": function} for function in functions] or None,
            "temperature": settings.temperature,
            "reasoning_effort": settings.reasoning_effort or None,
        }
        return {key: value for key, value in body.items() if value is not None}

    async def complete(self, prompt: Prompt, deadline: float) -> Completion:
        try:
            return await super().complete(prompt, deadline)
        except AgentError as error:
            if "v1/responses" not in error.raw:
                raise
            advice = "Choose the provider OpenAI Responses: on the command line, openai-responses:NAME."
            raise AgentError(f"{error} {advice}", error.raw) from None

    def _read(self, data: Json, prompt: Prompt) -> Completion:
        native = at_path(data, "choices.0.message")
        if not isinstance(native, dict):
            raise InvalidInput(f"it holds no message: {shorten(dumps(data), 200)}")
        ending = "" if (given := at_path(data, "choices.0.finish_reason")) in (None, MISSING) else str(given)
        bare = Completion(Message("assistant"), ending, self._usage(data.get("usage")), str(data.get("model") or ""))
        if ending not in _WHOLE:
            return self._cut_short(bare)
        message = next(iter(read_messages([native | {"role": "assistant"}])), bare.message)
        calls = tuple(Call(prompt.real_name(call.tool), call.args) for call in message.calls)
        if len(calls) != len(listed := native.get("tool_calls") or []):
            raise InvalidInput('its calls are not under "tool_calls"')
        ids = [call.get("id") or f"step_{len(prompt.steps)}_{place}" for place, call in enumerate(listed)]
        native = native | {"tool_calls": [call | {"id": one} for call, one in zip(listed, ids, strict=True)]}
        return replace(bare, message=replace(message, calls=calls), native=native, call_ids=ids)

    def _usage(self, usage: Json) -> Usage:
        sent, received = count_in(usage, "prompt_tokens"), count_in(usage, "completion_tokens")
        if sent is None or received is None:
            return Usage()
        # Reasoning is paid for as output, though some providers count it beside the completion.
        received = round(max(output_tokens(usage) or received, (count_in(usage, "total_tokens") or 0) - sent))
        cached = min(count_in(usage.get("prompt_tokens_details"), "cached_tokens") or 0, sent)
        return Usage(tokens=sent + received, cost_usd=self._settings.cost(sent, cached, received))


def _messages(prompt: Prompt) -> list[JsonObject]:
    chat: list[JsonObject] = [{"role": "system", "content": prompt.system}] if prompt.system else []
    for place, (message, completion) in enumerate(prompt.history()):
        if completion:
            ids = completion.call_ids
            chat.append(_sent_back(completion))
        else:
            ids = [f"call_{place}_{number}" for number in range(len(message.calls))]
            chat.append(_written(message, ids))
        if prompt.attachments and place == prompt.input_end:
            attach(chat[-1], prompt.attachments)
        for call_id, call in zip(ids, message.calls, strict=True):
            chat.append({"role": "tool", "tool_call_id": call_id, "content": result_text(call)})
    return chat


def _sent_back(completion: Completion) -> JsonObject:
    """The model's own message, with whatever its server added, such as `reasoning_content`."""
    message = {key: value for key, value in completion.native.items() if value not in (None, [])}
    if not completion.call_ids:
        message.setdefault("content", "")
    return message | {"role": "assistant"}


def _written(message: Message, ids: Sequence[str]) -> JsonObject:
    """A message that the model did not write itself."""
    if not message.calls:
        return {"role": message.role, "content": message.content or ""}
    calls = []
    for call_id, call in zip(ids, message.calls, strict=True):
        function = {"name": wire_name(call.tool), "arguments": arguments_text(call)}
        calls.append({"id": call_id, "type": "function", "function": function})
    return {"role": "assistant", "content": message.content, "tool_calls": calls}


def attach(message: JsonObject, attachments: Sequence[Attachment]) -> None:
    text = "\n\n".join([message["content"], *(attached_text(one) for one in attachments if one.text is not None)])
    files = [_file(one) for one in attachments if one.base64 is not None]
    message["content"] = [{"type": "text", "text": text}, *files] if files else text


def _file(attachment: Attachment) -> JsonObject:
    url = data_url(attachment)
    if attachment.media_type.startswith("image/"):
        return {"type": "image_url", "image_url": {"url": url}}
    return {"type": "file", "file": {"filename": attachment.name, "file_data": url}}
