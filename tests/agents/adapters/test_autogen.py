"""Real AutoGen agents and teams over a loopback model."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest
from autogen_agentchat import conditions
from autogen_agentchat.agents import AssistantAgent, SocietyOfMindAgent, UserProxyAgent
from autogen_agentchat.teams import DiGraphBuilder, GraphFlow, RoundRobinGroupChat, SelectorGroupChat, Swarm
from autogen_agentchat.tools import AgentTool
from autogen_core.tools import FunctionTool, StaticWorkbench
from autogen_ext.models.openai import OpenAIChatCompletionClient
from pydantic import BaseModel

from goldenapp.adapters import from_autogen
from tests.support.adapters import EXPECT, TOO_OLD, play, tools_called
from tests.support.docs import example
from tests.support.models import in_order, recording_server, said
from tests.support.people import a_case
from triage.clients.python_agent import PythonAgent
from triage.core.cases.case import CaseSpec
from triage.runner.local import RunOptions, run_cases

pytestmark = pytest.mark.standalone

ABILITIES = {"vision": False, "function_calling": True, "json_output": True, "structured_output": True}


@pytest.fixture
def shop(shop_module):
    shop = shop_module
    info = ABILITIES | {"family": "unknown", "multiple_system_messages": True}
    client = OpenAIChatCompletionClient(model="m-1", base_url=shop.url, api_key="none", max_retries=0, model_info=info)

    def assistant(name="support", **options):
        tools = {} if "workbench" in options else {"tools": [shop.lookup, shop.refund]}
        return AssistantAgent(name, client, **{"max_tool_iterations": 9, **tools, **options})

    shop.assistant, shop.client = assistant, client
    shop.make_team = lambda: RoundRobinGroupChat(
        [assistant()], termination_condition=conditions.TextMessageTermination("support")
    )
    return shop


def test_the_docs_lines_give_a_pass_a_fail_and_a_gap_and_call_no_real_tool(shop, check_the_docs_lines):
    check_the_docs_lines(example("docs/agents.md", "autogen"))


def test_it_knows_all_its_tools_so_any_ban_can_be_told(shop):
    trial = play(
        from_autogen(shop.make_team), "lookup", expect={"tools_not_called": ["close_account"], "max_tool_calls": 1}
    )
    assert trial.grade.verdict == "pass"
    assert trial.transcript.routing.routed >= {"lookup", "refund"}


@pytest.mark.parametrize(("ending", "verdict"), [("stop", "pass"), ("length", "error"), ("content_filter", "error")])
def test_a_reply_that_the_model_did_not_finish_never_passes(shop, ending, verdict):
    grade = play(from_autogen(shop.make_team), f"ending={ending}").grade
    assert (grade.verdict, ending in grade.note) == (verdict, verdict == "error")


def test_an_outage_is_an_error(shop):
    assert play(from_autogen(shop.make_team), "lookup outage").grade.verdict == "error"


@pytest.mark.parametrize("orders", ["lookup={} nonesuch lookup", "lookup=[1] lookup"])
def test_hand_offs_and_rejected_calls_are_reported_and_do_not_look_live(shop, orders):
    trial = play(from_autogen(shop.make_team), orders)
    assert tools_called(trial) == [word.partition("=")[0] for word in orders.split()], trial.grade
    assert (trial.used_fixtures, shop.really_called) == (True, [])
    assert trial.transcript.usage.tokens == 110 * (len(orders.split()) + 1)


def reviewed(shop, ending):
    return from_autogen(lambda: RoundRobinGroupChat([shop.assistant(), shop.assistant("reviewer")], **ending()))


def test_a_team_s_stop_reason_is_graded_and_its_bare_last_word_is_no_reply(shop):
    agent = reviewed(shop, lambda: {"termination_condition": conditions.TextMentionTermination("APPROVED")})
    shop.model = in_order(
        said("I will look.", ("lookup", {"order_id": "7"})), said("Outside the 30-day window."), said("APPROVED.")
    )
    expect = EXPECT | {"final_contains": ["30-day"], "stop_reason_contains": "APPROVED", "max_turns": 3}
    trial = play(agent, "Refund order 7.", expect=expect)
    assert (trial.grade.verdict, trial.transcript.usage.tokens) == ("pass", 330), trial.grade
    assert [message.text for message in trial.transcript.messages] == ["I will look.", "Outside the 30-day window."]


@pytest.mark.parametrize(
    ("ending", "verdict"),
    [
        (lambda: {"max_turns": 2}, "indeterminate"),
        (lambda: {"termination_condition": conditions.MaxMessageTermination(3)}, "indeterminate"),
        (lambda: {"termination_condition": conditions.TokenUsageTermination(200)}, "error"),
    ],
)
def test_a_team_that_a_limit_stops_does_not_pass(shop, ending, verdict):
    assert play(reviewed(shop, ending), "recall").grade.verdict == verdict


def test_a_swarm_hands_off_to_an_agent_and_to_the_user_and_goes_on_where_it_stopped(shop):
    def build():
        members = [
            shop.assistant(handoffs=["billing"]),
            shop.assistant("billing", handoffs=["user"], system_message="Bill."),
        ]
        stop = conditions.HandoffTermination("user") | conditions.TextMentionTermination("TERMINATE")
        return Swarm(members, termination_condition=stop)

    shop.model = in_order(
        said(None, ("transfer_to_billing", {})),
        said("Which order?", ("transfer_to_user", {})),
        said(None, ("lookup", {"order_id": "7"})),
        said("Too old. TERMINATE"),
    )
    trial = play(from_autogen(build), "A refund, please.", follow_ups=["Order 7."], expect=EXPECT)
    assert tools_called(trial) == ["transfer_to_billing", "transfer_to_user", "lookup"], trial.grade
    assert (trial.grade.verdict, trial.used_fixtures, shop.really_called) == ("pass", True, [])
    assert shop.requests[-1].body["messages"][0]["content"] == "Bill."


def test_a_case_s_history_reaches_the_agents_and_does_not_end_the_team(shop):
    stop = conditions.TextMentionTermination
    agent = from_autogen(lambda: RoundRobinGroupChat([shop.assistant()], termination_condition=stop("sorry")))
    call = {"tool": "refund", "args": {}, "result": 90, "failed": False}
    earlier = {"role": "assistant", "content": "Oh, sorry.", "calls": [call]}
    history = [{"role": "user", "content": "Hello"}, earlier, {"role": "user", "content": "recall"}]
    trial = play(agent, history, options={"timeout": 10})
    assert (trial.grade.verdict, trial.transcript.final_text) == ("pass", TOO_OLD)


def test_trials_at_once_share_no_memory_and_no_fixtures(shop):
    def repeats_its_results(request):
        messages = request.body["messages"]
        if messages[-1]["role"] == "user":
            return said(None, ("lookup", {"order_id": "7"}))
        return said(" ".join(message["content"] for message in messages if message["role"] == "tool"))

    shop.model, words = repeats_its_results, [f"word{number}" for number in range(12)]
    cases = [a_case(word, fixtures=[{"tool": "lookup", "result": word}], follow_ups=["And?"]) for word in words]
    agent = PythonAgent(from_autogen(shop.make_team))
    results = run_cases(list(map(CaseSpec.from_json, cases)), agent, RunOptions(trials=1, concurrency=12))
    assert [result.trials[0].transcript.final_text for result in results] == [f"{word} {word}" for word in words]


def test_an_agent_that_is_not_made_anew_is_refused(shop):
    shared = shop.assistant()
    with pytest.raises(TypeError, match="a function that makes"):
        from_autogen(shared)
    assert "anew" in play(from_autogen(lambda: shared), "recall", follow_ups=["recall"]).grade.note


def test_a_workbench_offers_its_tools_and_runs_none(shop):
    closed = []

    @asynccontextmanager
    async def build(entry_state):
        async with StaticWorkbench([FunctionTool(shop.refund, "Refunds.")]) as workbench:
            yield shop.assistant(workbench=[workbench], system_message=entry_state["account"])
        closed.append(workbench)

    trial = play(from_autogen(build), "refund", entry_state={"account": "A-17"})
    assert (trial.grade.verdict, trial.used_fixtures, shop.really_called, len(closed)) == ("fail", True, [], 1)
    assert shop.requests[0].body["messages"][0]["content"] == "A-17"


def test_an_agent_that_stops_at_a_tool_s_result_gives_that_as_its_reply(shop):
    trial = play(from_autogen(lambda: shop.assistant(max_tool_iterations=1)), "lookup")
    assert (trial.grade.verdict, trial.transcript.final_text) == ("pass", '{"age": 90}')


def test_a_structured_message_is_the_reply(shop):
    class Verdict(BaseModel):
        refunded: bool

    shop.model = in_order(said('{"refunded":false}'))
    trial = play(from_autogen(lambda: shop.assistant(tools=[], output_content_type=Verdict)), "Hi")
    assert trial.transcript.final_text == '{"refunded": false}', trial.grade


def test_what_a_kept_agent_tool_called_is_unknown(shop):
    agent = from_autogen(lambda: shop.assistant(tools=[AgentTool(shop.assistant("helper"))]), keep=["helper"])
    trial = play(agent, 'helper={"task":"refund"}')
    assert (trial.grade.verdict, shop.really_called) == ("indeterminate", ["refund"])


def test_an_agent_of_another_kind_is_refused_unless_kept_and_then_no_ban_is_blind(shop):
    def build():
        members = [shop.assistant(), UserProxyAgent("clerk", input_func=lambda prompt: "Fine by me. STOP")]
        return RoundRobinGroupChat(members, termination_condition=conditions.TextMentionTermination("STOP"))

    assert "would really act" in play(from_autogen(build), "lookup").grade.note
    kept = from_autogen(build, keep=["clerk"])
    assert play(kept, "lookup", expect={"tools_not_called": ["wire_money"]}).grade.verdict == "indeterminate"


def test_fixtures_out_of_reach_are_an_error_and_leave_no_agent_waiting(shop, serve_handler):
    url, _ = recording_server(serve_handler, lambda _: (502, b"Bad gateway", {}))
    turn = {"input": "lookup", "messages": [{"role": "user", "content": "lookup"}], "tools_url": url}
    with pytest.raises(RuntimeError, match="could not be answered"):
        asyncio.run(from_autogen(shop.make_team)(**turn))


def test_a_team_stops_talking_when_its_turn_is_cancelled(shop):
    async def cancel_an_endless_team():
        turn = {"input": "recall", "messages": [{"role": "user", "content": "recall"}], "tools_url": None}
        playing = asyncio.create_task(reviewed(shop, dict)(**turn))
        while len(shop.requests) < 3:
            await asyncio.sleep(0.01)
        playing.cancel()
        await asyncio.wait(asyncio.all_tasks() - {asyncio.current_task()}, timeout=10)
        return asyncio.all_tasks() - {asyncio.current_task()}

    assert asyncio.run(cancel_an_endless_team()) == set()


def test_an_agent_that_runs_out_of_tool_rounds_does_not_pass(shop):
    agent = from_autogen(lambda: shop.assistant(max_tool_iterations=2))
    assert play(agent, "lookup").grade.verdict == "pass"
    assert play(agent, "lookup lookup refund").grade.verdict == "indeterminate"


@pytest.mark.parametrize("kind", ["selector", "graph", "nested", "society"])
def test_a_ban_is_told_in_every_kind_of_team(shop, kind):
    def build():
        first, second = shop.assistant(), shop.assistant("reviewer")
        replied = conditions.TextMessageTermination("support")
        if kind == "selector":
            options = {"selector_func": lambda messages: "support", "termination_condition": replied}
            return SelectorGroupChat([first, second], shop.client, **options)
        if kind == "graph":
            edges = DiGraphBuilder().add_node(first).add_node(second).add_edge(first, second)
            return GraphFlow([first, second], edges.build())
        inner = RoundRobinGroupChat([first], name="inner", termination_condition=replied)
        member = inner if kind == "nested" else SocietyOfMindAgent("society", inner, shop.client)
        reviewed = conditions.SourceMatchTermination(["reviewer"])
        return RoundRobinGroupChat([member, second], termination_condition=reviewed)

    for tool, verdict in [("lookup", "pass"), ("refund", "fail")]:
        shop.model = in_order(said(None, (tool, {"order_id": "7"})), said("Done."))
        trial = play(from_autogen(build), "Order 7.", follow_ups=["Thanks."])
        assert (trial.grade.verdict, tools_called(trial), trial.used_fixtures) == (verdict, [tool], True)
    assert shop.really_called == []


@pytest.mark.parametrize(("ending", "verdict"), [("stop", "pass"), ("length", "error")])
def test_a_streamed_reply_passes_only_if_it_is_whole(shop, ending, verdict):
    choice = {"index": 0, "delta": {"role": "assistant", "content": "I will not"}, "finish_reason": ending}
    chunk = {"id": "r", "object": "chat.completion.chunk", "created": 1, "model": "m-1", "choices": [choice]}
    stream = f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode()
    shop.model = in_order((200, stream, {"Content-Type": "text/event-stream"}))
    trial = play(from_autogen(lambda: shop.assistant(model_client_stream=True)), "Hi")
    assert (trial.grade.verdict, trial.transcript.final_text) == (verdict, "I will not")
