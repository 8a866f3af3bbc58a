"""A model behind a provider's HTTP API. Each provider says how a request is written and a reply read."""

from abc import ABC, abstractmethod
from dataclasses import replace

from triage.clients.agents import AgentError
from triage.clients.chat import Completion, Prompt
from triage.clients.endpoint import Endpoint
from triage.core.connections.settings import ModelSettings
from triage.core.errors import InvalidInput
from triage.core.text import shorten
from triage.core.values import Json, JsonObject


class ApiModel(ABC):
    def __init__(self, endpoint: Endpoint, settings: ModelSettings) -> None:
        self._endpoint, self._settings = endpoint, settings

    @abstractmethod
    def request(self, prompt: Prompt) -> JsonObject: ...

    @abstractmethod
    def _read(self, data: Json, prompt: Prompt) -> Completion: ...

    async def complete(self, prompt: Prompt, deadline: float) -> Completion:
        data, response = await self._endpoint.post(self.request(prompt), deadline)
        try:
            return replace(self._read(data, prompt), raw=response.text, waited=response.waited)
        except InvalidInput as error:
            raise AgentError(f"{self._endpoint.who}'s reply could not be read: {error}.", response.text) from None

    def _cut_short(self, bare: Completion) -> Completion:
        return replace(bare, cut_off=f'{self._endpoint.who}\'s reply was cut short ("{shorten(bare.ending)}").')

    async def aclose(self) -> None:
        await self._endpoint.aclose()
