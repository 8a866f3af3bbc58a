"""Pulling from stand-ins for Langfuse and LangSmith, connected by the docs' own settings."""

import json
from dataclasses import replace
from datetime import datetime, timedelta

import pytest
from django.apps import apps
from django.core import serializers
from django.utils import timezone

from tests.support.docs import example
from tests.support.forms import form_values
from tests.support.json_apis import json_handler
from tests.support.processes import do_jobs
from tests.support.tracing_services import KEY, Langfuse, LangSmith, ago
from triage.actions.pulls import queue_pulls
from triage.clients import tracing_service, web_api
from triage.core.connections.pulls import SECOND_LOOK
from triage.core.connections.trial_ids import new_conversation_id
from triage.core.traffic.score_rules import ScoreRule
from triage.formats.session_files.reader import read_sessions
from triage.jobs import pulls
from triage.models.jobs import Job
from triage.models.pulls import TraceSource
from triage.queries.pulls import pull_standing

PAGE = "/p/shop/settings/pull/"
SETTINGS = {"langfuse": example("docs/pulling.md", "langfuse"), "langsmith": example("docs/pulling.md", "langsmith")}


@pytest.fixture(params=[Langfuse, LangSmith])
def service(request, team, serve_handler, monkeypatch):
    """Connected, with its first pull waiting for a worker. Waits are noted, not made."""
    made = request.param()
    made.waits = []
    monkeypatch.setattr(pulls, "_pause", lambda seconds: seconds and made.waits.append(seconds))
    made.settings = json.loads(SETTINGS[made.name]) | {"url": serve_handler(json_handler(made)), "key": KEY}
    team.admin.put("/pull", made.settings)
    return made


def pull(team):
    team.admin.post("/pull/start")
    do_jobs()
    return team.viewer.get("/pull")["last_pull"]


def ids(team):
    return {session["id"] for session in team.viewer.get("/sessions")["items"]}


def said(team, key):
    return [message["content"] for message in team.viewer.get(f"/sessions/{key}")["messages"] if message["content"]]


def flags(team, key):
    return {flag["note"] for flag in team.viewer.get(f"/sessions/{key}")["flags"]}


def test_it_takes_whole_conversations_that_meet_the_filter_and_adds_none_twice(team, service):
    service.turn("chat-1", "Where is order 7?", "On its way.", ago(days=30), looks_up={"eta": "Friday"})
    service.turn("chat-1", "A test", "Of staging.", ago(days=3), live=False)
    service.turn("chat-1", "It never came.", "I am sorry.", ago(days=2))
    service.turn("too-old", "Hello", "Hi.", ago(days=8))
    service.turn('odd "id", é', "Hello", "Hi.", ago(days=1))
    service.turn(new_conversation_id(), "One of Golden's trials", "Hi.", ago(days=1))
    alone = service.turn(None, "Are you open?", "Yes.", ago(hours=5))
    service.score("correctness", 0.1, trace=service.turn("staging", "Hello", "Hi.", ago(hours=1), live=False))
    assert pull(team).items() >= {"created": 3, "problem": ""}.items()
    assert ids(team) == {"chat-1", 'odd "id", é', alone}
    assert said(team, "chat-1") == ["Where is order 7?", "On its way.", "It never came.", "I am sorry."]
    assert team.project.sessions.get(key="chat-1").tools == ["lookup"]
    team.admin.post("/pull/start?from_start=true")
    assert pull(team).items() >= {"created": 0, "updated": 0, "duplicates": 3}.items()


def test_later_turns_and_scores_reach_the_same_session(team, service):
    first = service.turn("chat-1", "Where is order 7?", "On its way.", ago(days=3))
    service.score("correctness", 0.9, trace=service.turn("chat-2", "Hello", "Hi.", ago(days=3)), at=ago(days=3))
    pull(team)
    assert not team.viewer.get("/sessions?flagged=true")["items"]
    service.score("user-feedback", 0, "Too vague", trace=first)
    service.score("correctness", 0.25, "Wrong date", conversation="chat-1")
    service.turn("chat-2", "Bye", "Goodbye.", ago())
    assert pull(team).items() >= {"created": 0, "updated": 2}.items()
    assert flags(team, "chat-1") == {"Thumbs down: Too vague", "Its score for correctness is 0.25. Wrong date"}
    assert (said(team, "chat-2"), flags(team, "chat-2")) == (["Hello", "Hi.", "Bye", "Goodbye."], set())


def test_one_bad_score_among_good_ones_flags(team, service):
    team.admin.put("/pull", service.settings | {"flag_when": ["correctness < 0.5", "tone = rude"]})
    trace = service.turn("chat-1", "Hello", "Hi.", ago(days=3))
    for name, value in (("correctness", 1), ("correctness", 0.25), ("tone", "polite"), ("tone", "rude")):
        service.score(name, value, trace=trace, at=ago(days=3))
    assert pull(team).items() >= {"created": 1, "duplicates": 0}.items()
    assert flags(team, "chat-1") == {"Its score for correctness is 0.25.", "Its score for tone is rude."}


@pytest.mark.parametrize("service", [Langfuse], indirect=True)
def test_a_turn_that_was_still_running_joins_its_conversation_at_the_next_pull(team, service):
    """Only its tool's span has ended, and that names no conversation."""
    trace = service.turn("chat-1", "Where is order 7?", "On its way.", ago(seconds=20), looks_up={"eta": "Friday"})
    whole, service.spans = service.spans, service.spans[1:2]
    pull(team)
    assert ids(team) == {trace}
    service.spans = whole
    pull(team)
    assert (ids(team), said(team, "chat-1")) == ({"chat-1"}, ["Where is order 7?", "On its way."])


@pytest.mark.parametrize("service", [Langfuse], indirect=True)
def test_with_no_filter_langfuses_own_judge_is_no_session(team, service):
    team.admin.put("/pull", service.settings | {"environments": []})
    service.turn(None, "Grade this answer.", "0.8", ago(hours=5))
    for span in service.spans:
        span["environment"] = "langfuse-llm-as-a-judge"
    service.turn("chat-1", "Hello", "Hi.", ago(hours=5), live=False)
    pull(team)
    assert ids(team) == {"chat-1"}


@pytest.mark.parametrize("service", [Langfuse], indirect=True)
def test_real_traces_read_as_their_downloads_do(team, service, public_data):
    expected = {}
    for path in sorted(public_data.glob("traces/langfuse-*.json")):
        [session] = read_sessions(path.read_bytes())
        expected[session.id] = [message.role for message in session.transcript.messages], len(session.transcript.calls)
        download = json.loads(path.read_bytes())
        shift = ago(days=1) - datetime.fromisoformat(download["trace"]["timestamp"])
        for one in download["observations"]:
            for key in ("startTime", "endTime"):
                one[key] = one[key] and (datetime.fromisoformat(one[key]) + shift).isoformat()
            service.spans.append(one | {"environment": "production", "sessionId": download["trace"]["sessionId"]})
    service.page_size = 1000
    pull(team)
    pulled = {}
    for row in team.project.sessions.all():
        pulled[row.key] = [message.role for message in row.to_core().transcript.messages], row.call_count
    assert pulled == expected and len(pulled) == 3


def test_an_id_that_all_users_share_is_not_listed_to_its_end(team, service, monkeypatch):
    monkeypatch.setattr(tracing_service, "MOST_TRACES", 2)
    for _ in range(200):
        service.turn("default", "Hello", "Hi.", ago(days=30))
    service.turn("default", "Hello", "Hi.", ago(hours=5))
    service.turn("chat-1", "Hello", "Hi.", ago(hours=5))
    assert pull(team).items() >= {"created": 1, "unreadable": 1}.items()
    assert len(service.asked) < 30


def test_an_erased_session_is_not_pulled_again(team, service):
    service.turn("chat-1", "Hello", "Hi.", ago(days=3))
    pull(team)
    team.admin.ok("DELETE", "/sessions/chat-1")
    service.turn("chat-1", "Bye", "Goodbye.", ago())
    assert (pull(team)["erased"], ids(team)) == (1, set())


def test_what_reached_the_service_late_is_found_at_the_second_look(team, service, monkeypatch):
    old = service.turn("chat-1", "Hello", "Hi.", ago(days=3))
    pull(team)
    service.turn("slow", "Hello", "Hi.", ago(minutes=30))
    service.score("correctness", 0, trace=old, at=ago(minutes=30))
    later = timezone.now() + SECOND_LOOK
    monkeypatch.setattr(timezone, "now", lambda: later)
    pull(team)
    assert ids(team) == {"chat-1", "slow"} and flags(team, "chat-1")


def test_a_session_keeps_the_turns_that_the_service_has_deleted(team, service):
    service.turn("chat-1", "One", "First.", ago(days=3))
    expired = len(service.spans)
    service.turn("chat-1", "Two", "Second.", ago(days=2))
    pull(team)
    del service.spans[:expired]
    service.turn("chat-1", "Three", "Third.", ago())
    pull(team)
    team.admin.post("/pull/start?from_start=true")
    pull(team)
    assert said(team, "chat-1") == ["One", "First.", "Two", "Second.", "Three", "Third."]


def test_an_outage_at_any_request_loses_nothing_and_is_not_read_again_from_the_start(team, service):
    """Each pull gets a few answers, and then none."""
    for number in range(8):
        service.turn(f"chat-{number}", "Hello", "Hi.", ago(hours=5, minutes=number))
    problems = []
    for answers in range(1, 30):
        service.asked.clear()
        service.trouble = lambda _, answers=answers: (503, b"Down") if len(service.asked) > answers else None
        if not (problem := pull(team)["problem"]):
            break
        problems.append(problem)
    assert len(ids(team)) == 8 and all("HTTP 503" in problem for problem in problems)
    assert len(problems) > 3 and not problem
    service.trouble = lambda _: None
    service.asked.clear()
    team.admin.post("/pull/start?from_start=true")
    pull(team)
    assert len(service.asked) > answers


def test_a_short_retry_after_is_waited_out_and_a_long_one_puts_off_the_next_pull(team, service):
    service.turn("chat-1", "Hello", "Hi.", ago(hours=5))
    service.trouble = lambda _: (429, {}, {"Retry-After": "17"}) if len(service.asked) % 3 == 2 else None
    assert pull(team)["created"] == 1 and set(service.waits) == {17}
    service.trouble = lambda _: (429, {"message": "Rate limit exceeded"}, {"Retry-After": "3600"})
    assert "Rate limit exceeded" in pull(team)["problem"] and set(service.waits) == {17}
    assert TraceSource.objects.get().next_at > timezone.now() + timedelta(minutes=59)


def test_a_cursor_that_has_expired_is_dropped(team, service):
    service.turn("chat-1", "Hello", "Hi.", ago(days=6, hours=12))
    source = TraceSource.objects.get()
    first, *others = source.open_positions()
    source.keep_positions([replace(first, end=ago(days=6), cursor="stale"), *others])
    source.save()
    service.trouble = lambda asked: (400, {}) if "stale" in f"{asked.query}{asked.body}" else None
    assert [pull(team)["created"], pull(team)["created"]] == [0, 1]


def test_the_schedule_pulls_when_due_and_not_while_paused(team, service):
    do_jobs()
    queue_pulls()
    assert not Job.objects.exists()
    service.turn("chat-1", "Hello", "Hi.", ago())
    TraceSource.objects.update(next_at=timezone.now())
    queue_pulls()
    queue_pulls()
    assert Job.objects.count() == 1
    do_jobs()
    team.admin.put("/pull", service.settings | {"paused": True})
    assert (pull(team)["problem"], team.viewer.get("/pull")["next_at"], ids(team)) == ("", None, {"chat-1"})


def test_no_table_holds_the_key_or_personal_data(team, service, caplog):
    service.turn("ann@example.com", "Marta Quillfeather here, about order 7.", "One moment.", ago(days=2))
    found = service.turn(
        "ann@example.com",
        "Well?",
        "Sent.",
        ago(hours=5),
        looks_up={"name": "Marta Quillfeather", "email": "ann@example.com"},
    )
    service.score("correctness", 0, "Ask Marta Quillfeather at ann@example.com", trace=found, at=ago(hours=4))
    assert pull(team)["created"] == 1 and team.viewer.get("/sessions?flagged=true")["count"] == 1
    service.trouble = lambda _: (400, {"message": f"Cannot use {KEY} for ann@example.com"})
    assert "Cannot use" in pull(team)["problem"]
    rows = [
        serializers.serialize("python", model.objects.all()) for model in apps.get_app_config("triage").get_models()
    ]
    seen = str([rows, caplog.text, team.admin.get("/pull"), team.admin.web.get(PAGE).text])
    assert [secret for secret in (KEY, "Quillfeather", "ann@example.com") if secret in seen] == []


def test_what_cannot_be_read_is_counted_and_holds_up_nothing(team, service, monkeypatch):
    monkeypatch.setattr(tracing_service, "MOST_TRACES", 2)
    monkeypatch.setattr(web_api, "MAX_REPLY_BYTES", 4000)
    service.page_size = 1000
    for number in range(3):
        service.turn("shared-by-all", "Hello", "Hi.", ago(hours=5))
        service.turn(f"long-{number}", "Hello " * 150, "Hi.", ago(hours=5))
    broken = service.turn("broken", "Hello", "Hi.", ago(hours=5))
    service.spans[-1][{"langfuse": "endTime", "langsmith": "end_time"}[service.name]] = "soon"
    assert pull(team).items() >= {"created": 3, "unreadable": 2, "problem": ""}.items()
    pull(team)
    page = team.viewer.web.get(PAGE).text
    assert "over 500 traces" in page and f"Trace {broken}: " in page and "should be an ISO time" in page


@pytest.mark.parametrize(
    ("answer", "cause"),
    [((200, b"<html>Sign in</html>"), "no JSON"), ((200, {"ok": 1}), "Check the address"), ((302, {}), "redirect")],
)
def test_another_servers_answer_is_no_empty_page(team, service, answer, cause):
    before = team.viewer.get("/pull")["read_up_to"]
    service.trouble = lambda _: answer
    assert cause in pull(team)["problem"] and team.viewer.get("/pull")["read_up_to"] == before


def test_the_form_keeps_the_key_and_the_place_and_sends_the_key_nowhere_new(team, service):
    def save(**typed):
        return team.admin.web.post(PAGE + "save/", form_values(team.admin.web.get(PAGE).text) | typed)

    save(key="wrong-key-123")
    assert "not accepted" in pull(team)["problem"] and "not accepted" in team.viewer.web.get(PAGE).text
    assert "new sessions may be missing" in team.viewer.web.get("/p/shop/").text
    save(key=KEY)
    assert not pull(team)["problem"]
    assert "new sessions may be missing" not in team.viewer.web.get("/p/shop/").text
    before = team.viewer.get("/pull")["read_up_to"]
    assert save(every_minutes="60").status_code == 302
    assert team.viewer.get("/pull").items() >= {"every_minutes": 60, "read_up_to": before}.items()
    assert "never sent to another address" in save(url=service.settings["url"] + "/other").text
    assert "A rule for scores should be like" in save(flag_when="correctness < low").text


def test_a_pull_under_way_stores_nothing_once_it_is_disconnected(team, service, monkeypatch):
    service.turn("chat-1", "Hello", "Hi.", ago(days=6, hours=12))
    monkeypatch.setattr(pulls, "_pause", lambda _: team.admin.ok("DELETE", "/pull"))
    do_jobs()
    assert (ids(team), TraceSource.objects.count(), Job.objects.count()) == (set(), 0, 0)


def test_the_docs_rules_flag_only_the_bad_end():
    rules = [ScoreRule.read(line) for line in example("docs/pulling.md", "scores").splitlines()]

    def flagged(*scores):
        return [any(rule.flag_for(name, value, None) for rule in rules) for name, value in scores]

    assert all(flagged(("Correctness", 0), ("toxicity", 0.8), ("tone", "Rude"), ("grounded", False), ("grounded", 0.0)))
    assert not any(flagged(("correctness", 0.5), ("correctness", "n/a"), ("correctness", None), ("grounded", True)))


def test_a_pull_that_ends_while_its_page_is_made_is_shown_with_its_outcome(team):
    options = {"service": "langsmith", "project": "x"}
    saved = {"url": "http://127.0.0.1:1", "options": options, "saved_by": team.admin.member.user}
    as_first_read = TraceSource.objects.create(project=team.project, **saved)
    TraceSource.objects.update(problem="No such project.")
    is_pulling, source = pull_standing(as_first_read)
    assert (is_pulling, source.problem) == (False, "No such project.")
