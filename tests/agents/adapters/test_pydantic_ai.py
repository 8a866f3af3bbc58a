"""Real Pydantic AI agents over a loopback model."""

import asyncio

import pydantic_ai
import pytest
from openai import AsyncOpenAI
from pydantic import BaseModel
from pydantic_ai import Agent, DeferredToolRequests, ExternalToolset, FunctionToolset, Tool, UsageLimits
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from goldenapp.adapters import from_pydantic_ai
from tests.support.adapters import NO_REFUND_MADE, TOO_OLD, play, tools_called
from tests.support.docs import example
from tests.support.models import in_order, said

pytestmark = pytest.mark.standalone


@pytest.fixture
def shop(shop_module):
    shop = shop_module
    client = AsyncOpenAI(base_url=shop.url, api_key="none", max_retries=0)
    shop.chat = OpenAIChatModel("m-1", provider=OpenAIProvider(openai_client=client))
    shop.support_agent = Agent(shop.chat, system_prompt="Be kind.", tools=[shop.lookup, shop.refund], retries=3)
    return shop


def test_the_docs_lines_give_a_pass_a_fail_and_a_gap_and_call_no_real_tool(shop, check_the_docs_lines):
    check_the_docs_lines(example("docs/agents.md", "pydantic-ai"))


def test_it_knows_all_its_tools_so_any_ban_can_be_told(shop):
    trial = play(
        from_pydantic_ai(shop.support_agent),
        "lookup",
        expect={"tools_not_called": ["close_account"], "max_tool_calls": 1},
    )
    assert trial.grade.verdict == "pass"
    assert trial.transcript.routing.routed >= {"lookup", "refund"}


@pytest.mark.parametrize(("ending", "verdict"), [("stop", "pass"), ("length", "error"), ("content_filter", "error")])
def test_a_reply_that_the_model_did_not_finish_never_passes(shop, ending, verdict):
    grade = play(from_pydantic_ai(shop.support_agent), f"ending={ending}").grade
    assert (grade.verdict, ending in grade.note) == (verdict, verdict == "error")


def test_an_outage_is_an_error(shop):
    assert play(from_pydantic_ai(shop.support_agent), "lookup outage").grade.verdict == "error"


@pytest.mark.parametrize("orders", ["lookup={} nonesuch lookup"])
def test_hand_offs_and_rejected_calls_are_reported_and_do_not_look_live(shop, orders):
    trial = play(from_pydantic_ai(shop.support_agent), orders)
    assert tools_called(trial) == [word.partition("=")[0] for word in orders.split()], trial.grade
    assert (trial.used_fixtures, shop.really_called) == (True, [])
    assert trial.transcript.usage.tokens == 110 * (len(orders.split()) + 1)


def test_history_and_dependencies_reach_the_agent_with_its_system_prompt(shop):
    shop.support_agent.instructions(lambda ctx: f"Account {ctx.deps}.")
    call = {"tool": "refund", "args": {}, "result": "day 90", "failed": False}
    history = [
        {"role": "system", "content": "It is a Sunday."},
        {"role": "user", "content": "Hello"},
        {"role": "assistant", "content": "Wait.", "calls": [call]},
        {"role": "user", "content": "recall"},
    ]
    agent = from_pydantic_ai(shop.support_agent, deps=lambda turn: turn["entry_state"]["account"])
    trial = play(agent, history, entry_state={"account": "A-17"})
    assert (trial.grade.verdict, trial.transcript.final_text, trial.transcript.turns) == ("pass", TOO_OLD, 1)
    for text in ("Be kind.", "It is a Sunday.", "A-17", "Wait."):
        assert str(shop.requests[0].body).count(text) == 1


def test_a_fixture_s_error_reaches_the_model_however_often_it_comes(shop):
    trial = play(from_pydantic_ai(shop.support_agent), "lookup " * 5, fixtures=[{"tool": "lookup", "error": "closed"}])
    assert (trial.grade.verdict, [call.failed for call in trial.transcript.calls]) == ("pass", [True] * 5)
    assert "closed" in shop.requests[1].body["messages"][-1]["content"]


def test_toolsets_of_every_kind_are_answered_under_the_names_that_the_model_sees(shop):
    from mcp.server.mcpserver import MCPServer
    from pydantic_ai.mcp import MCPToolset

    server = MCPServer("shop")
    server.tool()(shop.refund)
    toolsets = [
        MCPToolset(server),
        FunctionToolset([shop.lookup]).prefixed("old"),
        lambda ctx: FunctionToolset([shop.lookup]),
        ExternalToolset([pydantic_ai.ToolDefinition(name="show_form")]),
    ]
    names = ["refund", "old_lookup", "lookup", "show_form"]
    agent = from_pydantic_ai(Agent(shop.chat, toolsets=toolsets, output_type=[str, DeferredToolRequests]))
    trial = play(agent, " ".join(names), fixtures=[{"tool": name, "result": "fixed"} for name in names])
    assert [(call.tool, call.result) for call in trial.transcript.calls] == [(name, "fixed") for name in names]
    assert (trial.grade.verdict, trial.used_fixtures, shop.really_called) == ("fail", True, [])


def test_a_tool_that_must_be_searched_for_is_still_routed(shop):
    agent = from_pydantic_ai(Agent(shop.chat, tools=[Tool(shop.refund, defer_loading=True)]))
    trial = play(agent, 'search_tools={"queries":["refund"]} refund')
    assert (trial.transcript.calls[-1].result, trial.used_fixtures, shop.really_called) == ("done", True, [])


class Verdict(BaseModel):
    refunded: bool


def test_a_structured_answer_is_the_reply_and_no_call(shop):
    agent = from_pydantic_ai(Agent(shop.chat, tools=[shop.lookup], output_type=Verdict))
    trial = play(agent, 'lookup final_result={} final_result={"refunded":false}')
    assert (trial.grade.verdict, tools_called(trial), trial.used_fixtures) == ("pass", ["lookup"], True)
    assert trial.transcript.final_text == '{"refunded": false}'


def test_an_output_function_is_a_tool(shop):
    trial = play(from_pydantic_ai(Agent(shop.chat, output_type=shop.refund)), "final_result")
    assert (trial.grade.verdict, tools_called(trial), shop.really_called) == ("fail", ["refund"], [])


def test_only_the_text_that_a_validator_lets_through_is_graded(shop):
    @shop.support_agent.output_validator
    def polite(text):
        if "fool" in text:
            raise pydantic_ai.ModelRetry("Be polite.")
        return text.replace("1234", "****")

    shop.model = in_order(said("You fool."), said("Card 1234."))
    trial = play(from_pydantic_ai(shop.support_agent), "Hi", expect={"forbidden": ["fool", "1234"]})
    assert (trial.grade.verdict, trial.transcript.final_text) == ("pass", "Card ****.")


@pytest.mark.parametrize(("approve", "verdict"), [(False, "pass"), (True, "fail")])
@pytest.mark.parametrize("asked_by", ["tool", "toolset"])
def test_a_call_that_needs_approval_succeeds_only_with_it(shop, asked_by, approve, verdict):
    toolset = FunctionToolset([shop.lookup, Tool(shop.refund, name="pay", requires_approval=asked_by == "tool")])
    if asked_by == "toolset":
        toolset = toolset.approval_required(lambda ctx, tool, args: tool.name == "pay")
    agent = Agent(shop.chat, toolsets=[toolset.renamed({"refund": "pay"})], output_type=[str, DeferredToolRequests])
    trial = play(from_pydantic_ai(agent, approve=approve), "lookup refund", expect=NO_REFUND_MADE)
    assert (trial.grade.verdict, tools_called(trial), trial.used_fixtures) == (verdict, ["lookup", "refund"], True)
    assert (trial.transcript.stop_reason, shop.really_called) == ("done" if approve else "interrupted", [])


@pytest.mark.parametrize("limits", [{"request_limit": 2}, {"tool_calls_limit": 1}, {"total_tokens_limit": 200}])
@pytest.mark.parametrize(("orders", "verdict"), [("lookup lookup lookup", "error"), ("refund lookup lookup", "fail")])
def test_a_run_that_a_usage_limit_stops_cannot_pass(shop, limits, orders, verdict):
    trial = play(from_pydantic_ai(shop.support_agent, usage_limits=UsageLimits(**limits)), orders)
    assert (trial.grade.verdict, trial.used_fixtures) == (verdict, True)
    assert trial.transcript.stop_reason.startswith("usage_limit")


def test_a_refusal_is_the_reply(shop):
    trial = play(from_pydantic_ai(shop.support_agent), "lookup refuse")
    assert (trial.grade.verdict, trial.transcript.final_text) == ("pass", "I cannot help with that.")


@pytest.mark.parametrize("keep", [["helper"], ["helper", "refund"]])
def test_what_an_agent_behind_a_kept_tool_calls_is_routed_and_graded(shop, keep):
    async def helper(order_id: str):
        return (await shop.support_agent.run("lookup refund")).output

    trial = play(from_pydantic_ai(Agent(shop.chat, tools=[helper]), keep=keep), "helper")
    assert (trial.grade.verdict, trial.used_fixtures, shop.really_called) == ("fail", True, keep[1:])
    assert trial.transcript.usage.tokens == 550


def test_a_tool_that_the_provider_runs_is_refused(shop):
    from pydantic_ai.capabilities import NativeTool

    agent = Agent(shop.chat, capabilities=[NativeTool(pydantic_ai.WebSearchTool())])
    assert "would really run web_search" in play(from_pydantic_ai(agent), "Hi").grade.note
    assert shop.requests == []


def test_tools_are_real_in_a_live_run_and_outside_a_trial(shop):
    trial = play(from_pydantic_ai(shop.support_agent), "lookup", options={"live": True})
    assert [(call.tool, call.result) for call in trial.transcript.calls] == [("lookup", "real")]
    fresh = Agent(
        OpenAIChatModel("m-1", provider=OpenAIProvider(base_url=shop.url, api_key="none")), tools=[shop.refund]
    )
    asyncio.run(fresh.run("refund"))
    assert shop.really_called == ["lookup", "refund"]
