"""The calls that the console's pages stand on."""

import time

import pytest

from afterlog.errors import InvalidInputError

RULES = {"entities": {"locker_code": {"pattern": r"\bLK\d{4}\b"}}}


def test_an_overview_counts_all_and_lists_what_waits_first(memory, user):
    memory.remember("employer", "Norvik", user=user)
    memory.add(["I'm allergic to peanuts", "I live in Lyon"], user=user, session="s1")
    memory.add("I work at Halden", user=user, session="s2")

    found = memory.overview(user=user, limit=2)

    assert (found.messages, found.sessions, found.fact_count) == (3, 2, 4)
    assert [fact.value for fact in found.facts] == ["Halden", "peanuts"]
    assert "peanuts" in memory.replay(found.receipt).text
    earlier = [memory.overview(user=user, known_at=moment) for moment in found.moments]
    assert [(each.messages, each.fact_count) for each in earlier] == [(0, 1), (2, 3), (3, 4)]


def test_health_tells_truncated_and_empty_contexts_of_one_tenant(memory, user):
    own = memory.using(tenant=user)
    assert own.monitor.health().contexts == 0
    turns = [f"The lamp in room {n} flickers whenever the kettle is on" for n in range(12)]
    own.add(turns, user="mei", session="s1")
    served = [
        own.context("lamp flickers", user="mei", session="s2", budget=60),
        own.context("lamp flickers", user="mei", session="s2"),
        own.context("量子力学", user="mei", session="s2", min_confidence=1),
    ]
    own.add("Said after them all", user="mei")

    health = own.monitor.health()

    assert (health.contexts, health.truncated, health.empty) == (3, 1, 1)
    assert health.tokens_served == sum(sum(each.trace.tokens.values()) for each in served)
    assert health.tokens_of_history == 3 * len("".join(turns)) // 4
    assert own.monitor.health(sample=1).truncated == 0
    pulse = own.monitor.pulse()
    assert pulse.lag.keys() >= {"working", "tables"} and pulse.records


def built(memory, number):
    while (found := next(g for g in memory.generations.list() if g.number == number)).running:
        time.sleep(0.5)
    return found


def test_a_generation_is_built_in_the_background_and_waits_to_be_promoted(memory, user):
    memory.add("Leave it in LK4471", user=user)
    with pytest.raises(InvalidInputError, match="pattern"):
        memory.generations.start({"entities": {"locker_code": {"pattern": "("}}})
    number = memory.generations.start(RULES).number
    assert memory.generations.start(RULES).number == number

    done = built(memory, number)

    assert (done.status, done.problem, memory.facts(user=user)) == ("building", None, [])
    assert memory.generations.compare(number).added == 1
    memory.generations.promote(number)
    assert [fact.value for fact in memory.facts(user=user)] == ["LK4471"]
