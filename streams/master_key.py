"""The master key, which wraps every other key."""

import base64
import binascii
import hashlib
import os
from pathlib import Path

from afterlog.streams import cipher
from afterlog.streams.errors import ConfigurationError

_HOW_TO_MAKE_ONE = "Make one with: openssl rand -base64 32"


class MasterKey:
    def __init__(self, material: bytes) -> None:
        self._material = material
        self.fingerprint = hashlib.blake2b(material, person=b"master", digest_size=4).hexdigest()

    @classmethod
    def parse(cls, text: str, origin: str) -> "MasterKey":
        """Takes 32 bytes in base64 or hex."""
        text = text.strip()
        try:
            if len(text) == 2 * cipher.KEY_BYTES:
                material = bytes.fromhex(text)
            else:
                material = base64.b64decode(text, altchars=b"-_", validate=True)
        except (binascii.Error, ValueError):
            material = b""
        if len(material) != cipher.KEY_BYTES:
            raise ConfigurationError(
                f"The master key in {origin} is not 32 bytes in base64 or hex. {_HOW_TO_MAKE_ONE}"
            )
        return cls(material)

    @classmethod
    def read(cls, path: Path) -> "MasterKey":
        try:
            return cls.parse(path.read_text(errors="replace"), str(path))
        except OSError as error:
            raise ConfigurationError(
                f"Cannot read the master key {path}: {error.strerror}. The store cannot be opened "
                "without it: put the file back, or set AFTERLOG_MASTER_KEY."
            ) from None

    @classmethod
    def generate(cls, path: Path) -> "MasterKey":
        """Writes a new key, whole or not at all, to a file that only its owner can read."""
        material = os.urandom(cipher.KEY_BYTES)
        draft = path.with_name(path.name + ".new")
        draft.unlink(missing_ok=True)
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(base64.b64encode(material) + b"\n")
            file.flush()
            os.fsync(file.fileno())
        draft.rename(path)
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
        return cls(material)

    def wrap(self, material: bytes, name: str) -> bytes:
        return cipher.encrypt(self._material, material, name.encode())

    def unwrap(self, wrapped: bytes, name: str) -> bytes:
        return cipher.decrypt(self._material, wrapped, name.encode())
