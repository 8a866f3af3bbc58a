"""Which writes could change what a call answers, told from the things that each is about."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from triage.core.cases.catalogue import Catalogue, ToolSpec
from triage.core.cases.patterns import Matcher, Pattern
from triage.core.cases.tool_kinds import argument_names, hands_over, kind_of, name_words, names_a_thing, nouns_of
from triage.core.transcript import Call
from triage.core.values import Json, JsonObject, is_number, leaves


class Thing(NamedTuple):
    """An order, an account or the like, which a call's answer tells of."""

    nouns: set[str]
    id: Json
    #: Whether a write changes it even where it only names it on the side, as a payment does a gift card.
    changes_with_any_mention: bool


def id_arguments(tool: str, names: Iterable[str]) -> list[str]:
    """The arguments that say what a call is about. The first is its subject."""
    names = list(names)
    return [name for name in names if names_a_thing(name)] or [n for n in names if nouns_of(n) & nouns_of(tool)]


def arguments_of(call: Call) -> JsonObject:
    return call.args if isinstance(call.args, dict) else {}


def _is_id(value: Json) -> bool:
    return is_number(value) or (isinstance(value, str) and bool(value.strip()))


def ids_given(call: Call) -> list[tuple[str, Json]]:
    """Each id among a call's arguments, with its argument's name."""
    arguments = arguments_of(call)
    found = []
    for name in id_arguments(call.tool, arguments):
        found += [(name, value) for value in leaves(arguments[name]) if _is_id(value)]
    return found


def _own_record(call: Call) -> Iterator[Thing]:
    """The id of the record that was returned, which a search by email or a new booking did not start with."""
    for name, value in call.result.items() if isinstance(call.result, dict) else ():
        if names_a_thing(name) and _is_id(value) and nouns_of(name) <= nouns_of(call.tool):
            yield Thing(nouns_of(name) or nouns_of(call.tool), value, False)


def _inner_records(value: Json, label: str) -> Iterator[Thing]:
    """Records inside a result, such as a list of orders. `label` is the name of what holds them."""
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, item in items:
        if isinstance(item, dict):
            is_keyed_by_id = isinstance(key, int) or key in item.values()
            holder = label if is_keyed_by_id else str(key)
            has_figure = any(is_number(field) for name, field in item.items() if not names_a_thing(name))
            for name, field in item.items():
                if names_a_thing(name) and _is_id(field):
                    yield Thing(nouns_of(name) or nouns_of(holder), field, has_figure and not nouns_of(name))
            yield from _inner_records(item, holder)
        elif isinstance(item, list):
            yield from _inner_records(item, label if isinstance(key, int) else key)


def _things_in(call: Call, *, writes: bool) -> list[Thing]:
    given = ids_given(call)[:1] if writes else ids_given(call)
    things = [Thing(nouns_of(name) or nouns_of(call.tool), value, not writes) for name, value in given]
    if not writes:
        things += [*_own_record(call), *_inner_records(call.result, call.tool)]
    return things


def _is_about_the_same(call: Call, write: ToolSpec) -> bool:
    """For a look-up or a write that names nothing, such as `get_cart` beside `add_to_cart`."""
    write_names_something = bool(id_arguments(write.name, argument_names(write)))
    if (write_names_something and ids_given(call)) or "search" in name_words(call.tool) or hands_over(write.name):
        return False
    return bool(nouns_of(call.tool) & nouns_of(write.name)) or not (call.args or write_names_something)


def writes_that_change(call: Call, tools: Catalogue) -> list[Pattern]:
    """The writes after which this call's answer may no longer be true."""
    is_write = kind_of(call.tool, tools) == "writes"
    things = _things_in(call, writes=is_write)
    patterns = []
    for write in tools.values():
        if kind_of(write.name, tools) != "writes":
            continue
        if not is_write and _is_about_the_same(call, write):
            patterns.append(Pattern(tool=write.name))
            continue
        for place, argument in enumerate(id_arguments(write.name, argument_names(write))):
            nouns = nouns_of(argument) or nouns_of(write.name)
            named = [thing for thing in things if thing.nouns & nouns]
            ids = list(dict.fromkeys(thing.id for thing in named if place == 0 or thing.changes_with_any_mention))
            if len(ids) == 1:
                patterns.append(Pattern(tool=write.name, args_contain={argument: ids[0]}))
            elif ids:
                patterns.append(Pattern(tool=write.name, args_match={argument: Matcher(one_of=ids)}))
    return patterns


def brought_about(write: Call, call: Call) -> bool:
    """Whether the call is about something that the write made, such as a new booking."""
    made = [thing.id for thing in _own_record(write) if thing.id not in leaves(write.args)]
    return any(value in made for _, value in ids_given(call))
