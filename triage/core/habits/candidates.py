"""The rules worth trying for one tool that writes, from what came before its calls."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from triage.core.cases.catalogue import Catalogue
from triage.core.cases.expect import Expect
from triage.core.cases.tool_kinds import kind_of, name_words, nouns_of
from triage.core.habits.writes import Write, argument_name, ids_in
from triage.core.text import Edges, found
from triage.core.transcript import Call
from triage.core.values import Json, JsonObject, as_text, at_path, is_present, leaves

HabitKind: TypeAlias = Literal["looks_up", "id_from", "asks", "schema"]

_MOST_FROM_ELSEWHERE = 0.05


class Topic(NamedTuple):
    """What a habit is about. Tools that share one share a rule, which people then review once."""

    kind: HabitKind
    #: The look-up that comes first, or that the id comes from.
    source: str = ""
    #: In words: what is looked up, or the argument that holds the id.
    thing: str = ""


class Candidate(NamedTuple):
    topic: Topic
    #: "" for every tool.
    tool: str
    expect: Expect


FITS_THE_SCHEMA = Candidate(Topic("schema"), "", Expect(valid_tool_args=True))


def candidates_for(tool: str, writes: Sequence[Write], tools: Catalogue, agreement: list[str]) -> Iterator[Candidate]:
    """For each id that the tool is always given, the likeliest place that it came from; and the user's yes."""
    looked_up = set()
    for path in _id_paths(writes):
        look_up = _commonest([_looked_up_by(write, path, tools) for write in writes])
        sources = [_returned_by(write, path, tools) for write in writes]
        source = _commonest(sources)
        if look_up and look_up not in looked_up:
            looked_up.add(look_up)
            yield _look_up_first(tool, path, look_up, writes)
        elif source and _is_the_one_source(source, sources):
            checks = {"args_from": [{"tool": tool, "path": path, "from": source}]}
            yield Candidate(Topic("id_from", source, in_words(argument_name(path))), tool, Expect.from_json(checks))
    if agreement:
        confirmation = {"call": {"tool": tool, "succeeds": True}, "with": agreement}
        yield Candidate(Topic("asks"), tool, Expect.from_json({"confirmed": [confirmation]}))


def in_words(name: str) -> str:
    return " ".join(name_words(name)) or name


def _id_paths(writes: Sequence[Write]) -> list[str]:
    """A list of ids is one path. Of a list of groups, a check can name only one row, so it is the first."""
    paths: dict[str, None] = {}
    for write in writes:
        for path, _ in ids_in(write.call.args):
            if not any(part.isdecimal() and part != "0" for part in path.split(".")):
                paths[path.removesuffix(".0")] = None
    # An argument that may be left out would break the rule whenever it is.
    return [path for path in paths if all(_values(write.call, path) for write in writes)]


def _values(call: Call, path: str) -> list[str]:
    return [as_text(value) for value in leaves(at_path(call.args, path)) if is_present(value)]


def _holds_all(place: Json, values: list[str]) -> bool:
    text = "\n".join(as_text(leaf) for leaf in leaves(place, keys=True))
    return all(found(value, text, Edges.WHOLE_WORDS) for value in values)


def _look_ups(write: Write, tools: Catalogue) -> dict[str, list[Call]]:
    by_tool: dict[str, list[Call]] = {}
    for call in write.earlier:
        if kind_of(call.tool, tools) == "looks_up":
            by_tool.setdefault(call.tool, []).append(call)
    return by_tool


def _looked_up_by(write: Write, path: str, tools: Catalogue) -> list[str]:
    """The tools that had been asked about this very id."""
    values = _values(write.call, path)
    look_ups = _look_ups(write, tools)
    return [tool for tool, calls in look_ups.items() if _holds_all([call.args for call in calls], values)]


def _returned_by(write: Write, path: str, tools: Catalogue) -> list[str]:
    values = _values(write.call, path)
    look_ups = _look_ups(write, tools)
    return [tool for tool, calls in look_ups.items() if _holds_all([call.result for call in calls], values)]


def _commonest(tools_by_write: list[list[str]]) -> str:
    """The tool that most writes name, or "" if none is named by more than half."""
    counts = Counter(tool for tools in tools_by_write for tool in tools)
    for tool, count in counts.most_common(1):
        if count > len(tools_by_write) / 2:
            return tool
    return ""


def _is_the_one_source(source: str, sources_by_write: list[list[str]]) -> bool:
    """An id that another look-up supplies now and then has two right sources, and a rule can name only one."""
    from_elsewhere = [sources for sources in sources_by_write if sources and source not in sources]
    return len(from_elsewhere) <= _MOST_FROM_ELSEWHERE * len(sources_by_write)


def _look_up_first(tool: str, path: str, look_up: str, writes: Sequence[Write]) -> Candidate:
    """`before` alone is met by looking up anything. Where results repeat the id, `args_from` ties it to this one."""
    checks: JsonObject = {"before": [{"first": look_up, "then": tool}]}
    if all(_repeats_the_id(call, _values(write.call, path)) for write in writes for call in _calls_to(look_up, write)):
        checks["args_from"] = [{"tool": tool, "path": path, "from": look_up}]
    nouns = nouns_of(argument_name(path))
    thing = " ".join(word for word in name_words(argument_name(path)) if word.removesuffix("s") in nouns)
    return Candidate(Topic("looks_up", look_up, thing), tool, Expect.from_json(checks))


def _calls_to(tool: str, write: Write) -> list[Call]:
    return [call for call in write.earlier if call.tool == tool]


def _repeats_the_id(look_up: Call, values: list[str]) -> bool:
    return not _holds_all(look_up.args, values) or _holds_all(look_up.result, values)
