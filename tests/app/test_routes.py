"""Every route, as anonymous, as an outsider and as each role, on the demo's data.

A new route fails here until routes.toml says who may use it.
"""

import json
import re
import tomllib
from pathlib import Path

import pytest
from django.apps import apps
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver

from tests.support.people import Person
from triage.api.root import api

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


def filled(pattern, slug):
    """A path that names the demo's own rows."""

    def value(match):
        folder, name = match[1], match[2]
        if folder == "tools":
            return "tools/lookup_order"
        if name in NAMES or name == "slug":
            return f"{folder}/{NAMES.get(name, slug)}"
        rows = apps.get_model("triage", TABLE["rows"][folder]).objects.filter(**TABLE["filters"].get(folder, {}))
        return f"{folder}/{rows.order_by('pk').values_list('pk', flat=True).first() or 1}"

    pattern = pattern.replace("v<int:number>", "v1").replace("mappings/{name}", "mappings/v1")
    pattern = re.sub(r"review/(<kind>|\{step})", "review/stale", pattern)
    return "/" + re.sub(r"([\w-]+)/[<{](?:\w+:)?(\w+)[>}]", value, pattern)


def undone(request):
    with transaction.atomic():
        status = request().status_code
        transaction.set_rollback(True)
    return status


def visit(browser, path):
    """By GET if the screen takes it, else by POST."""
    status = undone(lambda: browser.get(path, headers={"HX-Request": "true"} if browser is ANONYMOUS else {}))
    return undone(lambda: browser.post(path)) if status == 405 else status


def call(person, name, path):
    headers = {"Authorization": f"Bearer {person.token}"} if person else {}
    body = json.dumps(TABLE["bodies"].get(name, {}))
    return undone(lambda: Client().generic(name.split()[0], path, body, "application/json", headers=headers))


ANONYMOUS = Client()


def faults_of(name, pattern, least, ask, people):
    """`ask(person, path)` gives a status."""
    path = filled(pattern, "demo")
    wanted = {"anonymous": ask(None, path) == 401, "outsider": ask(people["outsider"], path) == 404}
    for role in ROLES:
        status, allowed = ask(people[role], path), ROLES.index(role) >= ROLES.index(least)
        wanted[f"{role} ({status})"] = status < 500 and status != 401 and (status != 403) == allowed
    # The demo's rows, asked for inside the outsider's own project.
    if re.search(r"[<{](?!slug|kind|step)", pattern) and name not in TABLE["no_lookup"]:
        wanted["outsider at home"] = 400 <= ask(people["outsider"], filled(pattern, "elsewhere")) < 500
    return [f"{name}: {who}" for who, holds in wanted.items() if not holds]


def test_each_route_admits_exactly_the_roles_in_the_table(demo):
    people = {role: Person(role, role, slug="demo") for role in ROLES} | {
        "outsider": Person("outsider", "admin", "elsewhere")
    }
    assert all(person.token and person.web for person in people.values())
    faults, roles = [], least_roles("screens")

    def browse(person, path):
        return visit(person.web if person else ANONYMOUS, path)

    for name, pattern in screens():
        if roles[name] in ROLES:
            faults += faults_of(name, pattern, roles[name], browse, people)
        else:
            status = browse(None, "/" + re.sub(r"<[\w:]+>", "1", pattern))
            faults += [f"{name}: anonymous ({status})"] * (
                status == 500 or (status == 401) != (roles[name] == "signed_in")
            )
    for name, pattern in operations():
        faults += faults_of(
            name, pattern, least_roles("api")[name], lambda who, path, name=name: call(who, name, path), people
        )
    assert not faults
