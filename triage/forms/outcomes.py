"""The answers to "What should it have done?", each a row of the promotion form."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.http import QueryDict

from triage.core.cases.catalogue import Catalogue, ToolSpec
from triage.core.cases.patterns import Pattern
from triage.core.cases.sentences import show
from triage.core.cases.tool_kinds import hands_over, is_wording, names_a_thing
from triage.core.drafting.changed_records import arguments_of
from triage.core.drafting.from_session import turn_end
from triage.core.drafting.mistakes import check_tool_name
from triage.core.drafting.outcomes import RightOutcome, words_to_offer
from triage.core.errors import InvalidInput
from triage.core.quality.argument_shapes import Shape, shape_of
from triage.core.text import shorten
from triage.core.traffic.session_values import SessionValues
from triage.core.transcript import Call, Message, calls_in
from triage.core.values import JsonObject, storable_text
from triage.forms.arguments import ArgumentField, filled_field, posted_field, typed_text

OUTCOMES = {
    "call": "Call a tool",
    "hand_over": "Hand over",
    "decline": "Decline and say why",
    "ask_first": "Ask first",
    "criterion": "Let a judge decide",
}


@dataclass
class PickedStep:
    """The step that went wrong, and what the form can offer for it."""

    messages: Sequence[Message]
    at: int
    call: Call | None
    tools: Catalogue

    @cached_property
    def so_far(self) -> Sequence[Message]:
        return self.messages[: turn_end(self.messages, self.at)]

    @cached_property
    def values(self) -> SessionValues:
        return SessionValues([*calls_in(self.so_far), *filter(None, [self.call])])

    def shape(self, tool: str) -> Shape:
        examples = [call.args for call in calls_in(self.messages) if call.tool == tool]
        return shape_of(self.tools.get(tool) or ToolSpec(tool), examples)

    def checked_tool(self, name: str) -> str:
        if not name:
            raise InvalidInput("Pick the tool that it should have called.")
        if self.tools and name not in self.tools:
            raise InvalidInput(f"{show(shorten(name, 40))} is not one of the agent's tools. Pick one from the list.")
        check_tool_name(name)
        return name


class OutcomeRow:
    """Its key is its kind and a number, such as `call-2`, and starts the name of each of its controls."""

    def __init__(self, data: QueryDict, key: str, step: PickedStep) -> None:
        self.data, self.key, self.step = data, key, step
        #: Arguments that were proposed for a call, to start its fields from.
        self.proposed: JsonObject | None = None
        self.kind = key.partition("-")[0]
        self.label = OUTCOMES[self.kind]
        self.is_new = f"{key}.shown_tool" not in data
        self.text = typed_text(data, f"{key}.text")
        self.ticked = [storable_text(word) for word in data.getlist(f"{key}.words") if word.strip()]
        self.tool = typed_text(data, f"{key}.tool")
        if self.kind == "hand_over" and self.is_new and not self.tool:
            self.tool = next(filter(hands_over, self.tools), "")

    @property
    def tools(self) -> list[str]:
        """For handing over, the tools that are named like it come first."""
        return sorted(self.step.tools, key=lambda name: (self.kind == "hand_over" and not hands_over(name), name))

    @property
    def has_new_tool(self) -> bool:
        """Whether the fields on the screen are still another tool's."""
        return self.kind == "call" and self.tool in self.step.tools and self.tool != self._shown_tool

    @property
    def _shown_tool(self) -> str:
        return typed_text(self.data, f"{self.key}.shown_tool")

    @property
    def words(self) -> list[str]:
        return list(dict.fromkeys([*words_to_offer(self.step.so_far, self.step.call), *self.ticked]))

    @cached_property
    def arguments(self) -> ArgumentField:
        name, shape, values = f"{self.key}.args", self.step.shape(self.tool), self.step.values
        if self.proposed is not None:
            group = filled_field(self.proposed, name, "", shape, values)
        elif self.has_new_tool:
            group = filled_field(self._likely_arguments(shape), name, "", shape, values)
        else:
            group = posted_field(self.data, name, "", shape, values)
        for part in group.parts:
            part.is_wording = part.shape.kind == "text" and is_wording(None, part.argument, "")
        return group

    def _likely_arguments(self, shape: Shape) -> JsonObject:
        """The wrong call's, if it is the same tool. Another tool gets only the ids that the session was about."""
        wrong = self.step.call
        if wrong and wrong.tool == self.tool:
            spec = self.step.tools[self.tool]
            return {name: value for name, value in arguments_of(wrong).items() if not is_wording(spec, name, value)}
        return {name: self.step.values.likeliest(name) for name in shape.parts if names_a_thing(name)}

    def outcome(self) -> RightOutcome:
        if self.kind == "ask_first":
            return RightOutcome(ask_first=True)
        if self.kind == "criterion":
            if not self.text:
                raise InvalidInput("Write what the judge must find to be true.")
            return RightOutcome(criterion=self.text)
        if self.kind == "decline":
            phrases = self.ticked + [line.strip() for line in self.text.splitlines() if line.strip()]
            if not phrases:
                raise InvalidInput("Tick or type the words that would say why it declines.")
            return RightOutcome(say=list(dict.fromkeys(phrases)))
        tool = self.step.checked_tool(self.tool)
        matchers = self.arguments.matchers("") if self.kind == "call" else {}
        return RightOutcome(call=Pattern(tool=tool, args_match=matchers, succeeds=True))


def outcome_rows(data: QueryDict, step: PickedStep) -> list[OutcomeRow]:
    keys = list(dict.fromkeys(data.getlist("outcomes")))
    if any(key.partition("-")[0] not in OUTCOMES for key in keys):
        raise InvalidInput("That is not one of the things that it could have done. Reload the page.")
    return [OutcomeRow(data, key, step) for key in keys]
