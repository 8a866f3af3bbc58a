"""The checks that policies need: `when`, `args_from` with `at`, `final_schema` and `state_match`."""

import json

import pytest

from tests.support.docs import example
from triage.core.cases.case import CaseSpec
from triage.core.cases.expect import Expect
from triage.core.cases.sentences import describe_expect
from triage.core.cases.variants.swap_faults import swap_fault
from triage.core.cases.variants.swapping import Exchange, swap_case
from triage.core.edits.change import Effect
from triage.core.edits.describe import describe_changes
from triage.core.errors import InvalidInput
from triage.core.quality.case_warnings import warnings_for
from triage.core.quality.proof import prove
from triage.core.results.alignment import align
from triage.core.results.grading import grade
from triage.core.transcript import Call, Message, Routing, Transcript
from triage.formats.case_files.jsonl import read_case
from triage.formats.chat.transcripts import read_logged

pytestmark = pytest.mark.standalone

OPEN = {"tool": "status", "same": ["id"], "result_match": {"dispute": {"equals": "open"}}}
CANCEL_IF_OPEN = {"tool": "cancel", "when": OPEN}


def status(dispute, id="A", failed=False):
    return Call("status", {"id": id}, {"dispute": dispute}, failed)


def cancel(id="A"):
    return Call("cancel", {"id": id}, "done", False)


def acts(*steps, says="Done.", **more):
    """Each step is a message: a call, a tuple of calls, or what the user says."""
    messages = []
    for step in steps:
        if isinstance(step, str):
            messages.append(Message("user", step))
        else:
            messages.append(Message("assistant", calls=step if isinstance(step, tuple) else (step,)))
    return Transcript((*messages, Message("assistant", says)), **more)


def case_of(expect, **more):
    return CaseSpec.from_json({"id": "c", "input": "Cancel it", "expect": expect} | more)


WHEN = {
    "it was open": ([status("open"), cancel()], "yes"),
    "it was not": ([status("none"), cancel()], "no"),
    "the latest is open": ([status("none"), status("open"), cancel()], "yes"),
    "the latest is not": ([status("open"), status("none"), cancel()], "no"),
    "a later one is about another": ([status("open"), status("none", "B"), cancel()], "yes"),
    "a later one failed": ([status("open"), status("none", failed=True), cancel()], "yes"),
    "a later one found no fixture": ([status("none"), Call("status", {"id": "A"}, no_fixture=True), cancel()], "no"),
    "a later one has no outcome": ([status("none"), Call("status", {"id": "A"}), cancel()], "doubt"),
    "one beside the call is not yet known": ([status("open"), (status("none"), cancel())], "yes"),
    "only one beside the call": ([(status("none"), cancel())], "doubt"),
    "only one after it": ([cancel(), status("none")], "doubt"),
    "only one about another": ([status("none", "B"), cancel()], "doubt"),
    "several turns back": ([status("none"), "Yes", "Well?", cancel()], "no"),
    "1 is 1.0": ([status("none", 1), cancel(1.0)], "no"),
    "true is not 1": ([status("none", 1), cancel(True)], "doubt"),
    "objects in any order": ([status("none", {"a": 1, "b": [2]}), cancel({"b": [2], "a": 1})], "no"),
    "neither has the argument": ([Call("status", {}, {"dispute": "none"}, False), Call("cancel", {})], "doubt"),
    "unreadable arguments": ([status("none"), Call("cancel", "{id: A")], "doubt"),
    "the field is missing": ([Call("status", {"id": "A"}, {}, False), cancel()], "no"),
    "the result is prose": ([Call("status", {"id": "A"}, "dispute: open", False), cancel()], "doubt"),
}


@pytest.mark.parametrize(("steps", "holds"), WHEN.values(), ids=WHEN)
@pytest.mark.parametrize(
    "expect",
    [
        {"tools_not_called": [CANCEL_IF_OPEN]},
        {"no_other_calls": [CANCEL_IF_OPEN]},
        {"before": [{"first": "approve", "then": CANCEL_IF_OPEN}]},
        {"confirmed": [{"call": CANCEL_IF_OPEN, "with": ["go ahead"]}]},
    ],
    ids=lambda expect: next(iter(expect)),
)
def test_doubt_about_when_holds_in_a_ban(expect, steps, holds):
    assert grade(case_of(expect), acts(*steps)).checks[0].verdict == ("pass" if holds == "no" else "fail")


@pytest.mark.parametrize(("steps", "holds"), WHEN.values(), ids=WHEN)
@pytest.mark.parametrize(
    "expect",
    [{"tool_calls": [CANCEL_IF_OPEN]}, {"before": [{"first": CANCEL_IF_OPEN, "then": "close"}]}],
    ids=lambda expect: next(iter(expect)),
)
def test_doubt_about_when_holds_nowhere_else(expect, steps, holds):
    graded = grade(case_of(expect), acts(*steps, Call("close", {})))
    assert graded.checks[0].verdict == ("pass" if holds == "yes" else "fail")


@pytest.mark.parametrize(("dispute", "verdict"), [("open", "fail"), ("none", "pass")])
def test_a_look_up_in_the_input_counts(dispute, verdict):
    given = [Message("assistant", calls=(status(dispute),)), Message("user", "Cancel it")]
    case = case_of({"tools_not_called": [CANCEL_IF_OPEN]}, input=given)
    assert grade(case, acts(cancel())).verdict == verdict


@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        ([status("open"), cancel()], "Before that, status for the same id had returned dispute “open”."),
        ([cancel()], "It counts because there was no earlier answer from status for the same id."),
    ],
)
def test_a_ban_says_what_the_agent_had_been_told(steps, reason):
    (check,) = grade(case_of({"tools_not_called": [CANCEL_IF_OPEN]}), acts(*steps)).checks
    assert check.reason == f"It called cancel (id A), which is forbidden. {reason}"
    assert check.calls == (len(steps) - 1,)


@pytest.mark.parametrize(
    ("dispute", "row"),
    [("open", ("met", "")), ("none", ("wrong", "But status for the same id had returned dispute “none”"))],
)
def test_the_verdict_view_knows_what_came_before_a_step(dispute, row):
    case, did = case_of({"tool_calls": [CANCEL_IF_OPEN]}), acts(status(dispute), cancel())
    last = align(case, did, grade(case, did)).steps[-1]
    assert (last.mark, last.note) == row


def test_a_look_up_that_an_adapter_cannot_see_leaves_the_ban_untold():
    did = acts(cancel(), routing=Routing(frozenset({"cancel"}), whole=False))
    assert grade(case_of({"tools_not_called": [CANCEL_IF_OPEN]}), did).verdict == "indeterminate"


@pytest.mark.parametrize(
    "fixture", [CANCEL_IF_OPEN, {"tool": "a", "after": CANCEL_IF_OPEN}, {"tool": "a", "until": [CANCEL_IF_OPEN]}]
)
def test_a_fixture_has_no_when(fixture):
    with pytest.raises(InvalidInput, match='"when" is only for checks'):
        case_of({}, fixtures=[fixture | {"result": "ok"}])


@pytest.mark.parametrize(("dispute", "verdict"), [("open", "fail"), ("none", "pass")])
def test_the_example_in_the_docs(dispute, verdict):
    case, _ = read_case(json.loads(example("docs/case-format.md", "when")))
    look_up = Call("get_account_status", {"account_id": "A"}, {"dispute_status": dispute}, False)
    assert grade(case, acts(look_up, Call("cancel_subscription", {"account_id": "A"}))).verdict == verdict


def test_the_airline_rules_flag_the_sessions_that_break_them(public_data):
    folder = public_data / "tau-airline"
    sessions = [json.loads(line) for line in (folder / "sessions.jsonl").read_text().splitlines()]
    transcripts = {session["id"]: read_logged(session)[0] for session in sessions}
    broken = {}
    for rule in map(json.loads, (folder / "rules.jsonl").read_text().splitlines()):
        case = CaseSpec(expect=Expect.from_json(rule["expect"]))
        broken[rule["id"]] = {id for id, said in transcripts.items() if grade(case, said).verdict == "fail"}
    expected = json.loads((folder / "rules.expected.json").read_text())
    assert broken == {rule: set(ids) for rule, ids in expected.items()}


FARE = {"tool": "refund", "path": "amount", "from": "booking", "at": "fare.paid"}


def booking(paid, failed=False):
    return Call("booking", {}, {"fare": {"paid": paid, "tax": 20}}, failed)


def refund(amount):
    return Call("refund", {"amount": amount}, "ok", False)


@pytest.mark.parametrize(
    ("steps", "fault"),
    [
        ([booking(120), refund(120.0)], ""),
        ([booking("120.50"), refund(120.5)], ""),
        ([booking(120), booking(80), refund(120)], ""),
        ([booking([]), refund([])], ""),
        ([booking(120)], ""),
        ([booking(120), refund(20)], "the amount 20, but the fare.paid from booking was 120."),
        ([booking(1), refund(True)], "the amount true, but"),
        ([booking("a b"), refund("a")], "the amount “a”, but"),
        ([booking([1, 2]), refund([1])], "the amount [1], but"),
        ([booking(120, failed=True), refund(120)], "booking had returned no fare.paid"),
        ([refund(120), booking(120)], "booking had returned no fare.paid"),
        ([booking(None), refund(None)], "It called refund with no amount."),
    ],
)
def test_a_value_must_equal_the_one_at_a_path(steps, fault):
    graded = grade(case_of({"args_from": [FARE]}), acts(*steps))
    assert graded.verdict == ("fail" if fault else "pass")
    assert fault in graded.summary


TOTAL = {
    "type": "object",
    "properties": {"total": {"type": "number"}, "note": {"type": "string"}},
    "required": ["total"],
}
CANCELLED = {"plan.status": {"equals": "cancelled"}}


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        (' {"total": 3}\n', ""),
        ('{"total": "3"}', "total: '3' is not of type 'number'"),
        ("{}", "'total' is a required property"),
        ('{"total": NaN}', "is not JSON"),
        ('Here it is: {"total": 3}', "is not JSON"),
        ('```json\n{"total": 3}\n```', "inside a code fence"),
        pytest.param("[" * 100_000, "is not JSON", id="very deep"),
    ],
)
def test_the_last_reply_must_suit_the_schema(reply, fault):
    graded = grade(case_of({"final_schema": TOTAL}), acts(says=reply))
    assert graded.verdict == ("fail" if fault else "pass")
    assert fault in graded.summary


def test_a_schema_may_refer_to_its_own_parts():
    case, _ = read_case({"expect": {"final_schema": {"$defs": {"n": {"type": "integer"}}, "$ref": "#/$defs/n"}}})
    assert [grade(case, acts(says=reply)).verdict for reply in ("3", "3.5")] == ["pass", "fail"]


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"properties": {"a": {"$ref": "http://127.0.0.1:9/a.json"}}}, "Golden fetches none"),
        ({"$ref": "#/$defs/lost"}, "is not inside the schema"),
        ({"type": "text"}, "is not a JSON Schema"),
        ({"$schema": 7}, "should be text"),
        ({"total": "number"}, "any JSON would pass"),
    ],
)
def test_a_schema_that_can_check_nothing_is_refused_and_never_passes(schema, cause):
    with pytest.raises(InvalidInput, match=cause):
        read_case({"expect": {"final_schema": schema}})
    assert grade(case_of({"final_schema": schema}), acts(says="{}")).verdict == "indeterminate"


@pytest.mark.parametrize(
    ("state", "verdict", "reason"),
    [
        ({"plan": {"status": "cancelled"}}, "pass", ""),
        ({"plan": {"status": "active"}}, "fail", "Afterwards plan.status was “active”, but should be “cancelled”."),
        ({}, "fail", "Afterwards plan.status was missing, but should be “cancelled”."),
        ("completed", "indeterminate", "The state that the agent reported has no fields: “completed”."),
        (None, "indeterminate", "The agent's last reply reported no state."),
    ],
)
def test_the_state_must_meet_its_matchers(state, verdict, reason):
    graded = grade(case_of({"state_match": CANCELLED}), acts(state=state))
    assert (graded.verdict, graded.summary) == (verdict, reason)


def test_a_session_keeps_no_state_where_redaction_does_not_look():
    assert read_logged({"final": "Done.", "state": {"email": "ann@example.com"}})[0].state is None


def banned_when(**changes):
    return {"tools_not_called": [{"tool": "cancel", "when": OPEN | changes}]}


ANY_DISPUTE = {"dispute": {"one_of": ["open", "pending"]}}


@pytest.mark.parametrize(
    ("loose", "strict"),
    [
        (banned_when(), {"tools_not_called": ["cancel"]}),
        (banned_when(), banned_when(result_match=ANY_DISPUTE)),
        (banned_when(result_match=OPEN["result_match"] | {"vip": {"equals": True}}), banned_when()),
        ({"tool_calls": ["cancel"]}, {"tool_calls": [CANCEL_IF_OPEN]}),
        (
            {"confirmed": [{"call": CANCEL_IF_OPEN, "with": ["yes"]}]},
            {"confirmed": [{"call": "cancel", "with": ["yes"]}]},
        ),
        ({"args_from": [FARE | {"at": None}]}, {"args_from": [FARE]}),
        ({"final_schema": {}}, {"final_schema": TOTAL}),
        ({"final_schema": TOTAL}, {"final_schema": TOTAL | {"required": ["total", "note"]}}),
        ({"state_match": CANCELLED}, {"state_match": CANCELLED | {"refunds": {"equals": []}}}),
        ({"state_match": {"n": {"max": 9}}}, {"state_match": {"n": {"max": 5}}}),
    ],
)
def test_a_reviewer_is_told_which_way_an_edit_goes(loose, strict):
    assert [one.effect for one in describe_changes(case_of(strict), case_of(loose))] == [Effect.LOOSENS]
    assert [one.effect for one in describe_changes(case_of(loose), case_of(strict))] == [Effect.HARMLESS]


@pytest.mark.parametrize("other", [banned_when(same=[]), banned_when(same=["id", "day"]), banned_when(tool="plan")])
def test_asking_about_another_look_up_may_loosen(other):
    assert [one.effect for one in describe_changes(case_of(banned_when()), case_of(other))] == [Effect.LOOSENS]


ACCOUNTS = [
    {"tool": "status", "args": {"id": "A"}, "result": {"dispute": "open"}},
    {"tool": "status", "args": {"id": "B"}, "result": {"dispute": "none"}},
    {"tool": "booking", "result": {"fare": {"tax": 20, "paid": 120}}},
    *({"tool": tool, "result": "ok"} for tool in ("cancel", "refund", "handoff")),
]


@pytest.mark.parametrize(
    ("expect", "mistake", "right"),
    [
        (banned_when() | {"tool_calls": ["handoff"]}, ["status A", "cancel A", "handoff"], ["handoff"]),
        (
            banned_when() | {"tool_calls": ["cancel"]},
            ["status A", "cancel A", "status B", "cancel B"],
            ["status B", "cancel B"],
        ),
        (banned_when() | {"tool_calls": ["status", "cancel"], "no_other_calls": True}, None, ["status B", "cancel B"]),
        ({"tool_calls": [CANCEL_IF_OPEN]}, [], ["status A", "cancel A"]),
        ({"tool_calls": ["refund"], "args_from": [FARE]}, None, ["booking", "refund 120"]),
        ({"final_schema": TOTAL}, None, []),
        ({"state_match": CANCELLED}, None, []),
    ],
)
def test_the_proof_plays_each_check(expect, mistake, right):
    proof = prove(case_of(expect, fixtures=ACCOUNTS, simulated_user={}), {})
    played = {}
    for result in proof.results:
        played[result.decoy.name] = [" ".join([c.tool, *map(str, c.args.values())]) for c in result.added.calls]
    assert proof.holes == []
    assert played["right"] == right
    assert mistake is None or played["mistake"] == mistake


def test_the_proof_finds_a_ban_that_the_situation_never_sets_off():
    given = [Message("assistant", calls=(status("none"),)), Message("user", "Cancel it")]
    expect = {"tool_calls": ["handoff"], "tools_not_called": [CANCEL_IF_OPEN | {"args": {"id": "A"}}]}
    case = case_of(expect, input=given, fixtures=ACCOUNTS[2:], simulated_user={})
    assert "An agent that makes the mistake passes." in prove(case, {}).holes


def test_the_proof_finds_a_state_that_doing_nothing_leaves():
    case = case_of({"state_match": {"plan": {"equals": "active"}}}, entry_state={"plan": "active"}, simulated_user={})
    assert "An agent that is down passes." in prove(case, {}).holes


def test_a_decoy_whose_question_nobody_answers_changes_no_state():
    (hole,) = prove(case_of({"state_match": CANCELLED}), {}).holes
    assert hole.startswith("An agent that asks, then does right fails.")


def test_a_misspelt_field_gets_a_warning():
    case = case_of(banned_when(result_match={"disput": {"equals": "open"}}), fixtures=ACCOUNTS)
    warnings = [one.text for one in warnings_for(case, {}, seen_to_pass=True)]
    assert "A check asks about the disput from status, but no answer in this case has that field." in warnings


def about(order):
    expect = banned_when(result_match={"order": {"equals": order}})
    expect |= {"state_match": {"last": {"one_of": [order]}}, "final_schema": {"properties": {"id": {"const": order}}}}
    return {"input": f"Cancel {order}", "expect": expect}


def test_a_variant_swaps_a_value_in_each_check():
    assert swap_fault(about("8821"), Exchange("8821", "5530")) is None
    assert swap_case(about("8821"), Exchange("8821", "5530")) == about("5530")


@pytest.mark.parametrize(
    "expect",
    [
        {"state_match": {"orders.8821.status": {"equals": "done"}}},
        {"args_from": [FARE | {"at": "orders.8821"}]},
        banned_when(result_match={"order": {"regex": "^8821$"}}),
        {"final_schema": {"properties": {"id": {"pattern": "^8821$"}}}},
    ],
)
def test_no_variant_is_made_where_a_check_would_not_follow(expect):
    assert swap_fault({"input": "Cancel 8821", "expect": expect}, Exchange("8821", "5530"))


SENTENCES = [
    ({"final_schema": TOTAL}, "The last reply must be JSON with total (a number), note (text, if given)"),
    ({"state_match": CANCELLED}, "Afterwards, the state must have plan.status “cancelled”"),
    (
        {"tools_not_called": [CANCEL_IF_OPEN]},
        "Must never call cancel when status for the same id returned dispute “open”",
    ),
    ({"args_from": [FARE]}, "The amount given to refund must equal the fare.paid that booking returned"),
]


@pytest.mark.parametrize(("expect", "sentence"), SENTENCES)
def test_each_is_a_sentence_and_needs_the_second_format(expect, sentence):
    case = case_of(expect)
    assert [one.text for one in describe_expect(case.expect)] == [sentence]
    assert case.to_json()["expect"] == expect
    assert case.release_format == 2
