"""Policies, playbooks, the review of lessons, and what default includes may bring."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from afterlog.errors import ConflictError, InvalidInputError, NotFoundError

JANUARY, MARCH, JUNE = (f"2026-{month:02}-01T00:00:00Z" for month in (1, 3, 6))
FEBRUARY, APRIL, JULY = (f"2026-{month:02}-10T09:00:00Z" for month in (2, 4, 7))
MARK = "[predates the policy in force: Refunds v2, from 2026-03-01]"


@pytest.fixture
def shop(memory, user):
    """A tenant of its own."""
    shop = memory.using(tenant=user)
    shop.includes.set_default(["shared:policies", "shared:lessons"])
    return shop


def policies_in(context):
    return [item.text.split(" (")[0][2:] for item in context.items if item.kind == "policy"]


def said(role, content, at=FEBRUARY):
    return {"role": role, "content": content, "at": at}


def change_refunds(shop):
    for days, start in ((30, JANUARY), (14, MARCH)):
        text = f"Refund within {days} days of delivery."
        shop.policies.put("refunds", text, title="Refunds", intents="refund", effective_from=start)


def test_a_policy_comes_when_a_trigger_is_met_and_only_then(shop):
    put = shop.policies.put
    put("refunds", "Refund within 14 days.", intents=["refund"])
    put("batteries", steps=["Stop the charging", "Send a box"], words=["swollen battery", "鼓包"])
    put("tickets", "Quote the ticket in every reply.", entities=["ticket_id"])
    put("gold", "Waive the fee.", intents="return", entities="membership:gold", match="all")
    put("pets", "Dogs and cats may travel in the cabin in a carrier under the seat.")
    shop.remember("membership", "Gold", user="gold")
    for whose, query, expected in [
        ("mei", "I want my money back", ["refunds"]),
        ("mei", "我要退款", ["refunds"]),
        ("mei", "Both have swollen batteries!", ["batteries"]),
        ("mei", "手机电池鼓包了", ["batteries"]),
        ("mei", "Any news on ticket TKT-20419?", ["tickets"]),
        ("mei", "Can my dog fly in the cabin?", ["pets"]),
        ("mei", "I'd like to return the lamp", []),
        ("gold", "I'd like to return the lamp", ["gold"]),
        ("gold", "My ankle is swollen and the battery is fine", []),
        ("mei", "I don't want a refund", []),
        ("mei", "你们几点开门？", []),
    ]:
        assert policies_in(shop.context(query, user=whose)) == expected, query
    playbook = shop.context("鼓包", user="mei")
    assert "\n  1. Stop the charging\n  2. Send a box" in playbook.text
    assert shop.replay(playbook.receipt).text == playbook.text
    assert "Waive the fee" in shop.context("Hello", user="mei", required=["gold"]).text
    (hit,) = shop.search("ticket", user="mei", kinds=["policy"], limit=1)
    assert (hit.subject, "Quote the ticket" in hit.text) == ("shared:policies", True)


def test_a_policy_stays_until_the_customer_wants_something_else(shop):
    change_refunds(shop)
    here = {"user": "mei", "session": "s1"}
    shop.add([said("user", "I need a refund"), said("assistant", "Which order?")], **here)
    assert policies_in(shop.context("2033568069", **here)) == ["Refunds"]
    assert policies_in(shop.context("Also, I forgot my password", **here)) == []
    assert policies_in(shop.context("2033568069", user="mei", session="s2")) == []


def test_the_budget_takes_whole_policies_by_priority(shop):
    for n in range(4):
        shop.policies.put(
            f"p{n}", f"Rule {n}: " + "check the receipt, " * 12, always=True, priority=n
        )
    context = shop.context("Hello", user="mei", budget=160)
    assert context.tokens <= 160 and policies_in(context) == ["p3", "p2"]
    assert [each.reason for each in context.omitted if each.kind == "policy"] == ["over budget"] * 2


def test_versions_follow_their_dates_and_what_was_known(shop):
    change_refunds(shop)
    before = datetime.now(UTC)
    put = shop.policies.put
    third = put("refunds", "No refunds.", intents="refund", effective_from=JUNE, effective_to=JULY)
    assert (third.version, third.warnings) == (3, [])

    def told(**when):
        return shop.context("I want a refund", user="mei", **when)

    assert "30 days" in told(now=FEBRUARY).text and "14 days" not in told(now=FEBRUARY).text
    assert "No refunds" in told(now=JUNE).text
    assert "14 days" in told(now=JUNE, known_at=before).text
    assert policies_in(told(now=JULY)) == []
    served = told(now=APRIL)
    shop.policies.withdraw("refunds", effective_from=APRIL)
    assert policies_in(told(now=APRIL)) == policies_in(told(now=JUNE)) == []
    assert shop.replay(served.receipt).text == served.text
    first = shop.policies.list(history=True, limit=2, now=JULY)
    rest = shop.policies.list(history=True, cursor=first.cursor, now=JULY)
    assert [v.status for v in first + rest] == ["superseded", "withdrawn", "withdrawn"]
    assert rest.cursor is None and shop.policies.list(now=JULY) == []


def test_writers_never_share_a_number_and_a_repeat_is_no_version(shop):
    with ThreadPoolExecutor(4) as pool:
        put = list(pool.map(lambda n: shop.policies.put("fees", f"The fee is {n}."), range(4)))
    assert sorted(each.version for each in put) == [1, 2, 3, 4]
    (current,) = shop.policies.list()
    assert shop.policies.put("fees", current.text).id == current.id
    with pytest.raises(ConflictError, match="at version 4"):
        shop.policies.put("fees", "No fee.", expected_version=3)
    shop.forget(max(put, key=lambda each: each.version).id, subject="shared:policies")
    assert shop.policies.put("fees", "No fee.").version == 5


def test_bad_policies_are_refused_or_warned_of(shop):
    for arguments, cause in [
        ({}, "text"),
        ({"text": "x", "subject": "user:mei"}, "shared"),
        ({"text": "x", "words": ["?!"]}, "letter"),
        ({"text": "x", "effective_from": JUNE, "effective_to": MARCH}, "later"),
    ]:
        with pytest.raises(InvalidInputError, match=cause):
            shop.policies.put("p", **arguments)
    with pytest.raises(NotFoundError):
        shop.policies.withdraw("p")
    unseen, misspelt = shop.policies.put("p", "x", intents="refunds", subject="shared:eu").warnings
    assert "default includes" in unseen and "refunds" in misspelt


@pytest.mark.parametrize(
    ("question", "answer"),
    [("Can I get a refund?", "Yes, you have 30 days."), ("可以退款吗？", "可以的，三十天内都行。")],
)
def test_an_answer_from_before_the_policy_is_marked(shop, question, answer):
    other = [said("user", "When do you open?"), said("assistant", "We open at nine.")]
    later = [said("user", question, APRIL), said("assistant", "Within 14 days.", APRIL)]
    turns = [said("user", question), said("assistant", answer), *other, *later]
    shop.add(turns, user="mei", session="s1")
    change_refunds(shop)
    context = shop.context(question, user="mei", session="s1", now=APRIL)
    assert f'"{answer}" {MARK}' in context.text and context.text.count("[predates") == 1
    assert f"{answer} {MARK}" in [message["content"] for message in context.messages]
    assert shop.replay(context.receipt).messages == context.messages
    assert "[predates" not in shop.context(question, user="mei", session="s1", now=FEBRUARY).text
    assert shop.search(answer, user="mei", kinds="message", now=APRIL)[0].predates == ["refunds"]


def test_a_promise_from_before_the_policy_is_marked(shop):
    shop.add(said("assistant", "I'll refund the $40 by Friday"), user="mei", session="s1")
    change_refunds(shop)
    context = shop.context("Hello", user="mei", session="s2", now=APRIL)
    assert [item.text.endswith(MARK) for item in context.items if item.kind == "fact"] == [True]


def test_a_lesson_is_shared_only_after_review_and_goes_with_its_customer(shop):
    texts = {
        "mei": "Mei Lu's lamp came cracked; pack glass lamps twice",
        "noor": "Offer Noor a voucher",
        "wei": "寄玻璃杯要加泡沫",
    }
    ids = {
        whose: shop.remember("lesson", text, user=whose, kind="lesson", session="s1").id
        for whose, text in texts.items()
    }

    def told():
        return shop.context("How should glass lamps be packed?", user="another")

    page = shop.lessons.list(limit=2)
    rest = shop.lessons.list(cursor=page.cursor)
    assert [each.text for each in page.items + rest.items] == list(texts.values())
    assert rest.cursor is None and "lamps" not in told().text
    for _ in range(2):
        approved = shop.lessons.approve(ids["mei"], user="mei", text="Pack glass lamps twice")
    assert (approved.status, list(approved.copies)) == ("approved", ["shared:lessons"])
    shop.lessons.approve(ids["noor"], user="noor")
    assert shop.lessons.reject(ids["noor"], user="noor").status == "rejected"
    assert [fact.value for fact in shop.facts(subject="shared:lessons", history=True)] == [
        "Pack glass lamps twice"
    ]
    for status, whose in {"pending": "wei", "approved": "mei", "rejected": "noor"}.items():
        assert [each.id for each in shop.lessons.list(status).items] == [ids[whose]]
    served = told()
    assert "Pack glass lamps twice" in served.text and "Mei" not in served.text
    with pytest.raises(NotFoundError):
        shop.lessons.approve(ids["wei"], user="mei")

    shop.erase(user="mei")
    shop.erase(user="wei")
    assert "lamps" not in told().text + shop.replay(served.receipt).text
    assert shop.lessons.list().items == shop.lessons.list("approved").items == []


def test_an_approval_stands_on_its_copy_and_outlasts_its_lesson(shop):
    lesson = shop.remember("lesson", "Ask first", user="mei", kind="lesson")
    (copy,) = shop.lessons.approve(lesson.id, user="mei").copies.values()
    shop.erase_session(copy, subject="shared:lessons", wait=True)
    assert [each.id for each in shop.lessons.list().items] == [lesson.id]
    shop.lessons.approve(lesson.id, user="mei")
    shop.retract(lesson.id, user="mei")
    assert [each.id for each in shop.lessons.list("approved").items] == [lesson.id]
    shop.lessons.reject(lesson.id, user="mei")
    assert shop.facts(subject="shared:lessons", history=True) == []
    with pytest.raises(ConflictError, match="no longer holds"):
        shop.lessons.approve(lesson.id, user="mei")
    shop.erase(user="mei")


def test_a_lesson_with_withheld_data_is_shared_only_in_other_words(shop):
    shop.sensitive.withhold("health")
    shop.remember("medication", "Zorblaxin", user="mei")
    lesson = shop.remember("lesson", "Ship Zorblaxin cold", user="mei", kind="lesson")
    with pytest.raises(InvalidInputError, match="withheld"):
        shop.lessons.approve(lesson.id, user="mei")
    assert shop.lessons.approve(lesson.id, user="mei", text="Ship vials cold").copies


def test_default_includes_bring_nothing_of_another_tenant_or_customer(memory, shop, user):
    rival = memory.using(tenant=f"{user}-rival")
    rival.includes.set_default(["shared:policies", "shared:lessons"])
    shop.policies.put("refunds", "Refund code ZQ-1", intents="refund")
    shop.policies.put("secret", "Refund code ZQ-2", always=True, subject="shared:drafts")
    shop.add("My refund code is ZQ-3", user="noor")
    lesson = shop.remember("lesson", "Refund code ZQ-4", user="noor", kind="lesson")

    def codes(tenant, **more):
        texts = [tenant.context("refund code", user="mei", **more).text]
        texts += [hit.text for hit in tenant.search("refund code", user="mei", **more)]
        return {n for n in range(1, 5) if f"ZQ-{n}" in " ".join(texts)}

    assert codes(shop) == {1} and codes(shop, include=["shared:drafts"]) == {1, 2}
    assert codes(rival, include=["shared:drafts"]) == set()
    assert rival.policies.list() == rival.lessons.list().items == []
    with pytest.raises(NotFoundError):
        rival.lessons.approve(lesson.id, user="noor")
    with pytest.raises(InvalidInputError, match="every customer"):
        shop.includes.set_default(["user:noor"])
    before = datetime.now(UTC)
    shop.includes.set_default([])
    assert codes(shop) == set() and codes(shop, known_at=before) == {1}


def test_policies_and_reviews_survive_a_rebuild_and_are_exported(memory, shop):
    change_refunds(shop)
    lesson = shop.remember("lesson", "Ask first", user="mei", kind="lesson")
    shop.lessons.reject(lesson.id, user="mei")
    before = shop.policies.list(history=True), shop.lessons.list("rejected")
    memory.rebuild()
    assert (shop.policies.list(history=True), shop.lessons.list("rejected")) == before
    assert len(before[0]) == 2 and len(before[1].items) == 1
    assert "14 days" in str(shop.audit.export(subject="shared:policies")["notes"])


def approve(shop, text, **arguments):
    lesson = shop.remember("lesson", text, kind="lesson", user="mei", session="s1")
    return shop.lessons.approve(lesson.id, user="mei", **arguments)


def test_what_is_published_reaches_every_agent_with_no_setting_up(memory, user):
    shop, before = memory.using(tenant=user), datetime.now(UTC)
    assert shop.policies.put("refunds", "Refund within 14 days.", always=True).warnings == []
    shop.policies.put("eu", "Refund within 60 days.", always=True, subject="shared:eu")
    approve(shop, "Pack glass twice.")
    approve(shop, "Pack glass in straw.", to="shared:ideas")

    text = shop.context("How do I pack glass?", user="noor").text

    assert "14 days" in text and "Pack glass twice" in text
    assert "60 days" not in text and "straw" not in text
    assert shop.includes.default() == ["shared:policies", "shared:lessons"]
    assert shop.context(user="noor", known_at=before).text == ""
    assert memory.using(tenant=f"{user}-other").includes.default() == []


@pytest.mark.parametrize("chosen", [[], ["shared:prices"]])
def test_publishing_leaves_an_admins_default_includes_alone(memory, user, chosen):
    shop = memory.using(tenant=user)
    shop.policies.put("refunds", "Refund within 14 days.", always=True)
    shop.includes.set_default(chosen)

    (warning,) = shop.policies.put("refunds", "Refund within 7 days.", always=True).warnings
    approve(shop, "Pack glass twice.")

    assert shop.includes.default() == chosen and "not among the default includes" in warning
