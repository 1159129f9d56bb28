"""`memory.audit`: what an agent knew, who was told what, and proof that the log is whole."""

from collections.abc import Sequence
from typing import Any

from afterlog.api import audit as api
from afterlog.calls.base import AsyncCalls, BlockingCalls, When, blocking


class AsyncAudit(AsyncCalls):
    async def receipts(
        self,
        *,
        user: str | None = None,
        subject: str | None = None,
        served: str | None = None,
        session: str | None = None,
        agent: str | None = None,
        key: str | None = None,
        person: str | None = None,
        call: str | None = None,
        generation: int | None = None,
        since: When = None,
        until: When = None,
        limit: int = 100,
        cursor: str | None = None,
    ) -> api.ReceiptList:
        """Receipts, newest first. With `served`, those that held that message or fact."""
        return await self._call(
            api.ListReceipts,
            user=user,
            subject=subject,
            served=served,
            session=session,
            agent=agent,
            key=key,
            person=person,
            call=call,
            generation=generation,
            since=since,
            until=until,
            limit=limit,
            cursor=cursor,
        )

    async def policy(self) -> api.AuditPolicy:
        """Whether the tenant requires receipts."""
        return await self._call(api.GetAuditPolicy)

    async def require_receipts(self, required: bool = True) -> api.AuditPolicy:
        """Has each read by an agent key or a bound key leave a receipt, whatever its `record`."""
        return await self._call(api.RequireReceipts, required=required)

    async def changes(
        self,
        *,
        since: When,
        until: When = None,
        user: str | None = None,
        subject: str | None = None,
    ) -> api.Changes:
        """The difference between what was known at two moments."""
        return await self._call(
            api.ListChanges, since=since, until=until, user=user, subject=subject
        )

    async def lineage(
        self, id: str, *, user: str | None = None, subject: str | None = None
    ) -> api.Lineage:
        """A fact's evidence, the rule or model that read it, and what it replaced."""
        return await self._call(api.GetLineage, id=id, user=user, subject=subject)

    async def actions(
        self,
        *,
        user: str | None = None,
        subject: str | None = None,
        key: str | None = None,
        person: str | None = None,
        since: When = None,
        until: When = None,
        limit: int = 100,
        cursor: str | None = None,
    ) -> api.ActionList:
        """What auditors, admins and operators have done, newest first."""
        return await self._call(
            api.ListActions,
            user=user,
            subject=subject,
            key=key,
            person=person,
            since=since,
            until=until,
            limit=limit,
            cursor=cursor,
        )

    async def head(self) -> dict[str, Any]:
        """Signs the log as it stands. Keep the result elsewhere, and `verify` against it later."""
        return (await self._call(api.SignHead)).head

    async def verify(self, *, heads: Sequence[dict[str, Any]] = ()) -> api.Verdict:
        """Checks every chain, the projections against the log, and the log against signed heads."""
        return await self._call(api.Verify, heads=heads)

    async def verify_subject(
        self, *, user: str | None = None, subject: str | None = None
    ) -> api.Verdict:
        """Checks one subject's chain, and its projections against its records."""
        return await self._call(api.VerifySubject, user=user, subject=subject)

    async def export(
        self, *, user: str | None = None, subject: str | None = None
    ) -> dict[str, Any]:
        """All that is held on a subject, as JSON values, with a proof for `verify_offline`."""
        return (await self._call(api.Export, user=user, subject=subject)).bundle


class Audit(BlockingCalls):
    receipts = blocking(AsyncAudit.receipts)
    policy = blocking(AsyncAudit.policy)
    require_receipts = blocking(AsyncAudit.require_receipts)
    changes = blocking(AsyncAudit.changes)
    lineage = blocking(AsyncAudit.lineage)
    actions = blocking(AsyncAudit.actions)
    head = blocking(AsyncAudit.head)
    verify = blocking(AsyncAudit.verify)
    verify_subject = blocking(AsyncAudit.verify_subject)
    export = blocking(AsyncAudit.export)


class AsyncAuditing(AsyncCalls):
    @property
    def audit(self) -> AsyncAudit:
        """Receipts, lineage, exports and verification."""
        return AsyncAudit(self._connection, self._actor)


class Auditing(BlockingCalls):
    @property
    def audit(self) -> Audit:
        """Receipts, lineage, exports and verification."""
        return Audit(AsyncAudit(self._calls._connection, self._calls._actor))
