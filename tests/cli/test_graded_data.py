"""`goldenapp run --recorded` on the examples of the rules, and on real conversations."""

import json
from collections import Counter

import pytest

from tests.support.processes import goldenapp
from tests.support.shared import GRADING
from triage.core.results.gate import pass_hat_k

pytestmark = pytest.mark.standalone


def graded(tmp_path, cases, recorded):
    ran = goldenapp("run", cases, "--recorded", recorded, "--report", tmp_path / "report.json")
    assert ran.returncode == 1, ran.stderr
    return json.loads((tmp_path / "report.json").read_text())


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_every_example_of_the_rules_gets_its_verdict(tmp_path):
    report = graded(tmp_path, GRADING / "cases.jsonl", GRADING / "recorded.jsonl")
    assert {c["id"]: c["verdict"] for c in report["cases"]} == json.loads((GRADING / "verdicts.json").read_text())


@pytest.mark.parametrize(
    ("recording", "counts", "agreeing"),
    [
        ("tau-airline/sessions.jsonl", {"pass": 85, "fail": 115}, 197),
        ("tau2-airline/claude-sonnet-4-5.jsonl", {"pass": 36, "fail": 14}, 50),
        ("tau2-airline/qwen2.5-7b.jsonl", {"pass": 9, "fail": 38, "indeterminate": 3}, 50),
        ("tau2-retail/sessions.jsonl", {"pass": 31, "fail": 9}, 37),
    ],
)
def test_real_conversations_grade_as_their_benchmark_does(public_data, tmp_path, recording, counts, agreeing):
    path = public_data / recording
    report = graded(tmp_path, path.with_name("cases.jsonl"), path)
    trials = {case["id"]: iter(case["trials"]) for case in report["cases"]}
    pairs = [(next(trials[r["case_id"]])["verdict"], r["metadata"]["benchmark_passed"]) for r in records(path)]
    assert Counter(ours for ours, _ in pairs) == counts
    assert sum((ours == "pass") == theirs for ours, theirs in pairs) == agreeing
    if recording.startswith("tau-airline"):
        assert [round(figure, 3) for figure in report["pass_hat_k"].values()] == [0.425, 0.283, 0.225, 0.200]


def test_pass_hat_k_gives_tau_bench_s_published_figures_from_its_own_verdicts(public_data):
    sessions = records(public_data / "tau-airline/sessions.jsonl")
    passes = Counter(s["case_id"] for s in sessions if s["metadata"]["benchmark_passed"])
    figures = pass_hat_k([(passes[case_id], n) for case_id, n in Counter(s["case_id"] for s in sessions).items()])
    assert [round(figure, 3) for figure in figures.values()] == [0.420, 0.273, 0.220, 0.200]
