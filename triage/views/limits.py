"""Limits on how often a client may ask. Counts are shared through Redis where there is one."""

import hashlib
import logging
from functools import cache
from typing import Any

from django.conf import settings
from limits import RateLimitItem, parse
from limits.errors import StorageError
from limits.storage import MemoryStorage, storage_from_string
from limits.strategies import FixedWindowRateLimiter

from triage.queries.outages import redis_failed

logger = logging.getLogger(__name__)


@cache
def _limiters() -> list[FixedWindowRateLimiter]:
    """While Redis is down, each process counts for itself."""
    options: dict[str, Any] = {
        "socket_timeout": 1,
        "socket_connect_timeout": 1,
        "key_prefix": f"{settings.REDIS_PREFIX}limits",
        **settings.REDIS_TLS,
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
    if shared and not redis_failed:
        try:
            return shared[0].hit(_rate(rate), _key(names))
        except StorageError as error:
            logger.warning("Redis cannot be used: %s", error.storage_error)
            redis_failed.note()
    return own.hit(_rate(rate), _key(names))


def forget(rate: str, *names: str) -> None:
    *shared, own = _limiters()
    own.clear(_rate(rate), _key(names))
    if shared and not redis_failed:
        try:
            shared[0].clear(_rate(rate), _key(names))
        except StorageError:
            redis_failed.note()
