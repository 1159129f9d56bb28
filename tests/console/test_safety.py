"""Stored text stays text, and only a key that may change memory does."""

import httpx
import pytest
from playwright.sync_api import Error, expect

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>&amp;#?/'
LINK = "javascript:document.title=1"
POST = """async ([url, body, headers, mode]) =>
    (await fetch(url, { method: "POST", body: JSON.stringify(body), headers, mode,
        credentials: "include" })).status"""


def test_markup_in_any_text_or_id_shows_as_text(console, memory):
    page, subject = console.page, f"user:{MARKUP}"
    bot, own = memory.using(agent=MARKUP), {"user": MARKUP, "session": MARKUP}
    bot.add({"role": "user", "content": MARKUP, "id": MARKUP, "name": MARKUP}, **own)
    details = {"details": {MARKUP: MARKUP}, "reference": LINK}
    fact = bot.remember(MARKUP, MARKUP, about=MARKUP, **details, **own)
    bot.remember("lesson", MARKUP, kind="lesson", **own)
    bot.add({"role": "assistant", "content": "Noted", "receipt": LINK}, **own)
    receipt = bot.context(MARKUP, **own).receipt
    bot.feedback(receipt, "wrong", comment=MARKUP)
    example = memory.teaching.add(MARKUP, MARKUP, MARKUP, user=MARKUP)
    console.open(key="admin")
    console.follow(MARKUP)
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)

    def check():
        expect(console.main.locator(".card", has_text=MARKUP).first).to_be_visible()
        expect(console.main.locator("img, script, [href^=javascript]")).to_have_count(0)
        assert (title := page.title()).endswith("Afterlog") and MARKUP not in title

    views = ["Conversations", "Validity", "Relations", "Receipts"]
    for name, parameters, tabs in [
        ("customer", {"subject": subject, "fact": fact.id}, views),
        ("receipt", {"id": receipt}, []),
        ("review", {"tab": "lessons"}, ["Feedback"]),
        ("own", {"subject": subject}, []),
        ("teaching", {}, []),
    ]:
        console.open(name, **parameters)
        check()
        for tab in tabs:
            console.turn_to(tab)
            check()
    memory.teaching.remove(example.id, user=MARKUP)


def test_the_browser_itself_refuses_markup_and_inline_script(console):
    with pytest.raises(Error, match="TrustedHTML"):
        console.page.evaluate("document.body.innerHTML = '<b>bold</b>'")
    policy = httpx.get(console.shop.url, trust_env=False).headers["Content-Security-Policy"]
    assert "default-src 'none'; script-src 'self';" in policy and "unsafe" not in policy
    assert "frame-ancestors 'none'" in policy


def test_only_the_consoles_own_files_are_public(shop):
    with httpx.Client(base_url=shop.url, trust_env=False) as http:
        script = http.get("/console/js/main.js")
        assert script.headers["Content-Type"].startswith("text/javascript")
        again = http.get("/console/js/main.js", headers={"If-None-Match": script.headers["ETag"]})
        assert again.status_code == 304
        for path in ("/console/%2e%2e/routes.py", "/console/js", "/console/"):
            assert http.get(path).status_code == 404


def test_an_auditor_is_offered_no_change_and_can_make_none(console, memory):
    page, key = console.page, console.shop.keys["auditor"]
    (fact,) = memory.facts(user="nora", attribute="address")

    def check():
        expect(console.row("").first).to_be_visible()
        offered = " ".join(console.main.locator("button").all_inner_texts())
        changes = "Correct Confirm Retract Forget Erase Unlink Mark Share Stop Reprocess Drop"
        changes += " Teach Misread Apply Remove Wrong"
        assert not set(changes.split()) & set(offered.split()), (page.url, offered)

    console.open("customer", subject="user:nora", fact=fact.id, key="auditor")
    expect(page.locator(".story")).to_contain_text("Who was told this")
    check()
    for name, parameters in [
        ("customer", {"subject": "user:priya", "tab": "conversations"}),
        ("own", {"subject": "user:nora"}),
        ("operations", {"tab": "generations"}),
        ("teaching", {}),
        ("review", {"tab": "promises"}),
    ]:
        console.open(name, **parameters)
        check()
    console.turn_to("Lessons")
    check()

    body, headers = {"user": "nora", "id": fact.id}, {"Authorization": f"Bearer {key}"}
    assert page.evaluate(POST, ["v1/retract", body, headers, "cors"]) == 403
    assert memory.facts(user="nora", attribute="address") == [fact]


def test_another_site_cannot_use_the_key_of_a_tab_that_is_signed_in(console, memory):
    page, url = console.page, console.shop.url
    console.sign_in("admin")
    assert "key=" not in page.url and page.context.cookies() == []
    page.goto(url.replace("127.0.0.1", "localhost") + "/healthz")  # Another site, to a browser.
    body = {"user": "nora", "attribute": "forged", "value": "yes"}
    with page.expect_response("**/v1/remember") as answer:
        page.evaluate(POST, [f"{url}/v1/remember", body, {}, "no-cors"])
    assert answer.value.status == 401
    assert memory.facts(user="nora", attribute="forged") == []


def test_a_bad_key_is_refused_and_a_revoked_one_is_signed_out(console, memory):
    page, key = console.page, memory.admin.create_key("agent")
    console.open("customer", subject="user:wei")
    for typed, reason in (("密钥", "not an API key"), (key.secret[:-1], "not one of this store's")):
        page.get_by_label("API key").fill(typed)
        console.press("Sign in")
        expect(page.get_by_role("alert")).to_contain_text(reason)
    page.get_by_label("API key").fill(key.secret)
    console.press("Sign in")
    console.row("13800138000").click()  # The page that the link named.
    expect(page.locator(".story")).to_contain_text("Where it came from")
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_count(2)

    memory.admin.revoke_key(key.id)
    console.press("Validity")
    expect(page.get_by_label("API key")).to_be_visible()
    assert page.evaluate("sessionStorage.length") == 0


def test_the_operators_link_to_a_receipt_names_its_tenant(console, memory):
    other = memory.using(tenant="别家")
    other.add("I live in Porto", user="nora")
    receipt = other.context("Where?", user="nora").receipt
    console.open("receipt", id=receipt, key="operator")
    expect(console.main).to_contain_text("There is no such receipt")
    console.open("receipt", id=receipt, tenant="别家")
    expect(console.card("The exact text")).to_contain_text("Porto")
    expect(console.card("Details")).to_contain_text("tenant=%E5%88%AB%E5%AE%B6")
