"""A model that answers criteria."""

import asyncio
import time
from dataclasses import dataclass, replace

from triage.clients.agents import AgentError
from triage.clients.chat import Completion, Model, Prompt
from triage.clients.models import model_at
from triage.core.checks.criteria import Answer
from triage.core.checks.judge_prompt import Question
from triage.core.connections.settings import ModelSettings
from triage.core.transcript import Message


@dataclass(frozen=True)
class JudgeClient:
    model: Model
    settings: ModelSettings
    timeout: float

    async def answer(self, question: Question) -> Answer:
        """Asked once: trying until a verdict comes would be fishing for one."""
        try:
            completion = await self.complete(question.instructions, question.data)
        except AgentError as error:
            return question.unusable(str(error))
        answer = question.unusable(completion.cut_off) if completion.cut_off else question.read(completion.message.text)
        return replace(answer, judge=completion.model[:200] or self.settings.model)

    async def complete(self, instructions: str, data: str) -> Completion:
        """The model's reply, or an `AgentError` that says why there is none."""
        prompt = Prompt(instructions, [Message("user", data)])
        try:
            async with asyncio.timeout(self.timeout):
                return await self.model.complete(prompt, time.monotonic() + self.timeout)
        except TimeoutError:
            raise AgentError(f"The judge did not answer within {self.timeout:g} seconds.") from None

    async def aclose(self) -> None:
        await self.model.aclose()


def judge_at(url: str, settings: ModelSettings, key: str = "", timeout: float = 120) -> JudgeClient:
    return JudgeClient(model_at(url, settings, key, who="The judge"), settings, timeout)
