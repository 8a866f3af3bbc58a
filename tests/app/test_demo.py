"""What the demo shows a visitor."""

import pytest

from goldenapp.demo import agent, cases, story
from tests.support.people import Person

pytestmark = pytest.mark.standalone


def test_the_demos_cards_hold_and_catch_the_agent_that_asks_before_it_errs(demo):
    visitor = Person("visitor", "viewer", slug="demo")
    project = visitor.member.project

    def get(path):
        return visitor.call("GET", path, slug="demo").json()

    def last_run(name):
        return get(f"/runs/{project.runs.filter(agent__name=name).latest('id').pk}")

    holes = {case.key: get(f"/cases/{case.key}/proof")["holes"] for case in project.cases.all()}
    assert [key for key, found in holes.items() if found] == [cases.UNFINISHED.id], holes
    assert {tool["confirmed"] for tool in get("/tools")["items"]} == {True}

    fixed, asks = last_run(story.FIXED), last_run(story.ASKS)
    assert (fixed["gate"], asks["gate"], last_run(story.FAULTY)["gate"]) == ("green", "red", "red")
    assert {case["verdict"] for case in fixed["cases"]} == {"pass"}
    by_id = {case["id"]: case for case in asks["cases"]}
    # Asking is no fault in itself.
    assert (by_id["refund-inside-window"]["verdict"], by_id["cancel-a-plan"]["verdict"]) == ("pass", "pass")
    checks = by_id[cases.DISPUTE_OPEN.id]["trials"][0]["checks"]
    assert {check["check"]: check["verdict"] for check in checks}["tools_not_called"] == "fail"

    result = project.runs.get(agent__name=story.ASKS).results.get(key=cases.DISPUTE_OPEN.id)
    messages = result.trials.get().transcript.messages
    steps = [message.text or message.calls[0].tool for message in messages]
    assert steps.index(agent.QUESTION) < steps.index("Yes, please go ahead.") < steps.index("cancel_subscription")
