"""The calls that read documents."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from afterlog.api import documents as api
from afterlog.api.base import Listing
from afterlog.api.times import from_micros
from afterlog.errors import InvalidInputError
from afterlog.projections.embedding.vectorizer import Vectorizer
from afterlog.projections.erased_rows import unerased
from afterlog.projections.stores.clickhouse.queries.tenant import TenantRows
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.progress import until_flushed
from afterlog.services.ranking import Document, Query, SearchIndex
from afterlog.services.views.documents import CurrentDocuments, Version
from afterlog.services.views.lines import Line, Part, Quote, Said
from afterlog.services.views.reads import Reading, Reads

_MOST_TO_EMBED = 512
"""About a second's work. The next search goes on from there."""

_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


class DocumentIndex:
    """Its vectors are made when a search first needs them, and are never stored."""

    def __init__(self) -> None:
        self._index = SearchIndex()
        self._versions: list[Version] = []
        self._rows: dict[str, int] = {}
        self._embedded: set[int] = set()

    @classmethod
    def of(cls, reading: Reading) -> "DocumentIndex":
        own = reading.view.memo.get("document index", cls, 0)
        new = CurrentDocuments.of(reading.view).searchable[len(own._versions) :]
        own._rows |= {v.parts[0].id: row for row, v in enumerate(new, len(own._versions))}
        own._versions += new
        if new:
            own._index.extend([_indexed(version) for version in new])
        return own

    async def embed(self, versions: Sequence[Version], vectorizer: Vectorizer) -> int:
        """Says how many of them are still without vectors."""
        missing = [row for row in self._rows_of(versions) if row not in self._embedded]
        embedder = await vectorizer.embedder()
        if embedder is None or not missing:
            return 0
        rows = missing[-_MOST_TO_EMBED:]
        texts = [self._versions[row].search_text or "" for row in rows]
        for row, vectors in zip(rows, await vectorizer.embed(embedder, texts, True), strict=True):
            self._index.set_vectors(row, vectors)
            self._embedded.add(row)
        return len(missing) - len(rows)

    def scores(self, query: Query, versions: Sequence[Version]) -> dict[Version, float]:
        """Of those that match at all, best first."""
        rows = self._rows_of(versions)
        allowed = np.zeros(len(self._versions), dtype=np.bool_)
        allowed[list(rows)] = True
        return {rows[hit.row]: hit.score for hit in self._index.rank(query, len(rows), allowed)}

    def _rows_of(self, versions: Sequence[Version]) -> dict[int, Version]:
        return {self._rows[v.parts[0].id]: v for v in versions if v.search_text}


def _indexed(version: Version) -> Document:
    note = version.parts[0]
    # As an event in a session of its own, it borrows no score from its neighbours.
    return Document("event", version.search_text or "", "event", None, note.id, note.at_us)


def matches(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        if any(str(name).startswith("$") for name in wanted):
            return all(_holds(name, value, operand) for name, operand in wanted.items())
        return isinstance(value, dict) and all(matches(value.get(k), v) for k, v in wanted.items())
    if isinstance(wanted, list | tuple):
        alike = isinstance(value, list) and len(value) == len(wanted)
        return alike and all(map(matches, value, wanted))
    return bool(value == wanted)


def _holds(name: str, value: Any, operand: Any) -> bool:
    if name in ("$eq", "$ne"):
        return bool(value == operand) is (name == "$eq")
    if name not in _ORDERINGS:
        raise InvalidInputError(f"where: {name} is not one of $eq, $ne, {', '.join(_ORDERINGS)}")
    try:
        return bool(_ORDERINGS[name](float(value), float(operand)))
    except (TypeError, ValueError):
        # Such as two ISO dates. A field that is missing, or of another type, does not match.
        return (
            isinstance(value, str) and isinstance(operand, str) and _ORDERINGS[name](value, operand)
        )


Documents = Listing[api.Document]

_ORDERS = {
    "key": lambda version: (version.key, version.session or ""),
    "created": lambda version: (version.created.recorded_us, version.created.seq),
}


class DocumentReader:
    def __init__(self, reads: Reads) -> None:
        self._reads = reads
        self._runtime = reads.runtime

    async def get(self, call: api.GetDocuments, caller: Caller) -> Documents:
        reading = await self._reads.begin(call, caller)
        current = CurrentDocuments.of(reading.view)
        found = [version for key in call.keys if (version := current.get(key, call.session))]
        return Documents(
            items=[_document(version, {}, True) for version in found],
            **await self._reads.finish(reading, _lines(found, {}, True), session=call.session),
        )

    async def matching(self, call: api.ListDocuments, caller: Caller) -> Documents:
        reading = await self._reads.begin(call, caller)
        for subject in dict.fromkeys(each for each in call.include if each != call.whose):
            other = call.model_copy(update={"user": None, "subject": subject})
            reading.included.append(await self._reads.begin(other, caller))
        query = await self._prepare(call.query, call, reading) if call.query else None
        found = [version for each in reading.all for version in _wanted(call, each)]
        scores = DocumentIndex.of(reading).scores(query, found) if query else {}
        page = list(dict.fromkeys([*scores, *found]))[call.offset :][: call.limit]
        lines = _lines(page, scores, call.values)
        return Documents(
            items=[_document(version, scores, call.values) for version in page],
            **await self._reads.finish(reading, lines, call.query, call.session),
        )

    async def holders(self, call: api.ListHolders, caller: Caller) -> api.Holders:
        runtime = self._runtime
        await until_flushed(runtime)
        rows = await TenantRows(runtime.live.tables, caller.tenant).documents_under(call.prefix)
        held = {row.subject for row in await unerased(rows, runtime.control.erasures)}
        return api.Holders(subjects=sorted(held))

    async def _prepare(self, text: str, call: api.ListDocuments, reading: Reading) -> Query:
        """Does all of a search that has to wait for something."""
        vectorizer = self._runtime.vectorizer
        vector = await vectorizer.embed_query(text)
        wanted = _wanted(call, reading)
        if vector is not None and (
            left := await DocumentIndex.of(reading).embed(wanted, vectorizer)
        ):
            reading.warnings.append(
                f"{left} documents have no vectors yet, and were matched by keywords alone."
            )
        return Query(text, vector, reading.now)


def _wanted(call: api.ListDocuments, reading: Reading) -> list[Version]:
    found = CurrentDocuments.of(reading.view).under(call.prefixes, call.session, call.sessionless)
    if call.where:
        found = [version for version in found if matches(version.value, call.where)]
    return sorted(found, key=_ORDERS[call.order], reverse=call.reverse)


def _lines(page: Sequence[Version], scores: Mapping[Version, float], values: bool) -> list[Line]:
    return [
        Line(_parts(version, values), version.parts[0].id, "document", score=scores.get(version))
        for version in page
    ]


def _parts(version: Version, with_value: bool) -> list[Part]:
    if with_value:
        return [Quote(part, quoted=False) for part in version.parts]
    return [Said(version.key, version.parts[:1])]


def _document(version: Version, scores: Mapping[Version, float], with_value: bool) -> api.Document:
    return api.Document(
        key=version.key,
        value=version.value if with_value else None,
        subject=version.parts[0].subject,
        session=version.session,
        created_at=from_micros(version.created.at_us),
        updated_at=from_micros(version.parts[0].at_us),
        score=scores.get(version),
    )
