"""By keyboard, on a phone, in Chinese, on paper, and when things are slow, large or broken."""

from playwright.sync_api import expect

from afterlog import Memory

NORA = {"subject": "user:nora"}


def tab_to(page, target):
    expect(target).to_be_visible()
    element = target.element_handle()
    for _ in range(120):
        if element.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"The keyboard does not reach {target}")


def test_a_fact_is_found_and_retracted_by_keyboard_alone(console, memory, agent_key):
    page, keyboard = console.page, console.page.keyboard
    memory.add("I live in Lyon", user="keys")
    memory.add("I moved to Ghent", user="keys")
    console.open(key=agent_key)
    keyboard.type("keys\n")
    tab_to(page, console.card("Matches").get_by_role("link"))
    keyboard.press("Enter")

    tab_to(page, page.get_by_role("slider"))
    keyboard.press("Home")
    expect(console.row("Lyon")).to_be_visible()
    expect(console.main).not_to_contain_text("Ghent")
    keyboard.press("End")
    tab_to(page, page.locator("summary", has_text="Ghent"))
    keyboard.press("Enter")
    retract = page.get_by_role("button", name="Retract")
    tab_to(page, retract)
    keyboard.press("Enter")
    keyboard.press("Escape")
    expect(retract).to_be_focused()
    expect(retract).not_to_have_attribute("aria-disabled", "true")
    keyboard.press("Enter")
    expect(console.dialog.get_by_role("button", name="Retract")).to_be_focused()
    keyboard.press("Enter")
    expect(page.locator("summary", has_text="Ghent")).to_contain_text("Retracted")
    assert [fact.value for fact in memory.facts(user="keys")] == ["Lyon"]


def test_staff_notes_are_shown_when_asked_for(console, memory, agent_key):
    note = {"role": "note", "content": "Likely fraud", "name": "Ann"}
    memory.add(["Where is my refund?", note], user="noted")
    console.open("customer", key=agent_key, subject="user:noted")
    messages = console.card("Messages")
    expect(messages).to_contain_text("Where is my refund?")
    expect(messages).not_to_contain_text("Likely fraud")
    messages.get_by_label("Staff notes").check()
    expect(messages.locator("li", has_text="Likely fraud")).to_contain_text("Staff note")
    console.open("own", subject="user:noted")
    expect(console.main).not_to_contain_text("Likely fraud")


def test_every_page_fits_a_phone_in_chinese(console, memory):
    page = console.page
    page.set_viewport_size({"width": 360, "height": 740})
    console.sign_in("operator")
    console.press("中文")
    expect(page.locator("html")).to_have_attribute("lang", "zh-CN")
    receipt = memory.audit.receipts(user="wei").items[0].receipt
    for name, parameters, words in [
        ("", {}, "最近活跃"),
        ("customer", NORA, "邮箱"),
        ("customer", {"subject": "user:priya", "tab": "conversations"}, "visitor-7f3a"),
        ("customer", {**NORA, "tab": "validity"}, "14 Old Mill Lane"),
        ("customer", {"subject": "user:wei", "tab": "relations"}, "女朋友"),
        ("receipts", {}, "查看回复"),
        ("receipt", {"id": receipt}, "哈希链校验通过"),
        ("playground", NORA, "生成上下文"),
        ("review", {"tab": "promises"}, "标为已兑现"),
        ("review", {"tab": "unsure"}, "存疑事实"),
        ("teaching", {}, "以上是全部变化"),
        ("operations", {}, "节省的 Token"),
        ("operations", {"tab": "generations"}, "线上"),
        ("operations", {"tab": "erasures"}, "整个客户"),
        ("operations", {"tab": "quarantine"}, "隔离区为空"),
        ("own", NORA, "您的资料"),
    ]:
        console.open(name, **parameters)
        expect(console.main).to_contain_text(words)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, (name, parameters)


def test_the_theme_follows_the_system_until_switched_and_paper_is_light(console, memory):
    page = console.page

    def is_dark():
        colour = page.locator(".card").first.evaluate("e => getComputedStyle(e).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0]) < 128

    receipt = memory.audit.receipts(user="nora", call="context").items[0].receipt
    console.open("receipt", id=receipt, key="auditor")
    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.emulate_media(color_scheme="light")
    console.press("Switch between light and dark")
    page.reload()
    console.settle()
    assert is_dark()

    page.emulate_media(media="print")
    assert not is_dark()
    expect(page.get_by_role("navigation")).to_be_hidden()
    exact = page.locator(".exact")
    assert exact.text_content() == memory.replay(receipt).text
    assert exact.evaluate("element => element.scrollHeight === element.clientHeight")


def test_a_long_history_is_paged_both_ways(console, memory, agent_key):
    page, messages = console.page, console.page.locator(".message > p")
    turns = [f"Line {n}" for n in range(500)]
    turns[200] = "🙂🙂 Sorry, I live in Lyon"
    memory.add(turns, user="talker", session="s")
    console.open("customer", subject="user:talker", key=agent_key)
    expect(messages).to_have_text(turns[-40:])
    console.press("Earlier messages")
    expect(messages).to_have_text(turns[-80:])

    console.row("Lyon").click()
    expect(messages).to_have_text(turns[181:220])
    expect(page.locator(".found mark")).to_have_text("Lyon")
    expect(page.locator(".found")).to_be_in_viewport()
    console.press("Later messages")
    expect(messages).to_have_text(turns[181:260])


def test_loading_failing_and_finding_nothing_each_say_so(console):
    page, held = console.page, []
    console.sign_in("admin")
    page.route("**/v1/tenant/customers", lambda route: held.append(route), times=1)
    with page.expect_request("**/v1/tenant/customers"):
        console.follow("Customers")
    expect(page.get_by_role("status", name="Loading")).to_be_visible()
    while not held:
        page.evaluate("new Promise(requestAnimationFrame)")
    held[0].abort()
    expect(page.get_by_role("alert")).to_contain_text("The server cannot be reached")
    console.press("Try again")
    expect(console.card("Recently active")).to_contain_text("Nora Lindqvist")

    page.get_by_role("searchbox").fill("nobody@nowhere.example")
    console.press("Find")
    expect(console.main).to_contain_text("Nobody matches")
    console.follow("Customers")
    expect(console.card("Recently active")).to_be_visible()
    expect(page).to_have_title("Customers · Afterlog")
    console.open("receipt", id="nonsense")
    expect(page.get_by_role("alert")).to_contain_text("not a receipt's id")
    console.open("no-such-page")
    expect(console.main).to_contain_text("There is no such page")


def test_a_key_is_told_of_its_own_tenant_and_withholding_is_no_empty_recall(shop, memory):
    memory.admin.create_tenant("clinic")
    clinic = memory.using(tenant="clinic")
    clinic.sensitive.withhold("contact")
    clinic.add("I live in Lyon. My email is kim@example.com", user="kim")
    with Memory(shop.url, api_key=clinic.admin.create_key("admin").secret) as admin:
        assert "withheld from you" in admin.context("I live in Lyon", user="kim").text
        health = admin.monitor.health()
        assert (health.contexts, health.empty, admin.monitor.pulse().records) == (1, 0, None)


def test_the_charts_keep_asking_and_say_when_they_cannot(console, memory):
    page = console.page
    memory.facts(user="nora")
    console.open("operations", key="auditor")
    expect(console.card("Latency").locator("path.line")).to_have_count(2)
    expect(console.main).not_to_contain_text("Records in the log")  # They are every tenant's.
    page.route("**/v1/monitor/pulse", lambda route: route.abort())
    stopped = page.get_by_text("The charts have stopped")
    stopped.wait_for()
    page.unroute("**/v1/monitor/pulse")
    stopped.wait_for(state="detached")
