"""The folder of an embedded store, which one process holds at a time."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from afterlog.errors import ConfigurationError, FolderInUseError

_held: list[Path] = []
_held_lock = threading.Lock()


@dataclass(frozen=True, slots=True)
class Folder:
    path: Path

    @property
    def log(self) -> Path:
        return self.path / "log.sqlite"

    @property
    def keys(self) -> Path:
        return self.path / "keys.sqlite"

    @property
    def master_key(self) -> Path:
        return self.path / "master.key"

    @property
    def projections(self) -> Path:
        return self.path / "projections"

    @property
    def server(self) -> Path:
        """How to reach the server that holds the folder, if one does."""
        return self.path / "server.json"

    @property
    def lock(self) -> Path:
        return self.path / "lock"

    def is_held(self) -> bool:
        try:
            with FileLock(self.lock, blocking=False):
                return False
        except Timeout:
            return True


@contextmanager
def hold_folder(path: Path) -> Iterator[Folder]:
    """The lock is the operating system's, so it goes when the process does, however it ends."""
    folder = Folder(path.expanduser().resolve())
    with _only_one_in_this_process(folder.path), _locked(folder):
        folder.server.unlink(missing_ok=True)  # Left by a server that was killed.
        _create(folder.projections)
        yield folder


@contextmanager
def _only_one_in_this_process(path: Path) -> Iterator[None]:
    with _held_lock:
        if _held:
            raise FolderInUseError(
                f"Cannot open {path}: this process already holds {_held[0]}, and can hold only "
                "one embedded store. Share that Memory (see Memory.using), or close it first."
            )
        _held.append(path)
    try:
        yield
    finally:
        _held.clear()


@contextmanager
def _locked(folder: Folder) -> Iterator[None]:
    path = folder.path
    if "?" in str(path):
        raise ConfigurationError(f"ClickHouse cannot keep data under {path}: the path holds a '?'.")
    _create(path)
    lock, holder = FileLock(folder.lock, thread_local=False), path / "lock.pid"
    try:
        lock.acquire(blocking=False)
    except Timeout:
        pid = (holder.exists() and holder.read_text()) or "unknown"
        raise FolderInUseError(
            f"{path} is held by another process (pid {pid}). Stop that process, or use another "
            "folder. To share one store between processes, run `afterlog serve` and connect to "
            "its URL."
        ) from None
    except OSError as error:
        raise ConfigurationError(f"Cannot write in {path}: {error.strerror}.") from None
    try:
        with suppress(OSError):  # A store on a full disk may still be readable.
            holder.write_text(str(os.getpid()))
        yield
    finally:
        lock.release()


def _create(path: Path) -> None:
    """Projections are plaintext, so the folders are the owner's alone."""
    try:
        path.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        reason = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise ConfigurationError(f"Cannot use {path} as a data folder: {reason}.") from None
