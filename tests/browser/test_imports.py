import pytest
from playwright.sync_api import expect

from tests.support.processes import wait_for

pytestmark = pytest.mark.standalone


def test_a_table_is_uploaded_mapped_previewed_and_imported(team, page_as):
    page = page_as(team.author)
    page.goto("/p/shop/sessions/upload/")
    table = b"q,a\nWhere is my parcel?,It comes on Friday.\nCan I pay later?,Yes.\n"
    page.get_by_label("Sessions file").set_input_files({"name": "desk.csv", "mimeType": "text/csv", "buffer": table})
    page.get_by_role("button", name="Upload and preview").click()
    expect(page.get_by_text("Match up the fields")).to_be_visible()
    page.wait_for_load_state()
    page.get_by_label("What the user said").select_option("q")
    page.get_by_label("What the agent answered").select_option("a")
    expect(page.get_by_text("It comes on Friday.")).to_be_visible()

    # Until a changed mapping is previewed, importing would use the last one.
    page.get_by_label("Save this mapping as").fill("Help desk")
    held = []
    page.route("**/sessions/imports/*/?*", lambda route: held.append(route), times=1)
    page.get_by_label("What the agent answered").dispatch_event("change")
    expect(page.get_by_role("button", name="Import")).to_be_disabled()
    wait_for(lambda: page.wait_for_timeout(10) or held)[0].continue_()
    expect(page.get_by_role("button", name="Import")).to_be_enabled()
    expect(page.get_by_label("Save this mapping as")).to_have_value("Help desk")

    page.get_by_role("button", name="Import").click()
    page.get_by_role("link", name="See the sessions").click()
    expect(page.get_by_text("Can I pay later?")).to_be_visible()
