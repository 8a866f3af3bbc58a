"""Keeping the snapshot of the set's health fresh. It is derived, so storing it makes no audit entry."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.jobs import Lease, enqueue, hold
from triage.actions.locks import lock
from triage.core.errors import InvalidInput
from triage.core.set_health.review import KEPT_DAYS
from triage.models.cases import Case, Version
from triage.models.jobs import Job
from triage.models.people import Member, Role
from triage.models.projects import Project
from triage.models.set_health import Concern, Kept, LastReview, ProofOutcome, Snapshot, Targets
from triage.queries.set_upkeep.last_measured import JOB, is_measuring, last_change, open_concerns, snapshot_of
from triage.queries.set_upkeep.measurement import Measurement

#: Cards go stale and marks expire with no change to the project.
LONGEST_REST = timedelta(hours=6)
REST_AFTER_FAILURE = timedelta(hours=1)
#: A busy project rests this many times as long as its measuring takes.
REST_FACTOR = 50
MOST_CASES, MOST_DAYS = 100_000, 730


@transaction.atomic
def request_measurement(*, by: Member) -> None:
    by.require(Role.AUTHOR)
    queue_measurement(by.project)


@transaction.atomic
def queue_measurement(project: Project) -> None:
    """Unless one is waiting already. One that has begun may have missed the latest change, so it does not count."""
    if not Job.objects.filter(name=JOB, subject=lock(project).pk, lease_token="").exists():
        enqueue(JOB, project.pk, lane=f"{JOB}:{project.pk}")


def queue_due_measurements() -> None:
    approved = Case.objects.filter(project=OuterRef("pk"), in_force__isnull=False)
    measured = Snapshot.objects.filter(project=OuterRef("pk"))
    for project in Project.objects.filter(Exists(approved) | Exists(measured)):
        if _is_due(snapshot_of(project), timezone.now()) and not is_measuring(project):
            queue_measurement(project)


def _is_due(snapshot: Snapshot, now: datetime) -> bool:
    if snapshot.failed_at:
        return now - snapshot.failed_at > REST_AFTER_FAILURE
    if snapshot.measured_at is None or (age := now - snapshot.measured_at) > LONGEST_REST:
        return True
    rested = age.total_seconds() >= snapshot.seconds * REST_FACTOR
    return rested and last_change(snapshot.project) != snapshot.last_change


@transaction.atomic
def store_measurement(lease: Lease, project: Project, found: Measurement) -> None:
    hold(lease)
    Concern.objects.filter(project=lock(project)).delete()
    Concern.objects.bulk_create(_still_open(project, found), batch_size=500)
    Concern.objects.filter(project=project).exclude(pk__in=open_concerns(project)).delete()
    _keep_proofs(project, found.proofs)
    values = {
        "measured_at": found.at,
        "seconds": (timezone.now() - found.at).total_seconds(),
        "last_change": found.last_change,
        "failed_at": None,
        "figures_json": found.figures.model_dump(mode="json"),
    }
    Snapshot.objects.update_or_create(project=project, defaults=values)


def _keep_proofs(project: Project, outcomes: list[ProofOutcome]) -> None:
    """Not those of a case that was purged while the measuring went on."""
    if not outcomes:
        return
    in_force = set(project.cases.values_list("in_force", flat=True))
    ProofOutcome.objects.bulk_create(
        [outcome for outcome in outcomes if outcome.version_id in in_force],
        batch_size=500,
        update_conflicts=True,
        unique_fields=["version"],
        update_fields=["basis", "holes"],
    )


def _still_open(project: Project, found: Measurement) -> list[Concern]:
    """Not what someone chose to keep, nor what was confirmed or purged while the measuring went on."""
    kept = Kept.objects.filter(version__case__project=project, at__gt=found.at - timedelta(KEPT_DAYS))
    confirmed = LastReview.objects.filter(case__project=project, at__gte=found.at - timedelta(minutes=1))
    closed = {
        *kept.values_list("version", "kind"),
        *((pk, "stale") for (pk,) in confirmed.values_list("case__in_force")),
    }
    there = {None, *Version.objects.filter(case__project=project).values_list("pk", flat=True)}
    return [
        c for c in found.concerns if (c.version_id, c.kind) not in closed and {c.version_id, c.original_id} <= there
    ]


@transaction.atomic
def note_failed_measurement(lease: Lease, cause: str) -> None:
    hold(lease)
    Snapshot.objects.update_or_create(project_id=lease.subject, defaults={"failed_at": timezone.now()})


@transaction.atomic
def save_targets(*, by: Member, fewest: int, most: int, stale_days: int) -> None:
    by.require(Role.ADMIN)
    if not 1 <= fewest <= most <= MOST_CASES:
        raise InvalidInput(f"Give a range between 1 and {MOST_CASES:,} cases, the smaller number first.")
    if not 1 <= stale_days <= MOST_DAYS:
        raise InvalidInput(f"A card goes stale after 1 to {MOST_DAYS} days.")
    values = {"fewest": fewest, "most": most, "stale_days": stale_days}
    Targets.objects.update_or_create(project=lock(by.project), defaults=values)
    record(by, "set_targets.changed", by.project.slug, **values)
    queue_measurement(by.project)
