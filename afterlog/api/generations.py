"""Applying today's rules to the whole log, and choosing which result is live."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from afterlog.api.base import Access, Call, Result
from afterlog.api.ids import Text


class FactDifference(Result):
    change: Literal["added", "changed", "removed"]
    tenant: str
    subject: str
    about: str
    attribute: str
    before: str | None
    after: str | None
    """A value with its status."""
    quote: str | None
    """The message that it was read from."""


class QueryDifference(Result):
    receipt: str
    subject: str
    query: str | None
    removed: list[str]
    added: list[str]
    """Lines of the context."""


class Differences(Result):
    base: int
    generation: int
    subjects: int
    """How many subjects' facts differ."""
    added: int
    changed: int
    removed: int
    by_attribute: dict[str, int]
    examples: list[FactDifference]
    queries_run: int
    queries_differing: int
    query_examples: list[QueryDifference]


class Reprocessed(Result):
    generation: int
    status: Literal["live", "building", "dropped"]
    """`building` when it waits to be promoted, and `dropped` after a dry run."""
    records: int
    seconds: float
    differences: Differences | None
    """None when only some partitions were filled."""
    warnings: list[str] = Field(default_factory=list)
    """Such as that the live generation's own rules were left out."""


class Recipe(BaseModel):
    """What a generation is to be built under."""

    rules: dict[str, Any] | Text | None = None
    """As in the settings file, parsed or as text. By default those of the answering process."""
    embedder: Text | None = None
    embedder_url: Text | None = None
    """A model that every process is to use from the switch on."""
    keep_rules: bool = False
    """Keeps the live generation's own rules, as does `embedder` if the settings have none."""


class Reprocess(Recipe, Call[Reprocessed]):
    """Builds a new generation beside the live one. Run it again to resume it."""

    name = "reprocess"
    access = Access.OPERATE
    result = Reprocessed

    dry_run: bool = False
    sample: int | None = Field(default=None, ge=1)
    """Makes it a dry run on this many subjects."""
    promote: bool = True
    partitions: list[int] | None = Field(default=None, min_length=1)
    """Fills only these, so that several processes can share the work. It does not promote."""


class GenerationInfo(Result):
    number: int
    status: Literal["building", "live", "kept", "dropped"]
    started_at: datetime
    records: int
    """How far into the log it has been flushed."""
    rules: dict[str, Any]
    embedder: str | None
    trial: bool = False
    """It is a dry run's, and can never be live."""
    running: bool = False
    """The process that answers is building it in the background."""
    problem: str | None = None
    """Why that process stopped doing so."""


class GenerationList(Result):
    items: list[GenerationInfo]
    records: int
    """In the log, which is how far a build has to come."""
    roll_back_to: int | None = None
    """The generation that `generations.roll_back` would make live."""


class StartGeneration(Recipe, Call[GenerationInfo]):
    """Starts or resumes a build, and answers at once. It does not promote."""

    name = "generations.start"
    access = Access.OPERATE
    result = GenerationInfo


class ListGenerations(Call[GenerationList]):
    """The generations that have not been dropped, oldest first."""

    name = "generations.list"
    access = Access.OPERATE
    result = GenerationList


class Compare(Call[Differences]):
    """How a generation's facts and contexts differ from the live one's."""

    name = "generations.compare"
    access = Access.OPERATE
    result = Differences

    number: int


class Switch(Call[GenerationInfo]):
    access = Access.OPERATE
    result = GenerationInfo


class Promote(Switch):
    """Catches a generation up with the log, and makes it live. The old one is kept."""

    name = "generations.promote"

    number: int


class RollBack(Switch):
    """Promotes the generation that was live before this one. A second goes further back."""

    name = "generations.roll_back"

    to: int | None = None
    """Roll back only if it leads to this generation. Then a retry changes nothing."""


class Drop(Switch):
    """Deletes a generation that is not live. Receipts do not need it."""

    name = "generations.drop"

    number: int
