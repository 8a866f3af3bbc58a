"""Models, replays and the judge from `goldenapp run`."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from goldenapp.cli import main
from goldenapp.cli.agent_options import api_key
from tests.support.models import finds, in_order, model_server, recording_server, said
from tests.support.people import a_case
from triage.core.connections.settings import PROVIDER_URLS

pytestmark = pytest.mark.standalone

JUDGED = a_case(expect={"criteria": [{"id": "why", "text": "It gives the reason"}]})


@pytest.fixture
def run(tmp_path):
    def run(*arguments, cases=(), env=None, **files):
        """Each of `files` is an option, and the lines of its file."""
        for name, lines in {"cases": cases or [a_case()], **files}.items():
            (tmp_path / name).write_text(
                "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
            )
        options = [f"--{name.replace('_', '-')}={tmp_path / name}" for name in files]
        return CliRunner(env=env).invoke(main, ["run", str(tmp_path / "cases"), "--trials=1", *options, *arguments])

    return run


def test_a_model_is_run_and_judged_with_its_own_key_alone(run, serve_handler):
    url, asked = model_server(serve_handler, in_order(said(None, ("lookup", {})), said("It is too old.", model="m-2")))
    judge_url, judged = model_server(serve_handler, finds("satisfied", "It is too old."))
    result = run(
        *("--model=anthropic:m-1", f"--model-url={url}", "--judge=openai:m-1", f"--judge-url={judge_url}"),
        cases=[JUDGED],
        system_prompt=["Be brief."],
        env={"GOLDEN_MODEL_KEY": "model-key", "GOLDEN_JUDGE_KEY": None, "OPENAI_API_KEY": "for-openai-only"},
    )
    assert result.exit_code == 0 and "m-2 answered, not the pinned m-1" in result.stderr
    assert (asked[0].headers["x-api-key"], asked[0].body["system"]) == ("model-key", "Be brief.")
    assert "authorization" not in judged[0].headers


def test_a_provider_s_variable_serves_its_own_address():
    assert api_key("judge", "openai", PROVIDER_URLS["openai"], {"OPENAI_API_KEY": "key\n"}) == "key"
    assert api_key("model", "openai-responses", PROVIDER_URLS["openai-responses"], {"OPENAI_API_KEY": "key"}) == "key"


def test_the_agent_the_judge_and_the_simulated_user_all_speak_responses(run, serve_handler):
    def judge_or_user(request):
        is_judging = '"code"' in request.body["instructions"]
        return finds("satisfied", "It is too old.")(request) if is_judging else said("Order 7.")

    url, asked = model_server(
        serve_handler, in_order(said("Which order?"), said(None, ("lookup", {})), said("It is too old."))
    )
    judge_url, judged = model_server(serve_handler, judge_or_user)
    result = run(
        *(
            "--model=openai-responses:m-1",
            f"--model-url={url}",
            "--judge=openai-responses:m-1",
            f"--judge-url={judge_url}",
        ),
        cases=[JUDGED | {"simulated_user": {"goal": "A refund", "played_by": "model", "max_replies": 1}}],
    )
    assert result.exit_code == 0, result.output
    assert asked[1].body["input"][-1] == {"role": "user", "content": "Order 7."}
    assert {request.path for request in asked + judged} == {"/v1/responses"}


def test_a_recording_is_judged_and_is_undecided_without_a_judge(run, serve_handler):
    url, _ = model_server(serve_handler, finds("not_satisfied", "No."))
    given = {"cases": [JUDGED], "recorded": [{"case_id": "refund-late", "final": "No."}]}
    assert run("--judge=openai:m-1", f"--judge-url={url}", **given).exit_code == 1
    alone = run(**given)
    assert alone.exit_code == 3 and "--judge" in alone.stderr


@pytest.mark.parametrize(
    ("script", "code", "shown"),
    [
        ([{"replies": [{"tool": "lookup"}, "No.", "Still no."]}], 0, "green"),
        (
            [{"replies": ["No."]}, {"case_id": "refund-late", "replies": ["No.", {"tool": "refund"}, "Done."]}],
            1,
            "refund",
        ),
        ([{"replies": ["No."]}], 3, "ran out"),
        ([{"replies": ["No."]}, {"case": "x", "replies": ["No."]}], 2, 'line 2: unknown key "case"'),
    ],
)
def test_a_script_is_played_against_the_fixtures(run, script, code, shown):
    result = run(replay=script, cases=[a_case(follow_ups=["Please?"])])
    assert result.exit_code == code and shown in result.output


def test_an_endpoint_is_adapted_and_labelled_live(run, serve_handler):
    url, requests = recording_server(serve_handler, lambda _: {"answer": "No.", "calls": [{"tool": "lookup"}]})
    shape = {"request_template": '{"q": "{{input}}"}', "final_path": "answer", "steps_path": "calls"}
    result = run(f"--agent={url}", "--header=X-Key: hidden-value", agent_options=[shape])
    assert result.exit_code == 0 and "The agent is live" in result.stderr
    assert (requests[0].body, requests[0].headers["x-key"]) == ({"q": "Refund order 7."}, "hidden-value")


@pytest.mark.parametrize(
    "options", [[], ["--model=m-1"], ["--agent=a:b", "--model=x:y"], ["--agent=a:b", "--header=A: b"]]
)
def test_options_that_do_not_go_together_are_bad_input(run, options):
    assert run(*options).exit_code == 2


def test_no_model_client_is_loaded_until_one_is_asked_for():
    heavy = "{'numpy', 'django', 'triage.clients.models', 'triage.clients.embeddings'}"
    code = f"import sys, goldenapp.cli.run; sys.exit(', '.join({heavy} & set(sys.modules)) or 0)"
    subprocess.run([sys.executable, "-c", code], check=True)
