from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
from django.apps import apps
from django.db import connection

from tests.support.sessions import a_session, send
from tests.support.tables import tables_holding
from tests.support.triage import migration
from triage.models.sessions import Flag, Session
from triage.views import sessions as session_views

SESSIONS = [
    a_session(
        "a", "Was my Café order refunded?", [("issue_refund", {"order": "#W8821"}, "line\nbreak")], status="done"
    ),
    a_session("b", "退款在哪里 88210", [("issue", {}, "ok")], agent_version="2.0", started_at="2024-03-01T23:59:00Z"),
    a_session("c", "Cancel OR else", flags=[{"reason": "complaint"}], started_at="2024-03-02T00:00:00Z"),
]
FINDS = [
    ({"q": "REFUND cafe"}, "a"),
    ({"q": "#w8821 break"}, "a"),
    ({"q": "8821"}, ""),
    ({"q": "退款"}, "b"),
    ({"q": "refund cancel"}, ""),
    ({"q": "cancel\" OR '*:& \\ (else"}, "c"),
    ({"q": "%"}, ""),
    ({"tool": "issue"}, "b"),
    ({"status": "done"}, "a"),
    ({"agent_version": "2.0", "q": "way"}, "b"),
    ({"flag": "complaint"}, "c"),
    ({"until": "2024-03-01"}, "b"),
    ({"since": "2024-03-02"}, "ca"),
    ({"flagged": "true", "q": "way"}, "c"),
]


def found(team, **asked):
    return "".join(session["id"] for session in team.viewer.get(f"/sessions?{urlencode(asked)}")["items"])


def test_the_screen_and_the_api_find_the_same_sessions_of_this_project_only(team):
    send(team.author, *SESSIONS)
    team.outsider.call("POST", "/sessions", SESSIONS[0] | {"id": "x"}, slug="elsewhere")
    for asked, expected in FINDS:
        page = team.viewer.web.get(team.project.url("sessions"), asked).context["page"]
        assert found(team, **asked) == "".join(row.key for row in page.rows) == expected, asked


def test_an_updated_session_is_found_by_its_new_words_only(team):
    send(team.author, a_session("a", "apples"))
    send(team.author, a_session("a", "pears"))
    assert (found(team, q="apples"), found(team, q="pears")) == ("", "a")


def test_a_session_of_more_words_than_the_index_holds_is_stored_and_found_by_what_was_said(team):
    send(team.author, a_session("a", "apples", [("list", {}, " ".join(f"item{n:x}é" for n in range(90_000)))]))
    assert found(team, q="apples", tool="list") == "a"


@pytest.mark.parametrize("asked", [{"since": "soon"}, {"flag": "angry"}])
def test_a_filter_that_cannot_be_read_is_refused_and_not_ignored(team, asked):
    send(team.author, *SESSIONS)
    assert team.viewer.call("GET", f"/sessions?{urlencode(asked)}").status_code == 422
    page = team.viewer.web.get(team.project.url("sessions"), asked)
    assert (page.context["page"].rows, 'role="alert"' in page.text) == ([], True)


@pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite rebuilds a table to alter it")
def test_the_index_outlives_a_rebuild_of_the_sessions_table(transactional_db, team):
    send(team.author, a_session("a", "apples"))
    with connection.schema_editor() as editor:
        editor._remake_table(Session)
    send(team.author, a_session("b", "apples"))
    assert found(team, q="apples") == "ba"


def test_a_search_of_several_pages_counts_only_this_project_s_sessions(team):
    send(team.author, *(a_session(f"q{n}", says="A quokka") for n in range(4)), a_session("other", says="A wombat"))
    team.outsider.call("POST", "/sessions", a_session(says="A quokka"), slug="elsewhere")
    team.admin.ok("DELETE", "/sessions/q0")
    team.author.post("/sessions/q1/flags", {"reason": "other"})
    asked = ("", "&offset=2", "&offset=9", "&flagged=false", "&flag=other")
    assert [team.viewer.get(f"/sessions?q=quokka&limit=1{more}")["count"] for more in asked] == [3, 3, 3, 2, 1]


def test_the_session_with_that_very_id_comes_first_if_it_meets_the_filters(team):
    send(team.author, a_session("chat-1"), *(a_session(f"chat-{n}-1") for n in range(30)))
    page = team.viewer.web.get(team.project.url("sessions"), {"q": " chat-1 "})
    assert [row.key for row in page.context["page"].rows[:2]] == ["chat-1", "chat-29-1"]
    assert page.context["count"] == "31 sessions"
    answer = team.viewer.get("/sessions?q=chat-1&limit=1")
    assert (answer["items"][0]["id"], answer["count"]) == ("chat-1", 31)
    assert found(team, q="chat-1", flagged="true") == ""


@pytest.mark.parametrize("key", ["---", "ann@example.org"])
def test_an_id_that_has_no_words_or_was_redacted_is_found_too(team, key):
    send(team.author, a_session(key), a_session("other"))
    assert found(team, q=key) == team.project.sessions.earliest("id").key
    assert found(team, q=key, status="done") == ""


def test_the_list_counts_all_its_pages_and_a_search_stops_counting(team, monkeypatch):
    monkeypatch.setattr(session_views, "MOST_COUNTED", 26)
    send(team.author, *(a_session(f"s{n}", flags=[{"reason": "other"}] * (n < 2)) for n in range(30)))
    for asked, count in [
        ({}, "30 sessions"),
        ({"page": 2}, "30 sessions"),
        ({"flagged": "true"}, "2 sessions"),
        ({"q": "order"}, "More than 26 sessions"),
    ]:
        assert f'id="session-count">{count}<' in team.viewer.web.get(team.project.url("sessions"), asked).text


def test_a_flags_note_is_searched_however_it_came_and_for_as_long_as_it_stands(team):
    team.author.post("/sessions/b/flags", {"reason": "other", "note": "Came early"})
    send(team.author, a_session("a", flags=[{"reason": "other", "note": "Came along"}]), a_session("b"))
    send(team.author, a_session("c", reply="Which one?"))
    team.author.post("/sessions/a/flags", {"reason": "other", "note": "Added later"})
    team.admin.put("/flag-rules", {"rules": {"on": ["abandoned"]}, "apply_to_recent": True})
    send(team.author, a_session("a", "Sent again"))
    asked = ("early", "along later again", "never answered")
    assert [found(team, q=words) for words in asked] == ["b", "a", "c"]
    send(team.author, a_session("c"))
    assert found(team, q="never answered") == ""


def test_a_note_leaves_the_index_when_it_is_redacted_or_its_session_erased(team):
    send(team.author, a_session("a"))
    team.author.post("/sessions/a/flags", {"reason": "other", "note": "hollyhock@example.org, zygomorphic marzipan"})
    team.author.post("/sessions/a/redactions", {"text": "zygomorphic"})
    assert (found(team, q="marzipan"), tables_holding("hollyhock", "zygomorphic")) == ("a", set())
    team.admin.ok("DELETE", "/sessions/a")
    assert tables_holding("marzipan") == set()


def test_an_upgrade_indexes_the_notes_that_were_stored_before(team):
    send(team.author, a_session("a", "apples"), a_session("b"))
    Flag.objects.create(session=team.project.sessions.get(key="a"), reason="other", note="Crème BRÛLÉE 退款")
    migration("index_notes")(apps, SimpleNamespace(connection=connection))
    assert found(team, q="apples creme brulee 款") == "a"
