import json
from datetime import UTC, datetime

import pytest

from afterlog import verify_offline
from afterlog.errors import InvalidInputError


def receipts(page):
    return [each.receipt for each in page.items]


def test_receipts_are_found_by_who_was_served_and_when(memory, user):
    memory = memory.using(tenant=user)
    memory.add("Hello", user="mei", session="s1")
    first = memory.using(agent="bot").context(user="mei", session="s1").receipt
    between = datetime.now(UTC)
    second = memory.using(agent="human").history(user="mei").receipt
    third = memory.using(agent="bot").facts(user="li").receipt
    reply = {"role": "assistant", "content": "Hi", "id": "r1", "receipt": first}
    memory.add(reply, user="mei", session="s1")

    find = memory.audit.receipts
    assert receipts(find()) == [third, second, first]
    assert receipts(find(user="mei")) == [second, first]
    assert receipts(find(agent="bot", until=between)) == receipts(find(session="s1")) == [first]
    assert receipts(find(since=between, call="facts")) == [third]
    assert find(generation=999).items == []
    assert receipts(find(limit=2, cursor=find(limit=2).cursor)) == [first]
    assert [each.replies for each in find(user="mei").items] == [[], ["r1"]]


def test_who_was_told_the_wrong_price(memory, user):
    prices = f"shared:{user}"
    wrong = memory.remember("kettle price", "$19", subject=prices)
    told = [memory.context("kettle price", user=user + n, include=[prices]) for n in "ab"]
    memory.remember("kettle price", "$91", subject=prices)
    memory.context("kettle price", user=user + "c", include=[prices])
    found = memory.audit.receipts(subject=prices, served=wrong.id)
    assert receipts(found) == [context.receipt for context in reversed(told)]
    with pytest.raises(InvalidInputError, match="served needs"):
        memory.audit.receipts(served=wrong.id)


def test_changes_and_lineage_show_what_replaced_what(memory, user):
    memory.add("My email is old@example.com", user=user)
    before = datetime.now(UTC)
    (correction,) = memory.using(agent="bot").add("My new email is new@example.com", user=user).ids

    changes = memory.audit.changes(user=user, since=before)
    assert [message.id for message in changes.messages] == [correction]
    (new,), (changed,) = changes.facts_added, changes.facts_changed
    assert (changed.before.status, changed.after.status) == ("active", "superseded")

    lineage = memory.audit.lineage(new.id, user=user)
    (step,) = lineage.steps
    assert (step.evidence, step.quote, step.actor.agent) == (correction, "new@example.com", "bot")
    assert step.rule and step.rule_version
    assert [fact.value for fact in lineage.replaced] == ["old@example.com"]
    assert memory.audit.lineage(changed.after.id, user=user).replaced_by == [lineage.fact]


def test_looking_and_erasing_are_logged_without_the_customers_name(memory, user):
    memory = memory.using(tenant=user, agent="lead", human=True)
    memory.add("Hello", user="mei")
    memory.audit.export(user="mei")
    memory.erase(user="mei")
    memory.audit.export(user="li")
    actions = memory.audit.actions(user="mei").items
    assert [action.call for action in actions] == ["audit.actions", "erase", "audit.export"]
    assert actions[1].actor.agent == "lead"
    assert "mei" not in str(actions)


def test_an_export_is_readable_checks_offline_and_shows_nobody_else(memory, user):
    memory.add(["我的订单KX-2291想改寄到苏州", "My email is mei@example.com"], user=user)
    memory.add("A stranger's words", user=user + "2")
    memory.search("苏州", user=user)
    bundle = json.loads(json.dumps(memory.audit.export(user=user)))

    assert bundle["messages"][0]["content"] == "我的订单KX-2291想改寄到苏州"
    assert "mei@example.com" in [fact["value"] for fact in bundle["facts"]]
    assert [read["query"] for read in bundle["reads"]] == ["苏州"]
    assert "stranger" not in str(bundle)
    key = memory.audit.verify_subject(user=user).public_key
    assert verify_offline(bundle, key).ok
    assert not verify_offline(bundle, "00" * 32).ok
    assert not verify_offline(bundle | {"messages": bundle["messages"][:1]}, key).ok
    bundle["proof"]["records"].reverse()
    assert not verify_offline(bundle, key).ok


def test_an_export_gives_no_way_to_open_a_forgotten_message(memory, user):
    kept, gone = (memory.add(text, user=user).ids[0] for text in ("kept", "gone"))
    memory.forget(gone, user=user)
    bundle = memory.audit.export(user=user)
    assert [message["id"] for message in bundle["messages"]] == [kept]
    assert [list(record) for record in bundle["proof"]["records"][:2]] == [["record"], ["digest"]]
    assert verify_offline(bundle).ok


def test_a_sound_store_verifies_against_an_earlier_head(memory, user):
    memory.add("My email is mei@example.com", user=user, session="s1")
    head = memory.audit.head()
    memory.context("email", user=user)
    memory.erase_session("s1", user=user, wait=True)
    verdict = memory.audit.verify(heads=[head])
    assert (verdict.ok, verdict.problems) == (True, [])
    assert verdict.records >= 3 and verdict.heads >= 2
    assert memory.audit.verify_subject(user=user).ok
