"""What a reply used, as each provider counts it."""

from triage.core.transcript import Usage
from triage.core.values import Json, JsonObject
from triage.formats.files.fields import figure_of, first_of, object_of

_TOTALS = ("total_tokens", "totalTokens", "totalTokenCount")


def read_usage(data: Json) -> Usage:
    if not isinstance(data, dict):
        return Usage()
    turns, tokens = figure_of(data, "turns"), _tokens(data)
    return Usage(
        turns=None if turns is None else round(turns),
        tokens=None if tokens is None else round(tokens),
        cost_usd=figure_of(data, "cost_usd"),
        seconds=figure_of(data, "seconds"),
    )


def _tokens(usage: JsonObject) -> float | None:
    if (tokens := figure_of(usage, "tokens")) is not None:
        return tokens
    total = figure_of(usage, *_TOTALS)
    sent = figure_of(usage, "input_tokens", "prompt_tokens", "inputTokens", "promptTokens", "promptTokenCount")
    received = output_tokens(usage)
    if sent is None or received is None:
        return total
    if total:
        return max(total, sent + received)
    cached = (figure_of(usage, key) or 0 for key in ("cache_creation_input_tokens", "cache_read_input_tokens"))
    return sent + received + sum(cached)


def output_tokens(usage: JsonObject) -> float | None:
    """With the reasoning, which most providers count as output and some beside it."""
    keys = ("output_tokens", "completion_tokens", "outputTokens", "completionTokens", "candidatesTokenCount")
    if (received := figure_of(usage, *keys)) is None:
        return None
    details = object_of(first_of(usage, "completion_tokens_details", "output_tokens_details", "output_token_details"))
    itemised = figure_of(details, "reasoning_tokens", "reasoning") or 0
    beside = figure_of(usage, "reasoning_tokens", "reasoningTokens", "thoughtsTokenCount", "thinking_tokens") or 0
    reasoning = max(itemised, beside)
    # Reasoning that is more than the output cannot be part of it. Otherwise a total, if there is one, settles it.
    has_total = figure_of(usage, *_TOTALS)
    is_outside = reasoning > received or (beside and not itemised and not has_total)
    return received + reasoning if is_outside else received
