"""Setting an address and its secrets, for agents and the judge alike."""

from collections.abc import Mapping

from triage.core.connections.allowed_urls import check_address, check_headers
from triage.core.connections.settings import PROVIDER_URLS, HttpShape, ModelSettings
from triage.core.errors import InvalidInput
from triage.core.values import JsonObject
from triage.models.connections import API_KEY, Connection

#: The options that decide how a secret is sent, or what its receiver is asked to do with it.
_ROUTING = ("provider", "request_template", "headers", "protocol")


def key_as_secrets(key: str | None) -> dict[str, str] | None:
    """None keeps the stored key, and "" removes it."""
    return None if key is None else {API_KEY: key.strip()} if key.strip() else {}


def connect(row: Connection, url: str, options: HttpShape | ModelSettings, secrets: Mapping[str, str] | None) -> None:
    """`secrets` of None keeps those stored, which only someone who knows them may send anywhere new."""
    url = url.strip() or (PROVIDER_URLS[options.provider] if isinstance(options, ModelSettings) else "")
    check_address(url)
    if secrets is None and row.sealed_secrets and _route(row.url, row.options) != _route(url, options.to_json()):
        raise InvalidInput(
            f"The address or the request changed, so enter the secret again ({', '.join(row.secret_names)}), or "
            "remove it. A stored secret is never sent anywhere new."
        )
    row.url, row.options = url, options.to_json()
    if secrets is not None:
        _check(secrets, is_key=isinstance(options, ModelSettings))
        row.keep_secrets(secrets)


def _route(url: str, options: JsonObject) -> list[object]:
    return [url, *(options.get(name) for name in _ROUTING)]


def _check(secrets: Mapping[str, str], *, is_key: bool) -> None:
    if not is_key:
        check_headers(secrets)
    elif not all(key.isascii() and key.isprintable() for key in secrets.values()):
        raise InvalidInput("The API key holds a character that no key has. Copy it again.")
