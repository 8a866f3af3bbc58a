"""Room on disk for personal data in transit. The key is made for the purpose, and never leaves memory."""

import hmac
import io
import json
import os
import sqlite3
from collections.abc import Iterator
from itertools import groupby
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from triage.core.values import Json

_IN_MEMORY = 4 * 2**20


class ScratchFile(io.RawIOBase):
    """Written to its end, then read once from its start."""

    def __init__(self) -> None:
        cipher = Cipher(algorithms.AES(os.urandom(32)), modes.CTR(os.urandom(16)))
        self._encryptor, self._decryptor = cipher.encryptor(), cipher.decryptor()
        self._file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115 - closed with this object
        self.size = 0

    def append(self, data: bytes) -> None:
        self.size += self._file.write(self._encryptor.update(data))

    def reader(self) -> BinaryIO:
        self._file.seek(0)
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._decryptor.update(self._file.read(len(buffer)))
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._file.close()
        super().close()


class Spool:
    """Gathers values that belong together from anywhere in a file, in flat memory.

    A value is added under a key, and keys that were given the same group come back as one.
    """

    def __init__(self) -> None:
        self._secret = os.urandom(32)
        self._cipher = AESGCM(self._secret)
        # With no name, SQLite keeps the database in its cache, and spills to a temporary file when that is full.
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE items (n INTEGER PRIMARY KEY, key BLOB, sealed BLOB)")
        self._db.execute("CREATE TABLE keys (key BLOB PRIMARY KEY, team BLOB, first INTEGER) WITHOUT ROWID")
        self._count = 0

    def add(self, key: str, value: Json, group: str = "") -> None:
        self._count += 1
        hashed, team = self._hashed(key), self._hashed(f"group {group}") if group else None
        sealed = self._cipher.encrypt(self._count.to_bytes(12), json.dumps(value).encode(), None)
        self._db.execute("INSERT INTO items VALUES (?, ?, ?)", (self._count, hashed, sealed))
        self._db.execute(
            "INSERT INTO keys VALUES (?, ?, ?) ON CONFLICT (key) DO UPDATE SET team = coalesce(team, excluded.team)",
            (hashed, team, self._count),
        )

    def groups(self) -> Iterator[list[Json]]:
        """In the order of their first values."""
        places = self._db.execute(
            "SELECT place, n FROM items JOIN "
            "(SELECT key, min(first) OVER (PARTITION BY coalesce(team, key)) AS place FROM keys) USING (key) "
            "ORDER BY place, n"
        )
        for _, members in groupby(places, lambda row: row[0]):
            yield [self._value(number) for _, number in members]

    def close(self) -> None:
        self._db.close()

    def _hashed(self, text: str) -> bytes:
        return hmac.digest(self._secret, text.encode(), "sha256")[:16]

    def _value(self, number: int) -> Json:
        (sealed,) = self._db.execute("SELECT sealed FROM items WHERE n = ?", (number,)).fetchone()
        return json.loads(self._cipher.decrypt(number.to_bytes(12), sealed, None))
