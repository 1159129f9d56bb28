"""Finds the messages in a JSON value: one alone, a conversation, or a list of either."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import orjson

from afterlog.services.importing import mem0
from afterlog.services.importing.decoding import UNDECODABLE
from afterlog.services.importing.entries import BadLine, Draft, Place, Remarks
from afterlog.services.importing.json_lines import not_an_object
from afterlog.services.importing.names import candidates, folded
from afterlog.services.importing.options import ImportOptions, NeedsOptionError
from afterlog.services.importing.turns import is_subject, one_of, turns_of
from afterlog.services.masking import mask_json
from afterlog.streams.ids import derived_id

_LISTS = frozenset(
    "messages conversation conversations turns traj trajectory history chathistory transcript "  # noqa: SIM905
    "dialog dialogs dialogue dialogues chat chats comments sessions threads tickets "
    "results memories data items records rows value 消息 消息列表 对话 会话 聊天记录".split()
)
_INSIDE = {"role": ("role", "type"), "user": ("user_id", "id"), "session": ("id",)}
_DEEPEST_LIST = 4
# Other names of our fields that are everyday words too, and so may mean something else.
_LOOSE_NAMES = {
    **dict.fromkeys(("time", "sent", "created"), "at"),
    **dict.fromkeys(("date", "day"), "date"),
    **dict.fromkeys(("conversation", "ticket", "thread"), "session"),
}

Fields = dict[str, Any]


class Shapes:
    def __init__(self, options: ImportOptions, remarks: Remarks) -> None:
        self._columns = options.columns
        self._paths = {field: name for field, name in options.columns.items() if "." in name}
        self._remarks = remarks
        self._fitting = lru_cache(maxsize=256)(lambda keys: candidates(keys, options.columns))
        self._loose = lru_cache(maxsize=256)(lambda keys: _loose_keys(keys, options.columns))

    def holds_records(self, key: str) -> bool:
        chosen = self._columns.get("messages")
        return folded(key) in _LISTS if chosen is None else key == chosen

    def drafts(
        self, value: object, place: Place, around: Fields | None = None
    ) -> Iterator[Draft | BadLine]:
        """`around` is what the conversation that holds the value says of its messages."""
        try:
            if isinstance(value, BadLine):
                yield value
            elif isinstance(value, list) and value and all(isinstance(v, dict) for v in value):
                yield from self._listed({}, value, place, around or {})
            elif not isinstance(value, dict):
                raise ValueError(not_an_object(value))
            elif (key := self._list_in(value)) is not None:
                inner = place._replace(path=f"{place.path}.{key}".removeprefix("."))
                yield from self._listed(value, value[key], inner, around or {})
            elif mem0.is_memory(value):
                yield from mem0.drafts(value, place, around or {}, self._remarks)
            else:
                yield from self._message(value, place, around or {})
        except ValueError as error:
            yield place.bad(str(error), isinstance(error, NeedsOptionError))

    def salvaged(self, holder: Fields, place: Place) -> Iterator[Draft | BadLine] | None:
        """The messages in what could be read of a damaged object, if that is a list's holder.

        A record that could not be read is a BadLine. A key that could not may have named the user.
        """
        lists = self._lists_of_records(holder)
        if not lists or any(UNDECODABLE in key for key in holder):
            return None
        if self._is_conversation(_readable(holder[lists[0]])):
            self._remarks.note(
                "A damaged conversation was read in part. Unless its id, user and time come "
                "before its messages, a mended copy may add those messages again."
            )
        return self.drafts(holder, place)

    def handed_down(self, holder: Fields) -> Fields:
        plain = {key: value for key, value in holder.items() if not isinstance(value, list)}
        fields = self._renamed(plain, only=("user", "subject", "session", "id", "at", "date"))
        found = {
            "user": fields.get("user"),
            "subject": fields["subject"] if is_subject(fields.get("subject")) else None,
            "session": fields.get("session", fields.get("id")),
            "at": fields.get("at", fields.get("date")),
        }
        return {field: value for field, value in found.items() if value is not None}

    def _lists_of_records(self, value: Fields) -> list[str]:
        return [
            key
            for key in self._lists(value)
            if value[key] and isinstance(value[key][0], dict | list | BadLine)
        ]

    def _lists(self, value: Fields) -> list[str]:
        if "role" in value:
            return []
        return [k for k, v in value.items() if isinstance(v, list) and self.holds_records(k)]

    def _list_in(self, value: Fields) -> str | None:
        if not (keys := self._lists(value)):
            return None
        if filled := self._lists_of_records(value):
            return one_of("messages", filled)
        return keys[0] if "content" not in self._fitting(tuple(value)) else None

    def _listed(
        self, holder: Fields, records: list[Any], place: Place, around: Fields
    ) -> Iterator[Draft | BadLine]:
        if place.path.count("[") > _DEEPEST_LIST:
            raise ValueError("lists are nested too deep to be conversations")
        if holder.get("relations"):
            self._remarks.note("mem0's graph relations are not imported.")
        own, readable = self.handed_down(holder), _readable(records)
        if "session" not in own and "session" not in around and self._is_conversation(readable):
            own["session"] = _session_for(readable)
        for index, record in enumerate(records):
            inner = place._replace(path=f"{place.path}[{index}]")
            yield from self.drafts(record, inner, around | own)

    def _is_conversation(self, records: list[Any]) -> bool:
        """As opposed to a list of messages that each say whose they are."""
        first = records[0] if records else None
        if not isinstance(first, dict) or mem0.is_memory(first) or self._list_in(first):
            return False
        return not self._fitting(tuple(first)).keys() & {"user", "subject", "session"}

    def _message(self, value: Fields, place: Place, around: Fields) -> Iterator[Draft]:
        if kept := self._not_fields(value):
            value = {key: item for key, item in value.items() if key not in kept}
        message = self._renamed(value)
        foreign = bool(place.path) or message.keys() != value.keys()
        for turn in turns_of(message):
            has_owner = turn.get("user") is not None or is_subject(turn.get("subject"))
            for field, inherited in around.items():
                if turn.get(field) is None and not (has_owner and field in ("user", "subject")):
                    turn[field] = inherited
            yield Draft(place, turn | kept if kept else turn, foreign)

    def _not_fields(self, value: Fields) -> Fields:
        """What a line in the import format has under a field's other name, but cannot be it.

        Each would otherwise have the line rejected. Any more would change ids that are derived.
        """
        loose = self._loose(tuple(value))
        kept = {key: value[key] for key, field in loose.items() if _cannot_be(field, value[key])}
        if not kept:
            return kept
        times = self._fitting(tuple(key for key in value if key not in kept)).get("at", ())
        if any(value[key] is not None for key in times):  # Then a date is not read as the time.
            return {key: item for key, item in kept.items() if loose[key] != "date"}
        return kept

    def _renamed(self, value: Fields, only: tuple[str, ...] | None = None) -> Fields:
        """Keys that are no field of ours stay as they are."""
        fields = {key: item for key, item in value.items() if self._columns.get(key) != ""}
        for field, keys in self._fitting(tuple(value)).items():
            if keys != [field] and _is_wanted(field, value, only):
                key = one_of(field, keys)
                fields[field] = value[key]
                if key not in self._columns:
                    fields.pop(key, None)
                self._remarks.note(f"{field} is read from {key}.")
        for field, path in self._paths.items():
            if (found := _follow(value, path)) is not None:
                fields[field] = found
        for field, keys_inside in _INSIDE.items():
            if isinstance(inner := fields.get(field), dict):
                fields[field] = next((inner[key] for key in keys_inside if key in inner), inner)
        return fields


def _readable(records: list[Any]) -> list[Any]:
    return [record for record in records if not isinstance(record, BadLine)]


def _loose_keys(keys: tuple[str, ...], columns: Mapping[str, str]) -> dict[str, str]:
    """Of a line in the import format, with the field of each. What `--column` says is followed."""
    if "role" not in keys or ("user" not in keys and "subject" not in keys):
        return {}
    chosen = {folded(name.partition(".")[0]) for name in columns.values()}
    fields = {key: _LOOSE_NAMES.get(folded(key)) for key in keys if folded(key) not in chosen}
    placed = {*columns, "date"} if "at" in columns else set(columns)
    return {key: field for key, field in fields.items() if field and field not in placed}


def _cannot_be(field: str, value: object) -> bool:
    """A time that is merely misspelt or empty is still taken for one, and so is rejected."""
    if field == "session":
        return isinstance(value, bool)
    if isinstance(value, str):
        return bool(value.strip()) and not any(map(str.isdigit, value))
    return isinstance(value, int | float) and abs(value) < 1000


def _is_wanted(field: str, value: Fields, only: tuple[str, ...] | None) -> bool:
    if only is not None:
        return field in only
    if field == "user":
        return not is_subject(value.get("subject"))
    return field not in ("question", "answer", "messages") or "role" not in value


def _follow(value: Any, path: str) -> Any:
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _session_for(messages: list[Any]) -> str:
    """From the masked text, since a secret could be guessed from a hash of it."""
    try:
        text = orjson.dumps(mask_json({"messages": messages}), option=orjson.OPT_SORT_KEYS)
    except (orjson.JSONEncodeError, RecursionError):
        raise ValueError("the conversation has no id, and holds a value that is not JSON") from None
    return derived_id("chat-", text.decode())
