"""The logs that agent frameworks and gateways keep.

Each file in tests/data/producers is one scripted conversation, as written by google-adk 2.17, inspect-ai 0.3.298,
claude-agent-sdk 0.2, braintrust 0.48, pydantic-ai 2.82, autogen 0.7.5, openai-agents 0.28, @openai/agents-core 0.20,
ai 6 and 7, the openai client, or OpenTelemetry's instrumentation of it (openai-v2 2.4b0 and genai-openai 1.3b0).
"""

import csv
import io
import json
import zipfile
from pathlib import Path

import pytest

from tests.support.spans import outline
from triage.core.errors import InvalidInput
from triage.formats.session_files.reader import Rejected, read_sessions

pytestmark = pytest.mark.standalone

PRODUCERS = Path(__file__).parents[1] / "data/producers"
FIRST = ["Where is order 41?", "lookup_order()", "It arrives on Friday."]
SECOND = ["Cancel it.", "cancel_order()", "I could not cancel it."]


def user(text):
    return {"role": "user", "content": text}


def agent(text):
    return {"role": "assistant", "content": text}


def request(*messages, reply=None, **more):
    response = {"response": {"choices": [{"message": agent(reply)}]}} if reply else {}
    return {"request": {"model": "m", "messages": messages}, **response, **more}


def read(*records):
    return list(read_sessions("\n".join(map(json.dumps, records)).encode()))


def said(session):
    return outline(message.to_json() for message in session.transcript.messages if message.role != "system")


def produced(name):
    (session,) = read_sessions((PRODUCERS / name).read_bytes())
    return session


@pytest.mark.parametrize("name", sorted(path.name for path in PRODUCERS.iterdir()))
def test_what_a_framework_wrote_is_one_whole_conversation(name):
    session = produced(name)
    assert said(session) == FIRST + SECOND
    found, refused = session.transcript.calls
    # OpenAI's Agents SDK for Python logs a result as it printed it for the model.
    result = "{'eta': 'Friday'}" if name == "agents-python.json" else {"eta": "Friday"}
    assert (found.args, found.result, found.failed) == ({"order_id": "41"}, result, False)
    assert (refused.args, refused.failed) == ({"order_id": "41"}, True)
    assert session.not_read == []


@pytest.mark.parametrize(
    ("name", "tokens"), [("inspect-log.json", 40), ("gateway.jsonl", 40), ("claude-sdk-python.jsonl", 20)]
)
def test_tokens_are_those_of_every_turn(name, tokens):
    assert produced(name).transcript.usage.tokens == tokens


def test_the_ai_sdks_error_keeps_its_text():
    assert produced("ai-sdk-6-results.jsonl").transcript.calls[1].result == "already shipped"


def test_samples_of_two_inspect_logs_do_not_share_an_id():
    sample = {"id": 1, "epoch": 1, "target": "", "messages": [user("Hi")]}
    sessions = read({"samples": [sample | {"uuid": "a"}]}, {"samples": [sample | {"uuid": "b"}]})
    assert [(session.id, session.metadata["sample_id"]) for session in sessions] == [("a", 1), ("b", 1)]


def test_inspects_archive_is_refused_with_the_command_that_converts_it():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("_journal/start.json", "{}")
    with pytest.raises(InvalidInput, match="inspect log convert"):
        list(read_sessions(file.getvalue()))


def claude_line(number, kind, **more):
    return {"type": kind, "sessionId": "s1", "uuid": str(number), "parentUuid": None, **more}


def test_claude_code_keeps_a_queued_prompt_and_notes_a_new_kind_of_line():
    (session,) = read(
        claude_line(1, "user", message=user("Hi")),
        claude_line(2, "attachment", attachment={"type": "queued_command", "prompt": "And 8?"}),
        claude_line(3, "attachment", attachment={"type": "todo_reminder"}),
        {"type": "weather", "sessionId": "s1"},
        claude_line(4, "assistant", message=agent("Hello")),
    )
    assert (session.id, said(session)) == ("s1", ["Hi", "And 8?", "Hello"])
    assert session.kinds_not_read == ["a line of type “weather”"]


def test_two_queries_of_one_claude_session_do_not_replace_each_other():
    first = [claude_line(1, "user", message=user("Hi")), claude_line(2, "assistant", message=agent("Hello"))]
    second = [claude_line(3, "user", message=user("Bye")), claude_line(4, "assistant", message=agent("Bye now"))]
    (session,) = read({"messages": first}, {"messages": second})
    assert (session.id, said(session)) == ("s1", ["Hi", "Hello", "Bye", "Bye now"])


OPENING = [user("Hi"), agent("Hello")]


def test_requests_with_ids_of_their_own_are_joined_by_their_history():
    (session,) = read(request(user("Hi"), reply="Hello", id="a"), request(*OPENING, user("Bye"), reply="Bye", id="b"))
    assert (session.id, said(session)) == ("a", ["Hi", "Hello", "Bye", "Bye"])


def test_conversations_that_open_alike_stay_two():
    opening = request(user("Hi"), reply="Hello")
    sessions = read(opening, opening, request(*OPENING, user("A"), reply="a"), request(*OPENING, user("B"), reply="b"))
    assert sorted(map(said, sessions)) == [["Hi", "Hello", "A", "a"], ["Hi", "Hello", "B", "b"]]


def test_whole_sessions_are_never_joined():
    about = {"metadata": {"session_id": "browser-1"}}
    assert len(read({"messages": OPENING, **about}, {"messages": [*OPENING, user("Bye")], **about})) == 2


@pytest.mark.parametrize("retried", [False, True])
def test_a_failed_request_is_in_its_conversation_and_flags_it_unless_retried(retried):
    lines = [request(user("Hi"), reply="Hello"), request(*OPENING, user("Bye"), error="429")]
    (session,) = read(*lines, *[request(*OPENING, user("Bye"), reply="Bye now")] * retried)
    assert said(session) == ["Hi", "Hello", "Bye", *["Bye now"] * retried]
    assert bool(session.flags) is not retried


def test_the_same_words_in_a_later_turn_are_kept():
    (session,) = read(*(request(user("Yes"), reply=reply, session_id="c") for reply in ("Sure?", "Done.")))
    assert said(session) == ["Yes", "Sure?", "Yes", "Done."]


def test_a_tables_requests_are_joined_though_each_has_an_id():
    writer = csv.writer(table := io.StringIO())
    writer.writerow(["id", "request", "response"])
    for number, line in enumerate([request(user("Hi"), reply="Hello"), request(*OPENING, user("Bye"), reply="Bye")]):
        writer.writerow([f"r{number}", json.dumps(line["request"]), json.dumps(line["response"])])
    (session,) = read_sessions(table.getvalue().encode())
    assert (session.id, said(session)) == ("r0", ["Hi", "Hello", "Bye", "Bye"])


def test_an_id_that_a_spreadsheet_gave_a_point_is_the_whole_number():
    (session,) = read_sessions(b"session_id,question,answer\n17,Hi,Hello\n17.0,Bye,Bye\n")
    assert session.id == "17"


@pytest.mark.parametrize("first_line", ["// exported today", "```json"])
def test_json_under_a_stray_line_is_not_taken_for_a_table(first_line):
    first, *_ = read_sessions(f"{first_line}\n{json.dumps({'messages': OPENING}, indent=1)}".encode())
    assert first.line == 1
    assert "not valid JSON" in first.reason


def test_a_request_for_embeddings_is_rejected():
    (item,) = read(request(user("A page"), call_type="aembedding"))
    assert item == Rejected(1, "it is a request for embeddings, and no conversation")


BEDROCK = {
    "input": {"inputBodyJson": {"messages": [user("Hi")]}},
    "output": {"outputBodyJson": {"output": {"message": agent([{"text": "Hello"}])}}},
}


@pytest.mark.parametrize(
    ("record", "wanted"),
    [
        ({"messages": [{"role": "user", "message": "Hi"}, {"role": "bot", "message": "Hello"}]}, ["Hi", "Hello"]),
        (BEDROCK, ["Hi", "Hello"]),
        (request(*OPENING, reply="Hello"), ["Hi", "Hello"]),
        (request(user("Hi"), agent("Dear"), reply="customer"), ["Hi", "Dear", "customer"]),
    ],
)
def test_words_are_found_once(record, wanted):
    assert said(read(record)[0]) == wanted


def test_a_tool_that_anthropic_ran_can_fail():
    error = {"type": "web_search_tool_result_error", "error_code": "unavailable"}
    blocks = [
        {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {"query": "41"}},
        {"type": "web_search_tool_result", "tool_use_id": "s1", "content": error},
    ]
    assert read({"messages": [user("Hi"), agent(blocks)]})[0].transcript.calls[0].failed


REFUND = {"tool": "refund", "tool_input": {"id": 1}}
CHUNK = {"object": "chat.completion.chunk", "choices": [{"delta": {"content": "Hel"}}]}


@pytest.mark.parametrize(
    ("record", "note"),
    [
        ({"messages": [user("Hi"), agent([{"type": "hologram", "data": "x"}])]}, "a part of type “hologram”"),
        ({"messages": [user([{"type": "image_url", "image_url": {"url": "a.png"}}])]}, "an image"),
        ({"messages": [{"role": "user", "utterance": "Hi"}]}, "under no key that Golden knows"),
        ({"messages": [user("Hi"), {"role": "tool", "tool_call_id": "1", "content": "ok"}]}, "call is not in the log"),
        ({"messages": [user("Hi"), agent("Done") | {"did": [{"name": "refund", "args": {}}]}]}, "under “did”"),
        ({"input": "Hi", "output": {"answer": "Done", "intermediate_steps": [[REFUND, "ok"]]}}, "intermediate_steps"),
        ({"messages": [user([{"type": "text_delta", "text": "Hi"}])]}, "of type “text_delta”"),
        ({"input": '[{"role": "user", "content": "Where is ord', "output": "Friday."}, "cut short or broken"),
        (request(user("Hi"), response=[CHUNK, CHUNK]), "a piece of a stream"),
        ({"messages": [user("Hi"), {"kind": "response", "parts": [{"part_kind": "dance"}]}]}, "of type “dance”"),
        ({"messages": [user("Hi"), {"source": "support", "type": "DanceEvent"}]}, "of type “DanceEvent”"),
    ],
)
def test_what_is_not_understood_is_noted(record, note):
    (kind,) = read(record)[0].kinds_not_read
    assert note in kind
