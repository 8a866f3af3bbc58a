"""The JSON body that an HTTP agent expects, with placeholders for the fields of a turn."""

import json
import re

from triage.core.schema import nearest
from triage.core.values import MISSING, Json, JsonObject, as_text, at_path, dumps, leaves

TURN_FIELDS = (
    *("case_id", "trial", "conversation_id", "input", "messages"),
    *("now", "entry_state", "profile_facts", "attachments", "tools_url", "mcp_url"),
)

_PLACEHOLDER = re.compile(r"\{\{\s*([^{}]*?)\s*\}\}")


def usable_template(text: str) -> str:
    if not text.strip():
        return ""
    try:
        dumps(template := json.loads(text))
    except (ValueError, RecursionError) as error:
        raise ValueError(f'not valid JSON ({error}). A placeholder goes in quotes: "{{{{input}}}}"') from None
    names = {path.partition(".")[0] for leaf in leaves(template) for path in _PLACEHOLDER.findall(str(leaf))}
    if unknown := sorted(names - set(TURN_FIELDS)):
        raise ValueError(f'there is no placeholder "{unknown[0]}" (did you mean "{nearest(unknown[0], TURN_FIELDS)}"?)')
    if not names & {"input", "messages"}:
        raise ValueError("it needs {{input}} or {{messages}}, or the agent would not hear the user")
    return text


def filled(template: Json, turn: JsonObject) -> Json:
    """Values go into parsed JSON, once, so that no user's text can change the request's shape."""

    def value(match: re.Match[str]) -> Json:
        return None if (found := at_path(turn, match[1])) is MISSING else found

    if isinstance(template, dict):
        return {key: filled(item, turn) for key, item in template.items()}
    if isinstance(template, list):
        return [filled(item, turn) for item in template]
    if not isinstance(template, str):
        return template
    if whole := _PLACEHOLDER.fullmatch(template):
        return value(whole)
    return _PLACEHOLDER.sub(lambda match: "" if value(match) is None else as_text(value(match)), template)
