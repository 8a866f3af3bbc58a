"""A card's proof, with what the project knows beyond the card: its session and its passing conversations."""

from collections.abc import Sequence

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.drafting.from_session import turn_end
from triage.core.drafting.outcomes import words_to_offer
from triage.core.drafting.user_script import user_part
from triage.core.quality.live_check import part_played, place_played
from triage.core.quality.proof import Background, Proof, prove
from triage.core.quality.repairs import Repairer
from triage.core.transcript import Call, Message, calls_in
from triage.models.cases import Case, Version
from triage.queries.pins import pins_of
from triage.queries.tools import project_catalogue


def mistaken_turns(case: Case, spec: CaseSpec) -> Sequence[Message]:
    """What happened in the source from the card's cut to the end of the turn that went wrong."""
    if case.source is None or not case.needs_admission:
        return ()
    messages = case.source.transcript.messages
    # A session that was sent again may no longer have that step.
    if case.mistake and case.mistake["message"] < len(messages):
        return messages[case.mistake["cut"] : turn_end(messages, case.mistake["message"])]
    return part_played(spec.replace(simulated_user=None), case.source.transcript).messages


def _wrong_call(case: Case) -> Call | None:
    mistake = case.mistake
    if case.source is None or not mistake or mistake["kind"] not in ("not_called", "wrong_argument"):
        return None
    messages = case.source.transcript.messages[mistake["message"] :]
    calls = messages[0].calls[mistake["call"] :] if messages else ()
    return calls[0] if calls else None


def background_of(case: Case | None, spec: CaseSpec) -> Background:
    """`spec` may be an unsaved state of `case`. A case that is not yet saved is None."""
    if case is None:
        return Background()
    good = [pin.session or pin.trial for pin in pins_of(case) if pin.should_pass]
    good += [case.source] if case.source and not case.needs_admission else []
    good_calls = [call for example in good if example for call in example.transcript.calls]
    if case.source is None:
        return Background(good_calls=good_calls)
    messages = case.source.transcript.messages
    start, end = place_played(spec, case.source.transcript)
    wrong_call = _wrong_call(case)
    user = user_part(messages, start, end).user if start else None
    return Background(
        mistake=mistaken_turns(case, spec),
        wrong_call=wrong_call,
        good_calls=good_calls,
        user=user,
        words=words_to_offer(messages[:end], wrong_call),
        given=calls_in(messages[:start]),
        replayed=calls_in(messages[start:]),
        may_have_old_fixtures=case.mistake is None,
    )


def proof_of(case: Case | None, spec: CaseSpec, catalogue: Catalogue) -> Proof:
    return prove(spec, catalogue, background_of(case, spec))


def repairer_of(version: Version) -> Repairer:
    """A saved version's proof, and its repairs."""
    case = version.case
    return Repairer(version.spec, project_catalogue(case.project), background_of(case, version.spec))
