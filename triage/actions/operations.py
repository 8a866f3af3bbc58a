"""Handing a large import, bulk action, release or start of a run to a worker, and keeping its progress."""

import json
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from triage.actions.jobs import Lease, enqueue, hold
from triage.actions.progress import Progress
from triage.core.errors import Forbidden
from triage.core.values import JsonObject
from triage.models.operations import Operation, OperationInput, OperationKind, OperationStatus
from triage.models.people import Member, Role
from triage.models.sealing import seal, unseal

#: The most cases that a screen deals with inside its request. Each comes to about a second.
MOST_IN_A_REQUEST = {
    OperationKind.IMPORT: 200,
    OperationKind.BULK: 100,
    OperationKind.RELEASE: 500,
    OperationKind.RUN: 500,
}
KEPT_FOR = timedelta(days=1)
_SECONDS_BETWEEN_REPORTS = 0.5


def is_large(kind: OperationKind, cases: int) -> bool:
    return cases > MOST_IN_A_REQUEST[kind]


def queue_operation(*, by: Member, kind: OperationKind, asked: JsonObject) -> Operation:
    """A project's operations are done one at a time, so that one project cannot take every worker."""
    by.require(Role.AUTHOR)
    sealed = seal(zlib.compress(json.dumps(asked).encode(), 1))
    with transaction.atomic():
        operation = Operation.objects.create(project=by.project, created_by=by.user, kind=kind)
        OperationInput.objects.create(operation=operation, sealed=sealed)
        enqueue("do_operation", operation.pk, lane=f"operations-{by.project_id}")
    return operation


def asked_of(operation: Operation) -> JsonObject:
    return dict(json.loads(zlib.decompress(unseal(bytes(operation.input.sealed)))))


def asker_of(operation: Operation) -> Member:
    """As they are now, since their access may have ended while it waited."""
    member = operation.project.members.filter(user=operation.created_by_id).select_related("user").first()
    if member is None or not member.can_write:
        raise Forbidden(f"{operation.created_by} asked for this, and may no longer change the project.")
    return member


class JobProgress(Progress):
    def __init__(self, lease: Lease, operation: Operation, check_stopping: Callable[[], None]) -> None:
        self._lease, self._operation, self._check_stopping = lease, operation, check_stopping
        self._row = Operation.objects.filter(pk=operation.pk)
        self._stage, self._reported_at = "", 0.0

    @property
    def checkpoint(self) -> JsonObject:
        return dict(self._row.get().checkpoint)

    def report(self, stage: str, done: int = 0, total: int = 0) -> None:
        self._check_stopping()
        if stage == self._stage and time.monotonic() - self._reported_at < _SECONDS_BETWEEN_REPORTS:
            return
        self._stage, self._reported_at = stage, time.monotonic()
        with transaction.atomic():
            hold(self._lease)
            self._row.update(status=OperationStatus.RUNNING, stage=stage, done=done, total=total)

    @contextmanager
    def step(self) -> Iterator[None]:
        asker_of(self._operation)
        with transaction.atomic():
            hold(self._lease, progressed=True)
            yield

    def keep(self, **checkpoint: object) -> None:
        self._row.update(checkpoint=checkpoint)


@transaction.atomic
def end_operation(
    lease: Lease, status: OperationStatus, message: str, url: str = "", notes: Sequence[str] = ()
) -> None:
    hold(lease)
    OperationInput.objects.filter(operation=lease.subject).delete()
    Operation.objects.filter(pk=lease.subject, ended_at=None).update(
        status=status, message=message, url=url, notes=list(notes), checkpoint={}, ended_at=timezone.now()
    )


def expire_operations() -> None:
    """Its notes may quote a file, so an operation is not kept for long. The audit log has what it did."""
    old = Operation.objects.filter(ended_at__lt=timezone.now() - KEPT_FOR)
    if old.exists():
        old.delete()
