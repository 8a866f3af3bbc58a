"""Choosing part of a set of cases."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from triage.core.case import Case


@dataclass(frozen=True)
class Selection:
    """A case must meet every kind of filter that is given, by any one of its values."""

    ids: Collection[str] = ()
    tags: Collection[str] = ()
    buckets: Collection[str] = ()
    severities: Collection[str] = ()

    def pick(self, cases: Iterable[Case]) -> list[Case]:
        return [case for case in cases if self._takes(case)]

    def _takes(self, case: Case) -> bool:
        return (
            (not self.ids or any(fnmatchcase(case.id, one) or case.parent == one for one in self.ids))
            and (not self.tags or any(tag in self.tags for tag in (*case.tags, *case.safety)))
            and (not self.buckets or case.bucket in self.buckets)
            and (not self.severities or case.severity in self.severities)
        )
