"""Writes until it is killed, printing each id once it is acknowledged."""

import asyncio
import sys

from afterlog import AsyncMemory


async def write(memory, name):
    for n in range(100_000):
        message = {"role": "user", "content": f"message {name}-{n}", "id": f"{name}-{n}"}
        await memory.add(message, user=f"u{n % 3}", session=f"s{n // 10}", wait=n % 2 == 0)
        print(message["id"], flush=True)
        if n % 25 == 24:
            await memory.sync()


async def main(folder, run):
    async with AsyncMemory(folder, embedder="none") as memory:
        await asyncio.gather(*(write(memory, f"{run}.{task}") for task in range(4)))


asyncio.run(main(*sys.argv[1:]))
