"""Stored trials, as the runner's cache."""

from collections.abc import Sequence
from dataclasses import dataclass

from triage.core.values import JsonObject
from triage.models.runs import Result
from triage.queries.trial_cache import kept_replies
from triage.runner.cache import CacheKeys, cache_entry


@dataclass(frozen=True)
class StoredTrials:
    """Read before the run is played, so that no trial waits for the database."""

    entries: dict[str, JsonObject]

    def get(self, key: str) -> JsonObject | None:
        return self.entries.pop(key, None)

    def put(self, key: str, entry: JsonObject) -> None:
        """The trial is stored with its key, which is all that a later run needs."""


def stored_trials(results: Sequence[Result], keys: CacheKeys) -> StoredTrials:
    """Leaves out any case that has yet to fail for real, where a cached failure would pass for its admission."""
    admitted = (r for r in results if not r.case.needs_admission or (r.version.approved_at and not r.version.waiver))
    wanted = [keys.of(result.spec, number) for result in admitted for number in range(1, result.trials_planned + 1)]
    kept = kept_replies(wanted)
    return StoredTrials({key: cache_entry(said, raw, grade.get("models", ())) for key, said, raw, grade in kept})
