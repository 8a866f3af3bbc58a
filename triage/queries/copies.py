"""Where else a project holds a text, or parts of a session: what an admin is shown before redacting or erasing."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

from django.db.models import Model, QuerySet

from triage.core.batches import batched
from triage.core.drafting.session_copies import SessionParts
from triage.core.errors import InvalidInput
from triage.core.traffic.keywords import words_of
from triage.core.traffic.search_words import words_in
from triage.core.values import JsonObject
from triage.models.agents import CannedCase
from triage.models.audit import AuditEntry
from triage.models.cases import ENDED, Case, Version
from triage.models.comments import Comment
from triage.models.failure_modes import FailureMode
from triage.models.first_set import Intent
from triage.models.operations import Operation
from triage.models.probes import Probe
from triage.models.projects import Project
from triage.models.releases import Release, ReleaseFile
from triage.models.reminders import Notice
from triage.models.reviewer_findings import Finding
from triage.models.reviews import Proposal, Review
from triage.models.rule_suggestions import SuggestedRule
from triage.models.runs import Result, Run, Trial
from triage.models.search import has_words
from triage.models.session_imports import SessionImport
from triage.models.sessions import Session
from triage.models.step_suggestions import StepSuggestion
from triage.queries.erasure import Purge, plan_purge, plan_purges
from triage.queries.releases import standing_releases
from triage.queries.sessions import LONG_FIELDS, redactor_for
from triage.queries.text_scan import Needle, holding, path_to, tables_of, text_columns

MOST_SESSIONS = 100
#: Prose that nothing is graded or found by, so a text can simply be replaced in it.
NOTES: dict[type[Model], list[str]] = {
    FailureMode: ["name", "description"],
    SessionImport: ["name", "rejected", "error"],
    Probe: ["message", "entry_state", "tool_result", "outcome"],
    Run: ["warnings"],
    Operation: ["message", "url", "notes"],
}
#: What a house rule's result says of other cases: their ids.
RULE_RESULT_COLUMNS = ["summary", "faults"]
#: They follow their sessions by themselves: see `actions.derived_text`.
_DERIVED = (Intent, StepSuggestion, SuggestedRule)

_PARTS_OF_A_CASE: dict[type[Model], str] = {
    Case: "its card",
    Version: "its card",
    Result: "its results",
    Trial: "its trials",
    Finding: "its trials",
    Comment: "its comments",
    Proposal: "its reviews",
    Review: "its reviews",
    CannedCase: "an agent's recording of it",
}
_PLACES: dict[type[Model], str] = {
    AuditEntry: "The audit log",
    Notice: "Reminders that were sent",
    Probe: "Connection tests",
    Result: "House rules' results",
    SessionImport: "Imports of sessions",
    Operation: "Reports of large imports and bulk actions",
    CannedCase: "Agents' recordings",
    ReleaseFile: "Withdrawn releases' tool catalogues",
}
_LINKS_SHOWN = 10


@dataclass
class CaseCopy:
    case: Case
    #: It was made from the session that is to be erased, so nothing of it would be left without that.
    is_made_from_it: bool = False
    #: The tools for which it has that session's answers.
    borrowed: set[str] = field(default_factory=set)
    #: Its intent has a word that only that session says.
    in_intent: bool = False
    #: Its parts that hold the text, in words.
    parts: set[str] = field(default_factory=set)

    @property
    def can_be_redrafted(self) -> bool:
        return not self.is_made_from_it and self.case.state not in ENDED

    @cached_property
    def purge(self) -> Purge:
        return plan_purge(self.case)


@dataclass(frozen=True)
class Place:
    """Rows of one kind that hold the text, and belong to no case, session or release."""

    name: str
    count: int
    #: The addresses of the first few, where they have pages.
    links: list[str]
    #: Whether the text can be replaced in them as notes.
    are_notes: bool


@dataclass
class Copies:
    text: str = ""
    #: The session that is to be erased, and what tells its parts in a card.
    erasing: Session | None = None
    parts: SessionParts | None = None
    cases: list[CaseCopy] = field(default_factory=list)
    releases: list[Release] = field(default_factory=list)
    #: The newest that hold the text, but for the one to be erased.
    sessions: list[Session] = field(default_factory=list)
    has_more_sessions: bool = False
    places: list[Place] = field(default_factory=list)

    @property
    def has_notes(self) -> bool:
        return any(place.are_notes for place in self.places)

    def are_beyond(self, session: Session | None) -> bool:
        """Whether there is any but in this session."""
        return bool(self.cases or self.releases or self.places or any(one != session for one in self.sessions))


def as_selected(text: str) -> str:
    return text.strip().replace("\r\n", "\n")


def needle_for(project: Project, text: str) -> Needle:
    return Needle(as_selected(text), redactor_for(project).stand_ins)


def cases_holding(project: Project, text: str) -> int:
    """How many have it on some version of their card."""
    return len(list(holding(Version.objects.filter(case__project=project), needle_for(project, text), "case")))


def find_copies(project: Project, *, text: str = "", erasing: Session | None = None) -> Copies:
    """It reads every table of the project, so call it outside a transaction."""
    search = _Search(project, Copies(as_selected(text), erasing))
    if not (search.found.text or erasing):
        raise InvalidInput("Give the text to look for, or a session to erase.")
    if erasing:
        search.for_parts_of(erasing)
    if search.found.text:
        search.for_text(needle_for(project, text))
    return search.finish()


def _words_only_in(session: Session, words: set[str]) -> set[str]:
    said = " ".join(message.text for message in session.transcript.messages if message.role == "user")
    others = session.project.sessions.exclude(pk=session.pk)
    own = set()
    for word in words.intersection(words_of(said.lower())):
        if (terms := words_in(word)) and not others.filter(has_words(terms, [])).exists():
            own.add(word)
    return own


class _Search:
    def __init__(self, project: Project, found: Copies) -> None:
        self.project, self.found = project, found
        self._cases: dict[int, CaseCopy] = {}
        self._sessions: set[int] = set()
        self._releases: set[int] = set()

    @cached_property
    def _all_cases(self) -> dict[int, Case]:
        return {case.pk: case for case in self.project.cases.all()}

    def _copy_in(self, case_id: int) -> CaseCopy:
        if case_id not in self._cases:  # it may have been written during the search
            self._cases[case_id] = CaseCopy(self._all_cases.get(case_id) or self.project.cases.get(pk=case_id))
        return self._cases[case_id]

    def for_parts_of(self, session: Session) -> None:
        """In every version, and in what a run kept of a draft that has changed since."""
        versions = Version.objects.filter(case__project=self.project)
        intents = {json.loads(body).get("intent", "") for body in versions.values_list("body", flat=True).iterator()}
        own_words = _words_only_in(session, {word for intent in intents for word in intent.split()})
        parts = self.found.parts = SessionParts(session.to_core(), own_words)
        made_from_it = set(session.cases.values_list("pk", flat=True))
        for case_id in made_from_it:
            self._copy_in(case_id).is_made_from_it = True
        held = []
        for pk, case_id, body in versions.values_list("pk", "case", "body").iterator():
            if self._note_parts(case_id, json.loads(body), parts) or case_id in made_from_it:
                held.append(pk)
        drafts = Result.objects.filter(case__project=self.project, parent="").exclude(body="")
        for case_id, body in drafts.values_list("case", "body").distinct().iterator():
            self._note_parts(case_id, json.loads(body), parts)
        for ids in batched(held, 500):
            self._releases.update(standing_releases(self.project).filter(versions__in=ids).values_list("pk", flat=True))

    def _note_parts(self, case_id: int, card: JsonObject, parts: SessionParts) -> bool:
        borrowed = {fixture["tool"] for fixture in card.get("fixtures", ()) if parts.gave(fixture)}
        is_source, in_intent = parts.is_source_of(card), parts.named_intent_of(card)
        if not (borrowed or is_source or in_intent):
            return False
        copy = self._copy_in(case_id)
        copy.borrowed |= borrowed
        copy.is_made_from_it |= is_source
        copy.in_intent |= in_intent
        return True

    def for_text(self, needle: Needle) -> None:
        for rows in tables_of(self.project):
            model = rows.model
            if model in _DERIVED:
                continue
            if model is Result:
                self._in_results(rows, needle)
            elif model is CannedCase:
                self._in_recordings(rows, needle)
            elif model is ReleaseFile:
                self._releases.update(holding(rows.filter(release__withdrawn_at=None), needle, "release"))
                self._elsewhere(rows.exclude(release__withdrawn_at=None), needle)
            elif path := path_to(model, Session):
                self._in_sessions(rows, needle, path)
            elif path := path_to(model, Case):
                self._in_cases(rows, needle, path)
            else:
                self._elsewhere(rows, needle)

    def _in_sessions(self, rows: QuerySet[Any], needle: Needle, path: str) -> None:
        if self.found.erasing:
            rows = rows.exclude(**{path: self.found.erasing.pk})
        self._sessions.update(islice(holding(rows, needle, path), MOST_SESSIONS + 1))

    def _in_cases(self, rows: QuerySet[Any], needle: Needle, path: str, columns: list[str] | None = None) -> None:
        part = _PARTS_OF_A_CASE.get(rows.model, f"its {rows.model._meta.verbose_name_plural}")
        for case_id in holding(rows, needle, path, columns or ()):
            self._copy_in(case_id).parts.add(part)

    def _in_results(self, rows: QuerySet[Result], needle: Needle) -> None:
        """A house rule is not purged for naming a case that broke it."""
        own_columns = [name for name in text_columns(Result) if name not in RULE_RESULT_COLUMNS]
        self._in_cases(rows.filter(house_rule=False), needle, "case")
        self._in_cases(rows.filter(house_rule=True), needle, "case", own_columns)
        self._elsewhere(rows.filter(house_rule=True), needle, RULE_RESULT_COLUMNS)

    def _in_recordings(self, rows: QuerySet[CannedCase], needle: Needle) -> None:
        """They name their case by its id, and there may be no such case."""
        cases = self.project.cases
        for case in cases.filter(key__in=list(holding(rows, needle, "key"))):
            self._copy_in(case.pk).parts.add(_PARTS_OF_A_CASE[CannedCase])
        self._elsewhere(rows.exclude(key__in=cases.values("key")), needle)

    def _elsewhere(self, rows: QuerySet[Any], needle: Needle, columns: list[str] | None = None) -> None:
        model = rows.model
        if not (ids := list(holding(rows, needle, "pk", columns or ()))):
            return
        name = _PLACES.get(model, str(model._meta.verbose_name_plural).capitalize())
        shown = rows.filter(pk__in=ids[:_LINKS_SHOWN]).order_by("-pk") if model is not Result else ()
        links = [row.get_absolute_url() for row in shown if hasattr(row, "get_absolute_url")]
        are_notes = model in NOTES and any(holding(rows, needle, "pk", NOTES[model]))
        self.found.places.append(Place(name, len(ids), links, are_notes))

    def finish(self) -> Copies:
        found, newest = self.found, sorted(self._sessions, reverse=True)
        found.cases = sorted(self._cases.values(), key=lambda copy: (not copy.is_made_from_it, copy.case.key))
        for some in batched(found.cases, 200):
            for copy, purge in zip(some, plan_purges(self.project, [copy.case for copy in some]), strict=True):
                copy.purge = purge
        found.releases = list(standing_releases(self.project).filter(pk__in=self._releases))
        sessions = self.project.sessions.filter(pk__in=newest[:MOST_SESSIONS])
        found.sessions = list(sessions.defer(*LONG_FIELDS).order_by("-id"))
        found.has_more_sessions = len(newest) > MOST_SESSIONS
        return found
