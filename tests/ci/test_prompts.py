import json

import pytest

from tests.support.folders import a_repo, commit, git
from tests.support.people import a_case

pytestmark = pytest.mark.standalone

CHECK = ("check-prompts", "tests/golden", "--base", "main", "--prompts", "prompts/*.md")


@pytest.fixture
def folder(tmp_path):
    folder = a_repo(tmp_path, [a_case()])
    (tmp_path / "prompts").mkdir()
    (tmp_path / "prompts/é 100%.md").write_text("Be kind.")
    commit(tmp_path)
    git(tmp_path, "switch", "-qc", "change")
    return folder


def test_a_changed_prompt_is_warned_of_until_a_case_comes_with_it(goldenapp, tmp_path, folder):
    assert goldenapp(*CHECK, "--strict").output == "No prompt changed.\n"
    (tmp_path / "prompts/é 100%.md").write_text("Be brief.")
    (folder / "README.md").write_text("No case.")
    (folder / "drafts/new.jsonl").unlink()
    commit(tmp_path)
    warned = goldenapp(*CHECK)
    assert (warned.exit_code, "and no case: prompts/é 100%.md" in warned.stderr) == (0, True)
    strict = goldenapp(*CHECK, "--strict", GITHUB_ACTIONS="true")
    assert (strict.exit_code, strict.stdout[:9], "100%25.md" in strict.stdout) == (1, "::warning", True)
    (folder / "drafts/brief.json").write_text(json.dumps(a_case("brief")))
    assert goldenapp(*CHECK, "--strict").exit_code == 0


@pytest.mark.parametrize(("flags", "cause"), [(["--prompts", "promts"], "fits no file"), (["--base", "x"], "history")])
def test_a_check_that_could_never_warn_is_an_error(goldenapp, folder, flags, cause):
    result = goldenapp(*CHECK, *flags)
    assert (result.exit_code, cause in result.stderr) == (2, True)
