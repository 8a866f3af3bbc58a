"""A file of any size as a stream of records: gzip or not, as JSONL, JSON or a table."""

import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import IO, Any

from triage.core.errors import InvalidInput, TooLarge
from triage.formats.files.archives import is_zip
from triage.formats.files.charsets import decode_stream
from triage.formats.files.decoding import Record, is_object_line
from triage.formats.files.json_records import first_lines, is_jsonl, read_documents, read_lines
from triage.formats.files.tables import OLD_OFFICE, read_table
from triage.formats.session_files.mappings import is_known_field

MB = 2**20
#: The most that is held at once: one line, one item of a list, one document or one table.
MAX_RECORD = 64 * MB
MAX_UNPACKED = 4096 * MB

_HEAD = MB // 4
_GZIP = b"\x1f\x8b"
#: Also after a comment or a Markdown fence, so that the error is about JSON and not about a table.
_OPENS_JSON = re.compile(r'[\s\ufeff]*(?:(?://|#|```).*\n\s*)?(?:\{|\[\s*(?:[]\[{"\d]|$))')
_INSPECT_ENTRY = b"_journal/start.json"
_INSPECT_ARCHIVE = (
    "This is an Inspect log in the .eval form. Send it as JSON: inspect log convert FILE --to json --output-dir FOLDER"
)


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
    """The records of a file that arrives in chunks. One that cannot be read costs only itself."""
    file = _file_of(unpacked(chunks))
    head = file.read(_HEAD)
    content = chain([head], chunks_of(file))
    if is_zip(head) and _INSPECT_ENTRY in head:
        raise InvalidInput(_INSPECT_ARCHIVE)
    if is_zip(head) or head.startswith(OLD_OFFICE):
        return _rows(_file_of(content))
    file = _file_of(text.encode() for text in decode_stream(content))
    head = file.read(_HEAD)
    whole = _file_of(chain([head], chunks_of(file)))
    start = head.decode("utf-8-sig", "ignore")
    goes_on = len(head) == _HEAD
    lines = first_lines(start)
    if lines == [""] and not goes_on:
        raise InvalidInput("The file is empty.")
    if not _OPENS_JSON.match(start) and not any(is_object_line(line) for line in lines):
        return _rows(whole)
    text = io.TextIOWrapper(whole, "utf-8")
    if is_jsonl(start, goes_on=goes_on, lists_are_records=True):
        return read_lines(text, longest=MAX_RECORD)
    return read_documents(text, longest=MAX_RECORD)


def _rows(file: IO[bytes]) -> Iterator[Record]:
    if len(data := file.read(MAX_RECORD + 1)) > MAX_RECORD:
        raise TooLarge(f"A table may be up to {MAX_RECORD // MB} MB. Split it, or save it as JSONL.")
    for row in read_table(data, known=is_known_field).rows:
        yield Record(row.line, row.cells, row.error)
