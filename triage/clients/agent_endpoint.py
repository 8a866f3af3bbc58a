"""An endpoint that may answer with a stream, and whose errors say whether the agent may be working still."""

import asyncio
import time
from collections.abc import Mapping

import aiohttp

from triage.clients.agents import AgentError, AgentLost
from triage.clients.endpoint import Endpoint, Response
from triage.core.errors import InvalidInput
from triage.core.text import shorten
from triage.core.values import Json
from triage.formats.chat_endpoints.assembly import Assembly, BrokenStream
from triage.formats.chat_endpoints.events import is_event_stream
from triage.formats.chat_endpoints.replies import read_stream

#: A gateway gave up on the agent, which need not have stopped.
_GATEWAY = (502, 504, 524)


class AgentEndpoint(Endpoint):
    #: Until then, by `time.monotonic`, an agent that is not listening is taken to be starting.
    starts_by = 0.0

    async def send(self, data: bytes, headers: Mapping[str, str] | None = None) -> Response:
        while True:
            try:
                return await super().send(data, headers)
            except AgentError as error:
                if isinstance(error.__context__, aiohttp.ClientPayloadError):
                    raise AgentLost(f"{self.who}'s reply broke off before its end.") from None
                if not isinstance(error.__context__, aiohttp.ClientConnectorError):
                    raise AgentLost(str(error), error.raw) from None
                if time.monotonic() >= self.starts_by:
                    raise
            await asyncio.sleep(0.2)

    def _json(self, response: Response) -> Json:
        """None for a stream, which `assembled` reads."""
        return None if is_event_stream(response.unmasked) else super()._json(response)

    def _refusal(self, response: Response, more: str = "") -> AgentError:
        error = super()._refusal(response, more)
        return AgentLost(str(error), error.raw) if response.status in _GATEWAY else error

    def assembled(self, response: Response) -> Assembly:
        try:
            return read_stream(response.unmasked)
        except InvalidInput as error:
            kind = AgentLost if isinstance(error, BrokenStream) else AgentError
            cause = shorten(self.mask.text(str(error)), 300)
            # A secret that is split over two events would get past the mask.
            raise kind(f"{self.who}'s reply could not be read: {cause}.", "" if self.mask else response.text) from None
