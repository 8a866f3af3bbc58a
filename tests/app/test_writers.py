"""Whoever wrote any of a case since its last approved version cannot approve it."""

import json
import random

import pytest
from django.core.management import call_command

from tests.support.people import Person, a_case, a_proven_case
from triage.actions.bulk import Pick, approve_cases
from triage.actions.cases import create_case, edit_case, tag_case, withdraw_version
from triage.actions.gaps import fill_gap
from triage.actions.projects import update_project
from triage.actions.reviews import review_case, settle_dispute, submit_case
from triage.core.cases.case import CaseSpec
from triage.core.errors import Refusal
from triage.models.cases import Case, Version
from triage.models.reviews import Review
from triage.queries.reviews import open_disputes, waiting_for

ID = "refund-late"
CARD = f"/p/shop/case/{ID}/"


def edit(person, key=ID, **fields):
    base = person.get(f"/cases/{key}")["version"]
    return person.put(f"/cases/{key}", {"case": a_case(key, **fields), "base_version": base, "reason": "Better."})


def submit(person, key=ID):
    return person.post(f"/cases/{key}/submit")["version"]


def written_by_the_reviewer(team):
    team.reviewer.post("/cases", a_case(title="Its late"))
    submit(team.reviewer)


def by_an_edit(team):
    edit(team.author, title="It's late")


def by_two_edits(team):
    edit(team.author, title="It's late")
    submit(team.author)
    edit(team.author, title="It is late")


def after_a_withdrawal(team):
    team.author.post(f"/cases/{ID}/withdraw")
    edit(team.author, title="Its late")


def by_a_tag(team):
    team.author.post("/bulk/tag", {"cases": [ID], "add": ["billing"], "reason": "Tagging."})


def by_an_import(team):
    team.author.post("/case-imports?overwrite=true", json.dumps(a_case(title="It's late")))


def by_filling_a_gap(team):
    [fixture] = CaseSpec.from_json(a_case(fixtures=[{"tool": "search", "result": "none"}])).fixtures
    case = Case.objects.get()
    fill_gap(by=team.author.member, case=case, fixture=fixture, base_version=1, base_revision=None, reason="A gap.")


@pytest.mark.parametrize(
    "carry_on", [by_an_edit, by_two_edits, after_a_withdrawal, by_a_tag, by_an_import, by_filling_a_gap]
)
def test_a_colleagues_change_does_not_free_the_first_writer_to_approve(team, carry_on):
    written_by_the_reviewer(team)
    carry_on(team)
    number = submit(team.author)
    assert number > 1
    assert "You wrote" in team.reviewer.review(ID, version=number).json()["detail"]
    assert team.reviewer.post("/bulk/approve", {"cases": [{"id": ID, "version": number}]})["done"] == []
    assert [one.get("/reviews")["count"] for one in (team.reviewer, team.other_reviewer)] == [0, 1]
    team.other_reviewer.review(ID, version=number)
    assert team.admin.review(ID, version=number).json()["state"] == "approved"


def test_a_withdrawn_versions_writer_cannot_approve_its_return(team):
    team.approved(a_case())
    edit(team.reviewer, severity="low")
    team.reviewer.post(f"/cases/{ID}/withdraw")
    edit(team.author, severity="low")
    assert team.reviewer.review(ID, version=submit(team.author)).status_code == 409


def test_a_duplicate_has_every_writer_of_its_original(team):
    written_by_the_reviewer(team)
    by_an_edit(team)
    copy = team.author.post(f"/cases/{ID}/duplicate")["case"]["id"]
    assert team.reviewer.review(copy, version=submit(team.author, copy)).status_code == 409


def test_an_approval_frees_its_writers_to_review_the_next_change(team):
    written_by_the_reviewer(team)
    team.other_reviewer.review(ID)
    team.admin.review(ID)
    by_an_edit(team)
    assert team.approve(ID, submit(team.author))["version_in_force"] == 2


def test_an_earlier_writer_cannot_settle_a_dispute(team):
    team.admin.post("/cases", a_case())
    submit(team.admin)
    by_an_edit(team)
    team.reviewer.review(ID, "dispute", submit(team.author), comment="Too loose.")
    path = f"/disputes/{Review.objects.get().pk}/settle"
    assert team.admin.call("POST", path, {"upheld": False, "reason": "Mine."}).status_code == 409


def test_a_writer_ends_their_own_dispute_without_approving(team):
    written_by_the_reviewer(team)
    team.reviewer.review(ID, "dispute", comment="Wait for legal.")
    dispute = Review.objects.get().pk
    assert all("Withdraw my dispute" in team.reviewer.web.get(p).text for p in (CARD, f"/p/shop/disputes/{dispute}/"))
    assert team.reviewer.review(ID, comment="Legal agrees.").json()["state"] == "in_review"
    assert not Review.objects.filter(verdict="approve").exists()
    assert [reply["text"] for reply in team.viewer.get(f"/disputes/{dispute}")["replies"]] == ["Legal agrees."]


def test_in_a_pair_the_first_writer_approves_what_the_other_changed_and_submitted(team):
    update_project(by=team.admin.member, name="Shop", team_size="pair")
    written_by_the_reviewer(team)
    edit(team.admin, title="It's late")
    assert team.admin.review(ID, version=submit(team.admin)).status_code == 409
    assert team.reviewer.review(ID, version=2).json()["state"] == "approved"


def test_a_small_team_is_told_why_a_change_cannot_be_approved_and_the_way_out_works(db):
    ann, bo, cy = (Person(name, "admin") for name in ("ann", "bo", "cy"))
    ann.post("/cases", a_proven_case())
    submit(ann)
    assert "If you edit this, too few reviewers" in bo.web.get(CARD).text
    edit(bo, title="It's late")
    why = "the project needs 1 more reviewer: ann and bo wrote it"
    assert why in bo.web.get(CARD).text
    assert why in bo.post(f"/cases/{ID}/submit")["warnings"][0]
    cy.review(ID, version=2)
    assert why in ann.review(ID, version=2).json()["detail"]
    assert all(why in one.web.get("/p/shop/reviews/").text for one in (ann, bo, cy))
    update_project(by=ann.member, name="Shop", team_size="pair")
    assert "more reviewer" not in cy.web.get("/p/shop/reviews/").text
    assert ann.review(ID, version=2).json()["state"] == "approved"


class Play:
    """Three people at one case. It keeps its own record of who wrote and who approved."""

    def __init__(self, people, seed):
        self.people, self.luck = people, random.Random(seed)
        self.writers, self.approvers, self.approved, self.writers_refused = {people[0]}, set(), 0, 0
        self.case = create_case(by=people[0], spec=CaseSpec.from_json(a_case(f"case-{seed}")))

    def step(self):
        moves = [self.edit, self.tag, self.revert, self.withdraw, self.dispute, self.settle]
        onward = {"draft": [self.submit], "in_review": [self.approve, self.approve_in_a_batch]}
        moves += onward.get(self.case.state, [self.edit, self.approve]) * 10
        move, who, in_force = self.luck.choice(moves), self.luck.choice(self.people), self.case.in_force_id
        if move in (self.edit, self.tag, self.revert) and self.writers and self.luck.random() < 0.5:
            who = min(self.writers, key=lambda one: one.pk)  # or most changes would soon have too many writers
        try:
            move(who, self.case.latest.number)
        except Refusal:
            self.writers_refused += move == self.approve and who in self.writers and self.case.state == "in_review"
        self.case = Case.objects.select_related("latest").get(pk=self.case.pk)
        if self.case.in_force_id != in_force:
            stored = Review.objects.filter(proposal__version=self.case.in_force_id, verdict="approve")
            assert not stored.filter(reviewer__in=[one.user for one in self.writers]).exists()
            assert len(self.approvers - self.writers) >= 2
            self.writers, self.approved = set(), self.approved + 1
        if who in self.writers:
            assert not waiting_for(who).filter(case=self.case).exists()

    def write(self, who, spec):
        before = self.case.latest.pk, self.case.latest.revision
        version = edit_case(by=who, case=self.case, spec=spec, base_version=self.case.latest.number, reason="Why.")
        if (version.pk, version.revision) != before:
            self.writers, self.approvers = self.writers | {who}, set()

    def edit(self, who, number):
        self.write(who, self.case.latest.spec.replace(title=str(self.luck.random())))

    def revert(self, who, number):
        self.write(who, self.luck.choice(self.case.versions.order_by("number")).spec)

    def tag(self, who, number):
        tag_case(by=who, case=self.case, add=[str(self.luck.random())], remove=[], reason="Tagging.")
        self.writers, self.approvers = self.writers | {who}, set()

    def withdraw(self, who, number):
        withdraw_version(by=who, case=self.case)

    def submit(self, who, number):
        submit_case(by=who, case=self.case)

    def approve(self, who, number):
        review_case(by=who, case=self.case, number=number, verdict="approve")
        self.approvers.add(who)

    def approve_in_a_batch(self, who, number):
        if approve_cases(by=who, picks=[Pick(self.case.key, number)]).done:
            self.approvers.add(who)

    def dispute(self, who, number):
        review_case(by=who, case=self.case, number=number, verdict="dispute", comment="No.")
        self.approvers.discard(who)

    def settle(self, who, number):
        if dispute := open_disputes(who.project).filter(proposal__case=self.case).first():
            settle_dispute(by=who, dispute=dispute, upheld=self.luck.random() < 0.3, reason="So.")


def test_no_order_of_edits_and_reviews_puts_in_force_what_one_of_its_writers_approved(db):
    people = [Person(name, "admin").member for name in ("ann", "bo", "cy")]
    plays = [Play(people, seed) for seed in range(10)]
    for play in plays:
        for _ in range(30):
            play.step()
    assert sum(play.approved for play in plays) >= 8
    assert any(play.approved > 1 for play in plays)
    assert sum(play.writers_refused for play in plays) >= 8


def test_stored_versions_gain_their_earlier_writers_and_what_was_approved_stays(transactional_db, team):
    def as_once_stored():
        for version in Version.objects.all():
            version.editors.set([version.last_editor])

    written_by_the_reviewer(team)
    by_an_edit(team)
    as_once_stored()
    team.approve(ID, submit(team.author))  # its first writer is one of the two
    edit(team.admin, title="Third")
    submit(team.admin)
    edit(team.author, title="Fourth")
    submit(team.author)
    copy = team.author.post(f"/cases/{ID}/duplicate")["case"]["id"]
    as_once_stored()
    team.admin.review(ID, version=4)
    release = team.author.post("/releases")

    try:
        call_command("migrate", "triage", "0019", verbosity=0)
    finally:
        call_command("migrate", verbosity=0)

    writers = {(v.case.key, v.number): sorted(map(str, v.editors.all())) for v in Version.objects.all()}
    assert writers == {
        (ID, 1): ["reviewer"],
        (ID, 2): ["author"],
        (ID, 3): ["admin"],
        (ID, 4): ["admin", "author"],
        (copy, 1): ["admin", "author"],
    }
    assert team.author.post("/releases")["hash"] == release["hash"]
    assert "This does not count" in team.viewer.web.get(CARD).text
    assert team.reviewer.review(ID, version=4).json()["version_in_force"] == 2
    assert team.other_reviewer.review(ID, version=4).json()["version_in_force"] == 4
