"""Finds the messages in a JSON value: one alone, a conversation, or a list of either."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import orjson

from afterlog.api.ids import derived_id
from afterlog.services.ingest.importing import mem0
from afterlog.services.ingest.importing.decoding import UNDECODABLE
from afterlog.services.ingest.importing.entries import (
    FIELDS,
    BadLine,
    Draft,
    ImportOptions,
    NeedsOptionError,
    Place,
    Remarks,
    candidates,
    folded,
    follow,
)
from afterlog.services.ingest.importing.html_text import html_text
from afterlog.services.ingest.importing.json_lines import not_an_object
from afterlog.services.ingest.importing.normalizing import (
    Requesters,
    is_customer_by,
    is_private,
    is_question,
    is_subject,
    one_of,
    require_both_sides,
    ticket_by_author,
    time_was_not_read,
    turns_of,
    unread_time,
)
from afterlog.services.ingest.importing.tickets import Desks
from afterlog.services.masking import mask_json

_LISTS = frozenset(
    "messages conversation conversations turns traj trajectory history chathistory transcript "  # noqa: SIM905
    "dialog dialogs dialogue dialogues chat chats comments sessions threads tickets "
    "results memories data items records rows value payload trackers audits ticketevents "
    "消息 消息列表 对话 会话 聊天记录".split()
)
_INSIDE = {"role": ("role", "type"), "user": ("user_id", "id"), "session": ("id",)}
_DEEPEST_LIST = 4
# Other names of our fields that are everyday words too, and so may mean something else.
_LOOSE_NAMES = {
    **dict.fromkeys(("time", "sent", "created", "epoch", "starttime", "startedat"), "at"),
    **dict.fromkeys(("date", "day"), "date"),
    **dict.fromkeys(("conversation", "ticket", "thread"), "session"),
}
# These are fields of tool calls too, and of much else that has a type or a text of its own.
_LOOSE_SIDES = ("input", "output", "query", "request", "instruction", "completion")
_AUTHORS = ("userid", "uid")
_TICKETS = {"requesterid", "requester", "ticketid", "descriptiontext"}

Fields = dict[str, Any]


class Shapes:
    def __init__(
        self,
        options: ImportOptions,
        remarks: Remarks,
        source: str = "",
        requesters: Requesters | None = None,
    ) -> None:
        self._columns, self._roles = options.columns, options.roles
        self._desks = Desks(options, remarks, source, requesters or Requesters(options, remarks))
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
            elif (known := self._desks.drafts(value, place, around or {})) is not None:
                yield from known
            elif (key := self._list_in(value := self._unwrapped(value))) is not None:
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

    def _unwrapped(self, value: Fields) -> Fields:
        """Brings up a list that lies deeper, and what the objects on the way say of it."""
        if "role" in value or self._lists(value):
            return value
        path = self._paths.get("messages")
        if path is None:
            if "content" in self._fitting(tuple(value)) or "type" in value:
                return value
            inner = (v for v in value.values() if isinstance(v, dict) and self._lists_of_records(v))
            return value | next(inner, {})
        steps = path.split(".")
        if not isinstance(listed := follow(value, path), list):
            return value
        for depth in range(1, len(steps)):
            if isinstance(between := follow(value, ".".join(steps[:depth])), dict):
                value = between | value
        return value | {path: listed}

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
        self._desks.meet(holder.get("users"))
        own, readable = self.handed_down(holder), _readable(records)
        if "session" not in own and "session" not in around and self._is_conversation(readable):
            own["session"] = self._desks.session_of(readable) or _session_for(readable)
        self._desks.find_requesters(holder, readable, around | own)
        first = readable[0] if readable and isinstance(readable[0], dict) else {}
        if {"at", "date"}.isdisjoint([*own, *around, *self._fitting(tuple(first))]):
            self._mind_unread_time(holder, refuse=False)
        if "user" in own:
            records = self._without_authors(holder, str(own["user"]), records)
            if opening := self._opening(holder, readable):
                yield Draft(place, around | own | {"role": "user", "content": opening})
        # Authors can be told from the customer only if they go by ids of the same kind.
        authors = [_author_of(record) for record in records] if "user" in own else []
        others = set(authors) - {None, str(own["user"])} if str(own.get("user")) in authors else ()
        for index, record in enumerate(records):
            inner = place._replace(path=f"{place.path}[{index}]")
            by_another = others and authors[index] in others
            for draft in self.drafts(record, inner, around | own):
                if by_another and isinstance(draft, Draft):
                    is_filed_here = draft.message.get("user") == own["user"]
                    is_chosen = folded(str(authors[index])) in self._roles
                    draft = draft._replace(by_another=is_filed_here and not is_chosen)
                yield draft

    def _opening(self, ticket: Fields, records: list[Any]) -> str | None:
        """A ticket's description is its first turn, unless the first message repeats it."""
        keys = {folded(key): key for key in ticket}
        text = ticket.get(keys.get("descriptiontext") or keys.get("description", ""))
        if not isinstance(text, str) or _TICKETS.isdisjoint(keys):
            return None
        said = (v for r in records[:1] + records[-1:] if isinstance(r, dict) for v in r.values())
        if any(isinstance(value, str) and value.strip() == text.strip() for value in said):
            return None
        return text.strip() if "descriptiontext" in keys else html_text(text)

    def _without_authors(self, holder: Fields, customer: str, records: list[Any]) -> list[Any]:
        """Under a conversation that names its customer, a message's `user_id` is its author's."""
        named_by = self._fitting(tuple(holder)).get("user", ["user"])[0]
        if "user" in self._columns or folded(named_by) in ("user", *_AUTHORS):
            return records
        return [
            {
                "author_user_id" if folded(key) in _AUTHORS and str(item) != customer else key: item
                for key, item in record.items()
            }
            if isinstance(record, dict) and "incoming" not in record
            else record
            for record in records
        ]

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
        fitting = self._fitting(tuple(value))
        if "role" not in message:
            require_both_sides(message, _unread(message), self._columns)
        if all(message.get(field) is None for field in ("at", "date")):
            self._mind_unread_time(
                message, foreign and "at" not in around and message.get("role") != "tool"
            )
        private = is_private(value, self._columns.get("private"), strict=False)
        user_from, session_from = (fitting.get(field, [""])[0] for field in ("user", "session"))
        ticket = ticket_by_author(user_from, session_from, message.get("session"))
        signs = is_customer_by(value, self._roles) if foreign and "content" in message else {}
        for turn in turns_of(message):
            has_owner = turn.get("user") is not None or is_subject(turn.get("subject"))
            for field, inherited in around.items():
                if turn.get(field) is None and not (has_owner and field in ("user", "subject")):
                    turn[field] = inherited
            fields = turn | kept if kept else turn
            yield Draft(place, fields, foreign, ticket, private, is_customer_by=signs)

    def _mind_unread_time(self, fields: Fields, refuse: bool) -> None:
        """The import format's other keys, and what lies deeper, are only remarked on."""
        if self._columns.get("at") == "":
            return
        unread = _unread(fields)
        if refuse and "content" in fields and (name := unread_time(unread)):
            raise time_was_not_read(name)
        objects = [(key, value) for key, value in unread.items() if isinstance(value, dict)]
        unread |= {f"{key}.{k}": item for key, value in objects for k, item in value.items()}
        if name := unread_time(unread):
            self._remarks.note(f"{name} is not read as a message's time. See --column at=NAME.")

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
        fitting = self._fitting(tuple(value))
        if "content" in fitting or "type" in value:
            loose = (f for f in ("question", "answer") if f in fitting and f not in self._columns)
            unmeant = [field for field in loose if folded(fitting[field][0]) in _LOOSE_SIDES]
            fitting = {field: keys for field, keys in fitting.items() if field not in unmeant}
        for field, keys in fitting.items():
            if keys != [field] and _is_wanted(field, value, only):
                key = one_of(field, keys)
                fields[field] = value[key]
                if key not in self._columns:
                    fields.pop(key, None)
                self._remarks.note(f"{field} is read from {key}.")
        for field, path in self._paths.items():
            if field != "messages" and (found := follow(value, path)) is not None:
                fields[field] = found
        if "type" not in value and is_question(fields, self._columns):
            fields["question"] = fields.pop("content")
        for field, keys_inside in _INSIDE.items():
            if isinstance(inner := fields.get(field), dict):
                fields[field] = next((inner[key] for key in keys_inside if key in inner), inner)
        return fields


def _readable(records: list[Any]) -> list[Any]:
    return [record for record in records if not isinstance(record, BadLine)]


def _author_of(record: object) -> str | None:
    keys = record if isinstance(record, dict) else {}
    found = (keys[key] for key in keys if folded(key) in (*_AUTHORS, "authoruserid", "authorid"))
    return next((str(author) for author in found if author is not None), None)


def _unread(message: Fields) -> Fields:
    return {key: value for key, value in message.items() if key not in FIELDS}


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


def _session_for(messages: list[Any]) -> str:
    """From the masked text, since a secret could be guessed from a hash of it."""
    try:
        text = orjson.dumps(mask_json({"messages": messages}), option=orjson.OPT_SORT_KEYS)
    except (orjson.JSONEncodeError, RecursionError):
        raise ValueError("the conversation has no id, and holds a value that is not JSON") from None
    return derived_id("chat-", text.decode())
