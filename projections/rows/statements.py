"""The table of facts."""

from dataclasses import dataclass, field

from afterlog.projections.rows.records import Origin

VERIFYING_SOURCES = frozenset({"application", "tool", "event"})


@dataclass(slots=True)
class Statement(Origin):
    """One thing said about a fact. It never changes: a fact's status is derived on reading.

    The fold writes into it all that the generation's rules decide, so reading needs no rules.
    """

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
    ttl_us: int = 0
    """How long it holds after its latest evidence. 0 is for ever."""
    value_json: str = ""
    """The value, when it is not a string."""
    kind: str = ""
    source: str = "application"
    """user, assistant, application, tool, event or llm."""
    rule: str = ""
    rule_version: str = ""
    many: bool = False
    opposes: list[str] = field(default_factory=list)
    """Attributes that cannot hold the same value at once."""
    confidence: float = 1.0
    importance: int = 5
    correction: bool = False
    ends: bool = False
    """It says that the value no longer holds. An empty value stands for any."""
    held: bool = False
    """It counts only once it is confirmed."""
    implied: bool = False
    """It was not said outright, and counts only where it bears on a fact or task already known."""
    state: str = ""
    """Of a request or commitment: open, approved, fulfilled, refused or revoked."""
    due_us: int | None = None
    details: str = ""
    """A JSON object of strings, such as a refund's amount and order."""
    reference: str = ""
    """Where its system of record keeps it."""
    verdict: str = ""
    """retraction, confirmation or doubt, if it only passes judgement on another statement.

    withdrawal, if it takes back the verdict whose id is its `reference`.
    correction or undo, if it marks a bulk correction, whose id is then its `reference`.
    reading, if it marks a later reading of the turn that it covers.
    """
    covers: str = ""
    """The evidence that a verdict is on. Of an assertion, a digest of the name that it corrects."""
    expected_version: int | None = None
    """It is void if the application had written to the attribute more often than this."""
    message_id: str = ""
    """The message or business event that it was read from."""
    span_start: int = 0
    span_end: int = 0
    sources: list[str] = field(default_factory=list)
    """The ids of anything else that it was made from. Forgetting one forgets it too."""

    @property
    def evidence_id(self) -> str:
        return self.message_id or self.id

    @property
    def verified(self) -> bool:
        return self.source in VERIFYING_SOURCES

    @property
    def renames(self) -> bool:
        """Whether its value corrects a name that earlier statements use."""
        return bool(self.covers) and not self.verdict

    @property
    def states_a_value(self) -> bool:
        """Only such a statement is indexed, embedded or shown."""
        return bool(self.value) and not (self.verdict or self.ends)

    @property
    def text(self) -> str:
        """The words that it is searched by."""
        owner = "" if self.about == "user" else f"{self.about}: "
        return f"{owner}{self.attribute.replace('_', ' ')}: {self.value}"
