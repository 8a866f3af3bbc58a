from itertools import islice

from triage.actions.jobs import Lease
from triage.actions.session_imports import batches, end_import, expire_imports, save_progress
from triage.core.errors import Forbidden
from triage.jobs.leases import check_stopping
from triage.jobs.registry import every, job
from triage.models.session_imports import ImportStatus, SessionImport
from triage.queries.session_imports import file_of, reader_for
from triage.queries.sessions import redactor_for

every(60)(expire_imports)


def _give_up(lease: Lease, cause: str) -> None:
    for upload in SessionImport.objects.filter(pk=lease.subject):
        end_import(upload, ImportStatus.FAILED, redactor_for(upload.project).text(cause))


@job(give_up=_give_up)
def import_sessions(lease: Lease) -> None:
    """A file always gives the same items in the same order, so a second attempt skips those that are counted."""
    upload = SessionImport.objects.filter(pk=lease.subject).first()
    if upload is None or not upload.is_active:
        return
    project = upload.project
    if (by := project.members.filter(user=upload.created_by).first()) is None:
        raise Forbidden("The person who sent this file has left the project.")
    items = reader_for(project, upload.mapping).read(file_of(upload))
    for batch in batches(islice(items, upload.session_count + upload.rejected_count, None), redactor_for(project)):
        check_stopping()
        if not save_progress(lease, by=by, upload=upload, batch=batch):
            return
    end_import(upload, ImportStatus.FINISHED)
