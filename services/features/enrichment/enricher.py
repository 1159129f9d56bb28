"""Does one subject's jobs: claim, ask, check, log.

Workers agree through the log. A claim's id rests on the job and the attempt, the fold keeps only
the first, and a worker calls the model only if it reads its own claim back.
"""

import asyncio
import logging
from contextlib import closing
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from afterlog.api.ids import derived_id, new_id
from afterlog.api.times import to_micros
from afterlog.errors import UnavailableError
from afterlog.projections.rulebook.rulebook import Rulebook
from afterlog.services.core.runtime import Runtime, rulebooks_of
from afterlog.services.core.settings import LlmSettings
from afterlog.services.features.enrichment.checks import ACTOR, Checked, Checker, outputs_of
from afterlog.services.features.enrichment.llm_client import (
    FOR_THIS_TEXT,
    LONGEST_PAUSE_SECONDS,
    TRIES,
    LlmClient,
    Reply,
)
from afterlog.services.features.enrichment.planning import Plan, Progress
from afterlog.services.features.enrichment.prompts import SHAPES, Work, prompt_for
from afterlog.services.views.cache import Views
from afterlog.services.views.view import View
from afterlog.streams.events.enrichment import (
    EnrichmentCaughtUp,
    EnrichmentClaimed,
    EnrichmentRan,
    Outcome,
)
from afterlog.streams.events.facts import NOTE_PREFIX

logger = logging.getLogger("afterlog")

RUNS_BEFORE_GIVING_UP = 3


def claim_on(
    work: Work, progress: Progress, settings: LlmSettings, now: datetime
) -> EnrichmentClaimed:
    """It lasts as long as the job possibly can, so that only a dead worker's runs out."""
    lease = timedelta(seconds=TRIES * (settings.timeout_seconds + LONGEST_PAUSE_SECONDS))
    claim_id = derived_id(NOTE_PREFIX, work.id, str(len(progress.claims[work.id])))
    return EnrichmentClaimed(
        **_about(work), id=claim_id, at=now, worker=new_id(), until=now + lease
    )


def run_of(
    work: Work, progress: Progress, reply: Reply, checked: Checked, model: str, now: datetime
) -> EnrichmentRan:
    if reply.problem:
        logger.warning("The enricher's %s job failed: %s.", work.task, reply.problem)
    return EnrichmentRan(
        **_about(work),
        id=new_id(NOTE_PREFIX),
        at=now,
        task=work.task,
        instructions=progress.instructions,
        round=work.round,
        through=work.through,
        outcome=_outcome(reply, work, progress),
        problem=reply.problem,
        model=model,
        calls=reply.calls,
        prompt_tokens=reply.prompt_tokens,
        completion_tokens=reply.completion_tokens,
        kept=checked.kept,
        dropped=checked.dropped,
    )


def caught_up(view: View, prompts: str, now: datetime) -> EnrichmentCaughtUp:
    return EnrichmentCaughtUp(
        tenant=view.episodes[0].tenant,
        subject=view.episodes[0].subject,
        actor=ACTOR,
        id=derived_id(NOTE_PREFIX, prompts, str(view.head.seq)),
        at=now,
        prompts=prompts,
        through=view.head.seq,
    )


def is_last_run(work: Work, progress: Progress) -> bool:
    return progress.rejections(work.id) + 1 >= RUNS_BEFORE_GIVING_UP


def _outcome(reply: Reply, work: Work, progress: Progress) -> Outcome:
    """An outage is waited out for ever. A conversation that the model cannot read is not."""
    if not reply.problem:
        return "done"
    if reply.unavailable:
        return "unavailable"
    # Its window is halved each time, until the one message that is refused stands alone.
    can_shrink = reply.problem.endswith(FOR_THIS_TEXT) and len(work.sources) > 1
    return "given-up" if is_last_run(work, progress) and not can_shrink else "rejected"


def _about(work: Work) -> dict[str, Any]:
    first = work.sources[0]
    whose = {"tenant": first.tenant, "subject": first.subject, "session": work.session}
    return whose | {"actor": ACTOR, "job": work.id}


_LONGEST_BACKOFF_SECONDS = 3600
_RECHECK_SECONDS = 0.05


class Standing(NamedTuple):
    """Where a subject's enrichment stands."""

    view: View
    rulebook: Rulebook
    prompts: str
    progress: Progress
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
            ((self._due_us(w, standing.progress), w) for w in standing.work), key=lambda d: d[0]
        )
        if due > self._runtime.clock.micros():
            # Another worker's claim may end long before it runs out.
            is_claimed = work.id in standing.progress.running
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
            claim = standing.progress.running.get(work.id)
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
        progress = Progress(view.notes, rulebook.instructions)
        work = Plan(view, progress, self._settings, self._runtime.clock.micros()).work()
        return Standing(view, rulebook, rulebooks.prompts, progress, work)

    def _due_us(self, work: Work, progress: Progress) -> int:
        if claim := progress.running.get(work.id):
            return to_micros(claim.until)
        if not (failures := progress.failures[work.id]):
            return work.due_us
        pause = self._settings.retry_seconds * 2 ** min(TRIES + len(failures), 20)
        return to_micros(failures[-1].at + timedelta(seconds=min(pause, _LONGEST_BACKOFF_SECONDS)))

    async def _run(self, views: Views, standing: Standing, work: Work) -> EnrichmentRan | None:
        """None if another worker got the job, or its sources were erased meanwhile."""
        if not await self._claim(views, standing, work):
            return None
        prompt, is_last = prompt_for(work, standing.rulebook), is_last_run(work, standing.progress)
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
        run = run_of(work, standing.progress, reply, checked, model, self._runtime.clock.now())
        # The output first: after a crash between the two, the job is done again and loses nothing.
        await journal.append([*outputs, run])
        return run

    async def _claim(self, views: Views, standing: Standing, work: Work) -> bool:
        claim = claim_on(work, standing.progress, self._settings, self._runtime.clock.now())
        await self._runtime.journal.append([claim])
        view = (await views.current(standing.view.subject_hash)).view
        return any(note.id == claim.id and note.event == claim for note in reversed(view.notes))
