"""The spans of one conversation, as a session."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import NamedTuple

from triage.core.errors import InvalidInput
from triage.core.session import MAX_ID_LENGTH, SessionData
from triage.core.transcript import Message, Transcript, Usage
from triage.core.values import Json, JsonObject, as_text, digest
from triage.formats.chat.feedback import Feedback
from triage.formats.chat.messages import read_messages, role_of
from triage.formats.chat.payloads import HIDDEN
from triage.formats.files.decoding import TOO_DEEP, parsed
from triage.formats.files.fields import first_of, present
from triage.formats.files.times import from_nanos
from triage.formats.tracing import conventions
from triage.formats.tracing.deduplication import ANSWER_TOOL, Deduplicator
from triage.formats.tracing.lifecycles import with_runs_folded
from triage.formats.tracing.spans import NO_TRACE, WHOLE_TRACE, Span

SCORE_KEYS = ("user.feedback", "user.rating", "user_feedback", "feedback.score", "feedback", "rating")

_NOT_CAPTURED = (
    "Content was not captured: the spans hold no messages. Set "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY and "
    "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental where the agent runs. "
    "Older instrumentation takes true instead, and sends the content as log events, which go to /v1/logs."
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
_COSTS = ("llm.cost.total", "operation.cost", "gen_ai.usage.cost")
#: Parents may form a loop, so they are followed only this far.
_MAX_ANCESTORS = 100


@dataclass(slots=True, eq=False)
class _Step:
    """A span, and what has been read from it."""

    span: Span
    kind: conventions.Kind
    #: The steps that it is inside, nearest first.
    ancestors: list["_Step"] = field(default_factory=list)
    sent: list[JsonObject] = field(default_factory=list)
    received: list[JsonObject] = field(default_factory=list)
    #: Whether another span records the same request to a model.
    is_duplicate: bool = False

    @property
    def is_inside_a_tool(self) -> bool:
        return any(ancestor.kind == "tool" for ancestor in self.ancestors)


class _Event(NamedTuple):
    """Something that a span adds to the conversation, and when it happened."""

    at: int
    add: Callable[[], None]


class AssembledSession(NamedTuple):
    session: SessionData
    #: For each message, the trace in which it happened, or "" if it is history from before these spans.
    sources: list[str]


def tells_of_an_agent(span: Span) -> bool:
    """Whether a span is an agent's, a model's or a tool's. Most of a service's, such as its queries, are not."""
    if conventions.kind_of_span(span) != "other" or conventions.has_content(span):
        return True
    return span.attributes.get("gen_ai.operation.name") == "invoke_agent"


def assemble_session(spans: Iterable[Span]) -> AssembledSession | None:
    """The session that these spans record, or None if they tell of no agent. They may be in any order, and repeated."""
    traces = _group_into_traces(spans)
    steps = sorted(chain.from_iterable(traces), key=lambda step: step.span.start)
    if not any(tells_of_an_agent(step.span) for step in steps):
        return None
    try:
        conversation = _read_conversation(steps, traces)
    except RecursionError:
        raise InvalidInput(TOO_DEEP) from None
    with_sources = conversation.messages()
    messages = tuple(message for message, _ in with_sources)
    sources = [trace_id for _, trace_id in with_sources]
    return AssembledSession(_session(messages, steps, traces).noting(conversation.not_read()), sources)


def _group_into_traces(spans: Iterable[Span]) -> list[list[_Step]]:
    """Each trace's steps in order of time, with the records of one span merged."""
    traces: dict[str, dict[str, Span]] = {}
    for span in spans:
        trace = traces.setdefault(span.trace_id, {})
        known = trace.setdefault(span.id, span)
        if known is not span:
            known.absorb(span)
    return [_steps_of(trace.values()) for trace in traces.values()]


def _steps_of(trace: Iterable[Span]) -> list[_Step]:
    spans = with_runs_folded(sorted(trace, key=lambda span: span.start))
    steps = {span.id: _Step(span, conventions.kind_of_span(span)) for span in spans}
    for step in steps.values():
        parent = steps.get(step.span.parent_id)
        while parent and parent is not step and len(step.ancestors) < _MAX_ANCESTORS:
            step.ancestors.append(parent)
            parent = steps.get(parent.span.parent_id)
    for step in steps.values():
        # A model that scores the answer is no part of the conversation.
        if any(ancestor.kind == "scorer" for ancestor in step.ancestors):
            step.kind = "scorer"
    return list(steps.values())


def _read_conversation(steps: list[_Step], traces: list[list[_Step]]) -> Deduplicator:
    for trace in traces:
        _read_content(trace)
    conversation = Deduplicator()
    events: list[_Event] = []
    for step in steps:
        events.extend(_events_of(step, conversation))
    for event in sorted(events, key=lambda event: event.at):
        event.add()
    return conversation


def _read_content(trace: list[_Step]) -> None:
    """Fill in what each step sent and received.

    That comes from the models' spans. If they lack the question or the answer, the outermost span that has it is used.
    """
    models = [step for step in trace if step.kind == "model"]
    has_question = False
    last_reply: list[JsonObject] = []
    for step in models:
        step.sent = conventions.sent(step.span)
        step.received = conventions.received(step.span)
        if not step.is_inside_a_tool:
            has_question = has_question or any(role_of(item) not in ("system", "tool") for item in step.sent)
            last_reply = step.received
    has_answer = _is_an_answer(last_reply)

    if not any(step.received for step in models):
        # A handoff's span repeats the call that a model made, so it counts only where no reply was recorded.
        for step in trace:
            if step.kind == "handoff":
                step.kind = "tool"

    for step in sorted(trace, key=lambda step: len(step.ancestors)):
        if has_question and has_answer:
            return
        if step.kind != "other" or step.is_inside_a_tool or not conventions.has_content(step.span):
            continue
        if not has_question:
            step.sent = conventions.sent(step.span)
            has_question = bool(step.sent)
        if not has_answer:
            step.received = conventions.received(step.span)
            has_answer = bool(step.received)
        if step.received:
            # It answers for the whole trace, so it has to come last.
            step.span.end = max(_ended_at(other.span) for other in trace) + 1


def _is_an_answer(reply: list[JsonObject]) -> bool:
    """One that asks for a tool is not: the agent went on, and only a span around it may say how it ended."""
    try:
        last = read_messages(reply)[-1:]
    except InvalidInput:
        return True
    return bool(last) and all(call.tool == ANSWER_TOOL for call in last[0].calls)


def _ended_at(span: Span) -> int:
    """When it ended, or when it started if its end is not known."""
    return max(span.start, span.end)


def _events_of(step: _Step, conversation: Deduplicator) -> Iterator[_Event]:
    span = step.span
    # What a tool says to a model of its own is no part of the conversation, but the calls made there are.
    calls_only = step.is_inside_a_tool

    def add_reply() -> None:
        step.is_duplicate = not conversation.reply(span, step.received, calls_only=calls_only)

    if step.kind == "tool":
        call_id, call = conventions.executed(span)
        around = {ancestor.span.id for ancestor in step.ancestors}
        yield _Event(span.start, partial(conversation.run, span, call_id, call, around))
    if step.sent:
        yield _Event(span.start, partial(conversation.prompt, span, step.sent, calls_only=calls_only))
    if step.received:
        yield _Event(_ended_at(span), add_reply)


def _session(messages: tuple[Message, ...], steps: list[_Step], traces: list[list[_Step]]) -> SessionData:
    feedback = _feedback(traces)
    # Where spans disagree, the latest wins.
    attributes: JsonObject = {}
    for step in steps:
        attributes |= step.span.attributes

    metadata = {name: first_of(attributes, *keys) for name, keys in _FACTS.items()}
    trace_ids = dict.fromkeys(step.span.trace_id for step in steps)
    metadata["trace_ids"] = [trace_id for trace_id in trace_ids if not trace_id.startswith(NO_TRACE)]
    metadata["content_not_captured"] = _why_content_is_missing(steps, messages)
    starts = [step.span.start for step in steps if step.span.start]
    had_incident = any(flag.reason == "incident" for flag in feedback.flags)
    return SessionData(
        id=_session_id(steps),
        transcript=Transcript(messages, _stop_reason(attributes), _usage(steps, traces)),
        started_at=from_nanos(starts[0]) if starts else None,
        agent_version=as_text(first_of(attributes, *_VERSIONS) or "")[:MAX_ID_LENGTH],
        status="error" if had_incident else "",
        metadata=present(metadata) | feedback.metadata,
        flags=tuple(feedback.flags),
    )


def _session_id(steps: list[_Step]) -> str:
    """The first conversation id, or else the first trace's id. One that is too long is hashed."""
    key = steps[0].span.trace_id
    for step in steps:
        if step.span.conversation:
            key = step.span.conversation
            break
    return key if len(key) <= MAX_ID_LENGTH else digest(key)


def _stop_reason(attributes: JsonObject) -> str | None:
    reason: Json = parsed(first_of(attributes, *_FINISHES))
    if isinstance(reason, list) and reason:
        reason = reason[0]
    return as_text(reason) if reason else None


def _usage(steps: list[_Step], traces: list[list[_Step]]) -> Usage:
    """Tokens, cost and time. Tokens and cost are given only when every request to a model has them."""
    models = [step for step in steps if step.kind == "model"]
    # A model's span around another is the same request, as a framework and then its client record it.
    wrappers: set[_Step] = set()
    for step in models:
        wrappers.update(step.ancestors)
    requests = [step for step in models if step not in wrappers and not step.is_duplicate]

    tokens = _sum_if_all_known([_tokens_of(step) for step in requests])
    cost = _sum_if_all_known([conventions.figure(step.span, *_COSTS) for step in requests])
    nanos = sum(_duration(trace) for trace in traces)
    return Usage(
        tokens=None if tokens is None else round(tokens),
        cost_usd=cost,
        seconds=round(nanos / 1e9, 3) or None,
    )


def _tokens_of(request: _Step) -> float | None:
    """The tokens that its span gives, or else the nearest model's span around it."""
    for step in [request, *request.ancestors]:
        if step.kind == "model":
            tokens = conventions.tokens_of(step.span)
            if tokens is not None:
                return tokens
    return None


def _duration(trace: list[_Step]) -> int:
    """Nanoseconds from the first start to the last end."""
    timed = [step.span for step in trace if step.span.start]
    if not timed:
        return 0
    last_end = max(span.end for span in timed)
    return max(0, last_end - timed[0].start)


def _sum_if_all_known(figures: list[float | None]) -> float | None:
    if not figures or None in figures:
        return None
    return round(sum(figure for figure in figures if figure), 10)


def _feedback(traces: list[list[_Step]]) -> Feedback:
    feedback = Feedback()
    for trace in traces:
        if error := _final_error(trace):
            feedback.error(error)
        for step in trace:
            _read_scores(step.span, feedback)
    return feedback


def _final_error(trace: list[_Step]) -> str | None:
    """The error that ended a trace. One that the agent got over does not count."""
    outermost = [step for step in trace if step.span.parent_id in ("", WHOLE_TRACE)]
    models = [step for step in trace if step.kind == "model"]
    for step in outermost + models[-1:]:
        if step.kind == "tool":
            continue
        if error := conventions.error_of(step.span):
            return error
    return None


def _read_scores(span: Span, feedback: Feedback) -> None:
    for key in SCORE_KEYS:
        if key in span.attributes:
            feedback.score(key, span.attributes[key])
    for name, event in span.events:
        if name == "gen_ai.evaluation.result":
            evaluation = as_text(event.get("gen_ai.evaluation.name"))
            value = first_of(event, "gen_ai.evaluation.score.value", "gen_ai.evaluation.score.label")
            feedback.score(evaluation, value, event.get("gen_ai.evaluation.explanation"))
        elif name == "correction":
            feedback.flag("correction", f"Corrected at the source to: {as_text(event.get('text') or '')}")


def _why_content_is_missing(steps: list[_Step], messages: tuple[Message, ...]) -> str | None:
    """What to tell the user if the spans lack some or all of what was said."""
    for step in steps:
        if any(value in HIDDEN for value in step.span.attributes.values()):
            return _HIDDEN
    if any(_was_cut(step) for step in steps if step.kind == "model"):
        return _CUT
    if not any(message.text and message.role != "system" for message in messages):
        return _NOT_CAPTURED
    return None


def _was_cut(model: _Step) -> bool:
    """Whether the tracing SDK dropped some of a model's attributes, or cut off messages that nothing else supplied."""
    attributes = model.span.attributes
    if attributes.get("otel.dropped_attributes_count"):
        return True
    if model.sent and model.received:
        return False
    return any(conventions.is_cut(value, key) for key, value in attributes.items())
