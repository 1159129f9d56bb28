"""From a folder to a fleet, and from there to more partitions."""

from contextlib import aclosing

import pytest

from afterlog import AsyncMemory
from afterlog.errors import ConflictError
from afterlog.services.admin.backup.file_format import check_backup
from afterlog.services.admin.backup.restore import restore_store
from afterlog.services.app.worker import running_worker
from afterlog.services.cli.commands.backup import backup_chunks
from afterlog.services.core.settings import load_settings
from tests.fleet.harness import running_servers

pytestmark = pytest.mark.fleet

USERS = [f"customer {n}" for n in range(12)]


async def export(settings, path):
    async with aclosing(backup_chunks(load_settings(**settings))) as chunks:
        path.write_bytes(b"".join([chunk async for chunk in chunks]))
    return check_backup(path)


async def held(memory, receipt):
    await memory.sync(timeout=60)
    histories = [await memory.history(user=user, record=False) for user in USERS]
    facts = [await memory.facts(user=user, record=False) for user in USERS]
    return histories, [history.head for history in histories], facts, await memory.replay(receipt)


async def test_a_store_keeps_its_chains_facts_and_receipts_as_it_moves_up(request, tmp_path):
    servers = running_servers(request.config)
    fleet, larger = servers.new_store(partitions=2), servers.new_store(partitions=5)
    same = {"master_key_file": fleet["master_key_file"], "embedder": "none"}
    folder, fleet, larger = {"data": tmp_path / "data"} | same, fleet | same, larger | same
    async with AsyncMemory(**folder) as memory:
        for n, user in enumerate(USERS * 2):
            await memory.add(f"My order is ORD-{7000 + n}", user=user, session=f"s{n}")
        receipt = (await memory.context("order", user=USERS[0])).receipt
        before = await held(memory, receipt)

    backup = await export(folder, tmp_path / "embedded")
    await restore_store(backup, load_settings(**fleet))
    with pytest.raises(ConflictError, match="already holds"):
        await restore_store(backup, load_settings(**fleet))
    await restore_store(await export(fleet, tmp_path / "fleet"), load_settings(**larger))

    async with running_worker(load_settings(**larger)), AsyncMemory(**larger) as memory:
        assert await held(memory, receipt) == before
        assert (await memory.audit.verify()).ok
