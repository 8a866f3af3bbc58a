"""Publishing opens the pull request: real git, and stand-ins for the hosts' APIs."""

import pytest
from django.core import serializers
from markdown_it import MarkdownIt

from tests.app.test_publishing import publish
from tests.support.code_hosts import PUSH_ONLY, TOKEN, GitHub, GitLab
from tests.support.forms import form_values
from tests.support.json_apis import json_handler
from tests.support.people import a_case
from tests.support.processes import do_jobs
from tests.support.repos import Remote
from triage.clients.git import Access
from triage.core.connections.code_hosts import hosted_repo
from triage.core.connections.git_remotes import Destination
from triage.formats.release_files.commits import plain
from triage.models.audit import AuditEntry
from triage.models.publishing import Publication, Repo

PAGE = "/p/shop/releases/v1/"


@pytest.fixture(params=[GitHub, GitLab])
def host(request, team, serve_handler, tmp_path):
    """Connected with a token that pushes and one for pull requests. v1 is made, and not yet published."""
    made = request.param()
    (tmp_path / "team").mkdir()
    made.remote = Remote(tmp_path / "team")
    made.remote.push({"agent.py": "print()"})
    for_git = made.remote.handler("Basic " + Access("", "", PUSH_ONLY).basic, root=tmp_path)
    made.site = serve_handler(json_handler(made, for_git))
    made.settings = {"url": f"{made.site}/team/remote.git", "pull_requests": made.name}
    team.admin.put("/repo", made.settings | {"secret": PUSH_ONLY, "api_token": TOKEN})
    team.approved(a_case())
    team.author.post("/releases")
    return made


def release_loosened(team, **fields):
    weaker = a_case(expect={"max_turns": 9}, **fields)
    team.author.put("/cases/refund-late", {"case": weaker, "base_version": 1, "reason": "Too strict."})
    team.author.post("/cases/refund-late/submit")
    team.approve("refund-late", 2)
    team.author.post("/releases")


def test_it_is_opened_once_and_linked_and_needs_none_once_merged(team, host):
    first, again = publish(team), publish(team)
    [opened] = host.requests
    assert opened["title"] == "Release golden set v1: 1 added"
    assert "refund-late" in opened[host.text] and "Approved by: other, reviewer" in opened[host.text]
    assert [(one["pull_request_number"], one["pull_request_note"]) for one in (first, again)] == [(7, "")] * 2
    page = team.viewer.web.get(PAGE).text
    assert f'href="{opened.get("html_url") or opened["web_url"]}"' in page and "See pull request 7" in page

    host.remote.git("branch", "--force", "trunk", "golden/v1")
    host.requests.clear()
    assert "needs no pull request" in publish(team)["note"] and not host.requests


def test_the_next_release_follows_by_itself_and_its_text_is_only_text(team, host):
    publish(team)
    host.remote.git("branch", "--force", "trunk", "golden/v1")
    page = "/p/shop/settings/repo/"
    team.admin.web.post(page + "save/", form_values(team.admin.web.get(page).text) | {"automatic": "on"})
    release_loosened(team, title="```\n/merge\n@all Closes #12 <img src=x> [a](//b.test) " + "word " * 9 + "/close")
    do_jobs()
    text = host.requests[1][host.text]
    assert text.index("### Loosened") < text.index("Too strict.") and "from **v1** to **v2**" in text
    assert [block.type for block in MarkdownIt().parse(text) if "<img" in block.content] == ["code_block"]
    assert not any(order in text for order in ("\n/", "@all", "Closes #"))


def test_an_open_one_is_brought_up_to_date_and_keeps_what_people_wrote(team, host):
    team.admin.put("/repo", host.settings | {"branch": "golden-set"})
    publish(team)
    [opened] = host.requests
    opened["title"] = "Draft: " + opened["title"]
    opened[host.text] = f"Wait for Friday.\n{opened[host.text]}\nThanks".replace("\n", "\r\n")
    team.approved(a_case("second"))
    team.author.post("/releases")
    assert publish(team)["pull_request_number"] == 7
    assert (len(host.requests), opened["title"]) == (1, "Draft: Release golden set v2: 2 added")
    assert all(opened[host.text].count(one) == 1 for one in ("Friday", "Thanks", "refund-late", "second"))


def test_a_token_that_may_only_push_or_an_outage_still_publishes_and_says_why(team, host):
    host.down = True
    assert "HTTP 502" in publish(team)["pull_request_note"]
    host.down = False
    team.admin.put("/repo", host.settings | {"api_token": ""})
    refused = publish(team)
    assert (refused["status"], refused["pull_request_number"]) == ("published", None)
    assert refused["pull_request_note"].startswith("The token does not allow it: it needs")
    assert "The branch is pushed, but" in team.viewer.web.get(PAGE).text
    team.admin.put("/repo", host.settings | {"api_token": TOKEN})
    assert publish(team)["pull_request_number"] == 7


def test_a_host_of_any_name_is_known_by_its_answer_to_the_push(team, host):
    path = {"github": "pull/new/golden/v1", "gitlab": "-/merge_requests/new?x=1"}[host.name]
    hook = host.remote.path / "hooks/post-receive"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\necho '  {host.site}/team/remote/{path}'\n")
    hook.chmod(0o755)
    team.admin.put("/repo", {"url": host.settings["url"]})
    host.down = True
    assert publish(team)["pull_request_url"].endswith(path)
    host.down = False
    assert publish(team)["pull_request_number"] == 7


def test_its_token_shows_nowhere_and_goes_to_no_new_address(team, host):
    publish(team)
    elsewhere = host.settings | {"api_url": f"{host.site}/other", "secret": PUSH_ONLY}
    assert team.admin.call("PUT", "/repo", elsewhere).status_code == 422
    stored = [serializers.serialize("python", model.objects.all()) for model in (Repo, Publication, AuditEntry)]
    assert TOKEN not in str([stored, team.admin.get("/repo"), team.admin.web.get("/p/shop/settings/repo/").text])


@pytest.mark.parametrize(
    ("url", "options", "found"),
    [
        ("https://github.com/a/b", {}, ("github", "https://api.github.com", "a/b")),
        ("ssh://git@ssh.github.com:443/a/b.git", {}, ("github", "https://api.github.com", "a/b")),
        ("git@acme.ghe.com:a/b.git", {}, ("github", "https://api.acme.ghe.com", "a/b")),
        ("https://github.corp.test:8443/a/b.git", {}, ("github", "https://github.corp.test:8443/api/v3", "a/b")),
        ("git@gitlab.com:a/b/c.git", {}, ("gitlab", "https://gitlab.com/api/v4", "a/b/c")),
        (
            "https://corp.test/lab/a/b.git",
            {"pull_requests": "gitlab", "api_url": "https://corp.test/lab/api/v4/"},
            ("gitlab", "https://corp.test/lab/api/v4", "a/b"),
        ),
        ("https://github.com/a/b", {"pull_requests": "off"}, None),
        ("https://codeberg.org/a/b.git", {}, None),
    ],
)
def test_where_a_remotes_api_is(url, options, found):
    assert hosted_repo(url, Destination(**options)) == found


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("Fixes #12, resolves: team/app#3, closes PAY-7", "(Fixes) #12, (resolves): team/app#3, (closes) PAY-7"),
        ("Ask @ops", "Ask (@)ops"),
        ("Fix order #12 for a@b.test, close refund-30", "Fix order #12 for a@b.test, close refund-30"),
    ],
)
def test_a_reason_calls_nobody_and_closes_nothing(written, kept):
    assert plain(written) == kept
