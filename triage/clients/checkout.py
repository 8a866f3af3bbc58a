"""What git, or the CI job, says about the checkout that this process is in."""

import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress

from triage.core.errors import InvalidInput
from triage.core.text import shorten
from triage.core.values import storable_text

_COMMIT = ("GOLDEN_COMMIT", "GITHUB_SHA", "CI_COMMIT_SHA")
_BRANCH = ("GOLDEN_BRANCH", "GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_COMMIT_REF_NAME")


def _git(*arguments: str) -> str:
    try:
        done = subprocess.run(["git", *arguments], capture_output=True, stdin=subprocess.DEVNULL)
    except OSError as error:
        raise InvalidInput(f"git could not be run: {error.strerror}") from None
    if done.returncode:
        raise InvalidInput(shorten(done.stderr.decode(errors="replace"), 300) or f"git {arguments[0]} found nothing")
    return done.stdout.decode(errors="replace")


def commit_and_branch(environment: Mapping[str, str]) -> tuple[str, str]:
    """Blank where unknown."""
    return _told(environment, _COMMIT, "rev-parse", "HEAD"), _told(environment, _BRANCH, "branch", "--show-current")


def _told(environment: Mapping[str, str], variables: Sequence[str], *command: str) -> str:
    with suppress(InvalidInput):
        value = next(filter(None, map(environment.get, variables)), None) or _git(*command)
        return shorten(storable_text(value), 200)
    return ""


def fork_point(base: str) -> str:
    try:
        return _git("merge-base", "--end-of-options", base, "HEAD").strip()
    except InvalidInput as error:
        raise InvalidInput(f'"{base}" cannot be compared with: {error}', "In CI, fetch the whole history.") from None


def changed_files(since: str, pathspecs: Sequence[str], *, deleted: bool = True) -> list[str]:
    """Committed or not, and new files too."""
    kinds = () if deleted else ("--diff-filter=d",)
    changed = _git("diff", "--name-only", "--no-renames", "-z", *kinds, since, "--", *pathspecs)
    new = _git("ls-files", "--others", "--exclude-standard", "--full-name", "-z", "--", *pathspecs)
    return sorted(set(filter(None, (changed + new).split("\0"))))


def is_tracked(pathspec: str) -> bool:
    return bool(_git("ls-files", "--", pathspec))
