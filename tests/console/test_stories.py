"""What people come to the console to do."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from afterlog import Memory, verify_offline

OLD, NEW = "14 Old Mill Lane", "82 Harbour Street"


def values(memory, user, **filters):
    return [fact.value for fact in memory.facts(user=user, **filters)]


def downloaded(console, button):
    with console.page.expect_download() as download:
        console.press(button)
    return download.value.path().read_text()


def test_an_auditor_finds_why_the_agent_quoted_an_old_address(console):
    page = console.page
    console.open()
    page.get_by_label("API key").fill(console.shop.keys["auditor"])
    console.press("Sign in")
    page.get_by_role("searchbox").fill("ord-482913")
    console.press("Find")
    console.follow("Nora Lindqvist", console.card("Matches"))
    expect(console.card("Facts")).to_contain_text(NEW)

    reply = page.locator(".message", has_text=f"It will go to {OLD}")
    console.follow("What the agent was given", reply)
    expect(console.card("Query")).to_contain_text("Which address will it go to?")
    expect(console.main).to_contain_text("byte for byte")
    expect(console.main).to_contain_text("The chain verifies")
    expect(console.card("Tokens by section")).to_contain_text("of 700")
    given = console.card("What the agent was given")
    address = given.get_by_role("listitem").filter(has_text=f"address: {OLD}")
    expect(address).to_contain_text("Replaced from")
    expect(given).not_to_contain_text(NEW)

    console.follow("Source", address)
    expect(page.locator(".found mark")).to_contain_text(OLD)
    expect(page.locator(".time-travel")).to_contain_text("As known on")
    expect(console.main).not_to_contain_text(NEW)  # She had not said yet that she had moved.
    expect(page.locator(".heading")).to_contain_text("3 conversations")

    console.press("Back to now")
    expect(page.locator(".heading")).to_contain_text("5 conversations")
    expect(console.row(OLD).first).to_contain_text("Replaced by")
    console.follow(NEW, console.row(OLD).first)
    expect(page.locator(".found")).to_contain_text(f"My new address is {NEW}")
    expect(page.locator(".story")).to_contain_text(f"It replaced{OLD}")


def test_a_lead_corrects_a_fact_and_sees_the_next_context_change(console, memory):
    page = console.page
    memory.add("My address is 3 Wrong Road, York", user="dana", session="first")

    def known_facts():
        console.follow("Try a query")
        page.get_by_label("Query").fill("Where should the parcel go?")
        console.press("Build the context")
        return page.locator(".served", has=page.get_by_role("heading", name="Facts"))

    console.open("customer", subject="user:dana", key="admin")
    expect(known_facts()).to_contain_text("3 Wrong Road")
    console.follow("Source", page.locator(".served li", has_text="address: 3 Wrong"))
    console.press("Correct")
    page.get_by_label("The right value").fill("8 Right Road")
    console.answer("Save")
    expect(console.card("Facts")).to_contain_text("8 Right Road")

    facts = known_facts()
    expect(facts).to_contain_text("8 Right Road")
    expect(facts).not_to_contain_text("3 Wrong Road")
    assert memory.audit.receipts(user="dana").items == []  # Looking told no agent anything.
    (fact,) = memory.facts(user="dana")
    actor = memory.audit.lineage(fact.id, user="dana").steps[0].actor
    assert actor.human and console.shop.keys["admin"].startswith(actor.key)


@pytest.fixture
def own_memory(empty_store):
    with Memory(empty_store.url) as memory:
        yield memory


def test_an_admin_of_the_store_reviews_a_reprocess_and_promotes_it(
    console, empty_store, own_memory
):
    page, memory, console.shop = console.page, own_memory, empty_store
    memory.add("The label reads BIN/4/TOP", user="sam")
    memory.context("Which shelf label?", user="sam", session="later")
    console.open("operations", tab="generations")
    console.press("Reprocess")
    page.get_by_label("Rules").fill("[rules.entities.shelf]\npattern = '('")
    console.press("Start")
    expect(console.dialog.get_by_role("alert")).to_contain_text("rules.entities.shelf.pattern")
    page.get_by_label("Rules").fill("[rules.entities.shelf]\npattern = 'BIN/\\d/[A-Z]+'")
    console.answer("Start")

    number = memory.generations.list()[-1].number
    built = page.get_by_role("row").filter(has=page.get_by_text(str(number), exact=True))
    console.press("Review changes", built)
    expect(console.card("Examples")).to_contain_text("The label reads BIN/4/TOP")
    expect(console.card("What agents would have been told")).to_contain_text("shelf: BIN/4/TOP")
    assert values(memory, "sam") == []

    console.press(f"Promote generation {number}")
    console.answer("Promote")
    expect(built).to_contain_text("Live")
    assert values(memory, "sam") == ["BIN/4/TOP"]

    console.press("Roll back")
    expect(console.dialog).to_contain_text(f"Roll back to generation {number - 1}?")
    console.answer("Roll back")
    expect(built).to_contain_text("Kept")
    expect(page.get_by_role("button", name="Roll back")).to_have_count(0)
    assert values(memory, "sam") == []

    console.press("Drop", built)
    console.answer("Drop")
    expect(page.get_by_text(f"Generation {number} has been dropped.")).to_be_visible()
    assert number not in [each.number for each in memory.generations.list()]


def test_a_customer_corrects_and_forgets_on_a_page_of_their_own(console, memory):
    page = console.page
    memory.add(["I'm allergic to peanuts", "I live in Lyon"], user="ines", session="s1")
    memory.remember("status", "shipped", about="order:A1", kind="state", user="ines")
    memory.remember("card", [2**60 + 1, 1.0], user="ines")
    console.open("operations", key=memory.admin.create_key("agent", user="ines").secret)
    expect(page.get_by_role("heading", level=1)).to_have_text("What we remember about you")
    expect(page.get_by_role("navigation")).to_have_count(0)
    expect(console.row("shipped").get_by_role("button")).to_have_text(["Forget"])

    console.press("Correct", console.row("peanuts"))
    page.get_by_label("The right value").fill("walnuts")
    console.answer("Save")
    assert values(memory, "ines", attribute="allergy") == ["walnuts"]  # It holds many values.
    (corrected,) = memory.facts(user="ines", attribute="allergy")
    assert (corrected.source, corrected.basis) == ("user", "stated")

    expect(console.row("walnuts")).to_be_visible()
    console.press("Forget", console.row("Lyon"))
    console.answer("Cancel")
    assert "Lyon" in values(memory, "ines")
    console.press("Forget", console.row("Lyon"))
    console.answer("Forget")
    expect(console.row("Lyon")).to_have_count(0)

    copy = downloaded(console, "Download")
    assert "walnuts" in copy and "Lyon" not in copy  # The message has gone with the fact.
    assert str(2**60 + 1) in copy
    console.press("Stop remembering")
    expect(console.main).to_contain_text("We are not remembering anything new")
    expect(console.row("walnuts").get_by_role("button")).to_have_text(["Forget"])
    assert memory.add("I live in Ghent", user="ines").opted_out


def test_a_lead_works_through_the_review_queue(console, memory):
    page = console.page
    memory.remember("plan", "upcoming", valid_from="2100-01-01T00:00Z", user="tomas")
    console.open("review", key="admin")
    expect(console.row("amara")).to_contain_text("Holds now+44 20 7946 0958")
    expect(console.row("upcoming")).to_have_count(0)
    console.press("Confirm", console.row("amara"))
    expect(console.row("amara")).to_contain_text("Confirmed for amara")
    assert values(memory, "amara", attribute="phone") == ["+447700900461"]

    console.turn_to("Overdue promises")
    console.press("Mark fulfilled", console.row("jute rug"))
    expect(console.row("jute rug")).to_contain_text("Marked as fulfilled for tomas")
    promises = memory.facts(user="tomas", kind="commitment")
    assert [fact.state for fact in promises if "jute" in fact.value] == ["fulfilled"]

    console.turn_to("Lessons")
    console.press("Share", console.row("Read the address back"))
    page.get_by_label("The words to share").fill("Read the address back first.")
    console.answer("Share")
    shared = memory.facts(subject="shared:lessons")
    assert [fact.value for fact in shared] == ["Read the address back first."]

    console.turn_to("Feedback")
    console.follow("Open the receipt", console.row("club card"))
    expect(console.card("Query")).to_contain_text("points on my club card")


def test_an_admin_exports_a_customer_and_erases_them(console, memory):
    page = console.page
    memory.add({"role": "user", "content": "I live in Turku", "id": "m1"}, user="anon", session="a")
    memory.link("anon", user="eero")
    memory.add("I work at Norvik", user="eero", session="b")
    memory.remember("plan", 'a "1.0" \\', user="eero")
    receipt = memory.context("Where do I live?", user="eero", session="c").receipt
    console.open("customer", subject="user:eero", key="admin")
    bundle = json.loads(downloaded(console, "Export"))
    assert bundle["subject"] == "user:eero" and verify_offline(bundle).ok

    with page.expect_request("**/v1/forget") as asked:
        console.press("Forget", page.locator(".message", has_text="Turku"))
        console.answer("Forget")
    assert asked.value.post_data_json["subject"] == "user:eero"
    console.open("receipt", id=receipt)
    expect(console.card("What the agent was given")).to_contain_text("Redacted")
    expect(console.main).not_to_contain_text("Turku")
    expect(console.main).not_to_contain_text("byte for byte")

    console.open("customer", subject="user:eero")
    console.press("Erase")
    page.get_by_label("Type eero to confirm").fill("eer")
    console.press("Erase", console.dialog)
    expect(console.dialog.get_by_role("alert")).to_contain_text("not the customer's id")
    assert len(memory.history(user="eero")) == 1
    page.get_by_label("Type eero to confirm").fill("eero")
    console.answer("Erase")
    expect(console.main).to_contain_text("No messages or facts")
    expect(console.main.get_by_role("button")).to_have_text(["Export", "Erase"])
    assert memory.history(user="eero") == []
    console.open("operations", tab="erasures")
    expect(page.locator("tbody tr").first).to_contain_text("A whole customer")


def test_a_visitor_is_unlinked_and_an_id_that_cannot_be_typed_is_erased(console, memory):
    page, user = console.page, "ida  berg "
    memory.add("I live in Oulu", user="guest-7", session="a")
    memory.link("guest-7", user=user)
    memory.add("I work at Norvik", user=user, session="b")
    console.open("customer", subject=f"user:{user}", key="admin")
    console.turn_to("Conversations")
    console.press("Unlink")
    console.answer("Unlink")
    expect(console.card("Linked visitors")).to_have_count(0)
    assert values(memory, user) == ["Norvik"]

    console.press("Erase")
    page.get_by_label("to confirm").fill("ida berg")
    console.answer("Erase")
    assert (values(memory, user), values(memory, "guest-7")) == ([], ["Oulu"])


def test_a_correction_does_not_overwrite_one_made_meanwhile(console, memory, agent_key):
    fact = memory.remember("plan", "basic", user="kai")
    console.open("customer", subject="user:kai", fact=fact.id, key=agent_key)
    console.press("Correct")
    memory.remember("plan", "family", user="kai")
    console.page.get_by_label("The right value").fill("gold")
    console.press("Save")
    expect(console.dialog.get_by_role("alert")).to_contain_text("Nothing was changed")
    assert values(memory, "kai") == ["family"]

    memory.add("I live in Lyon", user="kai")
    (home,) = memory.facts(user="kai", attribute="home")
    console.open("customer", subject="user:kai", fact=home.id)
    console.press("Correct")
    memory.add("I moved to Ghent", user="kai")  # A customer's word leaves the version as it is.
    console.press("Save")
    expect(console.dialog.get_by_role("alert")).to_contain_text("Nothing was changed")
    assert values(memory, "kai", attribute="home") == ["Ghent"]


def test_a_correction_changes_the_value_and_nothing_else(console, memory, agent_key):
    page, now = console.page, datetime.now(UTC)
    dates = {"valid_from": now + timedelta(days=2), "valid_to": now + timedelta(days=9)}
    details = {"floor": "2", "phone": "[withheld: contact]"}
    dated = memory.remember("stay", "Oslo", importance=9, details=details, **dates, user="lea")
    lapsing = memory.remember("coupon", "A1", ttl="3d", user="lea")
    memory.remember("refund", "a lamp", kind="request", state="open", user="lea")
    console.open("customer", subject="user:lea", fact=dated.id, key=agent_key)

    def correct(value):
        page.get_by_label("The right value").fill(value)
        console.answer("Save")
        expect(page.locator("summary", has_text=value)).to_be_visible()
        console.settle()
        return next(f for f in memory.facts(user="lea", history=True) if f.value == value)

    console.press("Correct")
    page.get_by_label("The right value").fill("Near [withheld: contact]")
    console.press("Save")
    expect(console.dialog.get_by_role("alert")).to_contain_text("withheld from your key")
    stay = correct("Bergen")
    assert (stay.valid_from, stay.valid_to) == tuple(dates.values())
    assert (stay.importance, stay.details) == (9, {"floor": "2"})

    page.locator("summary", has_text="A1").click()
    console.press("Correct")
    assert abs(correct("B2").expires_at - lapsing.expires_at) < timedelta(minutes=5)

    page.locator("summary", has_text="a lamp").click()
    offered = console.row("a lamp").get_by_role("button")
    expect(offered).to_have_text(["Mark fulfilled", "Confirm", "Retract", "Forget"])
