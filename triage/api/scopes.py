"""What a limited token may do. A route that is not listed is closed to it, so a new one is safe by default."""

import re

from triage.core.errors import Forbidden
from triage.models.tokens import ApiToken, Scope

_ALLOWED = {
    Scope.SESSIONS: r"POST /sessions|POST /sessions/.+/flags|POST /imports|GET /imports/\d+",
    Scope.CI: r"GET /releases(/[^/]+)?|POST /runs|POST /run-reports|GET /runs/\d+|POST /drafts",
}


def check_scope(token: ApiToken, method: str, path: str) -> None:
    """`path` is the part after the project's slug."""
    if token.scope != Scope.FULL and not re.fullmatch(_ALLOWED[Scope(token.scope)], f"{method} {path}"):
        raise Forbidden(f"This token is limited: {Scope(token.scope).label.lower()}.")
