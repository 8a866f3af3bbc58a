"""The spans of one conversation, as a session."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from triage.core.errors import InvalidInput
from triage.core.session import MAX_ID_LENGTH, SessionData
from triage.core.transcript import Message, Transcript, Usage
from triage.core.values import Json, JsonObject, as_text, digest
from triage.formats.chat.feedback import Feedback
from triage.formats.chat.messages import role_of
from triage.formats.chat.payloads import HIDDEN
from triage.formats.files.decoding import TOO_DEEP, parsed
from triage.formats.files.fields import first_of, present
from triage.formats.files.times import from_nanos
from triage.formats.tracing import conventions
from triage.formats.tracing.deduplication import Weaver
from triage.formats.tracing.spans import WHOLE_TRACE, Span

SCORE_KEYS = ("user.feedback", "user.rating", "user_feedback", "feedback.score", "feedback", "rating")

_NOT_CAPTURED = (
    "Content was not captured: the spans hold no messages. Set "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true (SPAN_ONLY in newer instrumentation) where the agent runs."
)
_HIDDEN = (
    "Content was not captured: the instrumentation hid it. "
    "Set OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS to false where the agent runs."
)
_CUT = (
    "Some content was not captured: the tracing SDK cut it off. Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT and "
    "OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT where the agent runs."
)
_FACTS = {
    "model": ("gen_ai.response.model", "gen_ai.request.model", "llm.model_name"),
    "service": ("service.name",),
    "environment": ("deployment.environment.name", "deployment.environment"),
}
_VERSIONS = ("gen_ai.agent.version", "agent.version", "agent_version", "langfuse.release", "service.version")
_FINISHES = ("gen_ai.response.finish_reasons", "llm.finish_reason", "gen_ai.completion.0.finish_reason")


@dataclass(slots=True)
class _Step:
    span: Span
    kind: conventions.Kind
    #: The steps that it is inside, nearest first.
    around: list["_Step"]
    sent: list[JsonObject]
    received: list[JsonObject]
    #: False when another span records the same request to a model.
    counts: bool = True


class Woven(NamedTuple):
    session: SessionData
    #: For each message, the trace in which it happened, or "" if it is history from before these spans.
    sources: list[str]


def tells_of_an_agent(span: Span) -> bool:
    """Most spans of a service, such as its requests and queries, do not."""
    return conventions.kind_of_span(span) != "other" or conventions.has_content(span) or _invokes_agent(span)


def woven(spans: Iterable[Span]) -> Woven | None:
    """None if they tell of no agent. They may be in any order, and repeated."""
    traces = _traces(spans)
    steps = sorted((step for trace in traces for step in trace), key=lambda step: step.span.start)
    if not any(step.kind != "other" or tells_of_an_agent(step.span) for step in steps):
        return None
    try:
        weaver = _weaver(steps, traces)
    except RecursionError:
        raise InvalidInput(TOO_DEEP) from None
    told = weaver.messages()
    session = _session(tuple(message for message, _ in told), weaver.problems, steps, traces)
    return Woven(session, [trace_id for _, trace_id in told])


def _session(
    messages: tuple[Message, ...], problems: list[str], steps: list[_Step], traces: list[list[_Step]]
) -> SessionData:
    feedback, facts = _feedback(traces), _facts(steps)
    key = next(filter(None, (step.span.conversation for step in steps)), steps[0].span.trace_id)
    start = next(filter(None, (step.span.start for step in steps)), 0)
    metadata = {name: first_of(facts, *keys) for name, keys in _FACTS.items()} | {
        "trace_ids": list(dict.fromkeys(step.span.trace_id for step in steps)),
        "content_not_captured": _missing(steps, messages),
        "not_read": list(dict.fromkeys(problems))[:10] or None,
    }
    return SessionData(
        id=key if len(key) <= MAX_ID_LENGTH else digest(key),
        transcript=Transcript(messages, _stop_reason(facts), _usage(steps, traces)),
        started_at=from_nanos(start) if start else None,
        agent_version=as_text(first_of(facts, *_VERSIONS) or "")[:MAX_ID_LENGTH],
        status="error" if any(flag.reason == "incident" for flag in feedback.flags) else "",
        metadata=present(metadata) | feedback.metadata,
        flags=tuple(feedback.flags),
    )


def _invokes_agent(span: Span) -> bool:
    return span.attributes.get("gen_ai.operation.name") == "invoke_agent"


def _traces(spans: Iterable[Span]) -> list[list[_Step]]:
    traces: dict[str, dict[str, Span]] = {}
    for span in spans:
        if (known := traces.setdefault(span.trace_id, {}).setdefault(span.id, span)) is not span:
            known.absorb(span)
    return [_steps(sorted(trace.values(), key=lambda span: span.start)) for trace in traces.values()]


def _steps(spans: list[Span]) -> list[_Step]:
    steps = {span.id: _Step(span, conventions.kind_of_span(span), [], [], []) for span in spans}
    for step in steps.values():
        parent = steps.get(step.span.parent_id)
        while parent and parent is not step and len(step.around) < 100:
            step.around.append(parent)
            parent = steps.get(parent.span.parent_id)
    return list(steps.values())


def _weaver(steps: list[_Step], traces: list[list[_Step]]) -> Weaver:
    weaver = Weaver()
    for trace in traces:
        _read_content(trace)
    moments = [moment for step in steps for moment in _moments(step, weaver)]
    for _, happen in sorted(moments, key=lambda moment: moment[0]):
        happen()
    return weaver


def _read_content(trace: list[_Step]) -> None:
    """The models' spans say what was said. Where they do not, the outermost span that does is heard."""
    models = [step for step in trace if step.kind == "model"]
    for step in models:
        step.sent, step.received = conventions.sent(step.span), conventions.received(step.span)
    models = [step for step in models if not _inside_a_tool(step)]
    asked = any(role_of(item) not in ("system", "tool") for step in models for item in step.sent)
    answered = bool(models and models[-1].received)
    for step in [] if asked and answered else sorted(trace, key=lambda step: len(step.around)):
        if step.kind == "other" and not _inside_a_tool(step) and conventions.has_content(step.span):
            step.sent = [] if asked else conventions.sent(step.span)
            step.received = [] if answered else conventions.received(step.span)
            if step.received:  # it answers for the whole trace, so it is heard last
                step.span.end = max(max(one.span.start, one.span.end) for one in trace) + 1
            asked, answered = asked or bool(step.sent), answered or bool(step.received)


def _inside_a_tool(step: _Step) -> bool:
    return any(outer.kind == "tool" for outer in step.around)


def _moments(step: _Step, weaver: Weaver) -> Iterator[tuple[int, Callable[[], None]]]:
    """What a tool says to a model of its own is no part of the conversation, but the calls made there are."""
    span, hidden = step.span, _inside_a_tool(step)

    def reply() -> None:
        step.counts = weaver.reply(span, step.received, calls_only=hidden)

    if step.kind == "tool":
        around = {outer.span.id for outer in step.around}
        yield span.start, partial(weaver.run, span, *conventions.executed(span), around)
    if step.sent:
        yield span.start, partial(weaver.prompt, span, step.sent, calls_only=hidden)
    if step.received:
        yield max(span.start, span.end), reply


def _facts(steps: list[_Step]) -> JsonObject:
    facts: JsonObject = {}
    for step in steps:
        facts |= step.span.attributes
    return facts


def _stop_reason(facts: JsonObject) -> str | None:
    reason: Json = parsed(first_of(facts, *_FINISHES))
    reason = reason[0] if isinstance(reason, list) and reason else reason
    return as_text(reason) if reason else None


def _usage(steps: list[_Step], traces: list[list[_Step]]) -> Usage:
    """A figure is given only when every request to a model has one."""
    models = [step for step in steps if step.kind == "model"]
    wrappers = {id(outer) for step in models for outer in step.around}
    tokens, costs = [], []
    for step in (step for step in models if id(step) not in wrappers and step.counts):
        layers = [step.span, *(outer.span for outer in step.around if outer.kind == "model")]
        tokens.append(next((n for span in layers if (n := conventions.tokens_of(span)) is not None), None))
        costs.append(conventions.figure(step.span, "llm.cost.total", "operation.cost", "gen_ai.usage.cost"))
    timed = [[step.span for step in trace if step.span.start] for trace in traces]
    nanos = sum(max(0, max(span.end for span in spans) - spans[0].start) for spans in timed if spans)
    total = _sum(tokens)
    return Usage(None, None if total is None else round(total), _sum(costs), round(nanos / 1e9, 3) or None)


def _sum(figures: list[float | None]) -> float | None:
    return round(sum(filter(None, figures)), 10) if figures and None not in figures else None


def _feedback(traces: list[list[_Step]]) -> Feedback:
    """An error counts when it ended the trace. One that the agent got over does not."""
    feedback = Feedback()
    for trace in traces:
        outermost = [step for step in trace if step.span.parent_id in ("", WHOLE_TRACE)]
        last = [step for step in trace if step.kind == "model"][-1:]
        errors = (conventions.error_of(step.span) for step in outermost + last if step.kind != "tool")
        if error := next(filter(None, errors), None):
            feedback.error(error)
        for step in trace:
            _read_scores(step.span, feedback)
    return feedback


def _read_scores(span: Span, feedback: Feedback) -> None:
    for key in SCORE_KEYS:
        if key in span.attributes:
            feedback.score(key, span.attributes[key])
    for name, said in span.events:
        if name == "gen_ai.evaluation.result":
            value = first_of(said, "gen_ai.evaluation.score.value", "gen_ai.evaluation.score.label")
            feedback.score(
                as_text(said.get("gen_ai.evaluation.name")), value, said.get("gen_ai.evaluation.explanation")
            )
        elif name == "correction":
            feedback.flag("correction", f"Corrected at the source to: {as_text(said.get('text') or '')}")


def _missing(steps: list[_Step], messages: tuple[Message, ...]) -> str | None:
    models = [step.span.attributes for step in steps if step.kind == "model"]
    values = [value for step in steps for value in step.span.attributes.values()]
    if any(mark in values for mark in HIDDEN):
        return _HIDDEN
    if any(attributes.get("otel.dropped_attributes_count") for attributes in models):
        return _CUT
    unread = (step.span for step in steps if step.kind == "model" and not (step.sent and step.received))
    if any(conventions.is_cut(value, key) for span in unread for key, value in span.attributes.items()):
        return _CUT
    return None if any(message.text and message.role != "system" for message in messages) else _NOT_CAPTURED
