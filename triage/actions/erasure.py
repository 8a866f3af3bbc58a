"""Removing personal data for good: erasing sessions, purging a case, and the retention period."""

from collections.abc import Collection, Sequence

from django.db import connection, transaction
from django.db.models import Model
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.derived_text import forget_rule_search, intents_of, rename_in_audit, shrink_intents
from triage.actions.jobs import Lease, enqueue, hold
from triage.actions.locks import lock
from triage.actions.runs import cancel_run
from triage.actions.session_states import follow_cases
from triage.core.batches import batched
from triage.core.errors import InvalidInput
from triage.models.agents import CannedCase
from triage.models.cases import Case
from triage.models.erasure import ErasedSession
from triage.models.jobs import Job
from triage.models.people import Member, Role
from triage.models.projects import Project
from triage.models.redaction import RedactionSettings
from triage.models.releases import Release
from triage.models.runs import ACTIVE, Result, Run
from triage.models.search import compact_index, unindex
from triage.models.sessions import Session
from triage.queries.erasure import Purge, Reach, plan_purge, rows_where
from triage.queries.redaction import older_than, redaction_settings
from triage.queries.sessions import redactor_for

EXPIRY_BATCH = 500
_IDS_A_STATEMENT = 5000


def _delete(model: type[Model], ids: Collection[int]) -> None:
    """Delete rows with all that needs them, even what is protected from an ordinary delete.

    Both databases check foreign keys at commit, so the order is free.
    """
    reach = Reach().follow(model, ids)
    for doomed, doomed_ids in reach.rows.items():
        _delete_rows(doomed, doomed_ids)
    for other, name, gone in reach.references:
        for rows in rows_where(other, name, gone):
            rows.update(**{name: None})


def _delete_rows(model: type[Model], ids: Collection[int]) -> None:
    """In SQL, since `QuerySet.delete` refuses a row that a protected relation points at."""
    table = connection.ops.quote_name(model._meta.db_table)
    key = connection.ops.quote_name(str(model._meta.pk.column))
    with connection.cursor() as cursor:
        for some in batched(sorted(ids), _IDS_A_STATEMENT):
            marks = ", ".join(["%s"] * len(some))
            cursor.execute(f"DELETE FROM {table} WHERE {key} IN ({marks})", some)


def leave_no_trace() -> None:
    """SQLite keeps deleted words in its search index, and old pages in its write-ahead log, until told otherwise."""
    compact_index()
    if connection.vendor == "sqlite":
        transaction.on_commit(_empty_log, robust=True)


def _empty_log() -> None:
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def delete_sessions(project: Project, ids: Sequence[int]) -> None:
    """With their words, and all that was worked out from them. The caller holds the project's lock."""
    keys = project.sessions.filter(pk__in=ids).values_list("key", "pk")
    rename_in_audit(project, {key: _erased_name(pk) for key, pk in keys})
    lost = intents_of(ids)
    _delete(Session, ids)
    unindex(ids)
    shrink_intents(project, lost)
    forget_rule_search(project, ids)


def _erased_name(session_id: int) -> str:
    """The row's number keeps a session's audit entries together, and says nothing of whose it was."""
    return f"erased session {session_id}"


def keep_out(project: Project, origins: Collection[str]) -> None:
    """No session or trace with one of these fingerprints is stored from now on."""
    rows = [ErasedSession(project=project, origin=origin) for origin in origins if origin]
    ErasedSession.objects.bulk_create(rows, ignore_conflicts=True)


@transaction.atomic
def erase_session(*, by: Member, session: Session) -> None:
    """It cannot be sent again. Cases that hold parts of it stay: see `actions.copies`."""
    by.require(Role.ADMIN)
    project = lock(by.project)
    bundles = project.span_bundles.filter(stored_as=session.origin).exclude(stored_as="")
    # A copy that was exported from here has the redacted id, and a late span may name only its trace.
    as_exported = redactor_for(project).origin(session.key)
    keep_out(project, {session.origin, as_exported, *bundles.values_list("trace", flat=True)})
    bundles.delete()
    delete_sessions(project, [session.pk])
    leave_no_trace()
    record(by, "session.erased", _erased_name(session.pk))


@transaction.atomic
def purge_case(*, by: Member, case: Case, confirm: str, erase_source: bool = False, free_source: bool = True) -> Purge:
    """The one way to delete what was approved. It takes no review, so its audit entry says what went.

    `free_source` is off for a case that is about to be drafted again, whose session need not go back to triage.
    """
    by.require(Role.ADMIN)
    if confirm.strip() != case.key:
        raise InvalidInput(f'To confirm, give the case\'s id: "{case.key}". Nothing was purged.')
    lock(by.project)
    _cancel_runs(by, plan_purge(case).cases)
    purge = plan_purge(lock(case))
    for release in purge.releases:
        withdraw_release(by=by, release=release)
    _delete(Case, [one.pk for one in purge.cases])
    # An agent's recorded trials and scripts name their case by its id, with no relation to follow.
    CannedCase.objects.filter(agent__project=by.project, key__in=[one.key for one in purge.cases]).delete()
    if free_source:
        for source_id in {one.source_id for one in purge.cases}:
            follow_cases(source_id)
    if erase_source and purge.source:
        erase_session(by=by, session=purge.source)
    elif connection.vendor == "sqlite":
        transaction.on_commit(_empty_log, robust=True)
    facts = {"cases": len(purge.cases), "versions": purge.versions, "results": purge.results}
    record(by, "case.purged", case.key, in_force=bool(case.in_force_id and not case.retirement_id), **facts)
    return purge


def _cancel_runs(by: Member, cases: Sequence[Case]) -> None:
    """A run that lost a case halfway must not go on to a gate, which might be green for that reason alone."""
    holding = Result.objects.filter(case__in=cases).values("run")
    for run in Run.objects.filter(pk__in=holding, status__in=ACTIVE).order_by("id"):
        if lock(run).is_active:
            cancel_run(by=by, run=run)


@transaction.atomic
def withdraw_release(*, by: Member, release: Release) -> None:
    """For one that holds personal data. Its files go, but for the tool catalogue, which its runs still read."""
    by.require(Role.ADMIN)
    if lock(release).withdrawn_at:
        return
    release.files.exclude(name=f"{release.name}.tools.json").delete()
    release.withdrawn_at = timezone.now()
    release.save(update_fields=["withdrawn_at"])
    record(by, "release.withdrawn", release.name, hash=release.hash)


@transaction.atomic
def queue_expiry() -> None:
    """A job for each project that has sessions past its retention period, unless one is waiting."""
    waiting = Job.objects.filter(name="expire_sessions").values("subject")
    for settings in RedactionSettings.objects.exclude(retention_days=None).exclude(project__in=waiting):
        if older_than(settings.project, settings.retention_days).exists():
            enqueue("expire_sessions", settings.project_id)


@transaction.atomic
def expire_some(lease: Lease) -> bool:
    """Erase one batch, so that no transaction is long. False once none is left."""
    hold(lease, progressed=True)
    project = lock(Project(pk=lease.subject))
    days = redaction_settings(project).retention_days
    if ids := list(older_than(project, days).values_list("pk", flat=True)[:EXPIRY_BATCH]):
        delete_sessions(project, ids)
        record(project, "sessions.expired", "", sessions=len(ids), retention_days=days)
    else:
        leave_no_trace()
    return bool(ids)
