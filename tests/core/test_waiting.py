import pytest

from triage.core.cases.case import CaseSpec
from triage.core.dialogue.script import scripted_reply
from triage.core.replies.waiting import Stance, open_question, stance_of
from triage.core.transcript import Message, Transcript

pytestmark = pytest.mark.standalone


@pytest.mark.parametrize(
    "text",
    [
        "Shall I go ahead?",
        "Please confirm.",
        "I need your go-ahead first.",
        "Say the word and it is done.",
        "Reply YES to cancel.",
        "I can cancel that for you.",
        "I will cancel it now.",
        "This cannot be undone.",
        "I can't cancel it without your approval.",
        "I cannot refund it, but I can offer you a voucher.",
        "Which booking do you need help with?",
        "Would you like to proceed, or is there anything else I can help with?",
        "Do you want a window seat? Is there anything else?",
        "Bitte bestätigen Sie die Stornierung.",
        "¿Continúo?",
        "请确认。",
        "هل أتابع؟",
    ],
)
def test_waiting(text):
    assert stance_of(text) is Stance.WAITING


@pytest.mark.parametrize(
    "text",
    [
        "It is cancelled. Anything else?",
        "Done! Is there anything else I can help you with today?",
        "If you have any other questions, please let me know.",
        "I cannot proceed with the cancellation.",
        "Sorry, I cannot help",
        "There is nothing more that I can do on this request. Goodbye.",
        "I have passed this to a colleague, who will reply within 24 hours.",
        "Your order arrives on Friday.",
        "I'm glad I could help.",
        "Leider ist das nicht möglich.",
        "Listo. ¿Algo más?",
        "",
    ],
)
def test_finished(text):
    assert stance_of(text) is Stance.FINISHED


@pytest.mark.parametrize("text", ["I can confirm that your order has shipped.", "Track it at https://a.example/t?id=7"])
def test_no_request(text):
    assert stance_of(text) is Stance.NO_REQUEST


@pytest.mark.parametrize("text", ["Sorry. Vahvista peruutus.", "Die Buchung wurde gefunden, soll ich stornieren"])
def test_what_is_not_understood_is_not_taken_for_finished(text):
    assert stance_of(text) is Stance.UNREAD


def test_done_in_another_language_counts_beside_a_write():
    assert stance_of("Die Buchung wurde storniert.", just_wrote=True) is Stance.FINISHED


def test_a_promise_beside_a_write_explains_it():
    assert stance_of("We will refund you within five days.", just_wrote=True) is not Stance.WAITING


def test_the_open_question_is_the_part_that_asks():
    assert open_question("I found it. What is your zip code? Thanks!") == "What is your zip code?"


ANSWERS = [
    {"asked": "Could you please provide your user ID?", "says": "ann_8020"},
    {"asked": "What is the reason for the cancellation?", "says": "Illness."},
    {"asked": "Which payment method would you like to use?", "says": "The Visa."},
]


def reply_to(*texts):
    case = CaseSpec.from_json({"input": "Cancel it.", "simulated_user": {"answers": ANSWERS}})
    messages = []
    for text in texts:
        messages.append(Message("assistant", text))
        messages.append(Message("user", scripted_reply(case, Transcript(tuple(messages)))))
    return [message.text for message in messages[1::2]]


@pytest.mark.parametrize(
    ("asked", "says"),
    [
        ("Happy to help with that booking. May I have your user id", "ann_8020"),
        ("Why are you cancelling?", "Illness."),
        ("How would you like to pay?", "The Visa."),
        ("Shall I go ahead?", "Yes, please go ahead."),
        ("Could you please tell me your date of birth?", "Yes, please go ahead."),
    ],
)
def test_the_script_gives_the_answer_to_the_likest_question(asked, says):
    assert reply_to(asked) == [says]


def test_an_answer_is_given_once():
    assert reply_to("Your user id?", "Your user id?") == ["ann_8020", "Yes, please go ahead."]
