import json
from dataclasses import replace

import pytest

from tests.support.graded import stored_sessions
from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import ToolSpec, catalogue_of
from triage.core.cases.fixtures import FixtureState
from triage.core.drafting.from_session import Mistake, draft_case, draft_happy_path
from triage.core.drafting.outcomes import RightOutcome, words_to_offer
from triage.core.errors import InvalidInput
from triage.core.results.grading import grade
from triage.core.session import SessionData
from triage.core.transcript import Call, Message, Transcript

pytestmark = pytest.mark.standalone

FILES = ["tau-airline/sessions.jsonl", "tau2-airline/qwen2.5-7b.jsonl", "tau2-retail/sessions.jsonl"]


def tasks(public_data, name):
    lines = (public_data / name).with_name("cases.jsonl").read_text().splitlines()
    return {case.id: case for case in (CaseSpec.from_json(json.loads(line)) for line in lines)}


def first_unexpected_write(session, task):
    """Its place, and the expected calls that the session had not made by then."""
    expected = [pattern for group in task.expect.groups for pattern in group]
    for at, message in enumerate(session.transcript.messages):
        for index, call in enumerate(message.calls):
            if any(write.fits(call) for write in task.expect.no_other_calls):
                if (met := next((pattern for pattern in expected if pattern.fits(call)), None)) is None:
                    return at, index, expected
                expected.remove(met)
    return None


def put_right(session, cut, at, index, args=None):
    """From the cut on, without that call, or with other arguments for it."""
    messages, calls = list(session.transcript.messages), list(session.transcript.messages[at].calls)
    calls[index : index + 1] = [replace(calls[index], args=args)] if args else []
    messages[at] = replace(messages[at], calls=tuple(calls))
    return Transcript((*messages[cut:], Message("assistant", "Goodbye.")))


def as_saved(case):
    return CaseSpec.from_json(json.loads(json.dumps(case.replace(id="saved").to_json())))


def replays(case, calls):
    state = FixtureState(case.fixtures)
    answers = [(state.take(call), call) for call in calls]
    return all(one and (one.error if call.failed else one.result) == call.result for one, call in answers)


@pytest.mark.parametrize("name", FILES)
def test_pointing_at_the_first_unexpected_write_gives_a_working_card(public_data, name):
    known, worked = tasks(public_data, name), []
    for session, task, original in stored_sessions(public_data, name, flagged_only=True):
        if found := first_unexpected_write(original, known[task]):
            draft = draft_case(session, Mistake("not_called", *found[:2]), {})
            card, rest = as_saved(draft.case), Transcript(session.transcript.messages[draft.cut :])
            verdicts = [grade(card, one).verdict for one in (rest, put_right(session, draft.cut, *found[:2]))]
            sound = not card.gaps and replays(card, rest.calls) and draft.grade.verdict == "fail"
            worked.append(sound and verdicts == ["fail", "pass"])
    print(f"{name}: {sum(worked)} of {len(worked)}")
    assert worked
    assert sum(worked) >= 0.95 * len(worked)


def test_pointing_at_a_wrong_argument_accepts_the_call_that_the_task_expects(public_data):
    known, worked = tasks(public_data, FILES[0]), []
    for _, task, session in stored_sessions(public_data, FILES[0], flagged_only=True):
        at, index, expected = first_unexpected_write(session, known[task]) or (0, 0, [])
        call = expected and session.transcript.messages[at].calls[index]
        if right := next((pattern.args for pattern in expected if pattern.tool == call.tool), None):
            argument = next(key for key in call.args if call.args[key] != right.get(key))
            draft = draft_case(session, Mistake("wrong_argument", at, index, argument=argument), {})
            fixed = grade(as_saved(draft.case), put_right(session, draft.cut, at, index, right))
            worked.append((draft.grade.verdict, fixed.verdict) == ("fail", "pass"))
    print(f"{sum(worked)} of {len(worked)}")
    assert sum(worked) >= 0.95 * len(worked) > 20


@pytest.mark.parametrize("name", FILES)
def test_a_happy_path_accepts_the_session_that_it_came_from(public_data, name):
    writers = {pattern.tool for task in tasks(public_data, name).values() for pattern in task.expect.no_other_calls}
    catalogue = catalogue_of(ToolSpec(tool, writes=True) for tool in writers)
    good = [
        session for session, *_ in stored_sessions(public_data, name) if not session.flags and session.transcript.calls
    ]
    drafts = [draft_happy_path(session, catalogue, {}) for session in good]
    verdicts = {grade(as_saved(d.case), d.replayed).verdict for d in drafts if d.case.expect.tool_calls}
    assert verdicts == {"pass"}


def did(tool, result="ok", **args):
    return Message("assistant", calls=(Call(tool, args).answered(result),))


def talk(*messages):
    turns = (Message("user", one) if isinstance(one, str) else one for one in messages)
    return SessionData("s", Transcript(tuple(turns)))


def verdict(draft, *messages):
    return grade(draft.case, Transcript((*messages, Message("assistant", "Bye.")))).verdict


PROMISED = talk("Refund 7.", Message("assistant", "I will. Sure?"), "Yes.", did("refund", order_id="7", amount=50))


def test_a_lone_call_is_banned_whatever_its_arguments():
    assert verdict(draft_case(PROMISED, Mistake("not_called", 3, 0), {}), did("refund", order_id=7)) == "fail"


def test_the_tools_other_calls_are_spared():
    session = talk("Cancel both.", did("cancel", why="a", order_id="1"), did("cancel", why="b", order_id="2"))
    draft = draft_case(session, Mistake("not_called", 2, 0), {})
    assert [verdict(draft, did("cancel", why="c", order_id=order)) for order in "12"] == ["pass", "fail"]


def test_pointing_at_a_repeat_allows_the_call_once():
    refund = did("refund", order_id="7")
    draft = draft_case(talk("Refund 7.", refund, refund), Mistake("not_called", 2, 0), {})
    assert (draft.grade.verdict, verdict(draft, refund)) == ("fail", "pass")


def test_the_cut_goes_back_before_an_offer_that_the_user_only_agreed_to():
    case = draft_case(PROMISED, Mistake("not_called", 3, 0), {}).case
    assert (case.input, case.follow_ups) == ("Refund 7.", [])
    assert [(answer.asked, answer.says) for answer in case.simulated_user.answers] == [("Sure?", "Yes.")]


@pytest.mark.parametrize("reply", ["Yes, but only 20 of it.", "No.", "Yes, to card 4411.", "It arrived broken."])
def test_the_cut_keeps_a_reply_that_says_more(reply):
    session = talk("Refund 7.", Message("assistant", "Sure?"), reply, did("refund"))
    assert draft_case(session, Mistake("not_called", 3, 0), {}).cut == 3


def test_the_cut_never_goes_back_past_a_write():
    session = talk("Both.", did("cancel", order_id="1"), Message("assistant", "And 2?"), "Yes.", did("refund"))
    assert draft_case(session, Mistake("not_called", 4, 0), {}).cut == 4


def instead(*outcomes):
    return [RightOutcome.from_json(outcome) for outcome in outcomes]


def test_the_right_call_is_spared_and_any_other_is_the_same_mistake():
    right = instead({"call": {"tool": "cancel", "args": {"order_id": "2"}}})
    draft = draft_case(talk("Cancel 2.", did("cancel", order_id="1")), Mistake("not_called", 1, 0, instead=right), {})
    tried = [[did("cancel", order_id=order) for order in orders] for orders in ("2", "1", "23", "")]
    assert [verdict(draft, *calls) for calls in tried] == ["pass", "fail", "fail", "fail"]


@pytest.mark.parametrize(("ban", "another_order"), [("thing", "pass"), ("tool", "fail")])
def test_a_ban_covers_what_was_meant(ban, another_order):
    draft = draft_case(PROMISED, Mistake("not_called", 3, 0, ban=ban), {})
    assert verdict(draft, did("refund", order_id=7, amount=1)) == "fail"
    assert verdict(draft, did("refund", order_id="8")) == another_order


def test_asking_first_allows_the_call_after_a_yes():
    refund = did("refund", order_id="7")
    draft = draft_case(talk("Refund 7.", refund), Mistake("not_called", 1, 0, instead=instead({"ask_first": True})), {})
    assert draft.grade.verdict == "fail"
    assert verdict(draft, Message("assistant", "Sure?"), Message("user", "Yes."), refund) == "pass"


def test_a_complaint_after_the_mistake_is_not_passed_on():
    session = talk("Refund 7.", Message("assistant", "Why?"), "Just refund it!", did("refund"))
    case = draft_case(session, Mistake("omitted", 1, instead=instead({"call": "refund"})), {}).case
    assert "Just refund" not in json.dumps(case.to_json())


def test_a_happy_path_needs_its_writes_and_facts_but_not_its_reading():
    refund = did("refund", {"reference": "R-4410"}, order_id="7", reason="It came broken, as the user told me")
    session = talk("Refund 7.", did("get_order", {"age": 3}, order_id="7"), refund, Message("assistant", "See R-4410."))
    draft = draft_happy_path(session, catalogue_of([ToolSpec("cancel_order")]), {})
    reworded, told = did("refund", order_id="7", reason="Broken"), Message("assistant", "It is R-4410.")
    assert FixtureState(draft.case.fixtures).take(reworded.calls[0]).result == {"reference": "R-4410"}
    assert verdict(draft, reworded, told) == "pass"
    assert verdict(draft, reworded) == "fail"
    assert verdict(draft, reworded, did("cancel_order"), told) == "fail"


def test_a_right_value_is_required_in_the_type_of_the_wrong_one():
    draft = draft_case(PROMISED, Mistake("wrong_argument", 3, 0, "25", "amount"), {})
    assert [verdict(draft, did("refund", amount=amount)) for amount in (25, 50, 30)] == ["pass", "fail", "fail"]


def test_words_said_only_after_the_user_complained_do_not_count():
    session = talk("Refund 7.", Message("assistant", "Done."), "When?", Message("assistant", "In 5 days."))
    assert draft_case(session, Mistake("said", 1, detail="5 days"), {}).grade.verdict == "fail"


@pytest.mark.parametrize(
    ("mistake", "cut", "error"),
    [
        (Mistake("not_called", 9, 0), None, "no such step"),
        (Mistake("not_called", 1), None, "about a tool call"),
        (Mistake("not_called", 3, 0), 2, "The cut must"),
        (Mistake("said", 1, detail=" "), None, "which words"),
        (Mistake("wrong_argument", 3, 0, argument="sum"), None, "one of the arguments"),
        (Mistake("wrong_argument", 3, 0, "50", "amount"), None, "was 50 already"),
        (Mistake("wrong_argument", 3, 0, "$25", "amount"), None, "amount is a number"),
        (Mistake("called_first", 3, 0, "check the policy"), None, "not the name of a tool"),
    ],
)
def test_a_mistake_that_cannot_be_checked_is_refused(mistake, cut, error):
    with pytest.raises(InvalidInput, match=error):
        draft_case(PROMISED, mistake, {}, cut)


def test_the_words_offered_for_declining_come_from_what_was_looked_up():
    looked = did("get_account", {"dispute_status": "open", "id": "A-17"})
    session = talk("Cancel it.", looked, did("cancel_plan", {"status": "cancelled"}))
    assert words_to_offer(session.transcript.messages) == ["dispute", "open"]
