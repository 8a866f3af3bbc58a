"""Redacting a trial in which a tools backend answered, before it is stored. The light runner cannot import this."""

from contextlib import suppress
from dataclasses import replace
from json import loads

from triage.core.cases.case import CaseSpec
from triage.core.redaction import Redactor
from triage.core.results.grading import Grade
from triage.core.results.report import BACKEND_ANSWERED, TrialResult, with_backend_warning
from triage.core.session import SessionData
from triage.core.text import Edges, found
from triage.core.transcript import Call, Transcript
from triage.core.values import Json, as_text, dumps, leaves, map_leaves, storable

_NOT_KEPT = "This reply was not kept: it may repeat a tools backend's answer in pieces, which cannot be redacted."


def redacted_trial(trial: TrialResult, case: CaseSpec, redactor: Redactor) -> TrialResult:
    """The trial as one whole, since the agent's words, its later calls and the grade's reasons repeat the answers.

    The verdicts stay, as they were reached on what the agent really saw. A trial with no backend answer is untouched.
    """
    trial = with_backend_warning(trial)
    grade = trial.grade
    if BACKEND_ANSWERED not in grade.warnings:
        return trial
    rules = trial.rules or {}
    texts = {
        "raw": [_opened(raw) for raw in trial.raw_replies],
        "grades": [_texts_of(one) for one in (grade, *rules.values())],
    }
    session = redactor.session(SessionData("trial", trial.transcript, metadata=texts)).session
    raw, (own, *of_rules) = session.metadata.values()
    redacted_rules = {key: _with_texts(rules[key], texts) for key, texts in zip(rules, of_rules, strict=True)}
    return replace(
        trial,
        grade=_with_texts(grade, own),
        rules=None if trial.rules is None else redacted_rules,
        transcript=_with_the_cases_values(session.transcript, trial.transcript, case),
        raw_replies=tuple(dumps(reply) if isinstance(reply, dict | list) else _NOT_KEPT for reply in raw),
    )


def _texts_of(grade: Grade) -> list[Json]:
    quotes = [[finding.reason, finding.evidence] for finding in grade.findings]
    return [grade.note, [check.reason for check in grade.checks], quotes]


def _with_texts(grade: Grade, texts: list[Json]) -> Grade:
    note, reasons, quotes = texts
    checks = [replace(check, reason=reason) for check, reason in zip(grade.checks, reasons, strict=True)]
    findings = []
    for finding, (reason, evidence) in zip(grade.findings, quotes, strict=True):
        findings.append(replace(finding, reason=reason, evidence=evidence))
    return replace(grade, note=note, checks=tuple(checks), findings=tuple(findings))


def _opened(value: Json) -> Json:
    """JSON text parsed, at any depth, so that no escape hides a name."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return map_leaves(storable(loads(value)), _opened, rename=str)
    return value


def _with_the_cases_values(redacted: Transcript, real: Transcript, case: CaseSpec) -> Transcript:
    """An argument that the case itself holds stays as it is, or a kept answer would not fit the next run's call."""
    held = "\n".join(as_text(leaf) for leaf in leaves(case.to_json(), keys=True))
    real_calls = iter(real.calls)

    def restored(call: Call) -> Call:
        originals = leaves(next(real_calls).args)

        def leaf(stand_in: Json) -> Json:
            original = next(originals)
            is_held = original != stand_in and found(as_text(original), held, Edges.WHOLE_WORDS)
            return original if is_held else stand_in

        return replace(call, args=map_leaves(call.args, leaf, rename=str))

    messages = [replace(message, calls=tuple(map(restored, message.calls))) for message in redacted.messages]
    return replace(redacted, messages=tuple(messages))
