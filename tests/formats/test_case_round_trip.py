import csv
import io

import pytest
from hypothesis import example, given, settings
from openpyxl import Workbook

from tests.support.strategies import cases
from triage.core.cases.case import CaseSpec
from triage.formats.case_files.csv_export import FIELDS, write_cases_csv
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


def test_every_field_of_a_case_has_a_column():
    assert set(CaseSpec.key_names()) - {"notes"} <= set(FIELDS)


def test_house_rules_and_exemptions_survive_as_csv_and_as_a_workbook_saved_from_it():
    rule = {"id": "no-refunds", "house_rule": True, "expect": {"tools_not_called": ["refund"]}}
    exempt = {"id": "a", "input": "Hi", "exempt_from": ["no-refunds", "none"], "expect": {"forbidden": ["x"]}}
    originals = [read_case(rule)[0], read_case(exempt)[0]]
    assert_survives(originals)
    book = Workbook()
    for row in csv.reader(io.StringIO(write_cases_csv(originals).removeprefix("\ufeff"))):
        book.active.append([True if cell == "true" else cell for cell in row])
    book.save(saved := io.BytesIO())
    assert read_import({"cases.xlsx": saved.getvalue()}, Choices()).cases == originals


def test_a_typed_sheet_may_hold_house_rules():
    sheet = b"id,House rule,Question,Must not call,Exempt from\nr,yes,,refund,\na,,Hi,cancel,r\n"
    rule, case = read_import({"": sheet}, Choices()).cases
    assert (rule.house_rule, rule.gaps, case.house_rule, case.exempt_from) == (True, [], False, ["r"])
