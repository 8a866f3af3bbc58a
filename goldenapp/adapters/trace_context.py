"""Continuing a turn's trace, as an instrumented web server would, so that its spans are known to be a trial's.

The runner does the same for an agent in its own process. This package imports nothing of the runner's.
"""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager


@contextmanager
def traced(headers: Mapping[str, str]) -> Iterator[None]:
    """It does nothing for an agent that has not loaded OpenTelemetry."""
    if "opentelemetry.context" not in sys.modules:
        yield
        return
    from opentelemetry import context
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    token = context.attach(TraceContextTextMapPropagator().extract(headers))
    try:
        yield
    finally:
        context.detach(token)
