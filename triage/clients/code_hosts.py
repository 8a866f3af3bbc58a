"""Pull requests and their comments, by the REST APIs of GitHub and GitLab."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple
from urllib.parse import quote

from triage.clients.web_api import ApiFailed, WebApi
from triage.core.connections.code_hosts import HostedRepo
from triage.core.values import Json, JsonObject, at_path
from triage.formats.files.fields import object_of, objects

_PAGE = 100


class PullRequest(NamedTuple):
    number: int
    url: str
    title: str
    text: str


class CodeHost(ABC):
    #: What a token needs, to open a pull request or comment on one.
    needs: str

    def __init__(self, api: WebApi, path: str) -> None:
        self.api, self.path = api, path

    @abstractmethod
    def find(self, branch: str, base: str) -> PullRequest | None:
        """The open one from this repository's `branch` to its `base`."""

    @abstractmethod
    def open(self, branch: str, base: str, title: str, text: str) -> PullRequest: ...

    @abstractmethod
    def rewrite(self, number: int, title: str, text: str) -> None: ...

    @abstractmethod
    def _comments_path(self, number: int) -> str: ...

    @abstractmethod
    def _is_ours(self, comment: JsonObject) -> bool: ...

    @abstractmethod
    def _edit_comment(self, number: int, comment_id: int, text: str) -> None: ...

    def keep_comment(self, number: int, mark: str, text: str) -> bool:
        """Put `text` in our comment that starts with `mark`, or else in a new one. Gives whether there was one.

        Anyone can write the mark. Their comment is passed over, or they could edit the result afterwards.
        """
        text = f"{mark}\n{text}"
        for comment in self._listed(self._comments_path(number)):
            if str(comment.get("body")).startswith(mark) and self._is_ours(comment):
                self._edit_comment(number, comment["id"], text)
                return True
        self.api.call("POST", self._comments_path(number), body={"body": text})
        return False

    def explain(self, failure: ApiFailed) -> str:
        """With advice, if the token is at fault. Both hosts answer 404 for what a token may not see."""
        is_limited = failure.wait is not None or "rate limit" in str(failure)
        if failure.answered in (401, 403, 404) and not is_limited:
            return f"The token does not allow it: it needs {self.needs}. {failure}"
        return str(failure)

    def _listed(self, path: str, **query: Json) -> Iterator[JsonObject]:
        for page in count(1):
            items = objects(self.api.call("GET", path, query | {"per_page": _PAGE, "page": page}))
            yield from items
            if len(items) < _PAGE:
                return

    def _read(self, data: Json, number_key: str, url_key: str, text_key: str) -> PullRequest:
        """Its address becomes a link on a page, so it must be a web address."""
        data = object_of(data)
        number, url = data.get(number_key), str(data.get(url_key))
        if not isinstance(number, int) or not url.startswith(("https://", "http://")):
            raise ApiFailed(f"{self.api.who}'s reply names no pull request. Check the API address.", 200)
        return PullRequest(number, url, str(data.get("title") or ""), str(data.get(text_key) or ""))


class GitHub(CodeHost):
    needs = 'write access to "Pull requests", or the "repo" scope'

    def find(self, branch: str, base: str) -> PullRequest | None:
        head = f"{self.path.partition('/')[0]}:{branch}"
        for found in self._listed(f"/repos/{self.path}/pulls", state="open", head=head, base=base):
            if at_path(found, "head.ref") == branch:
                return self._read(found, "number", "html_url", "body")
        return None

    def open(self, branch: str, base: str, title: str, text: str) -> PullRequest:
        body = {"head": branch, "base": base, "title": title, "body": text}
        return self._read(self.api.call("POST", f"/repos/{self.path}/pulls", body=body), "number", "html_url", "body")

    def rewrite(self, number: int, title: str, text: str) -> None:
        self.api.call("PATCH", f"/repos/{self.path}/pulls/{number}", body={"title": title, "body": text})

    def _comments_path(self, number: int) -> str:
        return f"/repos/{self.path}/issues/{number}/comments"

    def _is_ours(self, comment: JsonObject) -> bool:
        try:
            return bool(at_path(comment, "user.id") == at_path(self.api.call("GET", "/user"), "id"))
        except ApiFailed as failure:
            if failure.answered != 403:
                raise
        # A workflow's token is no user, and may not ask who it is.
        return bool(at_path(comment, "user.type") == "Bot")

    def _edit_comment(self, number: int, comment_id: int, text: str) -> None:
        self.api.call("PATCH", f"/repos/{self.path}/issues/comments/{comment_id}", body={"body": text})


class GitLab(CodeHost):
    needs = 'the "api" scope, and at least the Developer role'

    @property
    def _requests(self) -> str:
        return f"/projects/{quote(self.path, safe='')}/merge_requests"

    def find(self, branch: str, base: str) -> PullRequest | None:
        for found in self._listed(self._requests, state="opened", source_branch=branch, target_branch=base):
            if found.get("source_project_id") == found.get("target_project_id"):  # not a fork's branch of that name
                return self._read(found, "iid", "web_url", "description")
        return None

    def open(self, branch: str, base: str, title: str, text: str) -> PullRequest:
        body = {"source_branch": branch, "target_branch": base, "title": title, "description": text}
        return self._read(self.api.call("POST", self._requests, body=body), "iid", "web_url", "description")

    def rewrite(self, number: int, title: str, text: str) -> None:
        self.api.call("PUT", f"{self._requests}/{number}", body={"title": title, "description": text})

    def _comments_path(self, number: int) -> str:
        return f"{self._requests}/{number}/notes"

    def _is_ours(self, comment: JsonObject) -> bool:
        return bool(at_path(comment, "author.id") == at_path(self.api.call("GET", "/user"), "id"))

    def _edit_comment(self, number: int, comment_id: int, text: str) -> None:
        self.api.call("PUT", f"{self._comments_path(number)}/{comment_id}", body={"body": text})


@contextmanager
def code_host(repo: HostedRepo, token: str) -> Iterator[CodeHost]:
    secret = {"Authorization": f"Bearer {token}"}
    if repo.kind == "github":
        with WebApi("GitHub", repo.api_url, secret, {"Accept": "application/vnd.github+json"}) as api:
            yield GitHub(api, repo.path)
    else:
        with WebApi("GitLab", repo.api_url, secret) as api:
            yield GitLab(api, repo.path)
