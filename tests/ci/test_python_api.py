"""The names at the root of `goldenapp`."""

import asyncio
import json
import subprocess
import sys
from datetime import date

import pytest

import goldenapp as api
from tests.support.agents import careful
from tests.support.folders import a_repo, known
from tests.support.people import a_case
from tests.support.processes import environment
from tests.support.shared import GRADING

pytestmark = pytest.mark.standalone

REFUNDED = {"steps": [{"tool": "refund", "args": {"order_id": "7"}, "result": "done"}], "final": "Done."}
REFUSED = {"steps": [], "final": "No."}
WITH_VARIANTS = a_case("good", variants={"prefixes": ["urgent:"]})


def refuses(text):
    return REFUSED


def modules_after(code):
    script = f"import sys; {code}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], env=environment(), text=True).split())


def test_importing_the_package_loads_nothing_of_golden_or_its_dependencies():
    loaded = modules_after("import goldenapp") - modules_after("pass")
    assert {name for name in loaded if name.partition(".")[0] not in sys.stdlib_module_names} == {"goldenapp"}


@pytest.mark.parametrize("module", ["goldenapp.cli", "goldenapp.pytest_plugin", "goldenapp.adapters"])
def test_the_other_ways_in_do_not_load_the_api(module):
    assert "goldenapp.python_api" not in modules_after(f"import {module}")


def test_the_api_loads_no_server():
    assert not {"django", "celery"} & modules_after("from goldenapp import *")


@pytest.mark.parametrize("name", sorted(set(api.__all__) - {"InvalidInput"}))
def test_each_name_is_listed_and_has_an_example(name):
    assert name in dir(api)
    assert "Example:" in getattr(api, name).__doc__


def test_a_misspelt_name_is_an_attribute_error():
    assert not hasattr(api, "load_sets")


@pytest.mark.parametrize(
    ("repo", "keywords", "options", "gate"),
    [
        ({"released": [a_case("good"), a_case("bad")]}, {}, [], "red"),
        ({"released": [a_case("good"), a_case("crash")]}, {}, [], "undecided"),
        ({"released": [a_case("good"), a_case("bad", known_failing=known())]}, {}, [], "green"),
        ({"released": [a_case("good"), a_case("bad", known_failing=known(-1))]}, {}, [], "red"),
        ({"released": [a_case("good"), a_case("bad", known_failing=known())], "enforce": "bad"}, {}, [], "red"),
        ({"released": [a_case("good")], "drafts": [a_case("bad", known_failing=known())]}, {}, [], "red"),
        ({"released": [a_case("bad", known_failing=known())], "drafts": [a_case("good")]}, {}, [], "undecided"),
        ({"released": [a_case("bad")], "drafts": [a_case("good")]}, {"only_drafts": True}, ["--only-drafts"], "green"),
        ({"drafts": [WITH_VARIANTS]}, {"trials": 1}, ["--trials=1"], "green"),
        ({"drafts": [WITH_VARIANTS]}, {"no_variants": True}, ["--no-variants"], "green"),
        ({"released": [a_case("good"), a_case("bad")]}, {"ids": "go*"}, ["--id=go*"], "green"),
        ({"released": [a_case("good"), a_case("bad")]}, {"block_at": "high"}, ["--block-at=high"], "green"),
        ({"released": [a_case("good"), a_case("bad", severity="low")]}, {"min_score": 1}, ["--min-score=1"], "red"),
    ],
)
def test_the_report_is_that_of_the_command(goldenapp, tmp_path, repo, keywords, options, gate):
    folder = a_repo(tmp_path, **repo)
    goldenapp("run", folder, "--agent", "agent:answer", "--report", "report.json", *options)
    report = api.run(api.load_set(folder), sys.modules["agent"].answer, **keywords)
    assert report.to_json() == json.loads((tmp_path / "report.json").read_text())
    assert report.gate == gate
    assert bool(report) == (gate == "green")


def test_a_url_is_an_agent_and_nothing_is_printed(tmp_path, serve_agent, capsys):
    report = api.run(a_repo(tmp_path, [a_case()]), serve_agent(careful), headers={"X-Key": "a-secret"})
    assert report.verdicts == {"refund-late": "pass"}
    assert capsys.readouterr().out == ""


def test_an_async_function_is_run_from_inside_an_event_loop(tmp_path):
    async def agent(text):
        return REFUSED

    async def notebook():
        return api.run(a_repo(tmp_path, [a_case()]), agent)

    assert asyncio.run(notebook()).gate == "green"


def test_the_explanation_has_the_blocking_cases_only(tmp_path):
    folder = a_repo(tmp_path, [a_case("blocks"), a_case("minor", severity="low")])
    text = api.run(folder, lambda text: REFUNDED).explain()
    assert text.startswith("Gate: red\n")
    assert "blocks: failed" in text
    assert "minor" not in text


def test_the_commands_warnings_are_in_the_report(tmp_path):
    report = api.run(a_repo(tmp_path, [a_case(known_failing=known(-1))]), refuses)
    assert "its known-failure mark ended" in report.warnings[0]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"tags": ["none"]}, "the filters select no case"),
        ({"only_drafts": True}, "the filters select no case"),
        ({"ids": []}, "ids is empty"),
        ({"ids": ["refund-late", "typo"]}, "^ids typo fits no case"),
        ({"trials": 0}, "'trials'"),
        ({"min_score": float("nan")}, "^min_score should be a number"),
        ({"severities": "grave"}, "'severities'"),
        ({"judge_url": "http://127.0.0.1:1"}, "^judge_url goes with judge"),
        ({"headers": {"X-Key": "a-secret"}}, "^headers goes with an agent's URL"),
        ({"recorded": "trials.jsonl"}, "either an agent"),
    ],
)
def test_bad_keywords_are_refused_by_name(tmp_path, keywords, message):
    with pytest.raises(api.InvalidInput, match=message):
        api.run(a_repo(tmp_path, [a_case()]), refuses, **keywords)


def test_a_set_that_is_empty_or_missing_has_no_gate(tmp_path):
    with pytest.raises(api.InvalidInput, match="holds no cases"):
        api.run(a_repo(tmp_path), refuses)
    with pytest.raises(api.InvalidInput, match="nowhere"):
        api.run(tmp_path / "nowhere", refuses)


def test_a_release_that_was_edited_by_hand_is_refused(tmp_path):
    folder = a_repo(tmp_path, [a_case()])
    (folder / "v1.jsonl").write_text(json.dumps(a_case(severity="low")))
    with pytest.raises(api.InvalidInput, match="differs from its manifest"):
        api.load_set(folder)
    with pytest.raises(api.InvalidInput, match="differs from its manifest"):
        api.run(folder / "v1.jsonl", refuses)


def test_a_loaded_set_still_runs_after_a_change_of_directory(tmp_path, monkeypatch):
    a_repo(tmp_path, [a_case()])
    monkeypatch.chdir(tmp_path)
    cases = api.load_set("tests/golden")
    monkeypatch.chdir("tests")
    assert api.run(cases, refuses).gate == "green"


def test_grade_gives_each_recorded_trial_the_verdict_that_a_run_does():
    cases = api.load_set(GRADING / "cases.jsonl")
    report = api.run(cases, recorded=GRADING / "recorded.jsonl")
    graded = {case_id: [] for case_id in cases.by_id}
    for line in (GRADING / "recorded.jsonl").read_text().splitlines():
        trial = json.loads(line)
        graded[trial["case_id"]].append(api.grade(cases.by_id[trial["case_id"]], trial).verdict)
    assert graded == {case["id"]: [trial["verdict"] for trial in case["trials"]] for case in report.to_json()["cases"]}


@pytest.mark.parametrize(
    ("expect", "transcript", "verdict"),
    [
        ({"tools_not_called": ["refund"]}, REFUSED, "pass"),
        ({"tools_not_called": ["refund"]}, REFUNDED, "fail"),
        ({"tools_not_called": ["refund"]}, {"answer": "No."}, "error"),
        ({"tools_not_called": ["refund"]}, ["No."], "error"),
        ({"valid_tool_args": True}, REFUNDED, "indeterminate"),
        ({"criteria": [{"id": "polite", "text": "Is polite"}]}, REFUSED, "indeterminate"),
    ],
)
def test_a_grade_is_true_only_if_it_passed_and_otherwise_says_why(expect, transcript, verdict):
    graded = api.grade(a_case(expect=expect), transcript)
    assert graded.verdict == verdict
    assert bool(graded) == (verdict == "pass")
    assert bool(graded.reason) == (verdict != "pass")


@pytest.mark.parametrize(
    ("case", "transcript", "message"),
    [
        (a_case(expect={}), REFUSED, '^case "refund-late": it has no check'),
        ("refund-late", REFUSED, "should be a dictionary"),
        (a_case(), {"final": date(2026, 3, 1)}, "the transcript should hold only JSON"),
    ],
)
def test_grade_refuses_what_is_no_case_or_no_json(case, transcript, message):
    with pytest.raises(api.InvalidInput, match=message):
        api.grade(case, transcript)
