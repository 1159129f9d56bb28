"""How facts, tasks and summaries read in a context. Receipts keep the words, so they may change."""

from collections.abc import Sequence
from datetime import date

import orjson

from afterlog.projections.facts import Interval, Outdated, value_key
from afterlog.projections.facts.values import mentions
from afterlog.projections.kinds import FactKind
from afterlog.projections.rows import Episode, NoteRow, Source
from afterlog.projections.sessions import Session, Task, Variable
from afterlog.services.retrieval.context import brief as sections
from afterlog.services.retrieval.context.brief import Brief
from afterlog.services.retrieval.context.packer import Group, Key
from afterlog.services.views.compression import MAX_TASK_TOKENS, summary_id, word_task
from afterlog.services.views.compression.summaries import Summary
from afterlog.services.views.lines import Line, Part, Said, on_one_line
from afterlog.services.views.outdated import Stale
from afterlog.services.views.policies import predates_mark
from afterlog.services.views.reads import Reading
from afterlog.services.views.references import Reference, Referent

_EPOCH_DAY = date(1970, 1, 1).toordinal()


def key_of(row: Source, item_id: str | None = None) -> Key:
    return row.subject_hash, item_id or row.id


def outdated_in(turn: Episode, reading: Reading, shown: str | None = None) -> list[Stale]:
    """What a turn tells as it no longer is. `shown` is its text, where that has been shrunk."""
    facts = reading.facts
    if not (facts.outdated or facts.replaced.topics or reading.included):
        return []
    spans = [*facts.outdated.get(turn.id, ()), *_echoed(turn, reading)]
    found = {s.fact: Stale(s.fact, s.reason, facts.replaced.current_for(s.fact)) for s in spans}
    text = turn.text if shown is None else shown
    repeats = list(facts.replaced.repeated_in(text))
    for other in reading.included if turn.role != "user" else ():
        if (other.view.subject or "").startswith(("shared:", "agent:")):
            repeats += other.facts.replaced.repeated_in(text, by_name=True)
    for stale in repeats:
        # The correction itself may name what it corrects.
        if not (stale.fact.ended_by and stale.fact.ended_by.message_id == turn.id):
            found.setdefault(stale.fact, stale)
    if facts.replaced.topics and turn.kind == "message":
        for stale in facts.replaced.told_in(turn, _prompt_of(turn, reading)):
            found.setdefault(stale.fact, stale)
    told = {s.fact for s in spans if (turn.id, s.fact.latest.attribute) in facts.still_told}
    return [each._replace(among_others=each.fact in told) for each in found.values()]


def _prompt_of(reply: Episode, reading: Reading) -> Episode | None:
    """The user's turn that an agent's answers, whatever tools it used in between."""
    if reply.role != "assistant":
        return None
    exchanges = reading.view.working.by_id[reply.session].outline.exchanges
    if exchanges.of(reply).uses_a_tool:
        return None
    earlier = (exchanges.all[n] for n in reversed(range(exchanges.place[reply.id])))
    said = next((e.first for e in earlier if e.first.text and not e.uses_a_tool), None)
    return said if said and said.role == "user" else None


def _echoed(reply: Episode, reading: Reading) -> list[Outdated]:
    """Even a size or a state that has lapsed is plain to see in the reply to whoever gave it."""
    if reply.role != "assistant" or reply.kind != "message" or not reading.facts.outdated:
        return []
    exchanges = reading.view.working.by_id[reply.session].outline.exchanges
    if not (place := exchanges.place[reply.id]):
        return []
    said = exchanges.all[place - 1].first
    return [
        span
        for span in reading.facts.outdated.get(said.id, ())
        if not span.fact.is_task
        and mentions(value_key(reply.text), value_key(said.text[span.start : span.end]))
    ]


def outdated_mark(stale: Sequence[Stale], row: Source) -> list[Part]:
    """It says what kind of thing the old value was, so it goes when that is erased."""
    if not stale:
        return []
    olds = [each.fact.latest for each in stale if each.fact.latest.subject_hash == row.subject_hash]
    labels = on_one_line(", ".join(dict.fromkeys(each.label for each in stale)))
    return [" [outdated: ", Said(labels, [row, *olds]), "]"]


def current_groups(stale: Sequence[Stale], brief: Brief) -> list[Group]:
    if not stale:
        return []
    readings = {each.view.subject_hash: each for each in brief.reading.all}
    return [
        fact_group(fact, readings[fact.latest.subject_hash], brief, "current value")
        for fact in dict.fromkeys(fact for each in stale for fact in each.current)
    ]


def date_of(row: Source) -> str:
    offset = 0 if isinstance(row, NoteRow) else row.utc_offset
    return date.fromordinal(_EPOCH_DAY + (row.at_us // 10**6 + offset) // 86_400).isoformat()


def bullet(row: Source, reading: Reading) -> list[Part]:
    """What comes from another subject says so, or it would pass for the customer's."""
    if reading.is_own(row):
        return ["- "]
    return ["- [", Said(on_one_line(row.subject), [row]), "] "]


def _section_of(kind: FactKind) -> str:
    if kind.is_critical:
        return sections.CONSTRAINTS
    return sections.LESSONS if kind.is_lesson else sections.FACTS


def fact_group(
    fact: Interval,
    reading: Reading,
    brief: Brief,
    reason: str,
    score: float | None = None,
    section: str = "",
) -> Group:
    latest, (text, sources) = fact.latest, reading.facts.worded(fact)
    section = section or _section_of(fact.kind)
    kind = "lesson" if fact.kind.is_lesson else "fact"
    parts = [*bullet(latest, reading), Said(on_one_line(text), sources)]
    if latest.source == "assistant":
        parts += predates_mark(brief.predating.of(latest), latest)
    stale = reading.facts.replaced.repeated_in(fact.task_text(reading.moment_us))
    line = Line([*parts, *outdated_mark(stale, latest)], fact.id, kind, section, score)
    needs = current_groups(stale, brief)
    return Group(key_of(latest, line.id), [line], _place(fact.statements[0]), reason, needs=needs)


def task_group(
    task: Task,
    reading: Reading,
    brief: Brief,
    reason: str,
    section: str,
    most_tokens: int = MAX_TASK_TOKENS,
) -> Group:
    row, said = task.updated, word_task(task, most_tokens)
    stale = reading.facts.replaced.repeated_in(said.text)
    parts = [*bullet(row, reading), said, f" (as of {date_of(row)})", *outdated_mark(stale, row)]
    lines, needs = [Line(parts, task.id, "task", section)], current_groups(stale, brief)
    return Group(key_of(row, task.id), lines, _place(row), reason, needs=needs)


def state_group(
    variables: dict[str, Variable], reading: Reading, reason: str, section: str
) -> Group:
    """Of variables that one write, or one tool's result, has set."""
    row = next(iter(variables.values())).source
    values = (f"{name}={orjson.dumps(v.value).decode()}" for name, v in variables.items())
    whose = "set by the application" if isinstance(row, NoteRow) else "from a tool"
    said = Said(on_one_line(", ".join(values)), [row])
    mark = outdated_mark(reading.facts.replaced.repeated_in(said.text), row)
    parts: list[Part] = ["- ", said, f" ({whose})", *mark]
    line = Line(parts, f"{section}:{row.id}", "state", section)
    return Group(key_of(row, line.id), [line], _place(row), reason)


def entity_group(entity: Referent, reason: str, section: str) -> Group:
    row = entity.source
    line = Line(["- ", *_entity(entity)], f"entity:{row.id}", "entity", section)
    return Group((row.subject_hash, f"{line.id}:{entity.key}"), [line], _place(row), reason)


def reference_group(reference: Reference, covers: list[str]) -> Group:
    word = reference.word
    parts: list[Part] = [f'- "{word}" may mean ' if word else "- The question may be about "]
    for index, candidate in enumerate(reference.candidates):
        parts += [" or " if index else "", *_entity(candidate)]
    if len(reference.candidates) > 1:
        parts.append(". Ask if unsure")
    row = reference.candidates[0].source
    line = Line([p for p in parts if p], f"reference:{row.id}", "reference", sections.REFERENCES)
    return Group(key_of(row, line.id), [line], (), "reference", covers)


def summary_group(session: Session, summary: Summary, reason: str) -> Group:
    first, turns = session.first, len(session.turns)
    opening = f"- {date_of(first)}, {turns} turn{'' if turns == 1 else 's'}. "
    line = Line([opening, summary.said], summary_id(session), "summary", sections.SUMMARIES)
    return Group(key_of(first, line.id), [line], _place(first), reason, summary.covers)


def _entity(entity: Referent) -> list[Part]:
    row = entity.source
    said = Said(on_one_line(f"{entity.type.replace('_', ' ')} {entity.value}"), [row])
    return [said, f" ({getattr(row, 'role', 'application')}, {date_of(row)})"]


def _place(row: Source) -> tuple[int, ...]:
    """Oldest first, so that what is new is added at the end and the start stays cached."""
    return row.at_us, row.seq, row.n
