"""Getting in: set-up, invitations, passwords, deactivation and tokens."""

import re
import secrets
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from tests.support.people import Person, a_case
from tests.support.processes import do_jobs
from triage.actions.people import set_password
from triage.actions.tokens import create_token
from triage.models.invitations import Invitation
from triage.models.tokens import ApiToken
from triage.queries.people import setup_path

PASSWORD = "a long enough phrase"


def link_in(text, start):
    return re.search(rf"/{start}/[\w/-]+/", text if isinstance(text, str) else text.decode())[0]


def invitation(team, role="reviewer"):
    return link_in(
        team.admin.web.post("/p/shop/settings/invitations/", {"meant_for": "QA", "role": role}).content, "join"
    )


def sign_in(name, password=PASSWORD, **more):
    return Client().post("/sign-in/", {"username": name, "password": password, **more})


def test_the_setup_link_makes_the_first_admin_once(db, client):
    path, form = setup_path(), {"username": "first", "password": PASSWORD, "name": "Shop bot", "team_size": "pair"}
    assert b"one-time link" in client.get("/", follow=True).content
    assert client.post("/setup/guess/", form).status_code == 404
    assert b"first green run" in client.post(path, form, follow=True).content
    assert Client().post(path, form | {"username": "second"}).status_code == 404


def test_one_click_sign_in_exists_in_demo_mode_only(db, client, settings):
    user = Person("demo-pm", "author", slug="demo").member.user
    user.is_demo = True
    user.save()
    Person("real", "admin", slug="demo")
    assert client.post("/sign-in/demo/demo-pm/").status_code == 404
    settings.DEMO = True
    assert [client.post(f"/sign-in/demo/{name}/").status_code for name in ("real", "demo-pm")] == [404, 302]


def test_an_invitation_makes_one_account_with_its_role(team, client):
    path = invitation(team)
    assert b"is taken" in client.post(path, {"username": "ADMIN", "password": PASSWORD}).content
    assert (
        client.post(path, {"username": "new", "password": PASSWORD}, follow=True).context["member"].role == "reviewer"
    )
    assert Client().get(path).status_code == 404


def test_someone_with_an_account_joins_by_the_same_link_until_it_expires(team):
    first, second = invitation(team, "viewer"), invitation(team, "admin")
    assert team.outsider.web.post(first).url == "/p/shop/"
    assert team.outsider.web.post(second).status_code == 409
    Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert Client().get(second).status_code == 404


def test_an_admin_s_reset_link_works_once_and_only_within_their_own_projects(team, client):
    path = link_in(
        team.admin.web.post(f"/p/shop/settings/members/{team.author.member.pk}/password/").content, r"password/\d+"
    )
    assert client.post(path, {"password": PASSWORD}).status_code == 302
    assert Client().get(path).status_code == 404
    assert sign_in("author", next="https://example.com/").url == "/"
    in_two = Person("outsider", "viewer")
    assert team.admin.web.post(f"/p/shop/settings/members/{in_two.member.pk}/password/").status_code == 403


def test_a_forgotten_password_is_reset_by_mail_without_saying_who_exists(team, client, settings, mailoutbox):
    settings.EMAIL_URL, address = "smtp://127.0.0.1", f"{secrets.token_hex(4)}@example.com"
    set_password(user=team.author.member.user, password="the old one is lost")
    team.author.web.post("/account/", {"email": address})
    for asked in (address.upper(), "nobody@example.com"):
        assert b"on its way" in client.post("/password/", {"name_or_email": asked}).content
    do_jobs()
    [mail] = mailoutbox
    client.post(link_in(mail.body, r"password/\d+"), {"password": PASSWORD})
    assert sign_in("author").status_code == 302


def test_changing_a_password_needs_the_current_one(team):
    set_password(user=team.author.member.user, password="the old one")
    assert team.author.web.post("/account/password/", {"current": "guess", "password": PASSWORD}).status_code == 403
    team.author.web.post("/account/password/", {"current": "the old one", "password": PASSWORD})
    assert sign_in("author").status_code == 302


def test_sign_in_is_throttled_after_ten_failures(db):
    name = f"user-{secrets.token_hex(4)}"
    set_password(user=Person(name, "viewer").member.user, password=PASSWORD)
    assert {sign_in(name.upper(), "guess").status_code for _ in range(10)} == {200}
    assert sign_in(name).status_code == 429


def test_deactivating_ends_access_and_keeps_reviews(team):
    team.approved(a_case())
    path = f"/p/shop/settings/members/{team.reviewer.member.pk}/active/"
    team.admin.web.post(path)
    assert (team.reviewer.call("GET", "/cases").status_code, team.reviewer.web.get("/p/shop/").status_code) == (
        401,
        404,
    )
    team.author.post("/releases")
    assert '"reviewer"' in team.viewer.get("/releases/v1")["files"]["v1.manifest.json"]
    team.admin.web.post(path, {"active": ""})
    assert (team.reviewer.call("GET", "/cases").status_code, team.reviewer.web.get("/p/shop/").status_code) == (
        401,
        200,
    )


@pytest.mark.parametrize(("change", "form"), [("active", {}), ("role", {"role": "viewer"})])
def test_a_project_keeps_its_last_admin(team, change, form):
    assert team.admin.web.post(f"/p/shop/settings/members/{team.admin.member.pk}/{change}/", form).status_code == 409


def test_a_token_is_shown_once_stored_hashed_and_can_be_revoked(team):
    page = team.author.web.post("/p/shop/settings/tokens/", {"name": "CI", "scope": "full"}).content.decode()
    team.author.token = re.search(r"gld_\w+", page)[0]
    assert (
        team.author.token
        not in str(list(ApiToken.objects.values())) + team.author.web.get("/p/shop/settings/tokens/").text
    )
    assert team.author.get("/cases")["count"] == 0
    path = f"/p/shop/settings/tokens/{ApiToken.objects.get().pk}/revoke/"
    assert team.reviewer.web.post(path).status_code == 404
    team.author.web.post(path)
    assert team.author.call("GET", "/cases").status_code == 401


@pytest.mark.parametrize(("scope", "sends", "fetches"), [("sessions", 200, 403), ("ci", 403, 200)])
def test_a_limited_token_does_its_one_job_and_cannot_review(team, scope, sends, fetches):
    team.submitted(a_case())
    admin = team.admin
    admin.token = create_token(by=admin.member, name="limited", scope=scope)
    assert admin.call("POST", "/sessions", {"final": "Hello."}).status_code == sends
    assert admin.call("GET", "/releases").status_code == fetches
    assert (admin.review("refund-late").status_code, admin.call("GET", "/sessions").status_code) == (403, 403)


def test_the_audit_log_is_filtered_and_exported_as_text(team):
    team.approved(a_case("-1"))
    query = "?actor=reviewer&action=approval+given&since=2020-01-01"
    assert [entry.subject for entry in team.viewer.web.get(f"/p/shop/settings/audit/{query}").context["page"].rows] == [
        "-1"
    ]
    _, row = team.viewer.web.get(f"/p/shop/settings/audit.csv{query}").text.splitlines()
    assert '"reviewer","version.approval_given",' in row
    assert team.viewer.web.get("/p/shop/settings/audit/?since=soon").status_code == 422
