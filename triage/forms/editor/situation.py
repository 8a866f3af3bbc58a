"""What a case sends to the agent: the conversation so far, the user's replies, and attachments."""

from dataclasses import dataclass

from triage.core.cases.simulated_user import SimulatedUser
from triage.core.errors import InvalidInput
from triage.core.values import Json, JsonObject
from triage.forms.editor.calls import TOOL
from triage.forms.editor.controls import Choice, Number, SpellingMark, Text, Tick
from triage.forms.editor.groups import ControlGroup, RowKind, Rows
from triage.forms.editor.values import VALUE

_OUTCOMES = {"ok": "answered", "failed": "failed with", "none": "got no answer", "no_fixture": "found no fixture"}


@dataclass(frozen=True)
class EarlierCall(ControlGroup):
    def split(self, value: Json) -> JsonObject:
        unanswered = "no_fixture" if value.get("no_fixture") else "none"
        return {**value, "outcome": {True: "failed", False: "ok", None: unanswered}[value.get("failed")]}

    def wanted(self, key: str, read: JsonObject) -> bool:
        return key != "result" or read["outcome"] in ("ok", "failed")

    def join(self, parts: JsonObject) -> Json:
        if not parts["tool"].strip():
            raise InvalidInput("name the tool")
        outcome = parts.pop("outcome")
        return parts | (
            {"failed": outcome == "failed"} if "result" in parts else {"no_fixture": outcome == "no_fixture"}
        )


@dataclass(frozen=True)
class EarlierMessage(ControlGroup):
    def wanted(self, key: str, read: JsonObject) -> bool:
        return key != "calls" or read["role"] == "assistant"


@dataclass(frozen=True)
class ConversationControl(ControlGroup):
    def split(self, value: Json) -> JsonObject:
        if isinstance(value, str):
            return {"says": value}
        return {"says": value[-1]["content"], "earlier": value[:-1], "listed": len(value) == 1}

    def join(self, parts: JsonObject) -> Json:
        if not parts["earlier"] and not parts["listed"]:
            return parts["says"]
        return [*parts["earlier"], {"role": "user", "content": parts["says"]}]


@dataclass(frozen=True)
class AttachmentControl(ControlGroup):
    def split(self, value: Json) -> JsonObject:
        encoding = "base64" if "base64" in value else "text"
        return {**value, "file": value["name"], "encoding": encoding, "body": value.get(encoding, "")}

    def join(self, parts: JsonObject) -> Json:
        return {"name": parts["file"], "media_type": parts["media_type"], parts["encoding"]: parts["body"]}

    def among_parts(self, path: list[str]) -> list[str]:
        return ["file"] if path == ["name"] else path


@dataclass(frozen=True)
class UserReplies(ControlGroup):
    def split(self, value: Json) -> JsonObject:
        return {"on": True, **value}

    def wanted(self, key: str, read: JsonObject) -> bool:
        return key == "on" or read["on"]

    def join(self, parts: JsonObject) -> Json:
        return parts if parts.pop("on") else None


_CALL = EarlierCall(
    "",
    {"tool": TOOL, "args": VALUE, "outcome": Choice("Outcome", _OUTCOMES), "result": VALUE},
    "calls.html#earlier_call",
)
_NEW_CALL = {"args": {}, "failed": False, "result": {}}
_MESSAGE = EarlierMessage(
    "",
    {
        "role": Choice("Who", {"user": "User", "assistant": "Agent", "system": "Instructions"}),
        "content": Text("Message", lines=True, empty=None),
        "calls": Rows("", {"Add a call that it made": RowKind("earlier_call", _CALL, _NEW_CALL)}),
    },
    "calls.html#message",
)
CONVERSATION = ConversationControl(
    "",
    {
        "earlier": Rows(
            "Earlier conversation", {"Add a message": RowKind("message", _MESSAGE)}, hint="What was said before that."
        ),
        "says": Text("What the user says", lines=True, placeholder="Their own words, typos and all"),
        "listed": SpellingMark(""),
    },
)
ATTACHMENT = RowKind(
    "attachment",
    AttachmentControl(
        "",
        {
            "file": Text("File name", placeholder="File name"),
            "media_type": Text("Media type", placeholder="Type, such as text/plain"),
            "encoding": Choice("Encoding", {"text": "Text", "base64": "Base64"}),
            "body": Text("Content", lines=True, placeholder="Type its content, or choose a file"),
        },
        "calls.html#attachment",
    ),
)
_ANSWER = ControlGroup(
    "",
    {
        "asked": Text("Asked", lines=True, placeholder="Such as: What is your order number?"),
        "says": Text("Says", lines=True, placeholder="Such as: It is 8821."),
    },
    "calls.html#user_answer",
)
_USUAL = SimulatedUser()
USER_REPLIES = UserReplies(
    "The user's replies",
    {
        "on": Tick("The user replies when the agent asks something"),
        "goal": Text("Their goal", lines=True, hint="For reviewers, the judge, and a model that plays them."),
        "answers": Rows(
            "Answers",
            {"Add an answer": RowKind("user_answer", _ANSWER)},
            hint="Each is given once, to the question most like it.",
        ),
        "otherwise": Text("To any other question", lines=True, placeholder=_USUAL.otherwise, empty=None),
        "max_replies": Number("Most replies", placeholder=str(_USUAL.max_replies)),
        "played_by": Choice("Played by", {"script": "A script: the same every time", "model": "A model"}),
    },
)
