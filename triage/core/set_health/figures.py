"""What a measurement of the set keeps: row ids and figures, never the text of a session or a case."""

from datetime import datetime

from pydantic import BaseModel

#: An intent with fewer sessions than this may be an accident of clustering.
ENOUGH_SESSIONS = 50


class IntentFigures(BaseModel):
    id: int
    sessions: int
    share: float
    cases: int

    @property
    def is_thin(self) -> bool:
        return self.sessions < ENOUGH_SESSIONS


class Score(BaseModel):
    run: int
    at: datetime
    score: float
    cases: int


class Figures(BaseModel):
    cases: int = 0
    #: Cases by provenance and by bucket; under "" those that do not say.
    sources: dict[str, int] = {}
    buckets: dict[str, int] = {}
    intents: list[IntentFigures] = []
    writing_tools: int = 0
    unmarked_tools: int = 0
    uncovered_tools: list[int] = []
    modes: int = 0
    uncovered_modes: list[int] = []
    incidents: int = 0
    median_days: float | None = None
    #: Oldest first.
    scores: list[Score] = []
    #: Whether the last two scores are of the same versions of the same cases, under the same judge.
    scores_compare: bool = False
    #: How much evidence the monthly review had.
    cases_with_repeats: int = 0
    agent_versions: int = 0
    fixtures_compared: int = 0
    #: How many cases were played against the decoys.
    proofs_checked: int = 0
