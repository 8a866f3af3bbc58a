"""Where a repository's pull requests are, on GitHub or GitLab. Nothing here connects."""

import re
from typing import Literal, NamedTuple, TypeAlias
from urllib.parse import urlsplit

from triage.core.connections.git_remotes import Destination, read_remote, site_of

HostKind: TypeAlias = Literal["github", "gitlab"]

#: The names under which the two take SSH on port 443.
_OTHER_NAMES = {"https://ssh.github.com": "https://github.com", "https://altssh.gitlab.com": "https://gitlab.com"}


class HostedRepo(NamedTuple):
    kind: HostKind
    api_url: str
    #: As in "team/repo". GitLab also takes its number.
    path: str


def hosted_repo(url: str, destination: Destination, link: str = "") -> HostedRepo | None:
    """None if no pull request can be opened there. `link` is one that the host gave, which shows what it runs."""
    remote = read_remote(url)
    if remote.transport == "file" or (kind := _kind(remote.host, destination, link)) is None:
        return None
    site = site_of(url)
    api_url = destination.api_url or _usual_api(kind, _OTHER_NAMES.get(site, site))
    path = remote.path
    # A GitLab that is served under a folder has that folder in its web addresses, though not in its projects' names.
    folder = urlsplit(api_url).path.removesuffix("/api/v4").strip("/")
    if kind == "gitlab" and remote.transport == "http" and folder:
        path = path.removeprefix(f"{folder}/")
    return HostedRepo(kind, api_url, path)


def _kind(host: str, destination: Destination, link: str) -> HostKind | None:
    if destination.pull_requests == "off":
        return None
    if destination.pull_requests != "auto":
        return destination.pull_requests
    if "/-/merge_requests/" in link:
        return "gitlab"
    if re.search(r"/pull/(new/|\d+$)", link) or "github" in host or host.endswith(".ghe.com"):
        return "github"
    if "gitlab" in host:
        return "gitlab"
    return None


def _usual_api(kind: HostKind, site: str) -> str:
    if kind == "gitlab":
        return f"{site}/api/v4"
    host = (urlsplit(site).hostname or "").removeprefix("www.")
    if host == "github.com" or host.endswith(".ghe.com"):
        return f"https://api.{host}"
    return f"{site}/api/v3"
