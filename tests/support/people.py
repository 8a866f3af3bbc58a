"""A project with one person of each role, and an outsider."""

import json
from dataclasses import dataclass
from functools import cached_property

import pytest
from django.test import Client

from triage.actions.people import enrol
from triage.actions.tokens import create_token


def a_case(case_id="refund-late", **fields):
    """A small valid case, as JSON."""
    return {
        "id": case_id,
        "input": "Refund order 7.",
        "fixtures": [{"tool": "lookup", "result": {"age": 90}}, {"tool": "refund", "result": "done"}],
        "expect": {"tools_not_called": ["refund"]},
    } | fields


def a_proven_case(case_id="refund-late", **fields):
    """One whose proof holds, so that a reviewer can approve it with no reason."""
    expect = {"tool_calls": ["lookup"], "tools_not_called": ["refund"]}
    return a_case(case_id, simulated_user={"goal": "A refund"}, expect=expect) | fields


class Person:
    """One member, through the API (`get`, `post`...) or the screens (`web`)."""

    def __init__(self, name, role, slug="shop"):
        self.name = name
        self.member = enrol(username=name, slug=slug, role=role)

    @cached_property
    def token(self):
        return create_token(by=self.member, name="test")

    @cached_property
    def web(self):
        client = Client()
        client.force_login(self.member.user)
        return client

    def call(self, method, path, body=None, slug="shop"):
        data = body if isinstance(body, bytes | str) else "" if body is None else json.dumps(body)
        headers = {"Authorization": f"Bearer {self.token}"}
        return Client().generic(method, f"/api/v1/projects/{slug}{path}", data, "application/json", headers=headers)

    def ok(self, method, path, body=None):
        response = self.call(method, path, body)
        assert response.status_code in (200, 202), response.content
        return response.json()

    def get(self, path):
        return self.ok("GET", path)

    def post(self, path, body=None):
        return self.ok("POST", path, body)

    def put(self, path, body):
        return self.ok("PUT", path, body)

    def review(self, case_id, verdict="approve", version=1, **more):
        return self.call("POST", f"/cases/{case_id}/reviews", {"version": version, "verdict": verdict, **more})


@dataclass
class Team:
    viewer: Person
    author: Person
    reviewer: Person
    other_reviewer: Person
    admin: Person
    outsider: Person

    @property
    def project(self):
        return self.admin.member.project

    def submitted(self, case):
        self.author.post("/cases", case)
        return self.author.post(f"/cases/{case['id']}/submit")

    def approve(self, case_id, version=1, **more):
        for person in (self.reviewer, self.other_reviewer):
            response = person.review(case_id, version=version, **more)
            assert response.status_code == 200, response.content
        return response.json()

    def approved(self, case):
        self.submitted(case)
        return self.approve(case["id"])


@pytest.fixture
def team(db):
    roles = {"viewer": "viewer", "author": "author", "reviewer": "reviewer", "other": "reviewer", "admin": "admin"}
    return Team(*(Person(name, role) for name, role in roles.items()), Person("outsider", "admin", slug="elsewhere"))
