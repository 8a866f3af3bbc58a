"""One conversation's records, as Langfuse's or LangSmith's API gives them, as a session."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from triage.core.session import FlagData
from triage.core.traffic.score_rules import ScoreRule
from triage.core.values import JsonObject, as_text
from triage.formats.tracing.assembly import AssembledSession, assemble_session
from triage.formats.tracing.langfuse import langfuse_spans
from triage.formats.tracing.langsmith import langsmith_spans
from triage.formats.tracing.spans import Span


def read_pulled(service: str, records: Sequence[JsonObject], rules: Sequence[ScoreRule]) -> AssembledSession | None:
    """With a flag for each score that meets a rule. None if the records tell of no agent."""
    spans: list[Span] = []
    for record in records:
        spans += langfuse_spans(record) if service == "langfuse" else langsmith_spans(record)
    raised = tuple(_flags(spans, rules))
    found = assemble_session(spans)
    if found is None:
        return None
    flags = tuple(dict.fromkeys(found.session.flags + raised))
    return found._replace(session=replace(found.session, flags=flags))


def _flags(spans: Sequence[Span], rules: Sequence[ScoreRule]) -> Iterator[FlagData]:
    for span in spans:
        for _, event in span.events:
            name = as_text(event.get("gen_ai.evaluation.name") or "")
            value, comment = event.get("gen_ai.evaluation.score.value"), event.get("gen_ai.evaluation.explanation")
            for rule in rules:
                if flag := rule.flag_for(name, value, comment):
                    yield flag
