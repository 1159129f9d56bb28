"""AES-256-GCM with the nonce in front."""

import hashlib
import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from afterlog.streams.errors import CorruptDataError

KEY_BYTES = 32
_NONCE_BYTES = 12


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
