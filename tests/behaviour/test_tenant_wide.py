"""Questions and corrections across a tenant. Each test has a tenant of its own."""

from datetime import UTC, datetime, timedelta

import pytest

from afterlog.errors import InvalidInputError, NotFoundError

PAST, SOON = "2020-01-01T00:00Z", datetime.now(UTC) + timedelta(days=30)


@pytest.fixture
def shop(memory, user):
    return memory.using(tenant=f"shop-{user}")


def promise(shop, user, action, value, due):
    return shop.remember(action, value, user=user, kind="commitment", due=due)


def pages(ask, **filters):
    page = ask(**filters)
    yield page.items
    while page.cursor:
        page = ask(**filters, cursor=page.cursor)
        yield page.items


def said(facts):
    return sorted((fact.customer, fact.value) for fact in facts)


def values(shop, user, **options):
    return sorted(fact.value for fact in shop.facts(user=user, record=False, **options))


def effects(report):
    return sorted((c.subject, f.effect, f.fact.value) for c in report.customers for f in c.facts)


def found(shop, identifier, **options):
    return [customer.user for customer in shop.tenant.find(identifier, **options).items]


def test_facts_are_those_of_each_subjects_own_reads(shop):
    promise(shop, "ann", "refund", "R-1", PAST)
    promise(shop, "ann", "callback", "about R-9", PAST)
    promise(shop, "bo", "refund", "R-2", SOON)
    promise(shop, "cy", "refund", "R-3", PAST)
    shop.remember("employer", "Norvik", user="bo")
    before_it_was_paid = datetime.now(UTC)
    shop.record("refund", {"refund": "R-3"}, "fulfilled", user="cy")
    shop.add("I work at Halden", user="bo")
    ask = shop.tenant.facts

    late = {"kind": "commitment", "value": "Refund", "state": "overdue"}
    assert said(ask(**late).items) == [("user:ann", "R-1")]
    then = ask(**late, known_at=before_it_was_paid).items
    assert said(then) == [("user:ann", "R-1"), ("user:cy", "R-3")]
    assert said(ask(state="open", due_after=datetime.now(UTC)).items) == [("user:bo", "R-2")]
    (waiting,) = ask(status="pending").items
    assert waiting.evidence[0].quote == "Halden"
    assert waiting.model_dump(exclude={"customer"}) == (
        shop.facts(user="bo", status="pending")[0].model_dump()
    )


def test_pages_hold_each_item_once_whatever_is_written_between_them(shop):
    for user in "abc":
        shop.add(["I live in Lyon", "I like tea"], user=user)
    first, recent = shop.tenant.facts(limit=3), shop.tenant.customers(limit=2)
    for user in "abd":
        shop.add("I moved to Ghent", user=user)

    rest = shop.tenant.facts(limit=3, cursor=first.cursor)
    expected = [(f"user:{user}", value) for user in "abc" for value in ("Lyon", "tea")]
    assert (said(first.items + rest.items), rest.cursor) == (expected, None)
    earlier = shop.tenant.customers(limit=2, cursor=recent.cursor)
    assert [(c.user, c.messages) for c in recent.items + earlier.items] == [(u, 2) for u in "cba"]
    with pytest.raises(InvalidInputError, match="cursor"):
        shop.tenant.events(cursor=recent.cursor)


def test_events_and_feedback_are_filtered_and_the_latest_come_first(shop):
    for day, user in enumerate(["ann", "bo", "ann"], 1):
        at, entities = f"2026-03-0{day}T09:00Z", {"order": f"ORD-77{day}1", "amount": 40}
        shop.record("refund", entities, "refused" if day == 2 else "approved", user=user, at=at)
    for verdict in ("wrong", "helpful"):
        shop.feedback(shop.facts(user="ann").receipt, verdict)

    approved = pages(shop.tenant.events, type="refund", outcome="approved", limit=1)
    assert [[event.at.day for event in page] for page in approved] == [[3], [1]]
    one = shop.tenant.events(entities={"order": "ord-7721", "amount": "40"}, since=PAST).items
    assert [event.customer for event in one] == ["user:bo"]
    bad = shop.tenant.feedback(verdicts=["wrong", "missed"]).items
    assert [(each.subject, each.verdict) for each in bad] == [("user:ann", "wrong")]


def test_a_customer_is_found_however_the_identifier_is_spelled(shop):
    shop.add(
        ["My name is Mei Lin", "My order is ORD-789012", "我的手机号是13800138000"], user="mei"
    )
    shop.remember("email", "Bo@Example.com", user="bo")
    shop.record("order_placed", {"orders": ["KX-2291"], "amount": 789012}, user="cy")

    (mei,) = shop.tenant.find("order #789012").items
    assert (mei.user, mei.name, mei.matches[0].value) == ("mei", "Mei Lin", "ORD-789012")
    assert found(shop, "＋86 138-0013-8000") == ["mei"]
    assert found(shop, " bo@example.COM") == found(shop, "bo") == ["bo"]
    assert found(shop, "订单号kx2291") == ["cy"]
    assert found(shop, "TKT-789012") == []


def test_a_linked_visitor_is_its_customer_and_the_next_person_on_the_device_is_not(shop):
    shop.add(["My order is ORD-555001", "I live in Lyon"], user="anon", session="s1")
    shop.link("anon", user="mei")
    shop.add("I moved to Ghent", user="mei", session="s1")
    shop.add("I live in Oslo", user="anon", session="s2")

    assert found(shop, "ORD-555001") == ["mei"]
    homes = [f for page in pages(shop.tenant.facts, attribute="home", limit=1) for f in page]
    assert said(homes) == [("user:anon", "Oslo"), ("user:mei", "Ghent")]
    assert {c.user: c.messages for c in shop.tenant.customers().items} == {"mei": 3, "anon": 1}
    shop.unlink("anon", user="mei")
    assert found(shop, "ORD-555001") == ["anon"]


def test_nothing_erased_forgotten_or_of_another_tenant_is_shown(memory, shop, user):
    other = memory.using(tenant=f"other-{user}")
    for tenant, who in ((shop, "gone"), (shop, "forgets"), (other, "stranger")):
        bot = tenant.using(agent="bot")
        bot.add({"id": "m1", "role": "user", "content": "My order is ORD-424242"}, user=who)
    for tenant, who in ((shop, "gone"), (other, "stranger")):
        tenant.record("refund", {"order": "ORD-424242"}, user=who)
        tenant.feedback(tenant.facts(user=who).receipt, "wrong")
    shop.add("Hello", user="forgets")
    then = datetime.now(UTC)
    shop.erase(user="gone")
    shop.forget("m1", user="forgets")

    assert found(shop, "ORD-424242", known_at=then) == found(shop, "gone") == []
    assert shop.tenant.facts(history=True, known_at=then).items == []
    assert shop.tenant.events().items == shop.tenant.feedback().items == []
    assert [(c.user, c.messages) for c in shop.tenant.customers().items] == [("forgets", 1)]
    correction = shop.corrections.retract(agent="bot")
    assert (correction.customers, other.corrections.list()) == ([], [])
    assert found(other, "ORD-424242") == ["stranger"]
    with pytest.raises(NotFoundError):
        other.corrections.undo(correction.id)


def test_a_faulty_bots_writes_are_retracted_reported_and_put_back(shop):
    faulty = shop.using(agent="bot", version="2")
    shop.using(agent="bot", version="1").remember("plan", "basic", user="ann")
    faulty.remember("size", "M", user="ann")
    home = shop.remember("home", "Lyon", user="cy")
    since, innocent = datetime.now(UTC), shop.facts(user="ann").receipt
    faulty.remember("plan", "gold", user="ann")
    faulty.remember("plan", "gold", user="bo")
    shop.remember("plan", "gold", user="bo")
    shop.confirm(faulty.remember("size", "L", user="bo").id, user="bo")
    faulty.retract(home.id, user="cy")
    misled, before = shop.facts(user="ann").receipt, datetime.now(UTC)
    selection = {"agent": "bot", "version": "2", "since": since, "until": before}

    dry = shop.corrections.retract(**selection, dry_run=True)
    assert (values(shop, "ann"), shop.corrections.list()) == (["M", "gold"], [])
    done = shop.corrections.retract(**selection, reason="bad prompt")

    assert effects(done) == [
        ("user:ann", "restored", "basic"),
        ("user:ann", "retracted", "gold"),
        ("user:bo", "kept", "L"),
        ("user:bo", "kept", "gold"),
        ("user:cy", "restored", "Lyon"),
    ]
    assert (dry.customers, dry.counts) == (done.customers, done.counts)
    assert [r for customer in done.customers for r in customer.receipts] == [misled] != [innocent]
    now = [values(shop, user) for user in ("ann", "bo", "cy")]
    assert now == [["M", "basic"], ["L", "gold"], ["Lyon"]]
    assert values(shop, "ann", known_at=before) == ["M", "gold"]
    assert shop.corrections.retract(**selection).id == done.id

    shop.retract(shop.facts(user="bo", attribute="plan")[0].id, user="bo")
    shop.corrections.undo(done.id)
    assert [values(shop, user) for user in ("ann", "bo", "cy")] == [["M", "gold"], ["L"], []]
    (listed,) = shop.corrections.list()
    assert (listed.state, listed.reason, listed.counts.customers) == ("undone", "bad prompt", 3)
    first = shop.corrections.report(done.id, limit=2)
    rest = shop.corrections.report(done.id, cursor=first.cursor)
    assert first.customers + rest.customers == done.customers
    assert shop.audit.verify_subject(user="ann").ok


def test_a_bots_promise_to_a_visitor_goes_and_the_customers_own_words_can_stay(shop):
    reply = {"role": "assistant", "content": "I will refund you by Friday."}
    shop.using(agent="bot").add(["My order is ORD-123456", reply], user="anon", session="s1")
    shop.link("anon", user="mei")
    receipt = shop.context("What about my refund?", user="mei", session="s2").receipt

    (mei,) = shop.corrections.retract(agent="bot", sources=["assistant"]).customers

    assert (mei.subject, mei.receipts) == ("user:mei", [receipt])
    assert [(each.effect, each.fact.kind) for each in mei.facts] == [("retracted", "commitment")]
    assert values(shop, "mei") == ["ORD-123456"]
