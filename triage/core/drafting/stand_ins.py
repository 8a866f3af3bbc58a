"""Real names in what a promoter typed, put into the terms of the redacted sessions."""

from collections.abc import Sequence
from dataclasses import replace

from triage.core.drafting.mistakes import Mistake
from triage.core.drafting.outcomes import RightOutcome
from triage.core.redaction import Redactor, Replaced
from triage.core.text import Edges, found
from triage.core.transcript import Transcript
from triage.core.values import Json, as_text, leaves, map_leaves


def with_stand_ins(
    mistake: Mistake, session: Transcript, others: Sequence[Transcript], replaced: list[Replaced], redactor: Redactor
) -> Mistake:
    """An engineer may know the real customer. The card must not hold their data, and no trial could match it.

    A value is replaced only if the sessions hold its stand-in and not itself, since it may be a stand-in already.
    """
    if not mistake.instead:
        return mistake
    here = "\n".join(as_text(leaf) for leaf in leaves(session.to_json(), keys=True))
    elsewhere = set(leaves([[call.args, call.result] for other in others for call in other.calls]))
    typed = [outcome.to_json() for outcome in mistake.instead]
    by_field = dict(zip(map(as_text, leaves(typed)), leaves(redactor.value(typed)), strict=False))

    def stand_in(leaf: Json) -> Json:
        if not isinstance(leaf, str):
            return leaf
        spellings = (leaf, by_field.get(leaf, leaf), redactor.text(leaf, beside=replaced))
        for spelling in spellings:
            if found(as_text(spelling), here, Edges.WHOLE_WORDS):
                return spelling
        return next((spelling for spelling in spellings if spelling in elsewhere), leaf)

    outcomes = [RightOutcome.from_json(outcome) for outcome in map_leaves(typed, stand_in, rename=str)]
    return replace(mistake, instead=outcomes)
