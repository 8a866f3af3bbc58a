"""The `state` of an agent's last reply reaches `state_match`, by whichever way the reply comes."""

import json

import pytest

pytestmark = pytest.mark.standalone

CASE = {"id": "c", "input": "Cancel my plan", "expect": {"state_match": {"plan": {"equals": "cancelled"}}}}
STATES = pytest.mark.parametrize(
    ("state", "exit_code"), [({"plan": "cancelled"}, 0), ({"plan": "active"}, 1), (None, 3)]
)


def cancels(text):
    return {"final": "Done.", "state": {"plan": "cancelled"}}


def test_a_python_agent(run_cases):
    assert run_cases([CASE], "--agent", f"{__name__}:cancels").exit_code == 0


@STATES
def test_only_the_last_reply_of_an_http_agent_counts(run_cases, serve_agent, state, exit_code):
    def agent(turn):
        return {"final": "Done.", "state": state if turn["input"] == "Thanks" else {"plan": "cancelled"}}

    assert run_cases([CASE | {"follow_ups": ["Thanks"]}], "--agent", serve_agent(agent)).exit_code == exit_code


@STATES
def test_a_recorded_trial(run_cases, tmp_path, state, exit_code):
    (tmp_path / "recorded.jsonl").write_text(json.dumps({"case_id": "c", "final": "Done.", "state": state}))
    assert run_cases([CASE], "--recorded", tmp_path / "recorded.jsonl").exit_code == exit_code


def test_a_kept_reply_is_graded_again_with_its_state(run_cases, serve_agent, tmp_path):
    asked = []
    url = serve_agent(lambda turn: asked.append(turn) or cancels(""))
    arguments = ("--agent", url, "--trials", "1", "--cache", tmp_path / "cache", "--agent-version", "1")
    assert [run_cases([CASE], *arguments).exit_code for _ in range(2)] == [0, 0]
    assert len(asked) == 1
