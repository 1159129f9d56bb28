"""Joining a visitor's memory to a customer's."""

from afterlog.calls.base import AsyncCalls, BlockingCalls


class AsyncLinking(AsyncCalls):
    pass


class Linking(BlockingCalls):
    pass
