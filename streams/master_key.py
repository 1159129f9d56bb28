"""The master key, which wraps every other key."""

import base64
import binascii
import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from afterlog.streams import cipher
from afterlog.streams.errors import ConfigurationError, CorruptDataError
from afterlog.streams.private_files import write_privately


class MasterKey:
    """While it is being rotated, it is several keys: the first wraps, and any may unwrap."""

    def __init__(self, materials: Sequence[bytes], path: Path | None = None) -> None:
        self._materials = list(materials)
        self.path = path

    @property
    def fingerprint(self) -> str:
        return hashlib.blake2b(self._materials[0], person=b"master", digest_size=4).hexdigest()

    @property
    def is_rotating(self) -> bool:
        return len(self._materials) > 1

    @classmethod
    def parse(cls, text: str, origin: str, path: Path | None = None) -> "MasterKey":
        """Takes keys of 32 bytes in base64 or hex, with commas or line breaks between them."""
        materials = [_decode(word) for word in text.replace(",", " ").split()]
        if {len(material) for material in materials} != {cipher.KEY_BYTES}:
            raise ConfigurationError(
                f"The master key in {origin} is not 32 bytes in base64 or hex. "
                "Make one with: openssl rand -base64 32"
            )
        return cls(materials, path)

    @classmethod
    def read(cls, path: Path) -> "MasterKey":
        try:
            return cls.parse(path.read_text(errors="replace"), str(path), path)
        except OSError as error:
            raise ConfigurationError(
                f"Cannot read the master key {path}: {error.strerror}. The store cannot be opened "
                "without it: put the file back, or set AFTERLOG_MASTER_KEY."
            ) from None

    @classmethod
    def generate(cls, path: Path) -> "MasterKey":
        key = cls([], path)
        key.begin_rotation()
        return key

    def catch_up(self) -> None:
        """Puts the keys that its file now holds in front of those that it has."""
        if self.path:
            on_file = self.read(self.path)._materials
            self._materials = list(dict.fromkeys([*on_file, *self._materials]))

    def begin_rotation(self) -> None:
        """Puts a new key in front, in its file too."""
        self._replace([os.urandom(cipher.KEY_BYTES), *self._materials])

    def end_rotation(self) -> None:
        self._replace(self._materials[:1])

    def wrap(self, material: bytes, name: str) -> bytes:
        return cipher.encrypt(self._materials[0], material, name.encode())

    def is_current(self, wrapped: bytes, name: str) -> bool:
        try:
            cipher.decrypt(self._materials[0], wrapped, name.encode())
        except CorruptDataError:
            return False
        return True

    def unwrap(self, wrapped: bytes, name: str) -> bytes:
        for material in self._materials:
            with suppress(CorruptDataError):
                return cipher.decrypt(material, wrapped, name.encode())
        raise ConfigurationError(
            f"Key {name} is not wrapped under the master key {self.fingerprint}. If the master "
            "key is being rotated, give this process both the new key and the old."
        )

    def _replace(self, materials: list[bytes]) -> None:
        if self.path:
            try:
                write_privately(self.path, b"".join(base64.b64encode(m) + b"\n" for m in materials))
            except OSError as error:
                raise ConfigurationError(
                    f"Cannot write the master key {self.path}: {error.strerror}."
                ) from None
        self._materials = materials


def _decode(word: str) -> bytes:
    try:
        if len(word) == 2 * cipher.KEY_BYTES:
            return bytes.fromhex(word)
        return base64.b64decode(word, altchars=b"-_", validate=True)
    except (binascii.Error, ValueError):
        return b""
