"""A team's own fake or staging tools, which speak as `tools_url` does."""

import asyncio
from contextlib import aclosing
from dataclasses import dataclass, replace
from urllib.parse import quote, urlsplit

from triage.clients.agents import AgentError
from triage.clients.endpoint import Endpoint, Response
from triage.core.errors import InvalidInput
from triage.core.transcript import Call
from triage.core.values import Json, dumps
from triage.formats.files.decoding import loads, parsed

MAX_ANSWER_BYTES = 2**20
LONGEST_WAIT = 10.0
_WHO = "The tools backend"


@dataclass(frozen=True)
class ToolsBackend:
    url: str
    timeout: float = LONGEST_WAIT

    async def ask(self, call: Call) -> Call:
        """The call with the backend's answer, or as a gap with its cause. A cause never quotes the backend."""
        try:
            answer = _read(await self._post(call))
        except AgentError as error:
            return replace(call, no_fixture=True, gap_cause=str(error))
        return replace(_answered(call, answer), from_backend=True)

    async def _post(self, call: Call) -> Response:
        if {".", ".."} & set(call.tool.replace("\\", "/").split("/")):
            raise AgentError(f"{_WHO} was not asked, since this name could lead to another of its addresses.")
        parts = urlsplit(self.url)
        path = f"{parts.path.rstrip('/')}/{quote(call.tool, safe='')}"
        try:
            async with aclosing(Endpoint(_WHO, parts._replace(path=path).geturl())) as endpoint:
                async with asyncio.timeout(self.timeout):
                    return await endpoint.send(dumps(call.args).encode())
        except TimeoutError:
            raise AgentError(f"{_WHO} did not answer within {self.timeout:g} seconds.") from None


def _read(response: Response) -> Json:
    if 300 <= response.status < 400:
        raise AgentError(f"{_WHO} answered with a redirect, which Golden does not follow.")
    if not 200 <= response.status < 300:
        raise AgentError(f"{_WHO} answered with HTTP {response.status}.")
    if len(response.text.encode()) > MAX_ANSWER_BYTES:
        raise AgentError(f"{_WHO}'s reply is larger than {MAX_ANSWER_BYTES // 2**20} MB.")
    try:
        return loads(response.text)
    except InvalidInput:
        raise AgentError(f"{_WHO}'s reply is not JSON.") from None


def _answered(call: Call, answer: Json) -> Call:
    """Anything but an object of only `result` and `error` is the result itself."""
    if not isinstance(answer, dict) or not answer or answer.keys() - {"result", "error"}:
        return call.answered(parsed(answer))
    if answer.get("error") or "result" not in answer:
        return call.answered(answer["error"] or "Error", marked_failed=True)
    return call.answered(parsed(answer["result"]))
