"""Bugs to plant in the real code, each with what the simulation must then complain of."""

import asyncio
import time
from dataclasses import replace
from typing import NamedTuple
from unittest.mock import patch

from afterlog.projections.backlog import Backlog
from afterlog.projections.fold import fold
from afterlog.projections.projector import Projector
from afterlog.projections.stores.clickhouse.checkpoints import Checkpoints
from afterlog.projections.stores.clickhouse.client import ClickHouse
from afterlog.projections.stores.key_store import ProjectedKeyStore
from afterlog.projections.stores.working_memory.local import LocalWorkingMemory
from afterlog.projections.stores.working_memory.port import Snapshot
from afterlog.services.views.cache import Views
from afterlog.streams.control.history import History
from afterlog.streams.control.log import ControlLog
from afterlog.streams.crypto.ciphers import StoreSecret
from afterlog.streams.journal import Journal
from afterlog.streams.keyring import Keyring
from afterlog.streams.log.tail import LogTail
from tests.simulation.clock import PROCESS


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
    async def append(journal, events, *rest):
        appending = asyncio.ensure_future(real(journal, events, *rest))
        return [] if events[0].type == "messages" else await appending

    return append


@_plants(ProjectedKeyStore, "put", "under a living key|never recovered")
def keys_are_not_destroyed(real):
    return lambda store, keys: real(store, [key for key in keys if key.wrapped])


@_plants(History, "turns_of_marks", "is missing|rebuild differs")
def a_forgotten_id_stays_blocked_after_a_fresh_start(real):
    return lambda *given: dict.fromkeys(real(*given), 1)


@_plants(Keyring, "_replace", "under a living key")
def a_forgotten_item_is_not_cut_from_its_key(real):
    async def replace_(keyring, key_id, family, history):
        return await real(keyring, key_id, family, history) if key_id in history.key_ids else []

    return replace_


@_plants(LocalWorkingMemory, "read", "is missing|receipt was lost", "fleet", "pause")
def working_memory_claims_more_than_it_has(real):
    async def read(*arguments):
        snapshot = await real(*arguments)
        return snapshot and snapshot._replace(applied=10**9)

    return read


@_plants(ControlLog, "outwait_leases", "is missing", "delay_control_news")
def an_erasure_does_not_outwait_the_leases(real):
    return lambda control: asyncio.sleep(0)


@_plants(LogTail, "places_of", "is missing|receipt was lost", "fleet")
def a_read_overlooks_its_own_records_in_the_backlog(real):
    return lambda tail, subject_hash, *rest: real(tail, "", *rest)


@_plants(LogTail, "places_of", "is missing|came twice", "orphan", "stop_the_workers")
def a_read_folds_only_what_a_living_server_has_told_of(real):
    """As with markers in Redis, which a server that dies after its append never leaves."""

    async def places_of(tail, subject_hash, partition, span):
        untold = PROCESS.get().cluster.orphans
        places = await real(tail, subject_hash, partition, span)
        return [place for place in places if (partition, place.offset) not in untold]

    return places_of


@_plants(Backlog, "look", "is missing|receipt was lost", "fleet", "lost publish")
def a_redis_that_has_rolled_back_is_taken_for_current(real):
    async def look(backlog, wanted):
        snapshot = await real(backlog, wanted)
        partition = backlog._journal.partition_of(wanted.subject_hash)
        lost_to = PROCESS.get().cluster.lost_to[partition]
        return snapshot and snapshot._replace(applied=max(snapshot.applied, lost_to))

    return look


@_plants(Projector, "check_working_memory", "working memory|never", "roll_working_memory_back")
def a_worker_leaves_what_a_failover_has_brought_back(real):
    async def check(projector):
        if not await projector.generation.working.read(projector.partition, {}):
            await real(projector)

    return check


@_plants(Backlog, "_catch_up", "is missing|receipt was lost", "lose_working_memory")
def an_empty_redis_means_that_nothing_is_new(real):
    async def catch_up(backlog, wanted, snapshot, end, if_cheap):
        return await real(backlog, wanted, snapshot or Snapshot(end, 0, {}), end, if_cheap)

    return catch_up


@_plants(Snapshot, "follows", "is missing|receipt was lost", "fleet")
def a_tail_is_joined_across_a_gap(real):
    return lambda *given: True


@_plants(Backlog, "_let_go", "is missing|is still in a server|was shown", "fleet")
def a_server_keeps_the_erased_entries_that_it_folded(real):
    return lambda backlog, erased: None


@_plants(ControlLog, "renew_lease", "is missing", "delay_control_news")
def a_lease_never_runs_out(real):
    return lambda control: asyncio.sleep(0)


@_plants(Views, "_let_go", "erased ORD-[0-9]+ was shown")
def a_cache_keeps_what_is_erased(real):
    return lambda views, erased: None


@_plants(ClickHouse, "insert", "is still in the table")
def a_stale_worker_gets_past_the_filter(real):
    return lambda clickhouse, table, rows: real(clickhouse, table.removeprefix("into_"), rows)


@_plants(StoreSecret, "subject_hash", "another's")
def tenants_share_a_subject(real):
    return lambda secret, tenant, subject: real(secret, "", subject)
