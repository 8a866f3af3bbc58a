"""House rules on production: noting which sessions wait to be checked, and flagging those that break one."""

import random
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import Sum
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.flags import attach_flags, drop_flags
from triage.actions.jobs import Lease, enqueue, hold
from triage.actions.locks import lock
from triage.core.errors import InvalidInput
from triage.core.values import digest
from triage.models.cases import Case
from triage.models.flags import FlagSettings
from triage.models.house_rules import Judgement, RuleBacklog
from triage.models.people import Member, Role
from triage.models.projects import Project
from triage.models.sessions import Flag, Session, Triage
from triage.queries.house_rules import judge_cap_of, rule_cases_in_force
from triage.queries.judge import judge_of

MAX_JUDGE_CAP = 100_000


class Broken(NamedTuple):
    session_id: int
    rule: Case
    #: The position of the message at fault.
    message: int | None


def await_rules(project: Project, sessions: Sequence[Session]) -> None:
    """Number sessions that are about to be saved, and have a worker check them. The caller holds the project's lock."""
    if not sessions:
        return
    backlog, _ = RuleBacklog.objects.get_or_create(project=project)
    has_a_job = backlog.checked_through < backlog.newest
    for session in sessions:
        backlog.newest += 1
        session.revision = backlog.newest
    if not rule_cases_in_force(project).exists():
        backlog.checked_through = backlog.newest
    elif not has_a_job:
        enqueue("check_arrivals", project.pk, lane=f"house-rules-{project.pk}")
    backlog.save()


def _flag(broken: Broken) -> Flag:
    """The note names only the rule. What the agent did is read from the session, so that it follows a redaction."""
    return Flag(
        session_id=broken.session_id,
        reason="house_rule",
        note=broken.rule.key,
        content_hash=digest(["house_rule", broken.rule.key]),
        house_rule=broken.rule,
        message=broken.message,
    )


def flag_breaches(project: Project, breaches: Iterable[Broken]) -> set[int]:
    """Gives the ids of the sessions that got a new flag. The caller holds the project's lock."""
    breaches = list(breaches)
    # A session may have been erased, or a rule purged, since they were read.
    sessions = set(project.sessions.filter(pk__in={one.session_id for one in breaches}).values_list("pk", flat=True))
    rules = set(project.cases.filter(pk__in={one.rule.pk for one in breaches}).values_list("pk", flat=True))
    return attach_flags([_flag(one) for one in breaches if one.session_id in sessions and one.rule.pk in rules])


@transaction.atomic
def save_checked(
    lease: Lease,
    project: Project,
    rules: Sequence[Case],
    sessions: Sequence[Session],
    breaches: Sequence[Broken],
    through: int,
) -> None:
    """`sessions` are those that waited up to the revision `through`, and were checked against `rules`."""
    hold(lease, progressed=True)
    lock(project)
    holding = {(one.session_id, one.rule.pk) for one in breaches}
    # A conversation that was seen only in part may turn out to keep a rule. What a person or the judge decided stays.
    judged = set(Judgement.objects.filter(session__in=sessions, verdict="fail").values_list("session", "rule"))
    earlier = Flag.objects.filter(session__in=sessions, session__triage=Triage.OPEN, house_rule__in=rules)
    drop_flags([flag for flag in earlier if (flag.session_id, flag.house_rule_id) not in holding | judged])
    if flagged := flag_breaches(project, breaches):
        record(project, "sessions.broke_rules", "", sessions=len(flagged))
    _sample_for_judge(project, rules, sessions, holding)
    RuleBacklog.objects.filter(project=project, checked_through__lt=through).update(checked_through=through)


@transaction.atomic
def check_again_later(lease: Lease, cause: str) -> None:
    """A backlog with no job would keep every later session from being checked."""
    hold(lease)
    enqueue("check_arrivals", lease.subject, lane=lease.lane, delay=timedelta(minutes=5))


def _sample_for_judge(
    project: Project, rules: Sequence[Case], sessions: Sequence[Session], broken: set[tuple[int, int]]
) -> None:
    """The day's cap is spread over as many sessions as came in the last day, so that the morning does not use it up."""
    questions = {rule.pk: len(rule.in_force.spec.expect.criteria) for rule in rules if rule.in_force}
    questions = {pk: count for pk, count in questions.items() if count}
    cap = judge_cap_of(project)
    if not questions or not cap or judge_of(project) is None:
        return
    now = timezone.now()
    asked = Judgement.objects.filter(rule__project=project, day=now.date()).aggregate(total=Sum("questions"))["total"]
    room = cap - (asked or 0)
    traffic = project.sessions.filter(received_at__gte=now - timedelta(days=1)).count()
    share = min(1.0, cap / (max(traffic, 1) * sum(questions.values())))

    present = project.sessions.filter(pk__in=[session.pk for session in sessions]).values_list("pk", flat=True)
    taken = broken | set(Judgement.objects.filter(session__in=sessions).values_list("session", "rule"))
    candidates = [(session, rule) for session in present for rule in questions if (session, rule) not in taken]
    # Rounded by chance, since sessions often come one at a time.
    wanted = min(len(candidates), int(share * len(candidates) + random.random()))
    sample = []
    for session, rule in random.sample(candidates, wanted):
        if questions[rule] <= room:
            room -= questions[rule]
            sample.append(Judgement(rule_id=rule, session_id=session, day=now.date(), questions=questions[rule]))
    if sample:
        Judgement.objects.bulk_create(sample)
        enqueue("judge_sample", project.pk, lane=f"house-rules-judge-{project.pk}")


@transaction.atomic
def save_judgement(lease: Lease, project: Project, judgement: Judgement, verdict: str, broken: Broken | None) -> None:
    hold(lease, progressed=True)
    lock(project)
    Judgement.objects.filter(pk=judgement.pk).update(verdict=verdict)
    if broken and flag_breaches(project, [broken]):
        record(project, "sessions.broke_rules", "", sessions=1)


@transaction.atomic
def set_judge_cap(*, by: Member, questions: int) -> None:
    by.require(Role.ADMIN)
    if not 0 <= questions <= MAX_JUDGE_CAP:
        raise InvalidInput(f"The judge's daily cap should be from 0 to {MAX_JUDGE_CAP:,} questions.")
    FlagSettings.objects.update_or_create(project=lock(by.project), defaults={"judge_cap": questions})
    record(by, "house_rules.judge_cap_changed", by.project.slug, questions=questions)
