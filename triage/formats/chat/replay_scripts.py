"""A scripted replay: on each line, the replies that a model is to give for one case, or for any."""

from collections.abc import Mapping
from typing import TypeAlias

from triage.core.errors import InvalidInput
from triage.core.transcript import Call, Message
from triage.core.values import Json, as_text
from triage.formats.chat.messages import read_messages
from triage.formats.files.json_records import records

#: The key of the line that names no case.
ANY_CASE = "*"

Script: TypeAlias = Mapping[str, list[Message]]


def read_script(data: bytes) -> Script:
    script: dict[str, list[Message]] = {}
    problems: list[str] = []
    for record in records(data):
        try:
            if record.error:
                raise InvalidInput(record.error)
            case_id, replies = _line(record.value)
            if script.setdefault(case_id, replies) is not replies:
                raise InvalidInput(f'an earlier line has the replies for "{case_id}"')
        except InvalidInput as error:
            problems += error.at(f"line {record.line}").problems
    if problems or not script:
        raise InvalidInput(*problems or ["the script is empty"])
    return script


def _line(line: Json) -> tuple[str, list[Message]]:
    if not isinstance(line, dict) or not isinstance(line.get("replies"), list) or not line["replies"]:
        raise InvalidInput('expected an object with a list of "replies"')
    if unknown := sorted(line.keys() - {"case_id", "replies"}):
        raise InvalidInput(f'unknown key "{unknown[0]}": a line has "replies", and perhaps "case_id"')
    return as_text(line.get("case_id", ANY_CASE)), [_reply(reply) for reply in line["replies"]]


def _reply(reply: Json) -> Message:
    """Text, one call, or an assistant message in any form. Results are dropped: the fixtures give those."""
    if not isinstance(reply, dict):
        return Message("assistant", as_text(reply))
    messages = read_messages([{"role": "assistant"} | ({"calls": [reply]} if "tool" in reply else reply)])
    if len(messages) != 1 or messages[0].role != "assistant" or not (messages[0].text or messages[0].calls):
        raise InvalidInput('a reply should be text, a call with "tool" and "args", or an assistant message')
    calls = tuple(Call(call.tool, {} if call.args is None else call.args) for call in messages[0].calls)
    return Message("assistant", messages[0].content, calls)
