"""Real names in what a promoter typed, put into the terms of the redacted session."""

from dataclasses import replace

from triage.core.drafting.mistakes import Mistake
from triage.core.drafting.outcomes import RightOutcome
from triage.core.redaction import Redactor, Replaced
from triage.core.text import Edges, found
from triage.core.transcript import Transcript
from triage.core.values import Json, as_text, leaves, map_leaves


def with_stand_ins(mistake: Mistake, session: Transcript, replaced: list[Replaced], redactor: Redactor) -> Mistake:
    """An engineer may know the real customer. The card must not hold their data, and no trial could match it."""
    held = "\n".join(as_text(leaf) for leaf in leaves(session.to_json(), keys=True))
    typed = [outcome.to_json() for outcome in mistake.instead]
    by_field = dict(zip(map(as_text, leaves(typed)), leaves(redactor.value(typed)), strict=False))

    def stand_in(leaf: Json) -> Json:
        if not isinstance(leaf, str) or found(leaf, held, Edges.WHOLE_WORDS):
            return leaf
        made = (by_field.get(leaf, leaf), redactor.text(leaf, beside=replaced))
        return next((one for one in made if found(as_text(one), held, Edges.WHOLE_WORDS)), leaf)

    outcomes = [RightOutcome.from_json(outcome) for outcome in map_leaves(typed, stand_in, rename=str)]
    return replace(mistake, instead=outcomes)
