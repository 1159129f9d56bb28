"""Finds the words of erased messages where they were copied: in documents, and in reads' queries.

A framework keeps the conversation in documents of its own, which must go on working. So a document
is logged again with a marker in place of the words, and the versions that held them are erased.
"""

import asyncio
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import orjson

from afterlog.api.chat_formats import ROLES, arguments_of
from afterlog.api.documents import KEPT_APART, ListDocuments
from afterlog.api.ids import derived_id, is_implicit_session
from afterlog.api.recall import BuildContext, Search
from afterlog.projections.erased_rows import Row
from afterlog.projections.facts import value_key
from afterlog.projections.rows import Episode, NoteRow, ReceiptRow
from afterlog.projections.stores.clickhouse.queries.erasure import reads_of
from afterlog.services.core.progress import tail_of
from afterlog.services.core.runtime import Runtime
from afterlog.services.governance.audit.receipts import query_id, request_of
from afterlog.services.masking.reasoning import has_reasoning, without_reasoning
from afterlog.services.views import msgpack
from afterlog.services.views.documents import PREFIX, CurrentDocuments, Version, in_parts
from afterlog.services.views.receipts import REDACTED
from afterlog.services.views.view import View
from afterlog.streams.crypto.sealing import open_text
from afterlog.streams.events.base import SealedText
from afterlog.streams.events.receipts import QUERIES, ReadServed
from afterlog.streams.events.sessions import DocumentPut
from afterlog.streams.log.port import Position

Holds = Callable[[str], bool]

_STRUCTURE = frozenset(
    {"id", "role", "type", "name", "author", "at", "session", "receipt", "metadata", "status"}
    | {"tool_call_id", "call_id", "tool_use_id", "invocation_id", "channel", "order"}
    | {"media_type", "mime_type", "model"}
)
_SPEECH = ("content", "text", "transcript")
_OF_TURNS = {"role", "type", "thought", "thinking", "reasoningContent", "reasoning_content"}
_BARE_INPUT = ("messages", "")
_ROLES = (*ROLES, "human", "ai")
_TELLING_BYTES = 12
"""Shorter words are a copy only where they are all that a turn of the same session says."""

_WITH_QUERIES = (BuildContext.name, Search.name, ListDocuments.name)
_READS_AT_ONCE = 64


@dataclass(slots=True)
class DocumentCopies:
    rows: list[NoteRow] = field(default_factory=list)
    """Of every version that has to go."""
    restated: list[tuple[DocumentPut, NoteRow]] = field(default_factory=list)
    """What stands in for the current ones, each part with a row of the version that it replaces."""


def copies_in_documents(
    view: View, takes: Callable[[Row], bool], holds: Holds | None, write_id: str
) -> DocumentCopies:
    """`holds` knows a value that is to go everywhere, whatever message it is in."""
    copies, gone = DocumentCopies(), [e for e in view.episodes if e.kind == "message" and takes(e)]
    if not (gone or holds):
        return copies
    documents, redactors = CurrentDocuments.of(view), dict[str | None, _Redactor]()
    for version in documents.versions:
        session, first = version.session, version.parts[0]
        if session not in redactors:
            staying = [e for e in view.sessions.get(session or "", ()) if not takes(e)]
            redactors[session] = _Redactor(gone, staying, session, holds)
        redactor, value = redactors[session], version.value
        if version.key in redactor.attached:
            copies.rows += version.parts
            continue
        left, search_text = redactor.document(value), redactor.words(version.search_text or "")
        if left is value and search_text == (version.search_text or ""):
            continue
        copies.rows += version.parts
        # A plain document that holds the value elsewhere too goes whole.
        is_lost = holds and not msgpack.is_packed(first.text) and holds(orjson.dumps(left).decode())
        if documents.get(version.key, session) is version and not is_lost:
            parts = _restated(version, left, search_text or None, write_id)
            copies.restated += [(part, first) for part in parts]
    return copies


def _restated(version: Version, value: Any, search: str | None, write_id: str) -> list[DocumentPut]:
    first, created = version.parts[0], version.created
    changes = {"search_text": search, "restates": (created.at_us, created.recorded_us)}
    event = first.event.model_copy(update=changes | {"replace": True})
    assert isinstance(event, DocumentPut)
    return in_parts(event, derived_id(PREFIX, write_id, first.id), value)


class _Redactor:
    """For the documents of one session. What a message that stays there says is left alone."""

    def __init__(
        self,
        gone: Sequence[Episode],
        staying: Sequence[Episode],
        session: str | None,
        holds: Holds | None,
    ) -> None:
        own = [episode.message for episode in gone if episode.session == session]
        others = [episode.message for episode in staying]
        self._holds, self._is_theirs = holds, bool(own)
        self._kept = {text for message in others for text in _strings(message)}
        said = {text for message in own for text in _strings(message)}
        said.update(episode.text for episode in gone)  # In other sessions, only a whole one counts.
        self._phrases = sorted(filter(_is_telling, said), key=len, reverse=True)
        self._lines = [f"\n{text}\n" for message in own for text in _strings(message)]
        kept = [data for message in others for data in _data(message)]
        self._data = [data for message in own for data in _data(message) if data not in kept]
        self.attached = [message.get(KEPT_APART) for message in own]

    def document(self, value: Any) -> Any:
        opened = msgpack.opened(value)
        left = self._value(opened, "", is_packed=False)
        # Reasoning tells the message again, and its provider refuses it after any change.
        left = without_reasoning(left) if self._is_theirs and _is_a_models(opened) else left
        return value if left is opened else msgpack.closed(left)

    def words(self, text: str) -> str:
        for phrase in self._phrases if text not in self._kept else ():
            text = text.replace(phrase, REDACTED)
        return text

    def _value(self, value: Any, name: object, is_packed: bool) -> Any:
        if isinstance(value, str):
            return self._string(value, name, is_packed)
        if not isinstance(value, dict | list):
            return value
        if value in self._data:
            is_attachment = name == "content" and isinstance(value, dict) and "type" in value
            return {"type": "text", "text": REDACTED} if is_attachment else type(value)()
        if isinstance(value, list):
            items = [self._value(item, name, is_packed) for item in value]
            return value if all(a is b for a, b in zip(value, items, strict=True)) else items
        is_packed = is_packed or msgpack.PACKED in value
        changes = {
            key: left
            for key, item in value.items()
            if key not in _STRUCTURE
            if (left := self._value(item, "" if key == msgpack.PACKED else key, is_packed))
            is not item
        }
        return value | changes if changes else value

    def _string(self, text: str, name: object, is_packed: bool) -> str:
        if not text.strip() or text in self._kept or text == REDACTED:
            return text
        is_said = name in _SPEECH or (name in _BARE_INPUT and is_packed and text not in _ROLES)
        # A message of several parts may have been logged as their lines.
        is_copy = is_said and any(f"\n{text}\n" in lines for lines in self._lines)
        if is_copy or (is_packed and self._holds and self._holds(text)):
            left = REDACTED
        elif (left := self.words(text)) == text:
            return text
        return "{}" if name == "arguments" else left


def _is_a_models(value: Any) -> bool:
    """Whether it holds a model's output, and not just an application's field called `thoughts`."""
    if isinstance(value, dict) and (msgpack.PACKED in value or _OF_TURNS & value.keys()):
        return True
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return any(map(_is_a_models, inner))


def _is_telling(text: str) -> bool:
    return len(text.encode()) >= _TELLING_BYTES and not (text.isascii() and text.isalpha())


def _strings(value: Any) -> Iterator[str]:
    """All that a message says."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        yield from (text for item in value for text in _strings(item))
    elif isinstance(value, dict):
        yield from (
            t for key, item in value.items() if key not in _STRUCTURE for t in _strings(item)
        )


def _data(message: dict[str, Any]) -> Iterator[Any]:
    """Its attachments, a call's arguments and a tool's result, which a copy may hold as objects."""
    content = message.get("content")
    blocks = (
        [each for each in content if isinstance(each, dict)] if isinstance(content, list) else []
    )
    calls = [call.get("function", call) for call in message.get("tool_calls") or ()]
    arguments = [
        arguments_of(call) for call in (*calls, *blocks, message) if isinstance(call, dict)
    ]
    others = (block for block in blocks if block.keys().isdisjoint(("text", "id", "tool_use_id")))
    yield from (block for block in others if not has_reasoning(block))
    for given in (*arguments, content if isinstance(content, str) else "", message.get("output")):
        with suppress(orjson.JSONDecodeError):
            given = orjson.loads(given) if isinstance(given, str) else given
            if given and isinstance(given, dict | list):
                yield given


def quotes_of(view: View, takes: Callable[[Row], bool], holds: Holds) -> Holds:
    """Knows a query that repeats a value or a message that goes, unless one that stays says so."""
    gone = {value_key(e.text) for e in view.episodes if takes(e)}
    kept = {value_key(e.text) for e in view.episodes if not takes(e)}

    def quotes(query: str) -> bool:
        key = value_key(query)
        if not key or key in kept:
            return False
        pairs = (sorted((key, text), key=len) for text in gone)
        is_part = any(_is_telling(short) and short in long for short, long in pairs)
        return key in gone or is_part or holds(query)

    return quotes


async def reads_with_queries(runtime: Runtime, subject_hash: str) -> list[ReceiptRow]:
    tail = await tail_of(runtime, subject_hash)
    rows = [row for entry in (tail.entries if tail else ()) for row in entry.receipts]
    rows += await reads_of(runtime.live.tables, subject_hash, _WITH_QUERIES)
    return list({row.id: row for row in rows if row.call in _WITH_QUERIES}.values())


async def quoting_queries(
    runtime: Runtime, reads: Sequence[ReceiptRow], quotes: Holds, besides: Collection[str]
) -> set[str]:
    """The ids by which they are forgotten. Those in no session, or in `besides`, go anyway."""
    journal = runtime.journal
    rows = [r for r in reads if not (r.session in besides or is_implicit_session(r.session))]
    keys = await journal.keyring.for_opening({row.key_id for row in rows})

    async def asked_by(row: ReceiptRow) -> list[str]:
        if row.asked:
            sealed = SealedText(keys=[row.key_id], data=row.asked, items=[[QUERIES, row.digest]])
            asked = orjson.loads(open_text(sealed, keys, row.digest) or "{}")
            return list(_strings([asked.get("query"), asked.get("arguments")]))
        # Release 0.1 left the query in the log alone.
        _, served = await journal.read(Position(journal.partition_of(row.subject_hash), row.offset))
        request = request_of(served, keys) if isinstance(served, ReadServed) else None
        if not request or request.redacted:
            return []
        return list(_strings([request.query, request.arguments]))

    found, quotes = set[str](), cache(quotes)
    for start in range(0, len(rows), _READS_AT_ONCE):
        some = rows[start : start + _READS_AT_ONCE]
        for row, texts in zip(some, await asyncio.gather(*map(asked_by, some)), strict=True):
            if any(map(quotes, texts)):
                found.add(query_id(row.id))
    return found
