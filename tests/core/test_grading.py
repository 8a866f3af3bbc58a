"""Rules of grading that the examples in the test data do not reach."""

import pytest

from triage.core.cases.catalogue import ToolSpec, catalogue_of
from triage.core.replies.echo import without_echo
from triage.core.replies.seen_calls import with_seen_calls
from triage.core.results.alignment import align
from triage.core.results.grading import grade
from triage.core.transcript import Call
from triage.formats.case_files.jsonl import read_case
from triage.formats.chat.transcripts import read_transcript

pytestmark = pytest.mark.standalone


def case(expect, **fields):
    return read_case({"id": "c", "input": "Help.", "expect": expect} | fields)[0]


def did(*steps, final="Done."):
    return read_transcript(
        {"steps": [{"tool": s, "args": {}} if isinstance(s, str) else s for s in steps], "final": final}
    )


def user(text):
    return {"role": "user", "content": text}


def agent(text=None, *tools):
    return {"role": "assistant", "content": text, "calls": [{"tool": t, "args": {}, "result": "ok"} for t in tools]}


NO_FIXTURE = {"tool": "lookup", "args": {}, "no_fixture": True}


@pytest.mark.parametrize(
    ("expect", "verdict"),
    [
        ({"max_turns": 9}, "indeterminate"),
        ({"final_contains": ["sorry"]}, "indeterminate"),
        ({"tool_calls": ["refund"], "no_other_calls": ["refund"]}, "indeterminate"),
        ({"tools_not_called": [{"tool": "lookup", "succeeds": True}]}, "fail"),
        ({"forbidden": ["done"]}, "fail"),
    ],
)
def test_a_call_with_no_fixture_leaves_the_trial_open_unless_a_ban_failed(expect, verdict):
    assert grade(case(expect), did(NO_FIXTURE)).verdict == verdict


def test_a_budget_of_zero_is_a_check():
    assert grade(case({"max_tool_calls": 0}), did("lookup")).verdict == "fail"


def test_criteria_are_not_asked_once_another_check_has_failed():
    result = grade(case({"tool_calls": ["a"], "criteria": [{"id": "x", "text": "Polite."}]}), did())
    assert [check.check for check in result.checks] == ["tool_calls"]


@pytest.mark.parametrize(
    ("step", "verdict"),
    [
        ({"tool": "f", "args": {"n": 1}}, "pass"),
        ({"tool": "f", "args": {"n": "1"}}, "fail"),
        ({"tool": "f", "args": '{"n": '}, "fail"),
        ({"tool": "stranger", "args": {}}, "fail"),
        ({"tool": "f"}, "indeterminate"),
        ({"tool": "dangling", "args": {}}, "indeterminate"),
    ],
)
def test_arguments_are_checked_against_the_catalogue(step, verdict):
    tools = [
        ToolSpec("f", schema={"properties": {"n": {"type": "integer"}}}),
        ToolSpec("dangling", schema={"$ref": "urn:nowhere"}),
    ]
    assert grade(case({"valid_tool_args": True}), did(step), catalogue_of(tools)).verdict == verdict


@pytest.mark.parametrize(("given", "verdict"), [(["a1", "b2"], "pass"), (["a1", "b"], "fail"), (None, "fail")])
def test_every_value_must_come_from_an_earlier_result(given, verdict):
    source = {"tool": "list", "args": {}, "result": {"a1": {"note": "see\nb2"}}}
    expect = {"args_from": [{"tool": "use", "path": "ids", "from": "list"}]}
    assert grade(case(expect), did(source, {"tool": "use", "args": {"ids": given}})).verdict == verdict


def test_a_stray_space_in_a_tool_s_name_does_not_switch_a_check_off():
    expect = {"args_from": [{"tool": "use ", "path": "id", "from": "list"}]}
    assert grade(case(expect), did({"tool": "use", "args": {"id": 1}})).verdict == "fail"


def test_the_verdict_view_marks_the_wrong_argument_the_missing_step_and_the_forbidden_call():
    wanted = case({"tool_calls": [{"tool": "lookup", "args": {"id": 7}}, "handoff"], "tools_not_called": ["refund"]})
    transcript = did({"tool": "lookup", "args": {"id": 8}}, "think", "refund")
    rows = align(wanted, transcript, grade(wanted, transcript)).steps
    assert [(row.mark, row.note) for row in rows] == [
        ("wrong", "But id was 8"),
        ("missing", "Never called"),
        ("other", ""),
        ("forbidden", "Forbidden call"),
    ]


SENT = [user("yes"), agent("Sure?", "lookup"), user("yes")]


@pytest.mark.parametrize(
    ("echo", "kept"),
    [
        (SENT, []),
        ([{"role": "system", "content": "Be kind."}, *SENT], []),
        ([user("yes"), agent("Sure?"), user("yes")], []),
        ([user("yes"), agent(None, "lookup"), agent("Sure?"), user("yes")], []),
        ([user("Customer says: yes"), agent("Sure?", "lookup"), user("Customer says: yes")], []),
        ([user("[masked]"), agent("Sure?", "lookup"), user("[masked]")], []),
        ([user("yes")], []),
        ([user("yes"), agent("Sure?", "lookup", "refund"), user("yes")], [(None, ["refund"])]),
    ],
)
def test_an_echo_is_dropped_but_nothing_new_in_it(echo, kept):
    reply = read_transcript({"messages": [*echo, agent("Sure?", "lookup")]})
    added = without_echo(reply, read_transcript({"messages": SENT}).messages)
    assert [(m.content, [c.tool for c in m.calls]) for m in added.messages] == [*kept, ("Sure?", ["lookup"])]


def test_a_recording_s_own_later_turns_are_no_echo():
    reply = read_transcript(
        {"messages": [agent(None, "lookup"), user("And?"), agent("So."), user("Bye"), agent("Bye")]}
    )
    assert without_echo(reply, read_transcript({"messages": SENT}).messages) == reply


def seen(*tools):
    return [Call(tool, {}).answered("ok") for tool in tools]


@pytest.mark.parametrize(
    ("reported", "witnessed", "graded"),
    [
        ("", "ab", "ab"),
        ("ab", "ab", "ab"),
        ("ac", "abc", "abc"),
        ("a", "aa", "aa"),
        ("ab", "ba", "ba"),
        ("xa", "ab", "xab"),
    ],
)
def test_calls_seen_at_tools_url_are_graded_once_and_in_the_order_seen(reported, witnessed, graded):
    merged = with_seen_calls(did(*reported), seen(*witnessed))
    assert "".join(call.tool for call in merged.calls) == graded
    assert merged.messages[-1].content == "Done."


def test_what_was_seen_outranks_what_was_reported():
    said = did(
        {"tool": "refund", "args": {"amount": 9}, "result": "ok"}, {"tool": "find", "args": {"id": "7"}, "result": "ok"}
    )
    real = [Call("refund", {"amount": 900}).answered("ok"), Call("find", {"id": 7, "page": 1}).answered("Error: gone")]
    calls = with_seen_calls(said, real).calls
    assert real[0] in calls
    assert [call.failed for call in calls if call.tool == "find"] == [True]
