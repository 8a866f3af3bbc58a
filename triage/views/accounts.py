"""Signing in and out, the first admin, and choosing a password."""

from django.conf import settings
from django.contrib.auth import login, logout
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.tokens import default_token_generator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.crypto import constant_time_compare
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from triage.actions.people import set_password, set_up
from triage.core.errors import Refusal
from triage.forms.people import PasswordForm, SetupForm
from triage.models.people import User
from triage.queries.lookup import one
from triage.queries.people import demo_members, setup_path


def _enter(request: HttpRequest, user: User) -> HttpResponse:
    login(request, user, backend="django.contrib.auth.backends.ModelBackend")
    wanted = request.POST.get("next", "")
    is_ours = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, {request.get_host()})
    return redirect(wanted if is_ours else "home")


def sign_in(request: HttpRequest) -> HttpResponse:
    form = AuthenticationForm(request, request.POST or None)
    if form.is_valid():
        return _enter(request, form.get_user())
    context = {
        "form": form,
        "next": request.POST.get("next") or request.GET.get("next", ""),
        "needs_setup": setup_path() is not None,
    }
    return render(request, "accounts/sign_in.html", context)


@require_POST
def demo_sign_in(request: HttpRequest, username: str) -> HttpResponse:
    if not settings.DEMO:
        raise Http404
    return _enter(request, one(demo_members(), "such demo user", user__username=username).user)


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
            return _enter(request, set_up(project_name=values.pop("name"), **values).user)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
    return render(request, "accounts/setup.html", {"form": form})


def choose_password(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    user = User.objects.filter(pk=user_id, is_active=True).first()
    if user is None or not default_token_generator.check_token(user, token):
        raise Http404("This link has been used, or is too old. Ask an admin for a new one.")
    form = PasswordForm(request.POST or None)
    if form.is_valid():
        set_password(user=user, password=form.cleaned_data["password"])
        return _enter(request, user)
    return render(request, "accounts/choose_password.html", {"form": form, "person": user})


urlpatterns = [
    path("sign-in/", sign_in, name="sign_in"),
    path("sign-in/demo/<username>/", demo_sign_in, name="demo_sign_in"),
    path("sign-out/", sign_out, name="sign_out"),
    path("setup/<token>/", setup, name="setup"),
    path("password/<int:user_id>/<token>/", choose_password, name="choose_password"),
]
