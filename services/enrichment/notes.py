"""The notes in which the enricher keeps its books."""

import logging
from datetime import datetime, timedelta
from typing import Any

from afterlog.services.enrichment.checks import Checked
from afterlog.services.enrichment.client import FOR_THIS_TEXT, LONGEST_PAUSE_SECONDS, TRIES, Reply
from afterlog.services.enrichment.ledger import Ledger
from afterlog.services.enrichment.outputs import ACTOR
from afterlog.services.enrichment.work import Work
from afterlog.services.retrieval.view import View
from afterlog.services.settings.llm import LlmSettings
from afterlog.streams.events.enrichment import (
    EnrichmentCaughtUp,
    EnrichmentClaimed,
    EnrichmentRan,
    Outcome,
)
from afterlog.streams.events.feedback import NOTE_PREFIX
from afterlog.streams.ids import derived_id, new_id

logger = logging.getLogger("afterlog")

RUNS_BEFORE_GIVING_UP = 3


def claim_on(work: Work, ledger: Ledger, settings: LlmSettings, now: datetime) -> EnrichmentClaimed:
    """It lasts as long as the job possibly can, so that only a dead worker's runs out."""
    lease = timedelta(seconds=TRIES * (settings.timeout_seconds + LONGEST_PAUSE_SECONDS))
    claim_id = derived_id(NOTE_PREFIX, work.id, str(len(ledger.claims[work.id])))
    return EnrichmentClaimed(
        **_about(work), id=claim_id, at=now, worker=new_id(), until=now + lease
    )


def run_of(
    work: Work, ledger: Ledger, reply: Reply, checked: Checked, model: str, now: datetime
) -> EnrichmentRan:
    if reply.problem:
        logger.warning("The enricher's %s job failed: %s.", work.task, reply.problem)
    return EnrichmentRan(
        **_about(work),
        id=new_id(NOTE_PREFIX),
        at=now,
        task=work.task,
        instructions=ledger.instructions,
        round=work.round,
        through=work.through,
        outcome=_outcome(reply, work, ledger),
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


def is_last_run(work: Work, ledger: Ledger) -> bool:
    return ledger.rejections(work.id) + 1 >= RUNS_BEFORE_GIVING_UP


def _outcome(reply: Reply, work: Work, ledger: Ledger) -> Outcome:
    """An outage is waited out for ever. A conversation that the model cannot read is not."""
    if not reply.problem:
        return "done"
    if reply.unavailable:
        return "unavailable"
    # Its window is halved each time, until the one message that is refused stands alone.
    can_shrink = reply.problem.endswith(FOR_THIS_TEXT) and len(work.sources) > 1
    return "given-up" if is_last_run(work, ledger) and not can_shrink else "rejected"


def _about(work: Work) -> dict[str, Any]:
    first = work.sources[0]
    whose = {"tenant": first.tenant, "subject": first.subject, "session": work.session}
    return whose | {"actor": ACTOR, "job": work.id}
