"""Lineage: finds the facts of later turns that took a value from a message, as a "yes" does. Pure.

A statement does not say which earlier turns it drew on. So the session is read again without the
message, and a value that this reading does not give leans on the message.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import orjson

from afterlog.projections.extraction.model import Dialogue, Reading
from afterlog.projections.facts.values import mentions, value_key
from afterlog.projections.fold.episodes import read_episode
from afterlog.projections.rows import Episode, Rows, Statement
from afterlog.projections.rulebook.rulebook import Rulebook

_OWN_VALUE = ("answer.", "revision.", "identifier.", "statement.shift", "reader.answer")
"""Rules that learn from earlier turns only what a value is for, and read it from the turn."""


class _Said(NamedTuple):
    about: str
    value: str
    details: frozenset[tuple[str, str]]

    @property
    def values(self) -> set[str]:
        """A request's value is made of its details."""
        return self.particulars | ({dict(self.details).get("action", self.value)} - {""})

    @property
    def particulars(self) -> set[str]:
        """Whom or what it is about, and details such as a reference and an amount."""
        name = "" if self.about == "user" else self.about.partition(":")[2] or self.about
        return {name, *(value for key, value in self.details if key != "action")} - {""}


class Rereading:
    """Reads what is left of one session, turn by turn, to judge what was read before an erasure."""

    def __init__(self, rulebook: Rulebook, resets: Collection[int]) -> None:
        """`resets` are the places in the subject's chain at which the dialogue began afresh."""
        self._rulebook = rulebook
        self._resets = sorted(resets)
        # `leaning_on` knows of no resets, and what it has let stay must stay here too.
        self._unbroken: Dialogue = {}
        self._since_reset: Dialogue = {}
        self._said: set[_Said] = set()

    def read(self, turn: Episode) -> None:
        while self._resets and self._resets[0] < turn.seq:
            self._since_reset, self._resets = {}, self._resets[1:]
        one = other = read_episode(turn, self._unbroken, self._rulebook)
        if self._since_reset != self._unbroken:
            other = read_episode(turn, self._since_reset, self._rulebook)
        self._unbroken, self._since_reset = one.dialogue, other.dialogue
        self._said = _said_in(one, self._rulebook) | _said_in(other, self._rulebook)

    def leans(self, statement: Statement, turn: Episode) -> bool:
        """Whether a statement of the turn last read has a value that only a missing turn gave."""
        missing = _said_by(statement).values.difference(*(each.values for each in self._said))
        return may_lean(statement) and bool(_not_given_by(turn, missing))

    def repeats(self, statement: Statement) -> bool:
        """Whether the turn last read gives the statement without the missing turns too."""
        return _said_by(statement) in self._said


def may_lean(statement: Statement) -> bool:
    return is_read_by_rules(statement) and not statement.rule.startswith(_OWN_VALUE)


def is_read_by_rules(statement: Statement) -> bool:
    return bool(statement.message_id) and not statement.verified and statement.source != "llm"


def leaning_on(rows: Rows, ids: Collection[str], rulebook: Rulebook) -> set[str]:
    """The ids of the statements that lean on any messages among these, and of verdicts on them."""
    leaning: list[Statement] = []
    for message in [e for e in rows.episodes if e.id in ids and e.kind != "summary"]:
        leaning += _leaning(rows, message, rulebook)
        # Otherwise a value that two of them give would seem to need neither.
        rows = rows._replace(episodes=[e for e in rows.episodes if e is not message])
    return with_verdicts(leaning, rows.statements)


def with_verdicts(leaning: Sequence[Statement], statements: Sequence[Statement]) -> set[str]:
    """A verdict repeats the value. It stays for as long as other evidence does."""
    gone = {statement.id for statement in leaning}
    if not gone:
        return gone
    left = (s for s in statements if not s.verdict and s.id not in gone)
    lost = set(map(_fact_of, leaning)).difference(map(_fact_of, left))
    return gone | {s.id for s in statements if s.verdict and _fact_of(s) in lost}


def _leaning(rows: Rows, message: Episode, rulebook: Rulebook) -> Iterator[Statement]:
    turns = [e for e in rows.episodes if e.session == message.session and e.kind != "summary"]
    later = {turn.id: turn for turn in turns[turns.index(message) + 1 :]}
    statements = [
        s
        for s in rows.statements
        if s.message_id in later and not (s.verified or s.rule.startswith(_OWN_VALUE))
    ]
    if not statements:
        return
    readings = _read_both_ways([t for t in turns if t.kind == "message"], message, rulebook)
    # For what today's rules would not read at all: a model's finding, or an earlier release's.
    others = (turn for turn in turns if turn is not message)
    named = _entity_values(message).difference(*map(_entity_values, others))
    for statement in statements:
        said, turn = _said_by(statement), later[statement.message_id]
        with_it, without = readings.get(turn.id, (set(), set()))
        suspects = said.values if said in with_it else said.particulars & named
        if _not_given_by(turn, suspects.difference(*(each.values for each in without))):
            yield statement


def _read_both_ways(
    turns: Sequence[Episode], message: Episode, rulebook: Rulebook
) -> dict[str, tuple[set[_Said], set[_Said]]]:
    """What each later turn says with the message and without, for as long as that may differ."""
    if message not in turns:
        return {}
    place = turns.index(message)
    without: Dialogue = {}
    for turn in turns[:place]:
        without = read_episode(turn, without, rulebook).dialogue
    with_it, readings = read_episode(message, without, rulebook).dialogue, {}
    for turn in turns[place + 1 :]:
        if with_it == without:
            break
        one, other = read_episode(turn, with_it, rulebook), read_episode(turn, without, rulebook)
        readings[turn.id] = _said_in(one, rulebook), _said_in(other, rulebook)
        with_it, without = one.dialogue, other.dialogue
    return readings


def _said_in(reading: Reading, rulebook: Rulebook) -> set[_Said]:
    name = rulebook.name
    return {_Said(name(c.about), name(c.value), frozenset(c.details)) for c in reading.claims}


def _said_by(statement: Statement) -> _Said:
    details = frozenset(orjson.loads(statement.details or "{}").items())
    return _Said(statement.about, statement.value, details)


def _not_given_by(turn: Episode, values: Iterable[str]) -> list[str]:
    text, entities = value_key(turn.text), _entity_values(turn)
    return [v for v in values if v not in entities and not mentions(text, value_key(v))]


def _entity_values(episode: Episode) -> set[str]:
    """A sum gives its amount and its currency, as a request's details hold them."""
    return {
        value
        for entity in orjson.loads(episode.entities)
        for value in (entity["value"].split() if entity["type"] == "money" else [entity["value"]])
    }


def _fact_of(statement: Statement) -> tuple[str, str, str]:
    return statement.about, statement.attribute, value_key(statement.value)
