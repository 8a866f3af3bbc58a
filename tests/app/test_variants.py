import json

from tests.support.forms import form_values
from tests.support.people import a_case

PAGE = "/p/shop/case/refund-late/variants/"
RULES = {
    "prefixes": ["urgent:"],
    "noise": ["typos", "lowercase"],
    "swaps": [{"from": "7", "to": "5530"}],
    "invalid": [
        {
            "from": "7",
            "to": "999999",
            "fixtures": [{"tool": "lookup", "error": "No such order"}],
            "expect": {"tools_not_called": ["refund"], "max_turns": 4, "criteria": [{"id": "c", "text": "Is kind."}]},
        }
    ],
}


def form(person, page=PAGE):
    return form_values(person.web.get(page).content.decode())


def saved(team):
    return team.viewer.get("/cases/refund-late")


def test_the_editor_keeps_rules_that_it_has_no_row_for(team):
    team.author.post("/cases", a_case(variants=RULES))
    page = "/p/shop/case/refund-late/edit/"
    assert team.author.web.post(page, form(team.author, page) | {"case.title": "New"}).status_code == 302
    assert (saved(team)["case"]["title"], saved(team)["case"]["variants"]) == ("New", RULES)


def test_saving_untouched_rules_makes_no_version_and_a_change_needs_a_reason(team):
    team.approved(a_case(variants=RULES))
    assert team.author.web.post(PAGE + "save/", form(team.author)).status_code == 302
    changed = form(team.author) | {"rules.prefixes.0": "hi,"}
    assert team.author.web.post(PAGE + "save/", changed).status_code == 422
    assert saved(team)["version"] == 1
    team.author.web.post(PAGE + "save/", changed | {"reason": "Friendlier."})
    assert (saved(team)["version"], saved(team)["case"]["variants"]) == (2, RULES | {"prefixes": ["hi,"]})
    assert team.author.web.post(PAGE + "save/", changed | {"reason": "From a stale page."}).status_code == 409


def test_rules_are_previewed_without_being_saved_and_a_faulty_one_is_refused(team):
    team.author.post("/cases", a_case())
    typed = form(team.author) | {"rules.swaps": "swap:n1", "rules.swaps.n1.from": "7", "rules.swaps.n1.to": "<b>"}
    assert "Refund order &lt;b&gt;." in team.author.web.post(PAGE + "try/", typed).content.decode()
    unfinished = team.author.web.post(PAGE + "try/", typed | {"rules.swaps.n1.to": ""}).content.decode()
    assert "Swaps, row 1, Other value: must not be empty" in unfinished
    refused = team.author.web.post(PAGE + "save/", typed | {"rules.swaps.n1.from": "8"})
    assert refused.status_code == 422 and "not a whole value" in refused.content.decode()
    assert team.viewer.web.post(PAGE + "save/", typed).status_code == 403
    assert "variants" not in saved(team)["case"]


def test_a_reviewer_and_the_api_see_what_a_version_makes(team):
    team.submitted(a_case(variants=RULES))
    panel = team.reviewer.web.get("/p/shop/case/refund-late/v1/variants/").content.decode()
    assert "urgent: Refund order 7." in panel and "No such order" in panel
    assert "Refund order 5530." in team.viewer.web.get(PAGE).content.decode()
    items = team.viewer.get("/cases/refund-late/variants")["items"]
    assert [item["case"]["input"] for item in items if item["kind"] == "swap"] == ["Refund order 5530."]
    assert team.outsider.web.get(PAGE).status_code == 404


def test_a_case_whose_swap_went_stale_cannot_be_submitted(team):
    team.author.post("/cases", a_case(input="Refund order 8.", variants=RULES))
    refused = team.author.call("POST", "/cases/refund-late/submit")
    assert refused.status_code in (409, 422) and "not a whole value" in json.loads(refused.content)["detail"]
