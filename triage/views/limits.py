"""Limits on how often a client may ask. Counts are shared through Redis where there is one."""

import hashlib
from functools import cache
from typing import Any

from django.conf import settings
from limits import RateLimitItem, parse
from limits.errors import StorageError
from limits.storage import MemoryStorage, storage_from_string
from limits.strategies import FixedWindowRateLimiter


@cache
def _limiters() -> list[FixedWindowRateLimiter]:
    """While Redis is down, each process counts for itself."""
    options: dict[str, Any] = {
        "socket_timeout": 1,
        "socket_connect_timeout": 1,
        "key_prefix": f"{settings.REDIS_PREFIX}limits",
    }
    shared = [storage_from_string(settings.REDIS_URL, wrap_exceptions=True, **options)] if settings.REDIS_URL else []
    return [FixedWindowRateLimiter(storage) for storage in (*shared, MemoryStorage())]


@cache
def _rate(text: str) -> RateLimitItem:
    return parse(text)


def _key(names: tuple[str, ...]) -> str:
    """Names may be secrets, and Redis is no place for those."""
    return hashlib.sha256(repr((settings.SECRET_KEY, names)).encode()).hexdigest()[:32]


def within(rate: str, *names: str) -> bool:
    """Count one more attempt by `names`, and say whether it is within `rate`, such as "5/minute"."""
    *shared, own = _limiters()
    try:
        return (shared or [own])[0].hit(_rate(rate), _key(names))
    except StorageError:
        return own.hit(_rate(rate), _key(names))


def forget(rate: str, *names: str) -> None:
    for limiter in _limiters():
        try:
            limiter.clear(_rate(rate), _key(names))
        except StorageError:
            continue
