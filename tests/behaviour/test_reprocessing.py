import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from afterlog.errors import ConflictError, InvalidInputError, NotFoundError

RULES = {"entities": {"locker_code": {"pattern": r"\bLK\d{4}\b"}}}


pytestmark = pytest.mark.usefixtures("default_rules_again")


def codes(memory, user, **options):
    return [f.value for f in memory.facts(user=user, **options) if f.attribute == "locker_code"]


def test_a_dry_run_reports_facts_and_contexts_and_changes_nothing(memory, user):
    memory.add("Leave it in LK4471 please", user=user, session="s1")
    receipt = memory.context("which locker?", user=user, session="s2").receipt
    before = [generation.number for generation in memory.generations.list()]

    report = memory.reprocess(RULES, dry_run=True).differences

    assert (report.added, report.removed, report.by_attribute) == (1, 0, {"locker_code": 1})
    (example,), (query,) = report.examples, report.query_examples
    assert (example.after, example.quote) == ("LK4471 (active)", "Leave it in LK4471 please")
    assert query.receipt == receipt and any("LK4471" in line for line in query.added)
    assert codes(memory, user) == []
    assert [generation.number for generation in memory.generations.list()] == before


def test_a_sample_takes_only_so_many_subjects(memory, user):
    for n in range(8):
        memory.add(f"It is in PQ{n}000", user=f"{user}-{n}")
    everything = {"entities": {"word": {"pattern": r"\b(?:PQ|LK)\d{4}\b"}}}
    assert memory.reprocess(everything, sample=3).differences.subjects == 3


def test_what_reprocessing_finds_never_passes_for_what_was_known_then(memory, user):
    memory.add("Leave it in LK4471", user=user)
    then, old = datetime.now(UTC), memory.status().generation
    new = memory.reprocess(RULES).generation

    assert codes(memory, user) == ["LK4471"]
    past = memory.facts(user=user, known_at=then)
    assert (past, past.generation, past.warnings) == ([], old, [])

    memory.generations.drop(old)
    past = memory.facts(user=user, known_at=then)
    assert past.generation == new and f"Generation {old} was live then" in past.warnings[0]


def test_corrections_and_erasures_survive_new_rules(memory, user):
    memory.add("My email is wrong@example.com", user=user)
    memory.forget(memory.add("Leave it in LK9999", user=user).ids[0], user=user)
    tuesday = datetime.now(UTC)
    memory.retract(memory.facts(user=user)[0].id, user=user)
    memory.reprocess(RULES)
    assert memory.facts(user=user) == []
    assert [f.value for f in memory.facts(user=user, known_at=tuesday)] == ["wrong@example.com"]


def test_traffic_flows_and_receipts_hold_through_promotion_and_roll_back(memory, user):
    done, served = threading.Event(), []

    def traffic(name):
        for n in range(2000):
            memory.add(f"Parcel {n} is in LK{n:04}", user=name, session=f"s{n // 5}")
            served.append(
                memory.context(f"parcel {n}", user=name, session=f"s{n // 5}", budget=200)
            )
            assert f"LK{n:04}" in served[-1].text
            if done.wait(0.1):
                break
        return n + 1

    old = memory.status().generation
    with ThreadPoolExecutor(2) as pool:
        agents = {name: pool.submit(traffic, name) for name in (user + "a", user + "b")}
        try:
            new = memory.reprocess(RULES, promote=False).generation
            assert memory.status().generation == old
            assert memory.generations.promote(new).status == "live"
            assert "LK0000" in codes(memory, user + "a")
            with pytest.raises(ConflictError, match=f"leads to {old}"):
                memory.generations.roll_back(to=new + 1)
            assert memory.generations.roll_back().number == old
            assert memory.generations.roll_back(to=old).number == old
            with pytest.raises(ConflictError, match="No earlier generation"):
                memory.generations.roll_back()
            assert memory.generations.compare(new).added > 0
            memory.generations.drop(new)
        finally:
            done.set()
    for name, agent in agents.items():
        assert len(memory.history(user=name)) == agent.result()
        assert codes(memory, name) == []
    assert [memory.replay(c.receipt).text for c in served] == [c.text for c in served]


def test_mistakes_are_named(memory):
    with pytest.raises(InvalidInputError, match=r"entities\.x\.pattern"):
        memory.reprocess({"entities": {"x": {"pattern": "("}}})
    with pytest.raises(ConflictError, match="live one"):
        memory.generations.drop(memory.status().generation)
    with pytest.raises(ConflictError, match="No earlier generation"):
        memory.generations.roll_back()
    with pytest.raises(NotFoundError):
        memory.generations.promote(9999)
