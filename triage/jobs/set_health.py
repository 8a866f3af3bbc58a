from triage.actions.jobs import Lease
from triage.actions.set_health import note_failed_measurement, queue_due_measurements, store_measurement
from triage.jobs.registry import every, job
from triage.models.projects import Project
from triage.queries.set_upkeep.measurement import measure


@every(30)
def refresh_set_health() -> None:
    queue_due_measurements()


@job(give_up=note_failed_measurement, attempts=3)
def measure_set(lease: Lease) -> None:
    project = Project.objects.get(pk=lease.subject)
    store_measurement(lease, project, measure(project))
