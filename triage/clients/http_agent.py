"""An agent behind an HTTP endpoint."""

import aiohttp

from triage.clients.agents import AgentError, Reply, Turn, read_reply
from triage.core.errors import InvalidInput
from triage.core.text import shorten
from triage.core.values import dumps, storable_text
from triage.formats.decoding import loads

MAX_REPLY_BYTES = 10 * 1024 * 1024


class HttpAgent:
    def __init__(self, url: str) -> None:
        self._url = url
        self._session: aiohttp.ClientSession | None = None

    async def reply(self, turn: Turn) -> Reply:
        status, body = await self._post(dumps(turn.to_json()).encode())
        raw = storable_text(body.decode(errors="replace"))
        if not 200 <= status < 300:
            raise AgentError(f"The agent answered with HTTP {status}: {shorten(raw, 200) or 'no body'}", raw)
        try:
            return read_reply(loads(body), raw)
        except InvalidInput as error:
            raise AgentError(f"The agent's reply could not be read: {error}. It began: {shorten(raw)}", raw) from None

    async def _post(self, body: bytes) -> tuple[int, bytes]:
        # The runner owns the deadline and the concurrency limit. No cookies: trials share nothing.
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(total=None),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"Content-Type": "application/json"},
        )
        try:
            async with self._session.post(self._url, data=body, allow_redirects=False) as response:
                return response.status, await _read_capped(response)
        except aiohttp.ClientError as error:
            raise AgentError(f"The agent could not be reached: {shorten(str(error) or repr(error), 200)}") from None

    async def aclose(self) -> None:
        if self._session:
            await self._session.close()


async def _read_capped(response: aiohttp.ClientResponse) -> bytes:
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > MAX_REPLY_BYTES:
            raise AgentError(f"The agent's reply is larger than {MAX_REPLY_BYTES // 2**20} MB.")
    return bytes(body)
