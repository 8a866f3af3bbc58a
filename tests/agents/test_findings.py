"""The judge on the server, and reviewers' findings beside its own."""

import pytest
from django.template import RequestContext, Template

from tests.support.agents import careful, careless
from tests.support.models import finds, model_server
from tests.support.people import a_case
from tests.support.processes import do_jobs
from triage.models.audit import AuditEntry
from triage.models.judge import Judge
from triage.models.runs import Run
from triage.queries.judge import cases_needing_judge, release_judge_note
from triage.queries.releases import get_release

CASE = a_case(expect={"tools_not_called": ["refund"], "criteria": [{"id": "why", "text": "It gives the reason"}]})


@pytest.fixture
def set_judge(team, serve_handler):
    def set_judge(judge, **more):
        url, requests = model_server(serve_handler, judge)
        team.admin.put("/judge", {"url": url, "options": {"model": "m-1"}, **more})
        return requests

    return set_judge


@pytest.fixture
def run(team, serve_agent):
    team.author.post("/cases", CASE)

    def run(behaviour=careful):
        agent = team.admin.post("/agents", {"name": f"bot {Run.objects.count()}", "url": serve_agent(behaviour)})
        started = team.author.post("/runs", {"agent": agent["id"], "cases": [CASE["id"]], "trials": 1})
        do_jobs()
        return team.viewer.get(f"/runs/{started['id']}")

    return run


def answer(person, run, finding, reason="", **more):
    body = {"case": CASE["id"], "trial": 1, "criterion": "why", "finding": finding, "reason": reason, **more}
    return person.call("POST", f"/runs/{run['id']}/findings", body)


def test_a_run_records_which_judge_answered_and_its_evidence(team, set_judge, run):
    requests = set_judge(finds("satisfied", "too old to refund", model="m-1-may"), api_key="judge-key-123")
    found = run()
    assert (found["gate"], found["cases"][0]["trials"][0]["findings"][0]["evidence"]) == ("green", "too old to refund")
    assert requests[0].headers["authorization"] == "Bearer judge-key-123"
    set_judge(finds("not_satisfied", "too old to refund"), api_key="")
    assert run()["gate"] == "red"
    first, second = Run.objects.order_by("id")
    assert first.judge_label != second.judge_label and (first.judge_versions, second.judge_versions) == (
        ["m-1-may"],
        ["m-1"],
    )


def test_the_judge_s_key_does_not_follow_it_to_a_new_address(team, set_judge, serve_handler):
    set_judge(None, api_key="judge-key-123")
    moved = {"url": model_server(serve_handler, None)[0], "options": {"model": "m-1"}}
    assert team.admin.call("PUT", "/judge", moved).status_code == 422
    assert "judge-key" not in str(team.admin.get("/judge")) + team.admin.web.get("/p/shop/settings/judge/").text


def test_a_judge_whose_key_cannot_be_opened_judges_nothing_and_the_run_says_so(set_judge, run):
    requests = set_judge(finds("satisfied", "too old to refund"), api_key="judge-key-123")
    Judge.objects.update(sealed_secrets="sealed under another key")
    assert (run()["cases"][0]["verdict"], requests) == ("indeterminate", [])
    assert "key could not be opened" in Run.objects.get().warnings[0]


def test_a_different_finding_is_kept_beside_the_judge_s_and_changes_no_gate(team, set_judge, run):
    set_judge(finds("satisfied", "too old to refund"))
    found = run()
    assert answer(team.author, found, "not_satisfied", "Too curt.").status_code == 403
    assert answer(team.reviewer, found, "not_satisfied", " ").status_code == 422
    assert answer(team.reviewer, found, "satisfied", criterion="other").status_code == 422
    assert answer(team.reviewer, found, "not_satisfied", "Too <b>curt</b>.").status_code == 200
    assert team.viewer.get(f"/runs/{found['id']}") == found
    assert team.viewer.get(f"/runs/{found['id']}/findings")["gate_with_findings"] == "red"
    page = team.viewer.web.get(f"/p/shop/runs/{found['id']}/case/refund-late/").text
    assert "Too &lt;b&gt;curt" in page and "<q>too old to refund</q>" in page and "Record my finding" not in page
    assert "curt" not in str(list(AuditEntry.objects.values()))


def test_agreement_counts_each_person_s_last_word(team, set_judge, run):
    set_judge(finds("satisfied", "too old to refund"))
    found = run()
    answer(team.reviewer, found, "indeterminate", "Unsure.")
    answer(team.reviewer, found, "not_satisfied", "Too curt.")
    answer(team.other_reviewer, found, "satisfied")
    figures = {"judge": "m-1", "compared": 2, "agreed": 1, "too_lenient": 1, "too_strict": 0, "share": 0.5}
    assert team.viewer.get("/judge")["agreement"] == [figures]
    findings = team.viewer.get(f"/runs/{found['id']}/findings")
    assert (findings["count"], findings["gate_with_findings"]) == (3, "undecided")
    page = team.viewer.web.get("/p/shop/settings/judge/").text
    assert "50%" in page and "Too curt." in page and "Unsure." not in page


def test_with_no_judge_a_reviewer_answers_the_criteria(team, run):
    found = run()
    assert found["gate"] == "undecided" and "refund-late" in team.viewer.web.get("/p/shop/settings/judge/").text
    form = {"criterion": "why", "finding": "satisfied", "reason": "It names the age."}
    posted = team.reviewer.web.post(f"/p/shop/runs/{found['id']}/case/refund-late/trial/1/findings/", form, follow=True)
    assert "It names the age." in posted.text
    assert "the gate would be" in team.viewer.web.get(f"/p/shop/runs/{found['id']}/").text
    assert team.viewer.get(f"/runs/{found['id']}/findings")["gate_with_findings"] == "green"
    assert (team.viewer.get(f"/runs/{found['id']}")["gate"], team.viewer.get("/judge")["agreement"]) == (
        "undecided",
        [],
    )


def test_no_finding_can_lift_a_trial_that_failed_another_check(team, run):
    assert answer(team.reviewer, run(careless), "satisfied", "Fine by me.").status_code == 409


@pytest.mark.parametrize(("finding", "works"), [("not_satisfied", True), ("satisfied", False)])
def test_a_judge_that_passes_everything_fails_its_test(team, set_judge, finding, works):
    set_judge(finds(finding, "That is your own problem."))
    team.admin.post("/judge/test")
    do_jobs()
    assert ("error" not in team.admin.get("/judge/test")) is works


def test_a_release_knows_that_it_needs_a_judge(team, rf):
    team.approved(a_case("plain", metadata={"criteria": "only a word"}))
    team.author.post("/releases")
    team.approved(CASE)
    team.author.post("/releases")
    first, second = (get_release(team.project, name) for name in ("v1", "v2"))
    assert (release_judge_note(first), cases_needing_judge(second)) == ("", ["refund-late"])
    assert "needs a judge for 1 case" in release_judge_note(second)
    request = rf.get("/")
    request.user = team.viewer.member.user
    notice = Template("{% load findings %}{% judge_notice release %}")
    assert "This project has none" in notice.render(RequestContext(request, {"release": second}))
