"""Erasing, and `memory.privacy`: the rules about when that must or must not happen."""

from typing import Any

from afterlog.api import erasure as api
from afterlog.calls.base import AsyncCalls, BlockingCalls, blocking


class AsyncPrivacy(AsyncCalls):
    async def erasures(
        self,
        *,
        id: str | None = None,
        user: str | None = None,
        subject: str | None = None,
        limit: int = 100,
        cursor: str | None = None,
    ) -> api.ErasureList:
        """The tenant's erasures, newest first, each with its state and, once done, certificate."""
        return await self._call(
            api.ListErasures, id=id, user=user, subject=subject, limit=limit, cursor=cursor
        )

    async def opt_out(self, *, user: str | None = None, subject: str | None = None) -> None:
        """Stops remembering a subject. What is held already stays until it is erased."""
        await self._call(api.OptOut, user=user, subject=subject)

    async def opt_in(self, *, user: str | None = None, subject: str | None = None) -> None:
        """Starts remembering a subject again."""
        await self._call(api.OptIn, user=user, subject=subject)

    async def place_hold(
        self, reason: str, *, user: str | None = None, subject: str | None = None
    ) -> api.Hold:
        """Blocks erasure and retention for a subject, or with none, for the whole tenant."""
        return await self._call(api.PlaceHold, reason=reason, user=user, subject=subject)

    async def release_hold(self, id: str) -> api.Hold:
        return await self._call(api.ReleaseHold, id=id)

    async def policy(self, *, user: str | None = None, subject: str | None = None) -> api.Policy:
        """The tenant's retention and legal holds, or only the holds that cover one subject."""
        return await self._call(api.GetPolicy, user=user, subject=subject)

    async def set_retention(self, days: int | None) -> api.Policy:
        """Has sessions erased once their last activity is this old. None keeps them for ever."""
        return await self._call(api.SetRetention, days=days)

    async def apply_retention(self, *, dry_run: bool = False) -> api.RetentionApplied:
        """Applies the retention now. It also runs by itself, every hour."""
        return await self._call(api.ApplyRetention, dry_run=dry_run)

    async def resume_retention(self) -> api.Resumed:
        """Waives the ledger that a restored store is waiting for, so that retention runs again."""
        return await self._call(api.ResumeRetention)

    async def share(
        self,
        id: str,
        *,
        to: str,
        text: str | None = None,
        user: str | None = None,
        subject: str | None = None,
    ) -> api.Shared:
        """Copies a fact, such as a lesson, to shared memory. It goes when its evidence does."""
        return await self._call(api.Share, id=id, to=to, text=text, user=user, subject=subject)

    async def rotate_master_key(self) -> api.Rotated:
        """Wraps every data key under a new master key. The log is not rewritten."""
        return await self._call(api.RotateMasterKey)

    async def ledger(self) -> dict[str, Any]:
        """Every erasure, hold, opt-out and change of access so far, signed, for a restore."""
        return (await self._call(api.GetLedger)).ledger

    async def reapply(self, ledger: dict[str, Any]) -> api.Reapplied:
        """Applies a ledger to a store that was restored from an older backup."""
        return await self._call(api.Reapply, ledger=ledger)


class Privacy(BlockingCalls):
    erasures = blocking(AsyncPrivacy.erasures)
    opt_out = blocking(AsyncPrivacy.opt_out)
    opt_in = blocking(AsyncPrivacy.opt_in)
    place_hold = blocking(AsyncPrivacy.place_hold)
    release_hold = blocking(AsyncPrivacy.release_hold)
    policy = blocking(AsyncPrivacy.policy)
    set_retention = blocking(AsyncPrivacy.set_retention)
    apply_retention = blocking(AsyncPrivacy.apply_retention)
    resume_retention = blocking(AsyncPrivacy.resume_retention)
    share = blocking(AsyncPrivacy.share)
    rotate_master_key = blocking(AsyncPrivacy.rotate_master_key)
    ledger = blocking(AsyncPrivacy.ledger)
    reapply = blocking(AsyncPrivacy.reapply)


class AsyncErasing(AsyncCalls):
    @property
    def privacy(self) -> AsyncPrivacy:
        """Erasure jobs, opt-outs, legal holds, retention and the master key."""
        return AsyncPrivacy(self._connection, self._actor)

    async def forget(
        self,
        id: str,
        *,
        user: str | None = None,
        subject: str | None = None,
        wait: bool = False,
        everywhere: bool = False,
        earlier: bool | None = None,
    ) -> api.Erasure:
        """Erases one message, event or fact, and all that was derived from it.

        No read sees it once this returns. With `wait`, it has also been purged and certified.
        Its ciphertext stays in the log until its session is erased.

        `everywhere` also takes all else that holds its value, such as the agent's reply. `earlier`
        also takes the values that it had replaced. `preview_forget` lists what would go.
        """
        return await self._call(
            api.Forget,
            id=id,
            user=user,
            subject=subject,
            wait=wait,
            everywhere=everywhere,
            earlier=earlier,
        )

    async def preview_forget(
        self,
        id: str,
        *,
        user: str | None = None,
        subject: str | None = None,
        everywhere: bool = False,
        earlier: bool | None = None,
        record: bool = True,
    ) -> api.ForgetPreview:
        """What `forget` would erase, given the same arguments. It erases nothing."""
        return await self._call(
            api.PreviewForget,
            id=id,
            user=user,
            subject=subject,
            everywhere=everywhere,
            earlier=earlier,
            record=record,
        )

    async def erase_session(
        self,
        session: str,
        *,
        user: str | None = None,
        subject: str | None = None,
        wait: bool = False,
        earlier: bool | None = None,
    ) -> api.Erasure:
        """Erases one session for good, by destroying its keys."""
        return await self._call(
            api.EraseSession,
            session=session,
            user=user,
            subject=subject,
            wait=wait,
            earlier=earlier,
        )

    async def erase(
        self, *, user: str | None = None, subject: str | None = None, wait: bool = False
    ) -> api.Erasure:
        """Erases all that is held on a subject for good, by destroying its keys."""
        return await self._call(api.Erase, user=user, subject=subject, wait=wait)


class Erasing(BlockingCalls):
    forget = blocking(AsyncErasing.forget)
    preview_forget = blocking(AsyncErasing.preview_forget)
    erase_session = blocking(AsyncErasing.erase_session)
    erase = blocking(AsyncErasing.erase)

    @property
    def privacy(self) -> Privacy:
        """Erasure jobs, opt-outs, legal holds, retention and the master key."""
        return Privacy(AsyncPrivacy(self._calls._connection, self._calls._actor))
