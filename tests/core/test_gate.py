from datetime import date

import pytest

from triage.core.cases.case import CaseSpec
from triage.core.results.gate import Policy, Standing, case_verdict, decide, pass_hat_k

pytestmark = pytest.mark.standalone

TODAY = date(2026, 3, 2)
VERDICTS = {"p": "pass", "f": "fail", "i": "indeterminate", "e": "error"}


def standing(verdict, case_id="c", **fields):
    return Standing(CaseSpec.from_json({"id": case_id} | fields), verdict, verdict == "pass", verdict == "fail")


def known(until):
    return {"known_failing": {"owner": "someone", "until": until}}


@pytest.mark.parametrize(
    ("fields", "trials", "verdict"),
    [
        ({}, "ppf", "pass"),
        ({}, "ppff", "fail"),
        ({}, "pfi", "indeterminate"),
        ({}, "ffe", "fail"),
        ({}, "pie", "error"),
        ({}, "", "error"),
        ({"severity": "high"}, "ppi", "indeterminate"),
        ({"severity": "low", "safety": ["pii"]}, "ppf", "fail"),
        ({"trials": {"run": 5, "need": 4}}, "ppppf", "pass"),
        ({"trials": {"run": 5, "need": 4}}, "pppff", "fail"),
        ({"trials": {"run": 5, "need": 4}}, "ppp", "indeterminate"),
        ({"trials": {"run": 5, "need": 4}}, "ppppffffff", "fail"),
        ({"severity": "high", "trials": {"run": 5, "need": 5}}, "p", "indeterminate"),
        ({"severity": "high", "trials": {"run": 5, "need": 5}}, "pf", "fail"),
        ({"severity": "high", "trials": {"run": 2, "need": 2}}, "ppp", "pass"),
    ],
)
def test_trials_fold_into_a_case_s_verdict(fields, trials, verdict):
    assert case_verdict(CaseSpec.from_json(fields), [VERDICTS[letter] for letter in trials]) == verdict


@pytest.mark.parametrize(
    ("other", "gate"),
    [
        (standing("fail"), "red"),
        (standing("error"), "undecided"),
        (standing("indeterminate"), "undecided"),
        (standing("fail", severity="low"), "green"),
        (standing("fail", severity="low", safety=["pii"]), "red"),
        (standing("fail", **known("2026-03-02")), "green"),
        (standing("fail", **known("2026-03-01")), "red"),
        (standing("fail", severity="low", parent="good"), "red"),
    ],
)
def test_the_gate_follows_the_blocking_cases(other, gate):
    assert decide([standing("pass", "good"), other], Policy(TODAY)).gate == gate


def test_a_run_in_which_nothing_passed_is_never_green():
    assert decide([standing("fail", severity="low")], Policy(TODAY)).gate == "undecided"
    assert decide([], Policy(TODAY)).gate == "undecided"


def test_the_score_weighs_severity_and_leaves_out_variants_and_the_undecided():
    standings = [standing("pass", "a", severity="critical"), standing("fail", "b"), standing("error", "c")]
    decision = decide([*standings, standing("pass", "v", parent="b")], Policy(TODAY, "critical", min_score=0.9))
    assert (decision.score, decision.gate) == (10 / 12, "red")


def test_pass_hat_k_uses_each_case_s_own_number_of_trials():
    assert pass_hat_k([(2, 3), (1, 1)]) == pytest.approx({1: 5 / 6, 2: 1 / 3, 3: 0})
