"""LangGraph's store of long-term items."""

from collections.abc import Callable, Iterable, Sequence

from langgraph.store.base import BaseStore, Op, Result

from afterlog.api.methods import explains_keywords
from afterlog.integrations.faces import AnyMemory, KeyBinding, awaiting, blocking, finish
from afterlog.integrations.langgraph.items import Items, Namespace


class AfterlogStore(BaseStore):
    """Keeps items as documents. `search` ranks them by Afterlog's own keywords and vectors.

    A write is kept with its user, and erased with them. That is the `user_id` of the run that made
    it, unless `user` is a name, or a function from a namespace, or a prefix of one, to a name or
    None. `fields` are the paths that a query is matched against, unless `put` names others. By
    default all of an item's text is.
    """

    @explains_keywords
    def __init__(
        self,
        memory: AnyMemory,
        *,
        user: str | Callable[[Namespace], str | None] | None = None,
        fields: Sequence[str] | None = None,
        mask_secrets: bool = True,
    ) -> None:
        binding = KeyBinding()
        self._awaiting = Items(awaiting(memory), user, fields, mask_secrets, binding)
        self._blocking = Items(blocking(memory), user, fields, mask_secrets, binding)

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return finish(self._blocking.batch(list(ops)))

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await self._awaiting.batch(list(ops))

    def assign(self, namespace_prefix: Namespace, user: str) -> None:
        """Moves the items under a prefix that have no user to this one."""
        finish(self._blocking.assign(tuple(namespace_prefix), user))
