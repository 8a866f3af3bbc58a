"""The simulated user's next message, from the script or from a model."""

import asyncio
import time
from typing import TYPE_CHECKING

from triage.clients.agents import AgentError
from triage.clients.chat import Prompt
from triage.core.cases.case import CaseSpec
from triage.core.dialogue.script import scripted_reply
from triage.core.dialogue.turns import Cue
from triage.core.dialogue.user_prompt import INSTRUCTIONS, NOTHING_TO_SAY, situation
from triage.core.transcript import Message, Transcript

if TYPE_CHECKING:
    from triage.clients.judge import JudgeClient

NO_MODEL = "The simulated user was played by its script, since no judge model is set up to play it."


def wants_a_model(case: CaseSpec) -> bool:
    return case.simulated_user is not None and case.simulated_user.played_by == "model"


async def user_reply(case: CaseSpec, added: Transcript, cue: Cue, judge: "JudgeClient | None") -> str | None:
    """None ends the trial. The judge's model plays the user, and may end it only where the script is in doubt."""
    if judge is None or not wants_a_model(case):
        return scripted_reply(case, added)
    prompt = Prompt(INSTRUCTIONS, [Message("user", situation(case, added))])
    try:
        async with asyncio.timeout(judge.timeout):
            completion = await judge.model.complete(prompt, time.monotonic() + judge.timeout)
    except TimeoutError:
        raise AgentError(f"The model that plays the user did not answer within {judge.timeout:g} seconds.") from None
    except AgentError as error:
        raise AgentError(f"The user could not be played. {error}") from None
    text = completion.message.text.strip()
    if completion.cut_off or not text:
        raise AgentError(f"The user could not be played. {completion.cut_off or 'The model said nothing.'}")
    if NOTHING_TO_SAY not in text:
        return text
    return None if cue is Cue.DOUBT else scripted_reply(case, added)
