"""`memory.generations`: the sets of projections that are kept, and which of them is live."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from afterlog.api import generations as api
from afterlog.calls.base import AsyncCalls, BlockingCalls, blocking
from afterlog.files import read_text

Infos = list[api.GenerationInfo]


class AsyncGenerations(AsyncCalls):
    async def start(
        self,
        rules: Mapping[str, Any] | str | Path | None = None,
        *,
        embedder: str | None = None,
        embedder_url: str | None = None,
        keep_rules: bool = False,
    ) -> api.GenerationInfo:
        """Begins what `reprocess(promote=False)` does, and returns. `list` shows its progress."""
        return await self._call(
            api.StartGeneration,
            rules=read_text(rules) if isinstance(rules, Path) else rules,
            embedder=embedder,
            embedder_url=embedder_url,
            keep_rules=keep_rules,
        )

    async def list(self) -> Infos:
        """Those that have not been dropped, oldest first."""
        return (await self._call(api.ListGenerations)).items

    async def compare(self, number: int) -> api.Differences:
        """How a generation's facts and contexts differ from the live one's."""
        return await self._call(api.Compare, number=number)

    async def promote(self, number: int) -> api.GenerationInfo:
        """Catches a generation up with the log, and makes it live. The old one is kept."""
        return await self._call(api.Promote, number=number)

    async def roll_back(self, *, to: int | None = None) -> api.GenerationInfo:
        """Promotes the generation that was live before this one, if that is `to` where given."""
        return await self._call(api.RollBack, to=to)

    async def drop(self, number: int) -> api.GenerationInfo:
        """Deletes a generation that is not live. Receipts do not need it."""
        return await self._call(api.Drop, number=number)


class Generations(BlockingCalls):
    start = blocking(AsyncGenerations.start)
    list = blocking(AsyncGenerations.list)
    compare = blocking(AsyncGenerations.compare)
    promote = blocking(AsyncGenerations.promote)
    roll_back = blocking(AsyncGenerations.roll_back)
    drop = blocking(AsyncGenerations.drop)
