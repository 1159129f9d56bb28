"""What the fold makes of a record. Each row is of a ClickHouse table, and each field a column."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import orjson

from afterlog.streams.events import Note, decode
from afterlog.streams.events.governance import Erased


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
    """What the rules carry on to the session's next turn, sealed. Empty if unchanged.

    It is a `SealedText` as JSON, or its data alone if that needs only the record's own key.
    """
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


def origin_of(row: Origin) -> dict[str, Any]:
    return {each.name: getattr(row, each.name) for each in fields(Origin)}


@dataclass(slots=True)
class Quarantined:
    """A record that could not be folded."""

    partition: int
    offset: int
    subject_hash: str
    reason: str


CONTENT_IS_TEXT = True
"""Stands in for a message's content where it equals the episode's text, to store it once."""


@dataclass(slots=True)
class Episode(Origin):
    """A message, a business event or a summary, as its `kind` says."""

    n: int
    """Its place within the record."""
    id: str
    kind: str
    role: str
    name: str
    text: str
    at_us: int
    utc_offset: int
    body: str
    """The message as given, as JSON."""
    entities: str
    """What the rules found in it, as a JSON list of extraction.model.Entity."""
    intent: str = ""
    """The extraction.model.Intent that it shows, if any, as JSON."""
    sources: list[str] = field(default_factory=list)
    """For a summary, the ids of the messages that it was made from."""
    reading: str = ""
    """The learned reader's marks as JSON, if they were logged with the message."""

    @property
    def message(self) -> dict[str, Any]:
        message: dict[str, Any] = orjson.loads(self.body)
        if message.get("content") is CONTENT_IS_TEXT:
            message["content"] = self.text
        return message

    @property
    def order(self) -> tuple[int, int, int]:
        """Messages stand in the order in which they happened, and then were logged."""
        return self.at_us, self.seq, self.n


@dataclass(slots=True)
class NoteRow(Origin):
    n: int
    id: str
    type: str
    version: int
    at_us: int
    body: str
    """The whole event, as JSON."""

    @property
    def event(self) -> Note:
        return decode(Note, self.type, self.version, self.body.encode())

    @property
    def text(self) -> str:
        """What a receipt may point into."""
        return str(orjson.loads(self.body).get("text", ""))


@dataclass(slots=True)
class ReceiptRow(Origin):
    """The index of receipts. What was served is only in the log; this says where to look.

    Its session and key are the read's own, so it goes when that session does.
    """

    n: int
    """Counts down over the records of one receipt, to 0."""
    id: str
    """The record's."""
    call: str
    generation: int
    digest: str
    """The same in each part of a receipt that took several records."""
    served: list[str]
    """The ids of the items, and of all that they were made from."""
    included: list[str]
    """The hashes of other subjects that it drew on."""
    asked: str = ""
    """The query, still sealed, so that an erasure need not fetch each record to look at it."""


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
    reading, if it marks a later reading of the turn that it covers. Its `reference` then has the
    ids of the confirmations that the reader knew of.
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


Source = Episode | Statement | NoteRow
"""A row whose text can be embedded or served."""


def ids_behind(row: Source | ReceiptRow) -> list[str]:
    """Its own id, and those of all that it was made from."""
    if isinstance(row, Statement):
        return [row.id, *filter(None, [row.message_id]), *row.sources]
    return [row.id, *row.sources] if isinstance(row, Episode) else [row.id]


@dataclass(slots=True)
class Entry:
    """All that one record gave."""

    record: RecordRow
    episodes: list[Episode] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    notes: list[NoteRow] = field(default_factory=list)
    receipts: list[ReceiptRow] = field(default_factory=list)

    @property
    def size(self) -> int:
        """Roughly, in bytes."""
        episodes = sum(500 + len(episode.text) + len(episode.body) for episode in self.episodes)
        statements = sum(600 + len(statement.value) for statement in self.statements)
        notes = sum(400 + len(note.body) for note in self.notes)
        receipts = sum(400 + 30 * len(each.served) + len(each.asked) for each in self.receipts)
        return 400 + len(self.record.dialogue) + episodes + statements + notes + receipts


class Rows(NamedTuple):
    """What a run of records gave, each list in log order."""

    episodes: list[Episode]
    statements: list[Statement]
    notes: list[NoteRow]

    def by_subject(self) -> "defaultdict[str, Rows]":
        parts: defaultdict[str, Rows] = defaultdict(lambda: Rows([], [], []))
        for episode in self.episodes:
            parts[episode.subject_hash].episodes.append(episode)
        for statement in self.statements:
            parts[statement.subject_hash].statements.append(statement)
        for note in self.notes:
            parts[note.subject_hash].notes.append(note)
        return parts

    @classmethod
    def of(cls, entries: Iterable[Entry]) -> "Rows":
        rows = cls([], [], [])
        for entry in entries:
            rows.episodes.extend(entry.episodes)
            rows.statements.extend(entry.statements)
            rows.notes.extend(entry.notes)
        return rows


@dataclass(slots=True)
class VectorRow:
    subject_hash: str
    model: str
    source: str
    """The id of the episode or statement."""
    digest: str
    """Of the text that was embedded."""
    key_id: str
    sources: list[str]
    """The source's id, and those of all that it was made from."""
    vectors: str
    """One run of signed bytes for each passage, in base64."""
