"""Encryption at rest, for secrets and for personal data that waits to be redacted."""

import base64
from functools import cache

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from triage.core.errors import Refusal


class OtherKey(Refusal):
    """It was sealed under another secret key."""


def key_fingerprint() -> str:
    """Tells one secret key from another, and gives neither away. Backups hold it, so the salt must stay."""
    return salted_hmac("golden.backup", "", algorithm="sha256").hexdigest()[:16]


@cache
def _fernet() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac("golden.sealing", "", algorithm="sha256").digest()))


def seal(data: bytes) -> bytes:
    """The result is ASCII, so it suits a text column as well as a binary one."""
    return _fernet().encrypt(data)


def unseal(sealed: bytes | str) -> bytes:
    try:
        return _fernet().decrypt(sealed)
    except InvalidToken:
        raise OtherKey("This was stored under another secret key. Restore that key, or enter it again.") from None
