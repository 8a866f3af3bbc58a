"""Where the scores go in a small chart. Its scale is always 0 to 100%, so that a wobble does not look like a cliff."""

from collections.abc import Sequence

from triage.core.set_health.figures import Score

LEFT, RIGHT, TOP, BOTTOM = 40, 292, 8, 68


def plot(scores: Sequence[Score]) -> list[tuple[int, int, Score]]:
    step = (RIGHT - LEFT) / max(len(scores) - 1, 1)
    return [(round(LEFT + at * step), round(BOTTOM - one.score * (BOTTOM - TOP)), one) for at, one in enumerate(scores)]
