"""The picture of a case's history."""

import re
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.agents import careful, careless
from tests.support.people import a_case
from tests.support.runs import Switchable, connect, finished, run, screen
from triage.core.results.history_picture import Point, draw
from triage.models.runs import Result, Run

EXPECT = {"tools_called": ["lookup"], "tools_not_called": ["refund"]}
NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


@pytest.fixture
def bot(team, serve_agent):
    bot = Switchable(careful)
    connect(team, "bot", serve_agent(bot), version="1")
    team.approved(a_case("a", expect=EXPECT))
    return bot


def play(team, agent="bot", trials=1):
    return run(team, agent=agent, in_force=True, trials=trials)["id"]


def revise(team, number, **changes):
    case = a_case("a", expect=EXPECT, **changes)
    team.author.put("/cases/a", {"case": case, "base_version": number - 1, "reason": "Revised"})
    team.author.post("/cases/a/submit")
    team.approve("a", number)


def lanes(team, **query):
    picture = team.viewer.web.get(team.project.url("case_results", "a"), query).context["picture"]
    return [[point for _, point in lane.points] for lane in picture.lanes]


def test_one_run_is_a_link_that_says_what_its_shapes_show(team, bot):
    bot.answer = lambda turn: careful(turn) if turn["trial"] == 2 else careless(turn)
    only = play(team, trials=3)
    page = screen(team.viewer, "case_results", "a")
    link = re.search(r'<a class="is-fail" href="([^"]+)"> <title>(.*?)</title>(.*?)</a>', page)
    assert link[1] == team.project.url("result", only, "a")
    assert link[2].endswith("failed. Of 3 trials, 2 failed, 1 passed.")
    assert re.findall(r'href="#([\w-]+)"', link[3]) == ["run-fail", "trial-fail", "trial-pass", "trial-fail"]
    assert page.index("<figure") < page.index("<table")


def test_each_agent_has_a_lane_with_marks_for_what_changed_since_its_own_last_run(team, bot, serve_agent):
    connect(team, "candidate", serve_agent(careful))
    play(team)
    play(team, "candidate")
    team.project.agents.filter(name="bot").update(version="2")
    play(team)
    revise(team, 2, fixtures=[{"tool": "lookup", "result": {"age": 91}}])
    play(team)
    revise(team, 3, fixtures=[{"tool": "lookup", "result": {"age": 91}}], input="Refund order 7, please.")
    play(team)
    play(team, "candidate")
    marks = [[(point.new_version, point.agent_changed, point.moved) for point in lane] for lane in lanes(team)]
    assert marks == [
        [("1", False, ()), ("2", True, ()), ("", False, ("fixtures",)), ("", False, ("case",))],
        [("", False, ()), ("", False, ("case", "fixtures"))],
    ]
    assert "The case and the fixtures changed before it." in screen(team.viewer, "case_results", "a")


def test_a_new_name_or_title_is_no_change_but_an_edit_under_the_same_version_is(team, bot, serve_agent):
    play(team)
    team.project.agents.update(name="renamed")
    revise(team, 2, title="A better title")
    play(team, "renamed")
    team.project.agents.update(url=serve_agent(careful))
    play(team, "renamed")
    assert [(point.new_version, point.moved) for point in lanes(team)[0]] == [("1", ()), ("", ()), ("edited", ())]


def test_a_pass_in_a_rerun_is_drawn_hollow(team, bot):
    bot.answer = careless
    failed = play(team)
    bot.answer = careful
    finished(team, team.author.post(f"/runs/{failed}/rerun"))
    assert '<a class="is-pass hollow"' in screen(team.viewer, "case_results", "a")


def test_five_hundred_runs_are_drawn_a_hundred_at_a_time_with_no_more_queries(team, bot):
    first = play(team)
    with CaptureQueriesContext(connection) as few:
        lanes(team)
    queries = len(few)
    fields, outcome = Run.objects.values().get(), Result.objects.values().get()
    labels = [{"id": None, "agent_label": f"bot ({n // 100})", "agent_fingerprint": n // 100} for n in range(1, 500)]
    runs = Run.objects.bulk_create(Run(**fields | label) for label in labels)
    Result.objects.bulk_create(Result(**outcome | {"id": None, "run_id": one.pk}) for one in runs)
    with CaptureQueriesContext(connection) as many:
        (newest,) = lanes(team)
    assert len(many) <= queries
    assert [point.run for point in newest] == [one.pk for one in runs[-100:]]
    assert newest[0].agent_changed
    assert '<a href="?page=5">Older runs</a>' in screen(team.viewer, "case_results", "a")
    assert lanes(team, page=20)[0][0].run == first
    assert "Older runs" not in screen(team.viewer, "case_results", "a", page=17)


@pytest.mark.standalone
def test_labels_keep_apart_when_every_run_has_a_new_version():
    points = [Point(n, NOON + timedelta(hours=n), 1, "CI", "pass", ["pass"], "9f8e7d6c5b4a") for n in range(30)]
    picture = draw(points)
    places = [x * picture.width / 100 for x, _ in picture.lanes[0].points]
    assert min(right - left for left, right in pairwise(places)) > 7 * len("9f8e7d6c5b4a")
    assert [text for _, text in picture.dates][11:14] == ["23:00", "3 Mar", "01:00"]


@pytest.mark.standalone
def test_runs_that_start_together_share_a_column_and_many_trials_are_counted():
    many = Point(1, NOON, 1, "a", "fail", ["pass"] * 47 + ["fail"] * 3)
    picture = draw([many, Point(2, NOON + timedelta(seconds=1), 2, "b", "pass", ["pass"])])
    assert len({lane.points[0][0] for lane in picture.lanes}) == 1
    assert [(verdict, count) for _, verdict, count in many.signs] == [("fail", 3), ("pass", 47)]
