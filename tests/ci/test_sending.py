"""Results and drafts, sent from a repo to a real server with a token for CI."""

import json
import threading
from wsgiref.simple_server import make_server

import pytest
from django.core.wsgi import get_wsgi_application
from django.db import connections

from tests.support.docs import commands
from tests.support.folders import a_repo, commit, myapp
from tests.support.people import a_case
from triage.actions.tokens import create_token
from triage.core.cases.case import CaseSpec
from triage.core.results.gate import Policy, decide
from triage.core.results.grading import Grade
from triage.core.results.report import CaseResult, TrialResult, report
from triage.core.transcript import Message, Transcript
from triage.formats.reports.upload import report_to_send
from triage.models.cases import Case
from triage.models.runs import Run, Trial
from triage.queries.admission import admission_of

RUN = ("run", "tests/golden", "--agent", "agent:answer", "--trials", 2, "--send")


@pytest.fixture
def ci(transactional_db, team, goldenapp):
    with make_server("127.0.0.1", 0, get_wsgi_application()) as server:
        serving = threading.Thread(target=lambda: (server.serve_forever(0.02), connections.close_all()))
        serving.start()
        token = create_token(by=team.author.member, name="CI", scope="ci")
        env = {"GOLDEN_SERVER": f"http://127.0.0.1:{server.server_port}", "GOLDEN_PROJECT": "shop"}
        yield lambda *arguments: goldenapp(*arguments, GOLDEN_TOKEN=token, **env)
        server.shutdown()
        serving.join()


def a_report(verdict="pass", trials=1, **case):
    entry = {"id": "refund-late", "verdict": verdict, "trials": [{"verdict": verdict}] * trials}
    return {"gate": "green" if verdict == "pass" else "red", "cases": [entry | case]}


def test_a_run_joins_each_cases_history_and_says_what_it_left_out(ci, team, tmp_path):
    team.approved(a_case("bad", variants={"prefixes": ["Hello."]}))
    team.reviewer.post("/releases")
    team.submitted(a_case("other"))
    a_repo(tmp_path, drafts=[a_case("new"), a_case("other", input="Something else.")])
    assert ci("export", "tests/golden").exit_code == 0
    head = commit(tmp_path)
    result, run = ci(*RUN), Run.objects.get()
    assert (result.exit_code, run.get_absolute_url() in result.stdout) == (1, True), result.output
    assert "new joined no history: Golden has no such case" in result.stderr
    assert "other joined no history: no version in Golden" in result.stderr
    [entry] = team.viewer.get("/cases/bad/history")["items"]
    assert (entry["verdict"], entry["trials"], entry["agent"]) == ("fail", ["fail"] * 2, f"CI (main at {head[:10]})")
    kept = team.viewer.get(f"/runs/{run.pk}")
    assert (kept["status"], kept["gate"], kept["ci"]["commit"], len(kept["cases"])) == ("finished", "red", head, 2)
    assert "as run: new, other" in team.viewer.web.get(run.get_absolute_url()).text
    assert "Forbidden call" in team.viewer.web.get(run.results.first().get_absolute_url()).text


def test_a_server_that_refuses_does_not_change_the_gate(goldenapp, serve_agent, tmp_path):
    a_repo(tmp_path, [a_case("good")])
    url = serve_agent(lambda _: (503, b"Down"))
    result = goldenapp(*RUN, "--server", url, "--project", "shop", GOLDEN_TOKEN="token")
    assert (result.exit_code, "the results were not sent" in result.stderr) == (0, True)


def test_a_report_is_only_its_senders_word(team):
    team.admin.post("/agents", {"name": "production", "kind": "http", "url": "http://agent.invalid/"})
    team.submitted(a_case())
    Case.objects.update(needs_admission=True)
    for sent in (a_report("fail", checks=[]), a_report(trials=10)):
        run = Run.objects.get(pk=team.author.post("/run-reports", sent)["id"])
        assert (run.on_current_agent, run.whole_set, run.agent.is_current) == (False, False, False)
        assert team.viewer.web.get(run.results.get().get_absolute_url()).status_code == 200
    case = Case.objects.get()
    assert (admission_of(case.latest).state, case.last_verdict) == ("not_run", "")
    assert not Trial.objects.exclude(cache_key="").exists()
    assert team.admin.call("POST", f"/agents/{run.agent_id}/current").status_code == 404


def test_a_result_belongs_to_the_version_that_was_run(ci, team, tmp_path):
    team.submitted(a_case("good"))
    team.author.put("/cases/good", {"case": a_case("good", input="Now."), "base_version": 1, "reason": "Shorter"})
    a_repo(tmp_path, drafts=[a_case("good", input="Now.")])
    assert ci(*RUN).exit_code == 0
    assert [entry["version"] for entry in team.viewer.get("/cases/good/history")["items"]] == [2]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ([], "expected a run's report"),
        (a_report() | {"gate": "blue"}, "gate: "),
        (a_report(trials=0), "cases.0: its verdict"),
        (a_report() | {"cases": a_report()["cases"] * 2}, "twice"),
        (json.loads(json.dumps(a_report()).replace('"pass"}', '"pass", "transcript": 7}')), "trials.0.transcript"),
    ],
)
def test_a_broken_report_is_refused_whole(team, body, cause):
    team.submitted(a_case())
    response = team.author.call("POST", "/run-reports", body)
    assert (response.status_code, cause in response.json()["detail"], Run.objects.count()) == (422, True, 0)


def test_only_authors_send_and_only_to_their_own_project(team):
    team.submitted(a_case())
    for path, body in (("/run-reports", a_report()), ("/drafts", {"cases": [a_case("new")]})):
        assert [one.call("POST", path, body).status_code for one in (team.viewer, team.outsider)] == [403, 404]
    answer = team.outsider.call("POST", "/run-reports", a_report(), slug="elsewhere").json()
    assert (answer["id"], answer["unknown"][0]["id"]) == (None, "refund-late")


def test_a_report_that_is_too_large_drops_the_transcripts_of_passes_first():
    long = Transcript((Message("assistant", "x" * 5000),))
    results = [
        CaseResult(CaseSpec.from_json(a_case(one)), [TrialResult(1, Grade(one), long)]) for one in ("pass", "fail")
    ]
    decision = decide([result.standing for result in results], Policy(None))
    bodies = [report_to_send(report(decision, results), results, decision, limit) for limit in (20_000, 8000, 3000)]
    kept = [["transcript" in case["trials"][0] for case in body["cases"]] for body in bodies]
    assert kept == [[True, True], [False, True], [False, False]]


def test_drafts_go_up_for_review_once_and_their_sender_can_mend_them(ci, team, tmp_path):
    a_repo(tmp_path, drafts=[a_case("new", variants={"prefixes": ["Hello."]})])
    first, again = ci("send-drafts", "tests/golden"), ci("send-drafts", "tests/golden/drafts")
    assert (first.exit_code, "new: Version 1 is in review." in first.stdout) == (0, True), first.output
    assert (again.exit_code, "has it already" in again.stdout, Case.objects.count()) == (0, True, 1)
    a_repo(tmp_path, drafts=[a_case("new", severity="high")])
    assert "Version 2 is in review" in ci("send-drafts", "tests/golden").stdout
    assert team.approve("new", version=2)["state"] == "approved"
    team.reviewer.post("/releases")
    ci("export", "tests/golden")
    result = ci(*RUN)
    assert (result.exit_code, "delete the draft" in result.stderr) == (0, True)


def test_drafts_never_write_over_approved_cases_or_other_peoples(ci, team, tmp_path):
    team.approved(a_case("approved"))
    team.reviewer.post("/cases", a_case("theirs"))
    a_repo(tmp_path, drafts=[a_case(one, severity="low") for one in ("approved", "theirs", "new")])
    result = ci("send-drafts", "tests/golden")
    assert (result.exit_code, "reviewer has edited" in result.stdout) == (1, True)
    assert dict(Case.objects.values_list("key", "severity")) == {"approved": "medium", "theirs": "medium", "new": "low"}


def test_an_unfinished_draft_stops_them_all(team):
    response = team.author.call("POST", "/drafts", {"cases": [a_case(), a_case("idle", expect={})]})
    assert (response.status_code, "idle cannot be" in response.json()["detail"], Case.objects.count()) == (422, True, 0)


@pytest.mark.standalone
def test_the_docs_commands_run_a_draft_and_send_it(ci, tmp_path):
    a_repo(tmp_path, [a_case("bad")], drafts=[a_case("new")])
    myapp(tmp_path)
    run, send = commands("docs/ci.md", "drafts")
    assert ci(*run).exit_code == 0
    assert "new: Version 1 is in review" in ci(*send[: send.index("--server")]).stdout
