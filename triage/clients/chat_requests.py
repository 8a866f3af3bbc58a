"""A turn in the form that each kind of endpoint expects."""

import base64

from triage.clients.agents import UserTurn
from triage.core.cases.case import Attachment
from triage.core.connections.settings import HttpShape
from triage.core.values import Json, JsonObject
from triage.formats.chat.openai_chat import to_openai
from triage.formats.chat_endpoints.ui_messages import to_ui_messages


def request_body(turn: UserTurn, shape: HttpShape) -> Json:
    """A request template, if there is one, gets `messages` in the endpoint's form."""
    fields = turn.to_json()
    if shape.protocol == "ai-sdk":
        fields |= {"id": turn.conversation_id, "trigger": "submit-message", "messages": _ui_messages(turn)}
    elif shape.protocol == "openai-chat":
        fields["messages"] = _chat_messages(turn)
        if not shape.request_template:
            # Many such servers refuse a key that they do not know, so the addresses go only in the headers.
            streaming = {"stream": True, "stream_options": {"include_usage": True}} if shape.stream else {}
            return {"model": shape.model, "messages": fields["messages"], **streaming}
    return shape.request(fields)


def _end_of_input(turn: UserTurn) -> int:
    """The attachments go with the last message of the case's input."""
    return min(len(turn.case.messages), len(turn.messages))


def _chat_messages(turn: UserTurn) -> list[JsonObject]:
    """Such an endpoint has no field for what the agent knows at the start, so it is told as a model is."""
    from triage.clients.model_agent import known_at_start
    from triage.clients.openai_model import attach

    messages = to_openai(turn.messages)
    if turn.case.attachments:
        attach(messages[len(to_openai(turn.messages[: _end_of_input(turn)])) - 1], turn.case.attachments)
    if known := "\n\n".join(filter(None, known_at_start(turn.case))):
        messages.insert(0, {"role": "system", "content": known})
    return messages


def _ui_messages(turn: UserTurn) -> list[JsonObject]:
    messages = to_ui_messages(turn.messages)
    carrier = messages[len(to_ui_messages(turn.messages[: _end_of_input(turn)])) - 1]
    carrier["parts"] += map(_file_part, turn.case.attachments)
    return messages


def _file_part(attachment: Attachment) -> JsonObject:
    encoded = attachment.base64 or base64.b64encode((attachment.text or "").encode()).decode()
    url = f"data:{attachment.media_type};base64,{''.join(encoded.split())}"
    return {"type": "file", "mediaType": attachment.media_type, "filename": attachment.name, "url": url}
