"""The runner's own distribution, and the CI examples that install it."""

import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from ruamel.yaml import YAML

from tests.support.docs import example
from tests.support.folders import a_repo, commit, git
from tests.support.people import a_case
from tests.support.processes import environment
from tests.support.shared import ROOT

pytestmark = pytest.mark.standalone

RUNNER, FULL = (tomllib.loads((at / "pyproject.toml").read_text())["project"] for at in (ROOT / "runner", ROOT))
GITHUB = YAML().load(ROOT / "examples/github-actions.yml")["jobs"]["golden"]
GITLAB = YAML().load(ROOT / "examples/gitlab-ci.yml")["golden"]
#: Each example's commands. The first is its install.
SCRIPTS = {
    "github": [step["run"] for step in GITHUB["steps"] if "run" in step],
    "gitlab": [*GITLAB["before_script"], *GITLAB["script"]],
}


def needed(requirements):
    """The installed distributions that these bring in."""
    found, waiting = {}, list(map(Requirement, requirements))
    while waiting:
        one = waiting.pop()
        if one.name not in found and (not one.marker or one.marker.evaluate({"extra": ""})):
            found[one.name] = metadata.distribution(one.name)
            waiting += map(Requirement, found[one.name].requires or ())
    return found


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """A shell in a new environment: the runner as the examples install it, what it declares, and pytest."""
    root = tmp_path_factory.mktemp("light")
    for name in ("runner", "goldenapp", "triage"):
        shutil.copytree(ROOT / name, root / "source" / name, ignore=shutil.ignore_patterns("__pycache__"))
    commit(root / "source")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", root / "venv"], check=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": root / "venv"}))
    for one in needed([*RUNNER["dependencies"], "pytest"]).values():
        for name in {file.parts[0] for file in one.files} - {"..", "__pycache__"}:
            if not (packages / name).exists():
                (packages / name).symlink_to(one.locate_file(name))
    pip = f'pip() {{ "{sys.executable}" -m pip "$@" -qI --no-deps --no-build-isolation --target "{packages}"; }}\n'
    env = environment(PYTHONPATH="", PYTEST_ADDOPTS="", GOLDEN_TOKEN="", GOLDEN_REPO=(root / "source").as_uri())
    subprocess.run(["bash", "-ec", pip + SCRIPTS["github"][0]], env=env, check=True)
    programs = f'PATH="{root}/venv/bin:$PATH"\ngoldenapp() {{ python -P "{packages}/bin/goldenapp" "$@"; }}\n'

    def run(script, cwd, **more):
        return subprocess.run(
            ["bash", "-ec", programs + script], cwd=cwd, env=env | more, capture_output=True, text=True
        )

    return run


def test_the_docs_install_it_as_the_examples_do():
    assert example("docs/ci.md", "start").splitlines()[0] == SCRIPTS["github"][0]


def test_it_declares_a_small_part_of_what_the_server_does():
    assert {*RUNNER["dependencies"], *RUNNER["optional-dependencies"]["similarity"]} < set(FULL["dependencies"])
    assert (RUNNER["scripts"], RUNNER["entry-points"]) == (FULL["scripts"], FULL["entry-points"])
    brought = needed(RUNNER["dependencies"])
    assert not {"django", "celery", "numpy"} & {name.lower() for name in brought}
    assert sum(file.size or 0 for one in brought.values() for file in one.files) < 50 * 2**20


def test_pytest_finds_the_plugin_by_its_entry_point(shell, tmp_path):
    a_repo(tmp_path, [a_case("good"), a_case("bad")])
    script = "if python -c 'import django'; then exit 9; fi; python -m pytest --golden tests/golden"
    done = shell(f"{script} --golden-agent agent:answer", tmp_path)
    assert (done.returncode, "1 failed, 1 passed" in done.stdout) == (1, True), done.stdout + done.stderr


def test_an_adapted_agent_runs(shell, tmp_path):
    a_repo(tmp_path, [a_case()])
    (tmp_path / "agent.py").write_text(
        "from goldenapp.adapters import from_function\nanswer = from_function(lambda text: 'No.', no_other_tools=True)"
    )
    done = shell("goldenapp run tests/golden --agent agent:answer", tmp_path)
    assert done.returncode == 0, done.stderr


def test_the_python_api_runs(shell, tmp_path):
    a_repo(tmp_path, [a_case("good"), a_case("bad")])
    script = 'import goldenapp; print(goldenapp.run("tests/golden", "agent:answer").gate)'
    done = shell(f"python -c '{script}'", tmp_path)
    assert done.stdout == "red\n", done.stderr


def test_the_servers_commands_say_what_they_need(shell, tmp_path):
    done = shell("goldenapp --help; goldenapp serve --demo", tmp_path)
    assert re.search(r"serve +\(Needs the full install", done.stdout), done.stderr
    assert (done.returncode, "`serve` needs the full install" in done.stderr) == (2, True)


@pytest.mark.parametrize(("name", "case", "code"), [("github", "good", 0), ("gitlab", "bad", 1)])
def test_the_examples_commands_run(shell, tmp_path, name, case, code):
    a_repo(tmp_path, [a_case(case)])
    (tmp_path / "prompts").write_text("Be kind.")
    (tmp_path / "golden-baseline.json").write_text('{"cases": [{"id": "old", "verdict": "pass"}]}')
    git(tmp_path, "update-ref", "refs/remotes/origin/main", base := commit(tmp_path))
    (tmp_path / "prompts").write_text("Be brief.")
    summary = tmp_path / "golden-results/summary.md"
    job = {"GITHUB_BASE_REF": "main", "GITHUB_STEP_SUMMARY": str(summary), "CI_MERGE_REQUEST_DIFF_BASE_SHA": base}
    install, *script = SCRIPTS[name]
    done = shell("\n".join(script), tmp_path, **job)
    assert (install, done.returncode) == (SCRIPTS["github"][0], code), done.stderr
    assert "1 prompt file changed, and no case" in done.stdout + done.stderr
    assert (tmp_path / GITLAB["artifacts"]["reports"]["junit"]).is_file()
    assert ("Only in the baseline (1): old" if name == "github" else "Golden set: red") in summary.read_text()
