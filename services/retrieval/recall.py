"""The `search` and `context` calls."""

from afterlog.projections.rows import Episode
from afterlog.projections.text.tokens import token_counter
from afterlog.services.api.reading import Listing
from afterlog.services.api.recall import BuildContext, Context, Hit, Search
from afterlog.services.caller import Caller
from afterlog.services.retrieval.chat import messages_of
from afterlog.services.retrieval.context import build_context
from afterlog.services.retrieval.lines import Line, Quote, Said, items_of, text_of
from afterlog.services.retrieval.reads import Reads
from afterlog.services.retrieval.search import Match, prepare, rank
from afterlog.streams.times import from_micros

_CANDIDATES = 60


class Recall:
    def __init__(self, reads: Reads) -> None:
        self._reads = reads

    async def search(self, call: Search, caller: Caller) -> Listing[Hit]:
        reading = await self._reads.begin(call, caller)
        query = await prepare(self._reads.runtime, reading, call.query, None)
        matches = rank(reading, query, call.limit, call.kinds)
        lines = [_line(match) for match in matches]
        hits = [_hit(match, line) for match, line in zip(matches, lines, strict=True)]
        return Listing[Hit](items=hits, **await self._reads.finish(reading, lines, call.query))

    async def context(self, call: BuildContext, caller: Caller) -> Context:
        runtime = self._reads.runtime
        count = token_counter(runtime.settings.tokenizer)
        reading = await self._reads.begin(call, caller)
        matches: list[Match] = []
        if call.query:
            query = await prepare(runtime, reading, call.query, call.session)
            matches = rank(reading, query, _CANDIDATES, None)
        lines, omitted = build_context(call, reading, matches, count)
        text = text_of(lines)
        return Context(
            text=text,
            messages=messages_of(lines),
            tokens=count(text),
            items=items_of(lines),
            omitted=omitted,
            **await self._reads.finish(reading, lines, call.query, call.session),
        )


def _line(match: Match) -> Line:
    found, score = match.found, match.scored.score
    if isinstance(found, Episode):
        return Line([Quote(found, quoted=False)], found.id, match.kind, score=score)
    said = Said(found.latest.text, [found.latest])
    return Line([said], found.first_recorded.id, match.kind, score=score)


def _hit(match: Match, line: Line) -> Hit:
    row = match.found if isinstance(match.found, Episode) else match.found.latest
    return Hit.model_validate(
        {
            "id": line.id,
            "kind": match.kind,
            "text": line.text,
            "at": from_micros(row.at_us, row.utc_offset),
            "subject": row.subject,
            "session": row.session or None,
            "role": row.role if isinstance(row, Episode) else None,
            "score": match.scored.score,
            "explanation": match.scored.parts,
        }
    )
