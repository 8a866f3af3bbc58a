"""Signing in and out, the first admin, and choosing a password."""

import unicodedata

from django.conf import settings
from django.contrib.auth import login, logout
from django.contrib.auth.tokens import default_token_generator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.crypto import constant_time_compare
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from triage.actions.people import request_password_link, set_password, set_up, use_password_link
from triage.core.errors import Refusal
from triage.forms.people import ForgottenForm, PasswordForm, SetupForm, SignInForm
from triage.models.people import User
from triage.queries.lookup import one
from triage.queries.password_links import password_link_for
from triage.queries.people import demo_members, setup_path
from triage.views.base import refusing
from triage.views.errors import refusal_page
from triage.views.limits import forget, within

SIGN_IN_RATE = "10 per 15 minutes"


def enter(request: HttpRequest, user: User, wanted: str = "") -> HttpResponse:
    """Sign in, and go on to the page that was wanted if it is one of ours."""
    login(request, user, backend="django.contrib.auth.backends.ModelBackend")
    wanted = wanted or request.POST.get("next", "")
    is_ours = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, {request.get_host()})
    return redirect(wanted if is_ours else "home")


def sign_in(request: HttpRequest) -> HttpResponse:
    form = SignInForm(request, request.POST or None)
    name = unicodedata.normalize("NFKC", request.POST.get("username", "")[:200]).strip().casefold()
    if form.is_bound and not within(SIGN_IN_RATE, "sign-in", name):
        return refusal_page(request, 429, "Too many attempts for this user name. Try again in 15 minutes.")
    if form.is_valid():
        forget(SIGN_IN_RATE, "sign-in", name)
        return enter(request, form.get_user())
    context = {
        "form": form,
        "next": request.POST.get("next") or request.GET.get("next", ""),
        "needs_setup": setup_path() is not None,
    }
    return render(request, "sign_in/sign_in.html", context)


@require_POST
def demo_sign_in(request: HttpRequest, username: str) -> HttpResponse:
    if not settings.DEMO:
        raise Http404
    return enter(request, one(demo_members(), "such demo user", user__username=username).user)


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    logout(request)
    return redirect("sign_in")


def setup(request: HttpRequest, token: str) -> HttpResponse:
    if not constant_time_compare(request.path, setup_path() or ""):
        raise Http404("This set-up link is wrong, or has been used. Sign in instead.")
    form = SetupForm(request.POST or None)
    if form.is_valid():
        values = form.cleaned_data
        try:
            return enter(request, set_up(project_name=values.pop("name"), **values).user)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
    return render(request, "sign_in/setup.html", {"form": form})


def forgot_password(request: HttpRequest) -> HttpResponse:
    form, can_mail = ForgottenForm(request.POST or None), bool(settings.EMAIL_URL)
    asked = can_mail and form.is_valid()
    if asked and within("3/hour", "forgotten", form.cleaned_data["name_or_email"].casefold()):
        request_password_link(**form.cleaned_data)
    return render(request, "sign_in/forgot_password.html", {"form": form, "can_mail": can_mail, "asked": asked})


def choose_password(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    """An admin's link is a row, so that it can be withdrawn. One from a mail or the command line is only signed."""
    user = User.objects.filter(pk=user_id, is_active=True).first()
    link = password_link_for(user, token) if user else None
    if user is None or not (link or default_token_generator.check_token(user, token)):
        raise Http404("This link has been used, withdrawn, or is too old. Ask an admin for a new one.")
    form = PasswordForm(request.POST or None)
    if form.is_valid():
        if link:
            use_password_link(link=link, password=form.cleaned_data["password"])
            user.refresh_from_db()
        else:
            set_password(user=user, password=form.cleaned_data["password"])
        return enter(request, user)
    return render(request, "sign_in/choose_password.html", {"form": form, "person": user})


urlpatterns = [
    path("sign-in/", sign_in, name="sign_in"),
    path("sign-in/demo/<username>/", demo_sign_in, name="demo_sign_in"),
    path("sign-out/", sign_out, name="sign_out"),
    path("setup/<token>/", setup, name="setup"),
    path("password/", forgot_password, name="forgot_password"),
    path("password/<int:user_id>/<token>/", refusing(choose_password), name="choose_password"),
]
