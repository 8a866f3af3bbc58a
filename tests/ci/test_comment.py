"""`goldenapp comment`, against stand-ins for GitHub and GitLab."""

import pytest

from tests.support.code_hosts import PUSH_ONLY, STRANGER, TOKEN, GitHub, GitLab
from tests.support.docs import commands
from tests.support.folders import a_repo
from tests.support.json_apis import json_handler
from tests.support.people import a_case

pytestmark = pytest.mark.standalone


@pytest.fixture(params=[GitHub, GitLab])
def host(request, serve_handler, goldenapp):
    made = request.param()
    url = serve_handler(json_handler(made))
    jobs = {
        "github": {
            "GITHUB_API_URL": f"{url}/api/v3",
            "GITHUB_REPOSITORY": "team/remote",
            "GITHUB_REF": "refs/pull/7/merge",
        },
        "gitlab": {
            "CI_API_V4_URL": f"{url}/api/v4",
            "CI_MERGE_REQUEST_PROJECT_ID": "team/remote",
            "CI_MERGE_REQUEST_IID": "7",
        },
    }

    def comment(*arguments, token=TOKEN):
        return goldenapp("comment", *arguments, **jobs[made.name], GITHUB_TOKEN=token, GITLAB_TOKEN=token)

    made.comment = comment
    return made


def test_one_comment_follows_the_runs_and_no_green_outlives_a_job_that_broke(host, goldenapp, tmp_path):
    a_repo(tmp_path, [a_case("good")])
    for _ in range(120):
        host.add_comment("<!-- golden summary: golden -->\nAll is well.", by=STRANGER)
    run, comment = commands("docs/ci.md", "comment")
    goldenapp(*run)
    host.comment(*comment[1:])
    [ours] = host.comments[120:]
    assert "Golden set: green" in ours["body"]
    (tmp_path / "summary.md").unlink()
    assert "updated" in host.comment("summary.md").stdout
    assert "no result" in ours["body"] and "green" not in ours["body"]
    assert all(one["body"].endswith("All is well.") for one in host.comments[:120]) and len(host.comments) == 121


def test_each_name_has_its_own_comment_and_no_line_is_a_quick_action(host, tmp_path):
    (tmp_path / "summary.md").write_text("````text\n```\n/merge\n````")
    for name in ("support", "support-eu", "support"):
        host.comment("summary.md", "--name", name)
    assert ["\n/" in one["body"] for one in host.comments] == [False, False]


@pytest.mark.parametrize(("token", "cause"), [(PUSH_ONLY, "The token does not allow it"), ("", "_TOKEN is not set")])
def test_a_refusal_is_a_warning(host, token, cause):
    result = host.comment("summary.md", token=token)
    assert (result.exit_code, cause in result.stderr, host.comments) == (0, True, [])
