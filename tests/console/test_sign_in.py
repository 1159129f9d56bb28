"""Single sign-on through a real provider, and API keys, in the browser."""

import json
import time
import uuid
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from afterlog import Memory
from tests.console.conftest import PATIENCE_MS, Console, _serving
from tests.http.provider import ACCOUNTS, running_provider

OPERATOR = "o" * 32


@pytest.fixture(scope="module")
def provider(browser):
    with running_provider() as provider:
        yield provider


@pytest.fixture(scope="module")
def company(provider, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AFTERLOG_OIDC", json.dumps(provider.settings()))
        patch.setenv("AFTERLOG_OPERATOR_KEY", OPERATOR)
        with _serving("serve", "--data", tmp_path_factory.mktemp("company")) as company:
            patch.undo()
            provider.register(company.url)
            company.keys = {}
            yield company


@pytest.fixture(scope="module")
def operator(company):
    with Memory(company.url, api_key=OPERATOR) as memory:
        memory.remember("city", "Lyon", user="4711")
        yield memory


@pytest.fixture
def desk(tab, company, provider, operator):
    """A browser that is signed in nowhere."""
    errors = []

    def on_error(error):
        errors.append(error.stack)

    provider.configure()
    tab.unroute_all()
    tab.context.clear_cookies()
    tab.set_viewport_size({"width": 1100, "height": 700})
    tab.goto(f"{company.url}/healthz")
    tab.evaluate("sessionStorage.clear(); localStorage.clear()")
    tab.on("pageerror", on_error)
    yield Console(tab, company)
    tab.remove_listener("pageerror", on_error)
    tab.context.clear_cookies()
    assert errors == []


def sign_in(desk, account, button="Continue"):
    desk.press("Sign in with localhost")
    desk.page.get_by_label("Account").fill(account)
    desk.press(button)
    desk.page.wait_for_url(f"{desk.shop.url}/**", timeout=PATIENCE_MS)
    desk.settle()


def expire(desk, provider):
    """Puts in its place the token that the tab would hold an hour later."""
    claims = {"exp": int(time.time()) - 1, "jti": uuid.uuid4().hex}  # No two are the same.
    stale = provider.signed({"sub": "ana", **ACCOUNTS["ana"], **claims})
    desk.page.evaluate("(token) => sessionStorage.setItem('afterlog.key', token)", stale)


def test_a_person_signs_in_acts_under_their_name_and_signs_out(desk, operator, company):
    page, fact = desk.page, operator.remember("size", "M", user="li")
    desk.open("customer", subject="user:li", fact=fact.id)
    sign_in(desk, "ana")
    assert page.url == f"{company.url}/#/customer?subject=user%3Ali&fact={fact.id}"
    expect(page.locator(".identity")).to_contain_text("ana@example.comAdmin")
    assert page.context.cookies(company.url) == []
    desk.press("Correct")
    page.get_by_label("The right value").fill("L")
    desk.answer("Save")
    (corrected,) = operator.facts(user="li")
    actor = operator.audit.lineage(corrected.id, user="li").steps[0].actor
    assert (corrected.value, actor.person, actor.human) == ("L", "ana@example.com", True)
    desk.open("customer", subject="user:li", fact=corrected.id)
    expect(page.locator(".story")).to_contain_text("ana@example.com")

    desk.press("Sign out")
    expect(page.locator(".sign-in")).to_be_visible()
    assert page.evaluate("sessionStorage.length") == 0
    sign_in(desk, "guest")  # The provider asks again, though it still knows Ana.
    expect(page.get_by_role("alert")).to_contain_text("guest@example.com is signed in, but no rule")
    assert page.evaluate("sessionStorage.length") == 0
    sign_in(desk, "mei")
    expect(desk.main).to_contain_text("Lyon")
    expect(page.get_by_role("navigation")).to_have_count(0)


def test_an_expired_token_is_renewed_until_the_provider_says_no(desk, provider):
    page = desk.page
    desk.open("playground")
    sign_in(desk, "ana")
    expire(desk, provider)
    exchanges = provider.requests("/token")
    desk.open("customer", subject="user:4711")
    expect(desk.main).to_contain_text("Lyon")
    assert provider.requests("/token") == exchanges + 1

    provider.configure(accounts={"ana": {"groups": []}})
    expire(desk, provider)
    desk.press("Validity")
    expect(page.get_by_role("alert")).to_contain_text("no rule")
    expect(page.locator(".sign-in")).to_be_visible()

    provider.configure(refresh=False)
    desk.press("Sign in with localhost")  # The provider still knows her.
    expect(page.locator(".identity")).to_contain_text("ana@example.com")
    desk.settle()
    expire(desk, provider)
    desk.follow("Receipts")
    expect(page.locator(".sign-in").get_by_role("alert")).to_contain_text("The token has expired")


def test_a_sign_in_that_fails_says_why(desk, provider, company):
    page, alert = desk.page, desk.page.get_by_role("alert")
    desk.open()
    sign_in(desk, "", "Cancel")
    expect(alert).to_have_text("The provider did not sign you in: The person cancelled")
    page.goto(f"{company.url}/?code=theirs&state=theirs")
    expect(alert).to_contain_text("did not begin in this tab")
    assert page.url == f"{company.url}/"
    page.get_by_label("API key").fill(OPERATOR)
    desk.press("Sign in")
    expect(page.locator(".identity")).to_contain_text("Operator")


def test_an_admin_makes_and_revokes_keys_that_expire(desk, operator):
    page = desk.page
    brief = operator.admin.create_key("agent", label="brief", expires_in="1s")
    desk.open("operations", tab="keys")
    sign_in(desk, "ana")
    desk.press("Make a key")
    page.get_by_label("Label").fill("<b>bots</b>")
    page.get_by_label("Expires in").fill("soon")
    desk.press("Make a key", desk.dialog)
    expect(desk.dialog.get_by_role("alert")).to_contain_text("as in 90m")
    page.get_by_label("Expires in").fill("30d")
    page.get_by_label("Grants").fill("tenant:read, sensitive:*")
    desk.press("Make a key", desk.dialog)
    secret = page.get_by_role("dialog", name="Copy the key").get_by_label("API key").input_value()
    time.sleep(max(0, (brief.expires_at - datetime.now(UTC)).total_seconds()))
    desk.answer("Done")
    made = operator.admin.keys()[-1]
    assert secret.startswith(made.id) and made.grants == ["sensitive:*", "tenant:read"]
    assert made.expires_at - made.created_at == timedelta(days=30)
    expect(desk.row("<b>bots</b>")).to_contain_text("Active")
    expect(desk.row("brief")).to_contain_text("Expired")

    desk.sign_in(secret)
    expect(page.locator(".identity")).to_contain_text("The key expires")
    desk.sign_in(brief.secret)
    expect(page.get_by_role("alert")).to_contain_text(f"{brief.id} expired at")
    desk.open("operations", tab="keys", key=OPERATOR)
    desk.press("Revoke", desk.row("<b>bots</b>"))
    desk.answer("Revoke")
    expect(desk.row("<b>bots</b>")).to_contain_text("Revoked")
