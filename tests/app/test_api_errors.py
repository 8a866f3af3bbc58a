import pytest
from django.test import Client

from tests.support.people import a_case


def test_a_missing_wrong_or_foreign_token_is_refused(team):
    team.author.post("/cases", a_case())
    for headers in ({}, {"Authorization": "Bearer gld_wrong"}):
        assert Client().get("/api/v1/projects/shop/cases", headers=headers).status_code == 401
    assert team.outsider.call("GET", "/cases/refund-late").status_code == 404
    assert team.outsider.call("GET", "/cases/refund-late", slug="elsewhere").status_code == 404


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("POST", "/cases", "{", 422, "not valid JSON"),
        ("POST", "/cases", "[]", 422, "should be an object"),
        ("POST", "/cases", "[" * 5000, 422, "nested"),
        ("POST", "/cases", a_case("other", severty="high"), 422, 'did you mean "severity"'),
        ("POST", "/cases", a_case("a--noise-0123456789ab", parent="a"), 422, "id of a variant"),
        ("POST", "/cases", a_case(), 409, "already"),
        ("PUT", "/cases/refund-late", "{", 422, "not valid JSON"),
        ("PUT", "/cases/refund-late", {"case": {}}, 422, "base_version"),
        ("POST", "/cases/refund-late/reviews", {"version": 10**30, "verdict": "approve"}, 404, "no version"),
        ("POST", "/runs", {"agent": "nobody", "in_force": True}, 404, 'agent "nobody"'),
        ("GET", "/cases/a%00b", None, 422, "NUL"),
        ("GET", "/cases?limit=0", None, 422, "limit"),
        ("GET", "/nothing", None, 404, "nothing"),
    ],
)
def test_an_error_has_its_status_and_says_why(team, method, path, body, status, cause):
    team.author.post("/cases", a_case())
    response = team.admin.call(method, path, body)
    assert response.status_code == status
    assert cause in response.json()["detail"]


def test_text_that_a_database_cannot_hold_is_stored_alike_on_both(team):
    made = team.author.post("/cases", a_case(title="a\x00b\ud800c"))
    assert made["case"]["title"] == team.viewer.get("/cases/refund-late")["case"]["title"] == "a\ufffdb\ufffdc"


def test_lists_are_paged(team):
    for n in range(3):
        team.author.post("/cases", a_case(f"case-{n}"))
    page = team.viewer.get("/cases?limit=2&offset=2")
    assert (page["count"], len(page["items"])) == (3, 1)


def test_the_api_describes_itself(client):
    assert client.get("/api/v1/docs").status_code == 200
    assert "/api/v1/projects/{slug}/cases/{case_id}/reviews" in client.get("/api/v1/openapi.json").json()["paths"]


def test_real_conversations_upload_once_and_keep_their_flags(team, public_data):
    data = (public_data / "tau-airline/sessions.jsonl").read_bytes()
    assert team.author.post("/sessions", data) == {"created": 200, "updated": 0, "duplicates": 0, "rejected": []}
    assert team.author.post("/sessions", data) == {"created": 0, "updated": 0, "duplicates": 200, "rejected": []}
    assert [team.viewer.get(f"/sessions?limit=1{more}")["count"] for more in ("", "&flagged=true")] == [200, 116]
