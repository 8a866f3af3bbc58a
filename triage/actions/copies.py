"""Erasing a session or redacting a text, together with the copies of it that an admin chose to remove.

An approved card is never rewritten, since a changed check would keep approvals that nobody gave it. It is purged,
and a clean copy may take its place as a draft.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from django.db import transaction
from django.db.models import QuerySet

from triage.actions.audit import record
from triage.actions.cases import create_case
from triage.actions.erasure import erase_session, leave_no_trace, purge_case, withdraw_release
from triage.actions.locks import lock
from triage.actions.redaction import redact_sessions
from triage.actions.session_states import follow_cases
from triage.core.cases.case import CaseSpec
from triage.core.errors import Conflict, InvalidInput
from triage.core.redaction.selection import Hiding
from triage.core.traffic.keywords import words_of
from triage.core.values import Json, map_leaves
from triage.models.cases import ENDED, Case
from triage.models.failure_modes import FailureMode
from triage.models.people import Member, Role, User
from triage.models.projects import Project
from triage.models.rule_suggestions import RuleSearch
from triage.models.runs import Result
from triage.models.sessions import Session
from triage.queries.cases import free_key
from triage.queries.copies import NOTES, RULE_RESULT_COLUMNS, Copies, find_copies, needle_for
from triage.queries.erasure import plan_purge
from triage.queries.releases import standing_releases
from triage.queries.sessions import redactor_for
from triage.queries.text_scan import Needle, holding, tables_of

Remedy = Literal["purge", "redraft"]


@dataclass(frozen=True)
class Choices:
    """Whatever is not named here is left as it is."""

    #: By the case's id.
    cases: Mapping[str, Remedy] = field(default_factory=dict)
    #: The names of those to withdraw, beside any that a purge withdraws.
    releases: Collection[str] = ()
    #: Those in which to replace the text.
    sessions: Sequence[Session] = ()
    #: Whether to replace it in failure modes, imports' messages and other such notes.
    notes: bool = False


@dataclass
class Removed:
    erased: bool = False
    #: How many places in sessions got a stand-in.
    places: int = 0
    purged: int = 0
    drafts: list[Case] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Redraft:
    """What a clean draft keeps of the case that it replaces."""

    old: Case
    spec: CaseSpec
    #: Who wrote text in it that was never approved, and so may not approve it now.
    editors: list[User]
    modes: list[FailureMode]


def remove_copies(*, by: Member, text: str = "", erase: Session | None = None, choices: Choices) -> Removed:
    """All of it is done, or none."""
    by.require(Role.ADMIN)
    copies = find_copies(by.project, text=text, erasing=erase)
    _check(copies, choices)
    with transaction.atomic():
        project, removed = lock(by.project), Removed(erased=erase is not None)
        stood = set(standing_releases(project))
        _deal_with_cases(by, copies, choices.cases, removed)
        for release in copies.releases:
            if release.name in choices.releases:
                withdraw_release(by=by, release=release)
        withdrawn = stood - set(standing_releases(project))
        removed.withdrawn = [release.name for release in sorted(withdrawn, key=lambda one: one.number)]
        if erase:
            erase_session(by=by, session=erase)
        if copies.text:
            sessions = [session for session in choices.sessions if session != erase]
            removed.places = redact_sessions(by=by, sessions=sessions, text=copies.text)
            RuleSearch.objects.filter(project=project).delete()
        if choices.notes:
            _replace_in_notes(by, copies.text)
        leave_no_trace()
    return removed


def _check(copies: Copies, choices: Choices) -> None:
    if not copies.text and (choices.sessions or choices.notes):
        raise InvalidInput("Give the text that is to be replaced in those sessions or notes. Nothing was changed.")
    listed = {copy.case.key: copy for copy in copies.cases}
    unlisted = [key for key in choices.cases if key not in listed]
    unlisted += sorted(set(choices.releases) - {release.name for release in copies.releases})
    if unlisted:
        raise Conflict(f'"{unlisted[0]}" holds no copy, or no longer does. Look again. Nothing was changed.')
    for key, remedy in choices.cases.items():
        if remedy == "redraft" and not listed[key].can_be_redrafted:
            why = "made from this session" if listed[key].is_made_from_it else listed[key].case.state
            raise InvalidInput(f"{key} was {why}, so it can only be purged or kept. Nothing was changed.")


def _deal_with_cases(by: Member, copies: Copies, remedies: Mapping[str, Remedy], removed: Removed) -> None:
    """A case's variants are purged with it, so they are drafted again with it too."""
    chosen = [copy.case for copy in copies.cases if copy.case.key in remedies]
    families = {case: plan_purge(case).cases for case in chosen}
    for_good = {copy.case for copy in copies.cases if copy.is_made_from_it}
    for case in chosen:
        if remedies[case.key] == "purge":
            for_good.update(families[case])
    doomed = list(dict.fromkeys(one for family in families.values() for one in family))
    hide = _hider(by.project, copies.text)
    redrafts = []
    for case in doomed:
        if case not in for_good and lock(case).state not in ENDED:
            redrafts.append(_redraft(case, copies, hide))
    for case in chosen:
        if by.project.cases.filter(pk=case.pk).exists():
            purge_case(by=by, case=case, confirm=case.key, free_source=False)
    removed.purged = len(doomed)
    new_keys = {}
    for case in doomed:
        if (hidden := hide(case.key)) != case.key:
            new_keys[case.key] = free_key(by.project, hidden[:90])
            _rename_in_records(by.project, case.key, new_keys[case.key])
    removed.drafts = [_draft(by, redraft, new_keys) for redraft in redrafts]
    for source_id in {case.source_id for case in doomed}:
        follow_cases(source_id)


def _hider(project: Project, text: str) -> Callable[[Json], Json]:
    return Hiding(text, redactor_for(project).stand_ins).value if text else lambda value: value


def _redraft(case: Case, copies: Copies, hide: Callable[[Json], Json]) -> _Redraft:
    version = case.latest
    spec = copies.parts.taken_out_of(version.spec) if copies.parts else version.spec
    hidden = set(words_of(copies.text.lower()))
    spec = spec.replace(intent=" ".join(word for word in spec.intent.split() if word not in hidden))
    try:
        clean = CaseSpec.from_json(hide(spec.replace(id="", parent="").to_json())).replace(parent=spec.parent)
    except InvalidInput as fault:
        raise InvalidInput(f"Without that text {case.key} is no valid case: {fault}", "Nothing was changed.") from None
    editors = [] if version.approved_at else list(version.editors.all())
    return _Redraft(case, clean, editors, list(case.failure_modes.all()))


def _draft(by: Member, redraft: _Redraft, new_keys: Mapping[str, str]) -> Case:
    old, spec = redraft.old, redraft.spec
    spec = spec.replace(id=new_keys.get(old.key, old.key), parent=new_keys.get(spec.parent, spec.parent))
    case = create_case(by=by, spec=spec, source=old.source, needs_admission=old.needs_admission, mistake=old.mistake)
    Case.objects.filter(pk=case.pk).update(owner=old.owner_id)
    case.latest.editors.add(*redraft.editors)
    case.failure_modes.add(*redraft.modes)
    return case


def _rename_in_records(project: Project, old: str, new: str) -> None:
    """A case's id is made from its title, so it may hold the name. These rows keep the id after a purge."""
    whole_id = re.compile(rf"(?<![\w-]){re.escape(old)}(?=--|[^\w-]|$)")
    needle = Needle(old, redactor_for(project).stand_ins)

    def rename(leaf: Json) -> Json:
        return whole_id.sub(new, leaf) if isinstance(leaf, str) else leaf

    _rewrite(project.audit.all(), ["subject", "facts"], needle, rename)
    _rewrite(project.runs.all(), ["title", "decision", "warnings", "totals"], needle, rename)
    _rewrite(project.notices.all(), ["text", "detail", "path"], needle, rename)
    _rewrite(Result.objects.filter(run__project=project, house_rule=True), RULE_RESULT_COLUMNS, needle, rename)


def _replace_in_notes(by: Member, text: str) -> None:
    needle, hide = needle_for(by.project, text), _hider(by.project, text)
    changed = 0
    for rows in tables_of(by.project):
        if rows.model in NOTES:
            changed += _rewrite(rows, NOTES[rows.model], needle, hide)
    record(by, "notes.redacted", "", rows=changed)


def _rewrite(rows: QuerySet[Any], columns: list[str], needle: Needle, change: Callable[[Json], Json]) -> int:
    """Gives the number of rows. The keys of their JSON stay, since code reads it by them."""
    ids = list(holding(rows, needle, "pk", columns))
    for pk in ids:
        row = rows.get(pk=pk)
        for column in columns:
            value = map_leaves(getattr(row, column), change, rename=str)
            longest = row._meta.get_field(column).max_length
            setattr(row, column, value[:longest] if longest else value)
        row.save(update_fields=columns)
    return len(ids)
