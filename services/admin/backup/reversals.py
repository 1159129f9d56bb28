"""What was taken back in the subjects' own logs, as a ledger carries it.

That is retractions and their undoing, unlinks, and withdrawn policies. A ledger outlives erasures,
so it holds none of a customer's words or ids: only keyed hashes, which find them in the backup.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal

import orjson
from pydantic import BaseModel

from afterlog.api.times import from_micros
from afterlog.projections.erased_rows import unerased
from afterlog.projections.facts import value_key
from afterlog.projections.facts.retractions import accepted, judge, named_value
from afterlog.projections.rows import NoteRow, Statement
from afterlog.projections.stores.clickhouse.queries.erasure import notes_of, retractions
from afterlog.services.core.progress import until_flushed
from afterlog.services.core.runtime import Runtime
from afterlog.services.views.link_groups import LinkGroups
from afterlog.services.views.view import View
from afterlog.streams.crypto.ciphers import StoreSecret
from afterlog.streams.events import Actor, Note
from afterlog.streams.events.facts import Covered, FactJudged
from afterlog.streams.events.links import LinksEnded
from afterlog.streams.events.policies import PolicyPublished, PolicyWithdrawn

_LONGEST_QUOTE = 1000


class Reversal(BaseModel):
    type: Literal["retraction", "unlink", "policy"]
    subject_hash: str
    id: str
    at: datetime
    actor: Actor
    target: str = ""
    """A keyed hash: of the statement that was retracted, or of the policy's name."""
    evidence: str = ""
    """A keyed hash of the id of that statement's message. With its kind and span, it finds the
    statement where the backup's rules have read the words otherwise, or have yet to."""
    kind: str = ""
    span: tuple[int, int] = (0, 0)
    undoes: str | None = None
    links: list[str] = []
    effective_from: datetime | None = None


async def reversals_in(runtime: Runtime) -> list[Reversal]:
    """Each subject's are in the order of its log."""
    await until_flushed(runtime)
    tables, secret, erasures = runtime.live.tables, runtime.journal.secret, runtime.control.erasures
    writes = defaultdict(list)
    for statement in await unerased(await retractions(tables), erasures):
        writes[statement.subject_hash].append(statement)
    # One that lost to another writer never counted.
    counted = (s for each in writes.values() for s in accepted(each)[0])
    verdicts = [s for s in counted if s.verdict in ("retraction", "withdrawal")]
    notes = await unerased(
        await notes_of(tables, [LinksEnded.type, PolicyWithdrawn.type]), erasures
    )
    return [
        *(_of_verdict(verdict, secret) for verdict in verdicts),
        *(_of_note(note, secret) for note in notes),
    ]


async def repeat(runtime: Runtime, link_groups: LinkGroups, reversals: Sequence[Reversal]) -> int:
    """Logs again those that this store lacks, and has something to apply to. Gives their number."""
    by_subject, count = defaultdict(list), 0
    for reversal in reversals:
        by_subject[reversal.subject_hash].append(reversal)
    for subject_hash, own in by_subject.items():
        view = await link_groups.own(subject_hash)
        secret = runtime.journal.secret
        events: list[FactJudged | Note] = [
            *_verdicts(own, view, secret),
            *_notes(own, view, secret),
        ]
        if events:
            await runtime.journal.append(events)
        count += len({event.id for event in events})
    return count


def _of_verdict(verdict: Statement, secret: StoreSecret) -> Reversal:
    return Reversal(
        type="retraction",
        subject_hash=verdict.subject_hash,
        id=verdict.id,
        at=from_micros(verdict.at_us),
        actor=Actor.model_validate_json(verdict.actor),
        target=_target(verdict, verdict.covers, verdict.value, secret),
        evidence=secret.id_hash(verdict.subject_hash, verdict.covers),
        kind=verdict.kind,
        span=(verdict.span_start, verdict.span_end),
        undoes=verdict.reference or None,
    )


def _of_note(row: NoteRow, secret: StoreSecret) -> Reversal:
    note = row.event
    common = note.model_dump(include={"id", "at", "actor"}) | {"subject_hash": row.subject_hash}
    if isinstance(note, LinksEnded):
        return Reversal(type="unlink", links=note.links, **common)
    assert isinstance(note, PolicyWithdrawn)
    name = secret.id_hash(row.subject_hash, note.name)
    return Reversal(type="policy", target=name, effective_from=note.effective_from, **common)


def _target(row: Statement, evidence: str, value: str, secret: StoreSecret) -> str:
    said = [evidence, value_key(row.about), row.attribute, value_key(value)]
    return secret.id_hash(row.subject_hash, orjson.dumps(said).decode())


def _verdicts(own: list[Reversal], view: View, secret: StoreSecret) -> Iterator[FactJudged]:
    logged = {statement.id for statement in view.statements}
    lacking = defaultdict(list)
    for reversal in own:
        if reversal.type == "retraction" and reversal.id not in logged:
            lacking[reversal.id].append(reversal)
    if not lacking:
        return
    stated = (s for s in view.statements if not s.verdict)
    said = {_target(s, s.evidence_id, named_value(s), secret): s for s in stated}
    turns = {secret.id_hash(view.subject_hash, turn.id): turn for turn in view.episodes}
    for verdict_id, parts in lacking.items():
        first = parts[0]
        found = [said[part.target] for part in parts if part.target in said]
        events = judge(found, "retraction", verdict_id, first.at, first.actor)
        for part in parts:
            if part.target not in said and (turn := turns.get(part.evidence)):
                start, end = part.span
                words = Covered(
                    evidence=turn.id,
                    about="user",
                    attribute="words",
                    value=turn.text[start:end][:_LONGEST_QUOTE],
                    kind=part.kind,
                    start=start,
                    end=end,
                )
                events.append(
                    FactJudged(
                        tenant=turn.tenant,
                        subject=turn.subject,
                        session=turn.session,
                        **first.model_dump(include={"id", "at", "actor"}),
                        part=len(events),
                        verdict="retraction",
                        covers=[words],
                    )
                )
        yield from (event.model_copy(update={"undoes": first.undoes}) for event in events)


def _notes(own: list[Reversal], view: View, secret: StoreSecret) -> Iterator[Note]:
    logged = {note.id for note in view.notes}
    for reversal in (each for each in own if view.notes and each.id not in logged):
        header = reversal.model_dump(include={"id", "at", "actor"})
        header |= {"tenant": view.notes[0].tenant, "subject": view.subject}
        if links := [link for link in reversal.links if link in view.links.in_force]:
            yield LinksEnded(**header, links=links)
        elif reversal.effective_from:
            published = (n.event for n in view.notes if n.type == PolicyPublished.type)
            versions = [
                each
                for each in published
                if isinstance(each, PolicyPublished)
                if secret.id_hash(view.subject_hash, each.name) == reversal.target
            ]
            # It would also end a version that has been published since the restore.
            if versions and versions[-1].at <= reversal.at:
                name, since = versions[-1].name, reversal.effective_from
                yield PolicyWithdrawn(**header, name=name, effective_from=since)
