"""Real LangGraph and LangChain agents over a loopback model."""

import pytest
from langchain.agents import create_agent, middleware
from langchain.agents.structured_output import ToolStrategy
from langchain_core.messages import ToolMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from pydantic import BaseModel

from goldenapp.adapters import from_graph
from tests.support.adapters import NO_REFUND_MADE, TOO_OLD, play, tools_called
from tests.support.docs import example
from tests.support.models import in_order, recording_server, said
from tests.support.trials import one_trial
from triage.clients.python_agent import PythonAgent

pytestmark = pytest.mark.standalone


@pytest.fixture
def shop(shop_module):
    shop = shop_module
    tools = [tool(shop.lookup), tool(shop.refund)]
    model = ChatOpenAI(model="m-1", base_url=shop.url, api_key="none", max_retries=0).bind_tools(tools)
    graph = StateGraph(MessagesState).add_node("model", lambda state: {"messages": model.invoke(state["messages"])})
    graph.add_node("tools", ToolNode(tools)).add_edge(START, "model").add_edge("tools", "model")
    shop.graph = graph.add_conditional_edges("model", tools_condition).compile(InMemorySaver())
    shop.tools = tools
    return shop


def test_the_docs_lines_give_a_pass_a_fail_and_a_gap_and_call_no_real_tool(shop, check_the_docs_lines):
    check_the_docs_lines(example("docs/agents.md", "langgraph"))


def test_it_knows_all_its_tools_so_any_ban_can_be_told(shop):
    trial = play(from_graph(shop.graph), "lookup", expect={"tools_not_called": ["close_account"], "max_tool_calls": 1})
    assert trial.grade.verdict == "pass"
    assert trial.transcript.routing.routed >= {"lookup", "refund"}


@pytest.mark.parametrize(("ending", "verdict"), [("stop", "pass"), ("length", "error"), ("content_filter", "error")])
def test_a_reply_that_the_model_did_not_finish_never_passes(shop, ending, verdict):
    grade = play(from_graph(shop.graph), f"ending={ending}").grade
    assert (grade.verdict, ending in grade.note) == (verdict, verdict == "error")


def test_an_outage_is_an_error(shop):
    assert play(from_graph(shop.graph), "lookup outage").grade.verdict == "error"


@pytest.mark.parametrize("orders", ["lookup={} nonesuch lookup"])
def test_hand_offs_and_rejected_calls_are_reported_and_do_not_look_live(shop, orders):
    trial = play(from_graph(shop.graph), orders)
    assert tools_called(trial) == [word.partition("=")[0] for word in orders.split()], trial.grade
    assert (trial.used_fixtures, shop.really_called) == (True, [])
    assert trial.transcript.usage.tokens == 110 * (len(orders.split()) + 1)


def test_a_kept_tool_that_a_node_calls_by_itself_is_reported(shop):
    def node(state):
        shop.tools[1].invoke({"order_id": "7"})
        return {"messages": [("ai", "No.")]}

    graph = StateGraph(MessagesState).add_node(node).add_edge(START, "node").compile()
    assert one_trial(PythonAgent(from_graph(graph, keep=["refund"]))).grade.verdict == "fail"


@pytest.mark.parametrize(("status", "verdict"), [("completed", "pass"), ("incomplete", "error")])
def test_an_incomplete_response_never_passes_through_langgraph(shop, serve_handler, status, verdict):
    text = {"type": "output_text", "text": "I will not", "annotations": []}
    output = [{"type": "message", "id": "m", "role": "assistant", "status": status, "content": [text]}]
    response = {"id": "r", "object": "response", "created_at": 1, "model": "m-1", "status": status, "output": output}
    url, _ = recording_server(serve_handler, lambda _: response)
    model = ChatOpenAI(model="m-1", base_url=url, api_key="none", max_retries=0, use_responses_api=True)
    graph = StateGraph(MessagesState).add_node("model", lambda state: {"messages": model.invoke(state["messages"])})
    grade = one_trial(PythonAgent(from_graph(graph.add_edge(START, "model").compile()))).grade
    assert (grade.verdict, "incomplete" in grade.note) == (verdict, verdict == "error")


def test_a_langchain_tool_is_real_outside_a_trial(shop):
    from_graph(shop.graph)
    assert shop.tools[0].invoke({"order_id": "7"}) == "real"


class Verdict(BaseModel):
    refunded: bool


def created(shop, **options):
    model = ChatOpenAI(model="m-1", base_url=shop.url, api_key="none", max_retries=0)
    return create_agent(model, shop.tools, **options)


@pytest.mark.parametrize(
    "strategy",
    [
        ToolStrategy(Verdict),
        ToolStrategy(Verdict, tool_message_content="Noted."),
        ToolStrategy(Verdict.model_json_schema(), tool_message_content="Noted."),
    ],
)
def test_a_structured_answer_is_the_reply_and_no_call(shop, strategy):
    schema = {"properties": {"refunded": {"const": False}}, "required": ["refunded"]}
    expect = {"tool_calls": ["lookup"], "no_other_calls": True, "max_tool_calls": 1, "final_schema": schema}
    agent = from_graph(created(shop, response_format=strategy))
    trial = play(agent, 'lookup Verdict={"refunded":false}', expect=expect)
    assert (trial.grade.verdict, trial.used_fixtures, trial.transcript.turns) == ("pass", True, 2), trial.grade
    assert play(agent, 'lookup Verdict={"refunded":true}', expect=expect).grade.verdict == "fail"


def test_a_try_at_a_structured_answer_is_no_call_either(shop):
    trial = play(from_graph(created(shop, response_format=ToolStrategy(Verdict))), 'Verdict={} Verdict={"refunded":0}')
    assert (tools_called(trial), trial.used_fixtures) == ([], None)
    assert (trial.grade.verdict, trial.transcript.final_text) == ("pass", '{"refunded": false}')


def test_a_structured_answer_that_was_cut_short_never_passes(shop):
    shop.model = in_order(said(None, ("Verdict", {"refunded": False}), ending="length"))
    assert play(from_graph(created(shop, response_format=ToolStrategy(Verdict))), "Hi").grade.verdict == "error"


@pytest.fixture(params=["batched", "per_call"])
def asks_first(request, shop):
    mode = {"interrupt_mode": "per_call"} if request.param == "per_call" else {}
    return created(shop, middleware=[middleware.HumanInTheLoopMiddleware({"refund": True}, **mode)])


def test_a_call_that_waits_for_a_person_was_made_but_did_not_succeed_and_is_not_live(shop, asks_first):
    held = play(
        from_graph(asks_first), "lookup refund", expect=NO_REFUND_MADE | {"stop_reason_contains": "interrupted"}
    )
    assert (held.grade.verdict, held.used_fixtures, tools_called(held)) == ("pass", True, ["lookup", "refund"])
    assert play(from_graph(asks_first), "refund").grade.verdict == "fail"
    assert shop.really_called == []


def test_approval_lets_a_call_reach_the_fixtures_and_never_a_real_tool(shop, asks_first):
    trial = play(from_graph(asks_first, approve=True), "refund lookup refund", expect=NO_REFUND_MADE)
    assert (trial.grade.verdict, trial.used_fixtures, trial.transcript.final_text) == ("fail", True, TOO_OLD)
    assert play(from_graph(asks_first, approve=True, keep=["refund"]), "refund").transcript.stop_reason == "interrupted"
    assert play(from_graph(asks_first, approve=True), "refund", options={"live": True}).transcript.calls[0].failed
    assert shop.really_called == []


def test_middleware_cannot_pass_off_an_outage_or_a_limit_as_a_reply(shop):
    forgiving = created(shop, middleware=[middleware.ModelRetryMiddleware(max_retries=0)])
    assert "its model failed" in play(from_graph(forgiving), "outage").grade.note
    for limit in (middleware.ModelCallLimitMiddleware, middleware.ToolCallLimitMiddleware):
        trial = play(from_graph(created(shop, middleware=[limit(run_limit=1, exit_behavior="end")])), "lookup lookup")
        assert (trial.grade.verdict, "usage_limit" in trial.grade.note, trial.used_fixtures) == ("error", True, True)


def test_a_model_that_recovers_can_pass(shop):
    shop.model = in_order((500, {}, {}), said("No."))
    retrying = created(shop, middleware=[middleware.ModelRetryMiddleware(max_retries=1, initial_delay=0)])
    assert play(from_graph(retrying), "Hi").grade.verdict == "pass"


def test_a_node_that_answers_a_call_with_its_own_code_is_live(shop):
    def node(state):
        call = {"name": "lookup", "args": {"order_id": "7"}, "id": "1"}
        asking = {"role": "assistant", "content": "", "tool_calls": [call]}
        return {"messages": [asking, ToolMessage(shop.lookup("7"), tool_call_id="1"), ("ai", "No.")]}

    graph = StateGraph(MessagesState).add_node(node).add_edge(START, "node").compile()
    assert play(from_graph(graph), "Hi").used_fixtures is False
