"""Gathering a card's gaps and filling them, and what the server keeps of a tools backend's answers."""

import html
import json
import re

import pytest

from goldenapp.demo.agent import Tools
from tests.support.forms import form_values
from tests.support.people import a_case
from tests.support.runs import connect, run, screen
from triage.models.runs import Result, Trial

GAPS = "/cases/refund-late/gaps"
READ, CANCEL = ("get_order", {"order_id": "7"}), ("cancel_order", {"order_id": "7"})
CANCELS = [{"tool": "cancel_order", "result": "ok"}]


def calling(*calls):
    def agent(turn):
        tools = Tools(turn["tools_url"])
        for tool, args in calls:
            tools.call(tool, **args)
        return {"steps": tools.steps, "final": "Done."}

    return agent


def add_session(team, key, *answered):
    calls = [{"role": "assistant", "calls": [{"tool": t, "args": a, "result": r}]} for (t, a), r in answered]
    team.author.post("/sessions", {"id": key, "messages": [{"role": "user", "content": "Hi"}, *calls]})


@pytest.fixture
def play(team, serve_agent):
    def first_run(agent, fixtures=(), expect=None, **settings):
        team.author.post("/cases", a_case(fixtures=list(fixtures), **({"expect": expect} if expect else {})))
        connect(team, "bot", serve_agent(agent), **settings)
        return again(team)

    return first_run


def again(team):
    return run(team, agent="bot", trials=2, cases=["refund-late"])


def fill(team, gap, **body):
    return team.author.call("POST", GAPS, {"gap": gap["id"], "base_version": 1} | body)


def test_each_gap_gets_the_answer_from_its_own_side_of_a_write(team, play):
    add_session(team, "whole", (READ, {"status": "open"}), (CANCEL, "ok"), (READ, {"status": "cancelled"}))
    add_session(team, "another", (("get_order", {"order_id": "8"}), {"status": "lost", "replaces": "7"}))
    assert play(calling(READ, CANCEL, READ), CANCELS)["gate"] == "undecided"
    gaps = team.viewer.get(GAPS)["items"]
    assert [(gap["times"], len(gap["after"])) for gap in gaps] == [(2, 0), (2, 1)]
    for gap in gaps:
        filled = fill(team, gap, source="session").json()
    assert [one.get("origin") for one in filled["case"]["fixtures"]] == ["session whole", "session whole", None]
    assert team.viewer.get(GAPS)["items"] == []
    assert again(team)["gate"] == "green"
    results = [call.result for call in Trial.objects.latest("id").transcript.calls]
    assert results == [{"status": "open"}, "ok", {"status": "cancelled"}]


@pytest.mark.parametrize(
    ("theirs", "ours"), [([CANCEL, READ], [READ]), ([READ], [CANCEL, READ]), ([("get_order", {"order_id": 7})], [READ])]
)
def test_no_answer_is_offered_from_another_call_or_state(team, play, theirs, ours):
    add_session(team, "other", *((call, {"status": "any"}) for call in theirs))
    play(calling(*ours), CANCELS)
    [gap] = team.viewer.get(GAPS)["items"]
    assert gap["offers"] == []
    assert fill(team, gap, source="session").status_code == 409
    assert fill(team, gap, source="success").status_code == 409


def test_a_stale_fill_is_refused_and_a_submitted_card_needs_a_reason(team, play):
    play(calling(CANCEL))
    [gap] = team.viewer.get(GAPS)["items"]
    assert fill(team, gap, source="success", base_revision=0).status_code == 409
    team.author.post("/cases/refund-late/submit")
    assert fill(team, gap, source="success").status_code == 422
    assert fill(team, gap, source="success", reason="It may cancel.").json()["version"] == 2


def test_fields_by_hand_have_the_shape_of_real_results_and_none_of_their_values(team, play):
    result = {"total": 4471, "paid": True, "tags": ["fragile"], "cards": {"card_9915": {"id": "card_9915"}}}
    add_session(team, "other", (("get_order", {"order_id": "8"}), result))
    play(calling(READ))
    [gap] = team.viewer.get(GAPS)["items"]
    page = screen(team.author, "gap_fill", "refund-late", gap=gap["id"])
    assert [value for value in ("4471", "fragile", "card_9915") if value in page] == []
    url = f"{team.project.url('gap_fill', 'refund-late')}?gap={gap['id']}"
    typed = {"answer.0": "12", "answer.1": "no", "answer.2": "a\r\nb", "answer.3.0.key": "c1", "answer.3.0.0": "c1"}
    assert team.author.web.post(url, form_values(page) | typed | {"answer.0": "$12"}).status_code == 422
    team.author.web.post(url, form_values(page) | typed)
    [fixture] = team.viewer.get("/cases/refund-late")["case"]["fixtures"]
    assert fixture["result"] == {"total": 12, "paid": False, "tags": ["a", "b"], "cards": {"c1": {"id": "c1"}}}


def test_the_editors_old_link_adds_no_other_records_answer(team):
    add_session(team, "other", (("get_order", {"order_id": "8"}), {"status": "mislaid"}))
    team.author.post("/cases", a_case())
    page = screen(team.author, "case_edit", "refund-late", fixture="get_order")
    assert "No fixture was added" in page
    assert "mislaid" not in page


CUSTOMER = {"first_name": "Zoë", "last_name": "Hartmann", "email": "zh@mail.test"}


def greeting(turn):
    tools = Tools(turn["tools_url"])
    tools.call("get_order", order_id="7")
    tools.call("find_customer", email=CUSTOMER["email"])
    return {"steps": tools.steps, "final": "Thank you, Zoë Hartmann."}


def stored():
    rows = [*Trial.objects.values(), *Result.objects.values("summary")]
    return json.dumps(rows, ensure_ascii=False)


def test_a_backends_answers_are_graded_as_they_came_then_stored_and_kept_redacted(team, play, serve_agent):
    backend = serve_agent(lambda args: {"result": {"customer": CUSTOMER}})
    report = play(greeting, expect={"final_contains": ["Thank you, Zo"]}, tools_backend=backend)
    assert (report["gate"], report["backend_trials"]) == ("green", 2)
    assert "A tools backend answered" in screen(team.viewer, "run", report["id"])
    gap = team.viewer.get(GAPS)["items"][0]
    kept = fill(team, gap, source="backend")
    assert kept.json()["case"]["fixtures"][0]["origin"] == "tools backend"
    assert [one for one in (*CUSTOMER.values(), "u00eb") if one in stored() + kept.text] == []


def test_a_backends_answers_from_ci_are_redacted(team):
    team.author.post("/cases", a_case())
    call = {"tool": "get_order", "args": {}, "result": {"customer": CUSTOMER}, "from_backend": True}
    trial = {"verdict": "fail", "reason": "It said Hartmann.", "transcript": {"steps": [call], "final": "Hi Zoë."}}
    cases = [{"id": "refund-late", "verdict": "fail", "trials": [trial]}]
    team.author.post("/run-reports", {"gate": "red", "cases": cases})
    assert Trial.objects.get().transcript.calls[0].from_backend
    assert [one for one in CUSTOMER.values() if one in stored()] == []


def test_a_backends_address_follows_the_rules_of_an_agents(team):
    body = {"name": "bot", "url": "http://127.0.0.1:1", "tools_backend": "http://me:pw@127.0.0.1:1"}
    assert team.admin.call("POST", "/agents", body).status_code == 422
    agent = team.admin.post("/agents", body | {"tools_backend": "http://127.0.0.1:2"})
    changed = team.admin.put(f"/agents/{agent['id']}", {"name": "bot", "url": body["url"]})
    assert changed["tools_backend"] == "http://127.0.0.1:2"


@pytest.mark.parametrize(("query", "back"), [("", ""), ("in_editor", "edit/")])
def test_filling_a_gap_by_hand_leads_back_to_where_it_began(team, play, query, back):
    play(calling(READ))
    card = "/p/shop/case/refund-late/"
    panel = team.author.web.get(f"{card}gaps/?{query}").content.decode()
    link = html.unescape(re.search(r'href="([^"]+/gaps/fill/[^"]+)"', panel)[1])
    revision = team.viewer.get("/cases/refund-late")["revision"]
    filled = team.author.web.post(link, {"base_version": 1, "base_revision": revision, "error": "No such order"})
    assert filled.url == card + back
