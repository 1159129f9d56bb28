"""Gives the rules that a tenant's turns are read by: a generation's, with the examples in force.

The control log only names the examples. Their words come from the customers' own rows, and are kept
in this process until an erasure touches one of those customers.
"""

from collections.abc import Sequence

from afterlog.projections.erased_rows import is_erased
from afterlog.projections.projector import Generation
from afterlog.projections.rows import Episode, NoteRow
from afterlog.projections.rulebook.rulebook import Rulebook, taught_edition
from afterlog.projections.rulebook.teaching import Example, Teaching, examples_of
from afterlog.projections.stores.clickhouse.queries.teaching import rows_named
from afterlog.services.core.progress import until_flushed
from afterlog.services.core.runtime import Runtime
from afterlog.streams.control.events import ExampleName
from afterlog.streams.events.teaching import ExampleAdded


def edition_of(runtime: Runtime, generation: Generation, tenant: str) -> str:
    """That of `taught_rulebook`, which costs nothing to learn."""
    switch = runtime.control.teachings.of(tenant).switch
    return taught_edition(generation.fold.rulebooks[tenant].edition, switch.id if switch else "")


async def taught_rulebook(runtime: Runtime, generation: Generation, tenant: str) -> Rulebook:
    rulebook, teachings = generation.fold.rulebooks[tenant], runtime.control.teachings
    if teachings.of(tenant).switch:
        await runtime.control.renew_lease()  # The erasure of an example outwaits it.
    switch, names = teachings.of(tenant).switch, teachings.of(tenant).examples
    if switch is None:
        return rulebook
    teaching = runtime.teachings.get((tenant, "applied"))
    if teaching is None or teaching.id != switch.id:
        teaching = await kept(runtime, (tenant, "applied"), switch.id, await _named(runtime, names))
    return rulebook.taught(teaching)


async def kept(
    runtime: Runtime, place: tuple[str, str], name: str, found: Sequence[Example]
) -> Teaching:
    """Those who ask for the same share one, and so what the reader has made of it."""
    if place not in runtime.teachings or runtime.teachings[place].id != name:
        runtime.teachings[place] = Teaching(name, await _unerased(runtime, found))
    return runtime.teachings[place]


async def with_messages(runtime: Runtime, notes: Sequence[NoteRow]) -> list[Example]:
    """The examples among the notes that are not erased."""
    added = ((row.subject_hash, row.event) for row in notes)
    names = {(whose, each.message) for whose, each in added if isinstance(each, ExampleAdded)}
    turns = await rows_named(runtime.live.tables, Episode, names)
    return await _unerased(runtime, list(examples_of(notes, turns)))


async def _named(runtime: Runtime, names: Sequence[ExampleName]) -> list[Example]:
    histories = await runtime.control.erasures.of(name.subject_hash for name in names)
    wanted = {
        (name.subject_hash, name.id)
        for name in names
        for history in [histories[name.subject_hash]]
        if not (name.key_id in history.key_ids or history.is_forgotten(name.id))
    }

    async def look() -> list[Example]:
        return await with_messages(runtime, await rows_named(runtime.live.tables, NoteRow, wanted))

    if len(found := await look()) < len(wanted):  # The tables may be being refilled.
        await until_flushed(runtime)
        found = await look()
    return sorted(found, key=lambda each: each.row.recorded_us)


async def _unerased(runtime: Runtime, examples: Sequence[Example]) -> list[Example]:
    histories = await runtime.control.erasures.of(each.row.subject_hash for each in examples)
    return [
        each
        for each in examples
        for history in [histories[each.row.subject_hash]]
        if not (is_erased(each.row, history) or is_erased(each.turn, history))
    ]
