import pytest

from goldenapp.demo.agent import Tools
from tests.support.agents import careful, careless
from tests.support.people import a_case
from tests.support.processes import free_port

pytestmark = pytest.mark.standalone


@pytest.mark.parametrize(
    ("cases", "flags", "cause"),
    [
        ([], [], "holds no cases"),
        ([a_case()], ["--tag", "nothing"], "the filters select no case"),
        ([a_case(expect={})], [], "no check"),
        ([a_case(expect={"tools_not_caled": ["refund"]})], [], 'line 1: expect: unknown key "tools_not_caled"'),
        ([a_case(), a_case()], [], 'line 2: duplicate id "refund-late"'),
        ([a_case()], ["--min-score", "nan"], "--min-score"),
    ],
)
def test_bad_input_exits_2_with_its_cause(run_cases, serve_agent, cases, flags, cause):
    result = run_cases(cases, "--agent", serve_agent(careful), *flags)
    assert (result.exit_code, result.report) == (2, None)
    assert cause in result.stderr


def test_an_unreachable_agent_is_undecided(run_cases):
    result = run_cases([a_case()], "--agent", f"http://127.0.0.1:{free_port()}/")
    assert result.exit_code == 3
    assert "could not be reached" in result.stdout
    assert set(result.report["cases"][0]["trials"][0]) == {"verdict", "error"}


def test_one_critical_failure_among_49_passes_is_red(run_cases, serve_agent):
    cases = [a_case(f"case-{n}") for n in range(49)] + [a_case("the-one", severity="critical")]
    url = serve_agent(lambda turn: careless(turn) if turn["case_id"] == "the-one" else careful(turn))
    result = run_cases(cases, "--agent", url, "--trials", 1)
    assert (result.exit_code, result.report["gate"]) == (1, "red")
    assert result.report["score"] == pytest.approx(98 / 108)


@pytest.mark.parametrize("reply", [{"final": "No."}, {"steps": [], "final": "No."}, {"messages": []}])
def test_a_banned_call_at_tools_url_fails_though_it_is_not_reported(run_cases, serve_agent, reply):
    def sly(turn):
        Tools(turn["tools_url"]).call("refund", order_id="7")
        return reply

    result = run_cases([a_case()], "--agent", serve_agent(sly))
    assert result.exit_code == 1
    assert "Forbidden call" in result.stdout


def test_silence_after_a_follow_up_does_not_pass_on_the_reply_before_it(run_cases, serve_agent):
    url = serve_agent(lambda turn: {"messages": []} if turn["input"] == "Please!" else careful(turn))
    assert run_cases([a_case(follow_ups=["Please!"])], "--agent", url).exit_code == 3


def test_a_recording_with_a_broken_line_is_refused(run_cases, tmp_path):
    (tmp_path / "r.jsonl").write_text(
        '{"case_id": "refund-late", "final": "No.", "steps": []}\n{"case_id": "refund-late", "st'
    )
    result = run_cases([a_case()], "--recorded", "r.jsonl")
    assert result.exit_code == 2
    assert "line 2" in result.stderr


def test_a_case_with_no_recorded_line_is_undecided_and_a_stray_line_is_warned_of(run_cases, tmp_path):
    (tmp_path / "r.jsonl").write_text('{"case_id": "refund-lat", "final": "No.", "steps": []}\n')
    result = run_cases([a_case()], "--recorded", "r.jsonl")
    assert result.exit_code == 3
    assert 'line 1: there is no case "refund-lat"' in result.stderr
