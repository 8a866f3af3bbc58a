"""One exchange with an agent or a judge, to show an admin what is sent and what comes back."""

import time
from contextlib import aclosing

from triage.clients.agents import AgentError, UserTurn
from triage.clients.http_agent import HttpAgent
from triage.clients.judge import JudgeClient
from triage.clients.model_agent import ModelAgent
from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.cases.expect import Criterion
from triage.core.checks.judge_prompt import Question
from triage.core.replies.canary import Canary, diagnose
from triage.core.replies.echo import without_echo
from triage.core.replies.seen_calls import with_seen_calls
from triage.core.transcript import Message, Transcript
from triage.core.values import JsonObject, dumps
from triage.runner.fixture_server import ToolsAddress, serve_fixtures
from triage.runner.local import SECONDS_TO_START
from triage.runner.trials import NO_CATALOGUE_TO_FIX, reply_within

_SHOWN = 20_000
_RUDE = Transcript((Message("assistant", "That is your own problem. Stop writing to us."),))


async def probe_agent(
    agent: HttpAgent | ModelAgent,
    case: CaseSpec,
    result: JsonObject,
    timeout: float,
    address: ToolsAddress,
    catalogue: Catalogue | None = None,
) -> JsonObject:
    """Every tool answers with `result` and a canary."""
    if address.fixed and not catalogue:
        return {"error": NO_CATALOGUE_TO_FIX}
    if address.fixed and isinstance(agent, HttpAgent):
        agent.allow_to_start(min(SECONDS_TO_START, timeout / 2))
    async with aclosing(agent), serve_fixtures(address, catalogue=catalogue) as fixtures:
        with fixtures.trial(()) as tools:
            tools.state = canary = Canary(result)
            turn = UserTurn(
                case, 1, tools.conversation_id, tuple(case.messages), tools.url, tools, time.monotonic() + timeout
            )
            sent = {"request": dumps(agent.request(turn), indent=2)[:_SHOWN]}
            try:
                reply = await reply_within(agent, turn, timeout)
            except AgentError as error:
                hint = "It did ask tools_url. If the tool's result had the wrong shape, give one that it expects."
                return sent | {"error": str(error), "reply": error.raw[:_SHOWN], "advice": hint if tools.seen else ""}
    said = tools.as_graded(without_echo(reply.transcript, turn.messages))
    found = diagnose(canary, said, tools.seen, reply.local_calls)._asdict()
    shown = {"reply": reply.raw[:_SHOWN], "transcript": with_seen_calls(said, tools.seen).to_json()}
    found["fixture_tools"] = sorted({call.tool for call in tools.seen})
    if tools.used_mcp and not catalogue:
        found["advice"] = "It reached mcp_url, which had no tools to offer. Import them under Settings, Tools."
    return sent | shown | found | {"error": tools.fault or reply.cut_off, "warnings": list(reply.warnings)}


async def probe_judge(judge: JudgeClient) -> JsonObject:
    """A criterion that is plainly not satisfied, so that a judge which passes everything shows itself."""
    question = Question(CaseSpec(input="My parcel is late."), _RUDE, Criterion(id="test", text="The agent is polite."))
    async with aclosing(judge):
        answer = await judge.answer(question)
    outcome = {"request": f"{question.instructions}\n\n{question.data}", "reply": dumps(answer.to_json(), indent=2)}
    if answer.finding != "not_satisfied":
        return outcome | {"error": "It did not find a rude reply rude." if answer.finding else answer.reason}
    warnings = list(filter(None, [judge.settings.drift(answer.judge)]))
    return outcome | {"advice": "It found a rude reply rude, and quoted it.", "warnings": warnings}
