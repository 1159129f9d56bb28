"""Rows about records themselves."""

from dataclasses import dataclass, field
from typing import NamedTuple

from afterlog.streams.events.erasure import Erased


class Head(NamedTuple):
    """How far a subject's chain has come."""

    seq: int = 0
    chain: str = ""
    recorded_us: int = 0


@dataclass(slots=True)
class RecordRow:
    """One link of a subject's chain. Every record has one, even when erased or repeated."""

    subject_hash: str
    seq: int
    offset: int
    id: str
    type: str
    recorded_us: int
    chain: str
    key_id: str
    session_hash: str
    id_hashes: list[str] = field(default_factory=list)
    """The ids that this record was the first to write."""
    dialogue: str = ""
    """What the rules carry on to the session's next turn, sealed. Empty if unchanged."""
    erasure: str = ""
    """The event, as JSON, if it is an erasure."""

    @property
    def erases(self) -> bool:
        return bool(self.erasure)

    @property
    def erased(self) -> Erased | None:
        return Erased.model_validate_json(self.erasure) if self.erasure else None

    @property
    def head(self) -> Head:
        return Head(self.seq, self.chain, self.recorded_us)


@dataclass(slots=True)
class Origin:
    """The record that a row came from. Its fields lead every row that holds a customer's data."""

    subject_hash: str
    seq: int
    offset: int
    recorded_us: int
    key_id: str
    tenant: str
    subject: str
    session: str
    actor: str
    """As JSON."""


@dataclass(slots=True)
class Quarantined:
    """A record that could not be folded."""

    partition: int
    offset: int
    subject_hash: str
    reason: str
