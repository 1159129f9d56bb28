"""The `search` call."""

from afterlog.api.base import Listing
from afterlog.api.recall import Hit, Search
from afterlog.api.times import from_micros
from afterlog.projections.facts import Interval
from afterlog.projections.policies import Version
from afterlog.projections.rows import Episode, NoteRow, Source
from afterlog.projections.sessions import Session, Task
from afterlog.services.core.dispatch import Caller
from afterlog.services.ranking import RELEVANT
from afterlog.services.retrieval.context.wording import outdated_in
from afterlog.services.retrieval.matches import Match, filter_of, find
from afterlog.services.retrieval.policies import Predating
from afterlog.services.retrieval.queries import (
    Understood,
    begin_asking,
    note_empty_recall,
    understand,
)
from afterlog.services.views.compression import summary_id, summary_of, word_task
from afterlog.services.views.lines import Line, Quote, Said
from afterlog.services.views.outdated import Stale
from afterlog.services.views.policies import policy_parts
from afterlog.services.views.reads import Reading, Reads

_TURNS_A_SUMMARY = 20


class SearchService:
    def __init__(self, reads: Reads) -> None:
        self._reads = reads

    async def search(self, call: Search, caller: Caller) -> Listing[Hit]:
        runtime = self._reads.runtime
        reading = await begin_asking(self._reads, call, caller)
        asked = await understand(runtime, reading, call.query, call.current_session, call.recency)
        matches = _current_first(await self._matches(call, reading, asked), call, reading)
        served = [(m, *_line(m)) for m in matches if m.scored.relevance >= call.min_relevance]
        lines = [line for _, line, _ in served]
        predating = Predating(reading)
        listing = Listing[Hit](
            items=[_hit(*each, predating) for each in served],
            **await self._reads.finish(reading, lines, call.query, call.current_session),
        )
        narrowed = call.kinds or filter_of(call)
        if not narrowed and all(match.scored.relevance < RELEVANT for match in matches):
            await note_empty_recall(runtime, reading)
        return listing

    async def _matches(self, call: Search, reading: Reading, asked: Understood) -> list[Match]:
        runtime, passes = self._reads.runtime, filter_of(call)
        if "summary" not in (call.kinds or ()):
            return await find(runtime, reading, asked, call.limit, call.kinds, passes)
        # A session's own summary only repeats its turns, so it is a hit only when asked for.
        kinds = {"message", *(call.kinds or ())}
        found = await find(runtime, reading, asked, call.limit * _TURNS_A_SUMMARY, kinds, passes)
        wanted = [match for match in _with_sessions(found) if match.kind in (call.kinds or ())]
        return wanted[: call.limit]


def _current_first(matches: list[Match], call: Search, reading: Reading) -> list[Match]:
    """A value that holds stands before any hit that tells the one it replaced, with that score."""
    if "fact" not in (call.kinds or ["fact"]):
        return matches
    readings, passes = {each.view.subject_hash: each for each in reading.all}, filter_of(call)
    ordered: dict[int, Match] = {}
    for match in matches:
        turn = match.found
        stale = outdated_in(turn, match.reading) if isinstance(turn, Episode) else []
        for fact in (fact for each in stale for fact in each.current):
            home = readings[fact.latest.subject_hash]
            if not passes or passes(fact, home.view):
                ordered.setdefault(id(fact), Match(fact, "fact", match.scored, home))
        ordered.setdefault(id(turn), match)
    return list(ordered.values())[: call.limit]


def _with_sessions(matches: list[Match]) -> list[Match]:
    """Each session follows its best turn, with that turn's score."""
    found, seen = [], set()
    for match in matches:
        found.append(match)
        if isinstance(turn := match.found, Episode) and turn.kind == "message":
            if (turn.subject_hash, turn.session) not in seen:
                session = match.reading.view.working.by_id[turn.session]
                found.append(match._replace(found=session, kind="summary"))
            seen.add((turn.subject_hash, turn.session))
    return found


def _line(match: Match) -> tuple[Line, Source]:
    """With the row that says when and where it is from."""
    found, kind, score = match.found, match.kind, match.scored.score
    match found:
        case Interval():
            said = Said(found.latest.text, [found.latest])
            return Line([said], found.id, kind, score=score), found.latest
        case Task():
            return Line([word_task(found)], found.id, kind, score=score), found.updated
        case Version():
            return Line(policy_parts(found), found.id, kind, score=score), found.row
        case Session():
            said = summary_of(found, match.reading.facts).said
            return Line([said], summary_id(found), kind, score=score), found.first
    return Line([Quote(found, quoted=False)], found.id, kind, score=score), found


def _hit(match: Match, line: Line, row: Source, predating: Predating) -> Hit:
    return Hit.model_validate(
        {
            "id": line.id,
            "kind": match.kind,
            "text": line.text,
            "at": from_micros(row.at_us, 0 if isinstance(row, NoteRow) else row.utc_offset),
            "subject": row.subject,
            "session": row.session or None,
            "role": match.found.role if isinstance(match.found, Episode) else None,
            "score": match.scored.score,
            "relevance": match.scored.relevance,
            "explanation": match.scored.parts,
            "predates": [version.event.name for version in predating.of(row)],
            "outdated": list(dict.fromkeys(stale.label for stale in _outdated(match, line))),
        }
    )


def _outdated(match: Match, line: Line) -> list[Stale]:
    found, facts = match.found, match.reading.facts
    match found:
        case Episode():
            return outdated_in(found, match.reading)
        case Interval():
            return facts.replaced.repeated_in(found.task_text(facts.moment_us))
        case Task():
            return facts.replaced.repeated_in(line.text)
    return []
