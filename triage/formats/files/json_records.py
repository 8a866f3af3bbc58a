"""The records of a JSON file: JSONL, a list, or documents one after another.

A file in memory and a stream of any size are read by the same rules. A comma between two records is allowed.
"""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from io import StringIO
from itertools import islice
from typing import TextIO

from triage.core.errors import InvalidInput
from triage.core.values import Json
from triage.formats.files.charsets import decode
from triage.formats.files.decoding import (
    MAX_VALUES,
    Record,
    check_count,
    cleaned_from,
    decoder_for,
    is_object_line,
    json_fault,
    most_values_in,
    read_record,
)

_MB = 2**20
_NO_LIMIT = sys.maxsize
_LINES_LOOKED_AT = 50
#: No one who indents a document writes a line this long.
_LONG_LINE = 32_768
#: A value or a fault this near the end of the window may be only the start of a longer word or number.
_NEAR_THE_END = 16
_LINE_END = re.compile(r"\r\n?|\n")
_BETWEEN_RECORDS = re.compile(r"[\s,\ufeff]*")
_OPENS_WITH_UNINDENTED_OBJECT = re.compile(r"(?:\s*\n)?\{")
_BLANK = "\ufeff \t\r\n"


def records(data: bytes, *, strict: bool = False, most: int | None = None) -> Iterator[Record]:
    """The records of a file that is in memory. `strict` refuses repeated keys, NaN and mixed encodings.

    A bad line of JSONL costs that line. Any other file stands or falls whole, so that whoever wrote it is told the
    line and column of the slip, and nothing after the slip goes missing unnoticed. Reading stops after `most` records.
    """
    text = decode(data, strict=strict)
    if is_jsonl(text, strict=strict):
        yield from islice(read_lines(StringIO(text), strict=strict), most)
        return
    found = list(islice(read_documents(StringIO(text), strict=strict), most))
    if any(record.error for record in found):
        yield read_record(1, text, strict)
    else:
        yield from found


def first_lines(head: str) -> list[str]:
    """The lines by which a file's layout is told, from the first that is not blank."""
    return _LINE_END.split(head.lstrip(_BLANK), maxsplit=_LINES_LOOKED_AT)[:_LINES_LOOKED_AT]


def is_jsonl(head: str, *, strict: bool = False, goes_on: bool = False, lists_are_records: bool = False) -> bool:
    """Whether a file that starts with `head` has a record on each line. `goes_on` says that `head` is not all of it.

    Only the caller can know what lines that each hold a list mean. With `lists_are_records` each is one record, as
    a session's messages are. Without it, their items are the records.
    """
    lines = first_lines(head)
    if lines[0].startswith("["):
        if not lists_are_records or not _is_list_on_its_own_line(lines):
            return False
    elif _OPENS_WITH_UNINDENTED_OBJECT.match(head) and is_object_line(lines[0]):
        return True
    elif not _has_whole_line(lines):
        return False

    # It looks like JSONL, but a document may have an object on a line of its own too. Trying both ways tells.
    if lists_are_records and _reads_cleanly(read_lines(StringIO(head, newline=None), strict=strict), goes_on):
        return True
    return not _reads_cleanly(read_documents(StringIO(head, newline=None), strict=strict), goes_on)


def _has_whole_line(lines: list[str]) -> bool:
    """Whether any line is a whole object, or the first is so long that its end may be out of sight."""
    first, *others = lines
    if len(first) > _LONG_LINE or is_object_line(first.strip()):
        return True
    return any(is_object_line(line) for line in others)


def _is_list_on_its_own_line(lines: list[str]) -> bool:
    """Whether the "[" that starts a file belongs to its first line only, and not to a list of all the records."""
    first = lines[0].strip()
    if first == "[" or first.endswith((",", "{")):
        return False
    if not any(line.strip() for line in lines[1:]):
        return False
    return any(is_object_line(line) for line in lines) or not read_record(1, first).error


def _reads_cleanly(found: Iterable[Record], goes_on: bool) -> bool:
    """Whether there are records and none has a fault. If the file goes on, the last may be cut, so it is left out."""
    errors = [record.error for record in found]
    if goes_on:
        errors = errors[:-1]
    return bool(errors) and not any(errors)


def read_lines(text: TextIO, *, strict: bool = False, longest: int = _NO_LIMIT) -> Iterator[Record]:
    """The records of JSONL. A line of more than `longest` characters is skipped without being held in memory."""
    number = 0
    while line := text.readline(longest):
        number += 1
        if len(line) == longest and not line.endswith("\n"):
            while line and not line.endswith("\n"):
                line = text.readline(_MB)
            yield Record(number, error=_too_long(longest))
            continue
        line = line.strip().removeprefix("\ufeff").removesuffix(",")
        if line:
            yield read_record(number, line, strict)


def read_documents(text: TextIO, *, strict: bool = False, longest: int = _NO_LIMIT) -> Iterator[Record]:
    """The items of a JSON list, or documents one after another. A bad one costs that one, if the next can be found."""
    window = _Window(text, decoder_for(strict=strict), longest)
    in_list = False
    while char := window.next_char():
        bracket = "]" if in_list else "["
        if char == bracket:
            in_list = not in_list
            window.skip_char()
            continue
        record = window.read_record()
        yield record
        if record.error and not window.skip_broken_record():
            return
    if in_list:
        yield Record(window.line, error="the file ends before its list does, so it may have been cut short")


def _too_long(longest: int) -> str:
    return f"it is longer than {longest // _MB} MB; save the file as JSONL, with one session or trace a line"


class _Window:
    """The part of a text that is being read. It moves on, and grows only as far as one record needs."""

    def __init__(self, text: TextIO, decoder: json.JSONDecoder, longest: int) -> None:
        self._text = text
        self._decoder = decoder
        self._longest = longest
        self._held = ""
        self._at = 0
        #: What stands before the current record on its line.
        self._indent = ""
        self.line = 1

    def next_char(self) -> str:
        """Move past spaces and commas, and give the character there, or "" at the end of the text."""
        while gap := _BETWEEN_RECORDS.match(self._held, self._at):
            self._move_to(gap.end())
            if "\n" in gap[0]:
                self._indent = gap[0].rpartition("\n")[2]
            if self._at < len(self._held) or not self._read_more():
                break
        return self._held[self._at : self._at + 1]

    def skip_char(self) -> None:
        self._move_to(self._at + 1)

    def read_record(self) -> Record:
        """The record that starts here. The window moves past it only if it could be read."""
        line = self.line
        try:
            value, end = self._decode()
            text = self._held[self._at : end]
            check_count(text)
            value = cleaned_from(text, value)
        except json.JSONDecodeError as error:
            faulty_line = line + self._held.count("\n", self._at, error.pos)
            return Record(line, error=json_fault(error, f"line {faulty_line}"))
        except (ValueError, RecursionError) as error:
            return Record(line, error=json_fault(error))
        self._move_to(end)
        return Record(line, value)

    def skip_broken_record(self) -> bool:
        """Move to the next object that begins a line as deeply as the broken record did. False if there is none."""
        opening = f"\n{self._indent}{{"
        while True:
            found = self._held.find(opening, self._at)
            if found >= 0:
                self._move_to(found)
                return True
            # The opening may lie across the window's edge.
            self._move_to(max(self._at, len(self._held) - len(opening)))
            if not self._read_more():
                return False

    def _decode(self) -> tuple[Json, int]:
        """The value that starts here and where it ends, reading on for as long as the window cuts it off."""
        while True:
            edge = len(self._held) - _NEAR_THE_END
            try:
                value, end = self._decoder.raw_decode(self._held, self._at)
            except json.JSONDecodeError as error:
                cut_off = error.pos > edge or error.msg.startswith("Unterminated")
                if cut_off:
                    check_count(self._held, self._at)
                if cut_off and len(self._held) - self._at >= self._longest:
                    raise InvalidInput(_too_long(self._longest)) from None
                if not cut_off or not self._read_more():
                    raise
            else:
                number_may_go_on = isinstance(value, int | float) and end > edge
                if not number_may_go_on or not self._read_more():
                    return value, end

    def _read_more(self) -> bool:
        """Drop what is behind and read on. The window doubles, so a long record is decoded only a few times.

        It stops short of that once it has taken in more values than a record may hold.
        """
        pieces, values = [], 0
        for _ in range(1 + (len(self._held) - self._at) // _MB):
            pieces.append(self._text.read(_MB))
            values += most_values_in(pieces[-1])
            if values > MAX_VALUES:
                break
        more = "".join(pieces)
        if more:
            self._held = self._held[self._at :] + more
            self._at = 0
        return bool(more)

    def _move_to(self, at: int) -> None:
        self.line += self._held.count("\n", self._at, at)
        self._at = at
