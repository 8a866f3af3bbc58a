from typing import Any

from django import forms

from triage.core.connections.git_remotes import RELEASE, Destination
from triage.core.errors import InvalidInput
from triage.forms.base import cleaned, text_area
from triage.models.publishing import Repo

_SECRET = {"autocomplete": "off", "spellcheck": "false", "class": "code"}


class RepoForm(forms.Form):
    url = forms.CharField(
        label="Address",
        max_length=500,
        help_text="Such as https://host/team/repo.git, git@host:team/repo.git, or a path on this server.",
    )
    folder = forms.CharField(help_text="Golden writes a release's files here, and touches no other.")
    branch = forms.CharField(help_text=f"{RELEASE} stands for the release's name, so that each has its own branch.")
    base = forms.CharField(label="Start from", required=False, help_text="Left empty, the repo's default branch.")
    automatic = forms.BooleanField(label="Publish each release as soon as it is made", required=False)
    secret = forms.CharField(
        label="Token or private key",
        required=False,
        widget=text_area(2, **_SECRET),
        help_text="For HTTPS, a token that may push. For SSH, a deploy key with no passphrase. Never shown again.",
    )
    username = forms.CharField(
        label="User name",
        required=False,
        widget=forms.TextInput({"autocomplete": "off"}),
        help_text="Only if your host wants one with the token.",
    )
    pull_requests = forms.ChoiceField(
        label="Open pull requests",
        required=False,
        choices=[
            ("auto", "If the host is seen to be GitHub or GitLab"),
            ("github", "On GitHub, or GitHub Enterprise"),
            ("gitlab", "On GitLab"),
            ("off", "Never: only push the branch"),
        ],
    )
    api_token = forms.CharField(
        label="Token for pull requests",
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="Needed with SSH. With HTTPS, only if the token above may not open them. Never shown again.",
    )
    api_url = forms.CharField(
        label="API address",
        required=False,
        max_length=500,
        help_text="Only if it is not at the usual place on the repo's host.",
    )
    forget_secret = forms.BooleanField(label="Remove the stored tokens and key", required=False)
    host_keys = forms.CharField(
        label="SSH host keys",
        required=False,
        widget=text_area(2, **_SECRET),
        help_text="Lines as in known_hosts. Left empty, the key seen at the first push is kept and then required.",
    )

    @classmethod
    def showing(cls, repo: Repo | None) -> "RepoForm":
        stored = {"url": repo.url, "host_keys": repo.host_keys} if repo else {}
        form = cls(initial=(repo.destination if repo else Destination()).model_dump() | stored)
        for name in ("secret", "api_token"):
            if repo and name in repo.secret_names:
                form.fields[name].widget.attrs["placeholder"] = "One is stored. Leave this empty to keep it."
        if not (repo and repo.sealed_secrets):
            del form.fields["forget_secret"]
        return form

    def arguments(self) -> dict[str, Any]:
        """For `save_repo`."""
        values = cleaned(self)
        values["pull_requests"] = values["pull_requests"] or None
        try:
            destination = Destination.from_json({name: values[name] for name in Destination.model_fields})
        except InvalidInput as error:
            problems = (problem.partition(": ") for problem in error.problems)
            raise InvalidInput(*(f"{self[name].label} {cause}." for name, _, cause in problems)) from None
        if_empty = "" if values["forget_secret"] else None
        return {name: values[name] for name in ("url", "username", "host_keys")} | {
            "destination": destination,
            "secret": values["secret"] or if_empty,
            "api_token": values["api_token"] or if_empty,
        }
