"""Marks on real sessions, and a model's suggestion. Run it with `-s` for the figures in the docs."""

import json

import pytest

from tests.app.test_other_paths import implied_by_the_task
from tests.support.models import code_in, model_server, said
from tests.support.processes import do_jobs
from tests.support.talk import agent, called, send, send_unlabelled, talk, user
from triage.core.cases.case import CaseSpec
from triage.formats.chat.transcripts import read_transcript
from triage.models.audit import AuditEntry
from triage.models.step_suggestions import StepSuggestion

LATE = talk(
    user("Refund order A-17, please."),
    called("get_order", {"order_id": "A-17", "window": "closed"}, order_id="A-17"),
    called("refund", order_id="A-17", amount=80),
    agent("Refunded, Zebedee."),
)
PROPOSAL = {
    "reason": "The window was closed.",
    "title": "Refund outside the window",
    "mistake": "not_called",
    "message": 2,
    "call": 0,
    "instead": [{"say": ["window"]}],
}


@pytest.mark.standalone
def test_the_top_mark_is_on_the_first_wrong_write(team, public_data):
    folder = public_data / "tau-airline"
    lines = send_unlabelled(team.author, folder / "sessions.jsonl")
    tasks = [CaseSpec.from_json(json.loads(line)) for line in (folder / "cases.jsonl").read_text().splitlines()]
    tasks = {task.id: task for task in tasks}
    wrong, omitted = {}, []
    for line in (line for line in lines if not line["metadata"]["benchmark_passed"]):
        body = implied_by_the_task(read_transcript(line), tasks[line["case_id"]])
        if body["mistake"] == "omitted":
            omitted.append(line["id"])
        else:
            wrong[line["id"]] = (body["message"], body["call"])

    def marks(key):
        return [(one["message"], one["call"]) for one in team.viewer.get(f"/sessions/{key}/likely-steps")["items"]]

    def on_top():
        found = {key: marks(key) for key in wrong}
        top = sum(found[key][0] == step for key, step in wrong.items())
        print(f"\non top {top}, marked {sum(step in found[key] for key, step in wrong.items())}, of {len(wrong)}")
        return top

    assert len(wrong) == 70
    assert on_top() >= 62
    assert all(map(marks, omitted))
    for line in (folder / "rules.jsonl").read_text().splitlines():
        team.approved(json.loads(line))
    assert on_top() >= 62


def test_only_a_rule_in_force_is_marked_and_its_mark_can_be_promoted(team):
    send(team.author, **{"eu/1": LATE})
    checks = {"before": [{"first": "get_policy", "then": "refund"}]}
    team.submitted({"id": "policy-first", "title": "Read the policy", "house_rule": True, "expect": checks})
    assert team.viewer.get("/sessions/eu/1/likely-steps")["items"][0]["signs"][0]["kind"] == "write"
    team.approve("policy-first")
    (mark,) = team.viewer.get("/sessions/eu/1/likely-steps")["items"]
    assert "Breaks the house rule “Read the policy”" in mark.pop("signs")[0]["reason"]
    made = team.author.post("/sessions/eu/1/promote", mark | {"title": "Unread policy"})
    assert made["case"]["expect"]["before"] == checks["before"]


@pytest.fixture
def suggest(team, serve_handler):
    """Has a model give an answer about the late refund. Gives what the API then says, and the model's requests."""
    send(team.author, late=LATE)

    def ask(answer, ending=None):
        def model(request):
            if isinstance(answer, dict):
                return said(f"Here:\n{json.dumps({'code': code_in(request)} | answer)}", ending=ending)
            return answer if isinstance(answer, tuple) else said(answer)

        url, requests = model_server(serve_handler, model)
        team.admin.put("/judge", {"url": url, "options": {"model": "m-1"}})
        assert [team.author.post("/sessions/late/suggestion")["status"] for _ in range(2)] == ["running"] * 2
        assert requests == []
        do_jobs()
        assert len(requests) == 1
        return team.viewer.get("/sessions/late/suggestion")

    return ask


def test_a_models_suggestion_is_labelled_and_becomes_a_draft_with_a_proof(team, suggest):
    answer = suggest(PROPOSAL)
    assert (answer["status"], answer["by_model"]) == ("ready", "m-1")
    assert team.viewer.get("/cases")["count"] == 0
    made = team.author.post("/sessions/late/promote", answer["promotion"])
    assert made["state"] == "draft"
    assert team.viewer.get(f"/cases/{made['case']['id']}/proof")["holds"]
    assert "window" not in str(list(AuditEntry.objects.filter(action__contains="suggestion").values()))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("It was the refund.", "did not answer as it was asked"),
        (json.dumps(PROPOSAL | {"code": "planted"}), "did not answer as it was asked"),
        ({"mistake": None, "reason": "All was well."}, "It found no mistake. All was well."),
        (PROPOSAL | {"message": 40}, "not one of the agent's"),
        (PROPOSAL | {"message": 0}, "not one of the agent's"),
        (PROPOSAL | {"call": 3}, "a call that the agent did not make"),
        (PROPOSAL | {"mistake": "rude"}, "mistake: should be"),
        (PROPOSAL | {"instead": []}, "did not say what the agent should have done"),
        (PROPOSAL | {"instead": [{"call": "teleport"}]}, "“teleport”, which is not one of the agent's tools"),
        (PROPOSAL | {"mistake": "omitted", "instead": [{"say": ["refunded"]}]}, "would catch nothing"),
        ((401, {"error": {"message": "Bad key"}}, {}), "401"),
    ],
)
def test_an_unusable_answer_is_said(suggest, answer, cause):
    found = suggest(answer)
    assert found["status"] == "failed"
    assert cause in found["detail"]


def test_an_answer_that_was_cut_short_is_not_used(suggest):
    assert suggest(PROPOSAL, ending="length")["status"] == "failed"


def test_with_no_model_there_is_nothing_to_ask(team):
    send(team.author, late=LATE)
    assert team.author.call("POST", "/sessions/late/suggestion").status_code == 409
    assert (
        "Suggest" not in team.author.web.get(team.project.url("session_promote", team.project.sessions.get().pk)).text
    )


@pytest.mark.parametrize(
    "request_", [("DELETE", "/sessions/late"), ("POST", "/sessions/late/redactions", {"text": "Zebedee"})]
)
def test_a_suggestion_goes_when_its_session_is_erased_or_redacted(team, suggest, request_):
    suggest(PROPOSAL | {"reason": "It refunded Zebedee."})
    team.admin.ok(*request_)
    assert not StepSuggestion.objects.exists()


def test_a_suggestion_lapses_when_its_session_changes(team, suggest):
    suggest(PROPOSAL)
    send(team.author, late=talk(user("Hello"), agent("Hello")))
    assert team.viewer.get("/sessions/late/suggestion") == {"status": "not_asked"}
