"""Access ends when it is taken away, and a limited token reads nothing beyond its job."""

import re
import secrets
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from tests.support.agents import careful
from tests.support.people import Person, a_case
from tests.support.processes import do_jobs
from tests.support.spans import a_turn, post_spans
from triage.actions.people import enrol, set_password
from triage.actions.tokens import create_token
from triage.models.password_links import PasswordLink
from triage.models.people import Member, User

PASSWORD = "a long enough phrase"
MEMBERS = "/p/shop/settings/members/"
PRIVATE = "the zebra invoice"


def limited(person, scope):
    person.token = create_token(by=person.member, name=scope, scope=scope)
    return person


def password_link(maker, person):
    return re.search(r"/password/\d+/[\w-]+/", maker.web.post(f"{MEMBERS}{person.member.pk}/password/").text)[0]


def invitation(maker):
    page = maker.web.post("/p/shop/settings/invitations/", {"meant_for": "QA", "role": "admin"})
    return re.search(r"/join/[\w-]+/", page.text)[0]


def statuses(*paths):
    return [Client().get(path).status_code for path in paths]


def facts(team, action):
    return [entry.facts for entry in team.project.audit.filter(action=action).order_by("id")]


def test_no_route_of_a_limited_token_gives_back_a_stored_session(team, serve_agent):
    stored = {"id": "s1", "final": PRIVATE, "flags": [{"reason": "other", "note": PRIVATE}]}
    team.author.post("/sessions", stored)
    theirs = team.author.post("/imports", {"messages": [{"role": PRIVATE, "content": "Hi"}]})["id"]
    team.approved(a_case(provenance={"kind": "production", "ref": "s1"}))
    team.author.post("/releases")
    team.admin.post("/agents", {"name": "agent", "url": serve_agent(careful)})
    sender, ci = limited(team.reviewer, "sessions"), limited(team.other_reviewer, "ci")
    flagged = sender.post("/sessions/s1/flags", {"reason": "complaint"})
    own, run = (
        sender.post("/imports", {"id": "s2", "final": "Hi"}),
        ci.post("/runs", {"agent": "agent", "release": "v1"}),
    )
    do_jobs()
    answers = [
        sender.get(f"/imports/{own['id']}"),
        sender.post("/sessions", stored),
        ci.post("/drafts", {"cases": [a_case()]}),
        *(ci.get(path) for path in ("/releases", "/releases/v1", f"/runs/{run['id']}")),
    ]
    assert flagged == {"id": "s1", "waiting": False}
    assert PRIVATE not in str([own, run, answers])
    assert PRIVATE in str(team.author.get(f"/imports/{theirs}"))
    assert sender.call("GET", f"/imports/{theirs}").status_code == 403
    assert len(team.author.post("/sessions/s1/flags", {"reason": "complaint"})["flags"]) == 2


@pytest.mark.parametrize("how", ["deactivated", "demoted", "demoted at the command line"])
def test_links_die_with_their_makers_right_and_stay_dead(team, how):
    maker = Person("second", "admin")
    links = password_link(maker, team.author), invitation(maker)
    others = password_link(team.admin, team.viewer), invitation(team.admin)
    assert statuses(*links) == [200, 200]
    if how == "deactivated":
        team.admin.web.post(f"{MEMBERS}{maker.member.pk}/active/")
    elif how == "demoted":
        team.admin.web.post(f"{MEMBERS}{maker.member.pk}/role/", {"role": "reviewer"})
    else:
        enrol(username="second", slug="shop", role="viewer")
    assert Client().post(links[0], {"password": PASSWORD}).status_code == 404
    enrol(username="second", slug="shop", role="admin")
    assert statuses(*links, *others) == [404, 404, 200, 200]
    assert facts(team, "invitation.revoked") == [{"role": "admin", "meant_for": "QA", "invited_by": "second"}]
    assert facts(team, "member.password_link_withdrawn") == [{"made_by": "second"}]


def test_an_invitation_whose_maker_was_demoted_before_the_upgrade_is_dead_too(team):
    link = invitation(Person("second", "admin"))
    Member.objects.filter(user__username="second").update(role="author")
    assert statuses(link) == [404]
    assert "Made by" not in team.admin.web.get(MEMBERS).text


def test_a_password_link_never_opens_a_project_that_its_maker_does_not_run(team):
    link = password_link(team.admin, team.author)
    Person("author", "admin", slug="elsewhere")
    assert statuses(link) == [404]


def test_a_password_link_ends_with_age_a_sign_in_or_its_persons_access(team):
    old = password_link(team.admin, team.viewer)
    PasswordLink.objects.update(made_at=timezone.now() - timedelta(days=3, seconds=1))
    unneeded, ended = password_link(team.admin, team.author), password_link(team.admin, team.reviewer)
    assert team.author.web
    team.admin.web.post(f"{MEMBERS}{team.reviewer.member.pk}/active/")
    assert statuses(old, unneeded, ended) == [404, 404, 404]


def test_a_password_link_is_listed_can_be_withdrawn_and_opens_only_its_own_account(team, client):
    link = password_link(team.admin, team.author)
    assert statuses(link.replace(f"/{team.author.member.user_id}/", f"/{team.admin.member.user_id}/")) == [404]
    page = team.admin.web.get(MEMBERS).text
    assert "Password link for author" in page
    assert link not in page
    team.admin.web.post(re.search(r"/p/shop/settings/password-links/\d+/withdraw/", page)[0])
    assert statuses(link) == [404]
    used = client.post(password_link(team.admin, team.author), {"password": PASSWORD}, follow=True)
    assert used.context["member"] == team.author.member
    assert facts(team, "member.password_link_used") == [{"made_by": "admin"}]


def test_a_token_has_one_allowance_however_it_is_spelt(team, settings):
    settings.RATE_LIMIT, token = "2/hour", team.author.token
    spellings = (f"Bearer {token}", f"bearer {token}", f"BEARER  {token}")
    answers = [Client().get("/api/v1/projects/shop/cases", headers={"Authorization": one}) for one in spellings]
    assert [answer.status_code for answer in answers] == [200, 200, 429]


def test_made_up_tokens_and_cookies_share_their_addresss_allowance(team, settings):
    settings.RATE_LIMIT, address = "2/hour", f"2001:db8::{secrets.token_hex(2)}"

    def stranger(path):
        made_up = {
            "Authorization": f"Bearer gld_{secrets.token_hex()}",
            "Cookie": f"golden_session={secrets.token_hex()}",
        }
        return Client(REMOTE_ADDR=address).get(path, headers=made_up).status_code

    paths = ["/api/v1/projects/shop/cases", "/sign-in/"] * 2
    assert [stranger(path) for path in paths] == [401, 200, 429, 429]
    assert team.author.web.get("/p/shop/", REMOTE_ADDR=address).status_code == 200


def test_a_made_up_token_does_not_lift_the_limit_on_a_strangers_form(db, client):
    sent = client.post("/sign-in/", {"username": "x" * 100_000}, headers={"Authorization": "Bearer x"})
    assert sent.status_code == 413


def test_sign_in_ignores_letter_case_unless_two_names_differ_only_by_it(db):
    def signs_in(name):
        return Client().post("/sign-in/", {"username": name, "password": PASSWORD}).status_code == 302

    for name in ("Tester", "Élève", "straße"):
        set_password(user=Person(name, "viewer").member.user, password=PASSWORD)
    User.objects.create_user("strasse", password=PASSWORD)
    assert [signs_in(name) for name in ("tESTER", "éLÈVE", "straße", "strasse", "STRASSE")] == [True] * 4 + [False]


def test_a_deactivated_person_is_told_so_and_a_stranger_is_told_nothing(team):
    person = team.author
    assert person.token
    team.admin.web.post(f"{MEMBERS}{person.member.pk}/active/")
    answers = [person.web.get("/"), person.web.get("/p/shop/cases/"), person.call("GET", "/cases")]
    for answer in (*answers, post_spans(person, a_turn("Where?", "Friday."))):
        assert "has ended" in answer.text
    assert "There is no project" in team.outsider.web.get("/p/shop/").text
    assert facts(team, "token.revoked") == [{"name": "test", "owner": "author"}]


def test_the_audit_log_says_whose_invitation_was_taken(team, client):
    client.post(invitation(team.admin), {"username": "new", "password": PASSWORD})
    assert facts(team, "invitation.made") == [{"role": "admin", "meant_for": "QA"}]
    assert facts(team, "invitation.accepted") == [{"role": "admin", "meant_for": "QA", "invited_by": "admin"}]
