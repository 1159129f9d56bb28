"""Seals what has passed the checks under the keys of all that it was made from."""

from collections.abc import Sequence

from afterlog.projections.rows import Episode, Statement
from afterlog.services.enrichment.checks import Checked
from afterlog.services.enrichment.prompts import PROMPT_VERSION
from afterlog.services.enrichment.work import Work
from afterlog.streams.events import Actor
from afterlog.streams.events.enrichment import Enriched, Findings
from afterlog.streams.ids import RESERVED_PREFIX, derived_id
from afterlog.streams.keyring import Keyring
from afterlog.streams.sealing import seal_text
from afterlog.streams.times import from_micros

ACTOR = Actor(agent="afterlog-enricher", version=str(PROMPT_VERSION))


async def outputs_of(
    work: Work, checked: Checked, model: str, instructions: str, keyring: Keyring
) -> list[Enriched]:
    """A conflict is an event of its own, so that the rest outlives the fact that it is with."""
    by_id = {episode.id: episode for episode in work.sources}
    parts: list[tuple[Findings, Sequence[Episode | Statement]]] = [
        (Findings(facts=[finding]), [by_id[finding.source], known])
        for known, finding in checked.conflicts
    ]
    if checked.findings.facts or checked.findings.summary:
        parts.append((checked.findings, work.sources))
    last, events = work.sources[-1], []
    for findings, sources in parts:
        keys = await keyring.for_opening(sorted({source.key_id for source in sources}))
        alive = [key for key in keys.values() if key]
        if len(alive) < len(keys):
            continue
        version = work.task, str(PROMPT_VERSION), instructions, work.round
        ids = [source.id for source in sources]
        event = Enriched(
            tenant=last.tenant,
            subject=last.subject,
            session=work.session,
            actor=ACTOR,
            id=derived_id(f"{RESERVED_PREFIX}e", *version, *ids),
            at=from_micros(last.at_us, last.utc_offset),
            task=work.task,
            model=model,
            prompt_version=PROMPT_VERSION,
            instructions=instructions,
            sources=[i for source in sources for i in _rests_on(source)],
            findings=seal_text(findings.model_dump_json(), alive),
        )
        events.append(event)
    return events


def _rests_on(source: Episode | Statement) -> list[str]:
    return [source.id] if isinstance(source, Episode) else [source.evidence_id, *source.sources]
