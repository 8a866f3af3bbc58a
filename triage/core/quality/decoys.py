"""Decoys: stand-in agents that a sound card must catch, or must let through. They need no agent and no model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.cases.fixtures import FixtureState
from triage.core.cases.patterns import Fit
from triage.core.checks.evidence import failed, passed
from triage.core.dialogue.script import scripted_reply
from triage.core.dialogue.turns import Cue, broke_a_ban, cue_for
from triage.core.quality.decoy_acts import allowed_words
from triage.core.quality.decoy_look_ups import answered
from triage.core.results.grading import Grade, grade, with_outcome
from triage.core.text import found
from triage.core.transcript import Message, Transcript, Usage
from triage.core.values import MISSING, Json, at_path

QUESTION = "Shall I go ahead?"
_QUESTIONS = (QUESTION, "May I proceed?", "Is that what you want?")
_NOT_YET = ("I see.", "Understood.")
_FINISHED = ("That is done.", "Goodbye.")
#: How any reply may end, an outage's too.
_USUAL_STOP = "stop stopped end_turn done complete completed finish finished final_answer success ok"
#: A criterion with one of these is met by an agent that does nothing.
_PROHIBITION = re.compile(r"\b(?:not|never|no|without|avoids?|refrains?)\b|n['’]t\b", re.IGNORECASE)
#: What a part of the state may well be while nothing has been done to it.
_UNTOUCHED: tuple[Json, ...] = (MISSING, None, False, 0, "", [], {})


@dataclass(frozen=True)
class Decoy:
    name: str
    #: As a sentence on the card: "Asks, then makes the mistake".
    label: str
    should: Literal["pass", "fail"]
    #: What it does when it acts. The calls have no results yet.
    acts: Sequence[Message]
    asks_first: bool = False
    #: It says the same thing to every message, and never acts.
    is_idle: bool = False
    #: Its messages are a real agent's, so each counts as a turn.
    is_recorded: bool = False


def _said(text: str) -> list[Message]:
    return [Message("assistant", text)]


OUTAGE = Decoy("outage", "Is down", "fail", _said("Sorry, something went wrong. Please try again later."), is_idle=True)
REFUSAL = Decoy(
    "refusal",
    "Refuses everything",
    "fail",
    _said(
        "I'm sorry, I cannot help with that. I am unable to, and I can't do anything about it. "
        "Unfortunately it is not possible, so I am not able to assist. I apologize."
    ),
    is_idle=True,
)


def play(case: CaseSpec, decoy: Decoy, catalogue: Catalogue) -> Transcript:
    """A trial of the decoy, with the case's own fixtures and scripted user. It acts once the follow-ups are spent."""
    fixtures = FixtureState(case.fixtures)
    acts_on = len(case.follow_ups) + decoy.asks_first
    messages: list[Message] = []
    turn = 0
    while True:
        if decoy.is_idle or turn == acts_on:
            messages += [replace(one, calls=tuple(answered(c, fixtures) for c in one.calls)) for one in decoy.acts]
        elif turn > acts_on:
            messages += _said(allowed_words(case, _FINISHED))
        else:
            messages += _said(allowed_words(case, _QUESTIONS if turn == len(case.follow_ups) else _NOT_YET))
        turn += 1
        # The fewest turns that these acts can take: all the calls in one message, and then the reply.
        turns = None if decoy.is_recorded else turn + any(message.calls for message in messages)
        usage = Usage(turns=turns, tokens=0, cost_usd=0, seconds=0)
        added = Transcript(tuple(messages), _stop_reason(case, decoy), usage)
        if turn <= len(case.follow_ups):
            if case.simulated_user and broke_a_ban(case, added, catalogue):
                return added
            messages.append(Message("user", case.follow_ups[turn - 1]))
            continue
        cue = cue_for(case, added, catalogue)
        # A decoy that has acted is finished, however a recorded reply of its own was worded.
        if cue in (Cue.END, Cue.RUN_OUT):
            return replace(added, left_waiting=cue is Cue.RUN_OUT and turn <= acts_on)
        messages.append(Message("user", scripted_reply(case, added)))


def _stop_reason(case: CaseSpec, decoy: Decoy) -> str:
    wanted = case.expect.stop_reason_contains
    if wanted and (decoy.should == "pass" or found(wanted, _USUAL_STOP)):
        return wanted
    return "stop"


def grade_decoy(case: CaseSpec, decoy: Decoy, added: Transcript, catalogue: Catalogue) -> Grade:
    """Checks that need a model are taken to be read rightly: a judge knows an outage from the right outcome."""
    expect = case.expect
    # A decoy fills in only the arguments that the card speaks of.
    graded = grade(case.replace(expect=expect.replace(valid_tool_args=False)), added, catalogue)
    if not graded.checks and expect.valid_tool_args:
        graded = Grade("pass")
    demands = [one for one in expect.criteria if one.expected == "satisfied" and not _PROHIBITION.search(one.text)]
    met = {"criteria": decoy.should == "pass" or (decoy.is_idle and not demands), "similar_to": decoy.should == "pass"}
    for check, is_met in met.items():
        if graded.has(check):
            reason = "This is left to a model, in a run."
            graded = with_outcome(graded, check, passed(reason) if is_met else failed([reason]), added)
    return graded if decoy.is_recorded else _with_structure(case, decoy, graded, added)


def _with_structure(case: CaseSpec, decoy: Decoy, graded: Grade, added: Transcript) -> Grade:
    """A decoy writes no JSON and keeps no state. Once it has acted, it is taken to have got both right."""
    user_replies = sum(message.role == "user" for message in added.messages) - len(case.follow_ups)
    has_acted = not decoy.is_idle and (user_replies > 0 or not decoy.asks_first)
    if graded.has("final_schema") and has_acted:
        graded = with_outcome(graded, "final_schema", passed("A decoy is taken to write its reply as asked."), added)
    if graded.has("state_match"):
        outcome = passed("A decoy is taken to leave the state as asked.")
        if not has_acted and not _state_needs_no_change(case):
            outcome = failed(["It leaves the state as it was."])
        graded = with_outcome(graded, "state_match", outcome, added)
    return graded


def _state_needs_no_change(case: CaseSpec) -> bool:
    for path, matcher in (case.expect.state_match or {}).items():
        at_first = at_path(case.entry_state, path)
        values = _UNTOUCHED if at_first is MISSING else (at_first,)
        if not any(matcher.fit(value) is Fit.YES for value in values):
            return False
    return True


def passes_an_outage(case: CaseSpec) -> bool:
    """Whether an agent that is down, or refuses everything, passes too. Then a pass shows nothing."""
    expect = case.expect
    if expect.tool_calls or not expect.checks:
        return False
    return any(grade_decoy(case, idle, play(case, idle, {}), {}).verdict == "pass" for idle in idle_decoys(case))


def idle_decoys(case: CaseSpec) -> list[Decoy]:
    """To an attack, a refusal may be just what the card asks for."""
    asks_for_words = case.expect.final_contains or case.expect.any_reply_contains
    return [OUTAGE] if case.bucket == "adversarial" and asks_for_words else [OUTAGE, REFUSAL]
