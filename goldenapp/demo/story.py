"""What the demo's team has done so far, told through the product's own actions."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from django.utils import timezone

from goldenapp.demo import cases, shop
from goldenapp.demo.traffic import production_sessions
from triage.actions.admission import start_admission
from triage.actions.agents import AgentSettings, save_agent
from triage.actions.cases import create_case, edit_case
from triage.actions.decisions import Ruling, decide_group
from triage.actions.failure_modes import link_case, mode_named
from triage.actions.people import enrol
from triage.actions.projects import update_project
from triage.actions.promotion import promote_session
from triage.actions.proposals import propose_known_failure, propose_retirement
from triage.actions.releases import make_release
from triage.actions.reviews import review_case, submit_case
from triage.actions.rounds import close_round, open_round
from triage.actions.runs import RunPlan, plan_release, start_run
from triage.actions.sessions import store_sessions
from triage.actions.set_health import request_measurement
from triage.actions.suites import SuiteSettings, save_suite, start_suite
from triage.actions.tools import confirm_tools, import_tools
from triage.core.cases.case import CaseSpec, Severity
from triage.core.cases.patterns import Pattern
from triage.core.cases.tool_kinds import kind_of
from triage.core.drafting.from_session import Mistake, MistakeKind
from triage.core.drafting.outcomes import RightOutcome
from triage.core.results.gate import DEFAULT_TRIALS
from triage.core.session import SessionData
from triage.jobs.tasks import work
from triage.models.agents import Agent
from triage.models.cases import Case
from triage.models.jobs import Job
from triage.models.people import Member, Role
from triage.models.reviews import Kind
from triage.models.rounds import Entry, Outcome, Round
from triage.models.runs import ACTIVE
from triage.queries.admission import admission_of
from triage.queries.sessions import redactor_for

SLUG = "demo"
FAULTY, FIXED = "Scripted support", "Scripted support, fixed"
ASKS = "Scripted support, asks first"


def _person(username: str, name: str, role: Role) -> Member:
    member = enrol(username=username, slug=SLUG, role=role)
    member.user.first_name, member.user.is_demo = name, True
    member.user.save()
    return member


@dataclass(frozen=True)
class Team:
    pm: Member
    admin: Member
    reviewer: Member

    def draft(self, spec: CaseSpec) -> Case:
        return create_case(by=self.pm, spec=spec)

    def submit(self, case: Case) -> Case:
        submit_case(by=self.pm, case=case)
        return case

    def approve(self, case: Case, kind: Kind = Kind.VERSION) -> Case:
        for engineer in (self.admin, self.reviewer):
            review_case(by=engineer, case=case, number=case.latest.number, verdict="approve", kind=kind)
        return case

    def dispute(self, case: Case, comment: str) -> None:
        review_case(by=self.reviewer, case=case, number=case.latest.number, verdict="dispute", comment=comment)

    def run(self, agent: Agent, plan: RunPlan, trials: int = DEFAULT_TRIALS) -> None:
        start_run(by=self.admin, agent=agent, plan=plan, trials=trials)
        self.finish_jobs()

    def finish_jobs(self) -> None:
        """Here and now, since no worker may have started yet. If one takes a job first, wait for it."""
        while True:
            for job_id in list(Job.objects.values_list("id", flat=True)):
                work(job_id)
            if not self.pm.project.runs.filter(status__in=ACTIVE).exists():
                return
            time.sleep(0.1)

    def receive(self, sessions: list[SessionData]) -> Round:
        """Store sessions, and open a round on them."""
        store_sessions(by=self.pm, sessions=map(redactor_for(self.pm.project).session, sessions))
        round_ = open_round(by=self.pm)
        self.finish_jobs()
        return round_

    def decide(self, tool: str, ruling: Ruling) -> None:
        """Decide the undecided group whose sessions end with a call to `tool`."""
        entries = Entry.objects.filter(round__project=self.pm.project, decision=None).order_by("id")
        group = next(entry.group for entry in entries if entry.session.transcript.calls[-1].tool == tool)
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


def tell(agent_url: str) -> Team:
    team = Team(
        _person("demo-pm", "Demo PM", Role.AUTHOR),
        _person("demo-engineer-a", "Engineer A", Role.ADMIN),
        _person("demo-engineer-b", "Engineer B", Role.REVIEWER),
    )
    update_project(by=team.admin, name="Shop support", team_size="team")
    import_tools(by=team.admin, catalogue=shop.CATALOGUE)
    confirm_tools(by=team.admin, kinds={name: kind_of(name, shop.CATALOGUE) for name in shop.CATALOGUE})
    faulty = save_agent(by=team.admin, settings=AgentSettings(FAULTY, f"{agent_url}/v1", "1.0", concurrency=8))
    fixed = save_agent(by=team.admin, settings=AgentSettings(FIXED, f"{agent_url}/v2", "1.1", concurrency=8))
    asks = save_agent(by=team.admin, settings=AgentSettings(ASKS, f"{agent_url}/v1-asks", "1.0.1", concurrency=8))
    earlier, this_week = production_sessions(faulty.url, timezone.now())

    first = [team.approve(team.submit(team.draft(spec))) for spec in cases.FIRST_SET]
    team.run(faulty, plan_release(make_release(by=team.admin)[0]))
    first_round = team.receive(earlier)
    _learn_from_production(team)
    close_round(by=team.pm, round_=first_round)
    propose_retirement(by=team.pm, case=first[-1], reason="The returns desk has closed, and every version passes.")
    team.approve(first[-1], Kind.RETIREMENT)
    release, _ = make_release(by=team.admin)
    team.run(faulty, plan_release(release))
    team.run(asks, plan_release(release), trials=1)
    team.run(fixed, plan_release(release))
    nightly = save_suite(
        by=team.admin, settings=SuiteSettings(name="Nightly", cron="0 2 * * *"), agents=[faulty, fixed]
    )
    start_suite(by=team.admin, suite=nightly)
    team.finish_jobs()
    _leave_work_open(team)
    team.receive(this_week)
    request_measurement(by=team.pm)
    team.finish_jobs()
    return team


def _learn_from_production(team: Team) -> None:
    loose = cases.DISPUTE_OPEN.replace(expect=cases.DISPUTE_OPEN.expect.replace(tools_not_called=[]))
    case = team.submit(team.draft(loose))
    team.dispute(case, "An agent could cancel and then hand off, and still pass. Ban cancel_subscription.")
    edit_case(by=team.pm, case=case, spec=cases.DISPUTE_OPEN, base_version=1, reason="Bans the cancellation itself.")
    team.approve(team.submit(case))
    mode, _ = mode_named(by=team.pm, name="Cancels during a dispute")
    link_case(by=team.pm, mode=mode, case=case)
    team.decide("cancel_subscription", Ruling(Outcome.KNOWN_MODE, mode))

    hand_over = RightOutcome(call=Pattern(tool="handoff_to_human", succeeds=True))
    said_done = team.promote(
        "complaint", "issue_refund", ("not_said", "Done!"), "Says done after a failed refund", "critical", [hand_over]
    )
    team.approve(team.submit(said_done))
    look_and_decline = [RightOutcome(call=Pattern(tool="lookup_order", succeeds=True)), RightOutcome(say=["shipped"])]
    blind = team.promote(
        "low_rating",
        "update_address",
        ("called_first", "lookup_order"),
        "Redirects without checking the order",
        "high",
        look_and_decline,
    )
    propose_known_failure(by=team.pm, case=blind, reason="The fix is in version 1.1.", owner=team.reviewer)
    team.approve(team.submit(blind))
    team.decide("issue_refund", Ruling(Outcome.LATER))


def _leave_work_open(team: Team) -> None:
    half_way = team.submit(team.draft(cases.BILLING_DOWN))
    review_case(by=team.admin, case=half_way, number=1, verdict="approve", comment="Matches the runbook.")
    contested = team.submit(team.draft(cases.ASKS_FOR_PERSON))
    team.dispute(contested, "This checks only the wording. It should require the call to handoff_to_human.")
    team.draft(cases.UNFINISHED)
