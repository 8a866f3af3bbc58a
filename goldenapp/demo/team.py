"""The demo's team, and the things that it does again and again, each through the product's own actions."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db import connection
from django.utils import timezone

import triage.jobs.tasks  # noqa: F401 - registers the jobs
from goldenapp.demo.clock import Clock
from triage.actions.admission import start_admission
from triage.actions.cases import create_case
from triage.actions.decisions import Ruling, decide_group
from triage.actions.promotion import promote_session
from triage.actions.reviews import review_case, submit_case
from triage.actions.rounds import open_round
from triage.actions.runs import RunPlan, start_run
from triage.actions.sessions import store_sessions
from triage.core.cases.case import CaseSpec, Severity
from triage.core.drafting.from_session import Mistake, MistakeKind
from triage.core.drafting.outcomes import RightOutcome
from triage.core.errors import Refusal
from triage.core.results.gate import DEFAULT_TRIALS
from triage.core.session import SessionData
from triage.jobs.leases import do_job
from triage.models.agents import Agent
from triage.models.cases import Case
from triage.models.jobs import Job
from triage.models.people import Member
from triage.models.reviews import Kind
from triage.models.rounds import Entry, Round
from triage.models.runs import ACTIVE
from triage.queries.admission import admission_of
from triage.queries.sessions import redactor_for


def _last_job() -> int:
    return Job.objects.order_by("-id").values_list("id", flat=True).first() or 0


@dataclass(frozen=True)
class Team:
    """The PM writes every card, and the two engineers review it."""

    pm: Member
    admin: Member
    reviewer: Member
    #: Work puts it forward, which dates that work only while the clock is in charge.
    clock: Clock = field(default_factory=Clock)
    #: Jobs up to this one are other projects'. So is any that is queued in the present: it is not due in the past.
    _others_jobs: int = field(default_factory=_last_job)

    def draft(self, spec: CaseSpec) -> Case:
        self.clock.wait(11)
        return create_case(by=self.pm, spec=spec)

    def submit(self, case: Case) -> Case:
        self.clock.wait(3)
        submit_case(by=self.pm, case=case)
        return case

    def approve(self, case: Case, kind: Kind = Kind.VERSION) -> Case:
        for engineer in (self.admin, self.reviewer):
            self.clock.wait(8)
            review_case(by=engineer, case=case, number=case.latest.number, verdict="approve", kind=kind)
        return case

    def add(self, specs: Sequence[CaseSpec]) -> list[Case]:
        submitted = [self.submit(self.draft(spec)) for spec in specs]
        return [self.approve(case) for case in submitted]

    def dispute(self, case: Case, comment: str) -> None:
        self.clock.wait(25)
        review_case(by=self.reviewer, case=case, number=case.latest.number, verdict="dispute", comment=comment)

    def run(self, agent: Agent, plan: RunPlan, trials: int = DEFAULT_TRIALS) -> None:
        self.clock.wait(4)
        start_run(by=self.admin, agent=agent, plan=plan, trials=trials)
        self.finish_jobs()

    def finish_jobs(self) -> None:
        """Here and now, since no worker may have started yet. If one takes a job first, wait for it."""
        tried: list[int] = []
        while True:
            due = Job.objects.filter(pk__gt=self._others_jobs, not_before__lte=timezone.now()).exclude(pk__in=tried)
            if job := due.order_by("id").first():
                tried.append(job.pk)
                do_job(job.pk)
            elif not self.pm.project.runs.filter(status__in=ACTIVE).exists():
                return
            elif connection.in_atomic_block:  # no worker can see it
                raise Refusal("the demo could not be made, since one of its runs did not finish; the log says why")
            else:
                tried.clear()
                time.sleep(0.1)

    def store(self, sessions: list[SessionData]) -> None:
        store_sessions(by=self.admin, sessions=map(redactor_for(self.pm.project).session, sessions))

    def receive(self, sessions: list[SessionData]) -> Round:
        """Store sessions, and open a round on them."""
        self.store(sessions)
        round_ = open_round(by=self.pm)
        self.finish_jobs()
        return round_

    def decide(self, tool: str, ruling: Ruling) -> None:
        """Decide each undecided group whose sessions end with a call to `tool`."""
        entries = Entry.objects.filter(round__project=self.pm.project, round__closed_at=None, decision=None)
        entries = entries.select_related("session", "group").order_by("id")
        for group in dict.fromkeys(one.group for one in entries if one.session.transcript.calls[-1].tool == tool):
            self.clock.wait(4)
            decide_group(by=self.reviewer, group=group, ruling=ruling)

    def promote(
        self,
        reason: str,
        tool: str,
        mistake: tuple[MistakeKind, str],
        title: str,
        severity: Severity,
        instead: Sequence[RightOutcome] = (),
    ) -> Case:
        """Promote the first session flagged for `reason`, pointing at its call to `tool`, and file its group."""
        self.clock.wait(9)
        session = self.pm.project.sessions.filter(flags__reason=reason).earliest("id")
        step = next(at for at, m in enumerate(session.transcript.messages) if m.calls and m.calls[0].tool == tool)
        pointed = Mistake(mistake[0], step, 0, mistake[1], instead=instead)
        case = promote_session(
            by=self.pm,
            session=session,
            mistake=pointed,
            title=title,
            severity=severity,
            failure_mode=title,
            whole_group=True,
        )
        if admission_of(case.latest).state == "not_run":
            start_admission(by=self.pm, case=case)
        self.finish_jobs()
        return case
