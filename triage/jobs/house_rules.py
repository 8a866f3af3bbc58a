"""Checking house rules on sessions: as they arrive, a sample by the judge, and in a backtest."""

import asyncio
from contextlib import aclosing

from triage.actions.backtests import abandon_backtest, drop_backtest, finish_backtest, save_progress
from triage.actions.house_rules import Broken, check_again_later, save_checked, save_judgement
from triage.actions.jobs import Lease
from triage.core.batches import batched
from triage.core.cases.case import CaseSpec
from triage.core.results.grading import Grade
from triage.core.results.house_rules import RuleTally, breach_in, breaches, grade_rule
from triage.core.transcript import Transcript
from triage.jobs.judge import judge_client
from triage.jobs.leases import NotYet, check_stopping
from triage.jobs.registry import job
from triage.models.house_rules import Backtest, Judgement
from triage.models.judge import Judge
from triage.models.projects import Project
from triage.queries.backtests import backtest_basis
from triage.queries.house_rules import backlog_of, rule_cases_in_force
from triage.queries.judge import judge_of
from triage.queries.session_imports import is_in_a_long_import
from triage.queries.tools import project_catalogue
from triage.runner.house_rules import judged

_BATCH = 250


@job(give_up=check_again_later)
def check_arrivals(lease: Lease) -> None:
    """A long import goes first: in one process, checking beside it would take a third of its speed."""
    project = Project.objects.get(pk=lease.subject)
    while not is_in_a_long_import(project):
        if not check_waiting(lease, project):
            return
    raise NotYet


def check_waiting(lease: Lease, project: Project) -> bool:
    """Check the sessions that wait now, and say whether any did. Two workers may do so at once, with no harm."""
    backlog = backlog_of(project)
    through = backlog.checked_through
    while through < backlog.newest:
        check_stopping()
        after, through = through, min(through + _BATCH, backlog.newest)
        sessions = list(project.sessions.filter(revision__gt=after, revision__lte=through).only("project", "body"))
        rules = {case.key: case for case in rule_cases_in_force(project)}
        specs = [case.in_force.spec for case in rules.values() if case.in_force]
        catalogue = project_catalogue(project)
        found = []
        for session in sessions:
            for breach in breaches(specs, session.transcript, catalogue):
                found.append(Broken(session.pk, rules[breach.rule.id], breach.message))
        save_checked(lease, project, list(rules.values()), sessions, found, through)
    return backlog.checked_through < backlog.newest


@job()
def judge_sample(lease: Lease) -> None:
    project = Project.objects.get(pk=lease.subject)
    waiting = Judgement.objects.filter(rule__project=project, verdict="").select_related("session", "rule__in_force")
    while judgement := waiting.order_by("id").first():
        check_stopping()
        judge, session, version = judge_of(project), judgement.session, judgement.rule.in_force
        if judge is None or session is None or version is None:
            save_judgement(lease, project, judgement, "indeterminate", None)
            continue
        graded = grade_rule(version.spec, session.transcript, project_catalogue(project))
        if graded.has("criteria"):
            graded = asyncio.run(_ask(judge, graded, version.spec, session.transcript))
        breach = breach_in(version.spec, graded, session.transcript)
        broken = Broken(session.pk, judgement.rule, breach.message) if breach else None
        save_judgement(lease, project, judgement, graded.verdict, broken)


async def _ask(judge: Judge, graded: Grade, rule: CaseSpec, transcript: Transcript) -> Grade:
    async with aclosing(judge_client(judge)) as client:
        return await judged(graded, rule, transcript, client)


@job(give_up=abandon_backtest, attempts=3)
def run_backtest(lease: Lease) -> None:
    backtest = Backtest.objects.select_related("version__case__project").filter(pk=lease.subject).first()
    if backtest is None:
        return
    project, rule = backtest.version.case.project, backtest.version.spec
    if backtest_basis(backtest.version) != backtest.basis:
        drop_backtest(lease)
        return
    catalogue, tally, done = project_catalogue(project), RuleTally(), 0
    covered = project.sessions.filter(pk__gte=backtest.first_session)
    for ids in batched(list(covered.order_by("-id").values_list("pk", flat=True)), _BATCH):
        check_stopping()
        for session in project.sessions.filter(pk__in=ids).only("project", "body"):
            tally.check(rule, session.pk, session.transcript, catalogue)
        done += len(ids)
        if not save_progress(lease, min(done, backtest.total)):
            return
    finish_backtest(lease, tally)
