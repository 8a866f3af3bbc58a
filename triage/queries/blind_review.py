"""What a screen leaves out so that a reviewer does not learn the others' verdicts. `unseen_by` says from whom."""

from dataclasses import dataclass
from functools import cached_property

from django.db.models import Exists, OuterRef, Q, QuerySet

from triage.models.audit import AuditEntry
from triage.models.cases import Case, State
from triage.models.people import Member
from triage.models.reviews import Kind
from triage.queries.reviews import unseen_by

#: A comment's entry may be that of a reply in a dispute.
_TELLING = ["case.commented", "dispute.dismissed", "dispute.withdrawn"]
_TELLING += [f"{kind}.{verdict}" for kind in Kind.values for verdict in ("approval_given", "disputed")]


def is_disputed_unseen(member: Member) -> Q:
    """The cases that are disputed, and that this person is shown as in review."""
    unseen = unseen_by(member).filter(kind=Kind.VERSION, case=OuterRef("pk"))
    return Q(state=State.DISPUTED) & Q(Exists(unseen))


@dataclass
class StatesSeen:
    """Cases' states as one person is shown them. It asks the database once, so keep it for one page only."""

    member: Member

    @cached_property
    def _hidden(self) -> set[int]:
        return set(self.member.project.cases.filter(is_disputed_unseen(self.member)).values_list("pk", flat=True))

    def of(self, case: Case) -> str:
        return State.IN_REVIEW if case.state == State.DISPUTED and case.pk in self._hidden else case.state


def without_verdicts(entries: QuerySet[AuditEntry], member: Member) -> QuerySet[AuditEntry]:
    """All the reviewing of a case is left out, from when the change that this person has yet to review was proposed."""
    unseen = unseen_by(member).filter(case__key=OuterRef("subject"), created_at__lte=OuterRef("at"))
    return entries.filter(~Q(action__in=_TELLING) | ~Exists(unseen))
