"""What is known of a case's quality: its proof, the real conversations that it grades, and its warnings."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.cases.fixtures import Fixture
from triage.core.quality.case_warnings import CaseWarning, warnings_for
from triage.core.quality.live_check import LiveResult, check_against, needs_a_model, part_played
from triage.core.quality.proof import Proof
from triage.core.quality.repairs import Repairer
from triage.core.quality.strength import Strength, check_strength
from triage.core.transcript import Transcript
from triage.core.values import Json
from triage.models.cases import Case
from triage.models.pins import Pin
from triage.models.projects import Project
from triage.models.runs import Trial
from triage.models.sessions import Session
from triage.queries.gaps import true_fixture
from triage.queries.pins import pins_of
from triage.queries.proof import background_of, mistaken_turns
from triage.queries.proof_panel import HoleGroup, hole_groups
from triage.queries.tools import project_catalogue

_RECENT_RESULTS = 10
#: Warnings of what the proof shows as a hole.
_SAID_BY_THE_PROOF = ("idle_passes", "no_fixture")
#: Warnings of a card that may catch nothing, or fail a right agent. No decoy shows that: they do what the card names.
_GRAVE = ("unknown_tool", "never_fits", "fields_as_text", "never_failed")


@dataclass(frozen=True)
class Example:
    subject: Session | Trial
    label: str
    url: str
    finding: LiveResult
    pin: Pin | None


@dataclass
class CaseQuality:
    """About `spec`, which may be an unsaved state of `case`. A case not yet saved is None."""

    project: Project
    case: Case | None
    spec: CaseSpec

    @cached_property
    def catalogue(self) -> Catalogue:
        return project_catalogue(self.project)

    @cached_property
    def fingerprint(self) -> str:
        """A saved version has it already, which spares writing a large case out again."""
        if self.case and self.spec is self.case.latest.spec:
            return self.case.latest.fingerprint
        return self.spec.fingerprint

    @cached_property
    def repairer(self) -> Repairer:
        return Repairer(self.spec, self.catalogue, background_of(self.case, self.spec))

    @property
    def proof(self) -> Proof:
        return self.repairer.proof

    @cached_property
    def holes(self) -> list[HoleGroup]:
        return hole_groups(self.repairer)

    @cached_property
    def examples(self) -> list[Example]:
        """The source session, then what is pinned. A session promoted from triage should fail."""
        if self.case is None:
            return []
        pins, source = list(pins_of(self.case)), self.case.source
        pinned = [self._example(one, pin.should_pass, pin) for pin in pins if (one := pin.session or pin.trial)]
        if source is None or any(pin.session_id == source.pk for pin in pins):
            return pinned
        return [self._example(source, False if self.case.needs_admission else None), *pinned]

    def _example(self, subject: Session | Trial, should_pass: bool | None, pin: Pin | None = None) -> Example:
        if isinstance(subject, Trial):
            result, added = subject.result, subject.transcript
            label = f"Trial {subject.number} of run {result.run_id}"
            url = f"{self.project.url('result', result.run_id, result.key)}?trial={subject.number}"
        else:
            label = (
                f"{'Source session' if self.case and subject.pk == self.case.source_id else 'Session'} {subject.key}"
            )
            url, added = self.project.url("session", subject.pk), part_played(self.spec, subject.transcript)
            if self.case and self.case.mistake and subject.pk == self.case.source_id:
                # What the agent did once the user had complained is no part of the mistake.
                turns = tuple(mistaken_turns(self.case, self.spec))
                added = Transcript(turns, calls_reported=subject.transcript.calls_reported)
        return Example(
            subject, label, url, check_against(self.spec, added, self.catalogue, should_pass=should_pass), pin
        )

    def _recent_trials(self) -> Iterator[Example]:
        if self.case:
            results = self.case.results.filter(key=self.case.key).order_by("-id").values_list("id", flat=True)
            trials = Trial.objects.filter(result__in=list(results[:_RECENT_RESULTS])).exclude(verdict="error")
            needed = ("number", "transcript_json", "result__run", "result__key")
            unpinned = trials.exclude(pins__case=self.case).select_related("result").only(*needed)
            yield from (self._example(trial, None) for trial in unpinned.order_by("-id")[:_RECENT_RESULTS])

    @cached_property
    def passing(self) -> Example | None:
        """A conversation that passes, and that nobody has said should fail."""
        good = (one for one in self.examples if one.finding.passes and one.finding.should_pass is not False)
        return next(good, None) or next((one for one in self._recent_trials() if one.finding.passes), None)

    @cached_property
    def strength(self) -> Strength | None:
        return check_strength(self.spec, self.passing.finding.added, self.catalogue) if self.passing else None

    @cached_property
    def warnings(self) -> list[CaseWarning]:
        seen = (self.passing is not None and not needs_a_model(self.spec)) or self._in_a_run("pass")
        background = self.repairer.background
        recorded = [*background.given, *background.replayed]
        skips = self._skips_admission()
        return warnings_for(self.spec, self.catalogue, seen_to_pass=seen, skips_admission=skips, recorded=recorded)

    def _skips_admission(self) -> bool:
        """Whether it tells of a real failure, was written by hand, and has yet to fail anything real."""
        origin = self.spec.provenance.kind if self.spec.provenance else None
        if origin not in ("production", "known_failure_mode") or self.spec.bucket == "happy_path":
            return False
        if self.spec.house_rule or (self.case and (self.case.needs_admission or self.case.source_id)):
            return False
        caught = any(one.finding.grade.verdict == "fail" and not one.finding.should_pass for one in self.examples)
        return not caught and not self._in_a_run("fail")

    @property
    def further_warnings(self) -> list[CaseWarning]:
        return [warning for warning in self.warnings if warning.kind not in _SAID_BY_THE_PROOF]

    @property
    def has_grave_warning(self) -> bool:
        return any(warning.kind in _GRAVE for warning in self.warnings)

    def _in_a_run(self, verdict: str) -> bool:
        alike = Trial.objects.filter(result__case=self.case, result__fingerprint=self.fingerprint)
        return self.case is not None and alike.filter(verdict=verdict).exists()

    def fixture_for(self, tool: str, args: Json = None) -> tuple[Fixture, str]:
        """A fixture that tells no lie, and where its answer is from. Refused if none is on hand."""
        return true_fixture(self.project, self.case, self.spec, tool, args)
