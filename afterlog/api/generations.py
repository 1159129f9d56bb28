"""Applying today's rules to the whole log, and choosing which result is live."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from afterlog.api.arguments import Arguments, Takes, argument
from afterlog.api.base import Access, Call, Result
from afterlog.api.ids import Text
from afterlog.api.methods import Calls, Face, method
from afterlog.files import read_text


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


def _from_file(rules: object) -> object:
    """JSON never gives a Path, so a file is read only in the caller's process."""
    return read_text(rules) if isinstance(rules, Path) else rules


Rules = Annotated[dict[str, Any] | Text | None, BeforeValidator(_from_file)]


class Recipe(Arguments):
    """What a generation is to be built under."""

    rules: Takes[Mapping[str, Any] | str | Path | None, Rules] = argument(
        default=None, kw_only=False
    )
    """A table as in the settings file, TOML text, or a file. By default those in the settings."""
    embedder: Text | None = None
    """A model that every process is to use from the switch on."""
    embedder_url: Text | None = None
    """That model's endpoint, if it has one."""
    keep_rules: bool = False
    """Keeps the live generation's own rules, as does `embedder` if the settings have none."""


class Reprocess(Recipe, Call[Reprocessed]):
    """Builds a new generation beside the live one, reports the differences, and switches.

    A dry run, which `sample` implies, only reports. Run it again to resume it.
    """

    name = "reprocess"
    access = Access.OPERATE

    dry_run: bool = False
    """Only reports the differences."""
    sample: int | None = argument(default=None, ge=1)
    """Makes it a dry run on this many subjects."""
    promote: bool = True
    """Whether to make the result live."""
    partitions: Takes[Sequence[int] | None, list[int] | None] = argument(default=None, min_length=1)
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


class ListGenerations(Call[GenerationList]):
    """The generations that have not been dropped, oldest first."""

    name = "generations.list"
    access = Access.OPERATE


class Compare(Call[Differences]):
    """How a generation's facts and contexts differ from the live one's."""

    name = "generations.compare"
    access = Access.OPERATE

    number: int = argument(kw_only=False)
    """The generation's, as listed."""


class Switch(Call[GenerationInfo]):
    access = Access.OPERATE


class Promote(Switch):
    """Catches a generation up with the log, and makes it live. The old one is kept."""

    name = "generations.promote"

    number: int = argument(kw_only=False)
    """The generation's, as listed."""


class RollBack(Switch):
    """Promotes the generation that was live before this one. A second goes further back."""

    name = "generations.roll_back"

    to: int | None = None
    """Roll back only if it leads to this generation. Then a retry changes nothing."""


class Drop(Switch):
    """Deletes a generation that is not live. Receipts do not need it."""

    name = "generations.drop"

    number: int = argument(kw_only=False)
    """The generation's, as listed."""


class GenerationCalls(Calls[Face]):
    """Listing, comparing, promoting and dropping generations."""

    start = method(StartGeneration)
    list = method(ListGenerations, lambda result: result.items)
    compare = method(Compare)
    promote = method(Promote)
    roll_back = method(RollBack)
    drop = method(Drop)
