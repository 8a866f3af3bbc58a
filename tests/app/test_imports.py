import gzip
import json
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from tests.support.processes import do_jobs, environment, goldenapp
from tests.support.spans import a_turn, otlp_json, outline
from triage.actions.jobs import claim, hand_back
from triage.actions.session_imports import batches, expire_imports, save_progress
from triage.models.jobs import Job
from triage.models.session_imports import SessionImport, SessionImportPart
from triage.queries.session_imports import file_of, reader_for
from triage.queries.sessions import redactor_for

TABLE = b"ref,q,a\n7,I am ann@shop.test,Hello\n"


def line(key, content="Where?"):
    return json.dumps({"id": str(key), "messages": [{"role": "user", "content": content}]})


def lines(count):
    return "\n".join(map(line, range(count))).encode()


def upload(person, data, name="log.csv"):
    return person.web.post("/p/shop/sessions/upload/", {"file": SimpleUploadedFile(name, data)})


def test_a_file_is_counted_as_new_changed_known_or_unreadable(team):
    team.author.post("/sessions", lines(2))
    answer = team.author.post("/sessions", gzip.compress(f"{line(0)}\n{{oops\n{line(1, 'When?')}\n{line(2)}".encode()))
    assert [one["line"] for one in answer.pop("rejected")] == [2]
    assert answer == {"created": 1, "updated": 1, "duplicates": 1}


def test_nul_lone_surrogates_and_nan_are_stored_as_text(team):
    call = r'{"tool": "t\u0000", "args": "{\"k\\u0000\": NaN}", "result": [1e999, -Infinity, "\ud800"]}'
    assert team.author.post("/sessions", f'{{"id": "a\\u0000", "steps": [{call}], "final": "x\x00"}}')["created"] == 1
    (session,) = team.viewer.get("/sessions")["items"]
    assert (session["id"], outline(session["messages"])) == ("a\ufffd", ["t\ufffd()", "x\ufffd"])
    (stored,) = session["messages"][0]["calls"]
    assert (stored["args"], stored["result"]) == ({"k\ufffd": "NaN"}, ["Infinity", "-Infinity", "\ufffd"])


def test_a_file_past_a_limit_is_refused_before_anything_is_stored(team):
    bomb = gzip.compress(lines(300) + b"\n") + gzip.compress(bytes(2**20)) * 257
    for data, status, words in [(bytes(33 * 2**20), 413, "/imports"), (bomb, 413, "256 MB"), (b" ", 422, "empty")]:
        response = team.author.call("POST", "/sessions", data)
        assert (response.status_code, words in response.json()["detail"]) == (status, True)
    assert team.viewer.get("/sessions")["count"] == 0


def test_an_import_waits_encrypted_and_its_file_is_deleted_after(team):
    response = team.author.call("POST", "/imports", lines(3) + b'\n{"messages": [{"role": "ann@shop.test"}]}')
    path = f"/imports/{response.json()['id']}"
    assert (response.status_code, team.viewer.get(path)["status"]) == (202, "queued")
    assert b"Where" not in bytes(SessionImportPart.objects.get().sealed)
    do_jobs()
    done = team.viewer.get(path)
    assert (done["status"], done["progress"], done["created"], done["rejected"][0]["line"]) == ("finished", 1, 3, 4)
    assert "ann@shop.test" not in str(done)
    assert not SessionImportPart.objects.exists()


def test_only_a_projects_authors_import(team):
    path = f"/imports/{team.author.post('/imports', lines(1))['id']}"
    for refused in ("/imports", "/sessions", f"{path}/cancel"):
        assert team.viewer.call("POST", refused, lines(1)).status_code == 403
    assert team.outsider.call("GET", path, slug="elsewhere").status_code == 404
    assert upload(team.viewer, TABLE).status_code == 403


def test_a_second_worker_goes_on_where_the_first_stopped(team):
    team.author.post("/imports", lines(230))
    lease, started = claim(Job.objects.get().pk), SessionImport.objects.get()
    first = next(batches(reader_for(team.project, None).read(file_of(started)), redactor_for(team.project)))
    save_progress(lease, by=team.author.member, upload=started, batch=first)
    hand_back(lease)
    do_jobs()
    done = team.viewer.get(f"/imports/{started.pk}")
    assert (done["created"], done["duplicates"]) == (230, 0)


def test_an_import_that_fails_is_cancelled_or_is_forgotten_leaves_no_file(team):
    team.author.post("/imports", gzip.compress(lines(3))[:-9])
    team.author.post(f"/imports/{team.author.post('/imports', lines(3))['id']}/cancel")
    upload(team.author, TABLE)
    do_jobs()
    SessionImport.objects.update(created_at=timezone.now() - timedelta(minutes=61))
    expire_imports()
    ended = SessionImport.objects.order_by("id")
    assert [one.status for one in ended] == ["failed", "cancelled", "cancelled"]
    assert "cut short" in ended[0].error
    assert (SessionImportPart.objects.count(), team.viewer.get("/sessions")["count"]) == (0, 0)


def test_a_mapping_chosen_in_the_preview_is_saved_for_the_next_file(team):
    url, chosen = upload(team.author, TABLE).url, {"id": "ref", "user": "q", "reply": "a"}
    assert "Match up the fields" in team.author.web.get(url).text
    preview = team.author.web.get(url, chosen).text
    assert "Hello" in preview and "ann@shop.test" not in preview
    assert team.viewer.get("/sessions")["count"] == 0
    team.author.web.post(f"{url}start/", chosen | {"name": "Help desk"})
    assert team.author.web.post(f"{url}start/").status_code == 409
    do_jobs()
    assert team.author.post("/sessions", TABLE + b"8,Hi,Hello\n")["created"] == 1
    assert team.viewer.get("/mappings")["items"] == [{"name": "Help desk", "fields": chosen}]


def test_a_mapping_is_kept_named_and_deleted_through_the_api(team):
    assert "not a part" in team.author.call("PUT", "/mappings/m", {"fields": {"usr": "q"}}).json()["detail"]
    team.author.put("/mappings/m", {"fields": {"id": "ref", "user": "a"}})
    team.author.post("/sessions?mapping=m", TABLE)
    assert outline(team.viewer.get("/sessions/7")["messages"]) == ["Hello"]
    team.author.ok("DELETE", "/mappings/m")
    assert team.author.call("POST", "/sessions?mapping=m", TABLE).status_code == 404


def test_an_upload_needs_the_forms_token(team):
    client = Client(enforce_csrf_checks=True)
    client.force_login(team.author.member.user)
    assert client.post("/p/shop/sessions/upload/", {"file": SimpleUploadedFile("a.csv", TABLE)}).status_code == 403


@pytest.mark.standalone
def test_the_command_reads_a_folder_as_one_file(tmp_path):
    env = environment(GOLDEN_DATA_DIR=str(tmp_path / "data"), DATABASE_URL="", REDIS_URL="")
    (folder := tmp_path / "logs").mkdir()
    for number, span in enumerate(a_turn("Where?", "Friday.")):
        (folder / f"{number}.json.gz").write_bytes(gzip.compress(otlp_json([span])))
    (folder / "chat.jsonl").write_text(line(1) + "\n{oops")
    goldenapp("adduser", "ann", "--project", "shop", env=env)
    result = goldenapp("import-sessions", folder, "--project", "shop", env=env)
    assert (result.returncode, result.stdout) == (1, "2 added, 0 updated, 0 already here, 1 not read.\n")
    assert "chat.jsonl: line 2" in " ".join(result.stderr.split())


def partly_read(key, kind="hologram"):
    reply = {"role": "assistant", "content": [{"type": kind, "data": "x"}, {"type": "text", "text": "Friday."}]}
    return json.dumps({"id": key, "messages": [{"role": "user", "content": "Where?"}, reply]})


def test_the_api_counts_sessions_that_were_read_in_part(team):
    answer = team.author.post("/sessions", "\n".join([partly_read("a"), partly_read("b"), line("c")]))
    assert (answer["created"], answer["partly_read"]) == (3, 2)
    assert answer["not_read"] == [{"what": "a part of type “hologram”", "sessions": 2}]


def test_what_was_not_read_shows_in_the_preview_the_result_and_the_session(team):
    url = upload(team.author, f"{partly_read('a')}\n{line('b')}".encode(), "log.jsonl").url
    counted = "A part of type “hologram”: in 1 session"
    assert counted in team.author.web.get(url).text
    team.author.web.post(f"{url}start/")
    do_jobs()
    assert counted in team.author.web.get(url).text
    page = team.viewer.web.get(team.project.sessions.get(key="a").get_absolute_url()).text
    assert "Message 2, a part of type “hologram”" in page


def test_a_note_of_what_was_not_read_is_redacted(team):
    url = upload(team.author, partly_read("a", "ann@shop.test").encode(), "log.jsonl").url
    assert "ann@shop.test" not in team.author.web.get(url).text
    team.author.web.post(f"{url}start/")
    do_jobs()
    (stored,) = SessionImport.objects.values_list("kinds_not_read", flat=True)
    assert stored and "ann@shop.test" not in str(stored)
