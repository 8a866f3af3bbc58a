"""The docs' examples run, and their links lead somewhere."""

import gzip
import json
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner
from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import SimpleLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from goldenapp.cli import main
from goldenapp.demo import agent
from tests.support.agents import careful
from tests.support.docs import commands, example, examples, tags_in
from tests.support.folders import a_repo, myapp
from tests.support.people import a_case
from tests.support.processes import do_jobs, environment, goldenapp
from tests.support.shared import ROOT
from triage.formats.chat.transcripts import read_transcript

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), ROOT / "CONTRIBUTING.md"]
#: They install Golden, run these very tests, or need Docker.
CANNOT_RUN = {(page, "make") for page in ("README.md", "docs/architecture.md", "docs/tutorial.md")}
CANNOT_RUN.add(("docs/self-hosting.md", "compose"))

pytestmark = pytest.mark.standalone


def test_every_example_is_tagged_and_a_test_takes_it():
    """A test takes one by naming its page and its tag on one line."""
    lines = [line for file in (ROOT / "tests").rglob("test_*.py") for line in file.read_text().splitlines()]
    fenced = {(page, tag) for page in (str(page.relative_to(ROOT)) for page in PAGES) for tag in tags_in(page)}

    def is_taken(page, tag):
        return tag and any(re.search(rf'[" ]{tag}["\\]', line) for line in lines if f'"{page}"' in line)

    assert [one for one in sorted(fenced - CANNOT_RUN) if not is_taken(*one)] == []
    assert fenced >= CANNOT_RUN


@pytest.mark.parametrize(("page", "tag"), [("README.md", "case"), ("docs/case-format.md", "case")])
def test_the_example_case_is_red_on_the_faulty_agent_and_green_on_the_fixed_one(
    page, tag, serve_handler, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cases.jsonl").write_text(examples(page, tag)[0])
    demo, here = f"http://127.0.0.1:{agent.PORT}", serve_handler(agent.Handler)
    runs = [[word.replace(demo, here) for word in run] for run in commands("README.md", "run")]
    results = [CliRunner().invoke(main, run) for run in runs]
    assert [(result.exit_code, "Gate: " in result.stdout) for result in results] == [(1, True), (0, True)]


def test_the_two_forms_of_the_example_transcript_say_the_same():
    long, short = (read_transcript(json.loads(text)) for text in examples("docs/case-format.md", "transcript"))
    assert long.replies == short.replies


def test_the_python_examples_run_one_after_another(serve_agent, tmp_path):
    a_repo(tmp_path, [a_case(tags=["billing"])])
    myapp(tmp_path)
    script = "\n".join(examples("docs/python-api.md", "python-api"))
    script = script.replace("http://localhost:8080/agent", serve_agent(careful))
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment(), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_the_api_example_submits_a_case(live_server, team):
    env = environment(GOLDEN_URL=live_server.url, GOLDEN_TOKEN=team.author.token)
    subprocess.run(["sh", "-ec", examples("docs/api.md", "api")[0]], env=env, check=True)
    assert team.viewer.get("/cases/refund-late")["state"] == "in_review"


def test_the_upload_and_the_exporters_variables_bring_sessions_in(live_server, team, tmp_path, monkeypatch):
    def here(text):
        return text.replace("https://golden.example.com", live_server.url)

    command, shown = example("docs/sessions.md", "upload").removeprefix("$ ").strip().rsplit("\n", 1)
    (tmp_path / "traces.jsonl.gz").write_bytes(gzip.compress(b'{"id": "filed", "final": "Hi"}\n{"final": }\n'))
    env = environment(GOLDEN_TOKEN=team.author.token)
    answer, shown = (
        json.loads(subprocess.check_output(["sh", "-ec", here(command)], cwd=tmp_path, env=env)),
        json.loads(shown),
    )
    assert (answer["created"], answer.keys(), answer["rejected"][0].keys()) == (
        1,
        shown.keys(),
        shown["rejected"][0].keys(),
    )

    for (variable,) in commands("docs/sessions.md", "otlp"):
        monkeypatch.setenv(*here(variable).replace("%20TOKEN", f"%20{team.author.token}").split("=", 1))
    provider = TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter()))
    provider.get_tracer("docs").start_span("agent", attributes={"session.id": "live", "input.value": "Hi"}).end()
    do_jobs()
    assert {session["id"] for session in team.viewer.get("/sessions")["items"]} == {"filed", "live"}

    for (variable,) in commands("docs/sessions.md", "logs"):
        monkeypatch.setenv(*here(variable).replace("%20TOKEN", f"%20{team.author.token}").split("=", 1))
    logs = LoggerProvider(shutdown_on_exit=False)
    logs.add_log_record_processor(SimpleLogRecordProcessor(OTLPLogExporter()))
    chat = {"session.id": "logged", "gen_ai.operation.name": "chat"}
    with provider.get_tracer("docs").start_as_current_span("chat", attributes=chat):
        logs.get_logger("docs").emit(event_name="gen_ai.user.message", body={"content": "Where?"})
    do_jobs()
    assert team.viewer.get("/sessions/logged")["messages"][0]["content"] == "Where?"


def test_the_bodies_of_a_run_and_a_suite_are_taken(team, serve_agent):
    for name in ("support", "candidate"):
        team.admin.post("/agents", {"name": name, "kind": "http", "url": serve_agent(careful)})
    team.approved(a_case(tags=["billing"]))
    team.reviewer.post("/releases")
    assert team.author.post("/runs", example("docs/runs.md", "run"))["id"]
    suite = example("docs/runs.md", "suite")
    assert team.author.post("/suites", suite).items() >= json.loads(suite).items()


def test_the_requests_on_flags_are_taken(team):
    team.author.post("/sessions", {"id": "s1", "final": "Hi"})
    page = (ROOT / "docs/flags.md").read_text()
    requests = re.findall(r"(POST|PUT) /api/v1/projects/\{slug\}(\S+)\n *(\{.*)", page)
    assert requests
    for method, path, body in requests:
        team.admin.ok(method, path.format(id="s1"), body)


def test_the_commands_back_up_and_restore(tmp_path):
    server = environment(GOLDEN_DATA_DIR=str(tmp_path / "0"), DATABASE_URL="", REDIS_URL="")
    goldenapp("adduser", "someone", "--project", "shop", env=server)
    for number, command in enumerate(commands("docs/self-hosting.md", "backup")):
        env = environment(GOLDEN_DATA_DIR=str(tmp_path / str(number)), DATABASE_URL="", REDIS_URL="")
        done = goldenapp(*command, cwd=tmp_path, env=env)
        assert done.returncode == 0, done.stderr


def test_every_link_leads_to_a_file_and_the_readme_lists_every_page():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())]
    assert not [(page.name, link) for page, link in links if not (page.parent / link).exists()]
    assert {ROOT / link for page, link in links if page == PAGES[0]} >= set(PAGES[1:])


def test_every_link_to_a_section_finds_its_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)\)", page.read_text()):
            assert anchor in anchors(page.parent / file if file else page), f"{page.name} links to {file}#{anchor}"
