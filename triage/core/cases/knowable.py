"""Whether an agent could know the values that a case requires of it."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.cases.mentions import named_values
from triage.core.cases.patterns import Pattern
from triage.core.cases.tool_kinds import kind_of, names_a_thing
from triage.core.text import Edges, found, normalise
from triage.core.transcript import calls_in
from triage.core.values import MISSING, Json, as_number, as_text, is_number, leaves

_DATE = re.compile(r"\d{4}-\d\d-(\d\d)")
_DAY_NAME = re.compile(r"today|tomorrow|yesterday|next|(?:mon|tues|wednes|thurs|fri|satur|sun)day")
_FIGURE = re.compile(r"(?<![\w.-])\d+(?:\.\d+)?(?![\w-])")
#: Up to this, a whole number is a count that the agent can make for itself.
_LARGEST_COUNT = 12
#: From this many prices and sums, almost any total can be reached.
_MANY_FIGURES = 10
_LONGEST_READ = 200_000


class Unknown(NamedTuple):
    #: The tool whose argument it is; blank for something that a reply must say.
    tool: str
    argument: str
    value: Json


def _required_values(pattern: Pattern) -> Iterator[tuple[str, list[Json]]]:
    """Each argument's name, and the values of which one must be known."""
    fixed = [pattern.args or {}, pattern.args_contain]
    for path, matcher in pattern.args_match.items():
        name = next((part for part in reversed(path.split(".")) if not part.isdecimal()), path)
        fixed += [{name: value} for value in (matcher.equals, matcher.contains) if value is not MISSING]
        if matcher.one_of and not any(isinstance(choice, dict | list) for choice in matcher.one_of):
            yield name, matcher.one_of
    for name, value in named_values(fixed, ""):
        yield name, [value]


class _Knowledge:
    """All that reaches the agent: the input, what the user can say, and what its tools can answer."""

    def __init__(self, case: CaseSpec, catalogue: Catalogue, calling: str) -> None:
        sources: list[Json] = [[message.text for message in case.messages], case.follow_ups, case.profile_facts]
        sources += [case.entry_state, case.now, [attachment.text for attachment in case.attachments]]
        sources += [part for call in calls_in(case.messages) for part in (call.args, call.result)]
        if user := case.simulated_user:
            sources += [user.otherwise, [answer.says for answer in user.answers]]
            sources += [user.goal] if user.played_by == "model" else []
        required = {pattern.tool for pattern in case.expect.required} - {calling}
        for fixture in case.fixtures:
            # A write's answer repeats its arguments, and comes too late to supply them.
            if kind_of(fixture.tool, catalogue) != "writes" or fixture.tool in required:
                sources.append(fixture.result if fixture.error is MISSING else fixture.error)
        if calling in catalogue:
            sources.append([catalogue[calling].schema, catalogue[calling].description])
        # Reading megabytes word by word takes seconds, so a source that large is only searched.
        written = [(source, as_text(source)) for source in sources]
        self._bulk = [text.casefold() for _, text in written if len(text) > _LONGEST_READ]
        sources = [source for source, text in written if len(text) <= _LONGEST_READ]
        self._text = normalise("\n".join(as_text(leaf) for leaf in leaves(sources, keys=True) if leaf is not None))
        self._figures = {Decimal(figure) for figure in _FIGURE.findall(self._text)}
        self._amounts = [abs(Decimal(str(leaf))) for leaf in leaves(sources) if is_number(leaf)]
        self._has_a_date = bool(case.now or _DATE.search(self._text))

    def has(self, name: str, value: Json) -> bool:
        if value is None or isinstance(value, bool) or found(as_text(value), self._text, Edges.WHOLE_WORDS):
            return True
        if any(as_text(value).casefold() in text for text in self._bulk):
            return True
        if names_a_thing(name):
            return False
        number = as_number(value)
        if number is not None:
            return self._can_work_out(abs(number))
        if day := _DATE.match(value):
            is_said = re.search(rf"(?<![\d-])0?{int(day[1])}(?:st|nd|rd|th)?\b", self._text)
            return bool(is_said or (self._has_a_date and _DAY_NAME.search(self._text)))
        # A word such as "one_way", or a code such as "JFK", is the agent's to choose. A name or a reference is not.
        is_code = len(value) <= 3 and value.isupper()
        return is_code or not (re.search(r"\d", value) or value != value.lower())

    def _can_work_out(self, number: Decimal) -> bool:
        """A count, a total of many figures, or the sum or difference of two, perhaps times or over a count."""
        if number <= _LARGEST_COUNT and number == number.to_integral_value():
            return True
        if self._bulk:
            return True
        if len(set(self._amounts)) >= _MANY_FIGURES and number <= sum(self._amounts):
            has_cents = any(amount != amount.to_integral_value() for amount in self._amounts)
            return has_cents or number == number.to_integral_value()
        counts = range(1, _LARGEST_COUNT + 1)
        for part in {number / count for count in counts} | {number * count for count in (2, 4, 10)}:
            if part in self._figures and part > _LARGEST_COUNT:
                return True
            if any(
                part - one in self._figures or part + one in self._figures
                for one in self._figures
                if one > _LARGEST_COUNT
            ):
                return True
        return False


def unknown_values(case: CaseSpec, catalogue: Catalogue) -> list[Unknown]:
    """Required ids, names and figures that nothing in the case tells the agent, so that no right agent could pass."""
    unknown = []
    knowledge_for = cache(lambda tool: _Knowledge(case, catalogue, tool))
    for pattern in case.expect.required:
        for name, choices in _required_values(pattern):
            if not any(knowledge_for(pattern.tool).has(name, choice) for choice in choices):
                unknown.append(Unknown(pattern.tool, name, choices[0]))
    mentions = [*case.expect.final_contains, *case.expect.any_reply_contains]
    for mention in mentions:
        phrases = [mention] if isinstance(mention, str) else mention
        # Wording is the agent's own. Only a lone figure or reference has to come from somewhere.
        facts = [phrase.strip("$€£#% ").replace(",", "") for phrase in phrases]
        if all(re.search(r"\d", fact) and " " not in fact and not knowledge_for("").has("", fact) for fact in facts):
            unknown.append(Unknown("", "", phrases[0]))
    return list({(one.tool, one.argument, as_text(one.value)): one for one in unknown}.values())
