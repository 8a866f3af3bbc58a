import pytest
from hypothesis import example, given, settings

from tests.support.strategies import cases
from triage.formats.case_files.csv_export import write_cases_csv
from triage.formats.case_files.jsonl import read_case, read_cases, write_cases
from triage.formats.case_imports.files import read_import
from triage.formats.case_imports.reading import Choices

pytestmark = pytest.mark.standalone

LOOKALIKES = {
    "id": "-1",
    "version": 3,
    "title": '"quoted"',
    "parent": "other",
    "tags": ["n/a"],
    "intent": '" padded "',
    "input": '[{"role": "user", "content": "only text"}]',
    "follow_ups": ["1. first", "[draft]"],
    "expect": {"tools_not_called": ["none"], "no_other_calls": ["yes"], "forbidden": ["'=1", "₹2,499"]},
    "notes": {"trajectory": '["a"]', "decision_points": "Task: a\nCase ID: b\n```\nid: c\n```"},
    "known_failing": {"owner": "a", "until": "2030-01-01"},
}


def assert_survives(originals):
    for write in (write_cases, write_cases_csv):
        reading = read_import({"export": write(originals).encode()}, Choices())
        assert reading.problems == []
        assert write_cases(reading.cases) == write_cases(originals)


@settings(max_examples=120)
@given(cases())
@example(LOOKALIKES)
@example({"id": "a-user-with-only-defaults", "simulated_user": {}})
@example({"id": "an-unfinished-draft"})
def test_any_valid_case_survives_export_and_import_as_jsonl_and_as_csv(data):
    assert_survives([read_case(data)[0]])


@pytest.mark.parametrize("name", ["tau-airline", "tau2-retail"])
def test_a_real_set_survives_export_and_import(public_data, name):
    assert_survives(read_cases((public_data / name / "cases.jsonl").read_bytes()).cases)
