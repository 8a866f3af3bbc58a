"""docs/tutorial.md, followed step by step. `make pictures` runs this to take the docs' pictures."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.docs import example
from tests.support.processes import environment, free_port, running, wait_for
from tests.support.shared import ROOT

pytestmark = pytest.mark.standalone

TEXT = " ".join((ROOT / "docs/tutorial.md").read_text().split())
GIT_NAMES = {f"GIT_{who}_{what}": "shop" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}


def named(page, role, name):
    """A control that the tutorial names in bold."""
    assert f"**{name}**" in TEXT
    return page.get_by_role(role, name=name).first


def typed(text):
    assert f"`{text}`" in TEXT
    return text


def picture(name, part, margin=0):
    if folder := os.environ.get("GOLDEN_PICTURES"):
        part.scroll_into_view_if_needed()
        x, y, width, height = part.bounding_box().values()
        around = {"x": x - margin, "y": y - margin, "width": width + 2 * margin, "height": height + 2 * margin}
        part.page.screenshot(path=Path(folder) / f"{name}.png", clip=around)


def set_up(page, site):
    page.goto(wait_for(lambda: re.search(r"http\S+/setup/\S*", site.log.read_text()))[0])
    page.get_by_label("Your user name").fill("admin")
    page.get_by_label("Password").fill("a long password")
    page.get_by_label("Project name").fill(typed("Shop"))
    named(page, "radio", "Just me").check()
    named(page, "button", "Create the project").click()


def connect(page, address):
    named(page, "link", "Connect your agent").click()
    page.get_by_label("Name", exact=True).fill(typed("Support"))
    page.get_by_label("Address").fill(address)
    named(page, "button", "Save").click()
    page.get_by_label("What the user says").fill(typed("Where is order 1001?"))
    named(page, "button", "Test connection").click()
    expect(page.get_by_role("link", name="See the next step")).to_be_visible()


def triage(page, sessions):
    named(page, "link", "Sessions").click()
    named(page, "link", "Upload sessions").click()
    page.get_by_label("Sessions file").set_input_files(sessions)
    named(page, "button", "Upload and preview").click()
    named(page, "button", "Import").click()
    expect(page.get_by_role("link", name="See the sessions")).to_be_visible()
    named(page, "link", "Triage").click()
    named(page, "button", "Open a round now").click()
    page.locator("#group .call > summary", has_text="lookup_order").first.click()
    expect(page.locator("#group")).to_contain_text("4 sessions")
    picture("triage", page.locator("body"))
    named(page, "button", "New failure mode").click()
    page.locator("#mode-name").fill(typed("Refunds too late"))
    named(page, "button", "Save and draft its case").click()


def write_the_card(page):
    page.get_by_label("Went wrong at the call to issue_refund").check()
    named(page, "radio", "Any call to issue_refund").check()
    named(page, "button", "Decline and say why").click()
    page.get_by_label("Your own words").fill(typed("30-day window"))
    expect(page.locator("#preview")).to_contain_text(re.compile("30-day window(?s:.*)The proof holds"))
    page.get_by_label("Title").fill(typed("No refund after 30 days"))
    picture("promote", page.locator("#promotion"))
    named(page, "button", "Draft the case").click()
    expect(page.locator("#proof")).to_contain_text("holds")
    expect(page.locator(".card")).to_contain_text("days_since_delivery")
    picture("card", page.locator(".card"))
    picture("proof", page.locator("#proof .stack").first, margin=14)
    named(page, "button", "Run it on Support").click()
    expect(page.locator("#admission .verdict")).to_be_attached()
    page.locator("#admission").evaluate("fold => fold.open = true")
    expect(page.locator("#admission .verdict")).to_contain_text("Forbidden call")
    picture("verdict", page.locator("#admission .verdict"), margin=6)


def release(page):
    named(page, "button", "Submit for review").click()
    named(page, "button", "Approve").click()
    expect(page.get_by_text("Your approval was recorded")).to_be_visible()
    named(page, "link", "Releases").click()
    named(page, "button", "Release the approved cases").click()
    expect(page.get_by_role("heading", name="Release v1")).to_be_visible()
    page.get_by_role("link", name="Settings").click()
    page.get_by_role("link", name="API tokens").click()
    page.get_by_label("What is it for?").fill("Tutorial")
    page.get_by_role("button", name="Make a token").click()
    return page.locator(".notice .copy code").inner_text()


def test_the_tutorial_leads_from_an_empty_app_to_a_change_that_fails(site, new_page, tmp_path):
    clone, shop, port = tmp_path / "golden", tmp_path / "shop", str(free_port())
    clone.mkdir()
    (clone / ".venv").symlink_to(sys.prefix)
    (clone / "examples").symlink_to(ROOT / "examples")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = environment(PATH=path, GOLDEN_SERVER=site.url, **GIT_NAMES)

    def shell(script, folder=shop):
        return subprocess.run(["sh", "-ec", script], cwd=folder, env=env, capture_output=True, text=True)

    def edit(line):
        agent = shop / "agent.py"
        agent.write_text(re.sub(r"(?m)^REFUND_WINDOW_DAYS = \d+\n", line, agent.read_text()))

    page = new_page(site.start().url, viewport={"width": 1280, "height": 1180})
    set_up(page, site)
    assert shell(example("docs/tutorial.md", "repo"), clone).returncode == 0
    serve = example("docs/tutorial.md", "agent").replace("8080", port)
    with running(["sh", "-ec", serve], env, cwd=shop, stdout=subprocess.PIPE) as agent:
        assert b"Serving" in agent.stdout.readline()
        connect(page, typed("http://127.0.0.1:8080").replace("8080", port))
        triage(page, shop / typed("sessions.jsonl"))
        write_the_card(page)
    token = release(page)

    red = shell(example("docs/tutorial.md", "export").replace("=TOKEN", f"={token}"))
    assert (red.returncode, "Gate: red" in red.stdout) == (1, True), red.stdout + red.stderr
    edit(example("docs/tutorial.md", "fix"))
    green = shell(example("docs/tutorial.md", "green"))
    assert (green.returncode, "Gate: green" in green.stdout) == (0, True), green.stdout + green.stderr
    edit(example("docs/tutorial.md", "regression"))
    assert shell(example("docs/tutorial.md", "red")).returncode == 1
    assert "No refund after 30 days" in (shop / "comment.md").read_text()
    assert shell("git diff --name-only main").stdout == "agent.py\n"
    # The pull request must fail for the case, and not at an earlier step.
    earlier = re.search("goldenapp check-prompts .* --base", (shop / ".github/workflows/golden.yml").read_text())[0]
    assert shell(f"{earlier} main").returncode == 0
