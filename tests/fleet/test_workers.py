import json
import os
import signal
import subprocess
import sys
from unittest.mock import DEFAULT, patch

import httpx
import pytest
import redis

from afterlog import AsyncMemory, Memory
from afterlog.errors import UnavailableError
from afterlog.services.app import scheduled_jobs, wiring
from afterlog.services.app.worker import running_worker
from afterlog.services.core.settings import load_settings
from deploy.local.server import HOST, free_port
from deploy.local.stack import write_settings
from tests.fleet.harness import PATIENCE, clickhouse_client, wait_until

pytestmark = pytest.mark.fleet


def test_a_worker_that_stops_has_flushed_all_that_it_folded(settings, start_worker):
    settings["embedder"] = "none"
    worker = start_worker(settings)
    with Memory(**settings) as memory:
        memory.add("first", user="mei")
        wait_until(lambda: not memory.status().lag["working"], "it is folded")
        assert worker.stop() == 0
        assert memory.status().lag["tables"] == 0


async def test_a_worker_starts_although_a_generation_is_dropped_meanwhile(settings):
    settings |= {"embedder": "none", "reader": "none"}
    faults = [UnavailableError("ClickHouse is unavailable (UNKNOWN_TABLE)."), *[DEFAULT] * 99]
    with patch.object(scheduled_jobs, "tidy", side_effect=faults, wraps=scheduled_jobs.tidy):
        async with running_worker(load_settings(**settings)), AsyncMemory(**settings) as memory:
            await memory.add("first", user="mei")
            await memory.sync(timeout=PATIENCE)
            assert (await memory.status()).messages == 1


def test_a_server_starts_although_a_generation_is_dropped_meanwhile(settings):
    settings |= {"embedder": "none", "reader": "none"}
    faults = [UnavailableError("ClickHouse is unavailable (UNKNOWN_TABLE)."), DEFAULT]
    with patch.object(wiring, "require_whole", side_effect=faults), Memory(**settings) as memory:
        assert memory.add("first", user="mei").ids


def test_vectors_have_workers_of_their_own_and_a_worker_has_metrics(
    servers, settings, start_worker
):
    port = free_port()
    start_worker(settings, "--only", "fold", "--metrics-port", str(port))
    with Memory(**settings) as memory:
        if memory.status().embedder is None:
            pytest.skip("the embedding model cannot be had")
        memory.add("My parcel never came", user="mei")
        wait_until(lambda: not memory.status().lag["tables"], "it is flushed")
        metrics, behind = f"http://{HOST}:{port}/metrics", 'projection="vectors"} 1.0'
        wait_until(lambda: behind in httpx.get(metrics).text, "the vectors' lag is shown")
        embedder = start_worker(settings, "--only", "vectors")
        memory.sync(timeout=PATIENCE)
        assert embedder.partitions == []

        with clickhouse_client(settings) as sql:
            stored = sql.command("SELECT count() FROM vectors FINAL")
            sql.command("DROP TABLE vectors SYNC")
            memory.sync(timeout=PATIENCE)
            assert sql.command("SELECT count() FROM vectors FINAL") == stored > 0


def test_another_process_follows_a_rebuild_and_the_old_generation_goes(
    servers, settings, start_worker
):
    settings["embedder"] = "none"
    start_worker(settings)
    with Memory(**settings) as operator, Memory(**settings) as agent:
        agent.add("before", user="mei")
        assert operator.rebuild().generation == 2
        wait_until(lambda: agent.history(user="mei").generation == 2, "the switch is heard of")
        agent.add("after", user="mei")
        assert [message.content for message in agent.history(user="mei")] == ["before", "after"]
    with redis.from_url(servers.redis.address) as client:
        prefix = settings["kafka"]["prefix"]
        wait_until(lambda: client.keys(f"{{{prefix}:*:g2:*"), "the worker has switched")
        wait_until(lambda: not client.keys(f"{{{prefix}:*:g1:*"), "its keys are gone")


def test_a_long_conversation_is_small_in_redis_and_outlives_its_tail(
    servers, settings, start_worker
):
    settings["embedder"] = "none"
    start_worker(settings)
    with Memory(**settings) as memory, redis.from_url(servers.redis.address) as client:
        for turn in range(30):
            memory.add(f"订单 ORD-{7000 + turn} 还没到, and I have waited a week", user="mei")
            memory.context("Where is it?", user="mei", budget=500)
        memory.sync(timeout=PATIENCE)
        (tail,) = client.keys(f"{{{settings['kafka']['prefix']}:*}}:{'?' * 32}")
        wait_until(lambda: client.ttl(tail) > 0, "the tail is flushed")
        wait_until(lambda: client.memory_usage(tail, samples=0) < 50_000, "the tail is trimmed")
        client.delete(tail)  # As when it expires.
        with Memory(**settings) as newcomer:
            assert len(newcomer.history(user="mei")) == 30


def test_a_large_add_goes_in_whole_and_in_order(settings, start_worker):
    settings |= {"embedder": "none", "reader": "none"}
    start_worker(settings)
    messages = [
        {"role": "tool", "tool_call_id": "c", "content": f"{n}{' ' * 300_000}."} for n in range(5)
    ]
    with Memory(**settings) as memory:
        added = memory.add(messages, user="mei")
        assert added.readable
        assert [message.id for message in memory.history(user="mei")] == added.ids


@pytest.mark.parametrize("ending", ["SIGTERM", "one process dies"])
def test_several_processes_serve_one_port_and_end_together(settings, tmp_path, ending):
    port = free_port()
    settings |= {"embedder": "none", "reader": "none"}
    config = write_settings(tmp_path / "afterlog.toml", settings)
    command = [sys.executable, "-m", "afterlog", "serve", "--config", config, "--json"]
    command += ["--port", str(port), "--workers", "2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as parent:
        try:
            url, pids = (
                json.loads(parent.stdout.readline())["url"],
                _children(parent.pid, "spawn_main"),
            )
            assert len(pids) == 2
            for paused in pids:  # So the other has to answer.
                os.kill(paused, signal.SIGSTOP)
                try:
                    with Memory(url, timeout_seconds=PATIENCE) as memory:
                        assert memory.add("hello", user="mei", wait=False).ids
                finally:
                    os.kill(paused, signal.SIGCONT)
            if ending == "SIGTERM":
                with Memory(url, timeout_seconds=PATIENCE) as memory:
                    assert memory.add("All is well.\n" * 11_000, user="huge", wait=False).ids
                assert any(_children(pid, "anyio.to_process") for pid in pids)
                parent.terminate()
            else:
                os.kill(pids[0], signal.SIGKILL)
            assert bool(parent.wait(PATIENCE)) == (ending != "SIGTERM")
        finally:
            parent.kill()
    with pytest.raises(httpx.ConnectError):
        httpx.get(f"{url}/healthz")


def _children(parent, named):
    listed = subprocess.check_output(["ps", "-Aww", "-o", "pid=,ppid=,args="], text=True)
    rows = (line.split(maxsplit=2) for line in listed.splitlines())
    return [int(pid) for pid, ppid, args in rows if int(ppid) == parent and named in args]


def test_a_worker_without_a_fleet_says_what_to_set(tmp_path):
    command = [sys.executable, "-m", "afterlog", "worker"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, cwd=tmp_path)
    assert done.returncode and "set kafka, redis and clickhouse" in done.stderr
    assert not list(tmp_path.iterdir())
