"""The docs' examples run, and their links lead somewhere."""

import json
import re
import subprocess

import pytest

from goldenapp.demo import agent
from tests.support.processes import environment, goldenapp
from tests.support.shared import ROOT
from triage.formats.transcripts import read_transcript

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, tag):
    found = re.findall(rf"^```\w+ {tag}\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
    assert found
    return found


@pytest.mark.standalone
@pytest.mark.parametrize("page", ["README.md", "docs/case-format.md"])
def test_the_example_case_is_red_on_the_faulty_agent_and_green_on_the_fixed_one(page, serve_handler, tmp_path):
    (tmp_path / "cases.jsonl").write_text(examples(page, "case")[0])
    url = serve_handler(agent.Handler)
    assert [goldenapp("run", tmp_path / "cases.jsonl", "--agent", f"{url}/{v}").returncode for v in ("v1", "v2")] == [
        1,
        0,
    ]


@pytest.mark.standalone
def test_the_two_forms_of_the_example_transcript_say_the_same():
    long, short = (read_transcript(json.loads(text)) for text in examples("docs/case-format.md", "transcript"))
    assert long.replies == short.replies


def test_the_api_example_submits_a_case(live_server, team):
    env = environment(GOLDEN_URL=live_server.url, GOLDEN_TOKEN=team.author.token)
    subprocess.run(["sh", "-ec", examples("docs/api.md", "api")[0]], env=env, check=True)
    assert team.viewer.get("/cases/refund-late")["state"] == "in_review"


@pytest.mark.standalone
def test_every_link_leads_to_a_file_and_the_readme_lists_every_page():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())]
    assert not [(page.name, link) for page, link in links if not (page.parent / link).exists()]
    assert {ROOT / link for page, link in links if page == PAGES[0]} >= set(PAGES[1:])
