"""One `afterlog demo --serve` and one Chromium, for all of the console's tests."""

import json
import os
import subprocess
import sys
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from afterlog import Memory
from tests.console.browser import find_chromium, launch

PATIENCE_MS = 120_000


@pytest.fixture(scope="package")
def browser():
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, launch(playwright) as browser:
        yield browser


@pytest.fixture(scope="package")
def shop(browser):
    options = ["--serve", "--no-traffic", "--port=0", "--json"]
    command = [sys.executable, "-m", "afterlog", "demo", *options]
    environment = os.environ | {"AFTERLOG_EMBEDDER": "none"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        try:
            yield SimpleNamespace(**json.loads(process.stdout.readline()))
        finally:
            process.terminate()
    assert process.returncode == 0


@pytest.fixture(scope="package")
def memory(shop):
    with Memory(shop.url, api_key=shop.keys["operator"]) as memory:
        yield memory


class Console:
    """A tab. `page` is Playwright's."""

    def __init__(self, page, shop):
        self.page, self.shop = page, shop

    def open(self, name="", *, key=None, **parameters):
        """`key` is one of the demo's holders, or a key."""
        if key:
            parameters["key"] = self.shop.keys.get(key, key)
        self.page.evaluate("document.querySelector('main')?.remove()")
        target = f"{self.shop.url}/#/{name}?{urlencode(parameters)}"
        self.page.reload() if self.page.url == target else self.page.goto(target)
        self.settle()

    def settle(self):
        expect(self.page.locator("main:not(:has([aria-busy], .skeleton))")).to_be_visible()

    def press(self, name, within=None):
        (within or self.page).get_by_role("button", name=name, exact=True).click()

    def follow(self, name, within=None):
        (within or self.page).get_by_role("link", name=name).click()

    def answer(self, name):
        """Presses a button of the dialog, which must then close."""
        self.press(name, self.dialog)
        expect(self.dialog).to_have_count(0)

    def card(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def row(self, text):
        return self.page.locator("main :is(.rows, .facts, tbody) > *").filter(has_text=text)

    @property
    def dialog(self):
        return self.page.locator("dialog")

    @property
    def main(self):
        return self.page.locator("main")


@pytest.fixture(scope="package")
def tab(browser):
    """Shared, since opening one costs Chromium more than most tests do."""
    with browser.new_context(locale="en-GB", reduced_motion="reduce") as context:
        context.set_default_timeout(PATIENCE_MS)
        yield context.new_page()


@pytest.fixture
def console(tab, shop):
    """Signed out. Any script error, and anything that the security policy stops, fails the test."""
    errors, logged = [], []
    listeners = {
        "pageerror": lambda error: errors.append(error.stack),
        "console": lambda message: logged.append(message.text),
    }
    tab.unroute_all()
    tab.set_viewport_size({"width": 1100, "height": 600})
    tab.emulate_media(media="screen", color_scheme="light")
    _sign_out(tab, shop.url)
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield Console(tab, shop)
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert errors == []
    assert [text for text in logged if "Content Security Policy" in text] == []


def _sign_out(tab, url):
    """Without loading the console again, unless its language or theme has been changed."""
    if tab.url.startswith(f"{url}/#") and not tab.evaluate("localStorage.length"):
        tab.evaluate("dispatchEvent(new Event('key-refused'))")
    else:
        tab.goto(f"{url}/console/icon.svg")
        tab.evaluate("sessionStorage.clear(), localStorage.clear()")
        tab.goto(f"{url}/#/")
    expect(tab.locator(".sign-in")).to_be_visible()
