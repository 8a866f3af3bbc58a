import pytest
from playwright.sync_api import expect

from tests.support.people import a_case

pytestmark = pytest.mark.standalone

TOOL, FIELD = "update_reservation_passengers", "scheduled_departure_time_est"
BROKEN_WORDS = """(words) => {
  const broken = [], texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    for (const word of words) {
      const at = texts.currentNode.data.indexOf(word), range = new Range();
      if (at < 0) continue;
      range.setStart(texts.currentNode, at);
      range.setEnd(texts.currentNode, at + word.length);
      if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) broken.push(texts.currentNode.data);
    }
  }
  return broken;
}"""


def test_on_a_phone_a_card_says_what_blocks_it_and_breaks_no_name(team, page_as):
    trip = {"leg": {FIELD: "06:00"}, "legs": [{FIELD: "07:00", "tool": TOOL}] * 2}
    fixtures = [{"tool": "get_reservation", "result": trip}, {"tool": TOOL, "result": "ok"}]
    team.submitted(a_case("a", fixtures=fixtures, expect={"tools_not_called": [TOOL]}))
    page = page_as(team.reviewer)
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto("/p/shop/case/a/")
    expect(page.get_by_role("group", name="Before approval")).to_contain_text("holes to close")
    page.evaluate("document.querySelectorAll('main details').forEach((fold) => (fold.open = true))")
    assert page.evaluate(BROKEN_WORDS, [TOOL, FIELD]) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
