import pytest

from triage.clients.python_agent import PythonAgent
from triage.core.cases.case import CaseSpec
from triage.runner.local import RunOptions, run_cases

pytestmark = pytest.mark.standalone

CASE = {"id": "hello", "input": "Hi", "expect": {"final_contains": ["hello"]}}


class Store(dict):
    put = dict.__setitem__


@pytest.fixture
def play():
    store = Store()

    def play(changes=(), reply="Hello", **options):
        asked = []

        def agent(text, trial):
            asked.append(trial)
            return reply

        options = RunOptions(**{"cache": store, "agent_version": "1"} | options)
        (result,) = run_cases([CaseSpec.from_json(CASE | dict(changes))], PythonAgent(agent), options)
        return sorted(asked), result.to_json()

    play.store = store
    return play


def test_each_trial_is_a_call_of_its_own_and_a_cached_one_is_graded_afresh(play):
    assert play()[0] == [1, 2, 3]
    asked, result = play({"expect": {"final_contains": ["goodbye"]}}, trials=4)
    assert (asked, result["verdict"]) == ([4], "fail")
    assert [trial.get("cached") for trial in result["trials"]] == [True, True, True, None]


@pytest.mark.parametrize(
    "other",
    [
        {"agent_version": "2"},
        {"live": True},
        {"changes": {"input": "Hey"}},
        {"changes": {"fixtures": [{"tool": "look", "result": 1}]}},
    ],
)
def test_the_agent_is_called_again_when_anything_it_could_see_differs(play, other):
    play()
    assert play(**other)[0] == [1, 2, 3]


def test_nothing_is_kept_of_an_error_or_without_a_version(play):
    assert play(reply={"unreadable": 1})[1]["verdict"] == "error"
    play(agent_version="")
    assert not play.store


def test_a_damaged_entry_is_a_miss(play):
    play()
    play.store.update({key: {"transcript": 3} for key in play.store})
    assert play()[0] == [1, 2, 3]
