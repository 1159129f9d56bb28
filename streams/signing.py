"""Ed25519 signatures on statements that leave the store, such as heads and certificates.

What is signed is the statement's JSON, with sorted keys and no spaces, less its signature.
"""

from typing import Any

import orjson
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from afterlog.streams.secret import StoreSecret


class Signer:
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
