"""Single sign-on by OpenID Connect: the code flow, with state, nonce and PKCE."""

import logging
from typing import Any

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from triage.actions.sso import Claims, join_by_sso, link_identity
from triage.core.errors import Forbidden
from triage.core.values import storable_text
from triage.models.people import User
from triage.queries.invitations import invitation_for
from triage.views.base import done, refusing
from triage.views.sign_in import enter

logger = logging.getLogger(__name__)

_FAILED = "Single sign-on did not work. Try again; if it keeps failing, the server's log says why."


def _provider() -> Any:
    if not settings.OIDC_ISSUER:
        raise Http404("Single sign-on is not set up.")
    from authlib.integrations.django_client import DjangoOAuth2App, OAuth

    from triage.clients.sso import ProviderSession

    class Provider(DjangoOAuth2App):
        client_cls = ProviderSession

    return OAuth().register(
        "provider",
        client_cls=Provider,
        client_id=settings.OIDC_CLIENT_ID,
        client_secret=settings.OIDC_CLIENT_SECRET,
        server_metadata_url=f"{settings.OIDC_ISSUER}/.well-known/openid-configuration",
        client_kwargs={"scope": "openid profile email", "code_challenge_method": "S256", "default_timeout": 10},
    )


@require_POST
def sso_start(request: HttpRequest) -> HttpResponse:
    provider = _provider()
    request.session["sso"] = {name: request.POST.get(name, "") for name in ("next", "invitation")}
    try:
        response: HttpResponse = provider.authorize_redirect(request, request.build_absolute_uri(reverse("sso_return")))
    except Exception as error:
        logger.warning("Single sign-on could not start: %r", error)
        raise Forbidden(_FAILED) from None
    return response


def _claims(request: HttpRequest) -> Claims:
    provider = _provider()
    try:
        token = provider.authorize_access_token(request)
        said = token["userinfo"] if "id_token" in token else {}
        issuer, subject = said["iss"], said["sub"]
    except Exception as error:  # the provider's refusals, the network's and a forged token's alike
        logger.warning("Single sign-on was refused: %r", error)
        raise Forbidden(_FAILED) from None
    email, name, handle = (
        storable_text(str(said.get(key) or ""))[:150] for key in ("email", "name", "preferred_username")
    )
    return Claims(issuer, str(subject), (handle or email).partition("@")[0], name, email)


def sso_return(request: HttpRequest) -> HttpResponse:
    claims, wanted = _claims(request), request.session.pop("sso", {})
    if isinstance(request.user, User):
        link_identity(user=request.user, claims=claims)
        return done(request, reverse("account"), "You can now sign in by single sign-on.")
    user = User.objects.filter(identities__issuer=claims.issuer, identities__subject=claims.subject).first()
    if user is None and wanted.get("invitation"):
        enter(request, join_by_sso(invitation=invitation_for(wanted["invitation"]), claims=claims))
        return redirect("home")
    if user is None or not user.is_active:
        raise Forbidden("You have no account here yet. Ask an admin for an invitation link, and open that.")
    return enter(request, user, wanted.get("next", ""))


urlpatterns = [
    path("sso/", refusing(sso_start), name="sso_start"),
    path("sso/return/", refusing(sso_return), name="sso_return"),
]
