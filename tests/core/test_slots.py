"""Sharing out an agent's slots."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from triage.core.connections.slots import Demand, Urgency, allowance

pytestmark = pytest.mark.standalone


def test_a_try_is_due_the_suites_slots_and_gets_each_only_once_it_is_free():
    suite, attempt = Demand(Urgency.SUITE, 1, 1, wanted=8, held=8), Demand(Urgency.TRY, 2, 2, wanted=3, held=0)
    assert allowance(suite, [attempt], 8) == 5
    assert allowance(attempt, [suite], 8) == 0
    assert allowance(attempt, [replace(suite, held=7)], 8) == 1
    assert allowance(attempt, [replace(suite, held=5)], 8) == 3


def test_the_workers_of_one_run_split_its_slots_and_take_what_another_leaves():
    first, second = Demand(Urgency.SUITE, 1, 1, wanted=9, held=0), Demand(Urgency.SUITE, 1, 2, wanted=9, held=0)
    assert sorted([allowance(first, [second], 9), allowance(second, [first], 9)]) == [4, 5]
    assert allowance(first, [replace(second, wanted=2)], 9) == 7


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 12)), min_size=1, max_size=6),
    st.integers(1, 16),
    st.lists(st.integers(0, 5), max_size=20),
)
def test_the_limit_holds_in_any_order_and_no_slot_stays_idle(asked, limit, order):
    shares = [Demand(kind, kind, number, wanted, 0) for number, (kind, wanted) in enumerate(asked)]
    for turn in [*order, *range(len(shares)), *range(len(shares))]:
        mine = shares[turn % len(shares)]
        shares[mine.share] = replace(mine, held=allowance(mine, [one for one in shares if one is not mine], limit))
        assert sum(share.held for share in shares) <= limit
    assert sum(share.held for share in shares) == min(limit, sum(share.wanted for share in shares))
