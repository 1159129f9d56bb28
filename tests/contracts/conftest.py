"""Each port's suite runs on the embedded adapter, the fleet's, and the simulation's."""

from contextlib import AsyncExitStack

import pytest
import pytest_asyncio

from afterlog.services.core.settings import load_settings
from afterlog.services.core.stores import open_stores
from tests.fleet.harness import running_servers
from tests.simulation.clickhouse import Database
from tests.simulation.stores import Servers


async def _send(server, action, writes):
    return action()


@pytest_asyncio.fixture(
    scope="module",
    loop_scope="module",
    params=["embedded", "simulated", pytest.param("fleet", marks=pytest.mark.fleet)],
)
async def stores(request, tmp_path_factory):
    """Shared by a module's tests."""
    if request.param == "simulated":
        yield Servers(3, Database(), random=None).stores(_send)
        return
    if request.param == "fleet":
        given = running_servers(request.config).new_store(partitions=3)
    else:
        given = {"data": tmp_path_factory.mktemp("store")}
    async with AsyncExitStack() as stack:
        yield await open_stores(load_settings(**given), stack)
