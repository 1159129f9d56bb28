"""Each port's suite runs on the embedded adapter and on the fleet's."""

from contextlib import AsyncExitStack

import pytest
import pytest_asyncio

from afterlog.services.settings import load_settings
from afterlog.services.wiring import open_stores
from tests.fleet.harness import running_servers


@pytest_asyncio.fixture(
    scope="module",
    loop_scope="module",
    params=["embedded", pytest.param("fleet", marks=pytest.mark.fleet)],
)
async def stores(request, tmp_path_factory):
    """Shared by a module's tests."""
    if request.param == "fleet":
        given = running_servers(request.config).new_store(partitions=3)
    else:
        given = {"data": tmp_path_factory.mktemp("store")}
    async with AsyncExitStack() as stack:
        yield await open_stores(load_settings(**given), stack)
