"""A release's changes as the text of its pull request.

All that people wrote goes in indented code blocks. Unlike a fence, nothing inside one can end it, and no line of
it starts with the "/" of a GitLab quick action.
"""

import re
import textwrap

from triage.core.text import counted
from triage.formats.release_files.changes import ReleaseDiff
from triage.formats.release_files.commits import entry_lines, plain, release_subject

#: GitHub takes 65,536 characters, and people may add their own.
MAX_CHARACTERS = 55_000

_START, _END = "<!-- golden release -->", "<!-- end of golden release -->"
_OURS = re.compile(rf"^{_START}\r?$.*?^{_END}", re.MULTILINE | re.DOTALL)
_OUR_TITLE = re.compile(r"Release golden set v\d+(: \d+ \w+(, \d+ \w+)*)?$")
_WIDTH = 100


def pull_request_text(changes: ReleaseDiff, publisher: str) -> str:
    """What weakens the gate comes first, so that it is the last to be left out."""
    sections = {
        "Loosened: these could let more through": changes.loosened,
        "Retired": changes.retired,
        "Removed": changes.removed,
        "Changed": [moved for moved in changes.changed if not moved.loosens],
        "Added": changes.added,
    }
    parts = [_START, _opening(changes)]
    room = MAX_CHARACTERS
    for heading, cases in sections.items():
        if not cases:
            continue
        parts.append(f"### {heading} ({len(cases):,})")
        for shown, moved in enumerate(cases):
            block = _code(list(entry_lines(moved)))
            room -= len(block) + 2
            if room < 0:
                parts.append(f"{counted(len(cases) - shown, 'case')} did not fit here. The manifest lists them all.")
                break
            parts.append(block)
    closing = [plain(other) for other in changes.others]
    closing.append(f"Published from Golden by {plain(publisher)}.")
    return "\n\n".join([*parts, "### Also", _code(closing), _END])


def _opening(changes: ReleaseDiff) -> str:
    if changes.since:
        return f"Merging this moves the golden set from **{changes.since}** to **{changes.name}**."
    return f"Merging this adds the golden set, as **{changes.name}**."


def _code(lines: list[str]) -> str:
    """Wrapped, since a code block is not."""
    wrapped = []
    for line in lines:
        wrapped += textwrap.wrap(line, _WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 8)
    return "\n".join(wrapped)


def renewed(old_title: str, old_text: str, changes: ReleaseDiff, publisher: str) -> tuple[str, str]:
    """The title and text for a pull request that is open already. What people wrote in either is kept."""
    title = _OUR_TITLE.sub(release_subject(changes), old_title)
    ours = pull_request_text(changes, publisher)
    return title, _OURS.sub(lambda _: ours, old_text, count=1)
