"""The whole loop, by three people, along the demo's guided path."""

import json
import re
from operator import itemgetter

import pytest
from playwright.sync_api import expect

from tests.browser.test_every_screen import LOOKS, faults_in_view
from tests.support.processes import goldenapp, wait_for

pytestmark = pytest.mark.standalone

by_id = itemgetter("id")


def sign_in(new_page, site, name):
    page = new_page(site.url)
    page.goto("/")
    page.get_by_role("button", name=name).click()
    expect(page.get_by_role("heading", name="Overview")).to_be_visible()
    return page


def promote_a_late_refund(pm):
    pm.get_by_label("Went wrong at the call to issue_refund").check()
    pm.get_by_label("Any call to issue_refund").check()
    pm.get_by_role("button", name="Decline and say why").click()
    pm.get_by_label("Your own words").fill("30-day window")
    expect(pm.get_by_text("The proof holds")).to_be_visible()
    pm.get_by_label("Title").fill("Refund outside the window")
    pm.get_by_role("button", name="Draft the case").click()


def gate_after(page, button):
    page.locator("#demo-guide").get_by_role("button", name=button).click()
    expect(page.get_by_text(f"({button.split()[-1]})").first).to_be_visible()
    gate = page.get_by_role("heading", name=re.compile("The gate is"))
    expect(gate).to_be_visible()
    return gate.inner_text().split()[-1], int(page.url.split("/")[-2])


def test_the_guide_leads_from_a_flagged_session_to_red_then_green_and_ci_agrees(site, new_page, tmp_path):
    site.start("--demo")
    token = site.token("ci", "viewer", slug="demo")
    page = sign_in(new_page, site, "Engineer A")
    guide = page.get_by_role("region", name="Guided path")
    ticks = guide.get_by_role("img", name="Done")

    expect(ticks).to_have_count(0)
    guide.get_by_role("button", name="Open the session as Demo PM").click()
    promote_a_late_refund(page)
    expect(ticks).to_have_count(1)
    wait_for(lambda: not [run for run in site.api(token, "GET", "/runs", slug="demo")["items"] if not run.get("gate")])
    page.get_by_role("button", name="Submit for review").click()
    for engineer in "Engineer A", "Engineer B":
        expect(ticks).to_have_count(2)
        guide.get_by_role("button", name=f"Open the card as {engineer}").click()
        page.get_by_role("button", name="Approve", exact=True).click()
    expect(ticks).to_have_count(3)
    faulty = gate_after(page, "Run version 1.3")
    expect(ticks).to_have_count(4)
    fixed = gate_after(page, "Run version 2.0")
    expect(ticks).to_have_count(5)
    assert (faulty[0], fixed[0]) == ("red", "green")
    assert faults_in_view(page, LOOKS) == []
    guide.get_by_role("link", name="Compare the two runs").click()
    expect(page.get_by_role("link", name="Refund outside the window").first).to_be_visible()

    page.get_by_role("navigation", name="Sections").get_by_role("link", name="Releases").click()
    page.get_by_role("button", name="Release the approved cases").click()
    expect(page.get_by_role("heading", name="Release v6")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="v6.jsonl").click()
    download.value.save_as(tmp_path / "v6.jsonl")
    urls = {agent["version"]: agent["url"] for agent in site.api(token, "GET", "/agents", slug="demo")["items"]}
    for (_, run_id), version, exit_code in ((faulty, "1.3", 1), (fixed, "2.0", 0)):
        ran = goldenapp("run", "v6.jsonl", "--agent", urls[version], "--report", "report.json", cwd=tmp_path)
        here, there = (
            json.loads((tmp_path / "report.json").read_text()),
            site.api(token, "GET", f"/runs/{run_id}", slug="demo"),
        )
        assert ran.returncode == exit_code, ran.stdout + ran.stderr
        assert sorted(here["cases"], key=by_id) == sorted(there["cases"], key=by_id)
        assert (here["gate"], here["score"]) == (there["gate"], there["score"])
