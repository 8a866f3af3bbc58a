"""Suggested house rules, through the API and the page. Run it with `-s` for the figures in the docs."""

import pytest

from tests.core.test_habits import refund
from tests.support.processes import do_jobs
from tests.support.talk import send, send_unlabelled
from triage.actions.jobs import claim
from triage.actions.rule_suggestions import abandon_search
from triage.models.jobs import Job

ROUTE = "/house-rule-suggestions"


def suggested(team):
    team.viewer.get(ROUTE)
    do_jobs()
    answer = team.viewer.get(ROUTE)
    assert answer["status"] == "ready"
    return answer


def kinds(answer):
    return [answer["evidence"][rule["id"]]["kind"] for rule in answer["items"]]


@pytest.fixture
def shop(team):
    send(team.author, unasked=refund(99, yes="How much is it?"), **{f"s{n}": refund(n) for n in range(30)})


def flagged_and_failed(team, folder):
    """By the backtests of the rules as they were suggested."""
    lines = send_unlabelled(team.author, folder / "sessions.jsonl")
    answer, flagged = suggested(team), set()
    for rule in answer["items"]:
        team.author.post("/cases", rule)
        team.author.get(f"/cases/{rule['id']}/backtest")
        do_jobs()
        broken = set(team.author.get(f"/cases/{rule['id']}/backtest")["broken"])
        assert broken == set(answer["evidence"][rule["id"]]["exceptions"])
        flagged |= broken
    failed = flagged & {line["id"] for line in lines if not line["metadata"]["benchmark_passed"]}
    print(f"\n{folder.name}: {answer['count']} rules flag {len(flagged)}, of which {len(failed)} failed")
    assert team.viewer.get(ROUTE)["items"] == []
    return len(flagged), len(failed)


@pytest.mark.standalone
@pytest.mark.parametrize("has_catalogue", [False, True])
def test_the_airlines_habits_find_failures_that_nobody_flagged(team, public_data, has_catalogue):
    if has_catalogue:
        team.admin.post("/tools", (public_data / "tools/airline.openai.json").read_bytes())
    flagged, failed = flagged_and_failed(team, public_data / "tau-airline")
    assert failed >= 12
    assert failed >= 0.8 * flagged


@pytest.mark.standalone
def test_a_shops_habits_flag_few_of_its_sessions(team, public_data):
    flagged, _ = flagged_and_failed(team, public_data / "tau2-retail")
    assert 0 < flagged <= 8


def test_asking_starts_one_search(team, shop):
    assert [team.viewer.get(ROUTE)["status"] for _ in range(2)] == ["running", "running"]
    assert Job.objects.filter(name="search_for_rules").count() == 1
    assert kinds(suggested(team)) == ["asks", "looks_up", "id_from"]


def test_one_more_session_starts_no_search_and_many_do(team, shop):
    suggested(team)
    send(team.author, one=refund(50))
    assert team.viewer.get(ROUTE)["status"] == "ready"
    send(team.author, **{f"more{n}": refund(n, yes="Is it much?") for n in range(60, 80)})
    assert "asks" not in kinds(suggested(team))


def test_a_project_with_no_sessions_is_searched_once_it_has_some(team):
    assert suggested(team)["items"] == []
    send(team.author, **{f"s{n}": refund(n) for n in range(10)})
    assert suggested(team)["count"] == 3


def test_one_click_makes_a_draft_which_is_not_offered_again(team, shop):
    rule = suggested(team)["items"][0]
    url = team.project.url("rule_suggestion_draft")
    assert team.author.web.post(url, {"rule": rule["id"]}).status_code == 302
    made = team.viewer.get(f"/cases/{rule['id']}")
    assert (made["state"], made["case"]["expect"]) == ("draft", rule["expect"])
    assert team.author.web.post(url, {"rule": rule["id"]}).status_code == 409
    team.author.post(f"/cases/{rule['id']}/withdraw")
    team.author.post(ROUTE)
    assert kinds(suggested(team)) == ["looks_up", "id_from"]


def test_a_rule_in_the_teams_own_words_is_not_offered(team, shop):
    suggested(team)
    checks = {"before": [{"first": "get_order", "then": "refund_order"}]}
    team.author.post("/cases", {"id": "ours", "house_rule": True, "expect": checks})
    assert kinds(suggested(team)) == ["asks", "id_from"]


def test_an_erased_session_leaves_the_exceptions(team, shop):
    page = team.project.url("house_rule_suggestions")
    key = suggested(team)["items"][0]["id"]
    assert "How much is it?" in team.viewer.web.get(page).text
    team.admin.ok("DELETE", "/sessions/unasked")
    assert "How much is it?" not in team.viewer.web.get(page).text
    assert suggested(team)["evidence"][key]["exceptions"] == []


def test_a_search_that_was_given_up_says_so_and_can_be_tried_again(team, shop):
    team.viewer.get(ROUTE)
    abandon_search(claim(Job.objects.get(name="search_for_rules").pk), "No memory.")
    answer = team.viewer.get(ROUTE)
    assert (answer["status"], answer["detail"]) == ("failed", "No memory.")
    assert team.author.post(ROUTE)["status"] == "running"
