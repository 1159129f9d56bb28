"""What the application states, and how contradictions are settled."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from afterlog.errors import ConflictError, InvalidInputError, NotFoundError


def statuses(memory, user, **options):
    return {f.value: f.status for f in memory.facts(user=user, history=True, **options)}


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


@pytest.fixture
def conflict(memory, user):
    held = memory.remember("home", "Porto", user=user)
    memory.add("I live in Ghent", user=user)
    (waiting,) = memory.facts(user=user, status="pending")
    return held, waiting


def test_a_weaker_contradiction_waits_and_is_put_to_the_agent(memory, user, conflict):
    held, waiting = conflict

    assert statuses(memory, user) == {"Porto": "active", "Ghent": "pending"}
    assert waiting.contradicts == [held.id]
    assert "contradicts home: Porto" in memory.context("Where do I live?", user=user).text


@pytest.mark.parametrize(
    ("call", "on", "porto", "ghent"),
    [
        ("confirm", 1, "superseded", "active"),
        ("retract", 1, "active", "retracted"),
        ("confirm", 0, "active", "superseded"),
        ("retract", 0, "retracted", "active"),
    ],
)
def test_a_verdict_on_either_side_settles_it(memory, user, conflict, call, on, porto, ghent):
    getattr(memory, call)(conflict[on].id, user=user)

    assert statuses(memory, user) == {"Porto": porto, "Ghent": ghent}


def test_a_doubtful_contradiction_waits_and_a_correction_does_not(memory, user):
    memory.remember("home", "Porto", user=user)
    memory.remember("home", "Lyon", user=user, confidence=0.5)
    assert statuses(memory, user) == {"Porto": "active", "Lyon": "pending"}

    memory.add("I moved to Ghent", user=user)
    assert statuses(memory, user) == {
        "Porto": "superseded",
        "Lyon": "superseded",
        "Ghent": "active",
    }


def test_what_is_gone_cannot_be_confirmed(memory, user):
    old = memory.remember("plan", "basic", user=user)
    memory.remember("plan", "gold", user=user)

    with pytest.raises(ConflictError, match="superseded"):
        memory.confirm(old.id, user=user)
    with pytest.raises(NotFoundError):
        memory.confirm(old.id, user=f"{user}-other")


def test_an_authorisation_from_a_conversation_waits_for_confirmation(memory, user):
    memory.add("I authorise you to charge my card", user=user)
    assert memory.facts(user=user, kind="authorisation") == []

    (waiting,) = memory.facts(user=user, kind="authorisation", status="pending")
    assert memory.confirm(waiting.id, user=user).status == "active"


def test_time_to_live_goes_by_kind_or_fact_and_counts_from_the_latest_evidence(memory, user):
    memory.remember("likes", "jazz", user=user, at=days_ago(400))
    memory.remember("allergy", "peanuts", user=user, at=days_ago(4000))
    memory.remember("status", "shipped", about="order:A1", user=user, at=days_ago(8))
    memory.remember("hotel", "Astoria", user=user, at=days_ago(3), ttl=timedelta(days=2))
    memory.remember("likes", "tea", user=user, at=days_ago(400), ttl="never")
    assert {f.value for f in memory.facts(user=user)} == {"peanuts", "tea"}
    assert statuses(memory, user)["shipped"] == "expired"

    said = days_ago(10)
    renewed = memory.remember("likes", "Jazz", user=user, at=said)
    assert (renewed.status, len(renewed.evidence)) == ("active", 2)
    assert (renewed.valid_to, renewed.expires_at) == (None, said + timedelta(days=365))


def test_of_writers_who_expect_one_version_exactly_one_wins(memory, user):
    subject = f"shared:{user}"
    first = memory.remember("return_days", 14, subject=subject, expected_version=0)

    def write(days):
        try:
            return memory.remember(
                "return_days", days, subject=subject, expected_version=first.version
            )
        except ConflictError:
            return None

    with ThreadPoolExecutor(6) as pool:
        (winner,) = filter(None, pool.map(write, range(20, 26)))

    history = memory.facts(subject=subject, history=True)
    assert [(f.value, f.version) for f in history] == [(14, 2), (winner.value, 2)]
    with pytest.raises(ConflictError, match="at version 2"):
        memory.retract(winner.id, subject=subject, expected_version=1)


def test_the_application_keeps_tasks_of_its_own(memory, user):
    task = {"user": user, "kind": "commitment"}
    memory.remember("callback", "C1", **task, due=days_ago(1), reference="crm:4471")
    memory.remember("callback", "C2", **task)
    memory.remember("callback", "C2", **task, state="fulfilled")

    found = [(f.value, f.state, f.reference) for f in memory.facts(user=user)]
    assert found == [("C1", "overdue", "crm:4471"), ("C2", "fulfilled", None)]
    with pytest.raises(InvalidInputError, match="kind="):
        memory.remember("plan", "gold", user=user, state="open")


def test_paths_run_through_aliases_for_three_hops(memory, user):
    memory.remember("sister", "Ana", user=user)
    memory.remember("nickname", "Nani", about="Ana", user=user)
    memory.remember("employer", "Halden", about="Nani", user=user)
    memory.remember("home", "Oslo", about="Halden", user=user)
    memory.remember("mayor", "Berg", about="Oslo", user=user)

    assert [f.value for f in memory.related(user=user, path=["sister", "employer", "home"])] == [
        "Oslo"
    ]
    assert {f.value for f in memory.related("sister", user=user, hops=1)} == {
        "Ana",
        "Nani",
        "Halden",
    }
    assert "Berg" not in {f.value for f in memory.related(user=user)}
