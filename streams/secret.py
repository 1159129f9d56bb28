"""The store's permanent secret: it names subjects in the log, and marks records as ours."""

import hashlib
import hmac
import os
import struct
from collections.abc import Sequence

from afterlog.streams import cipher
from afterlog.streams.errors import CorruptDataError

_TAG_BYTES = 16


class StoreSecret:
    """Unlike the master key it never changes, since every record's key depends on it."""

    def __init__(self, material: bytes) -> None:
        self.material = material

    @classmethod
    def generate(cls) -> "StoreSecret":
        return cls(os.urandom(32))

    def subject_hash(self, tenant: str, subject: str) -> str:
        name = tenant.encode()
        return self._hash(b"subject", len(name).to_bytes(4) + name + subject.encode(), 16).hex()

    def session_hash(self, subject_hash: str, session: str | None) -> str:
        """Empty for what belongs to no session."""
        if session is None:
            return ""
        return self._hash(b"session", (subject_hash + session).encode(), 12).hex()

    def id_hash(self, subject_hash: str, unique_id: str) -> str:
        return self._hash(b"id", (subject_hash + unique_id).encode(), 12).hex()

    def signing_seed(self) -> bytes:
        return self._hash(b"signing", b"", 32)

    def conceal(self, offsets: Sequence[int]) -> str:
        """Places in the log, for a tenant. In the clear they would count every tenant's records."""
        key, packed = self._hash(b"offsets", b"", 32), struct.pack(f">{len(offsets)}Q", *offsets)
        return cipher.encrypt(key, packed, b"", cipher.nonce_for(key, packed)).hex()

    def reveal(self, concealed: str) -> list[int]:
        packed = cipher.decrypt(self._hash(b"offsets", b"", 32), bytes.fromhex(concealed), b"")
        return [offset for (offset,) in struct.iter_unpack(">Q", packed)]

    def sign(self, key: bytes, data: bytes) -> bytes:
        """The data with a tag after it."""
        return data + self._hash(b"record", key + data, _TAG_BYTES)

    def verify(self, key: bytes, signed: bytes) -> bytes:
        """The data without its tag."""
        data = unsigned(signed)
        if not hmac.compare_digest(self.sign(key, data), signed):
            raise CorruptDataError("the record was altered, or not written by this store")
        return data

    def _hash(self, purpose: bytes, data: bytes, size: int) -> bytes:
        return hashlib.blake2b(data, key=self.material, person=purpose, digest_size=size).digest()


def unsigned(signed: bytes) -> bytes:
    """The data without its tag, unchecked."""
    return signed[:-_TAG_BYTES]
