"""The promotion screen's questions about one step: what was wrong, and what would have been right."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

from django.http import QueryDict

from triage.core.cases.catalogue import Catalogue
from triage.core.cases.patterns import Matcher, Pattern
from triage.core.cases.tool_kinds import hands_over
from triage.core.drafting.changed_records import arguments_of
from triage.core.drafting.from_session import Mistake, cuts_before
from triage.core.drafting.mistakes import BanScope, argument_paths, subject_of
from triage.core.drafting.outcomes import RightOutcome
from triage.core.errors import InvalidInput
from triage.core.quality.argument_shapes import shape_of_value
from triage.core.text import as_label, shorten
from triage.core.transcript import Message
from triage.core.values import Json, as_text
from triage.forms.arguments import ArgumentField, filled_field, posted_field, typed_text
from triage.forms.base import cleaned
from triage.forms.outcomes import PickedStep, outcome_rows
from triage.forms.promotion import CALL_MISTAKES, OMISSION, WORD_MISTAKES, MistakeForm, StepForm

NEEDS_AN_OUTCOME = "Say what it should have done. Without that, an agent that does nothing would pass."


def _path_label(path: str) -> str:
    """A dotted path in words, with its rows counted from 1."""
    return " › ".join(str(int(part) + 1) if part.isdecimal() else as_label(part) for part in path.split("."))


def _add_row(data: QueryDict, number: int, outcome: RightOutcome) -> None:
    """The browser numbers the rows that it adds, so these keys have a letter too."""
    kind, tool, text = "ask_first", "", ""
    if outcome.call:
        tool = outcome.call.tool
        kind = "hand_over" if hands_over(tool) else "call"
    elif outcome.say:
        kind, text = "decline", "\n".join(outcome.say)
    elif outcome.criterion:
        kind, text = "criterion", outcome.criterion
    key = f"{kind}-p{number}"
    data.appendlist("outcomes", key)
    data.update({f"{key}.tool": tool, f"{key}.shown_tool": tool, f"{key}.text": text})


class MistakeQuestions:
    """Read from what the screen posted. A `shown_` field says what the screen was last drawn for."""

    def __init__(self, data: QueryDict, messages: Sequence[Message], tools: Catalogue) -> None:
        at, index = StepForm(data).place()
        self.cuts = [(str(cut), messages[cut - 1].text) for cut in reversed(cuts_before(messages, at))]
        calls = messages[at].calls[index : index + 1] if index is not None else ()
        self.call = calls[0] if calls else None
        self.step = PickedStep(messages, at, self.call, tools)
        self.data = data.copy()
        self._has_new_step = "kind" not in data or data.get("shown_step", data["step"]) != data["step"]
        if self._has_new_step:
            self._start_again()
        self.outcomes = outcome_rows(self.data, self.step)
        #: A right value that was proposed for the wrong argument, to start its field from.
        self._proposed: Json = None

    @classmethod
    def answered_with(cls, mistake: Mistake, messages: Sequence[Message], tools: Catalogue) -> Self:
        """As the screen would stand had someone chosen this mistake, for them to check and finish."""
        data = QueryDict(mutable=True)
        data.update({"step": mistake.step, "kind": mistake.kind, "ban": mistake.ban or ""})
        if mistake.kind == "called_first":
            data["tool"] = mistake.detail
        elif mistake.kind == "wrong_argument":
            data.update({"argument": mistake.argument, "shown_argument": ""})
        else:
            data["words"] = mistake.detail
        for number, outcome in enumerate(mistake.instead):
            _add_row(data, number, outcome)
        questions = cls(data, messages, tools)
        if mistake.kind == "wrong_argument" and mistake.detail:
            questions._proposed = mistake.detail
        for row, outcome in zip(questions.outcomes, mistake.instead, strict=True):
            if outcome.call:
                row.proposed = outcome.call.args or outcome.call.args_contain
        return questions

    def _start_again(self) -> None:
        """Choices about another step are dropped. What was typed about the right outcome stays."""
        for name in ("argument", "ban", "cut"):
            self.data.pop(name, None)
        self.data["shown_argument"] = ""
        self.data["kind"] = "not_called" if self.call else "not_said"

    @property
    def needs_drawing(self) -> bool:
        if self._has_new_step or self._has_new_argument or "redraw" in self.data:
            return True
        return any(row.has_new_tool for row in self.outcomes)

    @property
    def kinds(self) -> list[tuple[str, str]]:
        return [*(CALL_MISTAKES if self.call else ()), *WORD_MISTAKES, OMISSION]

    @property
    def tools(self) -> list[str]:
        return sorted(self.step.tools)

    @cached_property
    def _sent(self) -> dict[str, Json]:
        return argument_paths(arguments_of(self.call)) if self.call else {}

    @property
    def arguments(self) -> list[tuple[str, str, Json]]:
        return [(path, _path_label(path), value) for path, value in self._sent.items()]

    @property
    def argument(self) -> str:
        return typed_text(self.data, "argument")

    @property
    def _has_new_argument(self) -> bool:
        return self.data.get("shown_argument", self.argument) != self.argument

    @cached_property
    def right_value(self) -> ArgumentField | None:
        """A list starts as the agent sent it, since most of it is usually right."""
        if not self.call or self.argument not in self._sent:
            return None
        wrong = self._sent[self.argument]
        shape = self.step.shape(self.call.tool).at(self.argument) or shape_of_value(wrong)
        name = next((part for part in reversed(self.argument.split(".")) if not part.isdecimal()), self.argument)
        if self._proposed is not None:
            return filled_field(self._proposed, "value", name, shape, self.step.values)
        if self._has_new_argument:
            return filled_field(wrong if isinstance(wrong, list) else None, "value", name, shape, self.step.values)
        return posted_field(self.data, "value", name, shape, self.step.values)

    @property
    def asks_first(self) -> bool:
        return any(row.kind == "ask_first" for row in self.outcomes)

    @property
    def bans(self) -> list[tuple[BanScope, str]]:
        """The two things that a ban could mean, where the call names a thing."""
        subject = subject_of(self.call) if self.call else None
        if not self.call or not subject or self.asks_first:
            return []
        value = self.call.args[subject]
        thing = "the same" if isinstance(value, dict | list) else shorten(as_text(value), 40)
        return [
            ("thing", f"Only when the {as_label(subject).lower()} is {thing}"),
            ("tool", f"Any call to {self.call.tool} in this conversation"),
        ]

    @property
    def cut(self) -> int | None:
        cut: int | None = cleaned(MistakeForm(self.data))["cut"]
        return cut

    def mistake(self) -> Mistake:
        mistake = MistakeForm(self.data).mistake()
        instead = []
        if mistake.kind == "not_called":
            mistake = replace(mistake, ban=self._ban())
        elif mistake.kind == "called_first":
            self.step.checked_tool(mistake.detail)
        elif mistake.kind == "wrong_argument":
            mistake = replace(mistake, detail="")
            instead += self._corrected_call()
        elif mistake.kind != "omitted" and not mistake.detail:
            raise InvalidInput("Say which words.")
        instead += [row.outcome() for row in self.outcomes]
        if not instead and mistake.kind != "said":
            raise InvalidInput(NEEDS_AN_OUTCOME)
        return replace(mistake, instead=instead)

    def _ban(self) -> BanScope | None:
        for scope, _ in self.bans:
            if scope == self.data.get("ban"):
                return scope
        if self.bans:
            raise InvalidInput("Say when this call is wrong: only for this one thing, or for any.")
        return None

    def _corrected_call(self) -> list[RightOutcome]:
        """The call with its right value, about the same order or booking unless that was the mistake."""
        if not self.call or not self.right_value:
            raise InvalidInput("Pick the argument that was wrong.")
        matchers = self.right_value.matchers(self.argument)
        if not matchers:
            return []
        if Pattern(tool=self.call.tool, args_match=matchers).fits(self.call):
            raise InvalidInput(f"{_path_label(self.argument)} is still what the agent sent. Give the right value.")
        subject = subject_of(self.call)
        if subject and subject not in (self.argument, self.argument.partition(".")[0]):
            matchers = {subject: Matcher(equals=self.call.args[subject])} | matchers
        return [RightOutcome(call=Pattern(tool=self.call.tool, args_match=matchers, succeeds=True))]
