"""What a card's checks, and the house rules that bear on them, name: paths, ids, amounts and words."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from triage.core.cases.case import CaseSpec
from triage.core.cases.expect import Expect
from triage.core.cases.patterns import Pattern
from triage.core.cases.tool_kinds import name_words, names_a_thing
from triage.core.values import MISSING, Json, JsonObject, as_number, as_text, leaves

#: In a field's name these say nothing of what it is about; as a value they are in any sentence.
_EMPTY_WORDS = re.compile("status|date|name|at|on|is|has|of|the|an?|not?|yes|none|true|false|null|ok")
#: A smaller number is too often the same by chance.
_SMALLEST_AMOUNT = 10


def known_args(pattern: Pattern) -> JsonObject:
    """The arguments for which a pattern gives a value."""
    args = {**(pattern.args or {}), **pattern.args_contain}
    for path, matcher in pattern.args_match.items():
        for value in (matcher.equals, matcher.contains, matcher.one_of or MISSING):
            if value is not MISSING:
                args.setdefault(path, value)
    return args


def named_values(value: Json, name: str = "") -> Iterator[tuple[str, Json]]:
    """Every plain value inside, with the name of the field that holds it."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from named_values(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from named_values(item, name)
    else:
        yield name, value


def _words(text: str) -> frozenset[str]:
    words = re.findall(r"\d+(?:\.\d+)?|[^\W\d_]+", text.lower())
    return frozenset(word.removesuffix("s") for word in words if not _EMPTY_WORDS.fullmatch(word))


class Mentions:
    def __init__(self, case: CaseSpec, rules: Sequence[CaseSpec]) -> None:
        expect = case.expect
        #: For each tool, the paths of its answer that something depends on, each with a sentence that says what.
        self.paths: dict[str, dict[str, str]] = defaultdict(dict)
        self._add_paths(expect, expect.tools, "A check depends on it.")
        for rule in rules:
            self._add_paths(rule.expect, expect.tools, f"The house rule “{rule.title or rule.id}” depends on it.")

        values = [pair for pattern in expect.patterns for pair in named_values(known_args(pattern))]
        self._things = {as_text(value) for name, value in values if names_a_thing(name)}
        self._amounts = {number for _, value in values if (number := as_number(value)) and number >= _SMALLEST_AMOUNT}
        #: The words that arguments are given, such as a cabin's name.
        self.choices = {value for _, value in values if isinstance(value, str)}
        self._arguments = {(p.tool, name) for p in expect.patterns for name in (*known_args(p), *p.args_match)}

        phrases = [*leaves([expect.final_contains, expect.any_reply_contains]), *expect.forbidden]
        phrases += [criterion.text for criterion in expect.criteria]
        phrases += [expect.similar_to.text] if expect.similar_to else []
        self._phrases = [words for phrase in phrases if (words := _words(phrase))]
        # These may say anything, so they only point at a field of a record that is shown anyway.
        hints = [case.title, *(criterion.text for rule in rules for criterion in rule.expect.criteria)]
        self._hints = [_words(hint) for hint in hints]

    def _add_paths(self, expect: Expect, tools: set[str], why: str) -> None:
        """Only for checks on one of `tools`: a rule on cancelling has no bearing on a card about baggage."""
        for pattern in expect.patterns:
            if pattern.when and pattern.tool in tools:
                for path in pattern.when.result_match:
                    self.paths[pattern.when.tool].setdefault(path, why)
        for source in expect.args_from:
            if source.at is not None and source.tool in tools:
                self.paths[source.source].setdefault(source.at, why)
        for citation in expect.final_cites:
            self.paths[citation.tool].setdefault(citation.path, why)

    def in_phrases(self, name: str, value: Json) -> bool:
        if not self._phrases:
            return False
        said = _words(as_text(value))
        return _spoken_of(name, value, self._phrases) or any(phrase <= said for phrase in self._phrases)

    def seeks(self, name: str, value: Json) -> bool:
        """Whether a field is reason to show its record: an id that a check's call is given, or a phrase's subject."""
        return (names_a_thing(name) and as_text(value) in self._things) or self.in_phrases(name, value)

    def names(self, name: str, value: Json) -> bool:
        return self.seeks(name, value) or as_number(value) in self._amounts

    def points_at(self, name: str, value: Json, acted_on_by: Collection[str]) -> bool:
        """For a field of the very record that those tools act on, which an argument of its name would change."""
        return any((tool, name) in self._arguments for tool in acted_on_by) or _spoken_of(name, value, self._hints)


def _spoken_of(name: str, value: Json, texts: Sequence[frozenset[str]]) -> bool:
    """Whether one of the texts has every word of the value, or of the field's name."""
    wanted = [_words(as_text(value))]
    if not names_a_thing(name):
        wanted.append(_words(" ".join(name_words(name))))
    return any(words and words <= text for words in wanted for text in texts)
