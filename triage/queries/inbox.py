"""What waits for one reviewer, and what each thing would change."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet

from triage.core.cases.sentences import describe_trials
from triage.core.edits.describe import Change, Effect, describe_changes
from triage.models.cases import Case, Version
from triage.models.people import Member
from triage.models.reviews import Kind, Proposal, Review, Status
from triage.queries.lookup import loaded
from triage.queries.reviews import ReviewTally, reasons_for, tally, unseen_by, waiting_for


@dataclass(frozen=True)
class InboxItem:
    proposal: Proposal
    tally: ReviewTally
    is_hidden: bool
    #: Against the version in force.
    changes: list[Change]
    #: Known failures that approving the version would approve too.
    marks: list[Proposal]

    @property
    def effect(self) -> Effect:
        """The worst that it does."""
        if self.proposal.kind != Kind.VERSION:
            return Effect.LOOSENS
        return self.changes[0].effect if self.changes else Effect.HARMLESS

    @property
    def reasons(self) -> list[str]:
        return reasons_for(self.proposal.version, self.proposal.case.versions.all())

    @property
    def trials(self) -> str:
        return describe_trials(self.proposal.version.spec)


def inbox_of(member: Member) -> QuerySet[Proposal]:
    """Loads all that `inbox_item` reads."""
    # Prefetched, not joined: the database would join every waiting proposal before it took a page of them.
    marks = Proposal.objects.filter(with_version=True, status=Status.OPEN).select_related("owner")
    waiting = waiting_for(member).annotate(is_unseen=Exists(unseen_by(member).filter(pk=OuterRef("pk"))))
    return waiting.prefetch_related(
        Prefetch("case", Case.objects.select_related("in_force").defer("search_text")),
        "version__editors",
        Prefetch("version__proposals", marks, to_attr="marks"),
        Prefetch("reviews", Review.objects.select_related("reviewer")),
        "proposed_by",
    )


def batch_for(member: Member, *, only_imported: bool = False) -> QuerySet[Proposal]:
    """What is offered several at once. A case from triage is read on its card, beside its failing run."""
    proposals = inbox_of(member).filter(kind=Kind.VERSION, case__needs_admission=False)
    if only_imported:
        # A file may give its cases any provenance.
        proposals = proposals.filter(Q(case__last_import__isnull=False) | Q(case__provenance="imported"))
    return proposals.prefetch_related(Prefetch("case__versions", Version.objects.defer("body")))


def inbox_item(member: Member, proposal: Proposal) -> InboxItem:
    standing, in_force = tally(proposal, member.project.team_size), proposal.case.in_force
    is_version = proposal.kind == Kind.VERSION
    changes = describe_changes(in_force.spec, proposal.version.spec) if is_version and in_force else []
    marks = _marks_on(proposal.version) if is_version else []
    return InboxItem(proposal, standing, standing.is_hidden_from(member), changes, marks)


def _marks_on(version: Version) -> list[Proposal]:
    return loaded(version, "marks", lambda: version.proposals.filter(with_version=True, status=Status.OPEN))
