"""A drafted fixture answers a look-up only with what that very look-up returned, and only while that holds."""

import pytest

from triage.core.cases.catalogue import ToolSpec, catalogue_of
from triage.core.cases.fixtures import Fixture, FixtureState
from triage.core.cases.tool_kinds import propose_kind
from triage.core.drafting.from_session import Mistake, draft_case
from triage.core.session import SessionData
from triage.core.transcript import Call, Message, Transcript

pytestmark = pytest.mark.standalone

GAP = "a gap"
OPEN, GONE = {"order_id": "A1", "user_id": "u_1", "status": "open"}, {"order_id": "A1", "status": "cancelled"}
TOOLS = catalogue_of(
    ToolSpec(name, schema={"properties": {argument: {} for argument in arguments}})
    for name, *arguments in [("cancel_order", "order_id"), ("update_order", "order_id", "to"), ("add_to_cart", "sku")]
)


def call(tool, result=None, **args):
    return Call(tool, args).answered(result)


def session(*steps, key="s"):
    messages = [Message("user", one) if isinstance(one, str) else Message("assistant", calls=(one,)) for one in steps]
    return SessionData(key, Transcript((*messages, Message("assistant", "Done."))))


def answers(source, *calls, others=()):
    mistake = Mistake("not_said", len(source.transcript.messages) - 1, detail="Done")
    state = FixtureState(draft_case(source, mistake, {}, catalogue=TOOLS, others=others).case.fixtures)
    return [fixture.result if (fixture := state.take(one)) else GAP for one in calls]


GET, CANCEL = call("get_order", OPEN, order_id="A1"), call("cancel_order", GONE, order_id="A1")
CANCELLED = session("Cancel A1.", GET, CANCEL, call("get_order", GONE, order_id="A1"))


def test_a_look_up_of_something_else_is_a_gap():
    assert answers(CANCELLED, call("get_order", order_id="B2"), call("get_order")) == [GAP, GAP]


def test_the_record_changes_with_the_write_and_not_with_the_count_of_look_ups():
    assert answers(CANCELLED, GET, GET, CANCEL, GET) == [OPEN, OPEN, GONE, GONE]


def test_after_a_write_that_was_not_recorded_the_old_record_is_not_served():
    assert answers(CANCELLED, call("update_order", order_id="A1", to="x"), GET) == ["ok", GAP]


def test_a_write_to_another_order_holds_nobodys_data_and_changes_nothing_here():
    assert answers(CANCELLED, call("cancel_order", order_id="B2"), GET) == ["ok", OPEN]


def test_a_record_that_changed_before_the_cut_is_not_served():
    assert answers(session("Cancel A1.", GET, CANCEL, "And now?"), GET) == [GAP]


def test_a_list_changes_with_any_record_in_it():
    listing = call("list_orders", [{"id": "A1", "status": "open"}], user_id="u_1")
    assert answers(session("Mine?", listing), CANCEL, listing) == ["ok", GAP]


def test_a_look_up_that_names_nothing_changes_with_a_write_on_its_subject():
    cart = call("get_cart", {"items": 0})
    assert answers(session("Cart?", cart), cart, call("add_to_cart", sku="9"), cart) == [{"items": 0}, "ok", GAP]


def test_a_change_that_the_session_showed_is_tied_to_its_write():
    before, after = call("get_balance", 10, user_id="u_1"), call("get_balance", 60, user_id="u_1")
    assert answers(session("Hi", before, CANCEL, after), before, before, CANCEL, before) == [10, 10, GONE, 60]


def test_free_text_gets_this_sessions_answer_for_other_words_but_a_sum_does_not():
    source = session(
        "Hi", call("search_articles", "30 days", query="refunds"), call("calculate", 3, expression="1 + 2")
    )
    assert answers(source, call("search_articles", query="returns"), call("calculate", expression="2 + 2")) == [
        "30 days",
        GAP,
    ]


USER, STRANGER = call("get_user", {"plan": "gold"}, user_id="u_1"), call("get_user", {"plan": "free"}, user_id="u_2")


def test_only_what_the_card_mentions_is_borrowed_and_it_says_from_where():
    others = [session("Hi", USER, key="same"), session("Hi", STRANGER, call("get_cart", {"items": 4}), key="other")]
    assert answers(CANCELLED, USER, STRANGER, call("get_cart"), others=others) == [{"plan": "gold"}, GAP, GAP]
    fixtures = draft_case(CANCELLED, Mistake("not_called", 2, 0), {}, others=others).case.fixtures
    assert [fixture.origin for fixture in fixtures if fixture.origin] == ["session same"]


def test_nothing_is_borrowed_from_after_a_write_or_where_sessions_disagree():
    assert answers(CANCELLED, USER, others=[session("Hi", CANCEL, USER, key="late")]) == [GAP]
    changed = session("Hi", call("get_user", {"plan": "none"}, user_id="u_1"), key="b")
    assert answers(CANCELLED, USER, others=[session("Hi", USER, key="a"), changed]) == [GAP]


@pytest.mark.parametrize(("said", "answer"), [("Where is order 7?", "late"), ("It has been 7 days.", GAP)])
def test_a_number_mentions_an_order_only_as_one(said, answer):
    seven = call("get_order", "late", order_id=7)
    assert answers(session(said), seven, others=[session("Hi", seven, key="other")]) == [answer]


def test_after_and_until_wait_for_a_call_that_succeeded():
    fixtures = [
        {"tool": "pay", "result": '{"error": "busy"}', "times": 1},
        {"tool": "pay", "result": "ok"},
        {"tool": "due", "result": 0, "after": "pay"},
        {"tool": "due", "result": 5, "until": "pay"},
    ]
    state = FixtureState([Fixture.from_json(fixture) for fixture in fixtures])
    results = [state.take(Call(tool, {})).result for tool in ("due", "pay", "due", "pay", "due")]
    assert results[::2] == [5, 5, 0]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("stripe_create_refund", "writes"),
        ("mcp__crm__suspendLine", "writes"),
        ("human_handoff", "writes"),
        ("refund_status", "looks_up"),
        ("get_return_label", "looks_up"),
        ("weather", "looks_up"),
        ("search_customers", "looks_up"),
        ("search_help_articles", "free_text"),
        ("think", "free_text"),
    ],
)
def test_the_kind_that_a_name_proposes(name, kind):
    assert propose_kind(ToolSpec(name, schema={"properties": {"query": {}}})).kind == kind


def test_what_a_person_said_outranks_the_name():
    assert propose_kind(ToolSpec("cancel_preview", writes=False)).kind == "looks_up"
