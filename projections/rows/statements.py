"""The table of facts."""

from dataclasses import dataclass, field

from afterlog.projections.rows.records import Origin


@dataclass(slots=True)
class Statement(Origin):
    """An assertion or a retraction. It never changes: a fact's status is derived on reading."""

    n: int
    id: str
    about: str
    attribute: str
    value: str
    at_us: int
    """When it was said."""
    utc_offset: int
    valid_from_us: int
    valid_to_us: int | None = None
    retracts: list[str] = field(default_factory=list)
    """In a retraction, the evidence that is no longer believed. Empty in an assertion."""
    value_json: str = ""
    """The value, when it is not a string."""
    kind: str = ""
    source: str = "application"
    rule: str = ""
    many: bool = False
    confidence: float = 1.0
    importance: int = 5
    message_id: str = ""
    span_start: int = 0
    span_end: int = 0
    sources: list[str] = field(default_factory=list)
    """The ids of any other messages that it was made from. Forgetting one forgets it too."""

    @property
    def evidence_id(self) -> str:
        return self.message_id or self.id

    @property
    def text(self) -> str:
        """The words that it is searched by and shown in."""
        owner = "" if self.about == "user" else f"{self.about}: "
        return f"{owner}{self.attribute.replace('_', ' ')}: {self.value}"
