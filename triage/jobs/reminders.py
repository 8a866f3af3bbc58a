"""Delivering reminders by e-mail and by webhook."""

import smtplib

from django.conf import settings
from django.core.mail import send_mail
from django.utils import timezone

from triage.actions.jobs import Lease
from triage.actions.reminders import abandon_notice, forget_old_notices, note_delivery, queue_notices
from triage.clients.webhook import Undelivered, post_message
from triage.jobs.registry import every, job
from triage.models.people import User
from triage.models.reminders import Notice
from triage.models.sealing import unseal
from triage.queries.reminders import reminders_of

every(3600)(forget_old_notices)


@every(15)
def remind() -> None:
    queue_notices(timezone.now())


@job(give_up=abandon_notice, attempts=15)
def deliver_notice(lease: Lease) -> None:
    """The tries are spread over about an hour."""
    if (notice := Notice.objects.filter(pk=lease.subject, status=Notice.WAITING).first()) is None:
        return
    try:
        if notice.to:
            _mail(notice, notice.to)
        else:
            _post(notice)
    except Undelivered as failure:
        note_delivery(notice, Notice.WAITING if failure.may_pass else Notice.FAILED, str(failure))
        if failure.may_pass:
            raise
    else:
        note_delivery(notice, Notice.SENT)


def _subject(notice: Notice) -> str:
    return " ".join(f"[{notice.project.name}] {notice.text}".split())


def _link(notice: Notice) -> str:
    return settings.PUBLIC_URL + notice.path if settings.PUBLIC_URL else ""


def _post(notice: Notice) -> None:
    if not (sealed := reminders_of(notice.project).webhook):
        raise Undelivered("The webhook has been removed.", may_pass=False)
    post_message(unseal(sealed).decode(), "\n".join(filter(None, (_subject(notice), notice.detail, _link(notice)))))


def _mail(notice: Notice, user: User) -> None:
    if not (settings.EMAIL_URL and user.email and notice.project.members.filter(user=user).exists()):
        raise Undelivered("E-mail is off, or this person has no address or has left the project.", may_pass=False)
    body = "\n\n".join(filter(None, (f"{notice.text}.", notice.detail, _link(notice))))
    try:
        send_mail(_subject(notice), body, None, [user.email])
    except smtplib.SMTPRecipientsRefused as refusal:
        code = min(code for code, _ in refusal.recipients.values())
        raise Undelivered(f"The mail server refused the address ({code}).", may_pass=code < 500) from None
    except smtplib.SMTPResponseException as refusal:
        raise Undelivered(f"The mail server answered {refusal.smtp_code}.") from None
    except OSError as error:
        raise Undelivered(f"The mail server could not be reached ({type(error).__name__}).") from None
    except ValueError:
        raise Undelivered("The e-mail address is not usable.", may_pass=False) from None
