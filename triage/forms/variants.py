"""A case's variant rules as a form, made of the editor's controls."""

from dataclasses import dataclass

from django.http import QueryDict

from triage.core.cases.catalogue import Catalogue
from triage.core.cases.origins import recordings_by_origin, without_stale_origins
from triage.core.cases.variants.rewording import REWORDINGS
from triage.core.cases.variants.rules import VariantRules
from triage.core.errors import InvalidInput
from triage.core.values import Json, JsonObject
from triage.forms.editor.calls import FIXTURE
from triage.forms.editor.checks import CHECKS
from triage.forms.editor.controls import Posted, Shown, Text, Tick
from triage.forms.editor.groups import ControlGroup, RowKind, Rows, every_row, read_form
from triage.forms.editor.wording import refused_in_words


@dataclass(frozen=True)
class Laid(ControlGroup):
    @property
    def template(self) -> str:
        return f"variants/controls.html#{self.layout}"


@dataclass(frozen=True)
class Ticks(Laid):
    """A list of the names that are ticked."""

    def split(self, value: Json) -> JsonObject:
        return dict.fromkeys(value, True)

    def join(self, parts: JsonObject) -> Json:
        return [name for name, ticked in parts.items() if ticked]


_WORDING = Text("The user says instead", lines=True, placeholder="The same request, as someone else would put it")
_OLD = Text("Value in this case", placeholder="A value in this case")
_SWAP = Laid("", {"from": _OLD, "to": Text("Other value", placeholder="Another like it")}, "swap")
_INVALID = Laid(
    "",
    {
        "from": _OLD,
        "to": Text("Invalid value", placeholder="One that does not exist"),
        "fixtures": Rows(
            "The tools then answer",
            {"Add a fixture": FIXTURE},
            hint="Say how they reject it, or the case's own fixtures answer.",
        ),
        "expect": CHECKS,
    },
    "invalid",
)
RULES = ControlGroup(
    "",
    {
        "wordings": Rows(
            "Other words",
            {"Add other words": RowKind("wording", _WORDING)},
            hint="Each is sent in place of what the user says. Keep any id or amount.",
        ),
        "prefixes": Rows(
            "Openings",
            {"Add an opening": RowKind("prefix", Text("Opening", placeholder="Such as urgent:"))},
            hint="Each goes before what the user says.",
        ),
        "noise": Ticks("Careless typing", {name: Tick(label) for name, label in REWORDINGS.items()}, "ticks"),
        "swaps": Rows(
            "Swaps",
            {"Add a swap": RowKind("swap", _SWAP)},
            hint="Made in the input, the fixtures and the checks alike.",
        ),
        "invalid": Rows(
            "Invalid values",
            {"Add an invalid value": RowKind("invalid", _INVALID)},
            hint="Each has its own checks, in place of the case's.",
        ),
    },
)
BLANK_ROWS = list(every_row(RULES, {}).values())


def show_rules(rules: VariantRules) -> Shown:
    return Shown(RULES, "rules", rules.to_json())


def read_rules(data: QueryDict, saved: VariantRules, catalogue: Catalogue | None = None) -> VariantRules:
    """Ticks have no order, so those of `saved` keep theirs: saving an untouched form changes nothing."""
    posted = Posted(data, catalogue=catalogue or {})
    written = read_form(RULES, posted, "rules")
    if set(written["noise"]) == set(saved.noise):
        written["noise"] = saved.noise
    try:
        rules = VariantRules.from_json(written)
    except InvalidInput as error:
        raise refused_in_words(error.problems, RULES, "rules", posted) from None
    origins = recordings_by_origin(fixture for swap in saved.invalid for fixture in swap.fixtures)
    invalid = [swap.replace(fixtures=without_stale_origins(swap.fixtures, origins)) for swap in rules.invalid]
    return rules.replace(invalid=invalid)
