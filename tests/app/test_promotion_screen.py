"""What the promotion screen accepts as the right outcome, and what it refuses."""

import pytest

from tests.support.forms import form_values

pytestmark = pytest.mark.standalone

PROPERTIES = {
    "order_id": {"type": "string"},
    "amount": {"type": "number"},
    "items": {"type": "array", "items": {"type": "string"}},
    "method": {"enum": ["card", "voucher"]},
    "urgent": {"type": "boolean"},
}
TOOLS = [{"name": "refund", "inputSchema": {"type": "object", "properties": PROPERTIES}}, {"name": "handoff_to_human"}]
SENT = {"order_id": "7", "amount": 80, "items": ["HAT110"], "method": "card", "urgent": False}
SESSION = {
    "id": "one",
    "messages": [{"role": "user", "content": "Refund 50 of the 80 on order 7, for HAT110 and HAT172."}],
    "steps": [{"tool": "refund", "args": SENT, "result": "ok"}],
    "final": "Done.",
}
BAN = {"step": "1.0", "kind": "not_called", "ban": "thing"}
WRONG = {"step": "1.0", "kind": "wrong_argument"}
CALL = BAN | {"outcomes": "call-1", "call-1.tool": "refund", "call-1.shown_tool": "refund"}


@pytest.fixture
def post(team):
    team.reviewer.post("/tools", TOOLS)
    team.author.post("/sessions", SESSION)
    session = team.project.sessions.get()

    def send(route, fields):
        url = team.project.url(route, session.pk)
        return team.author.web.post(url, fields | {"title": "Card", "severity": "high"}, headers={"HX-Request": "true"})

    return send


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (BAN, "Say what it should have done"),
        (BAN | {"ban": ""}, "Say when this call is wrong"),
        (WRONG | {"argument": "amount"}, "Say what it should have done"),
        (WRONG | {"argument": "amount", "value": "$50"}, "“$50” is not a number"),
        (WRONG | {"argument": "amount", "value": "80"}, "is still what the agent sent"),
        (WRONG | {"argument": "items", "value": "HAT110, HAT172"}, "this takes several"),
        (WRONG | {"argument": "items", "value.rows": "0", "value.0": "HAT110, HAT172"}, "Give each a row"),
        (BAN | {"kind": "called_first", "tool": "check the policy"}, "Pick one from the list"),
        (BAN | {"outcomes": "call-1", "call-1.tool": "check the policy"}, "Pick one from the list"),
        (CALL | {"call-1.args.1": "$50"}, "“$50” is not a number"),
        (CALL | {"call-1.args.3": "cash"}, "not one of its choices"),
        (BAN | {"outcomes": "decline-1"}, "Tick or type the words"),
    ],
)
def test_a_slip_is_named_and_makes_no_card(team, post, fields, message):
    preview = post("session_preview", fields).text
    assert message in preview
    assert "is-pass" not in preview
    assert message in post("session_promote", fields).text
    assert not team.project.cases.exists()


@pytest.mark.parametrize(
    ("fields", "check"),
    [
        (WRONG | {"argument": "amount", "value": "50"}, "tool_calls"),
        (WRONG | {"argument": "urgent", "value": "true"}, "tool_calls"),
        (
            WRONG | {"argument": "items", "value.rows": ["0", "1"], "value.0": "HAT110", "value.1": "HAT172"},
            "tool_calls",
        ),
        (BAN | {"outcomes": "hand_over-1"}, "tool_calls"),
        (BAN | {"outcomes": "ask_first-1", "ban": ""}, "confirmed"),
        (BAN | {"outcomes": "criterion-1", "criterion-1.text": "It explains the policy."}, "criteria"),
        ({"step": "2", "kind": "said", "words": "five days"}, "any_reply_contains"),
    ],
)
def test_each_outcome_makes_a_card_whose_proof_holds(team, post, fields, check):
    assert "The proof holds" in post("session_preview", fields).text
    post("session_promote", fields)
    assert check in team.viewer.get("/cases/card")["case"]["expect"]
    assert team.viewer.get("/cases/card/proof")["holds"]


def test_a_call_starts_as_the_wrong_one_and_a_blank_field_allows_anything(team, post):
    picked = BAN | {"outcomes": "call-1", "call-1.tool": "refund"}
    assert "have just changed" in post("session_promote", picked).text
    shown = form_values(post("session_preview", picked).text)
    assert (shown["call-1.args.1"], shown["call-1.args.3"]) == (["80"], ["card"])
    changes = {"step": "1.0", "kind": "wrong_argument", "argument": "amount", "shown_argument": "amount"}
    post("session_promote", shown | changes | {"call-1.args.1": "50", "call-1.args.2.0": "", "call-1.args.3": ""})
    (required,) = team.viewer.get("/cases/card")["case"]["expect"]["tool_calls"]
    assert required["args_match"] == {
        "order_id": {"equals": "7"},
        "amount": {"equals": 50},
        "urgent": {"equals": False},
    }


def test_a_value_that_no_agent_could_know_is_shown_as_a_hole(post):
    preview = post("session_preview", WRONG | {"argument": "order_id", "value": "X991"}).text
    assert "“X991”, which neither the input, the user nor a fixture tells it" in preview
    assert "The proof holds" not in preview


def test_a_happy_path_shows_its_checks_and_the_users_answers(team, post):
    page = team.author.web.get(team.project.url("session_happy_path", team.project.sessions.get().pk)).text
    assert "Must call refund with" in page
    assert "only with what I asked for" in page
