"""Zip files, opened only when what they unpack to is of a bearable size."""

import io
import zipfile
import zlib

from triage.core.errors import InvalidInput, TooLarge

MAX_UNPACKED = 128 * 1024 * 1024
MAX_FILES = 10_000


def is_zip(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def unzip(data: bytes) -> dict[str, bytes]:
    """Each file by its path. Nothing is written to disk."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
            if len(entries) > MAX_FILES or sum(entry.file_size for entry in entries) > MAX_UNPACKED:
                raise TooLarge(f"It unpacks to more than {MAX_UNPACKED >> 20} MB or {MAX_FILES:,} files. Split it.")
            return {entry.filename.replace("\\", "/"): _read(archive, entry) for entry in entries}
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError):
        raise InvalidInput("this file is damaged, cut short or locked with a password; save it again") from None


def _read(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    """No more than the entry says it holds, whatever it would really unpack to."""
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile
    with archive.open(entry) as file:
        return file.read(entry.file_size)
