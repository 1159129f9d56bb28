"""Sets the enricher to work, in the background or by the `enrich` call, and counts that work."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass

from tenacity import AsyncRetrying, retry_if_result, wait_exponential

from afterlog.api.feedback import Enrich, Enrichment
from afterlog.errors import AfterlogError, ConfigurationError, UnavailableError
from afterlog.projections.stores.clickhouse.queries import backlogs
from afterlog.projections.stores.clickhouse.queries.statistics import ENRICHMENT_SUMS
from afterlog.services.core.background import Job
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.runtime import Runtime, rulebooks_of
from afterlog.services.core.settings import LlmSettings
from afterlog.services.features.enrichment.enricher import Enricher
from afterlog.services.features.enrichment.llm_client import LONGEST_PAUSE_SECONDS
from afterlog.streams.events.enrichment import EnrichmentRan
from afterlog.streams.events.facts import EventRecorded, FeedbackGiven, RecalledNothing
from afterlog.streams.events.messages import MessagesAdded
from afterlog.streams.events.sessions import SessionEnded, TaskUpdated

logger = logging.getLogger("afterlog")

_WAKING = (MessagesAdded, EventRecorded, FeedbackGiven, RecalledNothing, SessionEnded, TaskUpdated)
_LOOK_BACK_US = 300 * 10**6
"""How late a record may reach ClickHouse, and still be seen before the next full search."""
_FULL_SEARCH_US = 3600 * 10**6
_MOST_SUBJECTS = 100_000


@dataclass(slots=True)
class _Watched:
    seq: int
    recorded_us: int
    due_us: int | None = 0
    """None once nothing is left to do."""


class Schedule:
    """All that it holds can be found again in the projections."""

    def __init__(self, runtime: Runtime, enricher: Enricher, settings: LlmSettings) -> None:
        self._runtime, self._enricher, self._settings = runtime, enricher, settings
        self._watched: dict[str, _Watched] = {}
        self._prompts = ""
        self._searched_us = self._searched_all_us = 0

    async def step(self) -> None:
        pauses = wait_exponential(2 * self._settings.retry_seconds, max=LONGEST_PAUSE_SECONDS)
        await AsyncRetrying(retry=retry_if_result(bool), wait=pauses)(self._round)

    async def _round(self) -> bool:
        """True in an outage."""
        settings, now = self._settings, self._runtime.clock.micros()
        if now - self._searched_us >= settings.poll_seconds * 1e6:
            await self._search(now)
        due = [s for s, w in self._watched.items() if w.due_us is not None and w.due_us <= now]
        # The most recently active first, so that a backlog keeps no live conversation waiting.
        due.sort(key=lambda subject: -self._watched[subject].recorded_us)
        if not due:
            await asyncio.sleep(settings.poll_seconds)
        return any(await asyncio.gather(*map(self._advance, due[: settings.concurrency])))

    async def _advance(self, subject_hash: str) -> bool:
        """True if the endpoint or the store is unavailable."""
        watched = self._watched[subject_hash]
        try:
            run, watched.due_us = await self._enricher.advance(subject_hash)
        except UnavailableError:
            return True
        except Exception as error:  # noqa: BLE001 (one subject must not hold up the others)
            # Such as an opt-out. Another error's message may quote the customer.
            cause = error.code if isinstance(error, AfterlogError) else type(error).__name__
            logger.warning("The enricher passed over a subject: %s.", cause)
            run, watched.due_us = None, None
        return run is not None and run.outcome == "unavailable"

    async def _search(self, now_us: int) -> None:
        prompts = rulebooks_of(self._runtime, self._runtime.live.number).prompts
        in_full = prompts != self._prompts or now_us - self._searched_all_us >= _FULL_SEARCH_US
        tables, types = self._runtime.live.tables, [event.type for event in _WAKING]
        since_us = 0 if in_full else self._searched_us - _LOOK_BACK_US
        rows = await backlogs.unenriched(tables, types, prompts, since_us, _MOST_SUBJECTS)
        self._searched_us = now_us
        if in_full:
            self._watched, self._prompts, self._searched_all_us = {}, prompts, now_us
        for subject_hash, seq, recorded_us in rows:
            if subject_hash not in self._watched or self._watched[subject_hash].seq < seq:
                self._watched[subject_hash] = _Watched(seq, recorded_us)


def account_of(runs: Sequence[EnrichmentRan]) -> Enrichment:
    problems = [run.problem for run in runs if run.problem]
    return Enrichment(
        jobs=len(runs) - len(problems),
        failures=len(problems),
        paused=bool(runs) and runs[-1].outcome == "unavailable",
        last_problem=problems[-1] if problems else None,
        **{name: sum(getattr(run, name) for run in runs) for name in ENRICHMENT_SUMS},
    )


def start_enricher(runtime: Runtime, stack: AsyncExitStack) -> None:
    """Does nothing unless an LLM is configured. Any number of processes may call it."""
    if settings := runtime.settings.llm:
        enricher = Enricher(runtime, settings)
        stack.push_async_callback(enricher.close)
        schedule = Schedule(runtime, enricher, settings)
        stack.push_async_callback(Job(runtime, "enrichment", schedule.step).stop)


async def enrich(runtime: Runtime, call: Enrich, caller: Caller) -> Enrichment:
    if runtime.settings.llm is None:
        raise ConfigurationError("No LLM is configured. Set llm.url and llm.model.")
    enricher = Enricher(runtime, runtime.settings.llm)
    try:
        subject_hash = runtime.journal.secret.subject_hash(caller.tenant, call.whose)
        return account_of(await enricher.finish(subject_hash))
    finally:
        await enricher.close()
