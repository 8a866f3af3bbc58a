"""Replies kept from earlier runs. What is kept is what the agent did; the grade is always made afresh."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Protocol

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.cases.expect import Expect
from triage.core.results.grading import grade
from triage.core.results.report import TrialResult
from triage.core.transcript import Transcript
from triage.core.values import JsonObject, digest

#: Raise this when replies come to be read differently: a transcript that was kept may lack what now decides its grade.
_READER = 3


class TrialCache(Protocol):
    """Keys are 64 hex digits. Both methods are called on the runner's event loop, so they must be quick."""

    def get(self, key: str) -> JsonObject | None: ...

    def put(self, key: str, entry: JsonObject) -> None: ...


@dataclass(frozen=True)
class CacheKeys:
    agent_version: str
    #: A model is offered these tools, so they are part of what it is sent.
    catalogue: Catalogue

    @cached_property
    def _shared(self) -> str:
        return digest([_READER, self.agent_version, [asdict(tool) for tool in self.catalogue.values()]])

    def of(self, case: CaseSpec, number: int) -> str:
        """With the trial's number in it, three trials are never one call."""
        # A simulated user stops once a ban is broken, so there the checks decide what is sent, too.
        sent = case.fingerprint if case.simulated_user else case.replace(expect=Expect.model_construct()).fingerprint
        return digest([self._shared, case.id, sent, number])


def cache_entry(transcript: JsonObject, raw_replies: Sequence[str], models: Sequence[str]) -> JsonObject:
    return {"transcript": transcript, "raw_replies": list(raw_replies), "models": list(models)}


@dataclass(frozen=True)
class Memory:
    """A cache, as one run uses it."""

    store: TrialCache
    keys: CacheKeys
    #: A tools backend may now answer what was a gap, so a reply with one is not reused.
    has_backend: bool = False

    def recall(self, key: str, case: CaseSpec, number: int) -> TrialResult | None:
        if (entry := self.store.get(key)) is None:
            return None
        try:
            transcript, raw = Transcript.from_json(entry["transcript"]), tuple(entry["raw_replies"])
            graded = replace(grade(case, transcript, self.keys.catalogue), models=tuple(entry["models"]))
        except (KeyError, TypeError, AttributeError, ValueError):  # a damaged entry is only a miss
            return None
        if self.has_backend and any(call.no_fixture for call in transcript.calls):
            return None
        return TrialResult(number, graded, transcript, raw, cached=True)

    def keep(self, key: str, trial: TrialResult) -> TrialResult:
        """Neither an error nor half a conversation is kept: graded afresh, either might pass."""
        if trial.grade.verdict == "error" or trial.cut_off:
            return trial
        # The key knows nothing of a tools backend, whose answers may change.
        if any(call.from_backend or call.gap_cause for call in trial.transcript.calls):
            return trial
        self.store.put(key, cache_entry(trial.transcript.to_json(), trial.raw_replies, trial.grade.models))
        return replace(trial, cache_key=key)
