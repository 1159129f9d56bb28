"""AES-256-GCM, the store's permanent secret, and Ed25519 signatures made from it."""

import hashlib
import hmac
import os
import struct
from collections.abc import Sequence
from typing import Any

import orjson
from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from afterlog.errors import CorruptDataError

KEY_BYTES = 32
_NONCE_BYTES = 12

_TAG_BYTES = 16


def encrypt(key: bytes, plain: bytes, bound_to: bytes, nonce: bytes | None = None) -> bytes:
    nonce = nonce or os.urandom(_NONCE_BYTES)
    return nonce + AESGCM(key).encrypt(nonce, plain, bound_to)


def nonce_for(key: bytes, data: bytes) -> bytes:
    """Safe in place of a random one if `data` holds the whole plaintext."""
    return hashlib.blake2b(data, key=key, person=b"nonce", digest_size=_NONCE_BYTES).digest()


def decrypt(key: bytes, sealed: bytes, bound_to: bytes) -> bytes:
    try:
        return AESGCM(key).decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], bound_to)
    except (InvalidTag, ValueError):
        raise CorruptDataError("sealed data does not match its key") from None


def mask(key: bytes, data: bytes) -> bytes:
    """A stream cipher, which undoes itself and adds no bytes.

    It is for a key that is used once, within a record that is itself authenticated.
    """
    stream = hashlib.shake_256(key).digest(len(data))
    return (int.from_bytes(data) ^ int.from_bytes(stream)).to_bytes(len(data))


class StoreSecret:
    """It names subjects in the log, and marks records as ours.

    Unlike the master key it never changes, since every record's key depends on it.
    """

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
        return encrypt(key, packed, b"", nonce_for(key, packed)).hex()

    def reveal(self, concealed: str) -> list[int]:
        packed = decrypt(self._hash(b"offsets", b"", 32), bytes.fromhex(concealed), b"")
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


class Signer:
    """Ed25519 signatures on statements that leave the store, such as heads and certificates.

    What is signed is the statement's JSON, with sorted keys and no spaces, less its signature.
    """

    def __init__(self, secret: StoreSecret) -> None:
        self._key = Ed25519PrivateKey.from_private_bytes(secret.signing_seed())
        self.public_key = self._key.public_key().public_bytes_raw().hex()

    def sign(self, statement: dict[str, Any]) -> dict[str, Any]:
        """The statement as plain JSON values, with `public_key` and `signature` added."""
        signed = _canonical(statement | {"public_key": self.public_key})
        return {**orjson.loads(signed), "signature": self._key.sign(signed).hex()}


def is_signed(statement: dict[str, Any], public_key: str) -> bool:
    rest = {name: value for name, value in statement.items() if name != "signature"}
    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key))
        key.verify(bytes.fromhex(statement["signature"]), _canonical(rest))
    except (InvalidSignature, KeyError, TypeError, ValueError):
        return False
    return True


def _canonical(statement: dict[str, Any]) -> bytes:
    return orjson.dumps(statement, option=orjson.OPT_SORT_KEYS | orjson.OPT_UTC_Z)
