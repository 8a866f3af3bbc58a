"""Reminders follow the audit log, so no action ever waits for one, or fails because of one."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from triage.actions.audit import record
from triage.actions.jobs import Lease, enqueue
from triage.actions.locks import lock
from triage.core.connections.allowed_urls import check_address
from triage.core.errors import Conflict
from triage.models.people import Member, Role, User
from triage.models.projects import Project
from triage.models.reminders import Notice, Reminders
from triage.models.sealing import seal
from triage.queries.reminders import News, news_in, reminders_of, unread_entries

#: An entry may commit after one with a higher id, so the log is read again this far back.
_SETTLES_IN = timedelta(minutes=10)
_STALE_AFTER = timedelta(days=2)
_KEPT_FOR = timedelta(days=30)


@transaction.atomic
def save_reminders(*, by: Member, by_email: Sequence[str], by_webhook: Sequence[str], webhook: str | None) -> None:
    """`webhook` is a new address, "" to remove the present one, or None to keep it."""
    by.require(Role.ADMIN)
    reminders = reminders_of(lock(by.project))
    if webhook:
        check_address(webhook)
    if webhook is not None:
        reminders.webhook = seal(webhook.encode()).decode() if webhook else ""
    reminders.by_email, reminders.by_webhook = list(by_email), list(by_webhook)
    reminders.save()
    facts = {"by_email": reminders.by_email, "by_webhook": reminders.by_webhook, "new_address": webhook is not None}
    record(by, "reminders.changed", by.project.slug, **facts)


@transaction.atomic
def send_test(*, by: Member) -> None:
    by.require(Role.ADMIN)
    receivers = [*([None] if reminders_of(by.project).webhook else []), *_reachable([by.user])]
    if not receivers:
        raise Conflict(
            "There is nowhere to send it. Save a webhook, or set up e-mail and give your account an address."
        )
    for receiver in receivers:
        _queue(Notice(project=by.project, to=receiver, text="Reminders work", path=by.project.url("reminders")))
    record(by, "reminders.tested", by.project.slug)


def queue_notices(now: datetime) -> None:
    for project in Project.objects.all():
        if project.audit.filter(id__gt=reminders_of(project).read_to).exists():
            _read_log(project, now)


@transaction.atomic
def _read_log(project: Project, now: datetime) -> None:
    reminders = reminders_of(lock(project))
    entries, told = (
        list(unread_entries(project, reminders).filter(at__gt=now - _STALE_AFTER)),
        set(reminders.read_since),
    )
    fresh = [entry for entry in entries if entry.pk not in told]
    for news in news_in(project, fresh) if fresh else ():
        for receiver in _receivers(reminders, news):
            _queue(Notice(project=project, to=receiver, text=news.text, detail=news.detail, path=news.path))
    settled = project.audit.filter(id__gt=reminders.read_to, at__lt=now - _SETTLES_IN).order_by("-id")
    reminders.read_to = settled.values_list("id", flat=True).first() or reminders.read_to
    reminders.read_since = [entry.pk for entry in entries if entry.pk > reminders.read_to]
    reminders.save()


def _reachable(people: Sequence[User]) -> list[User]:
    return [user for user in people if user.email and settings.EMAIL_URL]


def _receivers(reminders: Reminders, news: News) -> list[User | None]:
    hooked = news.to_webhook and reminders.webhook and news.event in reminders.by_webhook
    return [*([None] if hooked else []), *_reachable(news.people if news.event in reminders.by_email else [])]


def _queue(notice: Notice) -> None:
    """A lane each, so that a slow mail server or webhook holds up one worker at most."""
    notice.save()
    enqueue("deliver_notice", notice.pk, lane="mail" if notice.to else f"webhook:{notice.project_id}")


def note_delivery(notice: Notice, status: str, trouble: str = "") -> None:
    Notice.objects.filter(pk=notice.pk).update(status=status, trouble=trouble)


def abandon_notice(lease: Lease, cause: str) -> None:
    """The last try's own trouble says more than that the tries ran out."""
    if notice := Notice.objects.filter(pk=lease.subject).first():
        note_delivery(notice, Notice.FAILED, notice.trouble or cause)


def forget_old_notices() -> None:
    Notice.objects.filter(created_at__lt=timezone.now() - _KEPT_FOR).delete()
