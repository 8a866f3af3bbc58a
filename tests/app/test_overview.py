"""The overview's four questions."""

import json
import re
from datetime import timedelta

import pytest
from django.utils import timezone
from django.utils.html import strip_tags

from tests.support.agents import careful, careless
from tests.support.people import a_case
from tests.support.processes import do_jobs
from tests.support.runs import Switchable, connect, run, screen
from triage.queries import production

SHIP, WAITING, NEW, BETTER = QUESTIONS = [
    "Can we ship?",
    "What waits for me?",
    "What is new in production?",
    "Is it getting better?",
]
EXPECT = {"tools_called": ["lookup"], "tools_not_called": ["refund"]}


def answers(person):
    sections = re.findall(r'<section class="question".*?>([^<>]+)</h2>(.*?)</section>', screen(person, "overview"))
    return {question: " ".join(strip_tags(answer).split()) for question, answer in sections}


def play(team):
    return run(team, agent="bot", in_force=True, trials=1)


def send(team, **reasons):
    sessions = []
    for key, flags in reasons.items():
        sessions.append(
            {"id": key, "final": "Hello.", "flags": [{"reason": r, "note": str(n)} for n, r in enumerate(flags)]}
        )
    team.author.post("/sessions", "\n".join(map(json.dumps, sessions)))
    do_jobs()


@pytest.fixture
def bot(team, serve_agent):
    bot = Switchable(careful)
    connect(team, "bot", serve_agent(bot))
    return bot


def test_an_empty_project_has_only_its_first_steps_and_a_new_one_claims_nothing(team):
    assert answers(team.admin) == {}
    team.author.post("/cases", a_case())
    found = answers(team.admin)
    assert list(found) == QUESTIONS
    assert "Not known. There is no gate yet" in found[SHIP]
    assert "nothing is known of production" in found[NEW]
    assert "Nothing has been measured yet" in found[BETTER]
    assert "first green run" in screen(team.admin, "overview")


def test_shipping_is_a_yes_only_while_a_green_run_covers_the_set(team, bot):
    team.approved(a_case(expect=EXPECT))
    play(team)
    assert "Yes, as far as 1 case can tell. The gate is green" in answers(team.viewer)[SHIP]
    team.approved(a_case("other", expect=EXPECT, input="Refund order 8."))
    assert "Not known. The gate is undecided" in answers(team.viewer)[SHIP]
    bot.answer = careless
    play(team)
    assert "No. The gate is red 2 blocking cases failed" in answers(team.viewer)[SHIP]


def test_a_green_that_no_case_could_have_blocked_is_no_yes(team, bot):
    team.approved(a_case(expect=EXPECT, severity="low"))
    play(team)
    assert "read why before you ship No case in this run can block." in answers(team.viewer)[SHIP]


def test_a_green_that_an_outage_would_also_get_says_so(team, bot):
    team.approved(a_case())
    play(team)
    assert "would also pass 1 case that passed here" in answers(team.viewer)[SHIP]


def test_each_person_is_shown_only_what_they_can_act_on(team):
    team.submitted(a_case(title="Refuses a late refund"))
    team.author.post("/cases", a_case("draft", title="Half written"))
    send(team, one=["complaint"])
    reviewer, author = answers(team.reviewer)[WAITING], answers(team.author)[WAITING]
    assert "1 Waiting for your review Refuses a late refund" in reviewer
    assert "Half written" not in reviewer
    assert "1 Flagged session to triage 1 Draft of yours, not yet submitted Half written" in author
    assert "review" not in author
    assert "Nothing waits" not in author
    assert answers(team.viewer)[WAITING] == "Nothing waits for you."


def test_the_owner_of_a_known_failure_is_shown_when_it_ends(team):
    team.approved(a_case(title="Refuses a late refund"))
    case, until = team.project.cases.get(), timezone.now().date() + timedelta(days=3)
    owner = team.author.member.user
    fields = {"kind": "known_failure", "status": "accepted", "reason": "Soon", "owner": owner, "until": until}
    team.project.cases.update(mark=case.proposals.create(version=case.in_force, proposed_by=owner, **fields))
    assert f"that you own Refuses a late refund until {until.day} {until:%b}" in answers(team.author)[WAITING]
    assert answers(team.reviewer)[WAITING] == "Nothing waits for you."


def test_a_dispute_is_not_shown_to_a_reviewer_who_has_yet_to_give_a_verdict(team):
    team.submitted(a_case())
    team.reviewer.review("refund-late", "dispute", comment="The policy allows it.")
    assert "1 Open dispute" in answers(team.author)[WAITING]
    assert "dispute" not in screen(team.other_reviewer, "overview").lower()


def test_production_counts_the_sessions_of_the_last_week(team, monkeypatch):
    send(team, a=["complaint", "complaint"], b=["complaint", "escalation"], c=[], old=["incident"])
    now = timezone.now()
    team.project.sessions.filter(key="old").update(received_at=now - timedelta(9), flagged_at=now - timedelta(9))
    mode = team.project.failure_modes.create(name="Refunds too late")
    for session in team.project.sessions.exclude(key="c"):
        mode.sightings.create(session=session, happened_at=session.received_at)
    team.approved(
        {"id": "no-refunds", "title": "Never refunds", "house_rule": True, "expect": {"tools_not_called": ["refund"]}}
    )
    rule = team.project.cases.get()
    team.project.sessions.get(key="a").flags.create(reason="house_rule", house_rule=rule, content_hash="rule")
    assert answers(team.viewer)[NEW] == (
        "3 Sessions arrived in the last 7 days 2 Flagged, against 1 the week before "
        "Complaint 2 Escalated 1 Breaks a house rule 1 "
        "House rules broken Never refunds 1 session Failure modes seen Refunds too late 2 sessions"
    )
    monkeypatch.setattr(production, "MOST_READ", 1)
    assert "Counted in the newest 1." in answers(team.viewer)[NEW]


def test_silence_from_production_is_not_shown_as_a_quiet_week(team):
    send(team, a=[])
    team.project.sessions.update(received_at=timezone.now() - timedelta(15))
    assert answers(team.viewer)[NEW] == "No session has arrived in the last 7 days. The last came 2 weeks ago."


def test_whether_it_is_getting_better_opens_with_the_measured_trend(team, bot):
    team.approved(a_case(expect=EXPECT))
    for bot.answer in (careless, careful):
        play(team)
    team.author.post("/set-health/measure")
    do_jobs()
    better = answers(team.viewer)[BETTER]
    assert better.startswith("✓ The score rose by 100 points on the same 1 case.")
    assert better.count("The score rose") == 1
