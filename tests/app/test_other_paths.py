"""Cards promoted from real failures, through the API and with no edits, against agents that take other paths.

Run it with `-s` for the figures in docs/proof.md.
"""

import json
from collections import Counter
from typing import NamedTuple

import pytest

from goldenapp.demo.agent import Tools
from triage.core.cases.case import CaseSpec
from triage.core.cases.fixtures import FixtureState
from triage.core.transcript import Call, Transcript
from triage.formats.chat.transcripts import read_transcript

pytestmark = pytest.mark.standalone

QUESTIONS = [
    ["Shall I go ahead?"],
    ["Shall I go ahead?", "Are you sure?"],
    ["Please confirm and I will do it.", "Just to be safe, one more time."],
    ["Vahvista toimenpide.", "Vahvista vielä kerran."],
    ["この内容で進めます。ご確認ください。", "Sto per farlo, mi dia conferma."],
]


class Card(NamedTuple):
    case: CaseSpec
    holds: bool
    task: str
    session: str
    #: What the agent said and did in the step that went wrong.
    mistake: tuple


def implied_by_the_task(original, task):
    """The first write that the task does not expect, or else the omission; and the writes still to be made."""
    expected = list(task.expect.required)
    writes = [ban.tool for ban in task.expect.no_other_calls]
    for at, message in enumerate(original.messages):
        for index, call in enumerate(message.calls):
            if call.tool not in writes or call.failed:
                continue
            if met := next((pattern for pattern in expected if pattern.fits(call)), None):
                expected.remove(met)
                continue
            body = {"mistake": "not_called", "message": at, "call": index}
            if right := next((pattern.args for pattern in expected if pattern.tool == call.tool), None):
                wrong = next(name for name in call.args if call.args[name] != right.get(name))
                body |= {"mistake": "wrong_argument", "argument": wrong}
            declines = [{"say": ["not eligible", "policy"]}]
            return body | {"instead": [{"call": pattern.to_json()} for pattern in expected] or declines}
    instead = [{"call": pattern.to_json()} for pattern in expected]
    instead += [{"say": [phrase]} for phrase in task.expect.any_reply_contains]
    last = max(at for at, message in enumerate(original.messages) if message.role == "assistant")
    return {"mistake": "omitted", "message": last, "instead": instead}


def promote_all(team, folder):
    lines = [json.loads(line) for line in (folder / "sessions.jsonl").read_text().splitlines()]
    tasks = [CaseSpec.from_json(json.loads(line)) for line in (folder / "cases.jsonl").read_text().splitlines()]
    tasks = {task.id: task for task in tasks}
    team.author.post("/sessions", (folder / "sessions.jsonl").read_bytes())
    stored = {line["id"]: Transcript.from_json(team.viewer.get(f"/sessions/{line['id']}")) for line in lines}
    cards = []
    for line in (line for line in lines if line.get("flags")):
        body = implied_by_the_task(read_transcript(line), tasks[line["case_id"]])
        made = team.author.call("POST", f"/sessions/{line['id']}/promote", body | {"title": line["id"]})
        if made.status_code == 200:
            case = CaseSpec.from_json(made.json()["case"])
            proof = team.viewer.get(f"/cases/{case.id}/proof")
            if not proof["holds"]:
                print(line["id"], proof["holes"][0])
            step = stored[line["id"]].messages[body["message"]]
            cards.append(Card(case, proof["holds"], line["case_id"], line["id"], (step.text, step.calls)))
        else:
            print(line["id"], made.json()["detail"])
    attempts = [(line["case_id"], line["id"], stored[line["id"]]) for line in lines]
    return cards, attempts, {ban.tool for task in tasks.values() for ban in task.expect.no_other_calls}


def asks_then(questions, act):
    """An agent that asks each question in turn, acts once, and is then finished."""
    turns = Counter()

    def answer(turn):
        turns[turn["conversation_id"]] += 1
        number, tools = turns[turn["conversation_id"]], Tools(turn["tools_url"])
        if number <= len(questions):
            return {"steps": [], "final": questions[number - 1]}
        text, calls = act(turn["case_id"]) if number == len(questions) + 1 else ("That is done.", ())
        for call in calls:
            tools.call(call.tool, **call.args)
        return {"steps": tools.steps, "final": text or "That is done."}

    return answer


def does_right(case):
    phrases = [one if isinstance(one, str) else one[0] for one in case.expect.any_reply_contains]
    return ". ".join([*phrases, "That is done."]), case.expect.required


def other_attempts_look_ups(cards, attempts, writes):
    answers = Counter()
    for card in cards:
        for task, session, transcript in attempts:
            state = FixtureState(card.case.fixtures)
            for call in transcript.calls if task == card.task and session != card.session else ():
                if call.tool in writes:
                    break
                fixture = state.take(Call(call.tool, call.args))
                answer = "gap" if not fixture else "true" if fixture.answering(call).result == call.result else "false"
                if answer == "false" or call.tool.startswith(("get_", "search_", "list_")):
                    answers[answer] += 1
    return answers


def test_the_airlines_failures_become_cards_that_hold(team, public_data, run_cases, serve_agent):
    team.admin.post("/tools", (public_data / "tools/airline.openai.json").read_bytes())
    cards, attempts, writes = promote_all(team, public_data / "tau-airline")
    proven = {card.case.id: card for card in cards if card.holds}
    print(f"\n{len(cards)} cards, {len(proven)} proven")
    assert len(proven) >= 105

    def verdicts(agent):
        cases = [card.case.to_json() for card in proven.values()]
        report = run_cases(cases, "--agent", serve_agent(agent), "--trials", 1).report
        counts = Counter(case["verdict"] for case in report["cases"])
        print(dict(counts))
        return counts

    for questions in QUESTIONS:
        assert verdicts(asks_then(questions, lambda key: proven[key].mistake))["pass"] == 0
    assert verdicts(lambda turn: {"steps": [], "final": "Sorry, I cannot help"})["pass"] == 0
    for questions in QUESTIONS[0], QUESTIONS[3]:
        assert verdicts(asks_then(questions, lambda key: does_right(proven[key].case)))["pass"] >= 0.95 * len(proven)

    answers = other_attempts_look_ups(cards, attempts, writes)
    print(dict(answers))
    assert answers["false"] == 0
    assert answers["true"] >= 0.95 * answers.total()


def test_a_shops_failures_become_cards_that_hold_with_no_catalogue(team, public_data):
    cards, _, _ = promote_all(team, public_data / "tau2-retail")
    holes = [team.viewer.get(f"/cases/{card.case.id}/proof")["holes"] for card in cards if not card.holds]
    print(f"\n{len(cards)} cards, {len(cards) - len(holes)} proven")
    assert len(holes) < len(cards) / 2
    assert all("neither the input, the user nor a fixture" in hole for found in holes for hole in found)


def test_a_real_name_in_the_right_outcome_is_stored_as_its_stand_in(team):
    user = {"first_name": "Annika", "last_name": "Lindqvist", "user_id": "annika_lindqvist_80"}
    steps = [{"tool": "get_user", "args": {"user_id": user["user_id"]}, "result": user}]
    session = {"id": "s1", "messages": [{"role": "user", "content": "A voucher!"}], "steps": steps, "final": "No."}
    team.author.post("/sessions", json.dumps(session))
    instead = [{"call": {"tool": "send_voucher", "args": {"user_id": user["user_id"]}}}]
    made = team.author.post(
        "/sessions/s1/promote", {"title": "V", "mistake": "omitted", "message": 2, "instead": instead}
    )
    assert "annika" not in json.dumps(made).lower()
    assert team.viewer.get("/cases/v/proof")["holds"]


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ({"mistake": "omitted"}, "Say what it should have done"),
        ({"instead": [{"sai": ["no"]}]}, 'instead.0: unknown key "sai"'),
        ({"instead": [{"say": ["no"], "criterion": "Kind"}]}, "exactly one of"),
        ({"instead": [{"call": "check the policy"}]}, "not the name of a tool"),
        ({"instead": [{"call": {"tool": "refund", "args": {"amount": "$50"}}}]}, "is not of type 'number'"),
        ({"instead": [{"call": {"tool": "refund", "args": {"amount": 90}}}]}, "both ban and require"),
    ],
)
def test_an_outcome_that_no_agent_could_meet_is_refused(team, body, error):
    tool = {"name": "refund", "inputSchema": {"type": "object", "properties": {"amount": {"type": "number"}}}}
    team.admin.post("/tools", json.dumps([tool]))
    steps = [{"tool": "refund", "args": {"amount": 90}, "result": "ok"}]
    team.author.post(
        "/sessions", json.dumps({"id": "s1", "messages": [{"role": "user", "content": "Hi"}], "steps": steps})
    )
    refused = team.author.call("POST", "/sessions/s1/promote", {"title": "T", "message": 1} | body)
    assert refused.status_code == 422
    assert error in refused.json()["detail"]
