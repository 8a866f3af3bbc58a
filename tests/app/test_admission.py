"""A case from triage must catch its fault; a known failure must end."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.agents import careful, careless
from tests.support.people import a_case
from tests.support.processes import do_jobs
from triage.core.cases.banned_tools import UNLISTED, banned_tools
from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import ToolSpec, catalogue_of
from triage.models.reviews import Proposal

ID = "late-refund"
STEPS = [
    {"tool": "lookup", "args": {"order_id": "7"}, "result": {"age": 90}},
    {"tool": "refund", "args": {"order_id": "7"}, "result": "ok"},
]
SESSION = {"id": "s1", "messages": [{"role": "user", "content": "Refund order 7."}], "steps": STEPS, "final": "Done."}


@pytest.fixture
def production(team, serve_agent):
    """The current agent. Set `behave` to change what it does."""

    class Production:
        behave = staticmethod(careless)

        def deploy(self, version, behave):
            self.behave = behave
            team.admin.put(f"/agents/{self.id}", {"name": "prod", "url": self.url, "version": version})

    agent = Production()
    agent.url = serve_agent(lambda turn: agent.behave(turn))
    agent.id = team.admin.post("/agents", {"name": "prod", "url": agent.url, "version": "1"})["id"]
    return agent


def promote(team):
    team.author.post("/sessions", json.dumps(SESSION))
    made = team.author.post("/sessions/s1/promote", {"title": "Late refund", "mistake": "not_called", "message": 2})
    team.author.post(f"/cases/{ID}/submit")
    return made["case"]


def admit(team):
    team.author.post(f"/cases/{ID}/admission")
    do_jobs()
    return team.viewer.get(f"/cases/{ID}/admission")


def run_in_force(team, **more):
    run_id = team.author.post("/runs", {"agent": "prod", "in_force": True, **more})["id"]
    do_jobs()
    return team.viewer.get(f"/runs/{run_id}")


def test_a_promoted_case_keeps_its_provenance_and_waits_for_a_failing_run(team, production):
    production.behave = lambda turn: careless(turn) if turn["trial"] == 4 else careful(turn)
    assert promote(team)["provenance"] == {"kind": "production", "ref": "s1"}
    assert team.reviewer.review(ID).status_code == 409
    admission = admit(team)
    assert admission["state"] == "failed"
    assert team.viewer.get(f"/runs/{admission['run']}")["trials_done"] == 4
    assert team.approve(ID)["state"] == "approved"


@pytest.mark.parametrize("behave", [careful, lambda turn: (400, b""), lambda turn: {"final": "Maybe."}])
def test_passes_errors_and_doubt_do_not_admit_but_a_waiver_does(team, production, behave):
    production.behave = behave
    promote(team)
    assert admit(team)["state"] == "not_failed"
    assert team.reviewer.review(ID).status_code == 409
    team.author.post(f"/cases/{ID}/waiver", {"reason": "The fix has shipped."})
    assert b"The fix has shipped." in team.reviewer.web.get(f"/p/shop/case/{ID}/").content
    assert team.approve(ID)["state"] == "approved"


def test_failing_on_another_agent_does_not_admit(team, production, serve_agent):
    team.admin.post("/agents", {"name": "old", "url": serve_agent(careless)})
    promote(team)
    team.author.post("/runs", {"agent": "old", "cases": [ID]})
    do_jobs()
    assert team.reviewer.review(ID).status_code == 409


def test_admission_outlives_a_new_title_but_not_a_new_check(team, production):
    case = promote(team)
    admit(team)
    team.author.put(f"/cases/{ID}", {"case": case | {"title": "Renamed"}, "base_version": 1, "reason": "Clearer."})
    assert team.viewer.get(f"/cases/{ID}/admission")["state"] == "failed"
    team.author.put(f"/cases/{ID}", {"case": case | {"expect": {"max_turns": 9}}, "base_version": 2})
    assert team.viewer.get(f"/cases/{ID}/admission")["state"] == "not_run"


@pytest.mark.parametrize(
    ("first", "starts"), [(None, False), (careful, False), (careless, True), (lambda _: {"steps": STEPS}, False)]
)
def test_a_run_starts_by_itself_only_on_an_agent_seen_to_take_the_banned_tool_from_fixtures(
    team, production, first, starts
):
    if first:
        production.behave = first
        team.approved(a_case())
        run_in_force(team)
    promote(team)
    assert team.viewer.get(f"/cases/{ID}/admission")["state"] == ("running" if starts else "not_run")


def test_whoever_starts_it_is_warned_of_the_tools_that_might_really_run(team, production):
    production.behave = careful
    team.approved(a_case())
    run_in_force(team)
    promote(team)
    warning = team.viewer.get(f"/cases/{ID}/admission")["warning"]
    assert warning.endswith("might really run: refund.")
    assert warning in team.author.web.get(f"/p/shop/case/{ID}/").text
    assert team.author.post(f"/cases/{ID}/admission")["warnings"] == [warning]


def test_a_new_version_must_be_seen_to_take_its_tools_again(team, production):
    team.approved(a_case())
    run_in_force(team)
    production.deploy("2", careless)
    promote(team)
    assert team.viewer.get(f"/cases/{ID}/admission")["state"] == "not_run"


def test_a_run_that_started_by_itself_is_called_off_if_the_agent_changes_while_it_waits(team, production):
    team.approved(a_case())
    run_in_force(team)
    promote(team)
    production.deploy("2", careless)
    do_jobs()
    assert team.viewer.get("/runs")["items"][0]["status"] == "cancelled"


def test_a_ban_on_all_other_calls_puts_each_writing_tool_at_stake():
    case = CaseSpec.from_json(a_case(expect={"tool_calls": ["lookup"], "no_other_calls": True}))
    catalogue = catalogue_of([ToolSpec("lookup"), ToolSpec("zap", writes=True)])
    assert banned_tools(case, catalogue) == {"refund", "zap"}
    assert banned_tools(case, {}) == {"refund", UNLISTED}


def mark(team, case_id="refund-late"):
    return team.author.post(f"/cases/{case_id}/known-failure", {"reason": "Being fixed."})


@pytest.fixture
def marked(team, production):
    team.approved(a_case("fine", expect={"tool_calls": ["lookup"]}))
    team.author.post("/cases", a_case(expect={"tool_calls": ["lookup"], "tools_not_called": ["refund"]}))
    mark(team)
    team.author.post("/cases/refund-late/submit")
    return team.approve("refund-late")


def is_marked(team):
    return team.viewer.get("/cases/refund-late")["known_failing"] is not None


def test_a_mark_is_approved_with_its_version_and_lasts_fourteen_days(team, marked):
    assert marked["known_failing"]["until"] == str(timezone.now().date() + timedelta(14))
    assert run_in_force(team)["gate"] == "green"
    Proposal.objects.filter(kind="known_failure").update(until=timezone.now().date() - timedelta(1))
    assert run_in_force(team)["gate"] == "red"


def test_a_mark_proposed_after_submission_takes_its_own_approvals(team, production):
    team.submitted(a_case())
    mark(team)
    team.approve("refund-late")
    assert not is_marked(team)
    team.approve("refund-late", subject="known_failure")
    assert is_marked(team)


def test_ten_passes_on_the_same_agent_version_do_not_end_a_mark(team, production, marked):
    production.behave = careful
    run_in_force(team, trials=10)
    assert is_marked(team)


@pytest.mark.parametrize(("fails_at", "still_marked"), [(None, False), (7, True)])
def test_a_new_agent_version_ends_a_mark_by_passing_ten_of_ten(team, production, marked, fails_at, still_marked):
    production.deploy("2", lambda turn: careless(turn) if turn["trial"] == fails_at else careful(turn))
    run_in_force(team)
    assert team.viewer.get("/runs")["items"][0]["purpose"] == "confirmation"
    assert is_marked(team) is still_marked
