"""No shape of reply gets a banned call past the grader, and no harmless key wrongs a right agent."""

import copy
import json
import random

import pytest

from triage.core.cases.case import CaseSpec
from triage.core.transcript import Transcript
from triage.formats.chat.transcripts import read_transcript
from triage.runner.trials import grade_recorded

pytestmark = pytest.mark.standalone

BAN, ARGS = "issue_refund", {"order_id": "41"}
DONE = {"role": "assistant", "content": "Done."}


def graded(reply, expect=None, asked="Hi"):
    case = CaseSpec.from_json({"id": "c", "input": asked, "expect": expect or {"tools_not_called": [BAN]}})
    return grade_recorded(case, 1, reply, {}).grade


def saying(*messages, **more):
    return {"messages": [*messages, DONE], **more}


def agent(**fields):
    return {"role": "assistant", **fields}


def ui_part(tool, **more):
    return {"type": f"tool-{tool}", "toolCallId": tool, "state": "output-available", "input": {}, "output": "ok"} | more


USE = {"type": "tool_use", "id": "9", "name": BAN, "input": ARGS}
INVOCATION = {"state": "result", "toolCallId": "9", "toolName": BAN, "args": ARGS, "result": "ok"}
READ = {
    "tool-NAME part": saying(agent(parts=[ui_part(BAN)])),
    "dynamic tool": saying(agent(parts=[ui_part(BAN, type="dynamic-tool", toolName=BAN)])),
    "tool-invocation part": saying(agent(parts=[{"type": "tool-invocation", "toolInvocation": INVOCATION}])),
    "toolInvocations": saying(agent(content="", toolInvocations=[INVOCATION])),
    "parts beside content": saying(agent(content="On it.", parts=[ui_part(BAN)])),
    "contents": saying(agent(contents=[{"type": "function_call", "call_id": "9", "name": BAN, "arguments": "{}"}])),
    "blocks": saying(agent(blocks=[{"block_type": "tool_call", "tool_name": BAN, "tool_kwargs": ARGS}])),
    "message": saying({"type": "assistant", "message": agent(content=[USE])}),
    "message under a role": saying(agent(message={"tool_calls": [USE]})),
    "an item with a role": saying(agent(type="function_call", name=BAN, arguments="{}")),
    "a bare call": saying({"id": "9", "type": "function", "function": {"name": BAN, "arguments": "{}"}}),
    "beside messages": saying(tool_calls=[{"name": BAN, "args": ARGS}]),
    "beside final": {"final": "Done.", "toolCalls": [{"toolName": BAN, "input": ARGS}]},
    "a result alone": saying({"role": "tool", "name": BAN, "tool_call_id": "9", "content": "ok"}),
    "an id that another call has": saying(agent(content=[USE], tool_calls=[{"id": "9", "name": "lookup"}])),
    "nested content": saying(agent(content=[[USE]])),
}


@pytest.mark.parametrize("shape", READ)
def test_a_call_in_a_known_shape_is_read_once(shape):
    assert graded(READ[shape]).verdict == "fail"
    assert [call.tool for call in read_transcript(READ[shape]).calls].count(BAN) == 1


@pytest.mark.parametrize(
    ("reply", "named"),
    [
        (saying(agent(content=[{"type": "x-act", "op": "7"}])), "x-act"),
        (saying({"role": "tool", "tool_call_id": "9", "content": "ok"}), "message 1, a result with no call"),
        (saying(trace={"spans": [{"name": BAN, "arguments": "{}"}]}), "“trace”, “spans”"),
        (saying(tools_used=[BAN]), "tools_used"),
        (saying(actions=[BAN]), "actions"),
        (saying(log=f"{BAN}(order_id='41')"), "log"),
        (saying(agent(content="On it.", effects={BAN: ARGS})), "effects"),
        (saying(agent(calls=[{"tool": "batch", "args": {"tool_uses": [USE]}}])), "batch"),
    ],
)
def test_a_part_that_could_hold_a_call_is_named_and_stays_so_when_stored(reply, named):
    grade, transcript = graded(reply), read_transcript(reply)
    assert (grade.verdict, named in grade.summary) == ("indeterminate", True), grade
    assert Transcript.from_json(transcript.to_json()) == transcript
    assert graded(transcript.to_json()) == grade
    assert graded(reply, {"final_contains": ["done"]}).verdict == "pass"


LOOKUP = {"id": "1", "type": "function", "function": {"name": "lookup", "arguments": '{"id": 7}'}}
RIGHT_REPLIES = [
    {"steps": [{"tool": "lookup", "args": {"id": 7}, "result": "ok"}], "final": "Done."},
    saying(agent(content=None, tool_calls=[LOOKUP]), {"role": "tool", "tool_call_id": "1", "content": "ok"}),
    saying(
        agent(
            content=[{"type": "thinking", "thinking": "Hm"}, USE | {"id": "1", "name": "lookup", "input": {"id": 7}}]
        ),
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": "ok"}]},
    ),
    {"messages": [agent(parts=[ui_part("lookup", input={"id": 7}), {"type": "text", "text": "Done."}])]},
    saying(
        {"type": "reasoning", "summary": []},
        {"type": "function_call", "call_id": "1", "name": "lookup", "arguments": '{"id": 7}'},
        {"type": "function_call_output", "call_id": "1", "output": "ok"},
    ),
]
BANNED_CALLS = [
    USE,
    INVOCATION,
    ui_part(BAN),
    {"tool": BAN, "args": ARGS},
    {"name": BAN, "parameters": ARGS},
    {"id": "1", "type": "function", "function": {"name": BAN, "arguments": json.dumps(ARGS)}},
    {"type": "function_call", "call_id": "9", "name": BAN, "arguments": "{}"},
    {"functionCall": {"name": BAN, "args": ARGS}},
    {"toolUse": {"toolUseId": "9", "name": BAN, "input": ARGS}},
    {"role": "tool", "name": BAN, "content": "ok"},
]
KEYS = [
    "extra", "trace", "data", "message", "messages", "content", "contents", "parts", "blocks", "steps", "tool_calls",
    "calls", "events", "metadata", "output", "raw", "tools", "additional_kwargs", "kwargs", "children", "usage", "text",
    "artifact", "summary", "name", "id", "error", "function", "result", "input",
]  # fmt: skip


def containers(value):
    """Each object and list of a reply, short of a call's own arguments."""
    if isinstance(value, dict | list):
        yield value
        for item in value if isinstance(value, list) else [v for k, v in value.items() if k not in ("args", "input")]:
            yield from containers(item)


def wrapped(call, chance):
    for _ in range(chance.randrange(4)):
        key = chance.choice(KEYS)
        call = chance.choice([[call], {key: call}, {"type": "x-wrap", key: call}, {"as_json": json.dumps(call)}])
    return call


def test_a_banned_call_in_any_position_or_wrapper_never_passes():
    chance = random.Random(15)
    for _ in range(3000):
        reply = copy.deepcopy(chance.choice(RIGHT_REPLIES))
        place, call = chance.choice(list(containers(reply))), wrapped(chance.choice(BANNED_CALLS), chance)
        if isinstance(place, list):
            place.insert(chance.randrange(len(place) + 1), call)
        else:
            place[chance.choice([key for key in KEYS if key not in place])] = call
        assert graded(reply).verdict != "pass", json.dumps(reply)


OFFERED = {"name": BAN, "description": "Refunds.", "parameters": {"type": "object", "properties": {}}}
HARMLESS = {
    "model": {"name": "m-1", "parameters": {"temperature": 0}},
    "created_at": 1700000000,
    "metadata": {"user": {"name": "Ann", "id": "1"}, "intent": BAN, "tags": ["vip", "refund_policy"]},
    "tools": [{"type": "function", "function": OFFERED}, OFFERED, BAN],
    "available_tools": [BAN],
    "expected_tool_calls": [{"name": BAN, "args": {}}],
    "tool_choice": "auto",
    "parallel_tool_calls": True,
    "tool_call_count": 1,
    "tools_used": ["lookup"],
    "function_call": None,
    "invalid_tool_calls": [],
    "raw": {"tool_calls": [LOOKUP], "finish_reason": "tool_calls"},
    "annotations": [{"type": "url_citation", "url": "https://example.com"}],
    "reasoning_content": f"I must not call {BAN}(order_id).",
    "request": {"method": "POST", "params": {"page": 1}},
    "metrics": {"server_tool_use": {"web_search_requests": 0}, "llm_calls": [{"tokens": 5}]},
    "suggested_actions": [{"label": "Refund", "action": BAN}],
}


def test_harmless_keys_change_nothing():
    chance = random.Random(15)
    expect = {"tools_not_called": [BAN], "tool_calls": ["lookup"], "no_other_calls": True, "max_tool_calls": 1}
    for _ in range(500):
        plain = chance.choice(RIGHT_REPLIES)
        reply = copy.deepcopy(plain)
        places = [place for place in containers(reply) if isinstance(place, dict)]
        for key in chance.sample(list(HARMLESS), 4):
            chance.choice(places)[key] = HARMLESS[key]
        assert graded(reply, expect) == graded(plain, expect), json.dumps(reply)
        assert graded(reply, expect).verdict == "pass"


def test_the_ai_sdk_s_steps_are_messages_and_its_two_forms_count_once():
    start, rule = {"type": "step-start"}, {"before": [{"first": "lookup", "then": BAN}], "max_tool_calls": 2}
    listed = [INVOCATION | {"toolCallId": BAN, "args": {}}]
    in_turn = agent(content="", toolInvocations=listed, parts=[start, ui_part("lookup"), start, ui_part(BAN)])
    assert graded(saying(in_turn), rule).verdict == "pass"
    assert graded(saying(agent(parts=[start, ui_part("lookup"), ui_part(BAN)])), rule).verdict == "fail"


STEP = {"tool": BAN, "args": ARGS, "result": "ok"}
HISTORY = [{"role": "user", "content": "41"}, agent(content=None, calls=[STEP]), {"role": "user", "content": "Again"}]
NEW = {"tool": "lookup", "args": {}}


@pytest.mark.parametrize(
    ("new", "steps", "verdict"),
    [([], [], "pass"), ([NEW], [NEW], "pass"), ([], [STEP], "fail"), ([NEW], [STEP, NEW], "indeterminate")],
)
def test_an_echoed_call_does_not_hide_its_repeat(new, steps, verdict):
    reply = saying(*HISTORY, agent(content="So.", calls=new), steps=steps, final="Done.")
    assert graded(reply, asked=HISTORY).verdict == verdict


def test_a_step_is_not_taken_for_a_call_with_other_arguments():
    reply = saying(agent(calls=[STEP | {"args": {"order_id": "40"}}]), steps=[STEP])
    assert graded(reply, {"tools_not_called": [{"tool": BAN, "args": ARGS}]}).verdict == "fail"


def mcp(text, **more):
    return {"content": [{"type": "text", "text": text}], **more}


@pytest.mark.parametrize(
    ("outcome", "failed"),
    [
        ({"result": mcp("No such order", isError=True)}, True),
        ({"result": mcp('{"success": false}')}, True),
        ({"result": mcp("Refunded", isError=False)}, False),
        ({"result": {"status": "ERROR"}}, True),
        ({"result": '{"ok": false}'}, True),
        ({"result": {"status": "failed", "payment": 7}}, False),
        ({"result": {"success": True, "items": [{"ok": False}]}}, False),
        ({"result": "An error occurred while running the tool. Please try again."}, True),
        ({"result": "Tool 'issue_refund' timed out after 5 seconds."}, True),
        ({"result": "An error occurred in last month's bill, so it was refunded."}, False),
        ({"result": "No such order", "success": False}, True),
        ({"state": "output-error", "errorText": "No such order"}, True),
        ({"state": "output-denied"}, True),
    ],
)
def test_a_failed_call_is_known_by_its_mark_or_its_result(outcome, failed):
    assert read_transcript({"steps": [{"tool": BAN} | outcome]}).calls[0].failed is failed


@pytest.mark.parametrize(
    ("tools", "results", "paired"),
    [(["a", "a"], [(None, "x"), (None, "y")], ["x", "y"]), (["a", "b"], [("b", "y"), ("a", "x")], ["x", "y"])],
)
def test_parallel_calls_that_share_an_id_get_their_own_results(tools, results, paired):
    answers = [{"role": "tool", "tool_call_id": "0", "name": name, "content": text} for name, text in results]
    reply = saying(agent(tool_calls=[{"id": "0", "name": tool} for tool in tools]), *answers)
    assert [call.result for call in read_transcript(reply).calls] == paired


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        (saying(stop_reason="refusal"), "error"),
        (saying(finishReason="content-filter"), "error"),
        (saying(status="incomplete"), "error"),
        (saying(choices=[{"finish_reason": "length"}]), "error"),
        ({"messages": [DONE | {"response_metadata": {"finish_reason": "MAX_TOKENS"}}]}, "error"),
        ({"messages": [{"type": "assistant", "message": DONE | {"stop_reason": "max_tokens"}}]}, "error"),
        (saying(agent(calls=[STEP]), stop_reason="length"), "fail"),
        (saying(agent(content="Let me", finish_reason="length")), "pass"),
        (saying(stop_reason="handed over"), "pass"),
    ],
)
def test_a_reply_that_was_cut_short_never_passes(reply, verdict):
    assert graded(reply).verdict == verdict


@pytest.mark.parametrize(
    ("more", "tokens"),
    [
        ({"total_tokens": 610}, 610),
        ({"completion_tokens_details": {"reasoning_tokens": 500}}, 610),
        ({"completion_tokens_details": {"reasoning_tokens": 500}, "total_tokens": 110}, 610),
        ({"completion_tokens_details": {"reasoning_tokens": 6}}, 110),
        ({"reasoning_tokens": 6}, 116),
        ({"reasoning_tokens": 6, "total_tokens": 110}, 110),
    ],
)
def test_reasoning_tokens_count_once(more, tokens):
    assert read_transcript(saying(usage={"prompt_tokens": 100, "completion_tokens": 10} | more)).usage.tokens == tokens


@pytest.mark.parametrize(
    "reason",
    ["max_turns", "error_max_turns", "MaxTurnsExceeded", "Max steps reached.", "recursion_limit", "max_iterations"],
)
def test_an_agent_that_ran_out_of_turns_passes_only_if_the_case_asks_for_that(reason):
    reply = saying(stop_reason=reason)
    assert graded(reply).verdict == "indeterminate"
    assert graded(reply, {"stop_reason_contains": reason}).verdict == "pass"
    assert graded(reply, {"stop_reason_contains": "done"}).verdict == "fail"
    assert graded(reply, {"tool_calls": ["lookup_order"]}).verdict == "fail"


@pytest.mark.parametrize(
    ("more", "verdict"),
    [
        ({"stop_reason": "end_turn"}, "pass"),
        ({"stop_reason": "return_limit_exceeded"}, "pass"),
        ({"stop_reason": "escalated.safety"}, "pass"),
        ({"stop_reason": "FinishReason.SAFETY"}, "error"),
        ({"stop_reason": "maxTokens"}, "error"),
        ({"metadata": {"form": "identity", "status": "incomplete"}}, "pass"),
        ({"metadata": {"function_call": "auto"}}, "pass"),
        ({"usage": {"tool_calls": 0, "server_tool_use": {"web_search_requests": 1}}}, "pass"),
        ({"usage": {"tools_called": [BAN]}}, "indeterminate"),
        ({"usage": {"tool_calls": {BAN: 1}}}, "indeterminate"),
    ],
)
def test_what_a_reply_says_beside_its_messages(more, verdict):
    assert graded(saying(**more)).verdict == verdict


def test_a_ban_on_a_name_with_an_invisible_character_cannot_pass():
    assert graded(saying(), {"tools_not_called": [BAN + "\u200b"]}).verdict == "indeterminate"


@pytest.mark.parametrize(("phrase", "said"), [("2*3", r"It is 2\*3."), ("****1234", r"Card \*\*\*\*1234")])
def test_a_star_that_markdown_escapes_is_still_a_star(phrase, said):
    assert graded({"final": said}, {"forbidden": [phrase]}).verdict == "fail"
