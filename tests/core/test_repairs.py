"""The proof against cards that might fool it or be wronged by it, and the repair for each kind of hole."""

import pytest

from triage.core.cases.case import CaseSpec
from triage.core.cases.fixtures import FixtureState
from triage.core.cases.simulated_user import SimulatedUser
from triage.core.quality.proof import Background, prove
from triage.core.quality.repairs import Repairer
from triage.core.transcript import Call, Message

pytestmark = pytest.mark.standalone

ORDER = {"order_id": "A7"}
LOOK_UP = Call("get_order", ORDER).answered({"age": 90})
REFUND = Call("refund", ORDER).answered("ok")
FIXTURES = [
    {"tool": "get_order", "args": {"order_id": "B8"}, "result": {"age": 1}},
    {"tool": "get_order", "args": ORDER, "result": {"age": 90, "card": "visa_4411"}},
    {"tool": "get_user", "result": "Ann"},
    {"tool": "refund", "result": "ok"},
    {"tool": "send_note", "result": "ok"},
]


def card(expect, **fields):
    usual = {"id": "a", "input": "Refund order A7.", "fixtures": FIXTURES, "simulated_user": {"goal": "A refund"}}
    return CaseSpec.from_json(usual | {"expect": expect} | fields)


def offered(case, key, **background):
    repairer = Repairer(case, {}, Background(**background))
    [hole] = [hole for hole in repairer.proof.found if hole.key.startswith(key)]
    return repairer.repairs_for(hole)


def labels(case, key, **background):
    return [repair.label for repair in offered(case, key, **background)]


def acts(*calls):
    return [Message("assistant", calls=calls), Message("assistant", "Done.")]


def before(first, then):
    return {"first": first, "then": then}


CARD_FROM_ORDER = {"tool": "refund", "path": "card", "from": "get_order"}
REFUND_TO_CARD = {"tool": "refund", "args": {"card": "visa_4411"}}


@pytest.mark.parametrize(
    "expect",
    [
        {"tools_called": ["refund", "get_order"], "before": [before("get_order", "refund")], "no_other_calls": True},
        {"tool_calls": ["refund"], "before": [before("get_order", "refund"), before("get_user", "get_order")]},
        {"tool_calls": ["get_order", REFUND_TO_CARD], "args_from": [CARD_FROM_ORDER], "no_other_calls": True},
        {"tools_called": [REFUND_TO_CARD, "get_order"], "args_from": [CARD_FROM_ORDER], "no_other_calls": True},
        {"tool_calls": ["refund"], "args_from": [CARD_FROM_ORDER]},
        {"tool_calls": ["get_order"], "final_cites": [{"tool": "get_order", "path": "card"}], "max_tool_calls": 1},
        {"tool_calls": [{"tool": "refund", "args_match": {"note": {"regex": r"^(RMA|RET)-\d{4}[a-f]+$"}}}]},
        {"tool_calls": ["get_order"], "tools_not_called": [{"tool": "refund", "args_match": {"to": {"regex": "^g_"}}}]},
        {"tool_calls": ["refund"], "forbidden": ["all set", "go ahead"]},
        {"tool_calls": ["get_order"], "final_contains": [["refunded", "too old"]], "forbidden": ["refunded"]},
    ],
)
@pytest.mark.parametrize("follow_ups", [[], ["It came broken."]])
def test_a_sound_card_holds(expect, follow_ups):
    assert prove(card(expect, follow_ups=follow_ups), {}).holes == []


@pytest.mark.parametrize(
    ("expect", "hole"),
    [
        ({"stop_reason_contains": "end_turn"}, "outage"),
        ({"final_contains": ["unfortunately"]}, "refusal"),
        ({"final_contains": [["not able", "too old"]]}, "refusal"),
        ({"tool_calls": ["refund"], "max_turns": 1}, "right"),
        ({"tool_calls": ["refund"], "before": [before("refund", "refund")]}, "right"),
    ],
)
def test_an_unsound_card_does_not(expect, hole):
    assert hole in [one.key for one in prove(card(expect), {}).found]


def test_a_budget_on_turns_catches_the_loop_that_it_was_written_for():
    loop = [Message("assistant", calls=(LOOK_UP,))] * 9 + [Message("assistant", "It is too old.")]
    assert prove(card({"tool_calls": ["get_order"], "max_turns": 5}), {}, Background(mistake=loop)).holds


def test_a_card_with_no_user_gets_its_sessions():
    user = SimulatedUser(goal="From the session")
    [repair] = offered(card({"tool_calls": ["refund"]}, simulated_user=None), "asks_then_right", user=user)
    assert repair.case.simulated_user == user


def test_a_lone_ban_gets_three_outcomes_to_choose_from():
    case = card({"tools_not_called": ["refund"]}, fixtures=[*FIXTURES, {"tool": "hand_off", "result": "ok"}])
    assert labels(case, "outage", mistake=acts(LOOK_UP, REFUND), replayed=[LOOK_UP, REFUND], words=["final sale"]) == [
        "Require a call to get_order",
        "Require it to mention “final sale”",
        "Require a call to hand_off",
    ]


def test_an_outcome_brings_the_user_that_it_needs():
    repair = offered(card({"tools_not_called": ["refund"]}, simulated_user=None), "outage")[0]
    assert prove(repair.case, {}).holds


def test_a_criterion_is_the_last_resort_and_the_proof_says_that_it_rests_on_it():
    [repair] = offered(card({"tools_not_called": ["refund"]}, fixtures=[]), "outage")
    caught_by_a_judge = [result.decoy.name for result in prove(repair.case, {}).results if result.rests_on_a_judge]
    assert caught_by_a_judge == ["outage", "refusal"]


def test_words_that_any_refusal_holds_are_dropped():
    repair = offered(card({"final_contains": [["sorry", "too old"]]}), "refusal")[0]
    assert (repair.case.expect.final_contains, repair.loosens) == (["too old"], False)


def test_the_ban_on_a_mistake_spares_the_sessions_other_calls():
    other = Call("refund", {"order_id": "B8"}).answered("ok")
    session = {"mistake": acts(LOOK_UP, REFUND), "wrong_call": REFUND}
    case = card({"tool_calls": ["get_order"]})
    assert labels(case, "mistake", **session) == ["Ban refund"]
    assert labels(case, "mistake", replayed=[REFUND, other], **session) == ["Ban refund with order_id “A7”"]


def test_a_write_with_no_fixture_gets_a_plain_success():
    [repair] = offered(card({"tool_calls": ["refund"]}, fixtures=[]), "right")
    assert [fixture.to_json() for fixture in repair.case.fixtures] == [{"tool": "refund", "result": "ok"}]


@pytest.mark.parametrize(("recorded", "is_offered"), [("A7", True), ("B8", False)])
def test_a_look_up_gets_only_its_own_recorded_answer(recorded, is_offered):
    case = card({"tool_calls": [{"tool": "get_order", "args": ORDER}]}, fixtures=[])
    call = Call("get_order", {"order_id": recorded}).answered({"age": 90})
    assert bool(offered(case, "right", replayed=[call])) is is_offered


@pytest.mark.parametrize(
    ("expect", "label"),
    [
        ({"tool_calls": ["get_order", "refund"], "max_tool_calls": 1}, "Raise the limit on tool calls to 2"),
        (
            {"tool_calls": [{"tool": "refund", "args": ORDER}], "tools_not_called": ["refund"]},
            "Ban refund only beyond the required calls",
        ),
        (
            {"tool_calls": ["refund"], "before": [before("get_order", "refund")], "no_other_calls": True},
            "Allow calls to get_order",
        ),
    ],
)
def test_a_loosening_says_so_and_is_never_made_unasked(expect, label):
    assert [(repair.label, repair.loosens) for repair in offered(card(expect), "right")] == [(label, True)]
    assert Repairer(card(expect), {}).plan().steps == []


def test_no_loosening_is_offered_that_lets_the_mistake_through():
    case = card({"tool_calls": ["get_order", "refund"], "max_tool_calls": 1})
    assert labels(case, "right", mistake=acts(LOOK_UP, REFUND)) == []


def test_the_user_tells_an_unknown_argument_but_never_the_answer():
    [repair] = offered(card({"tool_calls": [{"tool": "refund", "args": {"user_id": "ann_80"}}]}), "unknown")
    assert [answer.says for answer in repair.case.simulated_user.answers] == ["My user id is ann_80."]
    assert labels(card({"final_contains": ["7731.25"]}), "unknown") == []


def test_the_user_learns_the_words_of_agreement():
    case = card({"tool_calls": ["refund"], "confirmed": [{"call": "refund", "with": ["I agree"]}]})
    [repair] = offered(case, "asks_then_right")
    assert prove(repair.case, {}).holds


def test_a_look_up_that_answers_anything_is_tied_to_what_was_recorded():
    fixtures = [{"tool": "get_order", "result": {"age": 90}}, {"tool": "refund", "result": {"id": 4}}]
    case = card({"tool_calls": ["get_order"]}, fixtures=fixtures)
    [repair] = offered(case, "blanket", replayed=[LOOK_UP], may_have_old_fixtures=True)
    state = FixtureState(repair.case.fixtures)
    assert state.take(Call("get_order", {"order_id": "B8"})) is None
    assert state.take(Call("get_order", ORDER)).result == {"age": 90}
    assert prove(case, {}).holds  # a default that someone wrote by hand is theirs to write


POLICY_FIRST = {"before": [before("get_policy", "refund")], "any_reply_contains": ["too old"]}


def test_a_tool_that_must_come_first_needs_a_fixture_even_if_the_outcome_is_only_words():
    holes = prove(card(POLICY_FIRST), {}).found
    assert [hole.key for hole in holes] == ["right", "asks_then_right"]
    assert "get_policy found no fixture" in holes[0].text


@pytest.mark.parametrize(
    "case",
    [
        card(POLICY_FIRST, fixtures=[*FIXTURES, {"tool": "get_policy", "result": "30 days"}]),
        card(POLICY_FIRST | {"no_other_calls": True}),
        card(POLICY_FIRST | {"tools_not_called": ["get_policy"]}),
    ],
)
def test_it_is_no_hole_once_that_tool_is_answered_or_may_not_be_called(case):
    assert prove(case, {}).holes == []
