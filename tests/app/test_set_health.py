import json
from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.examples import a_session
from tests.support.people import a_case, a_proven_case
from tests.support.processes import do_jobs
from triage.actions.erasure import erase_session, purge_case
from triage.actions.jobs import claim
from triage.actions.set_health import queue_due_measurements, store_measurement
from triage.models.cases import Version
from triage.models.first_set import Intent, Placement, Survey
from triage.models.jobs import Job
from triage.models.reviews import Proposal
from triage.models.set_health import Concern, Snapshot
from triage.queries.set_upkeep.measurement import measure


def measured(team):
    team.author.post("/set-health/measure")
    do_jobs()
    return team.viewer.get("/set-health")


def listed(team, step):
    """A step's items from the API, once its page has been seen to name them too."""
    items = {item["case"]: item for item in team.viewer.get(f"/set-health/review/{step}")["items"]}
    page = team.author.web.get(f"/p/shop/set-health/review/{step}/").text
    assert page.count("<article") == len(items)
    assert page.count("Consider retiring") == sum(item["suggests_retirement"] for item in items.values())
    return items


def age_approvals():
    Version.objects.exclude(approved_at=None).update(approved_at=timezone.now() - timedelta(31))


def run(team, label, verdicts, **more):
    """A finished run of the whole set, with each key's trials. A key with a dot is a variant's."""
    agent, _ = team.project.agents.get_or_create(name="bot", is_current=True)
    passed = [set(trials) == {"pass"} for key, trials in verdicts.items() if "." not in key]
    fields = {"agent_label": label, "on_current_agent": True, "whole_set": True, "status": "finished", "gate": "red"}
    made = agent.runs.create(
        project=team.project, trials_planned=1, decision={"score": sum(passed) / len(passed)}, **fields
    )
    for key, trials in verdicts.items():
        case = team.project.cases.get(key=key.partition(".")[0])
        fields = {"fingerprint": case.in_force.fingerprint, "verdict": min(trials), "trials_planned": 1} | more
        made.results.create(case=case, version=case.in_force, key=key, trial_verdicts=dict(enumerate(trials)), **fields)


def test_an_empty_project_shows_only_its_checklist_and_is_not_measured(team):
    page = team.viewer.web.get("/p/shop/").text
    assert "first green run" in page
    assert "Set health" not in page
    queue_due_measurements()
    assert not Job.objects.exists()
    assert team.viewer.get("/set-health")["findings"] == []
    assert "No approved case" in team.viewer.web.get("/p/shop/set-health/").text
    assert "not been measured" in team.viewer.web.get("/p/shop/set-health/review/").text


def test_coverage_counts_only_real_cases_in_force(team):
    project = team.project
    team.approved(a_case(bucket="policy", provenance={"kind": "production"}))
    team.approved(a_case("child", parent="refund-late", expect={"tool_calls": ["lookup"]}))
    team.author.post("/cases", a_case("draft", expect={"tool_calls": ["lookup"]}))
    team.author.post("/sessions", a_session("s") | {"started_at": (timezone.now() - timedelta(20)).isoformat()})
    session, survey = project.sessions.get(), Survey.objects.create(project=project, picks=1)
    project.cases.update(source=session)
    rows = (("refunds", 90), ("parcels", 60), ("gifts", 10))
    intents = [Intent.objects.create(survey=survey, name=n, centre=session, size=s, share=s / 160) for n, s in rows]
    Placement.objects.create(intent=intents[0], session=session)
    project.failure_modes.create(name="Invents dates")
    for name in ("lookup", "refund"):
        project.tools.create(name=name, writes=True)

    figures = measured(team)["figures"]
    assert (figures["cases"], figures["sources"], figures["buckets"]) == (1, {"production": 1}, {"policy": 1})
    assert (figures["uncovered_tools"], figures["incidents"], figures["median_days"]) == (["lookup"], 1, 20)
    assert [(i["cases"], i["thin"]) for i in figures["intents"]] == [(1, False), (0, False), (0, True)]
    overview, details = (team.viewer.web.get(f"/p/shop/{path}").text for path in ("", "set-health/"))
    assert all(words in overview for words in ("19 short", "1 failure mode with no", "1 intent with no", "Measured"))
    assert all(words in details for words in ("Invents dates", "parcels", "Fewer than 50"))


def test_the_clock_measures_again_only_after_a_change_or_a_long_rest(team):
    def is_due():
        Snapshot.objects.update(seconds=0)
        queue_due_measurements()
        queue_due_measurements()
        jobs = Job.objects.filter(name="measure_set").count()
        do_jobs()
        return jobs

    team.approved(a_case())
    assert [is_due(), is_due()] == [1, 0]
    team.admin.post("/cases", a_case("other"))
    assert "before the latest changes" in team.viewer.web.get("/p/shop/").text
    assert [is_due(), is_due()] == [1, 0]
    Snapshot.objects.update(measured_at=timezone.now() - timedelta(1))
    assert is_due()


def test_an_admin_sets_the_range(team):
    team.approved(a_case())
    assert team.author.call("PUT", "/set-health/targets", {"fewest": 1}).status_code == 403
    assert team.admin.call("PUT", "/set-health/targets", {"fewest": 60}).status_code == 422
    team.admin.web.post("/p/shop/set-health/targets/", {"fewest": 40, "most": 80, "stale_days": 90})
    age_approvals()
    health = measured(team)
    assert "39 short of your range of 40 to 80" in json.dumps(health["findings"])
    assert not health["review"]["stale"]


def test_a_stamp_is_no_edit_but_a_changed_severity_is(team):
    for key in ("same", "lower"):
        team.approved(a_case(key, severity="high"))
    age_approvals()
    measured(team)
    assert set(listed(team, "stale")) == {"same", "lower"}
    body = {"version": 1, "severity": "low"}
    assert team.viewer.call("POST", "/cases/lower/confirm", body).status_code == 403
    assert team.author.call("POST", "/cases/lower/confirm", body).status_code == 422
    assert team.author.call("POST", "/cases/lower/confirm", body | {"version": 2}).status_code == 409

    team.author.web.post("/p/shop/set-health/review/stale/same/confirm/", {"number": 1, "severity": "high"})
    lowered = team.author.post("/cases/lower/confirm", body | {"reason": "Rare now."})
    assert (lowered["version"], lowered["state"]) == (2, "in_review")
    assert team.project.cases.get(key="lower").in_force.spec.severity == "high"
    assert team.author.call("POST", "/cases/lower/confirm", body | {"reason": "Again."}).status_code == 409
    assert team.author.get("/cases/same")["version"] == 1
    assert not listed(team, "stale")
    assert not measured(team)["review"]["stale"]


def test_results_show_flaky_and_always_passing_cases_but_variants_and_safety_cases_stay_out(team):
    for key, more in (("easy", {}), ("shaky", {}), ("guard", {"safety": ["pii"]})):
        team.approved(a_case(key, input=key, **more))
    passing = {"easy": ["pass"], "guard": ["pass"], "shaky": ["pass"], "easy.variant": ["pass", "fail"]}
    run(team, "v0", {"easy": ["fail"]}, fingerprint="an older version")
    run(team, "v1", passing)
    run(team, "v2", passing)
    run(team, "v3", passing | {"shaky": ["pass", "fail", "pass"]})
    assert measured(team)["findings"][0]["text"] == "The score fell by 33 points on the same 3 cases."
    assert "oldest first: 0%; 100%; 100%; 67%." in team.viewer.web.get("/p/shop/").text
    assert {key: item["facts"]["passes"] for key, item in listed(team, "flaky").items()} == {"shaky": 2}
    assert {key: item["suggests_retirement"] for key, item in listed(team, "always_passes").items()} == {"easy": True}
    assert not Proposal.objects.filter(kind="retirement").exists()

    team.author.post("/set-health/review/flaky/shaky/keep", {"version": 1})
    team.author.web.post("/p/shop/set-health/review/always_passes/easy/retire/", {"reason": "Too easy."})
    assert not any(measured(team)["review"].values())
    assert "Nothing waits for the monthly review" in team.viewer.web.get("/p/shop/").text
    assert team.project.cases.get(key="easy").state == "approved"


def test_a_duplicate_is_never_offered_for_retirement_if_it_is_a_safety_case_or_the_last_of_its_kind(team):
    for key, safety in (("plain", []), ("guard", ["pii"]), ("guard-too", ["pii"])):
        team.approved(a_case(key, safety=safety))
    measured(team)
    found = {key: (item["repeats"], item["suggests_retirement"]) for key, item in listed(team, "duplicate").items()}
    assert found == {"plain": ("guard", True), "guard-too": ("guard", False)}
    team.author.post("/cases/guard/retirement", {"reason": "Gone."})
    assert not listed(team, "duplicate")


def test_an_expired_mark_is_listed_until_it_is_lifted(team):
    team.author.post("/cases", a_case())
    team.author.post("/cases/refund-late/known-failure", {"reason": "Soon."})
    team.author.post("/cases/refund-late/submit")
    team.approve("refund-late")
    assert not measured(team)["review"]["expired"]
    Proposal.objects.filter(kind="known_failure").update(until=timezone.now().date() - timedelta(1))
    measured(team)
    assert "Its owner is author" in listed(team, "expired")["refund-late"]["text"]
    team.author.web.post("/p/shop/set-health/review/expired/refund-late/lift/")
    assert not listed(team, "expired")


@pytest.mark.parametrize(("tool", "drifted"), [("refund", False), ("lookup", True)])
def test_a_plain_success_is_drift_only_for_a_look_up(team, tool, drifted):
    team.approved(a_case(fixtures=[{"tool": tool, "result": "ok"}]))
    team.author.post("/sessions", "\n".join(json.dumps(a_session(f"s{n}", tool)) for n in range(5)))
    assert measured(team)["review"]["drift"] == drifted


@pytest.mark.parametrize(("sessions", "drifted"), [(4, False), (5, True)])
def test_drift_needs_enough_results_and_stores_no_text(team, sessions, drifted):
    team.approved(a_case(fixtures=[{"tool": "lookup", "result": {"days_old": 90}}]))
    team.author.post("/sessions", "\n".join(json.dumps(a_session(f"s{n}", "lookup")) for n in range(sessions)))
    assert measured(team)["review"]["drift"] == drifted
    if drifted:
        assert "always returned “age”" in listed(team, "drift")["refund-late"]["details"][0]
        stored = repr([*Concern.objects.values_list(), *Snapshot.objects.values_list()])
        assert not any(text in stored for text in ("'age'", "“age", "days_old", "lookup", "refund"))
        erase_session(by=team.admin.member, session=team.project.sessions.latest("id"))
        assert "Measure again" in listed(team, "drift")["refund-late"]["details"][0]


def test_what_was_purged_or_confirmed_during_a_measurement_does_not_come_back(team):
    for key in ("first", "second", "third"):
        team.approved(a_proven_case(key))
    age_approvals()
    measured(team)
    team.author.post("/set-health/measure")
    lease, found = claim(Job.objects.get(name="measure_set").pk), measure(team.project)
    team.author.post("/set-health/review/duplicate/third/keep", {"version": 1})
    for key in ("first", "second"):
        team.author.post(f"/cases/{key}/confirm", {"version": 1, "severity": "medium"})
    purge_case(by=team.admin.member, case=team.project.cases.get(key="first"), confirm="first")
    store_measurement(lease, team.project, found)
    assert list(Concern.objects.values_list("kind", "case__key")) == [("stale", "third")]
