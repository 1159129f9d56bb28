"""Runs the command that prints the master key. What it prints goes through a pipe alone."""

import asyncio
import os
import re
import signal
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from subprocess import DEVNULL

from afterlog.streams.errors import ConfigurationError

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
