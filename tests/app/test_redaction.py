import json
import re

import pytest

from tests.support.sessions import a_session, send
from tests.support.tables import database_text, tables_holding
from triage.formats.session_files.reader import read_sessions
from triage.models.sessions import Session

LOOKUP = ("find_user", {"first_name": "Priyanka", "last_name": "Raghunathan"}, "priyanka_raghunathan_12")


def test_no_customer_s_e_mail_or_street_address_reaches_the_database(team, public_data):
    text = (public_data / "tau2-retail/sessions.jsonl").read_text()
    assert team.author.post("/sessions", text.encode())["created"] == 40
    emails = set(re.findall(r"[\w.]+@example\.com", text))
    streets = set(re.findall(r'address1\\": ?\\"([^\\]+)', text))
    items = set(re.findall(r"(?<!\d)\d{10}(?!\d)", text))
    assert min(len(emails), len(streets)) > 10
    assert tables_holding(*emails, *streets) == set()
    assert set(re.findall(r"(?<!\d)\d{10}(?!\d)", database_text()["triage_session"])) >= items
    typed = 0
    for line in text.splitlines():
        sent = json.loads(line)
        stored = Session.objects.get(key=sent["id"]).transcript
        if any(m["role"] == "user" and "@" in m["content"] for m in sent["messages"]):
            said = " ".join(message.text for message in stored.messages if message.role == "user")
            used = [call.args["email"] for call in stored.calls if call.tool == "find_user_id_by_email"]
            assert all(email in said for email in used)
            typed += len(used)
    assert typed > 3


@pytest.mark.parametrize(
    "name",
    ["tau-airline/sessions", "tau2-retail/sessions", "tau2-airline/claude-sonnet-4-5", "tau2-airline/qwen2.5-7b"],
)
def test_no_user_id_reaches_the_database_and_the_ids_of_things_are_intact(team, public_data, name):
    text = (public_data / f"{name}.jsonl").read_text()
    team.author.post("/sessions", text.encode())
    sessions = list(read_sessions(text.encode()))
    typed = [message.text for one in sessions for message in one.transcript.messages if message.role == "user"]
    users = set(re.findall(r"\b(?!gift_card|credit_card)[a-z]+_[a-z]+_\d{3,4}\b", " ".join(typed)))
    users |= set(re.findall(r"user_id\W+([a-z]+_[a-z]+_\d+)", text))
    assert len(users) > 15
    assert tables_holding(*users) == set()
    things = re.compile(r"\b(?:\d{10}|W\d{7}|HAT\d{3}|(?:gift_card|credit_card|paypal|certificate)_\d{7})\b")
    stored = {row.key: row.body for row in Session.objects.all()}
    for sent in sessions:
        expected = things.findall(json.dumps(sent.transcript.to_json()))
        assert sorted(things.findall(json.dumps(stored[sent.id]))) == sorted(expected), sent.id


def test_a_name_redacted_by_hand_leaves_ids_too_and_does_not_come_back_in_one(team):
    calls = [("open", {"ref": "quill.zeb/7"}, {"folder": "ZebQuill12", "item": "1234567890"})]
    send(team.author, a_session(says="Tell Zeb Quill.", calls=calls))
    made = team.author.post("/sessions/s1/redactions", {"text": "Zeb Quill"})
    first, last = made["messages"][0]["content"].removesuffix(".").lower().split()[1:]
    [call] = made["messages"][1]["calls"]
    assert call["args"] == {"ref": f"{last}.{first}/7"}
    assert call["result"] == {"folder": f"{first.title()}{last.title()}12", "item": "1234567890"}
    assert send(team.author, a_session(says="Tell him.", calls=calls))["updated"] == 1
    team.author.post("/sessions/s1/flags", {"reason": "other", "note": "See zebquill7"})
    assert tables_holding("quill") == set()


def test_a_new_project_flags_only_what_the_file_does_and_a_second_upload_adds_nothing(team, public_data):
    data = (public_data / "tau-airline/sessions.jsonl").read_bytes()
    assert team.author.post("/sessions", data)["created"] == 200
    assert team.viewer.get("/sessions?flagged=true&limit=1")["count"] == 116
    again = team.author.post("/sessions", data)
    assert (again["created"], again["updated"], again["duplicates"]) == (0, 0, 200)


def test_storing_takes_no_query_per_session(team, django_assert_max_num_queries):
    team.admin.put("/flag-rules", {"rules": {"on": ["complaint"]}})
    sessions = [a_session(f"s{n}", "Useless!", flags=[{"reason": "other"}]) for n in range(150)]
    with django_assert_max_num_queries(45):
        assert send(team.author, *sessions)["created"] == 150


def test_an_id_that_holds_a_name_is_redacted_and_still_finds_its_session(team):
    key = "priyanka_raghunathan_12/chat"
    send(team.author, a_session(key))
    assert send(team.author, a_session(key, calls=[LOOKUP]))["updated"] == 1
    assert team.viewer.get(f"/sessions/{key}")["id"].endswith("_12/chat")
    assert Session.objects.count() == 1
    assert "priyanka" not in Session.objects.get().key


def test_two_ids_with_one_stand_in_stay_two_sessions(team):
    assert send(team.author, a_session("ann@example.org"), a_session("ANN@example.org", "Other"))["created"] == 2
    assert team.viewer.get("/sessions/ANN@example.org")["messages"][0]["content"] == "Other"


def test_the_page_shows_stand_ins_and_says_when_content_was_not_captured(team):
    send(team.author, a_session(says="I am Priyanka", calls=[LOOKUP], metadata={"content_not_captured": "Set X=1."}))
    stored = team.viewer.get("/sessions/s1")
    assert {"kind": "name", "stand_in": stored["messages"][0]["content"][5:], "times": 3} in stored["replaced"]
    page = team.viewer.web.get(Session.objects.get().get_absolute_url()).text
    assert stored["replaced"][0]["stand_in"] in page
    assert "Set X=1." in page
    assert tables_holding("Raghunathan") == set()


def test_text_redacted_by_hand_is_gone_and_does_not_come_back_with_the_session(team):
    session = a_session(says="Tell Xiomara. Xiomarathon!", calls=[("note", {"text": "for XIOMARA"}, "ok")])
    session["flags"] = [{"reason": "other", "note": "Ask Xiomara"}]
    send(team.author, session)
    assert team.viewer.call("POST", "/sessions/s1/redactions", {"text": "Xiomara"}).status_code == 403
    assert team.author.call("POST", "/sessions/s1/redactions", {"text": "Nobody"}).status_code == 422
    made = team.author.post("/sessions/s1/redactions", {"text": " xiomara "})
    name = re.fullmatch(r"Tell (\w+). Xiomarathon!", made["messages"][0]["content"])[1]
    assert made["messages"][1]["calls"][0]["args"] == {"text": f"for {name.upper()}"}
    assert send(team.author, session)["duplicates"] == 1
    assert send(team.author, session | {"status": "closed"})["updated"] == 1
    again = team.author.post("/sessions/s1/flags", {"reason": "other", "note": "Xiomara rang"})
    assert again["messages"] == made["messages"]
    assert [flag["note"] for flag in again["flags"]] == [f"Ask {name}", f"{name} rang"]
    assert not any(re.search(r"xiomara\b", content) for content in database_text().values())


def test_an_admin_tries_and_saves_patterns_and_a_bad_one_is_refused(team):
    form = {"patterns": "POL-\\d{8}\r\n\r\n", "exceptions": "@shop.example"}
    save = team.project.url("redaction_save")
    assert team.reviewer.web.post(save, form).status_code == 403
    assert team.admin.web.post(save, form | {"patterns": "POL-("}).status_code == 422
    tried = team.admin.web.post(team.project.url("redaction_try"), form | {"sample": "POL-12345678 <b>"}).text
    assert re.search(r"POL-(?!12345678)\d{8} &lt;b&gt;", tried)
    team.admin.web.post(save, form)
    assert "@shop.example</textarea>" in team.viewer.web.get(team.project.url("redaction")).text
    send(team.author, a_session(says="POL-12345678, says help@shop.example"))
    said = team.viewer.get("/sessions/s1")["messages"][0]["content"]
    assert re.fullmatch(r"POL-(?!12345678)\d{8}, says help@shop.example", said)
