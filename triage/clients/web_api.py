"""Another product's JSON API, called from code that is not async: a code host's, or a tracing service's."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlencode

import aiohttp

from triage.clients.endpoint import open_session, retry_after
from triage.core.connections.secret_mask import Mask
from triage.core.errors import InvalidInput, Refusal
from triage.core.text import shorten
from triage.core.values import Json, dumps, storable_text
from triage.formats.files.decoding import loads

MAX_REPLY_BYTES = 64 * 2**20
TIMEOUT = 60

_MOST_SAID = 300


class ApiFailed(Refusal):
    """A call was refused or got no answer. Its text holds no secret."""

    def __init__(self, cause: str, answered: int = 0, wait: float | None = None) -> None:
        super().__init__(cause)
        #: The HTTP status, or 0 if there was none.
        self.answered = answered
        #: The seconds that the server asked to be left alone.
        self.wait = wait

    @property
    def may_pass(self) -> bool:
        """Whether the same call could go better later."""
        return self.answered in (0, 408, 429) or self.answered >= 500


class ReplyTooLarge(ApiFailed):
    """A smaller page might fit."""


@dataclass(frozen=True)
class _Reply:
    status: int
    body: bytes
    wait: float | None


class WebApi:
    """A context manager, whose calls share their connections. `who` starts each error's sentence."""

    def __init__(
        self, who: str, url: str, secret_headers: Mapping[str, str], headers: Mapping[str, str] | None = None
    ) -> None:
        self.who, self._url = who, url.rstrip("/")
        self._headers = {"Accept": "application/json", "User-Agent": "Golden", **(headers or {}), **secret_headers}
        self._mask = Mask(secret_headers.values())
        self._loop = asyncio.Runner()
        self._session: aiohttp.ClientSession | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._session:
            self._loop.run(self._session.close())
        self._loop.close()

    def call(self, method: str, path: str, query: Mapping[str, Json] | None = None, body: Json = None) -> Json:
        """The JSON of a 2xx reply, after one try. Null values are left out of the query."""
        url = self._url + path
        if query:
            url += "?" + urlencode({name: value for name, value in query.items() if value is not None}, doseq=True)
        try:
            reply = self._loop.run(self._send(method, url, body))
        except TimeoutError:
            raise ApiFailed(f"{self.who} gave no answer in {TIMEOUT} seconds.") from None
        except (aiohttp.ClientResponseError, aiohttp.ClientPayloadError, aiohttp.ServerDisconnectedError):
            # Their text may quote the reply, or the URL with its query.
            raise ApiFailed(f"{self.who}'s reply broke off, or is not valid HTTP.") from None
        except (aiohttp.ClientError, ValueError) as error:
            raise ApiFailed(f"{self.who} could not be reached: {self._quoted(str(error))}.") from None
        return self._json(reply)

    async def _send(self, method: str, url: str, body: Json) -> _Reply:
        self._session = self._session or open_session(self._headers, TIMEOUT)
        data = None
        if body is not None:
            data = aiohttp.BytesPayload(dumps(body).encode(), content_type="application/json")
        async with self._session.request(method, url, data=data, allow_redirects=False) as response:
            content = bytearray()
            async for chunk in response.content.iter_any():
                content += chunk
                if len(content) > MAX_REPLY_BYTES:
                    cause = f"{self.who}'s reply is larger than {MAX_REPLY_BYTES // 2**20} MB."
                    raise ReplyTooLarge(cause, response.status)
            return _Reply(response.status, bytes(content), retry_after(response.headers))

    def _json(self, reply: _Reply) -> Json:
        answered = f"{self.who} answered with HTTP {reply.status}"
        if 300 <= reply.status < 400:
            cause = f"{answered}, a redirect, which Golden does not follow. Give the final address."
            raise ApiFailed(cause, reply.status)
        try:
            data = loads(reply.body)
        except InvalidInput:
            raise ApiFailed(f"{answered}, and no JSON.", reply.status, reply.wait) from None
        if reply.status < 300:
            return data
        if said := self._quoted(" ".join(_complaints(data))):
            answered += f": {said}"
        raise ApiFailed(f"{answered}.", reply.status, reply.wait)

    def _quoted(self, text: str) -> str:
        return shorten(storable_text(self._mask.text(text)), _MOST_SAID).rstrip(".")


def _complaints(data: Json) -> list[str]:
    """The sentences of an error's body, under the names that these services give them."""
    if isinstance(data, str):
        return [data]
    parts = []
    if isinstance(data, list):
        parts = data
    elif isinstance(data, dict):
        parts = [data.get(key) for key in ("message", "detail", "msg", "error", "error_description", "errors")]
    found = []
    for part in parts:
        found += _complaints(part)
    return found
