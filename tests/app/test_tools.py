"""The catalogue of tools."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support import sessions
from tests.support.examples import a_session
from tests.support.forms import form_values
from triage.actions.erasure import erase_session
from triage.actions.redaction import redact_selection

SCHEMA = {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}
MCP = {"name": "refund", "inputSchema": SCHEMA, "annotations": {"readOnlyHint": True}}


def listed(team):
    return {tool["name"]: tool for tool in team.viewer.get("/tools")["items"]}


def upload(team, content):
    file = SimpleUploadedFile("tools.json", content)
    return team.reviewer.web.post(team.project.url("tools_import"), {"file": file}, headers={"HX-Request": "true"})


@pytest.mark.parametrize(
    "listing",
    [
        {"jsonrpc": "2.0", "result": {"tools": [MCP]}},
        [{"type": "function", "function": {"name": "refund", "parameters": SCHEMA}}],
        {"tools": [{"type": "function", "name": "refund", "parameters": SCHEMA}]},
        [{"name": "refund", "input_schema": SCHEMA}],
    ],
)
def test_each_providers_file_gives_the_same_tool(team, listing):
    upload(team, json.dumps(listing).encode("utf-16"))
    assert listed(team)["refund"]["schema"] == SCHEMA


def test_published_catalogues_import_and_show_their_arguments(team, public_data):
    for file in (public_data / "tools").iterdir():
        team.reviewer.post("/tools", file.read_bytes())
    assert {"book_reservation", "echo"} <= listed(team).keys()
    assert "reservation_id" in team.viewer.web.get(team.project.url("tools")).text


@pytest.mark.parametrize(
    ("listing", "message"),
    [
        ([], "lists no tool"),
        ([MCP, {"description": "?"}], 'tools.json: tool 2 has no "name"'),
        ([MCP, {"name": "refund"}], "defined twice"),
        ([MCP, {"name": "x" * 201}], "longer than 200"),
    ],
)
def test_a_bad_file_is_named_and_adds_nothing(team, listing, message):
    assert message in upload(team, json.dumps(listing).encode()).text
    assert not listed(team)


def test_a_persons_mark_outranks_a_files_hint(team):
    team.reviewer.post("/tools", [MCP])
    assert listed(team)["refund"]["writes"] is False
    team.reviewer.web.post(team.project.url("tool_mark"), {"name": "refund", "does": "writes"})
    team.reviewer.post("/tools", [MCP])
    assert listed(team)["refund"]["writes"] is True


def test_learning_adds_the_tools_that_worked_and_keeps_imported_schemas(team):
    team.reviewer.post("/tools", [MCP])
    team.author.post("/sessions", a_session("one", "lookup", "refund"))
    team.author.post("/sessions", {"id": "two", "steps": [{"tool": "made_up", "args": {}, "error": "No such tool"}]})
    assert team.reviewer.post("/learnt-tools") == {"added": ["lookup"]}
    assert listed(team)["lookup"]["schema"]["properties"] == SCHEMA["properties"]
    assert listed(team)["refund"]["schema"] == SCHEMA


def test_only_reviewers_change_the_catalogue(team):
    team.reviewer.post("/tools", [MCP])
    changes = [("POST", "/tools", [MCP]), ("PUT", "/tools/refund", {"writes": True}), ("DELETE", "/tools/refund", None)]
    assert [team.author.call(*change).status_code for change in changes] == [403] * 3
    assert [team.reviewer.call(*change).status_code for change in changes] == [200] * 3
    assert not listed(team)


def test_kinds_are_proposed_until_one_press_confirms_them_and_leads_back(team):
    team.reviewer.post("/tools", [{"name": "think"}, {"name": "refund"}])
    team.author.post("/sessions", a_session("one", "lookup"))
    first_set = team.project.url("first_set")
    assert listed(team)["refund"]["proposal"] == {"kind": "writes", "why": "its name says “refund”"}
    assert [tool["name"] for tool in team.viewer.get("/tools")["only_in_sessions"]] == ["lookup"]
    assert "ask a reviewer or an admin" in team.author.web.get(first_set).text

    shown = form_values(team.reviewer.web.get(team.project.url("tools"), {"next": first_set}).text)
    assert team.reviewer.web.post(team.project.url("tools_confirm"), shown).url == first_set
    kinds = {name: tool["kind"] for name, tool in listed(team).items() if tool["confirmed"]}
    assert kinds == {"lookup": "looks_up", "refund": "writes", "think": "free_text"}
    assert "Nobody has confirmed" not in team.author.web.get(first_set).text


def test_confirming_leads_back_only_to_a_page_of_the_project(team):
    answer = team.reviewer.web.post(team.project.url("tools_confirm"), {"next": "/p/shop/../elsewhere/"})
    assert answer.url == team.project.url("tools")


def test_the_api_sets_kinds_one_by_one_or_all_at_once(team):
    team.reviewer.post("/tools", [MCP])
    assert team.reviewer.put("/tools/refund", {"kind": "free_text"})["kind"] == "free_text"
    assert team.reviewer.put("/tools/refund", {"writes": True})["kind"] == "writes"
    assert team.reviewer.call("PUT", "/tools/refund", {"writes": True, "kind": "looks_up"}).status_code == 422
    assert team.reviewer.call("PUT", "/tool-kinds", {"kinds": {"refund": "looks_up", "x": "writes"}}).status_code == 422
    assert listed(team)["refund"]["kind"] == "writes"
    team.reviewer.put("/tool-kinds", {"kinds": {"refund": "looks_up"}})
    assert listed(team)["refund"]["writes"] is False


def test_proposed_tools_follow_a_session_that_grows_is_redacted_or_is_erased(team):
    def arguments():
        seen = team.viewer.get("/tools")["only_in_sessions"]
        return {tool["name"]: list(tool["schema"]["properties"]) for tool in seen}

    look_up, rate = ("lookup", {"order": 7}, "found"), ("rate", {"Quillfeather": 5}, "ok")
    assert arguments() == {}
    sessions.send(team.author, sessions.a_session(calls=[look_up]))
    assert arguments() == {"lookup": ["order"]}
    sessions.send(team.author, sessions.a_session(calls=[look_up, rate]))
    assert arguments() == {"lookup": ["order"], "rate": ["Quillfeather"]}
    session = team.project.sessions.get()
    redact_selection(by=team.author.member, session=session, text="Quillfeather")
    assert "Quillfeather" not in str(arguments())
    erase_session(by=team.admin.member, session=session)
    assert arguments() == {}
