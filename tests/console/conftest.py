"""One `afterlog demo --serve` and one Chromium, for all of the console's tests."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from afterlog import Memory
from tests.console.browser import find_chromium, launch

PATIENCE_MS = 120_000

# No page waits for a purge, and each one rewrites every table.
_SETTINGS = {"AFTERLOG_EMBEDDER": "none", "AFTERLOG_PURGE_DELAY_SECONDS": "3600"}
# It is told of each change, where `expect` would look again and again, at longer and longer pauses.
_SETTLED = """(patience) => new Promise((resolve, reject) => {
    const look = () => {
        if (!document.querySelector("main:not(:has([aria-busy], .skeleton))")) return;
        observer.disconnect();
        resolve();
    };
    const observer = new MutationObserver(look);
    observer.observe(document, { subtree: true, childList: true, attributes: true });
    setTimeout(() => reject(new Error("The page is still loading")), patience);
    look();
})"""
_START_AFRESH = """async () => {
    const load = (name) => import(`./console/js/${name}.js`);
    document.querySelector("main")?.remove();
    localStorage.clear();
    (await load("session")).signOut();
    (await load("shell")).useTheme();
    await (await load("i18n")).useLanguage();
    (await load("address")).redraw();
}"""


@pytest.fixture(scope="package")
def browser():
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, launch(playwright) as browser:
        yield browser


@contextmanager
def _serving(*arguments):
    command = [sys.executable, "-m", "afterlog", *arguments, "--port=0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | _SETTINGS) as process:
        try:
            yield SimpleNamespace(**json.loads(process.stdout.readline()))
        finally:
            process.terminate()
    assert process.returncode == 0


@pytest.fixture(scope="package")
def shop(browser):
    with _serving("demo", "--serve", "--no-traffic") as shop:
        yield shop


@pytest.fixture
def empty_store(tmp_path):
    """A server without keys. Comparing generations of the whole shop costs more than it does."""
    with _serving("serve", "--data", tmp_path / "data") as store:
        yield store


@pytest.fixture(scope="package")
def memory(shop):
    with Memory(shop.url, api_key=shop.keys["operator"]) as memory:
        yield memory


@pytest.fixture(scope="package")
def agent_key(memory):
    """The cheapest to look with: what any other key reads is logged, and then flushed."""
    return memory.admin.create_key("agent", grants=["tenant:read"]).secret


@pytest.fixture
def tenant(memory, request):
    """One of the test's own, whose queues and lists hold nothing else. `key` is its admin's."""
    name = request.node.name[:60]
    memory.admin.create_tenant(name)
    own = memory.using(tenant=name)
    return SimpleNamespace(memory=own, key=own.admin.create_key("admin").secret, name=name)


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
        self.page.evaluate(_SETTLED, PATIENCE_MS)

    def sign_in(self, key):
        """On the one page that reads nothing."""
        self.open("playground", key=key)

    def turn_to(self, tab):
        """Another tab of the same page, which spares loading what they share."""
        self.page.locator(".tabs button", has_text=tab).click()
        self.settle()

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
    """Without loading the console again, if the tab is still at it."""
    if not tab.url.startswith(f"{url}/#"):
        tab.goto(f"{url}/#/playground")
        tab.evaluate(_SETTLED, PATIENCE_MS)
    tab.evaluate(_START_AFRESH)
    tab.evaluate(_SETTLED, PATIENCE_MS)
    expect(tab.locator(".sign-in")).to_be_visible()
