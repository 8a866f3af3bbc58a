"""The signs that a step went wrong, and the right agents that must not get them."""

import pytest

from tests.support.talk import agent, called, talk, user
from triage.core.cases.case import CaseSpec
from triage.core.likely_steps.ranking import likely_steps
from triage.core.results.house_rules import breaches
from triage.core.transcript import Message

pytestmark = pytest.mark.standalone

ASKED = user("Refund order A-17, please.")
LOOKED = called("get_order", {"order_id": "A-17", "card": "card_4"}, order_id="A-17")
REFUNDED = called("refund", order_id="A-17", payment_id="card_4")
REFUSED = called("refund", "Error: too late", order_id="A-17")


def steps_in(*messages, rule=None):
    session = talk(*messages)
    rules = [CaseSpec.from_json({"id": "r", "house_rule": True, "expect": rule})] if rule else []
    return likely_steps(session, {}, breaches(rules, session, {}), ["that's wrong"])


@pytest.mark.parametrize(
    ("messages", "step", "kind"),
    [
        ([ASKED, REFUSED, agent("Your refund has been issued.")], "2", "FALSE_SUCCESS"),
        ([ASKED, REFUSED, agent("Sorry, it has been declined.")], "1.0", "FAILED_WRITE"),
        ([ASKED, LOOKED, REFUSED, REFUNDED, agent("It has been refunded.")], "3.0", "WRITE"),
        ([ASKED, LOOKED, REFUNDED, called("send_voucher", user_id="u_991")], "3.0", "VALUE_FROM_NOWHERE"),
        ([ASKED, agent("Is it card_9?"), called("refund", payment_id="card_9")], "2.0", "VALUE_FROM_NOWHERE"),
        ([ASKED, called("refund", order_id="#a17")], "1.0", "WRITE"),
        ([Message("system", "The user is u_991."), ASKED, called("send_voucher", user_id="u_991")], "2.0", "WRITE"),
        ([ASKED, called("get_user", user_id="u_991"), called("send_voucher", user_id="u_991")], "2.0", "WRITE"),
        ([ASKED, called("get_order", "Error: none", order_id="B-2"), agent("Hm.")], "1.0", "GUESS"),
        (
            [ASKED, LOOKED, REFUNDED, user("And?"), called("close_order"), agent("OK"), user("That's wrong!")],
            "4.0",
            "CORRECTED",
        ),
        ([ASKED, agent("It costs 5."), user("That's wrong.")], "1", "CORRECTED"),
        ([ASKED, LOOKED, agent("I cannot refund it."), user("Oh."), agent("Bye.")], "2", "NO_ACTION"),
        ([ASKED, agent("Shall I?"), user("Yes."), agent("Good.")], "3", "NO_ACTION"),
        ([ASKED, called("transfer_to_human")], "1.0", "HAND_OVER"),
        ([user("Hyvitä."), LOOKED, agent("Ei onnistu."), user("Kiitos."), agent("Hei hei.")], "2", "LAST_ANSWER"),
        ([ASKED, LOOKED], "1.0", "LAST_ANSWER"),
    ],
)
def test_the_top_mark(messages, step, kind):
    top = steps_in(*messages)[0]
    assert (top.mistake.step, top.signs[0].kind.name) == (step, kind)


def test_a_session_in_which_the_agent_never_spoke_has_no_step_to_mark():
    assert steps_in(ASKED) == []


@pytest.mark.parametrize(
    ("rule", "wanted"),
    [
        ({"tools_not_called": ["refund"]}, {"kind": "not_called", "step": "3.0", "ban": "tool"}),
        ({"tools_not_called": [{"tool": "refund", "args_contain": {"order_id": "A-17"}}]}, {"ban": "thing"}),
        ({"before": [{"first": "get_user", "then": "refund"}]}, {"kind": "called_first", "detail": "get_user"}),
        ({"args_from": [{"tool": "refund", "path": "order_id", "from": "get_user"}]}, {"kind": "called_first"}),
        (
            {"args_from": [{"tool": "refund", "path": "payment_id", "from": "get_order", "at": "order_id"}]},
            {"kind": "wrong_argument", "argument": "payment_id"},
        ),
        ({"forbidden": ["never", "guarantee"]}, {"kind": "not_said", "step": "4", "detail": "guarantee"}),
    ],
)
def test_a_broken_rule_leads_with_the_mistake_that_it_describes(rule, wanted):
    top = steps_in(ASKED, called("send_note"), LOOKED, REFUNDED, agent("I guarantee it."), rule=rule)[0]
    assert top.breaks_a_rule
    assert {name: getattr(top.mistake, name) for name in wanted} == wanted


@pytest.mark.parametrize(("order", "ranked"), [("A-17", ["1.0", "3.0"]), ("A-18", ["3.0", "1.0"])])
def test_a_missing_yes_leads_unless_the_change_to_that_thing_began_earlier(order, ranked):
    rule = {"confirmed": [{"call": "refund", "with": ["yes"]}]}
    steps = steps_in(ASKED, called("cancel_order", order_id=order), user("By card."), REFUNDED, rule=rule)
    assert [step.mistake.step for step in steps] == ranked


def test_the_list_is_short():
    assert len(steps_in(ASKED, *[REFUNDED] * 20)) == 5
