"""`afterlog doctor` reports all that start-up would refuse, and changes nothing."""

import asyncio

import pytest
import redis
from aiokafka import TopicPartition
from aiokafka.admin import NewPartitions, RecordsToDelete
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from afterlog import AsyncMemory
from afterlog.services.app.worker import running_worker
from afterlog.services.core.settings import load_settings
from deploy.local.server import HOST, free_port
from deploy.local.stack import write_settings
from tests.cli.conftest import afterlog
from tests.fleet.harness import clickhouse_client, eventually

pytestmark = pytest.mark.fleet


@pytest.fixture
def doctor(tmp_path):
    def run(settings, *options):
        config = write_settings(tmp_path / "afterlog.toml", settings)
        return asyncio.to_thread(afterlog, "doctor", "--config", config, *options)

    return run


def found(ran, severity):
    return [each for each in ran.json["findings"] if each["severity"] == severity]


async def test_before_the_store_exists_it_makes_nothing(servers, settings, doctor):
    name = settings["kafka"]["prefix"]
    ran = await doctor(settings, "--strict")
    assert ran.code == 0 and "The store: does not exist yet" in ran.out
    assert ran.out.endswith("0 errors, 0 warnings.\n")
    async with servers.kafka_admin() as admin:
        assert name not in str(await admin.list_topics())
    with clickhouse_client(servers.settings("system")) as sql:
        assert not sql.command(f"EXISTS DATABASE {name}")

    settings["kafka"] |= {"replicas": 3, "session_seconds": 0.5}
    ran = await doctor(settings, "--json")
    assert (ran.code, ran.json["ok"]) == (1, False)
    assert "--replication-factor 3" in ran.out and "group.min.session.timeout.ms" in ran.out


async def test_it_tells_whether_a_worker_runs_and_whose_the_database_is(servers, settings, doctor):
    async def is_content():
        return (await doctor(settings, "--strict")).code == 0

    settings |= {"embedder": "none", "reader": "none"}
    async with running_worker(load_settings(**settings), vectors=False):
        await eventually(is_content, "the worker has joined its group")
    assert (await doctor(settings)).code == 0
    ran = await doctor(settings, "--strict", "--json")
    assert (ran.code, ran.json["store_exists"]) == (1, True)
    assert [each["what"] for each in found(ran, "warning")] == ["No worker folds the log."]
    ran = await doctor(servers.new_store() | {"clickhouse": settings["clickhouse"]})
    assert ran.code == 1 and "another store's log" in ran.out


async def test_every_problem_is_reported_with_its_cure(servers, settings, doctor):
    name = settings["kafka"]["prefix"]
    async with AsyncMemory(**settings, embedder="none", reader="none") as memory:
        for number in range(20):
            await memory.add("Hello", user=f"customer-{number}", wait=False)
    async with servers.kafka_admin() as admin:
        await admin.delete_records({TopicPartition(f"{name}.events", 0): RecordsToDelete(-1)})
        await admin.create_partitions({f"{name}.events": NewPartitions(7)})
        await admin.alter_configs(
            [
                ConfigResource(ConfigResourceType.TOPIC, f"{name}.keys", {"retention.ms": "-1"}),
            ]
        )
    expected = [
        ("kafka", "cleanup.policy is delete", "cleanup.policy=compact"),
        ("kafka", "has deleted the records", "restore it from a backup"),
        ("redis", "allkeys-lru", "noeviction"),
        ("clickhouse", "refused the user", "clickhouse.password"),
        ("store", "created with 2 partitions", "afterlog restore"),
    ]
    settings["clickhouse"]["password"] = "not-this-one"

    async def reports_all():
        ran = await doctor(settings, "--json")
        assert ran.code == 1 and "not-this-one" not in ran.out
        return all(
            any(e["part"] == part and what in e["what"] and cure in e["cure"] for e in errors)
            for errors in [found(ran, "error")]
            for part, what, cure in expected
        )

    with redis.from_url(servers.redis.address) as client:
        try:
            client.config_set("maxmemory-policy", "allkeys-lru")
            await eventually(reports_all, "each is reported")
        finally:
            client.config_set("maxmemory-policy", "noeviction")
    del settings["master_key_file"]
    assert "Wrong master key" in (await doctor(settings | {"master_key": "ab" * 32})).out


async def test_servers_that_do_not_answer_are_for_a_later_try(settings, doctor):
    schemes = {"kafka": "", "redis": "redis://", "clickhouse": "http://"}
    away = {name: f"{scheme}{HOST}:{free_port()}" for name, scheme in schemes.items()}
    ran = await doctor(settings | away, "--json")
    assert (ran.code, ran.json["store_exists"]) == (4, None)
    assert [each["part"] for each in found(ran, "error") if each["cure"]] == list(schemes)
    assert (await doctor({})).code == 2
