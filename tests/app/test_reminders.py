import email
import email.policy
import json
import socketserver
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import pytest
from django.db.models import F, Value
from django.db.models.functions import Concat
from django.utils import timezone

from tests.support.agents import careless
from tests.support.people import a_case
from tests.support.processes import do_jobs
from tests.support.triage import a_week, open_round
from triage.actions.reminders import queue_notices
from triage.models.jobs import Job
from triage.models.people import User
from triage.models.reminders import Event, Reminders

PAGE = "/p/shop/settings/reminders/"


def save(person, **changes):
    return person.web.post(f"{PAGE}save/", {"by_email": Event.values, "by_webhook": Event.values} | changes)


@pytest.fixture
def hook(team, serve_handler, settings):
    """Answers as Slack does, after any statuses put in `answers`."""
    settings.PUBLIC_URL = "http://golden.example.com"
    seen = SimpleNamespace(texts=[], answers=[])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            seen.texts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"])
            self.send_response(seen.answers.pop(0) if seen.answers else 200)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(b"ok")

    save(team.admin, webhook=f"{serve_handler(Handler)}/hush-hush")
    return seen


@pytest.fixture
def post_office(team, settings):
    """An SMTP server, which turns the first `busy` messages away."""
    seen = SimpleNamespace(letters=[], busy=0)

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(b"220 ready\r\n")
            for command in self.rfile:
                self.wfile.write(self.take() if command.upper().startswith(b"DATA") else b"250 ok\r\n")

        def take(self):
            if seen.busy:
                seen.busy -= 1
                return b"451 later\r\n"
            self.wfile.write(b"354 go on\r\n")
            data = b"".join(iter(self.rfile.readline, b".\r\n"))
            seen.letters.append(email.message_from_bytes(data, policy=email.policy.default))
            return b"250 ok\r\n"

    User.objects.update(email=Concat(F("username"), Value("@example.com")))
    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        settings.EMAIL_HOST, settings.EMAIL_PORT = server.server_address
        settings.EMAIL_URL, settings.EMAIL_BACKEND = "smtp://127.0.0.1", "django.core.mail.backends.smtp.EmailBackend"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield seen
        server.shutdown()


def tick(minutes=0):
    queue_notices(timezone.now() + timedelta(minutes=minutes))
    Job.objects.update(not_before=timezone.now())
    do_jobs()


def receivers(post_office):
    return sorted(post_office.letters.pop()["To"].partition("@")[0] for _ in list(post_office.letters))


def test_a_rounds_digest_is_sent_once_and_holds_no_session_text(team, hook, post_office):
    open_round(team, *a_week())
    assert hook.texts == post_office.letters == []
    for minutes in (0, 0, 20, 40):
        tick(minutes)
    (text,), letter = hook.texts, post_office.letters[0].get_content()
    assert "Triage round 1 is open: 9 flagged sessions in 3 groups" in text
    for message in (text, letter):
        assert "1. 3 sessions, all with an incident" in message
        assert "http://golden.example.com/p/shop/triage/" in message
        assert "kettle" not in message
    assert receivers(post_office) == ["admin", "author", "other", "reviewer"]


def test_reviewers_hear_of_requests_together_and_the_author_of_a_dispute(team, hook, post_office):
    team.submitted(a_case("one"))
    team.submitted(a_case("two"))
    tick()
    assert receivers(post_office) == ["admin", "other", "reviewer"]
    User.objects.filter(username="reviewer").update(first_name="<!channel>\nBcc: x")
    team.reviewer.review("one", "dispute", comment="Too loose for Mrs Kettle.")
    tick()
    assert post_office.letters[0]["Subject"] == "[shop] <!channel> Bcc: x disputed a change to one"
    assert receivers(post_office) == ["author"]
    assert [text.splitlines()[0] for text in hook.texts] == [
        "[shop] Changes to 2 cases wait for review",
        "[shop] &lt;!channel&gt; Bcc: x disputed a change to one",
    ]


def test_only_a_scheduled_run_that_turns_red_is_told(team, hook, serve_agent):
    team.admin.post("/agents", {"name": "prod", "url": serve_agent(careless)})
    team.approved(a_case())
    for scheduled in (False, True, True):
        run = team.author.post("/runs", {"agent": "prod", "in_force": True, "trials": 1})["id"]
        do_jobs()
        entry = team.project.audit.filter(action="run.finished", subject=run)
        entry.update(facts=entry.get().facts | {"scheduled": scheduled})
        tick()
    assert [text.splitlines()[:2] for text in hook.texts] == [
        [f"[shop] Scheduled run {run - 1} on prod turned red", "1 of 1 case failed."]
    ]


def test_each_event_is_optional_on_each_channel(team, hook, post_office):
    save(team.admin, by_email=["round"], by_webhook=["review"])
    team.submitted(a_case())
    tick()
    assert (len(hook.texts), post_office.letters) == (1, [])


def test_a_failed_delivery_is_tried_again(team, hook, post_office):
    hook.answers, post_office.busy = [503], 1
    team.admin.web.post(f"{PAGE}test/")
    tick()
    assert team.admin.web.get(PAGE).text.count("It will be tried again") == 2
    tick()
    assert [notice.status for notice in team.project.notices.all()] == ["sent", "sent"]
    assert (len(hook.texts), receivers(post_office), Job.objects.count()) == (2, ["admin"], 0)


def test_a_redirect_is_not_followed(team, hook):
    hook.answers = [307]
    team.admin.web.post(f"{PAGE}test/")
    tick()
    notice = team.project.notices.get()
    assert (len(hook.texts), notice.status, "redirect" in notice.trouble) == (1, "failed", True)


def test_the_address_is_an_admins_secret(team, hook, caplog):
    assert save(team.reviewer).status_code == 403
    assert save(team.admin, webhook="hooks/hush-hush").status_code == 422
    hook.answers = [500]
    team.admin.web.post(f"{PAGE}test/")
    tick()
    kept = [*Reminders.objects.values(), *team.project.audit.values(), *team.project.notices.values()]
    assert "hush-hush" not in f"{kept} {team.admin.web.get(PAGE).text} {caplog.text}"
    save(team.admin, remove_webhook="on")
    assert team.admin.web.post(f"{PAGE}test/").status_code == 409
