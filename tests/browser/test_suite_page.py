"""A suite's page, left open."""

import pytest
from playwright.sync_api import expect

from tests.support.agents import careful
from tests.support.people import a_case
from tests.support.runs import connect

pytestmark = pytest.mark.standalone

CUT_OFF = """[...document.querySelectorAll(".grid tbody td:not(.main)")].some((cell) => {
    const {right, width} = cell.getBoundingClientRect();
    return width < 24 || right > Math.min(cell.closest(".table").getBoundingClientRect().right, innerWidth);
})"""


def test_new_runs_appear_without_moving_the_reader_and_every_column_fits(team, serve_agent, page_as):
    names = [f"An agent with a rather long name, number {n}" for n in range(5)]
    for name in names:
        connect(team, name, serve_agent(careful), version="2026-03-02-9f8e7d6c")
    team.approved(a_case(title="Refuses a refund that is asked for after the thirty days, however it is put"))
    suite = team.author.post("/suites", {"name": "Nightly", "agents": names, "trials": 1})
    page = page_as(team.viewer, viewport={"width": 1280, "height": 500})
    page.clock.install()
    page.goto(f"/p/shop/suites/{suite['id']}/")

    def run_and_wait(columns):
        team.author.post("/suites/Nightly/runs")
        page.clock.fast_forward(5000)
        expect(page.locator(".grid tbody .dot")).to_have_count(columns)

    run_and_wait(5)
    result = page.locator(f"#in-{team.project.runs.earliest('id').pk}-refund-late")
    result.focus()
    run_and_wait(10)
    expect(result).to_be_focused()
    expect(result).to_be_in_viewport()
    for width in (1280, 900, 390):
        page.set_viewport_size({"width": width, "height": 900})
        assert not page.evaluate(CUT_OFF), width
