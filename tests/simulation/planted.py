"""Bugs to plant in the real code, each with what the simulation must then complain of."""

import asyncio
import time
from dataclasses import replace
from typing import NamedTuple
from unittest.mock import patch

from afterlog.projections.fold import fold
from afterlog.projections.projector import Projector
from afterlog.projections.stores.clickhouse.checkpoints import Checkpoints
from afterlog.projections.stores.clickhouse.client import ClickHouse
from afterlog.projections.stores.key_store import ProjectedKeyStore
from afterlog.projections.stores.working_memory.local import LocalWorkingMemory
from afterlog.services.views.loading import Views, _Backlog
from afterlog.streams.control.log import ControlLog
from afterlog.streams.control.state import Erasures
from afterlog.streams.crypto.ciphers import StoreSecret
from afterlog.streams.journal import Journal


class Bug(NamedTuple):
    owner: object
    name: str
    make: object
    """Given the real thing, gives the faulty one."""
    complaint: str
    needs: tuple[str, ...]
    """What a seed's plan must have for the bug to matter."""

    def planted(self):
        return patch.object(self.owner, self.name, self.make(getattr(self.owner, self.name)))


BUGS = {}


def _plants(owner, name, complaint, *needs):
    def register(make):
        BUGS[make.__name__] = Bug(owner, name, make, complaint, needs)

    return register


@_plants(Projector, "_write", "is missing|rebuild differs|receipt was lost", "crash")
def the_checkpoint_goes_before_the_rows(real):
    async def write(projector, batches, end):
        checkpoints = projector.generation.tables.checkpoints
        await checkpoints.advance(projector.partition, projector._checkpoint, end)
        await real(projector, batches, end)

    return write


@_plants(
    Checkpoints, "__init__", "is missing|rebuild differs|receipt was lost", "fleet", "lose_tables"
)
def a_checkpoint_outlives_its_tables(real):
    return lambda checkpoints, clickhouse, name, tables: real(checkpoints, clickhouse, name, [])


@_plants(fold, "_first_writes", "came twice|was a repeat")
def the_fold_takes_a_repeat_for_new(real):
    return lambda id_hashes, seen: real(id_hashes, ())


@_plants(fold, "link", "rebuild differs")
def the_fold_reads_the_clock(real):
    return lambda *given: replace(real(*given), recorded_us=time.time_ns() // 1000)


@_plants(Journal, "append", "is missing|receipt was lost", "crash")
def a_write_is_acknowledged_before_it_is_durable(real):
    async def append(journal, events, id_prefix=""):
        appending = asyncio.ensure_future(real(journal, events, id_prefix))
        return [] if events[0].type == "messages" else await appending

    return append


@_plants(ProjectedKeyStore, "put", "under a living key|never recovered")
def keys_are_not_destroyed(real):
    return lambda store, keys: real(store, [key for key in keys if key.wrapped])


@_plants(Erasures, "turns_of_marks", "is missing|rebuild differs")
def a_forgotten_id_stays_blocked_after_a_fresh_start(real):
    return lambda *given: dict.fromkeys(real(*given), 1)


@_plants(LocalWorkingMemory, "read", "is missing|receipt was lost", "fleet", "pause")
def working_memory_claims_more_than_it_has(real):
    async def read(*arguments):
        snapshot = await real(*arguments)
        return snapshot and snapshot._replace(applied=10**9)

    return read


@_plants(ControlLog, "outwait_leases", "is missing", "delay_control_news")
def an_erasure_does_not_outwait_the_leases(real):
    return lambda control: asyncio.sleep(0)


@_plants(_Backlog, "end_of", "is missing|receipt was lost", "fleet", "pause")
def a_read_overlooks_its_own_records_in_the_backlog(real):
    return lambda backlog, subject_hash, *rest: real(backlog, "", *rest)


@_plants(Views, "_let_go", "erased ORD-[0-9]+ was shown")
def a_cache_keeps_what_is_erased(real):
    return lambda views, erased: None


@_plants(ClickHouse, "insert", "is still in the table")
def a_stale_worker_gets_past_the_filter(real):
    return lambda clickhouse, table, rows: real(clickhouse, table.removeprefix("into_"), rows)


@_plants(StoreSecret, "subject_hash", "another's")
def tenants_share_a_subject(real):
    return lambda secret, tenant, subject: real(secret, "", subject)
