import json
from dataclasses import replace

import pytest

from tests.support.graded import stored_sessions
from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import ToolSpec, catalogue_of
from triage.core.cases.fixtures import FixtureState
from triage.core.drafting.from_session import Mistake, draft_case, draft_happy_path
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


def test_an_earlier_cut_drops_the_promise_and_keeps_the_users_answer():
    case = draft_case(PROMISED, Mistake("not_called", 3, 0), {}, cut=1).case
    assert (case.input, case.follow_ups) == ("Refund 7.", ["Yes."])


def test_a_right_value_is_required_in_the_type_of_the_wrong_one():
    draft = draft_case(PROMISED, Mistake("wrong_argument", 3, 0, "25", "amount"), {})
    assert [verdict(draft, did("refund", amount=amount)) for amount in (25, 50, 30)] == ["pass", "fail", "fail"]


def test_the_tool_that_should_have_come_first_answers_about_this_order():
    draft = draft_case(PROMISED, Mistake("called_first", 3, 0, "lookup"), {"lookup": {"order_id": "1", "age": 3}})
    assert FixtureState(draft.case.fixtures).take(Call("lookup", {})).result == {"order_id": "7", "age": 3}
    assert (draft.grade.verdict, verdict(draft, did("lookup"), did("refund"))) == ("fail", "pass")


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
    ],
)
def test_a_mistake_that_cannot_be_checked_is_refused(mistake, cut, error):
    with pytest.raises(InvalidInput, match=error):
        draft_case(PROMISED, mistake, {}, cut)
