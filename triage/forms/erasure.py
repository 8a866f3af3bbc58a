from django.http import QueryDict

from triage.actions.copies import Choices, Remedy
from triage.core.errors import InvalidInput
from triage.models.projects import Project
from triage.models.sessions import Session
from triage.queries.sessions import get_session

_REMEDIES: dict[str, Remedy] = {"purge": "purge", "redraft": "redraft"}


def read_choices(project: Project, posted: QueryDict) -> Choices:
    """A case's choice comes as `case-ID`."""
    cases = {}
    for name in posted:
        if name.startswith("case-") and (remedy := _REMEDIES.get(str(posted[name]))):
            cases[name.removeprefix("case-")] = remedy
    sessions = [_session(project, number) for number in dict.fromkeys(posted.getlist("session"))]
    return Choices(cases, posted.getlist("release"), sessions, "notes" in posted)


def _session(project: Project, number: str) -> Session:
    if not number.isdecimal() or len(number) > 15:
        raise InvalidInput("That is no session. Reload the page.")
    return get_session(project, int(number))
