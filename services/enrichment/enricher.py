"""Does one subject's jobs: claim, ask, check, log.

Workers agree through the log. A claim's id rests on the job and the attempt, the fold keeps only
the first, and a worker calls the model only if it reads its own claim back.
"""

import asyncio
from contextlib import closing
from datetime import timedelta
from typing import NamedTuple

from afterlog.projections.rulebook.rulebook import Rulebook
from afterlog.services.enrichment.answers import SHAPES
from afterlog.services.enrichment.checks import Checked, Checker
from afterlog.services.enrichment.client import TRIES, LlmClient
from afterlog.services.enrichment.ledger import Ledger
from afterlog.services.enrichment.notes import caught_up, claim_on, is_last_run, run_of
from afterlog.services.enrichment.outputs import outputs_of
from afterlog.services.enrichment.planning import Plan
from afterlog.services.enrichment.prompts import prompt_for
from afterlog.services.enrichment.work import Work
from afterlog.services.retrieval.view import View
from afterlog.services.retrieval.views import Views
from afterlog.services.rulebooks import rulebooks_of
from afterlog.services.runtime import Runtime
from afterlog.services.settings.llm import LlmSettings
from afterlog.streams.errors import UnavailableError
from afterlog.streams.events.enrichment import EnrichmentRan
from afterlog.streams.times import to_micros

_LONGEST_BACKOFF_SECONDS = 3600
_RECHECK_SECONDS = 0.05


class Standing(NamedTuple):
    """Where a subject's enrichment stands."""

    view: View
    rulebook: Rulebook
    prompts: str
    ledger: Ledger
    work: list[Work]


class Enricher:
    def __init__(self, runtime: Runtime, settings: LlmSettings) -> None:
        self._runtime, self._settings = runtime, settings
        self._client = LlmClient(settings)

    async def close(self) -> None:
        await self._client.close()

    async def advance(self, subject_hash: str) -> tuple[EnrichmentRan | None, int | None]:
        """Does one job, if one is due. Also gives when to look again: None if nothing is left."""
        with closing(Views(self._runtime)) as views:  # So that no text stays cached past the job.
            return await self._advance(views, subject_hash)

    async def finish(self, subject_hash: str) -> list[EnrichmentRan]:
        """Tries each job once, due or not, and waits for those that another worker has."""
        with closing(Views(self._runtime)) as views:
            return await self._finish(views, subject_hash)

    async def _advance(
        self, views: Views, subject_hash: str
    ) -> tuple[EnrichmentRan | None, int | None]:
        standing = await self._standing(views, subject_hash)
        if standing is None:
            return None, None
        if not standing.work:
            note = caught_up(standing.view, standing.prompts, self._runtime.clock.now())
            await self._runtime.journal.append([note])
            return None, None
        due, work = min(
            ((self._due_us(w, standing.ledger), w) for w in standing.work), key=lambda d: d[0]
        )
        if due > self._runtime.clock.micros():
            # Another worker's claim may end long before it runs out.
            is_claimed = work.id in standing.ledger.running
            soon = self._runtime.clock.micros() + int(self._settings.poll_seconds * 1e6)
            return None, min(due, soon) if is_claimed else due
        return await self._run(views, standing, work), 0

    async def _finish(self, views: Views, subject_hash: str) -> list[EnrichmentRan]:
        runs: list[EnrichmentRan] = []
        while standing := await self._standing(views, subject_hash):
            failed = {run.job for run in runs if run.problem}
            work = next((work for work in standing.work if work.id not in failed), None)
            if work is None or (runs and runs[-1].outcome == "unavailable"):
                break
            claim = standing.ledger.running.get(work.id)
            if claim and claim.until > self._runtime.clock.now():
                await asyncio.sleep(_RECHECK_SECONDS)
            elif run := await self._run(views, standing, work):
                runs.append(run)
        return runs

    async def _standing(self, views: Views, subject_hash: str) -> Standing | None:
        current = await views.current(subject_hash)
        if current.stale:
            raise UnavailableError("The projections are behind the log. Try again shortly.")
        view = current.view
        if not view.episodes:
            return None
        rulebooks = rulebooks_of(self._runtime, current.generation.number)
        rulebook = rulebooks[view.episodes[0].tenant]
        ledger = Ledger(view.notes, rulebook.instructions)
        work = Plan(view, ledger, self._settings, self._runtime.clock.micros()).work()
        return Standing(view, rulebook, rulebooks.prompts, ledger, work)

    def _due_us(self, work: Work, ledger: Ledger) -> int:
        if claim := ledger.running.get(work.id):
            return to_micros(claim.until)
        if not (failures := ledger.failures[work.id]):
            return work.due_us
        pause = self._settings.retry_seconds * 2 ** min(TRIES + len(failures), 20)
        return to_micros(failures[-1].at + timedelta(seconds=min(pause, _LONGEST_BACKOFF_SECONDS)))

    async def _run(self, views: Views, standing: Standing, work: Work) -> EnrichmentRan | None:
        """None if another worker got the job, or its sources were erased meanwhile."""
        if not await self._claim(views, standing, work):
            return None
        prompt, is_last = prompt_for(work, standing.rulebook), is_last_run(work, standing.ledger)
        reply = await self._client.ask(prompt, SHAPES[work.task], is_last)
        view = (await views.current(standing.view.subject_hash)).view
        if not any(episode.id in view.episode_by_id for episode in work.sources):
            return None
        journal, checked = self._runtime.journal, Checked()
        is_whole = all(episode.id in view.episode_by_id for episode in work.sources)
        if not is_whole:
            reply.problem, reply.unavailable = "a source was forgotten during the call", False
        elif reply.answer:
            checked = Checker(work, view.statements, standing.rulebook).check(reply.answer)
        model, instructions = self._settings.model, standing.rulebook.instructions
        outputs = await outputs_of(work, checked, model, instructions, journal.keyring)
        run = run_of(work, standing.ledger, reply, checked, model, self._runtime.clock.now())
        # The output first: after a crash between the two, the job is done again and loses nothing.
        await journal.append([*outputs, run])
        return run

    async def _claim(self, views: Views, standing: Standing, work: Work) -> bool:
        claim = claim_on(work, standing.ledger, self._settings, self._runtime.clock.now())
        await self._runtime.journal.append([claim])
        view = (await views.current(standing.view.subject_hash)).view
        return any(note.id == claim.id and note.event == claim for note in reversed(view.notes))
