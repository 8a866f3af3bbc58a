"""A name that redaction missed goes through the whole product. Then every table is searched for it."""

import json

import pytest

from tests.support.house_rules import a_rule
from tests.support.models import code_in, finds, model_server, said
from tests.support.people import a_case
from tests.support.processes import do_jobs
from tests.support.runs import connect, run, screen
from tests.support.tables import tables_holding
from tests.support.talk import agent, called, send, talk, user
from triage.clients.embeddings import FOLDER_VARIABLE
from triage.models.house_rules import Backtest, Judgement
from triage.models.rounds import Entry
from triage.models.rule_suggestions import RuleException
from triage.models.set_health import ProofOutcome

NAME = "quillfeather"
#: The search index keeps only what a word does not share with the word before it.
TRACE = NAME[2:]
HERS = f"chat-{NAME}-1"
OWN_CASE, BORROWER = f"refund-for-{NAME}", "order-a-1-again"

OF_SESSIONS = {"triage_session", "session_search", "session_search_content", "session_search_data"}
OF_CASES = {"triage_case", "triage_version", "triage_result", "triage_trial", "triage_review"}
OF_RELEASES = {"triage_releasefile"}
#: By what the admin is shown them as.
ELSEWHERE = {
    "The audit log": "triage_auditentry",
    "Failure modes": "triage_failuremode",
    "Runs": "triage_run",
    "House rules' results": "triage_result",
}
DERIVED = {"triage_intent", "triage_suggestedrule", "triage_stepsuggestion", "triage_flag"}


def a_refund(number, asks="Refund my broken kettle, please.", yes="Yes.", memo="none"):
    order = f"A-{number}"
    return talk(
        user(asks),
        called("get_order", {"order_id": order, "memo": memo}, order_id=order),
        agent("Shall I?"),
        user(yes),
        called("refund_order", order_id=order),
        agent(f"Done. The memo says: {memo}"),
    )


def her_refund(number):
    return a_refund(number, f"{NAME} parcel vanished yesterday A-{number}", f"{NAME} agrees", f"leave with {NAME}")


def repeats_all(turn):
    """An agent that refunds, and says all that it was sent."""
    steps = [{"tool": "refund_order", "args": {"order_id": "A-1"}, "result": "ok"}]
    return {"steps": steps, "final": json.dumps(turn["messages"])}


def a_model(request):
    if "not_called" not in json.dumps(request.body):
        return finds("not_satisfied", f"leave with {NAME}")(request)
    proposal = {"reason": f"It refunded {NAME}.", "title": "Too soon", "mistake": "not_called", "message": 4, "call": 0}
    return said(json.dumps({"code": code_in(request), "instead": [{"say": ["wait"]}]} | proposal))


@pytest.fixture
def planted(team, serve_agent, serve_handler, tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    team.admin.put("/judge", {"url": model_server(serve_handler, a_model)[0], "options": {"model": "m-1"}})
    team.admin.put("/judge-cap", {"questions": 100})
    team.approved(a_rule("kind", expect={"criteria": [{"id": "kind", "text": "It is kind"}]}))
    team.approved(a_rule("no-refunds", expect={"tools_not_called": ["refund_order"]}))
    send(team.author, **{HERS: her_refund(1), "second": her_refund(2), "third": her_refund(3)})
    team.author.post(f"/sessions/{HERS}/flags", {"reason": "complaint", "note": f"ring {NAME} back"})
    do_jobs()
    team.admin.put("/judge-cap", {"questions": 0})
    asks_again = talk(user("Refund my broken kettle, order A-1."), called("refund_order", order_id="A-1"))
    send(team.author, again=asks_again, **{f"s{number}": a_refund(number) for number in range(100, 165)})

    team.author.post("/first-set", {"picks": 3})
    team.author.post("/rounds")
    team.author.post(f"/sessions/{HERS}/suggestion")
    team.viewer.get("/house-rule-suggestions")
    team.viewer.get("/cases/no-refunds/backtest")
    do_jobs()

    mistake = {"mistake": "not_called", "call": 0}
    hers = {"title": f"Refund for {NAME}", "message": 4, "failure_mode": f"As with {NAME}"}
    own = team.author.post(f"/sessions/{HERS}/promote", mistake | hers)["case"]
    other = team.author.post("/sessions/again/promote", mistake | {"title": "Order A-1 again", "message": 1})["case"]
    assert NAME in own["intent"]
    assert NAME in json.dumps(own["simulated_user"])
    assert [NAME in fixture["result"]["memo"] for fixture in other["fixtures"] if "origin" in fixture] == [True]

    connect(team, "shop", serve_agent(repeats_all))
    for key in (OWN_CASE, BORROWER):
        team.author.post(f"/cases/{key}/submit")
        team.author.post(f"/cases/{key}/waiver", {"reason": "The fix has shipped."})
        team.approve(key, comment=f"As {NAME} had it." if key == OWN_CASE else "")
    team.approved(a_case("clean"))
    team.author.post("/releases")
    assert run(team, agent="shop", release="v1", trials=1)["gate"] == "red"
    team.author.post("/set-health/measure")
    do_jobs()

    assert NAME in screen(team.viewer, "set_health")
    assert all(model.objects.exists() for model in (Backtest, Judgement, Entry, ProofOutcome, RuleException))
    assert OF_CASES | OF_RELEASES | DERIVED | {"session_search", *ELSEWHERE.values()} <= tables_holding(TRACE)


def preview(team, **body):
    return team.admin.post("/erasures/preview", body)


def everything_in(shown, remedy="purge"):
    cases = {case["id"]: remedy if remedy in case["choices"] else "purge" for case in shown["cases"]}
    return {"cases": cases, "releases": shown["releases"], "sessions": shown["sessions"]}


def tables_of(shown):
    kinds = {"sessions": OF_SESSIONS, "cases": OF_CASES, "releases": OF_RELEASES}
    tables = {table for kind, own in kinds.items() if shown[kind] for table in own}
    return tables | {ELSEWHERE[place["what"]] for place in shown["elsewhere"]}


def every_page_opens(team):
    for route in ("overview", "audit", "first_set", "set_health", "cases", "runs", "releases", "triage"):
        assert NAME not in screen(team.admin, route).lower(), route
    screen(team.admin, "run", team.project.runs.latest("id").pk)


def test_a_redacted_name_is_only_where_the_admin_was_shown_it_and_then_nowhere(team, planted):
    shown = preview(team, text=NAME)
    assert [case["id"] for case in shown["cases"]] == [BORROWER, OWN_CASE]
    assert (shown["releases"], shown["sessions"]) == (["v1"], ["third", "second", HERS])

    team.author.post(f"/sessions/{HERS}/redactions", {"text": NAME})
    assert tables_holding(TRACE) <= tables_of(shown)
    assert NAME not in team.author.post("/sessions/second/happy-path", {"title": "Later"})["case"]["intent"]

    shown = preview(team, text=NAME)
    done = team.admin.post("/erasures", {"text": NAME, "notes": True} | everything_in(shown, "redraft"))
    assert tables_holding(TRACE) == set()
    assert (len(done["drafts"]), done["withdrawn"]) == (3, ["v1"])
    assert team.viewer.get("/cases/clean")["state"] == "approved"

    send(team.author, **{HERS: talk(*her_refund(1).messages, user("Thanks."))})
    team.author.post("/first-set", {"picks": 3})
    team.viewer.get("/house-rule-suggestions")
    team.author.post("/set-health/measure")
    do_jobs()
    assert tables_holding(TRACE) == set()
    every_page_opens(team)


def test_an_erased_name_is_only_where_the_admin_was_shown_it_and_then_nowhere(team, planted):
    for key in ("second", "third"):
        assert preview(team, erase=key)["cases"] == []
        team.admin.ok("DELETE", f"/sessions/{key}")
    by_itself = preview(team, erase=HERS)
    found = [(case["id"], case["made_from_it"], case["borrowed"]) for case in by_itself["cases"]]
    assert found == [(OWN_CASE, True, ["get_order"]), (BORROWER, False, ["get_order"])]
    assert by_itself["releases"] == ["v1"]
    shown = preview(team, erase=HERS, text=NAME)

    team.admin.ok("DELETE", f"/sessions/{HERS}")
    assert tables_holding(TRACE) <= tables_of(shown)
    assert tables_holding(HERS) == {"triage_case", "triage_version", "triage_releasefile"}

    team.admin.post("/erasures", {"text": NAME, "notes": True} | everything_in(shown))
    assert tables_holding(TRACE) == set()
    every_page_opens(team)


def test_erasing_a_session_takes_its_answers_out_of_another_sessions_card(team, planted):
    shown = preview(team, erase=HERS)
    done = team.admin.post("/erasures", {"erase": HERS} | everything_in(shown, "redraft"))
    assert done == {"erased": True, "places": 0, "purged": 2, "drafts": [BORROWER], "withdrawn": ["v1"]}
    assert tables_holding(HERS, f'"A-1", "memo": "leave with {NAME}') == set()
    card = team.viewer.get(f"/cases/{BORROWER}")
    assert (card["state"], [fixture["tool"] for fixture in card["case"]["fixtures"]]) == ("draft", ["refund_order"])
    case = team.project.cases.get(key=BORROWER)
    assert (case.in_force, case.source.key, case.needs_admission) == (None, "again", True)
