from urllib.parse import urlencode

import pytest
from django.db import connection

from tests.support.sessions import a_session, send
from triage.models.sessions import Session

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
