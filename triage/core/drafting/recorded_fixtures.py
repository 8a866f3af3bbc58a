"""Turning a session's tool results into fixtures."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby

from triage.core.cases.fixtures import Fixture
from triage.core.transcript import Call
from triage.core.values import Json, digest

#: What a tool answers when no session has shown a result of it.
UNSEEN_RESULT = "ok"


def recorded_fixtures(replayed: Sequence[Call], given: Sequence[Call], defaults: Mapping[str, Json]) -> list[Fixture]:
    """Each call's own answer, then a default for each tool, since agents vary their arguments.

    `given` are the calls before the cut, which an agent may repeat.
    """
    answered = [call for call in replayed if call.failed is not None]
    seen = set(map(_identity, answered))
    answered += {_identity(c): c for c in given if c.failed is not None and _identity(c) not in seen}.values()
    by_tool: dict[str, list[Call]] = defaultdict(list)
    for call in answered:
        by_tool[call.tool].append(call)
    unseen = dict.fromkeys((call.tool for call in replayed), UNSEEN_RESULT) | dict(defaults)
    return [
        *(fixture for calls in by_tool.values() for fixture in _for_tool(calls)),
        *(Fixture(tool=t, result=_adapted(unseen[t], answered)) for t in sorted(unseen.keys() - by_tool.keys())),
    ]


def _identity(call: Call) -> str:
    return digest([call.tool, call.args])


def _answer(call: Call) -> dict[str, Json]:
    return {"error": call.result or "Error"} if call.failed else {"result": call.result}


def _for_tool(calls: list[Call]) -> list[Fixture]:
    usual = next((call for call in calls if not call.failed), calls[0])
    repeats: dict[str, list[Call]] = defaultdict(list)
    for call in calls:
        repeats[_identity(call)].append(call)
    unusual = [same for same in repeats.values() if any(_answer(call) != _answer(usual) for call in same)]
    exact = [fixture for same in unusual if isinstance(same[0].args, dict) for fixture in _in_turn(same)]
    return [*exact, Fixture(tool=usual.tool, **_answer(usual))]


def _in_turn(same: list[Call]) -> list[Fixture]:
    """One call may get another answer later, as a look-up does after a change. The last answer stays."""
    runs = [(answer, len(list(run))) for answer, run in groupby(same, _answer)]
    return [
        Fixture(tool=same[0].tool, args=same[0].args, times=times if at < len(runs) else None, **answer)
        for at, (answer, times) in enumerate(runs, 1)
    ]


def _adapted(example: Json, calls: Sequence[Call]) -> Json:
    """Another session's result, made to speak of this session's order or account."""
    if not isinstance(example, dict):
        return example
    ours = {key: value for call in reversed(calls) if isinstance(call.args, dict) for key, value in call.args.items()}
    return {key: ours[key] if key in ours and names_a_thing(key) else value for key, value in example.items()}


def names_a_thing(argument: str) -> bool:
    """Whether an argument says which order, account or booking is meant."""
    last_word = argument.replace("-", "_").rpartition("_")[2].lower()
    return last_word in ("id", "ids", "number", "code", "ref", "sku") or argument.endswith(("Id", "ID", "Number"))
