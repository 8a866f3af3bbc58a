"""What an earlier release stored reads the same after migrating."""

from django.core.management import call_command

from tests.support.agents import careful, careless
from tests.support.people import a_case
from tests.support.processes import do_jobs
from triage.models.run_digests import RunDigest
from triage.models.runs import Result


def test_runs_compare_alike_once_their_digests_are_columns(transactional_db, team, serve_agent):
    for case in (a_case("b", variants={"prefixes": ["Hi."]}), a_case("a"), a_case("purged")):
        team.approved(case)
    for agent in (careful, careless):
        team.admin.post("/agents", {"name": agent.__name__, "url": serve_agent(agent)})
    before, after = (
        team.author.post("/runs", {"agent": one, "in_force": True})["id"] for one in ("careful", "careless")
    )
    do_jobs()
    entries = {
        run: {
            str(result.pk): [1, result.digests, "", result.summarised().usage]
            for result in Result.objects.filter(run=run)
        }
        for run in (before, after)
    }
    team.admin.post("/cases/purged/purge", {"confirm": "purged"})
    compared = team.viewer.get(f"/runs/{after}/compare/{before}")
    assert [one["id"] for one in compared["regressed"]] == ["b", "a"]

    try:
        call_command("migrate", "triage", "0002", verbosity=0)
        assert dict(RunDigest.objects.values_list("run", "results")) == entries
    finally:
        call_command("migrate", verbosity=0)

    assert team.viewer.get(f"/runs/{after}/compare/{before}") == compared
    assert "2 regressed" in team.viewer.web.get(f"/p/shop/runs/compare/?before={before}&after={after}").text
