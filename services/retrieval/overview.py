"""One subject at a glance."""

from collections.abc import Sequence

from afterlog.api.recall import GetOverview, Overview
from afterlog.api.times import from_micros
from afterlog.services.core.dispatch import Caller
from afterlog.services.views.api_results import describe_fact, is_staff_only
from afterlog.services.views.lines import Line, Said
from afterlog.services.views.reads import Reads
from afterlog.services.views.view import View

MOST_MOMENTS = 500


async def overview(reads: Reads, call: GetOverview, caller: Caller) -> Overview:
    reading = await reads.begin(call, caller)
    opted_out = await reads.runtime.journal.opted_out(reading.view.subject_hash)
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
        opted_out=opted_out,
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
