"""Files that hold keys or memories: whole or absent, durable, and for their owner alone to read."""

import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from afterlog.errors import ConflictError, InvalidInputError


def write_privately(path: Path, data: bytes) -> None:
    with _draft_of(path, path.with_name(path.name + ".new")) as file:
        file.write(data)


@contextmanager
def whole_or_absent(path: Path) -> Iterator[IO[bytes]]:
    """For a new file that a user has named."""
    if path.exists():
        raise ConflictError(f"{path} exists, and is never overwritten. Name a new file.")
    with ExitStack() as stack:
        try:
            draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}.part")
            file = stack.enter_context(_draft_of(path, draft))
        except OSError as error:
            raise InvalidInputError(f"Cannot write {path}: {error.strerror}.") from None
        yield file


@contextmanager
def _draft_of(path: Path, draft: Path) -> Iterator[IO[bytes]]:
    """It gets its name only once it is on disk."""
    draft.unlink(missing_ok=True)
    try:
        with open(draft, "xb", opener=partial(os.open, mode=0o600)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
