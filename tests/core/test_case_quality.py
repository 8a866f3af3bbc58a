"""The live check, the warnings and the strength check."""

import pytest

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import ToolSpec, catalogue_of, may_write, unknown_tool_warnings
from triage.core.cases.sentences import describe_expect, in_rows
from triage.core.quality.case_warnings import warnings_for
from triage.core.quality.live_check import check_against, part_played
from triage.core.quality.strength import check_strength
from triage.core.results.grading import grade
from triage.core.transcript import Message, Transcript, Usage
from triage.formats.case_files.jsonl import read_cases
from triage.formats.chat.tools import read_tools
from triage.formats.chat.transcripts import read_transcript

pytestmark = pytest.mark.standalone

REFUND = {
    "$defs": {"Item": {"type": "object", "properties": {"sku": {"type": "string"}}}},
    "type": "object",
    "properties": {
        "order_id": {"type": "string"},
        "amount": {"type": "number", "maximum": 500},
        "to": {"anyOf": [{"enum": ["card", "credit"]}, {"type": "null"}]},
        "items": {"type": "array", "items": {"$ref": "#/$defs/Item"}},
        "extra": {"type": "object"},
    },
    "required": ["order_id"],
}
TOOLS = catalogue_of(
    [ToolSpec("lookup", writes=False), ToolSpec("refund", "", REFUND, True), ToolSpec("cancel", writes=True)]
)
GOOD = read_transcript(
    {
        "steps": [
            {"tool": "lookup", "args": {"order_id": "7"}, "result": {"age": 3}},
            {"tool": "refund", "args": {"amount": 20, "why": "The box came badly crushed"}, "result": {"ref": "RF-9"}},
        ],
        "final": "Refunded as RF-9.",
    }
)
FIXTURES = [{"tool": "lookup", "result": 1}, {"tool": "refund", "error": "Down"}]


def case_with(expect, **more):
    return CaseSpec.from_json(
        {"id": "a", "input": "Refund it", "severity": "high", "fixtures": FIXTURES, "expect": expect} | more
    )


def kinds(case):
    return [warning.kind for warning in warnings_for(case, TOOLS, seen_to_pass=True)]


SOUND = {"tool_calls": ["lookup"]}


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        (case_with(SOUND), []),
        (case_with({"tools_not_called": ["refund"], "max_tokens": 9}), ["idle_passes"]),
        (case_with({"tools_not_called": ["refund"], "criteria": [{"id": "a", "text": "It explains"}]}), []),
        (case_with(SOUND | {"tools_not_called": ["refnud"]}), ["unknown_tool"]),
        (case_with({"tool_calls": ["cancel"]}), ["no_fixture"]),
        (case_with({"tool_calls": [{"tool": "refund", "succeeds": True}]}), ["no_fixture"]),
        (case_with(SOUND | {"tools_not_called": ["refund"]}, severity="medium"), ["lenient_ban"]),
        (case_with(SOUND | {"no_other_calls": True}, severity="low"), ["lenient_ban"]),
        (case_with(SOUND | {"tools_not_called": ["refund"]}, severity="medium", trials={"run": 3, "need": 3}), []),
        (case_with({"final_contains": ["a"], "tools_not_called": ["lookup"]}, severity="medium"), []),
        (case_with({"criteria": [{"id": str(n), "text": "It is kind"} for n in range(5)]}), ["many_criteria"]),
    ],
)
def test_warnings(case, expected):
    assert kinds(case) == expected


@pytest.mark.parametrize(
    ("limits", "why"),
    [
        ({"args_match": {"order_id": {"equals": 7}}}, "is never 7: it is text"),
        ({"args_match": {"to": {"one_of": ["cash"]}}}, "it is “card” or “credit”"),
        ({"args_match": {"amount": {"min": 501}}}, "never in that range"),
        ({"args_match": {"amount": {"regex": "^9"}}}, "is not text"),
        ({"args_match": {"items.3.skew": {"present": True}}}, "has no argument"),
        ({"args_contain": {"orderid": "7"}}, "did you mean “order_id”"),
        ({"args": {"amount": 1}}, "required"),
        (
            {"args_match": {"items.3.sku": {"equals": "A"}, "extra.any.thing": {"equals": 1}, "to": {"equals": None}}},
            None,
        ),
    ],
)
def test_a_ban_that_no_valid_call_could_break_is_reported(limits, why):
    warnings = warnings_for(
        case_with(SOUND | {"tools_not_called": [{"tool": "refund"} | limits]}), TOOLS, seen_to_pass=True
    )
    assert [why in warning.text for warning in warnings] == ([True] if why else [])


def test_published_cases_are_not_said_to_misfit_their_own_tools(public_data):
    tools = read_tools((public_data / "tools/airline.openai.json").read_bytes())
    cases = read_cases((public_data / "tau2-airline/cases.jsonl").read_bytes()).cases
    assert cases
    assert not [
        w.text for case in cases for w in warnings_for(case, tools, seen_to_pass=True) if w.kind == "never_fits"
    ]


def test_an_unmarked_tool_writes_unless_named_like_a_look_up():
    assert [may_write(name, {}) for name in ("get_user", "crm.listOrders", "getaway", "send")] == [
        False,
        False,
        True,
        True,
    ]


def test_a_weak_case_misses_every_kind_of_breakage():
    misses = check_strength(case_with({"max_turns": 9}), GOOD, TOOLS).misses
    assert {miss.text for miss in misses} == {
        "It skips lookup",
        "It skips refund",
        "It calls refund before lookup",
        "It gives lookup the wrong “order_id”",
        "It gives refund the wrong “amount”",
        "It repeats refund",
        "It also calls cancel",
        "Its reply says nothing",
    }


@pytest.mark.parametrize("end", [0, -1])
def test_taking_each_offered_check_closes_every_gap_and_the_good_one_still_passes(end):
    case = case_with({"max_turns": 9})
    while misses := check_strength(case, GOOD, TOOLS).misses:
        assert misses[end].added
        case = CaseSpec.from_json(case.replace(expect=misses[end].remedy).to_json())
        assert grade(case, GOOD).verdict == "pass"
        assert len(check_strength(case, GOOD, TOOLS).misses) < len(misses)
    assert case.expect.final_cites[0].path == "ref"


def test_only_the_turns_that_the_case_plays_are_graded():
    said = ["Hello", "Hi", "Please refund it", "No", "Why not?", "Too old", "Bye", "Bye"]
    session = Transcript(
        tuple(Message(("user", "assistant")[n % 2], t) for n, t in enumerate(said)), "done", Usage(tokens=9)
    )
    assert part_played(case_with(SOUND), session) == Transcript((Message("assistant", "No"),))
    assert part_played(case_with(SOUND, follow_ups=["Why?"]), session).final_text == "Too old"


def test_a_pass_that_a_judge_could_overturn_proves_nothing():
    judged = {"criteria": [{"id": "a", "text": "It apologises"}]}
    assert check_against(case_with(SOUND | judged), GOOD, TOOLS, should_pass=True).standing == "open"
    assert check_against(case_with({"forbidden": ["RF"]} | judged), GOOD, TOOLS, should_pass=False).standing == "agrees"


@pytest.mark.parametrize(
    ("banned", "answered", "expected"),
    [
        ("refund", "think", []),
        ("refund", "look_up", ['"look_up" is not in the tool catalogue (did you mean "lookup"?)']),
        ("think", "think", ['"think" is not in the tool catalogue']),
    ],
)
def test_another_tool_is_suggested_only_if_its_name_is_alike(banned, answered, expected):
    case = case_with({"tools_not_called": [banned]}, fixtures=[{"tool": answered, "result": ""}])
    assert unknown_tool_warnings(case, TOOLS) == expected


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        (
            {"items": [{"sku": "A", "n": 1}, {"sku": "B"}], "to": "card"},
            "items:\n1. sku “A”, n 1\n2. sku “B”\nto “card”",
        ),
        ({"items": [{"sku": "A"}]}, "items:\n1. sku “A”"),
        ({"items": ["A", "B"], "extra": []}, "items [“A”, “B”], extra []"),
    ],
)
def test_a_list_of_objects_is_shown_an_item_a_line(args, expected):
    expect = case_with({"tool_calls": [{"tool": "refund", "args": args}]}).expect
    [sentence] = describe_expect(expect)
    assert in_rows(sentence.text, expect) == f"Must call refund with exactly {expected}"
