"""A real server on a loopback port, in this process, so that tests can reach behind it."""

import asyncio
import threading
from contextlib import AsyncExitStack, contextmanager

import httpx
import pytest

from afterlog import Memory
from afterlog.services.app.wiring import open_service
from afterlog.services.core.settings import load_settings
from afterlog.services.http.listening import bind
from afterlog.services.http.server import serving
from deploy.local.worker import Worker
from tests.fleet.harness import running_servers

OPERATOR = "o" * 32


class Server:
    def __init__(self, loop, folder):
        self.loop, self.folder = loop, folder

    def run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self.loop).result(60)

    async def start(self, stack, settings):
        self.service = await open_service(settings)
        stack.push_async_callback(self.service.close)
        listener = stack.enter_context(bind("127.0.0.1", 0))
        self.url = await stack.enter_async_context(serving(self.service, listener))
        self.http = stack.enter_context(httpx.Client(base_url=self.url, trust_env=False))

    def post(self, route, body=None, key=None, **headers):
        if key:
            headers["Authorization"] = f"Bearer {key}"
        return self.http.post(route, json=body, headers=headers)

    def memory(self, key=None, **settings):
        return Memory(self.url, api_key=key, **settings)


@pytest.fixture(scope="session")
def start_server(tmp_path_factory):
    @contextmanager
    def start(**settings):
        loop, stack = asyncio.new_event_loop(), AsyncExitStack()
        thread = threading.Thread(target=loop.run_forever, daemon=True)
        thread.start()
        server = Server(loop, tmp_path_factory.mktemp("served"))
        try:
            server.run(
                server.start(stack, load_settings(data=server.folder, embedder="none", **settings))
            )
            yield server
        finally:
            server.run(stack.aclose())
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()

    return start


@pytest.fixture(scope="module")
def server(start_server):
    """It has no keys."""
    with start_server() as server:
        yield server


@pytest.fixture(scope="module", params=["embedded", pytest.param("fleet", marks=pytest.mark.fleet)])
def keyed_server(request, start_server, tmp_path_factory):
    """It demands keys, and is in front of an embedded store and then of a fleet."""
    if request.param == "embedded":
        with start_server(operator_key=OPERATOR) as server:
            yield server
        return
    servers = running_servers(request.config)
    settings = servers.new_store()
    with (
        Worker(tmp_path_factory.mktemp("worker"), settings | {"embedder": "none"}),
        start_server(operator_key=OPERATOR, **settings) as server,
    ):
        yield server
    servers.drop_databases(settings["clickhouse"]["database"])


@pytest.fixture(scope="module")
def memory(server):
    with server.memory() as memory:
        yield memory
