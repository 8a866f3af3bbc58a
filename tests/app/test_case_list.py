"""Finding cases, and acting on several without skipping a rule of review."""

import csv
import io
from urllib.parse import urlencode

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.people import a_case, a_proven_case
from triage.actions.cases import create_case
from triage.core.cases.case import CaseSpec
from triage.models.agents import Agent
from triage.models.audit import AuditEntry
from triage.models.runs import Result, Run
from triage.queries.cases import get_case

LIST = "/p/shop/cases/"
HTMX = {"HX-Request": "true"}


def listed(team, **filters):
    """The ids that the screen lists, which must be those that the API does."""
    shown = [row.case.key for row in team.viewer.web.get(LIST, filters).context["rows"]]
    assert shown == [item["case"]["id"] for item in team.viewer.get(f"/cases?{urlencode(filters)}")["items"]]
    return sorted(shown)


def add_results(team, key, verdicts):
    case, agent = get_case(team.project, key), Agent.objects.get_or_create(project=team.project, name="a")[0]
    for verdict in verdicts:
        run = Run.objects.create(project=team.project, agent=agent, on_current_agent=True, trials_planned=1)
        Result.objects.create(run=run, case=case, version=case.latest, key=key, trials_planned=1, verdict=verdict)
    team.project.cases.filter(key=key).update(last_verdict=verdicts[-1])


def test_search_and_filters_find_the_same_on_the_screen_and_in_the_api(team):
    team.submitted(a_case("a", title="ÉTÉ 退款 100%", tags=["Billing"], severity="high", bucket="policy"))
    team.author.post("/cases", a_case("b", tags=["billing-eu"], safety=["pii"], provenance={"kind": "imported"}))
    team.admin.post("/cases", a_case("c", input="Where is my billing page?", expect={"forbidden": ["voucher"]}))
    team.author.post("/bulk/assign", {"cases": ["b"], "owner": None})
    add_results(team, "a", ["fail"])
    for filters, found in [
        ({"q": "été 退款"}, "a"),
        ({"q": "%"}, "a"),
        ({"q": "VOUCHER where"}, "c"),
        ({"q": "billing"}, "abc"),
        ({"q": "severity"}, ""),
        ({"tag": "billing"}, "a"),
        ({"tag": "pii"}, "b"),
        ({"state": "draft"}, "bc"),
        ({"severity": "high", "bucket": "policy"}, "a"),
        ({"severity": "high", "state": "draft"}, ""),
        ({"bucket": "(none)"}, "bc"),
        ({"provenance": "imported"}, "b"),
        ({"owner": "admin"}, "c"),
        ({"owner": "(none)"}, "b"),
        ({"result": "fail"}, "a"),
        ({"result": "(none)"}, "bc"),
    ]:
        assert listed(team, **filters) == list(found), filters


def test_a_filter_that_means_nothing_is_refused_by_name(team):
    assert "Severity" in team.viewer.web.get(LIST, {"severity": "huge"}, headers=HTMX).text
    assert "severity" in team.viewer.call("GET", "/cases?severity=huge").json()["detail"]


def test_rows_show_recent_results_without_a_query_each(team):
    def queries(path):
        with CaptureQueriesContext(connection) as made:
            assert team.reviewer.web.get(path).status_code == 200
        return len(made)

    paths = [LIST, "/p/shop/reviews/", "/p/shop/reviews/several/"]
    team.submitted(a_case("a"))
    add_results(team, "a", ["error", "error", *["fail"] * 5, "pass", ""])
    assert team.reviewer.web
    with_one = [*map(queries, paths)]
    for key in "bcd":
        team.submitted(a_case(key))
        add_results(team, key, ["pass"])
    assert [*map(queries, paths)] == with_one
    recent = {item["case"]["id"]: item["recent_results"] for item in team.viewer.get("/cases")["items"]}
    assert [one["verdict"] for one in recent["a"]] == ["pass", *["fail"] * 5]
    assert len(recent["b"]) == 1


def test_the_export_holds_the_filtered_cases(team):
    team.author.post("/cases", a_case("a", title="=1+1", tags=["x"]))
    team.author.post("/cases", a_case("b"))
    text = team.viewer.web.get(f"{LIST}export.csv?tag=x").text
    [row] = csv.DictReader(io.StringIO(text.removeprefix("\ufeff")))
    assert (row["id"], row["title"][0] != "=") == ("a", True)
    assert team.viewer.call("GET", "/cases.csv?tag=x").text == text


def test_tagging_a_submitted_version_makes_the_next_one_and_needs_a_reason(team):
    team.approved(a_case("old"))
    team.author.post("/cases", a_case("draft"))
    body = {"cases": ["old", "draft", "missing"], "add": ["q3"]}
    first = team.author.post("/bulk/tag", body)
    assert (first["done"], [one["id"] for one in first["refused"]]) == (["draft"], ["old", "missing"])
    second = team.author.post("/bulk/tag", body | {"reason": "For the audit."})
    assert (second["done"], second["unchanged"]) == (["old"], ["draft"])
    new, old = team.viewer.get("/cases/old/versions")["items"]
    assert (new["state"], new["reason"], new["case"]["tags"]) == ("draft", "For the audit.", ["q3"])
    assert (old["state"], "tags" in old["case"]) == ("approved", False)


def test_tagging_ends_no_dispute_removes_no_safety_tag_and_heeds_the_version_seen(team):
    team.submitted(a_case("a"))
    team.reviewer.review("a", "dispute", comment="No.")
    team.author.post("/cases", a_case("b", safety=["pii"]))
    team.author.post("/cases", a_case("c"))
    body = {"cases": ["a", "b", {"id": "c", "version": 2}], "add": ["x"], "remove": ["pii"], "reason": "So."}
    assert [one["id"] for one in team.author.post("/bulk/tag", body)["refused"]] == ["a", "b", "c"]
    assert team.viewer.get("/disputes")["count"] == 1


def test_a_tag_or_a_copy_does_not_free_a_writer_to_approve_their_own_text(team):
    team.reviewer.post("/cases", a_case("a"))
    team.reviewer.post("/cases/a/submit")
    team.author.post("/cases/a/duplicate")
    team.author.post("/bulk/tag", {"cases": ["a"], "add": ["x"], "reason": "So."})
    assert team.author.post("/bulk/submit", {"cases": ["a", "a-copy"]})["done"] == ["a", "a-copy"]
    assert [team.reviewer.review(*one).status_code for one in (("a", "approve", 2), ("a-copy",))] == [409, 409]


def test_a_duplicate_is_a_draft_that_keeps_its_source_and_must_be_admitted(team):
    team.author.post("/sessions", {"id": "s", "messages": [{"role": "user", "content": "Hello"}]})
    session = team.project.sessions.get()
    create_case(by=team.author.member, spec=CaseSpec.from_json(a_case("a")), source=session, needs_admission=True)
    assert team.author.web.post("/p/shop/case/a/duplicate/", {"version": 1}).url == "/p/shop/case/a-copy/"
    assert team.author.post("/cases/a/duplicate")["case"]["id"] == "a-copy-2"
    copy = get_case(team.project, "a-copy")
    assert (copy.state, copy.source, copy.needs_admission) == ("draft", session, True)
    team.author.post("/cases/a-copy/submit")
    [refused] = team.reviewer.post("/bulk/approve", {"cases": [{"id": "a-copy", "version": 1}]})["refused"]
    assert "has not been seen to fail" in refused["reason"]
    assert team.reviewer.web.get("/p/shop/reviews/several/").context["items"] == []


def test_submitting_several_names_those_that_are_unfinished(team):
    team.author.post("/cases", a_case("a"))
    team.author.post("/cases", a_case("b", expect=None))
    page = team.author.web.post(f"{LIST}bulk/", {"action": "submit", "picks": ["a:1", "b:1"]}, follow=True)
    assert "Submitted 1 case." in page.text
    assert "b cannot be submitted: it has no check" in page.text


def test_all_that_match_are_taken_only_while_they_are_as_many_as_was_shown(team):
    for key, tags in (("a", ["x"]), ("b", ["x"]), ("c", [])):
        team.author.post("/cases", a_case(key, tags=tags))
    form = {"action": "assign", "owner": "viewer"}
    assert team.author.web.post(f"{LIST}bulk/?tag=x", form | {"matching": 1}).status_code == 409
    assert team.author.web.post(f"{LIST}bulk/?tag=x", form | {"matching": 2}).url == f"{LIST}?tag=x"
    assert listed(team, owner="viewer") == ["a", "b"]


def test_approving_several_records_a_review_each_of_only_the_versions_seen(team):
    for key in "abcd":
        team.submitted(a_proven_case(key))
    team.author.put("/cases/c", {"case": a_proven_case("c", severity="low"), "base_version": 1, "reason": "Meanwhile."})
    team.author.post("/cases/c/submit")
    team.reviewer.review("d", "dispute", comment="No.")
    team.reviewer.web.post("/p/shop/reviews/several/", {"picks": ["a:1", "b:1", "c:1", "d:1"], "comment": "Read."})
    given = AuditEntry.objects.filter(action="version.approval_given")
    assert sorted(given.values_list("subject", flat=True)) == ["a", "b"]
    assert team.viewer.get("/cases/a/reviews")["proposals"][0]["reviews"][0]["comment"] == "Read."
    assert listed(team, state="in_review") == ["a", "b", "c"]
    assert team.reviewer.call("POST", "/bulk/approve", {"cases": ["c"]}).status_code == 422


def test_bulk_routes_need_their_roles_and_stay_in_their_project(team):
    team.submitted(a_case("a"))
    seen = {"cases": [{"id": "a", "version": 1}]}
    for person, path, more in [
        (team.viewer, "/bulk/tag", {"add": ["x"]}),
        (team.viewer, "/bulk/assign", {"owner": None}),
        (team.viewer, "/bulk/submit", {}),
        (team.viewer, "/cases/a/duplicate", {}),
        (team.author, "/bulk/approve", {}),
    ]:
        assert person.call("POST", path, seen | more).status_code == 403
    assert team.author.call("POST", "/bulk/assign", seen | {"owner": "outsider"}).status_code == 404
    assert team.outsider.call("POST", "/bulk/approve", seen, slug="elsewhere").json()["done"] == []


@pytest.mark.parametrize("picks", [[], ["a"], ["a:x"], ["a\x00:1"]])
def test_an_empty_or_unreadable_choice_is_refused(team, picks):
    assert team.author.web.post(f"{LIST}bulk/", {"action": "submit", "picks": picks}).status_code == 422
