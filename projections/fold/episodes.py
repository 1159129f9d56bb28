"""Folds messages and business events into episodes, and the statements that the rules read."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import orjson
from pydantic import JsonValue

from afterlog.api.chat_formats import (
    chat_form,
    rendering_of,
    segments_of,
    speaker_of,
    text_of,
)
from afterlog.api.times import from_micros, to_micros, utc_offset_of
from afterlog.projections.extraction.model import (
    Claim,
    Dialogue,
    Entity,
    Intent,
    Reading,
    Turn,
    carrying,
)
from afterlog.projections.facts.values import value_text
from afterlog.projections.rows import CONTENT_IS_TEXT, Entry, Episode, RecordRow, Statement
from afterlog.projections.rulebook import mappings
from afterlog.projections.rulebook.reading import read
from afterlog.projections.rulebook.rulebook import Rulebook, admit
from afterlog.projections.rulebook.statements import Origin, Said, extracted, promoted
from afterlog.projections.sessions.tool_calls import exact_json
from afterlog.streams.events.facts import EventRecorded
from afterlog.streams.events.messages import LoggedMessage, Marks

_CALLS = "tool_calls"
_REMEMBERED_CALLS = 32
_TIMES = "times"
"""Of the session's latest turn and of the one last logged, if that was logged after the fact."""
_AFTER_THE_FACT_US = 60 * 10**6


def remember_calls(message: dict[str, Any], dialogue: Dialogue) -> Dialogue:
    """A result often names only its call's id, so the dialogue keeps which tool that was."""
    calls = message.get("tool_calls") or ()
    named = [[str(call.get("id")), name] for call in calls if (name := _tool_of(call))]
    if not named:
        return dialogue
    return dialogue | {_CALLS: [*dialogue.get(_CALLS, ()), *named][-_REMEMBERED_CALLS:]}


def results(message: dict[str, Any], dialogue: Dialogue) -> Iterator[tuple[str, JsonValue]]:
    """Each result that is JSON, with its tool's name."""
    tools = dict(dialogue.get(_CALLS, ()))
    whole = [message] if message["role"] in ("tool", "function") else []
    for result in whole and (_parts(message, "tool_result") or whole):
        call_id = str(result.get("tool_call_id") or result.get("tool_use_id"))
        if (tool := tools.get(call_id) or result.get("name")) and not result.get("is_error"):
            try:
                yield tool, exact_json(text_of({"content": result.get("content")}))
            except orjson.JSONDecodeError:
                continue


def _parts(message: dict[str, Any], kind: str) -> list[dict[str, Any]]:
    content = message.get("content")
    if not isinstance(content, list):
        return []
    return [part for part in content if isinstance(part, dict) and part.get("type") == kind]


def _tool_of(call: dict[str, Any]) -> str | None:
    function = call.get("function")
    name = (function if isinstance(function, dict) else call).get("name")
    return name if isinstance(name, str) else None


Placed = TypeVar("Placed", Claim, Entity, Intent)

PLACES_A_PART = 2**20
"""A statement's `n` is its message's place times this, plus its own. So forgetting moves none."""

_HALF_AN_EMOJI = re.compile(r"\ufffd(?!\w)")
"""What is left of one where a text was cut. It is no part of the word before it."""


class Found(NamedTuple):
    """All that one message gave. None keeps the place of what has been forgotten."""

    entities: Sequence[Entity]
    intent: Intent | None
    claims: Sequence[Claim | None]
    promoted: Sequence[mappings.Promoted | None]
    """From a tool's result."""


def fold_messages(
    record: RecordRow,
    origin: Origin,
    messages: list[tuple[int, LoggedMessage]],
    dialogue_json: str,
    rulebook: Rulebook,
    amend: Callable[[str, Found], Found] | None = None,
) -> Entry:
    """`amend` is given each message's id, and may put something else in place of what it gave."""
    entry = Entry(record)
    dialogue = orjson.loads(dialogue_json)
    for n, logged in messages:
        text = text_of(logged.message, logged.rendering)
        found, dialogue = follow(logged, text, record.recorded_us, dialogue, rulebook)
        found = amend(logged.id, found) if amend else found
        entry.episodes.append(episode := _episode(origin, n, logged, text, found))
        statements = statements_of(origin, episode, logged, found, rulebook)
        entry.statements += numbered(statements, n * PLACES_A_PART)
    carried = orjson.dumps(dialogue).decode()
    record.dialogue = "" if carried == dialogue_json else carried
    return entry


def follow(
    logged: LoggedMessage, text: str, recorded_us: int, dialogue: Dialogue, rulebook: Rulebook
) -> tuple[Found, Dialogue]:
    """Reads one message, and gives the dialogue that it leaves."""
    reading = _read_message(logged, text, recorded_us, dialogue, rulebook)
    dialogue, from_tools = reading.dialogue, list[mappings.Promoted]()
    if rulebook.schema.tools:
        chat = chat_form(logged.message)
        dialogue = remember_calls(chat, dialogue)
        for tool, result in results(chat, dialogue):
            from_tools += mappings.from_tool(tool, result, logged.at, rulebook)
    return Found(reading.entities, reading.intent, reading.claims, from_tools), dialogue


def statements_of(
    origin: Origin, episode: Episode, logged: LoggedMessage, found: Found, rulebook: Rulebook
) -> list[Statement | None]:
    """One for each claim and then each tool's fact, or None where it gives none."""
    statements: list[Statement | None] = []
    if found.claims:
        said = Said.of(logged.id, speaker_of(logged.message), logged.at)
        admitted = (claim and admit(said.role, claim, rulebook) for claim in found.claims)
        statements += [extracted(origin, said, c, rulebook) if c else None for c in admitted]
    return statements + [
        promoted(origin, episode, each, rulebook) if each else None for each in found.promoted
    ]


def numbered(statements: Sequence[Statement | None], first: int = 0) -> list[Statement]:
    for n, statement in enumerate(statements, first):
        if statement:
            statement.n = n
    return [statement for statement in statements if statement]


def read_episode(episode: Episode, dialogue: Dialogue, rulebook: Rulebook) -> Reading:
    """Reads a stored message again, as the fold would."""
    return _read_message(logged_as(episode), episode.text, episode.recorded_us, dialogue, rulebook)


def logged_as(episode: Episode) -> LoggedMessage:
    message, at = episode.message, from_micros(episode.at_us, episode.utc_offset)
    rendering, reading = rendering_of(message, episode.text), episode.reading or None
    return LoggedMessage(
        id=episode.id, at=at, message=message, rendering=rendering, reading=reading
    )


def _read_message(
    logged: LoggedMessage, text: str, recorded_us: int, dialogue: Dialogue, rulebook: Rulebook
) -> Reading:
    """Claims come only from its speaker's own words, and entities from all of its text."""
    whole = Reading(_leading_to(to_micros(logged.at), recorded_us, dialogue))
    for start, turn in _turns(logged, text):
        part = read(turn, whole.dialogue, rulebook)
        claims = part.claims if turn.role in ("user", "assistant") else ()
        whole = Reading(
            part.dialogue,
            (*whole.entities, *(_moved(entity, start) for entity in part.entities)),
            (*whole.claims, *(_moved(claim, start) for claim in claims)),
            whole.intent or (part.intent and _moved(part.intent, start)),
        )
    return whole


def _leading_to(at_us: int, recorded_us: int, dialogue: Dialogue) -> Dialogue:
    """A history may be logged out of order, and a turn must not answer another's question.

    Times are not compared in a live conversation, whose two sides may have different clocks.
    """
    latest, last = dialogue.get(_TIMES, (at_us, at_us))
    if at_us < last or last < latest <= at_us:
        dialogue = carrying({}, _CALLS, dialogue.get(_CALLS))
    is_history = recorded_us - at_us > _AFTER_THE_FACT_US
    return carrying(dialogue, _TIMES, is_history and [max(latest, at_us), at_us])


def carried_words(dialogue: Dialogue) -> Dialogue:
    """What a later turn may take a value from."""
    return carrying(dialogue, _TIMES, None)


def _turns(logged: LoggedMessage, text: str) -> Iterator[tuple[int, Turn]]:
    """Each with where it starts in the text."""
    marks = Marks.model_validate_json(logged.reading) if logged.reading else None
    for role, start, end in segments_of(logged.message, logged.rendering):
        own = marks.within(start, end) if marks and end - start < len(text) else marks
        yield start, Turn(role, _HALF_AN_EMOJI.sub(" ", text[start:end]), logged.at, own)


def _moved(found: Placed, by: int) -> Placed:
    return replace(found, start=found.start + by, end=found.end + by) if by else found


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
    statements = numbered([promoted(origin, episode, each, rulebook) for each in found])
    return Entry(record, [episode], statements)


def _describe(event: EventRecorded) -> tuple[str, list[Entity]]:
    """Receipts point into this text by character, so it must stay the same in every release."""
    text = event.name.replace("_", " ") + (f": {event.outcome}" if event.outcome else "")
    entities = []
    for name, value in event.entities.items():
        spelled = value_text(value)
        text += f"; {name.replace('_', ' ')} {spelled}"
        entities.append(Entity(name, spelled, len(text) - len(spelled), len(text), 1.0))
    return text, entities


def _episode(origin: Origin, n: int, logged: LoggedMessage, text: str, reading: Found) -> Episode:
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
        reading=logged.reading or "",
    )
