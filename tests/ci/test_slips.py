"""A slip never leaves a case with nothing to catch."""

import json

import pytest

from tests.support.folders import a_repo
from tests.support.people import a_case

pytestmark = pytest.mark.standalone


@pytest.mark.parametrize(
    "expect",
    [
        {"tools_not_called": ["lookup_order issue_refund"]},
        {"before": [{"first": "a", "then": "cancel_order or refund"}]},
        {"args_from": [{"tool": "a; b", "path": "id", "from": "c"}]},
        {"tools_not_called": ["issue\u200b_refund"]},
    ],
)
def test_a_slip_is_an_error_that_names_its_line(goldenapp, tmp_path, expect):
    (tmp_path / "cases.jsonl").write_text(json.dumps(a_case("one", expect=expect)))
    for command in (["prove"], ["convert", "cases"]):
        result = goldenapp(*command, "cases.jsonl")
        assert result.exit_code != 0
        assert "line 1: expect." in result.stderr


def test_a_release_with_a_slip_runs_whole_and_is_not_green(goldenapp, tmp_path):
    folder = a_repo(tmp_path, [a_case("good"), a_case("old", expect={"tools_not_called": ["cancel, refund"]})])
    result = goldenapp("run", folder, "--agent", "agent:answer")
    assert result.exit_code == 3
    assert "needs correcting" in result.stderr
    assert "1 passed" in result.output


@pytest.mark.parametrize("word", ["None", "No", "N/A", "-", "(none)", "None."])
def test_a_placeholder_in_a_spreadsheet_is_left_out_and_said(goldenapp, tmp_path, word):
    (tmp_path / "cases.csv").write_text(f"input,Must call,Must not call,Must mention\nHi,a and b,{word},{word}\n")
    result = goldenapp("convert", "cases", "cases.csv")
    assert json.loads(result.stdout)["expect"] == {"tool_calls": [{"tool": "a"}, {"tool": "b"}]}
    assert result.stderr.count("was left out") == 2
