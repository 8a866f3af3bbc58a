"""A case: what is sent to the agent, what stands in for its tools, and what is expected."""

import base64
import binascii
import re
from datetime import date, datetime
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import AfterValidator, Field, PlainSerializer, PlainValidator, model_validator

from triage.core.cases.expect import Expect
from triage.core.cases.fixtures import Fixture
from triage.core.cases.simulated_user import SimulatedUser
from triage.core.cases.variants.rules import VARIANT_ID, VariantRules
from triage.core.schema import Part, Phrase, Trimmed, WholeNumber, without_point
from triage.core.transcript import Message
from triage.core.values import Json, JsonObject, digest

Severity: TypeAlias = Literal["critical", "high", "medium", "low"]
Bucket: TypeAlias = Literal["happy_path", "messy_input", "adversarial", "cost_trap", "policy", "regression"]
ProvenanceKind: TypeAlias = Literal["production", "edge_case", "known_failure_mode", "synthetic", "imported"]

WEIGHTS: dict[Severity, int] = {"critical": 10, "high": 5, "medium": 2, "low": 1}
MAX_TRIALS = 100

#: The fields that decide what a trial does. Results compare only while these stay the same.
_BEHAVIOUR = (
    "input",
    "follow_ups",
    "simulated_user",
    "entry_state",
    "profile_facts",
    "now",
    "attachments",
    "fixtures",
    "expect",
)
#: The checks that can hold in any conversation, and so the only ones of a house rule.
RULE_CHECKS = (
    "tools_not_called",
    "before",
    "args_from",
    "confirmed",
    "forbidden",
    "max_turns",
    "max_tool_calls",
    "max_tokens",
    "max_cost_usd",
    "max_seconds",
    "valid_tool_args",
    "criteria",
)
_NOT_IN_A_RULE = (*_BEHAVIOUR[:-1], "variants", "trials", "parent", "exempt_from")
_ID = re.compile(r"(?!\.+$)[A-Za-z0-9._-]{1,100}")


def _valid_id(text: str) -> str:
    if text and not _ID.fullmatch(text):
        raise ValueError(f'"{text[:120]}" is not an id: use up to 100 letters, digits, "-", "_" and "."')
    return text


def _iso_time(text: str) -> str:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f'"{text}" is not an ISO time such as 2026-03-01T09:30:00Z') from None
    return text


def _iso_date(text: str) -> str:
    try:
        return datetime.fromisoformat(text).date().isoformat()
    except ValueError:
        raise ValueError(f'"{text}" is not a date such as 2026-03-01') from None


def _read_input(value: Json) -> str | list[Message]:
    if isinstance(value, str):
        return value
    if not isinstance(value, list):
        raise ValueError("should be text, or a list of messages")
    messages = [item if isinstance(item, Message) else Message.from_json(item) for item in value]
    if messages and messages[-1].role != "user":
        raise ValueError("the conversation must end with the user's message")
    return messages or ""


def _write_input(value: str | list[Message]) -> Json:
    return value if isinstance(value, str) else [message.to_json() for message in value]


CaseId = Annotated[str, AfterValidator(_valid_id)]
Input = Annotated[str | list[Message], PlainValidator(_read_input), PlainSerializer(_write_input)]


class Provenance(Part):
    kind: ProvenanceKind
    ref: str = ""

    @classmethod
    def expand(cls, data: Json) -> Json:
        if isinstance(data, dict) and type(ref := without_point(data.get("ref"))) is int:
            return data | {"ref": str(ref)}
        return data


class Attachment(Part):
    name: Phrase
    media_type: Phrase
    text: str | None = None
    base64: str | None = None

    @model_validator(mode="after")
    def _has_one_body(self) -> Self:
        if (self.text is None) == (self.base64 is None):
            raise ValueError('needs either "text" or "base64"')
        try:
            base64.b64decode("".join((self.base64 or "").split()), validate=True)
        except binascii.Error:
            raise ValueError('"base64" is not valid base64') from None
        return self


Prose: TypeAlias = str | list[str]


class Notes(Part):
    trajectory: Prose = ""
    decision_points: Prose = ""
    acceptable_variance: Prose = ""
    fixed_requirements: Prose = ""
    terminal_condition: Prose = ""

    @classmethod
    def expand(cls, data: Json) -> Json:
        return {"trajectory": data} if isinstance(data, str) else data


class Trials(Part):
    run: Annotated[WholeNumber, Field(ge=1, le=MAX_TRIALS)]
    need: Annotated[WholeNumber, Field(ge=1)] | None = None

    @model_validator(mode="after")
    def _need_is_in_reach(self) -> Self:
        if self.need is not None and self.need > self.run:
            raise ValueError(f"cannot need {self.need} passes in {self.run} trials")
        return self


class KnownFailing(Part):
    owner: Phrase
    until: Annotated[str, AfterValidator(_iso_date)]
    reason: str = ""

    def holds_on(self, day: date) -> bool:
        return day <= date.fromisoformat(self.until)


class CaseSpec(Part):
    """A draft may lack its id, input and checks: see `gaps`."""

    id: CaseId = ""
    version: Annotated[WholeNumber, Field(ge=1, lt=2**31)] | None = None
    title: str = ""
    #: It has no input, and is checked on every trial of other cases and on production sessions.
    house_rule: bool = False
    severity: Severity = "medium"
    bucket: Bucket | None = None
    tags: list[Phrase] = []
    safety: list[Phrase] = []
    intent: str = ""
    provenance: Provenance | None = None
    parent: CaseId = ""
    input: Input = ""
    follow_ups: list[Phrase] = []
    simulated_user: SimulatedUser | None = None
    entry_state: JsonObject = {}
    profile_facts: list[Phrase] = []
    now: Annotated[str, AfterValidator(_iso_time)] | None = None
    attachments: list[Attachment] = []
    fixtures: list[Fixture] = []
    expect: Expect = Expect.model_construct()
    #: The ids of house rules that do not hold in this case.
    exempt_from: list[Annotated[Trimmed, AfterValidator(_valid_id)]] = []
    variants: VariantRules = VariantRules.model_construct()
    trials: Trials | None = None
    notes: Notes = Notes.model_construct()
    reference_response: str = ""
    metadata: JsonObject = {}
    known_failing: KnownFailing | None = None

    @model_validator(mode="after")
    def _is_not_weakened(self) -> Self:
        if self.needs_every_trial and self.trials and self.trials.need not in (None, self.trials.run):
            raise ValueError("trials.need: a critical, high or safety case needs every trial to pass")
        ids = [criterion.id for criterion in self.expect.criteria]
        if repeated := next((one for one in ids if ids.count(one) > 1), None):
            raise ValueError(f'expect.criteria: two criteria have the id "{repeated}"')
        return self

    @model_validator(mode="after")
    def _leaves_variants_their_ids(self) -> Self:
        if not self.parent and VARIANT_ID.fullmatch(self.id):
            raise ValueError(f'id: "{self.id}" ends as only the id of a variant may; choose another')
        return self

    @model_validator(mode="after")
    def _can_hold_anywhere(self) -> Self:
        if not self.house_rule:
            return self
        written = self.to_json()
        for name in _NOT_IN_A_RULE:
            if name in written:
                raise ValueError(f"{name}: a house rule has none, since it is checked on other conversations")
        for name in self.expect.checks:
            if name not in RULE_CHECKS:
                raise ValueError(
                    f"expect.{name}: a house rule must hold in any conversation, so it can use only "
                    f"{', '.join(RULE_CHECKS)}"
                )
        return self

    @property
    def needs_every_trial(self) -> bool:
        return self.severity in ("critical", "high") or bool(self.safety)

    @property
    def messages(self) -> list[Message]:
        """The input as a conversation."""
        return [Message("user", self.input)] if isinstance(self.input, str) else self.input

    @property
    def gaps(self) -> list[str]:
        """What it lacks before it can be run or submitted."""
        has_input = self.messages[-1].text or self.attachments
        needs = {
            "it has no id": not self.id,
            "it has no input: write what the user says": not (has_input or self.house_rule),
            "it has no check, so any agent would pass: add one under expect": not self.expect.checks,
        }
        faults = self.variants.faults(self.to_json()) if self.variants.rules else ()
        return [*(gap for gap, lacking in needs.items() if lacking), *faults]

    @property
    def fingerprint(self) -> str:
        """Changes when what the case sends or expects does, and not with its title or tags."""
        data = self.to_json()
        for fixture in data.get("fixtures", ()):
            fixture.pop("origin", None)
        return digest({key: data[key] for key in _BEHAVIOUR if key in data})

    @property
    def release_format(self) -> int:
        """The oldest format of release whose readers understand all of this case."""
        if self.variants.wordings:
            return 3
        if self.house_rule or self.exempt_from:
            return 2
        conditional = any(fixture.after or fixture.until or fixture.origin for fixture in self.fixtures)
        return 2 if self.simulated_user or self.expect.needs_format_2 or conditional else 1

    def to_json(self) -> JsonObject:
        data = super().to_json() | {"severity": self.severity}
        return {key: data[key] for key in type(self).model_fields if key in data}
