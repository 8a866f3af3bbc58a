"""Answers an agent's tool calls from a case's fixtures, and remembers every call that it saw.

State is in memory, in the process that plays the trial: a database write per call would triple a run's time.
"""

import secrets
import socket
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field, replace

from aiohttp import web

from triage.clients.tools_backend import ToolsBackend
from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.cases.fixtures import Fixture, FixtureState
from triage.core.errors import InvalidInput
from triage.core.transcript import Call
from triage.core.values import MISSING, Json, JsonObject, dumps, storable_text
from triage.formats.files.decoding import loads, parsed
from triage.runner.backend_gaps import BackendGaps

MAX_ARGUMENT_BYTES = 10 * 1024 * 1024
MAX_CALLS_PER_TRIAL = 1000


@dataclass(frozen=True)
class ToolsAddress:
    """Where to listen, and the URL that agents are given. `{port}` stands for the port that was free."""

    host: str = "127.0.0.1"
    ports: Sequence[int] = (0,)
    url: str = "http://127.0.0.1:{port}"


@dataclass
class TrialTools:
    """One trial's fixtures."""

    url: str
    state: FixtureState
    seen: list[Call] = field(default_factory=list)
    gaps: BackendGaps | None = None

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
    def __init__(self, url: str, backend: ToolsBackend | None = None, catalogue: Catalogue | None = None) -> None:
        self._backend, self._catalogue = backend, catalogue or {}
        self._url = url.rstrip("/")
        self._trials: dict[str, TrialTools] = {}

    @contextmanager
    def trial(self, fixtures: Sequence[Fixture], case: CaseSpec | None = None) -> Iterator[TrialTools]:
        """An unguessable URL that answers for this trial alone, until it ends. Only a `case` gets the backend."""
        gaps = BackendGaps(self._backend, case, self._catalogue) if self._backend and case else None
        token = secrets.token_hex(16)
        self._trials[token] = TrialTools(f"{self._url}/t/{token}", FixtureState(fixtures), gaps=gaps)
        try:
            yield self._trials[token]
        finally:
            del self._trials[token]

    async def handle(self, request: web.BaseRequest) -> web.Response:
        token, _, tool = request.path.partition("/t/")[2].partition("/")
        tool = storable_text(tool.strip("/"))
        if token not in self._trials or not tool:
            return web.json_response({"error": "No trial is running at this address."}, status=404)
        trial = self._trials[token]
        status, body = await trial.ask(tool, await _arguments(request))
        return web.json_response(body, status=status, dumps=dumps)


async def _arguments(request: web.BaseRequest) -> Json:
    """A call counts however badly it is made; only JSON in the body gives it readable arguments."""
    body = bytearray()
    async for chunk in request.content.iter_any():
        body += chunk
        if len(body) > MAX_ARGUMENT_BYTES:
            return None
    if not body.strip():
        return request.query_string or {}
    try:
        return parsed(loads(bytes(body)))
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
    with _listen(address) as listener:
        server = FixtureServer(address.url.replace("{port}", str(listener.getsockname()[1])), backend, catalogue)
        runner = web.ServerRunner(web.Server(server.handle, access_log=None), shutdown_timeout=0.5)
        await runner.setup()
        try:
            await web.SockSite(runner, listener, backlog=1024).start()
            yield server
        finally:
            await runner.cleanup()
