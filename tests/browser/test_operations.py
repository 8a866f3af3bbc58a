import json

import pytest
from playwright.sync_api import expect

from tests.support.people import a_case
from tests.support.processes import do_jobs

pytestmark = pytest.mark.standalone


def test_an_author_watches_a_large_import_and_a_large_bulk_action_to_their_ends(team, page_as):
    cases = [a_case(f"case-{number}") for number in range(210)] + [a_case("odd", severity="urgent")]
    data = "".join(json.dumps(case) + "\n" for case in cases).encode()
    page = page_as(team.author)
    page.goto("/p/shop/cases/import/")
    page.get_by_label("Files", exact=True).set_input_files({"name": "all.jsonl", "mimeType": "", "buffer": data})
    page.get_by_role("button", name="Import 210 cases").click()
    expect(page.get_by_role("heading", name="Importing cases")).to_be_visible()
    do_jobs()
    expect(page.get_by_role("status")).to_contain_text("210 added")
    expect(page.get_by_text("Not imported (line 211)")).to_be_visible()

    page.get_by_role("link", name="See the result").click()
    page.locator("thead input[type=checkbox]").check()
    page.get_by_label("All 210 that match").check()
    page.get_by_label("Action", exact=True).select_option("assign")
    page.get_by_label("New owner").select_option(label="Nobody")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_role("heading", name="Changing many cases")).to_be_visible()
    do_jobs()
    expect(page.get_by_text("Assigned 210 cases.")).to_be_visible()
    expect(page.get_by_role("heading", name="Cases", exact=True)).to_be_visible()
