"""A person's own name, e-mail address and password."""

from django.contrib.auth import update_session_auth_hash
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from triage.actions.people import set_password, update_profile
from triage.core.errors import Forbidden
from triage.forms.base import cleaned
from triage.forms.people import PasswordChangeForm, ProfileForm
from triage.views.base import Request, done, signed_in
from triage.views.limits import within
from triage.views.sign_in import SIGN_IN_RATE


def account(request: Request) -> HttpResponse:
    user = request.user
    if request.method == "POST":
        update_profile(user=user, **cleaned(ProfileForm(request.POST)))
        return done(request, reverse("account"), "Saved.")
    profile = ProfileForm(initial={"name": user.first_name, "email": user.email})
    return render(request, "profile/profile.html", {"profile": profile, "password": PasswordChangeForm()})


@require_POST
def account_password(request: Request) -> HttpResponse:
    values = cleaned(PasswordChangeForm(request.POST))
    if not within(SIGN_IN_RATE, "password", request.user.username):
        raise Forbidden("Too many attempts. Try again in 15 minutes.")
    if not request.user.check_password(values["current"]):
        raise Forbidden("That is not your current password.")
    set_password(user=request.user, password=values["password"])
    update_session_auth_hash(request, request.user)
    return done(request, reverse("account"), "Your password is changed, and your other browsers are signed out.")


urlpatterns = [
    path("account/", signed_in(account), name="account"),
    path("account/password/", signed_in(account_password), name="account_password"),
]
