from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.reminders import save_reminders, send_test
from triage.forms.base import cleaned
from triage.forms.reminders import RemindersForm
from triage.models.people import Role
from triage.models.reminders import Event, Notice, Reminders
from triage.queries.people import members_of
from triage.queries.reminders import reminders_of
from triage.views.base import POST, Request, done, route
from triage.views.editing import edits


def _form(chosen: Reminders) -> RemindersForm:
    return RemindersForm(initial={"by_email": chosen.by_email, "by_webhook": chosen.by_webhook})


def reminders(request: Request) -> HttpResponse:
    notices = list(request.project.notices.select_related("to").order_by("-id")[:20])
    chosen = reminders_of(request.project)
    context = {
        "chosen": chosen,
        "form": _form(chosen),
        "events": Event.choices,
        "mail_is_on": bool(settings.EMAIL_URL),
        "has_links": bool(settings.PUBLIC_URL),
        "unreachable": members_of(request.project).filter(user__email="").exclude(role=Role.VIEWER),
        "notices": notices,
        "is_sending": any(notice.status == Notice.WAITING for notice in notices),
    }
    return render(request, "reminders/settings.html", context)


@edits(lambda request: _form(reminders_of(request.project)))
def reminders_save(request: Request) -> HttpResponse:
    values = cleaned(RemindersForm(request.POST))
    webhook = values["webhook"] or ("" if values["remove_webhook"] else None)
    save_reminders(by=request.member, by_email=values["by_email"], by_webhook=values["by_webhook"], webhook=webhook)
    return done(request, request.project.url("reminders"), "Saved.")


def reminders_test(request: Request) -> HttpResponse:
    send_test(by=request.member)
    return done(request, request.project.url("reminders"), "A test message is on its way.")


urlpatterns = [
    route("settings/reminders/", reminders),
    route("settings/reminders/save/", reminders_save, Role.ADMIN, POST),
    route("settings/reminders/test/", reminders_test, Role.ADMIN, POST),
]
