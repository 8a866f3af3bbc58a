from django.conf import settings
from django.core.mail import send_mail

from triage.actions.jobs import Lease
from triage.jobs.registry import job
from triage.models.people import User
from triage.queries.people import password_path


@job()
def mail_password_link(lease: Lease) -> None:
    user = User.objects.get(pk=lease.subject)
    text = (
        f"Someone asked to reset the password of {user.username}. If it was you, choose a new one here:\n\n"
        f"{settings.PUBLIC_URL}{password_path(user)}\n\nThe link works once, for three days."
    )
    send_mail("Choose a new password for Golden", text, None, [user.email])
