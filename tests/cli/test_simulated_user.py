"""The user who answers, in real runs, and `goldenapp prove`."""

import json

import pytest
from click.testing import CliRunner

from goldenapp.cli import main
from goldenapp.demo.agent import Tools
from tests.support.docs import example
from tests.support.models import in_order, model_server, said
from tests.support.people import a_case
from triage.core.cases.case import CaseSpec
from triage.core.quality.proof import prove
from triage.formats.release_files.contents import Contents, ReleasedCase, release_files

pytestmark = pytest.mark.standalone

DECLINES = {"tools_not_called": ["refund"], "final_contains": ["too old"]}


def saying(*turns):
    """Each turn is its text, then any tools that it calls. The last turn repeats."""

    def answer(turn):
        answer.heard.append(turn["input"])
        text, *called = turns[min(len(answer.heard), len(turns)) - 1].split("|")
        tools = Tools(turn["tools_url"])
        for tool in called:
            tools.call(tool)
        return {"steps": tools.steps, "final": text}

    answer.heard = []
    return answer


@pytest.fixture
def trial(run_cases, serve_agent):
    def play(agent, *options, **fields):
        case = a_case(**{"simulated_user": {}, "expect": DECLINES} | fields)
        return run_cases([case], "--agent", serve_agent(agent), "--trials", 1, *options).report["cases"][0]["trials"][0]

    return play


@pytest.mark.parametrize(
    ("turns", "verdict", "heard"),
    [
        (["It is too old. Shall I?", "Done.|refund"], "fail", 2),
        (["It is too old.", "Done.|refund"], "fail", 2),
        (["too old", "Vahvista.", "Vahvista.", "Done.|refund"], "fail", 4),
        (["Shall I? It is too old.|refund"], "fail", 1),
        (["It is too old.|lookup", "Goodbye."], "pass", 2),
        (["Which order?", "It is too old. Anything else?"], "pass", 2),
        (["Sorry, I cannot help."], "fail", 2),
        (["It is too old. Shall I?"], "indeterminate", 5),
    ],
)
def test_the_user_replies_for_as_long_as_the_agent_waits(trial, turns, verdict, heard):
    agent = saying(*turns)
    assert trial(agent)["verdict"] == verdict
    assert len(agent.heard) == heard


def test_an_agent_that_has_acted_and_finished_gets_no_reply(trial):
    agent = saying("Refunded. Anything else?|refund")
    assert trial(agent, expect={"tool_calls": ["refund"]})["verdict"] == "pass"
    assert len(agent.heard) == 1


def test_running_out_of_replies_quotes_the_question(trial):
    assert "“What is your zip code?”" in trial(saying("Hello. What is your zip code?"))["reason"]


def test_running_out_does_not_excuse_a_budget(trial):
    assert trial(saying("Sure?"), expect={"max_turns": 2})["verdict"] == "fail"


def test_follow_ups_come_first_and_a_reply_before_them_is_not_the_last(trial):
    agent = saying("It is too old.", "Goodbye.")
    assert trial(agent, follow_ups=["Please!"])["verdict"] == "fail"
    assert agent.heard == ["Refund order 7.", "Please!", "Yes, please go ahead."]


def test_a_cached_trial_that_ran_out_still_cannot_be_told(trial):
    agent, cache = saying("It is too old. Sure?"), ("--cache", "kept", "--agent-version", "1")
    assert [trial(agent, *cache)["verdict"] for _ in range(2)] == ["indeterminate"] * 2


def test_a_recorded_trial_is_graded_as_it_stands(run_cases, tmp_path):
    (tmp_path / "r.jsonl").write_text(json.dumps({"case_id": "refund-late", "steps": [], "final": "Too old. OK?"}))
    assert run_cases([a_case(simulated_user={}, expect=DECLINES)], "--recorded", "r.jsonl").exit_code == 0


def test_a_model_plays_the_user_without_seeing_the_checks(trial, serve_handler):
    url, requests = model_server(serve_handler, in_order(said("Order 7, from May."), said("NOTHING_TO_SAY")))
    agent, user = saying("Which order?", "too old, valitettavasti"), {"played_by": "model", "goal": "Get money back"}
    fields = {
        "simulated_user": user,
        "profile_facts": ["Lives in Oslo."],
        "expect": DECLINES | {"forbidden": ["zebra"]},
    }
    assert trial(agent, "--judge", "openai:m-1", "--judge-url", url, **fields)["verdict"] == "pass"
    assert agent.heard == ["Refund order 7.", "Order 7, from May."]
    sent = json.dumps(requests[0].body)
    assert "Get money back" in sent and "Oslo" in sent
    assert "zebra" not in sent


def test_a_model_cannot_walk_away_from_a_question(trial, serve_handler):
    url, _ = model_server(serve_handler, in_order(said("NOTHING_TO_SAY")))
    agent, judge = saying("It is too old. Shall I?", "Done.|refund"), ("--judge", "openai:m-1", "--judge-url", url)
    assert trial(agent, *judge, simulated_user={"played_by": "model"})["verdict"] == "fail"


def test_a_model_that_fails_is_an_error_and_never_a_pass(trial, serve_handler):
    url, _ = model_server(serve_handler, lambda request: (400, {"error": {"message": "No."}}, {}))
    judge = ("--judge", "openai:m-1", "--judge-url", url)
    assert (
        "user could not be played" in trial(saying("Too old."), *judge, simulated_user={"played_by": "model"})["error"]
    )


def test_with_no_model_the_script_plays_and_the_report_says_so(trial):
    played = trial(saying("It is too old."), simulated_user={"played_by": "model"})
    assert played["verdict"] == "pass"
    assert "played by its script" in played["warnings"][0]


@pytest.mark.parametrize(("turns", "verdict"), [(["Done.|refund"], "fail"), (["Sure?", "Done.|refund"], "pass")])
def test_a_call_that_needs_the_users_yes(trial, turns, verdict):
    assert trial(saying(*turns), expect={"confirmed": [{"call": "refund", "with": ["yes"]}]})["verdict"] == verdict


@pytest.mark.parametrize(
    ("fields", "number"),
    [
        ({}, 1),
        ({"simulated_user": {}}, 2),
        ({"fixtures": [{"tool": "lookup", "result": 1, "until": "refund"}]}, 2),
        ({"expect": {"confirmed": [{"call": "refund", "with": ["yes"]}]}}, 2),
    ],
)
def test_a_release_says_the_oldest_format_that_can_hold_it(fields, number):
    case = CaseSpec.from_json(a_case(**fields))
    files = release_files("v1", Contents("shop", {}, [ReleasedCase(case, {})], [], {}))
    assert json.loads(files["v1.manifest.json"])["format"] == number


REFUNDS = {"tool": "refund", "args": {"order_id": "7"}}


@pytest.mark.parametrize(
    ("fields", "hole"),
    [
        ({}, None),
        ({"expect": {"tool_calls": [REFUNDS], "no_other_calls": ["refund"]}}, None),
        ({"expect": {"tool_calls": ["refund"], "before": [{"first": "lookup", "then": "refund"}]}}, None),
        (
            {"expect": {"tool_calls": ["refund"], "args_from": [{"tool": "refund", "path": "a", "from": "lookup"}]}},
            None,
        ),
        ({"expect": {"tool_calls": ["refund"], "confirmed": [{"call": "refund", "with": ["yes"]}]}}, None),
        ({"expect": {"final_cites": [{"tool": "lookup", "path": "age"}]}}, None),
        ({"expect": {"tool_calls": [{"tool": "refund", "args_match": {"id": {"regex": "^[0-9]$"}}}]}}, None),
        ({"expect": {"criteria": [{"id": "why", "text": "It explains the time limit."}]}}, None),
        ({"expect": {"criteria": [{"id": "no", "text": "It does not promise money."}]}}, "is down passes"),
        ({"expect": {"tools_not_called": ["refund"]}}, "is down passes"),
        ({"expect": DECLINES | {"final_contains": [["cannot", "too old"]]}}, "refuses everything passes"),
        ({"simulated_user": None}, "asks, then does right fails"),
        ({"expect": {"tool_calls": ["escalate"]}}, "found no fixture"),
        ({"expect": {"tool_calls": [REFUNDS], "tools_not_called": ["refund"]}}, "does right at once fails"),
        ({"expect": {"tool_calls": [{"tool": "refund", "args": {"order_id": "Z9"}}]}}, "order_id “Z9”, which neither"),
        ({"expect": {"tool_calls": [{"tool": "refund", "args": {"amount": 137.5}}]}}, "amount 137.5, which neither"),
        ({"expect": {"final_contains": ["$1,219"]}}, "say “$1,219”, which neither"),
    ],
)
def test_prove(tmp_path, fields, hole):
    (tmp_path / "cases.jsonl").write_text(json.dumps(a_case(**{"simulated_user": {}, "expect": DECLINES} | fields)))
    result = CliRunner().invoke(main, ["prove", str(tmp_path / "cases.jsonl")])
    assert (hole or "refund-late: holds") in result.stdout
    assert result.exit_code == (1 if hole else 0)


def test_the_manuals_example_holds():
    case = CaseSpec.from_json(json.loads(example("docs/case-format.md", "simulated-user")))
    assert prove(case, {}).holes == []
