import random

import pytest

from tests.support.people import a_case
from triage.core.cases.case import CaseSpec
from triage.core.set_health import assessments
from triage.core.set_health.duplicates import Sketch, near_duplicates
from triage.core.set_health.figures import Figures
from triage.core.set_health.history import History
from triage.core.set_health.shapes import Shape, answers_of

pytestmark = pytest.mark.standalone

FULL = dict.fromkeys(assessments.PLANNED_BUCKETS, 10)


def intents(*rows):
    return {"intents": [{"id": 1, "sessions": sessions, "share": 0.25, "cases": cases} for sessions, cases in rows]}


def scores(*values, compare=True):
    return {"scores": [{"run": 1, "at": 0, "score": v, "cases": 8} for v in values], "scores_compare": compare}


def mix(*counts):
    return {"sources": dict(zip((*assessments.MIX, "imported"), counts, strict=False))}


@pytest.mark.parametrize(
    ("name", "figures", "status", "words"),
    [
        ("size", {"cases": 19}, "act", "1 short"),
        ("size", {"cases": 20}, "ok", "within"),
        ("size", {"cases": 50}, "ok", "within"),
        ("size", {"cases": 51}, "act", "1 over"),
        ("sources", mix(5, 3, 2, 90), "ok", "mixed 50/30/20"),
        ("sources", mix(13, 6, 1), "ok", "65/30/5"),
        ("sources", mix(8, 0, 2), "act", "Write edge cases"),
        ("sources", mix(9, 0, 0, 90), "unmeasured", "Too few"),
        ("buckets", {"buckets": FULL}, "ok", "at least 10"),
        ("buckets", {"buckets": FULL | {"policy": 9, "cost_trap": 2}}, "act", "Start with cost trap"),
        ("buckets", {"buckets": {"": 30}}, "unmeasured", "No case"),
        ("intents", intents((50, 0), (49, 0), (80, 1)), "act", "1 intent with no case, 25%"),
        ("intents", intents((50, 1), (49, 0)), "ok", "50 sessions or more"),
        ("intents", intents((49, 0)), "unmeasured", "No intent has 50"),
        ("tools", {"writing_tools": 2, "uncovered_tools": [1]}, "act", "1 writing tool"),
        ("tools", {"writing_tools": 2, "unmarked_tools": 1}, "unmeasured", "not marked"),
        ("tools", {"writing_tools": 2}, "ok", "Every"),
        ("modes", {"modes": 3, "uncovered_modes": [1, 2]}, "act", "2 failure modes"),
        ("modes", {"modes": 3}, "ok", "Every"),
        ("incidents", {"incidents": 3, "median_days": 15}, "act", "15 days, the median of 3"),
        ("incidents", {"incidents": 1, "median_days": 0}, "ok", "under a day"),
        ("trend", scores(0.9, 0.8), "act", "fell by 10 points on the same 8"),
        ("trend", scores(0.9, 0.899), "act", "less than a point"),
        ("trend", scores(0.2, 0.8, 0.8), "ok", "unchanged"),
        ("trend", scores(0.5, 0.9, compare=False), "unmeasured", "do not compare"),
        ("trend", scores(0.9), "unmeasured", "two runs"),
    ],
)
def test_a_finding_says_what_was_measured(name, figures, status, words):
    (finding,) = [one for one in assessments.findings_of(Figures(**figures), {}, 20, 50) if one.name == name]
    assert finding.status == status
    assert words in f"{finding.text} {finding.next_step}"
    assert bool(finding.next_step) == (status != "ok")


def test_no_evidence_is_never_healthy_and_action_comes_first():
    found = assessments.findings_of(Figures(), {"stale": 2}, 20, 50)
    assert [one.status for one in found] == ["act"] * 2 + ["unmeasured"] * 8


@pytest.mark.parametrize(
    ("runs", "flaky", "always_passes"),
    [
        ("a:pfp", True, False),
        ("a:ppp a:fff", False, False),
        ("a:p a:f a:p", True, False),
        ("a:pep a:pip", False, False),
        ("a:ppp b:pfp", False, False),
        ("a:p a:p a:p a:p a:p a:pf", False, False),
        ("a:p b:p c:pe", False, True),
        ("a:p b:p b:p", False, False),
        ("a:p b:p c:e", False, False),
        ("a:p b:p c:pi", False, False),
        ("a:p b:p c:p d:f", False, False),
    ],
)
def test_history_tells_flaky_cases_from_those_that_always_pass(runs, flaky, always_passes):
    history, words = History(), {"p": "pass", "f": "fail", "e": "error", "i": "indeterminate"}
    for agent, trials in (run.split(":") for run in runs.split()):
        history.take(agent, [words[letter] for letter in trials], is_current=agent == "a")
    assert (history.is_flaky, history.always_passes) == (flaky, always_passes)


ASK = "I would like a refund for order 8812, which I bought last spring."


def repeats(*cases):
    sketches = [Sketch.of(pk, CaseSpec.from_json(a_case(**{"input": ASK} | one))) for pk, one in enumerate(cases)]
    return [(pair.repeat, pair.original) for pair in near_duplicates(sketches)]


def talk(*texts):
    return {"input": [{"role": "user", "content": text} for text in texts]}


@pytest.mark.parametrize(
    ("one", "other", "pairs"),
    [
        ({}, {"input": "i would like a refund for order 77 which i bought last spring!"}, [(1, 0)]),
        ({}, {"input": "I'd like a refund for order 8812, which I bought last spring, please."}, [(1, 0)]),
        ({"input": "我想退掉上个月买的那台洗衣机"}, {"input": "我想退掉上个月买的那台洗衣机吧"}, [(1, 0)]),
        ({}, {"input": "Where is my parcel?"}, []),
        ({}, {"expect": {"tool_calls": ["refund"]}}, []),
        ({}, {"fixtures": [{"tool": "lookup", "error": "down"}, {"tool": "refund", "result": "done"}]}, []),
        (talk(ASK, "Yes"), talk("Please close my account", "Yes"), []),
        (talk(ASK, "Yes"), talk(ASK, "No"), []),
        ({"simulated_user": {}}, {"simulated_user": {"goal": "A refund"}}, [(1, 0)]),
        ({}, {"simulated_user": {}}, []),
        ({"simulated_user": {}}, {"simulated_user": {"otherwise": "No, stop."}}, []),
        ({"simulated_user": {}}, {"simulated_user": {"answers": [{"asked": "Why?", "says": "It came broken"}]}}, []),
        ({"severity": "critical"}, {"safety": ["pii"]}, [(0, 1)]),
        ({}, {"severity": "high"}, [(0, 1)]),
    ],
)
def test_near_duplicates_share_checks_and_wording_and_the_graver_one_stays(one, other, pairs):
    assert repeats(one, other) == pairs


def test_planted_duplicates_are_found_among_many_and_no_original_is_a_repeat():
    dice = random.Random(1)
    words = ["".join(dice.choices("abcdefghijklmnopqrstuvwxyz", k=5)) for _ in range(200)]
    texts = [" ".join(dice.sample(words, 10)) for _ in range(200)]
    found = repeats(*({"input": text} for text in [*texts, *(f"{text} please" for text in texts)]))
    assert found == [(200 + at, at) for at in range(200)]


ORDERS = [{"id": 1, "items": [{"sku": "a"}], "note": None}, {"id": 2, "items": [], "gift": True}]


@pytest.mark.parametrize(
    ("seen", "fixture", "words"),
    [
        (ORDERS, {"id": 2.5, "items": [], "note": "any"}, ""),
        (ORDERS, {"id": None, "items": [{"sku": "b"}]}, ""),
        (ORDERS, {"items": []}, "always returned “id”"),
        (ORDERS, {"id": 1, "items": [{"sku": "a", "size": 1}]}, "never returned “items.*.size”"),
        (ORDERS, {"id": "1", "items": []}, "“id” is a number; here it is text"),
        (ORDERS, "done", "the result is an object; here it is text"),
        (ORDERS, '{"id": 1, "items": []}', ""),
        (ORDERS, {"error": "down"}, ""),
        ([{"A1234": {"n": 1}}], {"B9876": {"n": 2}}, ""),
        ([{"A1234": {"n": 1}}], {"B9876": {"n": True}}, "“*.n” is a number"),
    ],
)
def test_a_fixture_differs_only_where_production_is_consistent(seen, fixture, words):
    shape, case = Shape(), CaseSpec.from_json(a_case(fixtures=[{"tool": "lookup", "result": fixture}]))
    assert all(map(shape.learn, seen))
    assert not any(map(shape.learn, seen))
    found = [line for _, _, result in answers_of(case.fixtures) for line in shape.differences(result)]
    assert [words in line for line in found] == [True] * bool(words)
