import pytest

from tests.support.repos import Remote
from triage.clients.git import Access, GitFailed
from triage.clients.git_folder import git_folder
from triage.core.connections.git_remotes import Destination, pull_request_url, read_remote
from triage.core.errors import InvalidInput

pytestmark = pytest.mark.standalone


@pytest.mark.parametrize(
    "url",
    [
        "",
        "--upload-pack=x",
        "ext::sh -c x",
        "git://git.example/a.git",
        "ssh://-oProxyCommand=x/a",
        "git@-oProxyCommand:a",
        "git@git.example:-a",
        "../a.git",
        "/a\nb",
        "https://hunter2@git.example/a.git",
        "https://git.example/a.git?token=hunter2",
        "ssh://git:hunter2@git.example/a.git",
        "http://169.254.0.9/a.git",
        "git@[fe80::1]:a.git",
    ],
)
def test_an_address_that_is_no_plain_remote_is_refused_without_being_repeated(url):
    with pytest.raises(InvalidInput) as refusal:
        read_remote(url)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    "folder", ["", ".", "/etc", "../a", "a/../../b", "a//b", ".GIT/hooks", "-a", ":(top)a", "a\\b", "a\n"]
)
def test_a_folder_stays_inside_the_repository(folder):
    with pytest.raises(InvalidInput, match="folder"):
        Destination.from_json({"folder": folder})


@pytest.mark.parametrize(
    "branch", ["--force", "+main", "a:b", "a..b", "a b", "a.lock", "a/", "HEAD", "refs/tags/a", "*"]
)
@pytest.mark.parametrize("field", ["branch", "base"])
def test_a_branch_is_only_a_name(field, branch):
    with pytest.raises(InvalidInput, match="not a branch name"):
        Destination.from_json({field: branch})


@pytest.mark.parametrize(
    ("url", "said", "link"),
    [
        ("git@github.example:a/b.git", "", "https://github.example/a/b/compare/main...golden/v1?expand=1"),
        ("https://gitea.example:3000/a/b", "", "https://gitea.example:3000/a/b/compare/main...golden/v1"),
        ("ssh://git@git.example:22/a/b", "remote:  https://git.example/a/pull/new", "https://git.example/a/pull/new"),
        ("https://git.example/a/b", "remote: https://other.example/a/pull/new", ""),
        ("/srv/a.git", "", ""),
    ],
)
def test_the_pull_request_link_is_on_the_remotes_own_host(url, said, link):
    assert pull_request_url(url, "golden/v1", "main", said) == link
    assert pull_request_url(url, "main", "main", said) == ""


def test_a_branch_that_moved_meanwhile_is_not_forced(tmp_path):
    remote = Remote(tmp_path)
    remote.push({"a": "1"})
    with git_folder(Access(str(remote.path)), "gold", "trunk", "golden@localhost") as folder:
        folder.fetch("", "")
        folder.commit({"v1.jsonl": ""}, "Release")
        remote.push({"a": "2"})
        with pytest.raises(GitFailed, match="The branch moved"):
            folder.push()
    assert remote.git("show", "trunk:a") == "2"
