"""A Golden server's API, as the command line uses it."""

import asyncio
from urllib.parse import quote

import aiohttp

from triage.clients.endpoint import open_session
from triage.core.errors import InvalidInput, Refusal
from triage.core.text import shorten
from triage.core.values import Json, dumps
from triage.formats.files.decoding import loads


class ServerClient:
    def __init__(self, url: str, *, project: str, token: str) -> None:
        self._root = url.rstrip("/")
        self._base = f"{self._root}/api/v1/projects/{quote(project, safe='')}"
        self._headers = {"Authorization": f"Bearer {token.strip()}", "Content-Type": "application/json"}

    def link(self, path: str) -> str:
        return path and self._root + path

    def request(self, method: str, path: str, body: Json = None) -> Json:
        url = self._base + path
        try:
            status, reply = asyncio.run(self._send(method, url, body))
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise Refusal(f"{url} could not be reached: {str(error) or 'it took too long'}") from None
        if 300 <= status < 400:
            raise Refusal(f"{url} answered with a redirect. Give the server's own address, with https:// if it has it.")
        try:
            data = loads(reply)
        except InvalidInput:
            raise Refusal(f"{url} answered {status} without JSON. Is that a Golden server?") from None
        if status >= 300:
            detail = data.get("detail", data) if isinstance(data, dict) else data
            raise Refusal(f"{url} answered {status}: {shorten(str(detail), 500)}")
        return data

    async def _send(self, method: str, url: str, body: Json) -> tuple[int, bytes]:
        data = None if body is None else dumps(body).encode()
        async with (
            open_session(self._headers, timeout=120) as session,
            session.request(method, url, data=data, allow_redirects=False) as response,
        ):
            return response.status, await response.read()
