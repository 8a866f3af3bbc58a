"""One run of a tool that is recorded as a span for each of its moments, as BeeAI does."""

import re

from triage.formats.tracing.spans import Span

_MOMENT = re.compile(r"tool\.(.+)\.(start|success|error|retry|finish)(?:-\d+)?")


def with_runs_folded(spans: list[Span]) -> list[Span]:
    """The spans, in order of time, with each outcome taken into the span that started its run."""
    kept = []
    running: dict[tuple[str, str], list[Span]] = {}
    for span in spans:
        found = _MOMENT.fullmatch(span.name)
        if not found:
            kept.append(span)
            continue
        tool, moment = found.groups()
        if moment in ("retry", "finish"):
            continue
        span.attributes.setdefault("tool.name", tool)
        if moment == "error" and span.error is None:
            span.error = ""
        started = running.setdefault((tool, span.parent_id), [])
        if moment == "start":
            started.append(span)
        elif started:
            started.pop(0).absorb(span)
            continue
        kept.append(span)
    return kept
