"""Flags, from people, the API, a session's own source and the project's rules. A new one queues its session, once."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.locks import lock
from triage.actions.search import index_sessions
from triage.core.errors import InvalidInput, Refusal
from triage.core.redaction import Redactor
from triage.core.redaction.selection import Hiding, Selected, recall
from triage.core.session import FlagData, SessionData, check_reason
from triage.core.traffic.flag_rules import FlagRules
from triage.core.transcript import Transcript
from triage.core.values import digest, storable_text
from triage.models.flags import EarlyFlag, FlagSettings
from triage.models.people import Member, Role
from triage.models.projects import Project
from triage.models.sealing import seal, unseal
from triage.models.sessions import Flag, Session, Triage
from triage.queries.erasure import erased_among
from triage.queries.flags import flag_rules_of, recent_sessions
from triage.queries.sessions import find_session, has_case, redactor_for

MAX_NOTE_LENGTH = 10_000
EARLY_FLAGS_WAIT = timedelta(days=7)


def _check(by: Member, reason: str, note: str) -> None:
    by.require(Role.AUTHOR)
    check_reason(reason)
    if len(note) > MAX_NOTE_LENGTH:
        raise InvalidInput(f"The note is longer than {MAX_NOTE_LENGTH:,} characters. Shorten it.")


@transaction.atomic
def flag_session(*, by: Member, session: Session, reason: str, note: str = "") -> bool:
    """False if it had that very flag already, which changes nothing."""
    _check(by, reason, note)
    flag = FlagData(reason, _redacted_note(redactor_for(lock(by.project)), lock(session), note))
    if not attach_flags([_row(session, flag, user_id=by.user_id)]):
        return False
    session.refresh_from_db(fields=["flagged_at", "triage"])
    if flag.note:
        session.forget_transcript()
        index_sessions({session.pk: session.to_core()})
    record(by, "session.flagged", session.key, reason=reason)
    return True


@transaction.atomic
def flag_by_key(*, by: Member, key: str, reason: str, note: str = "") -> Session | None:
    """None if the session has not come yet, and the flag waits for it. The lock keeps it from coming in between.

    A flag for an erased session is not kept, since that will never come.
    """
    _check(by, reason, note)
    project = lock(by.project)
    if session := find_session(project, key):
        flag_session(by=by, session=session, reason=reason, note=note)
        return session
    origin, sealed = redactor_for(project).origin(key), seal(storable_text(note).encode()).decode()
    if erased_among(project, [origin]):
        return None
    EarlyFlag.objects.create(project=project, origin=origin, reason=reason, sealed_note=sealed, flagged_by=by.user)
    record(by, "session.flagged_early", "", reason=reason)
    return None


def _redacted_note(redactor: Redactor, session: Session, note: str) -> str:
    note = redactor.text(storable_text(note), beside=session.replaced)
    selections = (Selected(*one) for one in session.selections)
    for text in recall(SessionData(note, Transcript()), selections, redactor.stand_ins):
        note = Hiding(text, redactor.stand_ins).text(note)
    return note


def _row(session: Session, flag: FlagData, *, user_id: int | None = None, rule: str = "") -> Flag:
    """A rule flags a session once, even if its note changes as the session grows."""
    content_hash = digest(rule or flag.to_json())
    return Flag(
        session=session, reason=flag.reason, note=flag.note, content_hash=content_hash, flagged_by_id=user_id, rule=rule
    )


def attach_flags(flags: Sequence[Flag]) -> set[int]:
    """Add those that are new, and give the ids of their sessions. The caller holds the project's lock."""
    stored = Flag.objects.filter(session__in={flag.session_id for flag in flags})
    seen, new = set(stored.values_list("session", "content_hash")), []
    for flag in flags:
        if (identity := (flag.session_id, flag.content_hash)) not in seen:
            seen.add(identity)
            new.append(flag)
    Flag.objects.bulk_create(new)
    sessions = Session.objects.filter(pk__in=(ids := {flag.session_id for flag in new}))
    sessions.update(flagged_at=timezone.now(), triage=Triage.OPEN)
    return ids


def flag_arrivals(project: Project, arrivals: Sequence[tuple[Session, SessionData]]) -> None:
    """Flag sessions that were just stored: with their own flags, those that waited for them, and by the rules."""
    own = [_row(row, flag) for row, session in arrivals for flag in session.flags]
    attach_flags([*own, *_waiting(project, [row for row, _ in arrivals])])
    _apply(flag_rules_of(project), arrivals)


def _waiting(project: Project, sessions: Iterable[Session]) -> list[Flag]:
    by_origin = {session.origin: session for session in sessions}
    if not (waiting := list(EarlyFlag.objects.filter(project=project, origin__in=by_origin))):
        return []
    EarlyFlag.objects.filter(pk__in=[early.pk for early in waiting]).delete()
    redactor, flags = redactor_for(project), []
    for early in waiting:
        note = _redacted_note(redactor, by_origin[early.origin], _unsealed(early))
        flags.append(_row(by_origin[early.origin], FlagData(early.reason, note), user_id=early.flagged_by_id))
    return flags


def _unsealed(early: EarlyFlag) -> str:
    try:
        return unseal(early.sealed_note).decode()
    except Refusal:
        return "Its note could not be read."


def _apply(rules: FlagRules, sessions: Sequence[tuple[Session, SessionData]]) -> set[int]:
    """A rule adds nothing to a flag of the same reason that came with the session."""
    if not rules.on:
        return set()
    raised = [
        _row(row, flag, rule=name)
        for row, session in sessions
        for name, flag in rules.raised(session).items()
        if all(flag.reason != own.reason for own in session.flags)
    ]
    _retract(rules, [row.pk for row, _ in sessions], {(flag.session_id, flag.rule) for flag in raised})
    return attach_flags(raised)


def _retract(rules: FlagRules, ids: Sequence[int], holding: set[tuple[int, str]]) -> None:
    """A conversation that went on was not abandoned after all. What a person has decided is left alone."""
    earlier = Flag.objects.filter(session__in=ids, session__triage=Triage.OPEN, rule__in=rules.on)
    drop_flags([flag for flag in earlier if (flag.session_id, flag.rule) not in holding])


def drop_flags(flags: Sequence[Flag]) -> None:
    """A session that is left with no flag leaves triage."""
    stale = {flag.pk: flag.session_id for flag in flags}
    Flag.objects.filter(pk__in=stale).delete()
    unflagged = Session.objects.filter(pk__in=stale.values(), flags=None)
    unflagged.update(flagged_at=None, triage=Triage.UNFLAGGED)
    unflagged.filter(has_case()).update(triage=Triage.PROMOTED)


@transaction.atomic
def save_flag_rules(*, by: Member, rules: FlagRules, apply_to_recent: bool = False) -> int:
    """Gives the number of recent sessions that got a flag. One that was already decided is not reopened."""
    by.require(Role.ADMIN)
    project = lock(by.project)
    FlagSettings.objects.update_or_create(project=project, defaults={"rules": rules.to_json()})
    rows = recent_sessions(project) if apply_to_recent else ()
    undecided = [_as_it_came(row) for row in rows if row.triage in (Triage.UNFLAGGED, Triage.OPEN)]
    flagged = _apply(rules, undecided)
    index_sessions({row.pk: session for row, session in undecided})
    record(by, "flag_rules.changed", project.slug, on=", ".join(rules.on), flagged=len(flagged))
    return len(flagged)


def _as_it_came(row: Session) -> tuple[Session, SessionData]:
    flags = tuple(FlagData(flag.reason, flag.note) for flag in row.flags.all() if not flag.rule)
    return row, replace(row.to_core(), flags=flags)


def drop_stale_early_flags() -> None:
    EarlyFlag.objects.filter(created_at__lt=timezone.now() - EARLY_FLAGS_WAIT).delete()
