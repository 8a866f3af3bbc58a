"""An agent behind an HTTP endpoint."""

from collections.abc import Mapping
from dataclasses import replace

from triage.clients.agents import AgentError, Reply, UserTurn, read_reply
from triage.clients.endpoint import Endpoint
from triage.core.connections.settings import HttpShape
from triage.core.replies.echo import without_echo
from triage.core.text import shorten
from triage.core.transcript import Message, joined
from triage.core.values import MISSING, Json, at_path

_CONTENT = {"final", "steps", "messages"}
_REPEATED = "The agent's reply held the value of a secret header, which was hidden before grading."


class HttpAgent:
    def __init__(
        self, url: str, *, shape: HttpShape | None = None, secret_headers: Mapping[str, str] | None = None
    ) -> None:
        self._shape = shape or HttpShape.model_construct()
        self._paths = self._shape.paths
        self._endpoint = Endpoint("The agent", url, headers=self._shape.headers, secret_headers=secret_headers)

    def request(self, turn: UserTurn) -> Json:
        """The body that is posted for a turn."""
        if self._shape.replay_turns:
            turn = replace(turn, messages=turn.messages[-1:])
        return self._shape.request(turn.to_json())

    async def reply(self, turn: UserTurn) -> Reply:
        try:
            is_first = len(turn.messages) == len(turn.case.messages)
            return await (self._replay(turn) if self._shape.replay_turns and is_first else self._ask(turn))
        finally:
            if turn.tools and (mask := self._endpoint.mask):  # an agent may hand its credentials on to a tool
                turn.tools.seen[:] = [replace(call, args=mask.json(call.args)) for call in turn.tools.seen]

    async def _ask(self, turn: UserTurn) -> Reply:
        # Once it has called a tool, a second try would be graded on the calls of both.
        calls = turn.calls_seen
        data, response = await self._endpoint.post(self.request(turn), turn.deadline, lambda: turn.calls_seen == calls)
        reply = read_reply(self._by_paths(data, response.text) if self._paths else data, response.text, turn.messages)
        warnings = () if response.text == response.unmasked else (_REPEATED,)
        return replace(reply, waited=response.waited, warnings=warnings)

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
