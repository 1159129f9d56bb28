"""`memory.corrections`: retracting in bulk what an agent or a rule wrote, and undoing that."""

from collections.abc import Sequence

from afterlog.api import corrections as api
from afterlog.api.corrections import Source, Timed
from afterlog.calls.base import AsyncCalls, BlockingCalls, When, blocking


class AsyncCorrections(AsyncCalls):
    async def retract(
        self,
        *,
        agent: str | None = None,
        version: str | None = None,
        rule: str | None = None,
        rule_version: str | None = None,
        sources: Sequence[Source] = (),
        since: When = None,
        until: When = None,
        by: Timed = "recorded_at",
        reason: str | None = None,
        dry_run: bool = False,
        limit: int = 100,
        cursor: str | None = None,
    ) -> api.CorrectionReport:
        """Retracts all that an agent version or a rule wrote from `since` up to `until`.

        It reports the first `limit` customers that it reached; `report` gives the rest. If it is
        cut short, the same call again finishes it.
        """
        return await self._call(
            api.RetractInBulk,
            agent=agent,
            version=version,
            rule=rule,
            rule_version=rule_version,
            sources=sources,
            since=since,
            until=until,
            by=by,
            reason=reason,
            dry_run=dry_run,
            limit=limit,
            cursor=cursor,
        )

    async def undo(self, id: str) -> api.Correction:
        """Puts back what a correction retracted. What has happened since still counts."""
        return await self._call(api.UndoCorrection, id=id)

    async def report(
        self, id: str, *, limit: int = 100, cursor: str | None = None
    ) -> api.CorrectionReport:
        """The customers, facts and receipts that a correction reached."""
        return await self._call(api.ReportCorrection, id=id, limit=limit, cursor=cursor)

    async def list(self) -> list[api.Correction]:
        """The tenant's bulk corrections, newest first."""
        return (await self._call(api.ListCorrections)).items


class Corrections(BlockingCalls):
    retract = blocking(AsyncCorrections.retract)
    undo = blocking(AsyncCorrections.undo)
    report = blocking(AsyncCorrections.report)
    list = blocking(AsyncCorrections.list)
