import csv
import io
import zipfile
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from triage.core.errors import InvalidInput, TooLarge
from triage.formats.files.archives import MAX_UNPACKED
from triage.formats.files.tables import read_table, write_csv

pytestmark = pytest.mark.standalone

PLAIN = 'id,input,note\n007,"Café, s’il vous plaît",a|b\n8,Hello,\n'
ROWS = [{"id": "007", "input": "Café, s’il vous plaît", "note": "a|b"}, {"id": "8", "input": "Hello", "note": ""}]
SEMICOLONS = "id;input;note\n007;Café, s’il vous plaît;a|b\n8;Hello;\n"


def workbook(change=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.encode(),
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("cp1252"),
        PLAIN.replace("\n", "\r\n").encode(),
        SEMICOLONS.encode(),
        SEMICOLONS.replace(";", "\t").encode("utf-16"),
        f"sep=;\n{SEMICOLONS}".encode(),
        f"Our cases;;\n;;\n{SEMICOLONS};;\n\n".encode(),
        f"Our cases\n\n{PLAIN}id,input,note\n".encode(),
        PLAIN.replace("\n", ",,\n").encode(),
        workbook(Cases=[["Our cases"], [], list(ROWS[0]), *(list(row.values()) for row in ROWS)]),
    ],
    ids=lambda data: "",
)
def test_a_table_reads_the_same_however_it_was_saved(data):
    assert [row.cells for row in read_table(data).rows] == ROWS


def test_a_row_has_the_line_that_it_starts_on_and_a_spilt_row_says_so():
    rows = read_table(b'a,b\n\n1,"two\nlines"\n3,four, five\n').rows
    assert [(row.line, "more cells" in row.error) for row in rows] == [(3, False), (5, True)]


def test_an_unclosed_quote_is_refused_and_does_not_swallow_later_rows():
    with pytest.raises(InvalidInput, match="line 3: a quoted cell"):
        read_table(b'a,b\n1,2\n3,"four\n5,6\n')


def test_repeated_and_missing_headers_lose_no_cell():
    assert read_table(b"a,a,,b\n1,2,3,4\n").rows[0].cells == {"a": "1", "a (2)": "2", "Column 3": "3", "b": "4"}


def test_a_workbook_gives_what_its_cells_show():
    def style(book):
        book["S"]["A2"].number_format = "00000"
        book["S"].merge_cells("D2:D3")

    data = workbook(style, S=[list("abcd"), [123, 8.0, datetime.fromisoformat("2026-06-02"), "High"], [1, True]])
    assert [list(row.cells.values()) for row in read_table(data).rows] == [
        ["00123", "8", "2026-06-02", "High"],
        ["1", "true", "", "High"],
    ]


@pytest.mark.parametrize(("value", "cause"), [("=A1", "no saved value"), ("#REF!", "#REF!"), (1.07505e17, "too long")])
def test_a_cell_whose_value_is_lost_marks_its_row(value, cause):
    assert cause in read_table(workbook(S=[["a", "b"], [1, value]])).rows[0].error


def test_the_sheet_with_known_headers_is_read_and_the_others_are_named():
    data = workbook(About=[["Read", "me"], ["x", "y"], ["z", "w"]], Cases=[["id", "input"], ["a", "b"]])
    table = read_table(data, known={"id", "input"}.__contains__)
    assert (table.sheet, table.notes) == ("Cases", ['the sheet "About" was not read, only "Cases"'])
    assert read_table(data, sheet="About").headers == ["Read", "me"]


@pytest.mark.parametrize("data", [b"", b"\xd0\xcf\x11\xe0 old", b"PK\x03\x04 cut short"])
def test_a_file_that_is_no_table_is_refused(data):
    with pytest.raises(InvalidInput):
        read_table(data)


def test_a_workbook_that_unpacks_to_too_much_is_refused():
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.xml", "x")
        archive.infolist()[0].file_size = MAX_UNPACKED + 1
    with pytest.raises(TooLarge):
        read_table(stream.getvalue())


@given(st.text("=+-@' a1;,\"", min_size=1, max_size=6).map(str.strip))
def test_no_written_cell_starts_a_formula_and_each_reads_back(text):
    written = write_csv([["id", "text", "number"], ["a", text, -5]])
    _, cell, number = list(csv.reader(io.StringIO(written)))[1]
    assert not cell.startswith(("=", "+", "-", "@")) and number == "-5"
    assert read_table(written.encode()).rows[0].cells["text"] == text
