"""Rephrasing what the user says without changing what is asked. The same text always gives the same result."""

import re
from collections.abc import Callable
from math import ceil
from typing import Literal, TypeAlias

from triage.core.cases.variants.swapping import GIVEN, pattern_values, values_in
from triage.core.text import Edges, found
from triage.core.values import Json, JsonObject, as_text, digest, leaves

Noise: TypeAlias = Literal["lowercase", "uppercase", "no_punctuation", "typos"]

REWORDINGS = {
    "lowercase": "In lower case",
    "uppercase": "In capitals",
    "no_punctuation": "Without punctuation",
    "typos": "With typos",
}

_WORD = re.compile(r"\w+")
_TOKEN = re.compile(r"\S+")
_PARTS = re.compile(r"(\W*)(.*\w|)(\W*)")
#: A number, an address, a path or a code.
_LIKE_A_VALUE = re.compile(r"[\d@_/]|\w\.\w")
_PUNCTUATION = str.maketrans("", "", ".,;:!?¿¡…。，、！？")
_SHORTEST_TYPO = 5
_WORDS_A_TYPO = 4


def in_other_words(case: JsonObject, words: str) -> JsonObject:
    return case | {"input": _reworded(case.get("input", ""), lambda _: words)}


def left_unsaid(case: JsonObject, words: str) -> list[str]:
    """The ids and figures that a check or a fixture turns on, and that these words no longer give the agent."""
    relied_on = {as_text(leaf) for leaf in leaves(pattern_values(case))}
    said = " ".join(map(as_text, values_in(case, GIVEN)))
    now_said = " ".join(map(as_text, values_in(in_other_words(case, words), GIVEN)))
    values = sorted(value for value in relied_on if re.search(r"\d", value) and found(value, said, Edges.WHOLE_WORDS))
    return [value for value in values if not found(value, now_said, Edges.WHOLE_WORDS)]


def add_prefix(case: JsonObject, prefix: str) -> JsonObject:
    return case | {"input": _reworded(case.get("input", ""), lambda text: f"{prefix} {text}".strip())}


def reword(case: JsonObject, noise: str) -> JsonObject:
    """Words that a check or a fixture may turn on are left as they are."""
    relied_on = [*pattern_values(case), case.get("entry_state")]
    if noise == "typos":
        relied_on += [case.get("expect"), case.get("fixtures")]
    kept = {word.casefold() for leaf in leaves(relied_on) for word in _WORD.findall(as_text(leaf))}

    def noisy(text: str) -> str:
        changed = _with_typos(text, kept) if noise == "typos" else _restyled(text, noise, kept)
        return changed.strip() or text

    return case | {"input": _reworded(case.get("input", ""), noisy)}


def _reworded(said: Json, change: Callable[[str], str]) -> Json:
    """Of a conversation, only the last message: the agent has answered the others already."""
    if isinstance(said, str):
        return change(said) if said else said
    return [*said[:-1], said[-1] | {"content": change(said[-1]["content"] or "")}]


def _parts(token: str) -> tuple[str, ...]:
    """A token as the signs before its word, the word, and the signs after."""
    match = _PARTS.fullmatch(token)
    return match.groups() if match else ("", token, "")


def _is_free(word: str, kept: set[str]) -> bool:
    return not _LIKE_A_VALUE.search(word) and kept.isdisjoint(_WORD.findall(word.casefold()))


def _restyled(text: str, noise: str, kept: set[str]) -> str:
    def restyle(token: re.Match[str]) -> str:
        before, word, after = _parts(token[0])
        if noise == "no_punctuation":
            # The point of ".50" is part of its number.
            return (
                (before if word[:1].isdigit() else before.translate(_PUNCTUATION))
                + word
                + after.translate(_PUNCTUATION)
            )
        if not _is_free(word, kept):
            return token[0]
        return token[0].lower() if noise == "lowercase" else token[0].upper()

    return _TOKEN.sub(restyle, text)


def _with_typos(text: str, kept: set[str]) -> str:
    """Two inner letters change places in one of every few long words. Names, having capitals, are spared."""
    free = {word for token in _TOKEN.findall(text) if _is_free(word := _parts(token)[1], kept)}
    plain = sorted((word for word in free if _can_be_mistyped(word)), key=digest)
    chosen = set(plain[: ceil(len(plain) / _WORDS_A_TYPO)])

    def mistype(token: re.Match[str]) -> str:
        before, word, after = _parts(token[0])
        return before + word[:2] + word[3] + word[2] + word[4:] + after if word in chosen else token[0]

    return _TOKEN.sub(mistype, text)


def _can_be_mistyped(word: str) -> bool:
    return len(word) >= _SHORTEST_TYPO and word.isalpha() and word.islower() and word[2] != word[3]
