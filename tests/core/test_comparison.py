from datetime import date
from itertools import product

import pytest

from tests.support.people import a_case
from triage.core.cases.case import CaseSpec
from triage.core.errors import InvalidInput
from triage.core.results.comparison import compare, paired_p_value, with_jumps
from triage.core.results.gate import Policy, Standing, decide
from triage.core.results.summary import Summary, digests_of, summaries_of

pytestmark = pytest.mark.standalone


def summary(verdict="pass", version=1, judge="", settings="", usage=None, **changes):
    case = CaseSpec.from_json(a_case(**changes))
    return Summary(case.id, version, verdict, digests_of(case), judge, settings, usage or {}, case.parent)


@pytest.mark.parametrize(
    ("before", "after", "kind"),
    [
        ("pass", "fail", "regressed"),
        ("fail", "pass", "fixed"),
        ("fail", "fail", "still_failing"),
        ("pass", "error", "became_undecided"),
        ("fail", "indeterminate", "became_undecided"),
        ("error", "pass", "now_passing"),
        ("indeterminate", "fail", "now_failing"),
        ("error", "indeterminate", "still_undecided"),
    ],
)
def test_only_a_move_between_pass_and_fail_is_a_regression_or_a_fix(before, after, kind):
    assert [change.kind for change in compare([summary(before)], [summary(after)]).changes] == [kind]


@pytest.mark.parametrize(
    ("after", "moved"),
    [
        ({"title": "Reworded", "version": 2}, ()),
        ({"input": "Something else"}, ("case",)),
        ({"expect": {"max_turns": 1}}, ("case",)),
        ({"fixtures": [{"tool": "other", "result": 1}]}, ("fixtures",)),
        ({"judge": "model-2"}, ("judge",)),
        ({"settings": "hot"}, ("judge",)),
        ({"judge": "", "settings": "hot"}, ()),
    ],
)
def test_a_changed_case_is_set_apart_with_what_moved(after, moved):
    judged = {"judge": "model-1", "settings": "cold"}
    (change,) = compare([summary(**judged)], [summary("fail", **judged | after)]).changes
    assert (change.moved, change.kind) == (moved, "changed" if moved else "regressed")


def test_a_baseline_without_digests_compares_by_version():
    baseline = {"cases": [{"id": name, "version": 1, "verdict": "pass"} for name in "abc"]}
    now = {"cases": [summary("fail", id="a").to_json(), summary("fail", 2, id="b").to_json()]}
    assert [c.kind for c in compare(summaries_of(baseline), summaries_of(now)).changes] == [
        "regressed",
        "changed",
        "removed",
    ]


@pytest.mark.parametrize("report", [[], {"cases": [1]}, {"cases": [{"id": "a", "verdict": "ok"}]}])
def test_what_is_not_a_report_is_refused(report):
    with pytest.raises(InvalidInput, match="cases"):
        summaries_of(report)


def test_variants_are_listed_but_not_counted():
    found = compare([summary(parent="p")], [summary("fail", parent="p")])
    assert (found.counts["regressed"], found.p_value, [v.kind for v in found.variants]) == (0, 1, ["regressed"])


def test_the_paired_test_agrees_with_counting_every_toss():
    for worse, better in product(range(6), repeat=2):
        tosses = list(product((1, -1), repeat=worse + better))
        as_uneven = sum(abs(sum(toss)) >= abs(worse - better) for toss in tosses)
        assert paired_p_value(worse, better) == pytest.approx(as_uneven / len(tosses))
    assert paired_p_value(2500, 2500) == 1


@pytest.mark.parametrize(
    ("tokens", "severity", "gate"), [(120, "high", "green"), (121, "high", "red"), (500, "low", "green")]
)
def test_a_jump_over_the_limit_in_a_blocking_case_fails_the_gate(tokens, severity, gate):
    decision = decide([Standing(CaseSpec.from_json(a_case(severity=severity)), "pass", 1, 0)], Policy(date.min))
    found = compare([summary(usage={"tokens": 100, "cost_usd": 1})], [summary(usage={"tokens": tokens})], 20)
    assert with_jumps(decision, found).gate == gate
