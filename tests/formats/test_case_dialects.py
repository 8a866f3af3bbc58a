"""Cases from promptfoo, LangSmith, Langfuse and Braintrust, and JSON with a sheet's keys."""

import json
from datetime import UTC, datetime
from uuid import uuid4

import pytest
from langsmith.schemas import Example

from tests.formats.test_case_imports import cases_of, convert, read
from tests.support.docs import example
from tests.support.shared import ROOT
from triage.formats.case_imports.files import read_import
from triage.formats.case_imports.reading import Choices

pytestmark = pytest.mark.standalone

FAULTS = ROOT / "tests/data/faults/cases"
ENTRIES = [json.loads(line) for line in (FAULTS / "index.jsonl").read_text().splitlines()]


def said(content, **choices):
    reading = read(content, **choices)
    return "\n".join(reading.problems + reading.warnings)


def a_test(*assertions, **more):
    return {"vars": {"question": "Hi"}, "assert": list(assertions), **more}


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry["args"][2])
def test_a_file_that_was_once_refused_or_misread_gives_its_case(entry):
    [case] = map(json.loads, convert(FAULTS / entry["args"][2]).stdout.splitlines())
    right = {key: value for key, value in entry["right"].items() if key != "cases"}
    assert {key: case[key] for key in right} == right


@pytest.mark.parametrize(
    ("assertions", "expect"),
    [
        ([{"type": "contains", "value": 41}], {"final_contains": ["41"]}),
        ([{"type": "icontains-all", "value": ["a", "b"]}], {"final_contains": ["a", "b"]}),
        ([{"type": "contains-any", "value": 'a, "b, c"'}], {"final_contains": [["a", "b, c"]]}),
        ([{"type": "not-icontains-any", "value": ["a", "b"]}], {"forbidden": ["a", "b"]}),
        ([{"type": "icontains", "value": "{{ question }}!"}], {"final_contains": ["Hi!"]}),
        ([{"type": "is-json"}], {"final_schema": {}}),
        (
            [{"type": "is-json", "value": {"required": ["a"]}}, {"type": "is-json"}],
            {"final_schema": {"required": ["a"]}},
        ),
        ([{"type": "similar", "value": "Ho"}], {"similar_to": {"text": "Ho", "min": 0.75}}),
        ([{"type": "latency", "threshold": 1500}, {"type": "latency", "threshold": 9000}], {"max_seconds": 1.5}),
        ([{"type": "cost", "threshold": 0.01}], {"max_cost_usd": 0.01}),
        ([{"type": "assert-set", "assert": [{"type": "not-contains", "value": "a"}]}], {"forbidden": ["a"]}),
        (
            [{"type": "not-llm-rubric", "value": "Rude"}],
            {"criteria": [{"id": "rude", "text": "Rude", "expected": "not_satisfied"}]},
        ),
        ([{"type": "not-trajectory:tool-used", "value": "refund"}], {"tools_not_called": ["refund"]}),
        (
            [{"type": "trajectory:tool-used", "value": ["a", "b"]}],
            {"tool_calls": [{"any_order": [{"tool": "a"}, {"tool": "b"}]}]},
        ),
        (
            [
                {"type": "trajectory:tool-used", "value": "a"},
                {"type": "trajectory:tool-args-match", "value": {"name": "a", "args": {"id": "7"}}},
                {"type": "trajectory:tool-sequence", "value": {"steps": ["a", "b"], "mode": "exact"}},
            ],
            {
                "tool_calls": [{"tool": "a", "args_match": {"id": {"equals": "7"}}}, {"tool": "b"}],
                "no_other_calls": True,
            },
        ),
    ],
)
def test_an_assertion_becomes_the_check_that_means_the_same(assertions, expect):
    assert cases_of([a_test(*assertions)])[0]["expect"] == expect


@pytest.mark.parametrize(
    "assertion",
    [
        {"type": "javascript", "value": "output.length < 9"},
        {"type": "not-contains-all", "value": ["a", "b"]},
        {"type": "icontains", "value": "a", "transform": "output.name"},
        {"type": "icontains", "value": "file://wanted.py"},
        {"type": "trajectory:tool-used", "value": {"pattern": "search*"}},
        {"type": "trajectory:tool-used", "value": {"name": "search", "max": 2}},
        {"type": "made-up-next-year"},
    ],
)
def test_an_assertion_with_no_check_stops_its_case_until_someone_says_to_go_without(assertion):
    tests = [a_test({"type": "icontains", "value": "a"}, assertion)]
    header = f"assert.{assertion['type']}"
    assert read(tests).cases == []
    assert f'map {header} to "keep"' in said(tests)
    [kept] = cases_of(tests, columns={header: "keep"})
    assert kept["metadata"]["unchecked_assertions"] == [assertion]
    assert "weaker than it was" in said(tests, columns={header: "keep"})


@pytest.mark.parametrize(
    ("test", "words"),
    [
        (a_test({"type": "contains", "value": "A"}), "minds letter case"),
        (a_test({"type": "equals", "value": "4"}), "a judge reads it"),
        (a_test({"type": "icontains", "value": "a", "weight": 0}), "every assertion must hold"),
        (a_test({"type": "icontains", "value": "a"}, options={"transform": "output.a"}), "no such check"),
        (a_test({"type": "icontains", "value": "{{ gone }}"}), 'no variable "gone"'),
        (a_test({"type": "icontains", "value": "{{ question | upper }}"}), "only plain variables"),
        (a_test({"type": "icontains"}), "should be text"),
        (a_test(provider="echo"), '"provider" is kept in metadata'),
        ({"vars": {"question": "Hi"}, "asserts": []}, 'did you mean "assert"'),
        ({"vars": {"a": "1", "b": "2"}}, "no variable holds what the user says"),
    ],
)
def test_what_differs_from_promptfoo_is_said(test, words):
    assert words in said([test])


def test_a_configuration_gives_its_defaults_prompt_and_other_files_to_each_test():
    config = """
prompts: [file://prompt.txt]
assertionTemplates:
  polite: {type: not-icontains, value: stupid}
defaultTest:
  vars: {shop: Acme}
  assert: [{$ref: "#/assertionTemplates/polite"}]
tests:
  - vars: {order: ["7", "8"]}
  - file://more.csv
"""
    files = {
        "c.yaml": config,
        "prompt.txt": "{{shop}} order {{order}}?\n",
        "more.csv": "order,__expected\n9,icontains:x",
    }
    reading = read_import({name: text.encode() for name, text in files.items()}, Choices())
    assert reading.problems == []
    assert [case.input for case in reading.cases] == ["Acme order 7?", "Acme order 8?", "Acme order 9?"]
    assert [case.expect.forbidden for case in reading.cases] == [["stupid"]] * 3
    assert reading.cases[2].expect.final_contains == ["x"]


def test_scenarios_multiply_their_tests():
    scenario = {"config": [{"vars": {"day": "Monday"}}, {"vars": {"day": "Friday"}}], "tests": [{"vars": {"n": 7}}]}
    cases = cases_of({"prompts": ["{{n}} on {{day}}"], "scenarios": [scenario]})
    assert [case["input"] for case in cases] == ["7 on Monday", "7 on Friday"]


def test_a_variable_that_holds_the_answer_is_not_given_to_the_agent():
    test = {"vars": {"q": "Hi", "wanted": "Ho"}, "assert": [{"type": "icontains", "value": "{{wanted}}"}]}
    [case] = cases_of([test])
    assert (case["input"], case["expect"], case.get("entry_state")) == ("Hi", {"final_contains": ["Ho"]}, None)


def test_promptfoos_sheet_has_an_assertion_in_each_expected_column():
    header = "__description\tquery\ttier\t__expected1\t__expected2\t__expected3\t__metadata:team"
    [case] = cases_of(f"{header}\nLate\tHi\tgold\tcontains-any: a, b\tlatency(2000)\tNote: it is late\tdesk\n")
    assert (case["title"], case["entry_state"], case["metadata"]) == ("Late", {"tier": "gold"}, {"team": "desk"})
    assert (case["expect"]["final_contains"], case["expect"]["max_seconds"]) == ([["a", "b"]], 2)
    assert case["expect"]["criteria"][0]["text"].endswith("nothing more: Note: it is late")
    assert 'row 2, line 2: assertion "javascript"' in said("query,__expected\nHi,fn:output.length < 9\n")


def test_an_example_as_langsmith_writes_it():
    item = Example(
        id=uuid4(),
        dataset_id=uuid4(),
        created_at=datetime.now(UTC),
        inputs={"question": "Hi", "account": {"id": "007"}},
        outputs={"answer": "Ho", "expected_tools": ["find"]},
        metadata={"dataset_split": ["base"]},
    )
    [case] = cases_of(item.model_dump_json())
    assert (case["id"], case["input"], case["reference_response"]) == (str(item.id), "Hi", "Ho")
    assert (case["entry_state"], case["expect"]) == ({"account": {"id": "007"}}, {"tool_calls": [{"tool": "find"}]})
    assert (case["metadata"], case["provenance"]["ref"]) == ({"dataset_split": ["base"]}, "LangSmith")


def test_messages_are_the_conversation_and_expected_calls_among_them_are_said():
    asked = [{"type": "human", "data": {"content": "Hi"}}]
    call = {"id": "1", "type": "function", "function": {"name": "find", "arguments": "{}"}}
    answered = [{"role": "assistant", "tool_calls": [call]}, {"role": "assistant", "content": "Ho"}]
    item = {"inputs": {"messages": asked}, "outputs": {"messages": answered}}
    [case] = cases_of(item)
    assert (case["input"], case["reference_response"]) == ([{"role": "user", "content": "Hi"}], "Ho")
    assert '"outputs.calls_made" is kept in metadata' in said(item)


def test_a_history_beside_the_question_comes_before_it():
    history = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Ho"}]
    [case] = cases_of({"inputs": {"question": "And?", "chat_history": history}})
    assert [message["content"] for message in case["input"]] == ["Hi", "Ho", "And?"]


def test_langfuses_items_may_differ_in_shape_and_archived_ones_stay_out():
    inputs = [{"question": "a"}, {"frage": "b"}, "c", [{"role": "user", "content": "d"}], "old"]
    items = [{"id": f"i{n}", "input": one, "datasetId": "d", "status": "ACTIVE"} for n, one in enumerate(inputs)]
    items[-1]["status"] = "ARCHIVED"
    reading = read({"data": items, "meta": {"page": 1}})
    assert [case.messages[-1].text for case in reading.cases] == ["a", "b", "c", "d"]
    assert "not imported: 1 item with the status ARCHIVED" in reading.warnings


def test_a_new_export_from_braintrust_is_the_same_case():
    def export(version):
        event = {"id": "e", "_xact_id": version, "input": "Hi", "expected": {"text": "Ho"}, "tags": ["a"]}
        return cases_of({"events": [event], "cursor": "x"})

    assert export("1") == export("2")
    assert (export("1")[0]["reference_response"], export("1")[0]["tags"]) == ("Ho", ["a"])


def test_an_input_with_no_known_key_is_said_and_can_be_mapped():
    item = {"input": {"frage": "Hi", "stufe": 2}, "expected": "Ho"}
    assert "so its JSON is sent" in said(item)
    [case] = cases_of(item, columns={"input.frage": "input"})
    assert (case["input"], case["entry_state"]) == ("Hi", {"stufe": 2})


@pytest.mark.parametrize(
    "content",
    [
        [{"Question": "Hi", "Must not call": "refund"}],
        [{"input": "Hi", "must_not_call": ["refund"], "expected_output": "Ho"}],
        [{"task": "Hi", "mustNotCall": ["refund"]}],
        [{"prompt": "Hi", "expect": {"tools_not_called": ["refund"]}}],
        "- question: Hi\n  must_not_call: [refund]\n",
    ],
)
def test_json_may_have_the_keys_of_a_sheet(content):
    [case] = cases_of(content)
    assert (case["input"], case["expect"]) == ("Hi", {"tools_not_called": ["refund"]})


def test_rows_with_a_query_are_not_turns_of_one_conversation():
    assert [case["input"] for case in cases_of([{"query": "a", "answer": "x"}, {"query": "b", "answer": "y"}])] == list(
        "ab"
    )


def test_a_slip_in_a_key_costs_the_records_that_have_it():
    lines = ['{"question": "a"}', '{"question": "b", "must_not_cal": "x"}', '{"question": "c"}']
    reading = read("\n".join(lines))
    assert [case.input for case in reading.cases] == ["a", "c"]
    assert reading.problems[0].startswith('line 2: "must_not_cal" is not a field')
    assert "reads like a check" in said({"inputs": {"q": "a"}, "outputs": {"expected_steps": ["find"]}})


def test_a_whole_number_may_have_a_point():
    fixture = {"tool": "a", "result": 2.0, "times": 1.0}
    [case] = cases_of({"id": 7.0, "input": "Hi", "trials": {"run": 5.0}, "fixtures": [fixture], "expect": {}})
    assert json.dumps([case["id"], case["trials"], case["fixtures"]]) == json.dumps(
        ["7", {"run": 5}, [fixture | {"times": 1}]]
    )
    assert "should be a whole number" in said({"input": "Hi", "expect": {"max_turns": 6.5}})


@pytest.mark.parametrize("now", ["3/14/2026 9:30", "14 Mar 2026 09:30", 1773480600, "1773480600000", 46095.395833333])
def test_a_time_may_be_written_as_in_a_file_of_sessions(now):
    assert cases_of({"input": "Hi", "now": now})[0]["now"] == "2026-03-14T09:30:00Z"
    assert cases_of(f"input,now\nHi,{now}\n")[0]["now"] == "2026-03-14T09:30:00Z"


@pytest.mark.parametrize(("now", "words"), [("01/02/2026", "day or the month first"), ("2026", "not an ISO time")])
def test_a_doubtful_time_is_refused(now, words):
    assert words in said(f"input,now\nHi,{now}\n")


def test_a_bad_row_is_named_by_its_row_in_the_sheet_and_its_id():
    sheet = 'id,input,severity\na,"One\ntwo\nthree",low\n\nb,Hi,urgent\na,Ho,low\n'
    bad, repeated = read(sheet).problems
    assert bad.startswith('row 4 (id "b"): severity')
    assert repeated.startswith('row 5 (id "a"): duplicate id')
    assert read(f"sep=,\n{sheet}").problems[0] == bad
    assert read('id,input\na,"One\ntwo"\nb,"x" y\n').problems[0].startswith("row 3: a quoted cell")


def test_the_docs_promptfoo_test_and_dataset_are_read_as_the_page_says():
    [test] = cases_of(example("docs/importing-cases.md", "promptfoo"))
    assert (test["input"], test["expect"]) == ("Where is order 41?", {"final_contains": ["Friday"], "max_seconds": 5})
    [item] = cases_of(example("docs/importing-cases.md", "dataset"))
    assert (item["entry_state"], item["reference_response"]) == ({"account": "A-17"}, "It arrives on Friday.")
    assert item["expect"] == {"tool_calls": [{"tool": "lookup_order"}]}


@pytest.mark.parametrize(
    ("content", "part"),
    [
        ('id\tinput\na\t{"question":\xa0"Hi"}\n', {"input": "Hi"}),
        ("Input Question,Output Answer\nHi,Ho\n", {"input": "Hi", "reference_response": "Ho"}),
        ("STATUS,INPUT,EXPECTEDOUTPUT\nArchived,Old,x\nActive,Hi,Ho\n", {"input": "Hi"}),
        ("input,max cost,max turns\nHi,０．０５,n/a\n", {"expect": {"max_cost_usd": 0.05}}),
        ("input,now\nHi,14.03.2026\n", {"now": "2026-03-14"}),
        ([a_test({"type": "IContains", "value": "a"})], {"expect": {"final_contains": ["a"]}}),
    ],
)
def test_a_file_saved_or_typed_another_way_gives_the_same_case(content, part):
    [case] = cases_of(content)
    assert {key: case[key] for key in part} == part


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('id\tinput\na\t{"question": "Hi\n', "starts like JSON"),
        ("input,max turns\nHi,n/a\n", '"n/a" under "max turns" was left out'),
        ("id,house rule,forbidden\na,no,x\n", "What the user says is empty"),
        ({"input": "Hi", "expect": {"tools_not_called": ["refund\x00"]}}, "no call can fit it"),
    ],
)
def test_a_damaged_cell_is_said(content, words):
    assert words in said(content)
