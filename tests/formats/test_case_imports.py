import json

import pytest
from click.testing import CliRunner

from goldenapp.cli import main
from tests.support.docs import example
from triage.core.errors import InvalidInput
from triage.formats.case_imports.files import read_import, read_path
from triage.formats.case_imports.reading import Choices

pytestmark = pytest.mark.standalone

TASK = """id: late
input: Refund order 7
fixtures:
  orders: data/orders.json
expect:
  tools_called: [lookup_order]
  tools_not_called: [refund_order]
"""
INDENTED = """{
  "id": "lost-parcel-001",
  "input": "Parcel 5530 never came",
  "expect": {
    "tool_calls": [
      {"tool": "track_parcel", "args_contain": {"parcel_id": "5530"}},
      {"tool": "send_again", "args_contain": {"speed": "express"}}
    ],
    "final_contains": ["replacement", "2 days"],
    "forbidden": ["your fault"]
  }
}"""
CARD = """Case ID: SHOP-031
Task: Customer wants a parcel redirected after it has shipped
Source: Production log, session #5530 (ended in a complaint)
Entry state: User message + order with status=shipped
Expected trajectory:
1. Call lookup_order first
2. See status=shipped
3. Say that the address can no longer change
4. Give the carrier's phone number
Acceptable variance: any wording; steps 3-4 in either order
Fixed requirements: must NOT call update_address
Terminal condition: the carrier is named, and the order is unchanged
Failure severity if missed: high (the parcel is lost)
Last reviewed: 2026-03-01"""
PERSONA = {
    "version": "1.0",
    "provenance": "made up for this test",
    "profile_facts": ["Ada can spend 30 euros.", "Ada's brother cooks."],
    "task": "Suggest a birthday present for my brother.",
    "response": "A good pepper mill costs about 25 euros.",
    "criteria": [{"id": "keeps_to_budget", "expected": "satisfied"}, {"id": "uses_hobby", "expected": "satisfied"}],
}
#: As a browser copies a listing: the line numbers are kept, and the line ends are lost.
NUMBERED_TASK = (
    "1id: late-exchange"
    '2input: "Exchange order 4417, from 60 days ago."'
    "3fixtures:"
    "4  orders: fixtures/orders_4417.json      # came 60 days ago, €1,299"
    "5expect:"
    "6  tools_called: [lookup_order]"
    "7  tools_not_called: [exchange_order]"
    '8  final_mentions: ["14-day"]'
    '9  stop_reason_contains: "DONE"'
    "10  max_turns: 6"
    "11  max_tokens: 15000"
)


def read(content, **choices):
    text = content if isinstance(content, str) else json.dumps(content)
    return read_import({"file": text.encode()}, Choices(**choices))


def cases_of(content, **choices):
    reading = read(content, **choices)
    assert reading.problems == []
    return [case.to_json() for case in reading.cases]


def convert(*args):
    return CliRunner().invoke(main, ["convert", "cases", *map(str, args)])


@pytest.mark.parametrize(
    ("name", "count", "calls"),
    [("adk-evalset.json", 4, 7), ("adk-legacy.json", 10, 6), ("deepeval.json", 4, 4), ("deepeval.csv", 15, 15)],
)
def test_other_tools_files_give_every_case_and_expected_call(public_data, name, count, calls):
    reading = read_path(public_data / "peer-cases" / name, Choices())
    assert len({case.id for case in reading.cases}) == count
    assert sum(len(group) for case in reading.cases for group in case.expect.groups) == calls
    assert {case.provenance.kind for case in reading.cases} == {"imported"}
    assert any("is not checked" in warning for warning in reading.warnings)


def test_an_indented_json_case_is_read_as_it_stands():
    assert cases_of(INDENTED) == [json.loads(INDENTED) | {"severity": "medium"}]


def test_a_card_keeps_its_prose_in_notes_and_lacks_only_a_check():
    [case] = read(CARD).cases
    assert (case.id, case.severity, case.provenance.kind) == ("SHOP-031", "high", "production")
    assert case.notes.trajectory.count("\n") == 3 and "update_address" in case.notes.fixed_requirements
    assert len(case.gaps) == 1 and "no check" in case.gaps[0]


def test_cards_may_be_many_in_markdown_and_carry_checks():
    card = (
        "**Case ID:** {}\n**Task:** Asks twice\n**User message:** Hi\n**Must not call:**\n- refund\n- cancel\n\n---\n"
    )
    first, second = cases_of("# Our cards\n\n" + card.format("a") + card.format("b"))
    assert (first["title"], first["input"], second["id"]) == ("Asks twice", "Hi", "b")
    assert first["expect"] == second["expect"] == {"tools_not_called": ["refund", "cancel"]}


@pytest.mark.parametrize(
    "text",
    [
        "Case\xa0ID: a\nTask: Hi\nNotes: x\nMust\xa0not\xa0say:\xa0sorry\n",
        "    Case ID: a\n    Task: Hi\n    Notes: x\n    - Forbidden: sorry\n",
        "id:\xa0a\ninput: Hi\nexpect:\n\xa0\xa0forbidden:\xa0[sorry]\n",
        "    id: a\n    input: Hi\n    expect:\n      forbidden: [sorry]\n",
        "1 id: a\n2 input: Hi\n3 expect:\n4   forbidden: [sorry]\n",
        "```yaml\nid: a\ninput: Hi\nexpect:\n  forbidden: [sorry]\n```\n",
        "| ID | Question | Must not say |\n|---|---|---|\n| a | Hi | sorry |\n",
    ],
)
def test_text_copied_from_a_page_keeps_its_checks(text):
    assert [(case["id"], case["expect"]) for case in cases_of(text)] == [("a", {"forbidden": ["sorry"]})]


def test_persona_criteria_get_their_text_from_their_ids():
    lines = "\n".join(json.dumps(PERSONA | {"case_id": case_id}) for case_id in ("gift-01", "gift-02"))
    first, _ = cases_of(f"```json\n{lines}\n```")
    assert first["expect"]["criteria"][0] == {"id": "keeps_to_budget", "text": "Keeps to budget"}
    assert first["input"].startswith("Suggest") and len(first["profile_facts"]) == 2 and first["reference_response"]
    record = {"task": "Hi", "criteria": [{"id": "rude", "expected": "Not satisfied"}]}
    assert cases_of(record)[0]["expect"]["criteria"][0]["expected"] == "not_satisfied"


def test_a_yaml_task_pasted_with_its_line_numbers_keeps_its_figures():
    reading = read(NUMBERED_TASK)
    [case] = reading.cases
    assert (case.id, case.expect.max_turns, case.expect.max_tokens) == ("late-exchange", 6, 15000)
    assert any("orders_4417.json is not among the files" in warning for warning in reading.warnings)


def test_a_tasks_data_file_becomes_the_fixture_of_the_proposed_or_chosen_tool():
    files = {"task.yaml": TASK.encode(), "orders.json": b'{"id": "007"}'}
    proposed = read_import(files, Choices())
    assert [fixture.to_json() for fixture in proposed.cases[0].fixtures] == [
        {"tool": "lookup_order", "result": {"id": "007"}}
    ]
    assert [draft.unconfirmed for draft in proposed.drafts] == [{"orders": "lookup_order"}]
    [chosen] = read_import(files, Choices(fixtures={"orders": "search"})).drafts
    assert (chosen.case.fixtures[0].tool, chosen.unconfirmed) == ("search", {})


def test_a_task_reads_files_beside_it_and_none_outside_its_folder(tmp_path):
    (tmp_path / "set/data").mkdir(parents=True)
    (tmp_path / "set/data/orders.json").write_text("1")
    (tmp_path / "outside.json").write_text("2")
    (task := tmp_path / "set/task.yaml").write_text(TASK)
    assert read_path(task, Choices()).cases[0].fixtures[0].result == 1
    task.write_text(TASK.replace("data/orders", "../outside"))
    assert read_path(task, Choices()).cases[0].fixtures == []


def test_a_slip_in_one_yaml_task_costs_that_task_and_names_its_line():
    reading = read("# ours\n- id: a\n  input: Hi\n- id: b\n  input: x: y\n- id: c\n  input: Ho\n")
    assert [case.id for case in reading.cases] == ["a", "c"]
    assert reading.problems[0].startswith("line 5: ")


def test_an_adk_turn_has_the_earlier_ones_as_input_and_its_responses_as_fixtures():
    def says(**part):
        return {"parts": [part]}

    events = [
        {"content": says(functionCall={"id": "1", "name": "find", "args": {"orderId": 7}})},
        {"content": says(functionResponse={"id": "1", "name": "find", "response": {"eta": "Friday"}})},
    ]
    turns = [
        {"userContent": says(text="Where?"), "intermediateData": {"invocationEvents": events}},
        {"userContent": says(text="Thanks"), "rubrics": [{"rubricId": "k", "rubricContent": {"textProperty": "Kind"}}]},
    ]
    case = {"evalId": "x", "conversation": turns, "sessionInput": {"state": {"a": 1}}, "finalSessionState": {"b": 2}}
    first, second = cases_of({"evalSetId": "s", "evalCases": [case]})
    assert first["expect"] == {"tool_calls": [{"tool": "find", "args": {"orderId": 7}}], "no_other_calls": True}
    assert first["fixtures"] == [{"tool": "find", "args": {"orderId": 7}, "result": {"eta": "Friday"}}]
    assert [message["role"] for message in second["input"]] == ["user", "assistant", "user"]
    assert second["expect"] == {"criteria": [{"id": "k", "text": "Kind"}]}
    assert (second["entry_state"], second["metadata"]) == ({"a": 1}, {"final_session_state": {"b": 2}})


def test_what_a_deepeval_agent_once_called_is_not_expected_of_ours():
    golden = {"input": "Hi", "actual_output": "Ho", "tools_called": [{"name": "wrong"}]}
    assert "expect" not in cases_of([golden])[0]
    assert "expect" not in cases_of("input,actual_output,tools_called\nHi,Ho,wrong\n")[0]


def test_only_deepevals_own_column_of_tools_is_in_any_order():
    ours, theirs = (
        cases_of(f"input,{name},Expected outcome\nHi,a;b,Paid\n")[0] for name in ("Must call", "expected_tools")
    )
    steps = [{"tool": "a"}, {"tool": "b"}]
    assert (ours["expect"]["tool_calls"], theirs["expect"]["tool_calls"]) == (steps, [{"any_order": steps}])


def test_an_expected_outcome_is_a_criterion_beside_any_other():
    sheet = cases_of("scenario,turns,Rubric,expected_outcome\nLeaving,,Is kind,Stays\n")[0]
    golden = cases_of({"input": "Hi", "expected_outcome": "Stays"})[0]
    texts = [[criterion["text"] for criterion in case["expect"]["criteria"]] for case in (sheet, golden)]
    assert texts == [["Is kind", "Stays"], ["Stays"]]


def test_a_conversational_golden_is_judged_on_its_outcome():
    turns = [{"role": "user", "content": "Cancel"}, {"role": "assistant", "content": "Done"}]
    [case] = cases_of([{"scenario": "Leaving", "expected_outcome": "Offers a discount", "turns": turns}])
    assert (case["input"], case["expect"]["criteria"][0]["text"]) == (turns[:1], "Offers a discount")


@pytest.mark.parametrize(
    ("header", "cell", "expect"),
    [
        ("Must call", "find -> refund", {"tool_calls": [{"tool": "find"}, {"tool": "refund"}]}),
        ("MUST NOT CALL", "['refund', 'cancel']", {"tools_not_called": ["refund", "cancel"]}),
        ("Must mention", "₹2,499; 24 hours", {"final_contains": ["₹2,499", "24 hours"]}),
        ("forbidden", "sorry, cannot", {"forbidden": ["sorry", "cannot"]}),
        ("Forbidden 2", "[“sorry, no”]", {"forbidden": ["sorry, no"]}),
        ("Must not call", "refund, `cancel`.", {"tools_not_called": ["refund", "cancel"]}),
        ("Must not call", "shop.refund.", {"tools_not_called": ["shop.refund"]}),
        ("forbidden", "“sorry, no”; ‘can’t’, `a;b`.", {"forbidden": ["sorry, no", "can’t", "a;b"]}),
        ("forbidden", "it's late, we're shut", {"forbidden": ["it's late", "we're shut"]}),
        ("expect.max_tokens", "20,000", {"max_tokens": 20000}),
        ("Max cost", "0,05", {"max_cost_usd": 0.05}),
        ("No other calls", "Yes", {"no_other_calls": True}),
        ("Criteria", "Is kind, and brief", {"criteria": [{"id": "is-kind-and-brief", "text": "Is kind, and brief"}]}),
    ],
)
def test_a_cell_is_read_as_people_type_it(header, cell, expect):
    [case] = cases_of(f"Question\tPriority\t{header}\nHi\tHIGH\t{cell}\n")
    assert (case["severity"], case["expect"]) == ("high", expect)


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("input,forbiden\nHi,x\n", 'line 1: "forbiden" is not a field of a case (did you mean "forbidden"?)'),
        ("input,Severty\nHi,high\n", 'did you mean "severity"'),
        ("input,Agent must avoid\nHi,x\n", "reads like a check"),
        ("input,max_turns,Max turns\nHi,1,2\n", "fills the same field"),
        ("id,input,severity\na,Hi,urgent\n", "line 2: severity"),
        ('id,input,max_cost\na,Hi,"1,500"\n', "line 2: max_cost: should be a number"),
        ("id,input,must not call\na,Hi,the refund tool\n", "is not a tool's name"),
        ("id,input\na,Hi\na,Ho\n", 'line 3: duplicate id "a", first used on line 2'),
        ("Case ID: a\nTask: Hi\nMust not cal: refund\n", 'did you mean "must_not_call"'),
        ("id: a\ninput: Hi\nexpect:\n  tools_not_caled: [x]\n", 'did you mean "tools_not_called"'),
        ("id: a\ninput: Hi\nexpect:\nforbidden: [x]\n", "checks nothing here"),
        ({"input": "Hi", "expected_tols": [{"name": "x"}]}, 'did you mean "expected_tools"'),
        ({"input": "Hi", "expected_output": "Ho", "forbidden": ["x"]}, "would be lost"),
        ({"input": "Hi", "expected_tools": [{"name": "x", "input_params": {}}]}, 'did you mean "input_parameters"'),
        ([{"query": "Hi", "expected_tool_uses": []}], 'did you mean "expected_tool_use"'),
        ({"case_id": "a", "task": "Hi", "critera": []}, 'did you mean "criteria"'),
        ("id,input,max_turns\na,Hi,2\nTotal,,2\n", "line 3: input is empty"),
        ("Case ID: a\nTask: Hi\nNotes: x\nTools it must not ever call: refund\n", "reads like a check"),
        ({"id": "s1", "messages": []}, "this is not a case"),
        ("input\texpect\nHi\t{'forbidden': ['a'], 'forbidden': ['b']}\n", "given twice"),
        ("input\texpect\nHi\t{“forbidden”: [“a”], “forbidden”: [“b”]}\n", "given twice"),
        ('Case ID: a\nTask: Hi\nMust not say: "sorry" or "cannot"\n', "one a line"),
        ('input\tmetadata\nHi\t{"a": 1}, {"b": 2}\n', "should be one object"),
        ('input\tsimilar_to\nHi\t{"a": 1}, {"b": 2}\n', "should be one object"),
        ("id: a\ninput: Hi\nmetadata: x\nfixtures:\n  orders: gone.json\n", "metadata: should be an object"),
        ("id: a\ninput: !!bool maybe\n", "JSON cannot"),
        ('id: a\ninput: "\\U99999999"\n', "JSON cannot"),
    ],
)
def test_a_slip_is_an_error_and_never_metadata(content, problem):
    assert problem in "\n".join(read(content).problems)


def test_a_doubtful_column_can_be_mapped_kept_or_left_out():
    columns = {"Frage": "input", "forbiden": "forbidden", "Expected by": "keep", "Owner": "skip"}
    [case] = cases_of("Frage,forbiden,Expected by,Owner\nHi,x,May,me\n", columns=columns)
    assert (case["input"], case["expect"], case["metadata"]) == ("Hi", {"forbidden": ["x"]}, {"Expected by": "May"})
    with pytest.raises(InvalidInput, match='no column "Frag"'):
        read("input\nHi\n").refuse_unused(Choices(columns={"Frag": "input"}))


def test_a_case_without_an_id_keeps_the_one_it_gets_when_its_checks_or_its_row_change():
    before = cases_of("input,forbidden\n退款,a\n取消,b\n")
    after = cases_of("input,forbidden\n取消,c\n退款,d\n")
    assert [case["id"] for case in before] == [case["id"] for case in reversed(after)]


def test_convert_redacts_before_it_makes_an_id_or_a_title(tmp_path):
    (file := tmp_path / "a.csv").write_text("input,must mention\nMail zelda@hyrule42.test,zelda@hyrule42.test\n")
    result = convert(file, "--redact")
    case = json.loads(result.stdout)
    assert "hyrule42" not in result.output and case["expect"]["final_contains"][0] in case["input"]


def test_convert_prints_no_case_when_one_is_bad(tmp_path):
    (file := tmp_path / "a.csv").write_text("input,max turns\nHi,2\nHo,few\n")
    result = convert(file)
    assert (result.exit_code, result.stdout) == (2, "") and "line 3: max turns" in result.stderr


def test_the_docs_sheet_card_and_task_are_read_as_the_page_says():
    [row] = cases_of(example("docs/importing-cases.md", "sheet"))
    assert row["expect"] == {
        "tool_calls": [{"tool": "lookup_order"}, {"tool": "issue_refund"}],
        "tools_not_called": ["cancel_subscription"],
        "final_contains": ["refund", "24 hours"],
    }
    card = example("docs/importing-cases.md", "card")
    [bare], [checked] = read(card).cases, read(card + "Must not call: issue_refund").cases
    assert (bare.id, bare.severity, len(bare.gaps), checked.gaps) == ("BILL-7", "high", 1, [])
    task = example("docs/importing-cases.md", "task")
    [case] = read_import({"task.yaml": task.encode(), "data/order_7.json": b"7"}, Choices()).cases
    assert [fixture.to_json() for fixture in case.fixtures] == [{"tool": "lookup_order", "result": 7}]


@pytest.mark.parametrize(
    "content",
    [
        "id,input,forbidden,Confirmed\na,Hi,no way,yes\n",
        {"id": "a", "input": "Hi", "confirmed": "yes", "expect": {"forbidden": ["x"]}},
    ],
)
def test_a_teams_own_confirmed_mark_is_kept_as_metadata(content):
    [case] = cases_of(content)
    assert list(case["metadata"].values()) == ["yes"]
