"""Policies, playbooks and shared lessons."""

from afterlog.calls.base import AsyncCalls, BlockingCalls


class AsyncPolicyCalls(AsyncCalls):
    pass


class PolicyCalls(BlockingCalls):
    pass
