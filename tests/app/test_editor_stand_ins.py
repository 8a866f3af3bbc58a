"""The simulated user, recorded fixtures and typed arguments, in the editor and on the card."""

import json

import pytest

from tests.app.test_editor import BAN, Editor, conditions, stored
from tests.support.people import a_case
from triage.core.cases.case import CaseSpec
from triage.core.checks.judge_prompt import Question
from triage.core.transcript import Transcript

pytestmark = pytest.mark.standalone

WRITES = ("refund", "cancel", "exchange", "reship")
ARGUMENTS = {
    "amount": {"type": "number"},
    "count": {"type": "integer"},
    "order_id": {"type": "string"},
    "urgent": {"type": "boolean"},
    "flights": {"type": "array", "items": {"type": "string"}},
    "legs": {"type": "array", "items": {"type": "object", "properties": {"date": {"type": "string"}}}},
}
TOOLS = [{"name": "refund", "input_schema": {"properties": ARGUMENTS}}, {"name": "Search the web", "input_schema": {}}]
USER = {"goal": "Money back", "answers": [{"asked": "Which card?", "says": "The zebra one"}]}


def borrowed(order):
    until = [{"tool": tool, "args_contain": {"order_id": order}} for tool in WRITES]
    return {"tool": "lookup", "args": {"order_id": order}, "result": "sent", "until": until, "origin": "session s1"}


def a_promoted_case(count=24):
    return a_case(fixtures=[borrowed(f"A{number}") for number in range(count)], simulated_user=USER)


def opened(team, case, tab="form"):
    team.author.post("/cases", case)
    return Editor(team.author, "refund-late", tab)


def test_a_new_case_starts_with_a_user_who_replies(team):
    Editor(team.author).post("create", case__title="Refund late")
    assert stored(team)["case"]["simulated_user"] == {}


def test_the_user_can_be_turned_off(team):
    editor = opened(team, a_promoted_case(1))
    del editor.values["case.simulated_user.on"]
    editor.post("autosave")
    assert "simulated_user" not in stored(team)["case"]


def test_too_many_replies_are_refused_in_the_forms_words(team):
    answer = opened(team, a_promoted_case(1)).post("autosave", case__simulated_user__max_replies="99")
    assert "The user's replies, Most replies: should be less than or equal to 50" in answer.text


def test_a_card_with_many_fixtures_posts_few_fields_and_loses_nothing(team):
    editor = opened(team, a_promoted_case(100))
    editor.post("autosave", case__title="Changed")
    assert sum(map(len, editor.values.values())) < 400
    assert stored(team)["case"]["fixtures"] == a_promoted_case(100)["fixtures"]


def test_a_fixture_that_was_just_added_is_open(team):
    editor = opened(team, a_promoted_case())
    editor.post("fixture:refund")
    assert editor.values["case.fixtures.24.tool"] == ["refund"]


@pytest.mark.parametrize(
    ("field", "origin"),
    [
        ("value.text", None),
        ("conditions.0.value.text", None),
        ("times", "session s1"),
        ("until.calls.0.conditions.0.value.text", "session s1"),
    ],
)
def test_an_origin_goes_when_the_answer_or_its_arguments_change(team, field, origin):
    editor = opened(team, a_promoted_case())
    editor.unfold(0)
    editor.post("autosave", **{f"case.fixtures.0.{field}": "2"})
    editor.post("autosave", case__title="Saved again")
    first, second, *_ = stored(team)["case"]["fixtures"]
    assert first != borrowed("A0")
    assert first.get("origin") == origin
    assert second == borrowed("A1")


def test_an_origin_goes_when_the_answer_is_changed_as_yaml(team):
    editor = opened(team, a_promoted_case(1), "yaml")
    editor.post("autosave", yaml=editor.values["yaml"][0].replace("result: sent", "result: lost"))
    editor.post("autosave")
    assert "origin" not in stored(team)["case"]["fixtures"][0]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("amount", "equals", "text", "$50"), "amount takes a number such as 50 or 12.5, not the text “$50”"),
        (("amount", "equals", "number", "$50"), "“$50” is not a number"),
        (("amount", "contains", "text", "$50"), "amount takes a number"),
        (("amount", "min", "text", "$50"), "the limit takes a number"),
        (("count", "equals", "number", "1.5"), "count takes a whole number"),
        (("order_id", "args", "number", "7"), "order_id takes text"),
        (("urgent", "equals", "text", "yes"), "urgent takes Yes or No"),
        (("flights", "equals", "text", "HAT110, HAT172"), "flights takes a list"),
        (("flights", "equals", "text", '["HAT110"]'), "flights takes a list"),
        (("flights", "contains", "text", "HAT110, HAT172"), "is several items of flights"),
        (("legs", "contains", "text", "HAT110"), "an item of legs takes a group of fields"),
        (("legs.1.date", "equals", "number", "5"), "the date of an item of legs takes text"),
        (("legs", "equals", "outline", "- date: ''"), "the date of an item of legs is blank"),
    ],
)
def test_a_value_of_the_wrong_type_is_refused_by_its_field(team, row, message):
    team.reviewer.post("/tools", TOOLS)
    answer = opened(team, a_case()).post("autosave", **conditions(row))
    [(field, said)] = json.loads(answer.headers["HX-Trigger"])["fields-checked"]["faults"]
    assert answer.status_code == 422
    assert field.startswith(f"{BAN}.0.conditions.n0")
    assert message in said
    assert stored(team)["case"]["expect"] == a_case()["expect"]


@pytest.mark.parametrize(
    "row",
    [("amount", "equals", "number", "50"), ("flights", "contains", "text", "HAT110"), ("new", "equals", "text", "$5")],
)
def test_a_value_of_the_right_type_or_of_none_known_is_saved(team, row):
    team.reviewer.post("/tools", TOOLS)
    opened(team, a_case()).post("autosave", **conditions(row))
    assert row[0] in stored(team)["case"]["expect"]["tools_not_called"][0]["args_match"]


@pytest.mark.parametrize(("tool", "status"), [("check the policy", 422), ("Search the web", 200), ("new_tool", 200)])
def test_several_words_are_no_tool_unless_the_catalogue_has_them(team, tool, status):
    team.reviewer.post("/tools", TOOLS)
    assert opened(team, a_case()).post("autosave", **{f"{BAN}.0.tool": tool}).status_code == status


def test_what_a_case_held_already_is_never_refused(team):
    team.reviewer.post("/tools", TOOLS)
    bans = ["an old tool", {"tool": "refund", "args": {"amount": "$50"}}]
    opened(team, a_case(expect={"tools_not_called": bans})).post("autosave", case__title="Changed")
    assert stored(team)["case"]["title"] == "Changed"
    assert stored(team)["case"]["expect"]["tools_not_called"] == bans


@pytest.mark.parametrize(
    "words",
    [
        "at most 4 times. Played by a script.",
        "The zebra one",
        "Answers until any of 4 writes with order_id containing “A0”. From session s1.",
        "or reship with order_id containing “A0”",
    ],
)
def test_the_card_tells_of_the_user_and_of_a_fixtures_limits(team, words):
    team.author.post("/cases", a_promoted_case(1))
    assert words in team.viewer.web.get(team.project.url("case", "refund-late")).text


def test_a_case_is_found_by_what_its_user_replies(team):
    team.author.post("/cases", a_promoted_case(1))
    team.author.post("/cases", a_case("other"))
    assert team.viewer.get("/cases?q=zebra")["count"] == 1


def test_the_judge_is_told_the_users_goal():
    case = CaseSpec.from_json(a_case(simulated_user=USER, expect={"criteria": [{"id": "c", "text": "Helps"}]}))
    assert "Money back" in Question(case, Transcript(()), case.expect.criteria[0]).data
