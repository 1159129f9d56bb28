import json
from contextlib import contextmanager

import httpx
import pytest

from afterlog import errors
from afterlog.services.features.changes import PAGE_RECORDS


def drain(memory, cursor=None, **narrowing):
    memory.sync()
    changes = []
    while (page := memory.changes(cursor, **narrowing)).changes:
        changes, cursor = changes + page.changes, page.cursor
    return changes, page.cursor


def told(changes):
    return [(c.fact.value, c.fact.status) if c.fact else c.type for c in changes]


@contextmanager
def subscribed(served, key, **headers):
    headers |= {"Authorization": f"Bearer {key}"}
    with httpx.stream("GET", f"{served.url}/v1/changes/stream", headers=headers, timeout=60) as r:
        assert r.headers["content-type"].startswith("text/event-stream")
        yield events_of(r.iter_lines())


def events_of(lines):
    event = {}
    for line in lines:
        if line:
            name, _, value = line.partition(": ")
            event[name] = value
        else:
            yield event
            event = {}


def next_fact(events):
    return json.loads(next(e for e in events if e["event"] == "fact")["data"])["fact"]["value"]


def test_each_change_comes_once_and_a_cursor_resumes(memory):
    memory.add("I live in Porto", user="mei")
    changes, cursor = drain(memory)
    assert told(changes) == [("Porto", "active")]
    memory.add(["Nice weather", "I moved to Ghent"], user="mei")
    changes, cursor = drain(memory, cursor)
    assert sorted(told(changes)) == [("Ghent", "active"), ("Porto", "superseded")]
    memory.retract(memory.facts(user="mei")[0].id, user="mei")
    changes, cursor = drain(memory, cursor)
    assert sorted(told(changes)) == [("Ghent", "retracted"), ("Porto", "active")]
    assert drain(memory, "now")[0] == []


def test_a_backlog_comes_in_pages_with_nothing_missed(memory):
    said = [
        {"role": "user", "content": f"My order number is KX-{1000 + n}", "session": f"s{n}"}
        for n in range(PAGE_RECORDS + 5)
    ]
    memory.add(said, user="mei")
    memory.sync()
    facts = {fact.id for fact in memory.facts(user="mei", history=True)}
    assert len(memory.changes().changes) < len(facts)
    assert {change.id for change in drain(memory)[0]} == facts


def test_what_is_erased_is_never_served_and_subscribers_are_told(memory):
    memory.remember("city", "Ghent", user="mei")
    secret = memory.remember("nickname", "Wombat", user="mei")
    memory.remember("city", "Lyon", user="bo")
    first, cursor = drain(memory)
    memory.forget(secret.id, user="mei")
    assert "Wombat" not in str(memory.changes())
    changes, cursor = drain(memory, cursor)
    assert told(changes) == ["erased", ("Ghent", "active")]
    memory.erase(user="bo")
    (erased,), _ = drain(memory, cursor)
    assert erased.subject_hash == next(c.subject_hash for c in first if c.fact.value == "Lyon")
    assert "user:bo" not in str(drain(memory))


def test_tenants_roles_and_bound_keys_limit_the_feed(served, memory):
    with served.memory(tenant="elsewhere") as other:
        other.forget(other.remember("city", "Oslo", user="mei").id, user="mei")
        other.remember("city", "Bern", user="mei")
    memory.remember("city", "Ghent", user="mei")
    memory.remember("city", "Lyon", user="bo")
    create = memory.admin.create_key
    with served.memory(create("auditor").secret) as auditor:
        assert sorted(told(drain(auditor)[0])) == [("Ghent", "active"), ("Lyon", "active")]
    with served.memory(create("auditor", user="bo").secret) as bound:
        assert told(drain(bound, user="bo")[0]) == [("Lyon", "active")]
        with pytest.raises(errors.ForbiddenError):
            bound.changes()
    headers = {"Authorization": f"Bearer {create('agent').secret}"}
    assert httpx.get(f"{served.url}/v1/changes/stream?user=bo", headers=headers).status_code == 403
    with pytest.raises(errors.InvalidInputError, match="cursor"):
        memory.changes("yesterday")


def test_the_stream_is_live_resumes_and_ends_with_its_key(served, memory):
    key = memory.admin.create_key("auditor")
    with subscribed(served, key.secret) as events:
        memory.remember("city", "Ghent", user="mei")
        assert next_fact(events) == "Ghent"
        last = next(events)["id"]
    memory.remember("city", "Lyon", user="bo")
    with subscribed(served, key.secret, **{"Last-Event-ID": last}) as events:
        assert next_fact(events) == "Lyon"
        memory.admin.revoke_key(key.id)
        memory.remember("city", "Oslo", user="cy")
        rest = list(events)
    assert "Oslo" not in str(rest)
    assert json.loads(rest[-1]["data"])["code"] == "unauthorized"


def test_a_new_generation_starts_the_feed_over(memory):
    memory.remember("city", "Ghent", user="mei")
    _, cursor = drain(memory)
    memory.rebuild()
    assert told(drain(memory, cursor)[0]) == ["reset", ("Ghent", "active")]
