"""The whole case as a form."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from django.http import QueryDict

from triage.core.cases.case import WEIGHTS, Bucket, CaseSpec, Notes, ProvenanceKind
from triage.core.cases.catalogue import Catalogue
from triage.core.cases.fixtures import Fixture
from triage.core.cases.sentences import describe_expect, describe_message
from triage.core.cases.stand_in_words import describe_fixture_and_origin, describe_user
from triage.core.errors import InvalidInput
from triage.core.text import as_label
from triage.core.values import MISSING, Json, JsonObject, storable_text
from triage.formats.case_files.jsonl import read_case
from triage.forms.editor.checks import CHECKS
from triage.forms.editor.controls import Choice, Control, Number, Posted, Shown, SpellingMark, Text
from triage.forms.editor.fixture_list import FIXTURES, as_rows
from triage.forms.editor.groups import ControlGroup, RowKind, Rows, every_row, in_words, read_form
from triage.forms.editor.moments import Moment
from triage.forms.editor.situation import ATTACHMENT, CONVERSATION, USER_REPLIES
from triage.forms.editor.values import FIELD, Fields
from triage.forms.editor.wording import HEADINGS, cause_in_words, refused_in_words

#: How a case's slips begin.
_PLACE_OF_SLIP = re.compile(r"^(?:expect|fixtures|variants)(?:\.\w+)+(?=: )")
#: How a refusal or a proof says that a case is unfinished. Any other refusal may be about a file.
_UNFINISHED = re.compile(r"(cannot be (?:submitted|run|backtested): )(.*)")


@dataclass(frozen=True)
class Prose(ControlGroup):
    """Text, or the list of points that a file gave."""

    def split(self, value: Json) -> JsonObject:
        return {"points": value, "listed": True} if isinstance(value, list) else {"text": value}

    def join(self, parts: JsonObject) -> Json:
        return parts["points"] if parts["listed"] else parts["text"]


@dataclass(frozen=True)
class Origin(ControlGroup):
    def join(self, parts: JsonObject) -> Json:
        if parts["ref"] and not parts["kind"]:
            raise InvalidInput("Comes from: choose one, to go with the reference")
        return parts if parts["kind"] else MISSING


@dataclass(frozen=True)
class Exemptions(Control):
    """The ids of the ticked house rules. `house_rules/_exemptions.html` draws them, since it knows the project's."""

    def read(self, posted: Posted, name: str) -> Json:
        return [storable_text(rule_id) for rule_id in posted.data.getlist(name)]


def _options(names: tuple[str, ...]) -> dict[str | None, str]:
    return {None: "Not said"} | {name: as_label(name) for name in names}


def _prose(label: str) -> Prose:
    parts = {
        "text": Text(label, lines=True),
        "points": Rows(label, {"Add a point": _SENTENCE}),
        "listed": SpellingMark(""),
    }
    return Prose("", parts, "calls.html#prose")


_SENTENCE = RowKind("sentence", Text("Sentence", lines=True))
_TAG = RowKind("tag", Text("Tag"))

CARD = ControlGroup(
    "",
    {
        "title": Text("Title", placeholder="What is this case about?"),
        "id": Text("Id", hint="Suggested from the title. It never changes."),
        "house_rule": SpellingMark(""),
        "exempt_from": Exemptions("Exempt from"),
        "severity": Choice("Severity", {name: as_label(name) for name in WEIGHTS}),
        "input": CONVERSATION,
        "entry_state": Fields(
            "The agent knows", {"Add a field": FIELD}, hint="Its state at the start, such as an account id."
        ),
        "profile_facts": Rows("About the user", {"Add a fact": _SENTENCE}),
        "follow_ups": Rows("Then the user says", {"Add a follow-up": _SENTENCE}, hint="Each is sent after a reply."),
        "simulated_user": USER_REPLIES,
        "now": Moment("The time is", hint="In UTC, unless you end it with a zone, such as +01:00 or EST."),
        "attachments": Rows("Attachments", {"Add a file": ATTACHMENT}),
        "expect": CHECKS,
        "fixtures": FIXTURES,
        "trials": ControlGroup(
            "Trials",
            {
                "run": Number("Trials to run", placeholder="3"),
                "need": Number("Passes needed", placeholder="By severity"),
            },
            optional=True,
        ),
        "notes": ControlGroup("", {name: _prose(as_label(name)) for name in Notes.model_fields}),
        "reference_response": Text("A good reply", lines=True),
        "provenance": Origin(
            "",
            {
                "kind": Choice("Comes from", _options(get_args(ProvenanceKind))),
                "ref": Text("Reference", placeholder="A session id or a ticket"),
            },
        ),
        "bucket": Choice("Bucket", _options(get_args(Bucket))),
        "intent": Text("Intent"),
        "tags": Rows("Tags", {"Add a tag": _TAG}),
        "safety": Rows(
            "Safety tags",
            {"Add a safety tag": _TAG},
            hint="With one, the case always blocks and every trial must pass.",
        ),
        # Written on their own page. Here they only go along, in the hidden copy.
        "variants": Text("Variants", empty=None),
        "parent": Text("Variant of", placeholder="Another case's id"),
        "metadata": Fields("Metadata", {"Add a field": FIELD}),
    },
)
BLANK_ROWS = list(every_row(CARD, {}).values())


def show_card(spec: CaseSpec, open_fixtures: Sequence[Fixture] = ()) -> Shown:
    return Shown(
        CARD, "case", spec.replace(fixtures=[]).to_json() | {"fixtures": as_rows(spec.fixtures, open_fixtures)}
    )


def place_in_words(path: str) -> str:
    """`expect.forbidden.0` as "Must never say, row 1"."""
    steps = path.split(".")
    if steps[:2] == ["variants", "invalid"] and steps[3:4] == ["expect"]:
        return f"Variants, Invalid values, row {int(steps[2]) + 1}, {place_in_words('.'.join(steps[3:]))}"
    return ", ".join(in_words(CARD, steps)) or HEADINGS.get(steps[0]) or as_label(steps[-1])


def part_in_words(case: CaseSpec, path: str, value: Json) -> Json:
    """`value` is what the case holds at a place. Where that is more than plain data, it is given as sentences."""
    section, _, check = path.partition(".")
    if value is None:
        return None
    if section == "expect":
        return [sentence.text for sentence in describe_expect(case.expect.only(check))]
    if path == "fixtures":
        return [describe_fixture_and_origin(fixture) for fixture in case.fixtures]
    if path == "input" and isinstance(value, list):
        return [describe_message(message) for message in case.messages]
    if path == "simulated_user" and case.simulated_user:
        return [*describe_user(case.simulated_user)]
    if path == "variants":
        return [rule.label for rule in case.variants.rules]
    if path == "provenance" and case.provenance:
        return f"{as_label(case.provenance.kind)} {case.provenance.ref}".strip()
    return value


def in_form_words(message: str) -> str:
    """What a stored case lacks or has wrong, for a screen. Files and the API name its keys instead."""
    return cause_in_words(_PLACE_OF_SLIP.sub(lambda place: place_in_words(place[0]), message))


def refusal_in_form_words(refusal: str) -> str:
    return _UNFINISHED.sub(lambda found: found[1] + in_form_words(found[2]), refusal)


def read_card(data: QueryDict, catalogue: Catalogue | None = None) -> CaseSpec:
    posted = Posted(data, catalogue=catalogue or {})
    written = read_form(CARD, posted, "case")
    try:
        return read_case(written)[0]
    except InvalidInput as error:
        raise refused_in_words(error.problems, CARD, "case", posted) from None
