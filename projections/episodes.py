"""Folds a record's messages into episodes, and into the statements that the rules read in them."""

from typing import Any

import orjson

from afterlog.projections.extraction.model import Reading, Turn
from afterlog.projections.extraction.reader import read_turn
from afterlog.projections.facts.statements import extracted
from afterlog.projections.message_text import text_of
from afterlog.projections.rows import CONTENT_IS_TEXT, Entry, Episode, RecordRow
from afterlog.streams.events.messages import LoggedMessage
from afterlog.streams.times import to_micros, utc_offset_of


def fold_messages(
    record: RecordRow,
    origin: dict[str, Any],
    messages: list[tuple[int, LoggedMessage]],
    dialogue_json: str,
) -> Entry:
    entry = Entry(record)
    dialogue = orjson.loads(dialogue_json)
    for n, logged in messages:
        turn = Turn(logged.message["role"], text_of(logged.message), logged.at)
        reading = read_turn(turn, dialogue)
        dialogue = reading.dialogue
        episode = _episode(origin, n, logged, turn.text, reading)
        entry.episodes.append(episode)
        for claim in reading.claims:
            entry.statements.append(extracted(origin, len(entry.statements), episode, claim))
    carried = orjson.dumps(dialogue).decode()
    record.dialogue = "" if carried == dialogue_json else carried
    return entry


def _episode(
    origin: dict[str, Any], n: int, logged: LoggedMessage, text: str, reading: Reading
) -> Episode:
    message = logged.message
    body = message | {"content": CONTENT_IS_TEXT} if message.get("content") == text else message
    return Episode(
        **origin,
        n=n,
        id=logged.id,
        kind="message",
        role=message["role"],
        name=message.get("name") or "",
        text=text,
        at_us=to_micros(logged.at),
        utc_offset=utc_offset_of(logged.at),
        body=orjson.dumps(body).decode(),
        entities=orjson.dumps(reading.entities).decode(),
        intent=orjson.dumps(reading.intent).decode() if reading.intent else "",
    )
