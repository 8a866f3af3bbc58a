"""Imports, bulk actions, releases and starts of runs that are too large for a request."""

import json
from datetime import timedelta
from itertools import count

import pytest
from django.db import connection, transaction
from django.utils import timezone

from tests.support.agents import careful
from tests.support.people import a_case
from tests.support.processes import do_jobs
from triage.actions.case_imports import import_cases
from triage.actions.copies import Choices as Remedies
from triage.actions.copies import remove_copies
from triage.actions.operations import MOST_IN_A_REQUEST, expire_operations
from triage.actions.plans import plan_in_force
from triage.actions.progress import Progress
from triage.actions.releases import make_release
from triage.actions.runs import start_run
from triage.core.errors import Conflict
from triage.formats.case_imports.files import read_import
from triage.formats.case_imports.reading import Choices
from triage.formats.release_files.contents import sha256
from triage.jobs.leases import do_job
from triage.models.cases import Case, Version
from triage.models.jobs import Job
from triage.models.operations import Operation, OperationInput, OperationKind
from triage.models.people import Member
from triage.models.releases import Release
from triage.models.runs import Run

KEYS = ["a", "b", "c"]
HTMX = {"HX-Request": "true"}


@pytest.fixture
def all_are_large(monkeypatch):
    for kind in OperationKind:
        monkeypatch.setitem(MOST_IN_A_REQUEST, kind, 1)


@pytest.fixture
def approved(team):
    for key in KEYS:
        team.approved(a_case(key))


@pytest.fixture
def agent(team, serve_agent):
    team.admin.post("/agents", {"name": "bot", "url": serve_agent(careful)})
    return team.project.agents.get()


def lines(cases):
    return "".join(json.dumps(case) + "\n" for case in cases)


def ask_to_import(person, text):
    form = {"text": text, "seen": sha256(text.encode()), "save": "1"}
    return person.web.post("/p/shop/cases/import/", form)


def ask_to_run(person, agent):
    form = {"what": "in_force", "agent": agent.pk, "trials": 1, "block_at": "medium"}
    return person.web.post("/p/shop/runs/new/", form)


class Killed(BaseException):
    pass


def kill_at_each_write(after_each=lambda: None):
    """Let each attempt at the operation write once more than the last, until one gets through. Gives the kills."""
    job = Job.objects.get(name="do_operation")
    for allowed in range(200):
        writes = count()

        def dying(execute, sql, params, many, context, allowed=allowed, writes=writes):
            if sql.startswith(("INSERT", "UPDATE", "DELETE")) and next(writes) >= allowed:
                raise Killed
            return execute(sql, params, many, context)

        try:
            with connection.execute_wrapper(dying):
                do_job(job.pk)
        except Killed:
            transaction.set_rollback(False)  # a write outside any transaction marks the test's own as broken
            Job.objects.filter(pk=job.pk).update(lease_until=timezone.now() - timedelta(seconds=1), attempts=0)
            after_each()
        else:
            return allowed
    raise AssertionError("The operation never got through.")


class Meanwhile(Progress):
    """Someone else acts once, after the work is prepared and before it is saved."""

    def __init__(self, act):
        self._acts = [act]

    def step(self):
        while self._acts:
            self._acts.pop()()
        return super().step()


def purge(team, key):
    team.admin.post(f"/cases/{key}/purge", {"confirm": key})


def test_a_large_import_that_is_killed_at_any_write_ends_with_each_case_once(team):
    team.author.post("/cases", a_case("case-0"))
    cases = [a_case(f"case-{number}") for number in range(250)]
    cases[7]["severity"] = "urgent"
    response = ask_to_import(team.author, lines(cases))
    assert response.url == Operation.objects.get().get_absolute_url()
    assert Case.objects.count() == 1
    assert "Waiting for a worker" in team.author.web.get(response.url).text
    assert "is under way" in team.author.web.get("/p/shop/cases/").text

    pages = []
    assert kill_at_each_write(lambda: pages.append(team.author.web.get(response.url).text)) > 10

    assert any("Saving the cases: 100 of 250" in page for page in pages)
    assert Case.objects.exclude(latest=None).count() == Version.objects.count() == 249
    assert team.project.audit.filter(action="case.created").count() == 249
    page = team.author.web.get(response.url, headers=HTMX).text
    assert "248 added, 0 updated, 1 already here, 1 not imported." in page
    assert "Not imported (line 8): severity" in page
    assert not OperationInput.objects.exists()


def test_an_imported_case_is_stored_as_one_that_is_typed(team):
    case = a_case("typed", title="Late", tags=["refunds"], provenance={"kind": "edge_case"})
    team.author.post("/cases", case)
    team.author.post("/case-imports", lines([case | {"id": "taken"}]))
    typed, taken = (json.dumps(team.author.get(f"/cases/{key}")["case"]) for key in ("typed", "taken"))
    assert typed.replace("typed", "taken") == taken
    assert list(Case.objects.get(key="taken").latest.editors.all()) == [team.author.member.user]


def test_an_import_does_not_write_over_what_was_saved_while_it_was_prepared(team):
    team.author.post("/case-imports", lines([a_case("old")]))

    def save_both():
        team.reviewer.put("/cases/old", {"case": a_case("old", input="Mine"), "base_version": 1})
        team.reviewer.post("/cases", a_case("new", input="Mine"))

    file = lines(a_case(key, input="The file's") for key in ("old", "new", "other"))
    reading = read_import({"": file.encode()}, Choices())
    steps = import_cases(by=team.author.member, reading=reading, progress=Meanwhile(save_both))
    assert [step.fate for step in steps] == ["conflict", "conflict", "created"]
    assert [case.latest.spec.input for case in Case.objects.order_by("id")] == ["Mine", "Mine", "The file's"]


def test_a_bulk_action_that_is_killed_at_any_write_reports_each_case_once(team, all_are_large):
    for key in KEYS:
        team.author.post("/cases", a_case(key))
    team.author.post("/cases", {"id": "empty", "input": "Hi"})
    picks = [f"{key}:1" for key in ("a", "gone", "empty", "b", "c")]
    team.author.web.post("/p/shop/cases/bulk/", {"action": "submit", "picks": picks})
    kill_at_each_write()
    operation = Operation.objects.get()
    assert operation.message == "Submitted 3 cases."
    assert [note.partition(":")[0] for note in operation.notes] == ["gone", "empty"]
    assert team.project.audit.filter(action="case.submitted").count() == 3
    assert "Submitted 3 cases." in team.author.web.get("/p/shop/cases/").text


def test_a_release_that_is_killed_at_any_write_is_whole_or_absent(team, approved, all_are_large):
    url = team.author.web.post("/p/shop/releases/make/").url
    seen = set()
    kill_at_each_write(lambda: seen.add(tuple((r.versions.count(), r.files.count()) for r in Release.objects.all())))
    assert seen == {(), ((3, 6),)}
    assert Operation.objects.get().message == "v1 is released."
    assert team.author.web.get(url, headers=HTMX)["HX-Redirect"] == "/p/shop/releases/v1/"


@pytest.mark.parametrize("as_a_suite", [False, True])
def test_a_run_that_is_killed_at_any_write_is_whole_or_absent(team, approved, agent, all_are_large, as_a_suite):
    if as_a_suite:
        suite = team.author.post("/suites", {"name": "Nightly", "agents": ["bot"], "trials": 1})
        team.author.web.post(f"/p/shop/suites/{suite['id']}/start/")
    else:
        ask_to_run(team.author, agent)
    seen = set()

    def look():
        seen.add((tuple(run.results.count() for run in Run.objects.all()), Job.objects.filter(name="play_run").count()))

    kill_at_each_write(look)
    assert seen == {((), 0), ((3,), 1)}
    do_jobs()
    run = Run.objects.get()
    assert (run.gate, run.trials_done) == ("green", 3)
    assert Operation.objects.get().url == run.get_absolute_url()


def test_small_ones_stay_in_the_request(team, approved, agent):
    assert team.author.web.post("/p/shop/releases/make/").url == "/p/shop/releases/v1/"
    assert ask_to_run(team.author, agent).url == Run.objects.get().get_absolute_url()
    assert "1 added" in ask_to_import(team.author, lines([a_case("d")])).text
    assert not Operation.objects.exists()


def test_the_api_waits_for_large_ones(team, approved, agent, all_are_large):
    assert team.author.post("/case-imports", lines([a_case("d"), a_case("e")]))["created"] == 2
    assert team.author.post("/bulk/submit", {"cases": ["d", "e"]})["done"] == ["d", "e"]
    assert team.author.post("/releases")["cases"] == 3
    assert team.author.post("/runs", {"agent": "bot", "release": "v1", "trials": 2})["trials_planned"] == 6


def test_a_release_leaves_out_a_case_that_was_purged_while_it_was_prepared(team, approved):
    release, _ = make_release(by=team.author.member, progress=Meanwhile(lambda: purge(team, "b")))
    assert sorted(version.case.key for version in release.versions.all()) == ["a", "c"]
    assert not any('"b"' in file.text for file in release.files.all())


def test_two_releases_at_once_make_one(team, approved):
    release, is_new = make_release(by=team.author.member, progress=Meanwhile(lambda: team.admin.post("/releases")))
    assert (release, is_new) == (Release.objects.get(), False)


def test_a_release_is_never_refused_for_being_overtaken(team, approved):
    others = [a_case(f"other-{number}") for number in range(8)]

    class Overtaken(Progress):
        def step(self):
            if others:
                team.approved(others.pop())
                team.admin.post("/releases")
            return super().step()

        def report(self, stage, done=0, total=0):
            if stage == "Reading the cases" and not total:
                team.approved(a_case(f"mine-{len(others)}"))

    release, is_new = make_release(by=team.author.member, progress=Overtaken())
    assert (release.name, is_new, release.case_count) == ("v9", True, 3 + 8 + 9)


def test_a_case_approved_while_a_release_is_prepared_goes_in_the_next(team, approved):
    release, _ = make_release(by=team.author.member, progress=Meanwhile(lambda: team.approved(a_case("d"))))
    assert release.case_count == release.versions.count() == 3
    assert team.author.post("/releases")["cases"] == 4


def test_a_run_does_not_start_without_a_case_that_was_purged_while_it_was_prepared(team, approved, agent):
    plan, progress = plan_in_force(team.project), Meanwhile(lambda: purge(team, "b"))
    with pytest.raises(Conflict, match="purged"):
        start_run(by=team.author.member, agent=agent, plan=plan, progress=progress)
    assert not Run.objects.exists()


def test_a_run_names_the_agent_as_it_is_when_the_run_is_stored(team, approved, agent):
    change = Meanwhile(lambda: team.admin.put(f"/agents/{agent.pk}", {"name": "bot", "url": agent.url, "version": "2"}))
    run = start_run(by=team.author.member, agent=agent, plan=plan_in_force(team.project), progress=change)
    assert run.agent_label == team.project.agents.get().label != "bot"


def test_a_refusal_is_shown_on_the_operations_page_and_on_the_list(team, approved, agent, all_are_large):
    url = ask_to_run(team.author, agent).url
    for key in KEYS:
        purge(team, key)
    do_jobs()
    assert "No case is selected" in team.author.web.get(url, headers=HTMX).text
    assert "No case is selected" in team.author.web.get("/p/shop/runs/").text
    assert "No case is selected" not in team.admin.web.get("/p/shop/runs/").text


@pytest.mark.parametrize("change", [{"role": "viewer"}, {"is_active": False}])
def test_it_is_not_done_for_someone_whose_access_has_ended(team, approved, all_are_large, change):
    team.author.web.post("/p/shop/releases/make/")
    Member.objects.filter(pk=team.author.member.pk).update(**change)
    do_jobs()
    assert Operation.objects.get().status == "failed"
    assert not Release.objects.exists()


def test_a_name_that_an_imports_report_quotes_can_be_removed(team, all_are_large):
    url = ask_to_import(team.author, lines([a_case("a"), a_case("b", now="Zofia Wren")])).url
    do_jobs()
    assert "Zofia Wren" in team.author.web.get(url).text
    remove_copies(by=team.admin.member, text="Zofia Wren", choices=Remedies(notes=True))
    assert "Zofia Wren" not in team.author.web.get(url).text


def test_an_operation_is_forgotten_a_day_after_it_ends(team, approved, all_are_large):
    team.author.web.post("/p/shop/releases/make/")
    do_jobs()
    Operation.objects.update(ended_at=timezone.now() - timedelta(hours=25))
    waiting = team.author.web.post("/p/shop/releases/make/").url
    expire_operations()
    assert Operation.objects.get().get_absolute_url() == waiting
