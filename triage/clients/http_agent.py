"""An agent behind an HTTP endpoint."""

import time
from collections.abc import Mapping
from dataclasses import replace

from triage.clients.agent_endpoint import AgentEndpoint
from triage.clients.agents import AgentError, Reply, UserTurn, read_reply
from triage.clients.chat_requests import request_body
from triage.core.connections.settings import HttpShape
from triage.core.errors import InvalidInput
from triage.core.replies.echo import without_echo
from triage.core.replies.seen_calls import with_seen_calls
from triage.core.text import shorten
from triage.core.transcript import Call, Message, Transcript, joined
from triage.core.values import MISSING, Json, at_path, dumps
from triage.formats.chat_endpoints.assembly import Assembly
from triage.formats.chat_endpoints.chat_completions import is_completion, read_completion
from triage.formats.chat_endpoints.events import is_event_stream

#: How many times in one turn a chat endpoint may hand its calls back to be answered.
MAX_ROUNDS = 20

_CONTENT = {"final", "steps", "messages"}
_REPEATED = "The agent's reply held the value of a secret header, which was hidden before grading."


class HttpAgent:
    def __init__(
        self, url: str, *, shape: HttpShape | None = None, secret_headers: Mapping[str, str] | None = None
    ) -> None:
        self._shape = shape or HttpShape.model_construct()
        self._paths = self._shape.paths
        self._endpoint = AgentEndpoint("The agent", url, headers=self._shape.headers, secret_headers=secret_headers)

    def allow_to_start(self, seconds: float) -> None:
        """For this long, wait for an agent that is not listening yet."""
        self._endpoint.starts_by = time.monotonic() + seconds

    def request(self, turn: UserTurn) -> Json:
        """The body that is posted for a turn."""
        if self._shape.replay_turns:
            turn = replace(turn, messages=turn.messages[-1:])
        return request_body(turn, self._shape)

    async def reply(self, turn: UserTurn) -> Reply:
        try:
            is_first = len(turn.messages) == len(turn.case.messages)
            return await (self._replay(turn) if self._shape.replay_turns and is_first else self._ask(turn))
        finally:
            if turn.tools and (mask := self._endpoint.mask):  # an agent may hand its credentials on to a tool
                turn.tools.seen[:] = [replace(call, args=mask.json(call.args)) for call in turn.tools.seen]

    async def _ask(self, turn: UserTurn) -> Reply:
        """One user turn. Calls that a chat endpoint leaves to its caller are answered from the fixtures."""
        replies: list[Reply] = []
        said: list[Message] = []
        while True:
            before = turn.calls_seen
            reply, waits = await self._post(replace(turn, messages=(*turn.messages, *said)))
            waiting = _unanswered(reply.transcript, turn, before) if waits else []
            if waiting and turn.tools and self._shape.protocol != "golden" and len(replies) < MAX_ROUNDS:
                for call in waiting:
                    await turn.tools.ask(call.tool, call.args)
                replies.append(reply)
                said += with_seen_calls(reply.transcript, turn.tools.seen[before:]).messages
                continue
            if waiting:
                reply = replace(reply, cut_off=self._why_unanswered(waiting[0], turn))
            if not replies:
                return reply
            # The endpoint has shown that it hands its calls over, so a last reply with none is the whole truth.
            reply = replace(reply, transcript=replace(reply.transcript, calls_reported=True))
            return _joined([*replies, reply], [*said, *reply.transcript.messages])

    def _why_unanswered(self, call: Call, turn: UserTurn) -> str:
        stopped = f"The agent stopped to wait for the result of {call.tool}"
        if turn.tools is None:
            return f"{stopped}, and a live run has no fixtures to give it."
        if self._shape.protocol == "golden":
            return f'{stopped}. Set its protocol to "openai-chat" or "ai-sdk", and Golden answers such calls.'
        return f"{stopped}, after {MAX_ROUNDS} rounds of calls in one turn."

    async def _post(self, turn: UserTurn) -> tuple[Reply, bool]:
        """The reply, and whether it waits for its last calls to be answered."""
        # Once it has called a tool, a second try would be graded on the calls of both.
        calls = turn.calls_seen
        data, response = await self._endpoint.post(
            self.request(turn), turn.deadline, lambda: turn.calls_seen == calls, turn.headers()
        )
        raw, repeats_a_secret = response.text, response.text != response.unmasked
        chat = None
        if is_event_stream(response.unmasked):
            chat = self._endpoint.assembled(response)
            data = self._endpoint.mask.json(chat.to_json())
            raw, repeats_a_secret = dumps(data), data != chat.to_json()
        elif self._paths:
            data = self._by_paths(data, raw)
        elif is_completion(data):
            chat = _completion(data, raw)
            data = chat.to_json()
        reply = read_reply(data, raw, turn.messages)
        if self._shape.no_other_tools and turn.tools:
            reply = replace(reply, transcript=replace(reply.transcript, calls_reported=True))
        if chat:
            reply = replace(reply, local_calls=chat.refused_calls)
        reply = replace(reply, waited=response.waited, warnings=(_REPEATED,) if repeats_a_secret else ())
        return reply, bool(chat and chat.waits and not reply.cut_off)

    async def _replay(self, turn: UserTurn) -> Reply:
        """Each user turn of the case's input in order. All that the agent says and does on the way is graded."""
        history: list[Message] = []
        replies: list[Reply] = []
        for message in (message for message in turn.messages if message.role == "user"):
            history.append(message)
            reply = await self._ask(replace(turn, messages=tuple(history)))
            new = without_echo(reply.transcript, history)
            history += new.replies or [Message("assistant")]
            replies.append(replace(reply, transcript=new))
            if reply.cut_off:
                break
        return _joined(replies, [message for message in history if message.role == "assistant"])

    def _by_paths(self, data: Json, raw: str) -> Json:
        found = {part: value for part, path in self._paths.items() if (value := at_path(data, path)) is not MISSING}
        # Services leave out an empty list of calls. Then the calls are unreported, which passes no check on them.
        texts = self._paths.keys() & {"final", "messages"}
        needed = texts or self._paths.keys() & {"steps"}
        if lost := sorted(needed - found.keys()):
            raise AgentError(f'The agent\'s reply has nothing at "{self._paths[lost[0]]}": {shorten(raw, 200)}', raw)
        if isinstance(found.get("final"), dict | list):
            raise AgentError(f'The agent\'s reply has no text at "{self._paths["final"]}": {shorten(raw, 200)}', raw)
        if "usage" in found and not isinstance(found["usage"], dict):
            found["usage"] = {"tokens": found["usage"]}
        rest = data if isinstance(data, dict) else {}
        for path in self._paths.values():
            rest = _blanked(rest, path)
        # Beside a path to the text, our own keys mean something else. They are not read, but may still hide a call.
        aside = {key: rest.pop(key) for key in _CONTENT if key in rest and (texts or key in found)}
        return rest | {"other keys": aside} | found

    async def aclose(self) -> None:
        await self._endpoint.aclose()


def _completion(data: Json, raw: str) -> Assembly:
    try:
        return read_completion(data)
    except InvalidInput as error:
        raise AgentError(f"The agent's reply could not be read: {shorten(str(error), 300)}.", raw) from None


def _unanswered(reply: Transcript, turn: UserTurn, seen_before: int) -> list[Call]:
    """The calls that have no result, and that the agent did not take to the fixtures itself."""
    seen = turn.tools.seen[seen_before:] if turn.tools else []
    with_calls = [message for message in with_seen_calls(reply, seen).messages if message.calls]
    calls = with_calls[-1].calls if with_calls else ()
    return [call for call in calls if call.outcome == "no result"]


def _blanked(data: Json, path: str) -> Json:
    """A copy with nothing at the path, so that what was read there is not found again as a part that was not."""
    if not path:
        return None
    if isinstance(data, dict) and path in data:
        return data | {path: None}
    first, _, rest = path.partition(".")
    if isinstance(data, dict):
        return {key: _blanked(value, rest) if key == first else value for key, value in data.items()}
    if isinstance(data, list):
        return [_blanked(item, rest) if str(at) == first else item for at, item in enumerate(data)]
    return data


def _joined(replies: list[Reply], said: list[Message]) -> Reply:
    return Reply(
        joined([reply.transcript for reply in replies], said),
        "\n".join(reply.raw for reply in replies),
        waited=sum(reply.waited for reply in replies),
        cut_off=replies[-1].cut_off,
        local_calls=sum(reply.local_calls for reply in replies),
        warnings=tuple(warning for reply in replies for warning in reply.warnings),
    )
