"""The jobs and the clock's duties, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from triage.actions.jobs import Lease

Handler: TypeAlias = Callable[[Lease], None]
Duty: TypeAlias = Callable[[], None]


@dataclass(frozen=True)
class JobKind:
    handle: Handler
    #: Called with the cause once the attempts are used up, to leave the subject in a state that says so.
    give_up: Callable[[Lease, str], None] | None
    attempts: int


JOBS: dict[str, JobKind] = {}
DUTIES: dict[Duty, float] = {}


def job(*, give_up: Callable[[Lease, str], None] | None = None, attempts: int = 5) -> Callable[[Handler], Handler]:
    """Actions enqueue it by the function's name. It may run more than once, so it must be safe to repeat."""

    def register(handle: Handler) -> Handler:
        JOBS[handle.__name__] = JobKind(handle, give_up, attempts)
        return handle

    return register


def every(seconds: float) -> Callable[[Duty], Duty]:
    """Run by beat itself, so it must be quick and safe to repeat: anything slow is enqueued."""

    def register(duty: Duty) -> Duty:
        DUTIES[duty] = seconds
        return duty

    return register
