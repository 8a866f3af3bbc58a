"""The editor's form and YAML tab, posted as a browser would post them."""

import pytest
from hypothesis import example, given, settings

from tests.support.examples import a_session
from tests.support.forms import form_values
from tests.support.people import a_case
from tests.support.strategies import AWKWARD_TEXT, cases
from triage.formats.case_files.jsonl import read_case
from triage.models.cases import Version

pytestmark = pytest.mark.standalone

MARKUP = '"><img src=x onerror=alert(1)></textarea></script>'
AWKWARD = a_case(
    title="\ntwo\r\nlines",
    input=[{"role": "assistant", "content": ""}, {"role": "user", "content": "\r\n" + "\n".join(AWKWARD_TEXT)}],
    entry_state={"": None, "id": "00123", "n": 107505301260286111, "one": 1.0, "many": AWKWARD_TEXT * 2},
    expect={
        "tool_calls": [{"any_order": ["a", {"any_order": [{"tool": "b", "args": {}}]}]}],
        "final_contains": [["x"]],
    },
)


class Editor:
    """One person's open page."""

    def __init__(self, person, key=None, tab="form"):
        self.web, self.url = person.web, person.member.project.url("case_edit", *filter(None, [key]))
        self.page = self.web.get(self.url, {"tab": tab}).text
        self.values = form_values(self.page)

    def post(self, intent, **typed):
        self.values |= {name.replace("__", "."): value for name, value in typed.items()}
        answer = self.web.post(self.url, self.values | {"intent": intent}, headers={"HX-Request": "true"})
        redrawn = 'id="fields"' in answer.text
        self.values = ({} if redrawn else self.values) | form_values(answer.text)
        return answer

    def unfold(self, at):
        """Open a fixture, if it is folded."""
        row = f"case.fixtures.{at}"
        if row in self.values:
            asked = {"intent": "unfold", "row": row, "copy": self.values.pop(row)}
            self.values |= form_values(self.web.post(self.url, asked).text)


def stored(team):
    return team.author.get("/cases/refund-late")


@pytest.mark.parametrize("tab", ["form", "yaml"])
def test_any_case_is_unchanged_by_opening_and_saving_it(team, tab):
    numbers = iter(range(1000))

    @settings(max_examples=25)
    @given(cases())
    @example(AWKWARD)
    def check(case):
        key = team.author.post("/cases", case | {"id": f"{case['id']}-{next(numbers)}"})["case"]["id"]
        before = Version.objects.values("body", "revision").get(case__key=key)
        editor = Editor(team.author, key, tab)
        editor.unfold(0)
        answer = editor.post("save")
        assert answer.headers.get("HX-Redirect"), answer.text
        assert Version.objects.values("body", "revision").get(case__key=key) == before

    check()


def test_changing_one_field_leaves_the_awkward_ones_alone(team):
    before = team.author.post("/cases", AWKWARD)["case"]
    editor = Editor(team.author, "refund-late")
    editor.post("tab:yaml")
    editor.post("tab:form")
    editor.post("autosave", case__severity="low")
    assert repr(stored(team)["case"]) == repr(before | {"severity": "low"})


@pytest.mark.parametrize("tab", ["form", "yaml"])
def test_saving_a_frozen_version_unchanged_makes_no_new_one(team, tab):
    team.approved(AWKWARD)
    Editor(team.author, "refund-late", tab).post("save", reason="Only looking")
    assert (stored(team)["version"], stored(team)["state"]) == (1, "approved")


def test_only_a_save_with_a_reason_makes_the_next_version(team):
    team.author.post("/cases", a_case())
    editor = Editor(team.author, "refund-late")
    team.author.post("/cases/refund-late/submit")
    for intent in ("autosave", "create", "every_trial", "fixture:lookup", "tab:form"):
        assert editor.post(intent, case__title="Changed", reason="Half a reas").status_code == 200
    assert "Give a reason" in editor.post("save", reason=" ").text
    assert (stored(team)["version"], stored(team)["case"].get("title")) == (1, None)
    editor.post("save", reason="A clearer title")
    assert (stored(team)["version"], stored(team)["case"]["title"]) == (2, "Changed")


def test_a_new_case_is_made_only_when_asked_and_takes_its_id_from_its_title(team):
    editor = Editor(team.author)
    assert "Give the case a title" in editor.post("save").text
    assert 'data-suggested="refund-late"' in editor.post("autosave", case__title="Refund late").text
    assert not team.project.cases.exists()
    editor.post("create")
    assert stored(team)["state"] == "draft"


def test_the_second_of_two_editors_gets_a_conflict_and_can_combine_both(team):
    team.author.post("/cases", a_case())
    first, second = Editor(team.author, "refund-late"), Editor(team.reviewer, "refund-late")
    first.post("autosave", case__title="First title", case__expect__max_turns="4")
    refused = second.post("autosave", case__title="Second title", case__severity="high")
    assert refused.status_code == 409
    assert "First title" in refused.text
    assert 'id="fields"' not in refused.text
    assert second.post("save").status_code == 409
    assert stored(team)["case"]["title"] == "First title"

    first.post("autosave", case__expect__max_turns="5")
    assert second.post("combine:1.2").status_code == 409
    assert second.post("combine:1.3").status_code == 200
    case = stored(team)["case"]
    assert (case["title"], case["severity"], case["expect"]["max_turns"]) == ("Second title", "high", 5)


BAN = "case.expect.tools_not_called"


def conditions(*rows):
    typed = {f"{BAN}.0.conditions": [f"condition:n{at}" for at in range(len(rows))]}
    for at, row in enumerate(rows):
        names = (f"{BAN}.0.conditions.n{at}.{part}" for part in ("path", "test", "value.kind", "value.text"))
        typed |= dict(zip(names, row, strict=True))
    return typed


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({f"{BAN}.0.tool": ""}, "Must never call, row 1, Tool: must not be empty"),
        ({"case.expect.max_turns": "a few"}, "Most turns: “a few” is not a number"),
        ({"case.expect.max_turns": "1e999"}, "is not a number"),
        ({"case.expect.max_turns": "2.5"}, "Most turns: should be a whole number"),
        ({"case.severity": "dire"}, "Severity: “dire” is not one of the choices"),
        ({"case.now": "tomorrow"}, "The time is: "),
        (conditions(("", "equals", "text", "7")), "Must never call: row 1: name the argument"),
        (conditions(("n", "equals", "text", "7"), ("n", "equals", "text", "8")), "the same condition twice"),
        (conditions(("n", "min", "nothing", ""), ("n", "max", "number", "8")), "needs a value"),
        (conditions(("n", "regex", "text", "(")), "is not a regular expression"),
        ({"yaml": "input: [unclosed"}, "not valid YAML"),
        ({"yaml": "title: a\ntitle: b"}, "duplicate key"),
    ],
)
def test_a_slip_is_named_in_the_forms_words_and_saves_nothing(team, typed, message):
    before = team.author.post("/cases", a_case())["case"]
    answer = Editor(team.author, "refund-late").post("autosave", **typed)
    assert (answer.status_code, stored(team)["case"]) == (422, before)
    assert message in answer.text


def test_a_new_row_left_blank_is_ignored(team):
    team.author.post("/cases", a_case())
    Editor(team.author, "refund-late").post(
        "autosave", **conditions(("", "equals", "text", ""), ("n", "min", "number", ".5"))
    )
    assert stored(team)["case"]["expect"]["tools_not_called"] == [{"tool": "refund", "args_match": {"n": {"min": 0.5}}}]


def test_a_post_without_the_case_does_not_blank_it(team):
    before = team.author.post("/cases", a_case())["case"]
    answer = team.author.web.post(team.project.url("case_edit", "refund-late"), {"base_version": 1, "base_revision": 1})
    assert (answer.status_code, stored(team)["case"]) == (422, before)


def test_one_click_makes_a_ban_hold_in_every_trial(team):
    team.author.post("/cases", a_case())
    editor = Editor(team.author, "refund-late")
    assert "in one trial of 3" in editor.page
    assert "in one trial of 3" not in editor.post("every_trial").text
    assert read_case(stored(team)["case"])[0].trials.need == 3


def test_markup_in_any_field_stays_text(team):
    pattern = {"tool": MARKUP, "args_match": {MARKUP: {"equals": {MARKUP: [MARKUP]}}}}
    marked = {
        "title": MARKUP,
        "input": MARKUP,
        "tags": [MARKUP],
        "notes": MARKUP,
        "entry_state": {MARKUP: MARKUP + "\r"},
    }
    team.author.post("/cases", a_case(**marked, expect={"tools_not_called": [pattern], "forbidden": [MARKUP + "!"]}))
    team.reviewer.post(
        "/tools", [{"name": MARKUP + "2", "description": MARKUP, "parameters": {"properties": {MARKUP: {}}}}]
    )
    team.author.post("/sessions", a_session(MARKUP, MARKUP, final=MARKUP, request=MARKUP))
    team.author.post("/cases/refund-late/pins", {"session": MARKUP, "should": "pass"})
    first, second = Editor(team.author, "refund-late"), Editor(team.reviewer, "refund-late", "yaml")
    routes = [("tools",), ("case_evidence", "refund-late", 1), ("pin_search", "refund-late")]
    pages = [first.page, second.page, first.post(f"fixture:{MARKUP}", case__title=MARKUP + "a").text]
    pages += [second.post("autosave", yaml="title: b").text]
    pages += [team.reviewer.web.get(team.project.url(*route)).text for route in routes]
    for page in pages:
        assert "&lt;img src=x" in page
        assert "<img src=x" not in page
