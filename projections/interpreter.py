"""The part of the fold that depends on a generation's rules: what an event means."""

from collections.abc import Sequence
from typing import Any

from afterlog.projections.episodes import fold_messages
from afterlog.projections.facts.statements import assertion, retraction
from afterlog.projections.rows import Entry, RecordRow
from afterlog.streams.events import Event
from afterlog.streams.events.facts import FactAsserted, FactRetracted
from afterlog.streams.events.messages import MessagesAdded


class Interpreter:
    def __init__(self, rules: dict[str, Any]) -> None:
        self._rules = rules

    def entry(
        self,
        record: RecordRow,
        origin: dict[str, Any],
        event: Event,
        fresh: list[int],
        dialogue: str,
        texts: Sequence[str] = (),
    ) -> Entry:
        """`fresh` gives the places, among the event's unique ids, of those that are no repeat."""
        match event:
            case MessagesAdded():
                messages = [(n, event.messages[n]) for n in fresh]
                return fold_messages(record, origin, messages, dialogue)
            case FactAsserted():
                return Entry(record, statements=[assertion(origin, event)])
            case FactRetracted():
                return Entry(record, statements=[retraction(origin, event)])
        return Entry(record)
