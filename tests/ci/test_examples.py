"""The examples of docs/ci.md that need no server, no pytest session and no install."""

import json

import pytest

from tests.support.docs import commands, example
from tests.support.folders import AGENT, a_repo, commit, git, known, myapp
from tests.support.people import a_case

pytestmark = pytest.mark.standalone


def test_the_first_command_runs_a_release(goldenapp, serve_agent, tmp_path):
    a_repo(tmp_path, [a_case()])
    url = serve_agent(lambda _: {"steps": [], "final": "No."})
    run = commands("docs/ci.md", "start")[1]
    assert goldenapp(*(word.replace("http://localhost:8080", url) for word in run)).exit_code == 0


def test_the_line_of_enforce_txt_lifts_a_mark(goldenapp, tmp_path):
    marked = a_case("refund-after-30-days", known_failing=known(), expect={"forbidden": ["done"]})
    a_repo(tmp_path, [a_case(), marked], enforce=example("docs/ci.md", "enforce"))
    assert goldenapp("run", "tests/golden", "--agent", "agent:answer").exit_code == 1


def test_the_report_is_part_of_a_real_one_and_serves_as_a_baseline(goldenapp, tmp_path):
    def keys(report):
        trial = (case := report["cases"][0])["trials"][0]
        return {(depth, key) for depth, part in enumerate((report, case, trial, trial["checks"][0])) for key in part}

    a_repo(tmp_path, [a_case(version=2)])
    (tmp_path / "old.json").write_text(shown := example("docs/ci.md", "report"))
    result = goldenapp("run", "tests/golden", "--agent=agent:answer", "--baseline=old.json", "--report=new.json")
    assert (result.exit_code, "refund-late" in result.stdout) == (0, True)
    assert keys(json.loads(shown)) < keys(json.loads((tmp_path / "new.json").read_text()))


def test_the_cache_holds_until_a_commit_changes_the_agent(goldenapp, tmp_path):
    a_repo(tmp_path, [a_case()])
    myapp(tmp_path)
    commit(tmp_path)

    def is_cached():
        return "came from the cache" in goldenapp(*commands("docs/ci.md", "cache")[0]).stdout

    assert [is_cached(), is_cached()] == [False, True]
    (tmp_path / "myapp/agent.py").write_text(AGENT + "# Changed")
    commit(tmp_path)
    assert not is_cached()


def test_check_prompts_sees_a_changed_template(goldenapp, tmp_path):
    a_repo(tmp_path, [a_case()])
    (tmp_path / "prompts").write_text("Be kind.")
    (template := myapp(tmp_path) / "reply.jinja").write_text("Dear {{ name }}")
    git(tmp_path, "update-ref", "refs/remotes/origin/main", commit(tmp_path))
    template.write_text("Hello {{ name }}")
    assert "no case: myapp/reply.jinja" in goldenapp(*commands("docs/ci.md", "prompts")[0]).stderr
