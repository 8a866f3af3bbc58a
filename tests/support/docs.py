"""The docs' examples, taken from the pages. Each is fenced with a language and a tag, as in "json case".

A release's own tests read today's pages, and refuse a backtick fence that none of them takes. So an example that is
newer than the first release is fenced with tildes. Today's tests must take both kinds.
"""

import re
import subprocess

from tests.support.shared import ROOT

_FENCED = re.compile(r"^ *(?:```|~~~)(\S*) *(.*)\n((?s:.*?))^ *(?:```|~~~)$", re.MULTILINE)


def tags_in(page):
    """That of each fenced block: "" if it has none."""
    return [tag for _, tag, _ in _FENCED.findall((ROOT / page).read_text())]


def examples(page, tag):
    found = [text for _, one, text in _FENCED.findall((ROOT / page).read_text()) if one == tag]
    assert found, f"{page} has no example tagged {tag}"
    return found


def example(page, tag):
    [text] = examples(page, tag)
    return text


def commands(page, tag):
    """Each line's arguments, less the program, as a shell in the working directory expands them."""
    printed = (
        subprocess.run(["sh", "-ec", f"printf '%s\\0' {line}"], capture_output=True, text=True, check=True).stdout
        for line in example(page, tag).splitlines()
    )
    return [words.split("\0")[1:-1] for words in printed]
