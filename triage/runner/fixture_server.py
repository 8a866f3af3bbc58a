"""Answers an agent's tool calls from a case's fixtures, and remembers every call that it saw.

State is in memory, in the process that plays the trial: a database write per call would triple a run's time.
"""

import secrets
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

from aiohttp import web

from triage.clients.agents import CONVERSATION_HEADER
from triage.clients.tools_backend import ToolsBackend
from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue, ToolSpec
from triage.core.cases.fixtures import Fixture, FixtureState
from triage.core.cases.mcp_names import as_served, known_name, with_known_names
from triage.core.connections.trial_ids import new_conversation_id
from triage.core.errors import InvalidInput
from triage.core.transcript import Call, Transcript
from triage.core.values import MISSING, Json, JsonObject, dumps, storable_text
from triage.formats.files.decoding import loads, parsed
from triage.runner.backend_gaps import BackendGaps
from triage.runner.fixed_address import FixedAddress, Unplaced
from triage.runner.mcp_server import answer_mcp

MAX_ARGUMENT_BYTES = 10 * 1024 * 1024
MAX_CALLS_PER_TRIAL = 1000


@dataclass(frozen=True)
class ToolsAddress:
    """Where to listen, and the URL that agents are given. `{port}` stands for the port that was free."""

    host: str = "127.0.0.1"
    ports: Sequence[int] = (0,)
    url: str = "http://127.0.0.1:{port}"
    fixed: FixedAddress | None = None


@dataclass
class TrialTools:
    """One trial's fixtures."""

    url: str
    state: FixtureState
    seen: list[Call] = field(default_factory=list)
    gaps: BackendGaps | None = None
    case: CaseSpec | None = None
    catalogue: Catalogue = field(default_factory=dict)
    conversation_id: str = field(default_factory=new_conversation_id)
    #: Whether the agent has asked for this trial's tools over MCP, or called one.
    used_mcp: bool = False
    #: Why `seen` may lack a call.
    fault: str = ""

    @cached_property
    def tool_names(self) -> tuple[Collection[str], ...]:
        """Those of the fixtures, the checks and the catalogue. Where they spell a tool differently, the first wins."""
        if self.case is None:
            return (self.catalogue,)
        return {fixture.tool for fixture in self.case.fixtures}, self.case.expect.tools, self.catalogue

    def offer(self) -> list[ToolSpec]:
        """With no catalogue, a banned tool is offered too: a ban on a tool that cannot be called would always hold."""
        self.used_mcp = True
        if self.catalogue:
            return as_served(self.catalogue.values())
        return as_served(ToolSpec(name) for names in self.tool_names for name in sorted(names))

    async def call(self, tool: str, args: Json) -> JsonObject:
        """As `ask`, for a call over MCP."""
        self.used_mcp = True
        _, body = await self.ask(known_name(tool, *self.tool_names), args)
        return body

    def as_graded(self, reply: Transcript) -> Transcript:
        """The reply, with the tools that an MCP client has renamed under the names that their calls were seen by."""
        if not self.used_mcp:
            return reply
        called = {call.tool for call in self.seen}
        return replace(reply, messages=with_known_names(reply.messages, *self.tool_names, called))

    def doubt(self, cause: str) -> None:
        self.fault = self.fault or cause

    def answer(self, tool: str, args: Json) -> tuple[int, JsonObject]:
        """The HTTP status and body for a call, from the fixtures alone."""
        call = Call(tool, args)
        if len(self.seen) >= MAX_CALLS_PER_TRIAL:
            return 429, {"error": f"This trial has made {MAX_CALLS_PER_TRIAL} calls."}
        fixture = self.state.take(call)
        if fixture is None:
            self.seen.append(replace(call, no_fixture=True))
            return 404, {"error": f"No fixture fits this call to {tool}."}
        if fixture.error is not MISSING:
            self.seen.append(call.answered(fixture.error, marked_failed=True))
            return 200, {"error": fixture.error}
        self.seen.append(call.answered(parsed(fixture.result)))
        return 200, {"result": fixture.result}

    async def ask(self, tool: str, args: Json) -> tuple[int, JsonObject]:
        """As `answer`, but a gap is passed on to the tools backend, if there is one."""
        status, body = self.answer(tool, args)
        if status != 404 or self.gaps is None:
            return status, body
        # The call keeps its place in the order, and stays a gap if the trial ends while the backend thinks.
        place = len(self.seen) - 1
        self.seen[place] = replace(self.seen[place], gap_cause="The tools backend had not answered yet.")
        call = await self.gaps.answer(Call(tool, args), tuple(self.state.succeeded))
        self.seen[place] = replace(call, args=self.seen[place].args)
        if call.no_fixture:
            return status, body
        if call.failed:
            return 200, {"error": call.result}
        self.state.succeeded.append(call)
        return 200, {"result": call.result}


class FixtureServer:
    def __init__(
        self,
        url: str,
        backend: ToolsBackend | None = None,
        catalogue: Catalogue | None = None,
        fixed: FixedAddress | None = None,
    ) -> None:
        self._backend, self._catalogue, self.fixed = backend, catalogue or {}, fixed
        self._url = url.rstrip("/")
        self._trials: dict[str, TrialTools] = {}

    @contextmanager
    def trial(self, fixtures: Sequence[Fixture], case: CaseSpec | None = None) -> Iterator[TrialTools]:
        """An unguessable URL that answers for this trial alone, until it ends. Only a `case` gets the backend."""
        gaps = BackendGaps(self._backend, case, self._catalogue) if self._backend and case else None
        token = secrets.token_hex(16)
        self._trials[token] = TrialTools(
            f"{self._url}/t/{token}", FixtureState(fixtures), gaps=gaps, case=case, catalogue=self._catalogue
        )
        try:
            yield self._trials[token]
        finally:
            del self._trials[token]

    async def handle(self, request: web.BaseRequest) -> web.Response:
        if "/t/" not in request.path and "/m/" in request.path:
            return await self._handle_mcp(request)
        token, _, tool = request.path.partition("/t/")[2].partition("/")
        tool = storable_text(tool.strip("/"))
        if token not in self._trials or not tool:
            return web.json_response({"error": "No trial is running at this address."}, status=404)
        trial = self._trials[token]
        status, body = await trial.ask(tool, await _arguments(request))
        return web.json_response(body, status=status, dumps=dumps)

    async def _handle_mcp(self, request: web.BaseRequest) -> web.Response:
        body = await _body(request)
        token = request.path.rpartition("/m/")[2].partition("/")[0]
        if token not in self._trials:
            return web.json_response({"error": "No trial is running at this address."}, status=404)
        return await answer_mcp(request, body, self._trials[token])

    async def handle_fixed(self, request: web.BaseRequest) -> web.Response:
        """This address can be guessed, so a web page that someone on this machine has open is turned away."""
        if "Origin" in request.headers or self.fixed is None:
            return web.json_response({"error": "This address does not answer browsers."}, status=403)
        if not request.path.rstrip("/").endswith("/mcp"):
            return web.json_response({"error": "The MCP address ends in /mcp."}, status=404)
        body = await _body(request)
        running = list(self._trials.values())
        placed = self.fixed.place(request.headers.get(CONVERSATION_HEADER), running)
        if isinstance(placed, str):
            return await answer_mcp(request, body, Unplaced(placed, as_served(self._catalogue.values()), running))
        return await answer_mcp(request, body, placed)


async def _body(request: web.BaseRequest) -> bytes | None:
    """None if it is too large."""
    body = bytearray()
    async for chunk in request.content.iter_any():
        body += chunk
        if len(body) > MAX_ARGUMENT_BYTES:
            return None
    return bytes(body)


async def _arguments(request: web.BaseRequest) -> Json:
    """A call counts however badly it is made; only JSON in the body gives it readable arguments."""
    if (body := await _body(request)) is None:
        return None
    if not body.strip():
        return request.query_string or {}
    try:
        return parsed(loads(body))
    except InvalidInput:
        return storable_text(body[:10_000].decode(errors="replace"))


def _listen(address: ToolsAddress) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    cause = None
    for port in address.ports:
        try:
            return socket.create_server((address.host, port), family=family, backlog=1024)
        except OSError as error:
            cause = error.strerror
    raise InvalidInput(f"Fixtures cannot be served on {address.host}, port {address.ports[0]}: {cause}")


@asynccontextmanager
async def serve_fixtures(
    address: ToolsAddress, backend: ToolsBackend | None = None, catalogue: Catalogue | None = None
) -> AsyncIterator[FixtureServer]:
    async with AsyncExitStack() as stack:
        # The fixed port is taken first, since it may lie in the range of the others.
        fixed_listener = None
        if address.fixed:
            fixed_listener = stack.enter_context(_listen(replace(address, ports=(address.fixed.port,))))
        listener = stack.enter_context(_listen(address))
        url = address.url.replace("{port}", str(listener.getsockname()[1]))
        server = FixtureServer(url, backend, catalogue, address.fixed)
        await _serve(server.handle, listener, stack)
        if fixed_listener:
            await _serve(server.handle_fixed, fixed_listener, stack)
        yield server


async def _serve(
    handle: Callable[[web.BaseRequest], Awaitable[web.Response]], listener: socket.socket, stack: AsyncExitStack
) -> None:
    runner = web.ServerRunner(web.Server(handle, access_log=None), shutdown_timeout=0.5)
    await runner.setup()
    stack.push_async_callback(runner.cleanup)
    await web.SockSite(runner, listener, backlog=1024).start()
