"""One person's editing of one case: what they have written, and whether it may be saved."""

from dataclasses import dataclass, field

from triage.actions.cases import create_case, edit_case
from triage.core.cases.case import CaseSpec, Trials
from triage.core.cases.fixtures import Fixture
from triage.core.cases.sentences import describe_call
from triage.core.drafting.gaps import with_fixture
from triage.core.edits.merging import Merge, merge_edits
from triage.core.errors import Conflict, InvalidInput
from triage.core.naming import suggest_id
from triage.core.results.gate import trials_to_run
from triage.core.values import Json, digest
from triage.formats.case_files.jsonl import read_case
from triage.forms.cases import Base
from triage.models.cases import Case, State
from triage.models.people import Member
from triage.queries.cases import free_key
from triage.queries.evidence import CaseQuality
from triage.queries.gaps import OpenGap, open_gaps


def _gist(spec: CaseSpec) -> str:
    return digest(read_case(spec.replace(version=None, known_failing=None).to_json(), stored=True)[0].to_json())


@dataclass
class EditorDraft:
    by: Member
    #: None until it is first saved.
    case: Case | None
    spec: CaseSpec
    base: Base
    #: Things to tell the author.
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._first_fixtures = self.spec.fixtures

    @property
    def new_fixtures(self) -> list[Fixture]:
        """Those that this request added, which the author has yet to look at."""
        return [fixture for fixture in self.spec.fixtures if fixture not in self._first_fixtures]

    @property
    def evidence(self) -> CaseQuality:
        return CaseQuality(self.by.project, self.case, self.spec)

    @property
    def suggested_id(self) -> str:
        return free_key(self.by.project, suggest_id(self.spec.title or self.spec.messages[-1].text))

    @property
    def is_frozen(self) -> bool:
        return self.case is not None and self.case.latest.state != State.DRAFT

    @property
    def is_stale(self) -> bool:
        """Whether someone has saved the case since `base`."""
        return self.case is not None and Base.of(self.case.latest).stamp != self.base.stamp

    @property
    def is_saved(self) -> bool:
        if self.case is None:
            return False
        if self.spec is self.case.latest.spec:
            return True
        return _gist(self.spec.replace(id=self.spec.id or self.case.key)) == _gist(self.case.latest.spec)

    def save(self, reason: str = "") -> None:
        if self.case is None:
            if not (self.spec.id or self.spec.title.strip() or self.spec.messages[-1].text):
                raise InvalidInput("Give the case a title first.")
            self.case = create_case(by=self.by, spec=self.spec)
        else:
            # What was only read and written back is no change, even if reading tidied it.
            spec = self.case.latest.spec if self.is_saved else self.spec
            seen = self.base
            edit_case(
                by=self.by,
                case=self.case,
                spec=spec,
                reason=reason,
                base_version=seen.number,
                base_revision=seen.revision,
            )
        self.spec, self.base = self.case.latest.spec, Base.of(self.case.latest)

    def autosave(self, *, may_create: bool) -> None:
        """It gives no reason, so it can never make a new version, even of a case submitted this instant."""
        if (self.case or may_create) and not self.is_frozen:
            self.save()

    @property
    def merge(self) -> Merge | None:
        return merge_edits(self.base.spec, self.spec, self.case.latest.spec) if self.case and self.is_stale else None

    def combine(self, stamp: str) -> None:
        """Take in the other person's changes. `stamp` names the save of theirs that was shown."""
        if self.case and (merge := self.merge):
            if stamp != Base.of(self.case.latest).stamp:
                raise Conflict("It was saved again meanwhile.")
            self.spec, self.base = read_case(merge.combined | {"id": self.case.key})[0], Base.of(self.case.latest)

    def add_fixture(self, tool: str, args: Json = None) -> None:
        if not tool.strip():
            raise InvalidInput("Name the tool that needs a fixture.")
        try:
            fixture, origin = self.evidence.fixture_for(tool, args)
        except InvalidInput as nothing_true:
            self.notes.append(str(nothing_true))
            return
        self.spec = with_fixture(self.spec, fixture)
        self.notes.append(f"Added a fixture for {tool}, {origin}. Check that it suits this case.")

    @property
    def gaps(self) -> list[OpenGap]:
        return open_gaps(self.case, self.spec) if self.case else []

    def fill_gap(self, choice: str) -> None:
        """`choice` is the gap's id and the source of its answer, with a colon between."""
        gap_id, _, source = choice.partition(":")
        chosen = next((one for one in self.gaps if one.gap.id == gap_id), None)
        if chosen is None:
            self.notes.append("That gap is filled already.")
            return
        self.spec = with_fixture(self.spec, chosen.offered(source))
        self.notes.append(f"Added a fixture for {describe_call(chosen.gap.call)}.")

    def close_gap(self, miss_id: str) -> None:
        strength = self.evidence.strength
        miss = next((miss for miss in (strength.misses if strength else ()) if miss.id == miss_id), None)
        if miss and miss.remedy:
            self.spec = self.spec.replace(expect=miss.remedy)
        self.notes.append(f"Added: {'. '.join(miss.added)}." if miss else "The case has changed since. Choose again.")

    def repair(self, repair_id: str) -> None:
        if repair := self.evidence.repairer.find(repair_id):
            self.spec = repair.case
            self.notes.append(f"Repaired: {repair.label}.")
        else:
            self.notes.append("The case has changed since. Choose again.")

    def require_every_trial(self) -> None:
        trials = trials_to_run(self.spec)
        self.spec = self.spec.replace(trials=Trials(run=trials, need=trials))
        self.notes.append(f"All {trials} trials must now pass.")
