"""Surveying a project's traffic, to find the sessions from which to make its first cases."""

from collections import Counter
from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.derived_text import rename_intents, shrink_intents
from triage.actions.jobs import Lease, enqueue, hold
from triage.actions.locks import lock
from triage.core.errors import Conflict, InvalidInput
from triage.models.first_set import Intent, Placement, Survey
from triage.models.people import Member, Role

USUAL_PICKS, MAX_PICKS = 30, 200


@transaction.atomic
def start_survey(*, by: Member, picks: int = USUAL_PICKS) -> Survey:
    """The last survey's intents stay until the new ones are ready."""
    by.require(Role.AUTHOR)
    if not 1 <= picks <= MAX_PICKS:
        raise InvalidInput(f"Choose between 1 and {MAX_PICKS} sessions to read.")
    if not lock(by.project).sessions.exists():
        raise Conflict("There are no sessions yet. Upload some under Sessions first.")
    if Survey.objects.filter(project=by.project, is_running=True).exists():
        raise Conflict("The sessions are being clustered already.")
    changes = {"picks": picks, "is_running": True, "trouble": ""}
    survey, _ = Survey.objects.update_or_create(project=by.project, defaults=changes)
    enqueue("survey_traffic", survey.pk, lane="survey")
    record(by, "survey.started", by.project.slug, picks=picks)
    return survey


@transaction.atomic
def save_survey(lease: Lease, survey: Survey, found: Sequence[tuple[Intent, list[Placement]]], fallback: str) -> None:
    """A session may have been erased or redacted while the worker was busy."""
    hold(lease)
    present = set(lock(survey.project).sessions.values_list("pk", flat=True))
    for intent, _ in found:
        if intent.centre_id not in present:
            intent.centre_id = None
    survey.intents.all().delete()
    Intent.objects.bulk_create(intent for intent, _ in found)
    kept = [one for _, placements in found for one in placements if one.session_id in present]
    Placement.objects.bulk_create(kept, batch_size=500)
    survey.is_running, survey.fallback, survey.finished_at = False, fallback, timezone.now()
    survey.session_count = len(kept)
    survey.save()
    gone = Counter(intent.pk for intent, placements in found for one in placements if one.session_id not in present)
    shrink_intents(survey.project, gone)
    redacted = survey.project.sessions.exclude(selections=[])
    rename_intents(survey.intents.filter(placements__session__in=redacted).distinct())
    record(survey.project, "survey.finished", survey.project.slug, intents=len(found), sessions=len(kept))


def abandon_survey(lease: Lease, cause: str) -> None:
    Survey.objects.filter(pk=lease.subject).update(is_running=False, trouble=cause)
