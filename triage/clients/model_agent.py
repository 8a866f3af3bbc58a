"""A model with a system prompt and tools. Golden runs the tool loop, against the fixtures."""

from dataclasses import replace
from functools import reduce
from operator import add

from triage.clients.agents import AgentError, Reply, ToolCaller, UserTurn
from triage.clients.chat import Completion, Model, Prompt
from triage.clients.models import ScriptedModel
from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue, ToolSpec, catalogue_of
from triage.core.connections.settings import ModelSettings
from triage.core.transcript import Call, Transcript
from triage.core.values import Json, dumps
from triage.formats.chat.replay_scripts import Script

_NO_CATALOGUE = "There is no tool catalogue, so the model was offered only the tools that have fixtures, undescribed."


class ModelAgent:
    def __init__(self, model: Model, settings: ModelSettings, catalogue: Catalogue) -> None:
        self._model, self._settings, self._catalogue = model, settings, catalogue

    def request(self, turn: UserTurn) -> Json:
        """The first body that is posted for a turn."""
        return self._model.request(self._prompt(turn))

    async def reply(self, turn: UserTurn) -> Reply:
        if turn.tools is None:
            raise AgentError("A model has no live tools: it can be run only against fixtures.")
        prompt = self._prompt(turn)
        while len(prompt.steps) < self._settings.max_turns:
            completion = await self._model.complete(prompt, turn.deadline)
            prompt.steps.append((completion, [await _answered(call, turn.tools) for call in completion.message.calls]))
            turn.kept[len(turn.messages) + len(prompt.steps) - 1] = completion
            if completion.cut_off or not (completion.message.calls or completion.paused):
                return self._reply(prompt, completion.ending, completion.cut_off)
        return self._reply(prompt, "max_turns", f"The model had not finished after {len(prompt.steps)} turns.")

    def _prompt(self, turn: UserTurn) -> Prompt:
        case = turn.case
        return Prompt(
            system="\n\n".join(filter(None, [self._settings.system_prompt, *known_at_start(case)])),
            messages=turn.messages,
            tools=self._catalogue or catalogue_of(ToolSpec(fixture.tool) for fixture in case.fixtures),
            attachments=case.attachments,
            input_end=len(case.messages) - 1,
            case_id=case.id,
            earlier=turn.kept,
        )

    def _reply(self, prompt: Prompt, ending: str, cut_off: str) -> Reply:
        completions: list[Completion] = [completion for completion, _ in prompt.steps]
        messages = tuple(replace(one.message, calls=tuple(calls)) for one, calls in prompt.steps if not one.cut_off)
        usage = replace(reduce(add, (one.usage for one in completions)), turns=len(completions))
        models = tuple(dict.fromkeys(one.model[:200] for one in completions if one.model))
        warnings = [*map(self._settings.drift, models), _NO_CATALOGUE if prompt.tools and self._is_blind else ""]
        return Reply(
            Transcript(messages, ending or None, usage),
            "\n".join(one.raw or dumps(one.message.to_json()) for one in completions),
            waited=sum(one.waited for one in completions),
            cut_off=cut_off,
            models=models,
            warnings=tuple(filter(None, warnings)),
        )

    @property
    def _is_blind(self) -> bool:
        return not self._catalogue and not isinstance(self._model, ScriptedModel)

    async def aclose(self) -> None:
        await self._model.aclose()


def replay_agent(script: Script) -> ModelAgent:
    return ModelAgent(ScriptedModel(script), ModelSettings(model="script", max_turns=200), {})


async def _answered(call: Call, tools: ToolCaller) -> Call:
    """Broken arguments reach no tool: the model is told so, as a real runtime would tell it."""
    if not isinstance(call.args, dict):
        tools.seen.append(call.answered("Error: the arguments are not a JSON object.", marked_failed=True))
    elif (await tools.ask(call.tool, call.args))[0] == 429:
        raise AgentError(f"The model made {len(tools.seen):,} tool calls in one trial, and was cut off.")
    return tools.seen[-1]


def known_at_start(case: CaseSpec) -> list[str]:
    return [
        f"The time is {case.now}." if case.now else "",
        f"What you know at the start: {dumps(case.entry_state)}" if case.entry_state else "",
        "\n- ".join(["What you know about the user:", *case.profile_facts]) if case.profile_facts else "",
    ]
