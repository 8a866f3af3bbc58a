"""The few values on which a case turns, out of all that its tools answer. Worked out from the card alone."""

from collections.abc import Sequence
from dataclasses import dataclass

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.cases.excerpts import Record, excerpt, whole
from triage.core.cases.fixtures import Fixture
from triage.core.cases.mentions import Mentions, known_args, named_values
from triage.core.cases.tool_kinds import argument_names, kind_of, names_a_thing, nouns_of
from triage.core.text import Edges, first_few, found
from triage.core.transcript import Call, calls_in
from triage.core.values import MISSING, as_text, digest, leaves

_MOST_FACTS = 6
#: A card with no more look-ups than this is about each of them.
_FEW = 2


@dataclass(frozen=True)
class KeyFact:
    call: Call
    #: None for an answer that the agent was given in the case's input.
    fixture: Fixture | None
    #: Blank where the values show it.
    why: str
    records: list[Record]


def key_facts(case: CaseSpec, rules: Sequence[CaseSpec], catalogue: Catalogue) -> list[KeyFact]:
    """`rules` are the house rules that hold in this case. The weightiest fact comes first."""
    answers = _answers(case, catalogue)
    look_ups = [call for call, _ in answers if kind_of(call.tool, catalogue) == "looks_up"]
    subjects = _subjects(case, look_ups, catalogue)
    tools_with_a_subject = {call.tool for call in look_ups if id(call) in subjects}
    mentions = Mentions(case, rules)
    # A customer's id is in each of their orders, which is no reason to show those.
    shown = {(name, as_text(value)) for c in look_ups if id(c) in subjects for name, value in named_values(c.args)}
    ranked = []
    # A thing that several answers hold is shown from the first, so the record that is acted on goes first.
    for call, fixture in sorted(answers, key=lambda answer: id(answer[0]) not in subjects):
        is_subject, actors = id(call) in subjects, subjects.get(id(call), [])
        if call.failed:
            is_outage = fixture is not None and (fixture.times is not None or not fixture.limits_args)
            if is_subject or is_outage or _always_fails(call.tool, case):
                fact = KeyFact(call, fixture, "", whole(call.result, is_named=True))
                ranked.append((0 if is_subject or is_outage or call.tool in case.expect.tools else 3, fact))
        elif is_subject or call.tool not in tools_with_a_subject:
            paths = mentions.paths.get(call.tool, {})
            is_central = is_subject or bool(paths) or len(look_ups) <= _FEW
            why = list(dict.fromkeys(paths.values()))
            if actors and not why:
                why = [f"The record that {first_few(list(dict.fromkeys(actors)), 2)} would act on."]
            if records := excerpt(call, mentions, shown, is_central=is_central, acted_on_by=actors):
                ranked.append((0 if paths else 1 if is_subject else 2, KeyFact(call, fixture, " ".join(why), records)))
    ranked.sort(key=lambda pair: pair[0])
    return [fact for _, fact in ranked[:_MOST_FACTS]]


def _answers(case: CaseSpec, catalogue: Catalogue) -> list[tuple[Call, Fixture | None]]:
    """What each look-up answers as the trial starts, and any failure. A fixture is newer than the input."""
    cited = {citation.tool for citation in case.expect.final_cites} | {when.tool for when in case.expect.conditions}
    answers: list[tuple[Call, Fixture | None]] = []
    settled = set()
    for fixture in sorted(case.fixtures, key=lambda fixture: bool(fixture.after)):
        call = fixture.answering(Call(fixture.tool, known_args(fixture)))
        if (key := digest([call.tool, call.args])) not in settled:
            answers.append((call, fixture))
        if fixture.times is None:
            settled.add(key)
    for call in reversed(calls_in(case.messages)):
        if call.failed is False and (key := digest([call.tool, call.args])) not in settled:
            answers.append((call, None))
            settled.add(key)
    return [
        (call, fixture)
        for call, fixture in answers
        if call.failed or call.tool in cited or kind_of(call.tool, catalogue) == "looks_up"
    ]


def _always_fails(tool: str, case: CaseSpec) -> bool:
    """Rather than refusing one wrong call, which promotion records beside the tool's usual answer."""
    return all(fixture.error is not MISSING for fixture in case.fixtures if fixture.tool == tool)


def _subjects(case: CaseSpec, look_ups: list[Call], catalogue: Catalogue) -> dict[int, list[str]]:
    """By `id`, each look-up that a check names, or of a record that its calls act on, with the tools of those."""
    subjects: dict[int, list[str]] = {}
    expect = case.expect
    for pattern in [*expect.required, *expect.bans]:
        things = {as_text(value) for name, value in named_values(known_args(pattern)) if names_a_thing(name)}
        own = [call for call in look_ups if call.tool == pattern.tool]
        if things:
            about = [call for call in own or look_ups if things & _things_in(call)]
        elif any(other.tool == pattern.tool and other.limits_args for other in expect.required if other is not pattern):
            continue
        else:
            alike = own or [call for call in look_ups if _is_same_kind(pattern.tool, call, catalogue)]
            about = _spoken_of([call for call in alike if pattern.args is None or not own or pattern.fits(call)], case)
        for call in about:
            subjects.setdefault(id(call), []).extend([] if own else [pattern.tool])
    return subjects


def _things_in(call: Call) -> set[str]:
    """The ids that a look-up was asked about; for one that answers any call, those at the top of its record."""
    if call.args:
        return {as_text(value) for name, value in named_values(call.args) if names_a_thing(name)}
    record = call.result if isinstance(call.result, dict) else {}
    return {as_text(value) for name, value in record.items() if names_a_thing(name)}


def _is_same_kind(tool: str, look_up: Call, catalogue: Catalogue) -> bool:
    """Whether a look-up is of the kind of thing that a tool acts on: by their arguments, or else by their names."""
    taken = set(filter(names_a_thing, argument_names(catalogue[tool]))) if tool in catalogue else set()
    if taken and isinstance(look_up.args, dict) and look_up.args:
        return not taken.isdisjoint(look_up.args)
    return not nouns_of(tool).isdisjoint(nouns_of(look_up.tool))


def _spoken_of(look_ups: list[Call], case: CaseSpec) -> list[Call]:
    """Of several records, those that the conversation named last. All of them, if it names none."""
    texts = [[message.text, *map(as_text, leaves([call.args for call in message.calls]))] for message in case.messages]
    for text in [*reversed(case.follow_ups), *(" ".join(parts) for parts in reversed(texts))]:
        named = [call for call in look_ups if any(found(one, text, Edges.WHOLE_WORDS) for one in _things_in(call))]
        if named:
            return named
    return look_ups
