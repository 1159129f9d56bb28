"""How an event becomes a record, and back.

    key    the subject's hash, 16 bytes
    value  format (1 byte) | header length (4) | header (JSON) | nonce and ciphertext | tag (16)

The header holds only random ids and keyed hashes. It is what stays readable after an erasure:
enough to keep the chain whole, and to know a repeat. An erasure holds no more than that either,
and has plain JSON in place of the ciphertext.

In format 2, which receipts have, the header and the event are each compressed. In format 3, each
part of the event that can be forgotten is first sealed by itself, under its items' keys:

    length (4) | the event, with null for each part, and the parts' paths, items and sizes (JSON)
    | each part's nonce and ciphertext

Format 1 is what release 0.1 wrote, and is still written under its keys.
"""

import base64
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import orjson

from afterlog.errors import NewerFormatError
from afterlog.streams.crypto import ciphers
from afterlog.streams.crypto.ciphers import StoreSecret
from afterlog.streams.crypto.compression import compress, decompress
from afterlog.streams.crypto.data_keys import DataKey, recent_leaf
from afterlog.streams.events import AnyEvent, Event, decode
from afterlog.streams.events.base import SealedText, blank_of
from afterlog.streams.events.governance import Erased
from afterlog.streams.events.receipts import ReadServed
from afterlog.streams.log.port import Record, Stored

_PLAIN, _COMPRESSED, _IN_PARTS = 1, 2, 3
RECORD_FORMAT = _IN_PARTS
"""The latest that this release reads."""


Keys = Mapping[str, DataKey | None]
"""Keys by id. None stands for one that was destroyed."""


@dataclass(frozen=True, slots=True)
class Header:
    id: str
    type: str
    version: int
    recorded_us: int
    key_id: str
    session_hash: str
    id_hashes: list[str]


class Envelope(NamedTuple):
    """A record whose tag has been checked, and whose event is still sealed."""

    stored: Stored
    subject_hash: str
    header: Header
    bound_to: bytes
    body: bytes

    def open(self, keys: Keys) -> AnyEvent | Erased | None:
        """None if its key has been destroyed. A part whose key has been is left blank."""
        header = self.header
        if not header.key_id:
            return decode(Erased, header.type, header.version, self.body)
        if (key := keys[header.key_id]) is None:
            return None
        plain = ciphers.decrypt(key.material, self.body, self.bound_to)
        if self.stored.value[0] == _COMPRESSED:
            plain = decompress(plain)
        payload = _joined(plain, header, key) if self.stored.value[0] == _IN_PARTS else plain
        if payload is None:
            return None
        return cast(AnyEvent, decode(Event, header.type, header.version, payload))


def payload_of(event: AnyEvent | Erased, key: DataKey | None) -> bytes:
    """What `seal` is to seal under that key."""
    if not (key and key.tree) or isinstance(event, ReadServed | Erased):
        return event.encode()
    whole, places, sealed = [event.model_dump(exclude_none=True)], [], []
    for path, items in event.sealed_apart():
        own, plain = _key_of_part(key, items), orjson.dumps(_swap(whole, path, None))
        sealed.append(ciphers.encrypt(own, plain, b"part") if own else b"")
        places.append((path, items, len(sealed[-1])))
    frame = orjson.dumps([whole[0], places])
    return b"".join([len(frame).to_bytes(4), frame, *sealed])


def _joined(plain: bytes, header: Header, key: DataKey) -> dict[str, Any] | None:
    end = 4 + int.from_bytes(plain[:4])
    *whole, places = orjson.loads(plain[4:end])
    for path, items, size in places:
        own, sealed, end = _key_of_part(key, items), plain[end : end + size], end + size
        part = ciphers.decrypt(own, sealed, b"part") if own and sealed else None
        _swap(whole, path, orjson.loads(part) if part else blank_of(header.type))
    return cast(dict[str, Any] | None, whole[0])


def _swap(holder: Any, path: Sequence[str | int], value: object) -> object:
    """Puts the value at that path of the holder's first element, and gives what was there."""
    place: str | int = 0
    for step in path:
        holder, place = holder[place], step
    old, holder[place] = holder[place], value
    return old


def _key_of_part(key: DataKey, items: Sequence[str]) -> bytes | None:
    return _key_of_text([(key, items)]) if key.tree else None


def seal(
    payload: bytes, subject_hash: str, header: Header, key: DataKey | None, secret: StoreSecret
) -> Record:
    record_key = bytes.fromhex(subject_hash)
    form, fields = _IN_PARTS if key and key.tree else _PLAIN, orjson.dumps(header)
    if header.type == ReadServed.type:
        form, fields, payload = _COMPRESSED, compress(fields), compress(payload)
    front = bytes([form]) + len(fields).to_bytes(4) + fields
    body = ciphers.encrypt(key.material, payload, record_key + front) if key else payload
    return Record(record_key, secret.sign(record_key, front + body))


def read_envelope(stored: Stored, secret: StoreSecret) -> Envelope:
    return parse_envelope(stored, secret.verify(stored.key, stored.value))


def parse_envelope(stored: Stored, data: bytes) -> Envelope:
    """`data` is the record's value without its tag."""
    if data[0] > RECORD_FORMAT:
        raise NewerFormatError(
            f"The log holds a record in format {data[0]}, from a later release of Afterlog. "
            "Upgrade this process; nothing has been skipped."
        )
    end = 5 + int.from_bytes(data[1:5])
    fields = decompress(data[5:end]) if data[0] == _COMPRESSED else data[5:end]
    header = Header(**orjson.loads(fields))
    return Envelope(stored, stored.key.hex(), header, stored.key + data[:end], data[end:])


Sources = Sequence[tuple[DataKey, Sequence[str]]]
"""What a text was made from: keys, each with the ids of some of the items that it seals."""


def seal_text(text: str, sources: Sources, repeatable_as: str | None = None) -> SealedText:
    """Seals text so that destroying any one of the keys or items destroys it.

    Under one `repeatable_as`, the same text always gives the same bytes, as a fold needs.
    """
    key, plain = _key_of_text(sources), text.encode()
    if key is None:
        return _sealed(b"", sources)
    nonce = (
        None if repeatable_as is None else ciphers.nonce_for(key, repeatable_as.encode() + plain)
    )
    return _sealed(ciphers.encrypt(key, plain, b"text", nonce), sources)


def seal_json(value: object, sources: Sources, once: str) -> SealedText:
    """The same for a receipt's words, as small as can be. `open_text` gives their JSON.

    It must be given the same `once`, which no other text may have.
    """
    key, plain = _key_of_text(sources), compress(orjson.dumps(value))
    return _sealed(ciphers.mask(key + once.encode(), plain) if key else b"", sources)


def open_text(sealed: SealedText, keys: Keys, once: str | None = None) -> str | None:
    """None if one of its keys or items was destroyed."""
    alive = [each for key_id in sealed.keys if (each := keys[key_id])]
    if len(alive) < len(sealed.keys) or not sealed.data:
        return None
    key = _key_of_text(list(zip(alive, sealed.items or [[]] * len(alive), strict=True)))
    if key is None:
        return None
    data = base64.b64decode(sealed.data)
    if once:
        return decompress(ciphers.mask(key + once.encode(), data)).decode()
    return ciphers.decrypt(key, data, b"text").decode()


def _sealed(data: bytes, sources: Sources) -> SealedText:
    items = [list(each) for _, each in sources]
    return SealedText(
        keys=[key.id for key, _ in sources],
        data=base64.b64encode(data).decode(),
        items=items if any(items) else None,
    )


def _key_of_text(sources: Sources) -> bytes | None:
    leaves = (recent_leaf(key.tree, i) for key, items in sources if key.tree for i in items)
    return _combine([*(key.material for key, _ in sources), *leaves])


def _combine(keys: Iterable[bytes | None]) -> bytes | None:
    """None if one of them is."""
    combined = hashlib.blake2b(person=b"combined", digest_size=ciphers.KEY_BYTES)
    for key in keys:
        if key is None:
            return None
        combined.update(key)
    return combined.digest()
