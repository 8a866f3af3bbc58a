"""The benchmark conversations as the server would store them, each with the id of its task."""

import json

from triage.core.redaction import Redactor
from triage.formats.session_files.reader import read_sessions


def stored_sessions(public_data, *names, flagged_only=False):
    redactor, found = Redactor(b"a key for tests"), []
    for name in names:
        data = (public_data / name).read_bytes()
        for session, line in zip(read_sessions(data), data.splitlines(), strict=True):
            if session.flags or not flagged_only:
                found.append((redactor.session(session).session, json.loads(line)["case_id"], session))
    return found
