"""Questions and corrections across a whole tenant."""

from afterlog.calls.base import AsyncCalls, BlockingCalls


class AsyncTenantWideCalls(AsyncCalls):
    pass


class TenantWideCalls(BlockingCalls):
    pass
