"""The polynomial matcher, against trying every pairing."""

from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from triage.core.cases.patterns import Pattern
from triage.core.checks.pairing import best_pairing, pairing_exists
from triage.core.transcript import Call

pytestmark = pytest.mark.standalone

TOOLS, ARGS = st.sampled_from("aab"), st.dictionaries(st.sampled_from("xy"), st.just(1))
patterns = st.builds(lambda tool, args: Pattern(tool=tool, args_contain=args), TOOLS, ARGS)
groups = st.lists(st.lists(patterns, min_size=1, max_size=3), max_size=3).filter(lambda gs: sum(map(len, gs)) <= 5)
calls = st.lists(st.builds(Call, TOOLS, ARGS), max_size=7)


def is_valid(pairs, groups, calls):
    return (
        len(set(pairs.values())) == len(pairs)
        and all(a < b for (g, _), a in pairs.items() for (h, _), b in pairs.items() if g < h)
        and all(groups[g][slot].fits(calls[at]) for (g, slot), at in pairs.items())
    )


def brute_force(groups, calls, must_use):
    slots = [(g, slot) for g, group in enumerate(groups) for slot in range(len(group))]
    choices = (chosen for chosen in permutations(range(len(calls)), len(slots)) if must_use <= set(chosen))
    return any(is_valid(dict(zip(slots, chosen, strict=True)), groups, calls) for chosen in choices)


@settings(max_examples=600)
@given(groups, calls, st.sets(st.integers(0, 6), max_size=4))
def test_matching_agrees_with_brute_force(groups, calls, restricted):
    restricted = {at for at in restricted if at < len(calls)}
    for must_use in (set(), restricted):
        exists = brute_force(groups, calls, must_use)
        assert pairing_exists(groups, calls, must_use) is exists
        shown = best_pairing(groups, calls, must_use)
        assert is_valid(shown, groups, calls)
        assert (len(shown) == sum(map(len, groups)) and must_use <= set(shown.values())) is exists


def test_a_case_with_more_pairings_than_could_ever_be_tried_is_decided():
    alike, made = [[Pattern(tool="a")] * 30, [Pattern(tool="a")] * 30], [Call("a", {})] * 60
    assert pairing_exists(alike, made, range(60))
    assert not pairing_exists([*alike, [Pattern(tool="b")]], [Call("b", {}), *made, *made])
