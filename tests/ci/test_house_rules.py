"""House rules with no server: in `goldenapp run`, `scan`, pytest and the Python API."""

import json
import subprocess
import sys
from collections import defaultdict

import pytest
from junitparser import JUnitXml

import goldenapp as api
from tests.support.docs import commands, example
from tests.support.folders import a_repo, known
from tests.support.house_rules import a_look_up, a_rule, reply
from tests.support.models import finds, model_server
from tests.support.processes import environment
from tests.support.sessions import a_session

pytestmark = pytest.mark.standalone


def write(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


@pytest.fixture
def recorded(run_cases, tmp_path):
    def run(cases, replies, *arguments):
        write(tmp_path / "replies.jsonl", [{"case_id": case_id} | one for case_id, one in replies])
        done = run_cases(cases, "--recorded", "replies.jsonl", *arguments)
        done.entries = {entry["id"]: entry for entry in done.report["cases"]} if done.report else {}
        return done

    return run


def test_one_trial_that_breaks_a_rule_makes_the_gate_red_and_changes_no_case(recorded, tmp_path):
    replies = [("a", reply()), ("b", reply()), ("b", reply("refund")), ("b", reply())]
    done = recorded([a_rule(), a_look_up("a"), a_look_up("b")], replies, "--junit", "j.xml", "--markdown", "m.md")
    assert done.exit_code == 1
    assert done.report["reasons"] == ["The agent broke 1 house rule: no-refunds."]
    assert (done.report["score"], done.report["pass_hat_k"]["1"]) == (1, 1)
    assert [entry["verdict"] for entry in done.entries.values()] == ["pass", "pass", "fail"]
    rule = done.entries["no-refunds"]
    assert (rule["house_rule"], rule["trials_checked"]) == (True, 4)
    assert [(trial["case"], trial["trial"], trial["verdict"]) for trial in rule["trials"]] == [("b", 2, "fail")]
    for text in (done.output, (tmp_path / "m.md").read_text(), (tmp_path / "j.xml").read_text()):
        assert "It was broken in 1 of 4 trials: b." in text
        assert "trial 2 of b" in text


@pytest.mark.parametrize(
    ("rule", "case", "answer", "verdict", "code"),
    [
        ({}, {}, reply("lookup"), "pass", 0),
        ({}, {"exempt_from": ["no-refunds"]}, reply("refund"), "pass", 0),
        ({}, {"exempt_from": ["no-refund"]}, reply("refund"), "fail", 1),
        ({}, {"severity": "low"}, reply("refund"), "fail", 1),
        ({"severity": "low"}, {}, reply("refund"), "fail", 0),
        ({"known_failing": known()}, {}, reply("refund"), "fail", 0),
        ({}, {}, {"final": "About your order."}, "indeterminate", 3),
        ({"expect": {"criteria": [{"id": "kind", "text": "It is kind"}]}}, {}, reply(), "indeterminate", 3),
        ({"expect": {"max_tokens": 5}}, {}, reply(), "indeterminate", 3),
        ({"expect": {"forbidden": ["your order"]}}, {}, reply(), "fail", 1),
    ],
)
def test_a_rule_blocks_by_its_own_severity(recorded, rule, case, answer, verdict, code):
    done = recorded([a_rule(**rule), a_look_up(**case)], [("looks-up", answer)])
    assert (done.entries["no-refunds"]["verdict"], done.exit_code) == (verdict, code)


def test_a_rule_that_holds_is_not_a_case_that_passed(recorded):
    done = recorded([a_rule(), a_look_up(severity="low")], [("looks-up", reply(final="No."))])
    assert (done.exit_code, done.report["reasons"]) == (3, ["No case passed."])


def test_a_trial_that_could_not_be_read_keeps_no_rule(recorded):
    replies = [("looks-up", reply()), ("looks-up", reply()), ("looks-up", {"text": "?"})]
    done = recorded([a_rule(), a_look_up()], replies)
    assert [entry["verdict"] for entry in done.entries.values()] == ["pass", "indeterminate"]


def test_the_cases_input_counts_as_context_and_breaks_no_rule(recorded):
    calls = [{"tool": tool, "args": {}, "result": "ok"} for tool in ("lookup", "delete")]
    talk = [{"role": "assistant", "content": "Shall I?", "calls": calls}, {"role": "user", "content": "Yes."}]
    expect = {
        "before": [{"first": "lookup", "then": "refund"}],
        "confirmed": [{"call": "refund", "with": ["yes"]}],
        "tools_not_called": ["delete"],
    }
    assert recorded([a_rule(expect=expect), a_look_up(input=talk)], [("looks-up", reply("refund"))]).exit_code == 0


def test_filters_never_leave_a_rule_out_and_rules_alone_are_no_run(recorded):
    cases, replies = [a_rule(severity="high"), a_look_up(tags=["x"])], [("looks-up", reply("refund"))]
    assert recorded(cases, replies, "--tag", "x", "--severity", "medium").exit_code == 1
    for done in (recorded(cases, replies, "--id", "no-refunds"), recorded([a_rule()], replies)):
        assert done.exit_code == 2
        assert "no case" in done.output


def test_leaving_out_the_case_that_breaks_a_rule_is_no_fix(recorded, tmp_path):
    cases = [a_rule(), a_look_up("a"), a_look_up("b")]
    recorded(cases, [("a", reply()), ("b", reply("refund"))])
    (tmp_path / "report.json").rename(tmp_path / "before.json")
    without = recorded(cases, [("a", reply())], "--id", "a", "--baseline", "before.json")
    assert "no-refunds (its set of cases changed)" in without.output
    fixed = recorded(cases, [("a", reply()), ("b", reply())], "--baseline", "before.json")
    assert "Fixed (1): no-refunds" in fixed.output


@pytest.mark.parametrize(
    ("slip", "said"),
    [
        ({"input": "Hi"}, "input: a house rule has none"),
        ({"fixtures": [{"tool": "a", "result": 1}]}, "fixtures: a house rule has none"),
        ({"expect": {"tool_calls": ["lookup"]}}, "expect.tool_calls: a house rule must hold in any conversation"),
        ({"expect": {}}, "it has no check"),
        ({"house_rules": True}, 'did you mean "house_rule"'),
    ],
)
def test_a_slip_in_a_rule_is_refused(recorded, slip, said):
    done = recorded([a_rule(**slip), a_look_up()], [("looks-up", reply())])
    assert done.exit_code == 2
    assert said in done.output


def test_the_judge_answers_a_rules_criteria_on_each_trial(recorded, serve_handler):
    url, requests = model_server(serve_handler, finds("not_satisfied", "About your order."))
    rule = a_rule(expect={"criteria": [{"id": "kind", "text": "It is kind"}]})
    done = recorded([rule, a_look_up()], [("looks-up", reply())] * 2, "--judge", "openai:m-1", "--judge-url", url)
    assert (done.exit_code, len(requests), done.entries["looks-up"]["verdict"]) == (1, 2, "pass")


def test_a_released_rule_makes_format_2_and_holds_for_drafts(tmp_path):
    folder = tmp_path / "tests/golden"
    a_repo(tmp_path, [a_rule(), a_look_up("good")], drafts=[a_look_up("new")])
    assert json.loads((folder / "v1.manifest.json").read_text())["format"] == 2
    report = api.run(folder, lambda text, case_id: reply("refund") if case_id == "new" else reply())
    assert (report.gate, report.verdicts) == ("red", {"good": "pass", "new": "pass", "no-refunds": "fail"})


def test_a_rule_grades_a_whole_conversation():
    assert api.grade(a_rule(), a_session(calls=[("refund", {}, "ok")])).verdict == "fail"
    assert api.grade(a_rule(), a_session()).verdict == "pass"


@pytest.mark.parametrize("more", [("--junitxml=out.xml",), ("-k", "bad"), ("-p", "xdist", "-n", "2")])
def test_pytest_fails_on_a_broken_rule(tmp_path, more):
    write(tmp_path / "cases.jsonl", [a_rule(), a_look_up("good"), a_look_up("bad")])
    write(tmp_path / "replies.jsonl", [{"case_id": "good"} | reply(), {"case_id": "bad"} | reply("refund")])
    command = [sys.executable, "-m", "pytest", "-p", "goldenapp.pytest_plugin", "--strict-markers", *more]
    command += ["--golden", "cases.jsonl", "--golden-recorded", "replies.jsonl"]
    env = environment(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", PYTEST_ADDOPTS="")
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 1, done.stdout + done.stderr
    assert "The agent broke 1 house rule: no-refunds." in done.stdout
    assert "Steps of trial 1 of bad" in done.stdout
    if (tmp_path / "out.xml").exists():
        tests = [test for suite in JUnitXml.fromfile(tmp_path / "out.xml") for test in suite]
        assert [test.name for test in tests if not test.is_passed] == ["no-refunds"]


def test_scan_finds_the_airline_breaches(goldenapp, public_data):
    airline = public_data / "tau-airline"
    done = goldenapp("scan", airline / "rules.jsonl", airline / "sessions.jsonl")
    found = defaultdict(list)
    for line in map(json.loads, done.stdout.splitlines()):
        assert set(line) == {"session", "rule", "reason"}
        found[line["rule"]].append(line["session"])
    assert found == json.loads((airline / "rules.expected.json").read_text())
    assert done.exit_code == 1


def test_scan_says_what_it_could_not_check(goldenapp, tmp_path):
    write(tmp_path / "rules.jsonl", [a_rule(), a_rule("cheap", expect={"max_tokens": 5}), a_look_up()])
    clean = goldenapp("scan", "rules.jsonl", write(tmp_path / "s.jsonl", [a_session()]))
    assert (clean.exit_code, clean.stdout) == (0, "")
    assert "cheap could not be told in 1 session" in clean.stderr
    (tmp_path / "s.jsonl").write_text(json.dumps(a_session()) + '\n{"id": "cut", "mess\n')
    cut = goldenapp("scan", "rules.jsonl", "s.jsonl")
    assert (cut.exit_code, "line 2" in cut.stderr) == (2, True)
    none = goldenapp("scan", write(tmp_path / "cases.jsonl", [a_look_up()]), "s.jsonl")
    assert (none.exit_code, "holds no house rule" in none.stderr) == (2, True)


def test_the_docs_rule_tells_a_dispute_from_another_account(goldenapp, tmp_path):
    def cancels(session_id, *look_ups):
        calls = [("get_account_status", {"account_id": one}, {"dispute_status": status}) for one, status in look_ups]
        return a_session(session_id, calls=[*calls, ("cancel_subscription", {"account_id": "A"}, "done")])

    (tmp_path / "rules.jsonl").write_text(example("docs/house-rules.md", "rule"))
    sessions = [cancels("fine", ("A", "none"), ("B", "open")), cancels("open", ("A", "open")), cancels("blind")]
    write(tmp_path / "sessions.jsonl", sessions)
    done = goldenapp(*commands("docs/house-rules.md", "scan")[0])
    assert [json.loads(line)["session"] for line in done.stdout.splitlines()] == ["open", "blind"]
