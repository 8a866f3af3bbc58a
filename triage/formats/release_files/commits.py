"""A release as commits: which files go in each, and its message."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from triage.core.text import counted, shorten
from triage.formats.release_files.changes import Moved, ReleaseDiff

#: Past this many cases under one heading, the manifest tells the rest.
_MOST_LISTED = 200
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
#: What CI services read in a message as an order not to run.
_SKIPS_CI = re.compile(r"\[([^][]*(?:skip|no[ _-]ci)[^][]*)\]|\*{3}(NO_CI)\*{3}|(skip-checks):", re.IGNORECASE)
#: What a code host acts on: a mention, or a word that closes the issue which follows it.
_ORDERS_THE_HOST = re.compile(
    r"(?<![a-z0-9])@(?=\w)"
    r"|\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?)"
    r"(?=[: ]+(?:issues? +)?(?:[\w./-]*#\d|https?://|\[issue:|(?-i:[A-Z][A-Z0-9_]+)-\d))",
    re.IGNORECASE,
)


class Commit(NamedTuple):
    files: Mapping[str, str]
    message: str


def release_commits(files: Mapping[str, str], changes: ReleaseDiff, publisher: str) -> list[Commit]:
    """Retirements come first and alone. The release is not there until its manifest is, so each commit can be run."""
    sign_off = f"Published from Golden by {plain(publisher)}."
    release = Commit(files, _message(release_subject(changes), *_release_sections(changes), sign_off))
    if not changes.retired:
        return [release]
    name, subject = f"{changes.name}_deprecated.jsonl", f"Retire {counted(len(changes.retired), 'golden case')}"
    message = _message(f"{subject} in {changes.name}", _section("Retired", changes.retired), sign_off)
    return [Commit({name: files[name]}, message), release]


def release_subject(changes: ReleaseDiff) -> str:
    counts = {"added": changes.added, "changed": changes.changed, "loosened": changes.loosened}
    said = ", ".join(f"{len(items)} {word}" for word, items in counts.items() if items)
    return f"Release golden set {changes.name}" + (f": {said}" if said else "")


def _release_sections(changes: ReleaseDiff) -> Iterator[str]:
    yield f"Changes since {changes.since}." if changes.since else ""
    yield _section("Loosened", changes.loosened, most=len(changes.loosened))
    yield _section("Changed", [moved for moved in changes.changed if not moved.loosens])
    yield _section("Added", changes.added)
    yield _section("Removed", changes.removed)
    yield "\n".join(map(plain, changes.others))


def _message(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _section(heading: str, items: list[Moved], most: int = _MOST_LISTED) -> str:
    lines = [line for moved in items[:most] for line in entry_lines(moved)]
    more = [f"- and {len(items) - most:,} more, listed in the manifest"] if len(items) > most else []
    return "\n".join([f"{heading}:", *lines, *more]) if items else ""


def entry_lines(moved: Moved) -> Iterator[str]:
    record, title = moved.record, moved.case.get("title")
    yield f"- {record['id']} (version {record['version']})" + (f": {plain(title)}" if title else "")
    yield from (f"  {plain(change.sentence, 600)}" for change in moved.changes)
    facts = {
        "Reason": record.get("reason"),
        "Successor": record.get("successor"),
        "Known failure until": moved.case.get("known_failing", {}).get("until"),
        "Approved by": ", ".join(record.get("approvers", ())),
        "Known failure approved by": ", ".join(record.get("known_failing", {}).get("approvers", ())),
        "Disputed": "since it was approved" if record.get("disputed") else "",
    }
    yield from (f"  {name}: {plain(text)}" for name, text in facts.items() if text)


def plain(text: str, limit: int = 300) -> str:
    """People's text on one line, where it cannot pose as a trailer, switch CI off, call anyone or close an issue."""
    line = shorten(_CONTROL.sub(" ", text), limit)
    while (tamed := _SKIPS_CI.sub(lambda match: f"({''.join(match.groups(''))})", line)) != line:
        line = tamed
    return _ORDERS_THE_HOST.sub(r"(\g<0>)", line)
