"""What every template knows."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from triage.queries.blind_review import StatesSeen
from triage.queries.overview import waiting_counts
from triage.queries.people import demo_members
from triage.queries.server_health import server_health


def project_context(request: HttpRequest) -> dict[str, Any]:
    member = getattr(request, "member", None)
    site = {"demo_members": demo_members() if settings.DEMO else [], "has_sso": bool(settings.OIDC_ISSUER)}
    if member is None:
        return site
    return site | {
        "member": member,
        "project": member.project,
        "memberships": member.everywhere,
        "server_health": SimpleLazyObject(lambda: server_health(member.project)),
        "states_seen": StatesSeen(member),
        "waiting": SimpleLazyObject(lambda: waiting_counts(member)),
    }
