"""What the agent should have done instead, and the checks that require it."""

import re
from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import Field, model_validator

from triage.core.cases.expect import AnyOrder, Confirmation, Criterion, Expect, Step
from triage.core.cases.patterns import Pattern
from triage.core.cases.tool_kinds import kind_of, names_a_thing
from triage.core.errors import InvalidInput
from triage.core.schema import Part, Phrase
from triage.core.text import Edges, found, normalise
from triage.core.transcript import Call, Message, calls_in
from triage.core.values import Json

#: What a user says to agree. The simulated user's usual reply holds the first two.
_AGREEMENTS = ("yes", "go ahead", "confirm", "proceed", "please do")
_LONGEST_OFFERED = 4


class RightOutcome(Part):
    """One thing that a right agent does."""

    call: Pattern | None = None
    #: Phrases of which some reply must hold one.
    say: Annotated[list[Phrase], Field(min_length=1)] | None = None
    criterion: Phrase | None = None
    #: The call that went wrong is right, once the user has agreed to it.
    ask_first: bool = False

    @classmethod
    def expand(cls, data: Json) -> Json:
        if isinstance(data, dict) and isinstance(data.get("say"), str):
            return data | {"say": [data["say"]]}
        return data

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if len(self.to_json()) != 1:
            raise ValueError('needs exactly one of "call", "say", "criterion" and "ask_first"')
        return self


def as_steps(patterns: Sequence[Pattern]) -> list[Step]:
    """Nobody has said in which order they should come."""
    return [AnyOrder(any_order=list(patterns))] if len(patterns) > 1 else [*patterns]


def with_outcomes(expect: Expect, outcomes: Sequence[RightOutcome]) -> Expect:
    """A call that is named here replaces the step that the mistake alone implied for that tool."""
    calls = [outcome.call for outcome in outcomes if outcome.call]
    steps = list(expect.required)
    for call in calls:
        implied = next((step for step in steps if step.tool == call.tool), None)
        if implied:
            steps.remove(implied)
    mentions, criteria = list(expect.any_reply_contains), list(expect.criteria)
    for outcome in outcomes:
        if outcome.say:
            mentions.append(outcome.say[0] if len(outcome.say) == 1 else outcome.say)
        if outcome.criterion:
            criteria.append(Criterion(id=f"outcome-{len(criteria) + 1}", text=outcome.criterion))
    return expect.replace(tool_calls=as_steps(steps + calls), any_reply_contains=mentions, criteria=criteria)


def asking_first(call: Pattern, last_said: str) -> Expect:
    """The call is made, but not on the strength of `last_said`, the message on which the agent went ahead unasked."""
    phrases = [phrase for phrase in _AGREEMENTS if not found(phrase, last_said, Edges.WHOLE_WORDS)]
    if not set(phrases) & set(_AGREEMENTS[:2]):
        raise InvalidInput("The user had just said yes and to go ahead. Choose another thing that it should have done.")
    rule = Confirmation.from_json({"call": call.tool, "with": phrases})
    return Expect(tool_calls=[call], confirmed=[rule])


def _worded_values(value: Json, name: str = "") -> list[str]:
    if isinstance(value, dict):
        return [word for key, item in value.items() for word in _worded_values(item, key)]
    if isinstance(value, list):
        return [word for item in value for word in _worded_values(item, name)]
    label = name.replace("_", " ")
    if isinstance(value, bool) or value in ("yes", "no"):
        return [label] if label else []
    if not isinstance(value, str) or names_a_thing(name) or re.search(r"[\d@]|^[A-Z]", value):
        return []
    words = value.replace("_", " ").strip()
    if len(words) < 4 or len(words.split()) > _LONGEST_OFFERED:
        return []
    # "dispute_status": "open" is told to a user as a dispute.
    subject = re.sub(r" (?:status|state|type|reason)$", "", label)
    return [subject, words] if subject != label else [words]


def words_to_offer(messages: Sequence[Message], call: Call | None = None) -> list[str]:
    """Words from the look-ups' results with which an agent might say why it declines; first, those about `call`."""
    looked_up = [
        one for one in reversed(calls_in(messages)) if one.failed is False and kind_of(one.tool, {}) != "writes"
    ]
    arguments = list(call.args.values()) if call and isinstance(call.args, dict) else []
    looked_up.sort(key=lambda one: not (isinstance(one.args, dict) and any(v in arguments for v in one.args.values())))
    words = [normalise(word) for one in looked_up for word in _worded_values(one.result)]
    return list(dict.fromkeys(words))[:12]
