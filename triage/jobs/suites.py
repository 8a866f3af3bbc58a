from django.utils import timezone

from triage.actions.jobs import Lease
from triage.actions.schedules import start_if_due, take_ticks
from triage.jobs.registry import every, job


@every(10)
def watch_schedules() -> None:
    take_ticks(timezone.now())


@job(give_up=lambda lease, cause: start_if_due(lease, failure=cause))
def start_due_suite(lease: Lease) -> None:
    start_if_due(lease)
