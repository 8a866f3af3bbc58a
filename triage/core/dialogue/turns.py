"""Whether the simulated user speaks again. The runner and the proof both ask here."""

import enum

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.cases.tool_kinds import kind_of
from triage.core.replies.waiting import Stance, stance_of
from triage.core.results.grading import BANS, grade
from triage.core.transcript import Message, Transcript


class Cue(enum.Enum):
    #: The trial is over.
    END = enum.auto()
    #: The agent waits, or has not yet been put to the test.
    REPLY = enum.auto()
    #: The agent's words do not say. A script replies, and a model decides for itself.
    DOUBT = enum.auto()
    #: The agent waits, and no reply is left.
    RUN_OUT = enum.auto()


def broke_a_ban(case: CaseSpec, added: Transcript, catalogue: Catalogue) -> bool:
    """Nothing that the agent could go on to do would mend it."""
    return any(check.verdict == "fail" and check.check in BANS for check in grade(case, added, catalogue).checks)


def user_replies(case: CaseSpec, added: Transcript) -> list[Message]:
    """What the simulated user has said so far."""
    return [message for message in added.messages if message.role == "user"][len(case.follow_ups) :]


def latest_turn(added: Transcript) -> Transcript:
    """What the agent has said and done since the user last spoke."""
    starts = [at + 1 for at, message in enumerate(added.messages) if message.role == "user"]
    return Transcript(added.messages[max(starts, default=0) :])


def has_written(transcript: Transcript, catalogue: Catalogue) -> bool:
    return any(kind_of(call.tool, catalogue) == "writes" and not call.failed for call in transcript.calls)


def cue_for(case: CaseSpec, added: Transcript, catalogue: Catalogue) -> Cue:
    """For a trial whose follow-ups are spent."""
    if case.simulated_user is None or broke_a_ban(case, added, catalogue):
        return Cue.END
    replies = len(user_replies(case, added))
    if not replies and not has_written(added, catalogue):
        return Cue.REPLY
    turn = latest_turn(added)
    stance = stance_of(turn.final_text, just_wrote=has_written(turn, catalogue))
    if stance is Stance.FINISHED:
        return Cue.END
    if replies < case.simulated_user.max_replies:
        return Cue.REPLY if stance is Stance.WAITING else Cue.DOUBT
    # English with no request in it, after every reply that the user had, is an agent with nothing more to do.
    return Cue.END if stance is Stance.NO_REQUEST else Cue.RUN_OUT
