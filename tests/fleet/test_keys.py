"""What the fleet's key store promises beyond the port's contract."""

import base64
import os
from contextlib import AsyncExitStack, suppress

import pytest
from aiokafka.admin import AIOKafkaAdminClient, NewPartitions

from afterlog import AsyncMemory
from afterlog.api.ids import new_id
from afterlog.projections.stores import key_store
from afterlog.projections.stores.key_store import KeyTable
from afterlog.services.core.settings import load_settings
from afterlog.services.core.stores import open_stores
from afterlog.streams.crypto.data_keys import KEY_PREFIX
from afterlog.streams.log.port import StoredKey
from tests.fleet.harness import eventually

pytestmark = pytest.mark.fleet


@pytest.fixture
async def open_node(settings):
    settings["kafka"] |= {"key_segment_ms": 200, "key_compaction_lag_ms": 200}
    async with AsyncExitStack() as stack:
        yield lambda: open_stores(load_settings(**settings), stack)


def new_keys(count):
    """Every other one has an id as release 0.1 made them."""
    ids = (new_id(KEY_PREFIX * (n % 2)) for n in range(count))
    return [StoredKey(key_id, "5ub", "5e55", os.urandom(60)) for key_id in ids]


def is_on_disk(folder, key):
    for file in folder.rglob("*"):
        with suppress(FileNotFoundError, IsADirectoryError):
            if file.suffix in (".log", ".bin", ".deleted", ".swap", ".cleaned") and _holds(
                file, key
            ):
                return True
    return False


def _holds(file, key):
    """Random bytes do not compress, so a stretch of them shows even in ClickHouse's parts."""
    data, text = file.read_bytes(), base64.b64encode(key.wrapped)
    return any(text[start : start + 16] in data for start in range(0, 64, 16))


@pytest.mark.parametrize("longest_tail", [5, 20_000])
@pytest.mark.parametrize("loss", ["DROP TABLE keys SYNC", "TRUNCATE TABLE keys"])
async def test_every_key_is_found_after_the_table_is_lost(
    open_node, monkeypatch, loss, longest_tail
):
    monkeypatch.setattr(key_store, "_LONGEST_TAIL", longest_tail)
    writer, reader = await open_node(), await open_node()
    keys = new_keys(20)
    await writer.keys.put(keys[:10])
    await writer.keys.maintain()
    assert await reader.keys.get([keys[0].id]) == {keys[0].id: keys[0]}
    await writer.clickhouse.command(loss)
    await writer.keys.put(keys[10:])
    assert await reader.keys.get([key.id for key in keys]) == {key.id: key for key in keys}


@pytest.mark.parametrize("others", [[], [0], [7]])
async def test_a_projection_that_outlived_the_table_leaves_no_false_checkpoint(open_node, others):
    node, (first, second) = await open_node(), new_keys(2)
    table, nothing = KeyTable(node.clickhouse, 1 + len(others)), [0] * len(others)
    await table.by_id([])
    await table.insert([(0, first)], [0, *nothing], [1, *nothing])
    assert (await table.by_id([])).checkpoints == [1, *nothing]
    await node.clickhouse.command("DROP TABLE keys SYNC")
    await table.by_id([])
    await table.insert([], [0, *nothing], [0, *others])
    await table.insert([(1, second)], [1, *nothing], [2, *nothing])
    assert (await table.by_id([first.id])).checkpoints == [0, *others]


@pytest.mark.parametrize("topic", ["events", "keys"])
async def test_partitions_that_are_added_by_mistake_move_no_key(settings, open_node, topic):
    async with AsyncMemory(**settings | {"embedder": "none"}) as memory:
        await memory.admin.whoami()
    keys = new_keys(20)
    await (await open_node()).keys.put(keys)
    admin = AIOKafkaAdminClient(bootstrap_servers=settings["kafka"]["servers"])
    await admin.start()
    name = f"{settings['kafka']['prefix']}.{topic}"
    await admin.create_partitions({name: NewPartitions(7)})

    async def has_grown():
        return len((await admin.describe_topics([name]))[0]["partitions"]) == 7

    await eventually(has_grown, "the partitions are there")
    await admin.close()
    assert await (await open_node()).keys.get([k.id for k in keys]) == {k.id: k for k in keys}


async def test_a_destroyed_key_leaves_both_disks_and_its_marker_survives(
    servers, settings, open_node
):
    node, (doomed, kept) = await open_node(), new_keys(2)
    partition = node.keys._partition_of(doomed.id)
    topic = servers.kafka.folder / "data" / f"{settings['kafka']['prefix']}.keys-{partition}"
    await node.keys.put([doomed, kept])
    await node.keys.maintain()
    ((table,),) = await node.clickhouse.select(
        "SELECT data_paths[1] FROM system.tables WHERE database = currentDatabase()"
    )
    table = servers.clickhouse.folder / table
    assert is_on_disk(table, doomed) and is_on_disk(topic, doomed)

    marker = doomed._replace(wrapped=None)
    await node.keys.put([marker])
    await node.keys.put([doomed])  # As a node that has not heard of the erasure might.
    await node.keys.scrub()
    assert not is_on_disk(table, doomed)

    async def is_compacted():
        await node.keys.maintain()
        return not is_on_disk(topic, doomed)

    await eventually(is_compacted, "Kafka has compacted the key away")
    await node.clickhouse.command("DROP TABLE keys SYNC")
    found = await (await open_node()).keys.get([doomed.id, kept.id])
    assert found == {doomed.id: marker, kept.id: kept}
