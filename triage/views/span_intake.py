from django.http import HttpResponse

from triage.actions.span_intake import set_environments
from triage.core.values import storable_text
from triage.forms.session_imports import EnvironmentsForm
from triage.models.people import Role
from triage.queries.span_intake import intake_of
from triage.views.base import POST, Request, done, route
from triage.views.editing import edits


@edits(lambda request: EnvironmentsForm.showing(intake_of(request.project).environments))
def span_environments(request: Request) -> HttpResponse:
    set_environments(by=request.member, names=storable_text(request.POST.get("environments", "")).split(","))
    return done(request, request.project.url("session_upload"), "The environments were saved.")


urlpatterns = [route("sessions/environments/", span_environments, Role.ADMIN, POST)]
