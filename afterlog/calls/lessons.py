"""The review of lessons, as `memory.lessons`."""

from afterlog.api import policies as api
from afterlog.calls.base import AsyncCalls, BlockingCalls, blocking


class AsyncLessons(AsyncCalls):
    async def list(
        self, status: api.LessonStatus = "pending", *, limit: int = 50, cursor: str | None = None
    ) -> api.LessonList:
        """One page of the tenant's lessons that wait for review, oldest first."""
        return await self._call(api.ListLessons, status=status, limit=limit, cursor=cursor)

    async def approve(
        self,
        id: str,
        *,
        user: str | None = None,
        subject: str | None = None,
        to: str = api.LESSONS,
        text: str | None = None,
        expected_status: api.LessonStatus | None = None,
    ) -> api.Lesson:
        """Copies a lesson to shared memory, as it is or as `text`. Erasure follows it there."""
        return await self._call(
            api.ApproveLesson,
            id=id,
            user=user,
            subject=subject,
            to=to,
            text=text,
            expected_status=expected_status,
        )

    async def reject(
        self,
        id: str,
        *,
        user: str | None = None,
        subject: str | None = None,
        expected_status: api.LessonStatus | None = None,
    ) -> api.Lesson:
        """Keeps a lesson to its own customer, and erases any copy that was shared."""
        return await self._call(
            api.RejectLesson, id=id, user=user, subject=subject, expected_status=expected_status
        )


class Lessons(BlockingCalls):
    list = blocking(AsyncLessons.list)
    approve = blocking(AsyncLessons.approve)
    reject = blocking(AsyncLessons.reject)
