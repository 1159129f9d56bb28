"""One session's working memory."""

from bisect import insort
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Literal, NamedTuple

from afterlog.projections.facts import Interval
from afterlog.projections.rows import Episode, NoteRow, Statement
from afterlog.projections.sessions.outline import (
    IntentShown,
    Mention,
    Outline,
    intent_in,
    mentions_in,
    typed_result,
)
from afterlog.projections.sessions.tool_calls import calls_in
from afterlog.streams.events.sessions import SessionOpened, StateSet

RECENT_TURNS = 20

Status = Literal["active", "idle", "ended"]

FOR_EVER = 2**63
NEVER = -(2**63)


class Variable(NamedTuple):
    value: Any
    source: Episode | NoteRow
    """A tool's result, or the application's own word."""
    tool: str | None = None
    declared: bool = False
    """The application has set it at some time, so it matters beyond the result that holds it."""
    for_run: bool = False


@dataclass(slots=True)
class Session:
    """Turns, entities and intents stand as they happened. State changes in the log's order."""

    id: str
    turns: list[Episode] = field(default_factory=list)
    mentions: dict[tuple[str, str], Mention] = field(default_factory=dict)
    """The latest mention of each entity."""
    intents: list[IntentShown] = field(default_factory=list)
    lasting: dict[str, Variable] = field(default_factory=dict)
    for_run: dict[str, Variable] = field(default_factory=dict)
    tasks: list[str] = field(default_factory=list)
    """The ids of those that it has worked on, the latest last."""
    labels: dict[str, Variable] = field(default_factory=dict)
    """Its `channel` and its `case`, where it has them."""
    handovers: list[NoteRow] = field(default_factory=list)
    ended: bool = False
    ended_us: int | None = None
    """When it was last ended, even if it has been reopened since."""
    first_note: NoteRow | None = None
    last_note: NoteRow | None = None
    _awaits_reply: bool = False
    _outline: Outline = field(default_factory=Outline)

    @property
    def first(self) -> Episode | NoteRow:
        row = self.turns[0] if self.turns else self.first_note
        assert row is not None
        return row

    @property
    def channel(self) -> str | None:
        return self.labels["channel"].value if "channel" in self.labels else None

    @property
    def case(self) -> str | None:
        return self.labels["case"].value if "case" in self.labels else None

    @property
    def last_us(self) -> int:
        """When it was last spoken in or written to."""
        return max(row.at_us for row in (*self.turns[-1:], self.last_note) if row)

    @property
    def spoken(self) -> tuple[int, int, int]:
        """Sorts sessions by their last turn. Ending an old one does not make it the latest."""
        row = self.turns[-1] if self.turns else self.first
        return row.at_us, row.seq, row.n

    @property
    def outline(self) -> Outline:
        """Made on first use, since most sessions are never summarised."""
        for turn in self.turns[len(self._outline) :]:
            self._outline.add(turn)
        return self._outline

    @property
    def intent_changes(self) -> list[IntentShown]:
        return [next(run) for _, run in groupby(self.intents, key=lambda shown: shown.name)]

    def status(self, now_us: int, idle_us: int) -> Status:
        if self.ended:
            return "ended"
        return "idle" if now_us - self.last_us >= idle_us else "active"

    def state(self, status: Status) -> dict[str, Variable]:
        return self.lasting | self.for_run if status == "active" else dict(self.lasting)

    def add_turn(self, turn: Episode) -> dict[str, Any]:
        """Gives the state that it set."""
        if self.turns and turn.at_us < self.turns[-1].at_us:
            insort(self.turns, turn, key=lambda each: each.order)
            self._outline = Outline()
        else:
            self.turns.append(turn)
            self.ended = self.ended and turn.role != "user"
        if shown := intent_in(turn):
            insort(self.intents, shown, key=lambda each: each.turn.order)
        result = typed_result(turn)
        for mention in mentions_in(turn, result):
            known = self.mentions.get(mention.key)
            if known is None or known.turn.order < turn.order:
                self.mentions[mention.key] = mention
        self._follow_run(turn)
        if result:
            self._take_result(turn, result)
        return result

    def set_state(self, note: StateSet, row: NoteRow) -> None:
        for name in note.unset:
            self.lasting.pop(name, None)
        for name in (*note.unset, *note.values):
            self.for_run.pop(name, None)
        (self.for_run if note.for_run else self.lasting).update(
            (name, Variable(value, row, declared=True, for_run=note.for_run))
            for name, value in note.values.items()
        )

    def label(self, note: SessionOpened, row: NoteRow) -> bool:
        """Says whether that changed anything."""
        new = {
            name: Variable(value, row)
            for name, value in (("channel", note.channel), ("case", note.case))
            if value not in (None, getattr(self, name))
        }
        self.labels |= new
        return bool(new)

    def _follow_run(self, turn: Episode) -> None:
        """A run is one message of the user's and the agent's work on it, up to its reply."""
        asks = turn.role == "user"
        replies = turn.role == "assistant" and not calls_in(turn)
        if replies or (asks and self._awaits_reply):
            self.for_run.clear()
        if asks or replies:
            self._awaits_reply = asks

    def _take_result(self, turn: Episode, result: dict[str, Any]) -> None:
        """It replaces that tool's last, so that one order's fields never mix with another's."""
        tool = turn.name or self._tool_that_gave(turn)
        self.lasting = {n: v for n, v in self.lasting.items() if v.declared or v.tool != tool}
        for name, value in result.items():
            declared = name in self.lasting and self.lasting[name].declared
            self.lasting[name] = Variable(value, turn, tool, declared)

    def _tool_that_gave(self, result: Episode) -> str:
        call = self.outline.exchanges.of(result).call_for(result)
        return call.name if call else "tool"


_MINUTE_US = 60_000_000
_SLOW_CHANNELS = {"email": 3 * 24 * 60}


def channel_key(channel: str) -> str:
    """`E-Mail` and `email` are one channel."""
    return "".join(filter(str.isalnum, channel.casefold())) or channel


class IdleTimes:
    def __init__(self, minutes: float, by_channel: Mapping[str, float]) -> None:
        self._default = minutes
        self._minutes = _SLOW_CHANNELS | {channel_key(name): m for name, m in by_channel.items()}

    def of(self, channel: str | None) -> int:
        """In microseconds."""
        return round(self._minutes.get(channel_key(channel or ""), self._default) * _MINUTE_US)


def authorised_until(fact: Interval, session: Session) -> int:
    """An authorisation holds in the session that gave it, and for a while.

    Consent that is given again elsewhere is the same fact, but renews nothing here.
    """
    ends = (_end(grant, given_us, session) for grant, given_us in _grants(fact, session))
    return max(ends, default=NEVER)


def _grants(fact: Interval, session: Session) -> Iterator[tuple[Statement, int]]:
    """With when each was given. What the application grants in no session holds in all."""
    confirmed = fact.confirmation
    for statement in fact.statements:
        if statement.session not in ("", session.id):
            continue
        if confirmed and confirmed.seq > statement.seq:
            yield statement, max(statement.at_us, confirmed.at_us)
        elif not statement.held:
            yield statement, statement.at_us


def _end(grant: Statement, given_us: int, session: Session) -> int:
    if grant.session and session.ended_us is not None and session.ended_us >= given_us:
        return NEVER
    if grant.valid_to_us is not None:
        return grant.valid_to_us
    return max(given_us, grant.valid_from_us) + grant.ttl_us if grant.ttl_us else FOR_EVER
