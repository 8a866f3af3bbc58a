"""The live check, pins and warnings, as the card and the API show them."""

from tests.support.people import a_case
from triage.models.pins import Pin


def a_session(key, *tools, final="That order is too old to refund.", request="Refund order 7."):
    calls = [
        {"role": "assistant", "calls": [{"tool": t, "args": {"order_id": "7"}, "result": {"age": 90}}]} for t in tools
    ]
    return {
        "id": key,
        "messages": [{"role": "user", "content": request}, *calls, {"role": "assistant", "content": final}],
    }


def pin(team, session, should):
    team.author.post("/sessions", session)
    row = team.project.sessions.get(key=session["id"])
    return team.author.web.post(team.project.url("session_pin", "refund-late", row.pk), {"should": should})


def card(team):
    return team.viewer.web.get(team.project.url("case_evidence", "refund-late", 1)).text


def test_the_card_shows_what_a_version_makes_of_its_pins(team):
    team.author.post("/cases", a_case())
    assert "No conversation has been seen to pass" in card(team)
    pin(team, a_session("bad", "lookup", "refund"), "fail")
    pin(team, a_session("good", "lookup"), "pass")
    pin(team, a_session("lazy"), "fail")
    shown = card(team)
    for said in ("Fails, as it should", "Passes, as it should", "Passes, but should fail", "It skips lookup"):
        assert said in shown
    assert "No conversation has been seen to pass" not in shown
    assert "<button" not in shown


def test_a_pin_goes_with_its_session(team):
    team.author.post("/cases", a_case())
    pin(team, a_session("bad", "refund"), "fail")
    assert Pin.objects.count() == 1
    team.project.sessions.all().delete()
    assert not Pin.objects.exists()
