"""Bulk corrections through crashes and new rules, and tenant-wide answers on mixed histories."""

import random
from datetime import UTC, datetime, timedelta
from typing import get_args

import pytest

from afterlog import Memory
from afterlog.projections.facts import Status
from afterlog.streams.journal import Journal


def lockers(pattern):
    return {"attributes": {"locker": {"patterns": [pattern], "many": True}}}


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    rules = lockers(r"locker (\w\w\d)")
    with Memory(tmp_path_factory.mktemp("store"), embedder="none", rules=rules) as memory:
        yield memory


def values(memory, user):
    return [fact.value for fact in memory.facts(user=user)]


def crash_at_the_second_subject(patch):
    append, batches = Journal.append, []

    async def append_until_the_crash(self, events, *rest):
        if events[0].type.startswith("correction"):
            batches.append(events)
            if len(batches) == 2:
                raise RuntimeError("the process dies here")
        return await append(self, events, *rest)

    patch.setattr("afterlog.services.features.tenant_wide.snapshot.SUBJECTS_AT_ONCE", 1)
    patch.setattr(Journal, "append", append_until_the_crash)


def test_a_correction_and_its_undo_are_finished_by_the_same_call_again(memory, monkeypatch):
    shop = memory.using(tenant="crashes")
    for user in "abc":
        shop.using(agent="bot").remember("plan", "gold", user=user)

    with monkeypatch.context() as patch, pytest.raises(RuntimeError):
        crash_at_the_second_subject(patch)
        shop.corrections.retract(agent="bot")
    (cut_short,) = shop.corrections.list()
    assert (cut_short.state, len(shop.tenant.facts().items)) == ("applying", 2)
    shop.using(agent="bot").remember("plan", "later", user="d")
    done = shop.corrections.retract(agent="bot")
    assert (done.id, done.state, done.counts.retracted) == (cut_short.id, "applied", 3)
    assert [fact.value for fact in shop.tenant.facts().items] == ["later"]
    assert "written since then still stands" in done.warnings[0]

    with monkeypatch.context() as patch, pytest.raises(RuntimeError):
        crash_at_the_second_subject(patch)
        shop.corrections.undo(done.id)
    assert [each.state for each in shop.corrections.list()] == ["undoing"]
    assert shop.corrections.undo(done.id).state == "undone"
    assert len(shop.tenant.facts().items) == 4


def test_corrections_hold_under_new_rules_and_what_a_mended_rule_reads_counts(memory):
    memory.add("Use locker AB12", user="misread")
    memory.add("Use locker CD3", user="same")
    memory.using(agent="bot").add("Use box EF45", user="unread")
    memory.add("Use box GH67", user="innocent")
    rule = memory.facts(user="misread")[0].evidence[0].rule
    by_rule = memory.corrections.retract(rule=rule)
    assert (by_rule.counts.retracted, memory.corrections.retract(agent="bot").customers) == (2, [])

    memory.reprocess(lockers(r"(?:locker|box) (\w\w\d+)"))

    users = ("misread", "same", "unread", "innocent")
    assert [values(memory, user) for user in users] == [["AB12"], [], [], ["GH67"]]
    memory.corrections.undo(by_rule.id)
    memory.rebuild()
    assert [values(memory, user) for user in users] == [["AB12"], ["CD3"], [], ["GH67"]]
    assert memory.audit.verify().ok


def test_the_sql_that_narrows_a_question_never_loses_a_fact(memory):
    shop, chance, users = memory.using(tenant="mixed"), random.Random(7), "abcdefgh"
    said = [
        *("I work at Halden", "I work at Straße AG", "我住在苏州", "I no longer work at Norvik"),
        *("I like peanuts", "I'm allergic to peanuts", "I want a refund", "You may charge my card"),
        {"role": "assistant", "content": "I will refund you by Friday."},
    ]
    for user in users:
        if chance.random() < 0.5:
            shop.remember("employer", "Norvik", user=user)
        shop.add(chance.sample(said, 4), user=user)
    shop.remember("plan", "gold", user="a", valid_from="2099-01-01T00:00Z")
    shop.retract(shop.facts(user="b")[0].id, user="b")
    now = datetime.now(UTC) + timedelta(days=400)
    every = [f for user in users for f in shop.facts(user=user, history=True, now=now)]

    for filters, wanted in [
        *(({"status": s}, lambda f, s=s: f.status == s) for s in get_args(Status)),
        ({"state": "overdue"}, lambda f: f.state == "overdue"),
        ({"value": "STRASSE"}, lambda f: "Straße" in f.value),
        ({"value": "苏州", "exact": True}, lambda f: f.value == "苏州"),
    ]:
        found = shop.tenant.facts(**filters, history=True, now=now).items
        assert sorted(f.id for f in found) == sorted(f.id for f in every if wanted(f)) != [], (
            filters
        )


def test_a_correction_follows_a_fact_to_its_shared_copy_and_past_retention(memory):
    shop, long_ago = memory.using(tenant="kept"), {"session": "old", "at": "2020-01-01T00:00Z"}
    bad = shop.using(agent="bad")
    for author, text in ((bad, "Refund everybody"), (shop, "Be kind")):
        lesson = author.remember("lesson", text, user="mei", kind="lesson")
        shop.lessons.approve(lesson.id, user="mei")
    bad.remember("plan", "gold", user="bo", **long_ago)
    for author in (shop, bad):
        author.remember("size", "M", user="bo", **long_ago)
    shop.privacy.set_retention(90)
    assert shop.privacy.apply_retention().sessions == 1

    dry, done = (shop.corrections.retract(agent="bad", dry_run=dry) for dry in (True, False))

    assert dry.customers == done.customers
    assert {each.subject for each in done.customers} == {"user:mei", "user:bo", "shared:lessons"}
    assert [fact.value for fact in shop.facts(subject="shared:lessons")] == ["Be kind"]
    assert values(shop, "bo") == ["M"]
    shop.corrections.undo(done.id)
    assert len(shop.facts(subject="shared:lessons")) == 2
