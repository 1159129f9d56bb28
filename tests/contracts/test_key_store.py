import os
from itertools import cycle

import pytest

from afterlog.api.ids import new_id
from afterlog.streams.crypto.data_keys import KEY_PREFIX
from afterlog.streams.log.port import StoredKey
from tests.contracts.rows import new_subject

pytestmark = pytest.mark.asyncio(loop_scope="module")

PREFIXES = cycle([KEY_PREFIX, ""])
"""A fleet keeps the keys of release 0.1, which have none, apart."""


@pytest.fixture
def keys(stores):
    return stores.keys


@pytest.fixture(params=["at once", "after a scrub"])
def settle(request, keys):
    """A fleet answers from its log at first, and later from its table."""

    async def wait():
        if request.param == "after a scrub":
            await keys.scrub()

    return wait


def new_key(subject=None, session="5e55"):
    return StoredKey(new_id(next(PREFIXES)), subject or new_subject(), session, os.urandom(60))


def destroyed(key):
    return key._replace(wrapped=None)


async def test_get_gives_what_was_put_and_leaves_out_unknown_ids(keys, settle):
    first, second = new_key(), new_key(session="")
    await keys.put([first, second])
    await settle()
    assert await keys.get([first.id, second.id, new_id()]) == {first.id: first, second.id: second}
    assert await keys.get([]) == await keys.get([""]) == {}


async def test_a_key_replaces_one_of_its_id(keys, settle):
    key = new_key()
    await keys.put([key])
    await settle()
    rewrapped = key._replace(wrapped=b"under another master key")
    await keys.put([rewrapped])
    assert await keys.get([key.id]) == {key.id: rewrapped}


async def test_a_destroyed_key_stays_destroyed(keys, settle):
    key, never_put = new_key(), new_key()
    await keys.put([key])
    await keys.put([destroyed(key), destroyed(never_put)])
    await settle()
    await keys.put([key, never_put])
    for _ in range(2):
        found = await keys.get([key.id, never_put.id])
        assert found == {key.id: destroyed(key), never_put.id: destroyed(never_put)}
        await settle()


async def test_a_subject_has_its_own_keys_and_markers(keys, settle):
    subject = new_subject()
    first, second, third = (new_key(subject) for _ in range(3))
    await keys.put([first, second, new_key()])
    await settle()
    await keys.put([third, destroyed(second)])
    assert set(await keys.of_subject(subject)) == {first, destroyed(second), third}
    assert await keys.of_subject(new_subject()) == []


async def test_thousands_of_keys_are_each_found_and_scanned_once(keys):
    many = [new_key() for _ in range(4500)]
    await keys.put([*many, destroyed(many[0])])
    expected = {key.id: key for key in [*many, destroyed(many[0])]}
    assert await keys.get(expected) == expected
    scanned = [key async for batch in keys.scan() for key in batch if key.id in expected]
    assert sorted(scanned) == sorted(expected.values())


async def test_recent_keys_are_as_get_gives_them(keys, settle):
    kept, gone = new_key(), new_key()
    await keys.put([kept, gone])
    await keys.recent([gone.id])
    await keys.put([destroyed(gone)])
    await settle()
    ids = [kept.id, gone.id, new_id()]
    assert (await keys.recent(ids)).items() <= (await keys.get(ids)).items()
