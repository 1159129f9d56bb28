"""The `context` call: it loads, ranks, has `context/` pack the result, and logs the receipt."""

import asyncio
import time
from collections.abc import Callable

from afterlog.api.recall import BuildContext, Context, Trace
from afterlog.projections.text.tokens import token_counter
from afterlog.services.core.dispatch import Caller
from afterlog.services.ranking import RELEVANT
from afterlog.services.retrieval.context import Brief, build_context
from afterlog.services.retrieval.matches import find
from afterlog.services.retrieval.policies import relevant_policies
from afterlog.services.retrieval.queries import begin_asking, note_empty_recall, understand
from afterlog.services.views.lines import items_of, text_of
from afterlog.services.views.reads import Reads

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
        reading = await begin_asking(self._reads, call, caller)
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
        empty = confidence is not None and confidence < brief.doubtful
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
            messages=packed.messages,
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
