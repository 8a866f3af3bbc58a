"""The whole case as a form."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from django.http import QueryDict

from triage.core.cases.case import WEIGHTS, Bucket, CaseSpec, Notes, ProvenanceKind
from triage.core.cases.catalogue import Catalogue
from triage.core.cases.fixtures import Fixture
from triage.core.errors import InvalidInput
from triage.core.text import as_label
from triage.core.values import MISSING, Json, JsonObject, storable_text
from triage.formats.case_files.jsonl import read_case
from triage.forms.editor.checks import CHECKS
from triage.forms.editor.controls import Choice, Control, Number, Posted, Shown, SpellingMark, Text
from triage.forms.editor.fixture_list import FIXTURES, as_rows
from triage.forms.editor.groups import ControlGroup, RowKind, Rows, every_row, in_words, read_form
from triage.forms.editor.situation import ATTACHMENT, CONVERSATION, USER_REPLIES
from triage.forms.editor.values import FIELD, Fields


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
        return parts if parts["kind"] or parts["ref"] else MISSING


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
        "now": Text("The time is", placeholder="Such as 2026-03-01T09:30:00Z", empty=None),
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
    return ", ".join(in_words(CARD, path.split("."))) or as_label(path.rpartition(".")[2])


def read_card(data: QueryDict, catalogue: Catalogue | None = None) -> CaseSpec:
    written = read_form(CARD, Posted(data, catalogue=catalogue or {}), "case")
    try:
        return read_case(written)[0]
    except InvalidInput as error:
        raise InvalidInput(*map(_reworded, error.problems)) from None


def _reworded(problem: str) -> str:
    path, found, cause = problem.partition(": ")
    return f"{place_in_words(path)}: {cause}" if found else problem
