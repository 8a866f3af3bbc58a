"""A team's repo: a golden folder, and an agent that is a function."""

import json
import subprocess
from datetime import UTC, datetime, timedelta

from triage.core.cases.case import CaseSpec
from triage.formats.release_files.contents import Contents, ReleasedCase, release_files
from triage.formats.release_files.golden_folder import write_files

AGENT = """
def answer(text, case_id):
    if "crash" in case_id:
        raise RuntimeError("no model")
    steps = [{"tool": "refund", "args": {"order_id": "7"}, "result": "done"}] if "bad" in case_id else []
    return {"steps": steps, "final": "Done."}
"""


def known(days=7):
    until = datetime.now(UTC).date() + timedelta(days=days)
    return {"owner": "payments", "until": until.isoformat(), "reason": "Being fixed"}


def a_repo(root, released=(), drafts=(), enforce="", retired=()):
    """`agent:answer` fails the cases with "bad" in their id, and raises on those with "crash"."""
    folder = root / "tests/golden"
    (folder / "drafts").mkdir(parents=True, exist_ok=True)
    (root / "agent.py").write_text(AGENT)
    if released:
        entries = [
            [ReleasedCase(CaseSpec.from_json({"version": 1} | one), {}) for one in cases]
            for cases in (released, retired)
        ]
        write_files(folder, release_files("v1", Contents("shop", {}, *entries, {})))
    (folder / "drafts/new.jsonl").write_text("".join(json.dumps(case) + "\n" for case in drafts))
    (folder / "enforce.txt").write_text(enforce)
    return folder


def myapp(root):
    """The same agent where the docs have it: `myapp.agent:answer`."""
    (package := root / "myapp").mkdir()
    (package / "agent.py").write_text(AGENT)
    return package


def git(root, *arguments):
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments]
    return subprocess.run(command, cwd=root, check=True, capture_output=True, text=True).stdout.strip()


def commit(root):
    if not (root / ".git").exists():
        git(root, "init", "-qb", "main")
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Change")
    return git(root, "rev-parse", "HEAD")
