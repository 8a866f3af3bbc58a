"""What is only typed, escaped, or laid out in XML or a table, with no JSON field to show it."""

import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import redaction as measure
from tests.core.test_redaction import redacted, redactor
from tests.support.sessions import a_session
from triage.core.redaction.hits import Hit
from triage.core.redaction.plain import Plain
from triage.core.redaction.selection import Hiding
from triage.core.values import dumps

pytestmark = pytest.mark.standalone


def words_lost(text):
    return set(re.findall(r"[^\W_]+", text)) - set(re.findall(r"[^\W_]+", redactor.text(text)))


@pytest.mark.parametrize(
    ("text", "personal"),
    [
        ("Hi, this is Tovalin Brink. Where is my order?", "Tovalin Brink"),
        ("Hello, I’m Oyelaran and my parcel is late", "Oyelaran"),
        ("my name is oyelaran adeyemi and i need help", "oyelaran adeyemi"),
        ("my name is john i need help", "john"),
        ("MY NAME IS TOVALIN BRINK", "TOVALIN BRINK"),
        ("My name is Will Brown. Will you send the brown one?", "Brown"),
        ("My name is Zsófia Szabó-Kiss", "Zsófia Szabó Kiss"),
        ("My name is Pim van der Hoek.", "Pim Hoek"),
        ("Je m'appelle Maëlle Guivarch.", "Maëlle Guivarch"),
        ("Thank you, Tovalin! Tovalin's order has shipped.", "Tovalin"),
        ("Dear Mrs. Okonkwo, we are sorry", "Okonkwo"),
        ("Please refund it.\n\nKind regards,\nTovalin Brink", "Tovalin Brink"),
        ("Please refund it.\n— Tovalin", "Tovalin"),
        ("Add my wife Ingeborg, please", "Ingeborg"),
        ("- **Passengers:**\n  1. Tovalin Brink\n  2. Oyelaran Adeyemi", "Tovalin Brink Oyelaran Adeyemi"),
        ("First name: Tovalin, last name: Brink", "Tovalin Brink"),
        ("The booking is for Karen Brink", "Karen Brink"),
        ("It is karen_brink_1241. Karen is fine.", "karen brink Karen"),
        ("My user id is tovalin_brink_1241", "tovalin brink"),
        ("<c><ns:lastName a='b'><![CDATA[Brink]]></ns:lastName></c> Brink rang", "Brink"),
        ("<customer>\n <name>Tovalin Brink</name>\n <phone>4158672671</phone>", "Tovalin Brink 4158672671"),
        ("&lt;firstName&gt;Tovalin&lt;/firstName&gt;", "Tovalin"),
        ("| Name | Phone |\n|---|---|\n| Tovalin Brink | 4158672671 |", "Tovalin Brink 4158672671"),
        ("Field | Value\n:-- | --:\n**Surname** | Brink\nTax id | 536228147\nSeat | 4A", "Brink 536228147"),
        ("hi this is tovalin brink, my router is down", "tovalin brink"),
        ("my name is tovalin brink i need a refund", "tovalin brink"),
        ("My name is: Tovalin Brink", "Tovalin Brink"),
        ("My name's Hope Winter, and I hope that winter ends", "Hope Winter"),
        ("This is Mark Price. What is the price?", "Mark Price"),
        ("Tovalin Brink here, about my bill", "Tovalin Brink"),
        ("Hi, it's Tovalin. My parcel is late", "Tovalin"),
        ("Name: Tovalin Brink\nPhone: none", "Tovalin Brink"),
        ("Yours sincerely,\r\nT. Brink\r\n", "Brink"),
        ("Please fix it.\n\nTovalin Brink", "Tovalin Brink"),
        ("Please fix it.\n\n--\nTovalin Brink\nAcme", "Tovalin Brink"),
        ("Please look up tovalin\\_brink\\_1241", "tovalin brink"),
        ('<customer name="Tovalin Brink" tier="Gold"/>', "Tovalin Brink"),
        ('<field name="surname">Brink</field>', "Brink"),
        ("| id | notes | surname |\n|-|-|-|\n| 1 || Brink |", "Brink"),
        ("/u?first_name=Tovalin&last_name=Brink&phone=415+867+2671", "Tovalin Brink 415 867 2671"),
        ("my number is 250 300 1000", "250 300 1000"),
        ("Write to tovalin&amp;#64;mailbox.org", "tovalin mailbox org"),
        ("Write to tovalin&#64;mailbox.org", "tovalin mailbox org"),
        ("Ring 415\u2011867\u200b\u20112671", "867 2671 415"),
        ("Ring ４１５－８６７－２６７１", "４１５ ８６７ ２６７１"),
        ("Ring me\u2014415-867-2671\u20142 days", "415 867 2671"),
        ("where phone like '%212-867-2671%'", "212 867 2671"),
        ("You can get me on 415 867 2671 in the evening", "415 867 2671"),
    ],
)
def test_only_the_personal_words_are_replaced(text, personal):
    assert words_lost(text) == set(personal.split())
    assert redactor.text(redactor.text(text)) == redactor.text(text)


@pytest.mark.parametrize(
    "text",
    [
        "Hi, Can you help? This is Ridiculous. I'm Canadian, and I am Very upset. Thanks, Appreciate it",
        "my name is spelled wrong, her name is misspelled, and my last name is not on the card",
        "Hi, I'm Ava, your virtual assistant.",
        "Hello World! Dear Customer, thanks for calling. This is Acme Support.",
        "My booking is from San Jose to Charlotte Douglas International Airport",
        "Who was George Washington?",
        "Name: Desk Lamp\nPassenger Details:\nCustomer: Premium",
        "My user id? Use credit_card_4421486, gift_card_123 or the promo code blue_finch_2024.",
        "Set max_tokens_1024, grace_period_30 and mark_read_22 for item desk_lamp_1241",
        "Open sales_ledger_2024, and sell the desk lamp as desk_lamp_1241",
        "Thanks! Lovely. Thank you! Onward.",
        "I want to order Ralph Lauren shirts and a Harry Potter book",
        "You have these:\n\n- Desk Lamp",
        "| Field | Type |\n|---|---|\n| last_name | varchar |\n| password | text |",
        "Pick 256 512 1024. Results: 231 412 1873",
        "https://deploy@git.example.org/acme/shop.git",
        "It is for her birthday on 2099-01-05",
        "<product><name>Desk Lamp</name><price>3</price></product>",
        "| Name | Price |\n|---|---|\n| Desk Lamp | 4158672671 |",
        "The sizes are 256 512 1024, and it took 251 302 1004 ms, or 250 30 1000.",
        "At +48.856613 2.352222 or +40.7128 -74.0060",
        "ssh://git@gitlab.example.org/a/b and org-12@github.com:acme/shop.git",
        "100% of A&amp;B\u00a0is\u2014%20ok\\_ \\u00e9",
        "I was born in Ohio, and fly on 2099-05-20.",
    ],
)
def test_what_only_looks_personal_stays(text):
    assert redactor.text(text) == text


@pytest.mark.parametrize("date", ["1990-04-05", "April 5th, 1990", "5 April 1990", "04/05/1990", "04/05/90"])
@pytest.mark.parametrize("text", ["I was born on {}.", "**DOB:** {}", "My date of birth is {}, thanks"])
def test_a_typed_birth_date_gets_the_stand_in_that_a_field_would(text, date):
    assert redactor.text(text.format(date)) == redactor.value([{"dob": date}, text.format(date)])[1]
    assert date not in redactor.text(text.format(date))


@pytest.mark.parametrize(
    ("question", "answer", "personal"),
    [
        ("May I have your full name?", "Sure, it's Tovalin Brink", "Tovalin|Brink"),
        ("What is your user ID?", "tovalin_brink_1241", "tovalin|brink"),
        ("And the date of birth?", "It is 5 April 1990", "5 April"),
        ("And the date of birth?", "4/5/90", "4/5/90"),
        ("Can I have your name?", "tovalin brink", "tovalin|brink"),
    ],
)
def test_the_answer_to_a_question_is_what_was_asked_for(question, answer, personal):
    assert not re.search(personal, dumps(redactor.value([question, answer])))
    assert redactor.value(["Which one?", answer])[1] == answer


def test_a_typed_name_is_replaced_in_calls_too_but_not_in_their_names_or_keys():
    call = ("brink_lookup", {"brink": "Brink", "payment_id": "credit_card_4421486"}, "ok")
    [found] = redacted(a_session(says="I am Tovalin Brink.", calls=[call])).session.transcript.calls
    assert found.tool == "brink_lookup"
    assert found.args == {"brink": redactor.stand_ins.name("Brink"), "payment_id": "credit_card_4421486"}


def test_a_typed_id_stays_if_a_field_shows_it_to_be_a_product():
    said = ["Send me oak_stool_1241", {"sku": "oak_stool_1241"}]
    assert redactor.value(said) == said


def test_a_field_with_escapes_gets_the_stand_in_of_its_plain_form():
    plain = redactor.value({"phone": "415-867-2671", "dob": "1990-04-05"})
    escaped = redactor.value({"phone": "415&#8209;867&#8209;2671", "dob": "1990\u201304\u201305"})
    assert escaped == {"phone": plain["phone"].replace("-", "&#8209;"), "dob": plain["dob"].replace("-", "\u2013")}


def test_a_stand_in_is_escaped_as_the_original_was_and_agrees_with_its_plain_form():
    plain, escaped = redactor.value(["ann_lee@mailbox.org +1 415 867 2671", "?a=ann_lee%40mailbox.org%20%2B1%20415"])
    assert escaped == f"?a={plain.split()[0].replace('@', '%40')}%20%2B1%20415"
    assert "p%40ss" not in redactor.text("postgres://app:p%40ssw0rd@db.internal/shop")


@settings(max_examples=100, derandomize=True)
@given(st.lists(st.sampled_from(["a", "1", " ", "%20", "&amp;", "\\_", "\u00a0", "\u200b", "%C3%A9", "%"])), st.data())
def test_any_stretch_of_plain_text_leads_back_to_how_it_was_written(pieces, data):
    plain = Plain("x" + "".join(pieces))
    cut = data.draw(st.integers(0, len(plain.text)))
    head = plain.restore(Hit(0, cut, "", plain.text[:cut]))
    assert Plain(head.stand_in).text == plain.text[:cut]


@pytest.mark.parametrize("held", ["zeb_quill_12", "quill.zeb", "ZebQuill12", "Zeb\u00a0Quill", "u=Zeb%20Quill"])
def test_a_name_redacted_by_hand_is_replaced_inside_ids(held):
    hiding = Hiding("Zeb Quill", redactor.stand_ins)
    first, last = hiding.text("Zeb Quill").lower().split()
    assert first in hiding.text(held).lower()
    assert last in hiding.text(held).lower()


def test_one_word_redacted_by_hand_is_replaced_inside_ids_but_not_inside_words():
    hidden = Hiding("Quill", redactor.stand_ins).text("zebquill12 quillzeb_7 quills")
    assert re.fullmatch(r"zeb(?!quill)(\w+)12 \1zeb_7 quills", hidden)


def test_nearly_every_name_in_real_conversations_is_found_with_their_calls_hidden(public_data):
    counts = Counter()
    for session in measure.sessions_in(public_data / "tau-airline/sessions.jsonl"):
        measure.count_names(counts, "names", measure.said_in(session), measure.names_of(session))
    assert counts["names: mentions replaced"] > 0.98 * counts["names: mentions"] > 800
