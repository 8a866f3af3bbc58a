"""Every screen that a link leads to, in the demo and in an empty project, and those outside any project."""

import gzip
import os
import re
from functools import cache
from pathlib import Path

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from tests.support.crawl import screens_of
from tests.support.people import Person
from triage.actions.invitations import invite
from triage.queries.people import password_path, setup_path

pytestmark = pytest.mark.standalone

LOOKS = [("light", 1440), ("dark", 390)]
#: Contrast is most of axe's work, so each kind of element is measured once in each set of colours.
#: The rule `region` is slow too, and finds nothing serious.
SERIOUS = """async () => {
    const paint = (element) => {
        if (!element) return "";
        const {backgroundColor, opacity} = getComputedStyle(element);
        return `${backgroundColor}${opacity}`.replace("rgba(0, 0, 0, 0)1", "") + paint(element.parentElement);
    };
    const isNew = (element) => {
        const hasText = element.value || [...element.childNodes].some((node) => node.data?.trim());
        if (!hasText || !element.checkVisibility()) return false;
        const {color, fontSize} = getComputedStyle(element);
        const kind = [element.localName, element.getAttribute("class"), color, fontSize, paint(element)].join();
        return !sessionStorage[kind] && (sessionStorage[kind] = "measured");
    };
    const run = async (part, options) => (await axe.run(part, {resultTypes: ["violations"], ...options})).violations;
    const fresh = [...document.querySelectorAll("body *")].filter(isNew);
    const found = await run(document, {rules: {"color-contrast": {enabled: false}, region: {enabled: false}}});
    if (fresh.length) found.push(...await run(fresh, {runOnly: ["color-contrast"]}));
    return found.filter((v) => ["serious", "critical"].includes(v.impact))
        .map((v) => `${v.id}: ${v.nodes[0].html.slice(0, 160)}`);
}"""
TOO_WIDE = """[document.documentElement, ...document.querySelectorAll(".table:not(:has(.grid))")]
    .some((part) => part.scrollWidth > part.clientWidth)"""


@cache
def packed_size(script):
    return len(gzip.compress(script))


def faults_on(page, address, looks):
    """Set GOLDEN_SCREENSHOTS to a folder to keep a picture of each."""
    scripts = []
    note = lambda response: response.url.endswith(".js") and response.status == 200 and scripts.append(response)  # noqa: E731
    page.on("response", note)
    is_fragment = "<html" not in page.goto(address).text()
    page.wait_for_function("() => !document.querySelector('.htmx-request')")
    page.remove_listener("response", note)
    if is_fragment:
        return []
    faults = ["too much script"] * (sum(packed_size(script.body()) for script in scripts) > 100_000)
    return [f"{address}: {fault}" for fault in faults + faults_in_view(page, looks)]


def faults_in_view(page, looks):
    faults = []
    page.evaluate(AXE_SCRIPT)
    for scheme, width in looks:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 900})
        faults += page.evaluate(SERIOUS) + [f"wider than {width}"] * page.evaluate(TOO_WIDE)
        if folder := os.environ.get("GOLDEN_SCREENSHOTS"):
            name = re.sub(r"[^a-z0-9]+", "-", page.url.split("/", 3)[-1])
            page.screenshot(path=Path(folder) / f"{scheme}-{name}.png", full_page=True)
    return faults


def test_the_demo_s_screens_are_accessible_and_fit_a_phone(demo, page_as):
    admin = Person("demo-engineer-a", "admin", slug="demo")
    page, addresses = page_as(admin), screens_of(admin).values()
    assert len(addresses) > 30
    assert not [fault for address in addresses for fault in faults_on(page, address, LOOKS)]


def test_so_are_an_empty_project_s_and_those_outside_it_and_the_keyboard_gets_round_them(page_as):
    admin = Person("admin", "admin")
    page, invitation = page_as(admin), invite(by=admin.member, meant_for="A reviewer", role="reviewer")
    inside = [*screens_of(admin).values(), "/nowhere/"]
    assert not [fault for address in inside for fault in faults_on(page, address, [("light", 390)])]

    page.set_viewport_size({"width": 1440, "height": 900})
    page.goto("/p/shop/sessions/?q=parcel")
    page.keyboard.press("/")
    expect(page.get_by_label("Search", exact=True)).to_be_focused()
    page.keyboard.press("Escape")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Shift CGo to Cases")
    assert not faults_in_view(page, LOOKS)
    page.keyboard.press("Escape")
    page.keyboard.press("C")
    expect(page.get_by_role("heading", name="Cases", exact=True)).to_be_visible()

    page.context.clear_cookies()
    faults = faults_on(page, "/sign-in/", LOOKS) + faults_on(page, setup_path(), LOOKS)
    admin.member.user.set_password("a long password")
    admin.member.user.save()
    outside = ["/sign-in/", "/password/", password_path(admin.member.user), f"/join/{invitation}/", "/join/old/"]
    assert not faults + [fault for address in outside for fault in faults_on(page, address, LOOKS)]


def test_faint_text_is_found_even_after_its_kind_has_passed_in_other_colours(page_as):
    page = page_as(Person("admin", "admin"))
    assert not faults_on(page, "/account/", LOOKS[:1])
    page.evaluate("document.documentElement.style.setProperty('--muted', '#ccc')")
    assert "color-contrast" in faults_in_view(page, LOOKS[:1])[0]
