"""What an admin is shown before redacting or erasing, and what each choice does."""

import pytest

from tests.support.docs import example
from tests.support.people import a_case
from tests.support.runs import screen
from tests.support.sessions import a_session, send
from tests.support.tables import tables_holding
from triage.models.agents import Agent, CannedCase

RECORD = {"order": 7, "memo": "behind the hollyhocks"}


def shown_cases(team, **body):
    return [case["id"] for case in team.admin.post("/erasures/preview", body)["cases"]]


@pytest.mark.parametrize(
    ("stored", "text", "is_found"),
    [
        ("Ask XIOMARA.", "xiomara", True),
        ("Ask\nxiomara", "Xiomara", True),
        ("A xiomarathon", "Xiomara", False),
        ("Спросите ЖАННУ", "Жанну", True),
        ("Ask ZOË", "zoë", True),
        ("请找王小明退款", "王小明", True),
        ('Flat "B"\nElm Row', 'Flat "B"\r\nElm Row', True),
        ("Ask ab", "a%b_", False),
    ],
)
def test_a_text_is_found_as_redaction_would_find_it(team, stored, text, is_found):
    team.author.post("/cases", a_case(input=stored))
    assert shown_cases(team, text=text) == (["refund-late"] if is_found else [])


def test_another_projects_rows_are_neither_shown_nor_changed(team):
    team.outsider.call("POST", "/cases", a_case(input="Ask Xiomara"), slug="elsewhere")
    team.outsider.call("POST", "/sessions", a_session(says="Ask xiomara"), slug="elsewhere")
    shown = team.admin.post("/erasures/preview", {"text": "Xiomara"})
    assert not any(shown.values())
    assert team.admin.call("POST", "/erasures", {"text": "Xiomara", "sessions": ["s1"]}).status_code == 404


def test_an_old_version_a_comment_and_a_recording_each_count(team):
    team.submitted(a_case("old", input="Ask Xiomara"))
    team.author.put("/cases/old", {"case": a_case("old"), "base_version": 1, "reason": "No name."})
    team.submitted(a_case("remarked"))
    team.reviewer.review("remarked", comment="As Xiomara said.")
    team.author.post("/cases", a_case("recorded"))
    agent = Agent.objects.create(project=team.project, name="tape", kind="recorded")
    for key in ("recorded", "no-such-case"):
        CannedCase.objects.create(agent=agent, key=key, count=1, entries=["Hello Xiomara"])
    shown = team.admin.post("/erasures/preview", {"text": "Xiomara"})
    assert {case["id"]: case["text_in"] for case in shown["cases"]} == {
        "old": ["its card"],
        "recorded": ["an agent's recording of it"],
        "remarked": ["its reviews"],
    }
    assert shown["elsewhere"] == [{"what": "Agents' recordings", "count": 1, "notes": False}]


def test_a_fixture_with_no_origin_is_known_by_its_answer_unless_that_tells_nothing(team):
    send(team.author, a_session(calls=[("lookup", {"order": 7}, RECORD), ("refund", {"order": 7}, "done")]))
    team.author.post("/cases", a_case("copied", fixtures=[{"tool": "lookup", "result": RECORD}]))
    team.author.post("/cases", a_case("unrelated"))
    assert shown_cases(team, erase="s1") == ["copied"]


def test_a_cards_intent_counts_if_only_this_session_says_one_of_its_words(team):
    send(team.author, a_session(says="hollyhock refund"), a_session("s2", says="kettle refund"))
    team.author.post("/cases", a_case("named", intent="hollyhock refund"))
    team.author.post("/cases", a_case("common", intent="kettle refund"))
    assert shown_cases(team, erase="s1") == ["named"]
    team.admin.post("/erasures", {"erase": "s1", "cases": {"named": "redraft"}})
    assert team.viewer.get("/cases/named")["case"]["intent"] == "refund"
    assert tables_holding("ollyhock") == set()


def test_replacing_a_word_in_a_check_cannot_leave_a_weaker_case_in_force(team):
    team.approved(a_case())
    team.approved(a_case("other", fixtures=[], input="Hello", expect={"final_contains": ["Hi"]}))
    team.author.post("/releases")
    done = team.admin.post("/erasures", {"text": "refund", "cases": {"refund-late": "redraft"}})
    assert team.viewer.get(f"/cases/{done['drafts'][0]}")["state"] == "draft"
    assert team.viewer.call("GET", "/releases/latest").status_code == 409


def test_a_clean_draft_keeps_its_variants_and_its_writers_still_cannot_approve_it(team):
    team.reviewer.post("/cases", a_case("for-xiomara", input="Ask Xiomara"))
    team.author.post("/cases", a_case("typo", parent="for-xiomara"))
    parent, variant = team.admin.post("/erasures", {"text": "Xiomara", "cases": {"for-xiomara": "redraft"}})["drafts"]
    assert team.viewer.get(f"/cases/{variant}")["case"]["parent"] == parent
    assert tables_holding("xiomara") == set()
    team.author.post(f"/cases/{parent}/submit")
    assert team.reviewer.review(parent).status_code in (403, 409)


def test_a_release_can_be_withdrawn_while_its_case_is_kept(team):
    team.approved(a_case(input="Ask Xiomara"))
    team.author.post("/releases")
    assert team.admin.post("/erasures", {"text": "Xiomara", "releases": ["v1"]})["withdrawn"] == ["v1"]
    assert team.viewer.get("/cases/refund-late")["state"] == "approved"
    assert "triage_releasefile" not in tables_holding("xiomara")


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({}, 422, "Give the text"),
        ({"text": "?"}, 422, "from 2 to 500"),
        ({"erase": "s1", "notes": True}, 422, "Give the text"),
        ({"erase": "s1", "cases": {"innocent": "purge"}}, 409, "holds no copy"),
        ({"erase": "s1", "releases": ["v9"]}, 409, "holds no copy"),
        ({"erase": "s1", "cases": {"own": "redraft"}}, 422, "made from this session"),
        ({"erase": "s1", "text": "expect", "cases": {"innocent": "redraft"}}, 422, "no valid case"),
    ],
)
def test_a_choice_that_cannot_be_followed_changes_nothing(team, body, status, cause):
    send(team.author, a_session())
    team.author.post("/cases", a_case("innocent"))
    team.author.post("/cases", a_case("own", provenance={"kind": "production", "ref": "s1"}))
    refused = team.admin.call("POST", "/erasures", body)
    assert refused.status_code == status
    assert cause in refused.json()["detail"]
    assert (team.project.sessions.count(), team.project.cases.count()) == (1, 2)


def test_an_author_who_redacts_is_told_of_the_cases_and_changes_none(team):
    send(team.author, a_session(says="Ask xiomara"))
    team.approved(a_case(input="Ask Xiomara"))
    pk = team.project.sessions.get().pk
    team.author.web.post(team.project.url("session_redact", pk), {"text": "Xiomara"})
    assert "It is still in 1 case. Ask an admin" in screen(team.author, "session", pk)
    assert team.viewer.get("/cases/refund-late")["case"]["input"] == "Ask Xiomara"


def test_the_example_in_the_docs(team):
    send(team.author, a_session("chat-1", says="For hollyhock"), a_session("chat-2", says="Has hollyhock paid?"))
    team.approved(a_case(input="A refund for Hollyhock"))
    done = team.admin.post("/erasures", example("docs/erasure.md", "erasure"))
    assert done == {"erased": True, "places": 1, "purged": 1, "drafts": ["refund-late"], "withdrawn": []}
    assert tables_holding("ollyhock") == set()
