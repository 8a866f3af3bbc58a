"""Connecting agents on the server: their kinds, their secrets and the connection test."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from goldenapp.demo.agent import Tools
from tests.support.agents import careful
from tests.support.models import in_order, model_server, recording_server, said
from tests.support.people import a_case
from tests.support.processes import do_jobs
from triage.models.agents import Agent

SECRET = "tok-0123456789"
SETTINGS = "/p/shop/settings/agents"


def run(team, agent="bot", **what):
    started = team.author.post("/runs", {"agent": agent, "cases": ["refund-late"], "trials": 1, **what})
    do_jobs()
    return team.viewer.get(f"/runs/{started['id']}")


def probe(team, agent):
    team.admin.post(f"/agents/{agent['id']}/test", {"message": "Where is order 7?"})
    do_jobs()
    return team.admin.get(f"/agents/{agent['id']}/test")


def whole_database():
    with connection.cursor() as cursor:
        tables = connection.introspection.table_names()
        return str([(cursor.execute(f'SELECT * FROM "{table}"'), cursor.fetchall())[1] for table in tables])


def silent(turn):
    Tools(turn["tools_url"]).call("lookup", order_id="7")
    return {"final": "It is on its way."}


def live(turn):
    return {"steps": [{"tool": "lookup", "args": {"order_id": "7"}, "result": "real"}], "final": "On its way."}


def pretending(turn):
    Tools(turn["tools_url"]).call("lookup", order_id="7")
    return live(turn)


@pytest.mark.parametrize(
    ("behaviour", "takes", "reports"),
    [
        (careful, True, True),
        (silent, True, False),
        (live, False, True),
        (pretending, False, True),
        (lambda turn: {"final": "Hello."}, None, None),
    ],
)
def test_the_canary_shows_where_an_agent_s_tools_come_from(team, serve_agent, behaviour, takes, reports):
    outcome = probe(team, team.admin.post("/agents", {"name": "bot", "url": serve_agent(behaviour)}))
    assert (outcome["takes_fixtures"], outcome["reports_calls"]) == (takes, reports)
    assert "Where is order 7?" in outcome["request"] and "final" in outcome["reply"]
    assert team.viewer.get("/agents")["items"][0]["takes_fixtures"] is takes


def test_an_agent_seen_live_in_a_run_is_labelled_until_it_has_a_new_version(team, serve_agent):
    team.author.post("/cases", a_case())
    body = {"name": "bot", "url": serve_agent(lambda turn: (live if "Refund" in turn["input"] else careful)(turn))}
    agent = team.admin.post("/agents", body)
    run_id = run(team)["id"]
    for page in ("", f"{run_id}/", f"{run_id}/case/refund-late/"):
        assert ">Live<" in team.viewer.web.get(f"/p/shop/runs/{page}").text
    probe(team, agent)
    assert "is live" in Agent.objects.get().warning
    probe(team, team.admin.put(f"/agents/{agent['id']}", body | {"version": "2"}))
    assert Agent.objects.get().takes_fixtures


@pytest.mark.parametrize("status", [200, 500])
def test_a_secret_is_sent_and_is_in_no_table_page_or_log(team, serve_handler, caplog, status):
    url, requests = recording_server(serve_handler, lambda request: (status, {"final": str(request.headers)}, {}))
    form = {"name": "bot", "url": url, "concurrency": 2, "timeout": 30}
    assert team.admin.web.post(f"{SETTINGS}/new/", form | {"secret_headers": f"X-Key: {SECRET}"}).status_code == 302
    agent = team.admin.get("/agents")["items"][0]
    assert team.admin.web.post(f"{SETTINGS}/{agent['id']}/", form | {"version": "2"}).status_code == 302
    team.author.post("/cases", a_case())
    shown = [agent, probe(team, agent), run(team), whole_database(), caplog.text]
    pages = [team.admin.web.get(f"{SETTINGS}/{page}").text for page in (f"{agent['id']}/", f"{agent['id']}/test/")]
    assert [request.headers["x-key"] for request in requests] == [SECRET] * 2
    assert SECRET not in str([shown, pages]) and "X-Key: [secret]" in pages[1]


@pytest.mark.parametrize("change", ["url", "request_template", "headers"])
def test_a_stored_secret_goes_nowhere_new(team, serve_handler, change):
    url, requests = recording_server(serve_handler, lambda _: {"final": "No."})
    agent = team.admin.post("/agents", {"name": "bot", "url": url, "secret_headers": {"X-Key": SECRET}})
    changed = {"name": "bot", "url": url} | {
        "url": {"url": f"{url}/other"},
        "request_template": {"options": {"request_template": '{"q": "{{input}}", "debug": true}'}},
        "headers": {"options": {"headers": {"X-Debug": "1"}}},
    }[change]
    refused = team.admin.call("PUT", f"/agents/{agent['id']}", changed)
    assert refused.status_code == 422 and "enter the secret again" in refused.text
    probe(team, team.admin.put(f"/agents/{agent['id']}", changed | {"secret_headers": {}}))
    assert "x-key" not in requests[0].headers


def test_a_secret_that_cannot_be_opened_is_the_run_s_error(team, serve_handler):
    url, requests = recording_server(serve_handler, lambda _: {"final": "No."})
    agent = team.admin.post("/agents", {"name": "bot", "url": url, "secret_headers": {"X-Key": SECRET}})
    team.author.post("/cases", a_case())
    Agent.objects.update(url=f"{url}/other")
    assert "enter it again" in run(team)["cases"][0]["trials"][0]["error"]
    assert "enter it again" in probe(team, agent)["error"] and not requests


def test_only_admins_connect_test_or_read_the_settings_of_agents(team, serve_agent):
    body = {"name": "bot", "url": serve_agent(careful)}
    path = f"/agents/{team.admin.post('/agents', body)['id']}"
    asked = [("POST", "/agents", body), ("PUT", path, body), ("DELETE", path), ("GET", f"{path}/test")]
    for request in [*asked, ("POST", f"{path}/test", {"message": "Hi"}), ("DELETE", "/judge"), ("POST", "/judge/test")]:
        assert team.reviewer.call(*request).status_code == 403
    assert team.outsider.call("DELETE", path, slug="elsewhere").status_code == 404
    assert "options" not in team.reviewer.get("/agents")["items"][0]
    team.admin.ok("DELETE", path)
    assert not Agent.objects.exists()


def test_a_model_is_connected_by_its_form_and_its_run_records_the_version(team, serve_handler):
    url, requests = model_server(serve_handler, in_order(said(None, ("lookup", {})), said("No.", model="m-2")))
    form = {"name": "bot", "provider": "anthropic", "model": "m-1", "url": url, "api_key": SECRET, "max_turns": 5}
    form |= {"max_output_tokens": 99, "token_limit_name": "max_tokens", "concurrency": 1, "timeout": 30}
    saved = team.admin.web.post(f"{SETTINGS}/new/?kind=model", form | {"input_price": 0, "output_price": 10})
    assert saved.status_code == 302, saved.text
    team.author.post("/cases", a_case(expect={"max_cost_usd": 0.0002}))
    found = run(team)
    assert (found["gate"], found["cases"][0]["trials"][0]["models"]) == ("green", ["m-1", "m-2"])
    assert "m-2 answered, not the pinned m-1" in team.viewer.web.get(f"/p/shop/runs/{found['id']}/").text
    agent = team.admin.get("/agents")["items"][0]
    assert '"max_tokens": 99' in probe(team, agent)["request"] and requests[0].headers["x-api-key"] == SECRET
    assert SECRET not in team.admin.web.get(f"{SETTINGS}/{agent['id']}/").text + whole_database()
    assert team.admin.call("DELETE", f"/agents/{agent['id']}").status_code == 409


def test_an_uploaded_recording_has_as_many_trials_as_lines(team):
    lines = [{"case_id": "refund-late", "final": "No.", "steps": steps} for steps in ([], [], [{"tool": "refund"}], [])]
    file = SimpleUploadedFile("runs.jsonl", "\r\n".join(map(json.dumps, lines)).encode("utf-8-sig"))
    assert team.admin.web.post(f"{SETTINGS}/new/?kind=recorded", {"name": "bot", "file": file}).status_code == 302
    for case in (a_case(severity="high"), a_case("absent")):
        team.author.post("/cases", case)
    found = run(team, cases=["refund-late", "absent"])
    verdicts = [[trial["verdict"] for trial in case["trials"]] for case in found["cases"]]
    assert (found["gate"], verdicts) == ("red", [["pass", "pass", "fail", "pass"], ["error"]])


def test_a_script_runs_but_cannot_stand_for_production(team):
    body = {"name": "bot", "kind": "replay", "file": '{"replies": [{"tool": "lookup"}, "No."]}'}
    assert "line 2" in team.admin.call("POST", "/agents", body | {"file": body["file"] + "\n{"}).text
    agent = team.admin.post("/agents", body)
    team.author.post("/cases", a_case())
    found = run(team)
    assert found["gate"] == "green" and "tests the wiring" in team.viewer.web.get(f"/p/shop/runs/{found['id']}/").text
    assert not agent["is_current"] and team.admin.call("POST", f"/agents/{agent['id']}/current").status_code == 409


def test_an_agent_cannot_be_moved_under_a_run_that_is_waiting(team, serve_agent):
    agent = team.admin.post("/agents", {"name": "bot", "url": serve_agent(careful)})
    team.author.post("/cases", a_case())
    team.author.post("/runs", {"agent": "bot", "cases": ["refund-late"]})
    assert (
        team.admin.call("PUT", f"/agents/{agent['id']}", {"name": "bot", "url": serve_agent(live)}).status_code == 409
    )


@pytest.mark.parametrize("kind", ["http", "model", "replay", "recorded"])
def test_each_kind_s_form_opens_and_names_what_is_missing(team, kind):
    assert team.admin.web.get(f"{SETTINGS}/new/?kind={kind}").status_code == 200
    refused = team.admin.web.post(f"{SETTINGS}/new/?kind={kind}", {"name": "bot"})
    assert refused.status_code == 422 and "required" in refused.text


def test_responses_is_chosen_in_the_forms_and_the_api(team, serve_handler):
    url, requests = model_server(serve_handler, in_order(said("No.")))
    form = {"provider": "openai-responses", "model": "m-1", "url": url, "max_output_tokens": 100, "timeout": 9}
    form |= {"token_limit_name": "max_tokens", "name": "bot", "max_turns": 3, "concurrency": 1}
    team.admin.web.post(f"{SETTINGS}/new/?kind=model", form)
    team.author.post("/cases", a_case())
    assert run(team)["gate"] == "green"
    team.admin.put("/judge", {"url": url, "options": {"provider": "openai-responses", "model": "m-1"}})
    team.admin.post("/judge/test")
    do_jobs()
    assert [request.path for request in requests] == ["/v1/responses"] * 2
