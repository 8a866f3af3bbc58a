"""A form that edits a stored thing never undoes, unasked, what was saved while it was open."""

import html
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from tests.support.forms import form_values
from tests.support.people import a_case

HTMX = {"HX-Request": "true"}
VARIANTS = "/p/shop/case/refund-late/variants/"
AGENT = {"name": "bot", "url": "http://127.0.0.1:9/chat"}


class OpenForm:
    """A page's form, as a browser holds it."""

    def __init__(self, person, page, action):
        self.person, self.action = person, action
        text = person.web.get(page).text.replace('type="checkbox"', 'type="checkbox" value="on"')
        form = re.search(rf'<form method="post" action="{re.escape(action)}".*?</form>', text, re.DOTALL)[0]
        self.values = form_values(form + "".join(re.findall(r'<select form=".*?</select>', text, re.DOTALL)))

    def post(self, changes=None):
        self.values |= changes or {}
        self.answer = self.person.web.post(self.action, self.values, headers=HTMX)
        return self.answer

    def press(self, choice):
        return self.post({"on_conflict": re.search(rf'value="({choice}:\w+)"', self.answer.text)[1]})


def is_saved(response):
    return "HX-Redirect" in response.headers


@pytest.fixture
def suite_form(team):
    team.admin.post("/agents", AGENT)
    suite = team.author.post("/suites", {"name": "Nightly", "agents": ["bot"], "buckets": ["policy"]})
    page = f"/p/shop/suites/{suite['id']}/edit/"
    return lambda person: OpenForm(person, page, page)


def suite_of(team, *names):
    suite = team.project.suites.get()
    return [getattr(suite, name) for name in names]


def test_an_older_suite_form_does_not_erase_a_schedule(team, suite_form):
    mine = suite_form(team.author)
    assert is_saved(suite_form(team.reviewer).post({"cron": "0 2 * * *"}))
    refused = mine.post({"name": "Every night"})
    assert refused.status_code == 409
    assert "Schedule" in refused.text and "0 2 * * *" in refused.text and "You changed this too" not in refused.text
    assert suite_of(team, "name", "cron") == ["Nightly", "0 2 * * *"]
    assert is_saved(mine.press("combine"))
    assert suite_of(team, "name", "cron") == ["Every night", "0 2 * * *"]


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ("combine", ["Mine", "0 2 * * *", ["adversarial", "regression"]]),
        ("mine", ["Mine", "", ["policy", "regression"]]),
    ],
)
def test_where_both_changed_a_field_mine_stays_and_ticks_combine_one_by_one(team, suite_form, choice, expected):
    mine = suite_form(team.author)
    assert is_saved(
        suite_form(team.reviewer).post({"name": "<Theirs>", "cron": "0 2 * * *", "buckets": ["adversarial"]})
    )
    refused = mine.post({"name": "Mine", "buckets": ["policy", "regression"]})
    assert refused.text.count("You changed this too") == 1 and "&lt;Theirs&gt;" in refused.text
    assert is_saved(mine.press(choice))
    name, cron, buckets = suite_of(team, "name", "cron", "buckets")
    assert [name, cron, sorted(buckets)] == expected


def test_a_choice_about_one_save_does_not_cover_a_later_one(team, suite_form):
    mine = suite_form(team.author)
    suite_form(team.reviewer).post({"cron": "0 2 * * *"})
    mine.post({"name": "Mine"})
    suite_form(team.reviewer).post({"trials": "7"})
    assert mine.press("mine").status_code == 409
    assert suite_of(team, "name", "trials") == ["Nightly", 7]


def test_of_two_saves_at_the_same_instant_one_is_refused(transactional_db, team, suite_form):
    forms, together = [suite_form(team.author), suite_form(team.reviewer)], threading.Barrier(2)

    def save(form):
        together.wait()
        try:
            return form.post({"name": form.person.name}).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(save, forms)) == [200, 409]


def test_a_post_with_no_marker_is_saved_and_one_with_a_damaged_marker_is_not(team, suite_form):
    mine = suite_form(team.author)
    suite_form(team.reviewer).post({"cron": "0 2 * * *"})
    assert team.author.web.post(mine.action, mine.values).status_code == 409
    for damaged in ("", "[]", '{"name": 7}'):
        assert mine.post({"opened_on": damaged}).status_code == 422
    del mine.values["opened_on"]
    assert is_saved(mine.post())


#: The page, its form's route under it, what a first save needs, then their change and mine.
SETTINGS = [
    ("settings/agents/AGENT/", "", {}, {"version": "v2"}, {"concurrency": "9"}),
    ("settings/judge/", "save/", {"model": "m-1"}, {"model": "m-2"}, {"reasoning_effort": "low"}),
    ("settings/redaction/", "save/", {}, {"patterns": "POL-1\r\nPOL-2"}, {"exceptions": "@shop.example"}),
    ("settings/redaction/", "retention/", {}, {"days": "30"}, {}),
    ("settings/reminders/", "save/", {}, {"by_email": []}, {}),
    ("settings/flag-rules/", "save/", {}, {"most_calls": "77"}, {"repeats": "9"}),
    ("settings/repo/", "save/", {"url": "https://127.0.0.1:9/a.git"}, {"automatic": "on"}, {"folder": "mine"}),
    ("settings/pull/", "save/", {"url": "http://127.0.0.1:9", "public_key": "pk", "key": "sk", "paused": "on"},
     {"tags": "live"}, {"days_back": "3"}),
    ("settings/tools/", "confirm/", {}, {"kind:lookup": "free_text"}, {"kind:refund": "looks_up"}),
    ("house-rules/", "judge-cap/", {}, {"questions": "5"}, {}),
    ("set-health/", "targets/", {}, {"most": "90"}, {"stale_days": "11"}),
]  # fmt: skip


def test_every_settings_form_notices_a_newer_save_and_combines_with_it(team):
    agent = team.admin.post("/agents", AGENT)
    team.admin.post("/tools", [{"name": name, "input_schema": {}} for name in ("lookup", "refund")])
    for page, action, first, theirs, mine in SETTINGS:
        page = f"/p/shop/{page}".replace("AGENT", str(agent["id"]))
        saved = OpenForm(team.admin, page, page + action).post(first)
        assert is_saved(saved), (page, saved.text)
        older, newer = (OpenForm(team.admin, page, page + action) for _ in range(2))
        assert is_saved(newer.post(theirs)), page
        refused = older.post(mine)
        assert (refused.status_code, refused.text.count("<dt>")) == (409, 1), page
        assert "You changed this too" not in refused.text, page
        assert is_saved(older.press("combine")), page
        now = OpenForm(team.admin, page, page + action).values
        assert {name: "".join(now.get(name, [])) for name in theirs | mine} == {
            name: "".join(value) for name, value in (theirs | mine).items()
        }


def test_a_form_for_one_tracing_service_notices_that_the_other_was_connected(team):
    page = "/p/shop/settings/pull/"
    place = {"url": "http://127.0.0.1:9", "key": "a-secret-key", "paused": "on"}
    mine = OpenForm(team.admin, page, f"{page}save/")
    assert is_saved(OpenForm(team.admin, f"{page}?service=langsmith", f"{page}save/").post(place | {"project": "p"}))
    refused = mine.post(place | {"public_key": "pk"})
    assert refused.status_code == 409 and "LangSmith" in refused.text
    assert "a-secret-key" not in refused.text + team.admin.web.get(page).text


def opening(text):
    return {"rules.prefixes": "prefix:n1", "rules.prefixes.n1": text}


def test_variants_are_saved_into_a_case_that_was_edited_meanwhile(team):
    team.author.post("/cases", a_case())
    mine = OpenForm(team.author, VARIANTS, f"{VARIANTS}save/")
    team.reviewer.put("/cases/refund-late", {"case": a_case(title="Theirs"), "base_version": 1})
    assert "was changed while you were editing" in team.author.web.get(mine.post(opening("hi,"))["HX-Redirect"]).text
    case = team.viewer.get("/cases/refund-late")["case"]
    assert (case["title"], case["variants"]) == ("Theirs", {"prefixes": ["hi,"]})


def test_two_people_s_variants_combine_even_once_the_case_is_submitted(team):
    team.author.post("/cases", a_case())
    mine = OpenForm(team.author, VARIANTS, f"{VARIANTS}save/")
    OpenForm(team.reviewer, VARIANTS, f"{VARIANTS}save/").post(opening("urgent:"))
    team.reviewer.post("/cases/refund-late/submit")
    assert "Begins with “urgent:”" in html.unescape(mine.post(opening("hi,")).text)
    asked = mine.press("combine")
    assert "Version 1 was submitted" in asked.text
    assert is_saved(mine.post(form_values(asked.text) | {"reason": "Friendlier."}))
    found = team.viewer.get("/cases/refund-late")
    assert (found["version"], found["case"]["variants"]) == (2, {"prefixes": ["hi,", "urgent:"]})


def test_text_edited_after_an_import_s_preview_is_said_not_to_be_imported(team):
    page, pasted = "/p/shop/cases/import/", "id: late\ninput: {}\nexpect:\n  tools_not_called: [refund]\n"
    preview = team.author.web.post(page, {"text": pasted.format("Hi")}, headers=HTMX)
    edited = {"text": pasted.format("Hello"), "save": "1"}
    refused = team.author.web.post(page, form_values(preview.text) | edited, headers=HTMX)
    assert "Nothing was imported: the text or the files changed" in refused.text
    assert "Golden-Unsaved" in refused.headers and not team.project.cases.exists()
    imported = team.author.web.post(page, form_values(refused.text) | edited, headers=HTMX)
    assert "Nothing was imported" not in imported.text and "Golden-Unsaved" not in imported.headers
    assert team.viewer.get("/cases/late")["case"]["input"] == "Hello"
