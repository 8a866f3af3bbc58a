"""The job table: claiming, losing and giving up."""

import secrets
from datetime import timedelta

import pytest
from celery import current_app
from django.utils import timezone

from tests.support.agents import careful
from tests.support.people import a_case
from tests.support.processes import do_jobs
from triage.actions import jobs
from triage.actions.jobs import LeaseLost, claim, enqueue, hold
from triage.models.jobs import Job


def expire_leases():
    Job.objects.exclude(lease_token="").update(lease_until=timezone.now() - timedelta(seconds=1))


def test_a_job_has_one_holder_until_its_lease_runs_out(db):
    enqueue("play_run", 1)
    first = claim(Job.objects.get().pk)
    assert claim(first.job_id) is None
    expire_leases()
    assert claim(first.job_id).attempt == 2
    with pytest.raises(LeaseLost):
        hold(first)


def test_a_lane_runs_one_job_at_a_time_and_a_dead_worker_does_not_keep_it(db):
    for subject, lane in enumerate("aab"):
        enqueue("play_run", subject, lane=lane)
    first, second, elsewhere = Job.objects.order_by("id").values_list("id", flat=True)
    assert [bool(claim(job_id)) for job_id in (first, second, elsewhere)] == [True, False, True]
    expire_leases()
    assert claim(second)


def test_a_run_that_keeps_killing_its_worker_ends_undecided_with_the_cause(team, serve_agent):
    team.approved(a_case())
    team.admin.post("/agents", {"name": "agent", "url": serve_agent(careful)})
    run_id = team.author.post("/runs", {"agent": "agent", "in_force": True})["id"]
    for _ in range(5):
        assert claim(Job.objects.get(name="play_run").pk)
        expire_leases()
    do_jobs()
    run = team.viewer.get(f"/runs/{run_id}")
    assert (run["status"], run["gate"]) == ("finished", "undecided")
    assert "tried 5 times" in run["cases"][0]["trials"][0]["error"]


def test_the_sweep_sends_no_copy_while_its_queue_holds_messages(db, monkeypatch):
    queue = f"nobody-reads-{secrets.token_hex(4)}"
    monkeypatch.setattr(jobs, "RUNS_QUEUE", queue)
    enqueue("play_run", 1)
    for _ in range(3):
        Job.objects.update(sent_at=timezone.now() - timedelta(seconds=30))
        jobs.sweep()
    with current_app.connection_for_write() as broker:
        assert broker.default_channel.queue_purge(queue) == 1
