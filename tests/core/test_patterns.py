import pytest

from triage.core.cases.fixtures import Fixture, FixtureState
from triage.core.cases.patterns import Fit, Pattern, holds
from triage.core.transcript import Call

pytestmark = pytest.mark.standalone


@pytest.mark.parametrize(
    ("actual", "expected", "result"),
    [
        ("1.50", 1.5, True),
        (100, "1e2", True),
        ("00123", 123, False),
        ("-5", 5, False),
        (107505301260286112, "107505301260286111", False),
        ("order #8821", 8821, True),
        ("true", True, False),
        (0, False, False),
        (None, None, True),
        ("anything", "", False),
        ({"a": "x y", "b": 1}, {"a": "y"}, True),
        ({"b": 1}, {"a": None}, False),
        (["red car", "red"], ["red", "car"], True),
        (["red car"], ["red", "car"], False),
        ([{"id": 1}, {"id": 2}], {"id": 2}, True),
        ("a", ["a"], False),
    ],
)
def test_args_contain_holds_a_value(actual, expected, result):
    assert holds(actual, expected) is result


@pytest.mark.parametrize(
    ("matcher", "args", "fit"),
    [
        ({"equals": None}, {"x": None}, Fit.YES),
        ({"equals": None}, {}, Fit.NO),
        ({"equals": [1, 2]}, {"x": [2, 1]}, Fit.NO),
        ({"equals": 1}, {"x": "1"}, Fit.NO),
        ({"one_of": [1]}, {"x": True}, Fit.NO),
        ({"regex": r"^A-\d+$"}, {"x": "A-17"}, Fit.YES),
        ({"regex": "DROP"}, {"x": ["DROP TABLE"]}, Fit.DOUBT),
        ({"min": 0.1, "max": 0.3}, {"x": "0.3"}, Fit.YES),
        ({"max": 100}, {"x": "$90"}, Fit.DOUBT),
        ({"max": 100}, {"x": True}, Fit.DOUBT),
        ({"max": 100}, {}, Fit.NO),
        ({"max": 100, "equals": 5}, {"x": "$90"}, Fit.NO),
        ({"present": True}, {"x": 0}, Fit.YES),
        ({"present": False}, {"x": None}, Fit.YES),
        ({"present": False}, '{"x": ', Fit.DOUBT),
    ],
)
def test_a_matcher_fits_doubts_or_refuses(matcher, args, fit):
    assert Pattern.from_json({"tool": "f", "args_match": {"x": matcher}}).fit(Call("f", args)) is fit


def test_an_unknown_outcome_holds_in_a_ban_and_nowhere_else():
    pattern, call = Pattern(tool="f", succeeds=True), Call("f", {}, no_fixture=True)
    assert pattern.bans(call)
    assert not pattern.fits(call)


def test_the_first_fixture_that_fits_answers_until_it_is_used_up():
    fixtures = [{"args": {"id": 1}, "error": "busy", "times": 1}, {"args_contain": {"id": 1}, "result": None}]
    state = FixtureState([Fixture.from_json({"tool": "f"} | fixture) for fixture in fixtures])
    assert state.take(Call("f", {"id": 2})) is None
    assert state.take(Call("f", {"id": 1})).error == "busy"
    assert state.take(Call("f", {"id": 1})).to_json() == {"tool": "f", "args_contain": {"id": 1}, "result": None}
