"""Once the faults are over: looks into every store, and holds the live state against a rebuild."""

from functools import partial

import orjson

from afterlog.streams.events.governance import Erased
from afterlog.streams.log.port import partition_of, scan
from tests.erasure.cracking import every_key, every_word
from tests.simulation.model import require


def check_erased_text_is_gone(model, servers):
    for name, rows in servers.database.contents().items():
        model.check_stored(orjson.dumps(rows).decode(), f"the table {name}")
    for (_, number), memory in servers.working.items():
        held = [[*p.unflushed.values(), *p.settled.values()] for p in memory._partitions.values()]
        tails = orjson.dumps(held, default=list).decode()
        model.check_stored(tails, f"generation {number}'s working memory")
    logs = (
        servers.events.records,
        servers.control.records,
        servers.keys.records,
        servers.erasures.records,
    )
    require("ORD-7" not in str(logs), "a log holds text in the clear")


async def check_keys_are_destroyed(model, runtime):
    """Opens the log as someone would who had the keys, and paid no heed to any erasure."""
    stores = runtime.stores
    records = [
        stored
        for partition, end in enumerate(await runtime.ends())
        async for batch in scan(stores.events, partition, 0, end)
        for stored in batch
    ]
    forms = every_key(
        [key async for batch in stores.keys.scan() for key in batch], stores.master_key
    )
    model.check_stored(
        every_word(forms, records), "the log, under a living key", unless_repeated=True
    )


async def check_a_rebuild(model, contents, runtime, workload):
    """`contents()` gives the rows of every table."""
    ends = await workload.insist(runtime.ends)
    await workload.sync()
    await workload.insist(runtime.control.refresh)
    subjects = [
        runtime.journal.secret.subject_hash(s.tenant, f"user:{s.user}") for s in model.subjects
    ]
    histories = await workload.insist(partial(runtime.control.erasures.of, subjects))
    rows = partial(_comparable_rows, contents, ends, histories)
    live = rows(runtime.live.number)
    differing = live ^ rows((await workload.insist(workload.rebuild)).generation)
    require(not differing, f"a rebuild differs from the live state in {sorted(differing)[:2]}")
    for subject in model.subjects:  # No cache has anything of the new generation.
        await workload.insist(partial(workload.history, subject))


def _comparable_rows(contents, ends, histories, generation):
    """Every copy of each row from before the ends of the partitions."""
    suffix = f"_g{generation}"
    tables = {
        name.removesuffix(suffix): [row for row in rows if row["offset"] < _end_for(row, ends)]
        for name, rows in contents().items()
        if name.endswith(suffix)
    }
    erased_keys, overlapping = (
        {i for each in histories.values() for i in each.key_ids},
        _before_their_erasures(tables["records"], histories),
    )
    # What the rules carried on, sealed, cannot be made again once a key is destroyed or cut.
    for row in (rows := list(map(dict, tables["records"]))):
        if row["subject_hash"] in histories and histories[row["subject_hash"]].requests:
            row["dialogue"] = ""
    return {
        (name, orjson.dumps(row))
        for name, rows in (tables | {"records": rows}).items()
        for row in rows
        if name == "records" or row["key_id"] in erased_keys or _place(row) not in overlapping
    }


def _before_their_erasures(records, histories):
    """The places of the records that an erasure of their session or subject had not seen.

    They overlapped the erasing call and were kept: at first they were read beside the erased turns.
    """
    logged = [(r["seq"], Erased.model_validate_json(r["erasure"])) for r in records if r["erasure"]]
    return {
        _place(record)
        for seq, erased in logged
        for seen in [
            min(histories[erased.subject_hash].jobs[erased.id].request.seen.values(), default=seq)
        ]
        for record in records
        if erased.subject_hash == record["subject_hash"] and seen < record["seq"] < seq
        if erased.extent == "subject" or record["session_hash"] in erased.session_hashes
    }


def _place(row):
    return row["subject_hash"], row["seq"]


def _end_for(row, ends):
    return ends[partition_of(bytes.fromhex(row["subject_hash"]), len(ends))]
