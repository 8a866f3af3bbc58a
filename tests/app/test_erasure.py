import json
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import connection
from django.utils import timezone

from tests.support.agents import careless
from tests.support.people import a_case
from tests.support.processes import do_jobs
from tests.support.runs import screen
from tests.support.sessions import a_session, send
from tests.support.tables import tables_holding
from triage.actions.cases import create_case
from triage.core.cases.case import CaseSpec
from triage.jobs.erasure import enforce_retention
from triage.models.agents import CannedCase
from triage.models.flags import EarlyFlag
from triage.models.sessions import Session


def case_from_session(team, **fields):
    spec = CaseSpec.from_json(a_case(provenance={"kind": "production", "ref": "s1"}, **fields))
    return create_case(by=team.author.member, spec=spec, source=Session.objects.get(key="s1"))


def test_an_erased_session_is_in_no_table_and_its_case_keeps_the_reference(transactional_db, team):
    flags = [{"reason": "other", "note": "zygomorphic"}]
    send(team.author, a_session(says="My zygomorphic order", flags=flags), a_session("s2"))
    case_from_session(team)
    assert {"triage_session", "triage_flag", "session_search"} <= tables_holding("zygomorphic")
    assert team.reviewer.call("DELETE", "/sessions/s1").status_code == 403
    team.admin.ok("DELETE", "/sessions/s1")
    assert tables_holding("ygomorphic") == set()
    if connection.vendor == "sqlite":
        file = Path(connection.settings_dict["NAME"])
        assert not any(b"ygomorphic" in part.read_bytes() for part in file.parent.glob(f"{file.name}*"))
    assert [session["id"] for session in team.viewer.get("/sessions?q=order")["items"]] == ["s2"]
    assert team.viewer.get("/cases/refund-late")["case"]["provenance"]["ref"] == "s1"
    assert team.viewer.web.get(team.project.url("case", "refund-late")).status_code == 200


def test_erasing_a_session_also_drops_the_words_of_a_copy_that_it_superseded(team):
    send(team.author, a_session(says="A palimpsest"), a_session("copy", says="A palimpsest"))
    Session.objects.filter(key="copy").delete()
    team.admin.ok("DELETE", "/sessions/s1")
    assert tables_holding("alimpsest") == set()


def test_a_purged_case_is_in_no_table_and_its_releases_are_withdrawn(transactional_db, team, serve_agent):
    team.approved(a_case("other"))
    team.author.post("/releases")
    send(team.author, a_session(says="Refund the quincunx."))
    case_from_session(team, input="Refund the quincunx.", title="A quincunx")
    team.author.post("/cases/refund-late/submit")
    team.approve("refund-late", comment="The quincunx is right.")
    team.author.post("/cases", a_case("typo", parent="refund-late", input="Refnd the quincunx."))
    team.author.post("/releases")
    team.admin.post("/agents", {"name": "a", "kind": "http", "url": serve_agent(careless)})
    run = team.author.post("/runs", {"agent": "a", "release": "v2", "trials": 1})
    do_jobs()
    CannedCase.objects.create(agent=team.project.agents.get(), key="refund-late", count=1, entries=["A quincunx?"])
    assert {"triage_version", "triage_releasefile", "triage_review"} <= tables_holding("quincunx")
    assert "v2" in team.admin.web.get(team.project.url("case_purge", "refund-late")).text

    purged = team.admin.post("/cases/refund-late/purge", {"confirm": "refund-late", "erase_source": True})

    assert purged == {"purged": ["refund-late", "typo"], "withdrawn": ["v2"]}
    assert tables_holding("quincunx") == set()
    for path in ("/releases/v2.jsonl", "/releases/v2", "/releases/latest"):
        assert team.viewer.call("GET", path).status_code == 409
    assert team.author.call("POST", "/runs", {"agent": "a", "release": "v2"}).status_code == 409
    assert team.viewer.call("GET", "/releases/v1.jsonl").status_code == 200
    assert team.viewer.get(f"/runs/{run['id']}")["gate"] == "red"
    for route in (["release", "v2"], ["releases"], ["run", run["id"]], ["runs"], ["overview"], ["cases"], ["audit"]):
        assert team.admin.web.get(team.project.url(*route)).status_code == 200
    assert team.author.post("/releases")["name"] == "v3"
    assert team.project.audit.get(action="case.purged").actor == team.admin.member.user


def test_a_purge_also_withdraws_releases_that_hold_the_case_as_retired(team):
    for key in ("old", "Old", "other"):
        team.approved(a_case(key))
    for key in ("Old", "old"):
        team.author.post(f"/cases/{key}/retirement", {"reason": "Gone."})
        team.approve(key, subject="retirement")
        team.author.post("/releases")
    assert team.admin.post("/cases/old/purge", {"confirm": "old"})["withdrawn"] == ["v2", "v1"]


def test_a_purge_cancels_a_run_that_was_to_play_the_case(team):
    team.approved(a_case())
    team.approved(a_case("other"))
    team.admin.post("/agents", {"name": "a", "kind": "http", "url": "http://localhost/never-called"})
    run = team.author.post("/runs", {"agent": "a", "cases": ["refund-late", "other"]})
    team.admin.web.post(team.project.url("case_purge", "refund-late"), {"confirm": "refund-late"})
    assert team.viewer.get(f"/runs/{run['id']}")["status"] == "cancelled"


@pytest.mark.parametrize(("who", "confirm", "status"), [("reviewer", "refund-late", 403), ("admin", "yes", 422)])
def test_a_purge_needs_an_admin_who_gives_the_id(team, who, confirm, status):
    team.approved(a_case())
    assert getattr(team, who).call("POST", "/cases/refund-late/purge", {"confirm": confirm}).status_code == status
    assert team.viewer.get("/cases/refund-late")["state"] == "approved"


def test_retention_erases_only_this_project_s_old_sessions(transactional_db, team):
    send(team.author, a_session(says="An antediluvian order"), a_session("s2", started_at="2001-01-01T00:00:00Z"))
    team.outsider.call("POST", "/sessions", a_session(), slug="elsewhere")
    Session.objects.filter(key="s1").update(received_at=timezone.now() - timedelta(days=31))
    team.admin.put("/redaction", {"patterns": [], "exceptions": [], "retention_days": 30})
    enforce_retention()
    do_jobs()
    assert set(Session.objects.values_list("project__slug", "key")) == {("shop", "s2"), ("elsewhere", "s1")}
    assert tables_holding("ntediluvian") == set()
    assert team.project.audit.get(action="sessions.expired").facts["sessions"] == 1


def test_a_second_purge_does_not_withdraw_a_release_again(team):
    for key in ("first", "second", "other"):
        team.approved(a_case(key))
    team.author.post("/releases")
    withdrawn = [team.admin.post(f"/cases/{key}/purge", {"confirm": key})["withdrawn"] for key in ("first", "second")]
    assert withdrawn == [["v1"], []]
    assert team.project.audit.filter(action="release.withdrawn").count() == 1


def test_an_erased_session_is_left_out_and_counted_however_it_is_sent_again(team):
    session = a_session("ann@example.org", says="My zygomorphic order")
    send(team.author, session)
    stored_as = team.project.sessions.get().key
    team.author.post("/sessions/ann@example.org/flags", {"reason": "other"})
    team.admin.ok("DELETE", "/sessions/ann@example.org")

    again = [session | {"status": "closed"}, session | {"id": stored_as}, a_session("s2")]
    assert send(team.author, *again) == {"created": 1, "updated": 0, "duplicates": 0, "erased": 2, "rejected": []}
    upload = team.author.post("/imports", "\n".join(map(json.dumps, again)))
    do_jobs()
    assert team.author.get(f"/imports/{upload['id']}")["erased"] == 2
    assert "<strong>2</strong> <span>Erased earlier" in screen(team.author, "session_import", upload["id"])
    team.author.post("/sessions/ann@example.org/flags", {"reason": "other", "note": "Again"})
    assert not EarlyFlag.objects.exists()
    assert tables_holding("ygomorphic", "ann@example.org", stored_as) == set()
    assert team.outsider.call("POST", "/sessions", session, slug="elsewhere").json()["created"] == 1
