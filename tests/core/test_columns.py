import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from triage.core.results.columns import ColumnComparison, RunColumns
from triage.core.results.comparison import HEADINGS, compare
from triage.core.results.summary import FIGURES, Summary

pytestmark = pytest.mark.standalone

IDS = ["a", "a--x", "b", "c", "c--x", "d"]
RESULT = st.tuples(
    st.sampled_from(["pass", "pass", "fail", "error", "indeterminate"]),
    st.fixed_dictionaries({"case": st.sampled_from("1112"), "fixtures": st.sampled_from("1112")}),
    st.sampled_from(["", "", "judge-1", "judge-2"]),
    st.dictionaries(st.sampled_from(FIGURES), st.sampled_from([0, 10, 12, 12.0001, 30])),
)
RUN = st.tuples(st.dictionaries(st.sampled_from(IDS), RESULT), st.sampled_from(["", "x", "y"]))


def summaries(results, settings):
    return {
        IDS.index(key) + 1: Summary(key, 1, verdict, digests, judge, settings, usage, key[0] * ("--" in key))
        for key, (verdict, digests, judge, usage) in sorted(results.items())
    }


def stored(by_row):
    return RunColumns(**json.loads(json.dumps(vars(RunColumns.of(by_row)))))


@given(RUN, RUN, st.sampled_from([0, 20, 200]))
def test_columns_compare_as_their_summaries_do(before, after, limit):
    old, new = summaries(*before), summaries(*after)
    whole = compare(old.values(), new.values(), limit)
    quick = ColumnComparison(stored(old), stored(new), (before[1], after[1]), limit)
    assert (quick.counts, quick.totals, quick.noise) == (whole.counts, whole.totals, whole.noise)
    assert {(IDS[int(jump.id) - 1], jump.figure) for jump in quick.jumps} == {(j.id, j.figure) for j in whole.jumps}
    for kind in HEADINGS:
        assert [IDS[(now or was) - 1] for was, now in quick.rows([kind])] == [
            change.id for change in whole.changes if change.kind == kind
        ]


@given(RUN)
def test_columns_give_their_summaries_back(run):
    by_row = summaries(*run)
    columns = stored(by_row)
    assert {
        row: columns.summary(at, run[1], by_row[row].id, by_row[row].parent) for at, row in enumerate(columns.rows)
    } == by_row
