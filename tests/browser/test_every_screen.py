"""Every screen that a link leads to, in the demo and in an empty project."""

import gzip
import os
import re
from pathlib import Path

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from tests.support.crawl import screens_of
from tests.support.people import Person

pytestmark = pytest.mark.standalone

LOOKS = [("light", 1440), ("dark", 390)]
SERIOUS = """async () => (await axe.run(document, {resultTypes: ["violations"]})).violations
    .filter((v) => ["serious", "critical"].includes(v.impact))
    .map((v) => `${v.id}: ${v.nodes[0].html.slice(0, 160)}`)"""


def pages_of(person):
    return [address for address in screens_of(person).values() if "<html" in person.web.get(address, follow=True).text]


def faults_on(page, address, looks):
    """Set GOLDEN_SCREENSHOTS to a folder to keep a picture of each."""
    scripts = []
    note = lambda response: response.url.endswith(".js") and response.status == 200 and scripts.append(response)  # noqa: E731
    page.on("response", note)
    page.goto(address)
    page.wait_for_function("() => !document.querySelector('.htmx-request')")
    page.remove_listener("response", note)
    faults = ["too much script"] * (sum(len(gzip.compress(script.body())) for script in scripts) > 100_000)
    page.evaluate(AXE_SCRIPT)
    for scheme, width in looks:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 900})
        faults += page.evaluate(SERIOUS)
        faults += [f"wider than {width}"] * page.evaluate("document.documentElement.scrollWidth > innerWidth")
        if folder := os.environ.get("GOLDEN_SCREENSHOTS"):
            page.screenshot(path=Path(folder) / f"{scheme}{re.sub(r'[^a-z0-9]+', '-', address)}.png", full_page=True)
    return [f"{address}: {fault}" for fault in faults]


def test_the_demo_s_screens_are_accessible_and_fit_a_phone(demo, page_as):
    admin = Person("demo-engineer-a", "admin", slug="demo")
    page, addresses = page_as(admin), pages_of(admin)
    assert len(addresses) > 30
    assert not [fault for address in addresses for fault in faults_on(page, address, LOOKS)]


def test_an_empty_project_s_screens_are_too_and_the_keyboard_gets_round_them(page_as):
    admin = Person("admin", "admin")
    page = page_as(admin)
    assert not [fault for address in pages_of(admin) for fault in faults_on(page, address, [("light", 390)])]
    page.goto("/p/shop/")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Go to Cases")
    page.keyboard.press("Escape")
    page.keyboard.press("C")
    expect(page.get_by_role("heading", name="Cases", exact=True)).to_be_visible()
