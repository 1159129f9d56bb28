"""A subject's documents as they stand, folded from its notes. Pure."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import orjson

from afterlog.api.ids import derived_id
from afterlog.projections.rows import NoteRow
from afterlog.services.views.view import View
from afterlog.streams.events.sessions import OWN_SESSION, DocumentPut

PREFIX = "al_d"
_NO_SESSION = ""
_CHARACTERS_A_PART = 128 * 1024
"""Each takes at most four bytes in a record."""


def own_session(key: str) -> str:
    """A document with no session is sealed alone, so that deleting it can destroy its keys."""
    return derived_id(OWN_SESSION, key)


def in_parts(whole: DocumentPut, put: str, value: Any) -> list[DocumentPut]:
    """The events of one version. All but their ids and their text is as in `whole`."""
    text = orjson.dumps({whole.key: value}).decode()
    texts = [text[n : n + _CHARACTERS_A_PART] for n in range(0, len(text), _CHARACTERS_A_PART)]
    shared = {"put": put, "parts": len(texts)}
    return [
        whole.model_copy(update=shared | {"id": f"{put}_{part}", "part": part, "text": text})
        for part, text in enumerate(texts)
    ]


@dataclass(frozen=True, slots=True, eq=False)
class Version:
    key: str
    session: str | None
    parts: list[NoteRow]
    created: NoteRow
    """Where the document's first version began."""
    search_text: str | None

    @property
    def value(self) -> Any:
        return orjson.loads("".join([part.text for part in self.parts]))[self.key]


class CurrentDocuments:
    def __init__(self) -> None:
        self.versions: list[Version] = []
        """Every whole one, whether or not it ever was current."""
        self.searchable: list[Version] = []
        """Every version that had a search text, in log order."""
        self._current: dict[tuple[str, str], Version] = {}
        self._sorted_keys: dict[str, list[str]] = defaultdict(list)
        self._note_ids: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._unfinished: dict[str, dict[int, NoteRow]] = defaultdict(dict)
        self._seen = 0

    @classmethod
    def of(cls, view: View) -> "CurrentDocuments":
        current = view.memo.get("documents", cls, 0)
        for row in view.notes[current._seen :]:
            if row.type == DocumentPut.type and isinstance(event := row.event, DocumentPut):
                current._file(row, event)
        current._seen = len(view.notes)
        return current

    def get(self, key: str, session: str | None) -> Version | None:
        return self._current.get((session or _NO_SESSION, key))

    def note_ids(self, key: str, session: str | None) -> list[str]:
        """Of every version, and of any that was never finished."""
        return self._note_ids.get((session or _NO_SESSION, key), [])

    def under(
        self, prefixes: Sequence[str], session: str | None, sessionless: bool
    ) -> list[Version]:
        sessions = [session, *[_NO_SESSION] * sessionless] if session else self._sorted_keys
        found = (v for each in sessions for prefix in prefixes for v in self._under(prefix, each))
        return list(dict.fromkeys(found))

    def _under(self, prefix: str, session: str) -> Iterator[Version]:
        keys = self._sorted_keys.get(session, [])
        for place in range(bisect_left(keys, prefix), len(keys)):
            if not keys[place].startswith(prefix):
                return
            yield self._current[session, keys[place]]

    def _file(self, row: NoteRow, event: DocumentPut) -> None:
        session = _NO_SESSION if event.session == own_session(event.key) else event.session
        self._note_ids[session, event.key].append(row.id)
        self._unfinished[event.put][event.part] = row
        if len(self._unfinished[event.put]) < event.parts:
            return
        parts = [part for _, part in sorted(self._unfinished.pop(event.put).items())]
        earlier = self._current.get((session, event.key))
        created = earlier.created if earlier else parts[0]
        if event.restates:
            created = replace(parts[0], at_us=event.restates[0], recorded_us=event.restates[1])
        version = Version(event.key, session or None, parts, created, event.search_text)
        self.versions.append(version)
        if earlier is None:
            insort(self._sorted_keys[session], event.key)
        elif not event.replace or (event.restates and earlier.parts[0].at_us > row.at_us):
            return
        self._current[session, event.key] = version
        if version.search_text:
            self.searchable.append(version)
