"""What waits, and what health and the screens say about it."""

from contextlib import contextmanager
from datetime import timedelta

from django.test import Client, override_settings
from django.utils import timezone

from tests.support.processes import do_jobs
from tests.support.spans import a_turn, post_spans
from triage.actions.heartbeats import show_alive
from triage.actions.jobs import claim, enqueue
from triage.actions.otlp import wake_for_spans
from triage.models import sealing
from triage.models.jobs import Job
from triage.models.otlp import SpanBundle


@contextmanager
def another_key():
    sealing._fernet.cache_clear()
    try:
        with override_settings(SECRET_KEY="another" * 10):
            yield
    finally:
        sealing._fernet.cache_clear()


def sessions(team):
    return [session["id"] for session in team.viewer.get("/sessions")["items"]]


def test_a_worker_with_another_key_takes_no_job_and_health_says_why(team, client):
    for kind in ("web", "beat"):
        show_alive(kind)
    post_spans(team.author, a_turn("Where?", "Friday."))
    upload = team.author.post("/imports", {"id": "filed", "final": "Hi"})
    with another_key():
        show_alive("worker")
        do_jobs()
    assert team.viewer.get(f"/imports/{upload['id']}")["status"] == "queued"
    health = client.get("/healthz/all")
    assert (health.status_code, health.json()["workers"]) == (503, "wrong secret key")
    assert "GOLDEN_SECRET_KEY" in health.json()["problems"][0]
    assert "another secret key" in team.viewer.web.get("/p/shop/").text
    show_alive("worker")
    do_jobs()
    assert sorted(sessions(team)) == ["chat-1", "filed"]
    assert client.get("/healthz/all").status_code == 200


def test_spans_sealed_under_an_earlier_key_wait_for_it_and_hold_up_no_others(team, client):
    post_spans(team.author, a_turn("Where?", "Friday."))
    with another_key():
        post_spans(team.author, a_turn("When?", "Monday.", trace=2, conversation="chat-2"))
        do_jobs()
    assert sessions(team) == ["chat-2"]
    assert "another secret key" in client.get("/healthz").json()["problems"][0]
    assert "another secret key" in team.viewer.web.get("/p/shop/").text
    assert "another secret key" not in team.outsider.web.get("/p/elsewhere/").text
    SpanBundle.objects.filter(is_unreadable=True).update(due_at=timezone.now())
    wake_for_spans()
    do_jobs()
    assert sorted(sessions(team)) == ["chat-1", "chat-2"]
    assert "problems" not in client.get("/healthz").json()


def test_spans_that_no_key_has_opened_in_a_week_are_deleted_and_that_is_audited(team):
    post_spans(team.author, a_turn("Where?", "Friday."))
    SpanBundle.objects.update(received_at=timezone.now() - timedelta(days=8))
    with another_key():
        do_jobs()
    assert not SpanBundle.objects.exists()
    assert team.project.audit.get(action="spans.deleted_unread").facts == {"count": 1}


def test_health_names_the_oldest_job_that_is_due_and_that_nobody_holds(db, client):
    for name, minutes in (("play_run", -30), ("import_sessions", -10), ("store_spans", -1), ("remind", 60)):
        enqueue(name, 1, delay=timedelta(minutes=minutes))
    claim(Job.objects.get(name="play_run").pk)
    oldest = client.get("/healthz").json()["oldest_waiting_job"]
    assert (oldest["name"], oldest["seconds"] >= 600) == ("import_sessions", True)


def test_a_fault_in_the_api_is_answered_in_json_and_is_not_called_an_outage(team):
    team.author.post("/sessions", {"id": "s1", "final": "Hi"})
    team.project.sessions.update(body=[])
    headers = {"Authorization": f"Bearer {team.author.token}"}
    answer = Client(raise_request_exception=False).get("/api/v1/projects/shop/sessions/s1", headers=headers)
    assert (answer.status_code, "a fault in Golden" in answer.json()["detail"]) == (500, True)
