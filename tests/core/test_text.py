import pytest

from triage.core.text import Edges, found

pytestmark = pytest.mark.standalone


@pytest.mark.parametrize(
    ("phrase", "text", "holds"),
    [
        ("can't", "I CAN’T", True),
        ("24 hours", "in 24\u00a0\n hours", True),
        ("strasse", "Straße", True),
        ("10", "１０ items", True),
        ("24 hours", "124 hours", False),
        ("24 hours", "124 hours, or 24 hours", True),
        ("10", "10.50", False),
        ("10", "0.10", False),
        ("10", "100", False),
        ("10", "10.00", True),
        ("10", "10.001", False),
        ("10", "It is 10.", True),
        ("10.5", "$10.50", True),
        ("10.5", "10.55", False),
        ("10.", "10.50", False),
        ("1786", "$1,786.00", True),
        ("1,786", "1786", True),
        ("786", "1,786", False),
        ("12", "1,2", False),
        ("2345", "1,2345", True),
        ("eligible", "ineligible", False),
        ("refund", "refunded", True),
        ("id", "user_id", False),
        ("退款", "已退款了", True),
    ],
)
def test_a_phrase_is_found_by_the_text_rule(phrase, text, holds):
    assert found(phrase, text) is holds


def test_a_forbidden_phrase_is_found_inside_a_word_but_not_inside_a_number():
    assert found("password", "mypassword", Edges.ANYWHERE)
    assert not found("42", "1423", Edges.ANYWHERE)


def test_whole_words_may_not_end_inside_one():
    assert not found("refund", "refunded", Edges.WHOLE_WORDS)
    assert found("10", "pay 10.00 now", Edges.WHOLE_WORDS)


@pytest.mark.parametrize(
    ("phrase", "text", "is_found"),
    [
        ("refund is approved", "refund is **_approved_**", True),
        ("refund is approved", "refund is ** approved **", True),
        ("order_id 7", "`order_id` __7__", True),
        ("**24 hours**", "in 24 hours", True),
        ("non-refundable", "non\u2011refund\u00adable", True),
        ("orderid", "order_id", False),
        ("23", "2*3", False),
        ("2*3", "**2*3**", True),
        ("**", "plain", False),
        ("**", "**bold**", True),
        ("****1234", "order 1234", False),
    ],
)
def test_marks_dashes_and_invisible_characters(phrase, text, is_found):
    assert found(phrase, text) is is_found
