"""The one way out to an agent, a model, a judge or a webhook: guarded, capped, retried, and with its secrets masked."""

import asyncio
import math
import random
import re
import socket
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from email.utils import parsedate_to_datetime
from itertools import count

import aiohttp
from yarl import URL

from triage.clients import network
from triage.clients.agents import AgentError
from triage.core.connections.allowed_urls import is_link_local
from triage.core.connections.proxies import NoRoute
from triage.core.connections.secret_mask import Mask
from triage.core.errors import InvalidInput
from triage.core.text import shorten
from triage.core.values import Json, at_path, dumps, storable_text
from triage.formats.files.charsets import decode
from triage.formats.files.decoding import loads

MAX_REPLY_BYTES = 10 * 1024 * 1024
ATTEMPTS = 5
FIRST_WAIT = 0.5
LONGEST_WAIT = 120

#: Rate limits and overload: the server is saying that it has not done the work.
BUSY = frozenset({429, 503, 529})
_NO_MONEY = ("insufficient_quota", "enforced_spend_limit_reached")
#: The errors that providers put inside a 200, by the status that each stands for.
_HELD_ERRORS = {"rate_limit_exceeded": 429, "rate_limit_error": 429, "overloaded_error": 529, "server_error": 500}
_LOST_CONNECTION = (aiohttp.ServerDisconnectedError, aiohttp.ClientPayloadError, aiohttp.ClientOSError, ConnectionError)


class _Dropped(AgentError):
    """The connection was made and then lost, so the server may have done the work."""


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    #: With secrets masked. `unmasked` is only for parsing, which a mask could break.
    text: str
    unmasked: str = field(repr=False)
    retry_after: float | None = None
    #: Seconds spent on tries that were turned away.
    waited: float = 0
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)


class Endpoint:
    """`who` starts each error's sentence, as in "The agent".

    `harmless` says that asking twice changes nothing in the world, which is true of a model and never of an agent. Only
    then is a request sent again after a dropped connection, or after an error inside a 200.
    """

    def __init__(
        self,
        who: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        secret_headers: Mapping[str, str] | None = None,
        retried: frozenset[int] = BUSY,
        harmless: bool = False,
    ) -> None:
        self._harmless = harmless
        self.who, self._url, self._retried = who, url, retried
        self._headers = {"Content-Type": "application/json", **(headers or {}), **(secret_headers or {})}
        self.mask = Mask((secret_headers or {}).values())
        self._session: aiohttp.ClientSession | None = None

    async def post(
        self,
        body: Json,
        deadline: float = math.inf,
        may_retry: Callable[[], bool] = lambda: True,
        headers: Mapping[str, str] | None = None,
    ) -> tuple[Json, Response]:
        """The JSON of a 2xx reply. The caller enforces `deadline`; here it only rules out a wait that would pass it."""
        data, started = dumps(body).encode(), time.monotonic()
        for attempt in count(1):
            waited = time.monotonic() - started if attempt > 1 else 0
            wait = FIRST_WAIT * 2 ** (attempt - 1) * random.uniform(0.5, 1)
            try:
                response = await self.send(data, headers)
            except _Dropped:
                if not self._harmless or attempt == ATTEMPTS or time.monotonic() + wait >= deadline:
                    raise
                await asyncio.sleep(wait)
                continue
            if 200 <= response.status < 300:
                reply = self._json(response)
                if not self._harmless or (held := _held_status(reply)) is None:
                    break
                response = replace(response, status=held)
            if response.status not in self._retried or any(sign in response.text for sign in _NO_MONEY):
                raise self._refusal(response)
            wait = max(response.retry_after or 0, wait)
            if wait > LONGEST_WAIT or time.monotonic() + wait >= deadline:
                raise self._refusal(response, f", and there was no time to wait {wait:.1f} seconds")
            if attempt == ATTEMPTS or not may_retry():
                raise self._refusal(response, f" on try {attempt}")
            await asyncio.sleep(wait)
        return reply, replace(response, waited=waited)

    def _json(self, response: Response) -> Json:
        try:
            return self.mask.json(loads(response.unmasked))
        except InvalidInput as error:
            began = shorten(response.text[:1000]) or "nothing"
            cause = f"{self.who}'s reply could not be read: {error}. It began: {began}"
            raise AgentError(cause, response.text) from None

    def _refusal(self, response: Response, more: str = "") -> AgentError:
        if 300 <= response.status < 400:
            more = ", a redirect, which Golden does not follow. Give the final address"
        said = shorten(response.text[:2000], 300) or "no body"
        return AgentError(f"{self.who} answered with HTTP {response.status}{more}: {said}", response.text)

    async def send(self, data: bytes, headers: Mapping[str, str] | None = None) -> Response:
        """One try, whatever its status."""
        try:
            # The runner owns the deadline and the concurrency limit.
            self._session = self._session or open_session(self._headers)
            async with self._session.post(self._url, data=data, headers=headers, allow_redirects=False) as response:
                text = storable_text(decode(await self._read_capped(response), strict=False))
                wait = retry_after(response.headers)
                return Response(response.status, self.mask.text(text), text, wait, headers=response.headers)
        except InvalidInput as error:
            raise AgentError(f"{self.who}'s reply could not be read: {error}.") from None
        except aiohttp.ClientResponseError:  # its text quotes the reply, cut at any point
            raise AgentError(f"{self.who}'s reply is not valid HTTP.") from None
        except (aiohttp.ClientError, ValueError) as error:
            cause = shorten(storable_text(self.mask.text(str(error))) or type(error).__name__, 200)
            is_dropped = isinstance(error, _LOST_CONNECTION) and not isinstance(error, aiohttp.ClientConnectorError)
            raise (_Dropped if is_dropped else AgentError)(f"{self.who} could not be reached: {cause}") from None

    async def _read_capped(self, response: aiohttp.ClientResponse) -> bytes:
        body = bytearray()
        async for chunk in response.content.iter_any():
            body += chunk
            if len(body) > MAX_REPLY_BYTES:
                raise AgentError(f"{self.who}'s reply is larger than {MAX_REPLY_BYTES // 2**20} MB.")
        return bytes(body)

    async def aclose(self) -> None:
        session, self._session = self._session, None
        if session:
            await session.close()


def open_session(headers: Mapping[str, str], timeout: float | None = None) -> aiohttp.ClientSession:
    """A session that honours the proxy variables, the private CA and the address guard. It keeps no cookies."""
    trusted = network.tls_context() if network.private_ca() else True
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, socket_factory=_guarded_socket, ssl=trusted),
        timeout=aiohttp.ClientTimeout(total=timeout),
        cookie_jar=aiohttp.DummyCookieJar(),
        headers=headers,
        middlewares=[_Router()],
    )


class _Router:
    """Gives each request its proxy. Given one itself, a session would show its secret headers to that proxy."""

    def __init__(self) -> None:
        self._proxies: dict[URL, URL | None] = {}

    async def __call__(self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
        origin = request.url.origin()
        if origin not in self._proxies:
            self._proxies[origin] = await self._choose(origin)
        request.update_proxy(self._proxies[origin], None, None)
        try:
            return await send(request)
        except aiohttp.ClientHttpProxyError as refusal:  # its text holds the proxy's password
            raise aiohttp.ClientConnectionError(f"the proxy answered with HTTP {refusal.status}") from None
        except aiohttp.ClientProxyConnectionError as error:
            raise aiohttp.ClientConnectionError(f"the proxy at {error.host}:{error.port} does not answer") from None
        except aiohttp.ClientConnectorCertificateError as error:
            cause = getattr(error.certificate_error, "verify_message", "").rstrip(".")
            raise NoRoute(f"its certificate is not trusted ({cause}). {network.CA_ADVICE}") from None

    async def _choose(self, origin: URL) -> URL | None:
        proxy = network.proxy_for(str(origin))
        if proxy is None:
            return None
        if not proxy.startswith(("http://", "https://")):
            raise NoRoute(f"{origin.scheme.upper()}_PROXY is no HTTP proxy. Give one, or list this host in NO_PROXY")
        await asyncio.to_thread(network.check_destination, origin.raw_host or "")
        return URL(proxy)


def _guarded_socket(info: aiohttp.AddrInfoType) -> socket.socket:
    """Looks at the address that is really dialled, so that no name can lead to a link-local one."""
    family, kind, protocol, _, address = info
    if is_link_local(str(address[0])):
        raise PermissionError(13, network.LINK_LOCAL)
    return socket.socket(family, kind, protocol)


def _held_status(reply: Json) -> int | None:
    """The status of an error that came inside a 200. A gateway sends its 200 before the model has answered it."""
    for path in ("error.code", "error.type", "choices.0.error.code"):
        code = str(at_path(reply, path))
        if code in _HELD_ERRORS:
            return _HELD_ERRORS[code]
        if re.fullmatch("[45][0-9][0-9]", code):
            return int(code)
    return None


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds to wait, from `retry-after-ms`, or `Retry-After` as seconds or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if (value := headers.get(name, "")).replace(".", "", 1).isdecimal():
            return float(value) * unit
    try:
        return parsedate_to_datetime(value).timestamp() - time.time() if value else None
    except (ValueError, OverflowError):
        return None
