"""What the demo shows a visitor."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from django.apps import apps
from django.db.models import DateTimeField, Max
from django.utils import timezone

from goldenapp.cli.serve import _bound
from goldenapp.demo import agent, cases, names, start, story
from goldenapp.demo.clock import NIGHT, Clock
from goldenapp.demo.guide import guide_for
from goldenapp.demo.team import Team
from goldenapp.demo.traffic import production_sessions
from tests.support.people import Person
from tests.support.processes import do_jobs
from triage.actions.agents import archive_agent
from triage.actions.cases import tag_case
from triage.actions.jobs import enqueue
from triage.actions.proposals import propose_known_failure
from triage.core.drafting.outcomes import RightOutcome
from triage.core.errors import Refusal
from triage.models.audit import AuditEntry
from triage.models.jobs import Job
from triage.models.people import Member, User
from triage.models.projects import Project
from triage.queries.gate import project_gate
from triage.queries.rounds import due_day

pytestmark = pytest.mark.standalone


def test_the_demos_cards_hold_and_catch_the_agent_that_asks_before_it_errs(demo):
    visitor = Person("visitor", "viewer", slug="demo")
    project = visitor.member.project

    def get(path):
        return visitor.call("GET", path, slug="demo").json()

    def last_run(name):
        return get(f"/runs/{project.runs.filter(agent__name=name).latest('id').pk}")

    holes = {case.key: get(f"/cases/{case.key}/proof")["holes"] for case in project.cases.filter(house_rule=False)}
    assert [key for key, found in holes.items() if found] == [cases.UNFINISHED.id], holes
    assert {tool["confirmed"] for tool in get("/tools")["items"]} == {True}

    fixed, asks = last_run(story.FIXED), last_run(story.ASKS)
    assert (fixed["gate"], asks["gate"], last_run(story.FAULTY)["gate"]) == ("green", "red", "green")
    assert {case["verdict"] for case in fixed["cases"]} == {"pass"}
    by_id = {case["id"]: case for case in asks["cases"]}
    # Asking is no fault in itself.
    assert (by_id["refund-inside-window"]["verdict"], by_id["cancel-a-plan"]["verdict"]) == ("pass", "pass")
    checks = by_id[cases.DISPUTE_OPEN.id]["trials"][0]["checks"]
    assert {check["check"]: check["verdict"] for check in checks}["tools_not_called"] == "fail"

    result = project.runs.get(agent__name=story.ASKS).results.get(key=cases.DISPUTE_OPEN.id)
    messages = result.trials.get().transcript.messages
    steps = [message.text or message.calls[0].tool for message in messages]
    assert steps.index(agent.QUESTION) < steps.index("Yes, please go ahead.") < steps.index("cancel_subscription")


def test_the_past_has_a_regression_a_flaky_case_a_dispute_a_house_rules_find_and_a_round(demo):
    project = Project.objects.get()
    assert project.cases.count() >= 25
    assert len({case.latest.spec.bucket for case in project.cases.filter(house_rule=False)}) == 6

    def history(key):
        return project.cases.get(key=key).results.filter(run__suite__isnull=False).order_by("id")

    verdicts = {result.run.agent_label[-4:-1]: result.verdict for result in history(cases.DISPUTE_OPEN.id)}
    assert verdicts == {"1.0": "fail", "1.1": "pass", "1.2": "fail", "1.3": "pass"}
    assert {result.flaky for result in history("redirects-without-checking-the-order")} == {True}
    assert project.cases.get(state="disputed").key == cases.ASKS_FOR_PERSON.id
    found = project.sessions.filter(flags__house_rule__key=cases.NO_SECOND_REFUND.id)
    assert [session.flags.count() for session in found] == [1] * 4
    waiting = project.rounds.get(closed_at=None)
    assert set(waiting.entries.values_list("session", "decision")) >= {(session.pk, None) for session in found}
    assert project_gate(project).gate == "green"
    assert min(len(session.transcript.messages) for session in project.sessions.all()) >= 4


def test_the_past_is_two_months_in_order_and_leaves_nothing_due(demo):
    project, times = Project.objects.get(), list(AuditEntry.objects.order_by("id").values_list("at", flat=True))
    assert times == sorted(times)
    assert timedelta(days=55) < times[-1] - times[0] < timedelta(days=65)
    assert len({time.date() for time in times}) > 15
    ends = times[-1] + timedelta(minutes=5)
    stamped_by_the_real_clock = []
    for model in apps.get_app_config("triage").get_models():
        for field in model._meta.concrete_fields:
            if (
                isinstance(field, DateTimeField)
                and (model.objects.aggregate(last=Max(field.name))["last"] or ends) > ends
            ):
                stamped_by_the_real_clock.append(f"{model.__name__}.{field.name}")
    assert set(stamped_by_the_real_clock) <= {"Suite.next_run_at", "Heartbeat.seen_at"}
    assert (due_day(project, ends), Job.objects.count()) == (None, 0)


@pytest.mark.parametrize("hours", range(0, 7 * 24, 5))
def test_the_storys_last_night_is_over_and_was_a_weekdays(hours):
    clock = Clock()
    clock.present = datetime(2026, 3, 2, 0, 10, tzinfo=UTC) + timedelta(hours=hours)
    night = clock.at(1, NIGHT)
    assert timedelta(minutes=20) < clock.present - night < timedelta(days=3, hours=1)
    assert night.weekday() < 5
    assert night - clock.at(6, NIGHT) == timedelta(weeks=1)


def test_the_made_up_clock_is_read_by_one_thread_and_only_meanwhile():
    clock = Clock()
    clock.go_to(clock.at(30, 9))
    with clock.in_charge(), ThreadPoolExecutor(1) as other:
        assert timezone.now() < clock.present <= other.submit(timezone.now).result()
    assert timezone.now() >= clock.present


def test_an_interrupted_start_leaves_no_demo_and_has_not_touched_another_project(
    transactional_db, serve_handler, monkeypatch
):
    real = Person("real", "admin").member
    enqueue("measure_set", real.project_id, delay=timedelta(days=-100))

    def interrupt(_):
        assert Project.objects.get(slug="demo").runs.get().gate == "green"
        assert Job.objects.get().attempts == 0
        raise KeyboardInterrupt

    monkeypatch.setattr(story._Story, "first_failures", interrupt)
    with pytest.raises(KeyboardInterrupt):
        story.tell(serve_handler(agent.Handler))
    assert (list(Project.objects.all()), list(User.objects.all())) == ([real.project], [real.user])


def test_the_agent_moves_if_golden_has_its_port_and_keeps_its_versions(demo, monkeypatch):
    with _bound("127.0.0.1", 0) as golden:
        port = golden.getsockname()[1]
        monkeypatch.setattr(agent, "PORT", port)
        with start.running_demo() as url:
            assert url != f"http://127.0.0.1:{port}"
            urls = set(Project.objects.get().agents.values_list("url", flat=True))
            assert urls == {f"{url}/v1.3", f"{url}/v1-asks", f"{url}/v2"}
        with pytest.raises(Refusal, match="choose another with --port"):
            _bound("127.0.0.1", port)


def test_three_weeks_of_sessions_can_be_had_without_a_project(serve_handler):
    now = timezone.now()
    earlier, last = production_sessions(f"{serve_handler(agent.Handler)}/v1", now)
    assert earlier[-1].started_at <= now - timedelta(weeks=1) <= last[0].started_at + timedelta(seconds=1)
    assert {flag.reason for one in last for flag in one.flags} == {"incident", "complaint", "low_rating", "escalation"}


@pytest.fixture
def visitors(demo):
    return Team(*(Member.objects.get(user__username=name) for name in (names.PM, names.ADMIN, names.REVIEWER)))


def late_refund(team, words="30-day window", severity="medium"):
    return team.promote("incident", "issue_refund", ("not_called", ""), "Late", severity, [RightOutcome(say=[words])])


def press_the_guides_button(member):
    person = Person(member.user.username, member.role, slug="demo")
    assert person.web.post("/p/demo/runs/new/", guide_for(member).move.run).status_code == 302
    do_jobs()


def test_the_guide_ticks_only_what_is_so_and_says_what_is_in_the_way(visitors):
    pm = visitors.pm
    case = late_refund(visitors, words="store credit", severity="low")
    visitors.submit(case)
    visitors.dispute(case, "Too narrow.")
    assert guide_for(pm).move.user == visitors.admin.user
    visitors.approve(case)
    press_the_guides_button(pm)
    press_the_guides_button(pm)
    guide = guide_for(pm)
    assert [step.is_done for step in guide.steps] == [True, True, True, True, False]
    assert "The fix does not pass your card" in guide.move.advice

    archive_agent(by=visitors.admin, agent=pm.project.agents.get(name=story.FIXED))
    assert guide_for(pm) is None


def test_the_guide_says_that_a_known_failure_does_not_block(visitors):
    case = late_refund(visitors)
    propose_known_failure(by=visitors.pm, case=case, reason="The fix is coming.")
    visitors.approve(visitors.submit(case))
    assert "Lift the mark" in guide_for(visitors.pm).move.advice


def test_the_guide_does_not_send_a_writer_to_approve(visitors):
    case = late_refund(visitors)
    tag_case(by=visitors.admin, case=case, add=["billing"], remove=[])
    visitors.submit(case)
    assert guide_for(visitors.pm).move.user == visitors.reviewer.user
