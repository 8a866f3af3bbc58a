"""Whether a promoted case has shown that it catches the fault that it was written for."""

from dataclasses import dataclass
from typing import Literal

from triage.models.cases import State, Version
from triage.models.reviews import Kind, Status
from triage.models.runs import ACTIVE, Purpose, Result, Trial
from triage.queries.agents import current_agent
from triage.queries.real_tools import admission_warning

ADMISSION_TRIALS = 10


@dataclass(frozen=True)
class Admission:
    state: Literal["not_needed", "failed", "waived", "running", "not_failed", "not_run"]
    #: The failing result, or else the latest attempt.
    result: Result | None = None
    trial: Trial | None = None
    #: For whoever would start the run: which tools might really run. Blank if none might, or no run is due.
    warning: str = ""

    @property
    def allows_approval(self) -> bool:
        return self.state in ("not_needed", "failed", "waived")


def is_new_and_unmarked(version: Version) -> bool:
    marks = version.case.proposals.filter(kind=Kind.KNOWN_FAILURE).exclude(status=Status.CLOSED)
    return version.state == State.DRAFT and version.case.in_force_id is None and not marks.exists()


def admission_of(version: Version) -> Admission:
    """Evidence is tied to the fingerprint, so it lapses when what the case sends or expects changes."""
    if not version.case.needs_admission:
        return Admission("not_needed")
    results = version.case.results.filter(fingerprint=version.fingerprint, run__on_current_agent=True)
    failures = Trial.objects.filter(result__in=results, verdict="fail", number__lte=ADMISSION_TRIALS)
    if trial := failures.select_related("result__run__project").order_by("id").first():
        return Admission("failed", trial.result, trial)
    if version.waiver:
        return Admission("waived")
    attempt = results.filter(run__purpose=Purpose.ADMISSION).select_related("run__project").order_by("-id").first()
    if attempt and attempt.run.status in ACTIVE:
        return Admission("running", attempt)
    agent = current_agent(version.case.project)
    warning = admission_warning(agent, version.spec) if agent else ""
    if attempt and attempt.verdict:
        return Admission("not_failed", attempt, attempt.trials.filter(verdict=attempt.verdict).first(), warning)
    return Admission("not_run", warning=warning)
