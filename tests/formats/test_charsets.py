"""A file reads as it was written, or is refused."""

import pytest

from triage.core.errors import InvalidInput
from triage.formats.files.charsets import decode, decode_stream

pytestmark = pytest.mark.standalone


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("words", ["é", "It’s", "Größe", "„groß“", "«\xa0remboursé\xa0»", "€5"])
def test_a_short_file_reads_as_written(words, encoding):
    text = f'{{"input": "{words}"}}\n'
    assert decode(text.encode(encoding)) == text
    assert "".join(decode_stream([text.encode(encoding)])) == text


@pytest.mark.parametrize("data", [b"caf\xc3\xa9\nIt\x92s\n", b"a\ncaf\xc3\xa9 \x92\n", b"\xef\xbb\xbfa\nIt\x92s\n"])
def test_a_mixture_is_refused_by_its_line(data):
    with pytest.raises(InvalidInput, match="line 2: the byte 0x92"):
        decode(data)


@pytest.mark.parametrize(("words", "encoding"), [("Привет, где заказ", "cp1251"), ("注文はどこですか", "cp932")])
def test_another_code_page_is_refused_and_not_garbled(words, encoding):
    with pytest.raises(InvalidInput, match="as UTF-8"):
        decode(f"input\n{words}\n".encode(encoding))


def test_a_stray_byte_leaves_the_rest_of_a_log_wherever_a_chunk_ends():
    data = b"plain start \x92 " + "remboursé 返金 ok".encode()
    for cut in range(1, len(data)):
        assert "".join(decode_stream([data[:cut], data[cut:]])).endswith(" remboursé 返金 ok")
