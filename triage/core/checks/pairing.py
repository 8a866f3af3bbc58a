"""Pairing expected steps with an agent's calls, in polynomial time."""

from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import NamedTuple

from triage.core.bipartite import Matching
from triage.core.cases.expect import Expect
from triage.core.cases.patterns import Pattern
from triage.core.transcript import Call

Group = Sequence[Pattern]


class _Chain(NamedTuple):
    """Stretches of calls given to groups, each as (group, first call, last call)."""

    #: How many patterns they meet, and how many preferred calls they use.
    merit: tuple[int, int] = (0, 0)
    stretches: tuple[tuple[int, int, int], ...] = ()


def restricted_calls(expect: Expect, calls: Sequence[Call]) -> list[int]:
    """The positions of the calls that `no_other_calls` allows only as expected steps."""
    limit = expect.no_other_calls
    if isinstance(limit, bool):
        return list(range(len(calls))) if limit else []
    return [at for at, call in enumerate(calls) if any(pattern.bans(call) for pattern in limit)]


def pairing_exists(groups: Sequence[Group], calls: Sequence[Call], must_use: Collection[int] = ()) -> bool:
    """Whether the groups can be met in order, each pattern by its own call, using every call in `must_use`.

    Each group takes a stretch of consecutive calls. Within a stretch, one matching that covers the
    patterns and another that covers the `must_use` calls imply one that covers both (Mendelsohn and
    Dulmage), so the two are grown apart. Of two stretch ends with the same number of `must_use` calls
    behind them the earlier is never worse, which leaves at most one start for each such number.
    """
    if not must_use and _first_fits_do(groups, calls):
        return True
    required = set(must_use)
    if len(required) > sum(map(len, groups)):
        return False
    behind = [0, *accumulate(at in required for at in range(len(calls)))]
    starts = {0: 0}
    for group in groups:
        options = [_fitting(group, call) for call in calls]
        ends = {end for start in starts.values() for end in _stretch_ends(len(group), options, start, required)}
        starts = {behind[end]: end for end in sorted(ends, reverse=True)}
    return len(required) in starts


def _first_fits_do(groups: Sequence[Group], calls: Sequence[Call]) -> bool:
    """Whether giving each call to the first pattern that fits it is enough, as it nearly always is."""
    remaining = iter(calls)
    for group in groups:
        unmet = list(group)
        while unmet:
            if (call := next(remaining, None)) is None:
                return False
            for slot, pattern in enumerate(unmet):
                if pattern.tool == call.tool and pattern.fits(call):
                    del unmet[slot]
                    break
    return True


def _fitting(group: Group, call: Call) -> list[int]:
    return [slot for slot, pattern in enumerate(group) if pattern.tool == call.tool and pattern.fits(call)]


def _stretch_ends(size: int, options: list[list[int]], start: int, required: set[int]) -> list[int]:
    any_calls, required_calls, ends = Matching(), Matching(), []
    for at in range(start, len(options)):
        if at in required and not required_calls.add(at, options[at]):
            break
        if options[at] and len(any_calls.item_in) < size:
            any_calls.add(at, options[at])
        if len(any_calls.item_in) == size:
            ends.append(at + 1)
    return ends


def surplus_calls(groups: Sequence[Group], calls: Sequence[Call], must_use: Sequence[int]) -> list[int]:
    """The `must_use` calls that no step has room for, even with order set aside."""
    patterns, matching = [pattern for group in groups for pattern in group], Matching()
    return [at for at in must_use if not matching.add(at, _fitting(patterns, calls[at]))]


def best_pairing(
    groups: Sequence[Group], calls: Sequence[Call], prefer: Collection[int] = ()
) -> dict[tuple[int, int], int]:
    """For showing a result: the in-order pairing that meets the most patterns, then uses the most of `prefer`.

    Maps (group, place in the group) to a call's position.
    """
    preferred = set(prefer)
    best = {0: _Chain()}  # by the first call that is still free
    options = []
    for number, group in enumerate(groups):
        usable = {at: slots for at, call in enumerate(calls) if (slots := _fitting(group, call))}
        options.append(usable)
        last_preferred = max(preferred.intersection(usable), default=-1)
        for start, earlier in list(best.items()):
            # Some matching has as many calls as the first of these and as many preferred ones as the second.
            any_calls, preferred_calls = Matching(), Matching()
            for last in (at for at in usable if at >= start):
                if len(any_calls.item_in) < len(group):
                    any_calls.add(last, usable[last])
                if last in preferred and len(preferred_calls.item_in) < len(group):
                    preferred_calls.add(last, usable[last])
                merit = earlier.merit[0] + len(any_calls.item_in), earlier.merit[1] + len(preferred_calls.item_in)
                if merit > best.get(last + 1, _Chain()).merit:
                    best[last + 1] = _Chain(merit, (*earlier.stretches, (number, start, last)))
                if len(any_calls.item_in) == len(group) and last >= last_preferred:
                    break

    chosen = max((best[end] for end in sorted(best)), key=lambda chain: chain.merit)
    pairs: dict[tuple[int, int], int] = {}
    for number, start, last in chosen.stretches:
        matching, usable = Matching(), options[number]
        for at in sorted((at for at in usable if start <= at <= last), key=lambda at: at not in preferred):
            matching.add(at, usable[at])
        pairs |= {(number, slot): at for slot, at in matching.item_in.items()}
    return pairs
