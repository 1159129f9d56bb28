"""Folds messages and business events into episodes, and the statements that the rules read."""

from typing import Any

import orjson

from afterlog.projections.extraction.model import Dialogue, Entity, Intent, Reader, Reading, Turn
from afterlog.projections.facts.values import value_text
from afterlog.projections.message_shapes import Message, chat_form
from afterlog.projections.message_text import text_of
from afterlog.projections.rows import CONTENT_IS_TEXT, Entry, Episode, RecordRow, Statement
from afterlog.projections.rulebook import mappings, tool_results
from afterlog.projections.rulebook.gate import admit
from afterlog.projections.rulebook.reading import read
from afterlog.projections.rulebook.rulebook import Rulebook
from afterlog.projections.rulebook.statements import Origin, extracted, promoted
from afterlog.streams.events.facts import EventRecorded
from afterlog.streams.events.messages import LoggedMessage
from afterlog.streams.times import to_micros, utc_offset_of


def fold_messages(
    record: RecordRow,
    origin: Origin,
    messages: list[tuple[int, LoggedMessage]],
    dialogue_json: str,
    rulebook: Rulebook,
    reader: Reader,
) -> Entry:
    entry = Entry(record)
    dialogue = orjson.loads(dialogue_json)
    for n, logged in messages:
        turn = turn_of(logged)
        reading = read(turn, dialogue, rulebook, reader)
        dialogue = reading.dialogue
        episode = _episode(origin, n, logged, turn.text, reading)
        entry.episodes.append(episode)
        for claim in reading.claims:
            if admitted := admit(turn.role, claim, rulebook):
                entry.statements.append(extracted(origin, episode, admitted, rulebook))
        if rulebook.schema.tools:
            chat = chat_form(logged.message)
            dialogue = tool_results.remember_calls(chat, dialogue)
            entry.statements += _from_tools(origin, episode, chat, turn, dialogue, rulebook)
    carried = orjson.dumps(dialogue).decode()
    record.dialogue = "" if carried == dialogue_json else carried
    return entry


def turn_of(logged: LoggedMessage) -> Turn:
    return Turn(chat_form(logged.message)["role"], text_of(logged.message), logged.at)


def fold_event(
    record: RecordRow, origin: Origin, event: EventRecorded, rulebook: Rulebook
) -> Entry:
    text, entities = _describe(event)
    body: dict[str, Any] = {
        "type": event.name,
        "entities": event.entities,
        "outcome": event.outcome,
    }
    episode = Episode(
        **origin,
        n=0,
        id=event.id,
        kind="event",
        role="event",
        name=event.name,
        text=text,
        at_us=to_micros(event.at),
        utc_offset=utc_offset_of(event.at),
        body=orjson.dumps(body).decode(),
        entities=orjson.dumps(entities).decode(),
    )
    found = mappings.from_event(event, rulebook)
    return Entry(record, [episode], [promoted(origin, episode, each, rulebook) for each in found])


def _describe(event: EventRecorded) -> tuple[str, list[Entity]]:
    """Receipts point into this text by character, so it must stay the same in every release."""
    text = event.name.replace("_", " ") + (f": {event.outcome}" if event.outcome else "")
    entities = []
    for name, value in event.entities.items():
        spelled = value_text(value)
        text += f"; {name.replace('_', ' ')} {spelled}"
        entities.append(Entity(name, spelled, len(text) - len(spelled), len(text), 1.0))
    return text, entities


def _from_tools(
    origin: Origin,
    episode: Episode,
    chat: Message,
    turn: Turn,
    dialogue: Dialogue,
    rulebook: Rulebook,
) -> list[Statement]:
    return [
        promoted(origin, episode, found, rulebook)
        for tool, result in tool_results.results(chat, dialogue)
        for found in mappings.from_tool(tool, result, turn.at, rulebook)
    ]


def _episode(origin: Origin, n: int, logged: LoggedMessage, text: str, reading: Reading) -> Episode:
    message, chat = logged.message, chat_form(logged.message)
    body = message | {"content": CONTENT_IS_TEXT} if message.get("content") == text else message
    given = message.get("intent")
    intent = Intent(given, 0, len(text), 1.0) if given else reading.intent
    return Episode(
        **origin,
        n=n,
        id=logged.id,
        kind="message",
        role=chat["role"],
        name=chat.get("name") or "",
        text=text,
        at_us=to_micros(logged.at),
        utc_offset=utc_offset_of(logged.at),
        body=orjson.dumps(body).decode(),
        entities=orjson.dumps(reading.entities).decode(),
        intent=orjson.dumps(intent).decode() if intent else "",
    )
