"""A fleet, an embedded store and a backup of each, written by a release's own code.

With that release's checkout as PYTHONPATH, `python tests/released/deployment.py FILE` writes them
into one archive. Nothing here imports what a release does not have. A test loads the archive into
empty servers, and so needs neither the release nor the repository's history.
"""

import asyncio
import base64
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import clickhouse_connect
import redis
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from afterlog import Memory
from deploy.local.stack import Stack, write_settings
from deploy.local.worker import Worker
from tests.released import story

NAME = "test_released"
"""The fleet's prefix and database."""
OWN = {"embedder": "none", "patience_seconds": 120}
USERS = ("quiet", "back", "two", "twice", "visitor-2", "visitor-3", "host", "late", "doomed")
_SET_ON_THE_TOPIC = 1


def tell(memory):
    """Gives the receipts that it was served."""
    receipts = story.tell(memory)
    for user in USERS[:-2]:
        memory.add(story.said(f"I am {user}. I live in Graz", 10, id="m1"), user=user, session="a")
    memory.privacy.opt_out(user="quiet")
    memory.privacy.opt_out(user="back")
    memory.privacy.opt_in(user="back")
    memory.add(story.said("My email is two@example.com", 11, id="m2"), user="two", session="b")
    receipts.append(memory.context("My email?", user="two", now=story.NOW).receipt)
    memory.erase_session("b", user="two", wait=True)
    memory.erase(user="twice", wait=True)
    memory.add(story.said("I live in Oslo", 12, id="m1"), user="twice", session="a")
    memory.link("visitor-2", user="host")
    memory.link("visitor-3", user="host")
    memory.unlink("visitor-3", user="host")
    memory.privacy.release_hold(memory.privacy.place_hold("Settled", user="back").id)
    memory.add(story.said("I live in Turku", 13, id="m1"), user="doomed", session="a")
    memory.sync()
    return receipts


def leave_unfinished(memory):
    """A turn that only Redis has, and an erasure that is not purged, as in a fleet that is busy."""
    memory.erase(user="doomed")
    memory.add(story.said("I'm allergic to sesame", 14, id="m1"), user="late", session="a")


def answers(memory, receipts):
    def plain(rows):
        return [row.model_dump(mode="json", exclude_none=True) for row in rows]

    def of(user):
        return {
            "history": plain(memory.history(user=user, record=False)),
            "facts": plain(memory.facts(user=user, history=True, now=story.NOW, record=False)),
            "links": plain(memory.links(user=user, record=False)),
            "privacy": plain([memory.privacy.policy(user=user)]),
        }

    erasures = sorted(each.id for each in memory.privacy.erasures().items)
    more = {user: of(user) for user in (*USERS, "mei", "客户-7")}
    return story.answers(memory, receipts) | {"users": more, "erasures": erasures}


def freeze(folder):
    with Memory(folder / "store", **OWN, purge_delay_seconds=86_400) as memory:
        receipts = tell(memory)
        leave_unfinished(memory)
        _write(folder / "store.json", {"receipts": receipts, "answers": answers(memory, receipts)})
    _afterlog("--data", folder / "store", "export", folder / "store.backup")
    with tempfile.TemporaryDirectory() as scratch, Stack(Path(scratch)) as stack:
        settings = stack.settings(NAME) | OWN | {"flush_seconds": 20}
        with Worker(Path(scratch, "worker"), settings) as worker, Memory(**settings) as memory:
            receipts = tell(memory)
            leave_unfinished(memory)
            worker.kill()
            held = {
                "kafka": asyncio.run(dump_kafka(settings)),
                "redis": _dump_redis(settings),
                "clickhouse": _dump_clickhouse(settings),
            }
            worker.start()
            given = {"receipts": receipts, "answers": answers(memory, receipts)}
        _write(folder / "fleet.json", given | held)
        shutil.copy(settings["master_key_file"], folder / "fleet.key")
        config = write_settings(Path(scratch, "afterlog.toml"), settings)
        _afterlog("--config", config, "export", folder / "fleet.backup")


def load_fleet(frozen, settings):
    """Puts into the servers what they held: every record at its offset, key, table and row."""
    asyncio.run(_load_kafka(frozen["kafka"], settings["kafka"]["servers"]))
    with redis.from_url(settings["redis"]["url"]) as client:
        for command in frozen["redis"]:
            client.execute_command(*map(base64.b64decode, command))
    with _clickhouse(settings) as sql:
        sql.command(f"CREATE DATABASE {NAME} ENGINE = Atomic")
        for table in frozen["clickhouse"]:
            sql.command(table["create"])
            if table["rows"]:
                insert = f"INSERT INTO {NAME}.{table['name']} FORMAT JSONEachRow"
                sql.command(insert, data=table["rows"])


async def dump_kafka(settings):
    address, topics = settings["kafka"]["servers"], {}
    admin = AIOKafkaAdminClient(bootstrap_servers=address)
    await admin.start()
    for topic in await admin.describe_topics():
        if (name := topic["topic"]).startswith(NAME):
            (said,) = await admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, name)])
            configs = {e[0]: e[1] for e in said.resources[0][-1] if e[3] == _SET_ON_THE_TOPIC}
            places = [TopicPartition(name, n) for n in range(len(topic["partitions"]))]
            records = [await _records(address, place) for place in places]
            topics[name] = {"configs": configs, "partitions": records}
    await admin.close()
    return topics


async def _records(address, place):
    async with AIOKafkaConsumer(bootstrap_servers=address, auto_offset_reset="earliest") as reader:
        reader.assign([place])
        records = [await reader.getone() for _ in range((await reader.end_offsets([place]))[place])]
    return [[_text(record.key), _text(record.value)] for record in records]


async def _load_kafka(topics, address):
    admin = AIOKafkaAdminClient(bootstrap_servers=address)
    await admin.start()
    await admin.create_topics(
        [
            NewTopic(n, len(t["partitions"]), 1, topic_configs=t["configs"])
            for n, t in topics.items()
        ]
    )
    await admin.close()
    async with AIOKafkaProducer(bootstrap_servers=address, enable_idempotence=True) as producer:
        for name, topic in topics.items():
            for partition, records in enumerate(topic["partitions"]):
                for key, value in records:
                    await producer.send(name, *map(base64.b64decode, (value, key)), partition)


def _dump_redis(settings):
    """As commands, since what DUMP gives is not understood by an older Redis."""
    commands = []
    with redis.from_url(settings["redis"]["url"], protocol=2) as client:
        for key in client.scan_iter():
            if (kind := client.type(key)) == b"hash":
                commands += [[b"HSET", key, *pair] for pair in client.hgetall(key).items()]
            elif kind == b"zset":
                scored = client.zrange(key, 0, -1, withscores=True)
                commands += [[b"ZADD", key, b"%d" % score, member] for member, score in scored]
            else:
                entries = client.xrange(key)
                commands += [[b"XADD", key, at, *sum(e.items(), ())] for at, e in entries]
    return [list(map(_text, command)) for command in commands]


def _dump_clickhouse(settings):
    """With the tables' UUIDs, which checkpoints name. Views come last, and so copy no row."""
    listing = f"""SELECT name, create_table_query, engine LIKE '%MergeTree' FROM system.tables
        WHERE database = '{NAME}' ORDER BY engine = 'MaterializedView', name
        SETTINGS show_table_uuid_in_table_create_query_if_not_nil = 1"""
    with _clickhouse(settings) as sql:

        def rows(name):
            return sql.raw_query(f"SELECT * FROM {NAME}.{name}", fmt="JSONEachRow").decode()

        return [
            {"name": name, "create": create, "rows": rows(name) if is_stored else ""}
            for name, create, is_stored in sql.query(listing).result_rows
        ]


def _clickhouse(settings):
    given = settings["clickhouse"]
    login = {name: given[name] for name in ("username", "password")}
    return clickhouse_connect.get_client(dsn=given["url"], **login)


def _afterlog(*arguments):
    subprocess.run([sys.executable, "-P", "-m", "afterlog", *arguments], check=True)


def _text(data):
    return base64.b64encode(data).decode()


def _write(file, value):
    file.write_text(json.dumps(value, ensure_ascii=False), encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as made:
        freeze(Path(made))
        with tarfile.open(sys.argv[1], "w:xz") as archive:
            archive.add(made, ".")
