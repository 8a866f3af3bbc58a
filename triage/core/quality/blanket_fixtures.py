"""Fixtures that answer a look-up with one record, whichever record was asked for."""

import re
from collections.abc import Sequence

from triage.core.cases.case import CaseSpec
from triage.core.cases.catalogue import Catalogue
from triage.core.cases.fixtures import Fixture
from triage.core.cases.tool_kinds import argument_names, kind_of, with_kinds
from triage.core.transcript import Call, Message, Transcript
from triage.core.values import MISSING, Json, as_text


def tools_as_seen(catalogue: Catalogue, calls: Sequence[Call]) -> Catalogue:
    return with_kinds(catalogue, [Transcript((Message("assistant", calls=tuple(calls)),))])


def _is_a_record(result: Json) -> bool:
    return isinstance(result, dict | list) or re.search(r"\d", as_text(result)) is not None


def _answers_anything(fixture: Fixture) -> bool:
    return not fixture.limits_args and fixture.error is MISSING and _is_a_record(fixture.result)


def blanket_look_ups(case: CaseSpec, catalogue: Catalogue, recorded: Sequence[Call]) -> list[str]:
    """`recorded` are the calls of the card's session. A tool that takes no argument has only one answer."""
    suspects = dict.fromkeys(fixture.tool for fixture in case.fixtures if _answers_anything(fixture))
    if not suspects:
        return []
    tools = tools_as_seen(catalogue, recorded)
    blanket = []
    for name in suspects:
        takes_arguments = name not in tools or argument_names(tools[name])
        if takes_arguments and kind_of(name, tools) == "looks_up":
            blanket.append(name)
    return blanket
