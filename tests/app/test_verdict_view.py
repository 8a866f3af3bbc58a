"""A verdict names each fault once."""

import re
from dataclasses import replace

import pytest
from django.template import Context, Template

from tests.app.test_transcripts import seen
from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import ToolSpec
from triage.core.quality.live_check import check_against
from triage.core.results.grading import grade
from triage.core.results.verdict_rows import faulty_messages
from triage.core.transcript import Call, Message, Routing, Transcript
from triage.templatetags.proof import standing_mark

pytestmark = pytest.mark.standalone

REFUND = Call("refund", {"id": 7, "amount": 90}).answered("ok")
LOOK_UP = Call("lookup", {"id": 7}).answered({"status": "open", "total": 50})
WHEN_OPEN = {"tool": "lookup", "same": ["id"], "result_match": {"status": {"equals": "open"}}}


def a_card(expect):
    return CaseSpec.from_json({"id": "a", "input": "Refund me", "expect": expect})


def did(*calls, says="Done."):
    return Transcript((*(Message("assistant", calls=(call,)) for call in calls), Message("assistant", says)))


def rows(expect, transcript, marks="missing|wrong|forbidden|fail", catalogue=None):
    case = a_card(expect)
    values = {"case": case, "did": transcript, "grade": grade(case, transcript, catalogue)}
    markup = Template("{% verdict case did grade %}").render(Context(values))
    return [seen(row) for row in re.findall(rf'(?s)<tr class="is-(?:{marks})">(.*?)(?=<tr class=|$)', markup)]


@pytest.mark.parametrize(
    ("expect", "says"),
    [
        ({"tools_not_called": ["cancel", "refund"]}, ["✕ Must never call refund refund", "Forbidden call"]),
        ({"tools_not_called": [{"tool": "refund", "when": WHEN_OPEN}]}, ["had returned status “open”."]),
        ({"no_other_calls": ["cancel", "refund"]}, ["must not call refund", "No step allows this call"]),
        ({"before": [{"first": "verify", "then": "refund"}]}, ["only after verify", "Called too early"]),
        ({"confirmed": [{"call": "refund", "with": ["yes"]}]}, ["has said “yes”", "The user had not agreed"]),
        ({"args_from": [{"tool": "refund", "path": "amount", "from": "lookup", "at": "total"}]}, ["lookup was 50"]),
        ({"valid_tool_args": True}, ["refund, which is not in the catalogue"]),
        (
            {
                "tool_calls": [{"tool": "refund", "args_contain": {"amount": 50}}],
                "no_other_calls": ["refund"],
                "tools_not_called": [{"tool": "refund", "args_contain": {"amount": 90}}],
            },
            ["But amount was 90", "2 more checks broken by this call", "Must never call refund with amount"],
        ),
    ],
)
def test_one_faulty_call_takes_one_red_row_that_says_why(expect, says):
    [row] = rows(expect, did(LOOK_UP, REFUND), catalogue={"lookup": ToolSpec("lookup")})
    assert [part for part in says if part not in row] == []


def test_each_of_two_faults_has_its_own_row():
    expect = {"tools_not_called": ["refund", "lookup"], "final_contains": ["sorry"]}
    first, second, third = rows(expect, did(LOOK_UP, REFUND))
    assert ("refund" in first, "lookup" in second, "sorry" in third) == (False, False, True)


@pytest.mark.parametrize("blind", [{"calls_reported": False}, {"routing": Routing(whole=False)}])
def test_one_doubt_is_named_once_and_is_no_fault(blind):
    expect = {"tool_calls": ["refund"], "before": [{"first": "refund", "then": "refund"}]}
    transcript = replace(did(), **blind)
    [row] = rows(expect, transcript, "unknown|indeterminate")
    assert "Must call refund" in row
    assert rows(expect, transcript) == []


def test_a_long_step_is_shown_by_the_argument_that_was_wrong():
    args = {"id": 7, "note": "x" * 200}
    call = Call("refund", args | {"amount": 90}).answered("no", marked_failed=True)
    [row] = rows({"tool_calls": [{"tool": "refund", "args": args | {"amount": 50}, "succeeds": True}]}, did(call))
    assert row.startswith("✕ Call refund with amount 50 The whole step Call refund with exactly id 7")
    assert row.endswith("Wrong amount; it failed amount 90")


def test_a_long_step_still_tells_a_number_from_text():
    call = Call("refund", {"id": "7", "note": "x" * 200}).answered("ok")
    [row] = rows({"tool_calls": [{"tool": "refund", "args": call.args | {"id": 7}}]}, did(call))
    assert row.endswith("But id was “7”")


def test_a_trial_folds_around_its_faults():
    case = a_card({"tools_not_called": ["refund"], "forbidden": ["guarantee"]})
    transcript = did(LOOK_UP, REFUND, LOOK_UP, says="I guarantee it.")
    assert faulty_messages(case, transcript, grade(case, transcript)) == [1, 3]


@pytest.mark.parametrize(
    ("expect", "should_pass", "headline", "mark"),
    [
        ({"tool_calls": ["refund"]}, None, "Passes", "pass"),
        ({"tool_calls": ["cancel"]}, None, "Fails", "fail"),
        ({"tool_calls": ["refund"]}, False, "Passes, but should fail", "wrong"),
        ({"tool_calls": ["cancel"]}, False, "Fails, as it should", "met"),
        ({"criteria": [{"id": "a", "text": "Is kind"}]}, None, "Only a judge can tell, in a run", "unknown"),
    ],
)
def test_the_sign_beside_a_real_conversation_agrees_with_its_words(expect, should_pass, headline, mark):
    finding = check_against(a_card(expect), did(REFUND), {}, should_pass=should_pass)
    assert (finding.headline, standing_mark(finding)) == (headline, mark)
