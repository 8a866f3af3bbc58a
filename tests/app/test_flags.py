from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.sessions import a_session, send
from tests.support.tables import tables_holding
from triage.core.traffic.flag_rules import RULES
from triage.jobs.erasure import enforce_retention
from triage.models.flags import EarlyFlag
from triage.models.sessions import Session, Triage


def triage_queue(project):
    return project.sessions.filter(triage="open").order_by("-flagged_at", "-id")


def then(session, *texts):
    roles = ("user", "assistant")
    more = [{"role": roles[at % 2], "content": text} for at, text in enumerate(texts)]
    return session | {"messages": session["messages"] + more}


BY_RULE = {
    "escalation": a_session(calls=[("transfer_to_human_agents", {}, "ok")]),
    "tool_error": a_session(calls=[("lookup", {}, "Error: down")]),
    "long_chain": a_session(calls=[("lookup", {"n": n}, "ok") for n in range(13)]),
    "repeated_call": a_session(calls=[("lookup", {"n": 1}, "ok")] * 3),
    "low_rating": a_session(metadata={"rating": 4, "rating_scale": 10}),
    "correction": then(a_session(), "No, that’s WRONG.", "Sorry."),
    "complaint": a_session(says="This is unacceptable."),
    "abandoned": a_session(reply="Which order is it?"),
}
FINE = [
    a_session("a", calls=[("lookup", {"n": n}, "ok") for n in range(12)], metadata={"rating": 3}),
    a_session("b", reply="Done. Is there anything else?", metadata={"rating": 1, "rating_scale": 1}),
    then(a_session("c", metadata={"rating": "good"}), "Thanks, bye!"),
]


def test_each_rule_flags_its_own_kind_of_session_and_no_other(team):
    team.admin.web.post(team.project.url("flag_rules_all_on"))
    send(team.author, *(session | {"id": name} for name, session in BY_RULE.items()), *FINE)
    flagged = {session.key: [flag.rule for flag in session.flags.all()] for session in triage_queue(team.project)}
    assert flagged == {name: [name] for name in RULES}


def test_rules_are_off_at_first_and_say_what_they_would_flag(team):
    send(team.author, BY_RULE["tool_error"], BY_RULE["tool_error"] | {"id": "decided"}, *FINE)
    assert not triage_queue(team.project)
    assert team.viewer.get("/flag-rules")["would_flag"]["tool_error"] == 2
    assert "would flag 2 of the last 5" in team.viewer.web.get(team.project.url("flag_rules")).text
    Session.objects.filter(key="decided").update(triage=Triage.DISMISSED)
    assert team.reviewer.web.post(team.project.url("flag_rules_all_on")).status_code == 403
    for _ in range(2):
        team.admin.web.post(team.project.url("flag_rules_all_on"), {"apply_to_recent": "on"})
        assert [(session.key, session.flags.count()) for session in triage_queue(team.project)] == [("s1", 1)]


def test_a_rule_can_be_tuned(team):
    team.admin.put("/flag-rules", {"rules": {"on": ["complaint"], "complaints": ["inakzeptabel"]}})
    send(team.author, BY_RULE["complaint"], a_session("de", "Das ist inakzeptabel!"))
    assert [session.key for session in triage_queue(team.project)] == ["de"]


@pytest.mark.parametrize("rules", [{"on": ["complaints"]}, {"most_call": 3}, {"repeats": 1}, {"complaints": [" "]}])
def test_a_slip_in_the_rules_is_refused(team, rules):
    assert team.admin.call("PUT", "/flag-rules", {"rules": rules}).status_code == 422


def test_a_conversation_that_goes_on_is_no_longer_abandoned(team):
    team.admin.put("/flag-rules", {"rules": {"on": ["abandoned"]}})
    send(team.author, BY_RULE["abandoned"])
    assert triage_queue(team.project).count() == 1
    send(team.author, then(BY_RULE["abandoned"], "Order 7.", "It comes on Friday."))
    assert team.viewer.get("/sessions?flagged=true")["count"] == triage_queue(team.project).count() == 0


def test_flagging_twice_makes_one_queue_item_with_both_notes(team):
    send(team.author, a_session())
    for note in ("First", "Second", "First"):
        flagged = team.author.post("/sessions/s1/flags", {"reason": "incident", "note": note})
    assert ([flag["note"] for flag in flagged["flags"]], flagged["triage"]) == (["First", "Second"], "open")
    assert triage_queue(team.project).count() == 1


def test_a_flag_waits_unreadable_for_its_session_and_is_then_redacted_like_it(team):
    early = team.author.call("POST", "/sessions/s1/flags", {"reason": "complaint", "note": "Thandiwe rang"})
    assert (early.status_code, tables_holding("Thandiwe")) == (202, set())
    team.outsider.call("POST", "/sessions", a_session(), slug="elsewhere")
    send(team.author, a_session(calls=[("find", {"first_name": "Thandiwe"}, "ok")]))
    session = team.viewer.get("/sessions/s1")
    name = session["messages"][1]["calls"][0]["args"]["first_name"]
    assert (session["flags"], session["triage"]) == ([{"reason": "complaint", "note": f"{name} rang"}], "open")
    assert (tables_holding("Thandiwe"), EarlyFlag.objects.count()) == (set(), 0)


def test_a_flag_whose_session_never_comes_is_dropped(team):
    team.author.post("/sessions/old/flags", {"reason": "other"})
    EarlyFlag.objects.update(created_at=timezone.now() - timedelta(days=8))
    team.author.post("/sessions/new/flags", {"reason": "incident"})
    enforce_retention()
    assert [early.reason for early in EarlyFlag.objects.all()] == ["incident"]
