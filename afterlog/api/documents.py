"""Keyed JSON documents, for what is not a message: checkpoints, state, a framework's items."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from afterlog.api.arguments import Many, Takes, argument, describe_fields
from afterlog.api.base import (
    MAX_INCLUDES,
    Access,
    Addressed,
    Call,
    Listing,
    Read,
    Result,
    Retriable,
    Subject,
)
from afterlog.api.ids import ExactText, Id, Text, well_formed
from afterlog.api.methods import Calls, Face, Method, method
from afterlog.api.recall import Query
from afterlog.api.validation import MAX_REQUEST_MESSAGES, check_json, split

MAX_DOCUMENT_BYTES = 7 * 2**20
MAX_SEARCH_CHARACTERS = 16_000

KEPT_APART = "item_document"
"""In a message that only stands for an item: the key of the document that holds it.

In one that holds more of that item's words: its number.
"""


def _several(keys: object) -> object:
    return list(keys) if isinstance(keys, Iterable) and not isinstance(keys, str) else [keys]


Prefix = Annotated[ExactText, Field(max_length=2048)]
Key = Annotated[Prefix, Field(min_length=1)]
Keys = Takes[str | Iterable[str], Annotated[list[Key], BeforeValidator(_several)]]
Prefixes = Takes[str | Iterable[str], Annotated[list[Prefix], BeforeValidator(_several)]]
Order = Literal["key", "created"]


class Draft(BaseModel):
    """A document to put. It is addressed by its subject, its session if it has one, and its key."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra=describe_fields, ser_json_inf_nan="constants"
    )

    key: Key
    value: Annotated[Any, BeforeValidator(well_formed)]
    """Any JSON."""
    mask: bool = True
    """Masks secrets in its text. A field that is named as a secret is kept in any case."""
    session: Id | None = None
    replace: bool = True
    """If not, a document that is there already stays."""
    expect: Literal["present", "absent"] | None = None
    """If the document is otherwise, the call is refused, and stores nothing."""
    search_text: Annotated[Text, Field(max_length=MAX_SEARCH_CHARACTERS)] | None = None
    """What a `query` is matched against."""


class Document(Result):
    key: str
    value: Any
    subject: str
    session: str | None
    created_at: datetime
    updated_at: datetime
    score: float | None = None
    """How well it matches the query, if there was one and it does."""


class Stored(Result):
    keys: list[str]


class PutDocuments(Addressed, Retriable, Call[Stored]):
    """Stores documents, in the order given."""

    name = "documents.put"
    access = Access.WRITE

    documents: list[Draft] = argument(kw_only=False)
    """Each with its key and value."""


class GetDocuments(Read[Listing[Document]]):
    """The documents that have these keys, of those that exist."""

    name = "documents.get"
    needs_facts = False

    keys: Keys = argument(kw_only=False)
    """One key, or several."""
    session: Id | None = None
    """The session that they were put in, if any."""


class ListDocuments(Read[Listing[Document]]):
    """The documents whose keys start with any of the prefixes.

    `where` filters by the values' fields, and `query` puts the best matches first.
    """

    name = "documents.list"
    needs_facts = False

    prefixes: Prefixes = argument(default=[""], kw_only=False, alias="prefix")
    """One prefix, or several."""
    session: Id | None = None
    """Only this session's. By default all of the subject's."""
    sessionless: bool = False
    """With `session`, also those that have none."""
    include: Many[Subject] = argument(default=[], max_length=MAX_INCLUDES)
    """Other subjects, whose documents follow. It cannot go with `query`."""
    where: Takes[Mapping[str, Any] | None, dict[str, Any] | None] = argument(default=None)
    """Fields that the value must have, each a value, or $eq, $ne, $gt, $gte, $lt and $lte."""
    query: Query | None = None
    """Puts the best matches first."""
    order: Order = "key"
    """By key, or by when each was created."""
    reverse: bool = False
    """Puts the last first."""
    offset: int = argument(default=0, ge=0)
    """How many to pass over."""
    limit: int | None = argument(default=None, ge=0)
    values: bool = True
    """If not, only the keys are served."""

    @model_validator(mode="after")
    def _ranks_one_subject(self) -> Self:
        if self.query and self.include:
            raise ValueError("query ranks one subject's documents, so it cannot go with include")
        return self


class Deleted(Result):
    keys: list[str]
    """Those that there were."""


class DeleteDocuments(Addressed, Retriable, Call[Deleted]):
    """Erases documents, with every earlier version."""

    name = "documents.delete"
    access = Access.WRITE

    keys: Keys = argument(kw_only=False)
    """One key, or several."""
    session: Id | None = None
    """The session that they were put in, if any."""


class Holders(Result):
    subjects: list[str]


class ListHolders(Call[Holders]):
    """The tenant's subjects that hold a document under a prefix. It scans, so it is slow."""

    name = "documents.holders"
    access = Access.AUDIT

    prefix: Prefix = argument(default="", kw_only=False)
    """How the key starts."""


class DocumentCalls(Calls[Face]):
    """Keyed JSON that is kept with a subject, and erased with it."""

    @Method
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
            await self._call(PutDocuments, documents=placed, user=user, subject=subject)

    get = method(GetDocuments)
    delete = method(DeleteDocuments, lambda result: result.keys)
    holders = method(ListHolders, lambda result: result.subjects)
    list = method(ListDocuments)


def _size(draft: dict[str, Any]) -> int:
    return check_json(draft, f"The document {draft['key']!r}", MAX_DOCUMENT_BYTES)
