import json

import pytest

from tests.support.people import a_case
from triage.core.errors import InvalidInput
from triage.formats.case_files.jsonl import read_cases, write_cases

pytestmark = pytest.mark.standalone


def lines(*cases):
    return "\n".join(json.dumps(case, ensure_ascii=False) for case in cases).encode()


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"expect": {"tools_not_caled": ["x"]}}, 'did you mean "tools_not_called"'),
        ({"expect": {"tool_calls": [{"tool": "x", "arg_contain": {}}]}}, 'did you mean "args_contain"'),
        ({"expect": {"tool_calls": [{"anyorder": ["x"]}]}}, 'did you mean "any_order"'),
        ({"expect": {"tool_calls": [{"tool": "x", "args_match": {"a": {"mx": 1}}}]}}, 'did you mean "max"'),
        ({"expect": {"tool_calls": [{"tool": "x", "args_match": {"a": {}}}]}}, "needs one of"),
        ({"expect": {"tool_calls": [{"tool": "x", "args_match": {"a": {"regex": "("}}}]}}, "RE2"),
        ({"expect": {"tool_calls": [{"any_order": []}]}}, "any_order: must not be empty"),
        ({"expect": {"tool_calls": ["a"], "tools_called": ["b"]}}, "not both"),
        ({"expect": {"final_contains": [" "]}}, "final_contains.0: must not be empty"),
        ({"expect": {"forbidden": "password"}}, "forbidden: should be a list"),
        ({"expect": {"max_turns": True}}, "max_turns: should be a whole number"),
        ({"expect": {"max_seconds": -1}}, "max_seconds"),
        ({"expect": {"tool_calls": [], "no_other_calls": False}}, "no check"),
        ({"severty": "high"}, 'did you mean "severity"'),
        ({"forbidden": ["password"]}, 'inside "expect"'),
        ({"severity": "urgent"}, "'critical', 'high', 'medium' or 'low'"),
        ({"severity": "high", "trials": {"run": 3, "need": 2}}, "every trial"),
        ({"fixtures": [{"tool": "x"}]}, 'either "result" or "error"'),
        ({"id": "no spaces"}, "is not an id"),
        ({"id": "first"}, 'duplicate id "first"'),
        ({"input": [{"role": "assistant", "content": "Hi"}]}, "must end with the user's"),
    ],
)
def test_a_slip_is_an_error_that_names_its_line_and_cause(fields, named):
    with pytest.raises(InvalidInput, match=r"^line 2: ") as error:
        read_cases(lines(a_case("first"), a_case(**fields)))
    assert named in str(error.value)


def test_a_check_given_twice_is_an_error_since_one_would_be_lost():
    with pytest.raises(InvalidInput, match='"forbidden" is given twice'):
        read_cases(b'{"id": "a", "input": "x", "expect": {"forbidden": ["a"], "forbidden": ["b"]}}')


def test_any_other_unknown_key_moves_into_metadata_with_a_warning():
    found = read_cases(lines(a_case(ticket="T-1")))
    assert found.cases[0].metadata == {"ticket": "T-1"}
    assert found.warnings == ['line 1: "ticket" is not a field of a case; it was moved into metadata']


def test_the_other_spellings_of_checks_are_read():
    expect = read_cases(lines(a_case(expect={"tools_called": ["a", "b"], "final_mentions": ["x"]}))).cases[0].expect
    assert expect.to_json() == {"tool_calls": [{"any_order": [{"tool": "a"}, {"tool": "b"}]}], "final_contains": ["x"]}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_windows_saves_it_reads_like_a_clean_one(encoding):
    clean = lines(a_case("a", input="Où est ma commande ? J’ai payé 20 €."), a_case("b"))
    saved = (clean.decode().replace("\n", "\r\n\r\n") + "\r\n").encode(encoding)
    assert read_cases(saved).cases == read_cases(clean).cases


def test_a_written_case_is_one_line_with_its_text_and_numbers_exact():
    case = a_case(input="退款\u2028₹", entry_state={"z": 107505301260286111, "a": 1.0})
    written = write_cases(read_cases(lines(case)).cases)
    assert len(written.splitlines()) == 1
    assert '"退款\\u2028₹", "entry_state": {"z": 107505301260286111, "a": 1.0}' in written
