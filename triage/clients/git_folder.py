"""One folder on one branch of a remote.

Nothing is checked out: commits are built from objects, so no link, filter or attribute in the repository is followed.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from triage.clients.git import Access, Git, GitFailed

_FILE, _TREE = "100644", "040000"
_KINDS = {"120000": "a symbolic link", "160000": "a submodule", _TREE: "a folder"}


class GitFolder:
    def __init__(self, git: Git, path: str, branch: str) -> None:
        self.git, self.path, self.branch = git, path, branch
        #: The branch that a pull request would go to. Blank in an empty repository.
        self.base = ""
        #: The newest commit, here or fetched.
        self.tip = ""
        #: The remote's branches, once fetched.
        self.branches: set[str] = set()

    def fetch(self, base: str, last_branch: str) -> None:
        """The branch if it exists, or else its base. With no `base`, that is the remote's default branch."""
        default, branches = self._branches()
        self.branches = branches
        if base and branches and base not in branches:
            raise GitFailed(f'The remote has no branch "{base}" to start from.')
        self.base = next((name for name in (base, default, "main", "master", last_branch) if name in branches), "")
        if start := self.branch if self.branch in branches else self.base:
            self.start_from(start)
        elif branches:
            raise GitFailed("The remote has no default branch. Name the branch to start from under Settings, Repo.")

    def start_from(self, branch: str) -> None:
        """Make the next commit on top of this branch."""
        self.git.run("fetch", "--quiet", "--depth=1", "--no-tags", "origin", f"refs/heads/{branch}")
        self.tip = self.git.run("rev-parse", "--verify", "FETCH_HEAD^{commit}").strip()
        self.git.run("read-tree", self.tip)

    def _branches(self) -> tuple[str, set[str]]:
        rows = [
            line.split("\t")
            for line in self.git.run("ls-remote", "--symref", "origin", "HEAD", "refs/heads/*").split("\n")
            if line
        ]
        default = next((value for value, name in rows if name == "HEAD" and value.startswith("ref: ")), "")
        names = {name.removeprefix("refs/heads/") for _, name in rows if name.startswith("refs/heads/")}
        return default.removeprefix("ref: refs/heads/"), names

    def entries(self) -> dict[str, str]:
        """The mode of each thing in the folder, by name."""
        found, walked = self._listing(self.tip) if self.tip else {}, ""
        for part in self.path.split("/"):
            walked += part
            if part not in found:
                return {}
            if found[part] != _TREE:
                raise GitFailed(f"{walked} is {_KINDS.get(found[part], 'a file')} there. Choose another folder.")
            found, walked = self._listing(f"{self.tip}:{walked}"), f"{walked}/"
        return found

    def _listing(self, tree: str) -> dict[str, str]:
        rows = (row.partition("\t") for row in self.git.run("ls-tree", "-z", tree).split("\0") if row)
        return {name: facts.split()[0] for facts, _, name in rows}

    def read(self, name: str) -> str:
        """For a link, the path that it holds. A folder or a submodule is refused."""
        return self.git.run("cat-file", "blob", f"{self.tip}:{self.path}/{name}")

    def commit(self, files: Mapping[str, str], message: str) -> None:
        """No commit is made if the files are there already."""
        there = self.entries()
        if odd := [name for name in files if there.get(name) in _KINDS]:
            raise GitFailed(f"{self.path}/{odd[0]} is {_KINDS[there[odd[0]]]} there, and Golden will not replace it.")
        rows = [f"{_FILE} {self._store(text)}\t{self.path}/{name}\0" for name, text in files.items()]
        self.git.run("update-index", "-z", "--index-info", given="".join(rows))
        tree = self.git.run("write-tree").strip()
        if not self.tip or tree != self.git.run("rev-parse", f"{self.tip}^{{tree}}").strip():
            self.tip = self.git.run("commit-tree", tree, *(("-p", self.tip) if self.tip else ()), given=message).strip()

    def _store(self, text: str) -> str:
        return self.git.run("hash-object", "-w", "--stdin", "--no-filters", given=text).strip()

    def push(self) -> str:
        """Never forced. Gives what the remote said."""
        return self.git.exchange("push", "--no-verify", "origin", f"{self.tip}:refs/heads/{self.branch}")[1]


@contextmanager
def git_folder(access: Access, path: str, branch: str, email: str) -> Iterator[GitFolder]:
    with TemporaryDirectory(prefix="golden-git-") as home:
        yield GitFolder(Git(Path(home), access, email), path, branch)
