import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stdnum import iban, luhn

from tests.support import docs
from tests.support.sessions import a_session
from triage.core.cases.case import CaseSpec
from triage.core.errors import InvalidInput
from triage.core.redaction import Redactor, Rules
from triage.core.results.grading import grade
from triage.core.transcript import Transcript
from triage.core.values import dumps
from triage.formats.session_files.reader import read_sessions

pytestmark = pytest.mark.standalone

redactor = Redactor(b"key")


def redacted(session, by=redactor):
    return by.session(next(iter(read_sessions(json.dumps(session).encode()))))


def beside(fields, text):
    return redactor.value([fields, text])[1]


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("Write to {}.", "ann.o'neil+shop@mail.example.co.uk"),
        ("邮箱是{}谢谢", "wang@example.cn"),
        ("/find?email={}&x=1", "ann%40example.org"),
        ("Ring {} today", "(415) 555-0132"),
        ("{}", "555-123-4567"),
        ("1-{}", "800.555.0199"),
        ("It is {} 24 hours a day", "+44 20 7946 0958"),
        ("{}", "+14155550132"),
        ("on {}", "020 7946 0958"),
        ("au {}", "06 12 34 56 78"),
        ("My phone number is {}", "4155550132"),
        ("Card {} 12/27", "4111 1111 1111 1111"),
        ("Here.{}", "378282246310005"),
        ("Pay {} please", "DE89 3704 0044 0532 0130 00"),
        ("{}", "GB82WEST12345698765432"),
        ("It is {}.", "078-05-1120"),
        ("my SSN is {}", "078051120"),
        ("passport number: {}", "533380006"),
        ("NI {}", "AB 12 34 56 C"),
        ("DNI {}", "12345678Z"),
        ("CPF {}", "390.533.447-05"),
        ("key sk-proj-{}", "a1B2c3D4e5F6g7H8i9J0k1L2"),
        ("AKIA{}", "IOSFODNN7EXAMPLE"),
        ("Authorization: Bearer {}", "abc123def456ghi789"),
        ("eyJ{}", "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.c2lnbmF0dXJl"),
        ("postgres://app:{}@db.internal/shop", "hunter2222"),
        ("my password is {}.", "Tr0ub4dor&3"),
        ("api_key={}", "9f8e7d6c5b4a3210"),
        ("Regards\n{}", "415-555-0132"),
        ("my number\n{}", "078-05-1120"),
        ("escaped\\n{}", "415-555-0132"),
        ("The phone number for my order is {}", "415-555-0132"),
        ("Call {} 24 hours a day", "415-555-0132"),
        ("{}", "4111\u00a01111\u00a01111\u00a01111"),
        ("Here.{} 123", "4111 1111 1111 1111"),
        ('cut short: {{"last_name": "{}", "la', "O'Neil"),
        ("Send it to {}, please", "12 Old Mill Road"),
        ('cut short: {{"first_name": "{}", "la', "Priyanka"),
    ],
)
def test_personal_data_in_text_is_replaced_and_the_words_around_it_stay(text, secret):
    before, after = text.format("\0").split("\0")
    result = redactor.text(text.format(secret))
    assert secret not in result
    assert result.startswith(before)
    assert result.endswith(after)
    assert redactor.text(result) == result


@pytest.mark.parametrize(
    "text",
    [
        "Order #W6390527 has item 8384507844 and tracking 745984883162.",
        "Order number 415-555-0132 and order 112-3456789-1234567.",
        "On 2024-05-20 10:30:00+02:00 it cost 1,234,567.89, or 0.4111111111111111 of it.",
        "Call 2024-05-20 at 192.168.100.200, version 10.15.7, ISBN 978-0-306-40615-7.",
        "550e8400-e29b-41d4-a716-446655440000 and 1716200000000",
        "I want 2 Hard Drive cases and 1 USB Flash Drive; 3 stops on the way.",
        "logo@2x.png, @channel, risk-assessment-for-the-new-quarter, the bearer of bad news",
        "Your password is incorrect. First name: (please provide)",
    ],
)
def test_ordinary_text_and_numbers_survive(text):
    assert redactor.text(text) == text


@pytest.mark.parametrize(
    "value",
    [
        {"items": [{"name": "Desk Lamp", "item_id": "4155550132", "price": 3}]},
        {"shipping": {"name": "Express Delivery"}, "token": "ETH", "authorization": "approved"},
        {"name": "get_weather", "description": "Weather", "model_name": "gpt-4o", "file_name": "Report"},
        {"hotel": {"name": "Grand Budapest", "email": ""}, "repo_full_name": "acme/shop"},
        {"first_name": "Unknown", "dob": "0000-00-00", "zip": "", "address": "home", "phone": "none"},
        {"next_page_token": "abc123def456", "max_tokens": 4096, "ip_address": "10.1.2.3", "zipper": "full"},
        {"customer": "Premium", "order_id": "415-555-0132"} | {"user_id": "user_123", "note": "Is 415-555-0132 sent?"},
    ],
)
def test_fields_that_only_look_personal_survive(value):
    assert redactor.value(value) == value


@pytest.mark.parametrize(
    "fields",
    [
        {"firstName": "Mei", "LastName": "Kovacs"},
        {"name": {"first": "Mei", "last": "Kovacs"}},
        {"customer": {"name": "Dr. Mei Kovacs"}},
        {"name": "Mei Kovacs", "email": "m@example.org"},
        {"user_name": "Mei Kovacs"},
        {"username": "mei.kovacs"},
        {"shipping": {"name": "Mei Kovacs", "address": {}}},
        {"passengers": ["Mei Kovacs"]},
        {"full_name": "KOVACS, Mei"},
    ],
)
def test_a_name_in_a_field_is_replaced_wherever_it_recurs(fields):
    result = redactor.value([fields, "Mei Kovacs's id is mei_kovacs_8020 or meikovacs", {"mei_kovacs_8020": 1}])
    assert not re.search("mei|kovacs", dumps(result), re.IGNORECASE)
    first, last = re.match(r"(\w+) (\w+)'s", result[1]).groups()
    assert list(result[2]) == [f"{first}_{last}_8020".lower()]


@pytest.mark.parametrize(
    ("value", "personal"),
    [
        ({"phone": 4155550132.0, "zip": 28236.0, "note": 4111111111111111.0}, "5550132|28236|11111111"),
        ({"customer_name": "Mei Kovacs 415-555-0132"}, "Kovacs|0132"),
        ({"customer_name": "Mei Kovacs <mk@example.org>"}, "Kovacs|mk@"),
        ({"sender": "Mei Kovacs <mk@example.org>"}, "Kovacs|mk@"),
        ({"full_name": "Li Na"}, "Li Na"),
        ({"last_name": "Kovacs", "address2": "Apt 4, c/o Kovacs, mk@example.org"}, "Kovacs|mk@"),
        ({"last_name": "Kovacs", "phone": "4155550132 (Kovacs)"}, "Kovacs|0132"),
        ({"phone": "4155550132, 2125550188"}, "0132|0188"),
        ({"phone": "415,555,0132"}, "0132"),
        ({"phone": "4155550132/2125550188"}, "0132|0188"),
        ({"phone": "415-555-0132 / 212-555-0188"}, "0132|0188"),
        ({"phone": "415-555-0132 x1234", "note": "4155550132"}, "0132"),
        ({"phones": {"home": "4155550132"}, "password": {"value": "hunter2222"}}, "0132|hunter"),
        ({"dob": "04/05/90", "note": "Born 04/05/90."}, "04/05/90"),
        ({"dob": "5 avril 1990"}, "avril"),
        ({"cookie": "sid=abcdef123456; t=eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.c2ln"}, "abcdef|hbGci"),
        ('cut short: {"password": "sunshine", "cvv": "123", "la', "sunshine|123"),
        (["Which number is on the order?", "415-555-0132"], "0132"),
        (["What is your SSN?", "078051120"], "078051120"),
    ],
)
def test_no_part_of_a_personal_value_is_left_behind(value, personal):
    assert not re.search(personal, dumps(redactor.value(value)))


def test_the_docs_example_is_redacted_as_shown():
    example = docs.example("docs/redaction.md", "redaction")
    said, stored = example.splitlines()
    assert beside({"user_id": "mei_kovacs_8020"}, said) == stored


def test_a_name_that_is_also_a_word_is_replaced_only_where_it_is_a_name():
    text = beside({"first_name": "Will", "last_name": "Brown"}, "Hi Will! Will you take the Brown one, Mr. Brown?")
    assert re.fullmatch(r"Hi (?!Will)\w+! Will you take the Brown one, Mr. (?!Brown)\w+\?", text)
    assert re.fullmatch(r"(?!Mia)\w+ flies to MIA <li>", beside({"full_name": "Mia Li"}, "Mia flies to MIA <li>"))


def test_names_in_other_scripts_and_without_their_accents_are_found():
    assert "王伟" not in beside({"full_name": "王伟"}, "我是王伟谢谢")
    assert beside({"first_name": "José"}, "Jose") == beside({"first_name": "José"}, "José") != "José"


def test_thousands_of_names_are_all_replaced():
    names = [f"Zq{a}{b}{c}x" for a in "abcdefghij" for b in "abcdefghij" for c in "abcdefghij"]
    assert "Zq" not in dumps(redactor.value([[{"last_name": name} for name in names], " and ".join(names)]))


def test_each_place_of_a_value_is_counted():
    session = a_session(says="ann@example.org", calls=[("find", {"q": "ann@example.org"}, "Is ann@example.org")])
    assert redacted(session).replaced == (("email", redactor.text("ann@example.org"), 3),)


def test_roles_tool_names_and_keys_are_not_taken_for_names():
    call = ("kovacs_lookup", {"last_name": "Kovacs"}, {"kovacs": 1})
    [found] = redacted(a_session(calls=[call])).session.transcript.calls
    assert (found.tool, found.result) == ("kovacs_lookup", {"kovacs": 1})
    assert found.args != call[1]


def test_an_address_agrees_with_itself_however_it_is_written():
    fields = {"address1": "317 Elm Street", "address2": "Suite 461", "zip": "28236"}
    made, text = redactor.value([fields, "317 Elm St, Suite 461, NC 28236. It cost $28236."])
    assert set(made.values()).isdisjoint(fields.values())
    assert text == f"{made['address1'].removesuffix('reet')}, {made['address2']}, NC {made['zip']}. It cost $28236."
    assert "Hauptstra" not in beside({"address": "Hauptstraße 5, 10115 Berlin"}, "an die hauptstraße 5")


def test_a_birth_date_keeps_its_year_and_agrees_with_itself_however_it_is_written():
    made, text = redactor.value([{"dob": "1990-04-05"}, "April 5th, 1990; 05/04/1990; not 1990-04-06"])
    year, month, day = made["dob"].split("-")
    assert (year, made["dob"] != "1990-04-05") == ("1990", True)
    assert re.fullmatch(rf"(?!April)\w+ {int(day)}, 1990; {day}/{month}/1990; not 1990-04-06", text)


def test_a_phone_number_agrees_with_itself_however_it_is_written():
    made, text = redactor.value([{"phone": 4155550132}, "+1 (415) 555-0132 or 4155550132"])
    assert made["phone"] != 4155550132
    assert re.sub(r"\D", "", text) == f"1{made['phone']}{made['phone']}"


def test_stand_ins_pass_the_checks_that_a_tool_would_make_and_depend_on_the_key():
    assert luhn.is_valid(redactor.text("4111111111111111"))
    assert iban.is_valid(redactor.text("GB82WEST12345698765432"), check_country=False)
    assert (
        redactor.text("Ann@Example.org") == redactor.text("ann@example.org") != Redactor(b"x").text("ann@example.org")
    )


def test_a_project_s_patterns_and_exceptions_hold():
    rules = Rules([r"POL-\d{8}", r"member (\w+)"], ["800-555-0199", "@shop.example", "field:store_phone", "ann"])
    own = Redactor(b"key", rules)
    assert re.fullmatch(r"é POL-(?!12345678)\d{8}, member (?!abcde)\w{5}", own.text("é POL-12345678, member abcde"))
    kept = ["800-555-0199 or help@shop.example", {"store_phone": "4155550132"}]
    assert own.value(kept) == kept
    assert own.text("ann@example.org") == redactor.text("ann@example.org")


def test_a_pattern_shields_nothing_that_would_be_replaced_without_it():
    own = Redactor(b"key", Rules([r"[a-z_]+_\d{4}", r"\S+@corp\.example"]))
    made = own.value([{"user_id": "mei_kovacs_8020"}, "ann.lee1990@corp.example"])
    assert not re.search("kovacs|8020|lee|1990", dumps(made))


def test_a_pattern_holds_for_a_number_as_it_does_for_text():
    number, text = Redactor(b"key", Rules([r"\b\d{6}\b"])).value([123456, "123456"])
    assert number == int(text) != 123456


@pytest.mark.parametrize("pattern", ["(", r"(a)\1", "a*", r"\w+"])
def test_a_broken_or_boundless_pattern_is_refused_by_name(pattern):
    with pytest.raises(InvalidInput, match=re.escape(pattern)):
        Rules([pattern])


_KEYS = st.sampled_from(["first_name", "dob", "zip", "address", "address2", "phone", "ssn", "password", "card_number"])
_PIECES = [*"019 -+(@.:='İß²٣\0", "4155550", "Ann", "1990-04-05", " Elm Street", "sk-"]
_TEXT = st.lists(st.sampled_from(_PIECES), max_size=12).map("".join)
_JSON = st.lists(st.dictionaries(_KEYS | _TEXT, _TEXT | st.integers() | st.none(), max_size=4), max_size=3)


def _shape(value):
    if isinstance(value, dict | list):
        return [_shape(item) for item in (value.values() if isinstance(value, dict) else value)]
    return value is None


@settings(max_examples=100)
@given(_JSON)
def test_any_value_keeps_its_shape_and_is_left_unchanged_itself(value):
    before = repr(value)
    assert _shape(redactor.value(value)) == _shape(value)
    assert repr(value) == before


@pytest.mark.parametrize("folder", ["tau-airline", "tau2-retail"])
def test_real_sessions_are_graded_alike_once_redacted_and_a_second_pass_changes_nothing(public_data, folder):
    lines = (public_data / folder / "sessions.jsonl").read_bytes().splitlines()
    cases = {c["id"]: c for c in map(json.loads, (public_data / folder / "cases.jsonl").read_bytes().splitlines())}
    verdicts = set()
    for line, session in zip(lines, read_sessions(b"\n".join(lines)), strict=True):
        case = cases[json.loads(line)["case_id"]]
        made_case, made = redactor.value([case, session.transcript.to_json()])
        verdict = grade(CaseSpec.from_json(case), session.transcript).verdict
        assert grade(CaseSpec.from_json(made_case), Transcript.from_json(made)).verdict == verdict, session.id
        verdicts.add(verdict)
        once = redactor.session(session).session
        assert redactor.session(once).session == once, session.id
    assert verdicts == {"pass", "fail"}
