from django.http import HttpResponse
from django.shortcuts import render

from triage.actions.tokens import create_token, revoke_token
from triage.forms.base import cleaned
from triage.forms.tokens import TokenForm
from triage.queries.lookup import one
from triage.queries.people import tokens_visible_to
from triage.views.base import BOTH, POST, Request, done, route


def tokens(request: Request) -> HttpResponse:
    secret = create_token(by=request.member, **cleaned(TokenForm(request.POST))) if request.method == "POST" else None
    context = {"tokens": tokens_visible_to(request.member), "form": TokenForm(), "secret": secret}
    return render(request, "tokens/tokens.html", context)


def token_revoke(request: Request, pk: int) -> HttpResponse:
    revoke_token(by=request.member, token=one(tokens_visible_to(request.member), "such token", pk=pk))
    return done(request, request.project.url("tokens"), "The token no longer works.")


urlpatterns = [
    route("settings/tokens/", tokens, methods=BOTH),
    route("settings/tokens/<int:pk>/revoke/", token_revoke, methods=POST),
]
