"""Documents, and in each mode, the adapters that rest on them and the feed of changes."""

from concurrent.futures import ThreadPoolExecutor
from typing import TypedDict

import pytest

from afterlog import Draft, errors


def values(documents):
    return {document.key: document.value for document in documents}


def test_a_document_is_addressed_by_subject_session_and_key(memory, user):
    memory.documents.put({"cart/1": [1], "cart/2": None, "carts": "你好\0"}, user=user)
    memory.documents.put({"cart/1": {"password": "kept-as-it-is"}}, user=user, session="s1")
    memory.documents.put({"cart/1": [2]}, user=user)
    memory.documents.put([Draft(key="cart/1", value=[3], replace=False)], user=user)

    found = memory.documents.get(["cart/1", "cart/2", "carts", "none"], user=user)
    assert values(found) == {"cart/1": [2], "cart/2": None, "carts": "你好\0"}
    assert found[0].created_at < found[0].updated_at
    assert [(d.key, d.session, d.value) for d in memory.documents.list("cart/", user=user)] == [
        ("cart/1", None, [2]),
        ("cart/1", "s1", {"password": "kept-as-it-is"}),
        ("cart/2", None, None),
    ]
    assert memory.documents.list(user=f"{user}-2") == []
    assert memory.context("cart", user=user).items == []


def test_a_listing_is_filtered_ranked_and_paged(memory, user):
    notes = {"a": "Prefers an aisle seat", "b": "Allergic to peanuts", "c": "对海鲜过敏"}
    drafts = [
        Draft(key=key, value={"n": n}, search_text=text)
        for n, (key, text) in enumerate(notes.items())
    ]
    memory.documents.put(drafts, user=user)

    def keys(**options):
        return [document.key for document in memory.documents.list(user=user, **options)]

    assert keys(where={"n": {"$gte": 1}}, reverse=True) == ["c", "b"]
    assert keys(offset=1, limit=1) == ["b"]
    assert keys(query="peanut allergy", limit=1) == ["b"]
    assert keys(query="海鲜", limit=1) == ["c"]
    with pytest.raises(errors.InvalidInputError, match=r"\$like"):
        keys(where={"n": {"$like": 1}})


def test_secrets_in_text_are_masked_unless_a_draft_says_otherwise(memory, user):
    value = {"said": ["my card is 4111111111111111"], "order_id": "4111111111111111"}
    drafts = [Draft(key="a", value=value), Draft(key="b", value=value, mask=False)]
    memory.documents.put(drafts, user=user)
    masked = value | {"said": ["my card is [card ending 1111]"]}
    assert values(memory.documents.list(user=user)) == {"a": masked, "b": value}


def test_a_put_that_expects_otherwise_stores_nothing(memory, user):
    memory.documents.put([Draft(key="a", value=1, expect="absent")], user=user)
    for key, expect, error in [
        ("a", "absent", errors.ConflictError),
        ("b", "present", errors.NotFoundError),
    ]:
        drafts = [Draft(key="c", value=3), Draft(key=key, value=2, expect=expect)]
        with pytest.raises(error):
            memory.documents.put(drafts, user=user)
    assert values(memory.documents.list(user=user)) == {"a": 1}


def test_one_listing_and_its_receipt_cover_several_places(memory, user):
    drafts = [Draft(key=str(session), value=1, session=session) for session in ("s1", "s2", None)]
    memory.documents.put(drafts, user=user)
    memory.documents.put({"app": 2}, subject=f"agent:{user}")
    found = memory.documents.list(
        user=user, session="s1", sessionless=True, include=[f"agent:{user}"]
    )
    assert memory.replay(found.receipt).text == '{"None":1}\n{"s1":1}\n{"app":2}'


def test_a_value_larger_than_a_record_comes_back_whole(memory, user):
    large = {"text": '"🙂\\' * 300_000}
    memory.documents.put({"large": large}, user=user)
    assert values(memory.documents.get("large", user=user)) == {"large": large}
    with pytest.raises(errors.LimitExceededError, match="'too large'"):
        memory.documents.put({"fine": 1, "too large": "x" * 8 * 2**20}, user=user)
    assert memory.documents.get("fine", user=user) == []


@pytest.mark.parametrize("session", [None, "s1"])
def test_deleting_erases_every_version_and_redacts_receipts(memory, user, session):
    place, prefix = {"user": user, "session": session}, f"{user}/"
    memory.documents.put({prefix: "Rua Augusta 1", "other": 1}, **place)
    receipt = memory.documents.get(prefix, **place).receipt
    memory.documents.put({prefix: "Veldstraat 2"}, **place)
    assert memory.replay(receipt).text == f'{{"{prefix}":"Rua Augusta 1"}}'
    assert memory.documents.holders(prefix) == [f"user:{user}"]

    assert memory.documents.delete([prefix, "none"], **place) == [prefix]
    assert values(memory.documents.list(user=user)) == {"other": 1}
    assert memory.replay(receipt).text == "[redacted]"
    assert memory.documents.holders(prefix) == []

    memory.documents.put({prefix: "again"}, **place)
    assert values(memory.documents.get(prefix, **place)) == {prefix: "again"}
    memory.erase(user=user)
    assert memory.documents.list(user=user) == []


class Note(TypedDict):
    text: str


async def test_the_adapters_keep_their_state_and_lose_it_with_the_user(memory, user):
    # The frameworks take seconds to load, which a run that leaves this test out is spared.
    from google.adk.events import Event, EventActions
    from langgraph.graph import START, StateGraph

    from afterlog.integrations.adk import AfterlogSessionService
    from afterlog.integrations.langgraph import AfterlogSaver, AfterlogStore
    from afterlog.integrations.openai_agents import AfterlogSession

    def keep(state, *, store):
        store.put(("notes",), "last", state)

    store, thread = AfterlogStore(memory, user=user), {"configurable": {"thread_id": "t"}}
    graph = StateGraph(Note).add_node(keep).add_edge(START, "keep")
    graph = graph.compile(checkpointer=AfterlogSaver(memory, user=user), store=store)
    graph.invoke({"text": "你好"}, thread)
    assert graph.get_state(thread).values == store.get(("notes",), "last").value == {"text": "你好"}

    session = AfterlogSession(memory, user=user, session_id="s")
    item = {"role": "user", "content": "Hi"}
    await session.add_items([item, item])
    assert [await session.pop_item()] == await session.get_items() == [item]

    service, which = AfterlogSessionService(memory), {"app_name": user, "user_id": user}
    chat = await service.create_session(**which, session_id="s", state={"user:tier": "gold"})
    event = Event(author="desk", actions=EventActions(state_delta={"app:motd": "Sale"}))
    await service.append_event(chat, event)
    stored = await service.get_session(**which, session_id="s")
    assert (stored.state, stored.events) == ({"user:tier": "gold", "app:motd": "Sale"}, [event])

    memory.erase(user=user)
    assert memory.documents.list(user=user) == []


def test_the_feed_gives_each_change_from_a_cursor(memory, user):
    memory.add("I live in Porto", user=user)
    memory.sync()
    first = memory.changes(user=user)
    memory.add("I moved to Ghent", user=user)
    memory.sync()
    second = memory.changes(first.cursor, user=user)
    assert [sorted((c.fact.value, c.fact.status) for c in p.changes) for p in (first, second)] == [
        [("Porto", "active")],
        [("Ghent", "active"), ("Porto", "superseded")],
    ]


def test_a_repeated_id_is_known_after_it_has_left_working_memory(memory, user):
    def add(number):
        return memory.add({"role": "user", "content": "- " * 9000, "id": str(number)}, user=user)

    add(0)
    for _ in range(3):
        memory.add("- " * 9000, user=user)
    memory.sync()
    assert add(1).duplicates == []
    assert [add(number).position for number in (0, 1)] == [None, None]


def test_of_writers_that_race_to_create_a_document_one_succeeds(memory, user):
    def create(n):
        drafts = [Draft(key="seat", value=n, expect="absent"), Draft(key=f"ticket/{n}", value=n)]
        try:
            memory.documents.put(drafts, user=user)
        except errors.ConflictError:
            return None
        return n

    with ThreadPoolExecutor(6) as pool:
        (winner,) = filter(None, pool.map(create, range(1, 7)))

    stored = {each.key: each.value for each in memory.documents.list(user=user)}
    assert stored == {"seat": winner, f"ticket/{winner}": winner}
