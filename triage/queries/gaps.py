"""A case's open gaps, and the true answers that are on hand for each."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from triage.core.cases.case import CaseSpec
from triage.core.cases.fixtures import PLAIN_SUCCESS, Fixture
from triage.core.cases.sentences import describe_call
from triage.core.drafting.borrowing import Mentions
from triage.core.drafting.changed_records import ids_given
from triage.core.drafting.gaps import Gap, find_gaps, tools_with
from triage.core.drafting.result_shapes import Shape, shape_of
from triage.core.errors import Conflict, InvalidInput
from triage.core.traffic.search_words import words_in
from triage.core.transcript import Call, Transcript
from triage.core.values import Json, as_text, leaves
from triage.models.cases import Case
from triage.models.projects import Project
from triage.models.runs import Trial
from triage.models.sessions import Session
from triage.queries.promotion import tool_defaults
from triage.queries.sessions import SessionFilter, list_sessions
from triage.queries.tools import project_catalogue

_RECENT_RESULTS, _RECENT_TRIALS, _SESSIONS = 10, 100, 30


@dataclass(frozen=True)
class Offer:
    #: "session", "backend" or "success".
    source: str
    fixture: Fixture


@dataclass
class OpenGap:
    project: Project
    case: Case | None
    gap: Gap

    @cached_property
    def offers(self) -> list[Offer]:
        gap, offers = self.gap, []
        for session in self._lenders():
            if (fixture := gap.borrowed_from(session.transcript, session.key)) and self._may_lend(session):
                offers.append(Offer("session", fixture))
                break
        if gap.call.from_backend:
            offers.append(Offer("backend", gap.fixture(gap.call, "tools backend")))
        if gap.writes:
            offers.append(Offer("success", gap.fixture(gap.call.answered(PLAIN_SUCCESS))))
        return offers

    def offered(self, source: str) -> Fixture:
        for offer in self.offers:
            if offer.source == source:
                return offer.fixture
        raise Conflict(f"No such answer is on hand for {describe_call(self.gap.call)}. Fill it in by hand.")

    def _lenders(self) -> Iterator[Session]:
        """The case's own session, then the newest that hold the call's tool and values."""
        if self.case and self.case.source:
            yield self.case.source
        pattern = self.gap.pattern
        values = leaves([pattern.args, [matcher.equals for matcher in pattern.args_match.values()]])
        words = words_in(" ".join(as_text(value) for value in values if value is not None))
        yield from self._sessions(" ".join(words))

    def _sessions(self, words: str = "") -> list[Session]:
        found = list_sessions(self.project, filters=SessionFilter(q=words, tool=self.gap.call.tool))
        return list(found.prefetch_related(None).only("project", "key", "body")[:_SESSIONS])

    def _may_lend(self, session: Session) -> bool:
        """A call with no arguments, such as `get_cart`, answers for whoever asks: that must be the card's user."""
        if self.gap.call.args or (self.case and session.pk == self.case.source_id):
            return True
        first = next((call for call in session.transcript.calls if ids_given(call)), None)
        return first is not None and Mentions(Transcript(tuple(self.gap.case.messages))).names_all_of(first)

    @cached_property
    def shape(self) -> Shape:
        """That of the tool's real results, or failing those of the case's other answers for it."""
        calls = [call for session in self._sessions() for call in session.transcript.calls]
        calls += [fixture.answering(Call(fixture.tool)) for fixture in self.gap.case.fixtures]
        calls.append(self.gap.call)
        return shape_of([call.result for call in calls if call.tool == self.gap.call.tool and call.failed is False])


def open_gaps(case: Case, spec: CaseSpec | None = None) -> list[OpenGap]:
    """The gaps of the case's recent runs that `spec`, by default its newest version, does not answer."""
    results = case.results.filter(key=case.key).order_by("-id").values_list("id", flat=True)[:_RECENT_RESULTS]
    trials = Trial.objects.filter(result__in=list(results)).only("transcript_json").order_by("-id")
    transcripts = [trial.transcript for trial in trials[:_RECENT_TRIALS]]
    gaps = find_gaps(spec or case.latest.spec, transcripts, project_catalogue(case.project))
    return [OpenGap(case.project, case, gap) for gap in gaps]


def get_gap(case: Case, gap_id: str, spec: CaseSpec | None = None) -> OpenGap:
    for one in open_gaps(case, spec):
        if one.gap.id == gap_id:
            return one
    raise Conflict("This gap is not open: it was filled, or no recent run has it. Reload the card.")


def true_fixture(project: Project, case: Case | None, spec: CaseSpec, tool: str, args: Json) -> tuple[Fixture, str]:
    """A fixture for a tool that tells no lie, and where its answer is from. Refused if none is on hand."""
    candidates = [one for one in (open_gaps(case, spec) if case else ()) if one.gap.call.tool == tool]
    candidates = [one for one in candidates if args is None or one.gap.call.args == args]
    required = [step.args or step.args_contain or None for step in spec.expect.required if step.tool == tool]
    wanted = [Call(tool, one) for one in (required if args is None else [args]) if isinstance(one, dict)]
    tools = tools_with(project_catalogue(project), [*wanted, Call(tool, {})])
    if tools[tool].writes:
        return Fixture(tool=tool, result=PLAIN_SUCCESS), "with a plain success"
    for one in (*candidates, *(OpenGap(project, case, Gap(spec, tools, call)) for call in wanted)):
        for offer in one.offers:
            if offer.fixture not in spec.fixtures:
                return offer.fixture, f"with the answer to that very call, from {offer.fixture.origin}"
    raise InvalidInput(
        f"No fixture was added: no session shows what {tool} answers here. "
        "Try the case, and fill the call in under Gaps."
    )


def example_results(project: Project, sample: int = 200) -> dict[str, Json]:
    """A result for each tool that can answer any call. A look-up has none: it would be another's record."""
    return tool_defaults(project) if sample else {}
