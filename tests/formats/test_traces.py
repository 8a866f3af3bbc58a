import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.spans import a_turn, answers, asks, chat, otlp_json, outline, root, span, text, tool
from triage.core.session import FlagData, SessionData
from triage.formats.session_files.reader import Rejected, read_sessions
from triage.formats.tracing.assembly import assemble_session
from triage.formats.tracing.spans import Span

pytestmark = pytest.mark.standalone

USER, DONE = text("user", "Where is order 7?"), text("assistant", "Friday.")
WHOLE = ["Where is order 7?", "lookup()", "Friday."]


def session_of(spans):
    return assemble_session(spans).session


def said(session):
    return outline(session.to_json()["messages"])


def read(*records):
    return list(read_sessions("\n".join(map(json.dumps, records)).encode()))


def test_each_public_export_gives_its_sessions_and_calls(public_data):
    for name, expected in json.loads((public_data / "traces.expected.json").read_text()).items():
        sessions = list(read_sessions((public_data / "traces" / name).read_bytes()))
        assert [type(session) for session in sessions] == [SessionData] * expected["sessions"], name
        first = sessions[0].transcript
        assert [call.tool for call in first.calls] == expected["first_session_tools"], name
        assert any((expected["a_user_message_holds"] or "") in m.text for m in first.messages if m.role == "user"), name
        assert first.final_text, name


@settings(max_examples=40)
@given(st.permutations(range(8)), st.lists(st.integers(0, 7), max_size=4))
def test_spans_in_any_order_and_repeated_give_one_conversation(order, repeats):
    history = [USER, asks("lookup", {"order": 1}, "call-1"), answers("{}", "call-1"), DONE]
    spans = a_turn("Where is order 7?", "Friday.") + a_turn("And 8?", "Monday.", trace=2, history=history)
    session = session_of(Span(*spans[n].to_json()) for n in [*order, *repeats])
    assert said(session) == [*WHOLE, "And 8?", "lookup()", "Monday."]
    assert (session.id, session.transcript.usage.tokens) == ("chat-1", 40)


def test_the_same_words_in_a_later_trace_are_another_turn():
    assert (
        said(session_of(a_turn("yes", "Done.") + a_turn("yes", "Done.", trace=2))) == ["yes", "lookup()", "Done."] * 2
    )


@pytest.mark.parametrize("call_id", [None, "reused"])
def test_a_call_made_twice_counts_twice(call_id):
    call, first, second = asks("pay", {"sum": 5}, call_id), answers("busy", call_id), answers("paid", call_id)
    spans = [chat(1, [USER], call), tool(2, "pay", {"sum": 5}, "busy", call_id)]
    spans += [chat(3, [USER, call, first], call), tool(4, "pay", {"sum": 5}, "paid", call_id)]
    spans += [chat(5, [USER, call, first, call, second], DONE)]
    for kept in (spans, spans[::2], spans[1::2]):
        assert [call.result for call in session_of(kept).transcript.calls] == ["busy", "paid"]


def test_a_model_and_a_tool_that_are_instrumented_twice_count_once():
    call = asks("lookup", {"order": 7})
    spans = [chat(1, [USER], call), chat(2, [USER], call, at=1.1, lasts=0.3), tool(3, "lookup", {"order": 7}, "ok")]
    session = session_of([*spans, tool(4, "lookup", {"order": 7}, "ok", parent=3, at=3.1, lasts=0.1)])
    assert (said(session), session.transcript.usage.tokens) == (WHOLE[:2], 10)


def test_a_tool_that_asks_a_model_adds_its_calls_but_not_its_prompt():
    inner = chat(3, [text("user", "Summarise this")], asks("fetch", {}), parent=2)
    spans = [chat(1, [USER], asks("lookup", {})), tool(2, "lookup", {}, "ok", lasts=3), inner]
    assert said(session_of(spans)) == [*WHOLE[:2], "fetch()"]


CALL = {"id": "c", "type": "function", "function": {"name": "lookup", "arguments": '{"order": 7}'}}
BEDROCK = [{"toolUse": {"toolUseId": "c", "name": "lookup", "input": {"order": 7}}}]
VERCEL = {"type": "tool-call", "toolCallId": "c", "toolName": "lookup", "input": {"order": 7}}
VERCEL_RESULT = {"type": "tool-result", "toolCallId": "c", "output": {"type": "json", "value": {"eta": 5}}}
CHAT = [
    {"role": "user", "content": WHOLE[0]},
    {"role": "assistant", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c", "content": '{"eta": 5}'},
]
GEMINI = [
    {"role": "user", "parts": [{"text": WHOLE[0]}]},
    {"role": "model", "parts": [{"functionCall": {"name": "lookup", "args": {"order": 7}}}]},
    {"role": "user", "parts": [{"functionResponse": {"name": "lookup", "response": {"eta": 5}}}]},
]
SPELLINGS = {
    "indexed": {
        "gen_ai.prompt.0.role": "user",
        "gen_ai.prompt.0.content": WHOLE[0],
        "gen_ai.prompt.2.role": "assistant",
        "gen_ai.prompt.2.tool_calls.0.name": "lookup",
        "gen_ai.prompt.2.tool_calls.0.arguments": '{"order": 7}',
        "gen_ai.prompt.10.role": "tool",
        "gen_ai.prompt.10.content": '{"eta": 5}',
        "gen_ai.completion.0.content": "Friday.",
    },
    "whole prompt": {"gen_ai.request.model": "m", "gen_ai.prompt": json.dumps(CHAT), "gen_ai.completion": "Friday."},
    "openinference values": {
        "openinference.span.kind": "LLM",
        "input.value": json.dumps({"messages": CHAT}),
        "output.value": json.dumps({"choices": [{"message": {"role": "assistant", "content": "Friday."}}]}),
    },
    "phoenix lists": {
        "openinference.span.kind": "LLM",
        "llm.input_messages": [
            {"message.role": "user", "message.content": WHOLE[0]},
            {"message": {"role": "assistant", "tool_calls": [{"tool_call": CALL}]}},
            {"message": CHAT[2]},
        ],
        "llm.output_messages": [{"message.role": "assistant", "message.content": "Friday."}],
    },
    "vercel": {
        "ai.operationId": "ai.streamText.doStream",
        "ai.prompt.messages": json.dumps(
            [CHAT[0], {"role": "assistant", "content": [VERCEL]}, {"role": "tool", "content": [VERCEL_RESULT]}]
        ),
        "ai.response.text": "Friday.",
    },
    "adk": {
        "gcp.vertex.agent.llm_request": json.dumps({"contents": GEMINI}),
        "gcp.vertex.agent.llm_response": json.dumps({"content": {"role": "model", "parts": [{"text": "Friday."}]}}),
    },
    "agent span alone": {"input.value": json.dumps({"messages": CHAT}), "output.value": '{"output": "Friday."}'},
}
EVENTS = {
    "events": [
        ("gen_ai.user.message", {"content": WHOLE[0]}),
        ("gen_ai.assistant.message", {"tool_calls": json.dumps([CALL])}),
        ("gen_ai.tool.message", {"id": "c", "content": '{"eta": 5}'}),
        ("gen_ai.choice", {"message": json.dumps({"role": "assistant", "content": "Friday."})}),
    ],
    "strands": [
        ("gen_ai.user.message", {"content": json.dumps([{"text": WHOLE[0]}])}),
        ("gen_ai.assistant.message", {"content": json.dumps(BEDROCK)}),
        ("gen_ai.tool.message", {"content": '[{"toolResult": {"toolUseId": "c", "content": [{"json": {"eta": 5}}]}}]'}),
        ("gen_ai.choice", {"message": json.dumps([{"text": "Friday."}])}),
    ],
    "content events": [
        ("gen_ai.content.prompt", {"gen_ai.prompt": json.dumps(CHAT)}),
        ("gen_ai.content.completion", {"gen_ai.completion": '[{"role": "assistant", "content": "Friday."}]'}),
    ],
}


@pytest.mark.parametrize("name", [*SPELLINGS, *EVENTS])
def test_every_spelling_of_a_conversation_reads_alike(name):
    session = session_of([span(1, SPELLINGS.get(name, {"gen_ai.operation.name": "chat"}), events=EVENTS.get(name, []))])
    assert said(session) == WHOLE
    assert [(call.args, call.result) for call in session.transcript.calls] == [({"order": 7}, {"eta": 5})]


@pytest.mark.parametrize(
    ("attributes", "setting"),
    [
        ({"gen_ai.operation.name": "chat"}, "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"),
        ({"openinference.span.kind": "LLM", "input.value": "__REDACTED__"}, "OPENINFERENCE_HIDE_INPUTS"),
        ({"gen_ai.input.messages": json.dumps([USER])[:40]}, "OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT"),
    ],
)
def test_missing_content_is_said_with_the_setting_that_brings_it(attributes, setting):
    session = session_of([span(1, attributes), span(2, {"gen_ai.tool.name": "lookup"})])
    assert setting in session.metadata["content_not_captured"]
    assert [(call.tool, call.args, call.failed) for call in session.transcript.calls] == [("lookup", None, None)]


def test_an_error_flags_the_session_only_if_it_ended_the_trace():
    spans = [chat(1, [USER], asks("lookup", {})), tool(2, "lookup", {}, None, error="timed out")]
    recovered = session_of([*spans, root()])
    assert (recovered.flags, recovered.transcript.calls[0].failed) == ((), True)
    assert session_of([*spans, root(error="boom")]).flags == (
        FlagData("incident", "The source reports an error: boom"),
    )


def test_a_file_has_a_session_for_each_conversation_and_none_for_other_traffic():
    spans = a_turn("a", "b") + a_turn("c", "d", trace=2, conversation=None) + a_turn("e", "f", trace=3)
    health = span(1, {"http.route": "/health"}, trace=4)
    sessions = list(read_sessions(b"\n".join(otlp_json([one]) for one in [health, *spans])))
    assert [(session.id, len(said(session))) for session in sessions] == [("chat-1", 6), (f"{2:032x}", 3)]
    (rejected,) = read_sessions(otlp_json([health]))
    assert "no model call" in rejected.reason


def test_a_dump_of_the_console_exporter_is_read():
    dumped = {
        "name": "chat",
        "context": {"trace_id": "0x" + "AB" * 16, "span_id": "0x" + "cd" * 8},
        "start_time": "2026-03-01T09:30:00.000000Z",
        "attributes": chat(1, [USER], DONE).attributes,
        "resource": {"attributes": {"service.version": "1.4"}},
    }
    (session,) = read_sessions((json.dumps(dumped, indent=4) + "\n").encode() * 2)
    assert (session.id, session.agent_version, said(session)) == ("ab" * 16, "1.4", [WHOLE[0], "Friday."])


def test_langfuse_tables_are_joined_and_only_a_users_score_flags():
    trace = {"id": "t", "project_id": "p", "name": "n", "timestamp": "2026-03-01 09:30:00", "session_id": "s"}
    trace |= {"input": WHOLE[0], "output": "Friday."}
    call = {"id": "o", "trace_id": "t", "type": "TOOL", "name": "lookup", "start_time": "2026-03-01 09:30:01"}
    scores = [
        {"trace_id": "t", "data_type": "NUMERIC", "name": name, "value": 0, "comment": "Wrong day"}
        for name in ("toxicity", "user-feedback")
    ]
    (session,) = read(call, *scores, trace)
    assert (session.id, said(session), session.metadata["scores"]) == ("s", WHOLE, {"toxicity": 0})
    assert session.flags == (FlagData("low_rating", "Thumbs down: Wrong day"),)


def test_langsmith_runs_are_grouped_by_thread_and_not_by_project():
    def run(number, thread):
        times = {"start_time": f"2026-03-01T09:3{number}:00", "end_time": f"2026-03-01T09:3{number}:09"}
        child = {"id": f"c{number}", "run_type": "tool", "name": "lookup", "inputs": {"order": 7}, **times}
        own = {"id": f"r{number}", "run_type": "chain", "session_id": "project", "child_runs": [child], **times}
        own |= {"extra": {"metadata": {"thread_id": thread}}, "feedback_stats": {"stars": {"n": 1, "avg": 2}}}
        return own | {"inputs": {"question": WHOLE[0]}, "outputs": {"answer": "Friday."}}

    first, second = read({"runs": [run(1, "a"), run(2, "b"), run(3, "a")]})
    assert (first.id, said(first), second.id, said(second)) == ("a", WHOLE * 2, "b", WHOLE)
    assert (first.metadata["rating"], first.metadata["rating_scale"]) == (2, [1, 5])


def _places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from _places(item)


@settings(max_examples=300)
@given(st.data())
def test_a_value_of_the_wrong_kind_anywhere_is_read_or_rejected(data):
    dumps = [{"trace_id": "a", "span_id": "b", "attributes": attributes} for attributes in SPELLINGS.values()]
    others = [
        json.loads(otlp_json(a_turn("a", "b"))),
        {"trace": {"id": "t", "observations": [{"id": "o", "type": "GENERATION", "input": CHAT, "output": [VERCEL]}]}},
        {"id": "r", "run_type": "tool", "inputs": {"input": "{'a': 1}"}, "outputs": {"output": CHAT[2]}},
        {
            "contents": GEMINI,
            "response": {"choices": [{"message": CHAT[1]}]},
            "tools": [CALL],
            "feedback": {"score": 1},
        },
        {"session_id": "s", "user_msg": "a", "tool_calls": [CALL], "final_answer": "b", "time": 1, "error": "x"},
    ]
    record = json.loads(json.dumps(data.draw(st.sampled_from(dumps + others))))
    holder, key = data.draw(st.sampled_from(list(_places(record))))
    holder[key] = data.draw(st.sampled_from([None, True, -1, 1e300, "", "x", "[{", [], [None], [[1]], {}, {"a": [1]}]))
    for item in read(record):
        assert isinstance(item, Rejected) or json.dumps(item.to_json(), allow_nan=False)
