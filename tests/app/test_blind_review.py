"""The second reviewer cannot tell from any screen what the first one said."""

import difflib
import json
import re

import pytest
from django.db import transaction

from tests.support.crawl import screens_of
from tests.support.people import a_case
from triage.actions.failure_modes import mode_named
from triage.models.cases import Case
from triage.models.reminders import Event
from triage.models.reviews import Review
from triage.queries.reminders import news_in, reminders_of

ID = "refund-late"
CARD = f"/p/shop/case/{ID}/"
#: What the crawl, which takes one address for each route, would pass by.
ALSO = [
    *(f"cases/?state={state}" for state in ("in_review", "disputed")),
    *(f"case/{key}/{tab}" for key in (ID, "changed", "old", "rule") for tab in ("", "versions/", "history/")),
    *(f"settings/audit/?action={word}" for word in ("disput", "approv", "comment")),
    "cases/export.csv?state=disputed",
    "settings/audit.csv",
    "disputes/?ended",
    "releases/preview/?all",
]
_TALK = [{"role": "user", "content": "Refund order 7."}, {"role": "assistant", "content": "Refunded."}]
_TOKENS_AND_TIMES = re.compile(r"[A-Za-z0-9]{64}|<time.*?</time>")


def with_changes_of_every_kind(team):
    """A new case from a session, with a mark riding on it; a new version; a retirement; a house rule."""
    team.author.post("/sessions", json.dumps({"id": "s1", "messages": _TALK}))
    team.author.post("/cases", a_case())
    team.author.post(f"/cases/{ID}/known-failure", {"reason": "Fix due."})
    team.author.post(f"/cases/{ID}/submit")
    Case.objects.update(source=team.project.sessions.get(), owner=team.other_reviewer.member.user)
    mode_named(by=team.author.member, name="Refunds late")[0].cases.add(Case.objects.get())
    team.submitted({"id": "rule", "house_rule": True, "expect": {"tools_not_called": ["delete"]}})
    for key in ("changed", "old"):
        team.approved(a_case(key))
    team.author.post("/releases")
    team.author.put("/cases/changed", {"case": a_case("changed", severity="low"), "base_version": 1, "reason": "So."})
    team.author.post("/cases/changed/submit")
    team.author.post("/cases/old/retirement", {"reason": "Gone."})
    return [(ID, 1, "version"), ("rule", 1, "version"), ("changed", 2, "version"), ("old", 1, "retirement")]


def pages_after(team, changes, verdict, addresses):
    with transaction.atomic():
        for key, number, subject in changes:
            assert team.reviewer.review(key, verdict, number, subject=subject, comment=verdict).status_code == 200
        for dispute in Review.objects.filter(verdict="dispute"):
            team.author.post(f"/disputes/{dispute.pk}/replies", {"text": "I disagree."})
            if dispute.proposal.case.key == "changed":
                team.admin.post(f"/disputes/{dispute.pk}/settle", {"upheld": False, "reason": "It is fine."})
        pages = {address: team.other_reviewer.web.get(address, follow=True) for address in addresses}
        transaction.set_rollback(True)
    assert [address for address, page in pages.items() if page.status_code != 200] == []
    return {address: _TOKENS_AND_TIMES.sub("", page.text).splitlines() for address, page in pages.items()}


@pytest.mark.standalone
def test_every_screen_is_the_same_after_an_approval_and_after_a_dispute(team):
    changes = with_changes_of_every_kind(team)
    assert team.admin.token and team.reviewer.token
    addresses = {*screens_of(team.other_reviewer).values(), *(f"/p/shop/{path}" for path in ALSO)}
    assert len(addresses) > 50
    approved, disputed = (pages_after(team, changes, verdict, addresses) for verdict in ("approve", "dispute"))
    telling = [line for one in addresses for line in difflib.unified_diff(approved[one], disputed[one], one, n=0)]
    assert not telling, "\n".join(telling)


def signs_of_a_dispute(person):
    signs = {"cases/": "?state=disputed", "cases/?state=disputed": CARD, f"case/{ID}/": "Too loose."}
    signs |= {"reviews/": "Too loose.", "settings/audit.csv": "version.disputed"}
    return {sign in person.web.get(f"/p/shop/{path}").text for path, sign in signs.items()}


def test_a_dispute_shows_to_all_but_those_who_have_yet_to_review_and_in_the_apis_state(team):
    team.submitted(a_case())
    team.reviewer.review(ID, "dispute", comment="Too loose.")
    me = team.other_reviewer
    assert [signs_of_a_dispute(one) for one in (team.author, team.reviewer, me)] == [{True}, {True}, {False}]
    assert (me.get(f"/cases/{ID}")["state"], me.get("/cases?state=disputed")["count"]) == ("disputed", 1)
    me.review(ID)
    assert signs_of_a_dispute(me) == {True}


def test_an_admin_can_turn_blind_review_off_and_that_is_audited(team):
    team.submitted(a_case())
    team.reviewer.review(ID, "dispute", comment="Too loose.")
    path, form = "/p/shop/settings/save/", {"name": "Shop", "team_size": "team"}
    assert team.reviewer.web.post(path, form | {"blind_review": "off"}).status_code == 403
    team.admin.web.post(path, form)
    assert signs_of_a_dispute(team.other_reviewer) == {False}
    team.admin.web.post(path, form | {"blind_review": "off"})
    assert signs_of_a_dispute(team.other_reviewer) == {True}
    assert team.project.audit.get(action="project.blind_review_changed").facts == {"blind_review": False}


@pytest.mark.parametrize("verdict", ["approve", "dispute"])
def test_no_refusal_tells_the_verdict(team, verdict):
    team.submitted(a_case())
    team.reviewer.review(ID, verdict, comment="Words.")
    me = team.other_reviewer
    assert me.web.get(f"/p/shop/disputes/{Review.objects.get().pk}/").status_code == 403
    [refused] = me.post("/bulk/tag", {"cases": [ID], "add": ["billing"], "reason": "Tagging."})["refused"]
    assert refused["reason"].startswith("Someone has reviewed version 1.")


def test_no_reminder_tells_a_dispute_to_an_owner_who_has_yet_to_review(team):
    team.submitted(a_case())
    team.author.post("/bulk/assign", {"cases": [ID], "owner": "other"})
    team.reviewer.review(ID, "dispute", comment="Too loose.")
    [news] = news_in(team.project, team.project.audit.filter(action="version.disputed"))
    assert news.people == [team.author.member.user]
    assert Event.DISPUTE not in reminders_of(team.project).by_webhook


def test_no_reminder_asks_an_earlier_writer_to_review(team):
    team.reviewer.post("/cases", a_case())
    team.reviewer.post(f"/cases/{ID}/submit")
    team.author.put(f"/cases/{ID}", {"case": a_case(title="It's late"), "base_version": 1, "reason": "A typo."})
    team.author.post(f"/cases/{ID}/submit")
    news = news_in(team.project, team.project.audit.filter(action="case.submitted"))
    assert [person.username for one in news for person in one.people] == ["admin", "other"]
