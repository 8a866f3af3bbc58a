"""Files on disk, with errors that name them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from triage.core.errors import InvalidInput
from triage.formats.files.decoding import read_file

T = TypeVar("T")


def read_from(path: Path, reader: Callable[[bytes], T]) -> T:
    data = read_file(path)
    try:
        return reader(data)
    except InvalidInput as error:
        raise error.at(str(path)) from None


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidInput(f"{path} could not be written: {error.strerror}") from None


def make_room(path: Path) -> None:
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)


def write_file(path: Path, text: str) -> None:
    make_room(path)
    with writing(path):
        path.write_bytes(text.encode())
