"""Trying a house rule on the sessions that the project already has."""

from django.db import transaction

from triage.actions.audit import record
from triage.actions.house_rules import Broken, flag_breaches
from triage.actions.jobs import Lease, enqueue, hold
from triage.actions.locks import lock
from triage.core.batches import batched
from triage.core.errors import Conflict
from triage.core.results.house_rules import RuleTally
from triage.models.cases import Case, Version
from triage.models.house_rules import Backtest
from triage.models.people import Member, Role
from triage.models.sessions import Triage
from triage.queries.backtests import MOST_SESSIONS, BacktestView, backtest_basis, backtest_of
from triage.queries.house_rules import backlog_of


def ask_backtest(version: Version) -> BacktestView:
    """The backtest as it stands. Asking starts one, unless one of these very checks is going or is fresh enough."""
    if gaps := version.spec.gaps:
        raise Conflict(f"{version.case.key} cannot be backtested: {gaps[0]}.")
    return backtest_of(version) or _start(version)


@transaction.atomic
def _start(version: Version) -> BacktestView:
    project = lock(version.case.project)
    if started_meanwhile := backtest_of(version):
        return started_meanwhile
    ids = list(project.sessions.order_by("-id").values_list("pk", flat=True)[:MOST_SESSIONS])
    Backtest.objects.filter(version=version).delete()
    backtest = Backtest.objects.create(
        version=version,
        basis=backtest_basis(version),
        first_session=ids[-1] if ids else 0,
        revision=backlog_of(project).newest,
        total=len(ids),
    )
    enqueue("run_backtest", backtest.pk)
    return BacktestView(version.case, is_ready=False, total=backtest.total)


@transaction.atomic
def save_progress(lease: Lease, done: int) -> bool:
    """False if the backtest was replaced, as it is whenever its draft changes."""
    hold(lease, progressed=True)
    return bool(Backtest.objects.filter(pk=lease.subject).update(done=done))


@transaction.atomic
def finish_backtest(lease: Lease, tally: RuleTally) -> None:
    hold(lease)
    found = {"broken": list(tally.broken.items()), "untold": sorted(tally.untold), "tools_seen": sorted(tally.tools)}
    Backtest.objects.filter(pk=lease.subject).update(is_ready=True, **found)


@transaction.atomic
def drop_backtest(lease: Lease) -> None:
    """Its draft changed before a worker took it, so the checks that it was asked for are gone."""
    hold(lease)
    Backtest.objects.filter(pk=lease.subject).delete()


@transaction.atomic
def abandon_backtest(lease: Lease, cause: str) -> None:
    hold(lease)
    Backtest.objects.filter(pk=lease.subject).update(trouble=cause)


@transaction.atomic
def flag_backtested(*, by: Member, rule: Case) -> int:
    """Flag the past sessions that break a rule in force, and give their number. Decided ones are not reopened."""
    by.require(Role.AUTHOR)
    project = lock(by.project)
    if not rule.house_rule or rule.in_force is None or rule.retirement_id:
        raise Conflict("Only a house rule that is in force can flag sessions.")
    rule.in_force.case = rule
    backtest = backtest_of(rule.in_force)
    if backtest is None or not backtest.is_ready:
        raise Conflict("The backtest of the version in force is not ready. Open it, and wait for it to end.")
    flagged = 0
    for some in batched(backtest.broken, 500):
        undecided = project.sessions.filter(pk__in=some, triage__in=(Triage.UNFLAGGED, Triage.OPEN))
        breaches = [Broken(pk, rule, backtest.broken[pk]) for pk in undecided.values_list("pk", flat=True)]
        flagged += len(flag_breaches(project, breaches))
    record(by, "house_rule.flagged_past", rule.key, sessions=flagged)
    return flagged
