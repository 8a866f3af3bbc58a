"""Asking the project's judge where a session went wrong. A worker makes the call."""

from django.db import transaction

from triage.actions.audit import record
from triage.actions.jobs import Lease, enqueue, hold
from triage.actions.locks import lock
from triage.core.errors import Conflict
from triage.core.likely_steps.model_prompt import Proposed
from triage.core.values import storable_text
from triage.models.people import Member, Role
from triage.models.sessions import Session
from triage.models.step_suggestions import StepSuggestion
from triage.queries.judge import judge_of
from triage.queries.step_suggestions import suggestion_for


@transaction.atomic
def ask_for_suggestion(*, by: Member, session: Session) -> StepSuggestion:
    """It replaces the last one. While one is on its way, asking again costs nothing."""
    by.require(Role.AUTHOR)
    if (judge := judge_of(by.project)) is None:
        raise Conflict("No model is set up. An admin can add one under Settings › Judge.")
    last = suggestion_for(lock(session))
    if last and last.status == "running":
        return last
    forget_suggestion(session)
    suggestion = StepSuggestion.objects.create(session=session, content_hash=session.content_hash)
    enqueue("suggest_step", suggestion.pk)
    record(by, "session.suggestion_asked", session.key, judge=judge.label)
    return suggestion


def forget_suggestion(session: Session) -> None:
    """One that is still on its way then stores nothing."""
    StepSuggestion.objects.filter(session=session).delete()


@transaction.atomic
def save_suggestion(lease: Lease, proposed: Proposed, model: str) -> None:
    hold(lease)
    answer = {"card": proposed.card.to_json(), "reason": proposed.reason, "model": storable_text(model)[:200]}
    StepSuggestion.objects.filter(pk=lease.subject).update(**answer)


@transaction.atomic
def abandon_suggestion(lease: Lease, cause: str) -> None:
    hold(lease)
    StepSuggestion.objects.filter(pk=lease.subject).update(trouble=storable_text(cause) or "No cause was given.")
