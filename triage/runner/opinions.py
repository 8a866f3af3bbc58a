"""The checks that need a model, `criteria` and `similar_to`, after the others have had their say."""

import asyncio
from dataclasses import replace
from typing import TYPE_CHECKING

from triage.core.cases.case import CaseSpec
from triage.core.cases.expect import Similarity
from triage.core.checks.evidence import CheckOutcome, failed, final_texts, passed, unknown
from triage.core.checks.judge_prompt import Question
from triage.core.results.grading import with_answers, with_outcome
from triage.core.results.report import TrialResult

if TYPE_CHECKING:
    from triage.clients.judge import JudgeClient

_EMBEDDED_TOKENS = 256


def needs_opinion(result: TrialResult, judge: "JudgeClient | None") -> bool:
    return result.grade.has("similar_to") or (judge is not None and result.grade.has("criteria"))


async def with_opinions(case: CaseSpec, result: TrialResult, judge: "JudgeClient | None") -> TrialResult:
    grade, transcript = result.grade, result.transcript
    if case.expect.similar_to and grade.has("similar_to"):
        outcome = await asyncio.to_thread(_similarity, case.expect.similar_to, final_texts(case, transcript))
        grade = with_outcome(grade, "similar_to", outcome, transcript)
    if judge and grade.has("criteria"):
        answers = [await judge.answer(Question(case, transcript, criterion)) for criterion in case.expect.criteria]
        drifts = (f"The judge: {drift}" for answer in answers if (drift := judge.settings.drift(answer.judge)))
        grade = with_answers(grade, case, transcript, answers)
        grade = replace(grade, warnings=tuple(dict.fromkeys((*grade.warnings, *drifts))))
    return replace(result, grade=grade)


def _similarity(wanted: Similarity, texts: list[str]) -> CheckOutcome:
    from triage.clients.embeddings import EmbeddingsUnavailable, embed

    if not any(texts):
        return failed(["The agent gave no text to compare."])
    try:
        reference, *replies = embed([wanted.text, *texts], max_tokens=_EMBEDDED_TOKENS)
    except EmbeddingsUnavailable as error:
        return unknown(f"The reply could not be compared: {error}")
    closeness = round(max(float(reply @ reference) for reply in replies), 4)
    if closeness >= wanted.min:
        return passed(f"The reply's closeness is {closeness:g}, and {wanted.min:g} is enough.")
    return failed([f"The reply's closeness is {closeness:g}, under the {wanted.min:g} that is needed."])
