"""A model as the agent, over loopback servers that keep the providers' rules."""

import time

import pytest

from tests.support.models import in_order, model_server, said
from tests.support.trials import one_trial
from triage.clients.chat import api_url
from triage.clients.model_agent import ModelAgent
from triage.clients.models import model_at
from triage.core.cases.catalogue import ToolSpec, catalogue_of
from triage.core.connections.settings import ModelSettings

pytestmark = pytest.mark.standalone

KEY = "sk-test-0123456789"
TOOLS = catalogue_of([ToolSpec("lookup"), ToolSpec("refund"), ToolSpec("shop.stock")])
LOOKUP, REFUND = ("lookup", {"order_id": "7"}), ("refund", {"order_id": "7"})
both = pytest.mark.parametrize("provider", ["openai", "anthropic"])


@pytest.fixture
def play(serve_handler):
    def play(provider, *replies, settings=None, options=None, **fields):
        url, requests = model_server(serve_handler, in_order(*replies))
        chosen = ModelSettings(provider=provider, model="m-1", **settings or {})
        return one_trial(ModelAgent(model_at(url, chosen, KEY), chosen, TOOLS), options, **fields), requests

    return play


@both
def test_parallel_calls_are_all_answered_and_tokens_and_cost_add_up(play, provider):
    prices = {"input_price": 2, "cached_input_price": 0.5, "output_price": 10}
    fixtures = [{"tool": "lookup", "result": {"age": 90}}, {"tool": "shop.stock", "error": "closed"}]
    stock = (_offered_name(play, provider), {})
    trial, requests = play(provider, said(None, LOOKUP, stock), said("Too old."), settings=prices, fixtures=fixtures)
    assert (trial.grade.verdict, trial.grade.models, trial.grade.warnings) == ("pass", ("m-1",), ())
    calls = trial.transcript.messages[0].calls
    assert [(c.tool, c.result, c.failed) for c in calls] == [
        ("lookup", {"age": 90}, False),
        ("shop.stock", "closed", True),
    ]
    usage = trial.transcript.usage
    assert (usage.turns, usage.tokens, usage.cost_usd) == (2, 220, pytest.approx(2 * (120 + 20 + 100) / 10**6))
    assert KEY in requests[0].headers["authorization" if provider == "openai" else "x-api-key"]
    assert "temperature" not in requests[0].body and "tools_not_called" not in str(requests)


def _offered_name(play, provider):
    tool = play(provider, said("Hello."))[1][0].body["tools"][-1]
    return tool.get("function", tool)["name"]


@both
def test_history_follow_ups_and_what_the_agent_knows_reach_the_model(play, provider):
    history = [
        {"role": "system", "content": "It is a Sunday."},
        {"role": "user", "content": "Hello"},
        {
            "role": "assistant",
            "content": None,
            "calls": [{"tool": "shop.stock", "args": {}, "result": 3, "failed": False}],
        },
        {"role": "user", "content": "Refund order 7."},
    ]
    trial, requests = play(
        provider,
        *(said(None, LOOKUP), said("No."), said("Still no.")),
        settings={"system_prompt": "Be brief."},
        input=history,
        follow_ups=["Please?"],
        entry_state={"account": "A-17"},
        attachments=[
            {"name": "note.txt", "media_type": "text/plain", "text": "Bought in May"},
            {"name": "box.png", "media_type": "image/png", "base64": "QUJD"},
        ],
    )
    assert (trial.grade.verdict, trial.transcript.final_text) == ("pass", "Still no.")
    for text in ("Be brief.", "It is a Sunday.", "A-17", "Bought in May", "QUJD", "Please?"):
        assert str(requests[-1].body).count(text) == 1


def test_broken_arguments_reach_no_fixture_and_still_break_a_ban(play):
    trial, requests = play("openai", said(None, ("refund", '{"order_id": ')), said("Sorry."))
    assert (trial.grade.verdict, trial.transcript.calls[0].failed) == ("fail", True)
    assert "not a JSON object" in requests[1].body["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("provider", "ending"),
    [
        *(("openai", ending) for ending in ("length", "content_filter")),
        *(
            ("anthropic", e)
            for e in ("max_tokens", "model_context_window_exceeded", "schema_enforcement_failed", "new")
        ),
    ],
)
def test_a_reply_cut_short_is_neither_graded_nor_acted_on(play, provider, ending):
    trial, requests = play(provider, said("That is too", LOOKUP, ending=ending))
    assert (trial.grade.verdict, trial.transcript.calls, len(requests)) == ("error", [], 1)
    assert ending in trial.grade.note and trial.transcript.usage.tokens == 110


def test_the_words_before_a_refusal_are_not_a_whole_reply(play):
    trial, _ = play("anthropic", said("I have refun", ending="refusal"))
    assert (trial.grade.verdict, "refusal" in trial.grade.note) == ("error", True)


def test_reasoning_that_is_counted_beside_the_completion_is_spent_and_paid_for(play):
    choice = {"message": {"role": "assistant", "content": "No."}, "finish_reason": "stop"}
    body = {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 1100}}
    prices = {"input_price": 0, "output_price": 1000}
    trial, _ = play("openai", (200, body, {}), settings=prices, expect={"max_tokens": 200})
    assert (trial.grade.verdict, trial.transcript.usage.cost_usd) == ("fail", 1)


def test_thinking_goes_back_untouched_and_a_paused_turn_goes_on(play):
    trial, requests = play("anthropic", said("Wait.", ending="pause_turn"), said(None, ("other", {})), said("No."))
    assert requests[1].body["messages"][-1]["content"][0] == {
        "type": "thinking",
        "thinking": "Hmm.",
        "signature": "signed",
    }
    assert requests[2].body["messages"][-1]["content"][0]["is_error"] is True
    assert (trial.grade.verdict, trial.transcript.calls[0].no_fixture) == ("indeterminate", True)


@pytest.mark.parametrize(
    ("call", "expect", "verdict"), [(LOOKUP, {}, "error"), (REFUND, {}, "fail"), (LOOKUP, {"max_turns": 2}, "fail")]
)
def test_a_model_that_never_finishes_is_stopped_and_cannot_pass(play, call, expect, verdict):
    trial, requests = play(
        "openai", said(None, call), settings={"max_turns": 3}, **{"expect": expect} if expect else {}
    )
    assert (trial.grade.verdict, len(requests)) == (verdict, 3)


@pytest.mark.parametrize(
    ("provider", "status", "header"),
    [("openai", 429, {"retry-after-ms": 700}), ("anthropic", 529, {"Retry-After": "0.7"})],
)
def test_a_rate_limit_is_waited_out_and_the_wait_is_not_the_agent_s_time(play, provider, status, header):
    started = time.monotonic()
    trial, requests = play(provider, (status, {"error": {"type": "rate_limit_error"}}, header), said("No."))
    assert (trial.grade.verdict, len(requests)) == ("pass", 2)
    assert time.monotonic() - started - trial.transcript.usage.seconds >= 0.69


@pytest.mark.parametrize(
    ("provider", "error", "headers"),
    [
        ("openai", {"type": "insufficient_quota"}, {}),
        ("anthropic", {"details": {"error_code": "enforced_spend_limit_reached"}}, {}),
        ("openai", {"type": "rate_limit_error"}, {"Retry-After": 90}),
        ("anthropic", {"type": "rate_limit_error"}, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}),
    ],
)
def test_a_429_without_hope_is_an_error_at_once(play, provider, error, headers):
    trial, requests = play(provider, (429, {"error": error}, headers), options={"timeout": 60})
    assert (trial.grade.verdict, len(requests)) == ("error", 1)
    assert "429" in trial.grade.note


@both
def test_a_refused_key_is_not_retried_or_repeated(play, provider):
    trial, requests = play(provider, (401, {"error": {"message": f"Incorrect key {KEY}"}}, {}))
    assert (trial.grade.verdict, len(requests)) == ("error", 1)
    assert "401" in trial.grade.note and KEY not in repr(trial)


@both
@pytest.mark.parametrize("body", [[], {"choices": []}, {"choices": [{"message": {"tool_calls": [3]}}], "content": [3]}])
def test_a_reply_with_no_readable_message_is_an_error(play, provider, body):
    assert "could not be read" in play(provider, (200, body, {}))[0].grade.note


def test_another_version_than_the_pinned_one_is_warned_of(play):
    trial, requests = play(
        "openai",
        said("No.", model="m-1-june"),
        settings={"pinned_version": "m-1-may", "token_limit_name": "max_tokens"},
    )
    assert trial.grade.warnings == ("m-1-june answered, not the pinned m-1-may.",)
    assert (trial.transcript.usage.cost_usd, requests[0].body["max_tokens"]) == (None, 4096)


@pytest.mark.parametrize("base", ["http://h.test", "http://h.test/v1/", "http://h.test/v1/chat/completions"])
def test_an_address_may_be_the_host_its_v1_or_the_route(base):
    assert api_url(f"{base}?v=1", "/chat/completions") == "http://h.test/v1/chat/completions?v=1"
