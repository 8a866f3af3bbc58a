"""What becomes of a session, and of its round's record, once it is a case."""

import pytest
from django.apps import apps

from tests.support.triage import a_session, a_week, decide, groups, migration, open_round, send
from triage.actions.erasure import purge_case

PAGE = "/p/shop/triage/"


@pytest.fixture
def week(team):
    return open_round(team, *a_week())


def promote(person, key="refund-1", title="Kettle", **more):
    return person.post(f"/sessions/{key}/promote", {"title": title, "message": 1, **more})


def state(team, key="refund-1"):
    return team.viewer.get(f"/sessions/{key}")["triage"]


def record(team):
    decisions = team.project.rounds.get(number=1).decisions.order_by("id")
    return [(one.by.username, one.outcome, one.size, one.case and one.case.key) for one in decisions]


def flag(team, **fields):
    url = team.project.url("session_flag", team.project.sessions.get(key="refund-1").pk)
    return team.author.web.post(url, fields, follow=True).text


def test_a_new_flag_on_a_promoted_session_reaches_a_round_which_shows_its_case(team, week):
    promote(team.author)
    assert "It was decided in round 1, so it waits for the next one" in flag(team, reason="complaint")
    assert "Flagged again, for the next round: 1 session." in team.viewer.web.get(PAGE).text
    team.author.post("/rounds/1/close")
    group = open_round(team)["refund-1"]
    assert group["cases"] == ["kettle"]
    assert "already became the case" in team.viewer.web.get(f"{PAGE}?group={group['id']}").text

    made = decide(team.author, group, "not_worth", lack="novel").json()
    assert (state(team), state(team, "refund-0")) == ("promoted", "dismissed")
    team.author.post(f"/decisions/{made['id']}/undo")
    assert state(team) == "open"
    assert team.author.post("/sessions/refund-1/dismiss")["triage"] == "promoted"


def test_a_flag_that_the_session_has_already_does_not_claim_to_queue_it(team, week):
    promote(team.author)
    assert "It has that flag already" in flag(team, reason="incident")
    assert state(team) == "promoted"


def test_a_promoted_session_is_still_that_when_a_rule_takes_its_flag_back(team):
    team.admin.put("/flag-rules", {"rules": {"on": ["abandoned"]}})
    send(team, a_session("refund", 1, flagged=False))
    promote(team.author)
    send(team, a_session("refund", 1, flagged=False, final="Which card shall I use?"))
    assert state(team) == "open"
    send(team, a_session("refund", 1, flagged=False))
    assert state(team) == "promoted"


@pytest.mark.parametrize("how", ["withdrawn", "purged"])
def test_a_session_whose_case_is_gone_is_undecided_again(team, week, how):
    promote(team.author, failure_mode="Too ready", whole_group=True)
    if how == "withdrawn":
        team.author.post("/cases/kettle/withdraw")
    else:
        purge_case(by=team.admin.member, case=team.project.cases.get(), confirm="kettle")
    assert (state(team), groups(team)["refund-1"]["decision"]) == ("open", None)
    assert record(team) == [("author", "new_mode", 2, None)]


def test_withdrawing_leaves_a_closed_rounds_record_and_queues_the_session_for_the_next(team, week):
    promote(team.author)
    team.author.post("/rounds/1/close")
    team.author.post("/cases/kettle/withdraw")
    assert record(team) == [("author", "promoted", 1, "kettle")]
    assert "refund-1" in open_round(team)


def test_an_unflagged_session_is_promoted_while_any_of_its_cases_stands(team):
    send(team, a_session("refund", 1, flagged=False))
    first = promote(team.author)
    promote(team.author, title="Second")
    team.author.post("/cases/kettle/withdraw")
    assert state(team) == "promoted"
    team.author.post("/cases/second/withdraw")
    assert state(team) is None
    team.author.put("/cases/kettle", {"case": first["case"], "base_version": 1, "reason": "Needed after all"})
    assert state(team) == "promoted"


def test_promoting_from_a_decided_group_is_recorded_under_its_own_person(team, week):
    earlier = decide(team.author, week["refund-0"], "not_a_failure").json()
    promote(team.reviewer, failure_mode="Too ready")
    assert record(team) == [("author", "not_a_failure", 2, None), ("reviewer", "new_mode", 1, "kettle")]
    assert groups(team)["refund-1"]["decision"] == earlier["id"]
    page = team.viewer.web.get(f"{PAGE}?group={week['refund-0']['id']}").text
    assert "<strong>author</strong> decided: Not a failure" in page
    assert "<strong>reviewer</strong> decided: New failure mode: Too ready" in page


def test_naming_a_failure_mode_and_drafting_its_case_is_one_decision(team, week):
    mode = decide(team.author, week["refund-0"], "new_mode", name="Too ready").json()["mode"]
    promote(team.author, failure_mode="Too ready")
    assert record(team) == [("author", "new_mode", 3, "kettle")]
    promote(team.reviewer, "refund-2", title="Another", failure_mode="Too ready")
    assert record(team) == [("author", "new_mode", 2, "kettle"), ("reviewer", "known_mode", 1, "another")]
    assert team.viewer.get(f"/failure-modes/{mode}/sessions")["count"] == 3


def test_a_session_that_is_kept_as_a_happy_path_leaves_its_groups_failure_mode(team, week):
    mode = decide(team.author, week["refund-0"], "new_mode", name="Too ready").json()["mode"]
    team.reviewer.post("/sessions/refund-1/happy-path", {"title": "Fine"})
    assert record(team) == [("author", "new_mode", 2, None), ("reviewer", "promoted", 1, "fine")]
    assert team.viewer.get(f"/failure-modes/{mode}/sessions")["count"] == 2


def test_a_program_that_promotes_a_session_twice_gets_two_cases_and_word_of_the_first(team, week):
    assert promote(team.author)["warnings"] == []
    second = team.reviewer.post("/sessions/refund-1/happy-path", {"title": "Second"})
    assert second["other_cases"] == ["kettle"]
    assert second["warnings"] == ['This session already has the case "Kettle", which author owns.']
    assert record(team) == [("author", "promoted", 1, "kettle")]


@pytest.mark.parametrize("screen", ["session_promote", "session_happy_path"])
def test_the_second_person_to_promote_is_told_and_can_go_on(team, week, screen):
    url = team.project.url(screen, team.project.sessions.get(key="refund-1").pk)
    form = {"title": "Second", "severity": "low", "asks_first": "true", "step": "2", "kind": "said", "words": "Sorry"}
    promote(team.author)
    assert "This session already has a case" in team.reviewer.web.get(url).text
    refused = team.reviewer.web.post(url, form, headers={"HX-Request": "true"})
    assert (refused.status_code, '"Kettle", which author owns' in refused.text) == (409, True)
    drafted = team.reviewer.web.post(url, form | {"beside": team.project.cases.get().pk})
    assert (drafted.status_code, team.project.cases.count()) == (302, 2)


def test_undo_is_offered_to_just_those_for_whom_it_works(team, week):
    team.author.post(f"/groups/{week['refund-0']['id']}/move-out", {"session": "refund-1"})
    promote(team.author, failure_mode="Too ready")
    decide(team.author, week["address-0"], "later")
    for key, person, works in [
        ("refund-1", team.author, False),
        ("refund-1", team.admin, False),
        ("address-0", team.reviewer, False),
        ("address-0", team.viewer, False),
        ("address-0", team.admin, True),
    ]:
        group = groups(team)[key]
        undo = f"/decisions/{group['decision']}/undo"
        assert (undo in person.web.get(f"{PAGE}?group={group['id']}").text) == works, (key, person.name)
        assert (person.call("POST", undo).status_code == 200) == works, (key, person.name)


def test_an_upgrade_frees_the_sessions_that_were_held_as_promoted(team):
    send(team, *(a_session("refund", n, flagged=n != 3) for n in range(4)))
    for n in range(4):
        promote(team.author, f"refund-{n}", title=f"Case {n}")
    team.author.post("/sessions/refund-1/flags", {"reason": "complaint"})
    team.project.cases.filter(key__in=["case-2", "case-3"]).update(state="withdrawn")
    team.project.sessions.update(triage="promoted")
    migration("free_sessions")(apps, None)
    assert [state(team, f"refund-{n}") for n in range(4)] == ["promoted", "open", "open", None]
