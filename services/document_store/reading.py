"""The calls that read documents."""

from collections.abc import Mapping, Sequence

from afterlog.projections.erasing import is_erased
from afterlog.projections.rows import NoteRow
from afterlog.services.api import documents as api
from afterlog.services.api.reading import Listing
from afterlog.services.caller import Caller
from afterlog.services.document_store.search import DocumentIndex
from afterlog.services.document_store.shelf import Shelf, Version
from afterlog.services.document_store.where import matches
from afterlog.services.progress import until_flushed
from afterlog.services.retrieval.lines import Line, Part, Quote, Said
from afterlog.services.retrieval.ranking import Query
from afterlog.services.retrieval.reads import Reading, Reads
from afterlog.streams.events.documents import DocumentPut
from afterlog.streams.times import from_micros

Documents = Listing[api.Document]

_ORDERS = {
    "key": lambda version: (version.key, version.session or ""),
    "created": lambda version: version.created.seq,
}


class DocumentReader:
    def __init__(self, reads: Reads) -> None:
        self._reads = reads
        self._runtime = reads.runtime

    async def get(self, call: api.GetDocuments, caller: Caller) -> Documents:
        reading = await self._reads.begin(call, caller)
        shelf = Shelf.of(reading.view)
        found = [version for key in call.keys if (version := shelf.get(key, call.session))]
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
        # Whether a row has been erased is decided here, so each comes, but without its body.
        rows = await runtime.stores.clickhouse.select_rows(
            NoteRow,
            f"""FROM (
                SELECT * REPLACE ('' AS body) FROM (
                    SELECT * FROM {runtime.live.tables.table_of(NoteRow)}
                    WHERE tenant = {{tenant:String}} AND type = {{type:String}}
                    AND startsWith(JSONExtractString(body, 'key'), {{prefix:String}})))""",
            tenant=caller.tenant,
            type=DocumentPut.type,
            prefix=call.prefix,
        )
        held = {row.subject for row in rows if not is_erased(row, runtime.control.erasures)}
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
    found = Shelf.of(reading.view).under(call.prefixes, call.session, call.sessionless)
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
