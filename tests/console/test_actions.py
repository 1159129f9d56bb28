"""An action does what it says, to what it names, and nothing else."""

from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect


def held(memory, user, **filters):
    return sorted(str(fact.value) for fact in memory.facts(user=user, **filters))


def test_a_double_click_decides_one_row_which_can_be_undone(console, tenant):
    page, memory = console.page, tenant.memory
    for user in ("ann", "bob"):
        memory.remember("employer", "Norvik", user=user)
        memory.add("I work at Halden", user=user)
    console.open("review", key=tenant.key)
    first, second = page.locator(".rows > li").all()
    name, place = first.get_by_role("link").inner_text(), second.bounding_box()
    button = first.get_by_role("button", name="Confirm")
    button.hover()
    page.mouse.down(), page.mouse.up()
    expect(first).to_contain_text(f"Confirmed for {name}")
    assert second.bounding_box() == place
    second.get_by_role("button", name="Confirm").hover()  # Wherever the second click may land.
    page.mouse.down(click_count=2), page.mouse.up(click_count=2)
    assert held(memory, name) == ["Halden"]

    console.press("Undo")
    expect(first).to_contain_text("Waits to be confirmed")
    assert held(memory, "ann") == held(memory, "bob") == ["Norvik"]

    memory.confirm(memory.facts(user=name, status="pending")[0].id, user=name)
    console.press("Retract", first)
    expect(console.dialog).to_contain_text(name)
    console.press("Retract", console.dialog)
    expect(console.dialog.get_by_role("alert")).to_contain_text("has changed meanwhile")


def test_a_held_key_in_review_decides_once(console, tenant):
    page, memory = console.page, tenant.memory
    for user in ("ann", "bob"):
        memory.remember("employer", "Norvik", user=user)
        memory.add("I work at Halden", user=user)
    console.open("review", key=tenant.key)
    first, second = page.locator(".rows > li").all()
    first.get_by_role("button", name="Retract").focus()
    page.keyboard.down("Enter")
    expect(console.dialog.get_by_role("button", name="Retract")).to_be_focused()
    page.keyboard.down("Enter")  # A key that is down already repeats.
    page.keyboard.up("Enter")
    console.answer("Cancel")

    page.keyboard.down("y")
    expect(first).to_contain_text("Confirmed for")
    second.focus()
    page.keyboard.down("y")
    page.keyboard.up("y")
    page.keyboard.press("n")
    console.answer("Cancel")
    assert sorted(held(memory, "ann") + held(memory, "bob")) == ["Halden", "Norvik"]
    assert len(memory.tenant.facts(status="pending").items) == 1


def test_unsure_facts_come_by_importance_and_are_decided_by_keyboard(console, tenant):
    """Whatever the model makes of them, a counter-example puts a like constraint in doubt."""
    page, memory = console.page, tenant.memory
    doubted = [("I'm allergic to peanuts", "peanuts", "allergy"), ("I am vegan", "vegan", "diet")]
    for text, words, attribute in doubted:
        (message,) = memory.add(text, user="joker").ids
        memory.teaching.add(message, words, attribute, user="joker", wrong=True)
    memory.teaching.apply()
    for user, n in [("earlier", 0), ("later", 0), ("latest", 1)]:
        memory.add(doubted[n][0], user=user)
    console.open("review", tab="unsure", key=tenant.key)
    rows = page.locator(".rows > li")
    expect(rows.get_by_role("link")).to_have_text(["later", "earlier", "latest"])
    expect(rows.first.locator("q")).to_have_text("I'm allergic to peanuts")
    expect(page.locator(".tabs button", has_text="Conflicts")).to_have_text("Conflicts0")

    def press(keys, row, words):
        for key in keys:
            page.keyboard.press(key)
        if keys[-1] in "nm":
            expect(console.dialog).to_be_visible()
            page.keyboard.press("Enter")
        expect(rows.nth(row)).to_contain_text(words)

    press("jy", 0, "Confirmed for later")
    press("jn", 1, "Retracted for earlier")
    press("jm", 2, "A counter-example, from latest")
    assert [held(memory, user) for user in ("later", "earlier")] == [["peanuts"], []]
    assert held(memory, "latest", status="retracted") == ["vegan"]
    assert memory.teaching.show().examples[0].subject == "user:latest"
    press("u", 2, "Waits to be confirmed")
    assert memory.teaching.show().draft is None
    page.keyboard.press("o")
    page.locator(".story").get_by_role("button", name="Misread").click()
    console.answer("Add the counter-example")
    assert memory.teaching.show().draft is not None


def test_promises_are_fulfilled_and_reopened_in_place(console, tenant):
    page, memory, now = console.page, tenant.memory, datetime.now(UTC)
    for n in range(22):
        due = now - timedelta(days=n + 1)
        memory.remember("commitment", f"parcel P{n:02}", state="open", due=due, user=f"c{n % 3}")
    console.open("review", tab="promises", key=tenant.key)
    console.press("Show more")
    rows = page.locator(".rows > li")
    expect(rows.locator(".value")).to_have_text([f"parcel P{n:02}" for n in reversed(range(22))])
    height = page.locator(".rows").bounding_box()["height"]
    for parcel in ("P00", "P03"):
        console.press("Mark fulfilled", console.row(parcel))
        expect(console.row(parcel)).to_contain_text("Marked as fulfilled for c0")
    assert page.locator(".rows").bounding_box()["height"] == height
    console.press("Undo", console.row("P00"))
    expect(console.row("P00")).to_contain_text("Due")
    expect(rows).to_have_count(22)
    states = {fact.value: fact.state for fact in memory.facts(user="c0")}
    assert (states["parcel P00"], states["parcel P03"]) == ("overdue", "fulfilled")


def test_an_action_keeps_the_rows_from_show_more(console, tenant):
    tenant.memory.add([f"My order is ORD-1000{n:02}" for n in range(22)], user="mei")
    console.open("own", subject="user:mei", key=tenant.key)
    console.press("Show more")
    console.press("Stop remembering")
    expect(console.page.locator(".toast", has_text="We have stopped remembering")).to_be_visible()
    expect(console.page.get_by_role("button", name="Start remembering")).to_be_in_viewport()
    expect(console.row("ORD-")).to_have_count(22)


def test_a_stale_reject_leaves_a_shared_lesson_alone(console, tenant):
    memory = tenant.memory
    lesson = memory.remember("lesson", "Ask first", kind="lesson", user="mei")
    console.open("review", tab="lessons", key=tenant.key)
    memory.lessons.approve(lesson.id, user="mei")
    console.press("Reject")
    expect(console.page.locator(".toast.bad").last).to_contain_text("Nothing was changed")
    assert [fact.value for fact in memory.facts(subject="shared:lessons")] == ["Ask first"]


def test_a_customer_forgets_an_address_at_one_try_and_sees_what_goes(console, tenant):
    memory, dialog = tenant.memory, console.dialog
    memory.add("My address is 5 Elm Street, Derby", user="mei", session="a")
    reply = {"role": "assistant", "content": "Thanks, it will go to 33 Yew Road, Bath."}
    said = ["My new address is 33 Yew Road, Bath. My email is mei@example.com", reply, "I like tea"]
    memory.add(said, user="mei", session="b")
    memory.remember("lesson", "She is short-tempered", kind="lesson", user="mei")
    console.open("own", subject="user:mei", key=tenant.key)
    expect(console.main).not_to_contain_text("short-tempered")

    console.open(key=memory.admin.create_key("agent", user="mei").secret)
    console.press("Forget", console.row("Yew"))
    for words in ("it will go to 33 Yew Road", "mei@example.com", "5 Elm Street"):
        expect(dialog.locator(".rows")).to_contain_text(words)
    memory.add({"role": "assistant", "content": "It left for 33 Yew Rd."}, user="mei", session="c")
    console.press("Forget", dialog)
    expect(dialog.get_by_role("alert")).to_contain_text("Nothing was forgotten")
    expect(dialog.locator(".rows")).to_contain_text("It left for")
    console.answer("Forget")
    assert held(memory, "mei", history=True) == ["She is short-tempered", "tea"]
    assert [message.content for message in memory.history(user="mei")] == ["I like tea"]


def test_correct_checks_the_value_and_moves_a_relatives_facts(console, tenant):
    page, memory = console.page, tenant.memory
    said = ["My email is mei@example.com", "My sister is called Ana", "Ana is allergic to peanuts"]
    memory.add(said, user="mei")
    (email,) = memory.facts(user="mei", attribute="email")
    console.open("customer", subject="user:mei", fact=email.id, key=tenant.key)
    console.press("Correct")
    page.get_by_label("The right value").fill("not an email")
    console.press("Save")
    expect(console.dialog.get_by_role("alert")).to_contain_text("an e-mail address")
    console.answer("Cancel")

    page.locator("summary", has_text="Sister").click()
    console.press("Correct", console.row("Sister"))
    page.get_by_label("The right value").fill("Anna")
    expect(page.get_by_label("move its fact")).to_be_checked()
    console.answer("Save")
    expect(page.locator("summary", has_text="peanuts")).to_contain_text("Anna · Allergy")
