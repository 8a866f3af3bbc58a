"""JUnit, Markdown, the baseline and the cache."""

import json

import pytest
from junitparser import JUnitXml
from markdown_it import MarkdownIt

from tests.support.folders import a_repo, known
from tests.support.people import a_case

pytestmark = pytest.mark.standalone

RUN = ("run", "tests/golden", "--agent", "agent:answer", "--trials", 1)
ODD = "\x00\x1b[31m\x08\ud800\uffff ]]> <b>&amp; ``` </details> ![x](y) @all é🙂"
REFUND = {"tool": "refund", "args": {ODD: ODD}, "result": ODD}


def outcomes(path):
    [suite] = JUnitXml.fromfile(path)
    assert suite.tests == len(list(suite))
    return {test.name: [type(one).__name__ for one in test.result] for test in suite}


def test_junit_fails_where_the_gate_does(goldenapp, tmp_path):
    ids = ("good", "bad", "crash")
    a_repo(tmp_path, [*map(a_case, ids), a_case("bad-known", known_failing=known()), a_case("bad-low", severity="low")])
    assert goldenapp(*RUN, "--junit", "out/j.xml").exit_code == 1
    expected = {"good": [], "bad": ["Failure"], "crash": ["Error"], "bad-known": ["Skipped"], "bad-low": ["Skipped"]}
    assert outcomes("out/j.xml") == expected
    assert goldenapp(*RUN, "--junit", "j.xml", "--id", "good", "--id", "bad-low", "--min-score", 1).exit_code == 1
    assert outcomes("j.xml")["the gate"] == ["Failure"]


def test_an_agents_odd_text_stays_text_in_junit_and_markdown(run_cases, serve_agent, tmp_path):
    answers = {"said": {"steps": [REFUND], "final": ODD}, "broke": (400, ODD.encode(errors="surrogatepass"))}
    url = serve_agent(lambda turn: answers[turn["case_id"]])
    cases = [a_case("said", title=ODD[1:]), a_case("broke")]
    assert run_cases(cases, "--agent", url, "--junit", "j.xml", "--markdown", "s.md").exit_code == 1
    assert outcomes("j.xml") == {"said": ["Failure"], "broke": ["Error"]}
    assert "]]> <b>&amp;" in next(iter(next(iter(JUnitXml.fromfile("j.xml"))))).result[0].text
    page = MarkdownIt().render((tmp_path / "s.md").read_text())
    assert (page.count("</details>"), "<b>" in page, "<img" in page, "\x1b" in page) == (2, False, False, False)
    assert "&lt;b&gt;&amp;amp; ``` &lt;/details&gt;" in page


def test_markdown_puts_variants_under_their_case_and_fits_a_comment(goldenapp, tmp_path):
    rules = {"variants": {"prefixes": ["Hello."]}, "title": "t" * 200, "input": "Refund it. " * 30}
    a_repo(tmp_path, drafts=[a_case("bad-0-low", severity="low"), *(a_case(f"bad-{n}", **rules) for n in range(80))])
    goldenapp(*RUN, "--markdown", "s.md")
    text = (tmp_path / "s.md").read_text()
    assert "<code>bad-0</code> (medium): failed; 1 variant did not pass" in text
    assert "81 cases: 81 failed. 80 variants: 80 failed." in text
    assert (len(text) < 65_536, "than fit here" in text, "bad-0-low" in text) == (True, True, False)


def test_a_baseline_shows_what_moved_and_a_jump_fails_only_when_asked(run_cases, serve_agent, tmp_path):
    def agent(tokens, careless=""):
        steps = {careless: [{"tool": "refund", "args": {}}]}
        return serve_agent(
            lambda t: {"steps": steps.get(t["case_id"], []), "final": "No.", "usage": {"tokens": tokens}}
        )

    cases = [a_case("steady"), a_case("_slips_", severity="low"), a_case("edited")]
    run_cases(cases, "--agent", agent(100))
    cases[2]["input"] = "Refund order 8."
    again = ("--agent", agent(150, "_slips_"), "--baseline", (tmp_path / "report.json").rename(tmp_path / "old.json"))
    result = run_cases(cases, *again, "--markdown", "s.md")
    assert (result.exit_code, result.report["comparison"]["counts"]["regressed"]) == (0, 1)
    for text in ("Regressed (1): _slips_", "edited (its case changed)", "steady tokens 100 to 150 (+50%)"):
        assert text in result.stdout
        assert text in MarkdownIt().render((tmp_path / "s.md").read_text())
    assert [run_cases(cases, *again, "--max-jump", limit).report["gate"] for limit in (49, 50)] == ["red", "green"]


def test_the_cache_is_for_one_version_of_one_agent_and_is_graded_afresh(run_cases, serve_agent, tmp_path):
    calls = []
    one, other = (serve_agent(lambda turn: calls.append(turn) or {"steps": [], "final": "No."}) for _ in range(2))

    def run(url=one, version="1", **fields):
        calls.clear()
        result = run_cases([a_case(**fields)], "--agent", url, "--cache", "cache", "--agent-version", version)
        return result.exit_code, len(calls), result.report.get("cached_trials", 0)

    assert [run(), run(), run(expect={"final_contains": ["yes"]})] == [(0, 3, 0), (0, 0, 3), (1, 0, 3)]
    next((tmp_path / "cache").glob("*.json")).write_text('{"transcript": ')
    assert run() == (0, 1, 2)
    assert [run(version="2"), run(other), run(input="Refund order 8.")] == [(0, 3, 0)] * 3


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--cache", "c"], "--cache needs --agent-version"),
        (["--cache", "cases.jsonl/c", "--agent-version", "1"], "cannot be used as a cache"),
        (["--baseline", "gone.json"], "gone.json: No such file"),
        (["--baseline", "cases.jsonl"], "not the report of a finished run"),
        (["--max-jump", "10"], "goes with --baseline"),
        (["--junit", "cases.jsonl/j.xml"], "could not be written"),
        (["--send", "--project", "shop"], "set GOLDEN_TOKEN"),
    ],
)
def test_a_slip_in_an_option_costs_no_call(goldenapp, serve_agent, tmp_path, flags, cause):
    calls = []
    (tmp_path / "cases.jsonl").write_text(json.dumps(a_case()))
    result = goldenapp("run", "cases.jsonl", "--agent", serve_agent(calls.append), *flags)
    assert (result.exit_code, cause in result.stderr, calls) == (2, True, []), result.stderr


def test_a_pass_that_an_outage_would_get_is_marked_everywhere_and_is_no_fix(run_cases, serve_agent, tmp_path):
    url = serve_agent(lambda turn: {"steps": [], "final": "Sorry."})
    cases = [a_case("ban"), a_case("words", expect={"final_contains": ["Sorry."], "forbidden": ["wrong"]})]
    (tmp_path / "old.json").write_text(json.dumps({"cases": [{"id": one["id"], "verdict": "fail"} for one in cases]}))
    done = run_cases(cases, "--agent", url, "--baseline", "old.json", "--junit", "j.xml", "--markdown", "s.md")
    assert done.exit_code == 0
    assert [case.get("passes_an_outage") for case in done.report["cases"]] == [True, None]
    comparison = done.report["comparison"]
    assert [[one["id"] for one in comparison[kind]] for kind in ("unproven_pass", "fixed")] == [["ban"], ["words"]]
    assert "An outage would also pass: ban." in done.output
    assert "An outage would also pass: ban." in (tmp_path / "s.md").read_text()
    assert (tmp_path / "j.xml").read_text().count("passes_an_outage") == 1
