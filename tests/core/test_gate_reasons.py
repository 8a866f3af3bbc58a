"""Every reason that names cases gives them back, so that a screen can show their titles."""

import pytest

from triage.core.results.comparison import compare, with_jumps
from triage.core.results.families import Outcome
from triage.core.results.gate import GateDecision, gate_of
from triage.core.results.reasons import Reason, read_reason
from triage.core.results.summary import Summary

pytestmark = pytest.mark.standalone


def reasons_for(*outcomes):
    return [read_reason(sentence) for sentence in gate_of(outcomes, outcomes)[1]]


def test_each_kind_of_reason_gives_back_its_cases():
    found = reasons_for(
        Outcome("v1.2", "", "fail", False),
        Outcome("and", "", "error", False),
        Outcome("more.", "", "indeterminate", False),
        Outcome("rule", "", "fail", True),
        Outcome("other-rule", "", "indeterminate", True),
    )
    assert found == [
        Reason("1 blocking case failed", (("v1.2", ""),)),
        Reason("The agent broke 1 house rule", (("rule", ""),)),
        Reason("1 blocking case could not be run", (("and", ""),)),
        Reason("1 blocking case could not be told", (("more.", ""),)),
        Reason("1 house rule could not be told in some trial", (("other-rule", ""),)),
        Reason("No case passed."),
    ]


def test_a_long_list_keeps_its_count_of_the_rest():
    first = reasons_for(*(Outcome(f"c{n}", "", "fail", False) for n in range(1205)))[0]
    assert first == Reason("1,205 blocking cases failed", tuple((f"c{n}", "") for n in range(5)), "1,200 more")


def test_variants_are_a_note_on_their_case():
    variants = [Outcome(f"a.{n}", "a", "fail", False) for n in range(4)]
    first = reasons_for(Outcome("b", "", "fail", False), Outcome("a", "", "pass", False), *variants)[0]
    assert (first.cases, first.more) == ((("b", ""), ("a", "in its variants")), "")


def test_a_jump_keeps_its_figures():
    ids = [f"c{n}" for n in range(6)]
    before, after = ([Summary(key, 1, "pass", usage={"tokens": n}) for key in ids] for n in (1000, 2000))
    decision = with_jumps(GateDecision("green", [], 1, {}, frozenset(ids)), compare(before, after))
    reason = read_reason(decision.reasons[0])
    assert (reason.cases[4], reason.more) == (("c4", "tokens 1,000 to 2,000 (+100%)"), "more")


@pytest.mark.parametrize(
    "sentence",
    [
        "Every blocking case passed (2 of 2).",
        "This result is older than the set: it lacks 1 new or changed case.",
        "2 blocking cases failed: see the log for these.",
        "",
    ],
)
def test_any_other_sentence_stays_whole(sentence):
    assert read_reason(sentence) == Reason(sentence)
