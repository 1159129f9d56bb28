"""Several server processes on one port, so that a fleet's host has all its cores in use."""

import asyncio
import multiprocessing
import os
import signal
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from afterlog.errors import AfterlogError, ConfigurationError, UnavailableError
from afterlog.services.core.settings import Settings
from afterlog.services.http.listening import bind
from afterlog.services.http.server import open_and_serve
from afterlog.streams.concurrency import all_of

Prepare = Callable[[], Settings]
"""Sets a new process up, and gives its settings. It must be possible to pickle."""

_LAST_PORT = 65535


@asynccontextmanager
async def serve_in_processes(
    settings: Settings, count: int, prepare: Prepare
) -> AsyncIterator[tuple[str, asyncio.Event]]:
    """Gives the URL, and an event that is set if a process ends by itself.

    Each process serves until its pipe closes, so none outlives this one, however that ends.
    """
    if not settings.is_fleet:
        raise ConfigurationError(
            "--workers needs a fleet, since one process holds an embedded store at a time."
        )
    if (settings.metrics_port or 0) + count - 1 > _LAST_PORT:
        raise ConfigurationError(f"metrics_port must leave room for {count} ports in a row.")
    context, ended = multiprocessing.get_context("spawn"), asyncio.Event()
    children: dict[Connection, BaseProcess] = {}

    async def start(number: int) -> str:
        ours, theirs = context.Pipe()
        with theirs:
            child = context.Process(target=_run, args=(prepare, number, listener, theirs))
            child.start()
        children[ours] = child
        await _readable(ours)
        try:
            answer: str | AfterlogError = ours.recv()
        except EOFError:
            raise UnavailableError("A server process ended as it started. See its log.") from None
        if isinstance(answer, AfterlogError):
            raise answer
        return answer

    async def watch(pipe: Connection) -> None:
        await _readable(pipe)
        ended.set()

    watching: list[asyncio.Task[None]] = []
    try:
        with bind(settings.host, settings.port) as listener:
            url = await start(0)  # Alone, since it may have a store to create or a model to fetch.
            await all_of(map(start, range(1, count)))
        watching += (asyncio.create_task(watch(pipe)) for pipe in children)
        yield url, ended
    finally:
        for task in watching:
            task.cancel()
        await asyncio.gather(*watching, return_exceptions=True)
        for pipe in children:
            pipe.close()
        for child in children.values():
            child.join()


def _run(prepare: Prepare, number: int, listener: socket.socket, parent: Connection) -> None:
    os.setpgrp()  # Ctrl-C is for the parent alone, which then lets the calls in hand finish.
    try:
        asyncio.run(_serve(prepare(), number, listener, parent))
    except AfterlogError as error:
        parent.send(error)


async def _serve(
    settings: Settings, number: int, listener: socket.socket, parent: Connection
) -> None:
    if settings.metrics_port:
        settings = settings.model_copy(update={"metrics_port": settings.metrics_port + number})
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    async with AsyncExitStack() as stack:
        parent.send(await open_and_serve(settings, listener, stack))
        loop.add_signal_handler(signal.SIGTERM, stop.set)  # systemd sends it to every process.
        loop.add_reader(parent, stop.set)
        await stop.wait()
        loop.remove_reader(parent)


async def _readable(pipe: Connection) -> None:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(pipe, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(pipe)
