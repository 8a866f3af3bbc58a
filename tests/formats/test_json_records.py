import json

import pytest

from triage.formats.files.json_records import records
from triage.formats.session_files.streams import stream_records

pytestmark = pytest.mark.standalone

A, B = {"a": 1}, {"b": 2}


def streamed(data):
    return stream_records([data])


def values(found):
    return [record.error or record.value for record in found]


@pytest.mark.parametrize("read", [records, streamed])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"a": 1}\n{"b": 2}\n', [A, B]),
        ('{"a": 1},\n{"b": 2}\n', [A, B]),
        ('{"a": 1},\n{"b": 2},\n', [A, B]),
        ('[{"a": 1}, {"b": 2}]', [A, B]),
        ('[{"a": 1}\n,\n{"b": 2}\n]', [A, B]),
        ('{\n "a": 1\n}\n{"b": 2}\n', [A, B]),
        ('{"a": 1}{"b": 2}\n{"a": 1}\n', [A, B, A]),
        ('{"data": [\n{"a": 1}\n]}', [{"data": [A]}]),
    ],
)
def test_a_file_reads_alike_whole_and_as_a_stream(read, text, expected):
    assert values(read(text.encode())) == expected


def test_lists_on_lines_of_their_own_are_sessions_in_a_log_and_batches_elsewhere():
    data = b'[{"a": 1}, {"b": 2}]\n[{"a": 1}]\n'
    assert values(streamed(data)) == [[A, B], [A]]
    assert values(records(data)) == [A, B, A]


def test_a_slip_in_a_list_that_is_read_whole_is_named_by_line_and_column():
    assert values(records(b'[\n {"a": 1},\n {"b": x}\n]')) == ["not valid JSON (Expecting value at line 3, column 8)"]


@pytest.mark.parametrize("start", ["", "\n", " "])
def test_a_key_given_twice_costs_only_its_line(start):
    data = (start + '{"a": 1}\n{"a": 1, "a": 2}\n{"b": 2}\n').encode()
    assert [record.value for record in records(data, strict=True)] == [A, None, B]


def test_a_number_across_the_edge_of_the_window_stays_one_number():
    items = ["x" * (2**20 - 8), 123456789]
    assert values(records(json.dumps(items).encode()))[1:] == [123456789]
