"""The least that a memory on a log could cost: a bare service, and a consumer that fills Redis.

`add` encodes its text, seals it and produces it. `context` reads Redis, encodes its query unless
that text has been encoded, and produces a sealed receipt. There are no checks, facts, ranking or
tables, and a read does not wait for the consumer.
"""

import asyncio
import hashlib
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from uuid import uuid4

import orjson
import uvicorn
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from redis.asyncio import BlockingConnectionPool, Redis, from_url

from afterlog.projections.embedding.loading import load_embedder
from afterlog.services.http.listening import bind
from afterlog.streams.crypto.ciphers import decrypt, encrypt
from deploy.local.server import HOST
from deploy.local.stack import Stack

_KEY = bytes(32)
_TURNS_KEPT = 20
_RECEIPT = b"r"
_MESSAGE = b"m"


@contextmanager
def running(stack: Stack, partitions: int) -> Iterator[tuple[str, dict[str, int]]]:
    """Its URL, and the ids of its two processes."""
    topic, pids = f"floor.{uuid4().hex}", {}
    asyncio.run(_create(stack.kafka.address, topic, partitions))
    with ExitStack() as processes:
        for part in ("Worker", "Server"):
            command = [sys.executable, "-m", __name__, part, topic]
            command += [stack.kafka.address, stack.redis.address]
            process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
            processes.enter_context(process)
            processes.callback(process.terminate)
            pids[part], said = process.pid, process.stdout.readline().strip()
        yield said, pids


async def _create(kafka: str, topic: str, partitions: int) -> None:
    admin = AIOKafkaAdminClient(bootstrap_servers=kafka)
    await admin.start()
    await admin.create_topics([NewTopic(topic, partitions, 1)])
    await admin.close()


async def _serve(topic: str, kafka: str, redis_url: str) -> None:
    encode = lru_cache(10_000)(load_embedder().embed_query)
    redis = Redis(connection_pool=BlockingConnectionPool.from_url(redis_url))
    producer = AIOKafkaProducer(bootstrap_servers=kafka, enable_idempotence=True, acks="all")

    async def answer(path: str, call: dict) -> bytes:
        key = hashlib.blake2b(call["user"].encode(), digest_size=16).digest()
        if path.endswith("add"):
            (message,) = call["messages"]
            await asyncio.to_thread(encode, message["content"])
            kind, logged, said = _MESSAGE, orjson.dumps(message), b"{}"
        else:
            turns = await redis.lrange(topic.encode() + key, 0, -1)
            await asyncio.to_thread(encode, call["query"])
            kind, logged, said = _RECEIPT, os.urandom(500), b"[%s]" % b",".join(turns)
        await producer.send_and_wait(topic, kind + encrypt(_KEY, logged, key), key)
        return said

    async def app(scope, receive, send) -> None:
        body, more = b"", True
        while more:
            part = await receive()
            body, more = body + part.get("body", b""), part.get("more_body")
        said = await answer(scope["path"], orjson.loads(body))
        length = [(b"content-length", b"%d" % len(said))]
        await send({"type": "http.response.start", "status": 200, "headers": length})
        await send({"type": "http.response.body", "body": said})

    listener = bind(HOST, 0)
    listener.listen()
    config = uvicorn.Config(app, lifespan="off", log_level="warning", timeout_keep_alive=600)
    async with producer:
        print(f"http://{HOST}:{listener.getsockname()[1]}", flush=True)
        await uvicorn.Server(config).serve([listener])


async def _consume(topic: str, kafka: str, redis_url: str) -> None:
    redis = from_url(redis_url)
    async with AIOKafkaConsumer(topic, bootstrap_servers=kafka) as consumer:
        print(flush=True)
        async for record in consumer:
            if record.value.startswith(_MESSAGE):
                name, turn = (
                    topic.encode() + record.key,
                    decrypt(_KEY, record.value[1:], record.key),
                )
                writes = redis.pipeline(transaction=False).rpush(name, turn)
                await writes.ltrim(name, -_TURNS_KEPT, -1).execute()


if __name__ == "__main__":
    asyncio.run({"Server": _serve, "Worker": _consume}[sys.argv[1]](*sys.argv[2:]))
