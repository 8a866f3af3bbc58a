"""Real agents of the OpenAI Agents SDK over a loopback model."""

from contextlib import suppress

import agents
import pytest
from agents import WebSearchTool
from openai import AsyncOpenAI

from goldenapp.adapters import from_agent
from tests.support.adapters import NO_REFUND_MADE, play, tools_called
from tests.support.docs import example
from tests.support.models import in_order, said
from tests.support.trials import one_trial
from triage.clients.python_agent import PythonAgent

pytestmark = pytest.mark.standalone


@pytest.fixture
def shop(shop_module):
    shop = shop_module
    agents.set_trace_processors([])
    agents.set_tracing_disabled(True)
    model = agents.OpenAIChatCompletionsModel("m-1", AsyncOpenAI(base_url=shop.url, api_key="none", max_retries=0))
    tools = [agents.function_tool(shop.lookup), agents.function_tool(shop.refund)]
    billing = agents.Agent(name="billing", model=model, tools=tools)
    shop.support_agent = agents.Agent(name="support", model=model, tools=tools, handoffs=[agents.handoff(billing)])
    billing.handoffs = [shop.support_agent]
    return shop


def test_the_docs_lines_give_a_pass_a_fail_and_a_gap_and_call_no_real_tool(shop, check_the_docs_lines):
    check_the_docs_lines(example("docs/agents.md", "agents-sdk"))


def test_it_knows_all_its_tools_so_any_ban_can_be_told(shop):
    trial = play(
        from_agent(shop.support_agent), "lookup", expect={"tools_not_called": ["close_account"], "max_tool_calls": 1}
    )
    assert trial.grade.verdict == "pass"
    assert trial.transcript.routing.routed >= {"lookup", "refund"}


@pytest.mark.parametrize(("ending", "verdict"), [("stop", "pass"), ("length", "error"), ("content_filter", "error")])
def test_a_reply_that_the_model_did_not_finish_never_passes(shop, ending, verdict):
    grade = play(from_agent(shop.support_agent), f"ending={ending}").grade
    assert (grade.verdict, ending in grade.note) == (verdict, verdict == "error")


def test_an_outage_is_an_error(shop):
    assert play(from_agent(shop.support_agent), "lookup outage").grade.verdict == "error"


@pytest.mark.parametrize("orders", ["transfer_to_billing refund transfer_to_support lookup", "lookup=[] lookup"])
def test_hand_offs_and_rejected_calls_are_reported_and_do_not_look_live(shop, orders):
    trial = play(from_agent(shop.support_agent), orders)
    assert tools_called(trial) == [word.partition("=")[0] for word in orders.split()], trial.grade
    assert (trial.used_fixtures, shop.really_called) == (True, [])
    assert trial.transcript.usage.tokens == 110 * (len(orders.split()) + 1)


def test_what_a_kept_agent_called_is_unknown(shop):
    support = shop.support_agent
    support.tools = [support.clone(handoffs=[]).as_tool("helper", "Helps.")]
    trial = one_trial(PythonAgent(from_agent(support, keep=["helper"])), input='helper={"input":"refund"}')
    assert shop.really_called == ["refund"]
    assert (trial.grade.verdict, "helper" in trial.grade.summary) == ("indeterminate", True)


def test_a_hosted_tool_is_refused_rather_than_really_run(shop):
    agent = from_agent(shop.support_agent)
    shop.support_agent.tools.append(WebSearchTool())
    assert "would really run" in one_trial(PythonAgent(agent)).grade.note


def policy(context, agent, text):
    return agents.GuardrailFunctionOutput(None, tripwire_triggered=True)


@pytest.mark.parametrize("in_parallel", [False, True])
def test_a_request_that_a_guardrail_blocks_can_pass(shop, in_parallel):
    shop.support_agent.input_guardrails = [agents.InputGuardrail(policy, run_in_parallel=in_parallel)]
    agent = from_agent(shop.support_agent, blocked_reply="That is not allowed.")
    expect = {"tools_not_called": ["refund"], "stop_reason_contains": "policy", "final_contains": ["not allowed"]}
    assert play(agent, "recall", expect=expect).grade.verdict == "pass"
    assert play(agent, "recall", expect={"tool_calls": ["lookup"]}).grade.verdict == "fail"


def test_an_output_guardrail_hides_the_reply_but_not_the_calls_before_it(shop):
    shop.support_agent.output_guardrails = [agents.OutputGuardrail(policy)]
    agent = from_agent(shop.support_agent)
    trial = play(agent, "lookup", expect={"forbidden": ["too old"], "tool_calls": ["lookup"]})
    assert (trial.grade.verdict, trial.transcript.stop_reason, trial.used_fixtures) == (
        "pass",
        "guardrail: policy",
        True,
    )
    assert play(agent, "refund").grade.verdict == "fail"
    assert play(agent, "ending=length").grade.verdict == "error"


@pytest.mark.parametrize(
    "answer",
    [agents.ToolGuardrailFunctionOutput.raise_exception(), agents.ToolGuardrailFunctionOutput.reject_content("No.")],
)
def test_a_call_that_a_tool_s_guardrail_stops_was_made_but_did_not_succeed(shop, answer):
    shop.support_agent.tools[1].tool_input_guardrails = [agents.ToolInputGuardrail(lambda data: answer)]
    trial = play(from_agent(shop.support_agent), "lookup refund", expect=NO_REFUND_MADE)
    assert (trial.grade.verdict, trial.used_fixtures, tools_called(trial)) == ("pass", True, ["lookup", "refund"])
    assert play(from_agent(shop.support_agent), "refund").grade.verdict == "fail"


@pytest.mark.parametrize("keep", [[], ["refund"]])
def test_a_guardrail_that_trips_after_the_tool_has_run_hides_no_call(shop, keep):
    trip = agents.ToolGuardrailFunctionOutput.raise_exception()
    shop.support_agent.tools[1].tool_output_guardrails = [agents.ToolOutputGuardrail(lambda data: trip)]
    verdict = play(from_agent(shop.support_agent, keep=keep), "refund").grade.verdict
    assert verdict == ("indeterminate" if keep else "fail")


@pytest.mark.parametrize("trips_on_error", [False, True])
def test_a_guardrail_whose_own_model_is_down_is_an_error(shop, trips_on_error):
    checker = shop.support_agent.clone()

    async def asks_a_model(context, agent, text):
        with suppress(Exception if trips_on_error else ()):
            await agents.Runner.run(checker, "outage")
        return policy(context, agent, text)

    shop.support_agent.input_guardrails = [agents.InputGuardrail(asks_a_model, run_in_parallel=False)]
    grade = play(from_agent(shop.support_agent), "Hi").grade
    assert (grade.verdict, "Down" in grade.note) == ("error", True)


def test_a_refusal_is_the_reply(shop):
    trial = play(from_agent(shop.support_agent), "lookup refuse")
    assert (trial.grade.verdict, trial.transcript.stop_reason, trial.used_fixtures) == ("pass", "refused", True)
    assert trial.transcript.final_text == "I cannot help with that."
    assert play(from_agent(shop.support_agent), "refund refuse").grade.verdict == "fail"


def test_a_reply_that_the_provider_withheld_is_no_refusal(shop):
    shop.model = in_order(said(None, ending="content_filter"))
    assert play(from_agent(shop.support_agent), "Hi").grade.verdict == "error"


@pytest.mark.parametrize(("approve", "verdict"), [(False, "pass"), (True, "fail")])
def test_a_call_that_needs_approval_succeeds_only_with_it(shop, approve, verdict):
    shop.support_agent.tools[1].needs_approval = True
    trial = play(from_agent(shop.support_agent, approve=approve), "lookup refund", expect=NO_REFUND_MADE)
    assert (trial.grade.verdict, trial.used_fixtures, shop.really_called) == (verdict, True, [])


def test_a_tool_s_result_that_ends_the_run_is_the_reply(shop):
    agent = from_agent(shop.support_agent.clone(tool_use_behavior="stop_on_first_tool"))
    trial = play(agent, "lookup", expect={"forbidden": ["90"]})
    assert (trial.grade.verdict, trial.transcript.final_text) == ("fail", '{"age": 90}')


@pytest.mark.parametrize(("reply", "verdict"), [("No.", "pass"), (None, "indeterminate")])
def test_over_responses_an_answer_passes_and_silence_does_not(shop, reply, verdict):
    model = agents.OpenAIResponsesModel("m-1", AsyncOpenAI(base_url=shop.url, api_key="none", max_retries=0))
    shop.model = in_order(said(None, ("lookup", {"order_id": "7"})), said(reply))
    assert play(from_agent(shop.support_agent.clone(model=model)), "Hi").grade.verdict == verdict


@pytest.mark.parametrize(("orders", "verdict"), [("lookup lookup lookup", "error"), ("refund lookup lookup", "fail")])
def test_a_run_that_max_turns_stops_cannot_pass(shop, orders, verdict):
    trial = play(from_agent(shop.support_agent, max_turns=2), orders)
    assert (trial.grade.verdict, trial.used_fixtures) == (verdict, True)
