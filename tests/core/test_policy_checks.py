"""The checks that policies need: `when`, `args_from` with `at`, `final_schema` and `state_match`."""

import json

import pytest

from triage.core.cases.case import CaseSpec
from triage.core.cases.expect import Expect
from triage.core.cases.sentences import describe_expect
from triage.core.errors import InvalidInput
from triage.core.results.alignment import align
from triage.core.results.grading import grade
from triage.core.transcript import Call, Message, Routing, Transcript
from triage.formats.chat.transcripts import read_logged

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


def test_the_airline_rules_flag_the_sessions_that_break_them(public_data):
    folder = public_data / "tau-airline"
    sessions = [json.loads(line) for line in (folder / "sessions.jsonl").read_text().splitlines()]
    transcripts = {session["id"]: read_logged(session) for session in sessions}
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


SENTENCES = [
    ({"tools_not_called": [CANCEL_IF_OPEN]}, "Must never call cancel when status for the same id returned dispute “open”"),
    ({"args_from": [FARE]}, "The amount given to refund must equal the fare.paid that booking returned"),
]


@pytest.mark.parametrize(("expect", "sentence"), SENTENCES)
def test_each_is_a_sentence_and_needs_the_second_format(expect, sentence):
    case = case_of(expect)
    assert [one.text for one in describe_expect(case.expect)] == [sentence]
    assert case.to_json()["expect"] == expect
    assert case.release_format == 2
