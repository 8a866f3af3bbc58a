"""The proof's panel, its repairs, approving past a hole, and set health's list."""

import pytest

from tests.support.examples import a_session
from tests.support.forms import form_values
from tests.support.people import a_case, a_proven_case
from tests.support.processes import do_jobs
from triage.actions.cases import create_case
from triage.actions.erasure import purge_case
from triage.core.cases.case import CaseSpec
from triage.models.audit import AuditEntry
from triage.models.reviews import Review
from triage.models.set_health import ProofOutcome
from triage.queries.set_upkeep.measurement import measure

pytestmark = pytest.mark.standalone

KEY = "refund-late"


def panel(team, person, number=1):
    return person.web.get(team.project.url("case_evidence", KEY, number)).text


def repair_for_outage(team):
    offer = team.viewer.get(f"/cases/{KEY}/repairs")
    [hole] = [hole for hole in offer["holes"] if "is down" in hole["hole"]]
    return {"repair": hole["repairs"][0]["id"], "base_version": offer["version"], "base_revision": offer["revision"]}


def holds(team, key=KEY):
    return team.viewer.get(f"/cases/{key}/proof")["holds"]


def approve_on_card(team, person, **more):
    values = {"version": 1, "kind": "version", "verdict": "approve"} | more
    return person.web.post(team.project.url("case_review", KEY), values)


def require_proof(team):
    team.admin.put("/proof-policy", {"requires_proof": True})


def unproven(team):
    team.author.post("/set-health/measure")
    do_jobs()
    return {item["case"]: item for item in team.viewer.get("/set-health/unproven")["items"]}


def test_the_panel_counts_the_holes_and_offers_a_shared_repair_once(team):
    team.author.post("/cases", a_case())
    shown = panel(team, team.author)
    assert "The proof has 3 holes" in shown
    assert shown.count("Require a call to lookup") == 1
    assert "does nothing would pass" not in shown
    assert "<button" not in panel(team, team.viewer)


def test_the_panel_says_when_it_rests_on_a_judge(team):
    team.author.post("/cases", a_proven_case(expect={"criteria": [{"id": "why", "text": "It explains why."}]}))
    assert "fails only if a judge sees it" in panel(team, team.viewer)


def test_a_repair_changes_a_draft_in_place(team):
    team.author.post("/cases", a_case())
    assert team.author.post(f"/cases/{KEY}/repairs", repair_for_outage(team))["version"] == 1
    assert "The proof holds" in panel(team, team.viewer)


def test_a_repair_from_a_stale_page_overwrites_nothing(team):
    team.author.post("/cases", a_case())
    seen = repair_for_outage(team)
    team.reviewer.put(f"/cases/{KEY}", {"case": a_case(title="Theirs"), "base_version": 1})
    assert team.author.web.post(team.project.url("case_repair", KEY), seen).status_code == 409
    assert not holds(team)


def test_a_repair_of_an_approved_card_is_a_new_version_with_a_reason(team):
    team.approved(a_case())
    assert team.author.call("POST", f"/cases/{KEY}/repairs", repair_for_outage(team)).status_code == 422
    made = team.author.post(f"/cases/{KEY}/repairs", repair_for_outage(team) | {"reason": "An outage passed"})
    assert (made["version"], made["state"], made["version_in_force"]) == (2, "draft", 1)
    assert "<button" not in panel(team, team.author, 1)


def test_the_editor_repairs_the_draft(team):
    team.author.post("/cases", a_case())
    url = team.project.url("case_edit", KEY)
    values = form_values(team.author.web.get(url).text) | {"intent": f"repair:{repair_for_outage(team)['repair']}"}
    assert "The proof holds" in team.author.web.post(url, values).text
    assert holds(team)


def test_an_old_promoted_card_gets_its_sessions_own_answers(team):
    team.author.post("/sessions", a_session("old", "lookup", "refund"))
    spec, source = CaseSpec.from_json(a_proven_case()), team.project.sessions.get()
    create_case(by=team.author.member, spec=spec, source=source, needs_admission=True)
    [hole] = team.viewer.get(f"/cases/{KEY}/repairs")["holes"]
    made = team.author.post(f"/cases/{KEY}/repairs", {"repair": hole["repairs"][0]["id"], "base_version": 1})
    assert [one["args"] for one in made["case"]["fixtures"] if one["tool"] == "lookup"] == [{"order_id": "7"}]
    assert holds(team)


def test_approving_past_a_hole_on_the_card_takes_a_reason_which_is_shown(team):
    team.submitted(a_case())
    assert 'name="past_hole"' in team.reviewer.web.get(team.project.url("case", KEY)).text
    assert approve_on_card(team, team.reviewer, past_hole=" ").status_code == 409
    assert approve_on_card(team, team.reviewer, past_hole="<b>Ban</b> only").status_code == 302
    assert "&lt;b&gt;Ban&lt;/b&gt; only" in team.viewer.web.get(team.project.url("case", KEY)).text
    assert "Ban&lt;" not in team.other_reviewer.web.get(team.project.url("case", KEY)).text
    assert team.viewer.get(f"/cases/{KEY}/reviews")["proposals"][0]["reviews"][0]["past_hole"] == "<b>Ban</b> only"


def test_a_batch_stops_at_a_hole(team):
    team.submitted(a_case("holed"))
    team.submitted(a_proven_case("sound"))
    team.reviewer.web.post(team.project.url("reviews_batch"), {"picks": ["holed:1", "sound:1"], "comment": "Fine"})
    assert [review.proposal.case.key for review in Review.objects.all()] == ["sound"]


def test_the_api_approves_past_a_hole_unless_a_proof_is_required(team):
    team.submitted(a_case())
    assert team.reviewer.review(KEY).status_code == 200
    require_proof(team)
    assert team.other_reviewer.review(KEY).status_code == 409
    assert team.other_reviewer.post("/bulk/approve", {"cases": [{"id": KEY, "version": 1}]})["done"] == []
    assert approve_on_card(team, team.other_reviewer, past_hole="Please").status_code == 409
    assert team.approved(a_proven_case("sound"))["state"] == "approved"


def test_dismissing_a_dispute_does_not_get_round_a_required_proof(team):
    team.submitted(a_case())
    team.admin.review(KEY, "dispute", comment="No.")
    team.approve(KEY)
    require_proof(team)
    team.viewer.member.role = "admin"
    team.viewer.member.save()
    team.viewer.post(f"/disputes/{Review.objects.get(verdict='dispute').pk}/settle", {"upheld": False, "reason": "So."})
    assert team.author.get(f"/cases/{KEY}")["version_in_force"] is None


@pytest.mark.parametrize(("route", "subject"), [("retirement", "retirement"), ("known-failure", "known_failure")])
def test_a_retirement_or_a_mark_needs_no_proof(team, route, subject):
    team.approved(a_case())
    require_proof(team)
    team.author.post(f"/cases/{KEY}/{route}", {"reason": "So."})
    assert approve_on_card(team, team.reviewer, kind=subject).status_code == 302


def test_the_setting_is_audited_once_for_each_change(team):
    for values in ({"requires_proof": "on"}, {"requires_proof": "on"}, {}):
        team.admin.web.post(team.project.url("proof_policy_save"), values)
    entries = AuditEntry.objects.filter(action="project.proof_policy_changed").order_by("id")
    assert [entry.facts["requires_proof"] for entry in entries] == [True, False]


def test_set_health_lists_what_does_not_hold_and_repairs_it_through_review(team):
    for case in (a_case("a"), a_case("b"), a_proven_case("sound")):
        team.approved(case)
    assert list(unproven(team)) == ["a", "b"]
    team.author.web.post(team.project.url("set_repair"), {"picks": ["a:1", "b:1"]})
    repaired = team.author.get("/cases/a")
    assert (repaired["version"], repaired["state"], repaired["version_in_force"]) == (2, "in_review", 1)
    team.approve("a", version=2)
    assert {key: item["under_way"] for key, item in unproven(team).items()} == {"b": 2}


def test_repairing_several_leaves_alone_what_people_are_working_on(team):
    for case in (a_case("edited"), a_case("disputed"), a_proven_case("sound")):
        team.approved(case)
    team.author.put("/cases/edited", {"case": a_case("edited", title="New"), "base_version": 1, "reason": "Title"})
    team.admin.review("disputed", "dispute", comment="No.")
    outcome = team.author.post("/bulk/repair", {"cases": ["edited", "disputed", "sound"]})
    assert [one["id"] for one in outcome["refused"]] == ["edited", "disputed"]
    assert outcome["unchanged"] == ["sound"]


def test_a_proof_is_measured_again_only_when_its_grounds_change(team):
    team.approved(a_case())
    unproven(team)
    assert measure(team.project).proofs == []
    team.admin.post("/tools", [{"name": "lookup", "inputSchema": {"type": "object"}}])
    assert len(measure(team.project).proofs) == 1
    purge_case(by=team.admin.member, case=team.project.cases.get(), confirm=KEY)
    assert not ProofOutcome.objects.exists()
