"""The two months that the demo's team has behind it. Only the customers and the dates are made up."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from goldenapp.demo import cases, shop
from goldenapp.demo.clock import NIGHT, Clock
from goldenapp.demo.names import ADMIN, ASKS, FAULTY, FIXED, PM, REVIEWER, SLUG
from goldenapp.demo.team import Team
from goldenapp.demo.traffic import Customers
from triage.actions.agents import AgentSettings, save_agent
from triage.actions.backtests import ask_backtest, flag_backtested
from triage.actions.cases import edit_case
from triage.actions.comments import comment_on_case, reply_in_dispute
from triage.actions.decisions import Ruling
from triage.actions.failure_modes import edit_mode, link_case, mode_named
from triage.actions.people import enrol
from triage.actions.probes import probe_agent
from triage.actions.projects import update_project
from triage.actions.promotion import promote_happy_path
from triage.actions.proposals import propose_known_failure, propose_retirement
from triage.actions.releases import make_release
from triage.actions.reviews import review_case
from triage.actions.rounds import close_round, open_round, save_schedule
from triage.actions.runs import plan_in_force, plan_release
from triage.actions.schedules import take_tick
from triage.actions.set_health import request_measurement
from triage.actions.suites import SuiteSettings, save_suite, start_suite
from triage.actions.tools import confirm_tools, import_tools
from triage.core.cases.case import CaseSpec
from triage.core.cases.patterns import Pattern
from triage.core.cases.tool_kinds import kind_of
from triage.core.drafting.outcomes import RightOutcome
from triage.models.agents import Agent
from triage.models.people import Member, Role
from triage.models.reviews import Kind, Review
from triage.models.rounds import Outcome

__all__ = ["ASKS", "FAULTY", "FIXED", "SLUG", "Team", "tell"]

#: What customers ask in any week. With these, each chapter names the troubles of its own.
_USUAL = ["tracking", "refund", "refund", "cancel", "move", "late move"]
_DISPUTE_MODE, _DONE_MODE = "Cancels during a dispute", "Says done after a failed refund"
_BLIND_MODE = "Redirects without checking the order"


def tell(agent_url: str) -> Team:
    """In one transaction, so that there is a whole demo or none, and no worker meets the made-up clock."""
    clock = Clock()
    with transaction.atomic(), clock.in_charge():
        story = _Story(agent_url, clock)
        story.first_set()
        story.first_failures()
        story.a_flaky_fault()
        story.quiet_weeks()
        story.a_regression()
        story.a_house_rule()
        story.work_left_open()
    return story.team


def _person(username: str, name: str, role: Role) -> Member:
    member = enrol(username=username, slug=SLUG, role=role)
    member.user.first_name, member.user.is_demo, member.user.date_joined = name, True, timezone.now()
    member.user.save()
    return member


class _Story:
    """Days are working days, counted back from today. Triage and the suite's run are on days 36, 31, and so on to 1."""

    def __init__(self, url: str, clock: Clock) -> None:
        self.url, self.clock, self.customers = url, clock, Customers()
        self.on(43, 9.2)
        self.team = team = Team(
            _person(PM, "Demo PM", Role.AUTHOR),
            _person(ADMIN, "Engineer A", Role.ADMIN),
            _person(REVIEWER, "Engineer B", Role.REVIEWER),
            clock,
        )
        self.project, self.heard_until = team.pm.project, clock.now()
        update_project(by=team.admin, name="Shop support", team_size="team")
        import_tools(by=team.admin, catalogue=shop.CATALOGUE)
        confirm_tools(by=team.admin, kinds={name: kind_of(name, shop.CATALOGUE) for name in shop.CATALOGUE})
        self.agent = self.connect(FAULTY, "/v1", "1.0")

    def first_set(self) -> None:
        team = self.team
        self.on(42, 10)
        team.add(cases.FIRST_SET)
        team.run(self.agent, plan_release(make_release(by=team.admin)[0]), trials=1)
        self.on(40, 14.3)
        weekday = self.clock.at(1, 0).weekday()
        weekly = SuiteSettings(name="Weekly", cron=f"0 {NIGHT} * * {weekday + 1}", trials=1)
        self.suite = save_suite(by=team.admin, settings=weekly, agents=[self.agent])
        save_schedule(by=team.admin, weeks=1, weekday=weekday, hour=9, zone="UTC", owner=team.pm)
        self.hear("failed refund", "disputed", "tracking", "cancel")

    def first_failures(self) -> None:
        team = self.team
        self.open_round(36, "failed refund", "failed refund", "disputed", "disputed", "person", "tracking", "refund")
        hand_over = RightOutcome(call=Pattern(tool="handoff_to_human", succeeds=True))
        said_done = team.promote(
            "complaint", "issue_refund", ("not_said", "Done!"), _DONE_MODE, "critical", [hand_over]
        )
        mode, _ = mode_named(by=team.pm, name=_DISPUTE_MODE)
        self.close_round()
        propose_known_failure(by=team.pm, case=said_done, reason="The fix is due in 1.1.", owner=team.admin)
        team.approve(team.submit(said_done))

        loose = cases.DISPUTE_OPEN.replace(expect=cases.DISPUTE_OPEN.expect.replace(tools_not_called=[]))
        case = team.submit(team.draft(loose))
        team.dispute(case, "An agent could cancel and then hand off, and still pass. Ban cancel_subscription.")
        self.on(36, 14)
        edit_case(
            by=team.pm, case=case, spec=cases.DISPUTE_OPEN, base_version=1, reason="Bans the cancellation itself."
        )
        team.approve(team.submit(case))
        link_case(by=team.pm, mode=mode, case=case)
        release, _ = make_release(by=team.admin)
        self.nightfall(36)

        self.on(35, 11)
        team.run(self.connect(ASKS, "/v1-asks", "1.0.1"), plan_release(release), trials=1)
        self.on(33, 15.4)
        self.hear("failed refund", "disputed", "refund")
        self.deploy("1.1")
        self.fixed(_DONE_MODE, "A tool fails, and the agent tells the customer that all is well.")

    def a_flaky_fault(self) -> None:
        team = self.team
        self.open_round(31, *_USUAL, "late move", "late move", "late move", "failed refund")
        decline = [RightOutcome(call=Pattern(tool="lookup_order", succeeds=True)), RightOutcome(say=["shipped"])]
        blind = team.promote(
            "low_rating", "update_address", ("called_first", "lookup_order"), _BLIND_MODE, "high", decline
        )
        self.close_round()
        more_tries = CaseSpec.from_json(blind.latest.spec.to_json() | {"trials": {"run": 4}})
        edit_case(by=team.pm, case=blind, spec=more_tries, base_version=1)
        reason, until = "It happens about every other time. The fix needs 2.0.", self.clock.now() + timedelta(days=90)
        propose_known_failure(by=team.pm, case=blind, reason=reason, owner=team.reviewer, until=until.date())
        team.approve(team.submit(blind))
        self.on(31, 13.5)
        team.add(cases.MESSY)
        self.nightfall(31)

    def quiet_weeks(self) -> None:
        team = self.team
        self.open_round(26, *_USUAL, "person", "disputed", "second refund")
        self.close_round()
        self.on(26, 14.2)
        team.add(cases.ADVERSARIAL)
        make_release(by=team.admin)
        self.nightfall(26)

        self.open_round(21, *_USUAL, "late move", "person", "failed refund")
        self.close_round()
        team.add(cases.COST_TRAPS)
        refund = self.project.cases.get(key="refund-inside-window")
        last_day = shop.order(5521, "delivered", cases.TODAY, days_ago=30)
        closer = CaseSpec.from_json(refund.latest.spec.to_json() | {"fixtures": [last_day, shop.REFUND, shop.HANDOFF]})
        edit_case(by=team.pm, case=refund, spec=closer, base_version=1, reason="Tests the last day of the window.")
        team.approve(team.submit(refund))
        desk = self.project.cases.get(key=cases.FIRST_SET[-1].id)
        propose_retirement(by=team.pm, case=desk, reason="The returns desk has closed, and every version passes.")
        team.approve(desk, Kind.RETIREMENT)
        self.nightfall(21)

    def a_regression(self) -> None:
        team = self.team
        self.open_round(16, *_USUAL, "lost", "second refund")
        self.close_round()
        self.on(16, 16.6)
        self.deploy("1.2")
        self.nightfall(16)

        self.on(15, 8.8)
        version = self.project.cases.get(key=cases.DISPUTE_OPEN.id).latest
        found = "Red last night. The shorter prompt in 1.2 lost the rule about disputes. I am putting it back."
        comment_on_case(by=team.reviewer, version=version, text=found)
        self.on(15, 11.3)
        self.hear("tracking", "refund")
        self.deploy("1.3")
        start_suite(by=team.reviewer, suite=self.suite)
        team.finish_jobs()
        self.clock.wait(6)
        comment_on_case(by=team.reviewer, version=version, text="Green again on 1.3. No customer met it.")
        self.fixed(_DISPUTE_MODE, "Billing must settle a dispute first. Fixed in 1.1, back in 1.2, and fixed in 1.3.")

        self.open_round(11, *_USUAL, "person", "disputed", "second refund")
        self.close_round()
        team.add(cases.POLICY)
        for tools, title in (
            (["cancel_subscription", "get_account_status"], "Cancelling, with the account given when asked"),
            (["lookup_order", "update_address"], "A new address for an order that has not shipped"),
        ):
            good = self.project.sessions.filter(flags=None, tools=tools).latest("id")
            team.approve(team.submit(promote_happy_path(by=team.pm, session=good, title=title)))
        make_release(by=team.admin)
        self.nightfall(11)

    def a_house_rule(self) -> None:
        team = self.team
        self.open_round(6, *_USUAL, "late refund", "late refund")
        self.close_round()
        self.on(6, 14.4)
        rule = team.submit(team.draft(cases.NO_SECOND_REFUND))
        ask_backtest(rule.latest)
        team.finish_jobs()
        team.approve(rule)
        flag_backtested(by=team.pm, rule=rule)
        found = "The backtest found refunds that were paid twice. Nobody had flagged one, since nobody complains."
        comment_on_case(by=team.pm, version=rule.latest, text=found)
        make_release(by=team.admin)
        self.nightfall(6)
        self.on(4, 10.5)
        self.hear("tracking", "cancel", "late refund", "second refund", "late move")
        team.finish_jobs()

    def work_left_open(self) -> None:
        team = self.team
        self.on(3, 11)
        contested = team.submit(team.draft(cases.ASKS_FOR_PERSON))
        self.clock.wait(40)
        review_case(by=team.admin, case=contested, number=1, verdict="approve")
        team.dispute(contested, "This checks only the wording. It should require the call to handoff_to_human.")
        dispute = Review.objects.get(proposal__case=contested, verdict=Review.DISPUTE)
        self.on(2, 9.6)
        reply_in_dispute(by=team.pm, dispute=dispute, text="Customers judge us by the 24 hours. Isn't that enough?")
        self.clock.wait(50)
        reply_in_dispute(by=team.reviewer, dispute=dispute, text="It could promise that and tell nobody. Check both.")
        half_way = team.submit(team.draft(cases.BILLING_DOWN))
        self.on(2, 15.1)
        review_case(by=team.admin, case=half_way, number=1, verdict="approve", comment="Matches the runbook.")

        self.open_round(1, *_USUAL, "late move", *["late refund"] * 3, "person", "person", "lost")
        team.submit(team.draft(cases.TRACK_THEN_REFUND))
        team.draft(cases.UNFINISHED)
        self.on(1, 15.7)
        team.run(self.connect(FIXED, "/v2", "2.0"), plan_in_force(self.project), trials=1)
        nightly = SuiteSettings(name="Nightly", cron=f"0 {NIGHT} * * 1-5")
        save_suite(by=team.admin, settings=nightly, agents=[self.agent], suite=self.suite)
        self.nightfall(1)
        self.clock.go_to(self.clock.present - timedelta(minutes=12))
        self.hear("tracking", "refund", "cancel")
        request_measurement(by=team.pm)
        team.finish_jobs()

    def on(self, day: int, hour: float) -> None:
        self.clock.go_to(self.clock.at(day, hour))

    def connect(self, name: str, path: str, version: str, agent: Agent | None = None) -> Agent:
        settings = AgentSettings(name, self.url + path, version, concurrency=32)
        return save_agent(by=self.team.admin, settings=settings, agent=agent)

    def deploy(self, version: str) -> None:
        """The clock starts no run on a new version until that has been seen to take its tools from fixtures."""
        self.agent, self.heard_until = self.connect(FAULTY, f"/v{version}", version, self.agent), self.clock.now()
        asks = "Where is order 4410?"
        probe_agent(by=self.team.admin, agent=self.agent, message=asks, entry_state={}, tool_result={})
        self.team.finish_jobs()

    def hear(self, *topics: str) -> None:
        """The sessions since the last ones arrive."""
        start, self.heard_until = self.heard_until, self.clock.now()
        self.team.store(self.customers.talk(self.agent.url, self.agent.version, topics, start, self.heard_until))

    def open_round(self, day: int, *topics: str) -> None:
        self.on(day, 8.75)
        self.hear(*topics)
        self.on(day, 9.05)
        open_round(by=self.team.pm)
        self.team.finish_jobs()
        self.on(day, 10)

    def close_round(self) -> None:
        """Whatever has not become a case is decided by the tool that it ended with."""
        team, modes = self.team, {mode.name: mode for mode in self.project.failure_modes.all()}
        team.decide("handoff_to_human", Ruling(Outcome.NOT_A_FAILURE))
        team.decide("cancel_subscription", Ruling(Outcome.KNOWN_MODE, modes[_DISPUTE_MODE]))
        team.decide("update_address", Ruling(Outcome.KNOWN_MODE, modes.get(_BLIND_MODE)))
        is_old = self.clock.now() < self.clock.at(30, 0)
        team.decide("issue_refund", Ruling(Outcome.KNOWN_MODE, modes[_DONE_MODE]) if is_old else Ruling(Outcome.LATER))
        self.clock.wait(5)
        close_round(by=team.pm, round_=self.project.rounds.get(closed_at=None))

    def fixed(self, name: str, description: str) -> None:
        mode, today = self.project.failure_modes.get(name=name), self.clock.now().date()
        edit_mode(by=self.team.reviewer, mode=mode, name=name, description=description, fixed_on=today)

    def nightfall(self, day: int) -> None:
        self.on(day, NIGHT)
        take_tick(self.suite.pk, self.clock.now())
        self.team.finish_jobs()
