"""Teaching, the quarantine and certificates, on an embedded store and on a fleet."""

import json
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from afterlog.errors import ForbiddenError
from afterlog.projections.fold.fold import Fold
from afterlog.streams.events import Actor
from afterlog.streams.events.messages import LoggedMessage, MessagesAdded
from afterlog.streams.log.port import Record
from tests.http.conftest import OPERATOR, keyed_server, start_server  # noqa: F401

only_embedded = pytest.mark.parametrize("keyed_server", ["embedded"], indirect=True)

_SELECT = """(element, words) => {
    const [text, start] = [element.firstChild, element.textContent.indexOf(words)];
    getSelection().setBaseAndExtent(text, start, text, start + words.length);
}"""


@pytest.fixture
def server(keyed_server, console):  # noqa: F811
    console.shop = SimpleNamespace(url=keyed_server.url, keys={"operator": OPERATOR})
    return keyed_server


@pytest.fixture
def memory(server):
    """In place of the shop's, so that `tenant` is one of this store's."""
    with server.memory(OPERATOR) as memory:
        yield memory


def plans(memory):
    return {f.customer[5:]: f.value for f in memory.tenant.facts(attribute="mobile_plan").items}


def test_a_new_attribute_is_taught_previewed_applied_and_rolled_back(console, tenant):
    page, memory, dialog = console.page, tenant.memory, console.dialog
    said = {
        "ann": "😀 I'm on the Flex 20 plan",
        "bob": "My plan is Unlimited Plus",
        "cat": "We are on the Family Share plan since May",
        "past": "I'm on the Mega Data 50 plan",
        "joker": "I'm on the Seafood Diet plan",
    }
    for user, text in said.items():
        memory.add(text, user=user, session="s")
    memory.add("Anything else?", user="ann", session="later")
    memory.feedback(memory.context("Which plan?", user="ann", session="s").receipt, "missed")

    console.open("review", tab="feedback", key=tenant.key)
    console.follow("Open the conversation")
    page.locator(".found .words", has_text="Flex").evaluate(_SELECT, "Flex 20")
    console.press("Teach", page.locator(".found"))
    expect(dialog.get_by_label("The words")).to_have_value("Flex 20")
    dialog.locator("[name=chosen]").select_option(label="A new attribute…")
    dialog.get_by_label("Its name").fill("Mobile plan")
    console.answer("Add the example")

    console.open("customer", subject="user:bob")
    console.press("Teach")
    dialog.locator("blockquote p").evaluate(_SELECT, "Unlimited Plus")
    expect(dialog.get_by_label("The words")).to_have_value("Unlimited Plus")
    console.answer("Add the example")

    console.open("customer", subject="user:cat")
    console.press("Teach")
    dialog.get_by_label("The words").fill("Family Shares")
    console.press("Add the example")
    expect(dialog.get_by_role("alert")).to_have_text("Give words that are in the message.")
    dialog.get_by_label("The words").fill("family share")
    console.answer("Add the example")

    console.follow("Teaching")
    changes = console.card("What would change")
    expect(changes).to_contain_text("That is all.")
    expect(changes.locator("li", has_text="past")).to_contain_text(said["past"])
    console.press("Wrong", changes.locator("li", has_text="joker"))
    expect(console.card("Examples")).to_contain_text("Counter-example")
    console.press("Preview again")
    expect(changes).to_contain_text("That is all.")
    expect(page.locator(".figure").first).to_have_text("Facts gained4")
    assert plans(memory) == {}

    console.press("Apply")
    console.answer("Apply")
    expect(console.main).to_contain_text("Version 1 is in force. Every customer has been read")
    memory.add("I am on the Go Lite plan", user="new")
    taught = {"ann": "Flex 20", "bob": "Unlimited Plus", "cat": "Family Share"}
    assert plans(memory) == taught | {"past": "Mega Data 50", "new": "Go Lite"}

    console.press("Roll back")
    console.answer("Roll back")
    expect(console.main).to_contain_text("No examples are in force. Every customer has been read")
    assert plans(memory) == {}
    expect(console.card("Examples").get_by_text("Draft")).to_have_count(4)


@only_embedded
def test_withheld_data_is_in_no_example_or_preview(console, tenant, server):
    memory = tenant.memory
    said = {
        "ann": "My email is ann@example.com. I'm on the Flex 20 plan",
        "bob": "I'm on the Flex 20 plan, as bob@example.com",
        "cat": "I take Zorbitol",
    }
    ids = {user: memory.add(text, user=user).ids[0] for user, text in said.items()}
    memory.teaching.add(ids["bob"], "Flex 20", "plan", user="bob")
    memory.teaching.add(ids["cat"], "Zorbitol", "pills", user="cat")
    memory.sensitive.withhold("contact", attributes=["pills"])
    with server.memory(tenant.key) as admin:
        admin.teaching.add(ids["ann"], "Flex 20", "plan", user="ann")
        for guess in ("ann@example.com", "ann@elsewhere.com"):
            with pytest.raises(ForbiddenError, match="may see whole"):
                admin.teaching.add(ids["ann"], guess, "plan", user="ann")
        told = admin.teaching.show().model_dump_json() + admin.teaching.preview().model_dump_json()
    assert "Flex 20" in told and "example.com" not in told and "Zorbitol" not in told
    console.open("teaching", key=tenant.key)
    expect(console.main.get_by_text("2 more are withheld from this key.")).to_have_count(2)


def test_the_quarantines_buttons_try_a_record_again(console, server, memory, monkeypatch):
    runtime, toast = server.service.runtime, console.page.locator(".toast").last
    if runtime.stores.mode == "embedded":
        fold = Fold.__call__

        def fails_on_messages(self, envelope, event, *rest):
            assert not isinstance(event, MessagesAdded)
            return fold(self, envelope, event, *rest)

        monkeypatch.setattr(Fold, "__call__", fails_on_messages)
        memory.add("Where is my kettle?", user="unlucky")
    else:  # The worker is beyond a patch, so it is given a message that has no role.
        whose = {"tenant": "default", "subject": "user:unlucky", "session": "s", "actor": Actor()}
        message = LoggedMessage(id="m", at=datetime.now(UTC), message={"content": "Hello"})
        server.run(runtime.journal.append([MessagesAdded(**whose, messages=[message])]))
    server.run(runtime.stores.events.append([Record(b"junk", b"junk")]))
    memory.sync()

    console.open("operations", tab="quarantine", key="operator")
    expect(console.row("Not this store's record").get_by_role("button")).to_have_count(0)
    console.press("Try again")
    expect(toast).to_have_text("1 retried, and 1 failed again.")
    monkeypatch.undo()
    console.page.evaluate("document.getElementById('toasts').replaceChildren()")
    console.settle()
    console.press("Retry all")
    is_mended = runtime.stores.mode == "embedded"
    expect(toast).to_have_text(f"1 retried, and {int(not is_mended)} failed again.")
    expect(console.row("")).to_have_count(1 if is_mended else 2)
    assert len(memory.history(user="unlucky")) == is_mended


@only_embedded
def test_an_erased_receipt_gives_its_certificate(console, tenant):
    memory = tenant.memory
    memory.add("Hello", user="mei")
    receipt = memory.context("Hello?", user="mei").receipt
    job = memory.erase(user="mei", wait=True)
    console.open("receipt", id=receipt, key=tenant.key)
    with console.page.expect_download() as download:
        console.press("Download the certificate")
    assert download.value.suggested_filename == f"{job.id}.json"
    assert json.loads(download.value.path().read_text()) == job.certificate
