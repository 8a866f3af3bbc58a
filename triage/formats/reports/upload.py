"""A run's report as it is sent to a server: the report itself, with transcripts and where it was made."""

from collections.abc import Collection, Sequence
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, InstanceOf, ValidationError, model_validator

from triage.core.cases.case import MAX_TRIALS, CaseId
from triage.core.cases.expect import Finding
from triage.core.checks.criteria import Answer
from triage.core.checks.evidence import CheckVerdict
from triage.core.errors import InvalidInput
from triage.core.results.families import worst
from triage.core.results.gate import Gate, GateDecision
from triage.core.results.grading import CheckResult, Grade, Verdict
from triage.core.results.report import BACKEND_ANSWERED, CaseResult, TrialResult
from triage.core.text import shorten
from triage.core.transcript import Transcript
from triage.core.values import Json, JsonObject, dumps
from triage.formats.chat.transcripts import read_transcript

#: Under the server's 32 MB.
MAX_BYTES = 30 * 2**20

_Label = Annotated[str, AfterValidator(lambda text: shorten(text, 200))]
_Share = Annotated[float, Field(ge=0, le=1)]


def report_to_send(
    report: JsonObject, results: Sequence[CaseResult], decision: GateDecision, limit: int = MAX_BYTES
) -> JsonObject:
    """If it would be too large, it goes without the transcripts of passes, or else without any."""
    for kept in (("pass", "fail", "indeterminate", "error"), ("fail", "indeterminate", "error"), ()):
        pairs = zip(report["cases"], results, strict=True)
        body = report | {"cases": [_entry(entry, result, decision, kept) for entry, result in pairs]}
        if len(dumps(body).encode()) <= limit:
            break
    return body


def _entry(entry: JsonObject, result: CaseResult, decision: GateDecision, kept: Collection[str]) -> JsonObject:
    if result.case.house_rule:
        kept = ()  # its trials are those of other cases, and go with them
    trials = [
        graded | ({"transcript": trial.transcript.to_json()} if trial.grade.verdict in kept else {})
        for graded, trial in zip(entry["trials"], result.trials, strict=True)
    ]
    return entry | {"blocks": result.case.id in decision.blocking, "trials": trials}


class _Check(BaseModel):
    check: _Label
    verdict: CheckVerdict
    reason: str = ""
    calls: list[int] = []


class _Finding(BaseModel):
    id: _Label
    finding: Finding | None = None
    reason: str = ""
    evidence: str = ""
    judge: _Label = ""


class SentTrial(BaseModel):
    verdict: Verdict
    checks: list[_Check] = []
    findings: list[_Finding] = []
    error: str = ""
    reason: str = ""
    models: list[_Label] = []
    warnings: list[str] = []
    cached: bool = False
    #: Among the trials of a house rule: the case whose trial this is, and its number there.
    case: CaseId = ""
    trial: int = 0
    transcript: Annotated[InstanceOf[Transcript], BeforeValidator(read_transcript)] | None = None

    def result(self, number: int) -> TrialResult:
        transcript = self.transcript or Transcript(calls_reported=False)
        made = range(len(transcript.calls))
        checks = [
            CheckResult(c.check, c.verdict, c.reason, tuple(n for n in c.calls if n in made)) for c in self.checks
        ]
        findings = tuple(Answer(**finding.model_dump()) for finding in self.findings)
        warnings = (BACKEND_ANSWERED,) if BACKEND_ANSWERED in self.warnings else ()
        grade = Grade(self.verdict, tuple(checks), self.error or self.reason, findings, tuple(self.models), warnings)
        return TrialResult(number, grade, transcript, cached=self.cached)


class SentCase(BaseModel):
    id: Annotated[CaseId, Field(min_length=1)]
    version: Annotated[int, Field(ge=1, lt=2**31)] = 1
    parent: CaseId = ""
    digests: dict[str, str] = {}
    verdict: Verdict
    blocks: bool | None = None
    house_rule: bool = False
    trials_checked: Annotated[int, Field(ge=0, lt=2**31)] = 0
    trials: Annotated[list[SentTrial], Field(max_length=1000 * MAX_TRIALS)]

    @model_validator(mode="after")
    def _verdict_has_a_trial(self) -> Self:
        if self.house_rule:
            ended = {trial.verdict for trial in self.trials}
            if not ended <= {"fail", "indeterminate"} or self.verdict != worst(["pass", *ended]):
                raise ValueError(f'its verdict is "{self.verdict}", and the trials that it names say otherwise')
        elif self.verdict in ("pass", "fail") and all(trial.verdict != self.verdict for trial in self.trials):
            raise ValueError(f'its verdict is "{self.verdict}", and that of no trial is')
        return self


class SentReport(BaseModel):
    gate: Gate
    reasons: list[str] = []
    score: _Share | None = None
    pass_hat_k: dict[Annotated[str, Field(pattern=r"^[1-9][0-9]{0,4}$")], _Share] = {}
    judge: _Label = ""
    commit: _Label = ""
    branch: _Label = ""
    agent_version: _Label = ""
    cases: Annotated[list[SentCase], Field(min_length=1)]

    @model_validator(mode="after")
    def _names_each_case_once(self) -> Self:
        seen: dict[str, SentCase] = {}
        if twice := next((case.id for case in self.cases if seen.setdefault(case.id, case) is not case), None):
            raise ValueError(f'"{twice}" is in the report twice')
        return self


def read_report(data: Json) -> SentReport:
    if not isinstance(data, dict):
        raise InvalidInput("expected a run's report, as `goldenapp run --report` writes it")
    try:
        return SentReport.model_validate(data)
    except ValidationError as error:
        places = ((".".join(map(str, one["loc"])) or "report", one["msg"]) for one in error.errors()[:20])
        raise InvalidInput(*(f"{at}: {text.removeprefix('Value error, ')}" for at, text in places)) from None
