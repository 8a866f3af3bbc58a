"""One conversation in every dialect."""

import pytest

from triage.core.errors import InvalidInput
from triage.core.transcript import Call, Message
from triage.formats.chat.messages import read_messages
from triage.formats.chat.openai_chat import to_openai

pytestmark = pytest.mark.standalone

CALLS = (Call("find", {"id": 7}, {"eta": "Friday"}, False), Call("pay", {}, "Error: declined", True))
WANTED = (Message("user", "Hi"), Message("assistant", "Looking.", CALLS), Message("assistant", "Friday."))
FOUND, DECLINED = '{"eta": "Friday"}', "Error: declined"
USES = [
    {"type": "tool_use", "id": "1", "name": "find", "input": {"id": 7}},
    {"type": "tool_use", "id": "2", "name": "pay", "input": {}},
]

DIALECTS = {
    "ours": [message.to_json() for message in WANTED],
    "openai chat": to_openai(WANTED),
    "openai responses": [
        {"role": "user", "content": [{"type": "input_text", "text": "Hi"}]},
        {"type": "reasoning", "summary": []},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Looking."}]},
        {"type": "function_call", "id": "fc1", "call_id": "1", "name": "find", "arguments": '{"id": 7}'},
        {"type": "function_call", "id": "fc2", "call_id": "2", "name": "pay", "arguments": ""},
        {"type": "function_call_output", "call_id": "2", "output": DECLINED},
        {"type": "function_call_output", "call_id": "1", "output": FOUND},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Friday."}]},
    ],
    "anthropic": [
        {"role": "user", "content": "Hi"},
        {
            "role": "assistant",
            "content": [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Looking."}, *USES],
        },
        {
            "role": "user",
            "content": [
                {"type": "tool_result", "tool_use_id": "1", "content": [{"type": "text", "text": FOUND}]},
                {"type": "tool_result", "tool_use_id": "2", "content": DECLINED, "is_error": True},
            ],
        },
        {"role": "assistant", "content": "Friday."},
    ],
    "langchain": [
        {"type": "human", "data": {"content": "Hi"}},
        {
            "type": "ai",
            "content": [{"type": "text", "text": "Looking."}, *USES],
            "tool_calls": [{"name": use["name"], "args": use["input"], "id": use["id"]} for use in USES],
        },
        {"type": "tool", "tool_call_id": "1", "content": FOUND, "status": "success"},
        {"type": "tool", "tool_call_id": "2", "content": DECLINED, "status": "error"},
        {"lc": 1, "type": "constructor", "id": ["langchain", "schema", "AIMessage"], "kwargs": {"content": "Friday."}},
    ],
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_reads_alike(dialect):
    assert read_messages(DIALECTS[dialect]) == WANTED


@pytest.mark.parametrize(
    ("result", "failed"),
    [
        ("ERROR - no", True),
        ("errors: none", False),
        ("No error", False),
        ({"error": ""}, False),
        ('{"error": "x"}', True),
    ],
)
def test_a_result_can_say_that_its_call_failed(result, failed):
    [message] = read_messages([{"role": "assistant", "calls": [{"tool": "f", "result": result, "failed": False}]}])
    assert message.calls[0].failed is failed


@pytest.mark.parametrize("item", [{"role": "robot"}, "hello", {"role": "assistant", "tool_calls": [{"id": "1"}]}])
def test_a_message_that_might_hide_a_call_is_unreadable_rather_than_skipped(item):
    with pytest.raises(InvalidInput, match="message 1"):
        read_messages([item])
