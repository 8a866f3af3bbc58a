"""What a reviewer is shown, and what is kept from them until they have given their verdict."""

import pytest

from tests.support.people import a_case
from triage.actions.projects import update_project
from triage.models.comments import Comment

ID = "refund-late"
CARD = f"/p/shop/case/{ID}/"


def revise(team, base_version=1, reason="Second thoughts.", **fields):
    team.author.put(f"/cases/{ID}", {"case": a_case(**fields), "base_version": base_version, "reason": reason})
    team.author.post(f"/cases/{ID}/submit")


def dispute_id(team):
    return team.viewer.get("/disputes")["items"][0]["id"]


def test_the_diff_is_against_the_version_in_force_however_many_came_between(team):
    team.approved(a_case(severity="high"))
    revise(team, severity="low")
    revise(team, 2, severity="low", title="Only a title")
    read = team.reviewer.get(f"/cases/{ID}/reviews")
    assert (read["compared_with"], [change["loosens"] for change in read["changes"]]) == (1, [True, False])
    for path in (CARD, "/p/shop/reviews/several/"):
        assert "Severity was lowered from high to low" in team.reviewer.web.get(path).text
    assert "Loosens" in team.reviewer.web.get("/p/shop/reviews/").text
    assert team.reviewer.get("/reviews")["items"][0]["loosens"] is True


@pytest.mark.parametrize("verdict", ["approve", "dispute"])
def test_the_other_verdict_shows_only_after_mine(team, verdict):
    team.submitted(a_case())
    team.reviewer.review(ID, verdict, comment="Telling words")
    me, paths = (
        team.other_reviewer,
        ["reviews/", "reviews/several/", "disputes/", f"case/{ID}/", f"case/{ID}/versions/"],
    )
    for page in (me.web.get(f"/p/shop/{path}").text for path in paths):
        assert not any(sign in page for sign in ("Telling words", "1 of 2", "0 of 2", "is-dispute", "is-approve"))
    assert "is-disputed" not in me.web.get("/p/shop/cases/").text
    assert "Telling words" not in str([me.get(path) for path in ("/reviews", "/disputes", f"/cases/{ID}/reviews")])
    assert "Telling words" in team.author.web.get(CARD).text
    me.review(ID)
    assert "Telling words" in me.web.get(CARD).text


def test_a_hidden_dispute_opens_only_for_an_admin_who_could_settle_it(team):
    team.submitted(a_case())
    team.reviewer.review(ID, "dispute", comment="Telling words")
    page = f"/p/shop/disputes/{dispute_id(team)}/"
    assert [one.web.get(page).status_code for one in (team.other_reviewer, team.outsider)] == [403, 404]
    assert "Telling words" not in team.other_reviewer.web.get("/p/shop/disputes/?settle").text
    assert "Telling words" not in team.admin.web.get("/p/shop/reviews/").text
    assert page in team.admin.web.get("/p/shop/disputes/?settle").text
    assert "The reviewer is right" in team.admin.web.get(page).text


@pytest.mark.parametrize("ending", ["replaced", "changed", "upheld", "dismissed"])
def test_a_disputes_page_has_both_positions_and_how_it_ended(team, ending):
    team.submitted(a_case())
    team.reviewer.review(ID, "dispute", comment="Too loose.")
    path = f"/disputes/{dispute_id(team)}"
    team.author.post(f"{path}/replies", {"text": "It is the policy."})
    if ending == "replaced":
        revise(team, reason="Last word.", severity="high")
    elif ending == "changed":
        team.reviewer.review(ID, comment="Last word.")
    else:
        team.admin.post(f"{path}/settle", {"upheld": ending == "upheld", "reason": "Last word."})
    page = team.viewer.web.get(f"/p/shop{path}/").text
    assert all(text in page for text in ("Too loose.", "It is the policy.", "How it ended", "Last word."))
    assert team.viewer.get(path)["ending"] == team.viewer.get("/disputes?ended=true")["items"][0]["ending"] == ending
    assert team.author.call("POST", f"{path}/replies", {"text": "Late."}).status_code == 409


def test_a_comment_stays_with_its_check_until_that_changes(team):
    team.submitted(a_case())
    [check] = team.reviewer.get(f"/cases/{ID}/reviews")["checks"]
    team.reviewer.post(f"/cases/{ID}/comments", {"text": "Even a failed one?", "check": check["ref"]})
    revise(team, expect={"tool_calls": ["lookup"], "tools_not_called": ["refund"]})
    assert [len(comments) for _, comments in team.viewer.web.get(CARD).context["threads"]] == [0, 1]
    revise(team, 2, expect={"tool_calls": ["lookup"]})
    assert "since changed: <q>Must never call refund</q>" in team.viewer.web.get(CARD).text
    assert team.reviewer.call("POST", f"/cases/{ID}/comments", {"text": "?", "check": check["ref"]}).status_code == 409


def test_a_comment_is_no_review_and_needs_an_author_and_some_text(team):
    team.submitted(a_case())
    tries = [(team.viewer, "Hi"), (team.author, " "), (team.author, "x" * 10_001), (team.reviewer, "Hi")]
    statuses = [who.call("POST", f"/cases/{ID}/comments", {"text": text}).status_code for who, text in tries]
    assert statuses == [403, 422, 422, 200]
    assert (team.viewer.get(f"/cases/{ID}/comments")["count"], team.reviewer.get("/reviews")["count"]) == (1, 1)


def test_a_retirement_waits_in_the_inbox_and_keeps_its_reviews_on_the_card(team):
    team.approved(a_case())
    team.author.post(f"/cases/{ID}/retirement", {"reason": "Feature removed."})
    assert [(item["subject"], item["loosens"]) for item in team.reviewer.get("/reviews")["items"]] == [
        ("retirement", True)
    ]
    assert team.reviewer.web.get("/p/shop/reviews/several/").context["items"] == []
    team.approve(ID, subject="retirement", comment="It has gone.")
    assert "It has gone." in team.viewer.web.get(CARD).text


def test_a_known_failure_that_rides_with_a_version_is_shown_where_several_are_approved(team):
    team.author.post("/cases", a_case())
    team.author.post(f"/cases/{ID}/known-failure", {"reason": "Fix due."})
    team.author.post(f"/cases/{ID}/submit")
    assert "also marks it as a known failure" in team.reviewer.web.get("/p/shop/reviews/several/").text


def test_an_approval_given_before_the_team_shrank_can_be_confirmed(team):
    team.submitted(a_case())
    team.admin.review(ID)
    update_project(by=team.admin.member, name="Shop", team_size="solo")
    assert team.admin.review(ID).json()["state"] == "approved"


def test_only_an_admin_is_offered_the_purge_and_it_takes_the_comments(team):
    team.approved(a_case())
    team.author.post(f"/cases/{ID}/comments", {"text": "Personal."})
    assert [f"{CARD}purge/" in one.web.get(CARD).text for one in (team.reviewer, team.admin)] == [False, True]
    team.admin.web.post(f"{CARD}purge/", {"confirm": ID})
    assert not Comment.objects.exists()


def marked_up(text):
    pattern = {"tool": text, "args_match": {text: {"equals": text}}}
    return {
        **dict.fromkeys(("title", "intent", "input", "reference_response", "notes"), text),
        **{key: [text] for key in ("tags", "safety", "follow_ups", "profile_facts")},
        **{key: {text: text} for key in ("entry_state", "metadata")},
        "provenance": {"kind": "imported", "ref": text},
        "attachments": [{"name": text, "media_type": text, "text": text}],
        "fixtures": [pattern | {"result": text}],
        "expect": {"tool_calls": [pattern], "forbidden": [text], "criteria": [{"id": text, "text": text}]},
    }


def test_markup_shows_as_text_on_every_screen(team):
    text = "\"'><blink>{{ 7 }}</blink>"
    for person in (team.author, team.reviewer, team.admin):
        person.member.user.first_name = text
        person.member.user.save()
    team.approved(a_case(**marked_up(text)))
    team.reviewer.review(ID, "dispute", comment=text)
    dispute = f"disputes/{dispute_id(team)}"
    team.author.post(f"/{dispute}/replies", {"text": text})
    team.admin.post(f"/{dispute}/settle", {"upheld": True, "reason": text})
    revise(team, reason=text, **marked_up(f"<blink>{text}"))
    team.author.post(f"/cases/{ID}/retirement", {"reason": text})
    team.author.post(f"/cases/{ID}/known-failure", {"reason": text})
    for check in (None, team.author.get(f"/cases/{ID}/reviews")["checks"][0]["ref"]):
        team.author.post(f"/cases/{ID}/comments", {"text": text, "check": check})
    paths = ["cases/", f"cases/?q={text}&tag={text}&owner={text}", "reviews/", "reviews/several/", "disputes/?ended"]
    for path in [*paths, f"{dispute}/", f"case/{ID}/", f"case/{ID}/v1/", f"case/{ID}/versions/"]:
        page = team.other_reviewer.web.get(f"/p/shop/{path}")
        assert (page.status_code, "<blink" in page.text, "&lt;blink" in page.text) == (200, False, True), path
