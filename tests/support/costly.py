"""Inputs that are small, and that would take seconds or gigabytes if they were read without care."""

import gzip
import io
import zipfile

from openpyxl import Workbook


def nested_yaml():
    return b"id: a\ninput: Hi\nmetadata: " + b"[" * 3000 + b"]" * 3000


def workbook_with(rows):
    """A header and one case, and then this XML."""
    book = Workbook()
    book.active.append(["input", "forbidden"])
    book.active.append(["Hi", "sorry"])
    book.save(plain := io.BytesIO())
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(made := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"</sheetData>", f"{rows}</sheetData>".encode()))
    return made.getvalue()


def wide_workbook(cell=""):
    return workbook_with("".join(f'<row r="{n}"><c r="XFD{n}" s="0">{cell}</c></row>' for n in range(3, 4500)))


def empty_objects(gap="", megabytes=60):
    items = b"{}," * (megabytes * 2**20 // 3)
    return gzip.compress(f'{{{gap}"id": "s", "messages": [{gap}'.encode() + items + b"{}]}\n", 1)


def _case(**more):
    return {"id": "a", "input": "Hi", "expect": {"tool_calls": [{"tool": "find", "args": {"id": "X-1"}}]}} | more


def deep_case(depth):
    value = 1
    for _ in range(depth):
        value = {"a": value}
    expect = {"tool_calls": [{"tool": "find", "args": value}], "state_match": {"a": {"equals": value}}}
    return _case(fixtures=[{"tool": "find", "result": value}], entry_state=value, metadata=value, expect=expect)


def large_records(count=62_000):
    items = [{"id": n, "name": f"item number {n}", "price": n * 1.5, "tags": ["a", "b"]} for n in range(count)]
    return _case(fixtures=[{"tool": "find", "result": items}])


def large_text():
    return _case(fixtures=[{"tool": "find", "result": "some words here 12\n" * 270_000}])


def many_steps(count):
    return _case(expect={"tool_calls": [{"any_order": [{"tool": "find", "args": {"id": n}} for n in range(count)]}]})
