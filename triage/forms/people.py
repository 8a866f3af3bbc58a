from django import forms
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.password_validation import validate_password
from django.http import HttpRequest, QueryDict

from triage.forms.projects import ProjectForm
from triage.models.people import Role
from triage.queries.people import usernames_like

ROLES = [
    (Role.VIEWER, "Viewer: reads everything"),
    (Role.AUTHOR, "Author: triages, writes cases, starts runs"),
    (Role.REVIEWER, "Reviewer: also approves and disputes"),
    (Role.ADMIN, "Admin: also manages people and agents"),
]


class SignInForm(AuthenticationForm):
    error_messages = {**AuthenticationForm.error_messages, "invalid_login": "That user name or password is wrong."}

    def __init__(self, request: HttpRequest, data: QueryDict | None) -> None:
        super().__init__(request, data)
        self.fields["username"].label = "User name"

    def clean_username(self) -> str:
        """The name as it is stored, if only one differs from it by letter case alone."""
        typed: str = self.cleaned_data["username"]
        alike = usernames_like(typed)
        return alike[0] if len(alike) == 1 else typed


class PasswordForm(forms.Form):
    password = forms.CharField(
        strip=False,
        validators=[validate_password],
        help_text="At least 8 characters.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class SetupForm(PasswordForm, ProjectForm):
    username = forms.CharField(label="Your user name", max_length=150, widget=forms.TextInput({"autofocus": True}))
    field_order = ["username", "password"]


class RoleForm(forms.Form):
    role = forms.ChoiceField(choices=ROLES, initial=Role.AUTHOR, widget=forms.RadioSelect)


class InvitationForm(RoleForm):
    meant_for = forms.CharField(label="Who is it for?", max_length=100)
    field_order = ["meant_for"]


class ProfileForm(forms.Form):
    name = forms.CharField(label="Your name", max_length=150, required=False)
    email = forms.EmailField(label="E-mail address", required=False, help_text="For reminders and password resets.")


class JoinForm(PasswordForm, ProfileForm):
    username = forms.CharField(label="User name", max_length=150)
    field_order = ["username", "password"]


class PasswordChangeForm(PasswordForm):
    current = forms.CharField(label="Current password", strip=False, widget=forms.PasswordInput)
    field_order = ["current"]

    def __init__(self, data: QueryDict | None = None) -> None:
        super().__init__(data)
        self.fields["password"].label = "New password"


class ForgottenForm(forms.Form):
    name_or_email = forms.CharField(label="User name or e-mail address", max_length=254)
