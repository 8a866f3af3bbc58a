"""One difference between two versions of a case."""

import enum
from dataclasses import dataclass

from triage.core.edits.word_diff import Piece, mark_differences
from triage.core.text import shorten
from triage.core.values import JsonObject


class Effect(enum.Enum):
    HARMLESS = ""
    MAY_LOOSEN = "May loosen"
    LOOSENS = "Loosens"


def loosens_if(condition: bool, effect: Effect = Effect.LOOSENS) -> Effect:
    return effect if condition else Effect.HARMLESS


@dataclass(frozen=True)
class Change:
    #: A key of the case, or `expect.` and a check's key.
    field: str
    headline: str
    effect: Effect = Effect.HARMLESS
    #: The thing as it was and as it is, in full. Empty where there was or is none.
    before: str = ""
    after: str = ""

    @property
    def loosens(self) -> bool:
        """True unless the change is known to let no more through."""
        return self.effect is not Effect.HARMLESS

    @property
    def sentence(self) -> str:
        """The whole change on one line."""
        before, after = (shorten(text, 240).rstrip(".") for text in (self.before, self.after))
        opening = self.headline + (", which may loosen the case" if self.effect is Effect.MAY_LOOSEN else "")
        if before and after:
            return f"{opening}. Was: {before}. Now: {after}."
        return f"{opening}: {before or after}." if before or after else f"{opening}."

    @property
    def marked(self) -> tuple[list[Piece], list[Piece]]:
        return mark_differences(self.before, self.after)

    def to_json(self) -> JsonObject:
        return {"field": self.field, "sentence": self.sentence, "loosens": self.loosens}
