"""Looking after the projections."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from afterlog.api.generations import Reprocess, Reprocessed
from afterlog.api.operations import Rebuild, Rebuilt, Status, StoreStatus, Sync
from afterlog.calls.base import AsyncCalls, BlockingCalls, blocking
from afterlog.calls.generations import AsyncGenerations, Generations
from afterlog.calls.monitor import AsyncMonitor, Monitor
from afterlog.files import read_text


class AsyncOperations(AsyncCalls):
    async def sync(self, *, timeout: float | None = None) -> None:
        """Returns once every projection has caught up, vectors too."""
        await self._call(Sync, timeout=timeout)

    async def rebuild(self) -> Rebuilt:
        """Folds the whole log into new projections and drops the old ones. Traffic goes on."""
        return await self._call(Rebuild)

    async def reprocess(
        self,
        rules: Mapping[str, Any] | str | Path | None = None,
        *,
        embedder: str | None = None,
        embedder_url: str | None = None,
        dry_run: bool = False,
        sample: int | None = None,
        promote: bool = True,
        partitions: Sequence[int] | None = None,
        keep_rules: bool = False,
    ) -> Reprocessed:
        """Builds a new generation beside the live one, reports the differences, and switches.

        `rules` is a table of rules, TOML text, or the Path of a file; by default those in the
        settings. `keep_rules` keeps the live generation's, as does `embedder` if the settings have
        none. A dry run, which `sample` implies, only reports. Call it again to resume it.
        """
        return await self._call(
            Reprocess,
            rules=read_text(rules) if isinstance(rules, Path) else rules,
            embedder=embedder,
            embedder_url=embedder_url,
            dry_run=dry_run,
            sample=sample,
            promote=promote,
            partitions=partitions,
            keep_rules=keep_rules,
        )

    @property
    def generations(self) -> AsyncGenerations:
        """Listing, comparing, promoting and dropping generations."""
        return AsyncGenerations(self._connection, self._actor)

    @property
    def monitor(self) -> AsyncMonitor:
        """Live figures, and how well memory is serving."""
        return AsyncMonitor(self._connection, self._actor)

    async def status(self) -> StoreStatus:
        """What the store holds, and how far its projections have come."""
        return await self._call(Status)


class Operations(BlockingCalls):
    sync = blocking(AsyncOperations.sync)
    rebuild = blocking(AsyncOperations.rebuild)
    reprocess = blocking(AsyncOperations.reprocess)
    status = blocking(AsyncOperations.status)

    @property
    def generations(self) -> Generations:
        """Listing, comparing, promoting and dropping generations."""
        return Generations(AsyncGenerations(self._calls._connection, self._calls._actor))

    @property
    def monitor(self) -> Monitor:
        """Live figures, and how well memory is serving."""
        return Monitor(AsyncMonitor(self._calls._connection, self._calls._actor))
