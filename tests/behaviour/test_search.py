"""Filters, time expressions, relations and included subjects."""

import pytest

from afterlog.errors import InvalidInputError


def said(content, at, session, role="user", **more):
    return {"role": role, "content": content, "at": at, "session": session, **more}


@pytest.mark.parametrize("query", ["苏州", "改寄", "kx-2291"])
def test_chinese_words_and_codes_are_found(memory, user, query):
    wanted = memory.add(["我的订单KX-2291想改寄到苏州", "今天天气不错"], user=user).ids[0]
    assert memory.search(query, user=user, kinds=["message"])[0].id == wanted


@pytest.mark.parametrize(
    ("text", "last_month", "last_time"),
    [
        ("我问了退款的事", "上个月的退款", "上次我们聊了什么"),
        ("I asked about a refund", "last month's refund", "last time"),
    ],
)
def test_time_expressions_choose_among_equals(memory, user, text, last_month, last_time):
    months = [said(text, f"2026-0{n}-10T09:00Z", f"s{n}") for n in (1, 2, 3)]
    memory.add([*months, said("?", "2026-03-18T09:00Z", "s4")], user=user)
    ask = {"user": user, "now": "2026-03-18T09:01Z"}
    assert memory.search(last_month, **ask)[0].session == "s2"
    assert memory.search(last_time, **ask)[0].session == "s3"
    assert memory.search(last_time, **ask, current_session="s3")[0].session == "s2"
    later = memory.context(last_time, user=user, session="s3", now="2027-01-01T00:00Z")
    assert "2026-02-10" in later.text and "Nothing relevant" not in later.text


def test_a_name_is_no_date(memory, user):
    days = [said("王明来过店里", f"2026-03-{day}T09:00+08:00", "s1") for day in (17, 18, 19)]
    memory.add(days, user=user)
    hits = memory.search("王明天天来店里", user=user, now="2026-03-18T12:00+08:00")
    assert len(hits) >= 3 and not any("time_window" in hit.explanation for hit in hits)


def test_filters(memory, user):
    a, b, c = memory.add(
        [
            said("lamp one", "2026-04-02T00:30+08:00", "s1", metadata={"channel": "chat", "n": 1}),
            said("lamp two", "2026-04-03T00:00Z", "s1", "assistant", metadata={"t": {"vip": True}}),
            said("lamp three", "2026-04-04T00:00Z", "s2", metadata={"channel": "email", "n": 3}),
        ],
        user=user,
    ).ids
    fact = memory.remember("lamp", "brass", user=user, at="2026-05-01T00:00Z").id

    def found(**filters):
        return {hit.id for hit in memory.search("lamp", user=user, **filters)}

    assert found(kinds=["fact"]) == {fact} and found(role="assistant") == {b}
    assert found(session="s1") == {a, b} and found(session=["s2"], role="user") == {c}
    assert found(since="2026-04-01T16:30Z", until="2026-04-03T00:00Z") == {a}
    assert found(since="2026-04-01T16:31Z") == {b, c, fact}
    assert found(metadata={"channel": "email"}) == found(metadata={"n": {"gt": 1}}) == {c}
    assert found(metadata={"$or": [{"t.vip": True}, {"n": {"in": [1, 2]}}]}) == {a, b}
    assert found(metadata={"n": True}) == set()
    with pytest.raises(InvalidInputError, match="unknown operator 'like'"):
        found(metadata={"channel": {"like": "e%"}})


def test_a_relation_leads_to_what_is_known_of_the_person(memory, user):
    memory.remember("girlfriend", "小雨", kind="relation", user=user)
    wanted = memory.remember("dislikes", "榴莲", about="小雨", user=user, importance=2).id
    assert wanted in [hit.id for hit in memory.search("给女朋友订蛋糕", user=user)]


def test_tasks_and_sessions_are_found_as_summaries(memory, user):
    task = memory.sessions.update_task("replace the kettle", user=user, session="s1").id
    memory.sessions.update_task(status="done", user=user, session="s1")
    memory.add("Could you recommend a quiet dishwasher?", user=user, session="s2")
    assert memory.search("kettle", user=user)[0].id == task
    (hit,) = memory.search("dishwasher", user=user, kinds=["summary"], limit=1)
    assert (hit.kind, hit.session) == ("summary", "s2") and "dishwasher" in hit.text
    assert "replace the kettle" in memory.context("tulips", user=user, session="s3").text


def test_other_subjects_are_seen_only_when_included(memory, user):
    shared, device = f"shared:{user}", f"device:{user}"
    # One id in two subjects, which a replay must not confuse.
    memory.add({"id": "m1", "role": "user", "content": "How long do returns take?"}, user=user)
    memory.add({"id": "m1", "role": "system", "content": "Returns take 9 days"}, subject=shared)
    memory.remember("firmware", "4.2", subject=device)
    assert "9 days" not in memory.context("returns", user=user).text
    hits = memory.search("returns", user=user, include=[shared])
    assert {hit.subject for hit in hits} == {f"user:{user}", shared}
    assert all(sum(h.explanation.values()) == pytest.approx(h.score) for h in hits)
    context = memory.context("returns", user=user, include=[shared, device])
    assert all(part in context.text for part in ("9 days", "How long", f"[{device}] firmware"))
    replayed = memory.replay(context.receipt)
    assert (replayed.text, replayed.items) == (context.text, context.items)


def test_a_tenants_default_includes(memory, user):
    memory.add("Gift wrapping is free", subject=f"shared:{user}")
    with pytest.raises(InvalidInputError, match="shared: or agent:"):
        memory.includes.set_default([f"user:{user}"])
    memory.includes.set_default([f"shared:{user}"])
    try:
        assert memory.includes.default() == [f"shared:{user}"]
        assert "is free" in memory.context("gift wrapping", user=user).text
    finally:
        memory.includes.set_default([])
    assert memory.search("gift wrapping", user=user) == []
