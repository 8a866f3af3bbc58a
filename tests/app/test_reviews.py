"""Rules of review, through the API."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from tests.support.people import a_case
from triage.actions.projects import update_project
from triage.models.audit import AuditEntry

ID = "refund-late"


def state(team):
    return team.viewer.get(f"/cases/{ID}")["state"]


def edit(person, base_version=1, reason="Tighter.", **fields):
    return person.call(
        "PUT", f"/cases/{ID}", {"case": a_case(**fields), "base_version": base_version, "reason": reason}
    )


def set_team_size(team, size):
    update_project(by=team.admin.member, name="Shop", team_size=size)


def test_two_approvals_put_a_version_in_force(team):
    assert team.submitted(a_case())["state"] == "in_review"
    assert team.reviewer.review(ID).json()["state"] == "in_review"
    approved = team.other_reviewer.review(ID).json()
    assert (approved["state"], approved["version_in_force"]) == ("approved", 1)


def test_nobody_who_edited_a_version_can_approve_it(team):
    team.reviewer.post("/cases", a_case())
    edit(team.admin, title="Touched")
    team.author.post(f"/cases/{ID}/submit")
    assert [person.review(ID).status_code for person in (team.reviewer, team.admin, team.author)] == [409, 409, 403]
    assert state(team) == "in_review"


def test_one_person_cannot_count_twice(team):
    team.submitted(a_case())
    team.reviewer.review(ID)
    assert team.reviewer.review(ID).status_code == 409
    team.reviewer.review(ID, "dispute", comment="Wait.")
    assert team.reviewer.review(ID).json()["state"] == "in_review"


def test_two_approvals_at_the_same_instant_give_one_approved_version(transactional_db, team):
    people = [team.reviewer, team.other_reviewer]
    assert all(person.token for person in people)
    for case_id in (f"case-{n}" for n in range(8)):
        team.submitted(a_case(case_id))
        together = threading.Barrier(2)

        def approve(person, case_id=case_id, together=together):
            together.wait()
            try:
                return person.review(case_id).status_code
            finally:
                connection.close()

        with ThreadPoolExecutor(2) as pool:
            assert list(pool.map(approve, people)) == [200, 200]
        assert [v["state"] for v in team.viewer.get(f"/cases/{case_id}/versions")["items"]] == ["approved"]
        assert AuditEntry.objects.filter(action="version.approved", subject=case_id).count() == 1


def test_an_edit_makes_the_next_version_with_no_approvals(team):
    team.submitted(a_case())
    team.reviewer.review(ID)
    assert edit(team.author, title="New").json()["version"] == 2
    assert team.other_reviewer.review(ID, version=1).status_code == 409
    assert team.other_reviewer.review(ID, version=2).status_code == 409
    team.author.post(f"/cases/{ID}/submit")
    assert team.other_reviewer.review(ID, version=2).json()["state"] == "in_review"


def test_the_approved_version_stays_in_force_until_the_next_is_approved(team):
    team.approved(a_case())
    assert edit(team.author, severity="low").json()["version_in_force"] == 1
    team.author.post(f"/cases/{ID}/submit")
    assert team.approve(ID, 2)["version_in_force"] == 2
    assert team.admin.review(ID, version=1).status_code == 409


def test_an_edit_needs_a_reason_and_the_newest_version_and_keeps_its_id(team):
    team.submitted(a_case())
    assert edit(team.author, reason=" ", title="New").status_code == 422
    assert edit(team.author, base_version=7, title="New").status_code == 409
    assert edit(team.author, id="another").status_code == 422
    assert edit(team.author).json()["version"] == 1


@pytest.mark.parametrize(("lacking", "named"), [("input", "no input"), ("expect", "no check")])
def test_an_unfinished_draft_is_kept_but_cannot_be_submitted(team, lacking, named):
    team.author.post("/cases", a_case(**{lacking: None}))
    refused = team.author.call("POST", f"/cases/{ID}/submit")
    assert refused.status_code == 422
    assert named in refused.json()["detail"]


def test_a_case_cannot_bring_its_own_known_failure_mark(team):
    made = team.approved(a_case(known_failing={"owner": "me", "until": "2999-01-01"}))
    assert "known_failing" not in made["case"]
    assert made["known_failing"] is None


def test_a_dispute_needs_a_comment_and_blocks_until_its_reviewer_approves(team):
    team.submitted(a_case())
    assert team.admin.review(ID, "dispute", comment=" ").status_code == 422
    team.admin.review(ID, "dispute", comment="Too loose.")
    assert team.approve(ID)["state"] == "disputed"
    assert team.admin.review(ID).json()["state"] == "approved"


def test_a_new_version_ends_a_dispute(team):
    team.submitted(a_case())
    team.reviewer.review(ID, "dispute", comment="Too loose.")
    edit(team.author, title="Tighter")
    assert team.viewer.get("/disputes")["count"] == 0


@pytest.mark.parametrize(("upheld", "then"), [(False, "approved"), (True, "disputed")])
def test_an_admin_who_is_neither_party_settles_a_dispute(team, upheld, then):
    team.submitted(a_case())
    team.reviewer.review(ID, "dispute", comment="Too loose.")
    team.other_reviewer.review(ID)
    team.admin.review(ID)
    path = f"/disputes/{team.viewer.get('/disputes')['items'][0]['id']}/settle"
    assert team.other_reviewer.call("POST", path, {"upheld": upheld, "reason": "So."}).status_code == 403
    assert team.admin.call("POST", path, {"upheld": upheld, "reason": ""}).status_code == 422
    assert team.admin.post(path, {"upheld": upheld, "reason": "So."})["state"] == then
    assert team.reviewer.review(ID).json().get("state", then) == then


@pytest.mark.parametrize("admin_is", ["author", "reviewer"])
def test_a_party_cannot_settle(team, admin_is):
    author, reviewer = (team.admin, team.reviewer) if admin_is == "author" else (team.author, team.admin)
    author.post("/cases", a_case())
    author.post(f"/cases/{ID}/submit")
    reviewer.review(ID, "dispute", comment="Too loose.")
    path = f"/disputes/{team.viewer.get('/disputes')['items'][0]['id']}/settle"
    assert team.admin.call("POST", path, {"upheld": False, "reason": "Mine."}).status_code == 409


def test_disputing_the_version_in_force_marks_it_and_keeps_it(team):
    team.approved(a_case())
    disputed = team.reviewer.review(ID, "dispute", comment="Policy changed.").json()
    assert (disputed["state"], disputed["version_in_force"]) == ("disputed", 1)
    assert team.author.post("/releases")["cases"] == 1
    assert team.reviewer.review(ID).json()["state"] == "approved"


def test_in_a_pair_the_last_editor_submits_and_the_other_approves(team):
    set_team_size(team, "pair")
    team.reviewer.post("/cases", a_case())
    edit(team.admin, title="Touched")
    assert team.reviewer.call("POST", f"/cases/{ID}/submit").status_code == 409
    team.admin.post(f"/cases/{ID}/submit")
    assert team.admin.review(ID).status_code == 409
    assert team.reviewer.review(ID).json()["state"] == "approved"


def test_alone_one_approval_does_and_the_setting_is_audited(team):
    set_team_size(team, "solo")
    team.admin.post("/cases", a_case())
    team.admin.post(f"/cases/{ID}/submit")
    assert team.admin.review(ID).json()["state"] == "approved"
    assert AuditEntry.objects.get(action="project.review_policy_changed").facts == {
        "before": "team",
        "team_size": "solo",
    }


def test_retiring_takes_the_same_approvals_and_deletes_nothing(team):
    team.approved(a_case())
    team.approved(a_case("next"))
    team.admin.post(f"/cases/{ID}/retirement", {"reason": "Feature removed.", "successor": "next"})
    assert team.admin.review(ID, subject="retirement").status_code == 409
    assert team.reviewer.review(ID, subject="retirement").json()["state"] == "approved"
    retired = team.other_reviewer.review(ID, subject="retirement").json()
    assert (retired["state"], retired["version_in_force"], retired["case"]["input"]) == (
        "retired",
        None,
        "Refund order 7.",
    )
    assert edit(team.author, title="Back").status_code == 409


def test_only_what_was_never_approved_can_be_withdrawn(team):
    team.approved(a_case())
    assert team.author.call("POST", f"/cases/{ID}/withdraw").status_code == 409
    edit(team.author, title="Second thoughts")
    assert team.author.post(f"/cases/{ID}/withdraw")["version"] == 1
    assert edit(team.author, title="Third").json()["version"] == 3


def test_the_audit_log_holds_no_case_text(team):
    team.submitted(a_case(title="secret title", input="secret input"))
    team.reviewer.review(ID, "dispute", comment="secret comment")
    edit(team.author, reason="secret reason", input="secret again")
    entries = list(AuditEntry.objects.filter(subject=ID).order_by("id").values())
    assert [e["action"] for e in entries] == ["case.created", "case.submitted", "version.disputed", "case.edited"]
    assert "secret" not in str(entries)
