"""The overview, the run, the card, the list, history, the grid, the API and the notice give one answer."""

from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from tests.support.agents import careful, careless
from tests.support.people import a_case
from tests.support.processes import do_jobs
from tests.support.runs import Switchable, connect, run, screen
from triage.actions.schedules import take_ticks
from triage.queries.reminders import news_in

EXPECT = {"tools_called": ["lookup"], "tools_not_called": ["refund"]}
CASE = a_case("a", expect=EXPECT, variants={"prefixes": ["Hi."]})
OTHER = a_case("b", expect={"tools_called": ["lookup"]})
GATES = {"pass": "green", "fail": "red", "error": "undecided"}


def down(turn):
    return 400, b"Out of order"


def fails_the_variant(turn):
    return careless(turn) if turn["input"].startswith("Hi.") else careful(turn)


class Shop:
    """Two cases in force and released, a current agent that passes them, and a nightly suite."""

    def __init__(self, team, serve_agent):
        self.team, self.bot, self.nights, self.read_to = team, Switchable(careful), 0, 0
        self.agent = connect(team, "bot", serve_agent(self.bot), version="1")
        connect(team, "candidate", serve_agent(careful))
        team.approved(CASE)
        team.approved(OTHER)
        team.author.post("/releases")
        self.settings = {"name": "Nightly", "agents": ["bot"], "trials": 1, "cron": "@daily"}
        self.suite = team.author.post("/suites", self.settings)["id"]
        self.run_now(careful)

    def run_now(self, answer, **body):
        self.bot.answer = answer
        return run(self.team, **(body or {"suite": self.suite}))

    def night(self, answer):
        self.bot.answer = answer
        self.nights += 2
        take_ticks(timezone.now() + timedelta(days=self.nights))
        do_jobs()

    def notices(self):
        """Those that have come since this was last asked."""
        entries = list(self.team.project.audit.filter(id__gt=self.read_to).order_by("id"))
        self.read_to = entries[-1].pk
        return [news for news in news_in(self.team.project, entries) if news.event == "red_run"]

    def revise(self, **changes):
        self.team.author.put("/cases/a", {"case": CASE | changes, "base_version": 1, "reason": "Stricter."})
        self.team.author.post("/cases/a/submit")
        self.team.approve("a", 2)

    def page(self, route, *args):
        return self.team.viewer.web.get(self.team.project.url(route, *args)).context


@pytest.fixture
def shop(team, serve_agent):
    return Shop(team, serve_agent)


def all_is_well(shop):
    shop.night(careful)


def the_case_fails(shop):
    shop.night(careless)


def only_a_variant_fails(shop):
    shop.night(fails_the_variant)


def the_agent_is_down(shop):
    shop.night(down)


def an_old_release_passes(shop):
    shop.revise(expect=EXPECT | {"final_contains": ["manager"]})
    shop.night(careful)
    assert shop.run_now(careful, agent="bot", release="v1")["gate"] == "green"


def a_laxer_bar_passes(shop):
    shop.night(careless)
    assert shop.run_now(careless, agent="bot", in_force=True, block_at="critical")["gate"] == "green"


def another_agent_passes(shop):
    shop.night(careless)
    assert shop.run_now(careless, agent="candidate", in_force=True)["gate"] == "green"


def a_rerun_passes(shop):
    shop.night(careless)
    shop.bot.answer = careful
    shop.team.author.post(f"/runs/{shop.team.project.runs.latest('id').pk}/rerun")
    do_jobs()


def red_then_green_by_hand_then_red(shop):
    shop.night(careless)
    assert len(shop.notices()) == 1
    shop.run_now(careful)
    shop.night(careless)


@pytest.mark.parametrize(
    ("situation", "verdict"),
    [
        (all_is_well, "pass"),
        (the_case_fails, "fail"),
        (only_a_variant_fails, "fail"),
        (the_agent_is_down, "error"),
        (an_old_release_passes, "fail"),
        (a_laxer_bar_passes, "fail"),
        (another_agent_passes, "fail"),
        (a_rerun_passes, "fail"),
        (red_then_green_by_hand_then_red, "fail"),
    ],
)
def test_every_screen_route_and_notice_gives_the_same_answer(team, shop, situation, verdict):
    situation(shop)
    gate, api = GATES[verdict], team.viewer
    nightly = api.get("/suites/Nightly")["last_runs"]["bot"]
    listed = {item["case"]["id"]: item for item in api.get(f"/cases?result={verdict}")["items"]}
    history = {item["run"]: item["verdict"] for item in api.get("/cases/a/history")["items"]}
    grid = {item["id"]: item["results"] for item in api.get("/suites/Nightly/grid")["items"]}
    answers = {
        "run": shop.page("run", nightly["id"])["rows"][0][0].overall,
        "card": shop.page("case", "a")["last_result"].result.overall,
        "list": listed["a"]["recent_results"][0]["verdict"],
        "history": history[nightly["id"]],
        "grid": grid["a"][-1]["verdict"],
    }
    assert answers == dict.fromkeys(answers, verdict)
    assert (nightly["gate"], api.get("/gate")["gate"]) == (gate, gate)
    assert api.get("/gate")["reasons"] == nightly["reasons"]
    for page in (screen(api, "overview"), screen(api, "run", nightly["id"])):
        assert f"The gate is {gate}" in page
        assert nightly["reasons"][0] in page
    counts = api.get(f"/runs/{nightly['id']}")["totals"]["counts"]
    assert counts == ({"fail": 1, "pass": 1} if verdict == "fail" else {verdict: 2})
    told = [(news.text.split()[-1], nightly["reasons"][0] in news.detail) for news in shop.notices()]
    assert told == ([] if gate == "green" else [(gate, True)])


def test_a_variant_regresses_its_case_also_in_runs_stored_before_that_was_so(transactional_db, team, shop):
    shop.night(fails_the_variant)
    stored = team.project.runs.latest("id")
    report = team.viewer.get(f"/runs/{stored.pk}")
    assert "1 regressed" in screen(team.viewer, "run", stored.pk)
    assert "1 of 2 cases failed" in shop.notices()[0].detail
    passes = {"pass": 2}
    totals = stored.totals | {"by_severity": {"medium": passes}, "by_bucket": {"": passes}, "since_baseline": {}}
    team.project.runs.filter(pk=stored.pk).update(counts=passes, totals=totals)
    try:
        call_command("migrate", "triage", "0002", verbosity=0)
    finally:
        call_command("migrate", verbosity=0)
    assert team.viewer.get(f"/runs/{stored.pk}") == report
    assert team.viewer.get("/gate")["gate"] == "red"


def test_a_green_is_undecided_once_the_set_or_the_agent_has_changed(team, shop):
    assert team.viewer.get("/gate")["reasons"] == ["Every blocking case passed (2 of 2)."]
    shop.revise(severity="critical", input="Refund order 8.")
    team.project.agents.update(version="2")
    page = screen(team.viewer, "overview")
    assert "The gate is undecided" in page
    assert "older than the set" in page
    assert "older than the agent" in page
    assert shop.page("case", "a")["last_result"] is None
    old_card = screen(team.viewer, "case", "a", 1)
    assert "Superseded" in old_card
    assert "is-critical" not in old_card


def test_only_an_admin_sets_the_bar_and_it_is_audited(team, shop):
    shop.run_now(careless)
    address = team.project.url("bar_save")
    assert team.reviewer.web.post(address, {"block_at": "high"}).status_code == 403
    team.admin.web.post(address, {"block_at": "high"})
    assert team.project.audit.get(action="project.bar_changed").facts == {"before": "medium", "block_at": "high"}
    assert team.viewer.get("/gate")["gate"] == "green"


def test_a_lone_pass_does_not_clear_the_failure_that_the_gate_rests_on(team, shop):
    shop.run_now(careless)
    shop.run_now(careful, agent="bot", cases=["a"])
    assert "It has passed since" in screen(team.viewer, "case", "a")
    assert team.viewer.get("/cases?result=fail")["count"] == 1


def test_a_failure_is_explained_by_a_trial_that_failed(team, shop):
    team.project.agents.update(concurrency=1)
    report = shop.run_now(lambda turn: down(turn) if turn["trial"] == 1 else careless(turn), agent="bot", cases=["a"])
    assert "refund" in shop.page("run", report["id"])["rows"][0][0].why


def test_history_tells_a_first_break_from_a_later_one(team, shop):
    first, _, again = (shop.run_now(answer)["id"] for answer in (careless, careful, careless))
    (stretch,) = team.viewer.get("/cases/a/history")["breaks"]
    assert (stretch["first_failed_in"], stretch["run"]) == (first, again)
    assert "broke again" in screen(team.viewer, "case_results", "a")


def test_a_renamed_suite_does_not_repeat_its_notice(team, shop):
    shop.night(careless)
    team.author.put("/suites/Nightly", shop.settings | {"name": "Each night"})
    shop.night(careless)
    assert len(shop.notices()) == 1


def test_a_suite_that_keeps_being_skipped_is_told_once(team, shop):
    team.project.agents.update(takes_fixtures=False)
    for _ in range(4):
        shop.night(careful)
    (news,) = shop.notices()
    assert news.text == "The scheduled run of Nightly keeps being skipped"
    assert "is live" in news.detail


def test_a_pass_that_an_outage_would_get_is_marked_and_is_no_fix(team, shop):
    team.approved(a_case("ban"))
    before, after = shop.run_now(careless), shop.run_now(careful)
    assert [case["id"] for case in after["cases"] if case.get("passes_an_outage")] == ["ban"]
    counts = team.viewer.get(f"/runs/{after['id']}/compare/{before['id']}")["counts"]
    assert (counts["fixed"], counts["unproven_pass"]) == (1, 1)
    assert "an outage would pass too" in screen(team.viewer, "compare", before=before["id"], after=after["id"])
    assert "An outage would pass too" in screen(team.viewer, "run", after["id"], outage=1)
    assert "would pass this case too" in screen(team.viewer, "result", after["id"], "ban")
    (stretch,) = team.viewer.get("/cases/ban/history")["breaks"]
    assert (stretch["fixed_in"], stretch["unproven_pass_in"]) == (None, after["id"])
