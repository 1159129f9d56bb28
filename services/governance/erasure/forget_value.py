"""Finds what else must go for a value to be forgotten: its repeats, and its forerunners. Pure."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace

import orjson

from afterlog.projections.erased_rows import Row
from afterlog.projections.facts import Interval, present, value_key
from afterlog.projections.facts.retractions import topic_of
from afterlog.projections.facts.values import USER, mentions
from afterlog.projections.rows import Episode, NoteRow
from afterlog.services.governance.erasure.copies import Holds
from afterlog.services.governance.erasure.scope import Reach, of_items
from afterlog.services.views.msgpack import is_packed
from afterlog.services.views.outdated import ReplacedValues
from afterlog.services.views.view import View
from afterlog.streams.events.facts import FeedbackGiven
from afterlog.streams.events.sessions import (
    DocumentPut,
    HandedOver,
    StaffNoteAdded,
    StateSet,
    TaskUpdated,
)

_WORDS_OF = {
    StaffNoteAdded.type: ("text",),
    StateSet.type: ("values",),
    TaskUpdated.type: ("goal", "done", "pending", "constraints", "drop"),
    HandedOver.type: ("reason",),
    FeedbackGiven.type: ("comment",),
    DocumentPut.type: ("text", "search_text"),
}
_NOT_WORDS = {"id", "role", "type", "at", "receipt", "session", "tool_call_id", "call_id"}
"""Of a message. Their digits could pass for the end of a phone number."""
_LONG_AGO_US = -(2**62)
_SHORTEST_PHRASE = 8


def to_forget(
    view: View, item_id: str, now_us: int, everywhere: bool, earlier: bool
) -> Reach | None:
    planned = of_items(view, {item_id})
    if planned is None:
        return None
    ids, holds = {item_id}, None
    if everywhere:
        facts = [
            f for f in view.facts if any(item_id in (s.id, s.message_id) for s in f.statements)
        ]
        facts += _forerunners(view, facts, now_us) if earlier else []
        holds = matcher(view, facts)
        ids.update(_holders(view, facts, holds))
        planned = of_items(view, ids) or planned
    if earlier:
        planned = of_items(view, ids | _would_return(view, planned, now_us)) or planned
    return replace(planned, holds=holds)


def with_earlier(view: View, sessions: Reach, now_us: int) -> Reach:
    """For whole sessions."""
    earlier = of_items(view, _would_return(view, sessions, now_us))
    return replace(sessions, ids=earlier.ids) if earlier else sessions


def text_of(row: Episode | NoteRow) -> str:
    """All that it says, with a tool call's arguments."""
    if isinstance(row, NoteRow):
        body = orjson.loads(row.body)
        parts = _scalars([body.get(name) for name in _WORDS_OF.get(row.type, ())])
        return "\n".join(parts)
    rest = {k: v for k, v in row.message.items() if k not in _NOT_WORDS}
    others = (part for part in _scalars(rest, _NOT_WORDS) if part not in row.text)
    return "\n".join(filter(None, [row.text, *others]))


def lost_facts(view: View, takes: Callable[[Row], bool]) -> list[Interval]:
    return [fact for fact in view.facts if all(map(takes, fact.statements))]


def _would_return(view: View, planned: Reach, now_us: int) -> set[str]:
    return {fact.id for fact in _forerunners(view, lost_facts(view, planned.takes), now_us)}


def _forerunners(view: View, facts: Iterable[Interval], now_us: int) -> list[Interval]:
    """What those that stand had replaced, however far back, and what was corrected to them."""
    moment = present(view.statements, now_us)
    standing = [f for f in facts if f.status(moment) in ("active", "pending")]
    topics = {topic_of(f.latest) for f in standing if not (f.latest.many or f.contested(moment))}
    past = [f for f in view.facts if f.status(moment) not in ("active", "pending")]
    found = {fact for fact in past if topic_of(fact.latest) in topics and not fact.is_task}
    while standing:
        replaced = [old for old in standing.pop().replaces if old not in found and old in past]
        found.update(replaced)
        standing += replaced
    return [fact for fact in past if fact in found]


def _holders(view: View, facts: Collection[Interval], holds: Holds) -> Iterator[str]:
    for fact in view.facts:
        if fact in facts or holds(_fact_text(fact)):
            yield fact.id
    yield from (s.message_id for fact in facts for s in fact.statements if s.message_id)
    yield from (episode.id for episode in view.episodes if holds(text_of(episode)))
    documents: dict[str, list[NoteRow]] = {}
    for note in view.notes:
        if note.type == DocumentPut.type:
            documents.setdefault(orjson.loads(note.body)["key"], []).append(note)
        elif holds(text_of(note)):
            yield note.id
    # Whole, since a part of a version is no document, and an older version must not come back.
    # A graph's checkpoint only loses the words, as any copy of a message does.
    for rows in (rows for rows in documents.values() if not is_packed(rows[0].text)):
        if holds("".join(row.text for row in rows)) or any(holds(text_of(row)) for row in rows):
            yield from (row.id for row in rows)


def matcher(view: View, facts: Collection[Interval]) -> Holds:
    """It knows a value as a context knows an outdated one: whole, respelt, or by a telling part.

    A part that some other fact shares, such as the town of an earlier address, tells nothing. A
    task's value is the name of an action, which others share too.
    """
    values = [value_key(fact.latest.value) for fact in facts if not fact.is_task]
    phrases = [value for value in values if len(value) >= _SHORTEST_PHRASE and " " in value]
    sought = [replace(fact, retraction=fact.latest, replaces=[]) for fact in facts]
    others = [
        Interval(_LONG_AGO_US, fact.statements)
        for fact in view.facts
        if not any(mentions(value_key(fact.latest.value), value) for value in values)
    ]
    repeats = ReplacedValues([*sought, *others], _LONG_AGO_US, view.episode_by_id, strict=True)

    def holds(text: str) -> bool:
        key = value_key(text)
        return any(mentions(key, each) for each in phrases) or bool(repeats.repeated_in(text))

    return holds


def _fact_text(fact: Interval) -> str:
    said = (
        part
        for s in fact.statements
        for part in (
            "" if s.about == USER else s.about,
            f"{s.attribute.replace('_', ' ')} {s.value}",
            s.reference,
            *_scalars(orjson.loads(s.details or "{}")),
        )
    )
    return "\n".join(dict.fromkeys(filter(None, said)))


def _scalars(value: object, without: Collection[str] = ()) -> Iterator[str]:
    """A field's name goes with its value, since it says what a short value is."""
    if isinstance(value, dict):
        for name, each in value.items():
            if name in without or each is None:
                continue
            if isinstance(each, dict | list):
                yield from _scalars(each, without)
            else:
                yield str(each) if name in ("content", "text") else f"{name}: {each}"
    elif isinstance(value, list):
        for each in value:
            yield from _scalars(each, without)
    elif value is not None:
        yield str(value)
