"""Replies kept in a folder, a file each, so that any number of processes can share it."""

import uuid
from contextlib import suppress
from pathlib import Path

from triage.core.errors import InvalidInput
from triage.core.values import JsonObject, dumps
from triage.formats.files.decoding import loads


class FileCache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            if not folder.exists():
                folder.mkdir(parents=True, exist_ok=True)
                (folder / ".gitignore").write_text("*\n")
            self._write(probe := folder / f"{uuid.uuid4().hex}.probe", "")
            probe.unlink()
        except OSError as error:
            raise InvalidInput(f"{folder} cannot be used as a cache: {error.strerror}") from None

    def get(self, key: str) -> JsonObject | None:
        """A damaged entry is a miss."""
        try:
            entry = loads((self._folder / f"{key}.json").read_bytes())
        except (OSError, InvalidInput):
            return None
        return entry if isinstance(entry, dict) else None

    def put(self, key: str, entry: JsonObject) -> None:
        """A full disk costs a later call to the agent, and not this run."""
        with suppress(OSError):
            self._write(self._folder / f"{key}.json", dumps(entry))

    def _write(self, path: Path, text: str) -> None:
        partial = self._folder / f"{uuid.uuid4().hex}.partial"
        partial.write_bytes(text.encode())
        partial.replace(path)
