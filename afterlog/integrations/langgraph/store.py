"""LangGraph's store of long-term items."""

from collections.abc import Callable, Iterable, Sequence

from langgraph.store.base import BaseStore, Op, Result

from afterlog.integrations.faces import AnyMemory, awaiting, blocking, finish
from afterlog.integrations.langgraph.items import Items, Namespace


class AfterlogStore(BaseStore):
    """Keeps items as documents. `search` ranks them by Afterlog's own keywords and vectors.

    `user` is whose items they are, or a function from a namespace, or a prefix of one, to its
    user or None. Erasing the user then erases the items. `fields` are the paths that a query is
    matched against, unless `put` names others. By default all of an item's text is.
    """

    def __init__(
        self,
        memory: AnyMemory,
        *,
        user: str | Callable[[Namespace], str | None] | None = None,
        fields: Sequence[str] | None = None,
        mask_secrets: bool = True,
    ) -> None:
        self._awaiting = Items(awaiting(memory), user, fields, mask_secrets)
        self._blocking = Items(blocking(memory), user, fields, mask_secrets)

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return finish(self._blocking.batch(list(ops)))

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await self._awaiting.batch(list(ops))
