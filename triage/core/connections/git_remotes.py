"""Where in a git repository releases go. Nothing here connects, and no message repeats an address."""

import re
from typing import Annotated, Literal, NamedTuple
from urllib.parse import quote, urlsplit

from pydantic import AfterValidator

from triage.core.connections.allowed_urls import check_address, check_host
from triage.core.errors import InvalidInput
from triage.core.schema import Part

_HOST = r"(?P<host>[A-Za-z0-9][A-Za-z0-9._-]*|\[[0-9A-Fa-f:.]+\])"
_USER = r"(?:[A-Za-z0-9_][A-Za-z0-9._-]*@)"
_PATH = r"(?P<path>[\w~%+/][\w~%+/.@-]*)"
_WEB = re.compile(rf"https?://{_HOST}(?::\d{{1,5}})?/{_PATH}")
_SSH = (re.compile(rf"ssh://{_USER}?{_HOST}(?::\d{{1,5}})?/{_PATH}"), re.compile(rf"{_USER}{_HOST}:(?!//){_PATH}"))
_BRANCH_PART = re.compile(r"\w[\w.+-]*(?<!\.)(?<!\.lock)")
_FOLDER_PART = re.compile(r"[\w.][\w.+@ -]*(?<![. ])")

RELEASE = "{release}"


class Remote(NamedTuple):
    transport: Literal["http", "ssh", "file"]
    host: str = ""
    path: str = ""


def read_remote(url: str) -> Remote:
    if re.match(r"https?://[^/]*@|ssh://[^/]*:[^/]*@", url):
        raise InvalidInput("Leave the user name and token out of the address, and enter them in their own fields.")
    if url.isprintable() and re.match(r"(file://)?/[^/]", url):
        return Remote("file")
    match = next(filter(None, (form.fullmatch(url) for form in (_WEB, *_SSH))), None)
    if match is None:
        raise InvalidInput(
            "The address should be like https://host/team/repo.git, git@host:team/repo.git or /path/to/repo.git."
        )
    check_host(host := match["host"].strip("[]"))
    return Remote("http" if match.re is _WEB else "ssh", host.lower(), match["path"].strip("/").removesuffix(".git"))


def _branch(name: str) -> str:
    parts = name.split("/")
    if len(name) > 200 or ".." in name or parts[0] in ("HEAD", "refs") or not all(map(_BRANCH_PART.fullmatch, parts)):
        raise ValueError('is not a branch name: use letters, digits, "-", "_" and ".", with "/" between its parts')
    return name


def _branch_pattern(name: str) -> str:
    _branch(name.replace(RELEASE, "v1"))
    return name


def _folder(path: str) -> str:
    path = path.removeprefix("./").removesuffix("/")
    if len(path) > 200 or not all(_FOLDER_PART.fullmatch(part) and part.lower() != ".git" for part in path.split("/")):
        raise ValueError("should be a folder inside the repository, such as tests/golden")
    return path


def _api_url(url: str) -> str:
    if url:
        try:
            check_address(url)
        except InvalidInput:
            raise ValueError("should be like https://host/api/v4, with no token in it, and not link-local") from None
    return url.rstrip("/")


class Destination(Part):
    branch: Annotated[str, AfterValidator(_branch_pattern)] = f"golden/{RELEASE}"
    #: The branch that a new one starts from. Blank for the remote's default.
    base: Annotated[str, AfterValidator(lambda name: name and _branch(name))] = ""
    folder: Annotated[str, AfterValidator(_folder)] = "tests/golden"
    #: Whose API opens the pull request. "auto" goes by the host's name, and by its answer to a push.
    pull_requests: Literal["auto", "github", "gitlab", "off"] = "auto"
    #: Blank for where that host usually has it.
    api_url: Annotated[str, AfterValidator(_api_url)] = ""
    #: Whether each release is published as soon as it is made.
    automatic: bool = False

    def branch_for(self, release: str) -> str:
        return self.branch.replace(RELEASE, release)


def site_of(url: str) -> str:
    """Where the remote's host has its web pages."""
    remote = read_remote(url)
    if remote.transport == "http":
        return f"{urlsplit(url).scheme}://{urlsplit(url).netloc}"
    return f"https://{remote.host}"


def pull_request_url(url: str, branch: str, base: str, said: str = "") -> str:
    """The link that the host gave in answer to the push, or else the one that its name suggests. "" if unknown."""
    remote = read_remote(url)
    if remote.transport == "file" or base in ("", branch):
        return ""
    for link, host in re.findall(r"^remote:\s+(https?://([\w.-]+)(?::\d+)?/\S+)", said, re.MULTILINE):
        if host.lower() == remote.host and re.search(r"/(pulls?|merge_requests|pull-requests|compare)\b", link):
            return str(link)
    site = site_of(url)
    new, old = quote(branch), quote(base)
    pages = {
        "github": f"compare/{old}...{new}?expand=1",
        "gitlab": f"-/merge_requests/new?merge_request%5Bsource_branch%5D={new}&merge_request%5Btarget_branch%5D={old}",
        "bitbucket.org": f"pull-requests/new?source={new}&dest={old}",
        **dict.fromkeys(("gitea", "forgejo", "codeberg"), f"compare/{old}...{new}"),
    }
    return next((f"{site}/{remote.path}/{page}" for name, page in pages.items() if name in remote.host), "")
