"""How an event becomes a record, and back.

    key    the subject's hash, 16 bytes
    value  format (1 byte) | header length (4) | header (JSON) | nonce and ciphertext | tag (16)

The header holds only random ids and keyed hashes. It is what stays readable after an erasure:
enough to keep the chain whole, and to know a repeat. An erasure holds no more than that either,
and has plain JSON in place of the ciphertext.

In format 2, which receipts have, the header and the event are each compressed.
"""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

import orjson

from afterlog.errors import NewerFormatError
from afterlog.streams.crypto import ciphers
from afterlog.streams.crypto.ciphers import StoreSecret
from afterlog.streams.crypto.compression import compress, decompress
from afterlog.streams.events import AnyEvent, Event, decode
from afterlog.streams.events.base import SealedText
from afterlog.streams.events.governance import Erased
from afterlog.streams.events.receipts import ReadServed
from afterlog.streams.log.port import Record, Stored

_PLAIN, _COMPRESSED = 1, 2
RECORD_FORMAT = _COMPRESSED
"""The latest that this release reads."""
_COMPRESSED_TEXT = b"\xff"
"""No UTF-8 starts with it."""


class DataKey(NamedTuple):
    id: str
    material: bytes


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
        """None if its key has been destroyed."""
        header = self.header
        if not header.key_id:
            return decode(Erased, header.type, header.version, self.body)
        if (key := keys[header.key_id]) is None:
            return None
        plain = ciphers.decrypt(key.material, self.body, self.bound_to)
        if self.stored.value[0] == _COMPRESSED:
            plain = decompress(plain)
        return cast(AnyEvent, decode(Event, header.type, header.version, plain))


def seal(
    payload: bytes, subject_hash: str, header: Header, key: DataKey | None, secret: StoreSecret
) -> Record:
    record_key = bytes.fromhex(subject_hash)
    form, fields = _PLAIN, orjson.dumps(header)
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


def seal_text(text: str, keys: Sequence[DataKey], repeatable_as: str | None = None) -> SealedText:
    """Seals text so that destroying any one of the keys destroys it.

    Under one `repeatable_as`, the same text always gives the same bytes, as a fold needs.
    """
    return _sealed(text.encode(), keys, repeatable_as)


def seal_json(value: object, keys: Sequence[DataKey]) -> SealedText:
    """The same for a receipt's words, compressed. `open_text` gives their JSON."""
    return _sealed(_COMPRESSED_TEXT + compress(orjson.dumps(value)), keys, None)


def _sealed(plain: bytes, keys: Sequence[DataKey], repeatable_as: str | None) -> SealedText:
    key = _combine(keys)
    nonce = (
        None if repeatable_as is None else ciphers.nonce_for(key, repeatable_as.encode() + plain)
    )
    data = ciphers.encrypt(key, plain, b"text", nonce)
    return SealedText(keys=[key.id for key in keys], data=base64.b64encode(data).decode())


def open_text(sealed: SealedText, keys: Keys) -> str | None:
    """None if one of its keys was destroyed."""
    alive = [key for key_id in sealed.keys if (key := keys[key_id])]
    if len(alive) < len(sealed.keys):
        return None
    plain = ciphers.decrypt(_combine(alive), base64.b64decode(sealed.data), b"text")
    return (decompress(plain[1:]) if plain.startswith(_COMPRESSED_TEXT) else plain).decode()


def _combine(keys: Sequence[DataKey]) -> bytes:
    material = b"".join(key.material for key in keys)
    return hashlib.blake2b(material, person=b"combined", digest_size=ciphers.KEY_BYTES).digest()
