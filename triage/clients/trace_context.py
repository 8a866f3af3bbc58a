"""Putting a Python agent's spans into its trial's trace, as an instrumented web server would."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec


@cache
def _has_opentelemetry() -> bool:
    return bool(find_spec("opentelemetry") and find_spec("opentelemetry.context"))


@contextmanager
def traced(headers: Mapping[str, str]) -> Iterator[None]:
    """Makes the W3C trace context in these headers the current one. Without OpenTelemetry it does nothing."""
    if not _has_opentelemetry():
        yield
        return
    from opentelemetry import context
    from opentelemetry.baggage.propagation import W3CBaggagePropagator
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    parent = TraceContextTextMapPropagator().extract(headers)
    token = context.attach(W3CBaggagePropagator().extract(headers, parent))
    try:
        yield
    finally:
        context.detach(token)
