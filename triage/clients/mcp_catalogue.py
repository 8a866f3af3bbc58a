"""Reading the tools of a running MCP server, of either generation. It is asked for its list, and nothing is called."""

import asyncio
from collections.abc import Mapping
from contextlib import aclosing

from triage.clients.agents import AgentError
from triage.clients.endpoint import Endpoint, Response
from triage.core.cases.catalogue import Catalogue
from triage.core.connections.allowed_urls import check_address, check_headers
from triage.core.errors import InvalidInput
from triage.core.text import shorten
from triage.core.values import Json, JsonObject, as_text, dumps
from triage.formats.chat import mcp
from triage.formats.chat.tools import read_tools
from triage.formats.chat_endpoints.events import is_event_stream, read_events
from triage.formats.files.fields import object_of

TIMEOUT = 30.0
MAX_TOOLS = 5000

_WHO = "The MCP server"
_META = {
    mcp.VERSION_KEY: mcp.VERSION,
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": mcp.GOLDEN,
}


def fetch_catalogue(url: str, secret_headers: Mapping[str, str], timeout: float = TIMEOUT) -> Catalogue:
    """Every page of the server's list, or `InvalidInput`: part of a catalogue would pass for the whole."""
    check_address(url)
    check_headers(secret_headers)
    accepted = {"Accept": "application/json, text/event-stream"}
    endpoint = Endpoint(_WHO, url, headers=accepted, secret_headers=secret_headers)
    try:
        tools = asyncio.run(asyncio.wait_for(_Client(endpoint).all_tools(), timeout))
    except AgentError as error:
        raise InvalidInput(str(error)) from None
    except TimeoutError:
        raise InvalidInput(f"{_WHO} had not listed its tools after {timeout:g} seconds.") from None
    if not tools:
        raise InvalidInput(f"{_WHO} lists no tool.")
    return read_tools(dumps(tools).encode())


class _Client:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        #: The headers that a handshake agreed on. None while the newer generation is spoken.
        self._agreed: dict[str, str] | None = None
        self._last_id = 0

    async def all_tools(self) -> list[Json]:
        async with aclosing(self._endpoint):
            page = await self._first_page()
            tools: list[Json] = []
            cursors = set()
            while True:
                if not isinstance(page.get("tools"), list):
                    raise AgentError(f'{_WHO}\'s answer has no list of "tools".')
                tools += page["tools"]
                if (cursor := page.get("nextCursor")) is None:  # an empty one still leads on
                    return tools
                if dumps(cursor) in cursors or len(tools) > MAX_TOOLS:
                    raise AgentError(f"{_WHO}'s list repeats a page, or has over {MAX_TOOLS:,} tools.")
                cursors.add(dumps(cursor))
                page = self._result(await self._send("tools/list", {"cursor": cursor}))

    async def _first_page(self) -> JsonObject:
        """Servers of the older generation refuse the newer one's request in all sorts of ways."""
        response = await self._send("tools/list", {})
        if response.status not in (401, 403) and "result" not in self._answer_in(response):
            await self._shake_hands()
            response = await self._send("tools/list", {})
        return self._result(response)

    async def _shake_hands(self) -> None:
        self._agreed = {}
        offer = {"protocolVersion": mcp.HANDSHAKE_VERSIONS[0], "capabilities": {}, "clientInfo": mcp.GOLDEN}
        response = await self._send("initialize", offer)
        version = self._result(response).get("protocolVersion")
        if version not in mcp.HANDSHAKE_VERSIONS:
            raise AgentError(f"{_WHO} speaks a version that Golden does not: {shorten(as_text(version), 40)}.")
        self._agreed["MCP-Protocol-Version"] = str(version)
        if session := response.headers.get("MCP-Session-Id"):
            self._agreed["MCP-Session-Id"] = session
        notice = {"jsonrpc": "2.0", "method": "notifications/initialized"}
        await self._endpoint.send(dumps(notice).encode(), self._agreed)

    async def _send(self, method: str, params: JsonObject) -> Response:
        headers = self._agreed
        if headers is None:
            headers = {"MCP-Protocol-Version": mcp.VERSION, "Mcp-Method": method}
            params = params | {"_meta": _META}
        self._last_id += 1
        request = {"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params}
        return await self._endpoint.send(dumps(request).encode(), headers)

    def _answer_in(self, response: Response) -> JsonObject:
        """A stream may carry notifications and the server's own requests before it."""
        texts = [response.unmasked]
        if is_event_stream(response.unmasked):
            texts = [event.data for event in read_events(response.unmasked)]
        for message in map(object_of, texts):
            if "error" in message or ("result" in message and message.get("id") == self._last_id):
                return object_of(self._endpoint.mask.json(message))
        return {}

    def _result(self, response: Response) -> JsonObject:
        answer = self._answer_in(response)
        if response.status in (401, 403):
            raise AgentError(f"{_WHO} answered with HTTP {response.status}. Check the header that holds its token.")
        if 300 <= response.status < 400:
            raise AgentError(f"{_WHO} answered with a redirect, which Golden does not follow. Give the final address.")
        if said := object_of(answer.get("error")).get("message"):
            raise AgentError(f"{_WHO} refused: {shorten(as_text(said), 200)}")
        if not isinstance(answer.get("result"), dict):
            raise AgentError(
                f"{_WHO} answered with HTTP {response.status} and no MCP result. "
                "Give the address of its streamable HTTP endpoint, which often ends in /mcp."
            )
        return object_of(answer["result"])
