"""A bulk correction through crashes, rebuilds and new rules."""

import pytest

from afterlog import Memory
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

    patch.setattr("afterlog.services.tenant_wide.marking.SUBJECTS_AT_ONCE", 1)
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
