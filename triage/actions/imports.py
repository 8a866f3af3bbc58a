"""Files of sessions: reading, redacting and storing them."""

from triage.actions.sessions import Intake, store_sessions
from triage.core.errors import InvalidInput, TooLarge
from triage.formats.sessions import Rejected, read_sessions
from triage.models.people import Member, Role
from triage.queries.sessions import redactor_for

MAX_UPLOAD_BYTES = 32 * 1024 * 1024
BATCH_SIZE = 200


def import_now(*, by: Member, data: bytes) -> Intake:
    """Read, redact and store a file. Batches keep each transaction short, and one bad line costs that line."""
    by.require(Role.AUTHOR)
    if len(data) > MAX_UPLOAD_BYTES:
        raise TooLarge(f"The file is larger than {MAX_UPLOAD_BYTES // 2**20} MB. Send it in parts.")
    if not data.strip():
        raise InvalidInput("The file is empty.")
    intake, redactor, batch = Intake(), redactor_for(by.project), []
    for item in read_sessions(data):
        if isinstance(item, Rejected):
            intake.rejected.append(item)
            continue
        batch.append(redactor.session(item))
        if len(batch) == BATCH_SIZE:
            store_sessions(by=by, sessions=batch, intake=intake)
            batch = []
    return store_sessions(by=by, sessions=batch, intake=intake)
