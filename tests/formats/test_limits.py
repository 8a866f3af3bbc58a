"""Small files that would cost much to read. benchmarks/small_files.py gives their seconds and memory."""

import io
import json

import pytest

from tests.support import costly
from triage.core.cases.limits import MAX_ITEMS, MAX_PATTERNS
from triage.core.errors import InvalidInput, TooLarge
from triage.formats.case_files.jsonl import read_case
from triage.formats.case_files.yaml_text import dump_yaml, load_yaml
from triage.formats.case_imports.files import read_import
from triage.formats.case_imports.reading import MAX_CASES, Choices
from triage.formats.files.decoding import MAX_VALUES, TOO_DEEP, TOO_MANY
from triage.formats.files.json_records import read_documents
from triage.formats.session_files.streams import stream_records

pytestmark = pytest.mark.standalone


def read(data):
    return read_import({"file": data}, Choices())


@pytest.mark.parametrize(
    "data", [costly.nested_yaml(), b"id: a\nmetadata: " + b"{a: " * 1500, b"id: a\ntags:\n  " + b"- " * 3000 + b"x"]
)
def test_yaml_nested_too_deep_is_refused(data):
    assert read(data).problems == [f"line 1: {TOO_DEEP}"]


def test_a_large_value_is_written_as_json_and_read_back_the_same():
    case = costly.large_records(2000)
    assert json.loads(dump_yaml(case)) == load_yaml(dump_yaml(case)) == case
    with pytest.raises(InvalidInput, match="not valid JSON"):
        load_yaml(dump_yaml(case)[:-1])


def test_empty_cells_in_the_last_column_are_no_part_of_a_workbooks_table():
    [case] = read(costly.wide_workbook()).cases
    assert (case.input, case.expect.forbidden) == ("Hi", ["sorry"])


def test_a_workbook_of_too_many_cells_is_refused():
    with pytest.raises(TooLarge, match="more than 2,000,000 cells"):
        read(costly.wide_workbook("<v>1</v>"))
    with pytest.raises(TooLarge, match="far more cells than its size"):
        read(costly.workbook_with(f"<row>{'<c/>' * 1000}</row>" * 1000))


@pytest.mark.parametrize("gap", ["", "\n "])
def test_a_record_of_too_many_values_is_refused(gap):
    assert [record.error for record in stream_records([costly.empty_objects(gap, megabytes=14)])] == [TOO_MANY]


def test_the_limit_is_on_one_record_and_not_on_the_file():
    half, over = ("[" + "0," * count + "0]" for count in (MAX_VALUES * 2 // 3, MAX_VALUES))
    text = "".join(f'{{"a": {items}}}\n' for items in (half, half, over, half))
    assert [record.error for record in read_documents(io.StringIO(text))] == ["", "", TOO_MANY, ""]


@pytest.mark.parametrize(
    "data", [b"{}\n" * (MAX_CASES + 1), b"input\n" + b"a\n" * (MAX_CASES + 1)], ids=["json", "csv"]
)
def test_a_file_of_too_many_cases_is_refused(data):
    assert read(data).problems == ["it holds more than 50,000 cases; import it in parts"]


@pytest.mark.parametrize(
    ("case", "words"),
    [
        (costly.many_steps(MAX_PATTERNS + 1), "its checks name 201 calls, and may name 200"),
        ({"id": "a", "tags": ["a"] * (MAX_ITEMS + 1)}, "tags: it has 1,001 items"),
        ({"id": "a", "expect": {"forbidden": ["a"] * (MAX_ITEMS + 1)}}, "expect.forbidden: it has 1,001 items"),
    ],
)
def test_a_case_past_a_limit_is_refused_unless_it_was_stored(case, words):
    with pytest.raises(InvalidInput, match=words):
        read_case(case)
    assert read_case(case, stored=True)[0].id == "a"


@pytest.mark.parametrize(
    "config",
    [
        {"tests": [{"vars": {name: list("0123456789") for name in "abcdefghi"}}]},
        {"prompts": ["{{a}}" * 500], "tests": [{"vars": {"a": "x" * 3000, "b": list("0123456789" * 5)}}]},
    ],
)
def test_promptfoo_tests_that_multiply_too_far_are_refused(config):
    with pytest.raises(TooLarge, match="multiply to more than"):
        read(json.dumps(config).encode())
