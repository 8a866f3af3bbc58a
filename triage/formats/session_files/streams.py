"""A file of any size as a stream of records: gzip or not, as JSONL, JSON or a table."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import IO, Any, TextIO

from triage.core.errors import InvalidInput, TooLarge
from triage.formats.files.archives import is_zip
from triage.formats.files.decoding import (
    LENIENT,
    Record,
    cleaned_from,
    encoding_of,
    is_object_line,
    json_fault,
    read_record,
)
from triage.formats.files.tables import read_table
from triage.formats.session_files.mappings import is_known_field

MB = 2**20
#: The most that is held at once: one line, one item of a list, one document or one table.
MAX_RECORD = 64 * MB
MAX_UNPACKED = 4096 * MB

_TOO_LONG = f"it is longer than {MAX_RECORD // MB} MB; save the file as JSONL, with one session or trace a line"
_HEAD = MB // 4
_GZIP = b"\x1f\x8b"
_BETWEEN = re.compile(r"[\s,\ufeff]*")
_OPENS_JSON = re.compile(r'[\s\ufeff]*(?:\{|\[\s*(?:[]\[{"\d]|$))')


class _Joined(io.RawIOBase):
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks, self._left = filter(None, chunks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._left = self._left or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._left))
        buffer[:size], self._left = self._left[:size], self._left[size:]
        return size


def chunks_of(file: IO[bytes] | io.BufferedIOBase) -> Iterator[bytes]:
    return iter(partial(file.read, MB), b"")


def _file_of(chunks: Iterable[bytes]) -> IO[bytes]:
    return io.BufferedReader(_Joined(chunks), _HEAD)


def unpacked(chunks: Iterable[bytes], limit: int = MAX_UNPACKED) -> Iterator[bytes]:
    """The content of a gzip file, and any other file as it is."""
    file = _file_of(chunks)
    whole = chain([start := file.read(2)], chunks_of(file))
    if start != _GZIP:
        yield from whole
        return
    size = 0
    try:
        for chunk in chunks_of(gzip.GzipFile(fileobj=_file_of(whole))):
            if (size := size + len(chunk)) > limit:
                raise TooLarge(f"Decompressed, it is larger than {limit // MB:,} MB. Send it in parts.")
            yield chunk
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InvalidInput("The gzip file is damaged or cut short. Compress it and send it again.") from None


def stream_records(chunks: Iterable[bytes]) -> Iterator[Record]:
    """A record that cannot be read costs that record."""
    file = _file_of(unpacked(chunks))
    head = file.read(_HEAD)
    whole = _file_of(chain([head], chunks_of(file)))
    if is_zip(head):
        return _rows(whole)
    encoding = encoding_of(head)
    if not (start := head.decode(encoding, "replace").lstrip("\ufeff \t\r\n")) and len(head) < _HEAD:
        raise InvalidInput("The file is empty.")
    lines = re.split(r"\r\n?|\n", start, maxsplit=50)[:50]
    if not _OPENS_JSON.match(start) and not any(map(is_object_line, lines)):
        return _rows(whole)
    text = io.TextIOWrapper(whole, encoding, "replace")
    return _lines(text) if _is_jsonl(lines) else iter(_Documents(text))


def _is_jsonl(lines: list[str]) -> bool:
    if lines[0].startswith("["):
        first = lines[0].strip()
        opens_a_list = first == "[" or first.endswith((",", "{"))
        follows = any(map(str.strip, lines[1:]))
        return follows and not opens_a_list and (any(map(is_object_line, lines)) or not read_record(1, first).error)
    return any(is_object_line(line.strip() if number == 0 else line) for number, line in enumerate(lines)) or (
        len(lines[0]) > _HEAD // 8
    )


def _lines(text: TextIO) -> Iterator[Record]:
    for number, line in enumerate(iter(partial(text.readline, MAX_RECORD), ""), 1):
        if len(line) == MAX_RECORD and not line.endswith("\n"):
            while line and not line.endswith("\n"):
                line = text.readline(MB)
            yield Record(number, error=_TOO_LONG)
        elif line := line.strip().removeprefix("\ufeff").removesuffix(","):
            yield read_record(number, line)


def _rows(file: IO[bytes]) -> Iterator[Record]:
    if len(data := file.read(MAX_RECORD + 1)) > MAX_RECORD:
        raise TooLarge(f"A table may be up to {MAX_RECORD // MB} MB. Split it, or save it as JSONL.")
    for row in read_table(data, known=is_known_field).rows:
        yield Record(row.line, row.cells, row.error)


class _Documents:
    """The items of a JSON list, or documents one after another, read a window at a time."""

    def __init__(self, text: TextIO) -> None:
        self._text, self._window, self._at, self._line = text, "", 0, 1
        self._indent = ""

    def __iter__(self) -> Iterator[Record]:
        in_list = False
        while char := self._next_char():
            if char == ("]" if in_list else "["):
                in_list = not in_list
                self._move(self._at + 1)
                continue
            yield (record := self._record())
            if record.error and not self._find_next():
                return
        if in_list:
            yield Record(self._line, error="the file ends before its list does, so it may have been cut short")

    def _more(self) -> bool:
        if more := self._text.read(max(MB, len(self._window) - self._at)):
            self._window, self._at = self._window[self._at :] + more, 0
        return bool(more)

    def _move(self, to: int) -> None:
        self._line, self._at = self._line + self._window.count("\n", self._at, to), to

    def _next_char(self) -> str:
        while gap := _BETWEEN.match(self._window, self._at):
            self._move(gap.end())
            self._indent = gap[0].rpartition("\n")[2] if "\n" in gap[0] else self._indent
            if self._at < len(self._window) or not self._more():
                break
        return self._window[self._at : self._at + 1]

    def _record(self) -> Record:
        line = self._line
        try:
            value, end = self._decoded()
            value = cleaned_from(self._window[self._at : end], value)
        except json.JSONDecodeError as error:
            place = line + self._window.count("\n", self._at, error.pos)
            return Record(line, error=json_fault(error, f"line {place}"))
        except (ValueError, RecursionError) as error:
            return Record(line, error=json_fault(error))
        self._move(end)
        return Record(line, value)

    def _decoded(self) -> tuple[Any, int]:
        while True:
            try:
                return LENIENT.raw_decode(self._window, self._at)
            except json.JSONDecodeError as error:
                cut_off = error.pos > len(self._window) - 16 or error.msg.startswith("Unterminated")
                if cut_off and len(self._window) - self._at >= MAX_RECORD:
                    raise InvalidInput(_TOO_LONG) from None
                if not cut_off or not self._more():
                    raise

    def _find_next(self) -> bool:
        """After a broken item, the next is taken to begin a line as deeply as that one did."""
        opening = f"\n{self._indent}{{"
        while (found := self._window.find(opening, self._at)) < 0:
            self._move(max(self._at, len(self._window) - len(opening)))
            if not self._more():
                return False
        self._move(found)
        return True
