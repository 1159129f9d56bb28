"""Keyed JSON documents, for what is not a message: checkpoints, state, a framework's items."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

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
    describe_fields,
)
from afterlog.api.ids import ExactText, Id, Text, well_formed
from afterlog.api.recall import Query

MAX_DOCUMENT_BYTES = 7 * 2**20
MAX_SEARCH_CHARACTERS = 16_000

Prefix = Annotated[ExactText, Field(max_length=2048)]
Key = Annotated[Prefix, Field(min_length=1)]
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
    result = Stored

    documents: list[Draft]


class GetDocuments(Read[Listing[Document]]):
    """The documents that have these keys, of those that exist."""

    name = "documents.get"
    result = Listing[Document]
    needs_facts = False

    keys: list[Key]
    session: Id | None = None


class ListDocuments(Read[Listing[Document]]):
    """The documents whose keys start with any of the prefixes."""

    name = "documents.list"
    result = Listing[Document]
    needs_facts = False

    prefixes: list[Prefix] = Field(default=[""])
    session: Id | None = None
    """Only this session's. By default all of the subject's."""
    sessionless: bool = False
    """With `session`, also those that have none."""
    include: list[Subject] = Field(default=[], max_length=MAX_INCLUDES)
    """Other subjects, whose documents follow. It cannot go with `query`."""
    where: dict[str, Any] | None = None
    """Fields that the value must have, each a value, or $eq, $ne, $gt, $gte, $lt and $lte."""
    query: Query | None = None
    """Puts the best matches first."""
    order: Order = "key"
    reverse: bool = False
    offset: int = Field(default=0, ge=0)
    limit: int | None = Field(default=None, ge=0)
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
    result = Deleted

    keys: list[Key]
    session: Id | None = None


class Holders(Result):
    subjects: list[str]


class ListHolders(Call[Holders]):
    """The tenant's subjects that hold a document under a prefix. It scans, so it is slow."""

    name = "documents.holders"
    access = Access.AUDIT
    result = Holders

    prefix: Prefix = ""
