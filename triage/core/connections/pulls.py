"""What to pull from a tracing service, and how far a pull has come. Nothing here connects."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import AfterValidator, Field, model_validator

from triage.core.schema import Part, Trimmed
from triage.core.traffic.score_rules import ScoreRule
from triage.core.values import Json, JsonObject

Watched: TypeAlias = Literal["traces", "scores"]

SERVICE_NAMES = {"langfuse": "Langfuse", "langsmith": "LangSmith"}
USUAL_URLS = {"langfuse": "https://cloud.langfuse.com", "langsmith": "https://api.smith.langchain.com"}
#: The settings that only one service has.
OWN_SETTINGS = {
    "langfuse": ("public_key", "environments", "trace_names", "tags"),
    "langsmith": ("project", "workspace", "filter"),
}
#: Both services list a thing by when it began, which may be well before it reached them. So each stretch of time is
#: read a second time, this much later.
SECOND_LOOK = timedelta(hours=2)
#: A pull starts this far before where the last ended, for the turns that were still running then.
_OVERLAP = timedelta(minutes=2)
#: The most that one listing covers, which is the most that is read again if its cursor is lost.
_LONGEST_STRETCH = timedelta(days=1)


def _score_rule(line: str) -> str:
    ScoreRule.read(line)
    return line.strip()


def _fits_a_header(text: str) -> str:
    if not (text.isascii() and text.isprintable()) or ":" in text:
        raise ValueError("holds a character that it cannot have")
    return text.strip()


class PullSettings(Part):
    service: Literal["langfuse", "langsmith"]
    public_key: Annotated[str, AfterValidator(_fits_a_header)] = ""
    #: A trace must have one of each list that is not empty.
    environments: list[Trimmed] = Field(default=[])
    trace_names: list[Trimmed] = Field(default=[])
    tags: list[Trimmed] = Field(default=[])
    #: LangSmith's tracing project, by name.
    project: str = ""
    workspace: Annotated[str, AfterValidator(_fits_a_header)] = ""
    #: In LangSmith's own language, about a trace's root run.
    filter: str = ""
    flag_when: list[Annotated[str, AfterValidator(_score_rule)]] = Field(default=[])
    days_back: Annotated[int, Field(ge=0, le=365)] = 7
    every_minutes: Annotated[int, Field(ge=1, le=10_080)] = 15
    paused: bool = False

    @model_validator(mode="after")
    def _fits_its_service(self) -> Self:
        if self.service == "langfuse" and not self.public_key:
            raise ValueError("Langfuse needs its public key.")
        if self.service == "langsmith" and not self.project.strip():
            raise ValueError("LangSmith needs the name of the tracing project.")
        for service, names in OWN_SETTINGS.items():
            for name in names:
                if service != self.service and getattr(self, name):
                    raise ValueError(f"{name}: is for {SERVICE_NAMES[service]} only")
        return self

    @property
    def selection(self) -> JsonObject:
        """What decides which sessions come, and how. When it changes, the pull starts again."""
        return self.model_dump(exclude={"every_minutes", "paused"})


@dataclass(frozen=True)
class Position:
    """How far one kind of thing has been read. While a stretch is being read, it has an end and perhaps a cursor."""

    watched: Watched
    #: How far behind the present it stays.
    lag: timedelta
    start: datetime
    end: datetime | None = None
    cursor: str | None = None

    def resumed(self) -> "Position":
        """Where a new pull takes it up."""
        if self.lag or self.end:
            return self
        return replace(self, start=self.start - _OVERLAP)

    def stretch(self, now: datetime) -> tuple[datetime, datetime] | None:
        """What to read next. None once it has caught up."""
        end = self.end or min(now - self.lag, self.start + _LONGEST_STRETCH)
        return (self.start, end) if end > self.start else None

    def after_page(self, end: datetime, cursor: str | None) -> "Position":
        if cursor:
            return replace(self, end=end, cursor=cursor)
        return Position(self.watched, self.lag, end)

    def to_json(self) -> Json:
        end = self.end.isoformat() if self.end else None
        return [self.watched, self.lag.total_seconds(), self.start.isoformat(), end, self.cursor]

    @classmethod
    def from_json(cls, data: Json) -> Self:
        watched, lag, start, end, cursor = data
        end = datetime.fromisoformat(end) if end else None
        return cls(watched, timedelta(seconds=lag), datetime.fromisoformat(start), end, cursor)


def first_positions(now: datetime, days_back: int) -> list[Position]:
    """New traces come first. Each brings the scores that it has by then, so old scores are not listed."""
    since = now - timedelta(days=days_back)
    unsettled = max(since, now - SECOND_LOOK)
    return [
        Position("traces", timedelta(), since),
        Position("scores", timedelta(), now),
        Position("traces", SECOND_LOOK, unsettled),
        Position("scores", SECOND_LOOK, unsettled),
    ]
