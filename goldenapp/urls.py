from django.urls import include, path

from triage import views
from triage.api.root import api
from triage.discovery import modules_of

urlpatterns = [
    path("api/v1/", api.urls),
    *(path("", include(module)) for module in modules_of(views) if hasattr(module, "urlpatterns")),
]

handler400 = "triage.views.errors.bad_request"
handler404 = "triage.views.errors.not_found"
