"""Screens name a slip by the form's labels and point at its field. Files and the API name its keys."""

import html
import re

import pytest
from django.utils.datastructures import MultiValueDict

from tests.app.test_editor import BAN, Editor
from tests.support.forms import form_values
from tests.support.people import a_case
from triage.core.cases.case import CaseSpec
from triage.core.errors import InvalidInput
from triage.core.schema import Part
from triage.core.values import dumps
from triage.formats.case_files.jsonl import read_case, read_cases
from triage.forms.editor.card import part_in_words, place_in_words, read_card
from triage.forms.editor.controls import FieldsRefused
from triage.forms.variants import read_rules, show_rules
from triage.models.cases import Version

pytestmark = pytest.mark.standalone

RANGE = {"min": 1, "max": 2}
WHEN = {"tool": "lookup", "same": ["n"], "result_match": {"age": RANGE}}
LIMITED = {"tool": "refund", "args_match": {"n": RANGE, "a: b": {"regex": "x"}, "c": {"one_of": [1], "contains": "x"}}}
CHECKS = {
    "tool_calls": [{"tool": "lookup", "args": {"n": 1}}, {"any_order": ["note"]}],
    "no_other_calls": ["note"],
    "tools_not_called": [LIMITED | {"when": WHEN}],
    "before": [{"first": "lookup", "then": "refund"}],
    "args_from": [{"tool": "refund", "path": "n", "from": "lookup", "at": "n"}],
    "confirmed": [{"call": "refund", "with": ["yes", "sure"]}],
    "final_contains": [["old", "late"]],
    "any_reply_contains": ["policy"],
    "forbidden": ["sorry"],
    "final_cites": [{"tool": "lookup", "path": "age"}],
    "final_schema": {"type": "array"},
    "state_match": {"paid": RANGE},
    "stop_reason_contains": "done",
    "criteria": [{"id": "a, b", "text": "It is kind."}, {"id": "b", "text": "It is brief."}],
    "similar_to": {"text": "No.", "min": 0.5},
    "max_turns": 3,
    "max_cost_usd": 1,
}
EARLIER = {"role": "assistant", "calls": [{"tool": "lookup", "args": {}, "result": "sent"}]}
FULL = a_case(
    input=[EARLIER, {"role": "user", "content": "Refund order 7."}],
    follow_ups=["Please."],
    profile_facts=["In a hurry"],
    simulated_user={"answers": [{"asked": "Why?", "says": "It broke."}]},
    attachments=[{"name": "a.txt", "media_type": "text/plain", "text": "é"}],
    fixtures=[{"tool": "lookup", "error": "Down", "times": 1, "after": "note", "until": ["refund", "note"]}],
    now="2026-03-01T09:30:00Z",
    trials={"run": 3, "need": 2},
    provenance={"kind": "production", "ref": "8821"},
    tags=["refunds"],
    expect=CHECKS,
)
RULES = {
    "prefixes": ["hi,"],
    "swaps": [{"from": "7", "to": "-3.5"}],
    "invalid": [{"from": "7", "to": "9", "expect": {"tools_not_called": [LIMITED]}}],
}
SLIPS = ("", "-3.5", "a, b")


def schema_keys(part=Part):
    return {key for inner in part.__subclasses__() for key in (*inner.key_names(), *schema_keys(inner))}


KEYS = "|".join(schema_keys())
NEVER_PROSE = "|".join(key for key in schema_keys() if "_" in key or key in ("expect", "args", "provenance", "input"))
A_KEY = re.compile(rf'(?i:\b({NEVER_PROSE})\b)|"({KEYS})"|\b({KEYS})\.\w|(^|, )({KEYS})[:,]|\bmin\b')


def broken_posts(page):
    """The form with each slip in each box, each kind of choice in each menu, and each list emptied."""
    values = form_values(page)
    menus = dict(re.findall(r'<select name="([^"]+)"(.*?)</select>', page, re.DOTALL))
    hidden = set(re.findall(r'<input type="hidden" name="([^"]+)"', page))
    for name in values:
        if name in menus:
            choices = re.findall(r'value="([^"]*)"', menus[name])
            slips = [[choice] for choice in choices if choice not in ("no", "items", "outline", "given", "max")]
        else:
            slips = [[]] if name in hidden else [[slip] for slip in SLIPS]
        for slip in slips:
            yield MultiValueDict({key: typed for key, typed in (values | {name: slip}).items() if typed})


def refusals(page, read):
    for posted in broken_posts(page):
        try:
            read(posted)
        except InvalidInput as error:
            yield posted, error


def assert_in_the_forms_words(refused, at_least):
    assert len({str(error) for _, error in refused}) >= at_least
    assert {str(error) for _, error in refused if A_KEY.search(str(error))} == set()
    for posted, error in refused:
        assert isinstance(error, FieldsRefused), error
        assert error.faults, error
        assert all(any(f"{name}.".startswith(f"{at}.") for name in posted) for at in error.faults), error.faults


def test_no_slip_in_any_field_of_a_card_is_named_by_a_key(team):
    team.author.post("/cases", FULL)
    page = Editor(team.author, "refund-late").page
    assert_in_the_forms_words(list(refusals(page, read_card)), at_least=100)


def test_no_slip_in_any_field_of_the_variants_is_named_by_a_key():
    rules = read_case(a_case(variants=RULES))[0].variants
    refused = list(refusals(str(show_rules(rules)), lambda posted: read_rules(posted, rules)))
    assert_in_the_forms_words(refused, at_least=30)


def test_a_slip_is_put_on_its_own_row_when_blank_ones_come_before_it(team):
    team.author.post("/cases", a_case())
    editor = Editor(team.author, "refund-late")
    answer = editor.post("autosave", **{BAN: ["banned:n1", "banned:0"], f"{BAN}.0.tool": ""})
    assert answer.text == "Must never call, row 2, Tool: must not be empty"
    assert f'["{BAN}.0.tool", "must not be empty"]' in answer.headers["HX-Trigger"]


def test_whatever_a_colleague_may_change_has_a_name():
    places = [*CaseSpec.key_names(), *(f"expect.{check}" for check in CHECKS)]
    assert [words for words in map(place_in_words, places) if not words or A_KEY.search(words)] == []


def test_what_a_colleague_wrote_is_given_in_sentences():
    case = read_case(FULL | {"variants": RULES})[0]
    parts = {f"expect.{check}": CHECKS[check] for check in CHECKS if check != "final_schema"}
    parts |= {name: case.to_json()[name] for name in ("input", "fixtures", "variants", "provenance", "simulated_user")}
    said = [dumps(part_in_words(case, path, value)) for path, value in parts.items()]
    assert [words for words in said if words == "[]" or A_KEY.search(words)] == []


UNFINISHED = {
    "no check": ({"expect": {}}, "add one under “What must hold”", "add one under expect"),
    "no request": ({"input": ""}, "fill in “What the user says”", "it has no input"),
    "two tools": ({"expect": {"tools_not_called": ["a_b, c_d"]}}, "Must never call: ", "expect.tools_not_called: "),
    "a fixture of two": ({"fixtures": [{"tool": "a_b, c_d", "result": 1}]}, "Fixtures, row 1: ", "fixtures.0: "),
    "no schema": ({"expect": {"final_schema": {"a": 1}}}, "The last reply must be: ", "expect.final_schema: "),
    "a stale swap": ({"variants": {"swaps": [{"from": "8", "to": "9"}]}}, "in the situation or", "in the input or"),
    "a variant's check": (
        {"variants": {"invalid": [{"from": "7", "to": "9", "expect": {"tool_calls": ["a_b, c_d"]}}]}},
        "Variants, Invalid values, row 1, Must call: ",
        "variants.invalid.0.expect.tool_calls: ",
    ),
}


def store(team, fields):
    """As an older release may have stored it."""
    team.author.post("/cases", a_case())
    Version.objects.update(body=dumps(a_case(version=1, **fields)))


@pytest.mark.parametrize(("fields", "on_screen", "by_key"), UNFINISHED.values(), ids=UNFINISHED)
def test_a_refusal_to_submit_names_labels_on_screen_and_keys_elsewhere(team, fields, on_screen, by_key):
    store(team, fields)
    url = team.project.url("case_submit", "refund-late")
    refusal = team.author.web.post(url, {"version": 1}, headers={"HX-Request": "true"}).text
    assert on_screen in refusal
    assert not A_KEY.search(refusal)
    assert by_key in team.author.call("POST", "/cases/refund-late/submit").json()["detail"]
    with pytest.raises(InvalidInput, match=re.escape(by_key)):
        read_cases(dumps(a_case(**fields)).encode())


@pytest.mark.parametrize(
    "fields",
    [*(fields for fields, _, _ in UNFINISHED.values()), *({"expect": {name: CHECKS[name]}} for name in CHECKS)],
    ids=[*UNFINISHED, *CHECKS],
)
def test_no_warning_or_hole_is_named_by_a_key(team, fields):
    store(team, fields)
    panel = team.author.web.get(team.project.url("case_evidence", "refund-late", 1)).text
    assert "roof" in panel
    assert not A_KEY.search(html.unescape(re.sub(r"<[^>]*>", "", panel)))
