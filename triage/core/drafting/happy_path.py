"""The checks that keep a good session good: its writes and its key facts, whichever way an agent gets there."""

import re
from collections.abc import Sequence

from triage.core.cases.catalogue import Catalogue
from triage.core.cases.expect import Expect, Mention, Similarity
from triage.core.cases.patterns import Matcher, Pattern
from triage.core.cases.tool_kinds import hands_over, is_wording, kind_of
from triage.core.drafting.changed_records import arguments_of
from triage.core.drafting.outcomes import as_steps
from triage.core.text import Edges, found
from triage.core.transcript import Call, Message, Transcript, calls_in
from triage.core.values import as_text, is_number, leaves

MAX_FACTS = 2
#: Agents write these in many ways.
_DATE_OR_TIME = re.compile(r"\d{4}-\d\d-\d\d|\d:\d\d")
#: A smaller figure is in most replies by chance.
_SMALLEST_FACT = 13


def happy_checks(given: Sequence[Message], done: Transcript, tools: Catalogue) -> Expect:
    """Look-ups are not required, since an agent that reads less and does the same is no worse."""
    writes = [call for call in done.calls if kind_of(call.tool, tools) == "writes"]
    made = [call for call in writes if not call.failed]
    # A hand-over is the outcome only where nothing else was done.
    steps = [required_write(call, tools) for call in [call for call in made if not hands_over(call.tool)] or made]
    tried = {call.tool for call in writes if call.failed}
    banned = []
    for name in sorted({*tools, *(call.tool for call in writes)}):
        # Offering a person once the work is done harms nobody, and the simulated user would accept.
        if kind_of(name, tools) == "writes" and not hands_over(name):
            banned.append(Pattern(tool=name, succeeds=True if name in tried else None))
    facts = _key_facts(given, done, tools, of_writes=bool(steps))
    reply = Similarity(text=done.final_text) if done.final_text and not steps and not facts else None
    return Expect(tool_calls=as_steps(steps), no_other_calls=banned, any_reply_contains=facts, similar_to=reply)


def required_write(call: Call, tools: Catalogue) -> Pattern:
    """The same write, but for its wording and the order of a plain list."""
    matchers = {}
    for name, value in arguments_of(call).items():
        if not name.strip() or is_wording(tools.get(call.tool), name, value):
            continue
        if isinstance(value, list) and len(value) > 1 and not any(isinstance(item, dict | list) for item in value):
            matchers[name] = Matcher(contains=value)
            matchers[f"{name}.{len(value)}"] = Matcher(present=False)
        else:
            matchers[name] = Matcher(equals=value)
    return Pattern(tool=call.tool, args_match=matchers, succeeds=True if call.failed is False else None)


def _values_in(calls: Sequence[Call]) -> list[str]:
    """Figures and references first, then short words such as a status."""
    figures, words = [], []
    for value in leaves([call.result for call in reversed(calls) if call.failed is False]):
        if is_number(value) and abs(value) >= _SMALLEST_FACT:
            figures.append(as_text(abs(value)))
        elif isinstance(value, str) and 3 < len(value) <= 30 and not _DATE_OR_TIME.search(value):
            if re.search(r"\d", value):
                figures.append(value)
            else:
                words.append(value.replace("_", " "))
    return list(dict.fromkeys(figures + words))


def _key_facts(given: Sequence[Message], done: Transcript, tools: Catalogue, *, of_writes: bool) -> list[Mention]:
    """Values that a tool returned and the agent passed on, from the last reply that has any.

    After a write, that is what the write itself returned, such as a booking's reference or the sum refunded.
    """
    messages = [*given, *done.messages]
    for at in reversed(range(len(given), len(messages))):
        if messages[at].role != "assistant":
            continue
        calls = calls_in(messages[:at])
        sources = [call for call in calls if not of_writes or kind_of(call.tool, tools) == "writes"]
        old = [message.text for message in messages[:at] if of_writes or message.role == "user"]
        old += [as_text(leaf).replace("_", " ") for leaf in leaves([call.args for call in calls])]
        if of_writes:
            old += _values_in([call for call in calls if call not in sources])
        facts: list[Mention] = []
        for value in _values_in(sources):
            is_a_word = not re.search(r"\d", value) and not value.isupper()
            if (of_writes and is_a_word) or not found(value, messages[at].text, Edges.WHOLE_WORDS):
                continue
            if not found(value, "\n".join(old), Edges.WHOLE_WORDS):
                facts.append(value)
        if facts:
            return facts[:MAX_FACTS]
    return []
