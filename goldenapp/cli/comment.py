"""`goldenapp comment`: a run's summary as one comment on the pull request that a CI job is for."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import click

from goldenapp.cli import terminal
from triage.clients.code_hosts import code_host
from triage.clients.web_api import ApiFailed
from triage.core.connections.code_hosts import HostedRepo
from triage.core.errors import InvalidInput

_NO_SUMMARY = "## ⚠️ Golden set: no result\n\nThe job stopped before the run finished. Its log says why."


class _Target(NamedTuple):
    repo: HostedRepo
    number: int
    token_variable: str
    commit: str


@click.command()
@click.argument("summary", metavar="FILE", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--name", default="golden", help="Tells this job's comment from those of other jobs.")
def comment(summary: Path, name: str) -> None:
    """Post the file of `run --markdown` on this job's pull request, in place of the last one.

    It exits 0 even if that is refused, since the job's status is the gate's to decide.
    """
    if not re.fullmatch(r"\w+([.-]\w+)*", name):
        raise InvalidInput('--name should be letters and digits, with "-", "_" or "." between them')
    target = _target(os.environ)
    if target is None:
        click.echo("This job is for no pull request, so there is nothing to comment on.")
        return
    token = os.environ.get(target.token_variable, "").strip()
    if not token:
        terminal.warn([f"The summary was not posted, since {target.token_variable} is not set."])
        return
    with code_host(target.repo, token) as host:
        try:
            was_there = host.keep_comment(target.number, f"<!-- golden summary: {name} -->", _text(summary, target))
        except ApiFailed as failure:
            terminal.warn([f"The summary was not posted. {host.explain(failure)}"])
            return
    click.echo("The comment was updated." if was_there else "The comment was posted.")


def _target(job: Mapping[str, str]) -> _Target | None:
    on_github = re.fullmatch(r"refs/pull/(\d+)/\w+", job.get("GITHUB_REF", ""))
    if on_github and job.get("GITHUB_API_URL"):
        repo = HostedRepo("github", job["GITHUB_API_URL"], job.get("GITHUB_REPOSITORY", ""))
        return _Target(repo, int(on_github[1]), "GITHUB_TOKEN", job.get("GOLDEN_COMMIT") or job.get("GITHUB_SHA", ""))
    number = job.get("CI_MERGE_REQUEST_IID", "")
    if number.isdecimal() and job.get("CI_API_V4_URL"):
        repo = HostedRepo("gitlab", job["CI_API_V4_URL"], job.get("CI_MERGE_REQUEST_PROJECT_ID", ""))
        return _Target(repo, int(number), "GITLAB_TOKEN", job.get("GOLDEN_COMMIT") or job.get("CI_COMMIT_SHA", ""))
    return None


def _text(summary: Path, target: _Target) -> str:
    """With no summary the comment says so, or an earlier commit's green would stand for this one."""
    text = _NO_SUMMARY
    if summary.is_file():
        text = summary.read_text("utf-8", "replace").strip() or _NO_SUMMARY
    # GitLab obeys a line that starts with "/", and its older versions do so inside some code blocks.
    text = re.sub(r"^/", " /", text, flags=re.MULTILINE)
    if re.fullmatch(r"[0-9a-f]{7,64}", target.commit):
        text += f"\n\nFor commit {target.commit}."
    return text
