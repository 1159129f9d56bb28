"""Finds the messages in a record of a team's own topic: plain JSON, or a CloudEvent."""

import base64
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from afterlog.services.importing.entries import BadLine, Entry, Piece, Place, Remarks
from afterlog.services.importing.json_lines import parse_json
from afterlog.services.importing.options import ImportOptions
from afterlog.services.importing.shapes import Shapes
from afterlog.services.importing.times import Times
from afterlog.services.importing.turns import is_subject
from afterlog.services.importing.values import Values
from afterlog.streams.ids import MESSAGE_PREFIX, derived_id
from afterlog.streams.times import from_micros

UserFrom = Literal["key", "subject"]


class Record(Protocol):
    topic: str
    partition: int
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes | None]]


class _Event(NamedTuple):
    data: Any
    attributes: dict[str, Any]
    """Those of CloudEvents. Plain JSON has none."""


class RecordReader:
    def __init__(self, options: ImportOptions, user_from: UserFrom | None) -> None:
        remarks = Remarks()
        self._shapes = Shapes(options, remarks)
        self._values = Values(options, Times(options, remarks, all_times=tuple))
        self._user_from = user_from

    def read(self, record: Record, number: int) -> Piece:
        """`number` stands in for a line's, to say which record an entry is from."""
        place = Place(number)
        try:
            events = _events(record) if record.value is not None else []  # A tombstone.
            return [item for event in events for item in self._entries(record, event, place)]
        except ValueError as error:
            return [place.bad(str(error))]

    def _entries(self, record: Record, event: _Event, place: Place) -> Iterator[Entry | BadLine]:
        drafts = self._shapes.drafts(event.data, place, self._around(record, event.attributes))
        for index, item in enumerate(map(self._values.entry, drafts)):
            if isinstance(item, Entry) and item.message.get("id") is None:
                origin = _origin(record, event.attributes)
                item.message["id"] = derived_id(MESSAGE_PREFIX, *origin, str(index))
            yield item

    def _around(self, record: Record, attributes: dict[str, Any]) -> dict[str, Any]:
        around = {"at": attributes.get("time")}
        if around["at"] is None and record.timestamp > 0:
            around["at"] = from_micros(record.timestamp * 1000).isoformat()
        if self._user_from == "key" and record.key:
            around["user"] = _text(record.key, "the key")
        elif is_subject(subject := attributes.get("subject")):
            around["subject"] = subject
        elif self._user_from == "subject":
            around["user"] = subject
        return {field: value for field, value in around.items() if value is not None}


def _origin(record: Record, attributes: dict[str, Any]) -> list[str]:
    """A CloudEvent is the same wherever it is sent again. A topic made anew reuses offsets."""
    if attributes:
        return ["cloudevent", attributes["source"], attributes["id"]]
    return ["kafka", record.topic, *map(str, (record.partition, record.offset, record.timestamp))]


def _events(record: Record) -> list[_Event]:
    value = parse_json(_text(record.value or b"", "the value"))
    attributes = {
        name.removeprefix("ce_"): _text(text, f"the header {name}")
        for name, text in record.headers
        if name.startswith("ce_") and text is not None
    }
    if "specversion" in attributes:
        return [_Event(value, _checked(attributes))]
    batch = value if isinstance(value, list) and value else [value]
    if all(isinstance(event, dict) and "specversion" in event for event in batch):
        return [_Event(_data(event), _checked(event)) for event in batch]
    return [_Event(value, {})]


def _data(event: dict[str, Any]) -> Any:
    if isinstance(encoded := event.get("data_base64"), str):
        return parse_json(_text(base64.b64decode(encoded, validate=True), "data_base64"))
    data = event.get("data")
    return parse_json(data) if isinstance(data, str) else data


def _checked(attributes: dict[str, Any]) -> dict[str, Any]:
    if not all(isinstance(attributes.get(n), str) and attributes[n] for n in ("id", "source")):
        raise ValueError("a CloudEvent must have an id and a source")
    return attributes


def _text(data: bytes, what: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{what} is not UTF-8") from None
