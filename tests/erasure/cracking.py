"""Reads a store as someone would who had the master key and every byte, and heeded no erasure."""

import base64
from collections import defaultdict
from contextlib import suppress
from itertools import product

import orjson

from afterlog.errors import CorruptDataError
from afterlog.projections.stores import key_store
from afterlog.streams.crypto.ciphers import unsigned
from afterlog.streams.crypto.data_keys import DataKey
from afterlog.streams.crypto.sealing import open_text, parse_envelope
from afterlog.streams.events.base import SealedText
from afterlog.streams.log.port import scan

_DAMAGE = CorruptDataError, ValueError


def backend_of(memory):
    return memory._connection.run(memory._connection.thread.opened())


def runtime_of(memory):
    return backend_of(memory).service.runtime


def recoverable(memory, ids=()):
    return memory._connection.run(_recoverable(runtime_of(memory), ids))


async def _recoverable(runtime, ids):
    stores = runtime.stores

    async def records_of(log):
        scans = [scan(log, p, 0, await log.end(p)) for p in range(log.partitions)]
        return [record for batches in scans async for batch in batches for record in batch]

    async def rows_of(table):
        rows = await stores.clickhouse.select(f"SELECT formatRow('JSONEachRow', *) FROM {table}")
        return [orjson.loads(row) for (row,) in rows]

    names = await stores.clickhouse.select(
        "SELECT name FROM system.tables WHERE database = currentDatabase() AND engine LIKE '%Tree'"
    )
    tables = {name: await rows_of(name) for (name,) in names}
    keys = [key async for batch in stores.keys.scan() for key in batch]
    if stores.mode == "fleet":  # Every copy, whether or not a marker has replaced it.
        keys += (key for _, key in key_store.decode(await records_of(stores.keys._log)))
        keys += (key_store._key(orjson.dumps(row)) for row in tables["keys"] if row["subject_hash"])
    control = [orjson.loads(unsigned(each.value)) for each in await records_of(stores.control)]
    logged = (
        unsigned(each.value).partition(b"\n")[2] for each in await records_of(stores.erasures)
    )
    control += map(orjson.loads, logged)
    forms = every_key(keys, stores.master_key)
    return every_word(forms, await records_of(stores.events), [control, tables], ids)


def every_key(stored, master):
    """By id, each form that these copies give, however old and whatever markers there are."""
    pieces = defaultdict(dict)
    for key in (key for key in stored if key.wrapped):
        pieces[tuple(key.id.split(".")[:2])][key.id] = master.unwrap(key.wrapped, key.id)
    forms = defaultdict(list)
    for (key_id, *_), own in pieces.items():
        in_order = sorted(own, key=lambda name: (len(name), name))
        with suppress(ValueError):  # Some of its pieces are gone.
            forms[key_id].append(DataKey.decode(key_id, b"".join(map(own.get, in_order))))
    return forms


def every_word(forms, records, others=(), ids=()):
    """All that the keys open of the log's records, and of sealed text in other JSON values.

    `ids` are guesses at the items of a text that does not name its own.
    """
    found = list(others)
    for stored in records:
        envelope = parse_envelope(stored, unsigned(stored.value))
        for key in forms.get(envelope.header.key_id, ()):
            if event := envelope.open({key.id: key}):
                found.append(event.model_dump(mode="json"))
    for value in found:  # It grows, since what is opened may hold more.
        found += _opened(value, forms, ids, onces=[None])
    return orjson.dumps(found).decode().lower()


def _opened(value, forms, ids, onces):
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError):
            yield from _opened(orjson.loads(value), forms, ids, onces)
    elif isinstance(value, list):
        for each in value:
            yield from _opened(each, forms, ids, onces)
    elif isinstance(value, dict):
        if digest := value.get("digest"):
            names = ["request", *range(len(value.get("texts", ())))]
            onces = [None, digest, *(f"{digest} {name}" for name in names)]
        for sealed in _as_sealed(value, ids):
            for *keys, once in product(*(forms.get(i, ()) for i in sealed.keys), onces):
                with suppress(*_DAMAGE):
                    yield open_text(sealed, {key.id: key for key in keys}, once)
        yield from _opened(list(value.values()), forms, ids, onces)


def _as_sealed(value, ids):
    """With its own items, and with none, in case they are only named and play no part."""
    data = value.get("data") or value.get("dialogue") or value.get("asked")
    with suppress(ValueError, TypeError):
        base64.b64decode(data, validate=True)
        keys = value.get("keys") or [value.get("key_id", "")]
        guesses = [[[each]] for each in ids] + [[["al_q", value.get("digest", "")]]]
        for items in [None, *([value["items"]] if value.get("items") else guesses)]:
            if items is None or len(items) == len(keys):
                yield SealedText(keys=keys, data=data, items=items)
