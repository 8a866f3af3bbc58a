"""Asking a model where a session went wrong."""

import asyncio

from triage.actions.jobs import Lease
from triage.actions.step_suggestions import abandon_suggestion, save_suggestion
from triage.clients.agents import AgentError
from triage.clients.chat import Completion
from triage.clients.judge import JudgeClient
from triage.core.errors import Conflict, InvalidInput, Refusal
from triage.core.likely_steps.model_prompt import Proposed, StepQuestion
from triage.jobs.judge import judge_client
from triage.jobs.registry import job
from triage.models.sessions import Session
from triage.models.step_suggestions import StepSuggestion
from triage.queries.judge import judge_of
from triage.queries.likely_steps import likely_steps_of
from triage.queries.promotion import draft_from
from triage.queries.tool_kinds import tools_to_pick_from


@job(give_up=abandon_suggestion, attempts=2)
def suggest_step(lease: Lease) -> None:
    suggestion = StepSuggestion.objects.select_related("session__project").filter(pk=lease.subject).first()
    if suggestion is None or suggestion.status != "running":
        return
    try:
        proposed, model = _suggest(suggestion.session)
    except (AgentError, Refusal) as cause:
        abandon_suggestion(lease, str(cause))
    else:
        save_suggestion(lease, proposed, model)


def _suggest(session: Session) -> tuple[Proposed, str]:
    """A proposal that promotion would accept, and the name of the model that made it."""
    if (judge := judge_of(session.project)) is None:
        raise Conflict("The model was removed before it could be asked.")
    question = StepQuestion(session.to_core(), tools_to_pick_from(session), likely_steps_of(session))
    completion = asyncio.run(_ask(judge_client(judge), question))
    if completion.cut_off:
        raise InvalidInput(completion.cut_off)
    proposed = question.read(completion.message.text)
    if not draft_from(session, proposed.mistake).catches_the_mistake:
        raise InvalidInput("The card that it proposed passes on this very session, so it would catch nothing.")
    return proposed, completion.model or judge.model_settings.model


async def _ask(client: JudgeClient, question: StepQuestion) -> Completion:
    try:
        return await client.complete(question.instructions, question.data)
    finally:
        await client.aclose()
