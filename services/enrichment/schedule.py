"""Finds the subjects that the enricher should look at, and when."""

import asyncio
import logging
from dataclasses import dataclass
from typing import Any

from afterlog.services.enrichment.client import LONGEST_PAUSE_SECONDS
from afterlog.services.enrichment.enricher import Enricher
from afterlog.services.rulebooks import rulebooks_of
from afterlog.services.runtime import Runtime
from afterlog.services.settings.llm import LlmSettings
from afterlog.streams.errors import AfterlogError, UnavailableError
from afterlog.streams.events.enrichment import EnrichmentCaughtUp
from afterlog.streams.events.facts import EventRecorded
from afterlog.streams.events.feedback import FeedbackGiven, RecalledNothing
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
        self._outages = 0

    async def step(self) -> None:
        settings, now = self._settings, self._runtime.clock.micros()
        if now - self._searched_us >= settings.poll_seconds * 1e6:
            await self._search(now)
        due = [s for s, w in self._watched.items() if w.due_us is not None and w.due_us <= now]
        # The most recently active first, so that a backlog keeps no live conversation waiting.
        due.sort(key=lambda subject: -self._watched[subject].recorded_us)
        outages = await asyncio.gather(*map(self._advance, due[: settings.concurrency]))
        if any(outages):
            self._outages += 1
            pause = settings.retry_seconds * 2 ** min(self._outages, 20)
            await asyncio.sleep(min(pause, LONGEST_PAUSE_SECONDS))
        elif due:
            self._outages = 0
        else:
            await asyncio.sleep(settings.poll_seconds)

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
        rows = await self._behind(prompts, 0 if in_full else self._searched_us - _LOOK_BACK_US)
        self._searched_us = now_us
        if in_full:
            self._watched, self._prompts, self._searched_all_us = {}, prompts, now_us
        for subject_hash, seq, recorded_us in rows:
            if subject_hash not in self._watched or self._watched[subject_hash].seq < seq:
                self._watched[subject_hash] = _Watched(seq, recorded_us)

    async def _behind(self, prompts: str, since_us: int) -> list[list[Any]]:
        """The subjects with news that the enricher has not caught up with."""
        g = f"g{self._runtime.live.number:d}"
        return await self._runtime.stores.clickhouse.select(
            f"""SELECT subject_hash, news, recorded FROM (
                SELECT subject_hash, max(seq) AS news, max(recorded_us) AS recorded
                FROM records_{g} WHERE recorded_us >= {{since:Int64}}
                    AND type IN {{waking:Array(String)}} AND notEmpty(id_hashes)
                GROUP BY subject_hash
            ) AS woken LEFT JOIN (
                SELECT subject_hash, max(JSONExtractUInt(body, 'through')) AS done
                FROM notes_{g} WHERE recorded_us >= {{since:Int64}} AND type = {{caught_up:String}}
                    AND JSONExtractString(body, 'prompts') = {{prompts:String}}
                GROUP BY subject_hash
            ) AS finished USING subject_hash
            WHERE news > done ORDER BY recorded DESC LIMIT {_MOST_SUBJECTS}""",
            since=since_us,
            waking=[event.type for event in _WAKING],
            caught_up=EnrichmentCaughtUp.type,
            prompts=prompts,
        )
