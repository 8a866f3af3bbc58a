"""Messages and calls that instrumentation turned into text before it logged them."""

import ast
import re

from triage.core.values import MISSING, JsonObject
from triage.formats.files.decoding import python_literal

_OBJECT = re.compile(r"^\[?\w*(?:ToolCall|FunctionCall|ToolUse|ReasoningItem)\w*\(.*\)\]?$", re.MULTILINE)
_SPEAKER = re.compile(r"^(system|developer|user|human|assistant|ai|tool): ", re.IGNORECASE | re.MULTILINE)
_LONGEST = 100_000


def split_printed_calls(text: str) -> tuple[str, list[JsonObject]]:
    """The words, and the calls that stood among them on lines of their own, as Python prints an SDK's objects."""
    calls: list[JsonObject] = []

    def take(line: re.Match[str]) -> str:
        found = _objects_in(line[0])
        named = [one for one in found if one.get("name") and isinstance(one["name"], str)]
        if not found or any(one.get("type") != "reasoning" and one not in named for one in found):
            return line[0]
        calls.extend(named)
        return ""

    if not text.endswith((")", ")]")) and ")\n" not in text:
        return text, calls
    words = _OBJECT.sub(take, text)
    return (text if words == text else words.strip()), calls


def _objects_in(line: str) -> list[JsonObject]:
    """The line is parsed and never run."""
    try:
        tree = ast.parse(line[:_LONGEST], mode="eval").body
        nodes = tree.elts if isinstance(tree, ast.List) else [tree]
        return [_fields(node) for node in nodes]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []


def _fields(node: ast.expr) -> JsonObject:
    """With those of the objects inside it, as a call's name and arguments are under `function`."""
    fields: JsonObject = {}
    for keyword in node.keywords if isinstance(node, ast.Call) else []:
        if isinstance(keyword.value, ast.Call):
            fields |= _fields(keyword.value)
        elif keyword.arg and (value := python_literal(ast.unparse(keyword.value))) is not MISSING:
            fields[keyword.arg] = value
    return fields


def flattened_prompt(text: str) -> list[JsonObject]:
    """The messages of a prompt that was written as "system: …" and "user: …" lines. Empty if it was not."""
    if not _SPEAKER.match(text):
        return []
    pieces = _SPEAKER.split(text)[1:]
    messages: list[JsonObject] = []
    for role, said in zip(pieces[::2], pieces[1::2], strict=True):
        messages.append({"role": role.lower(), "content": said.strip()})
    has_a_question = any(message["role"] in ("user", "human") for message in messages)
    return messages if has_a_question else []
