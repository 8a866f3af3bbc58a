"""Every route, as anonymous, as an outsider and as each role, on the demo's data.

A new route fails here until routes.toml says who may use it.
"""

import json
import re
import tomllib
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest
from django.apps import apps
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver

from tests.support.people import Person
from triage.actions.invitations import invite
from triage.actions.mappings import save_mapping
from triage.actions.people import issue_password_link
from triage.actions.pins import pin_example
from triage.api.root import api
from triage.models.first_set import Survey
from triage.models.judge import Judge
from triage.models.operations import Operation
from triage.models.people import User
from triage.models.probes import Probe
from triage.models.publishing import Publication, Repo
from triage.models.pulls import TraceSource
from triage.models.session_imports import ImportStatus, SessionImport
from triage.queries.people import password_path, setup_path

pytestmark = pytest.mark.standalone

TABLE = tomllib.loads(Path(__file__).with_name("routes.toml").read_text())
ROLES = ["viewer", "author", "reviewer", "admin"]
CASE = "cancel-with-open-dispute"
NAMES = {"key": CASE, "case_id": CASE, "session_id": "chat-8800", "name": "v1", "file": "v1.jsonl"}
NAMES |= {"kind": "retirement", "subject": "retirement", "number": "1", "suite": "Nightly"}


def screens(patterns=None):
    """(name, pattern) of every route outside the API."""
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        if not isinstance(entry, URLResolver):
            yield entry.name, str(entry.pattern)
        elif entry.namespace != "api":
            yield from screens(entry.url_patterns)


def operations():
    """("METHOD /path", pattern) of every route of the API."""
    for path, methods in api.get_openapi_schema()["paths"].items():
        yield from ((f"{method.upper()} {path.partition('{slug}')[2]}", path[1:]) for method in methods)


def least_roles(section):
    return {name: role for role, names in TABLE[section].items() for name in names}


def test_the_table_lists_every_route_and_no_other():
    assert set(least_roles("screens")) == {name for name, _ in screens()}
    assert set(least_roles("api")) == {name for name, _ in operations()}


def filled(pattern, slug, person=None):
    """A path that names the demo's own rows. It raises if there is no such row."""

    def value(match):
        folder, name = match[1], match[2]
        if folder == "tools":
            return "tools/lookup_order"
        if name in NAMES or name == "slug":
            return f"{folder}/{NAMES.get(name, slug)}"
        rows = apps.get_model("triage", TABLE["rows"][folder]).objects.filter(**TABLE["filters"].get(folder, {}))
        if folder == "tokens" and person:  # only an admin can see another's
            rows = rows.filter(member=person.member)
        return f"{folder}/{rows.earliest('pk').pk}"

    pattern = pattern.replace("v<int:number>", "v1").replace("mappings/{name}", "mappings/v1")
    pattern = re.sub(r"review/(<kind>|\{step})", "review/stale", pattern)
    return "/" + re.sub(r"([\w-]+)/[<{](?:\w+:)?(\w+)[>}]", value, pattern)


def undone(request):
    with transaction.atomic():
        status = request().status_code
        transaction.set_rollback(True)
    return status


def visit(person, name, path):
    """By GET if the screen takes it, else by POST. Without a person it asks as htmx, which gets 401 for a redirect."""
    browser = person.web if person else Client()
    headers = {} if person else {"HX-Request": "true"}
    status = undone(lambda: browser.get(path, headers=headers))
    if status == 405:
        return undone(lambda: browser.post(path, TABLE["forms"].get(name, {})))
    return status


def call(person, name, path):
    headers = {"Authorization": f"Bearer {person.token}"} if person else {}
    body = json.dumps(TABLE["bodies"].get(name, {}))
    return undone(lambda: Client().generic(name.split()[0], path, body, "application/json", headers=headers))


@pytest.fixture
def everything(demo):
    """The demo, and one of each thing that a route names and the demo lacks. No job is run for any of them."""
    admin = Person("keeper", "admin", slug="demo").member
    project = admin.project
    pin_example(by=admin, case=project.cases.get(key=CASE), example=project.sessions.earliest("id"), should_pass=True)
    save_mapping(by=admin, name="v1", paths={"user": "question", "reply": "answer"})
    invite(by=admin, meant_for="Someone", role="viewer")
    issue_password_link(by=admin, member=Person("forgetful", "viewer", slug="demo").member)
    SessionImport.objects.create(project=project, created_by=admin.user, status=ImportStatus.FINISHED)
    Operation.objects.create(project=project, created_by=admin.user, kind="release")
    Survey.objects.create(project=project, picks=5, is_running=False)
    Repo.objects.create(project=project, url="/nowhere.git")
    pulled = {"service": "langsmith", "project": "x"}
    TraceSource.objects.create(project=project, url="http://127.0.0.1:1", options=pulled, saved_by=admin.user)
    Publication.objects.create(release=project.releases.earliest("id"), created_by=admin.user, status="failed")
    Judge.objects.create(project=project, url="http://127.0.0.1:1", options={"model": "x"})
    for agent in (None, *project.agents.all()):
        Probe.objects.get_or_create(project=project, agent=agent)


def admits(status):
    """A 404 is no admission: it would hide a check of the role that comes after the look-up."""
    return status < 500 and status not in (401, 403, 404, 405)


def faults_of(name, pattern, least, ask, people):
    """`ask(person, name, path)` gives a status."""
    path = filled(pattern, "demo")
    wanted = {
        "anonymous": ask(None, name, path) == 401,
        "outsider": ask(people["outsider"], name, path) == 404,
    }
    for role in ROLES:
        status = ask(people[role], name, filled(pattern, "demo", people[role]))
        allowed = ROLES.index(role) >= ROLES.index(least)
        wanted[f"{role} ({status})"] = admits(status) if allowed else status == 403
    # The demo's rows, asked for inside the outsider's own project.
    if re.search(r"[<{](?!slug|kind|step)", pattern) and name not in TABLE["no_lookup"]:
        wanted["outsider at home"] = 400 <= ask(people["outsider"], name, filled(pattern, "elsewhere")) < 500
    return [f"{name}: {who}" for who, holds in wanted.items() if not holds]


def test_each_route_of_a_project_admits_exactly_the_roles_in_the_table(everything):
    people = {role: Person(role, role, slug="demo") for role in ROLES}
    people["outsider"] = Person("outsider", "admin", "elsewhere")
    assert all(person.token and person.web for person in people.values())
    faults, roles = [], least_roles("screens")
    for name, pattern in screens():
        if roles[name] in ROLES:
            faults += faults_of(name, pattern, roles[name], visit, people)
    for name, pattern in operations():
        faults += faults_of(name, pattern, least_roles("api")[name], call, people)
    assert not faults, "\n".join(faults)


def test_the_routes_outside_a_project_admit_anyone_or_whoever_is_signed_in(db, settings, serve_handler):
    settings.DEMO = True
    # A provider that answers every request with an error, which is enough for the routes to exist.
    settings.OIDC_ISSUER = serve_handler(BaseHTTPRequestHandler)
    admin = Person("admin", "admin", slug="demo")
    User.objects.update(is_demo=True)
    assert admin.web
    paths = {
        "choose_password": password_path(admin.member.user),
        "demo_sign_in": "/sign-in/demo/admin/",
        "invitation": f"/join/{invite(by=admin.member, meant_for='Someone', role='viewer')}/",
        "setup": setup_path(),
    }
    faults, roles = [], least_roles("screens")
    for name, pattern in screens():
        if roles[name] in ROLES:
            continue
        path = paths.get(name, f"/{pattern}")
        status = visit(None, name, path)
        if roles[name] == "signed_in":
            holds = status == 401 and admits(visit(admin, name, path))
        elif name in TABLE["open_but_answers"]:
            holds = status == TABLE["open_but_answers"][name]
        else:
            holds = admits(status)
        if not holds:
            faults.append(f"{name}: anonymous ({status})")
    assert not faults, "\n".join(faults)
