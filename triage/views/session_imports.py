from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt, csrf_protect

from triage.actions.mappings import delete_mapping, save_mapping
from triage.actions.session_imports import cancel_import, receive_file, start_import
from triage.core.errors import InvalidInput
from triage.core.values import JsonObject, storable_text
from triage.formats.session_files.mappings import PARTS, checked, guessed
from triage.formats.session_files.streams import chunks_of
from triage.forms.base import cleaned
from triage.forms.session_imports import EnvironmentsForm, MappingForm, UploadForm
from triage.forms.uploads import SealedUploadHandler
from triage.models.people import Role
from triage.models.session_imports import ImportStatus, SessionImport
from triage.queries.session_imports import get_import, mapping_named, preview_of, recent_imports, saved_mappings
from triage.queries.span_intake import intake_of
from triage.views.base import BOTH, POST, Request, done, route, server_url


@csrf_exempt
def session_upload(request: Request) -> HttpResponse:
    """The CSRF check reads the form, so it has to wait until the upload handler is set."""
    if request.method == "POST":
        request.upload_handlers = [SealedUploadHandler(request)]
        return _receive(request)
    intake = intake_of(request.project)
    context = {
        "form": UploadForm(),
        "imports": recent_imports(request.project),
        "mappings": saved_mappings(request.project),
        "intake": intake,
        "environments_form": EnvironmentsForm.showing(intake.environments),
        "server": server_url(request),
    }
    return render(request, "sessions/upload.html", context)


@csrf_protect
def _receive(request: Request) -> HttpResponse:
    file = cleaned(UploadForm(request.POST, request.FILES))["file"]
    return done(request, receive_file(by=request.member, name=file.name, chunks=chunks_of(file)).get_absolute_url())


def session_import(request: Request, pk: int) -> HttpResponse:
    upload = get_import(request.project, pk)
    if upload.status == ImportStatus.PREVIEW:
        return render(request, "session_imports/preview.html", _preview(upload, _chosen(request.GET)))
    return render(request, "session_imports/detail.html", {"upload": upload})


def _chosen(query: QueryDict) -> dict[str, str]:
    return {part: storable_text(path) for part in PARTS if (path := query.get(part))}


def _preview(upload: SessionImport, chosen: dict[str, str]) -> JsonObject:
    try:
        mapping, unfinished = checked(chosen) if chosen else None, ""
    except InvalidInput as error:
        mapping, unfinished = None, str(error)
    preview, form = preview_of(upload, mapping), None
    if preview.record is not None:
        form = MappingForm(preview.record, chosen or preview.mapping or guessed(tuple(preview.record)))
    return {"upload": upload, "preview": preview, "form": form, "mapping": mapping, "unfinished": unfinished}


def session_import_start(request: Request, pk: int) -> HttpResponse:
    upload, chosen = get_import(request.project, pk), _chosen(request.POST)
    mapping = checked(chosen) if chosen else None
    if mapping and (name := storable_text(request.POST.get("name", "")).strip()):
        save_mapping(by=request.member, name=name, paths=mapping)
    start_import(by=request.member, upload=upload, mapping=mapping)
    return done(request, upload.get_absolute_url())


def session_import_cancel(request: Request, pk: int) -> HttpResponse:
    cancel_import(by=request.member, upload=get_import(request.project, pk))
    return done(request, request.project.url("session_upload"), "Cancelled. The uploaded copy is deleted.")


def mapping_delete(request: Request) -> HttpResponse:
    name = storable_text(request.POST.get("name", ""))
    delete_mapping(by=request.member, mapping=mapping_named(request.project, name))
    return done(request, request.project.url("session_upload"), "The mapping is deleted.")


urlpatterns = [
    route("sessions/upload/", session_upload, Role.AUTHOR, BOTH),
    route("sessions/imports/<int:pk>/", session_import, Role.AUTHOR),
    route("sessions/imports/<int:pk>/start/", session_import_start, Role.AUTHOR, POST),
    route("sessions/imports/<int:pk>/cancel/", session_import_cancel, Role.AUTHOR, POST),
    route("sessions/mappings/delete/", mapping_delete, Role.AUTHOR, POST),
]
