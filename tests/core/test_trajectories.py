import pytest
from hypothesis import given
from hypothesis import strategies as st

from triage.core.results.trial_diff import align_trials
from triage.core.transcript import Call, Message, Transcript

pytestmark = pytest.mark.standalone


def trial(calls, final="Done."):
    steps = (Message("assistant", None, (Call(tool, {"id": id_}),)) for tool, id_ in calls)
    return Transcript((*steps, Message("assistant", final)))


def test_calls_line_up_around_a_missing_one_and_a_wrong_argument_is_named():
    before = trial([("look", 1), ("look", 2), ("check", 2), ("refund", 2)])
    pairs = align_trials(before, trial([("look", 2), ("refund", 3), ("email", 3)], "Sent."))
    assert [pair.mark for pair in pairs] == ["dropped", "same", "dropped", "differs", "added", "reworded"]
    assert pairs[3].differences == ["id"]


calls = st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 2)), max_size=8)


@given(calls, calls)
def test_every_call_is_shown_once_and_in_order(old, new):
    pairs = align_trials(trial(old), trial(new))
    assert [p.before.call for p in pairs if p.before and p.before.call] == trial(old).calls
    assert [p.after.call for p in pairs if p.after and p.after.call] == trial(new).calls
