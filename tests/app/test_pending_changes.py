"""One change does not undo or hide another in silence: a colleague's save, a pending proposal, a version's reason."""

import json

import pytest

from tests.support.people import a_case, a_proven_case

ID = "refund-late"
CARD, BATCH = f"/p/shop/case/{ID}/", "/p/shop/reviews/several/"


def put(person, title, **more):
    return person.call("PUT", f"/cases/{ID}", {"case": a_case(title=title), "base_version": 1} | more)


def revise(team, base_version, reason, **fields):
    team.author.put(f"/cases/{ID}", {"case": a_case(**fields), "base_version": base_version, "reason": reason})
    team.author.post(f"/cases/{ID}/submit")


def tag(team):
    team.author.post("/bulk/tag", {"cases": [ID], "add": ["billing"], "reason": "Tagging."})
    team.author.post(f"/cases/{ID}/submit")


def test_the_second_of_two_people_who_put_a_draft_from_one_reading_is_refused(team):
    team.author.post("/cases", a_case())
    for number in range(2):
        for person in (team.reviewer, team.admin):
            person.get(f"/cases/{ID}")
        assert put(team.reviewer, f"First {number}").status_code == 200
        refused = put(team.admin, "Second")
        assert (refused.status_code, "reviewer saved this draft" in refused.json()["detail"]) == (409, True)
        assert team.viewer.get(f"/cases/{ID}")["case"]["title"] == f"First {number}"


def test_a_lone_client_saves_again_and_again_with_one_base_version(team):
    team.author.post("/cases", a_case())
    assert [put(team.admin, title).status_code for title in "abc"] == [200, 200, 200]


@pytest.mark.parametrize("path", [f"/cases/{ID}", "/cases", f"/cases/{ID}/versions"])
def test_a_client_that_has_read_a_colleagues_save_needs_no_base_revision(team, path):
    team.author.post("/cases", a_case())
    put(team.author, "Theirs")
    assert put(team.reviewer, "Theirs").status_code == 200
    assert put(team.admin, "Mine").status_code == 409
    team.admin.get(path)
    assert put(team.admin, "Mine").status_code == 200


def test_a_save_that_was_no_put_refuses_only_those_who_are_known_to_have_missed_it(team):
    team.author.post("/cases", a_case())
    team.reviewer.get(f"/cases/{ID}")
    team.other_reviewer.post("/bulk/tag", {"cases": [ID], "add": ["billing"]})
    assert [put(person, "Mine").status_code for person in (team.author, team.reviewer)] == [409, 409]
    assert put(team.admin, "Read with a viewer's token").status_code == 200


def test_base_revision_tells_one_persons_two_clients_apart(team):
    revision = team.author.post("/cases", a_case())["revision"]
    assert [put(team.author, title, base_revision=revision).status_code for title in "ab"] == [200, 409]


@pytest.mark.parametrize(("path", "subject"), [("retirement", "retirement"), ("known-failure", "known_failure")])
def test_approving_a_tag_leaves_a_proposal_waiting_with_its_approval(team, path, subject):
    team.approved(a_case())
    team.author.post(f"/cases/{ID}/{path}", {"reason": "Feature removed."})
    team.reviewer.review(ID, subject=subject)
    tag(team)
    assert team.approve(ID, 2)["version_in_force"] == 2
    assert [item["subject"] for item in team.other_reviewer.get("/reviews")["items"]] == [subject]
    assert team.project.audit.get(action=f"{subject}.carried_over").facts == {"version": 2, "keeps_approvals": True}
    case = team.other_reviewer.review(ID, version=2, subject=subject).json()
    assert case["state"] == "retired" if subject == "retirement" else case["known_failing"]


def test_a_retirement_needs_its_approvals_again_once_the_case_tests_something_else(team):
    team.approved(a_case())
    team.author.post(f"/cases/{ID}/retirement", {"reason": "Out of date."})
    team.reviewer.review(ID, subject="retirement")
    revise(team, 1, "Brought up to date.", input="Refund order 8.")
    team.approve(ID, 2)
    assert team.other_reviewer.review(ID, version=2, subject="retirement").json()["state"] == "approved"
    assert [item["subject"] for item in team.reviewer.get("/reviews")["items"]] == ["retirement"]
    assert team.reviewer.review(ID, version=2, subject="retirement").json()["state"] == "retired"


def test_a_dispute_of_a_retirement_outlasts_a_new_version(team):
    team.approved(a_case())
    team.author.post(f"/cases/{ID}/retirement", {"reason": "Out of date."})
    team.admin.review(ID, "dispute", subject="retirement", comment="We need it.")
    tag(team)
    team.approve(ID, 2)
    assert team.approve(ID, 2, subject="retirement")["state"] == "approved"


def by_an_import(team):
    team.author.post("/case-imports?reason=Tagging.", json.dumps(a_case(severity="low", tags=["billing"])))
    team.author.post(f"/cases/{ID}/submit")


@pytest.mark.parametrize("change_in_bulk", [tag, by_an_import])
def test_a_bulk_change_keeps_the_reason_of_the_version_that_it_replaces(team, change_in_bulk):
    team.approved(a_case(severity="high"))
    revise(team, 1, "It harms nobody.", severity="low")
    change_in_bulk(team)
    assert team.viewer.get(f"/cases/{ID}/versions")["items"][0]["reason"] == "It harms nobody.\nTagging."
    assert [team.reviewer.web.get(path).text.count("It harms nobody.") for path in (CARD, BATCH)] == [1, 1]


def test_reviewers_read_the_reason_for_each_change_since_the_version_in_force(team):
    team.approved(a_case(severity="high"))
    revise(team, 1, "Given up.", severity="medium")
    team.author.post(f"/cases/{ID}/withdraw")
    revise(team, 1, "It harms nobody.", severity="low")
    revise(team, 3, "A typo.", severity="low", title="It's late")
    for page in (team.reviewer.web.get(path).text for path in (CARD, BATCH)):
        assert [reason in page for reason in ("Given up.", "It harms nobody.", "A typo.")] == [False, True, True]


def test_a_new_case_is_compared_with_its_previous_version_and_shows_that_reason_alone(team):
    team.submitted(a_case(severity="high"))
    revise(team, 1, "It harms nobody.", severity="low")
    revise(team, 2, "A typo.", severity="low", title="It's late")
    assert team.reviewer.web.get(CARD).context["reasons"] == ["A typo."]


def test_a_batch_says_what_is_approved_now_and_what_still_waits(team):
    for key in "abcde":
        team.submitted(a_proven_case(key, title=f"Parcel {key}"))
    team.other_reviewer.review("a")
    team.other_reviewer.review("d", "dispute", comment="No.")
    team.author.post("/cases/e/withdraw")
    page = team.reviewer.web.post(BATCH, {"picks": [f"{key}:1" for key in "abcde"]}, follow=True).text
    said = "Approved 1 case. 2 cases still wait for another review. 1 case is held by a dispute."
    assert f"Recorded your 4 reviews. {said}" in page
    assert "Parcel e (e): No version is waiting" in page


def test_a_batch_finds_imported_cases_whatever_source_their_file_gave(team):
    team.author.post("/case-imports", json.dumps(a_case("sheet", provenance={"kind": "edge_case"})))
    team.author.post("/cases/sheet/submit")
    team.submitted(a_case("typed"))
    items = team.reviewer.web.get(f"{BATCH}?imported").context["items"]
    assert [item.proposal.case.key for item in items] == ["sheet"]


def test_a_release_and_its_preview_name_cases_by_title(team):
    team.approved(a_case(title="A late refund"))
    team.author.post("/releases")
    team.admin.review(ID, "dispute", comment="The policy has changed.")
    for path in ("releases/v1/", "releases/v1/changes/", "releases/preview/"):
        assert ">A late refund</a>" in team.viewer.web.get(f"/p/shop/{path}").text
