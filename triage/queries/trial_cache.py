"""The server's cache is its own trials: those stored with a key. Nothing is kept twice."""

from collections.abc import Iterator, Sequence

from triage.core.batches import batched
from triage.core.values import JsonObject, digest
from triage.models.agents import Agent
from triage.models.runs import Trial

_KEYS_A_QUERY = 500


def cache_version(agent: Agent) -> str:
    """Blank if its replies cannot be cached. A new address or prompt counts as a new version."""
    return digest([agent.pk, agent.version, agent.url, agent.options]) if agent.version and not agent.is_canned else ""


def kept_replies(keys: Sequence[str]) -> Iterator[tuple[str, JsonObject, list[str], JsonObject]]:
    """The key, transcript, raw replies and grade of each trial that has one of these keys."""
    for some in batched(keys, _KEYS_A_QUERY):
        # The first condition is the partial index's own, without which SQLite would not use it.
        rows = Trial.objects.filter(cache_key__gt="", cache_key__in=some).order_by()
        yield from rows.values_list("cache_key", "transcript_json", "raw_replies", "grade_json")
