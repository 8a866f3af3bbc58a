"""The settings by which an agent or a judge is reached. Addresses and secrets are kept apart from them."""

import json
import re
from collections.abc import Mapping
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import AfterValidator, Field, model_validator

from triage.core.addresses import check_headers
from triage.core.schema import Part, Phrase, nearest
from triage.core.values import MISSING, Json, JsonObject, as_text, at_path, dumps, leaves

Provider: TypeAlias = Literal["openai", "anthropic"]
Price: TypeAlias = Annotated[float, Field(ge=0, le=10**6)]

PROVIDER_URLS: Mapping[str, str] = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com/v1"}
TURN_FIELDS = (
    *("case_id", "trial", "conversation_id", "input", "messages"),
    *("now", "entry_state", "profile_facts", "attachments", "tools_url"),
)

_INDEX = re.compile(r"\[(\d+)\]")
_PLACEHOLDER = re.compile(r"\{\{\s*([^{}]*?)\s*\}\}")


def _usable_template(text: str) -> str:
    if not text.strip():
        return ""
    try:
        dumps(template := json.loads(text))
    except (ValueError, RecursionError) as error:
        raise ValueError(f'not valid JSON ({error}). A placeholder goes in quotes: "{{{{input}}}}"') from None
    names = {path.partition(".")[0] for leaf in leaves(template) for path in _PLACEHOLDER.findall(str(leaf))}
    if unknown := sorted(names - set(TURN_FIELDS)):
        raise ValueError(f'there is no placeholder "{unknown[0]}" (did you mean "{nearest(unknown[0], TURN_FIELDS)}"?)')
    if not names & {"input", "messages"}:
        raise ValueError("it needs {{input}} or {{messages}}, or the agent would not hear the user")
    return text


def _filled(template: Json, turn: JsonObject) -> Json:
    """Values go into parsed JSON, once, so that no user's text can change the request's shape."""

    def value(match: re.Match[str]) -> Json:
        return None if (found := at_path(turn, match[1])) is MISSING else found

    if isinstance(template, dict):
        return {key: _filled(item, turn) for key, item in template.items()}
    if isinstance(template, list):
        return [_filled(item, turn) for item in template]
    if not isinstance(template, str):
        return template
    if whole := _PLACEHOLDER.fullmatch(template):
        return value(whole)
    return _PLACEHOLDER.sub(lambda match: "" if value(match) is None else as_text(value(match)), template)


class HttpShape(Part):
    """Adapts an endpoint that was not written for Golden."""

    request_template: Annotated[str, Field(max_length=100_000), AfterValidator(_usable_template)] = ""
    #: Headers that are no secret.
    headers: dict[str, str] = {}
    final_path: str = ""
    steps_path: str = ""
    messages_path: str = ""
    stop_reason_path: str = ""
    usage_path: str = ""
    #: For a service that keeps the history itself: every user turn of a case's input is sent, one at a time.
    replay_turns: bool = False

    @model_validator(mode="after")
    def _can_be_sent(self) -> Self:
        check_headers(self.headers)
        if self.replay_turns and self.request_template and "conversation_id" not in self.request_template:
            raise ValueError("To replay the user's turns, the request template needs {{conversation_id}}.")
        return self

    def request(self, turn: JsonObject) -> Json:
        return _filled(json.loads(self.request_template), turn) if self.request_template else turn

    @classmethod
    def path_names(cls) -> list[str]:
        return [name for name in cls.model_fields if name.endswith("_path")]

    @property
    def paths(self) -> dict[str, str]:
        """Where the reply holds each part of a transcript, for those that are set."""
        given = {name.removesuffix("_path"): getattr(self, name).strip() for name in self.path_names()}
        return {part: _INDEX.sub(r".\1", path).lstrip("$.") for part, path in given.items() if path}


class ModelSettings(Part):
    provider: Provider = "openai"
    model: Annotated[Phrase, Field(max_length=200)]
    #: The version that is expected to answer, if that is not `model` itself.
    pinned_version: Annotated[str, Field(max_length=200)] = ""
    system_prompt: str = ""
    max_turns: Annotated[int, Field(ge=1, le=200)] = 20
    max_output_tokens: Annotated[int, Field(ge=1, le=10**6)] = 4096
    #: OpenAI's reasoning models refuse the old name, and some compatible servers know no other.
    token_limit_name: Literal["max_completion_tokens", "max_tokens"] = "max_completion_tokens"
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    reasoning_effort: Annotated[str, Field(max_length=20)] = ""
    #: Dollars for a million tokens.
    input_price: Price | None = None
    output_price: Price | None = None
    cached_input_price: Price | None = None

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("Give both the input price and the output price, or neither.")
        if self.provider == "anthropic" and self.temperature is not None:
            raise ValueError("Anthropic's API takes no temperature. Leave it empty.")
        return self

    def cost(self, sent: int, cached: int, received: int) -> float | None:
        """`cached` is the part of `sent` that was read from the provider's cache."""
        if self.input_price is None or self.output_price is None:
            return None
        cached_price = self.input_price if self.cached_input_price is None else self.cached_input_price
        return ((sent - cached) * self.input_price + cached * cached_price + received * self.output_price) / 10**6

    def drift(self, answered: str) -> str:
        """A warning, if `answered` is not the pinned version."""
        pinned = self.pinned_version or self.model
        return f"{answered} answered, not the pinned {pinned}." if answered and answered != pinned else ""
