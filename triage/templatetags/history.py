"""The picture of a case's history in words, for whoever points at it or cannot see it."""

from collections import Counter

from django import template

from triage.core.results.families import WORST_FIRST
from triage.core.results.history_picture import Lane, Point
from triage.core.text import counted

register = template.Library()

_ENDED = {"pass": "passed", "fail": "failed", "indeterminate": "could not be told", "error": "could not be run"}


@register.filter
def lane_in_words(lane: Lane) -> str:
    counts = Counter(point.verdict for _, point in lane.points)
    parts = [f"{counts[verdict]} {_ENDED[verdict]}" for verdict in reversed(WORST_FIRST) if counts[verdict]]
    return f"{counted(len(lane.points), 'run')}: {', '.join(parts)}"


@register.filter
def point_in_words(point: Point) -> str:
    at = point.at
    sentences = [f"Run #{point.run} on {point.agent_label}, {at.day} {at:%b %Y, %H:%M %Z}: {_ENDED[point.verdict]}."]
    if point.trials:
        parts = [f"{count} {_ENDED[verdict]}" for verdict, count in point.counts]
        sentences.append(f"Of {counted(len(point.trials), 'trial')}, {', '.join(parts)}.")
    if changed := (*(["agent"] if point.agent_changed else []), *point.moved):
        sentences.append(f"The {' and the '.join(changed)} changed before it.")
    if point.caveat:
        sentences.append(point.caveat)
    return " ".join(sentences)
