"""`memory.documents`: keyed JSON that is kept with a subject, and erased with it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from afterlog.api import documents as api
from afterlog.api.documents import MAX_DOCUMENT_BYTES, Document, Draft, Order
from afterlog.api.ids import well_formed
from afterlog.api.validation import MAX_REQUEST_MESSAGES, check_json, split
from afterlog.calls.base import AsyncCalls, BlockingCalls, blocking
from afterlog.calls.results import Results

Keys = str | Iterable[str]


class AsyncDocuments(AsyncCalls):
    async def put(
        self,
        documents: Mapping[str, Any] | Sequence[Draft],
        *,
        user: str | None = None,
        subject: str | None = None,
        session: str | None = None,
    ) -> None:
        """Stores values by key, in order, and returns once they are durable.

        A document is addressed by its subject, its session if it has one, and its key. A `Draft`
        can name its own session, give a search text, leave an existing value alone, or go
        unmasked.
        """
        if isinstance(documents, Mapping):
            drafts = [{"key": key, "value": well_formed(value)} for key, value in documents.items()]
        else:
            drafts = [dict(draft) for draft in documents]
        for run in list(split(drafts, _size, MAX_DOCUMENT_BYTES, MAX_REQUEST_MESSAGES)):
            placed = [draft | {"session": draft.get("session") or session} for draft in run]
            await self._call(api.PutDocuments, documents=placed, user=user, subject=subject)

    async def get(
        self,
        keys: Keys,
        *,
        user: str | None = None,
        subject: str | None = None,
        session: str | None = None,
        record: bool = True,
    ) -> Results[Document]:
        """The documents with this key or these keys, of those that exist."""
        listing = await self._call(
            api.GetDocuments,
            keys=_several(keys),
            user=user,
            subject=subject,
            session=session,
            record=record,
        )
        return Results(listing)

    async def delete(
        self,
        keys: Keys,
        *,
        user: str | None = None,
        subject: str | None = None,
        session: str | None = None,
    ) -> list[str]:
        """Erases documents, with every earlier version. Gives the keys that there were."""
        deleted = await self._call(
            api.DeleteDocuments, keys=_several(keys), user=user, subject=subject, session=session
        )
        return deleted.keys

    async def holders(self, prefix: str = "") -> list[str]:
        """The subjects that hold a document under a prefix. It is slow, and no agent key may."""
        return (await self._call(api.ListHolders, prefix=prefix)).subjects

    async def list(
        self,
        prefix: Keys = "",
        *,
        user: str | None = None,
        subject: str | None = None,
        session: str | None = None,
        sessionless: bool = False,
        include: Sequence[str] = (),
        where: Mapping[str, Any] | None = None,
        query: str | None = None,
        order: Order = "key",
        reverse: bool = False,
        offset: int = 0,
        limit: int | None = None,
        values: bool = True,
        record: bool = True,
    ) -> Results[Document]:
        """The documents under a prefix, or any of several: one session's, or all the subject's.

        `where` filters by the values' fields, and `query` puts the best matches first.
        """
        listing = await self._call(
            api.ListDocuments,
            prefixes=_several(prefix),
            user=user,
            subject=subject,
            session=session,
            sessionless=sessionless,
            include=include,
            where=where,
            query=query,
            order=order,
            reverse=reverse,
            offset=offset,
            limit=limit,
            values=values,
            record=record,
        )
        return Results(listing)


class Documents(BlockingCalls):
    put = blocking(AsyncDocuments.put)
    get = blocking(AsyncDocuments.get)
    delete = blocking(AsyncDocuments.delete)
    holders = blocking(AsyncDocuments.holders)
    list = blocking(AsyncDocuments.list)


def _several(keys: Keys) -> list[str]:
    return [keys] if isinstance(keys, str) else list(keys)


def _size(draft: dict[str, Any]) -> int:
    return check_json(draft, f"The document {draft['key']!r}", MAX_DOCUMENT_BYTES)
