"""Intents, suggestions and the audit log follow their sessions."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.core.test_habits import refund
from tests.support import talk
from tests.support.processes import do_jobs
from tests.support.sessions import a_session, send
from tests.support.tables import tables_holding
from triage.actions.first_set import save_survey
from triage.actions.jobs import claim
from triage.actions.rule_suggestions import save_search
from triage.clients.embeddings import FOLDER_VARIABLE
from triage.jobs import first_set as survey_job
from triage.jobs.erasure import enforce_retention
from triage.models.first_set import Intent, Survey
from triage.models.jobs import Job
from triage.models.rule_suggestions import RuleSearch

ALONE = "hollyhock password forgotten"


@pytest.fixture
def traffic(team, tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    kettles = [a_session(f"kettle-{number}", says="Refund my broken kettle") for number in range(4)]
    send(team.author, *kettles, a_session("alone", says=ALONE))
    team.author.post("/first-set", {"picks": 2})


def intents(team):
    return [(one["name"], one["sessions"], one["share"]) for one in team.viewer.get("/first-set")["intents"]]


def test_an_intent_outlives_its_typical_session_and_goes_with_its_last(team, traffic):
    do_jobs()
    team.admin.ok("DELETE", f"/sessions/{Intent.objects.get(size=4).centre.key}")
    assert intents(team) == [("refund broken kettle", 3, 0.75), (ALONE, 1, 0.25)]
    intent = Intent.objects.get(size=3)
    assert intent.placements.get(offered_as="centre").session == intent.centre
    team.admin.ok("DELETE", "/sessions/alone")
    assert intents(team) == [("refund broken kettle", 3, 1)]


def test_an_intent_loses_a_word_that_a_later_copy_of_its_session_lacks(team, traffic):
    do_jobs()
    send(team.author, a_session("alone", says="My password is forgotten"))
    assert intents(team)[1][0] == "password forgotten"


def test_retention_takes_a_sessions_words_and_id_too_and_lets_it_be_sent_again(team, traffic):
    do_jobs()
    team.author.post("/sessions/alone/flags", {"reason": "other"})
    team.project.sessions.filter(key="alone").update(received_at=timezone.now() - timedelta(days=31))
    team.admin.put("/redaction", {"patterns": [], "exceptions": [], "retention_days": 30})
    enforce_retention()
    do_jobs()
    assert tables_holding("ollyhock", "alone") == set()
    assert send(team.author, a_session("alone"))["created"] == 1


def test_a_survey_that_was_under_way_stores_nothing_that_has_since_gone(team, traffic):
    survey, lease = Survey.objects.get(), claim(Job.objects.get(name="survey_traffic").pk)
    requests = survey_job._requests(team.project)
    found = survey_job._cluster(survey, requests, survey_job._vectors(list(requests.values()))[0])
    team.admin.ok("DELETE", f"/sessions/{found[0][0].centre.key}")
    team.author.post("/sessions/alone/redactions", {"text": "hollyhock"})
    save_survey(lease, survey, found, "")
    assert intents(team) == [("refund broken kettle", 3, 0.75), ("password forgotten", 1, 0.25)]


def test_a_search_for_rules_that_was_under_way_stores_nothing(team):
    talk.send(team.author, one=refund(1))
    team.viewer.get("/house-rule-suggestions")
    search, lease = RuleSearch.objects.get(), claim(Job.objects.get(name="search_for_rules").pk)
    team.admin.ok("DELETE", "/sessions/one")
    save_search(lease, search, [], [], "")
    assert not RuleSearch.objects.exists()


def test_a_name_redacted_in_a_sessions_id_leaves_the_audit_log_and_does_not_come_back(team):
    session = a_session("hollyhock:ann@example.org", says="Ask hollyhock")
    send(team.author, session)
    key = team.project.sessions.get().key
    team.author.post(f"/sessions/{key}/flags", {"reason": "other"})
    renamed = team.author.post(f"/sessions/{key}/redactions", {"text": "hollyhock"})["id"]
    assert send(team.author, session | {"status": "closed"})["updated"] == 1
    assert tables_holding("ollyhock") == set()
    assert team.project.audit.get(action="session.flagged").subject == renamed == team.project.sessions.get().key
