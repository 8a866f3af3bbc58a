import html
import re
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.processes import do_jobs
from tests.support.triage import a_session, a_week, decide, groups, open_round, send
from triage.actions.erasure import erase_session
from triage.actions.rounds import open_due_rounds
from triage.jobs import rounds as grouping_job
from triage.models.rounds import Schedule
from triage.queries import groups as group_queries

PAGE = "/p/shop/triage/"


@pytest.fixture
def week(team):
    return open_round(team, *a_week())


def waiting(team):
    return sorted(team.project.sessions.filter(triage="open").values_list("key", flat=True))


def sets(team):
    return [sorted(group["sessions"]) for group in team.viewer.get("/rounds/current")["groups"]]


def test_a_round_answers_at_once_and_is_grouped_and_ranked_by_a_worker(team):
    send(team, *a_week(), a_session("refund", 9, flagged=False))
    assert team.viewer.call("GET", "/rounds/current").status_code == 404
    assert team.viewer.call("POST", "/rounds").status_code == 403
    opened = team.author.post("/rounds")
    assert (opened["status"], opened["groups"], opened["owner"]) == ("grouping", [], "author")
    assert "Grouping the flagged sessions" in team.viewer.web.get(PAGE).text
    assert team.reviewer.post("/rounds")["number"] == 1
    do_jobs()
    assert team.viewer.get("/rounds/current")["status"] == "ready"
    assert [(found[0], len(found)) for found in sets(team)] == [("refund-0", 3), ("address-0", 2), ("password-0", 4)]
    assert "3 sessions, all with an incident, the latest within a day" in team.viewer.web.get(PAGE).text


def test_one_decision_covers_a_group_and_undo_takes_it_all_back(team, week):
    made = decide(team.author, week["refund-0"], "new_mode", name="Refunds too readily").json()
    assert (made["sessions"], len(waiting(team))) == (3, 6)
    assert team.viewer.get(f"/failure-modes/{made['mode']}/sessions")["count"] == 3
    assert team.reviewer.call("POST", f"/decisions/{made['id']}/undo").status_code == 403
    team.author.post(f"/decisions/{made['id']}/undo")
    assert (len(waiting(team)), team.viewer.get("/failure-modes")["count"]) == (9, 0)


def test_two_people_see_each_others_decisions_and_never_overwrite_them(team, week):
    group, round_ = week["refund-0"], team.project.rounds.get()
    poll = f"{PAGE}changes/?round={round_.pk}&revision={round_.revision}&group={group['id']}"
    assert team.reviewer.web.get(poll).status_code == 204
    decide(team.author, group, "not_a_failure")
    assert "<strong>author</strong> decided: Not a failure" in team.reviewer.web.get(poll).text
    late = decide(team.reviewer, group, "later")
    assert (late.status_code, late.json()["detail"][:34]) == (409, "author has just decided this group")


@pytest.mark.parametrize(
    ("outcome", "more", "status"),
    [
        ("new_mode", {"name": " "}, 422),
        ("known_mode", {}, 422),
        ("known_mode", {"mode": 10**30}, 404),
        ("not_worth", {}, 422),
        ("not_worth", {"lack": "novel"}, 200),
    ],
)
def test_a_decision_must_say_what_it_rests_on(team, week, outcome, more, status):
    assert decide(team.author, week["refund-0"], outcome, **more).status_code == status


def test_another_project_cannot_reach_a_group(team, week):
    path = f"/groups/{week['refund-0']['id']}/decision"
    assert team.outsider.call("POST", path, {"outcome": "later"}, slug="elsewhere").status_code == 404


def test_sessions_can_be_moved_out_and_groups_merged_but_not_behind_a_deciders_back(team, week):
    alone = team.author.post(f"/groups/{week['refund-0']['id']}/move-out", {"session": "refund-2"})["group"]
    assert ["refund-2"] in sets(team)
    team.author.post(f"/groups/{alone}/merge", {"into": week["address-0"]["id"]})
    assert groups(team)["address-0"]["sessions"][-1] == "refund-2"
    assert decide(team.reviewer, week["address-0"], "later", revision=week["address-0"]["revision"]).status_code == 409
    assert "Least like the rest" in team.author.web.get(f"{PAGE}?group={week['address-0']['id']}").text


def test_sessions_flagged_later_join_an_undecided_group_but_never_a_decided_one(team, week):
    decide(team.author, week["address-0"], "not_a_failure")
    send(team, a_session("refund", 7), a_session("address", 7))
    assert "2 more flagged" in team.author.web.get(PAGE).text
    now = open_round(team)
    assert now["refund-7"]["id"] == week["refund-0"]["id"]
    assert (now["address-7"]["sessions"], now["address-7"]["decision"]) == (["address-7"], None)


def test_more_sessions_than_one_batch_give_the_same_groups(team, monkeypatch):
    monkeypatch.setattr(grouping_job, "BATCH", 3)
    open_round(team, *a_week())
    assert sorted(map(len, sets(team))) == [2, 3, 4]


def test_closing_records_who_decided_what_and_the_rest_carries_over(team, week):
    decide(team.reviewer, week["refund-0"], "not_worth", lack="consequential")
    decide(team.author, week["address-0"], "later")
    team.author.post("/sessions/password-0/dismiss")
    team.author.post("/rounds/1/close")
    assert team.project.audit.get(action="round.closed").facts == {
        "decided_by": {"author": 3, "reviewer": 3},
        "left": 5,
    }
    assert decide(team.author, week["password-1"], "later").status_code == 409
    second = open_round(team)
    assert sorted(second) == waiting(team) == ["address-0", "address-1", "password-1", "password-2", "password-3"]
    assert second["address-0"]["why"].endswith("2 left from the last round")
    assert "Not worth a case: not consequential" in team.viewer.web.get(f"{PAGE}rounds/1/").text


def test_promoting_files_the_group_and_undo_leaves_the_case(team, week):
    body = {"title": "Kettle", "message": 1, "failure_mode": "Refunds too readily", "whole_group": True}
    team.author.post("/sessions/refund-1/promote", body)
    (decision,) = team.viewer.get("/rounds/current")["decisions"]
    assert (decision["outcome"], decision["sessions"]) == ("new_mode", 3)
    team.author.post(f"/decisions/{decision['id']}/undo")
    assert [key for key in waiting(team) if "refund" in key] == ["refund-0", "refund-2"]
    assert team.viewer.get(f"/failure-modes/{decision['mode']}")["cases"] == ["kettle"]


def test_a_card_that_would_not_catch_the_mistake_is_refused(team, week):
    body = {"title": "Kettle", "message": 2, "mistake": "said", "detail": "Done"}
    assert "would not catch" in team.author.call("POST", "/sessions/refund-1/promote", body).json()["detail"]
    assert not team.project.cases.exists()


def test_erased_sessions_leave_no_text_and_the_round_stays_readable(team, week):
    made = decide(team.author, week["refund-0"], "new_mode", name="Too ready").json()
    for session in team.project.sessions.filter(key__startswith="refund"):
        erase_session(by=team.admin.member, session=session)
    paths = ["", "rounds/", "rounds/1/", f"decisions/{made['id']}/", "modes/", f"modes/{made['mode']}/"]
    pages = [team.author.web.get(PAGE + path) for path in paths]
    assert {(page.status_code, "kettle" in page.text) for page in pages} == {(200, False)}
    assert "Its sessions have been erased" in pages[2].text


def test_the_queue_takes_no_query_per_group(team, week):
    def queries():
        with CaptureQueriesContext(connection) as made:
            assert team.author.web.get(f"{PAGE}?group={week['refund-0']['id']}").status_code == 200
        return len(made)

    before = queries() and queries()
    for key in ("password-0", "password-1", "password-2", "address-0"):
        team.author.post(f"/groups/{week[key]['id']}/move-out", {"session": key})
    assert queries() == before


def test_rounds_open_once_each_across_restarts_a_missed_week_and_a_clock_change(team):
    form = {"weeks": 1, "weekday": 6, "hour": 2, "zone": "Europe/Berlin", "owner": "reviewer"}
    assert team.author.web.post("/p/shop/settings/triage/save/", form).status_code == 403
    assert team.admin.web.post("/p/shop/settings/triage/save/", form | {"zone": "Berlin"}).status_code == 422
    team.admin.web.post("/p/shop/settings/triage/save/", form)
    assert "02:00 (Europe/Berlin)" in team.viewer.web.get("/p/shop/settings/triage/").text
    Schedule.objects.update(since=datetime(2025, 10, 1, tzinfo=UTC))

    def clock(day, hours):
        """Each look starts from the database alone, as one after a restart does."""
        for half_hours in range(hours * 2):
            open_due_rounds(datetime(2025, 10, day, tzinfo=UTC) + timedelta(minutes=30 * half_hours))

    clock(5, hours=2)
    clock(21, hours=1)  # down over the 12th and the 19th
    clock(26, hours=4)  # 02:00 comes twice
    rounds = team.project.rounds.order_by("number")
    assert [(one.due_on.day, one.owner.username) for one in rounds] == [(day, "reviewer") for day in (5, 19, 26)]
    assert [one.closed_at is None for one in rounds] == [False, False, True]


def test_a_round_opened_by_hand_after_its_time_stands_for_the_due_one(team):
    Schedule.objects.create(project=team.project, since=datetime(2025, 1, 1, tzinfo=UTC))
    team.author.post("/rounds")
    open_due_rounds(datetime.now(UTC))
    assert team.project.rounds.count() == 1


def test_all_rounds_and_the_record_count_alike_even_after_an_erasure(team, week):
    decide(team.author, week["refund-0"], "not_a_failure")
    decide(team.author, week["address-0"], "later")
    team.admin.ok("DELETE", "/sessions/refund-0")
    listed = re.findall(r'data-label="(?:Settled|Put off|Undecided)">(\d+)', team.viewer.web.get(f"{PAGE}rounds/").text)
    assert listed == re.findall(r"<strong>(\d+)</strong>", team.viewer.web.get(f"{PAGE}rounds/1/").text)
    assert listed == ["3", "2", "4"]


def targets(team, group, **asked):
    page = team.author.web.get(PAGE, {"group": group, **asked}).text
    return [int(pk) for pk in re.findall(r'<option value="(\d+)"', page.partition('id="merge-targets"')[2])]


def test_any_of_57_groups_can_be_merged_into_any_other_and_a_search_finds_those_not_listed(team, monkeypatch):
    open_round(team, *(a_session("refund", n) for n in range(56)), a_session("password", 0))
    round_ = team.project.rounds.get()
    for entry in round_.entries.all():
        entry.group = round_.groups.create()
        entry.save()
    now = groups(team)
    ids = [group["id"] for group in now.values()]
    assert targets(team, ids[0]) == ids[1:]
    assert targets(team, ids[-1]) == ids[:-1]
    monkeypatch.setattr(group_queries, "MOST_TARGETS", 1)
    assert targets(team, now["refund-0"]["id"], q="forgot") == [now["password-0"]["id"]]
    assert targets(team, now["refund-0"]["id"], q="refund-33") == [now["refund-33"]["id"]]


def watch(person, group):
    """Opens a group's page, and gives what asks for its changes."""
    page = person.web.get(f"{PAGE}?group={group['id']}").text
    address = html.unescape(re.search(r'hx-get="([^"]*/changes/[^"]*)"', page)[1])
    return lambda: person.web.get(address, headers={"HX-Request": "true"})


def test_a_teammates_merge_or_close_is_told_and_reloads_nothing(team, week):
    merged, grown, other = (watch(team.reviewer, week[key]) for key in ("address-0", "refund-0", "password-0"))
    team.author.post(f"/groups/{week['address-0']['id']}/merge", {"into": week["refund-0"]["id"]})
    assert "This group has been merged into “Refund my broken kettle" in merged().text
    assert "More sessions have joined this group" in grown().text
    assert "Decide all 4 sessions" in other().text
    team.author.post("/rounds/1/close")
    assert "This round has been closed" in other().text
    assert "HX-Refresh" not in other()


def test_a_failure_mode_named_outside_the_round_reaches_its_open_pages(team, week):
    changes = watch(team.reviewer, week["refund-0"])
    send(team, a_session("refund", 9, flagged=False))
    team.author.post("/sessions/refund-9/promote", {"title": "Kettle", "message": 1, "failure_mode": "Too ready"})
    assert ">Too ready</option>" in changes().text
