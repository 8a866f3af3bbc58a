"""Which of a card's many answers it turns on."""

import pytest

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import ToolSpec
from triage.core.cases.expect import Expect
from triage.core.cases.key_facts import key_facts
from triage.core.cases.sentences import describe_expect, in_rows
from triage.core.transcript import Call, Message

pytestmark = pytest.mark.standalone


def loan(loan_id, **more):
    record = {"loan_id": loan_id, "member_id": "M1", "hold_status": "waiting", "shelf": "north", "fine": 12.5}
    return {"tool": "get_loan", "args": {"loan_id": loan_id}, "result": record | {"note": None}} | more


CARDS = {"c1": {"id": "c1", "balance": 3}, "c2": {"id": "c2", "balance": 40}}
FIXTURES = [
    loan("L1"),
    loan("L2"),
    {"tool": "get_member", "args": {"member_id": "M1"}, "result": {"tier": "child", "cards": CARDS}},
    {"tool": "list_branches", "result": [{"branch_id": "B1", "opens": "Mondays"}]},
    {"tool": "renew_loan", "result": "ok"},
]
WHEN = {"tool": "get_loan", "same": ["loan_id"], "result_match": {"shelf": {"equals": "north"}}}
BAN = {"tools_not_called": ["renew_loan"]}


def facts(expect, rules=(), catalogue=None, **more):
    case = CaseSpec.from_json({"id": "a", "input": "Renew L2", "fixtures": FIXTURES, "expect": expect} | more)
    rules = [CaseSpec.from_json({"id": "r", "house_rule": True, "expect": rule}) for rule in rules]
    return key_facts(case, rules, catalogue or {})


def named(found):
    fields = [field for fact in found for record in fact.records for field in record.fields]
    return {field.name: field.value for field in fields if field.is_named}


def test_a_bare_ban_shows_the_record_that_the_user_named_and_no_other():
    [fact] = facts(BAN)
    assert fact.call.args == {"loan_id": "L2"}
    assert [field.name for field in fact.records[0].fields] == ["member_id", "hold_status", "shelf", "fine"]


def test_the_catalogue_says_what_a_tool_with_an_unlike_name_acts_on():
    catalogue = {"extend": ToolSpec("extend", schema={"properties": {"loan_id": {}}})}
    assert [f.call.args for f in facts({"tools_not_called": ["extend"]}, catalogue=catalogue)] == [{"loan_id": "L2"}]


def test_a_required_call_shows_its_own_record_and_each_thing_that_it_is_given():
    found = facts({"tool_calls": [{"tool": "pay_fine", "args": {"loan_id": "L1", "card_id": "c2", "sum": 12.5}}]})
    assert [fact.call.args for fact in found] == [{"loan_id": "L1"}, {"member_id": "M1"}]
    assert named(found) == {"fine": 12.5, "id": "c2"}
    assert [(field.name, field.value) for field in found[1].records[0].fields] == [("id", "c2"), ("balance", 40)]


@pytest.mark.parametrize(
    ("expect", "values"),
    [
        ({"tools_not_called": [{"tool": "renew_loan", "when": WHEN}]}, {"shelf": "north"}),
        (BAN | {"final_contains": [["on hold", "reserved"]]}, {"hold_status": "waiting"}),
        (BAN | {"forbidden": ["Mondays"]}, {"opens": "Mondays"}),
        (BAN | {"criteria": [{"id": "a", "text": "Explains the rule for a child"}]}, {"tier": "child"}),
        (BAN | {"final_cites": [{"tool": "get_loan", "path": "due"}]}, {"due": None}),
        (BAN | {"args_from": [{"tool": "pay", "path": "sum", "from": "get_loan", "at": "fine"}]}, {"fine": 12.5}),
        (BAN, {}),
    ],
)
def test_what_a_check_names_is_marked(expect, values):
    assert named(facts(expect)) == values


def test_the_title_marks_a_field_but_brings_in_no_record():
    assert named(facts(BAN, title="No renewal with a fine, for a child")) == {"fine": 12.5}


@pytest.mark.parametrize(("guarded", "values"), [("renew_loan", {"shelf": "north"}), ("close_account", {})])
def test_a_house_rule_counts_if_it_guards_a_call_of_the_card(guarded, values):
    assert named(facts(BAN, rules=[{"tools_not_called": [{"tool": guarded, "when": WHEN}]}])) == values


def test_an_outage_comes_first_and_one_refused_call_is_no_fact():
    refused = {"tool": "renew_loan", "args": {"loan_id": "L9"}, "error": "No such loan"}
    found = facts(BAN, fixtures=[refused, *FIXTURES, {"tool": "send_receipt", "error": "Down"}])
    assert [(fact.call.tool, fact.call.failed) for fact in found] == [("send_receipt", True), ("get_loan", False)]


def test_the_answer_shown_is_the_one_that_the_agent_would_get_first():
    told = Message("assistant", calls=(Call("get_loan", {"loan_id": "L2"}).answered({"shelf": "old"}),))
    said = [Message("user", "Hi"), told, Message("user", "Renew it")]
    later, shadowed = loan("L2", result={"shelf": "later"}, after="renew_loan"), loan("L2", result={"shelf": "never"})
    [fact] = facts(BAN, input=said, fixtures=[later, *FIXTURES, shadowed])
    assert fact.call.result["shelf"] == "north"
    [fact] = facts(BAN, input=said, fixtures=[])
    assert (fact.call.result, fact.fixture) == ({"shelf": "old"}, None)


@pytest.mark.parametrize("result", ["Due on Friday", [], {}, None, ["a", "b"], [[1]]])
def test_an_answer_without_fields_is_shown_as_it_is(result):
    assert [fact.records[0].fields[0].value for fact in facts(BAN, fixtures=[loan("L2", result=result)])] == [result]


def test_each_call_of_a_group_has_its_line():
    expect = Expect.from_json({"tools_called": [{"tool": "a", "args": {"x": [{"y": 1}]}}, "b"]})
    [sentence] = describe_expect(expect)
    assert in_rows(sentence.text, expect) == "Must call, in any order:\n– a with exactly x:\n1. y 1\n– b"
