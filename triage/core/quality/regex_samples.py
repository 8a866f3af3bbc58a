"""Guessing at texts that an everyday regular expression matches, so that a decoy can meet or break a check."""

import re

_ATOM = re.compile(r"(\\.|\[(?:\\.|[^\]])+\]|.)(?:\{(\d{1,3})(?:,\d*)?\}|([*?+]))?\??", re.DOTALL)
_GROUP = re.compile(r"(?<!\\)\((?:\?[a-z]*:|\?P?<\w+>)?([^()]*)(?<!\\)\)(?:\{(\d{1,3})(?:,\d*)?\})?")
_STANDS_FOR = {r"\d": "1", r"\w": "a", r"\s": " ", r"\S": "a", r"\D": "a", r"\W": " ", ".": "a"}
_STANDS_FOR |= dict.fromkeys((r"\b", r"\A", r"\z", "^", "$"), "")
_MOST_GROUPS = 20
_LONGEST = 2000


def texts_matching(regex: str) -> list[str]:
    """One guess for each alternative. The caller checks them, since an unusual expression gets a wrong one."""
    regex = re.sub(r"\(\?[a-z]+\)", "", regex)
    for _ in range(_MOST_GROUPS):
        regex = _GROUP.sub(_first_choice, regex, count=1)[:_LONGEST]
    return [_ATOM.sub(_characters, choice) for choice in regex.split("|")]


def _first_choice(group: re.Match[str]) -> str:
    return group[1].split("|")[0] * int(group[2] or 1)


def _characters(atom: re.Match[str]) -> str:
    text, times, repeat = atom.groups()
    if repeat in ("*", "?"):
        return ""
    if text.startswith("[^"):
        text = "a"
    elif text.startswith("[") and len(text) > 1:
        text = text[1:3] if text[1] == "\\" else text[1]
    return _STANDS_FOR.get(text, text[-1]) * int(times or 1)
