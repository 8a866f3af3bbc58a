"""Writing cases. A draft changes in place; anything submitted is frozen, and an edit makes the next version."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from django.db import transaction
from django.db.models import Max, OuterRef, Subquery
from django.utils import timezone

from triage.actions.audit import record, record_each
from triage.actions.locks import lock
from triage.actions.session_states import follow_cases
from triage.core.cases.case import CaseSpec
from triage.core.cases.search import search_text
from triage.core.cases.variants.rules import VARIANT_ID
from triage.core.drafting.rule_from_case import rule_from
from triage.core.errors import Conflict, InvalidInput
from triage.core.naming import suggest_id
from triage.core.values import JsonObject, dumps
from triage.models.cases import Case, DraftRead, State, Version
from triage.models.people import Member, Role
from triage.models.reviews import Ending, Kind, Proposal, Review, Status
from triage.models.sessions import Session
from triage.queries.cases import free_key, get_version
from triage.queries.reviews import unseen_by


@transaction.atomic
def create_case(
    *,
    by: Member,
    spec: CaseSpec,
    source: Session | None = None,
    needs_admission: bool = False,
    mistake: JsonObject | None = None,
) -> Case:
    """A new draft. With no id of its own, it gets one from its title."""
    by.require(Role.AUTHOR)
    project = lock(by.project)
    key = spec.id or free_key(project, suggest_id(spec.title or spec.messages[-1].text))
    new = new_case(by, spec.replace(id=key))
    if project.cases.filter(key=key).exists():
        raise Conflict(f'There is a case "{key}" already. Edit that one, or choose another id.')
    new.case.source, new.case.needs_admission, new.case.mistake = source, needs_admission, mistake
    store_new_cases(by, [new])
    follow_cases(new.case.source_id)
    return new.case


class NewCase(NamedTuple):
    case: Case
    version: Version


def new_case(by: Member, spec: CaseSpec) -> NewCase:
    """A draft's rows, not yet saved. It needs no transaction, so an import does this before it opens one."""
    if VARIANT_ID.fullmatch(spec.id):
        raise InvalidInput(
            f'"{spec.id}" is the id of a variant, which is made by its case\'s rules. Add that case instead.'
        )
    case = Case(project=by.project, key=spec.id, house_rule=spec.house_rule, owner=by.user)
    version = Version(case=case, number=1)
    _fill(by, version, spec)
    _copy_for_lists(case, spec)
    return NewCase(case, version)


def store_new_cases(by: Member, new: Sequence[NewCase]) -> None:
    """Call it with the project locked, and their ids seen to be free."""
    cases = Case.objects.bulk_create(one.case for one in new)
    versions = Version.objects.bulk_create(one.version for one in new)
    editor = Version.editors.through
    editor.objects.bulk_create(editor(version_id=version.pk, user_id=by.user_id) for version in versions)
    first = Version.objects.filter(case=OuterRef("pk")).values("pk")
    Case.objects.filter(pk__in=[case.pk for case in cases]).update(latest=Subquery(first))
    for case, version in new:
        case.latest = version
    record_each(by, "case.created", [case.key for case in cases])


@transaction.atomic
def duplicate_case(*, by: Member, case: Case, number: int | None = None) -> Case:
    """A new draft from one version. It must earn its own approvals and admission, and has no known-failure mark."""
    by.require(Role.AUTHOR)
    version, key = get_version(case, number or case.latest.number), free_key(lock(by.project), f"{case.key[:85]}-copy")
    spec = version.spec.replace(id=key, title=f"{version.spec.title or case.key} (copy)")
    copy = create_case(by=by, spec=spec, source=case.source, needs_admission=case.needs_admission, mistake=case.mistake)
    _keep_editors(version, copy.latest)
    record(by, "case.duplicated", copy.key, original=case.key, version=version.number)
    return copy


@transaction.atomic
def make_house_rule(*, by: Member, case: Case, number: int | None = None) -> Case:
    """A draft rule from those checks of one version that could hold in any conversation."""
    by.require(Role.AUTHOR)
    version = get_version(case, number or case.latest.number)
    if (spec := rule_from(version.spec)) is None:
        raise Conflict(f"{case.key} has no check that could hold in any conversation, such as a tool never to call.")
    rule = create_case(by=by, spec=spec.replace(id=free_key(lock(by.project), f"{case.key[:85]}-rule")))
    _keep_editors(version, rule.latest)
    return rule


def _keep_editors(original: Version, copy: Version) -> None:
    """Copying text that was never approved must not free its writers to approve it."""
    if not original.approved_at:
        copy.editors.add(*original.editors.all())


@transaction.atomic
def tag_case(
    *, by: Member, case: Case, add: Sequence[str], remove: Sequence[str], reason: str = "", number: int | None = None
) -> bool:
    """An edit like any other, so a submitted version gets a successor. False if it had those tags already."""
    by.require(Role.AUTHOR)
    old = latest_to_change(case, number)
    if guarded := next((tag for tag in remove if tag in old.spec.safety), None):
        raise Conflict(f'"{guarded}" is a safety tag here. Edit the card to remove it.')
    tags = [tag for tag in dict.fromkeys((*old.spec.tags, *add)) if tag not in remove]
    if set(tags) == set(old.spec.tags):
        return False
    if unseen_by(by).filter(kind=Kind.VERSION, version=old, reviews__isnull=False).exists():
        # Refused whatever the verdict was, or the answer would tell it.
        raise Conflict(f"Someone has reviewed version {old.number}. Give your own verdict first, or edit the card.")
    if old.state in (State.DISPUTED, State.WITHDRAWN):
        raise Conflict(f"Version {old.number} is {old.state}, and a change of tags must not end that. Edit the card.")
    why = reason_in_bulk(old, reason)
    edit_case(by=by, case=case, spec=old.spec.replace(tags=tags), base_version=old.number, reason=why)
    return True


def reason_in_bulk(old: Version, reason: str) -> str:
    """The reason for an edit that is made to many cases at once. It never replaces one that reviewers have yet to read.

    A draft keeps the reason that it has. A version that was not approved hands its reason on, with its changes.
    """
    reason = reason.strip()
    if old.state == State.DRAFT:
        return ""
    if old.approved_at or not reason:
        return reason
    return old.reason if reason in old.reason.splitlines() else f"{old.reason}\n{reason}".strip()


@transaction.atomic
def assign_case(*, by: Member, case: Case, owner: Member | None) -> bool:
    """The owner is no part of a version, so this takes no review. False if nothing changed."""
    by.require(Role.AUTHOR)
    user = owner.user if owner else None
    if lock(case).owner == user:
        return False
    case.owner = user
    case.save(update_fields=["owner"])
    record(by, "case.assigned", case.key, owner=user.username if user else None)
    return True


@transaction.atomic
def edit_case(
    *, by: Member, case: Case, spec: CaseSpec, base_version: int, reason: str = "", base_revision: int | None = None
) -> Version:
    """`base_version`, and for a draft `base_revision`, say what the editor was looking at."""
    by.require(Role.AUTHOR)
    version = latest_to_change(case, base_version)
    if spec.id not in ("", case.key):
        raise InvalidInput(f'A case\'s id never changes: this one is "{case.key}", not "{spec.id}".')
    if spec.house_rule != case.house_rule:
        kind, other = ("a house rule", "a case") if case.house_rule else ("a case", "a house rule")
        raise InvalidInput(f"{case.key} is {kind}, and cannot become {other}. Add that under another id.")
    if _body(version, spec) == version.body and version.state != State.WITHDRAWN:
        return version
    if base_revision not in (None, version.revision):
        raise Conflict(f"{version.last_editor} saved this draft while you were editing it. Nothing was overwritten.")
    if version.state != State.DRAFT:
        version = _next_version(version, reason)
    elif reason.strip() and version.number > 1:
        version.reason = reason.strip()
    _write(by, version, spec)
    record(by, "case.edited", case.key, version=version.number)
    return version


def note_drafts_read(*, by: Member, versions: Iterable[Version], own: bool = False) -> None:
    """Keep which save of a draft the API gave out. It changes no case, and so has no audit entry.

    A person's `own` save is kept only for the answer to their PUT, which is how a PUT is told from other saves.
    """
    drafts = [one for one in versions if one.state == State.DRAFT and (own or one.last_editor_id != by.user_id)]
    if not drafts or not by.can_write:
        return
    noted = dict(DraftRead.objects.filter(user=by.user, version__in=drafts).values_list("version", "revision"))
    reads = [
        DraftRead(version=one, user=by.user, revision=one.revision)
        for one in drafts
        if noted.get(one.pk) != one.revision
    ]
    DraftRead.objects.bulk_create(
        reads, update_conflicts=True, unique_fields=["version", "user"], update_fields=["revision"]
    )


def latest_to_change(case: Case, expected: int | None = None) -> Version:
    """Lock a case, and give its newest version if that is still the one that the caller saw."""
    version = lock(case).latest
    version.case = case
    if case.retirement_id:
        raise Conflict(f"{case.key} is retired. Write a new case in its place.")
    if expected not in (None, version.number):
        raise Conflict(f"Version {expected} is not the newest: {case.key} is at version {version.number}. Reload it.")
    return version


def _next_version(old: Version, reason: str) -> Version:
    if not reason.strip():
        raise InvalidInput(
            f"Version {old.number} was submitted, so this makes a new one. Give a reason for the change."
        )
    if old.pk != old.case.in_force_id and old.state != State.WITHDRAWN:
        close_version(old, State.SUPERSEDED)
    number = old.case.versions.aggregate(last=Max("number"))["last"] + 1
    return Version(case=old.case, number=number, reason=reason.strip())


def _body(version: Version, spec: CaseSpec) -> str:
    """A known-failure mark is no part of a version: it takes its own review."""
    return dumps(spec.replace(id=version.case.key, version=version.number, known_failing=None).to_json())


def _fill(by: Member, version: Version, spec: CaseSpec) -> None:
    version.body, version.fingerprint = _body(version, spec), spec.fingerprint
    version.last_editor, version.revision = by.user, version.revision + 1
    version.forget_spec()


def _write(by: Member, version: Version, spec: CaseSpec) -> None:
    _fill(by, version, spec)
    case, writers = version.case, {by.user_id}
    if version.pk is None:
        # A withdrawn version counts too: its text stays readable, and may come back by anyone's hand.
        since_approval = case.versions.filter(number__gt=case.in_force.number if case.in_force else 0)
        edits = Version.editors.through.objects.filter(version__in=since_approval)
        writers.update(edits.values_list("user", flat=True))
    version.save()
    version.editors.add(*writers)
    case.latest = version
    save_case(case)


def save_case(case: Case) -> None:
    """Save a locked case, with the copies that lists read."""
    was_withdrawn = case.state == State.WITHDRAWN
    case.state = State.RETIRED if case.retirement_id else case.latest.state
    _copy_for_lists(case, case.latest.spec)
    case.save()
    if was_withdrawn != (case.state == State.WITHDRAWN):
        follow_cases(case.source_id)


def _copy_for_lists(case: Case, spec: CaseSpec) -> None:
    case.title, case.severity, case.bucket = spec.title, spec.severity, spec.bucket or ""
    case.provenance = spec.provenance.kind if spec.provenance else ""
    case.tags, case.search_text = list(dict.fromkeys((*spec.safety, *spec.tags))), search_text(spec)


def close_version(version: Version, state: State) -> None:
    """End a version, with whatever was still proposed or disputed about it."""
    for proposal in version.proposals.all():
        close_proposal(proposal)
    version.state = state
    version.save(update_fields=["state"])


def close_proposal(proposal: Proposal) -> None:
    disputes = proposal.reviews.filter(verdict=Review.DISPUTE, ending=Ending.STANDING)
    disputes.update(ending=Ending.REPLACED, ended_at=timezone.now())
    Proposal.objects.filter(pk=proposal.pk, status=Status.OPEN).update(status=Status.CLOSED)


@transaction.atomic
def withdraw_version(*, by: Member, case: Case, number: int | None = None) -> None:
    """Give up a version that was never approved. It stays readable, and the one in force is the newest again."""
    by.require(Role.AUTHOR)
    lock(by.project)  # before the case, as everywhere: its session may go back into the open round
    version = latest_to_change(case, number)
    if version.approved_at:
        raise Conflict("An approved version cannot be withdrawn. Propose to retire the case instead.")
    if version.state == State.WITHDRAWN:
        raise Conflict("This version is withdrawn already.")
    close_version(version, State.WITHDRAWN)
    case.latest = case.in_force or version
    save_case(case)
    record(by, "case.withdrawn", case.key, version=version.number)
