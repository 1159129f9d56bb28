"""What an LLM has made of a conversation, and the account of its calls."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from afterlog.streams.events.base import Event, Note, SealedText

Task = Literal["facts", "summary", "lesson", "traits"]
Outcome = Literal["done", "unavailable", "rejected", "given-up"]


class Finding(BaseModel):
    """A fact whose quote has been found in its source."""

    about: str
    attribute: str
    value: str
    kind: str
    many: bool
    contradicts: str | None = None
    """The attribute whose value it speaks against, if that is all it does."""
    source: str
    start: int
    end: int
    at: datetime
    verbatim: bool = False
    """All its words are in that one source, so it outlives the rest of what the model read."""


class Findings(BaseModel):
    facts: list[Finding] = Field(default_factory=list)
    summary: str | None = None


class Enriched(Event):
    """Its id rests on its task, sources and prompt, so the first output for those wins."""

    type = "enriched"

    id: str
    at: datetime
    """When the last of its sources was said."""
    task: Task
    model: str
    prompt_version: int
    instructions: str
    """A digest of what the tenant's rules add to the prompt. Only rules that agree take it in."""
    sources: list[str]
    findings: SealedText
    """Under the keys of all its sources, so that an answer that outran an erasure is unreadable."""
    verbatim: list[SealedText] = Field(default_factory=list)
    """More `Findings`, of one fact each. Forgetting the other sources does not destroy these."""

    def unique_ids(self) -> list[str]:
        return [self.id]

    def sealed_texts(self) -> list[SealedText]:
        return [self.findings, *self.verbatim]


class EnrichmentClaimed(Note):
    """Its id rests on the job and the attempt, so of several workers only one gets it."""

    type = "enrichment-claim"

    job: str
    worker: str
    """Random, so that a worker knows its own claim."""
    until: datetime


class EnrichmentRan(Note):
    """One attempt at a job. It holds no text."""

    type = "enrichment-run"

    job: str
    task: Task
    instructions: str
    round: str
    """What had queued the work: empty at first, and later the id of a feedback or empty recall."""
    through: tuple[int, int]
    """The seq and place in its record of the last episode read."""
    outcome: Outcome
    problem: str | None = None
    model: str
    calls: int
    prompt_tokens: int
    completion_tokens: int
    kept: int = 0
    dropped: int = 0


class EnrichmentCaughtUp(Note):
    """Nothing up to a subject's record `through` is left to do, under these prompts."""

    type = "enrichment-caught-up"

    prompts: str
    through: int
