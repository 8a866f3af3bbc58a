"""Which cards in force hold. Proving thousands is slow, so an outcome is kept until something it rests on changes."""

from collections import defaultdict

from django.db.models import Prefetch, QuerySet

from triage.core.quality.proof import RULES_VERSION
from triage.core.set_health.review import UNPROVEN
from triage.core.values import Json, digest
from triage.models.cases import Case, Version
from triage.models.pins import Pin
from triage.models.projects import Project
from triage.models.set_health import Concern, ProofOutcome
from triage.queries.proof import proof_of
from triage.queries.set_upkeep.last_measured import open_concerns
from triage.queries.tools import project_catalogue


class SetProver:
    """Counts the holes of one card after another. `fresh` gathers the outcomes that had to be worked out anew."""

    def __init__(self, project: Project) -> None:
        self.fresh: list[ProofOutcome] = []
        self.catalogue = project_catalogue(project)
        tools = [[t.name, t.description, t.schema, t.writes, t.free_text] for t in self.catalogue.values()]
        self._shared = digest([RULES_VERSION, tools])
        kept = ProofOutcome.objects.filter(version__case__project=project)
        self._kept = {pk: (basis, holes) for pk, basis, holes in kept.values_list("version", "basis", "holes")}
        self._sessions: dict[int, list[Json]] = defaultdict(list)
        for case, *source in project.cases.exclude(source=None).values_list("pk", "source__content_hash"):
            self._sessions[case].append(source)
        pins = Pin.objects.filter(case__project=project, should_pass=True)
        for case, *pinned in pins.values_list("case", "trial", "session__content_hash"):
            self._sessions[case].append(pinned)

    def holes_in(self, case: Case, version: Version) -> int:
        conversations = self._sessions.get(case.pk)
        basis = digest([self._shared, version.fingerprint, conversations])
        kept_basis, holes = self._kept.get(version.pk, ("", 0))
        if kept_basis != basis:
            # With no source and no pin there is no background, and no query is spent on finding that out.
            holes = len(proof_of(case if conversations else None, version.spec, self.catalogue).found)
            self.fresh.append(ProofOutcome(version_id=version.pk, basis=basis, holes=holes))
        return holes


def unproven_in(project: Project) -> QuerySet[Concern]:
    """As last measured, without those that have been replaced or are being retired."""
    cases = Case.objects.select_related("latest").defer("search_text", "latest__body")
    concerns = open_concerns(project).filter(kind=UNPROVEN).order_by("case_id")
    return concerns.prefetch_related(Prefetch("case", cases), "version")
