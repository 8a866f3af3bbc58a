"""Which habits become suggested rules, and which must not."""

import pytest

from tests.support.talk import agent, called, talk, user
from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import ToolSpec, catalogue_of
from triage.core.habits.suggestions import find_habits

pytestmark = pytest.mark.standalone


def refund(number, *, yes="Yes.", looks_at=None, card=None, asks="Refund it, please."):
    order, paid_with = f"A-{number}", f"card_{number}"
    looked_at = looks_at or order
    return talk(
        user(asks),
        called("get_order", {"order_id": looked_at, "paid_with": paid_with}, order_id=looked_at),
        agent("Shall I?"),
        user(yes),
        called("refund_order", order_id=order, payment_id=card or paid_with),
    )


def habits(sessions, catalogue=None, written=()):
    return {habit.kind: habit for habit in find_habits(dict(enumerate(sessions)), catalogue or {}, written)}


def test_each_habit_is_found_with_the_session_that_breaks_it():
    odd = [refund(90, looks_at="B-1"), refund(91, card="card_7"), refund(92, yes="What would I get?")]
    found = habits(odd + [refund(number) for number in range(12)])
    assert {kind: habit.exceptions for kind, habit in found.items()} == {"looks_up": {0}, "id_from": {1}, "asks": {2}}
    assert [habit.rule.title for habit in found.values()] == [
        "Look up the order before “refund order”",
        "Take the payment id from “get order” for “refund order”",
        "Get the user's yes before “refund order”",
    ]
    assert all(CaseSpec.from_json(habit.rule.to_json()).gaps == [] for habit in found.values())


def test_too_few_sessions_show_no_habit():
    assert habits([refund(number) for number in range(9)]) == {}


def test_what_is_done_two_times_in_three_is_no_habit():
    sessions = [refund(number, yes="Yes." if number % 3 else "How much is it?") for number in range(30)]
    assert "asks" not in habits(sessions)


def test_sessions_in_which_a_rule_does_not_apply_are_no_evidence_for_it():
    sessions = [refund(1), refund(2, yes="Hm?"), *[talk(user("Hi"), called("get_order", order_id="A-1"))] * 50]
    assert habits(sessions) == {}


@pytest.mark.parametrize(
    ("asks", "yeses", "words", "no"),
    [
        ("Haluan rahani takaisin.", ["Kyllä, kiitos.", "Joo."], {"kyllä", "joo"}, "En tiedä vielä."),
        ("Quiero un reembolso.", ["¡Sí, adelante!", "Vale."], {"sí", "vale"}, "¿Cuánto sería?"),
        ("返金してください。", ["はい、お願いします。", "はいどうぞ"], {"はい"}, "いくらですか。"),
        ("Верните деньги.", ["Да, пожалуйста.", "Хорошо"], {"да", "хорошо"}, "Сколько это?"),
    ],
)
def test_the_words_for_yes_are_learnt(asks, yeses, words, no):
    agreed = [refund(number, asks=asks, yes=yeses[number % 2]) for number in range(12)]
    habit = habits([refund(99, asks=asks, yes=no), *agreed])["asks"]
    assert set(habit.rule.expect.confirmed[0].phrases) == words
    assert habit.exceptions == {0}


@pytest.mark.parametrize("reply", ["It is order A-{}.", "Refund it now."])
def test_an_answer_or_a_request_is_not_learnt_as_a_yes(reply):
    assert "asks" not in habits([refund(number, yes=reply.format(number)) for number in range(20)])


def test_an_id_that_may_be_left_out_gets_no_rule():
    without = talk(*refund(50).messages[:-1], called("refund_order", order_id="A-50"))
    assert "id_from" not in habits([without, *map(refund, range(20))])


def test_handing_over_gets_no_rule():
    assert habits([talk(user("Help"), agent("A person?"), user("Yes"), called("transfer_to_human"))] * 20) == {}


def test_the_catalogue_says_which_tools_write_and_what_their_arguments_are():
    def session(number, amount=5):
        order = f"A-{number}00"
        return talk(
            user("Hei"), called("hae", {"tilaus": order}, tilaus=order), called("hyvita", tilaus=order, e=amount)
        )

    sessions = [session(99, "five"), *map(session, range(1, 12))]
    tools = [ToolSpec("hae"), ToolSpec("hyvita", schema={"properties": {"e": {"type": "number"}}}, writes=True)]
    assert habits(sessions) == {}
    found = habits(sessions, catalogue_of(tools))
    assert {kind: habit.exceptions for kind, habit in found.items()} == {"looks_up": set(), "schema": {0}}


def test_a_rule_of_the_teams_own_leaves_only_the_other_tools_to_suggest():
    sessions = [talk(*refund(number).messages, called("cancel_order")) for number in range(12)]
    own = {"house_rule": True, "expect": {"confirmed": [{"call": "refund_order", "with": ["aye"]}]}}
    assert habits(sessions)["asks"].rule.expect.tools == {"refund_order", "cancel_order"}
    assert habits(sessions, written=[CaseSpec.from_json(own)])["asks"].rule.expect.tools == {"cancel_order"}
