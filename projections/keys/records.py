"""How keys stand in their topic.

    ID            the key, or once it is destroyed, a marker
    destroyed/ID  the same marker
    nudge         nothing

Compaction keeps the last record of each name. So the first marker takes the key off the brokers'
disks, and the second outlives any key that is put under that id later.
"""

import base64
import logging
from collections.abc import Iterable, Iterator

import orjson

from afterlog.streams.keys import StoredKey
from afterlog.streams.log import Record, Stored

logger = logging.getLogger("afterlog")

NUDGE = Record(b"nudge", b"{}")


def encode(key: StoredKey) -> list[Record]:
    wrapped = None if key.wrapped is None else base64.b64encode(key.wrapped).decode()
    value = orjson.dumps(key._asdict() | {"wrapped": wrapped})
    names = [f"destroyed/{key.id}", key.id] if wrapped is None else [key.id]
    return [Record(name.encode(), value) for name in names]


def decode(records: Iterable[Stored]) -> Iterator[tuple[int, StoredKey]]:
    """Each key with its offset. Passing over a record loses nothing: a missing key is an outage."""
    for record in records:
        if record.key != NUDGE.key:
            try:
                yield record.offset, _key(record.value)
            except (ValueError, TypeError, KeyError):
                logger.error("Ignoring record %d of the key topic: it is no key.", record.offset)


def _key(value: bytes) -> StoredKey:
    fields = orjson.loads(value)
    wrapped = None if fields["wrapped"] is None else base64.b64decode(fields["wrapped"])
    return StoredKey(
        str(fields["id"]), str(fields["subject_hash"]), str(fields["session_hash"]), wrapped
    )


def merge(keys: dict[str, StoredKey], later: Iterable[StoredKey]) -> dict[str, StoredKey]:
    """A key replaces one of its id, unless that was destroyed."""
    for key in later:
        if key.id not in keys or keys[key.id].wrapped is not None:
            keys[key.id] = key
    return keys
