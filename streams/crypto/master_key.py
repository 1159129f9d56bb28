"""The master key, which wraps every other key."""

import asyncio
import base64
import binascii
import hashlib
import logging
import math
import os
import re
import signal
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import DEVNULL

from afterlog.errors import ConfigurationError, CorruptDataError, UnavailableError
from afterlog.streams.crypto import ciphers
from afterlog.streams.private_files import write_privately

# Runs the command that prints the master key. What it prints goes through a pipe alone.


_OUT, _ERRORS = 1, 2
_MOST_BYTES = 64 * 1024
_LONGEST_QUOTE = 500
_LONG_WORD = re.compile(r"[\w+/=-]{40,}")
_LIKE_A_KEY = re.compile(r"[A-Z].*[A-Z]|[0-9a-fA-F]{32}")
"""Base64 or hex, and not the path of a secret, which whoever mends the command needs to see."""


@dataclass(frozen=True, slots=True)
class KeyCommand:
    arguments: Sequence[str] = field(repr=False)
    """They may hold a vault's token, so no error shows them."""
    timeout_seconds: float

    async def output(self) -> str:
        try:
            transport, run = await asyncio.get_running_loop().subprocess_exec(
                _Run, *self.arguments, stdin=DEVNULL, start_new_session=True
            )
        except (OSError, ValueError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise ConfigurationError(
                f"The master_key_command cannot be started: {reason}. A list holds the program, "
                "and then each argument."
            ) from None
        with closing(transport):
            try:
                await asyncio.wait([run.ended], timeout=self.timeout_seconds)
            finally:
                code = transport.get_returncode()
                if is_cut_short := code is None or not run.ended.done():
                    # The whole group, since what hangs is usually a child of the shell.
                    with suppress(ProcessLookupError, PermissionError):
                        os.killpg(transport.get_pid(), signal.SIGKILL)
                        await run.exited.wait()
        if run.is_too_long:
            fault = "printed far more than a key"
        elif is_cut_short:
            fault = (
                f"gave no answer within {self.timeout_seconds:g} seconds, and was stopped. It has "
                "no terminal to ask on. If it is only slow, raise master_key_timeout_seconds"
            )
        elif code:
            fault = f"failed with exit code {code}" if code > 0 else f"was ended by signal {-code}"
        elif not run.printed[_OUT].strip():
            fault = "printed nothing"
        else:
            return run.printed[_OUT].decode(errors="replace")
        raise ConfigurationError(f"The master_key_command {fault}.{run.complaint()}")


class _Run(asyncio.SubprocessProtocol):
    """It does not wait for standard error to close, which an agent left behind may never do."""

    def __init__(self) -> None:
        self.printed = {_OUT: b"", _ERRORS: b""}
        self.exited = asyncio.Event()
        self.ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._is_out_closed = False

    @property
    def is_too_long(self) -> bool:
        return len(self.printed[_OUT]) > _MOST_BYTES

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if len(self.printed[fd]) <= _MOST_BYTES:
            self.printed[fd] += data
        self._check()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self._is_out_closed |= fd == _OUT
        self._check()

    def process_exited(self) -> None:
        self.exited.set()
        self._check()

    def complaint(self) -> str:
        """The end of its standard error, without the key: `set -x` alone would put that there."""
        said = self.printed[_ERRORS]
        try:
            text = said.decode() if len(said) <= _MOST_BYTES else ""
        except UnicodeDecodeError:
            return ""
        text = _LONG_WORD.sub(lambda w: "[hidden]" if _LIKE_A_KEY.search(w[0]) else w[0], text)
        if out := self.printed[_OUT].decode(errors="replace").strip():
            text = text.replace(out, "[hidden]")
        text = " ".join(text.split())[-_LONGEST_QUOTE:]
        return f" It said: {text}" if text else ""

    def _check(self) -> None:
        if self.ended.done():
            return
        if self.is_too_long or (self._is_out_closed and self.exited.is_set()):
            self.ended.set_result(None)


logger = logging.getLogger("afterlog")

_PAUSE_BETWEEN_COMMANDS = 1.0


class MasterKey:
    """While it is being rotated, it is several keys: the first wraps, and any may unwrap."""

    def __init__(self, materials: Sequence[bytes], path: Path | None = None) -> None:
        self._materials = list(materials)
        self.path = path

    @property
    def fingerprint(self) -> str:
        return _fingerprint(self._materials[0])

    @property
    def fingerprints(self) -> list[str]:
        return [_fingerprint(material) for material in self._materials]

    @property
    def is_rotating(self) -> bool:
        return len(self._materials) > 1

    @classmethod
    def parse(cls, text: str, origin: str, path: Path | None = None) -> "MasterKey":
        """Takes keys of 32 bytes in base64 or hex, with commas or line breaks between them."""
        materials = [_decode(word) for word in text.replace(",", " ").split()]
        if {len(material) for material in materials} != {ciphers.KEY_BYTES}:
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
                "without it: put the file back, or set AFTERLOG_MASTER_KEY or master_key_command."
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
        self._replace([os.urandom(ciphers.KEY_BYTES), *self._materials])

    def end_rotation(self) -> None:
        self._replace(self._materials[:1])

    def wrap(self, material: bytes, name: str) -> bytes:
        return ciphers.encrypt(self._materials[0], material, name.encode())

    def is_current(self, wrapped: bytes, name: str) -> bool:
        try:
            ciphers.decrypt(self._materials[0], wrapped, name.encode())
        except CorruptDataError:
            return False
        return True

    def unwrap(self, wrapped: bytes, name: str) -> bytes:
        for material in self._materials:
            with suppress(CorruptDataError):
                return ciphers.decrypt(material, wrapped, name.encode())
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


class FetchedKey(MasterKey):
    """A master key that a command prints. It is held in memory alone.

    A vault's answer can change under a running process. So the key that wraps is the one that the
    store names, in whatever order they were printed, and a key that is lacking is asked for.
    """

    def __init__(self, command: KeyCommand) -> None:
        super().__init__([])
        self._command = command
        self._asking = asyncio.Lock()
        self._asked_at = -math.inf

    async def fetch(self) -> MasterKey:
        """Gives what the command prints now, and keeps that behind the keys that are held."""
        output = await self._command.output()
        try:
            printed = MasterKey.parse(output, "")
        except ConfigurationError:
            raise ConfigurationError(
                f"The master_key_command printed {len(output.strip()):,} characters that are not "
                "a key of 32 bytes in base64 or hex. It must print the key and nothing else."
            ) from None
        self._materials = list(dict.fromkeys([*self._materials, *printed._materials]))
        return printed

    async def require_repeatable(self) -> None:
        """For a new store, which a key that is made afresh each time would lose at its closing."""
        if self.fingerprint not in (await self.fetch()).fingerprints:
            raise ConfigurationError(
                "The master_key_command printed another key the second time, so the store could "
                "never be opened again. It must fetch a key that is kept, and not make one."
            )

    def led_by(self, fingerprint: str) -> MasterKey:
        return MasterKey(sorted(self._materials, key=lambda m: _fingerprint(m) != fingerprint))

    async def wrapper(self, fingerprint: str) -> MasterKey:
        """The key with that fingerprint, to wrap under."""
        if fingerprint not in self.fingerprints:
            await self._ask_again()
        if fingerprint not in self.fingerprints:
            raise _lacking()
        return self.led_by(fingerprint)

    async def unwrap_or_ask(self, wrapped: bytes, name: str) -> bytes:
        with suppress(ConfigurationError):
            return self.unwrap(wrapped, name)
        await self._ask_again()
        with suppress(ConfigurationError):
            return self.unwrap(wrapped, name)
        raise _lacking()

    async def _ask_again(self) -> None:
        """Calls that lack the key at the same time share one run of the command."""
        async with self._asking:
            if time.monotonic() - self._asked_at < _PAUSE_BETWEEN_COMMANDS:
                return
            try:
                await self.fetch()
            except ConfigurationError as error:
                logger.error("%s", error)  # It is for the operator, and not for a tenant's call.
            self._asked_at = time.monotonic()


def _lacking() -> UnavailableError:
    return UnavailableError(
        "This process lacks a master key that the store uses, and its master_key_command failed "
        "or does not print that key. It will ask again. Its log has any error of the command."
    )


def _fingerprint(material: bytes) -> str:
    return hashlib.blake2b(material, person=b"master", digest_size=4).hexdigest()


def _decode(word: str) -> bytes:
    try:
        if len(word) == 2 * ciphers.KEY_BYTES:
            return bytes.fromhex(word)
        return base64.b64decode(word, altchars=b"-_", validate=True)
    except (binascii.Error, ValueError):
        return b""
