"""Reading settings from the environment. A bad value stops start-up, by name."""

import os
import re
import secrets
import ssl
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from triage.clients import network
from triage.core.connections.proxies import NoRoute

T = TypeVar("T")

DEFAULT_DATA_DIR = ".golden"
SQLITE_FILE = "golden.sqlite3"
#: A PostgreSQL host that has gone from the network is given up on in half a minute. DATABASE_URL may say otherwise.
_POSTGRES_SOCKET = {
    "connect_timeout": 3,
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}


def setting(name: str, default: str, read: Callable[[str], T]) -> T:
    try:
        return read(os.environ.get(name, "").strip() or default)
    except ValueError as error:
        raise ImproperlyConfigured(f"{name}: {error}") from None


def flag(text: str) -> bool:
    if text.lower() not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise ValueError(f'should be true or false, not "{text}"')
    return text.lower() in ("1", "true", "yes", "on")


def words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def seconds(text: str) -> int:
    if not text.isdecimal() or int(text) > 86_400:
        raise ValueError(f'should be a whole number of seconds, up to 86400, not "{text}"')
    return int(text)


def count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ValueError(f'should be a whole number above 0, not "{text}"')
    return int(text)


def port_range(text: str) -> range:
    low, _, high = text.partition("-")
    if not low.isdecimal() or not (high or low).isdecimal() or not int(low) <= int(high or low) < 65536:
        raise ValueError(f'should be a port, or a range such as 8200-8215, not "{text}"')
    return range(int(low), int(high or low) + 1)


def url_of(*schemes: str) -> Callable[[str], str]:
    def read(text: str) -> str:
        try:
            parts = urlsplit(text.replace("{port}", "1"))
            port = parts.port
        except ValueError:  # its text may quote a part of the password
            raise ValueError("its host or port cannot be read; percent-encode any sign in a password") from None
        if text and (parts.scheme not in schemes or port == 0):
            raise ValueError(f"should be a URL that starts with {' or '.join(f'{one}://' for one in schemes)}")
        return text.rstrip("/")

    return read


def rate(text: str) -> str:
    if not re.fullmatch(r"[1-9][0-9]*/(second|minute|hour)", text):
        raise ValueError(f'should be like 6000/minute, not "{text}"')
    return text


def long_secret(text: str) -> str:
    if text and len(text) < 50:
        raise ValueError("should be at least 50 random characters; try `openssl rand -hex 32`")
    return text


def require(*names: str, because: str) -> None:
    for name in names:
        if not os.environ.get(name, "").strip():
            raise ImproperlyConfigured(f"{name}: must be set, since {because} is")


def check_network() -> None:
    """The command line reads these variables too, so they are not settings. Their errors name them."""
    try:
        network.proxy_for("http://example.com")
        network.proxy_for("https://example.com")
        if network.private_ca():
            network.tls_context()
    except NoRoute as error:
        raise ImproperlyConfigured(str(error)) from None


def folder(text: str) -> Path:
    path = Path(text).expanduser().resolve()
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ValueError(f"{path} cannot be made: {error.strerror}") from None
    return path


def kept_secret(data_dir: Path) -> str:
    """Made once and kept. Linking a finished file means that processes starting together agree on one."""
    path = data_dir / "secret_key"
    if not path.exists():
        draft = data_dir / f"secret_key.{os.getpid()}"
        draft.touch(mode=0o600)
        draft.write_text(secrets.token_urlsafe(50))
        try:
            path.hardlink_to(draft)
        except FileExistsError:
            pass
        finally:
            draft.unlink()
    return path.read_text().strip()


def database(url: str, data_dir: Path) -> dict[str, Any]:
    config: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": data_dir / SQLITE_FILE}
    if url:
        config = environ.Env.db_url_config(url)
    if config["ENGINE"].endswith("sqlite3"):
        # IMMEDIATE takes the write lock at BEGIN. A transaction that asks for it later fails without waiting.
        pragmas = "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON"
        config["OPTIONS"] = {"transaction_mode": "IMMEDIATE", "timeout": 30, "init_command": pragmas}
    else:
        config["OPTIONS"] = _POSTGRES_SOCKET | config.get("OPTIONS", {})
    # Kept open: a new PostgreSQL connection plans its first query on each table slowly.
    return config | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}


def redis_tls(url: str, ca_file: str) -> dict[str, Any]:
    """redis-py's options for a rediss:// URL. Left to itself, Celery would accept any certificate."""
    if urlsplit(url).scheme != "rediss":
        return {}
    return {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True, "ssl_ca_certs": ca_file or None}
