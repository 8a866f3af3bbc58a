"""Keeping what is not production out of a project's sessions: Golden's own trials, and other environments."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.jobs import enqueue
from triage.core.batches import batched
from triage.core.errors import InvalidInput
from triage.formats.tracing.origins import is_from_a_trial, is_from_elsewhere
from triage.formats.tracing.spans import Span
from triage.models.people import Member, Role
from triage.models.projects import Project
from triage.models.search import unindex
from triage.models.sessions import Triage
from triage.models.span_intake import KeptOutTrace, SpanIntake
from triage.queries.sessions import redactor_for
from triage.queries.span_intake import intake_of

MAX_ENVIRONMENTS, MAX_NAME_LENGTH = 20, 100
REMEMBERED = timedelta(hours=2)


@transaction.atomic
def set_environments(*, by: Member, names: Iterable[str]) -> None:
    """With none, every environment is taken."""
    by.require(Role.ADMIN)
    environments = list(dict.fromkeys(name.strip() for name in names if name.strip()))
    if len(environments) > MAX_ENVIRONMENTS or any(len(name) > MAX_NAME_LENGTH for name in environments):
        raise InvalidInput(f"Name at most {MAX_ENVIRONMENTS} environments, of at most {MAX_NAME_LENGTH} characters.")
    SpanIntake.objects.update_or_create(project=by.project, defaults={"environments": environments})
    record(by, "environments.changed", by.project.slug, environments=", ".join(environments))


def production_only(project: Project, spans: Iterable[Span]) -> list[Span]:
    """The spans to keep. The others' traces are counted.

    One span shows that its whole trace is a trial's. An environment is told span by span, since a production agent may
    call a service that names its own differently.
    """
    spans = list(spans)
    environments = intake_of(project).environments
    trials = {span.trace_id for span in spans if is_from_a_trial(span)}
    kept, elsewhere = [], set()
    for span in spans:
        if span.trace_id in trials:
            continue
        if is_from_elsewhere(span, environments):
            elsewhere.add(span.trace_id)
        else:
            kept.append(span)
    if trials or elsewhere:
        redactor = redactor_for(project)
        _count(project, [*map(redactor.origin, trials)], [*map(redactor.origin, elsewhere)])
    return kept


@transaction.atomic
def _count(project: Project, trials: Sequence[str], elsewhere: Sequence[str]) -> None:
    """Each trace counts once, however many requests bring it."""
    intake, _ = SpanIntake.objects.select_for_update().get_or_create(project=project)
    new_trials = _remember(project, trials, is_trial=True)
    intake.from_trials += new_trials
    intake.from_other_environments += _remember(project, elsewhere, is_trial=False)
    intake.save(update_fields=["from_trials", "from_other_environments"])
    if new_trials:
        enqueue("store_spans", project.pk, lane=f"spans:{project.pk}")


def _remember(project: Project, traces: Sequence[str], *, is_trial: bool) -> int:
    """How many are new."""
    expires_at, new = timezone.now() + REMEMBERED, []
    for batch in batched(traces, 500):
        known = KeptOutTrace.objects.filter(project=project, trace__in=batch)
        if is_trial:
            known.filter(is_trial=False).delete()
        for trace in set(batch) - set(known.values_list("trace", flat=True)):
            new.append(KeptOutTrace(project=project, trace=trace, is_trial=is_trial, expires_at=expires_at))
    KeptOutTrace.objects.bulk_create(new, batch_size=500)
    return len(new)


def drop_rest_of_trials(project: Project) -> None:
    """Delete the spans of trials that came without the mark, and any session that was made of nothing else.

    Only the worker that stores the project's spans may, or it could store them again a moment later.
    """
    trials = KeptOutTrace.objects.filter(project=project, is_trial=True).values("trace")
    if not (strays := list(project.span_bundles.filter(trace__in=trials).values_list("pk", flat=True)[:5000])):
        return
    bundles = project.span_bundles.filter(pk__in=strays)
    origins = {stored_as for stored_as, earlier in bundles.values_list("stored_as", "earlier") if not earlier}
    with transaction.atomic():
        bundles.delete()
        sessions = project.sessions.filter(origin__in=origins - {""})
        sessions = sessions.exclude(origin__in=project.span_bundles.values("stored_as"))
        untouched = sessions.filter(cases=None, triage__in=(Triage.UNFLAGGED, Triage.OPEN))
        ids = list(untouched.exclude(flags__flagged_by__isnull=False).values_list("pk", flat=True))
        if ids:
            project.sessions.filter(pk__in=ids).delete()
            unindex(ids)
            record(project, "sessions.from_trials_removed", "", count=len(ids))


def forget_kept_out() -> None:
    KeptOutTrace.objects.filter(expires_at__lte=timezone.now()).delete()
