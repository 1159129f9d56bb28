from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from afterlog.errors import InvalidInputError, LimitExceededError

CALL = {"id": "c1", "type": "function", "function": {"name": "track", "arguments": '{"id": "A7"}'}}


def said(content, **fields):
    return {"role": "user", "content": content, **fields}


def contents(messages):
    return [message.content for message in messages]


def test_a_message_is_readable_as_soon_as_add_returns(memory, user):
    for turn in range(10):
        added = memory.add(f"turn {turn}", user=user, session="s1")
        assert added.readable
        assert memory.history(user=user)[-1].id == added.ids[0]


def test_a_generator_runs_on_the_callers_thread_and_may_call_the_memory(memory, user):
    def copies():
        yield from (message.content for message in memory.history(user=user))

    memory.add("Once more", user=user)
    memory.add(copies(), user=user)
    assert contents(memory.history(user=user)) == ["Once more"] * 2


@pytest.mark.parametrize("content", [{}, {"content": None}])
def test_a_message_with_only_a_tool_call_comes_back_unchanged(memory, user, content):
    message = {"role": "assistant", "tool_calls": [CALL], **content}
    memory.add(message, user=user)
    assert memory.history(user=user)[0].message == message


def test_every_part_of_a_message_is_searchable_and_its_image_is_kept(memory, user):
    image = {"url": "http://127.0.0.1:9/a.png", "description": "a dented saucepan"}
    parts = [
        {"type": "text", "text": "Look at the handle"},
        {"type": "image_url", "image_url": image},
        {"type": "text", "text": "锅盖也裂了"},
    ]
    memory.add([said("Good morning"), said(parts, id="photo"), said("Thanks")], user=user)
    for query in ("handle", "saucepan", "锅盖"):
        assert memory.search(query, user=user)[0].id == "photo"
    assert memory.history(user=user)[1].content == parts


def test_odd_characters_round_trip(memory, user):
    texts = [
        "a <|endoftext|> b",
        "nul \0 byte",
        "😀 👩‍👩‍👧",
        "'; DROP TABLE x; {p:String} %s \\",
        "",
    ]
    memory.add(texts, user=user, session="s1")
    memory.sync()
    assert contents(memory.history(user=user)) == texts
    context = memory.context("<|endoftext|>", user=user, session="s1")
    assert memory.replay(context.receipt).text == context.text


def test_half_an_emoji_is_stored_as_the_replacement_character(memory, user):
    cut, mended = "Broken mug \ud83d", "Broken mug \ufffd"
    memory.add([cut, said("\ud83d\ude00", metadata={cut: [cut]})], user=user)
    first, second = memory.history(user=user)
    assert (first.content, second.content) == (mended, "😀")
    assert second.message["metadata"] == {mended: [mended]}
    assert memory.search(cut, user=user)[0].text == mended
    assert memory.remember("note", cut, user=user).value == mended
    memory.documents.put({"note": [cut]}, user=user)
    assert memory.documents.get("note", user=user)[0].value == [mended]


def test_half_an_emoji_in_an_id_is_refused_since_two_ids_would_become_one(memory, user):
    with pytest.raises(InvalidInputError, match=r"messages\[1\] holds a lone surrogate"):
        memory.add(["fine", said("Hello", id="m\ud83d")], user=user)
    for whose in ({"user": "mei\ud83d"}, {"subject": "user:mei\ud83d"}):
        with pytest.raises(InvalidInputError, match="lone surrogate"):
            memory.add("Hello", **whose)
    assert memory.history(user=user) == []


def test_parallel_writes_of_one_id_give_one_message(memory, user):
    with ThreadPoolExecutor(20) as pool:
        writes = [said(f"version {n}", id="m1") for n in range(20)]
        results = list(pool.map(lambda message: memory.add(message, user=user), writes))
    (winner,) = [n for n, result in enumerate(results) if not result.duplicates]
    assert contents(memory.history(user=user)) == [f"version {winner}"]


def test_the_first_write_wins_however_late_the_repeat(memory, user):
    memory.add(said("first", id="m1"), user=user, session="s1")
    memory.add([f"filler {n} " * 40 for n in range(100)], user=user, session="s1")
    memory.sync()
    added = memory.add([said("second", id="m1"), said("new", id="m2")], user=user, session="s2")
    assert (added.ids, added.duplicates) == (["m1", "m2"], ["m1"])
    assert contents(memory.history(user=user, session="s2")) == ["new"]


def test_users_with_similar_ids_read_only_their_own(memory, user):
    names = [user + name for name in ("mei-lu", "mei_lu", "mei_lu2", "Mei_lu", "客户-7", "eu:44")]
    for name in names:
        memory.add(said(f"parcel of {name}", id="m1"), user=name, session="s1")
    for name in names:
        assert contents(memory.history(user=name, session="s1")) == [f"parcel of {name}"]
        assert {hit.subject for hit in memory.search("parcel", user=name)} == {f"user:{name}"}


def test_times_are_instants_and_keep_their_offset(memory, user):
    memory.add(said("second", at="2026-04-02T00:30+08:00"), user=user)
    memory.add(said("third", at=datetime(2026, 4, 1, 16, 31, tzinfo=UTC)), user=user)
    memory.add(said("first", at="2026-04-01T16:29Z"), user=user)
    first, second, third = memory.history(user=user)
    assert contents([first, second, third]) == ["first", "second", "third"]
    assert second.at == datetime(2026, 4, 1, 16, 30, tzinfo=UTC)
    assert second.at.utcoffset() == timedelta(hours=8)
    assert first.session == second.session == third.session


def test_pages_of_one_timestamp_hold_each_message_once(memory, user):
    added = memory.add([said(str(n), at="2026-01-01T00:00Z") for n in range(45)], user=user)
    pages = [memory.history(user=user, limit=20)]
    while pages[-1].cursor:
        pages.append(memory.history(user=user, limit=20, cursor=pages[-1].cursor))
    assert [len(page) for page in pages] == [20, 20, 5]
    assert [message.id for page in pages for message in page] == added.ids


def test_secrets_are_masked_but_an_order_id_is_not(memory, user):
    memory.add("My card is 4111 1111 1111 1111", user=user, session="s1")
    memory.add("My order id is 4111111111111111", user=user, session="s1")
    memory.add({"role": "assistant", "content": "What is your password?"}, user=user, session="s1")
    memory.add("tr0ub4dor&3", user=user, session="s1")
    card, order, _, password = contents(memory.history(user=user))
    assert card == "My card is [card ending 1111]"
    assert order == "My order id is 4111111111111111"
    assert password == "[masked]"


def test_a_list_longer_than_one_request_is_split(memory, user):
    added = memory.add([str(n) for n in range(5200)], user=user, session="s1")
    history = memory.history(user=user)
    assert [message.id for message in history] == added.ids
    assert contents(history) == [str(n) for n in range(5200)]


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    ("message", "error", "words"),
    [
        ({"content": "hi"}, InvalidInputError, "role must be one of"),
        ({"role": "user", "text": "hi"}, InvalidInputError, "content is required"),
        (said(7), InvalidInputError, "content must be a string"),
        (said("hi", at="2026-04-02T00:30"), InvalidInputError, "at has no UTC offset"),
        (said("hi", at="Tuesday"), InvalidInputError, "at is not an ISO 8601 time"),
        (said("hi", at="2026-04-02T21.30+08:00"), InvalidInputError, "at has a fraction before"),
        (said("hi", id="al_x"), InvalidInputError, "must not start with al_"),
        (said("hi", id="长" * 86), LimitExceededError, "256 bytes"),
        (said("hi", metadata={"x": float("nan")}), InvalidInputError, "nan"),
        (said("hi", metadata=nested(70)), LimitExceededError, "64 levels"),
        (said("x" * 600_000), LimitExceededError, "512 KiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_message_is_named_and_nothing_of_its_call_is_stored(
    memory, user, message, error, words
):
    with pytest.raises(error, match=rf"messages\[1\].*{words}"):
        memory.add(["good", message], user=user)
    assert memory.history(user=user) == []


def test_a_call_must_say_whose_memory_it_is(memory):
    with pytest.raises(InvalidInputError, match="either user or subject"):
        memory.add("hello")
    with pytest.raises(InvalidInputError, match="subject must be one of"):
        memory.history(subject="robot:1")
