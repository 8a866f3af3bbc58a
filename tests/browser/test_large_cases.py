import pytest
from playwright.sync_api import expect

from tests.support import costly

pytestmark = pytest.mark.standalone


@pytest.mark.parametrize("case", [costly.deep_case(30), costly.large_records(1500)], ids=["deep", "large"])
def test_a_deep_or_large_value_comes_back_from_the_editor_as_it_was(team, page_as, case):
    team.author.post("/cases", case)
    before = team.viewer.get("/cases/a")["case"]
    page = page_as(team.author)
    page.goto("/p/shop/case/a/edit/")
    page.get_by_label("Title").fill("Edited")
    expect(page.locator("input[name=base_body][value*=Edited]")).to_be_attached()
    assert team.viewer.get("/cases/a")["case"] == before | {"title": "Edited"}
