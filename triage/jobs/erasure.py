from triage.actions.erasure import expire_some, queue_expiry
from triage.actions.flags import drop_stale_early_flags
from triage.actions.jobs import Lease
from triage.jobs.leases import check_stopping
from triage.jobs.registry import every, job


@every(600)
def enforce_retention() -> None:
    queue_expiry()
    drop_stale_early_flags()


@job()
def expire_sessions(lease: Lease) -> None:
    while expire_some(lease):
        check_stopping()
