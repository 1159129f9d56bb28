"""A visitor signs in."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from pydantic import BaseModel

from afterlog import Draft, verify_offline
from afterlog.errors import ConflictError, InvalidInputError, NotFoundError

HOUR = timedelta(hours=1)


class Refund(BaseModel):
    order_id: str
    reason: str


@pytest.fixture
def visitor(user):
    return f"访客-{user[::-1]}"


def said(memory, user, **arguments):
    return [message.content for message in memory.history(user=user, **arguments)]


def values(memory, user, attribute, **arguments):
    return [fact.value for fact in memory.facts(user=user, attribute=attribute, **arguments)]


def message(message_id, content):
    return {"id": message_id, "role": "user", "content": content}


def test_the_session_under_way_goes_on_as_one(memory, user, visitor):
    memory.add("I am allergic to peanuts", user=user, session="old")
    anonymous, signed_in = {"user": visitor, "session": "s"}, {"user": user, "session": "s"}
    memory.add("The lamp from order ORD-789012 arrived broken", **anonymous, channel="chat")
    memory.set_state({"reason": "broken"}, **anonymous)
    task = memory.sessions.update_task("refund the lamp", pending=["sign in", "pay"], **anonymous)
    memory.record("photo_received", user=visitor, session="s", id="e1")
    assert memory.link(visitor, user=user).sessions == ["s"]
    memory.add({"role": "assistant", "content": "One moment"}, **anonymous)
    memory.add("I have signed in", **signed_in)
    assert memory.sessions.update_task(done=["sign in"], **signed_in).id == task.id

    turns = ["The lamp from order ORD-789012 arrived broken", "One moment", "I have signed in"]
    assert said(memory, **signed_in) == turns
    working = memory.working_memory(**signed_in)
    assert (working.channel, working.task.pending) == ("chat", ["pay"])
    assert memory.bind(Refund, **signed_in).value == Refund(order_id="ORD-789012", reason="broken")
    assert memory.search("broken lamp", user=user, kinds="message")[0].subject == f"user:{visitor}"
    assert [event.id for event in memory.events(user=user)] == ["e1"]
    context = memory.context("Where is it?", **signed_in)
    assert '"it" may mean order id ORD-789012' in context.text and "peanuts" in context.text
    assert visitor not in context.text
    assert [each["content"] for each in context.messages[-2:]] == turns[-2:]
    replayed = memory.replay(context.receipt)
    assert replayed.exact and (replayed.text, replayed.messages) == (context.text, context.messages)

    first = memory.history(user=user, limit=2)
    rest = memory.history(user=user, cursor=first.cursor)
    assert [*first, *rest] == memory.history(user=user)


def test_corrections_reach_across_the_link(memory, user, visitor):
    memory.add("My email is old@example.com", user=user, session="old")
    memory.add("Actually my email is typo@example.com", user=visitor, session="s")
    memory.link(visitor, user=user)
    assert values(memory, user, "email") == ["typo@example.com"]
    memory.add("Sorry, my email is actually new@example.com", user=user, session="s")
    assert values(memory, user, "email") == ["new@example.com"]

    memory.unlink(visitor, user=user)
    memory.add("我住在苏州", user=visitor, session="s")
    (city,) = [fact for fact in memory.facts(user=visitor) if fact.value == "苏州"]
    memory.link(visitor, user=user)
    assert memory.confirm(city.id, user=user).basis == "confirmed"
    assert memory.retract(city.id, user=user).status == "retracted"
    assert values(memory, user, city.attribute) == values(memory, visitor, city.attribute) == []
    assert memory.audit.lineage(city.id, user=user).steps[0].act == "asserted"


def test_a_link_voids_no_write_that_expected_a_version(memory, user, visitor):
    memory.remember("tier", "guest", user=visitor)
    memory.remember("tier", "gold", user=user, expected_version=0)
    memory.link(visitor, user=user)
    (tier,) = memory.facts(user=user)
    assert tier.value == "gold"
    memory.remember("tier", "platinum", user=user, expected_version=tier.version)
    with pytest.raises(ConflictError):
        memory.remember("tier", "silver", user=user, expected_version=tier.version)


def test_the_same_message_id_in_both_halves(memory, user, visitor):
    memory.add(message("1", "I like tea"), user=user, session="old")
    memory.add([message("1", "I like coffee"), message("2", "Hello?")], user=visitor, session="s")
    memory.link(visitor, user=user)
    memory.add([message("2", "Hello?"), message("3", "Anyone?")], user=user, session="s")
    history = memory.history(user=user)
    assert [m.content for m in history] == ["I like tea", "I like coffee", "Hello?", "Anyone?"]
    assert history[0].id == "1" != history[1].id

    coffee = next(fact for fact in memory.facts(user=user) if fact.value == "coffee")
    assert coffee.evidence[0].id == history[1].id
    memory.retract(coffee.id, user=user)
    assert [fact.value for fact in memory.facts(user=user)] == ["tea"]
    memory.forget("1", user=user)
    memory.forget("2", user=user)
    assert said(memory, user) == ["I like coffee", "Anyone?"]
    assert said(memory, visitor) == ["I like coffee"]
    assert memory.replay(history.receipt).text == "[redacted]\nI like coffee\n[redacted]\nAnyone?"


def test_others_on_the_device_and_namesakes_stay_apart(memory, user, visitor):
    namesake, device = f"{user}-2", f"device:{user}"
    memory.add("The tablet runs firmware 4.2", subject=device)
    memory.add("My name is Li Wei and my order is ORD-111111", user=namesake, session="s")
    memory.add("My name is Li Wei and my email is wei@example.com", user=user, session="old")
    memory.add("My order is ORD-333333", user=visitor, session="morning")
    memory.add("My name is Li Wei and my order is ORD-222222", user=visitor, session="s")
    memory.link(visitor, user=user, session="s")
    memory.add("My order is ORD-444444", user=visitor, session="evening")
    memory.remember("order_id", "ORD-555555", user=visitor)
    later = {"role": "user", "content": "My order is ORD-666666", "at": datetime.now(UTC) + HOUR}
    memory.add(later, user=visitor, session="s")

    def seen_by(who):
        context = memory.context("my order", user=who, include=[device])
        return str([context.text, memory.facts(user=who), memory.sessions.list(user=who)])

    export = memory.audit.export(user=user)
    for text in (seen_by(user), json.dumps(export)):
        assert [n for n in "123456" if f"ORD-{n * 6}" in text] == ["2"]
    assert verify_offline(export).ok
    assert "wei@" not in seen_by(visitor) and "ORD-222222" not in seen_by(namesake)
    with pytest.raises(ConflictError, match="another customer"):
        memory.link(visitor, user=namesake)
    assert memory.link(visitor, user=user, session="evening").sessions == ["s", "evening"]


def test_unlink_leaves_nothing_of_the_wrong_person(memory, user, visitor):
    memory.add("My email is mei@example.com", user=user, session="old")
    memory.add("Actually my email is bob@example.com", user=visitor, session="s")
    memory.sessions.update_task("write to bob", user=visitor, session="s")
    before = datetime.now(UTC)
    memory.link(visitor, user=user)
    served = memory.context("email", user=user, session="s")
    during = datetime.now(UTC)
    assert memory.unlink(visitor, user=user).was_linked
    assert not memory.unlink(visitor, user=user).was_linked

    later = memory.context("email", user=user, session="s").text, memory.audit.export(user=user)
    assert "bob" in served.text and "bob@" not in str(later) and "to bob" not in str(later)
    assert values(memory, user, "email") == ["mei@example.com"] and memory.links(user=user) == []
    assert values(memory, user, "email", known_at=before) == ["mei@example.com"]
    assert values(memory, user, "email", known_at=during) == ["bob@example.com"]
    assert [link.visitor for link in memory.links(user=user, known_at=during)] == [visitor]
    assert memory.replay(served.receipt).text == served.text

    memory.link(visitor, user=f"{user}-bob")
    memory.erase(user=f"{user}-bob")
    assert "bob" not in memory.replay(served.receipt).text
    assert said(memory, user) == ["My email is mei@example.com"]


def test_chains_and_cycles(memory, user):
    a, b, c, d = (f"{user}-{name}" for name in "abcd")
    for name in (a, b, c, d):
        memory.add(name, user=name, session=name)
    for visitor, customer in ((a, b), (b, c), (d, c), (a, b)):
        memory.link(visitor, user=customer)
    assert [said(memory, name) for name in (a, b, c)] == [[a], [a, b], [a, b, c, d]]
    assert memory.replay(memory.links(user=b).receipt).text == f"{a} is linked to {b}"
    assert {(k.visitor, k.user) for k in memory.links(user=c)} == {(a, b), (b, c), (d, c)}
    found = memory.search(a, user=f"{user}-else", include=[f"user:{b}"])
    assert a in [hit.text for hit in found] and memory.replay(found.receipt).exact
    with pytest.raises(ConflictError, match="cycle"):
        memory.link(c, user=a)
    with pytest.raises(InvalidInputError, match="cycle"):
        memory.link(a, user=a)
    with pytest.raises(ConflictError, match="through"):
        memory.unlink(a, user=c)
    memory.erase(user=b)
    assert [said(memory, name) for name in (a, b, c)] == [[], [], [c, d]]


def test_a_link_of_one_session_takes_none_of_the_visitors_own_visitors(memory, user):
    tab, device, bob = (f"{user}-{name}" for name in ("tab", "device", "bob"))
    for name in (tab, device):
        memory.add(name, user=name, session=name)
        memory.remember("nickname", name, user=name, session=name, many=True)
    memory.link(tab, user=device)
    memory.link(device, user=bob, session=device)
    assert [said(memory, name) for name in (device, bob)] == [[tab, device], [device]]
    found = memory.tenant.facts(attribute="nickname").items
    assert sorted((f.customer, f.value) for f in found) == [
        (f"user:{bob}", device),
        (f"user:{tab}", tab),
    ]
    memory.erase(user=bob)
    assert said(memory, tab) == [tab]


def test_racing_links_make_no_cycle_and_give_a_visitor_one_customer(memory, user):
    a, b, c, v = (f"{user}-{name}" for name in "abcv")
    for name in (a, b, c, v):
        memory.add(name, user=name)

    def linked(pair):
        try:
            return bool(memory.link(pair[0], user=pair[1]))
        except ConflictError:
            return False

    with ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(linked, [(a, b), (b, c), (c, a)])) == 2
        assert sum(pool.map(linked, [(v, f"{user}-x"), (v, f"{user}-y")])) == 1
    assert sorted(len(said(memory, name)) for name in (a, b, c)) == [1, 2, 3]
    assert said(memory, f"{user}-x") + said(memory, f"{user}-y") == [v]


def test_a_link_never_crosses_tenants(memory, user, visitor):
    other = memory.using(tenant="another")
    memory.add("My order is ORD-789012", user=visitor)
    with pytest.raises(NotFoundError, match="never crosses tenants"):
        other.link(visitor, user=user)
    other.add("Hello", user=visitor)
    other.link(visitor, user=user)
    assert (said(other, user), said(memory, user)) == (["Hello"], [])


def test_forget_and_erase_session_reach_the_visitor(memory, user, visitor):
    memory.add("My email is old@example.com", user=user, session="old")
    typo = memory.add("Actually my email is new@example.com", user=visitor, session="s").ids[0]
    memory.add("My order is ORD-789012", user=visitor, session="s")
    memory.link(visitor, user=user)
    memory.add("Thanks", user=user, session="s")
    served = memory.context("is it new@example.com?", user=user, session="s")

    assert memory.forget(typo, user=user).messages == 1
    assert memory.forget(typo, user=user).messages == 1
    assert "new@" not in str([memory.replay(served.receipt), said(memory, visitor)])
    assert values(memory, user, "email", status="pending") == ["old@example.com"]
    facts = memory.facts(user=user)
    memory.forget(facts[0].id, user=user)
    assert memory.replay(facts.receipt).text == "[redacted]"
    assert memory.erase_session("s", user=user).messages == 2
    assert (said(memory, user), said(memory, visitor)) == (["My email is old@example.com"], [])


def test_a_hold_on_either_half_keeps_both(memory, user, visitor):
    memory.add("one", user=visitor, session="s")
    memory.add("two", user=user, session="s")
    memory.link(visitor, user=user)
    hold = memory.privacy.place_hold("case 1", user=visitor)
    with pytest.raises(ConflictError, match=hold.id):
        memory.erase(user=user)
    assert said(memory, user) == ["one", "two"]
    memory.privacy.release_hold(hold.id)

    hold = memory.privacy.place_hold("case 2", user=user)
    memory.unlink(visitor, user=user)
    assert memory.privacy.policy(user=visitor).holds == [hold]
    with pytest.raises(ConflictError, match=hold.id):
        memory.erase(user=visitor)
    memory.privacy.release_hold(hold.id)
    hold = memory.privacy.place_hold("case 3", user=user)
    assert memory.erase(user=visitor).messages == 1
    memory.privacy.release_hold(hold.id)


def test_export_and_erasure_follow_the_link(memory, user, visitor):
    lesson = memory.remember("tip", "pack lamps twice", kind="lesson", user=visitor, session="s")
    memory.add("My order is ORD-789012", user=visitor, session="s")
    memory.link(visitor, user=user)
    memory.privacy.share(lesson.id, to=f"shared:{user}", user=user)

    export = memory.audit.export(user=user)
    (half,) = export["linked"]
    assert [m["content"] for m in half["messages"]] == ["My order is ORD-789012"]
    assert "ORD-789012" in [fact["value"] for fact in export["facts"]]
    assert verify_offline(export).ok and not verify_offline(export | {"linked": []}).ok

    erasure = memory.erase(user=user, wait=True)
    (job,) = memory.privacy.erasures(user=visitor).items
    assert (erasure.messages, erasure.certificate["linked"], job.state) == (1, [job.id], "done")
    assert said(memory, visitor) == memory.facts(subject=f"shared:{user}") == []
    memory.add("Somebody new", user=visitor, session="s")
    assert said(memory, user) == []


def test_a_visitor_id_cannot_write_its_way_back_in(memory, user, visitor):
    memory.add("Hello", user=visitor, session="s")
    memory.add("My email is bob@example.com", user=visitor, session="other")
    memory.link(visitor, user=user, session="s")
    memory.retract(memory.facts(user=visitor)[0].id, user=visitor)
    export = memory.audit.export(user=user)
    assert len(export["linked"][0]["proof"]["keys"]) == 2  # Of "s", and of the link itself.

    memory.link(visitor, user=user)
    memory.remember("email", "eve@example.com", user=visitor, at=datetime.now(UTC) - HOUR)
    memory.sessions.end("s", user=user)
    memory.add("My email is eve@example.com", user=visitor, session="s")
    assert said(memory, user, session="s") == ["Hello"] and values(memory, user, "email") == []

    memory.privacy.opt_out(user=user)
    assert memory.add("Remember this", user=visitor, session="other").opted_out
    memory.privacy.opt_in(user=user)
    assert not memory.add("Remember this", user=visitor, session="other").opted_out


def documents(memory, user, **arguments):
    return {each.key: each.value for each in memory.documents.list(user=user, **arguments)}


def test_documents_follow_a_link_and_the_next_persons_stay_apart(memory, user, visitor):
    put = memory.documents.put
    put({"cart": "old", "plan": "gold"}, user=user)
    put({"cart": "kettle", "wishes": "lamp"}, user=visitor)
    put({"step": 2}, user=visitor, session="s")
    memory.link(visitor, user=user)
    put({"wishes": "a stranger's", "notes": "a stranger's"}, user=visitor)
    put({"step": 3}, user=visitor, session="s")

    assert documents(memory, user) == {
        "cart": "kettle",
        "plan": "gold",
        "step": 3,
        "wishes": "lamp",
    }
    served = memory.documents.get(["cart"], user=user)
    assert served[0].subject == f"user:{visitor}" and memory.replay(served.receipt).exact
    assert "plan" not in documents(memory, visitor)
    with pytest.raises(ConflictError):
        put([Draft(key="wishes", value="new", expect="absent")], user=user)

    memory.documents.delete(["cart", "wishes"], user=user)
    memory.documents.delete("step", user=user, session="s")
    assert documents(memory, user) == {"plan": "gold"}
    assert documents(memory, visitor) == {"wishes": "a stranger's", "notes": "a stranger's"}
    assert memory.replay(served.receipt).text == "[redacted]"


def test_a_link_of_one_session_takes_only_its_documents(memory, user, visitor):
    memory.documents.put({"cart": "a stranger's"}, user=visitor)
    memory.documents.put({"step": 2}, user=visitor, session="s")
    memory.link(visitor, user=user, session="s")
    assert documents(memory, user) == {"step": 2}
    memory.unlink(visitor, user=user)
    assert documents(memory, user) == {}


@pytest.mark.parametrize("narrowed", [True, False])
def test_a_copy_kept_by_the_feed_equals_the_customers_facts(memory, user, visitor, narrowed):
    memory, device = memory.using(tenant=user), f"{visitor}-device"
    copies, cursor = {}, memory.changes("now").cursor

    def check(home):
        nonlocal cursor
        memory.sync()
        while (page := memory.changes(cursor, user=user if narrowed else None)).changes:
            for change in page.changes:
                own = copies.setdefault(change.subject_hash, {})
                if change.type == "erased":
                    own.clear()
                else:
                    own[change.id] = change.fact
            cursor = page.cursor
        customers = next(iter(copies.values()))
        held = {key: fact for key, fact in customers.items() if fact}
        assert held == {fact.id: fact for fact in memory.facts(user=user, history=True)}
        assert [f.value for f in held.values() if f.status == "active"] == [home]

    memory.add("I live in Lyon", user=user)
    check("Lyon")
    memory.add("I moved to Ghent", user=visitor, session="s")
    memory.add("I moved to Bern", user=device, session="s")
    check("Lyon")
    memory.link(visitor, user=user)
    check("Ghent")
    memory.link(device, user=visitor)
    check("Bern")
    memory.add("I moved to Porto", user=device, session="s")
    check("Porto")
    memory.unlink(device, user=visitor)
    check("Ghent")
    memory.add("I moved to Oslo", user=user)
    memory.erase(user=visitor)
    check("Oslo")


def test_receipts_and_verification_take_in_linked_visitors(memory, user, visitor):
    (said_id,) = memory.add("I live in Lyon", user=visitor, session="s").ids
    before = memory.search("Lyon", user=visitor).receipt
    own = memory.context(user=user).receipt
    alone = memory.audit.verify_subject(user=user).records
    memory.link(visitor, user=user)
    during = memory.context(user=visitor, session="s").receipt
    memory.context(user=visitor, session="the next person's")
    reply = {"role": "assistant", "content": "Noted", "receipt": during}
    answered = memory.add(reply, user=user, session="s").ids

    listed = memory.audit.receipts(user=user).items

    assert [(each.receipt, each.replies) for each in listed] == [
        (during, answered),
        (own, []),
        (before, []),
    ]
    holding = memory.audit.receipts(user=user, served=said_id).items
    assert [each.receipt for each in holding] == [during, before]
    verdict, theirs = (memory.audit.verify_subject(user=each) for each in (user, visitor))
    assert verdict.ok and verdict.records > alone + theirs.records
    memory.unlink(visitor, user=user)
    assert [each.receipt for each in memory.audit.receipts(user=user).items] == [own]
