"""Behaviour tests use only the public interface, and run once in each mode.

`pytest -k embedded` runs the quickest mode alone. The server of the HTTP mode holds an embedded
store, so the costliest modules leave out the direct mode, unless EVERY_MODE is set.
"""

import json
import os
import subprocess
import sys
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from afterlog import Memory
from deploy.local.worker import Worker
from tests.fleet.harness import PATIENCE, running_servers

ALONE = ("test_audit", "test_erasure", "test_messages", "test_reprocessing")
"""These change or fill the whole store. The others share servers, and have a tenant each."""
COSTLY = (
    "test_audit",
    "test_documents",
    "test_erasure",
    "test_links",
    "test_monitoring",
    "test_policies",
    "test_reprocessing",
    "test_support_desk",
    "test_tenant_wide",
)

_shared, _servers = {}, ExitStack()


@contextmanager
def embedded(folder, config):
    with Memory(folder) as memory:
        yield memory


@contextmanager
def over_http(folder, config):
    command = [sys.executable, "-m", "afterlog", "serve", "--data", folder, "--port", "0", "--json"]
    environment = os.environ | {"AFTERLOG_LOG_LEVEL": "warning"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            with Memory(url, timeout_seconds=PATIENCE) as memory:
                yield memory
        finally:
            server.terminate()


@contextmanager
def on_a_fleet(folder, config):
    servers = running_servers(config)
    settings = servers.new_store()
    with Worker(folder, settings), Memory(**settings) as memory:
        yield memory
    servers.drop_databases(settings["clickhouse"]["database"])


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(embedded, id="embedded"),
        pytest.param(over_http, id="http"),
        pytest.param(on_a_fleet, id="fleet", marks=pytest.mark.fleet),
    ],
)
def memory(request, tmp_path_factory):
    """Shared by a module's tests, which keep apart by using the `user` fixture."""
    mode, name = request.param, request.path.stem
    store = mode(tmp_path_factory.mktemp("store"), request.config)
    if mode is embedded or name in ALONE:
        with store as memory:
            yield memory
        return
    if mode not in _shared:
        _shared[mode] = _servers.enter_context(store)
    yield _shared[mode].using(tenant=name)


def pytest_collection_modifyitems(config, items):
    def is_left_out(item):
        mode = item.callspec.params.get("memory") if hasattr(item, "callspec") else None
        return mode is embedded and item.path.stem in COSTLY

    if not os.environ.get("EVERY_MODE"):
        config.hook.pytest_deselected(items=list(filter(is_left_out, items)))
        items[:] = [item for item in items if not is_left_out(item)]


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(nextitem):
    if nextitem is None or nextitem.path.parent != Path(__file__).parent:
        _shared.clear()
        _servers.close()


@pytest.fixture
def user():
    return f"customer-{uuid.uuid4().hex[:12]}"
