"""Once the faults are over: looks into every store, and holds the live state against a rebuild."""

from functools import partial

import orjson

from afterlog.streams.control.state import Erasures
from afterlog.streams.crypto.sealing import read_envelope
from afterlog.streams.events.governance import Erased
from afterlog.streams.keyring import Keyring
from afterlog.streams.log.port import partition_of, scan
from tests.simulation.model import require


def check_erased_text_is_gone(model, servers):
    for name, rows in servers.database.contents().items():
        model.check_stored(orjson.dumps(rows).decode(), f"the table {name}")
    for (_, number), memory in servers.working.items():
        held = [[*p.unflushed.values(), *p.settled.values()] for p in memory._partitions.values()]
        tails = orjson.dumps(held, default=list).decode()
        model.check_stored(tails, f"generation {number}'s working memory")
    logs = servers.events.records, servers.control.records, servers.keys.records
    require("ORD-7" not in str(logs), "a log holds text in the clear")


async def check_keys_are_destroyed(model, runtime):
    """Opens the log as someone would who had the keys, and paid no heed to any erasure."""
    keyring = Keyring(runtime.stores.keys, runtime.stores.master_key, Erasures())
    envelopes = [
        read_envelope(stored, runtime.journal.secret)
        for partition, end in enumerate(await runtime.ends())
        async for records in scan(runtime.stores.events, partition, 0, end)
        for stored in records
    ]
    keys = await keyring.for_opening({each.header.key_id for each in envelopes} - {""})
    events = [each.open(keys) for each in envelopes if each.header.type == "messages"]
    model.check_stored(str(events), "the log, under a living key", unless_repeated=True)


async def check_a_rebuild(model, contents, runtime, workload):
    """`contents()` gives the rows of every table."""
    ends = await workload.insist(runtime.ends)
    await workload.sync()
    await workload.insist(runtime.control.refresh)
    rows = partial(_comparable_rows, contents, ends, runtime.control.erasures)
    live = rows(runtime.live.number)
    differing = live ^ rows((await workload.insist(workload.rebuild)).generation)
    require(not differing, f"a rebuild differs from the live state in {sorted(differing)[:2]}")
    for subject in model.subjects:  # No cache has anything of the new generation.
        await workload.insist(partial(workload.history, subject))


def _comparable_rows(contents, ends, erasures, generation):
    """Every copy of each row from before the ends of the partitions."""
    suffix = f"_g{generation}"
    tables = {
        name.removesuffix(suffix): [row for row in rows if row["offset"] < _end_for(row, ends)]
        for name, rows in contents().items()
        if name.endswith(suffix)
    }
    erased_keys, overlapping = erasures.key_ids, _before_their_erasures(tables["records"], erasures)
    # What the rules carried on, sealed, cannot be made again once a key is destroyed or cut.
    for row in (rows := list(map(dict, tables["records"]))):
        if row["subject_hash"] in erasures.requests:
            row["dialogue"] = ""
    return {
        (name, orjson.dumps(row))
        for name, rows in (tables | {"records": rows}).items()
        for row in rows
        if name == "records" or row["key_id"] in erased_keys or _place(row) not in overlapping
    }


def _before_their_erasures(records, erasures):
    """The places of the records that an erasure of their session or subject had not seen.

    They overlapped the erasing call and were kept: at first they were read beside the erased turns.
    """
    logged = [(r["seq"], Erased.model_validate_json(r["erasure"])) for r in records if r["erasure"]]
    return {
        _place(record)
        for seq, erased in logged
        for seen in [min(erasures.jobs[erased.id].request.seen.values(), default=seq)]
        for record in records
        if erased.subject_hash == record["subject_hash"] and seen < record["seq"] < seq
        if erased.extent == "subject" or record["session_hash"] in erased.session_hashes
    }


def _place(row):
    return row["subject_hash"], row["seq"]


def _end_for(row, ends):
    return ends[partition_of(bytes.fromhex(row["subject_hash"]), len(ends))]
