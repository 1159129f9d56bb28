"""What is there can be found, and what is shown is so."""

import re

from playwright.sync_api import expect


def test_a_customer_is_found_by_name_and_back_keeps_the_search(console, tenant):
    page, memory = console.page, tenant.memory
    memory.remember("name", "José García", user="c-17")
    memory.using(agent="bot", version="2.1").context("Hello?", user="c-17")
    console.open(key=tenant.key)
    page.get_by_role("searchbox").fill("garcia jose ")
    console.press("Find")
    console.follow("José García", console.card("Matches"))
    expect(page.get_by_role("heading", level=1)).to_have_text("José García")
    page.go_back()
    expect(console.card("Matches")).to_contain_text("José García")
    expect(page.get_by_role("searchbox")).to_have_value("garcia jose")
    assert "garcia" not in page.url + str(page.evaluate("history.state"))

    console.follow("Receipts")
    page.get_by_label("Customer or receipt id").fill("c-17 ")
    page.get_by_label("Agent").fill("bot 2.1")
    console.press("Filter")
    page.wait_for_url(re.compile("subject=user%3Ac-17&agent"))
    console.settle()
    expect(console.row("bot 2.1")).to_have_count(1)

    console.follow("Playground")
    page.get_by_label("Customer id").fill("c-71")
    console.press("Build the context")
    expect(console.main).to_contain_text("Nothing is stored under c-71")
    page.get_by_label("Customer id").fill(" c-17")
    console.press("Build the context")
    expect(console.card("The exact text")).to_contain_text("José García")


def test_a_receipt_leads_to_each_kind_of_source_and_says_when_it_is_erased(console, tenant):
    page, memory, here = console.page, tenant.memory, {"user": "mei", "session": "s"}
    memory.policies.put("refunds", "Refunds take 14 days", always=True)
    memory.set_state({"basket": "two lamps"}, **here)
    memory.sessions.update_task("Collect the sofa", **here)
    memory.record("refund_approved", {"refund": "R17"}, user="mei", session="earlier")
    receipt = memory.context("Was refund R17 approved?", **here).receipt
    console.sign_in(tenant.key)
    for words in ("Refunds take 14 days", "two lamps", "Collect the sofa", "R17"):
        console.open("receipt", id=receipt)
        console.follow("Source", page.locator(".served li", has_text=words).first)
        expect(page.locator(".found")).to_contain_text(words)

    job = memory.erase(user="mei")
    console.open("receipt", id=receipt)
    expect(console.main).to_contain_text("This receipt has been erased")
    expect(console.main).to_contain_text(job.id)


def test_erasures_name_their_job_and_requester_and_count_once(console, tenant):
    memory = tenant.memory
    memory.add(["One", "Two"], user="guest", session="a")
    memory.link("guest", user="mei")
    memory.add("Three", user="mei", session="b")
    job = memory.using(agent="dpo").erase(user="mei")
    console.open("operations", tab="erasures", key=tenant.key)
    expect(console.row("A whole customer")).to_contain_text(re.compile(f"{job.id}.*dpo"))
    expect(console.page.locator("td[data-label=Messages]")).to_have_text(["3", "–"])


def test_feedback_is_marked_as_handled(console, tenant):
    memory = tenant.memory
    memory.feedback(memory.context("Hello?", user="mei").receipt, "missed", comment="No address")
    console.open("review", tab="feedback", key=tenant.key)
    console.press("Mark handled")
    expect(console.row("No address")).to_contain_text("Handled for mei")
    expect(console.page.locator(".tabs button", has_text="Feedback")).to_have_text("Feedback0")
    console.press("Undo")
    expect(console.page.locator(".tabs button", has_text="Feedback")).to_have_text("Feedback1")


def test_values_summaries_items_and_errors_are_in_chinese(console, tenant):
    page, memory = console.page, tenant.memory
    reply = {"role": "assistant", "content": "我会给您补发一个。"}
    memory.add(["我要退款", reply, "我的邮箱是 li@qq.com", "我对花生过敏"], user="li", session="s")
    console.sign_in(tenant.key)
    console.press("中文")
    expect(page.locator("html")).to_have_attribute("lang", "zh-CN")

    def english(within):
        return re.findall("[A-Za-z]{3,}", " ".join(within.all_inner_texts()).replace("com", ""))

    console.open("customer", subject="user:li")
    expect(console.row("承诺")).to_contain_text("补发")
    console.row("li@qq.com").click()
    console.press("更正")
    console.dialog.get_by_role("textbox").fill("没有")
    console.press("保存")
    expect(console.dialog.get_by_role("alert")).to_contain_text("请输入邮箱地址")
    console.open("customer", subject="user:li", tab="conversations")
    assert english(page.locator(".rows .words")) == []
    console.open("playground", subject="user:li")
    page.locator("[name=query]").fill("退款")
    console.press("生成上下文")
    expect(page.locator(".served").first).to_be_visible()
    assert english(page.locator(".served .words")) == []


def test_the_figures_agree_with_the_list_and_move(console, tenant):
    page, memory = console.page, tenant.memory
    memory.add("I want a refund", user="guest", session="a")
    memory.link("guest", user="mei")
    memory.add("I live in Lyon", user="mei", session="b")
    memory.remember("return_days", 14, subject="shared:faq")
    memory.sync()
    console.open("operations", key=tenant.key)
    expect(page.locator(".figure", has_text="Customers")).to_have_text("Customers1")
    memory.add("Hello", user="mei", session="b")
    expect(page.locator(".figure", has_text="Messages")).to_have_text("Messages3")

    def with_a_finished_build(route):
        status = route.fetch().json()
        built = status["generations"][0] | {"number": 9, "status": "building"}
        route.fulfill(json=status | {"generations": [built]})

    page.route("**/v1/status", with_a_finished_build)
    console.turn_to("Generations")
    expect(console.row("9")).to_contain_text("Ready for review")

    console.open("playground", subject="user:mei", budget=30)
    console.press("Build the context")
    expect(console.card("Left out")).to_contain_text("About: refund")
    page.get_by_label("Query").fill("Will it rain on the marathon route through Lyon on Sunday?")
    console.press("Build the context")
    expect(console.card("Left out")).to_contain_text("a weak match may outscore")


def test_the_past_stays_in_the_past_and_a_correction_opens_the_new_value(console, tenant):
    page, memory = console.page, tenant.memory
    memory.add("I live in Lyon", user="mei")
    memory.add("I moved to Ghent", user="mei")
    console.open("customer", subject="user:mei", key=tenant.key)
    with page.expect_download() as download:
        console.press("Export")
    assert re.fullmatch(r"afterlog-export-mei-[\d-]{17}\.json", download.value.suggested_filename)
    console.row("Ghent").click()
    console.press("Correct")
    page.get_by_label("The right value").fill("Bruges")
    console.answer("Save")
    expect(page.locator("details[open] summary")).to_contain_text("Bruges")

    page.get_by_role("slider").press("Home")
    expect(page.locator(".heading .actions > *")).to_have_text(["Try a query"])
    console.follow("Try a query")
    console.press("Build the context")
    expect(console.card("The exact text")).to_contain_text("home: Lyon")
    expect(console.main).not_to_contain_text("Bruges")


def test_a_mistyped_tenant_is_refused_and_the_header_keeps_its_words_whole(console):
    page = console.page
    page.set_viewport_size({"width": 320, "height": 568})
    console.sign_in("operator")
    for words in page.locator(".identity > *").all():
        assert words.bounding_box()["height"] < 20
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    page.get_by_title("Switch tenant").click()
    page.get_by_label("Tenant", exact=True).fill("defualt")
    console.press("Switch", console.dialog)
    expect(console.dialog.get_by_role("alert")).to_contain_text("no tenant called defualt")
