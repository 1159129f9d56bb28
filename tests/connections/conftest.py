import secrets
import subprocess
import sys
import uuid
from typing import NamedTuple

import orjson
import pytest

from afterlog import Memory

OPERATOR_KEY = secrets.token_hex(20)


class Served(NamedTuple):
    url: str
    folder: str
    process: subprocess.Popen

    def memory(self, key=OPERATOR_KEY, **settings):
        return Memory(self.url, api_key=key, **settings)


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """A server in a process of its own, as an MCP client or a subscriber would meet it."""
    folder = str(tmp_path_factory.mktemp("served"))
    config = tmp_path_factory.mktemp("config") / "afterlog.toml"
    config.write_text(f'embedder = "none"\noperator_key = "{OPERATOR_KEY}"\nlog_level = "error"')
    options = ["--data", folder, "--config", str(config), "--port", "0", "--json"]
    command = [sys.executable, "-m", "afterlog", "serve", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield Served(orjson.loads(process.stdout.readline())["url"], folder, process)
        finally:
            process.terminate()


@pytest.fixture
def tenant(served):
    name = uuid.uuid4().hex
    with served.memory() as operator:
        operator.admin.create_tenant(name)
    return name


@pytest.fixture
def memory(served, tenant):
    with served.memory(tenant=tenant) as memory:
        yield memory
