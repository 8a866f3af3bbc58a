"""The API token that a request carries. The rate limit, the API and the OTLP receiver all read it here."""

from django.http import HttpRequest

from triage.models.tokens import ApiToken
from triage.queries.people import live_token, owner_was_deactivated

_FOUND = "golden.token"


def _secret(request: HttpRequest) -> str:
    """Some exporters leave the "%20" of their headers' variable undecoded."""
    scheme, _, secret = request.headers.get("Authorization", "").replace("%20", " ").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


def token_of(request: HttpRequest) -> ApiToken | None:
    """None unless it is live. It is looked up once a request."""
    if _FOUND not in request.META:
        secret = _secret(request)
        request.META[_FOUND] = live_token(secret) if secret else None
    found: ApiToken | None = request.META[_FOUND]
    return found


def why_no_token(request: HttpRequest) -> str:
    if owner_was_deactivated(_secret(request)):
        return "This token's access has ended: an admin deactivated its owner."
    return 'Send a valid API token as "Authorization: Bearer TOKEN".'
