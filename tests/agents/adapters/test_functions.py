"""Plain functions as an agent, and serving an adapted agent."""

import asyncio
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import goldenapp
from goldenapp.adapters import ToolError, from_function, tool
from tests.support.adapters import TOO_OLD
from tests.support.docs import commands, example
from tests.support.models import recording_server
from tests.support.people import a_case
from tests.support.shared import ROOT
from tests.support.trials import one_trial
from triage.clients.http_agent import HttpAgent
from triage.clients.python_agent import PythonAgent
from triage.core.transcript import Transcript

pytestmark = pytest.mark.standalone


@pytest.fixture
def shop(shop_module):
    shop = shop_module

    def answer(messages, tools):
        results = [one(order_id="7") for one in tools if one.__name__ in messages[-1]["content"]]
        return TOO_OLD if "90" in str([results, messages]) else "I do not know."

    shop.answer = answer
    return shop


def test_the_docs_lines_give_a_pass_a_fail_and_a_gap_and_call_no_real_tool(shop, check_the_docs_lines):
    check_the_docs_lines(example("docs/agents.md", "functions"))


pytestmark = pytest.mark.standalone


@tool
def find_parcel():
    return "real"


def wiring_money(text):
    """As if it went on to call `wire_money`, which is not marked."""
    find_parcel()
    return "Done."


PARCEL = [{"tool": "find_parcel", "result": "here"}]


BLIND_BANS = [
    {"tools_not_called": ["wire_money"]},
    {"tool_calls": ["find_parcel"], "no_other_calls": ["wire_money"]},
    {"before": [{"first": "find_parcel", "then": "wire_money"}]},
    {"confirmed": [{"call": "wire_money", "with": ["yes"]}]},
    {"args_from": [{"tool": "wire_money", "path": "to", "from": "find_parcel"}]},
]


@pytest.mark.parametrize("over_http", [False, True], ids=["in process", "behind HTTP"])
@pytest.mark.parametrize("expect", BLIND_BANS)
def test_a_ban_on_an_unmarked_tool_cannot_be_told_unless_the_agent_lacks_it(serve_adapted, expect, over_http):
    def grade(**told):
        agent = from_function(wiring_money, **told)
        client = HttpAgent(serve_adapted(agent)) if over_http else PythonAgent(agent)
        return one_trial(client, fixtures=PARCEL, expect=expect, follow_ups=["And?"]).grade

    blind = grade()
    assert blind.verdict == "indeterminate"
    assert "wire_money" in blind.summary and "absent_tools" in blind.summary
    assert grade(absent_tools=["wire_money"]).verdict == "pass"


@pytest.mark.parametrize(
    ("expect", "untold", "told"),
    [
        ({"tool_calls": ["find_parcel"], "no_other_calls": True}, "indeterminate", "pass"),
        ({"max_tool_calls": 1}, "indeterminate", "pass"),
        ({"max_tool_calls": 0}, "fail", "fail"),
        ({"tools_not_called": ["wire_money", "find_parcel"]}, "fail", "fail"),
        ({"tool_calls": ["find_parcel"]}, "pass", "pass"),
        ({"tool_calls": ["wire_money"]}, "indeterminate", "fail"),
        ({"before": [{"first": "wire_money", "then": "find_parcel"}]}, "indeterminate", "fail"),
    ],
)
def test_only_a_verdict_that_an_unseen_call_could_overturn_is_in_doubt(expect, untold, told):
    for whole, verdict in ((False, untold), (True, told)):
        agent = PythonAgent(from_function(wiring_money, no_other_tools=whole))
        assert one_trial(agent, fixtures=PARCEL, expect=expect).grade.verdict == verdict


def test_a_blind_ban_stays_untold_when_its_transcript_is_kept_and_graded_again():
    trial = one_trial(PythonAgent(from_function(wiring_money)), fixtures=PARCEL, expect=BLIND_BANS[0])
    kept = trial.transcript.to_json()
    assert Transcript.from_json(kept) == trial.transcript
    assert goldenapp.grade(a_case(expect=BLIND_BANS[0]), kept).verdict == "indeterminate"


def test_in_a_live_run_a_function_s_own_steps_hide_no_marked_call():
    agent = from_function(lambda text: {"steps": [], "final": find_parcel()})
    reply = agent(input="Hi", tools_url=None)
    assert goldenapp.grade(a_case(expect={"tools_not_called": ["find_parcel"]}), reply).verdict == "fail"


def test_an_async_tool_raises_its_fixture_s_error_and_is_real_in_a_live_run(shop):
    @tool
    async def lookup(order_id, **more):
        return shop.lookup(order_id)

    @from_function
    async def agent(text):
        try:
            return await lookup("7", full=True)
        except ToolError as error:
            return f"It is {error}."

    trial = one_trial(PythonAgent(agent), fixtures=[{"tool": "lookup", "error": "down"}])
    assert (trial.transcript.final_text, trial.transcript.calls[0].args) == (
        "It is down.",
        {"order_id": "7", "full": True},
    )
    assert asyncio.run(agent(input="Hi", tools_url=None))["steps"][0]["result"] == "real"


def test_a_tool_called_from_a_bare_thread_is_refused_and_spoils_the_trial(shop):
    @from_function
    def agent(text):
        with ThreadPoolExecutor() as pool, suppress(Exception):
            pool.submit(tool(shop.refund), "7").result()
        return "No."

    trial = one_trial(PythonAgent(agent))
    assert (trial.grade.verdict, shop.really_called) == ("error", []) and "outside its trial" in trial.grade.note


def test_fixtures_out_of_reach_are_an_error_even_if_the_agent_carries_on(shop, serve_handler):
    @from_function
    def agent(text):
        with suppress(Exception):
            tool(shop.refund)("7")
        return "No."

    with pytest.raises(RuntimeError, match="could not be answered"):
        agent(input="Hi", tools_url=recording_server(serve_handler, lambda _: (502, b"Bad gateway", {}))[0])


async def refunding_later(text):
    return "Refunded."


def refunding_in_pieces(text):
    yield "Refunded."


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
@pytest.mark.parametrize("unfinished", [refunding_later, refunding_in_pieces])
def test_a_reply_that_has_yet_to_be_made_is_an_error(serve_adapted, unfinished):
    wrapped = from_function(lambda text: unfinished(text))
    bare = PythonAgent(lambda text: {"steps": [], "final": unfinished(text)})
    for agent in (bare, PythonAgent(wrapped), HttpAgent(serve_adapted(wrapped))):
        grade = one_trial(agent).grade
        assert (grade.verdict, "await it" in grade.note) == ("error", True)


def test_a_served_agent_wants_its_token(serve_adapted):
    url = serve_adapted(from_function(lambda text: "No.", absent_tools=["refund"]), token="open-sesame")
    assert "401" in one_trial(HttpAgent(url)).grade.note
    assert one_trial(HttpAgent(url, secret_headers={"Authorization": "Bearer open-sesame"})).grade.verdict == "pass"


def test_the_docs_command_serves_an_agent_and_loads_no_heavy_library(tmp_path):
    (tmp_path / "golden_agent.py").write_text(
        "import sys\nfrom goldenapp.adapters import from_function\n"
        "agent = from_function(lambda text: str({'django', 'aiohttp', 'pydantic', 'triage'} & set(sys.modules)))"
    )
    command = [word.replace("8100", "0") for word in commands("docs/agents.md", "serve")[1]]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen([sys.executable, *command], cwd=tmp_path, env=environment, stdout=subprocess.PIPE) as served:
        try:
            url = served.stdout.readline().split()[-1].decode()
            assert one_trial(HttpAgent(url)).transcript.final_text == "set()"
        finally:
            served.terminate()


def test_tools_are_real_again_after_a_run_whose_last_trial_timed_out():
    @tool
    def stock():
        return "real"

    @from_function
    async def slow_to_stop(text):
        try:
            await asyncio.Event().wait()
        finally:
            for _ in range(20):
                await asyncio.sleep(0)

    assert one_trial(PythonAgent(slow_to_stop), {"timeout": 0.2}).grade.verdict == "error"
    assert stock() == "real"
