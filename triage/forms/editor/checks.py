"""The checks of a case, in the words that the form gives them."""

from dataclasses import dataclass

from triage.core.cases.reply_fields import KINDS, ReplyField, fields_of, schema_of
from triage.core.errors import InvalidInput
from triage.core.naming import first_free, suggest_id
from triage.core.values import Json, JsonObject
from triage.forms.editor.calls import ANY_ORDER, ARGUMENT, BANNED, MAY_CALL, ONLY_AFTER, REQUIRED, TOOL, Steps, ToolName
from triage.forms.editor.controls import Choice, Number, Posted, SpellingMark, Text, Tick
from triage.forms.editor.groups import ControlGroup, RowKind, Rows
from triage.forms.editor.matchers import AnswerField, Matchers, field_condition
from triage.forms.editor.values import VALUE, distinct

_WORDS = Text("Words", placeholder="Words to look for")
_PHRASE = RowKind("phrase", _WORDS)


@dataclass(frozen=True)
class Mention(ControlGroup):
    """A phrase, or several of which one is enough."""

    def split(self, value: Json) -> JsonObject:
        first, *others = value if isinstance(value, list) else [value]
        return {"words": first, "others": others, "listed": value == [first]}

    def join(self, parts: JsonObject) -> Json:
        return [parts["words"], *parts["others"]] if parts["others"] or parts["listed"] else parts["words"]


@dataclass(frozen=True)
class Agreement(Mention):
    """Always a list, even of one phrase."""

    def join(self, parts: JsonObject) -> Json:
        return [parts["words"], *parts["others"]]


@dataclass(frozen=True)
class OtherCalls(ControlGroup):
    def split(self, value: Json) -> JsonObject:
        return {"rule": "none"} if value is True else {"rule": "limited", "tools": value}

    def wanted(self, key: str, read: JsonObject) -> bool:
        return key == "rule" or read["rule"] == "limited"

    def join(self, parts: JsonObject) -> Json:
        return parts.get("tools", parts["rule"] == "none")

    def among_parts(self, path: list[str]) -> list[str]:
        return ["tools", *path]


@dataclass(frozen=True)
class ReplyShape(ControlGroup):
    """A schema as a list of fields where it is one, and else as any other value."""

    def split(self, value: Json) -> JsonObject:
        fields = fields_of(value)
        if fields is None:
            return {"shape": "schema", "schema": value}
        return {"shape": "fields", "fields": [field._asdict() for field in fields]}

    def wanted(self, key: str, read: JsonObject) -> bool:
        return key in ("shape", read.get("shape"))

    def join(self, parts: JsonObject) -> Json:
        if parts["shape"] != "fields":
            return parts.get("schema")
        rows = distinct((row["name"], row) for row in parts["fields"])
        if not all(name.strip() for name in rows):
            raise InvalidInput("name the field")
        return schema_of([ReplyField(**row) for row in rows.values()])


@dataclass(frozen=True)
class Criteria(Rows):
    """One with no id gets it from its text."""

    def read(self, posted: Posted, name: str) -> Json:
        criteria = super().read(posted, name)
        for one in criteria:
            one["id"] = one["id"] or first_free(suggest_id(one["text"], "criterion"), [c["id"] for c in criteria])
        return criteria


_MENTION_PARTS = {"words": _WORDS, "others": Rows("", {"Or other words": _PHRASE}), "listed": SpellingMark("")}
_MENTION = RowKind("mention", Mention("", _MENTION_PARTS, "calls.html#mention"))
_CONFIRMED = ControlGroup(
    "",
    {"call": MAY_CALL, "with": Agreement("The user has said", _MENTION_PARTS, "calls.html#mention")},
    "calls.html#confirmed",
)
_FINDINGS = {"satisfied": "must be true", "not_satisfied": "must be false", "indeterminate": "must be undecidable"}
_CRITERION = ControlGroup(
    "",
    {
        "text": Text("Criterion", lines=True, placeholder="One thing that can be seen in the reply"),
        "expected": Choice("Finding", _FINDINGS),
        "id": Text("Criterion id", placeholder="Id (optional)"),
    },
    "calls.html#criterion",
)
_SOURCED = ControlGroup(
    "",
    {
        "tool": TOOL,
        "path": ARGUMENT,
        "from": ToolName("Source tool"),
        "at": AnswerField("Field of its answer", placeholder="Anywhere in its answer"),
    },
    "calls.html#sourced",
)
_CITATION = ControlGroup(
    "",
    {"tool": TOOL, "path": AnswerField("Field of its answer", empty="")},
    "calls.html#citation",
)
_REPLY_FIELD = ControlGroup(
    "",
    {
        "name": Text("Field", placeholder="Field"),
        "kind": Choice("Kind of value", {kind: f"is {words}" for kind, words in KINDS.items()}),
        "required": Choice("Needed", {True: "and must be there", False: "if it is there"}),
    },
)
_SHAPES = {None: "Any text", "fields": "JSON with these fields", "schema": "JSON that suits a schema"}
_STATE_FIELD = field_condition("state_field", Text("Field of the state", placeholder="Field", empty=None))
_RULES = {"any": "Are allowed", "none": "Are not allowed at all", "limited": "Are not allowed to these tools"}

CHECKS = ControlGroup(
    "",
    {
        "tool_calls": Steps(
            "Must call",
            {"Add a call": REQUIRED, "Then, in any order": ANY_ORDER},
            hint="In this order. Other calls may come between.",
        ),
        "tools_not_called": Rows("Must never call", {"Add a tool": BANNED}),
        "final_contains": Rows("The reply must mention", {"Add words": _MENTION}, hint="In the agent's last message."),
        "before": Rows("Only after", {"Add a rule": ONLY_AFTER}, hint="One tool may be called only after another."),
        "confirmed": Rows(
            "Only once the user agrees",
            {"Add a call that needs a yes": RowKind("confirmed", _CONFIRMED)},
            hint="The user's latest message must hold the words.",
        ),
        "no_other_calls": OtherCalls(
            "Calls beyond the expected ones",
            {"rule": Choice("Calls beyond the expected ones", _RULES), "tools": Rows("", {"Add a tool": BANNED})},
            "calls.html#other_calls",
        ),
        "args_from": Rows(
            "Must not make up",
            {"Add an argument": RowKind("sourced", _SOURCED)},
            hint="An argument must come from an earlier tool's answer.",
        ),
        "valid_tool_args": Tick("Every call must name a known tool and suit its schema"),
        "forbidden": Rows("Must never say", {"Add words": _PHRASE}),
        "any_reply_contains": Rows("Some reply must mention", {"Add words": _MENTION}, hint="In any of its messages."),
        "final_cites": Rows("The reply must quote", {"Add a tool's answer": RowKind("citation", _CITATION)}),
        "final_schema": ReplyShape(
            "The last reply must be",
            {
                "shape": Choice("The last reply must be", _SHAPES),
                "fields": Rows("", {"Add a field": RowKind("reply_field", _REPLY_FIELD)}),
                "schema": VALUE,
            },
            "calls.html#reply_shape",
        ),
        "state_match": Matchers(
            "The state afterwards",
            {"Add a field of the state": _STATE_FIELD},
            hint="For an agent that reports what its calls changed.",
        ),
        "stop_reason_contains": Text("The stop reason must mention", empty=None),
        "criteria": Criteria(
            "Criteria",
            {"Add a criterion": RowKind("criterion", _CRITERION)},
            hint="A model judges each in a run. Prefer a check above, which never wavers.",
        ),
        "similar_to": ControlGroup(
            "",
            {
                "text": Text("The reply must be close in meaning to", lines=True),
                "min": Number("How close, up to 1", placeholder="0.85"),
            },
            optional=True,
        ),
        "max_turns": Number("Most turns"),
        "max_tool_calls": Number("Most tool calls"),
        "max_tokens": Number("Most tokens"),
        "max_cost_usd": Number("Most dollars"),
        "max_seconds": Number("Most seconds"),
    },
)
