from ninja import Query, Router, Status

from triage.actions.mappings import delete_mapping, save_mapping
from triage.actions.session_imports import MAX_AT_ONCE, cancel_import, import_now, receive_file, start_import
from triage.api.base import ApiRequest, Body, Paging, raw_body
from triage.core.errors import Forbidden
from triage.core.values import JsonObject
from triage.formats.session_files.streams import chunks_of
from triage.forms.uploads import body_of
from triage.models.people import Role
from triage.models.session_imports import FieldMapping, SessionImport
from triage.queries.session_imports import get_import, mapping_named, saved_mappings

router = Router(tags=["imports"])

_FILE = "application/octet-stream"


class MappingBody(Body):
    fields: dict[str, str]


def _counts(upload: SessionImport) -> JsonObject:
    counts = {name: getattr(upload, name) for name in ("created", "updated", "duplicates", "rejected")}
    if upload.partly_read_count:
        counts["partly_read"] = upload.partly_read_count
        counts["not_read"] = [{"what": what, "sessions": count} for what, count in upload.kinds_not_read.items()]
    if upload.erased:
        counts["erased"] = upload.erased
    return counts | ({"rejected_count": upload.rejected_count} if upload.rejected_count > len(upload.rejected) else {})


def _import_json(upload: SessionImport) -> JsonObject:
    state = {"id": upload.pk, "status": upload.status, "progress": round(upload.progress, 3)}
    return state | _counts(upload) | ({"error": upload.error} if upload.error else {})


def _mapping_json(mapping: FieldMapping) -> JsonObject:
    return {"name": mapping.name, "fields": mapping.paths}


def _paths(request: ApiRequest, name: str) -> dict[str, str] | None:
    request.member.require(Role.AUTHOR)
    return mapping_named(request.project, name).paths if name else None


def add_send_sessions(sessions_router: Router) -> None:
    """Adds `POST /sessions`. Two routers cannot share a path, so the one with `GET /sessions` calls this."""

    @sessions_router.post("/sessions", openapi_extra=raw_body("A file of sessions, up to 32 MB.", _FILE))
    def send_sessions(request: ApiRequest, mapping: str = "") -> JsonObject:
        paths = _paths(request, mapping)
        data = body_of(request).read(MAX_AT_ONCE + 1)
        return _counts(import_now(by=request.member, data=data, mapping=paths))


@router.post("/imports", response={202: JsonObject}, openapi_extra=raw_body("A file of sessions, up to 1 GB.", _FILE))
def send_import(request: ApiRequest, mapping: str = "") -> Status[JsonObject]:
    paths = _paths(request, mapping)
    upload = receive_file(by=request.member, name="", chunks=chunks_of(body_of(request)))
    start_import(by=request.member, upload=upload, mapping=paths)
    return Status(202, _import_json(upload))


@router.get("/imports/{int:import_id}")
def session_import(request: ApiRequest, import_id: int) -> JsonObject:
    """A rejected line's reason may quote the file, so a limited token sees only its owner's imports."""
    upload = get_import(request.project, import_id)
    if request.member.limited and upload.created_by_id != request.member.user_id:
        raise Forbidden("This token is limited: it cannot read an import that someone else sent.")
    return _import_json(upload)


@router.post("/imports/{int:import_id}/cancel")
def cancel_session_import(request: ApiRequest, import_id: int) -> JsonObject:
    cancel_import(by=request.member, upload=(upload := get_import(request.project, import_id)))
    return _import_json(upload)


@router.get("/mappings")
def mappings(request: ApiRequest, paging: Query[Paging]) -> JsonObject:
    return paging.of(saved_mappings(request.project), _mapping_json)


@router.put("/mappings/{path:name}")
def put_mapping(request: ApiRequest, name: str, body: MappingBody) -> JsonObject:
    return _mapping_json(save_mapping(by=request.member, name=name, paths=body.fields))


@router.delete("/mappings/{path:name}")
def remove_mapping(request: ApiRequest, name: str) -> JsonObject:
    delete_mapping(by=request.member, mapping=mapping_named(request.project, name))
    return {"deleted": name}
