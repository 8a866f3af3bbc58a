"""The user who answers the agent once a case's input and follow-ups are spent, as a case describes them."""

from typing import Annotated, Literal, Self

from pydantic import Field

from triage.core.schema import Part, Phrase, WholeNumber
from triage.core.text import as_label
from triage.core.values import Json, as_text

MAX_REPLIES = 50


class UserAnswer(Part):
    """What the user says when the agent asks something like `asked`."""

    asked: Phrase
    says: Phrase

    @classmethod
    def telling(cls, argument: str, value: Json) -> Self:
        """The user gives a value when asked for it by name."""
        name = as_label(argument).lower()
        return cls(asked=f"What is your {name}?", says=f"My {name} is {as_text(value)}.")


class SimulatedUser(Part):
    goal: str = ""
    max_replies: Annotated[WholeNumber, Field(ge=1, le=MAX_REPLIES)] = 4
    otherwise: Phrase = "Yes, please go ahead."
    answers: list[UserAnswer] = []
    played_by: Literal["script", "model"] = "script"
