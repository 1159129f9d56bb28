"""Where a fact came from, and what became known between two moments."""

from afterlog.api.audit import Changes, FactChanged, GetLineage, Lineage, ListChanges, Step
from afterlog.api.facts import Fact
from afterlog.api.times import from_micros, to_micros
from afterlog.errors import InvalidInputError, NotFoundError
from afterlog.projections.facts.fact import Interval
from afterlog.projections.facts.timeline import present
from afterlog.projections.rows import Statement
from afterlog.services.core.dispatch import Caller
from afterlog.services.views.api_results import describe_fact, describe_message
from afterlog.services.views.reads import Reads
from afterlog.services.views.view import View
from afterlog.streams.events import Actor


class Knowledge:
    def __init__(self, reads: Reads) -> None:
        self._runtime = reads.runtime
        self._link_groups = reads.link_groups
        self._screens = reads.screens

    async def changes(self, call: ListChanges, caller: Caller) -> Changes:
        subject_hash = self._runtime.journal.secret.subject_hash(caller.tenant, call.whose)
        since, until = to_micros(call.since), to_micros(call.until or self._runtime.clock.now())
        if until < since:
            raise InvalidInputError("until must not be before since")
        among = await self._link_groups.links_for(subject_hash, caller)
        earlier = await self._link_groups.of(subject_hash, since, among)
        before = _facts(await self._screens.seen(self._link_groups, earlier, caller), since)
        later = await self._link_groups.of(subject_hash, until, among)
        first, last = earlier.currents[0], later.currents[0]
        view = await self._screens.seen(self._link_groups, later, caller)
        after = _facts(view, until)
        new = (e for e in view.episodes if e.recorded_us > since and e.kind == "message")
        return Changes(
            messages=[describe_message(episode) for episode in new],
            facts_added=[fact for fact_id, fact in after.items() if fact_id not in before],
            facts_changed=[
                FactChanged(before=before[fact_id], after=fact)
                for fact_id, fact in after.items()
                if before.get(fact_id, fact) != fact
            ],
            facts_removed=[fact for fact_id, fact in before.items() if fact_id not in after],
            generations=(first.generation.number, last.generation.number),
            warnings=[*first.warnings, *last.warnings],
        )

    async def lineage(self, call: GetLineage, caller: Caller) -> Lineage:
        subject_hash = self._runtime.journal.secret.subject_hash(caller.tenant, call.whose)
        link_group = await self._link_groups.of(subject_hash)
        view, current = (
            await self._screens.seen(self._link_groups, link_group, caller),
            link_group.currents[0],
        )
        fact = next((f for f in view.facts if any(s.id == call.id for s in f.statements)), None)
        if fact is None:
            raise NotFoundError(f"{call.whose} has no fact with the id {call.id}.")
        moment = present(view.statements, self._runtime.clock.micros())
        return Lineage(
            fact=describe_fact(fact, view, moment),
            generation=current.generation.number,
            steps=_steps(fact, view, caller),
            replaced=[describe_fact(other, view, moment) for other in fact.replaces],
            replaced_by=[describe_fact(f, view, moment) for f in view.facts if fact in f.replaces],
        )


def _facts(view: View, now_us: int) -> dict[str, Fact]:
    moment = present(view.statements, now_us)
    return {fact.id: describe_fact(fact, view, moment) for fact in view.facts}


def _steps(fact: Interval, view: View, caller: Caller) -> list[Step]:
    verdicts = {
        "confirmed": fact.confirmation,
        "ended": fact.ended_by,
        "retracted": fact.retraction,
    }
    acts = [("asserted", statement) for statement in fact.statements]
    acts += [(act, statement) for act, statement in verdicts.items() if statement]
    return [
        _step(act, statement, view, caller)
        for act, statement in sorted(acts, key=lambda a: a[1].seq)
    ]


def _step(act: str, statement: Statement, view: View, caller: Caller) -> Step:
    episode = view.episode_by_id.get(statement.message_id)
    return Step(
        act=act,
        evidence=statement.evidence_id,
        quote=episode.text[statement.span_start : statement.span_end] if episode else None,
        source=statement.source,
        actor=caller.view_of(Actor.model_validate_json(statement.actor)),
        rule=statement.rule or None,
        rule_version=statement.rule_version or None,
        at=from_micros(statement.at_us, statement.utc_offset),
        recorded_at=from_micros(statement.recorded_us),
    )
