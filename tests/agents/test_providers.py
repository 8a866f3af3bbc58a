"""A model as the agent, over loopback servers that keep the providers' rules."""

import time
from collections.abc import Iterator

import pytest
from pydantic import TypeAdapter

from tests.support.models import HANG_UP, in_order, model_server, recording_server, said
from tests.support.trials import one_trial
from triage.clients import endpoint
from triage.clients.chat import api_url
from triage.clients.http_agent import HttpAgent
from triage.clients.model_agent import ModelAgent
from triage.clients.models import model_at
from triage.core.cases.catalogue import ToolSpec, catalogue_of
from triage.core.connections.settings import ModelSettings

pytestmark = pytest.mark.standalone

KEY = "sk-test-0123456789"
TOOLS = catalogue_of([ToolSpec("lookup"), ToolSpec("refund"), ToolSpec("shop.stock")])
LOOKUP, REFUND = ("lookup", {"order_id": "7"}), ("refund", {"order_id": "7"})
each_provider = pytest.mark.parametrize("provider", ["openai", "openai-responses", "anthropic"])


@pytest.fixture
def play(serve_handler):
    def play(provider, *replies, settings=None, options=None, tools=TOOLS, **fields):
        url, requests = model_server(serve_handler, in_order(*replies))
        chosen = ModelSettings(provider=provider, model="m-1", **settings or {})
        return one_trial(ModelAgent(model_at(url, chosen, KEY), chosen, tools), options, **fields), requests

    return play


@each_provider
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
    assert KEY in requests[0].headers["x-api-key" if provider == "anthropic" else "authorization"]
    assert "temperature" not in requests[0].body and "tools_not_called" not in str(requests)


def _offered_name(play, provider):
    tool = play(provider, said("Hello."))[1][0].body["tools"][-1]
    return tool.get("function", tool)["name"]


@each_provider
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
        *(("openai-responses", ending) for ending in ("max_output_tokens", "content_filter", "new")),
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


@each_provider
def test_a_refused_key_is_not_retried_or_repeated(play, provider):
    trial, requests = play(provider, (401, {"error": {"message": f"Incorrect key {KEY}"}}, {}))
    assert (trial.grade.verdict, len(requests)) == ("error", 1)
    assert "401" in trial.grade.note and KEY not in repr(trial)


@each_provider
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


def _whole(value):
    """Pydantic checks an `Iterable` only as it is read."""
    if isinstance(value, dict):
        return {key: _whole(item) for key, item in value.items()}
    return [_whole(item) for item in value] if isinstance(value, list | Iterator) else value


def _sdk_types(provider):
    """That of a request's body, and that of a reply."""
    if provider == "anthropic":
        from anthropic import types

        return types.message_create_params.MessageCreateParamsNonStreaming, types.Message
    from openai.types import chat, responses

    if provider == "openai":
        body = chat.completion_create_params.CompletionCreateParamsNonStreaming
        return body, chat.ChatCompletion
    body = responses.response_create_params.ResponseCreateParamsNonStreaming
    return body, responses.Response


@each_provider
def test_what_is_sent_and_what_the_stand_in_answers_fit_the_provider_s_own_types(play, provider):
    earlier = {"role": "assistant", "content": "Wait.", "calls": [{"tool": "lookup", "args": {}, "result": 3}]}
    trial, requests = play(
        provider,
        *(said("I will look.", LOOKUP), said("No.")),
        settings={"system_prompt": "Be brief.", "reasoning_effort": "low"},
        input=[{"role": "user", "content": "Hello"}, earlier, {"role": "user", "content": "Refund order 7."}],
        follow_ups=["Please?"],
        attachments=[
            {"name": "note.txt", "media_type": "text/plain", "text": "Bought in May"},
            {"name": "box.png", "media_type": "image/png", "base64": "QUJD"},
            {"name": "bill.pdf", "media_type": "application/pdf", "base64": "QUJD"},
        ],
    )
    body_type, reply_type = _sdk_types(provider)
    checker = TypeAdapter(body_type)
    assert _whole(checker.validate_python(requests[-1].body)) == requests[-1].body  # an unknown key would be dropped
    for raw in trial.raw_replies[0].splitlines():
        assert reply_type.model_validate_json(raw).model == "m-1"


@pytest.mark.parametrize("provider", ["openai-responses", "anthropic"])
def test_reasoning_goes_back_on_tool_rounds_and_on_follow_ups(play, provider):
    trial, requests = play(provider, said(None, LOOKUP), said("No."), follow_ups=["Please?", "Really?"])
    assert trial.grade.verdict == "pass"
    assert [str(request.body).count("Hmm.") for request in requests] == [0, 1, 2, 3]
    assert "Hmm." not in str(trial.transcript)


def test_reasoning_content_goes_back_on_follow_ups_and_stays_in_its_trial(serve_handler):
    choice = {"message": {"role": "assistant", "content": "No.", "reasoning_content": "Hmm."}, "finish_reason": "stop"}
    url, requests = model_server(serve_handler, in_order((200, {"choices": [choice]}, {})))
    settings = ModelSettings(model="m-1")
    agent = ModelAgent(model_at(url, settings), settings, TOOLS)
    history = [
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": "No."},
        {"role": "user", "content": "?"},
    ]
    one_trial(agent, follow_ups=["Please?"])
    one_trial(agent, input=history)
    assert requests[1].body["messages"][1] == choice["message"]
    assert "Hmm." not in str(requests[2].body)


def test_responses_are_not_stored_and_optional_arguments_stay_optional(play):
    body = play("openai-responses", said("No."))[1][0].body
    assert (body["store"], body["tools"][0]["strict"], "include" in body) == (False, False, False)


def _response(status, *output, **more):
    return 200, {"status": status, "output": list(output), **more}, {}


SAYS_NO = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "No."}]}


@pytest.mark.parametrize(
    ("reply", "verdict", "note"),
    [
        (_response("completed", SAYS_NO | {"content": [{"type": "refusal", "refusal": "I cannot."}]}), "pass", ""),
        (_response("completed", SAYS_NO | {"status": "incomplete"}), "error", "incomplete"),
        (_response("cancelled", SAYS_NO), "error", "cancelled"),
        (_response("in_progress", SAYS_NO), "error", "in_progress"),
        (_response("failed", SAYS_NO, error={"code": "invalid_prompt"}), "error", "invalid_prompt"),
        (_response("completed", {"type": "custom_tool_call", "name": "refund"}, SAYS_NO), "error", "unknown type"),
        (_response("completed", {"type": "function_call", "name": "refund"}), "error", "no id"),
        (_response("completed"), "indeterminate", "empty"),
    ],
)
def test_only_a_response_that_is_whole_and_understood_can_pass(play, reply, verdict, note):
    grade = play("openai-responses", reply)[0].grade
    assert (grade.verdict, note in grade.note) == (verdict, True)


def test_a_model_that_wants_responses_says_how_to_choose_it(play):
    error = {"message": "Function tools are not supported in /v1/chat/completions. Please use /v1/responses instead."}
    assert "openai-responses:NAME" in play("openai", (400, {"error": error}, {}))[0].grade.note


HALF_A_BODY = (200, b'{"choices": ', {"Content-Length": 500})
HELD_429 = (200, {"error": {"code": 429, "message": "Rate limited upstream"}}, {})


@pytest.fixture
def short_waits(monkeypatch):
    monkeypatch.setattr(endpoint, "FIRST_WAIT", 0.001)


@pytest.mark.parametrize(
    ("provider", "fault"),
    [
        ("openai", HANG_UP),
        ("anthropic", HANG_UP),
        ("openai-responses", HALF_A_BODY),
        ("openai", HELD_429),
        ("openai", (200, {"choices": [{"error": {"code": "429"}, "message": {"content": "I have"}}]}, {})),
        ("anthropic", (200, {"type": "error", "error": {"type": "overloaded_error"}}, {})),
        ("openai-responses", _response("failed", error={"code": "rate_limit_exceeded"})),
    ],
)
def test_a_dropped_connection_or_a_limit_inside_a_200_is_tried_again_up_to_five_times(
    play, short_waits, provider, fault
):
    trial, requests = play(provider, fault, said("No."))
    assert (trial.grade.verdict, trial.transcript.final_text, len(requests)) == ("pass", "No.", 2)
    trial, requests = play(provider, fault)
    assert (trial.grade.verdict, len(requests)) == ("error", 5)


@pytest.mark.parametrize("error", [{"code": 429, "type": "insufficient_quota"}, {"code": 401}, {"code": "unheard_of"}])
def test_a_hopeless_error_inside_a_200_is_not_tried_again(play, error):
    trial, requests = play("openai", (200, {"error": error}, {}), said("No."))
    assert (trial.grade.verdict, len(requests)) == ("error", 1)


@pytest.mark.parametrize("fault", [HANG_UP, HALF_A_BODY, HELD_429])
def test_a_team_s_own_agent_is_never_sent_again_what_it_may_have_acted_on(serve_handler, short_waits, fault):
    url, requests = recording_server(serve_handler, in_order(fault, {"final": "No.", "steps": []}))
    assert (one_trial(HttpAgent(url)).grade.verdict, len(requests)) == ("error", 1)


BY_ID = {"properties": {"by": {"const": "id"}, "order_id": {"type": "string"}}, "required": ["by", "order_id"]}
BY_MAIL = {"properties": {"by": {"const": "mail"}, "mail": {"type": "string"}}, "required": ["by", "mail"]}


@each_provider
@pytest.mark.parametrize(
    ("keyword", "required"), [("oneOf", ["by"]), ("anyOf", ["by"]), ("allOf", ["by", "mail", "order_id"])]
)
def test_alternatives_at_the_top_of_a_schema_are_offered_as_one_object(play, provider, keyword, required):
    schema = {keyword: [BY_ID, {"$ref": "#/$defs/mail"}], "$defs": {"mail": BY_MAIL}}
    tools = catalogue_of([ToolSpec("lookup", schema=schema)])
    graded = {"options": {"catalogue": tools}, "expect": {"valid_tool_args": True}}
    trial, requests = play(provider, said(None, LOOKUP), said("No."), tools=tools, **graded)
    tool = requests[0].body["tools"][0]
    offered = tool.get("input_schema") or tool.get("function", tool)["parameters"]
    assert (list(offered["properties"]), offered["required"]) == (["by", "order_id", "mail"], required)
    assert offered["properties"]["by"] == {"anyOf": [{"const": "id"}, {"const": "mail"}]}
    assert keyword in offered["description"]
    assert trial.grade.verdict == "fail"  # the call has no "by", and is graded against the schema as written


@each_provider
def test_a_follow_up_reaches_a_model_that_only_thought(play, provider):
    trial, requests = play(provider, said(None), said("No."), follow_ups=["Are you there?"])
    assert (trial.grade.verdict, trial.transcript.final_text) == ("pass", "No."), trial.grade
    assert "Are you there?" in str(requests[-1].body)


@each_provider
def test_arguments_that_may_be_null_are_offered_as_an_object(play, provider):
    tools = catalogue_of([ToolSpec("lookup", schema={"type": ["object", "null"]})])
    assert play(provider, said("No."), tools=tools)[0].grade.verdict == "pass"
