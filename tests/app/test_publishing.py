import base64
import subprocess
import sys

import pytest
from django.core import serializers
from django.utils import timezone

from goldenapp.demo import agent, cases
from tests.support.forms import form_values
from tests.support.people import a_case
from tests.support.processes import do_jobs, environment, goldenapp, jobs_done
from tests.support.repos import Remote, git
from triage.models.audit import AuditEntry
from triage.models.publishing import Publication, Repo

TOKEN = "tok-4f9a1c77e2"
V1 = ["README.md", "v1.jsonl", "v1.manifest.json", "v1.tools.json", "v1_deprecated.jsonl", "v1_synth.jsonl"]


@pytest.fixture
def remote(team, tmp_path):
    made = Remote(tmp_path)
    team.admin.put("/repo", {"url": str(made.path)})
    return made


@pytest.fixture
def v1(team):
    team.approved(a_case())
    team.author.post("/releases")


def publish(team, name="latest"):
    queued = team.author.post(f"/releases/{name}/publications")
    do_jobs()
    return team.viewer.get(f"/publications/{queued['id']}")


def test_pytest_in_a_clone_is_red_on_the_faulty_agent_and_green_on_the_fixed_one_until_a_byte_changes(
    team, remote, serve_handler, tmp_path
):
    """No Golden server listens at any time: the team's requests are made in this process."""
    rules = {"prefixes": ["urgent:"], "noise": ["uppercase"], "swaps": [{"from": "A-17", "to": "A-903"}]}
    for case in (cases.FIRST_SET[0].to_json(), cases.DISPUTE_OPEN.to_json() | {"variants": rules}):
        team.approved(case)
    team.author.post("/releases")
    remote.push({"agent.py": "print()"})
    git(tmp_path, "clone", "--branch", publish(team)["branch"], remote.path, "clone")
    clone, url = tmp_path / "clone", serve_handler(agent.Handler)

    def run_pytest(version):
        command = [sys.executable, "-m", "pytest", "-p", "goldenapp.pytest_plugin", "--golden", "tests/golden"]
        env = environment(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", PYTEST_ADDOPTS="")
        command += ["--golden-agent", f"{url}/{version}"]
        return subprocess.run(command, cwd=clone, env=env, capture_output=True, text=True)

    faulty, fixed = run_pytest("v1"), run_pytest("v2")
    assert faulty.returncode == 1 and "4 failed, 3 passed" in faulty.stdout, faulty.stdout
    assert fixed.returncode == 0 and "7 passed" in fixed.stdout, fixed.stdout
    assert goldenapp("verify", "tests/golden", cwd=clone).returncode == 0
    variants = clone / "tests/golden/v1_synth.jsonl"
    variants.write_bytes(variants.read_bytes().replace(b"urgent", b"Urgent", 1))
    assert goldenapp("verify", "tests/golden", cwd=clone).returncode == 1


def test_it_adds_only_its_own_files_on_its_own_branch_and_once(team, remote, v1):
    theirs = {"tests/golden/drafts/a.jsonl": "{}", "tests/golden/enforce.txt": "a", "tests/golden/README.md": "Ours"}
    remote.push(theirs | {"src/é.py": "", ".gitattributes": "* text eol=crlf"}, links={"link": "/etc"})
    trunk, first = remote.git("rev-parse", "trunk"), publish(team)
    assert (first["status"], first["branch"]) == ("published", "golden/v1") and "not Golden's" in first["note"]
    assert remote.git("diff", "--name-status", "trunk", "golden/v1").split("\n") == [
        f"A\ttests/golden/{n}" for n in V1[1:]
    ]
    assert remote.git("rev-parse", "trunk", "golden/v1^", "golden/v1").split() == [trunk, trunk, first["commit"]]
    assert publish(team)["commit"] == first["commit"]
    assert first["commit"][:10] in team.viewer.web.get("/p/shop/releases/v1/").content.decode()


def test_retirements_have_their_own_commit_and_messages_name_changes_and_approvers(team, remote):
    team.admin.put("/repo", {"url": remote.path.as_uri(), "branch": "trunk", "folder": "évals/gold set"})
    for key in ("loose", "old"):
        team.approved(a_case(key))
    team.author.post("/releases")
    publish(team)
    remote.push({"later.txt": "An engineer's work"})
    team.author.post("/cases/old/retirement", {"reason": "Feature removed."})
    team.approve("old", subject="retirement")
    team.author.post("/releases")
    weaker = a_case("loose", title="--amend $(id)\nskip-checks: true [skip ci]", expect={"max_turns": 9})
    team.author.put("/cases/loose", {"case": weaker, "base_version": 1, "reason": "Too strict."})
    team.author.post("/cases/loose/submit")
    team.approve("loose", 2)
    team.author.post("/releases")

    assert publish(team, "v3")["status"] == "published"
    subjects = ["Release golden set v3: 1 changed, 1 loosened", "Retire 1 golden case in v3", "Work"]
    assert remote.git("log", "--format=%s").split("\n") == [*subjects, "Release golden set v1: 2 added"]
    release, retirement = (remote.git("log", "-1", "--format=%b", commit) for commit in ("trunk", "trunk^"))
    assert all(text in release for text in ("since v1", "Loosened:", "Too strict.", "Approved by: other, reviewer"))
    assert "--amend $(id) (skip-checks) true (skip ci)" in release and "[skip ci]" not in release
    assert "Feature removed." in retirement and "Feature removed." not in release
    assert remote.git("diff", "--name-only", "-z", "trunk~2", "trunk~") == "évals/gold set/v3_deprecated.jsonl\0"
    assert "CI would run in place of v2" in publish(team, "v2")["note"]


def test_a_refused_push_says_why_and_can_be_retried(team, remote, v1):
    hook = remote.path / "hooks/pre-receive"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\necho 'Frozen until Monday'\nexit 1\n")
    hook.chmod(0o755)
    failed = publish(team)
    assert failed["status"] == "failed" and "Frozen until Monday" in failed["note"]
    assert "Try again" in team.author.web.get("/p/shop/releases/v1/").content.decode()
    hook.unlink()
    team.author.web.post("/p/shop/releases/v1/publish/")
    do_jobs()
    assert remote.git("ls-tree", "--name-only", "golden/v1:tests/golden").split() == V1


@pytest.mark.parametrize(
    ("files", "links", "cause"),
    [
        ({"src/a": ""}, {"tests": "src"}, "tests is a symbolic link"),
        ({"src/a": ""}, {"tests/golden/v1.jsonl": "../../src/a"}, "v1.jsonl is a symbolic link"),
        ({"tests/golden": ""}, {}, "tests/golden is a file"),
        ({"tests/golden/v1.jsonl/a": ""}, {}, "v1.jsonl is a folder"),
        ({"tests/golden/v1.jsonl": "Written by hand"}, {}, "not from this release"),
    ],
)
def test_it_follows_no_link_and_writes_over_nobodys_file(team, remote, v1, files, links, cause):
    remote.push(files, links)
    assert cause in publish(team)["note"]
    assert remote.git("branch", "--format=%(refname:short)") == "trunk"


def test_a_withdrawn_release_is_not_published_even_if_it_was_on_its_way(team, remote, v1):
    team.author.post("/releases/v1/publications")
    team.project.releases.update(withdrawn_at=timezone.now())
    do_jobs()
    assert "withdrawn" in Publication.objects.get().note and not remote.git("branch")
    assert team.author.call("POST", "/releases/v1/publications").status_code == 409


def test_a_token_is_sent_to_its_remote_and_shows_nowhere(team, remote, v1, serve_handler, caplog):
    right, wrong = (base64.b64encode(f"bot:{token}".encode()).decode() for token in (TOKEN, TOKEN + "x"))
    url = serve_handler(remote.handler(f"Basic {right}")) + "/remote.git"
    team.admin.put("/repo", {"url": url, "username": "bot", "secret": TOKEN + "x"})
    assert "Who is Basic [hidden]?" in publish(team)["note"]
    page = "/p/shop/settings/repo/"
    for typed in ({"username": "bot", "secret": TOKEN}, {"folder": "gold"}):
        assert (
            team.admin.web.post(
                page + "save/", form_values(team.admin.web.get(page).content.decode()) | typed
            ).status_code
            == 302
        )
    assert publish(team)["status"] == "published" and remote.git("ls-tree", "golden/v1:gold")
    assert team.admin.call("PUT", "/repo", {"url": url + "2"}).status_code == 422
    stored = [serializers.serialize("python", model.objects.all()) for model in (Repo, Publication, AuditEntry)]
    seen = str([stored, caplog.text, team.admin.get("/repo"), team.admin.web.get(page).content])
    assert not any(secret in seen for secret in (TOKEN, right, wrong))


def test_only_admins_connect_a_repo_and_only_authors_publish(team, v1, tmp_path):
    assert team.author.call("POST", "/releases/v1/publications").status_code == 409
    assert team.reviewer.call("PUT", "/repo", {"url": str(tmp_path)}).status_code == 403
    assert team.admin.call("PUT", "/repo", {"url": "git@git.example:a/b.git"}).status_code == 422
    team.admin.put("/repo", {"url": str(tmp_path / "missing.git")})
    assert team.viewer.call("POST", "/releases/v1/publications").status_code == 403
    assert "does not appear to be a git repository" in publish(team)["note"]
    assert "Only an admin" in team.viewer.web.get("/p/shop/settings/repo/").content.decode()
    assert team.reviewer.call("DELETE", "/repo").status_code == 403
    team.admin.ok("DELETE", "/repo")
    assert team.viewer.call("GET", "/repo").status_code == 404


def test_the_worker_publishes_release_after_release_to_a_remote_with_no_default_branch(worker, team, remote, v1):
    for case in (a_case("second"), a_case("third")):
        team.author.post("/releases/latest/publications")
        jobs_done()
        team.approved(case)
        team.author.post("/releases")
    assert remote.git("rev-parse", "golden/v2^") == remote.git("rev-parse", "golden/v1")


def test_a_release_is_not_published_in_a_repo_that_it_never_went_to(team, remote, v1, tmp_path):
    publish(team)
    pages = ("/p/shop/releases/", "/p/shop/releases/v1/", "/p/shop/settings/repo/")
    assert all("</span>Published" in team.viewer.web.get(page).text for page in pages)
    team.admin.put("/repo", {"url": str(tmp_path / "another.git")})
    assert not any("</span>Published" in team.viewer.web.get(page).text for page in pages)


def test_a_release_builds_on_one_that_is_not_merged_yet(team, remote, v1):
    remote.push({"agent.py": "print()"})
    publish(team)
    weaker = a_case(expect={"max_turns": 9})
    team.author.put("/cases/refund-late", {"case": weaker, "base_version": 1, "reason": "Too strict."})
    team.author.post("/cases/refund-late/submit")
    team.approve("refund-late", 2)
    team.author.post("/releases")
    assert "golden/v1 is not merged yet" in publish(team)["note"]
    assert remote.git("log", "-1", "--format=%s", "golden/v2") == "Release golden set v2: 1 changed, 1 loosened"
    assert remote.git("rev-parse", "golden/v2^") == remote.git("rev-parse", "golden/v1")
