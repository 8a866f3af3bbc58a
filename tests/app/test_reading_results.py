import json

from tests.support.agents import careful, careless
from tests.support.people import a_case
from tests.support.runs import Switchable, connect, run, screen
from triage.actions.cases import create_case
from triage.core.results.comparison import compare
from triage.core.results.summary import summaries_of
from triage.formats.case_files.jsonl import read_cases


def test_two_real_agents_compare_as_their_benchmark_says(team, public_data):
    folder = public_data / "tau2-airline"
    cases = read_cases((folder / "cases.jsonl").read_bytes()).cases
    for case in cases:
        create_case(by=team.author.member, spec=case)
    reports = []
    for name in ("claude-sonnet-4-5", "qwen2.5-7b"):
        team.admin.post("/agents", {"name": name, "kind": "recorded", "file": (folder / f"{name}.jsonl").read_text()})
        reports.append(run(team, agent=name, cases=[case.id for case in cases]))
    before, after = (report["id"] for report in reports)
    found = team.viewer.get(f"/runs/{after}/compare/{before}")
    counts = {kind: count for kind, count in found["counts"].items() if count}
    assert counts == {"regressed": 24, "became_undecided": 3, "still_failing": 14, "still_passing": 9}
    assert (found["p_value"], found["could_be_noise"]) == (2 / 2**24, False)
    assert found == {"run": after, "baseline": before} | json.loads(
        json.dumps(compare(*map(summaries_of, reports)).to_json())
    )
    page = screen(team.viewer, "compare")
    assert "24 regressed and 0 fixed: the difference is unlikely to be noise" in page
    assert page.index(f'value="{before}" selected') < page.index(f'value="{after}" selected')
    assert "The calls first differ" in screen(team.viewer, "case_compared", after, before, found["regressed"][0]["id"])


def test_a_run_counts_by_severity_bucket_and_intent_and_a_variant_fails_its_case(team, serve_agent):
    def answer(turn):
        slips = turn["case_id"] == "a-loud" or (turn["case_id"], turn["trial"]) == ("b", 1)
        return (careless if slips else careful)(turn) | {"usage": {"cost_usd": 0.5}}

    connect(team, "bot", serve_agent(answer))
    cases = [
        a_case("a", severity="high", intent="<refund>"),
        a_case("b", bucket="policy"),
        a_case("a-loud", parent="a"),
    ]
    for case in cases:
        team.author.post("/cases", case)
    report = run(team, agent="bot", cases=["a", "b", "a-loud"])
    totals = report["totals"]
    assert (report["gate"], report["score"], totals["counts"], totals["variants"]) == (
        "red",
        1,
        {"fail": 1, "pass": 1},
        {"fail": 1},
    )
    assert totals["by_severity"] == {"high": {"fail": 1}, "medium": {"pass": 1}}
    assert (totals["by_bucket"]["policy"], totals["by_intent"]["<refund>"]) == ({"pass": 1}, {"fail": 1})
    assert (totals["flaky"], totals["usage"]["cost_usd"]["total"]) == (1, 4.5)
    page = screen(team.viewer, "run", report["id"])
    assert (page.count('<td class="main">'), "a-loud: fail" in page, "<refund>" in page) == (2, True, False)
    for wanted in ({"flaky": 1}, {"intent": "<refund>"}, {"bucket": ""}):
        assert screen(team.viewer, "run", report["id"], **wanted).count('<td class="main">') == 1
    assert "a-loud" in screen(team.author, "result", report["id"], "a")


def test_a_case_s_history_names_the_run_where_it_broke_and_what_had_moved(team, serve_agent):
    def play(answer):
        bot.answer = answer
        return run(team, agent="bot", cases=["refund-late"], trials=1)["id"]

    def breaks():
        (found,) = team.viewer.get("/cases/refund-late/history")["breaks"]
        return found["last_passed_in"], found["run"], found["unproven_pass_in"], found["moved"]

    connect(team, "bot", serve_agent(bot := Switchable(careful)))
    team.author.post("/cases", a_case())
    good, _, broke, _, fixed = map(play, (careful, lambda turn: (500, b""), careless, careless, careful))
    assert breaks() == (good, broke, fixed, [])
    assert "Broke here" in screen(team.viewer, "case_results", "refund-late")
    team.author.put(
        "/cases/refund-late", {"case": a_case(fixtures=[{"tool": "lookup", "result": 1}]), "base_version": 1}
    )
    changed = play(careless)
    assert breaks() == (fixed, changed, None, ["fixtures"])
    assert team.viewer.get(f"/runs/{changed}/compare/{fixed}")["changed"][0]["moved"] == ["fixtures"]
    steps = team.viewer.get(f"/runs/{broke}/compare/{good}/cases/refund-late")["steps"]
    assert [step["mark"] for step in steps] == ["same", "added", "reworded"]


def test_only_a_project_s_own_finished_runs_compare(team, serve_agent):
    assert "It takes two finished runs" in screen(team.viewer, "compare")
    connect(team, "bot", serve_agent(careful))
    team.author.post("/cases", a_case())
    done = run(team, agent="bot", cases=["refund-late"], trials=1)["id"]
    queued = team.author.post("/runs", {"agent": "bot", "cases": ["refund-late"]})["id"]
    assert team.viewer.call("GET", f"/runs/{queued}/compare/{done}").status_code == 409
    assert team.outsider.call("GET", f"/runs/{done}/compare/{done}", slug="elsewhere").status_code == 404
    assert team.viewer.web.get(team.project.url("compare"), {"before": "x", "after": done}).status_code == 422
