"""Behaviour tests use only the public interface, and run once in each mode.

`pytest -k embedded` runs the quickest mode alone.
"""

import json
import os
import subprocess
import sys
import uuid
from contextlib import contextmanager

import pytest

from afterlog import Memory
from deploy.local.worker import Worker
from tests.fleet.harness import PATIENCE, running_servers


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
    servers.drop_databases()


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
    with request.param(tmp_path_factory.mktemp("store"), request.config) as memory:
        yield memory


@pytest.fixture
def user():
    return f"customer-{uuid.uuid4().hex[:12]}"
