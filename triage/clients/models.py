"""The models that an agent or a judge can stand on."""

from collections.abc import Callable

from triage.clients.agents import AgentError
from triage.clients.anthropic_model import AnthropicModel
from triage.clients.chat import Completion, Model, Prompt
from triage.clients.openai_model import OpenAIModel
from triage.clients.responses_model import ResponsesModel
from triage.core.connections.settings import ModelSettings, Provider
from triage.core.text import counted
from triage.core.values import JsonObject
from triage.formats.chat.replay_scripts import ANY_CASE, Script

_CLIENTS: dict[Provider, Callable[[str, str, ModelSettings, str], Model]] = {
    "openai": OpenAIModel,
    "openai-responses": ResponsesModel,
    "anthropic": AnthropicModel,
}


def model_at(url: str, settings: ModelSettings, key: str = "", *, who: str = "The model") -> Model:
    return _CLIENTS[settings.provider](who, url, settings, key)


class ScriptedModel:
    """Gives a case's scripted replies in order, whatever it is told. It costs nothing and measures nothing."""

    def __init__(self, script: Script) -> None:
        self._script = script

    def request(self, prompt: Prompt) -> JsonObject:
        return {"case_id": prompt.case_id}

    async def complete(self, prompt: Prompt, deadline: float) -> Completion:
        replies = self._script.get(prompt.case_id) or self._script.get(ANY_CASE)
        if not replies:
            raise AgentError(f'The script has no replies for "{prompt.case_id}".')
        given = sum(m.role == "assistant" for m in prompt.messages[prompt.input_end :]) + len(prompt.steps)
        if given >= len(replies):
            raise AgentError(f"The script ran out after {counted(given, 'message')}.")
        return Completion(replies[given], "tool_calls" if replies[given].calls else "stop")

    async def aclose(self) -> None:
        pass
