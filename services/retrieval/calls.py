"""The `context` and `overview` calls, and the table of all calls that hand memory to an agent."""

import asyncio
import time
from collections.abc import Callable, Sequence

from afterlog.api.admin import GetDefaultIncludes, SetDefaultIncludes
from afterlog.api.messages import History
from afterlog.api.recall import BuildContext, Context, GetOverview, Overview, Search, Trace
from afterlog.api.times import from_micros
from afterlog.projections.text.tokens import token_counter
from afterlog.services.core.dispatch import Caller, Handlers
from afterlog.services.ranking import RELEVANT
from afterlog.services.retrieval.context import Brief, build_context
from afterlog.services.retrieval.history import HistoryService
from afterlog.services.retrieval.matches import find
from afterlog.services.retrieval.policies import relevant_policies
from afterlog.services.retrieval.queries import note_empty_recall, understand
from afterlog.services.retrieval.search import SearchService
from afterlog.services.retrieval.working_memory import working_handlers
from afterlog.services.views.api_results import describe_fact, is_staff_only
from afterlog.services.views.lines import Line, Said, items_of, messages_of, text_of
from afterlog.services.views.reads import Reads
from afterlog.services.views.view import View

_TOKENS_A_CANDIDATE = 30
_FEWEST_CANDIDATES, _MOST_CANDIDATES = 50, 200


class ContextService:
    def __init__(self, reads: Reads) -> None:
        self._reads = reads

    async def context(self, call: BuildContext, caller: Caller) -> Context:
        runtime, settings = self._reads.runtime, self._reads.runtime.settings
        tokenizer = call.tokenizer or settings.tokenizer
        count = token_counter(tokenizer)
        milliseconds, lap = _stopwatch()
        reading = await self._reads.begin(call, caller)
        lap("load")
        asked, matches = None, []
        if call.query and call.query.strip():
            asked = await understand(
                runtime, reading, call.query, call.session, call.recency, as_turn=True
            )
            asked = None if asked.is_idle else asked
            lap("understand")
        if asked:
            matches = await find(runtime, reading, asked, _candidates(call.limit))
            lap("rank")
        thresholds = call.min_confidence, settings.min_confidence, RELEVANT
        threshold = next(value for value in thresholds if value is not None)
        policies = relevant_policies(runtime, reading, call.query, call.session, asked, threshold)
        brief = Brief(call, reading, asked, matches, threshold, policies)
        packed, confidence = build_context(brief, tokenizer, count)
        reading.omitted += [each for each in packed.omitted if each.kind != "required"]
        reading.tokens = packed.sections
        lap("pack")
        empty = confidence is not None and confidence < threshold
        # Started first, so that the note shares the receipt's commit.
        noting = asyncio.create_task(note_empty_recall(runtime, reading)) if empty else None
        try:
            served = await self._reads.finish(reading, packed.lines, call.query, call.session)
        finally:
            if noting:
                await noting
        lap("receipt")
        return Context(
            text=text_of(packed.lines),
            messages=messages_of(packed.lines),
            tokens=packed.tokens,
            items=items_of(packed.lines),
            omitted=packed.omitted,
            confidence=confidence,
            trace=Trace(
                budget=call.limit,
                tokenizer=tokenizer,
                used=packed.reasons,
                tokens=packed.sections,
                milliseconds=milliseconds,
            ),
            **served,
        )


def _candidates(budget: int) -> int:
    return min(max(budget // _TOKENS_A_CANDIDATE, _FEWEST_CANDIDATES), _MOST_CANDIDATES)


def _stopwatch() -> tuple[dict[str, float], Callable[[str], None]]:
    laps: dict[str, float] = {}
    last = time.perf_counter()

    def lap(step: str) -> None:
        nonlocal last
        start, last = last, time.perf_counter()
        laps[step] = round((last - start) * 1000, 3)

    return laps, lap


def retrieval_handlers(reads: Reads) -> Handlers:
    return {
        History: HistoryService(reads).history,
        Search: SearchService(reads).search,
        BuildContext: ContextService(reads).context,
        GetDefaultIncludes: reads.default_includes.get,
        SetDefaultIncludes: reads.default_includes.set,
        **working_handlers(reads),
    }


MOST_MOMENTS = 500


async def overview(reads: Reads, call: GetOverview, caller: Caller) -> Overview:
    reading = await reads.begin(call, caller)
    view, held = reading.view, reading.facts
    facts = [fact for fact in view.facts if fact.status(held.moment_us) == "pending"] + held.active
    facts = [fact for fact in facts if not is_staff_only(fact, caller)]
    shown = facts[: call.limit]
    messages = [episode for episode in view.episodes if episode.kind == "message"]
    times = [message.at_us for message in messages]
    lines = [Line([Said(*held.worded(fact))], fact.id, "fact") for fact in shown]
    return Overview(
        messages=len(messages),
        sessions=len({message.session for message in messages}),
        first_at=from_micros(min(times)) if times else None,
        last_at=from_micros(max(times)) if times else None,
        facts=[describe_fact(fact, view, held.moment_us) for fact in shown],
        fact_count=len(facts),
        moments=[from_micros(moment) for moment in _moments(view)],
        opted_out=reads.runtime.journal.opted_out(view.subject_hash),
        **await reads.finish(reading, lines),
    )


def _moments(view: View) -> Sequence[int]:
    every = sorted({row.recorded_us for rows in (view.episodes, view.statements) for row in rows})
    return thinned(every, MOST_MOMENTS)


def thinned(values: Sequence[int], most: int) -> Sequence[int]:
    """Evenly spaced, with the first and the last."""
    if len(values) <= most:
        return values
    return [values[n * (len(values) - 1) // (most - 1)] for n in range(most)]
