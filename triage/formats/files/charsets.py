"""Bytes to text. One library call names the encoding, for files, streams and replies alike."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from triage.core.errors import InvalidInput

_WINDOWS = "cp1252"
#: Windows-1252 is the only code page. Offered Cyrillic or Japanese too, a detector takes short French files for them.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", _WINDOWS)
_WIDE = ("utf-16", "utf-32")
_LINE_END = re.compile(r"\r\n?")
#: UTF-8's characters. A word's last letter and the punctuation that closes it can look like one: ß“ in „groß“.
_UTF8 = re.compile(
    rb"(?=[\xc2-\xf4])"
    rb"(?!(?<=[A-Za-z])[\xc6-\xe1\xe4-\xee][\x85\x91-\x94\x96\x97\x99\xa0\xab\xae\xbb]+(?![\x80-\xff]))"
    rb"((?:[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3})+)"
)
#: What another code page looks like in Windows-1252: whole words with no plain letter, or a row of katakana.
_NOT_WESTERN = re.compile(rb"[^\x00-\x80\x85\x91-\x97\xa0\xab\xb7\xbb]{4,}|(?:\x83[\x40-\x96]){2,}")
_MOST_NOT_WESTERN = 7
_LAST_CHARACTER = re.compile(rb"[\xc0-\xff][\x80-\xbf]{0,3}\Z")


def encoding_of(head: bytes) -> str:
    """The encoding of these bytes. The library names none for text with many control characters in it."""
    import chardet

    found = chardet.detect(head, include_encodings=_ENCODINGS, max_bytes=len(head) + 1, compat_names=False)
    return (found["encoding"] or "utf-8").replace("ascii", "utf-8")


def decode(data: bytes, *, strict: bool = True) -> str:
    """Text with LF line ends. `strict` refuses a file that mixes encodings, which logs may do but cases may not."""
    text = _exact_text(data) if strict else _log_text(data)
    return _LINE_END.sub("\n", text.removeprefix("\ufeff"))


def decode_stream(chunks: Iterable[bytes]) -> Iterator[str]:
    """The text of a log of any size. A start in plain ASCII says nothing of the rest, so each chunk is looked at."""
    rest = iter(chunks)
    head = next(rest, b"")
    encoding = encoding_of(head)
    if encoding.startswith(_WIDE):
        yield from codecs.iterdecode(chain([head], rest), encoding, "replace")
        return
    held = b""
    for chunk in chain([head], rest):
        block = held + chunk
        last = _LAST_CHARACTER.search(block, max(len(block) - 4, 0))
        cut = last.start() if last else len(block)
        held = block[cut:]
        yield _log_text(block[:cut])
    yield _log_text(held)


def _exact_text(data: bytes) -> str:
    encoding = encoding_of(data)
    if encoding == _WINDOWS:
        _refuse_mixture(data)
        _refuse_other_code_pages(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(
            error.encoding if encoding.startswith(_WIDE) else "ascii", "replace"
        )
        raise InvalidInput(
            f"line {_line_after(before)}: the byte 0x{error.object[error.start]:02X} is not text in the file's "
            "encoding; retype that character, and save the whole file as UTF-8"
        ) from None


def _log_text(data: bytes) -> str:
    """Many writers add to a log, so a stray byte costs at most itself, and the UTF-8 around it stays UTF-8."""
    encoding = encoding_of(data)
    if encoding != _WINDOWS:
        return data.decode(encoding, "replace")
    parts = _UTF8.split(data)
    _refuse_other_code_pages(b" ".join(parts[::2]))
    return "".join(part.decode("utf-8" if place % 2 else encoding, "replace") for place, part in enumerate(parts))


def _refuse_mixture(data: bytes) -> None:
    """Either reading would garble some line, and a garbled phrase bans nothing."""
    if not (utf8 := _UTF8.search(data)):
        return
    rest = _UTF8.sub(b"?", data)
    if not (stray := re.search(rb"[\x80-\xff]", rest)):
        return
    stray_line = _line_after(rest[: stray.start()].decode("ascii"))
    utf8_line = _line_after(data[: utf8.start()].decode("ascii", "replace"))
    raise InvalidInput(
        f"line {stray_line}: the byte 0x{stray[0][0]:02X} is not UTF-8, though line {utf8_line} has UTF-8 in it, so "
        "the file mixes encodings; retype that character, and save the whole file as UTF-8"
    )


def _refuse_other_code_pages(data: bytes) -> None:
    if sum(map(len, _NOT_WESTERN.findall(data))) > _MOST_NOT_WESTERN:
        raise InvalidInput("its encoding is none of UTF-8, UTF-16 and Windows-1252; save it as UTF-8")


def _line_after(text: str) -> int:
    return _LINE_END.sub("\n", text).count("\n") + 1
