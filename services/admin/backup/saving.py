"""Fetches a backup, from the stores or from a server, and puts it in a file."""

import os
import tempfile
from collections.abc import AsyncGenerator, Iterator
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from typing import IO

from afterlog.errors import ConflictError, InvalidInputError
from afterlog.services.core.settings import Settings


async def backup_chunks(settings: Settings) -> AsyncGenerator[bytes, None]:
    async with AsyncExitStack() as stack:
        if settings.url:
            from afterlog.client.remote import RemoteBackend

            server = RemoteBackend(settings)
            stack.push_async_callback(server.close)
            chunks = server.backup()
        else:
            from afterlog.services.admin.backup.export import export_store
            from afterlog.services.core.stores import open_stores

            chunks = await export_store(await open_stores(settings, stack))
        async for chunk in chunks:
            yield chunk


@contextmanager
def whole_or_absent(path: Path) -> Iterator[IO[bytes]]:
    """The file gets its name only once it is on disk. Only its owner can read it."""
    if path.exists():
        raise ConflictError(f"{path} exists, and is never overwritten. Name a new file.")
    try:
        handle, name = tempfile.mkstemp(".part", f"{path.name}.", path.parent)
    except OSError as error:
        raise InvalidInputError(f"Cannot write {path}: {error.strerror}.") from None
    os.close(handle)
    draft = Path(name)
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.rename(path)
    finally:
        draft.unlink(missing_ok=True)
