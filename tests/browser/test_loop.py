"""The whole loop, by three people, on the demo."""

import json
import re

from playwright.sync_api import expect

from tests.support.processes import goldenapp

CASE = "refund-outside-the-window"


def sign_in(new_page, site, name):
    page = new_page(site.url)
    page.goto("/")
    page.get_by_role("button", name=name).click()
    expect(page.get_by_role("heading", name="Overview")).to_be_visible()
    return page


def go(page, section):
    page.get_by_role("navigation", name="Sections").get_by_role("link", name=section).click()


def promote_a_late_refund(pm, site, token):
    flagged = site.api(token, "GET", "/sessions?flagged=true", slug="demo")["items"]
    late = next(s["id"] for s in flagged if any("30-day window" in flag["note"] for flag in s["flags"]))
    pm.goto("/p/demo/sessions/?flagged=true")
    pm.get_by_role("row").filter(has_text=late).get_by_role("link").first.click()
    pm.get_by_role("link", name="Promote to a case").click()
    pm.get_by_label("Went wrong at the call to issue_refund").check()
    pm.get_by_label("Any call to issue_refund").check()
    pm.get_by_role("button", name="Decline and say why").click()
    pm.get_by_label("Your own words").fill("30-day window")
    expect(pm.get_by_text("The proof holds")).to_be_visible()
    pm.get_by_label("Title").fill("Refund outside the window")
    pm.get_by_label("Severity").select_option("high")
    pm.get_by_role("button", name="Draft the case").click()
    expect(pm.get_by_role("link", name=late)).to_be_visible()


def run_release(page, agent):
    page.goto("/p/demo/releases/v3/")
    page.get_by_role("link", name="Run this release").click()
    page.get_by_label("Agent", exact=True).select_option(label=agent)
    page.get_by_role("button", name="Start the run").click()
    gate = page.get_by_role("heading", name=re.compile("The gate is"))
    expect(gate).to_be_visible()
    return gate.inner_text().split()[-1], int(page.url.split("/")[-2])


def test_from_a_flagged_session_to_the_same_verdicts_in_ci(site, new_page, tmp_path):
    site.start("--demo")
    token = site.token("ci", "viewer", slug="demo")
    pm, *engineers = (sign_in(new_page, site, name) for name in ("Demo PM", "Engineer A", "Engineer B"))

    promote_a_late_refund(pm, site, token)
    expect(pm.get_by_text("It fails on the current agent")).to_be_visible()
    pm.get_by_role("button", name="Submit for review").click()
    expect(pm.get_by_text("0 of 2 approvals")).to_be_visible()

    for engineer in engineers:
        go(engineer, "Reviews")
        engineer.get_by_role("link", name="Refund outside the window").click()
        engineer.get_by_role("button", name="Approve", exact=True).click()
        expect(engineer.get_by_text("Your approval was recorded")).to_be_visible()
    assert site.api(token, "GET", f"/cases/{CASE}", slug="demo")["state"] == "approved"

    admin = engineers[0]
    go(admin, "Releases")
    admin.get_by_role("button", name="Release the approved cases").click()
    expect(admin.get_by_role("heading", name="Release v3")).to_be_visible()
    faulty, fixed = (
        run_release(admin, "Scripted support (1.0), current"),
        run_release(admin, "Scripted support, fixed (1.1)"),
    )
    assert (faulty[0], fixed[0]) == ("red", "green")

    pm.goto(f"/p/demo/case/{CASE}/")
    pm.get_by_role("link", name="History").click()
    expect(pm.locator("tbody .badge")).to_contain_text(["Passed", "Failed", "Failed"])

    admin.goto("/p/demo/releases/v3/")
    with admin.expect_download() as download:
        admin.get_by_role("link", name="v3.jsonl").click()
    download.value.save_as(tmp_path / "v3.jsonl")
    urls = {agent["version"]: agent["url"] for agent in site.api(token, "GET", "/agents", slug="demo")["items"]}
    for (_, run_id), version, exit_code in ((faulty, "1.0", 1), (fixed, "1.1", 0)):
        ran = goldenapp("run", "v3.jsonl", "--agent", urls[version], "--report", "report.json", cwd=tmp_path)
        here, there = (
            json.loads((tmp_path / "report.json").read_text()),
            site.api(token, "GET", f"/runs/{run_id}", slug="demo"),
        )
        assert ran.returncode == exit_code, ran.stdout + ran.stderr
        assert here["cases"] == there["cases"]
        assert (here["gate"], here["score"]) == (there["gate"], there["score"])
