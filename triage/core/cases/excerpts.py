"""The part of one tool's answer that a card speaks of."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from triage.core.cases.mentions import Mentions
from triage.core.transcript import Call
from triage.core.values import MISSING, Json, JsonObject, as_text, at_path, is_present

#: A glance takes in no more. Whatever is left out is still in the whole answer.
_MOST_RECORDS, _MOST_FIELDS = 6, 10
#: Records of one answer, and fields of one record, so that a huge answer cannot slow the card.
_MOST_SEARCHED = 200


class Field(NamedTuple):
    name: str
    value: Json
    #: A check, a house rule or the title names it.
    is_named: bool


class Record(NamedTuple):
    #: Where it stands in the answer, by the names of the fields that lead to it.
    place: str
    fields: list[Field]


def whole(value: Json, *, is_named: bool) -> list[Record]:
    return [Record("", [Field("", value, is_named)])]


def excerpt(
    call: Call, mentions: Mentions, shown: set[tuple[str, str]], *, is_central: bool, acted_on_by: Collection[str]
) -> list[Record]:
    """The top of a central answer, and each record of any answer that holds something named.

    `shown` has the names and values that earlier excerpts gave, and gains this one's.
    """
    result, paths = call.result, mentions.paths.get(call.tool, {})
    if not isinstance(result, dict | list):
        is_named = bool(paths) or mentions.in_phrases("", result)
        return whole(result, is_named=is_named) if is_named or is_central else []

    # A path that the answer lacks is a fact too: a condition on it does not hold.
    top = [Field(path, None if (value := at_path(result, path)) is MISSING else value, True) for path in paths]
    records = []
    for place, record in islice(_objects(result, ()), _MOST_SEARCHED):
        if is_central and record is result:
            asked = call.args if isinstance(call.args, dict) else {}
            fields = [field for field in _fields(record, mentions) if field.name not in paths]
            for name, value, is_named in fields:
                if asked.get(name, MISSING) != value:
                    top.append(Field(name, value, is_named or mentions.points_at(name, value, acted_on_by)))
            continue
        fields = _fields(record, mentions)
        sought = {(name, as_text(value)) for name, value, _ in fields if mentions.seeks(name, value)}
        if sought - shown:
            shown.update(sought)
            records.append(Record(" › ".join(place), fields))
    if is_central and not top and not records:
        inner = (Record(" › ".join(place), _fields(record, mentions)) for place, record in _objects(result, ()))
        records = list(islice((record for record in inner if record.fields), 2))
        if not records:
            return whole(result, is_named=False)
    briefer = [Record(place, _at_a_glance(fields)) for place, fields in [Record("", top), *records]]
    return [record for record in briefer if record.fields][:_MOST_RECORDS]


def _objects(value: Json, place: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], JsonObject]]:
    if isinstance(value, dict):
        yield place, value
        for name, item in value.items():
            # A key that repeats the record's id would only say it twice.
            repeats = isinstance(item, dict) and name in item.values()
            yield from _objects(item, place if repeats else (*place, name))
    elif isinstance(value, list):
        for item in value:
            yield from _objects(item, place)


def _fields(record: JsonObject, mentions: Mentions) -> list[Field]:
    """Its plain values, and of a group such as `prices` the one that an argument chooses, such as `economy`."""
    fields = []
    for name, value in islice(record.items(), _MOST_SEARCHED):
        if isinstance(value, dict):
            for key, item in value.items():
                if key in mentions.choices and not isinstance(item, dict | list):
                    fields.append(Field(f"{name}.{key}", item, False))
        elif not isinstance(value, list):
            fields.append(Field(name, value, mentions.names(name, value)))
    return fields


def _at_a_glance(fields: list[Field]) -> list[Field]:
    worth_showing = [field for field in fields if field.is_named or is_present(field.value)]
    return sorted(worth_showing, key=lambda field: not field.is_named)[:_MOST_FIELDS]
