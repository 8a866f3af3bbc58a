"""Choosing part of a set of cases."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from triage.core.cases.case import CaseSpec

#: The tag by which reviewers agree that a case may be run with real tools.
LIVE_SAFE = "live-safe"


@dataclass(frozen=True)
class Selection:
    """A case must meet every kind of filter that is given, by any one of its values."""

    ids: Collection[str] = ()
    tags: Collection[str] = ()
    buckets: Collection[str] = ()
    severities: Collection[str] = ()
    live: bool = False

    def pick(self, cases: Iterable[CaseSpec]) -> list[CaseSpec]:
        return [case for case in cases if self._takes(case)]

    def pick_families(self, cases: Sequence[CaseSpec]) -> list[CaseSpec]:
        """A variant goes where its parent goes."""
        by_id = {case.id: case for case in cases}
        return [case for case in cases if self._takes(by_id.get(case.parent, case))]

    def _takes(self, case: CaseSpec) -> bool:
        return (
            (not self.ids or any(fnmatchcase(case.id, one) or case.parent == one for one in self.ids))
            and (not self.tags or any(tag in self.tags for tag in (*case.tags, *case.safety)))
            and (not self.buckets or case.bucket in self.buckets)
            and (not self.severities or case.severity in self.severities)
            and (not self.live or LIVE_SAFE in case.tags)
        )
