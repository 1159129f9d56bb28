"""Readings that come after their turns, as an import's do. Pure.

The fold has no text but that of the record in hand. So a late reading is worked out beside it, by
the very function that the fold uses, and is logged as claims. They take the place of what the rules
alone had read from each turn.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import orjson
from pydantic import TypeAdapter

from afterlog.api.chat_formats import speaker_of
from afterlog.api.ids import RESERVED_PREFIX, derived_id
from afterlog.api.times import from_micros, to_micros
from afterlog.projections.extraction.learned.dialogue import ADDRESS
from afterlog.projections.extraction.model import Claim, Dialogue
from afterlog.projections.facts.retractions import READING, Place, as_last_read
from afterlog.projections.facts.timeline import timeline
from afterlog.projections.facts.values import mentions, value_key
from afterlog.projections.fold.episodes import carried_words, numbered, read_episode
from afterlog.projections.rows import Entry, Episode, NoteRow, RecordRow, Rows, Statement, origin_of
from afterlog.projections.rulebook.reading import OWN_RULES
from afterlog.projections.rulebook.rulebook import Rulebook, admit, teaching_of
from afterlog.projections.rulebook.statements import Origin, Said, extracted
from afterlog.projections.rulebook.teaching import with_peoples_word
from afterlog.streams.events import Actor
from afterlog.streams.events.messages import Marks, ReadClaim, ReadThrough, TurnRead, TurnsRead

ACTOR = Actor(agent="afterlog-reader")

_CLAIM = TypeAdapter(Claim)
_CONTEXT_TURNS = 12
"""No dialogue state that the model adds to lasts longer."""
_CLAIMS_A_RECORD = 400
_NOWHERE = 0, 0


class Unread:
    """Keeps track of the messages of one subject that lack a reading, as its rows grow.

    A reading holds only the turns that differ from what its reader saw. One made under other
    teaching may be logged at any time, by a process that was behind. So it makes its turns unread,
    and only a reading that knew of it counts after it.
    """

    def __init__(self) -> None:
        self._start("")

    def _start(self, edition: str) -> None:
        self._edition = edition
        self._turns: list[Episode] = []
        self._taken = 0, 0
        self._through: dict[str, Place] = {}
        self._overwritten: dict[str, Place] = {}
        self.after: dict[str, int] = {}
        """By key, as are the two above: the seq of the last reading under other teaching."""

    def of(self, episodes: list[Episode], notes: list[NoteRow], edition: str) -> list[Episode]:
        if edition != self._edition:
            self._start(edition)
        turns, filed = episodes[self._taken[0] :], notes[self._taken[1] :]
        self._taken = len(episodes), len(notes)
        readings = [note for note in filed if note.type == ReadThrough.type]
        for note in readings:
            self._take(note)
        if readings:
            turns, self._turns = episodes, []
        self._turns += filter(self._is_unread, turns)
        return self._turns

    def _take(self, note: NoteRow) -> None:
        body, key = orjson.loads(note.body), note.key_id
        through = body["through"][0], body["through"][1]
        if teaching_of(body["edition"]) != teaching_of(self._edition):
            self.after[key] = note.seq
            self._overwritten[key] = max(self._overwritten.get(key, _NOWHERE), through)
            self._through.pop(key, None)
        elif (body["edition"], body.get("after", 0)) == (self._edition, self.after.get(key, 0)):
            self._through[key] = max(self._through.get(key, _NOWHERE), through)

    def _is_unread(self, turn: Episode) -> bool:
        place, key = (turn.seq, turn.n), turn.key_id
        if turn.kind != "message" or place <= self._through.get(key, _NOWHERE):
            return False
        return place <= self._overwritten.get(key, _NOWHERE) or not is_of(
            turn.reading, self._edition
        )


def is_of(reading: str, edition: str) -> bool:
    return reading.startswith(f'{{"edition":"{edition}"')


def to_read(episodes: Sequence[Episode], unread: Sequence[Episode]) -> list[list[Episode]]:
    """Each session that has an unread turn, from a little before that turn to its end."""
    ids, sessions = {turn.id for turn in unread}, {turn.session: list[Episode]() for turn in unread}
    for episode in episodes:
        if episode.kind == "message" and episode.session in sessions:
            sessions[episode.session].append(episode)
    firsts = (next(n for n, t in enumerate(turns) if t.id in ids) for turns in sessions.values())
    pairs = zip(sessions.values(), firsts, strict=True)
    return [turns[max(0, first - _CONTEXT_TURNS) :] for turns, first in pairs]


def as_taught(sessions: list[list[Episode]], rows: Rows, rulebook: Rulebook) -> list[list[Episode]]:
    """With the marks of what people have said of these very turns, which the model cannot know."""
    if not (sessions and rulebook.teaching):
        return sessions
    marked = rulebook.teaching.marked_in(sessions[0][0].subject_hash)
    confirmed: dict[str, list[Statement]] = defaultdict(list)
    if any(statement.verdict == "confirmation" for statement in rows.statements):
        for fact in timeline(rows.statements):
            for statement in fact.statements if fact.confirmation else ():
                confirmed[statement.message_id].append(statement)
    return [
        [
            replace(t, reading=with_peoples_word(t.reading, marked.get(t.id, ()), confirmed[t.id]))
            for t in turns
        ]
        for turns in sessions
    ]


def events_of(
    sessions: Sequence[Sequence[Episode]], unread: Sequence[Episode], rows: Rows, rulebook: Rulebook
) -> Iterator[tuple[TurnsRead, str]]:
    """Each with the key that it goes under. The sessions' turns have their readings by now."""
    held: dict[str, list[Statement]] = defaultdict(list)
    confirmations: dict[str, list[str]] = defaultdict(list)
    known = Unread()
    known.of([], rows.notes, rulebook.edition)
    for statement in as_last_read(rows.statements):
        if statement.source in ("user", "assistant"):
            held[statement.message_id].append(statement)
        if statement.verdict == "confirmation":
            confirmations[statement.covers].append(statement.id)
    ids = {turn.id for turn in unread}
    # The log's order decides between equal times, so what follows a changed turn must follow it.
    changed_at: set[int] = set()
    for turns in sessions:
        runs: list[tuple[Episode, list[TurnRead]]] = []
        size = 0
        for turn, claims in _claims(turns, rulebook):
            if not runs and turn.id not in ids:
                continue
            if not runs or runs[-1][0].key_id != turn.key_id or size > _CLAIMS_A_RECORD:
                runs, size = [*runs, (turn, [])], 0
            runs[-1] = turn, runs[-1][1]
            read = _turn_read(turn, claims, confirmations[turn.id])
            is_tied = bool(claims) and turn.at_us in changed_at
            if is_tied or _gists(_statements(origin_of(turn), read, rulebook)) != _gists(
                held[turn.id]
            ):
                changed_at.add(turn.at_us)
                runs[-1][1].append(read)
                size += 1 + len(claims)
        for last, changed in runs:
            yield _event(last, changed, rulebook, known.after.get(last.key_id, 0)), last.key_id


def _claims(
    turns: Sequence[Episode], rulebook: Rulebook
) -> Iterator[tuple[Episode, list[ReadClaim]]]:
    dialogue: Dialogue = {}
    carried: list[tuple[str, str]] = []
    """After each turn so far, its id and the dialogue as JSON."""
    gave_the_address: set[str] = set()
    """Each turn that gave a part of the one in the dialogue, which no one of them may spell."""
    for turn in turns:
        reading = read_episode(turn, dialogue, rulebook)
        own: set[str] = set()
        if reading.claims and carried_words(dialogue):
            own = {v for c in read_episode(turn, {}, rulebook).claims for v in _values(c)}
        text, claims = value_key(turn.text), []
        for claim in reading.claims:
            taken = [v for v in _values(claim) - own if not mentions(text, value_key(v))]
            sources = {
                source for v in taken if carried_words(dialogue) and (source := _source(v, carried))
            }
            if claim.attribute == "address":
                sources |= gave_the_address if taken else set()
                if claim.value == reading.dialogue.get(ADDRESS, [""])[0]:
                    gave_the_address = {*sources, turn.id}
            dumped = _CLAIM.dump_python(claim, mode="json", exclude_defaults=True)
            said = Said(turn.id, turn.role, turn.at_us, turn.utc_offset)
            fact = extracted(origin_of(turn), said, claim, rulebook).id if taken else None
            claims.append(ReadClaim(claim=dumped, sources=sorted(sources), fact=fact))
        dialogue = reading.dialogue
        carried.append((turn.id, orjson.dumps(carried_words(dialogue)).decode()))
        yield turn, claims


def _values(claim: Claim) -> set[str]:
    name = "" if claim.about == "user" else claim.about.partition(":")[2] or claim.about
    return {name, *([value for _, value in claim.details] or [claim.value])} - {""}


def _source(value: str, carried: Sequence[tuple[str, str]]) -> str | None:
    """The turn since which the dialogue has held the value."""
    source, end = None, orjson.dumps(value).decode()[1:]
    for turn_id, dialogue in reversed(carried):
        if f'"{end}' not in dialogue and f":{end}" not in dialogue:
            break
        source = turn_id
    return source


def _turn_read(turn: Episode, claims: list[ReadClaim], confirmations: list[str]) -> TurnRead:
    role = speaker_of(turn.message) if claims else turn.role
    at = from_micros(turn.at_us, turn.utc_offset)
    return TurnRead(id=turn.id, role=role, at=at, claims=claims, confirmations=confirmations)


def _gists(statements: Sequence[Statement | None]) -> set[tuple[object, ...]]:
    return {
        (s.id, s.kind, s.many, s.ends, s.held, s.correction, s.state, s.due_us, s.details)
        for s in statements
        if s
    }


def _event(last: Episode, turns: list[TurnRead], rulebook: Rulebook, after: int) -> TurnsRead:
    through = last.seq, last.n
    return TurnsRead(
        tenant=last.tenant,
        subject=last.subject,
        session=last.session,
        actor=ACTOR,
        id=derived_id(f"{RESERVED_PREFIX}r", rulebook.edition, last.key_id, f"{through} {after}"),
        at=from_micros(last.at_us, last.utc_offset),
        edition=rulebook.edition,
        reader=Marks.model_validate_json(last.reading).reader,
        through=through,
        turns=turns,
        after=after,
    )


def fold_reading(record: RecordRow, origin: Origin, event: TurnsRead, rulebook: Rulebook) -> Entry:
    """Of a reading under other rules, what the tenant's own rules found is left out."""
    left_alone = () if rulebook.has_rules_of(event.edition) else OWN_RULES
    statements: list[Statement | None] = []
    for turn in event.turns:
        statements.append(_mark(origin, turn, left_alone))
        statements += (
            None if s and s.rule.startswith(left_alone) else s
            for s in _statements(origin, turn, rulebook)
        )
    note = ReadThrough.model_validate(event, from_attributes=True)
    body = note.encode().decode()
    filed = NoteRow(
        **origin, n=0, id=note.id, type=note.type, version=1, at_us=to_micros(note.at), body=body
    )
    return Entry(record, statements=numbered(statements), notes=[filed])


def _statements(origin: Origin, turn: TurnRead, rulebook: Rulebook) -> list[Statement | None]:
    """One for each claim, or None if it is forgotten or not admitted."""
    said = Said.of(turn.id, turn.role, turn.at)
    return [
        replace(extracted(origin, said, claim, rulebook), sources=each.sources)
        if each.claim and (claim := admit(turn.role, _CLAIM.validate_python(each.claim), rulebook))
        else None
        for each in turn.claims
    ]


def _mark(origin: Origin, turn: TurnRead, left_alone: Sequence[str]) -> Statement:
    at = to_micros(turn.at)
    return Statement(
        **origin,
        n=0,
        id=derived_id(RESERVED_PREFIX, READING, turn.id),
        about="user",
        attribute="",
        value="",
        at_us=at,
        utc_offset=0,
        valid_from_us=at,
        source=READING,
        verdict=READING,
        opposes=list(left_alone),
        covers=turn.id,
        reference=" ".join(turn.confirmations),
        sources=[turn.id],
    )
