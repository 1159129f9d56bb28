import asyncio
import json
import sys
import uuid

import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.admin import NewTopic
from aiokafka.consumer.fetcher import FetchResult
from aiokafka.errors import CorruptRecordException

from afterlog import AsyncMemory
from afterlog.errors import UnavailableError
from afterlog.services.ingest.importing.entries import ImportOptions
from afterlog.services.ingest.importing.importer import Counts
from afterlog.services.ingest.kafka_consumer import Consumer, RecordReader, open_topic
from afterlog.streams.log.kafka.connection import Access
from tests.fleet.harness import PATIENCE

pytestmark = pytest.mark.fleet

EVENT = {"specversion": "1.0", "id": "e1", "source": "/chat", "type": "chat.message"}
EVENT["data"] = {"user": "mei", "role": "agent", "content": "好的"}
HELLO = {"user": "mei", "role": "user", "content": "Hello"}
BAD = [b"{oops", json.dumps(HELLO | {"content": 7}).encode()]


@pytest.fixture
async def topic(servers):
    name = f"chats-{uuid.uuid4().hex}"
    async with servers.kafka_admin() as admin:
        await admin.create_topics([NewTopic(name, 2, 1)])
    good = [json.dumps(value).encode() for value in (HELLO, HELLO, EVENT, EVENT)]
    async with AIOKafkaProducer(bootstrap_servers=servers.kafka.address) as producer:
        for value in [good[0], *BAD, None, *good[1:]]:
            await producer.send_and_wait(name, value, key=b"mei")
    return name


async def first_records(servers, topic, count):
    options = {"bootstrap_servers": servers.kafka.address, "auto_offset_reset": "earliest"}
    async with AIOKafkaConsumer(topic, **options) as consumer, asyncio.timeout(PATIENCE):
        return [await consumer.getone() for _ in range(count)]


async def test_the_command_stores_the_good_and_sets_the_bad_aside(servers, topic, tmp_path):
    command = ["-m", "afterlog", "consume", topic, "--servers", servers.kafka.address, "--once"]
    pipes = dict.fromkeys(("stdout", "stderr"), asyncio.subprocess.PIPE)
    (tmp_path / "afterlog.toml").write_text('embedder = "none"')
    process = await asyncio.create_subprocess_exec(sys.executable, *command, cwd=tmp_path, **pipes)
    out, err = await process.communicate()
    assert (process.returncode, out) == (0, b"3 added, 1 already there, 2 rejected\n"), err
    rejected = await first_records(servers, f"{topic}.rejected", 2)
    assert [record.value for record in rejected] == BAD
    headers = dict(rejected[1].headers)
    assert b"content must be a string" in headers["afterlog-reason"]
    assert headers["afterlog-origin"] in err


async def test_neither_a_crash_nor_an_outage_loses_or_repeats_a_message(servers, topic, tmp_path):
    access = Access([servers.kafka.address], PATIENCE)

    async def consume(*faults):
        counts, coming = Counts(), list(faults)

        async def send(call):
            imported = await memory._connection.call(call)
            if coming:
                raise coming.pop()
            return imported

        async with open_topic(access, topic, topic, f"{topic}.rejected") as opened:
            reader = RecordReader(ImportOptions(), None)
            await Consumer(opened, reader, send, counts.count).run(until_caught_up=True)
        return counts

    async with AsyncMemory(tmp_path, embedder="none") as memory:
        with pytest.raises(RuntimeError):
            await consume(RuntimeError("Stored, and not committed."))
        assert await consume(UnavailableError("Away.")) == Counts(duplicates=4, rejected=2)
        assert await consume() == Counts()
        history = await memory.history(user="mei")
    assert [message.content for message in history] == ["Hello", "Hello", "好的"]


async def produce(servers, topic, codec, partition, text):
    value = json.dumps(HELLO | {"user": "ola", "content": text, "padding": "x" * 2000}).encode()
    options = {"bootstrap_servers": servers.kafka.address, "compression_type": codec}
    async with AIOKafkaProducer(**options) as producer:
        await producer.send_and_wait(topic, value, partition=partition)


async def consumed(servers, topic, folder):
    access = Access([servers.kafka.address], PATIENCE)
    async with (
        AsyncMemory(folder, embedder="none") as memory,
        open_topic(access, topic, topic, f"{topic}.rejected") as opened,
    ):
        reader = RecordReader(ImportOptions(), None)
        await Consumer(opened, reader, memory._connection.call, Counts().count).run(True)
        return sorted(message.content for message in await memory.history(user="ola"))


async def test_every_codec_is_read(servers, topic, tmp_path):
    codecs = ["gzip", "lz4", None, "snappy", "zstd"]
    for number, codec in enumerate(codecs):
        await produce(servers, topic, codec, number % 2, str(codec))
    assert await consumed(servers, topic, tmp_path) == sorted(map(str, codecs))


async def test_a_poll_that_fails_halfway_skips_no_record(servers, topic, tmp_path, monkeypatch):
    real, faults = FetchResult.getall, [CorruptRecordException()]

    def advance_and_fail(result, max_records=None):
        records = real(result, max_records)
        if faults:
            raise faults.pop()
        return records

    for partition in (0, 1):
        await produce(servers, topic, None, partition, f"In {partition}")
    monkeypatch.setattr(FetchResult, "getall", advance_and_fail)
    assert await consumed(servers, topic, tmp_path) == ["In 0", "In 1"]
    assert not faults


async def test_a_record_too_large_for_the_dead_letter_topic_is_kept_in_parts(servers, tmp_path):
    topic, value = f"chats-{uuid.uuid4().hex}", b"{" + b"oops " * 500_000
    async with servers.kafka_admin() as admin:
        await admin.create_topics([NewTopic(name, 1, 1) for name in (topic, f"{topic}.rejected")])
    options = {"compression_type": "gzip", "max_request_size": 2 * len(value)}
    async with AIOKafkaProducer(bootstrap_servers=servers.kafka.address, **options) as producer:
        await producer.send_and_wait(topic, value)
    await produce(servers, topic, None, 0, "After it")
    assert await consumed(servers, topic, tmp_path) == ["After it"]
    parts = await first_records(servers, f"{topic}.rejected", 4)
    assert [dict(p.headers)["afterlog-part"] for p in parts] == [b"1/4", b"2/4", b"3/4", b"4/4"]
    assert b"".join(part.value for part in parts) == value
