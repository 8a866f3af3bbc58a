"""Chromium, through Playwright. A script error or a blocked resource on any page fails the test."""

import shutil

import pytest
from django.conf import settings
from playwright.sync_api import expect, sync_playwright

from tests.support.shared import unavailable

#: The first takes a third less work than the whole browser.
_BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

expect.set_options(timeout=30_000)


@pytest.fixture
def new_page():
    """Opens a page with cookies of its own, as another person's browser."""
    path = next(filter(None, map(shutil.which, _BROWSERS)), None)
    if not path:
        unavailable("Chromium is not on PATH")
    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_OFFLINE)

        def open_page(base_url, **options):
            page = browser.new_context(
                base_url=base_url, **{"viewport": {"width": 1440, "height": 900}} | options
            ).new_page()
            page.on("pageerror", lambda error: faults.append(f"{page.url}: {error}"))
            page.on("console", lambda m: "Content Security Policy" in m.text and faults.append(f"{page.url}: {m.text}"))
            return page

        yield open_page
        browser.close()
    assert not faults


@pytest.fixture
def page_as(live_server, worker, new_page):
    """Opens a page signed in as one of `team`, on the test's own database."""

    def open_page(person, **options):
        page, name = new_page(live_server.url, **options), settings.SESSION_COOKIE_NAME
        page.context.add_cookies([{"name": name, "value": person.web.cookies[name].value, "url": live_server.url}])
        return page

    return open_page
