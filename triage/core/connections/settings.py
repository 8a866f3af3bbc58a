"""The settings by which an agent or a judge is reached. Addresses and secrets are kept apart from them."""

import json
import re
from collections.abc import Mapping
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import AfterValidator, Field, model_validator

from triage.core.connections.allowed_urls import check_headers
from triage.core.connections.request_templates import TURN_FIELDS, filled, usable_template
from triage.core.schema import Part, Phrase
from triage.core.values import Json, JsonObject

__all__ = ["PROVIDER_URLS", "TURN_FIELDS", "HttpShape", "ModelSettings", "Price", "Provider"]

#: `openai` is Chat Completions, which many other servers speak too.
Provider: TypeAlias = Literal["openai", "openai-responses", "anthropic"]
Price: TypeAlias = Annotated[float, Field(ge=0, le=10**6)]

PROVIDER_URLS: Mapping[str, str] = {
    "openai": "https://api.openai.com/v1",
    "openai-responses": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com/v1",
}
_INDEX = re.compile(r"\[(\d+)\]")


class HttpShape(Part):
    """Adapts an endpoint that was not written for Golden."""

    #: The form of the request. A reply is read in whichever form it comes.
    protocol: Literal["golden", "openai-chat", "ai-sdk"] = "golden"
    #: For a chat endpoint: the model to ask for, and whether to ask for a stream.
    model: Annotated[Phrase, Field(max_length=200)] = "agent"
    stream: bool = False
    #: Every tool of the agent is answered by Golden, so a reply that reports no call has hidden none.
    no_other_tools: bool = False
    #: The port of a fixed MCP address, and whether the agent names the trial in a header of each call to it.
    mcp_port: Annotated[int, Field(ge=1, le=65535)] | None = None
    mcp_by_header: bool = False
    request_template: Annotated[str, Field(max_length=100_000), AfterValidator(usable_template)] = ""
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
        if self.mcp_by_header and not self.mcp_port:
            raise ValueError("Only a fixed MCP address finds its trial by a header. Give its port too.")
        return self

    def request(self, turn: JsonObject) -> Json:
        return filled(json.loads(self.request_template), turn) if self.request_template else turn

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
