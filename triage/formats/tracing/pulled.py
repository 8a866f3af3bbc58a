"""One conversation's records, as Langfuse's or LangSmith's API gives them, as a session."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from triage.core.session import FlagData
from triage.core.traffic.score_rules import ScoreRule
from triage.core.values import Json, JsonObject, as_text
from triage.formats.files.fields import first_of, object_of
from triage.formats.tracing.assembly import AssembledSession, assemble_session
from triage.formats.tracing.langfuse import langfuse_spans
from triage.formats.tracing.langsmith import langsmith_spans
from triage.formats.tracing.spans import Span


class _Score(NamedTuple):
    name: str
    value: Json
    comment: Json


def read_pulled(service: str, records: Sequence[JsonObject], rules: Sequence[ScoreRule]) -> AssembledSession | None:
    """With a flag for each score that meets a rule. None if the records tell of no agent."""
    spans: list[Span] = []
    for record in records:
        spans += langfuse_spans(record) if service == "langfuse" else langsmith_spans(record)
    scores = _scores_on(spans) if service == "langfuse" else _feedback_on(records)
    raised = tuple(_flags(scores, rules))
    found = assemble_session(spans)
    if found is None:
        return None
    flags = tuple(dict.fromkeys(found.session.flags + raised))
    return found._replace(session=replace(found.session, flags=flags))


def _flags(scores: Iterable[_Score], rules: Sequence[ScoreRule]) -> Iterator[FlagData]:
    for score in scores:
        for rule in rules:
            if flag := rule.flag_for(*score):
                yield flag


def _scores_on(spans: Sequence[Span]) -> Iterator[_Score]:
    for span in spans:
        for _, event in span.events:
            name = as_text(event.get("gen_ai.evaluation.name") or "")
            yield _Score(name, event.get("gen_ai.evaluation.score.value"), event.get("gen_ai.evaluation.explanation"))


def _feedback_on(runs: Sequence[JsonObject]) -> Iterator[_Score]:
    """LangSmith sums up the feedback of each key. Its mean would hide one bad score, so the ends and labels count."""
    for run in runs:
        for name, given in object_of(run.get("feedback_stats")).items():
            stats = object_of(given)
            comments = stats["comments"] if isinstance(stats.get("comments"), list) else []
            comment = " ".join(sorted(map(as_text, filter(None, comments))))
            ends = (first_of(stats, "min", "avg"), first_of(stats, "max", "avg"))
            for value in (*ends, *object_of(stats.get("values"))):
                yield _Score(name, value, comment)
